//! What `icmp` says of two ranges, and what its outcome says of an operand. Both are exact.

use super::interval::Interval;
use super::set::Range;
use crate::ir::IntPredicate;

impl Range {
    /// The outcome of `self predicate other`, if it is the same for every pair of values.
    /// An empty operand decides nothing.
    pub fn compare(&self, predicate: IntPredicate, other: &Range) -> Option<bool> {
        let may_hold = |p| !Range::satisfying(p, other).complement().contains_range(self);
        let (may_be_true, may_be_false) = (may_hold(predicate), may_hold(predicate.inverse()));
        (may_be_true != may_be_false).then_some(may_be_true)
    }

    /// The values `x` for which `x predicate y` holds with some `y` of `other`.
    pub fn satisfying(predicate: IntPredicate, other: &Range) -> Range {
        use IntPredicate::*;
        let width = other.width;
        match predicate {
            Eq => return other.clone(),
            Ne if other.as_constant().is_some() => return other.complement(),
            Ne if !other.is_empty() => return Range::full(width),
            _ => {}
        }
        let (parts, limits) = if predicate.is_signed() {
            (other.signed_parts(), Interval::signed(width))
        } else {
            (other.unsigned_parts(), Interval::unsigned(width))
        };
        let (Some(first), Some(last)) = (parts.first(), parts.last()) else {
            return Range::empty(width);
        };
        let gap = u8::from(matches!(predicate, Ult | Slt | Ugt | Sgt));
        if matches!(predicate, Ult | Slt | Ule | Sle) {
            Range::between(width, limits.min, &last.max - gap)
        } else {
            Range::between(width, &first.min + gap, limits.max)
        }
    }
}
