//! The commonest operations on the bits of scalars that are not poison. An interpreter calls these
//! rather than build a `Datum` for each operand. It learns of poison from `Machine::poisoned_if`.

use super::evaluator::{Evaluator, Result};
use super::pointer::GepStep;
use crate::ir::{Flags, IntPredicate};
use crate::semantics::datum::Scalar;
use crate::semantics::theory::{BinaryOp, BitVector, Sign};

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

    #[inline(always)]
    pub fn truncate_bits(&mut self, flags: Flags, a: B, width: u32) -> B {
        self.flags = flags;
        self.truncate(&a, width)
    }

    #[inline(always)]
    pub fn extend_bits(&mut self, sign: Sign, flags: Flags, a: B, width: u32) -> B {
        self.flags = flags;
        self.extend(sign, &a, width)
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
