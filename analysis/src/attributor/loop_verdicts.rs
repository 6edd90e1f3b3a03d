//! `AALoop`: whether each loop ends, and what that says of its counters. The proofs are in `loops`.
//!
//! A verdict is taken from a finished round, and a later one replaces it only by saying more. So the
//! reason that is shown never leans on the limits that the verdict itself gave.

use std::sync::Arc;

use dashu_int::IBig;

use super::boundary::LoopLimits;
use super::exploration::ExploredFunction;
use crate::cancel::{Cancel, Cancelled};
use crate::domains::{Guard, Range, Test, ValueFacts};
use crate::evolution::Recurrences;
use crate::flow::{LoopId, Point, SsaFunction};
use crate::ir::{BlockId, Flags, InstId, Value};
use crate::loops::{self, Effort, Termination, Verdict, Verdicts};
use crate::semantics::BinaryOp;

/// A larger count says only that the counter has a type, and is not worth another round.
const MOST_LIMITING_TRIPS: u32 = 1 << 24;

#[derive(Clone, Default)]
pub struct LoopVerdicts(Arc<Verdicts>);

impl LoopVerdicts {
    pub(super) fn new(
        facts: &ExploredFunction<'_>,
        earlier: Option<&LoopVerdicts>,
        cancel: &Cancel,
    ) -> Result<LoopVerdicts, Cancelled> {
        // What a later round's narrower ranges add to a ranking is found by the second try.
        let effort = if earlier.is_none() { Effort::WithRanking } else { Effort::WithoutRanking };
        let mut verdicts = loops::judge(facts.function, facts, effort, cancel)?;
        let old = earlier.into_iter().flat_map(|earlier| &earlier.0.loops);
        for (new, old) in verdicts.loops.iter_mut().zip(old) {
            if !says_more(new, old) {
                *new = old.clone();
            }
        }
        Ok(LoopVerdicts(Arc::new(verdicts)))
    }

    pub(super) fn is_same(&self, other: &LoopVerdicts) -> bool {
        let is_empty = |it: &LoopVerdicts| it.0.loops.is_empty() && it.0.cycles.is_empty();
        Arc::ptr_eq(&self.0, &other.0) || is_empty(self) && is_empty(other)
    }

    pub fn of(&self, id: LoopId) -> &Verdict {
        &self.0.loops[id.as_u32() as usize]
    }

    /// Each loop and irreducible cycle, with its header or first entry.
    pub fn all<'a>(
        &'a self,
        function: SsaFunction<'a>,
    ) -> impl Iterator<Item = (BlockId, &'a Verdict)> {
        let forest = function.flow.loops();
        let headers = forest.iter().map(|id| forest.header(id)).zip(&self.0.loops);
        headers.chain(
            forest.irreducible_cycles().iter().map(|cycle| cycle.entries[0]).zip(&self.0.cycles),
        )
    }

    /// Adds what narrows the facts any further.
    pub(super) fn add_limits(&self, facts: &ExploredFunction<'_>, limits: &mut LoopLimits) {
        for id in facts.function.flow.loops().iter() {
            let verdict = self.of(id);
            limits.never_taken.extend(&verdict.never_taken);
            // A count that leans on a flag holds only until behaviour is undefined. That never makes
            // code dead here.
            if !verdict.leans_on.is_empty() {
                continue;
            }
            let Some(trips) = &verdict.max_trips else { continue };
            if trips.is_zero() || *trips > IBig::from(MOST_LIMITING_TRIPS) {
                continue;
            }
            let recurrences = Recurrences::new(facts.function, facts);
            let counted = CountedLoop { facts, recurrences, id, last_trip: trips - 1 };
            counted.limit_counters(limits);
            if verdict.has_constant_trips() {
                counted.limit_exit(limits);
            }
        }
        limits.never_taken.sort_unstable();
        limits.never_taken.dedup();
    }
}

fn says_more(new: &Verdict, old: &Verdict) -> bool {
    match (old.termination, &old.max_trips, &new.max_trips) {
        (Termination::Unknown, ..) => true,
        (_, None, Some(_)) => true,
        (_, Some(old_most), Some(new_most)) if new_most == old_most => {
            new.has_constant_trips() && !old.has_constant_trips()
        }
        (_, Some(old_most), Some(new_most)) => new_most < old_most,
        (_, _, None) => false,
    }
}

struct CountedLoop<'a> {
    facts: &'a ExploredFunction<'a>,
    recurrences: Recurrences<'a>,
    id: LoopId,
    /// The greatest number that a trip can have, counting from 0.
    last_trip: IBig,
}

impl CountedLoop<'_> {
    /// The values of a recurrence in the trips from `first_trip` on, if that narrows its range.
    fn reach(&self, value: InstId, first_trip: &IBig, point: Point) -> Option<Range> {
        let known = self.facts.range(value.into(), point)?;
        let recurrence = self.recurrences.of(value.into(), self.id)?;
        let step = recurrence.step.as_number()?;
        let width = known.width();
        let (first, last) = (&step * first_trip, &step * &self.last_trip);
        let moved = Range::between(width, first.clone().min(last.clone()), first.max(last));
        let header = self.facts.function.flow.loops().header(self.id);
        let start = self.recurrences.range_of(&recurrence.start, Point::start_of(header));
        let reach = start.binary(BinaryOp::Add, Flags::empty(), &moved).intersection(&known);
        (!reach.is_empty() && reach.count() < known.count()).then_some(reach)
    }

    fn limit_counters(&self, limits: &mut LoopLimits) {
        let function = self.facts.function;
        let header = function.flow.loops().header(self.id);
        for (phi, _) in function.body.phis(header) {
            if let Some(reach) = self.reach(phi, &IBig::ZERO, Point::start_of(header)) {
                limits.counters.insert(phi, reach);
            }
        }
    }

    /// A loop that makes exactly its trips leaves each recurrence at its last value.
    fn limit_exit(&self, limits: &mut LoopLimits) {
        let function = self.facts.function;
        let forest = function.flow.loops();
        let mut exits = forest.exiting_edges(self.id);
        exits.retain(|&edge| self.facts.is_live(edge));
        let [exit] = *exits else { return };
        let Some(origin) = function.body.last(exit.from) else { return };
        let is_outside = |user: &InstId| !forest.contains(self.id, function.body[*user].block);
        for &block in forest.own_blocks(self.id) {
            if !function.flow.dominators.dominates(block, exit.from) {
                continue;
            }
            for (value, _) in function.body.instructions_of(block) {
                let subject = Value::from(value);
                if !function.users(subject).iter().any(is_outside) {
                    continue;
                }
                let Some(last) = self.reach(value, &self.last_trip, Point::start_of(exit.to))
                else {
                    continue;
                };
                let test = Test::Within(Box::new(last));
                let limit = (exit, Guard { subject, test, origin });
                if !limits.on_exit.contains(&limit) {
                    limits.on_exit.push(limit);
                }
            }
        }
    }
}
