//! Guesses at orderings that hold at the top of every iteration, such as `lo <= hi`. They come from
//! the loop's own tests; `ranking` keeps those that hold on entry and that every path preserves.

use itertools::{Itertools, iproduct};

use super::encoding::Encoding;
use super::evidence::{Comparison, Invariant};
use super::live_loop::LiveLoop;
use crate::domains::Linear;
use crate::ir::{InstId, Value};
use crate::semantics::Sign;

const MOST_CANDIDATES: usize = 32;

impl Invariant {
    pub(super) fn candidates(subject: &LiveLoop<'_>, phis: &[InstId]) -> Vec<Invariant> {
        let side = |value| match subject.phi_behind(value) {
            Some(phi) => phis.contains(&phi).then_some(Value::from(phi)),
            None => subject.is_invariant(value).then_some(value),
        };
        let mut candidates = Vec::new();
        for (Comparison { left, predicate, right }, _) in subject.comparisons() {
            let (Some(left), Some(right)) = (side(left), side(right)) else { continue };
            if !subject.is_header_phi(left) {
                continue;
            }
            let readings = signs(subject, left)
                .filter(|sign| predicate.is_equality() || *sign == Sign::of(predicate));
            for (sign, is_strict, (low, high)) in
                iproduct!(readings, [false, true], [(left, right), (right, left)])
            {
                candidates.push(Invariant { low: Some(low), high, is_strict, sign });
            }
        }
        for &phi in phis {
            let positive = |sign| Invariant { low: None, high: phi.into(), is_strict: true, sign };
            candidates.extend(signs(subject, phi.into()).map(positive));
        }
        candidates.into_iter().unique().take(MOST_CANDIDATES).collect()
    }

    pub(super) fn values(self) -> impl Iterator<Item = Value> {
        self.low.into_iter().chain([self.high])
    }

    /// The form that is at least zero if it holds, with each side encoded by `term`.
    pub(super) fn slack(
        self,
        mut term: impl FnMut(Value, Sign) -> Option<Linear>,
    ) -> Option<Linear> {
        let high = term(self.high, self.sign)?;
        let low = self.low.map_or(Some(0.into()), |low| term(low, self.sign))?;
        Some(high.minus(&low).offset(-i128::from(self.is_strict)))
    }

    pub(super) fn assume(self, subject: &LiveLoop<'_>, encoding: &mut Encoding<'_, '_>) {
        if let Some(slack) = self.slack(|value, sign| encoding.term(value, sign, subject.entry())) {
            encoding.system.at_most(&0.into(), &slack);
        }
    }
}

/// The readings that a value has. An address is never signed.
pub fn signs(subject: &LiveLoop<'_>, value: Value) -> impl Iterator<Item = Sign> + use<> {
    let is_integer = subject.function.body.type_of(value).is_integer();
    is_integer.then_some(Sign::Signed).into_iter().chain([Sign::Unsigned])
}
