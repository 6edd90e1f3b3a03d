//! The main loop, and the instructions that stay within one function.

use smallvec::SmallVec;

use super::code::{Code, Edge, Op, Pure, Shortcut, Slot};
use super::host::Event;
use super::interpreter::{Interpreter, read};
use super::object::{Life, Location, ObjectId, ObjectKind};
use super::stop::{BadAccess, Fault, Limit, Missing, Problem, Result, Stop, Use};
use super::value::{Held, object_in, object_word};
use super::world::{World, defined, plain};
use crate::ir::{Flags, InstId, Type};
use crate::semantics::{BitVector, Choice, ChoiceKind, Datum, Scalar, Unsupported, Word};

impl<'m> Interpreter<'m> {
    /// Runs for about so many steps, of which an instruction is at least one. It must not be called
    /// again once it has given a stop.
    pub fn run(&mut self, steps: u64) -> Result<()> {
        let pause = self.world.steps.saturating_add(steps).min(self.options.most_steps);
        if self.world.steps >= self.options.most_steps {
            return Err(Limit::Steps.into());
        }
        while self.world.steps < pause {
            let frame = self.frames.last().ok_or(Unsupported::Malformed)?;
            let (code, base) = (frame.code.clone(), frame.first_register);
            (self.world.at, self.world.setting) = (frame.location(), code.setting);
            let outcome = self.run_in_frame(&code, base, pause);
            let at = self.world.at.instruction;
            if let Some(frame) = self.frames.last_mut() {
                frame.next = at;
            }
            outcome.map_err(|stop| unless_device(&code, at, stop))?;
            match &code.ops[at.as_u32() as usize] {
                _ if self.world.steps >= pause => break,
                Op::Call(call) => self.call(&code, base, call)?,
                Op::Return(value) => {
                    let value = value.map(|slot| read(&self.registers, &code, base, slot).clone());
                    self.leave(&code, value.unwrap_or_default())?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Runs up to the next call or return, or to the step `pause`.
    fn run_in_frame(&mut self, code: &Code<'m>, base: usize, pause: u64) -> Result<()> {
        let results = base + code.parameters.len();
        while self.world.steps < pause {
            let at = self.world.at.instruction;
            let index = at.as_u32() as usize;
            let operand = |slot| read(&self.registers, code, base, slot);
            let result = match &code.ops[index] {
                Op::Call(_) | Op::Return(_) => return Ok(()),
                Op::Pure { shortcut, pure } => {
                    match quickly(&mut self.world, shortcut, pure, operand) {
                        Some(result) => result,
                        None => self.carefully(code, base, pure)?,
                    }
                }
                &Op::Load { address, ty, size, is_pointer, align, ref promises } => {
                    let pointer = plain(operand(address), Use::Address)?;
                    let memory = &self.world.memory;
                    let loaded = match size {
                        0 => None,
                        _ => memory.load_plain(pointer, size.into(), align, is_pointer),
                    };
                    let value = match loaded {
                        Some((bits, object)) => Held::Plain { bits, width: 8 * size, object },
                        None => self.world.load(pointer, ty, align)?,
                    };
                    match promises {
                        Some(promises) => self.world.promised(value, ty, promises, Use::Loaded)?,
                        None => value,
                    }
                }
                &Op::Store { address, value, ty, size, align } => {
                    let (pointer, value) = (plain(operand(address), Use::Address)?, operand(value));
                    let stored = match (value, size) {
                        (&Held::Plain { bits, object, .. }, 1..) => {
                            self.world.memory.store_plain(pointer, size.into(), align, bits, object)
                        }
                        _ => None,
                    };
                    if stored.is_none() {
                        self.world.store(pointer, ty, align, value)?;
                    }
                    Held::Nothing
                }
                Op::Jump(edge) => {
                    self.jump(code, base, edge)?;
                    continue;
                }
                Op::Branch(condition, edges) => {
                    let is_false = plain(operand(*condition), Use::Condition)?.address == 0;
                    self.jump(code, base, &edges[usize::from(is_false)])?;
                    continue;
                }
                Op::Switch { condition, cases, edges } => {
                    let edge = case_of(operand(*condition), cases)?;
                    self.jump(code, base, &edges[edge])?;
                    continue;
                }
                Op::IndirectBr(address, edges) => {
                    let address = plain(operand(*address), Use::Address)?.address;
                    let key = |edge: &Edge| (code.function.global.name, code.body[edge.to].name);
                    let is_target =
                        |edge: &&Edge| self.world.block_addresses.get(&key(edge)) == Some(&address);
                    self.jump(
                        code,
                        base,
                        edges.iter().find(is_target).ok_or(Fault::UnlistedTarget)?,
                    )?;
                    continue;
                }
                &Op::Alloca { count, ty, size, align, is_dormant } => {
                    let count = count
                        .map_or(Ok(1), |it| plain(operand(it), Use::Size).map(|it| it.address))?;
                    self.alloca(code.body[at].ty, (ty, count), size, align, is_dormant)?
                }
                Op::Atomic { operands, align } => self.atomic(code, base, operands, *align)?,
                Op::VaArg(list) => {
                    self.world.va_arg(self.address(code, base, *list)?, code.body[at].ty)?
                }
                Op::Nothing => Held::Nothing,
                Op::Stop(stop) => return Err(stop.clone()),
            };
            self.registers[results + index] = result;
            if self.options.is_watched {
                let result = &self.registers[results + index];
                self.world.tell(Event::Executed { at: self.world.at, result });
            }
            self.world.steps += 1;
            self.world.at.instruction = InstId::from_u32(at.as_u32() + 1);
        }
        Ok(())
    }

    /// Completes a terminator, and the phis that follow it.
    #[inline(always)]
    pub(super) fn jump(&mut self, code: &Code<'m>, base: usize, edge: &Edge) -> Result<()> {
        if edge.is_simple && !self.options.is_watched {
            for &(phi, slot) in &edge.phis {
                self.registers[base + code.register_of(phi)] =
                    read(&self.registers, code, base, slot).clone();
            }
        } else {
            self.assign_phis_together(code, base, edge)?;
        }
        self.world.steps += 1;
        self.world.at.instruction = edge.start;
        Ok(())
    }

    fn assign_phis_together(&mut self, code: &Code<'m>, base: usize, edge: &Edge) -> Result<()> {
        let terminator = self.world.at;
        self.tell(Event::Edge { at: terminator, to: edge.to });
        let values =
            edge.phis.iter().map(|(_, slot)| read(&self.registers, code, base, *slot).clone());
        let values: SmallVec<[Held; 8]> = values.collect();
        for (&(phi, _), mut value) in edge.phis.iter().zip(values) {
            self.world.at = Location { instruction: phi, ..terminator };
            value = self.world.with_flags(code.body[phi].flags, code.body[phi].ty, value)?;
            self.tell(Event::Executed { at: self.world.at, result: &value });
            self.registers[base + code.register_of(phi)] = value;
        }
        Ok(())
    }

    #[inline(never)]
    fn carefully(&mut self, code: &Code<'m>, base: usize, pure: &Pure<'m>) -> Result<Held> {
        let mut operands = SmallVec::<[Held; 4]>::new();
        let mut choices = 0;
        for (index, (&slot, &ty)) in pure.operands.iter().zip(&pure.operation.operands).enumerate()
        {
            let mut value = read(&self.registers, code, base, slot).clone();
            if matches!(slot, Slot::Constant(_)) && value.flaw().is_some() {
                value = chosen_afresh(&mut self.world, &value, &mut choices);
            }
            if let Some(promises) = pure.promises.get(index) {
                value = self.world.promised(value, ty, promises, Use::Argument(index))?;
            }
            operands.push(value);
        }
        let result = self.world.evaluate(&pure.operation, &operands)?;
        match pure.promises.last() {
            Some(promises) => {
                self.world.promised(result, pure.operation.result, promises, Use::Result)
            }
            None => Ok(result),
        }
    }

    fn alloca(
        &mut self,
        result: Type,
        (ty, count): (Type, u64),
        size: u64,
        align: u64,
        is_dormant: bool,
    ) -> Result<Held> {
        let size = size.saturating_mul(count);
        let kind = ObjectKind::Stack(self.world.at);
        let pointer = self.world.memory.allocate(kind, size, align, (count == 1).then_some(ty))?;
        self.stack_objects.push(pointer.object);
        self.world.work(size);
        if is_dormant {
            self.world.memory.set_life(pointer, Life::Dormant(None));
        }
        Ok(self.world.pointer(pointer, result))
    }

    /// With one thread, an atomic instruction is a load and a store.
    #[inline(never)]
    fn atomic(
        &mut self,
        code: &Code<'m>,
        base: usize,
        operands: &[Slot],
        align: u64,
    ) -> Result<Held> {
        let instruction = &code.body[self.world.at.instruction];
        let pointer = self.address(code, base, operands[0])?;
        let (world, ty) = (&mut self.world, instruction.operands[1].ty);
        let operand = |index: usize| read(&self.registers, code, base, operands[index]);
        let old = world.load(pointer, ty, align)?;
        if let Some(operation) = instruction.access().and_then(|access| access.operation) {
            let (before, given) = (old.datum(), operand(1).datum());
            let new = world.computed(|it| it.read_modify_write(operation, ty, &before, &given))?;
            world.store(pointer, ty, align, &new)?;
            return Ok(old.clone());
        }
        [&old, operand(1)].into_iter().try_for_each(|value| defined(value, Use::Compared))?;
        let bits = |value: &Held| {
            value.datum().scalars().iter().map(|it| it.bits.clone()).collect::<Vec<_>>()
        };
        let is_equal = bits(&old) == bits(operand(1));
        if is_equal {
            world.store(pointer, ty, align, operand(2))?;
        }
        let members = [old, Held::integer(1, is_equal.into())].map(|it| it.datum().into_owned());
        Ok(Datum::Members(members.into()).into())
    }
}

/// An operation on plain operands, unless anything unusual happens.
#[inline(always)]
fn quickly<'a>(
    world: &mut World<'_>,
    shortcut: &Shortcut,
    pure: &Pure<'_>,
    operand: impl Fn(Slot) -> &'a Held + Copy,
) -> Option<Held> {
    let word = move |slot| operand(slot).as_word();
    match *shortcut {
        Shortcut::Binary(operation, flags, a, b) => {
            let (a, b) = (word(a)?, word(b)?);
            world.quickly(|it| {
                Held::plain(&it.binary_of_bits(operation, flags, a, b), ObjectId::NONE)
            })
        }
        Shortcut::Compare(predicate, flags, a, b) => {
            let (a, b) = (word(a)?, word(b)?);
            world
                .quickly(|it| Held::plain(&it.compare_bits(predicate, flags, a, b), ObjectId::NONE))
        }
        Shortcut::Cast(cast, flags, a, from, to) => {
            let a = word(a)?;
            world.quickly(|it| {
                Held::plain(&it.cast_bits(cast, flags, a, from, to).ok()?, ObjectId::NONE)
            })
        }
        Shortcut::Select(condition, a, b) => {
            Some(operand(if operand(condition).as_bits()? == 1 { a } else { b }).clone())
        }
        Shortcut::Offset(flags, base, ref steps) => {
            let (address, object) = (word(base)?, operand(base).as_pointer()?.object);
            if steps.iter().any(|(_, index)| operand(*index).as_bits().is_none()) {
                return None;
            }
            let indices = steps.iter().filter_map(|&(step, index)| Some((step, word(index)?)));
            world.quickly(|it| {
                Held::plain(
                    &it.offset_bits(flags, object_word(object), address, indices).ok()?,
                    object,
                )
            })
        }
        Shortcut::Scalars => {
            let data =
                pure.operands.iter().map(|&slot| operand(slot).as_scalar().map(Datum::Scalar));
            on_scalars(world, pure, &data.collect::<Option<SmallVec<[_; 3]>>>()?)
        }
        Shortcut::None => None,
    }
}

#[inline(never)]
fn on_scalars(world: &mut World<'_>, pure: &Pure<'_>, operands: &[Datum<Word>]) -> Option<Held> {
    let operands: SmallVec<[&Datum<Word>; 3]> = operands.iter().collect();
    let result = world.quickly(|it| it.evaluate(&pure.operation, &operands).ok())?;
    let scalar = result.as_scalar().filter(|scalar| !scalar.poison)?;
    Held::plain(&scalar.bits, object_in(&scalar.object()))
}

/// A constant as one use sees it. The choices count down from the top, apart from the evaluator's.
fn chosen_afresh(world: &mut World<'_>, constant: &Held, choices: &mut u32) -> Held {
    let mut choose = |scalar: &Scalar<super::tracked::Tracked>| {
        if scalar.bits.origin().is_none() {
            return scalar.clone();
        }
        *choices = choices.wrapping_sub(1);
        let choice =
            Choice { kind: ChoiceKind::Undef, number: *choices, width: scalar.bits.width() };
        Scalar {
            bits: scalar.bits.with_choice(&world.host.choose(world.steps, choice)),
            ..scalar.clone()
        }
    };
    constant.datum().map(&mut choose).into()
}

/// The edge that a `switch` takes.
fn case_of(condition: &Held, cases: &[(u128, usize)]) -> Result<usize> {
    defined(condition, Use::Condition)?;
    let value = match condition.as_bits() {
        Some(bits) => Some(bits.into()),
        None => condition.datum().as_scalar().and_then(|scalar| scalar.bits.word.to_u128()),
    };
    let found = value.and_then(|value| cases.binary_search_by_key(&value, |case| case.0).ok());
    Ok(found.map_or(0, |index| cases[index].1))
}

/// An access to no object is no fault if it is volatile, or where null is an address like any other.
fn unless_device(code: &Code<'_>, at: InstId, stop: Box<Stop>) -> Box<Stop> {
    let instruction = &code.body[at];
    let Some((address, _)) = instruction.address() else { return stop };
    let may_be_valid = code.is_null_valid
        || address.ty != Type::PTR
        || instruction.flags.contains(Flags::VOLATILE);
    match *stop {
        Stop::Undefined(Fault::Access(BadAccess { problem: Problem::NoObject, .. }))
            if may_be_valid =>
        {
            Missing::Device.into()
        }
        _ => stop,
    }
}
