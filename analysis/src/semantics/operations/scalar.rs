//! The commonest operations on the bits of scalars that are not poison. An interpreter calls these
//! rather than build a `Datum` for each operand. It learns of poison from `Machine::poisoned_if`.

use super::evaluator::{Evaluator, Result};
use super::pointer::GepStep;
use crate::ir::{Flags, IntPredicate, Type};
use crate::semantics::datum::Scalar;
use crate::semantics::operation::Cast;
use crate::semantics::theory::{BinaryOp, BitVector};

impl<B: BitVector> Evaluator<'_, B> {
    #[inline(always)]
    pub fn binary_of_bits(&mut self, operation: BinaryOp, flags: Flags, a: B, b: B) -> B {
        self.flags = flags;
        self.integer_binary(operation, &Scalar::new(a), &Scalar::new(b))
    }

    #[inline(always)]
    pub fn compare_bits(&mut self, predicate: IntPredicate, flags: Flags, a: B, b: B) -> B {
        self.flags = flags;
        self.integer_compare(predicate, &a, &b)
    }

    /// A cast that neither takes nor gives a pointer.
    #[inline(always)]
    pub fn cast_bits(&mut self, cast: Cast, flags: Flags, a: B, from: Type, to: Type) -> Result<B> {
        self.flags = flags;
        Ok(self.cast(cast, &Scalar::new(a), from, to)?.bits)
    }

    /// The address that a `getelementptr` gives, from that of its base.
    #[inline(always)]
    pub fn offset_bits(
        &mut self,
        flags: Flags,
        object: B,
        address: B,
        indices: impl Iterator<Item = (GepStep, B)> + Clone,
    ) -> Result<B> {
        self.flags = flags;
        self.offset_address(&object, address, indices)
    }
}
