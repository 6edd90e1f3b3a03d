//! Solves one group of functions together, from the optimistic start.
//!
//! At first no member is called from within the group, and none returns or unwinds. Each step
//! explores the members whose inputs have grown, all against the state that the step began with, so
//! their order does not matter. A range that keeps growing is widened. Once nothing grows, the state
//! is true: no execution can be the first to leave it. A few more steps then undo the widening.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::progress::Progress;
use crate::attributor::boundary::{Callers, Inputs, Join, Outcome};
use crate::attributor::call_graph::FunctionId;
use crate::attributor::exploration::Exploration;
use crate::attributor::explorer::Explored;
use crate::cancel::{Cancel, Cancelled};
use crate::domains::Range;
use crate::flow::SsaFunction;

/// A member's arguments, or its outcome, may grow this often before they are widened.
const GROWTHS_BEFORE_WIDENING: u32 = 3;

/// A growth may change one argument and pass over all. Past this many such passes over an argument,
/// a member is taken to be called with anything.
const MOST_ARGUMENT_JOINS: usize = 200_000;

/// How often a member may be explored again to narrow what was widened.
const NARROWINGS: u32 = 2;

/// A member stops assuming the best of the others once its explorations have covered this many
/// instructions. It then goes by what is already known of them.
const MOST_OPTIMISTIC_INSTRUCTIONS: usize = 10_000;

/// In the group's first turn nothing is known yet, so even a large member gets this many.
const FIRST_OPTIMISTIC_EXPLORATIONS: usize = 16;

pub struct Solution {
    /// Most groups have one member, and a whole level of solutions is held at once.
    pub explorations: SmallVec<[(FunctionId, Exploration); 1]>,
    /// Whether a member went by the group's last turn, so that another turn may find more.
    pub leans_on_last_turn: bool,
}

struct Member<'a> {
    id: FunctionId,
    function: SsaFunction<'a>,
    /// What is passed from outside the group.
    outside: Callers,
    callers: Callers,
    outcome: Outcome,
    explored: Option<Arc<Explored>>,
    caller_growths: u32,
    outcome_growths: u32,
    optimistic_explorations_left: usize,
    narrowings_left: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Only the members that are called are explored.
    Called,
    /// The others are too, for the user who looks at them.
    All,
    Narrowing,
}

struct Group<'p, 'a> {
    progress: &'p Progress<'a>,
    members: Vec<Member<'a>>,
    leans_on_last_turn: bool,
}

pub fn solve(
    progress: &Progress<'_>,
    ids: &[FunctionId],
    cancel: &Cancel,
) -> Result<Solution, Cancelled> {
    let members = ids.iter().filter_map(|&id| Member::new(progress, ids, id)).collect();
    let mut group = Group { progress, members, leans_on_last_turn: false };
    group.run(Phase::Called, |_| true, cancel)?;
    group.run(Phase::All, |member| member.explored.is_none(), cancel)?;
    group.narrow(cancel)?;
    let explorations = group.members.into_iter().filter_map(Member::finish).collect();
    Ok(Solution { explorations, leans_on_last_turn: group.leans_on_last_turn })
}

impl<'a> Member<'a> {
    fn new(progress: &Progress<'a>, group: &[FunctionId], id: FunctionId) -> Option<Member<'a>> {
        let function = progress.function(id)?;
        let is_first_turn = progress.exploration(id).is_none();
        let least = if is_first_turn { FIRST_OPTIMISTIC_EXPLORATIONS } else { 0 };
        let affordable = MOST_OPTIMISTIC_INSTRUCTIONS / function.body.instructions.len().max(1);
        // A large cycle would be discovered one call at a time. Its first turn takes every member
        // to be called with anything, which leaves outcomes for the later turns to go by.
        let outside = if is_first_turn && progress.graph.is_recursive(id) {
            Callers::Unknown
        } else {
            passed_from_outside(progress, group, id)
        };
        Some(Member {
            id,
            function,
            callers: outside.clone(),
            outside,
            outcome: Outcome::default(),
            explored: None,
            caller_growths: 0,
            outcome_growths: 0,
            optimistic_explorations_left: affordable.max(least),
            narrowings_left: NARROWINGS,
        })
    }

    fn is_called(&self) -> bool {
        self.callers != Callers::None
    }

    fn finish(self) -> Option<(FunctionId, Exploration)> {
        let is_dead = !self.is_called();
        Some((self.id, Exploration { is_dead, outcome: self.outcome, explored: self.explored? }))
    }
}

fn passed_from_outside(progress: &Progress<'_>, group: &[FunctionId], id: FunctionId) -> Callers {
    let node = &progress.graph[id];
    if !node.is_closed {
        return Callers::Unknown;
    }
    let mut callers = Callers::None;
    for &caller in progress.graph.callers(id) {
        if group.binary_search(&caller).is_ok() {
            continue;
        }
        let Some(exploration) = progress.exploration(caller) else { return Callers::Unknown };
        if let Some(passed) = exploration.arguments_for(node.name) {
            callers.add(passed, Range::union);
        }
    }
    callers
}

fn join_after(growths: u32) -> Join {
    if growths < GROWTHS_BEFORE_WIDENING {
        Range::union
    } else {
        |old, new| old.widen(&old.union(new))
    }
}

impl Group<'_, '_> {
    fn index_of(&self, id: FunctionId) -> Option<usize> {
        self.members.binary_search_by_key(&id, |member| member.id).ok()
    }

    fn inside(&self, ids: &[FunctionId]) -> impl Iterator<Item = usize> {
        ids.iter().filter_map(|&id| self.index_of(id))
    }

    fn narrow(&mut self, cancel: &Cancel) -> Result<(), Cancelled> {
        let was_widened = |member: &Member<'_>| {
            member.caller_growths.max(member.outcome_growths) > GROWTHS_BEFORE_WIDENING
        };
        self.run(Phase::Narrowing, was_widened, cancel)
    }

    fn run(
        &mut self,
        phase: Phase,
        starts: impl Fn(&Member<'_>) -> bool,
        cancel: &Cancel,
    ) -> Result<(), Cancelled> {
        let mut pending: BTreeSet<usize> =
            (0..self.members.len()).filter(|&index| starts(&self.members[index])).collect();
        while !pending.is_empty() {
            cancel.check()?;
            pending = self.step(phase, pending, cancel)?;
        }
        Ok(())
    }

    /// Explores some members. Returns those whose inputs that has changed.
    fn step(
        &mut self,
        phase: Phase,
        mut pending: BTreeSet<usize>,
        cancel: &Cancel,
    ) -> Result<BTreeSet<usize>, Cancelled> {
        match phase {
            Phase::Called => pending.retain(|&index| self.members[index].is_called()),
            Phase::All => {}
            Phase::Narrowing => pending.retain(|&index| self.members[index].narrowings_left > 0),
        }
        let explored: Vec<Arc<Explored>> =
            pending.iter().map(|&index| self.explore(index, cancel)).try_collect()?;
        let graph = self.progress.graph;
        let (mut next, mut callees) = (BTreeSet::new(), BTreeSet::new());
        for (index, explored) in pending.into_iter().zip(explored) {
            let id = self.members[index].id;
            if self.members[index].take(explored, phase) {
                next.extend(self.inside(graph.callers(id)));
            }
            callees.extend(self.inside(graph.callees(id)));
        }
        let passed: Vec<Callers> = callees.iter().map(|&index| self.passed_to(index)).collect();
        for (index, passed) in callees.into_iter().zip(passed) {
            if self.members[index].receive(passed, phase) {
                next.insert(index);
            }
        }
        Ok(next)
    }

    fn explore(&mut self, index: usize, cancel: &Cancel) -> Result<Arc<Explored>, Cancelled> {
        let (progress, member) = (self.progress, &self.members[index]);
        let is_optimistic = member.optimistic_explorations_left > 0;
        let mut inputs = Inputs {
            arguments: member.callers.arguments().cloned(),
            limits: progress.limits(member.id).clone(),
            callees: FxHashMap::default(),
        };
        for &callee in progress.graph.callees(member.id) {
            let inside = self.index_of(callee);
            let outcome = match inside {
                _ if !progress.graph[callee].is_exact() => None,
                Some(other) if is_optimistic => Some(&self.members[other].outcome),
                _ => progress.exploration(callee).map(|known| &known.outcome),
            };
            self.leans_on_last_turn |= inside.is_some() && !is_optimistic;
            inputs.callees.extend(outcome.map(|it| (progress.graph[callee].name, it.clone())));
        }
        progress.memo(member.id).explore(member.function, inputs, cancel)
    }

    /// What a member's call sites pass, as their last explorations found.
    fn passed_to(&self, index: usize) -> Callers {
        let (graph, member) = (self.progress.graph, &self.members[index]);
        let mut callers = member.outside.clone();
        for caller in self.inside(graph.callers(member.id)).map(|other| &self.members[other]) {
            if caller.is_called()
                && let Some(explored) = &caller.explored
                && let Some(passed) = explored.calls.get(&graph[member.id].name)
            {
                callers.add(passed, Range::union);
            }
        }
        callers
    }
}

impl Member<'_> {
    /// Takes a new exploration. Returns whether the outcome has changed.
    fn take(&mut self, explored: Arc<Explored>, phase: Phase) -> bool {
        let outcome = if phase == Phase::Narrowing {
            self.narrowings_left -= 1;
            explored.outcome.clone()
        } else {
            self.outcome.joined(&explored.outcome, join_after(self.outcome_growths))
        };
        self.optimistic_explorations_left = self.optimistic_explorations_left.saturating_sub(1);
        self.explored = Some(explored);
        let has_changed = outcome != self.outcome;
        self.outcome = outcome;
        self.outcome_growths += u32::from(has_changed);
        has_changed
    }

    /// Takes what the call sites now pass. Returns whether that has changed the arguments.
    fn receive(&mut self, passed: Callers, phase: Phase) -> bool {
        let callers = match passed {
            // It was shown that nothing calls it, which a less precise exploration does not undo.
            _ if phase == Phase::Narrowing && !self.is_called() => return false,
            _ if phase == Phase::Narrowing => passed,
            Callers::Pass(arguments)
                if arguments.len() * self.caller_growths as usize > MOST_ARGUMENT_JOINS =>
            {
                Callers::Unknown
            }
            Callers::Pass(arguments) => {
                let mut grown = self.callers.clone();
                grown.add(&arguments, join_after(self.caller_growths));
                grown
            }
            Callers::None | Callers::Unknown => return false,
        };
        let has_changed = callers != self.callers;
        self.callers = callers;
        self.caller_growths += u32::from(has_changed);
        has_changed
    }
}
