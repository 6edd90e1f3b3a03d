//! Guesses at orderings that hold at the top of every iteration, such as `lo <= hi`. They come from
//! the loop's own tests; `ranking` keeps those that hold on entry and that every path preserves.

use itertools::Itertools;

use super::encoding::Encoding;
use super::linear::Linear;
use super::live_loop::LiveLoop;
use crate::ir::{InstId, IntPredicate, Value};
use crate::semantics::Sign;

const MOST_CANDIDATES: usize = 32;

/// `low + gap <= high`. Each side is a header phi, a value from before the loop, or zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Invariant {
    low: Option<Value>,
    high: Option<Value>,
    gap: i128,
    sign: Sign,
}

impl Invariant {
    pub fn candidates(subject: &LiveLoop<'_>, phis: &[InstId]) -> Vec<Invariant> {
        let side = |value| match subject.phi_behind(value) {
            Some(phi) => phis.contains(&phi).then_some(Value::from(phi)),
            None => subject.is_invariant(value).then_some(value),
        };
        let mut candidates = Vec::new();
        for (left, predicate, right, _) in subject.comparisons() {
            let Some((left, right)) =
                side(left).zip(side(right)).filter(|(left, _)| subject.is_header_phi(*left))
            else {
                continue;
            };
            for sign in signs(subject, left)
                .filter(|sign| predicate.is_equality() || *sign == Sign::of(predicate))
            {
                for (gap, (low, high)) in
                    [0, 1].into_iter().cartesian_product([(left, right), (right, left)])
                {
                    candidates.push(Invariant { low: Some(low), high: Some(high), gap, sign });
                }
            }
        }
        for &phi in phis {
            let positive = |sign| Invariant { low: None, high: Some(phi.into()), gap: 1, sign };
            candidates.extend(signs(subject, phi.into()).map(positive));
        }
        candidates.into_iter().unique().take(MOST_CANDIDATES).collect()
    }

    pub fn values(self) -> impl Iterator<Item = Value> {
        [self.low, self.high].into_iter().flatten()
    }

    /// The form that is at least zero if it holds, with each side encoded by `term`.
    pub fn slack(self, mut term: impl FnMut(Value, Sign) -> Option<Linear>) -> Option<Linear> {
        let mut side =
            |value: Option<Value>| value.map_or(Some(0.into()), |value| term(value, self.sign));
        Some(side(self.high)?.minus(&side(self.low)?).offset(-self.gap))
    }

    pub fn assume(self, subject: &LiveLoop<'_>, encoding: &mut Encoding<'_, '_>) {
        if let Some(slack) = self.slack(|value, sign| encoding.term(value, sign, subject.entry())) {
            encoding.system.at_most(&0.into(), &slack);
        }
    }

    pub fn describe(self, subject: &LiveLoop<'_>) -> String {
        let predicate = match (self.sign, self.gap) {
            (Sign::Signed, 0) => IntPredicate::Sle,
            (Sign::Signed, _) => IntPredicate::Slt,
            (Sign::Unsigned, 0) => IntPredicate::Ule,
            (Sign::Unsigned, _) => IntPredicate::Ult,
        };
        match (self.low, self.high) {
            (Some(low), Some(high)) => subject.comparison(low, predicate, high),
            (_, high) => format!("{} is above zero", subject.name(high.unwrap_or(Value::Unknown))),
        }
    }
}

/// The readings that a value has. An address is never signed.
pub fn signs(subject: &LiveLoop<'_>, value: Value) -> impl Iterator<Item = Sign> + use<> {
    let is_integer = subject.function.body.type_of(value).is_integer();
    is_integer.then_some(Sign::Signed).into_iter().chain([Sign::Unsigned])
}
