//! The joint fixpoint of values, live edges, arguments, results, `noreturn` and `nounwind`.
//!
//! Functions that depend on each other form a group, which is solved from the optimistic start.
//! Between groups, outcomes travel up the call graph and arguments down. A worklist holds the groups
//! for which either has changed, and is swept up and down until it is empty. That finishes a round.
//! What may never be assumed, the verdicts on loops, is derived from a finished round, and narrows
//! the next one for the functions where it says something new.
//!
//! Groups of one height do not read each other, so the result depends on neither their order nor
//! the threads. Every turn gives a true result, so a group that has spent its budget just stops.

mod group;
mod history;
mod progress;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use cranelift_entity::EntityRef;
use rayon::prelude::*;

pub use self::history::History;
use self::history::Memo;
use self::progress::{Known, Progress};
use super::call_graph::{CallGraph, FunctionId};
use super::exploration::Exploration;
use super::loop_verdicts::LoopVerdicts;
use crate::cancel::{Cancel, Cancelled};
use crate::verify::Verified;

const MOST_ROUNDS: usize = 8;

/// Every group gets this many turns. It gets one more for each function that it calls, since a value
/// can pass through them all one after the other, while those turns cover few instructions in all.
const LEAST_TURNS: usize = 16;
const MOST_INSTRUCTIONS_IN_FURTHER_TURNS: usize = 2_000_000;

/// Fewer groups than this are not worth waking another thread for.
const SMALLEST_PARALLEL_LEVEL: usize = 4;

pub struct Solved {
    /// `None` for a body that is opaque.
    pub states: Option<(Exploration, LoopVerdicts)>,
    pub history: Arc<History>,
}

/// `histories` has an entry for each function, which is `None` if the function is new or edited.
pub fn solve(
    verified: &Verified,
    graph: &CallGraph,
    histories: impl Iterator<Item = Option<Arc<History>>>,
    cancel: &Cancel,
) -> Result<Vec<Solved>, Cancelled> {
    let known = |history| Known {
        exploration: None,
        judgement: None,
        memo: Mutex::new(Memo::new(history)),
    };
    let functions = histories.map(known).collect();
    let progress = Progress { verified, graph, functions, no_limits: Arc::default() };
    let turns = vec![0; graph.groups.component_count()];
    let mut fixpoint = Fixpoint { progress, pending: BTreeSet::new(), turns, cancel };
    graph.functions().for_each(|id| fixpoint.schedule(id));
    for _ in 0..MOST_ROUNDS {
        while !fixpoint.pending.is_empty() {
            fixpoint.sweep_up()?;
            fixpoint.sweep_down()?;
        }
        fixpoint.judge_loops()?;
        if fixpoint.pending.is_empty() {
            break;
        }
    }
    let no_loops = LoopVerdicts::default();
    let finish = |known: Known| {
        let verdicts = known.judgement.map_or(no_loops.clone(), |last| last.verdicts.clone());
        let memo = known.memo.into_inner().unwrap_or_else(PoisonError::into_inner);
        Solved { states: known.exploration.map(|it| (it, verdicts)), history: memo.finish() }
    };
    Ok(fixpoint.progress.functions.into_iter().map(finish).collect())
}

struct Fixpoint<'a> {
    progress: Progress<'a>,
    /// The worklist: each group after its height.
    pending: BTreeSet<(u32, u32)>,
    /// How many each group has had.
    turns: Vec<usize>,
    cancel: &'a Cancel,
}

impl Fixpoint<'_> {
    fn schedule(&mut self, id: FunctionId) {
        let groups = &self.progress.graph.groups;
        let group = groups.component_of(id);
        self.pending.insert((groups.height(group), group));
    }

    fn sweep_up(&mut self) -> Result<(), Cancelled> {
        let mut lowest = 0;
        while let Some(&(height, _)) = self.pending.range((lowest, 0)..).next() {
            self.solve_level(height)?;
            lowest = height + 1;
        }
        Ok(())
    }

    fn sweep_down(&mut self) -> Result<(), Cancelled> {
        let mut above = u32::MAX;
        while let Some(&(height, _)) = self.pending.range(..(above, 0)).next_back() {
            self.solve_level(height)?;
            above = height;
        }
        Ok(())
    }

    fn has_turn_left(&self, group: u32) -> bool {
        let Some(further) = self.turns[group as usize].checked_sub(LEAST_TURNS) else {
            return true;
        };
        let (progress, graph) = (&self.progress, self.progress.graph);
        let members = graph.groups.members(group);
        let callees: usize = members.iter().map(|&id| graph.callees(id).len()).sum();
        let bodies = members.iter().filter_map(|&id| progress.function(id));
        let size: usize = bodies.map(|function| function.body.instructions.len()).sum();
        further < callees && further * size < MOST_INSTRUCTIONS_IN_FURTHER_TURNS
    }

    fn solve_level(&mut self, height: u32) -> Result<(), Cancelled> {
        let level = self.pending.range((height, 0)..=(height, u32::MAX));
        let mut groups: Vec<u32> = level.map(|&(_, group)| group).collect();
        groups.iter().for_each(|&group| _ = self.pending.remove(&(height, group)));
        groups.retain(|&group| self.has_turn_left(group));
        let (progress, cancel) = (&self.progress, self.cancel);
        let solve =
            |&group: &u32| group::solve(progress, progress.graph.groups.members(group), cancel);
        let solutions: Vec<group::Solution> = match groups.len() {
            ..SMALLEST_PARALLEL_LEVEL => groups.iter().map(solve).collect::<Result<_, _>>()?,
            _ => groups.par_iter().map(solve).collect::<Result<_, _>>()?,
        };
        for (group, solution) in groups.into_iter().zip(solutions) {
            self.turns[group as usize] += 1;
            for (id, exploration) in solution.explorations {
                self.record(id, exploration, solution.leans_on_last_turn);
            }
        }
        Ok(())
    }

    /// Keeps a function's new state, and schedules the groups that read what has changed.
    fn record(&mut self, id: FunctionId, new: Exploration, leans_on_last_turn: bool) {
        let graph = self.progress.graph;
        let old = self.progress.functions[id.index()].exploration.take();
        let is_outside = |other| graph.groups.component_of(other) != graph.groups.component_of(id);
        if old.as_ref().is_none_or(|old| old.outcome != new.outcome) {
            for &caller in graph.callers(id) {
                if is_outside(caller) || leans_on_last_turn {
                    self.schedule(caller);
                }
            }
        }
        for &callee in graph.callees(id).iter().filter(|&&callee| graph[callee].is_closed) {
            let name = graph[callee].name;
            let has_changed = match &old {
                Some(old) => {
                    is_outside(callee) && old.arguments_for(name) != new.arguments_for(name)
                }
                None => is_outside(callee) || graph.is_recursive(callee),
            };
            if has_changed {
                self.schedule(callee);
            }
        }
        self.progress.functions[id.index()].exploration = Some(new);
    }

    /// Judges the loops of each function whose exploration is new.
    fn judge_loops(&mut self) -> Result<(), Cancelled> {
        let (progress, cancel) = (&self.progress, self.cancel);
        let is_stale = |&id: &FunctionId| {
            let is_judged = |it| progress.judgement(id).is_some_and(|last| last.is_of(it));
            progress.exploration(id).is_some_and(|exploration| !is_judged(exploration))
        };
        let judge = |id| {
            let (function, exploration) = (progress.function(id)?, progress.exploration(id)?);
            let forest = function.flow.loops();
            if forest.iter().len() == 0 && forest.irreducible_cycles().is_empty() {
                return None;
            }
            let judgement =
                progress.memo(id).judge(function, exploration, progress.judgement(id), cancel);
            Some(judgement.map(|judgement| {
                let narrows = judgement.limits != exploration.explored.inputs.limits;
                (id, judgement, narrows)
            }))
        };
        let stale: Vec<FunctionId> = progress.graph.functions().filter(is_stale).collect();
        let judged = stale.into_par_iter().filter_map(judge).collect::<Result<Vec<_>, _>>()?;
        for (id, judgement, narrows) in judged {
            self.progress.functions[id.index()].judgement = Some(judgement);
            if narrows {
                self.schedule(id);
            }
        }
        Ok(())
    }
}
