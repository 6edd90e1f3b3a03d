//! Proofs from a ranking function: a measure that falls, without wrapping, on every path round the
//! loop. Its type bounds it, so it cannot fall for ever. Where no one measure does, a list of them
//! may: each must fall on some paths, and not rise on any that the earlier ones leave.
//!
//! Paths are told apart only at the phis and selects that the measured values pass through.

use dashu_int::IBig;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::counting::Counter;
use super::encoding::{Choice, Encoding, Merge, Trends};
use super::evidence::{Invariant, Measure, Proof, Verdict};
use super::invariants::signs;
use super::live_loop::LiveLoop;
use crate::domains::{Linear, Maximum, System, Test};
use crate::evolution::ExitTest;
use crate::flow::{Edge, Point};
use crate::ir::{BlockId, Flags, InstId, Value};
use crate::semantics::Sign;

const MOST_PATHS: usize = 32;
const MOST_PHIS: usize = 4;

/// What holds on one path round the loop.
struct Path {
    system: System,
    /// Each phi's value at the top of this iteration, and of the next.
    values: FxHashMap<(InstId, Sign), (Linear, Linear)>,
    /// The slack of each invariant in the next iteration.
    slacks: Vec<Option<Linear>>,
    leans_on: Vec<(InstId, Flags)>,
}

impl Path {
    /// The least that the measure falls by. `i128::MAX` if the path cannot be taken.
    fn fall(&self, measure: &Measure) -> Option<i128> {
        let change =
            measure.terms.iter().try_fold(Linear::default(), |change, &(phi, factor)| {
                let (now, next) = self.values.get(&(phi, measure.sign))?;
                Some(change.plus(factor, &next.minus(now)))
            })?;
        match self.system.maximum(&change) {
            Maximum::Impossible => Some(i128::MAX),
            Maximum::AtMost(0) if self.system.proves(&change, &(-1).into()) => Some(1),
            Maximum::AtMost(most) => Some(-most),
            Maximum::Unknown => None,
        }
    }
}

pub struct Ranking<'s, 'a> {
    subject: &'s LiveLoop<'a>,
    trends: &'s Trends,
    tested: std::cell::OnceCell<Vec<InstId>>,
    invariants: Option<Vec<Invariant>>,
}

impl<'s, 'a> Ranking<'s, 'a> {
    pub fn new(subject: &'s LiveLoop<'a>, trends: &'s Trends) -> Self {
        Ranking { subject, trends, tested: std::cell::OnceCell::new(), invariants: None }
    }

    /// The phis that can be measured: they are numbers, and never poison.
    pub fn phis(&self) -> &[InstId] {
        self.tested.get_or_init(|| {
            let subject = self.subject;
            let has_width = |ty| {
                subject.recurrences().width_of(ty).is_some_and(|width| (2..=64).contains(&width))
            };
            let phis =
                subject.function.body.phis(subject.header).filter(|(_, phi)| has_width(phi.ty));
            phis.map(|(phi, _)| phi)
                .take(4 * MOST_PHIS)
                .filter(|&phi| subject.is_tested(phi))
                .take(MOST_PHIS)
                .collect()
        })
    }

    pub fn encoding(&self) -> Encoding<'s, 'a> {
        Encoding::new(self.subject, self.trends, &[])
    }

    /// Every path round the loop, as far as `phis` can tell them apart. `None` if there are too many.
    fn paths(
        &self,
        phis: &[InstId],
        invariants: &[Invariant],
        may_use_flags: bool,
    ) -> Option<Vec<Path>> {
        let subject = self.subject;
        let mut paths = Vec::new();
        let mut pending: Vec<(usize, Vec<Choice>)> =
            (0..subject.latches.len()).map(|latch| (latch, Vec::new())).collect();
        while let Some((latch, choices)) = pending.pop() {
            if paths.len() + pending.len() >= MOST_PATHS {
                return None;
            }
            let (block, guards) = &subject.latches[latch];
            let mut encoding = Encoding::new(subject, self.trends, &choices);
            let values = self.encode_values(&mut encoding, phis, *block)?;
            if let Some(merge) = encoding.open_merge {
                pending.extend(
                    self.ways_to(merge)
                        .into_iter()
                        .map(|way| (latch, [&choices[..], &[way]].concat())),
                );
                continue;
            }
            invariants.iter().for_each(|invariant| invariant.assume(subject, &mut encoding));
            encoding.assume_relevant(guards, phis);
            encoding.assume_choices(phis);
            encoding.assume_relevant(&subject.before, &[]);
            let mut next = |value: Value, sign| match value
                .as_instruction()
                .and_then(|phi| values.get(&(phi, sign)))
            {
                Some((_, next)) => Some(next.clone()),
                None => encoding.term(value, sign, subject.entry()),
            };
            let slacks = invariants.iter().map(|invariant| invariant.slack(&mut next)).collect();
            encoding.settle(may_use_flags);
            paths.push(Path {
                system: encoding.system,
                values,
                slacks,
                leans_on: encoding.leans_on,
            });
        }
        Some(paths)
    }

    fn encode_values(
        &self,
        encoding: &mut Encoding<'_, '_>,
        phis: &[InstId],
        latch: BlockId,
    ) -> Option<FxHashMap<(InstId, Sign), (Linear, Linear)>> {
        let subject = self.subject;
        let readings =
            phis.iter().flat_map(|&phi| signs(subject, phi.into()).map(move |sign| (phi, sign)));
        readings
            .map(|(phi, sign)| {
                let now = encoding.term(phi.into(), sign, subject.entry())?;
                Some((
                    (phi, sign),
                    (now, encoding.term(subject.next_of(phi, latch), sign, Point::end_of(latch))?),
                ))
            })
            .collect()
    }

    fn ways_to(&self, merge: Merge) -> Vec<Choice> {
        match merge {
            Merge::Select(select) => {
                vec![Choice::Select(select, true), Choice::Select(select, false)]
            }
            Merge::Block(to) => {
                let edges = self
                    .subject
                    .function
                    .flow
                    .cfg
                    .predecessors(to)
                    .iter()
                    .dedup()
                    .map(|&from| Edge { from, to });
                edges.filter(|&edge| self.subject.facts.is_live(edge)).map(Choice::Edge).collect()
            }
        }
    }

    /// Encodes a value as it is when the loop is entered.
    fn on_entry(
        &self,
        encoding: &mut Encoding<'_, '_>,
        value: Value,
        sign: Sign,
    ) -> Option<Linear> {
        let subject = self.subject;
        let start = if subject.is_header_phi(value) {
            subject.start_of(value.as_instruction()?)?
        } else {
            value
        };
        encoding.term(start, sign, subject.entry())
    }

    fn settled_on_entry(&self, mut encoding: Encoding<'_, '_>) -> System {
        encoding.assume_relevant(&self.subject.before, &[]);
        encoding.settle(true);
        encoding.system
    }

    /// Those that the loop's own tests suggest, and that hold.
    pub fn invariants(&mut self) -> Vec<Invariant> {
        if self.invariants.is_none() {
            let candidates = Invariant::candidates(self.subject, self.phis());
            self.invariants = Some(self.preserved(self.phis(), candidates).unwrap_or_default());
        }
        self.invariants.clone().unwrap_or_default()
    }

    /// The largest set of the candidates that hold on entry and together are preserved.
    pub fn preserved(&self, phis: &[InstId], candidates: Vec<Invariant>) -> Option<Vec<Invariant>> {
        let mut kept = candidates;
        kept.retain(|candidate| {
            let mut encoding = self.encoding();
            let slack = candidate.slack(|value, sign| self.on_entry(&mut encoding, value, sign));
            slack.is_some_and(|slack| self.settled_on_entry(encoding).proves(&0.into(), &slack))
        });
        while !kept.is_empty() {
            let paths = self.paths(phis, &kept, true)?;
            let is_preserved = |index: usize| {
                paths.iter().all(|path| {
                    path.slacks[index]
                        .as_ref()
                        .is_some_and(|slack| path.system.proves(&0.into(), slack))
                })
            };
            let preserved: Vec<Invariant> = (0..kept.len())
                .filter(|&index| is_preserved(index))
                .map(|index| kept[index])
                .collect();
            if preserved.len() == kept.len() {
                break;
            }
            kept = preserved;
        }
        Some(kept)
    }

    fn measures(&self, phis: &[InstId]) -> Vec<Measure> {
        let body = self.subject.function.body;
        let singles = phis.iter().flat_map(|&phi| [vec![(phi, 1)], vec![(phi, -1)]]);
        let pairs = phis.iter().array_combinations().filter(|&[&a, &b]| body[a].ty == body[b].ty);
        let pairs = pairs.flat_map(|[&a, &b]| {
            [(1, -1), (-1, 1), (1, 1), (-1, -1)].map(|(x, y)| vec![(a, x), (b, y)])
        });
        let readings = |terms: Vec<(InstId, i128)>| {
            signs(self.subject, terms[0].0.into())
                .map(move |sign| Measure { terms: terms.clone(), sign })
        };
        singles.chain(pairs).flat_map(readings).collect()
    }

    pub fn prove(&mut self) -> Option<Verdict> {
        let all = self.phis().to_vec();
        let groups =
            || all.iter().map(std::slice::from_ref).chain((all.len() > 1).then_some(&*all));
        let plain = [false, true]
            .into_iter()
            .find_map(|flags| groups().find_map(|phis| self.attempt(phis, &[], flags)));
        plain.or_else(|| self.prove_with_invariants(&all))
    }

    fn prove_with_invariants(&mut self, phis: &[InstId]) -> Option<Verdict> {
        let mut needed = self.invariants();
        if needed.is_empty() {
            return None;
        }
        let mut verdict = self.attempt(phis, &needed, true)?;
        // The evidence names only the invariants without which the proof fails.
        for index in (0..needed.len()).rev() {
            let dropped = needed.remove(index);
            match self.attempt(phis, &needed, true) {
                Some(simpler) => verdict.evidence = simpler.evidence,
                None => needed.insert(index, dropped),
            }
        }
        Some(verdict)
    }

    fn attempt(
        &self,
        phis: &[InstId],
        invariants: &[Invariant],
        may_use_flags: bool,
    ) -> Option<Verdict> {
        let paths = self.paths(phis, invariants, may_use_flags)?;
        let measures = self.measures(phis);
        let falls: Vec<Vec<Option<i128>>> = measures
            .iter()
            .map(|measure| paths.iter().map(|path| path.fall(measure)).collect())
            .collect();
        let mut left: Vec<usize> = (0..paths.len()).collect();
        let mut order = Vec::new();
        while !left.is_empty() {
            let count = |index: &usize, least| {
                left.iter().filter(|&&path| falls[*index][path] >= Some(least)).count()
            };
            let usable = (0..measures.len())
                .filter(|index| count(index, 0) == left.len() && count(index, 1) > 0);
            let best = usable.rev().max_by_key(|index| count(index, 1))?;
            left.retain(|&path| falls[best][path] < Some(1));
            order.push(best);
        }

        let used = order.iter().map(|&index| measures[index].clone()).collect();
        let mut verdict =
            Verdict::ends(Proof::Ranking { measures: used, invariants: invariants.to_vec() });
        verdict.leans_on = paths.iter().flat_map(|path| &path.leans_on).copied().unique().collect();
        if let [only] = *order {
            let least_fall = falls[only].iter().flatten().copied().min()?;
            verdict.max_trips = self.max_trips(&measures[only], least_fall, invariants);
            verdict.exit_test = self.exit_test(&measures[only]);
            verdict.trips = verdict.exit_test.as_ref().map(ExitTest::trip_count);
        }
        Some(verdict)
    }

    /// The measure starts at most at some value, and is at least another whenever the loop goes round.
    fn max_trips(
        &self,
        measure: &Measure,
        least_fall: i128,
        invariants: &[Invariant],
    ) -> Option<IBig> {
        let subject = self.subject;
        let phis: Vec<InstId> = measure.terms.iter().map(|term| term.0).collect();
        let total = |term: &mut dyn FnMut(Value) -> Option<Linear>| {
            measure.terms.iter().try_fold(Linear::default(), |sum, &(phi, factor)| {
                Some(sum.plus(factor, &term(phi.into())?))
            })
        };
        let mut entry = self.encoding();
        let start = total(&mut |phi| self.on_entry(&mut entry, phi, measure.sign))?;
        let depths = subject.latches.iter().map(|(_, guards)| {
            let mut round = self.encoding();
            let Some(now) = total(&mut |phi| round.term(phi, measure.sign, subject.entry())) else {
                return Maximum::Unknown;
            };
            invariants.iter().for_each(|invariant| invariant.assume(subject, &mut round));
            round.assume_relevant(guards, &phis);
            round.settle(true);
            round.system.maximum(&now.times(-1))
        });
        match (self.settled_on_entry(entry).maximum(&start), depths.max()?) {
            (Maximum::AtMost(highest), Maximum::AtMost(depth)) => {
                Some(((highest + depth).div_euclid(least_fall).max(-1) + 2).into())
            }
            _ => None,
        }
    }

    /// If the measure is a counter that the only exit tests, it reaches its bound without wrapping.
    fn exit_test(&self, measure: &Measure) -> Option<ExitTest> {
        let [(phi, factor)] = *measure.terms else { return None };
        self.subject.staying.iter().find_map(|guard| {
            let Test::Compare(predicate, _) = guard.test else { return None };
            let is_same_reading = !predicate.is_equality() && Sign::of(predicate) == measure.sign;
            let is_measured = self.subject.phi_behind(guard.subject) == Some(phi);
            if !is_same_reading || !is_measured {
                return None;
            }
            let counter = Counter::tested_by(self.subject, guard)?;
            let moves_with_measure = (counter.step > IBig::ZERO) == (factor < 0);
            counter.exit_test(self.subject, guard, moves_with_measure)
        })
    }

    /// The phis that only ever move one way, if the loop around starts them from a value of its own.
    pub fn trends_for_outer_loop(&self) -> Trends {
        let subject = self.subject;
        let forest = subject.function.flow.loops();
        let Some(outer) = forest.parent(subject.id) else { return Trends::default() };
        let starts_in_outer = |&&phi: &&InstId| {
            subject
                .start_of(phi)
                .and_then(|start| subject.function.body.definition(start))
                .is_some_and(|start| forest.contains(outer, start.block))
        };
        let mut trends = Trends::default();
        for &phi in self.phis().iter().filter(starts_in_outer) {
            let Some(paths) = self.paths(&[phi], &[], true) else { continue };
            let never_rises =
                |measure: &&Measure| paths.iter().all(|path| path.fall(measure) >= Some(0));
            trends.extend(
                self.measures(&[phi])
                    .iter()
                    .filter(never_rises)
                    .map(|measure| ((phi, measure.sign), -measure.terms[0].1)),
            );
        }
        trends
    }
}
