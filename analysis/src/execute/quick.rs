//! The loop that most of a run is spent in: it takes one `Shortcut` after another.
//!
//! A shortcut declines, and changes nothing, if it meets poison, `undef` or a fault. `step` then runs
//! the instruction. Results still come from the evaluator, whose lines are inlined here for `Narrow`.

use std::iter;

use super::code::Code;
use super::memory::Memory;
use super::object::{Location, ObjectId, ObjectKind, Pointer};
use super::op::{Edge, Slot};
use super::shortcut::Shortcut;
use super::value::Held;
use super::world::World;
use crate::ir::{Flags, InstId, ItemId};
use crate::semantics::{
    Approximation, Choice, Evaluator, GepStep, Machine, Narrow, PROVENANCE_WIDTH, PoisonCause,
    Setting, Undefined,
};

/// The values of one call.
struct Values<'a> {
    registers: &'a mut [Held],
    constants: &'a [Held],
    first_result: usize,
    function: ItemId,
    stack_objects: &'a mut Vec<ObjectId>,
}

/// The fields of a `Held::Plain`.
#[derive(Clone, Copy)]
struct Plain {
    bits: u64,
    width: u8,
    object: ObjectId,
}

/// A machine that only notes that something unusual has happened.
struct Wary<'a> {
    memory: &'a Memory,
    is_unusual: bool,
}

/// Runs at most so many instructions of the innermost call, which has these registers, from `start`
/// up to the next call or return. Gives the instruction that is next.
#[inline(never)]
pub(super) fn run_shortcuts(
    world: &mut World<'_>,
    code: &Code<'_>,
    registers: &mut [Held],
    stack_objects: &mut Vec<ObjectId>,
    start: InstId,
    most: u64,
) -> InstId {
    let (first_result, function) = (code.parameters.len(), code.item);
    let mut values =
        Values { registers, constants: &code.constants, first_result, function, stack_objects };
    let (mut at, mut left) = (start.as_u32() as usize, most);
    while left > 0
        && let Some(next) = take(&mut world.memory, &mut values, &code.shortcuts[at], at)
    {
        (at, left) = (next, left - 1);
    }
    world.steps += most - left;
    InstId::from_u32(at as u32)
}

/// Runs the instruction `at`, and gives the next one.
#[inline(always)]
fn take(
    memory: &mut Memory,
    values: &mut Values<'_>,
    shortcut: &Shortcut,
    at: usize,
) -> Option<usize> {
    let mut machine = Wary { memory, is_unusual: false };
    let result = match *shortcut {
        Shortcut::None | Shortcut::Call { .. } | Shortcut::Return(_) => return None,
        Shortcut::Binary { operation, flags, left, right } => {
            let (a, b) = values.pair(left, right)?;
            let bits = machine.evaluator().binary_of_bits(operation, flags, a, b);
            machine.accept(bits, ObjectId::NONE)?
        }
        Shortcut::Compare { predicate, flags, left, right } => {
            let (a, b) = values.pair(left, right)?;
            let bits = machine.evaluator().compare_bits(predicate, flags, a, b);
            machine.accept(bits, ObjectId::NONE)?
        }
        Shortcut::Truncate { width, flags, value } => {
            let a = values.plain(value)?.narrow();
            let bits = machine.evaluator().truncate_bits(flags, a, width.into());
            machine.accept(bits, ObjectId::NONE)?
        }
        Shortcut::Extend { sign, width, flags, value } => {
            let a = values.plain(value)?.narrow();
            let bits = machine.evaluator().extend_bits(sign, flags, a, width.into());
            machine.accept(bits, ObjectId::NONE)?
        }
        Shortcut::Select { condition, if_true, if_false } => {
            values.plain(if values.plain(condition)?.bits == 1 { if_true } else { if_false })?
        }
        Shortcut::Index { flags, base, index, step } => {
            let base = Plain { width: 64, ..values.plain(base)? };
            machine.offset(flags, base, iter::once((step, values.plain(index)?.narrow())))?
        }
        Shortcut::Offset { flags, base, ref steps } => offset(memory, values, flags, base, steps)?,
        Shortcut::Load { size, is_pointer, address, align } => {
            let pointer = values.plain(address)?.pointer();
            let (bits, object) = memory.load_plain(pointer, size, align, is_pointer)?;
            Plain { bits, width: 8 * size, object }
        }
        Shortcut::Store { size, address, value, align } => {
            let (pointer, value) = (values.plain(address)?.pointer(), values.plain(value)?);
            memory.store_plain(pointer, size, align, value.bits, value.object)?;
            return Some(at + 1);
        }
        Shortcut::Alloca { size, width, ty, align } => {
            let at =
                Location { function: values.function, instruction: InstId::from_u32(at as u32) };
            let pointer =
                memory.allocate(ObjectKind::Stack(at), size.into(), align, Some(ty)).ok()?;
            values.stack_objects.push(pointer.object);
            Plain { bits: pointer.address, width, object: pointer.object }
        }
        Shortcut::Jump(ref edge) => return Some(values.follow(edge)),
        Shortcut::Branch(condition, ref edges) => {
            // Indexing by the condition would make the host wait for it, where it now predicts it.
            if values.plain(condition)?.bits == 0 {
                return Some(values.follow(&edges[1]));
            }
            return Some(values.follow(&edges[0]));
        }
    };
    values.set(at, result);
    Some(at + 1)
}

#[inline(always)]
fn offset(
    memory: &Memory,
    values: &Values<'_>,
    flags: Flags,
    base: Slot,
    steps: &[(GepStep, Slot)],
) -> Option<Plain> {
    if steps.iter().any(|&(_, index)| values.plain(index).is_none()) {
        return None;
    }
    // The closure takes copies, since a reference to `values` would keep that in the host's memory.
    let (registers, constants) = (&*values.registers, values.constants);
    let indices = steps.iter().filter_map(move |&(step, index)| {
        Some((step, Plain::of(value_in(registers, constants, index))?.narrow()))
    });
    Wary { memory, is_unusual: false }.offset(flags, values.plain(base)?, indices)
}

#[inline(always)]
fn value_in<'a>(registers: &'a [Held], constants: &'a [Held], slot: Slot) -> &'a Held {
    match slot {
        Slot::Register(index) => &registers[index as usize],
        Slot::Constant(index) => &constants[index as usize],
    }
}

impl Plain {
    #[inline(always)]
    fn of(value: &Held) -> Option<Plain> {
        match *value {
            Held::Plain { bits, width, object } => Some(Plain { bits, width, object }),
            _ => None,
        }
    }

    #[inline(always)]
    fn narrow(self) -> Narrow {
        Narrow { bits: self.bits, width: self.width.into() }
    }

    #[inline(always)]
    fn pointer(self) -> Pointer {
        Pointer { address: self.bits, object: self.object }
    }
}

impl Values<'_> {
    #[inline(always)]
    fn plain(&self, slot: Slot) -> Option<Plain> {
        Plain::of(value_in(self.registers, self.constants, slot))
    }

    /// Two operands of one type.
    #[inline(always)]
    fn pair(&self, left: Slot, right: Slot) -> Option<(Narrow, Narrow)> {
        let (left, right) = (self.plain(left)?, self.plain(right)?);
        Some((left.narrow(), Narrow { bits: right.bits, ..left.narrow() }))
    }

    #[inline(always)]
    fn set(&mut self, instruction: usize, Plain { bits, width, object }: Plain) {
        self.registers[self.first_result + instruction].set(Held::Plain { bits, width, object });
    }

    /// Assigns the phis of a simple edge, and gives the instruction after them.
    #[inline(always)]
    fn follow(&mut self, edge: &Edge) -> usize {
        for &(phi, slot) in &edge.phis {
            let phi = phi.as_u32() as usize;
            match self.plain(slot) {
                Some(plain) => self.set(phi, plain),
                None => {
                    let value = value_in(self.registers, self.constants, slot).clone();
                    self.registers[self.first_result + phi].set(value);
                }
            }
        }
        edge.start.as_u32() as usize
    }
}

impl Wary<'_> {
    /// No shortcut depends on the setting.
    #[inline(always)]
    fn evaluator(&mut self) -> Evaluator<'_, Narrow> {
        Evaluator::new(Setting::default(), self)
    }

    #[inline(always)]
    fn accept(&self, Narrow { bits, width }: Narrow, object: ObjectId) -> Option<Plain> {
        if self.is_unusual { None } else { Some(Plain { bits, width: width as u8, object }) }
    }

    #[inline(always)]
    fn offset(
        &mut self,
        flags: Flags,
        base: Plain,
        indices: impl Iterator<Item = (GepStep, Narrow)> + Clone,
    ) -> Option<Plain> {
        let object = Narrow::new(PROVENANCE_WIDTH, base.object.0.into());
        let address = self.evaluator().offset_bits(flags, object, base.narrow(), indices).ok()?;
        self.accept(address, base.object)
    }
}

impl Machine<Narrow> for Wary<'_> {
    fn choose(&mut self, choice: Choice) -> Narrow {
        self.is_unusual = true;
        Narrow::new(choice.width, 0)
    }

    #[inline(always)]
    fn undefined_if(&mut self, condition: bool, _: Undefined) {
        self.is_unusual |= condition;
    }

    fn approximated(&mut self, _: Approximation) {}

    #[inline(always)]
    fn poisoned_if(&mut self, condition: &bool, _: PoisonCause) {
        self.is_unusual |= condition;
    }

    #[inline(always)]
    fn is_in_bounds(&mut self, object: &Narrow, address: &Narrow) -> Option<bool> {
        Some(self.memory.is_in_bounds(ObjectId(object.bits as u32), address.bits))
    }
}
