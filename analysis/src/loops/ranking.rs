//! Proofs from a ranking function: a measure that falls, without wrapping, on every path round the
//! loop. Its type bounds it, so it cannot fall for ever. Where no one measure does, a list of them
//! may: each must fall on some paths, and not rise on any that the earlier ones leave.
//!
//! Paths are told apart only at the phis and selects that the measured values pass through.

use std::cell::{OnceCell, RefCell};

use dashu_int::IBig;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::counting::Counter;
use super::encoding::{Choice, Encoding, Merge, Trends};
use super::evidence::{Invariant, Measure, Proof, Verdict};
use super::invariants::signs;
use super::live_loop::LiveLoop;
use super::measures::{self, Change, Changes, Path};
use crate::domains::{Linear, Maximum, System, Test, ValueFacts};
use crate::evolution::ExitTest;
use crate::flow::{Edge, Point, SsaFunction};
use crate::ir::{BlockId, InstId, Value};
use crate::semantics::Sign;

const MOST_PATHS: usize = 32;
const MOST_PHIS: usize = 4;

/// Each level of a nest asks the next, so the phis of deeper loops are not followed.
const DEEPEST_TREND: usize = 32;

pub struct Ranking<'s, 'a> {
    subject: &'s LiveLoop<'a>,
    trends: &'s dyn Trends,
    tested: OnceCell<Vec<InstId>>,
    invariants: Option<Vec<Invariant>>,
    /// Once sums have failed and extrema are tried too, the bounds that distances are taken from.
    bounds: Option<Vec<Value>>,
}

impl<'s, 'a> Ranking<'s, 'a> {
    pub fn new(subject: &'s LiveLoop<'a>, trends: &'s dyn Trends) -> Self {
        Ranking { subject, trends, tested: OnceCell::new(), invariants: None, bounds: None }
    }

    /// The header phis that are numbers.
    fn candidates(&self) -> impl Iterator<Item = InstId> {
        let subject = self.subject;
        let has_width =
            |ty| subject.recurrences().width_of(ty).is_some_and(|width| (2..=64).contains(&width));
        let phis = subject.function.body.phis(subject.header);
        phis.filter(move |(_, phi)| has_width(phi.ty)).map(|(phi, _)| phi).take(4 * MOST_PHIS)
    }

    /// The phis that can be measured: they are numbers, and never poison.
    pub fn phis(&self) -> &[InstId] {
        self.tested.get_or_init(|| {
            self.candidates().filter(|&phi| self.subject.is_tested(phi)).take(MOST_PHIS).collect()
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
                for way in self.ways_to(merge) {
                    pending.push((latch, [&choices[..], &[way]].concat()));
                }
                continue;
            }
            invariants.iter().for_each(|invariant| invariant.assume(subject, &mut encoding));
            encoding.assume_relevant(guards, phis);
            encoding.assume_choices(phis);
            encoding.assume_relevant(&subject.before, &[]);
            let mut next = |value: Value, sign| match values.get(&(value, sign)) {
                Some(change) => Some(change.next.clone()),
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
    ) -> Option<Changes> {
        let subject = self.subject;
        let mut changes = Changes::default();
        for &phi in phis {
            for sign in signs(subject, phi.into()) {
                let now = encoding.term(phi.into(), sign, subject.entry())?;
                let next =
                    encoding.term(subject.next_of(phi, latch), sign, Point::end_of(latch))?;
                changes.insert((phi.into(), sign), Change { now, next });
            }
        }
        for &bound in self.bounds.iter().flatten() {
            for sign in signs(subject, bound) {
                if let Some(always) = encoding.term(bound, sign, subject.entry()) {
                    changes.insert((bound, sign), Change { now: always.clone(), next: always });
                }
            }
        }
        Some(changes)
    }

    fn ways_to(&self, merge: Merge) -> Vec<Choice> {
        match merge {
            Merge::Select(select) => {
                vec![Choice::Select(select, true), Choice::Select(select, false)]
            }
            Merge::Block(to) => {
                let predecessors = self.subject.function.flow.cfg.predecessors(to);
                let edges = predecessors.iter().dedup().map(|&from| Edge { from, to });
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

    /// The invariants that the loop's own tests suggest, and that hold.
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

    pub fn prove(&mut self) -> Option<Verdict> {
        let all = self.phis().to_vec();
        // The simplest proof wins: one without flags, and then one about a single phi.
        for may_use_flags in [false, true] {
            for &phi in &all {
                if let Some(verdict) = self.attempt(&[phi], &[], may_use_flags) {
                    return Some(verdict);
                }
            }
            if all.len() > 1
                && let Some(verdict) = self.attempt(&all, &[], may_use_flags)
            {
                return Some(verdict);
            }
        }
        self.prove_with_invariants(&all)
    }

    /// Tries measures that are one sum in some cases and another in the rest: `min(x, y)`, `|x - n|`.
    pub fn prove_by_cases(&mut self) -> Option<Verdict> {
        let subject = self.subject;
        let compared = subject.comparisons().map(|(staying, _)| staying.right);
        let bounds = compared.filter(|&bound| subject.is_invariant(bound)).unique();
        self.bounds = Some(bounds.take(MOST_PHIS).collect());
        self.prove()
    }

    /// Tries the phis that only feed the tested ones. In `x += y; y--` the sum may rise for a long
    /// while, but `y` falls all along. If it were poison, the next iteration would test that.
    pub fn prove_in_phases(&self) -> Option<Verdict> {
        let subject = self.subject;
        let feeds = |phi: InstId, tested: InstId| {
            let mut latches = subject.latches.iter();
            latches.all(|(latch, _)| subject.is_poisoned_by(subject.next_of(tested, *latch), phi))
        };
        let mut phis = self.phis().to_vec();
        for _ in 0..MOST_PHIS {
            let is_new_feeder = |phi: &InstId| {
                !phis.contains(phi) && phis.iter().any(|&tested| feeds(*phi, tested))
            };
            let feeder = self.candidates().find(is_new_feeder)?;
            phis.push(feeder);
            let ranked =
                self.attempt(&[feeder], &[], true).or_else(|| self.attempt(&phis, &[], true));
            // The last iterations may have a poison that nothing tests, so they cannot be counted.
            if let Some(verdict) = ranked {
                return Some(Verdict { max_trips: None, trips: None, exit_test: None, ..verdict });
            }
        }
        None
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
        let mut measures = measures::sums(self.subject, phis);
        if let Some(bounds) = &self.bounds {
            measures.extend(measures::extrema(self.subject, phis, bounds));
        }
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
        if let [only] = *order
            && measures[only].rival.is_none()
        {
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
        let phis: Vec<InstId> =
            measure.terms.iter().filter_map(|term| term.0.as_instruction()).collect();
        let total = |term: &mut dyn FnMut(Value) -> Option<Linear>| {
            measure.terms.iter().try_fold(Linear::default(), |sum, &(phi, factor)| {
                Some(sum.plus(factor, &term(phi)?))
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
            let is_measured = self.subject.phi_behind(guard.subject).map(Value::from) == Some(phi);
            if !is_same_reading || !is_measured {
                return None;
            }
            let counter = Counter::tested_by(self.subject, guard)?;
            let moves_with_measure = (counter.step > IBig::ZERO) == (factor < 0);
            counter.exit_test(self.subject, guard, moves_with_measure)
        })
    }

    /// The measures on one phi that no path round the loop raises.
    fn never_rising(&self, phi: InstId) -> Vec<Measure> {
        if !self.phis().contains(&phi) {
            return Vec::new();
        }
        let Some(paths) = self.paths(&[phi], &[], true) else { return Vec::new() };
        let mut measures = measures::sums(self.subject, &[phi]);
        measures.retain(|measure| paths.iter().all(|path| path.fall(measure) >= Some(0)));
        measures
    }
}

/// Works out which way the phi of an inner loop moves, when the loop around it first asks.
pub struct InnerLoops<'a> {
    function: SsaFunction<'a>,
    facts: &'a dyn ValueFacts,
    never_rising: RefCell<FxHashMap<InstId, Vec<Measure>>>,
}

impl<'a> InnerLoops<'a> {
    pub fn new(function: SsaFunction<'a>, facts: &'a dyn ValueFacts) -> InnerLoops<'a> {
        InnerLoops { function, facts, never_rising: RefCell::default() }
    }
}

impl Trends for InnerLoops<'_> {
    fn direction(&self, phi: InstId, sign: Sign) -> Option<i128> {
        let forest = self.function.flow.loops();
        let id = forest.headed_by(self.function.body[phi].block)?;
        if forest.depth(id) as usize > DEEPEST_TREND {
            return None;
        }
        if !self.never_rising.borrow().contains_key(&phi) {
            let subject = LiveLoop::new(self.function, self.facts, id);
            let found = Ranking::new(&subject, self).never_rising(phi);
            self.never_rising.borrow_mut().insert(phi, found);
        }
        let known = self.never_rising.borrow();
        let measure = known[&phi].iter().rfind(|measure| measure.sign == sign)?;
        Some(-measure.terms[0].1)
    }
}
