//! How often a loop's header runs for each entry, in terms of what the loop starts with.

use dashu_int::IBig;
use dashu_int::ops::Abs;

use super::sum::Sum;
use crate::ir::{InstId, IntPredicate, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum TripCount {
    Constant(IBig),
    /// `distance / step + 1`. The distance is unsigned, and a multiple of the step.
    ToEquality {
        distance: Sum,
        step: IBig,
    },
    /// `ceil(max(high - low, 0) / step) + 1`, with one more in the difference if `is_inclusive`.
    /// That difference does not wrap, so the two ends are kept apart.
    ToBound {
        low: Sum,
        high: Sum,
        is_inclusive: bool,
        step: IBig,
    },
}

/// A loop's only exit, at a branch that goes round while `counter predicate bound`. The counter
/// reaches the bound without wrapping past it. With `Ne` it is the difference from the bound.
#[derive(Clone, Debug, PartialEq)]
pub struct ExitTest {
    pub branch: InstId,
    pub start: Sum,
    pub step: IBig,
    pub predicate: IntPredicate,
    pub bound: Value,
}

impl ExitTest {
    pub fn trip_count(&self) -> TripCount {
        use IntPredicate::*;
        let (rises, step) = (self.step > IBig::ZERO, self.step.clone().abs());
        if self.predicate == Ne {
            let distance =
                if rises { self.start.times(&IBig::NEG_ONE) } else { self.start.clone() };
            return TripCount::ToEquality { distance, step };
        }
        let (start, bound) = (self.start.clone(), Sum::of(self.start.width, self.bound));
        let (low, high) = if rises { (start, bound) } else { (bound, start) };
        let is_inclusive = matches!(self.predicate, Ule | Sle | Uge | Sge);
        TripCount::ToBound { low, high, is_inclusive, step }
    }
}
