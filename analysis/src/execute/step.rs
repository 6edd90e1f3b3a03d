//! The main loop, and the general way to run an instruction that stays within one function.

use smallvec::SmallVec;

use super::code::Code;
use super::host::Event;
use super::interpreter::{Interpreter, read};
use super::object::{Life, Location, ObjectKind, Pointer};
use super::op::{Edge, Op, Pure, Slot};
use super::stop::{BadAccess, Fault, Limit, Missing, Problem, Result, Stop, Use};
use super::value::{Held, object_in};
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
        loop {
            self.run_quickly(pause);
            if self.world.steps >= pause {
                return Ok(());
            }
            let frame = self.frames.last().ok_or(Unsupported::Malformed)?;
            let (code, base) = (frame.code.clone(), frame.first_register);
            (self.world.at, self.world.setting) = (frame.location(), code.setting);
            match &code.ops[frame.next.as_u32() as usize] {
                Op::Call(call) => self.call(&code, base, call)?,
                Op::Return(slot) => {
                    let mut value = Held::Nothing;
                    if let Some(slot) = *slot {
                        value.assign(read(&self.registers, &code, base, slot));
                    }
                    self.leave(&code, &mut value)?;
                }
                op => {
                    let outcome = self.step(&code, base, op);
                    let at = self.world.at.instruction;
                    if let Some(frame) = self.frames.last_mut() {
                        frame.next = at;
                    }
                    outcome.map_err(|stop| unless_device(&code, at, stop))?;
                }
            }
        }
    }

    fn step(&mut self, code: &Code<'m>, base: usize, op: &Op<'m>) -> Result<()> {
        let at = self.world.at.instruction;
        let operand = |slot| read(&self.registers, code, base, slot);
        let result = match op {
            Op::Call(_) | Op::Return(_) => return Err(Unsupported::Malformed.into()),
            Op::Pure(pure) => match on_scalars(&mut self.world, pure, operand) {
                Some(result) => result,
                None => self.carefully(code, base, pure)?,
            },
            &Op::Load { address, ty, align, ref promises } => {
                let value = self.world.load(plain(operand(address), Use::Address)?, ty, align)?;
                match promises {
                    Some(promises) => self.world.promised(value, ty, promises, Use::Loaded)?,
                    None => value,
                }
            }
            &Op::Store { address, value, ty, align } => {
                let pointer = plain(operand(address), Use::Address)?;
                self.world.store(pointer, ty, align, operand(value))?;
                Held::Nothing
            }
            Op::Jump(edge) => return self.jump(code, base, edge),
            Op::Branch(condition, edges) => {
                let is_false = plain(operand(*condition), Use::Condition)?.address == 0;
                return self.jump(code, base, &edges[usize::from(is_false)]);
            }
            Op::Switch { condition, cases, edges } => {
                let edge = case_of(operand(*condition), cases)?;
                return self.jump(code, base, &edges[edge]);
            }
            Op::IndirectBr(address, edges) => {
                let address = plain(operand(*address), Use::Address)?.address;
                let key = |edge: &Edge| (code.function.global.name, code.body[edge.to].name);
                let is_target =
                    |edge: &&Edge| self.world.block_addresses.get(&key(edge)) == Some(&address);
                let edge = edges.iter().find(is_target).ok_or(Fault::UnlistedTarget)?;
                return self.jump(code, base, edge);
            }
            &Op::Alloca { count, ty, size, align, is_dormant, width } => {
                let count = match count {
                    Some(count) => plain(operand(count), Use::Size)?.address,
                    None => 1,
                };
                let pointer = self.alloca((ty, count), size, align, is_dormant)?;
                self.complete(code, base, Held::pointer(width, pointer));
                return Ok(());
            }
            Op::Atomic { operands, align } => self.atomic(code, base, operands, *align)?,
            Op::VaArg(list) => {
                self.world.va_arg(self.address(code, base, *list)?, code.body[at].ty)?
            }
            Op::Nothing => Held::Nothing,
            Op::Stop(stop) => return Err(stop.clone()),
        };
        self.complete(code, base, result);
        Ok(())
    }

    /// Gives the running instruction its result, and moves past it.
    #[inline(always)]
    fn complete(&mut self, code: &Code<'m>, base: usize, result: Held) {
        let at = self.world.at.instruction;
        let register = &mut self.registers[base + code.register_of(at)];
        register.set(result);
        if self.options.is_watched {
            self.world.tell(Event::Executed { at: self.world.at, result: register });
        }
        self.world.steps += 1;
        self.world.at.instruction = InstId::from_u32(at.as_u32() + 1);
    }

    /// Completes a terminator, and the phis that follow it.
    pub(super) fn jump(&mut self, code: &Code<'m>, base: usize, edge: &Edge) -> Result<()> {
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
        self.world.steps += 1;
        self.world.at.instruction = edge.start;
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

    #[inline(always)]
    fn alloca(
        &mut self,
        (ty, count): (Type, u64),
        size: u64,
        align: u64,
        is_dormant: bool,
    ) -> Result<Pointer> {
        let size = size.saturating_mul(count);
        let kind = ObjectKind::Stack(self.world.at);
        let pointer = self.world.memory.allocate(kind, size, align, (count == 1).then_some(ty))?;
        self.stack_objects.push(pointer.object);
        self.world.work(size);
        if is_dormant {
            self.world.memory.set_life(pointer, Life::Dormant(None));
        }
        Ok(pointer)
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
#[inline(never)]
fn on_scalars<'a>(
    world: &mut World<'_>,
    pure: &Pure<'_>,
    operand: impl Fn(Slot) -> &'a Held,
) -> Option<Held> {
    if !pure.is_on_scalars {
        return None;
    }
    let data = pure.operands.iter().map(|&slot| operand(slot).as_scalar().map(Datum::Scalar));
    let operands: SmallVec<[Datum<Word>; 3]> = data.collect::<Option<_>>()?;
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
            bits: scalar.bits.with_choice(&world.host.choose(world.at, choice)),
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
