//! Solves one AA for all functions: level by level through the call graph, each cycle of calls to
//! its own fixpoint, and only where something that was read has changed since the last run.

use std::any::{Any, TypeId};
use std::collections::BTreeSet;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rayon::prelude::*;

use super::context::{Reads, Round};
use super::entries::Entries;
use super::{
    AbstractAttribute, Attributor, CallGraph, Context, Deduction, Explanation, Findings,
    FunctionId, Position,
};
use crate::cancel::{Cancel, Cancelled};
use crate::source::Revision;
use crate::verify::Verified;

/// How often each member of a cycle may be updated, on average, before the cycle gives up.
const MOST_UPDATES: usize = 16;

/// Fewer components than this are not worth waking another thread for.
const SMALLEST_PARALLEL_LEVEL: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// Callees first. Reads of callees see this round, and reads of callers the one before.
    BottomUp,
    /// The other way round.
    TopDown,
    /// All functions at once, for an AA that never reads its own state for another function.
    Apart,
}

pub type State = dyn Any + Send + Sync;

pub struct Entry {
    pub state: Box<State>,
    pub reads: Reads,
    /// Whether it leaned on a state that was only assumed at the time.
    pub is_assumed: bool,
}

/// The states of one round of one AA, and that AA's methods.
pub struct Table {
    pub kind: TypeId,
    pub entries: Entries,
    pub explain: fn(&State, &Context<'_>, Position, &mut Vec<Explanation>),
    pub manifest: fn(&State, &Context<'_>, &mut Vec<Deduction>),
    pub diagnose: fn(&State, &Context<'_>, &mut Findings),
}

pub fn downcast<A: Any>(state: &State) -> &A {
    state.downcast_ref().expect("a table holds states of its own kind")
}

pub struct Solver<'a> {
    verified: &'a Verified,
    cancel: &'a Cancel,
    previous: Option<&'a Attributor>,
    result: Attributor,
    /// Each function in `previous`, if it was there.
    origins: Vec<Option<FunctionId>>,
    has_same_functions: bool,
    /// Whether its text, or its place in the graph, is new.
    edited: Vec<bool>,
    /// The tables in which its own state, a callee's or a caller's has changed.
    changed: Vec<Reads>,
}

impl<'a> Solver<'a> {
    pub fn new(
        verified: &'a Verified,
        previous: Option<&'a Attributor>,
        cancel: &'a Cancel,
    ) -> Result<Self, Cancelled> {
        let graph =
            CallGraph::new(verified, previous.map(|old| (&old.graph, &*old.stamps)), cancel)?;
        let stamps: Vec<Revision> =
            graph.functions().map(|id| verified.module.stamp(graph[id].item)).collect();
        let origins: Vec<_> =
            graph.functions().map(|id| previous?.graph.find(graph[id].name)).collect();
        let mut edited = vec![true; stamps.len()];
        let mut changed = vec![Reads::default(); stamps.len()];
        for (id, origin) in graph.functions().zip(&origins) {
            let Some((old, origin)) = previous.zip(*origin) else { continue };
            edited[id.index()] = old.stamps[origin.index()] != stamps[id.index()];
            if !Arc::ptr_eq(&old.graph, &graph) {
                let moves = Moves { old: &old.graph, origin, new: &graph, id };
                edited[id.index()] |= moves.changed_component();
                changed[id.index()] = moves.changed_neighbours();
            }
        }
        let has_same_functions =
            previous.is_some_and(|old| old.graph.functions().map(Some).eq(origins.iter().copied()));
        let result = Attributor { graph, tables: Vec::new(), stamps, revisions: Vec::new() };
        Ok(Solver {
            verified,
            cancel,
            previous,
            result,
            origins,
            has_same_functions,
            edited,
            changed,
        })
    }

    pub fn finish(mut self) -> Attributor {
        let kept = |index: usize| {
            let is_same = !self.edited[index] && self.changed[index] == Reads::default();
            Some(self.previous?.revisions[self.origins[index].filter(|_| is_same)?.index()])
        };
        self.result.revisions = (0..self.edited.len())
            .map(|index| kept(index).unwrap_or_else(Revision::fresh))
            .collect();
        self.result
    }

    pub fn solve<A: AbstractAttribute>(&mut self, direction: Direction) -> Result<(), Cancelled> {
        let graph = self.result.graph.clone();
        let mut entries = self.inherited_entries();
        if direction == Direction::Apart {
            let functions: Vec<FunctionId> = graph.functions().collect();
            self.solve_level::<A>(functions.chunks(1), direction, &mut entries)?;
        } else {
            let count = graph.levels.count();
            for step in 0..count {
                let level = if direction == Direction::BottomUp { step } else { count - 1 - step };
                let components = graph.levels.get(level).iter().map(|&it| graph.members(it));
                self.solve_level::<A>(components, direction, &mut entries)?;
            }
        }
        self.result.tables.push(Table {
            kind: TypeId::of::<A>(),
            entries,
            explain: |state, context, position, rows| {
                downcast::<A>(state).explain(context, position, rows)
            },
            manifest: |state, context, deductions| {
                downcast::<A>(state).manifest(context, deductions)
            },
            diagnose: |state, context, findings| downcast::<A>(state).diagnose(context, findings),
        });
        Ok(())
    }

    /// Brings up to date some components that do not read each other.
    fn solve_level<'g, A: AbstractAttribute>(
        &mut self,
        components: impl Iterator<Item = &'g [FunctionId]>,
        direction: Direction,
        entries: &mut Entries,
    ) -> Result<(), Cancelled> {
        let is_stale =
            |members: &&[FunctionId]| members.iter().any(|&id| self.is_stale(id, entries));
        let stale: Vec<&[FunctionId]> = components.filter(is_stale).collect();
        let solve = |members: &&[FunctionId]| {
            self.cancel.check()?;
            Ok(self.solve_component::<A>(members, direction, entries))
        };
        let solved: Vec<_> = match stale.len() {
            ..SMALLEST_PARALLEL_LEVEL => stale.iter().map(solve).collect::<Result<_, _>>()?,
            _ => stale.par_iter().map(solve).collect::<Result<_, _>>()?,
        };
        for (&id, entry) in stale.into_iter().flatten().zip(solved.into_iter().flatten()) {
            self.note_change::<A>(id, entries.get(id).map(Arc::as_ref), entry.as_deref());
            entries.set(id, entry);
        }
        Ok(())
    }

    /// What the table that is about to be solved held in the previous version.
    fn inherited_entries(&self) -> Entries {
        let old = self.previous.map(|previous| &previous.tables[self.result.tables.len()].entries);
        match old {
            Some(old) if self.has_same_functions => old.clone(),
            _ => self.origins.iter().map(|&origin| old?.get(origin?).cloned()).collect(),
        }
    }

    fn is_stale(&self, id: FunctionId, entries: &Entries) -> bool {
        let changed = self.changed[id.index()];
        self.edited[id.index()]
            || changed != Reads::default()
                && entries.get(id).is_some_and(|entry| entry.reads.overlap(changed))
    }

    fn note_change<A: AbstractAttribute>(
        &mut self,
        id: FunctionId,
        old: Option<&Entry>,
        new: Option<&Entry>,
    ) {
        if self.previous.is_none() {
            return;
        }
        let bit = 1 << self.result.tables.len();
        let differs = |test: fn(&A, &A) -> bool| match (old, new) {
            (Some(old), Some(new)) => test(downcast(&*old.state), downcast(&*new.state)),
            _ => old.is_some() || new.is_some(),
        };
        self.changed[id.index()].own |= bit;
        if differs(A::differs_for_callers) {
            self.result
                .graph
                .callers(id)
                .iter()
                .for_each(|caller| self.changed[caller.index()].callees |= bit);
        }
        if differs(A::differs_for_callees) {
            self.result
                .graph
                .callees(id)
                .iter()
                .for_each(|callee| self.changed[callee.index()].callers |= bit);
        }
    }

    /// The entries of a component's members, in their order.
    fn solve_component<A: AbstractAttribute>(
        &self,
        members: &[FunctionId],
        direction: Direction,
        finished: &Entries,
    ) -> Vec<Option<Arc<Entry>>> {
        let graph = &self.result.graph;
        let compute = |id,
                       assumed: &[Option<Arc<Entry>>],
                       updates,
                       method: fn(&Context<'_>) -> A| {
            let round =
                Round { kind: TypeId::of::<A>(), direction, finished, members, assumed, updates };
            let context = Context::new(&self.result, self.verified, id)?.in_round(round);
            let state = Box::new(method(&context));
            Some(Arc::new(context.into_entry(state)))
        };
        let assuming_nothing =
            || members.iter().map(|&id| compute(id, &[], 0, A::update)).collect();
        let is_cycle = members.len() > 1 || graph.callees(members[0]).contains(&members[0]);
        if direction == Direction::Apart || !is_cycle {
            return assuming_nothing();
        }

        let mut assumed: Vec<_> =
            members.iter().map(|&id| compute(id, &[], 0, A::optimistic)).collect();
        let mut updates = vec![0; members.len()];
        let mut pending: BTreeSet<usize> = (0..members.len()).collect();
        let mut next = 0;
        for _ in 0..MOST_UPDATES * (members.len() + 1) {
            let Some(&index) = pending.range(next..).next().or(pending.first()) else {
                return assumed;
            };
            pending.remove(&index);
            next = index + 1;
            let id = members[index];
            let Some((new, old)) =
                compute(id, &assumed, updates[index], A::update).zip(assumed[index].clone())
            else {
                continue;
            };
            let (before, after): (&A, &A) = (downcast(&*old.state), downcast(&*new.state));
            let dependents = match direction {
                Direction::BottomUp if before.differs_for_callers(after) => graph.callers(id),
                Direction::TopDown if before.differs_for_callees(after) => graph.callees(id),
                _ => &[],
            };
            pending.extend(dependents.iter().filter_map(|other| members.binary_search(other).ok()));
            updates[index] += 1;
            assumed[index] = Some(with_reads_of(new, &old));
        }
        // The members' reads so far decided that the cycle would not settle, so they all count.
        let fallback: Vec<Option<Arc<Entry>>> = assuming_nothing();
        fallback
            .into_iter()
            .zip(&assumed)
            .map(|(new, old)| Some(with_reads_of(new?, old.as_ref()?)))
            .collect()
    }
}

/// A state in a cycle depends on all that its earlier updates read.
fn with_reads_of(mut entry: Arc<Entry>, earlier: &Entry) -> Arc<Entry> {
    if let Some(entry) = Arc::get_mut(&mut entry) {
        entry.reads = entry.reads.union(earlier.reads);
    }
    entry
}

/// One function's places in two versions of the graph.
struct Moves<'a> {
    old: &'a CallGraph,
    origin: FunctionId,
    new: &'a CallGraph,
    id: FunctionId,
}

impl Moves<'_> {
    fn differ(&self, list: fn(&CallGraph, FunctionId) -> &[FunctionId]) -> bool {
        let describe = |graph: &CallGraph, id: FunctionId| (graph[id].name, graph[id].is_exact());
        let old = list(self.old, self.origin).iter().map(|&id| describe(self.old, id));
        !old.eq(list(self.new, self.id).iter().map(|&id| describe(self.new, id)))
    }

    /// One stale member makes its whole component stale, so only the first compares the lists.
    fn changed_component(&self) -> bool {
        self.old[self.origin].is_closed != self.new[self.id].is_closed
            || self.new.component(self.id)[0] == self.id && self.differ(CallGraph::component)
    }

    fn changed_neighbours(&self) -> Reads {
        let all_if = |changed: bool| if changed { u64::MAX } else { 0 };
        Reads {
            own: 0,
            callees: all_if(self.differ(CallGraph::callees)),
            callers: all_if(self.differ(CallGraph::callers)),
        }
    }
}
