//! Proofs from a counter: a recurrence with a constant step that every iteration tests.
//!
//! To go round, the counter must lie in some arc of the circle of its values. If the rest of the
//! circle is at least a step wide, or the step is odd, the counter cannot miss it. This needs no
//! flags, and the bound may change from one iteration to the next.

use dashu_int::IBig;
use dashu_int::ops::Abs;

use super::congruence::low_bits;
use super::evidence::{Proof, Verdict};
use super::live_loop::{LiveLoop, comparison_of};
use crate::domains::{Guard, Range, Test};
use crate::evolution::{ExitTest, Recurrence, Sum, TripCount};
use crate::ir::{Flags, IntPredicate, Opcode, signed, wrapped};
use crate::semantics::BinaryOp;

/// A recurrence that stays in `arc` for as long as the loop goes round.
pub struct Counter {
    pub start: Sum,
    pub step: IBig,
    pub arc: Range,
}

impl Counter {
    /// For an equality, the counter is the difference of the two sides, so both may move.
    pub fn tested_by(subject: &LiveLoop<'_>, guard: &Guard) -> Option<Counter> {
        let recurrences = subject.recurrences();
        let mut sum = recurrences.sum(guard.subject)?;
        let arc = match guard.test {
            Test::Within(ref range) => (**range).clone(),
            Test::Compare(predicate, other) if predicate.is_equality() => {
                sum = sum.minus(&recurrences.sum(other)?);
                Range::satisfying(predicate, &Range::constant(sum.width, 0))
            }
            Test::Compare(predicate, other) => {
                // Most values are no counter, and that is cheaper to find out than the bound's range.
                recurrences.of_sum(&sum, subject.id)?;
                let bound = subject.facts.range(other, subject.function.point_of(guard.origin));
                Range::satisfying(predicate, &bound.unwrap_or(Range::full(sum.width)))
            }
        };
        let Recurrence { start, step } = recurrences.of_sum(&sum, subject.id)?;
        let step = recurrences.range_of(&step, subject.entry());
        let step = signed(step.as_constant()?, step.width());
        if step.is_zero() {
            return None;
        }
        Some(Counter { start, step, arc })
    }

    /// How many times at most the counter is in the arc before it first is not.
    fn most_rounds(&self, subject: &LiveLoop<'_>) -> Option<IBig> {
        let width = self.start.width;
        let start = subject.recurrences().range_of(&self.start, subject.entry());
        let (size, gap) = (self.step.clone().abs(), self.arc.complement().count().clone());
        if self.arc.complement().contains_range(&start) {
            return Some(IBig::ZERO);
        }
        let (first, end) = self.arc.as_half_open()?;
        let lands_on_exit =
            || gap.is_one() && self.is_multiple_of_step(subject, &end) && size == self.even_part();
        // The counter leaves the arc the first time that it comes to the arc's end.
        if gap >= size || lands_on_exit() {
            let distance = if self.step > IBig::ZERO {
                Range::constant(width, end - 1).binary(BinaryOp::Sub, Flags::empty(), &start)
            } else {
                start.binary(BinaryOp::Sub, Flags::empty(), &Range::constant(width, first))
            };
            let distance =
                if gap < size { one_short_of_multiples(distance, &size) } else { distance };
            let inside = distance.intersection(&Range::between(width, 0, self.arc.count() - 1));
            return Some(inside.unsigned_max()?.min(self.arc.count() - 1) / size + 1);
        }
        // The counter visits every value with the same low bits as its start, before it repeats.
        let period = (IBig::ONE << width as usize) / self.even_part();
        if gap.is_one()
            && let Some(start) = start.as_constant()
        {
            return self.steps_from(start, &end);
        }
        if gap < self.even_part() && !self.is_multiple_of_step(subject, &end) {
            return None;
        }
        Some(period - 1)
    }

    /// For a loop that is proven to end. `stops_in_time` says that the counter cannot wrap past an
    /// ordered bound.
    pub fn exit_test(
        &self,
        subject: &LiveLoop<'_>,
        guard: &Guard,
        stops_in_time: bool,
    ) -> Option<ExitTest> {
        use IntPredicate::*;
        let Test::Compare(predicate, bound) = guard.test else { return None };
        let is_countable = match (predicate, self.step > IBig::ZERO) {
            (Ne, _) => self.step.clone().abs() == self.even_part(),
            (Ult | Ule | Slt | Sle, true) | (Ugt | Uge | Sgt | Sge, false) => {
                stops_in_time && subject.is_invariant(bound)
            }
            _ => false,
        };
        if !is_countable || !is_only_exit(subject, guard) {
            return None;
        }
        let (start, step) = (self.start.clone(), self.step.clone());
        Some(ExitTest { branch: guard.origin, start, step, predicate, bound })
    }

    /// The largest power of two that divides the step.
    pub fn even_part(&self) -> IBig {
        IBig::ONE << self.step.trailing_zeros().unwrap_or(0)
    }

    fn is_multiple_of_step(&self, subject: &LiveLoop<'_>, target: &IBig) -> bool {
        let distance = Sum::number(self.start.width, target.clone()).minus(&self.start);
        low_bits(subject, &distance).zeros() as usize >= self.step.trailing_zeros().unwrap_or(0)
    }

    /// The least `k` with `start + k * step == target`, by the inverse of the step's odd part.
    fn steps_from(&self, start: &IBig, target: &IBig) -> Option<IBig> {
        let distance = wrapped(target - start, self.start.width);
        let even = self.even_part();
        let bits = self.start.width - self.step.trailing_zeros()? as u32;
        let odd = wrapped(&self.step / &even, bits);
        let mut inverse = odd.clone();
        // Each round of Newton's iteration doubles the number of correct bits.
        for _ in 0..=bits.ilog2() {
            inverse = wrapped(&inverse * (IBig::from(2) - &odd * &inverse), bits);
        }
        if !(&distance % &even).is_zero() {
            return None;
        }
        Some(wrapped(distance / even * inverse, bits))
    }
}

pub fn prove(subject: &LiveLoop<'_>) -> Option<Verdict> {
    let bounded = subject.staying.iter().filter_map(|guard| {
        let counter = Counter::tested_by(subject, guard)?;
        Some((counter.most_rounds(subject)?, counter, guard))
    });
    let (rounds, counter, guard) = bounded.min_by(|a, b| a.0.cmp(&b.0))?;
    let step = counter.step.clone();
    let proof = match comparison_of(guard) {
        Some(staying)
            if staying.predicate.is_equality() && !subject.is_invariant(staying.right) =>
        {
            Proof::Gap { staying, step }
        }
        Some(staying) => Proof::Counter { staying, step },
        None => Proof::Cases { value: guard.subject, step },
    };
    let max_trips: IBig = rounds + 1;
    let leaving = counter.arc.complement();
    let cannot_step_over = *leaving.count() >= counter.step.clone().abs();
    let is_exact = is_only_exit(subject, guard)
        && counter.start.as_number().is_some()
        && has_constant_bound(subject, guard)
        && (cannot_step_over || leaving.count().is_one());
    let exit_test = counter.exit_test(subject, guard, cannot_step_over);
    let trips = if is_exact {
        Some(TripCount::Constant(max_trips.clone()))
    } else {
        exit_test.as_ref().map(ExitTest::trip_count)
    };
    Some(Verdict {
        decided_at: Some(guard.origin),
        trips,
        exit_test,
        max_trips: Some(max_trips),
        ..Verdict::ends(proof)
    })
}

/// Drops the first values of a range, up to one that is one short of a multiple of `step`.
fn one_short_of_multiples(range: Range, step: &IBig) -> Range {
    let Some((first, end)) = range.as_half_open() else { return range };
    let skipped = step - IBig::ONE - (&first & (step - IBig::ONE));
    if skipped >= *range.count() {
        return range;
    }
    Range::half_open(range.width(), first + skipped, end)
}

fn has_constant_bound(subject: &LiveLoop<'_>, guard: &Guard) -> bool {
    match guard.test {
        Test::Compare(predicate, bound) => {
            let constant = subject.function.body.constant(bound);
            predicate.is_equality() || constant.is_some_and(|it| it.as_unsigned().is_some())
        }
        Test::Within(_) => false,
    }
}

/// Whether the loop is left exactly when this one comparison first fails.
fn is_only_exit(subject: &LiveLoop<'_>, guard: &Guard) -> bool {
    let body = subject.function.body;
    let branch = &body[guard.origin];
    let forest = subject.function.flow.loops();
    let compares_subject = body.definition(branch.operand(0)).is_some_and(|compare| {
        compare.opcode == Opcode::ICmp
            && compare.operands.iter().any(|operand| operand.value == guard.subject)
    });
    compares_subject
        && forest.innermost(branch.block) == Some(subject.id)
        && matches!(*subject.exits, [only] if only.from == branch.block)
}
