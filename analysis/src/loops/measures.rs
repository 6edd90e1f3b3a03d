//! The measures that are tried as ranking functions, and how far one falls on a path round a loop.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::evidence::{Measure, Terms};
use super::invariants::signs;
use super::live_loop::LiveLoop;
use crate::domains::{Linear, Maximum, System};
use crate::ir::{Flags, InstId, Value};
use crate::semantics::{Extremum, Sign};

/// A value at the top of one iteration, and at the top of the next.
pub struct Change {
    pub now: Linear,
    pub next: Linear,
}

pub type Changes = FxHashMap<(Value, Sign), Change>;

/// What holds on one path round the loop.
pub struct Path {
    pub system: System,
    pub values: Changes,
    /// The slack of each invariant in the next iteration.
    pub slacks: Vec<Option<Linear>>,
    pub leans_on: Vec<(InstId, Flags)>,
}

impl Path {
    /// The least that the measure falls by. `i128::MAX` if the path cannot be taken.
    pub fn fall(&self, measure: &Measure) -> Option<i128> {
        let (now, next) = self.sum(&measure.terms, measure.sign)?;
        let Some((which, rival)) = &measure.rival else {
            return least_fall(&self.system, &now, &next);
        };
        let (rival_now, rival_next) = self.sum(rival, measure.sign)?;
        // Either sum may be the measure now, and either in the next iteration.
        let fall_if_it_is = |own: &Linear, other: &Linear| {
            let mut system = self.system.clone();
            match which {
                Extremum::Min => system.at_most(own, other),
                Extremum::Max => system.at_most(other, own),
            }
            if system.is_impossible() {
                return Some(i128::MAX);
            }
            let [first, second] = [&next, &rival_next].map(|it| least_fall(&system, own, it));
            if *which == Extremum::Min { first.max(second) } else { first.min(second) }
        };
        fall_if_it_is(&now, &rival_now).min(fall_if_it_is(&rival_now, &now))
    }

    fn sum(&self, terms: &Terms, sign: Sign) -> Option<(Linear, Linear)> {
        let (mut now, mut next) = (Linear::default(), Linear::default());
        for &(value, factor) in terms {
            let change = self.values.get(&(value, sign))?;
            now = now.plus(factor, &change.now);
            next = next.plus(factor, &change.next);
        }
        Some((now, next))
    }
}

fn least_fall(system: &System, now: &Linear, next: &Linear) -> Option<i128> {
    let change = next.minus(now);
    match system.maximum(&change) {
        Maximum::Impossible => Some(i128::MAX),
        Maximum::AtMost(0) if system.proves(&change, &(-1).into()) => Some(1),
        Maximum::AtMost(most) => Some(-most),
        Maximum::Unknown => None,
    }
}

/// Each phi, and the sum and the difference of each two, rising and falling.
pub fn sums(subject: &LiveLoop<'_>, phis: &[InstId]) -> Vec<Measure> {
    let singles = iproduct!(phis, [1, -1]).map(|(&phi, factor)| vec![(phi.into(), factor)]);
    let pairs = iproduct!(pairs(subject, phis, &[]), [(1, -1), (-1, 1), (1, 1), (-1, -1)])
        .map(|([a, b], (x, y))| vec![(a, x), (b, y)]);
    singles.chain(pairs).flat_map(|terms| readings(subject, terms, None)).collect()
}

/// The distance of each phi from each other and from each bound, and the extrema of each two phis.
pub fn extrema(subject: &LiveLoop<'_>, phis: &[InstId], bounds: &[Value]) -> Vec<Measure> {
    let mut measures = Vec::new();
    for [a, b] in pairs(subject, phis, bounds) {
        let rival = (Extremum::Max, vec![(a, -1), (b, 1)]);
        measures.extend(readings(subject, vec![(a, 1), (b, -1)], Some(rival)));
    }
    let extrema = [Extremum::Min, Extremum::Max];
    for ([a, b], which, factor) in iproduct!(pairs(subject, phis, &[]), extrema, [1, -1]) {
        measures.extend(readings(subject, vec![(a, factor)], Some((which, vec![(b, factor)]))));
    }
    measures
}

/// Each phi with each later phi and with each bound, if the two have one type.
fn pairs(subject: &LiveLoop<'_>, phis: &[InstId], bounds: &[Value]) -> Vec<[Value; 2]> {
    let body = subject.function.body;
    let values = phis.iter().map(|&phi| Value::from(phi)).chain(bounds.iter().copied());
    let pairs = values.array_combinations();
    pairs.filter(|&[a, b]| !bounds.contains(&a) && body.type_of(a) == body.type_of(b)).collect()
}

fn readings(
    subject: &LiveLoop<'_>,
    terms: Terms,
    rival: Option<(Extremum, Terms)>,
) -> impl Iterator<Item = Measure> + use<> {
    let signs = signs(subject, terms[0].0);
    signs.map(move |sign| Measure { terms: terms.clone(), rival: rival.clone(), sign })
}
