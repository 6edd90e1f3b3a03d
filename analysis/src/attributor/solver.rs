//! Solves the AAs that build on the joint fixpoint, each after those that it names.
//!
//! A pass goes through the call graph level by level, and takes each cycle of calls to its own
//! fixpoint. It updates a state only if something that the state read has changed since the last run.

use std::any::{Any, TypeId};
use std::collections::BTreeSet;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rayon::prelude::*;

use super::call_graph::{CallGraph, FunctionId};
use super::context::{Context, Direction, Pass};
use super::deduction::Deduction;
use super::exploration::Exploration;
use super::fixpoint::{self, History};
use super::loop_verdicts::LoopVerdicts;
use super::table::{Entries, Entry, Reads, Table, TableSet, Tables};
use crate::cancel::{Cancel, Cancelled};
use crate::source::Revision;
use crate::verify::Verified;

/// How often each member of a cycle may be updated, on average, before the cycle gives up.
const MOST_UPDATES: usize = 16;

/// Fewer components than this are not worth waking another thread for.
const SMALLEST_PARALLEL_LEVEL: usize = 4;

pub trait AbstractAttribute: Any + Send + Sync + Sized {
    /// A later pass refines the one before: results travel up the call graph, and arguments down.
    const PASSES: &'static [Direction] = &[Direction::BottomUp];

    /// The other AAs that `update` reads. Every AA may read `Exploration` and `LoopVerdicts`.
    const READS: &'static [Kind] = &[];

    /// What is assumed of a function in a cycle of calls before its first update. An AA that is
    /// solved `Apart` is never asked.
    fn optimistic(context: &Context<'_>) -> Self {
        Self::update(context)
    }

    fn update(context: &Context<'_>) -> Self;

    /// Whether the function's callers could tell the two states apart.
    fn differs_for_callers(&self, _other: &Self) -> bool {
        false
    }

    /// Whether its callees could.
    fn differs_for_callees(&self, _other: &Self) -> bool {
        false
    }

    /// The attributes that are proven of this body, be they written or not.
    fn manifest(&self, _context: &Context<'_>, _deductions: &mut Vec<Deduction>) {}
}

/// An AA as a value, for a list.
#[derive(Clone, Copy)]
pub struct Kind {
    pub solve: fn(&mut Solver<'_>) -> Result<(), Cancelled>,
    pub manifest: fn(&Context<'_>, &mut Vec<Deduction>),
}

impl Kind {
    pub const fn of<A: AbstractAttribute>() -> Kind {
        Kind {
            solve: |solver| solver.solve::<A>(),
            manifest: |context, deductions| context.get::<A>().manifest(context, deductions),
        }
    }
}

/// The states of all functions of one version of a module.
pub struct Solution {
    pub tables: Tables,
    /// For each function: the stamp of its item, a revision of all that was deduced about it, and
    /// the explorations that it took.
    stamps: Vec<Revision>,
    pub revisions: Vec<Revision>,
    pub histories: Vec<Arc<History>>,
}

pub struct Solver<'a> {
    verified: &'a Verified,
    cancel: &'a Cancel,
    previous: Option<&'a Solution>,
    result: Solution,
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
        previous: Option<&'a Solution>,
        cancel: &'a Cancel,
    ) -> Result<Self, Cancelled> {
        let graph = CallGraph::new(
            verified,
            previous.map(|old| (&old.tables.graph, &*old.stamps)),
            cancel,
        )?;
        let stamps: Vec<Revision> =
            graph.functions().map(|id| verified.module.stamp(graph[id].item)).collect();
        let origins: Vec<_> =
            graph.functions().map(|id| previous?.tables.graph.find(graph[id].name)).collect();
        let mut edited = vec![true; stamps.len()];
        let mut changed = vec![Reads::default(); stamps.len()];
        for (id, origin) in graph.functions().zip(&origins) {
            let Some((old, origin)) = previous.zip(*origin) else { continue };
            edited[id.index()] = old.stamps[origin.index()] != stamps[id.index()];
            if !Arc::ptr_eq(&old.tables.graph, &graph) {
                let moves = Moves { old: &old.tables.graph, origin, new: &graph, id };
                edited[id.index()] |= moves.changed_component();
                changed[id.index()] = moves.changed_neighbours();
            }
        }
        let has_same_functions = previous
            .is_some_and(|old| old.tables.graph.functions().map(Some).eq(origins.iter().copied()));
        let tables = Tables { graph, solved: Vec::new() };
        let result = Solution { tables, stamps, revisions: Vec::new(), histories: Vec::new() };
        let mut solver = Solver {
            verified,
            cancel,
            previous,
            result,
            origins,
            has_same_functions,
            edited,
            changed,
        };
        solver.solve_joint_fixpoint()?;
        Ok(solver)
    }

    /// Fills the first two tables.
    fn solve_joint_fixpoint(&mut self) -> Result<(), Cancelled> {
        let graph = self.result.tables.graph.clone();
        let history = |(origin, stamp): (&Option<FunctionId>, &Revision)| {
            let (old, origin) = (self.previous?, (*origin)?.index());
            (old.stamps[origin] == *stamp).then(|| old.histories[origin].clone())
        };
        let histories = self.origins.iter().zip(&self.result.stamps).map(history);
        let solved = fixpoint::solve(self.verified, &graph, histories, self.cancel)?;

        let mut explorations = self.inherited_entries();
        for (id, solved) in graph.functions().zip(&solved) {
            let new = solved.states.as_ref().map(|(exploration, _)| exploration);
            let old = explorations.get(id).map(|entry| entry.state::<Exploration>());
            if old.zip(new).is_some_and(|(old, new)| old.is_same(new)) && !self.edited[id.index()] {
                continue;
            }
            self.note_change(
                id,
                Change {
                    for_callers: old.map(|it| &it.outcome) != new.map(|it| &it.outcome),
                    for_callees: old.zip(new).is_none_or(|(old, new)| old.calls_differ(new)),
                },
            );
            let entry = new.map(|new| finished(new.clone(), graph.is_recursive(id)));
            explorations.set(id, entry);
        }
        self.push::<Exploration>(explorations);

        let mut verdicts = self.inherited_entries();
        for (id, solved) in graph.functions().zip(&solved) {
            let new = solved.states.as_ref().map(|(_, verdicts)| verdicts);
            let old = verdicts.get(id).map(|entry| entry.state::<LoopVerdicts>());
            if !old.zip(new).is_some_and(|(old, new)| old.is_same(new))
                && (old.is_some() || new.is_some())
            {
                self.note_change(id, Change { for_callers: false, for_callees: false });
                verdicts.set(id, new.map(|new| finished(new.clone(), false)));
            }
        }
        self.push::<LoopVerdicts>(verdicts);
        self.result.histories = solved.into_iter().map(|solved| solved.history).collect();
        Ok(())
    }

    fn push<A: Any>(&mut self, entries: Entries) {
        assert!(self.result.tables.solved.len() < TableSet::BITS as usize, "widen `TableSet`");
        self.result.tables.solved.push(Table { kind: TypeId::of::<A>(), entries });
    }

    pub fn finish(mut self) -> Solution {
        let kept = |index: usize| {
            if self.edited[index] || self.changed[index] != Reads::default() {
                return None;
            }
            Some(self.previous?.revisions[self.origins[index]?.index()])
        };
        self.result.revisions = (0..self.edited.len())
            .map(|index| kept(index).unwrap_or_else(Revision::fresh))
            .collect();
        self.result
    }

    /// Solves an AA after those that it reads, unless that has been done.
    fn solve<A: AbstractAttribute>(&mut self) -> Result<(), Cancelled> {
        if self.result.tables.solved.iter().any(|table| table.kind == TypeId::of::<A>()) {
            return Ok(());
        }
        A::READS.iter().try_for_each(|read| (read.solve)(self))?;
        A::PASSES.iter().try_for_each(|&direction| self.solve_pass::<A>(direction))
    }

    fn solve_pass<A: AbstractAttribute>(&mut self, direction: Direction) -> Result<(), Cancelled> {
        let graph = self.result.tables.graph.clone();
        let mut entries = self.inherited_entries();
        let mut solve_components = |components: &[u32]| {
            let members = components.iter().map(|&component| graph.cycles.members(component));
            self.solve_level::<A>(members, direction, &mut entries)
        };
        match direction {
            Direction::BottomUp => graph.cycles.iter().try_for_each(&mut solve_components)?,
            Direction::TopDown => graph.cycles.iter().rev().try_for_each(&mut solve_components)?,
            Direction::Apart => {
                let functions: Vec<FunctionId> = graph.functions().collect();
                self.solve_level::<A>(functions.chunks(1), direction, &mut entries)?;
            }
        }
        self.push::<A>(entries);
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
            self.note_change(id, Change::between::<A>(entries.get(id), entry.as_ref()));
            entries.set(id, entry);
        }
        Ok(())
    }

    /// What the table that is about to be solved held in the previous version.
    fn inherited_entries(&self) -> Entries {
        let old = self
            .previous
            .map(|previous| &previous.tables.solved[self.result.tables.solved.len()].entries);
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

    /// Records that a function has a new state in the table that is being solved.
    fn note_change(&mut self, id: FunctionId, change: Change) {
        if self.previous.is_none() {
            return;
        }
        let (graph, bit) = (&self.result.tables.graph, 1 << self.result.tables.solved.len());
        self.changed[id.index()].own |= bit;
        if change.for_callers {
            graph.callers(id).iter().for_each(|caller| self.changed[caller.index()].callees |= bit);
        }
        if change.for_callees {
            graph.callees(id).iter().for_each(|callee| self.changed[callee.index()].callers |= bit);
        }
    }

    /// The entries of a component's members, in their order.
    fn solve_component<A: AbstractAttribute>(
        &self,
        members: &[FunctionId],
        direction: Direction,
        finished: &Entries,
    ) -> Vec<Option<Arc<Entry>>> {
        let graph = &self.result.tables.graph;
        let compute = |id, assumed: &[Option<Arc<Entry>>], method: fn(&Context<'_>) -> A| {
            let pass = Pass { kind: TypeId::of::<A>(), direction, finished, members, assumed };
            let context = Context::new(&self.result.tables, self.verified, id)?.in_pass(pass);
            let state = method(&context);
            Some(context.into_entry(state))
        };
        let assuming_nothing = || members.iter().map(|&id| compute(id, &[], A::update)).collect();
        if direction == Direction::Apart || !graph.is_recursive(members[0]) {
            return assuming_nothing();
        }

        let mut assumed: Vec<_> =
            members.iter().map(|&id| compute(id, &[], A::optimistic)).collect();
        let mut pending: BTreeSet<usize> = (0..members.len()).collect();
        let mut next = 0;
        for _ in 0..MOST_UPDATES * (members.len() + 1) {
            let Some(&index) = pending.range(next..).next().or(pending.first()) else {
                return assumed;
            };
            pending.remove(&index);
            next = index + 1;
            let id = members[index];
            let Some((new, old)) = compute(id, &assumed, A::update).zip(assumed[index].clone())
            else {
                continue;
            };
            let (before, after): (&A, &A) = (old.state(), new.state());
            let dependents = match direction {
                Direction::BottomUp if before.differs_for_callers(after) => graph.callers(id),
                Direction::TopDown if before.differs_for_callees(after) => graph.callees(id),
                _ => &[],
            };
            pending.extend(dependents.iter().filter_map(|other| members.binary_search(other).ok()));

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

/// Who can tell that a function's state has changed.
struct Change {
    for_callers: bool,
    for_callees: bool,
}

impl Change {
    fn between<A: AbstractAttribute>(old: Option<&Arc<Entry>>, new: Option<&Arc<Entry>>) -> Change {
        let differs = |test: fn(&A, &A) -> bool| match (old, new) {
            (Some(old), Some(new)) => test(old.state(), new.state()),
            _ => old.is_some() || new.is_some(),
        };
        Change {
            for_callers: differs(A::differs_for_callers),
            for_callees: differs(A::differs_for_callees),
        }
    }
}

/// The entry for a state of the joint fixpoint, which keeps its own record of what it read.
fn finished<A: Any + Send + Sync>(state: A, is_assumed: bool) -> Arc<Entry> {
    Arc::new(Entry { state, reads: Reads::default(), is_assumed })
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
        let all_if = |changed: bool| if changed { TableSet::MAX } else { 0 };
        Reads {
            own: 0,
            callees: all_if(self.differ(CallGraph::callees)),
            callers: all_if(self.differ(CallGraph::callers)),
        }
    }
}
