//! The intrinsics that act on memory or on the stack of a run. `semantics` has the pure ones.

use super::interpreter::Interpreter;
use super::object::{Life, ObjectId, Pointer};
use super::op::{Builtin, Call, Masked};
use super::stop::{Abort, Fault, Result, Stop, Use};
use super::value::Held;
use super::world::{defined, plain};
use crate::ir::{Body, Type};
use crate::semantics::{BitVector, Datum, Sign, Unsupported};

impl<'m> Interpreter<'m> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        body: &Body,
        call: &Call<'m>,
        arguments: &[Held],
    ) -> Result<Held> {
        let result = call.instruction.ty;
        let address = |index: usize| plain(&arguments[index], Use::Address);
        let world = &mut self.world;
        match builtin {
            Builtin::Copy | Builtin::Move | Builtin::Set => {
                let size = plain(&arguments[2], Use::Size)?.address;
                if size == 0 {
                    return Ok(Held::Nothing);
                }
                match (builtin, arguments[1].flaw()) {
                    (Builtin::Copy, _) => {
                        world.memory.copy_apart(address(0)?, address(1)?, size)?
                    }
                    (Builtin::Move, _) => world.memory.copy(address(0)?, address(1)?, size)?,
                    (_, Some(flaw)) => world.memory.spoil(address(0)?, size, flaw)?,
                    (_, None) => world.memory.fill(address(0)?, size, address(1)?.address as u8)?,
                }
                world.work(size);
            }
            Builtin::Masked(masked) => return self.masked(masked, call, arguments),
            Builtin::LifetimeStart | Builtin::LifetimeEnd => {
                let starts = matches!(builtin, Builtin::LifetimeStart);
                let life = if starts { Life::Live } else { Life::Dormant(Some(world.at)) };
                // A marker on poison does nothing.
                if let Some(pointer) = arguments.last().and_then(Held::as_pointer) {
                    world.memory.set_life(pointer, life);
                    world.work(world.memory.info(pointer).map_or(0, |object| object.size));
                }
            }
            Builtin::Assume => {
                if plain(&arguments[0], Use::Assumption)?.address == 0 {
                    return Err(Fault::FalseAssumption.into());
                }
            }
            Builtin::VaStart => {
                let extras = self.frames.last().and_then(|frame| frame.extras);
                world.start_list(address(0)?, extras.ok_or(Fault::MissingArgument(0))?)?;
            }
            Builtin::VaCopy => world.copy_list(address(0)?, address(1)?)?,
            Builtin::StackSave => {
                let address = self.stack_objects.len() as u64 + 1;
                return Ok(world.pointer(Pointer { address, object: ObjectId::ANY }, result));
            }
            Builtin::StackRestore => {
                let least = self.frames.last().map_or(0, |frame| frame.first_object);
                let kept = address(0)?.address.saturating_sub(1) as usize;
                self.release_stack(kept.clamp(least, self.stack_objects.len()));
            }
            Builtin::LoadRelative => {
                let signed = |value: &Held| {
                    let word = value.as_word().map(|word| word.resize(Sign::Signed, 64));
                    word.and_then(|word| word.as_narrow()).unwrap_or(0)
                };
                defined(&arguments[1], Use::Address)?;
                let distance = world.load(address(0)?.plus(signed(&arguments[1])), Type::I32, 1)?;
                defined(&distance, Use::Address)?;
                let address = address(0)?.plus(signed(&distance)).address;
                return Ok(world.pointer(
                    Pointer { address, object: world.memory.exposed_at(address) },
                    result,
                ));
            }
            // "Not known" is always a right answer.
            Builtin::ObjectSize => {
                let wants_least = arguments[1].as_bits() == Some(1);
                return Ok(Held::integer(
                    result.integer_bits().unwrap_or(64),
                    if wants_least { 0 } else { -1 },
                ));
            }
            Builtin::Trap => {
                let name = body.callee(call.instruction).ok_or(Unsupported::Malformed)?;
                return Err(Stop::Abort(Abort::Called(name)).into());
            }
            Builtin::Identity => return Ok(arguments[0].clone()),
            Builtin::Constant(_) if result.is_pointer() => {
                return Ok(world.pointer(Pointer::NULL, result));
            }
            Builtin::Constant(value) => {
                return Ok(result
                    .integer_bits()
                    .map_or(Held::Nothing, |width| Held::integer(width, value)));
            }
        }
        Ok(Held::Nothing)
    }

    /// Accesses the lanes that a mask picks, in a row from one pointer or each through its own.
    fn masked(&mut self, masked: Masked, call: &Call<'m>, arguments: &[Held]) -> Result<Held> {
        let (ty, pointers, mask, values) = match (masked, arguments) {
            (Masked::Load, [pointers, .., mask, otherwise]) => {
                (call.instruction.ty, pointers, mask, otherwise)
            }
            (Masked::Store, [values, pointers, .., mask]) => {
                (call.instruction.arguments()[0].ty, pointers, mask, values)
            }
            _ => return Err(Unsupported::Malformed.into()),
        };
        let element = ty.scalar();
        let bits = self.world.layout.bits(element).filter(|bits| bits.is_multiple_of(8));
        let stride = bits.ok_or(Unsupported::Type(ty))? / 8;
        let mut lanes = values.datum().members().to_vec();
        for (index, (lane, is_on)) in lanes.iter_mut().zip(mask.datum().members()).enumerate() {
            if plain(&is_on.clone().into(), Use::Condition)?.address == 0 {
                continue;
            }
            let pointer = match pointers.datum().members().get(index) {
                Some(own) => plain(&own.clone().into(), Use::Address)?,
                None => plain(pointers, Use::Address)?.plus(index as u64 * stride),
            };
            match masked {
                Masked::Load => *lane = self.world.load(pointer, element, 1)?.datum().into_owned(),
                Masked::Store => self.world.store(pointer, element, 1, &lane.clone().into())?,
            }
        }
        Ok(Datum::Members(lanes).into())
    }
}
