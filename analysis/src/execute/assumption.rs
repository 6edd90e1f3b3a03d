//! The operand bundles of `llvm.assume` that a run can check. Any other is taken on trust.

use strum::{EnumString, IntoStaticStr};

use super::object::ObjectId;
use super::stop::{Fault, Intent, Result, Use};
use super::value::Held;
use super::world::{World, defined};
use crate::semantics::{BitVector, Sign};

#[derive(Clone, Copy, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Assumption {
    Align,
    Dereferenceable,
    DereferenceableOrNull,
    #[strum(serialize = "nonnull")]
    NonNull,
    #[strum(serialize = "noundef")]
    NoUndef,
    SeparateStorage,
}

impl World<'_> {
    /// Only `noundef` is held against an operand that has poison or `undef`.
    pub fn assume(&self, assumption: Assumption, operands: &[&Held]) -> Result<()> {
        let [subject, rest @ ..] = operands else { return Ok(()) };
        if let Assumption::NoUndef = assumption {
            return defined(subject, Use::Assumption);
        }
        let Some(pointer) = subject.as_pointer() else { return Ok(()) };
        let number = |operand: &Held, sign| operand.as_word()?.resize(sign, 64).as_narrow();
        let holds = match (assumption, rest) {
            (Assumption::NonNull, _) => !pointer.is_null(),
            (Assumption::Align, [align, offset @ ..]) => {
                let offset = offset.first().map_or(Some(0), |it| number(it, Sign::Signed));
                let (Some(align), Some(offset)) = (align.as_bits(), offset) else { return Ok(()) };
                if align.is_power_of_two() {
                    pointer.address.wrapping_sub(offset).is_multiple_of(align)
                } else {
                    pointer.is_null()
                }
            }
            (Assumption::DereferenceableOrNull, _) if pointer.is_null() => true,
            (Assumption::Dereferenceable | Assumption::DereferenceableOrNull, [size]) => {
                if let Some(size @ 1..) = size.as_bits() {
                    self.memory.check(pointer, size, 1, Intent::Promise)?;
                }
                true
            }
            (Assumption::SeparateStorage, [other]) => {
                [ObjectId::NONE, ObjectId::ANY].contains(&pointer.object)
                    || other.as_pointer().is_none_or(|other| other.object != pointer.object)
            }
            _ => true,
        };
        if holds { Ok(()) } else { Err(Fault::FalseBundle(assumption.into()).into()) }
    }
}
