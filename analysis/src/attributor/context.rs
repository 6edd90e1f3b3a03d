//! One function's window on the solved states. Every read through it is recorded as a dependence.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::sync::Arc;

use super::entries::Entries;
use super::solver::{Direction, Entry, State, Table, downcast};
use super::{
    AbstractAttribute, Attributor, Deduction, Explanation, Exploration, FunctionId, Position,
};
use crate::flow::SsaFunction;
use crate::ir::{CallSite, InstId, Instruction};
use crate::source::Name;
use crate::verify::Verified;

/// Sets of tables, a bit for each: those read for the function itself, a callee, or a caller.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reads {
    pub own: u64,
    pub callees: u64,
    pub callers: u64,
}

impl Reads {
    pub fn union(self, other: Reads) -> Reads {
        Reads {
            own: self.own | other.own,
            callees: self.callees | other.callees,
            callers: self.callers | other.callers,
        }
    }

    pub fn overlap(self, other: Reads) -> bool {
        self.own & other.own != 0
            || self.callees & other.callees != 0
            || self.callers & other.callers != 0
    }
}

/// The table that is being solved.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub kind: TypeId,
    pub direction: Direction,
    /// Final for every function that the direction puts before this component.
    pub finished: &'a Entries,
    pub members: &'a [FunctionId],
    /// The members' states so far. Empty when nothing may be assumed.
    pub assumed: &'a [Option<Arc<Entry>>],
    /// How often this function has been updated in the round.
    pub updates: usize,
}

pub struct Context<'a> {
    pub function: SsaFunction<'a>,
    pub(super) id: FunctionId,
    pub(super) attributor: &'a Attributor,
    pub(super) verified: &'a Verified,
    round: Option<Round<'a>>,
    reads: Cell<Reads>,
    is_assumed: Cell<bool>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        attributor: &'a Attributor,
        verified: &'a Verified,
        id: FunctionId,
    ) -> Option<Self> {
        let node = Some(&attributor.graph[id]).filter(|node| node.is_transparent())?;
        let function = verified.ssa(node.item)?;
        Some(Context {
            function,
            id,
            attributor,
            verified,
            round: None,
            reads: Cell::default(),
            is_assumed: Cell::default(),
        })
    }

    pub(super) fn in_round(self, round: Round<'a>) -> Self {
        Context { round: Some(round), ..self }
    }

    pub(super) fn into_entry(self, state: Box<State>) -> Entry {
        Entry { state, reads: self.reads.get(), is_assumed: self.is_assumed.get() }
    }

    fn record(&self, reads: Reads) {
        self.reads.set(self.reads.get().union(reads));
    }

    /// The last finished table of an AA, with its bit.
    fn table<A: Any>(&self) -> Option<(&'a Table, u64)> {
        let index =
            self.attributor.tables.iter().rposition(|table| table.kind == TypeId::of::<A>())?;
        Some((&self.attributor.tables[index], 1 << index))
    }

    /// This function's state from the AA's last finished round, if there was one.
    pub(super) fn earlier<A: AbstractAttribute>(&self) -> Option<&'a A> {
        let (table, own) = self.table::<A>()?;
        self.record(Reads { own, ..Reads::default() });
        Some(downcast(&*table.entries.get(self.id)?.state))
    }

    /// This function's state for an AA that is listed before the one that asks.
    pub fn get<A: AbstractAttribute>(&self) -> &'a A {
        self.earlier().expect("an AA reads only those that are solved before it")
    }

    /// This function's state so far in a cycle of calls, and how often it has been updated.
    pub(super) fn assumed<A: AbstractAttribute>(&self) -> Option<(&'a A, usize)> {
        let round = self.round?;
        let entry = round.assumed.get(round.members.binary_search(&self.id).ok()?)?.as_ref()?;
        Some((downcast(&*entry.state), round.updates))
    }

    pub(super) fn is_top_down(&self) -> bool {
        self.round.is_some_and(|round| round.direction == Direction::TopDown)
    }

    /// Another function's newest state, with the bit of the table that it is from.
    fn neighbour<A: AbstractAttribute>(
        &self,
        other: FunctionId,
        solved_first: Direction,
    ) -> (Option<&'a A>, u64) {
        let Some(round) = self
            .round
            .filter(|round| round.kind == TypeId::of::<A>() && round.direction == solved_first)
        else {
            let Some((table, bit)) = self.table::<A>() else { return (None, 0) };
            return (table.entries.get(other).map(|entry| downcast(&*entry.state)), bit);
        };
        let entry = match round.members.binary_search(&other) {
            Ok(member) => round
                .assumed
                .get(member)
                .inspect(|_| self.is_assumed.set(true))
                .and_then(Option::as_ref),
            Err(_) => round.finished.get(other),
        };
        (entry.map(|entry| downcast(&*entry.state)), 1 << self.attributor.tables.len())
    }

    /// The state of a function that this one calls, if its body is certainly the one that runs.
    pub(super) fn callee_named<A: AbstractAttribute>(&self, name: Name) -> Option<&'a A> {
        let graph = &self.attributor.graph;
        let callee = graph.find(name)?;
        let (state, callees) = self.neighbour(callee, Direction::BottomUp);
        self.record(Reads { callees, ..Reads::default() });
        state.filter(|_| graph[callee].is_exact())
    }

    pub fn callee<A: AbstractAttribute>(&self, site: &CallSite<'_>) -> Option<&'a A> {
        self.callee_named(site.callee?.global.name)
    }

    pub(super) fn callee_names(&self) -> impl Iterator<Item = Name> {
        let graph = &self.attributor.graph;
        self.record(Reads { callees: 1 << self.attributor.tables.len(), ..Reads::default() });
        graph.callees(self.id).iter().map(|&callee| graph[callee].name)
    }

    /// The states of all callers, if every caller is known and has one.
    pub(super) fn callers<A: AbstractAttribute>(&self) -> Option<Vec<(FunctionId, &'a A)>> {
        if !self.is_closed() {
            return None;
        }
        self.record(Reads { callers: 1 << self.attributor.tables.len(), ..Reads::default() });
        let read = |&caller: &FunctionId| {
            let (state, callers) = self.neighbour(caller, Direction::TopDown);
            self.record(Reads { callers, ..Reads::default() });
            Some((caller, state?))
        };
        self.attributor.graph.callers(self.id).iter().map(read).collect()
    }

    /// The states of the callers that can really call this function.
    pub(super) fn live_callers<A: AbstractAttribute>(&self) -> Option<Vec<&'a A>> {
        let callers = self.callers::<Exploration>()?.into_iter().zip(self.callers::<A>()?);
        let live = callers
            .filter(|((_, exploration), _)| exploration.arguments_for(self.name()).is_some());
        Some(live.map(|(_, (_, state))| state).collect())
    }

    /// Calls `visit` with the final state of each AA.
    pub(super) fn each_state(&self, mut visit: impl FnMut(&'a Table, &'a State)) {
        let tables = &self.attributor.tables;
        self.record(Reads { own: u64::MAX, ..Reads::default() });
        for (index, table) in tables.iter().enumerate() {
            let is_last = tables[index + 1..].iter().all(|later| later.kind != table.kind);
            if let Some(entry) = table.entries.get(self.id).filter(|_| is_last) {
                visit(table, &*entry.state);
            }
        }
    }

    /// Whether some round of the AA leaned on an assumption that the fixpoint then confirmed.
    pub(super) fn was_assumed<A: AbstractAttribute>(&self) -> bool {
        let rounds = self.attributor.tables.iter().filter(|table| table.kind == TypeId::of::<A>());
        rounds.filter_map(|table| table.entries.get(self.id)).any(|entry| entry.is_assumed)
    }

    /// The window of another function, for explanations. Its reads are not recorded.
    pub fn of(&self, name: Name) -> Option<Context<'a>> {
        Context::new(self.attributor, self.verified, self.attributor.graph.find(name)?)
    }

    /// Each live call of this function, with its caller. Only for explanations, like `of`.
    pub fn call_sites(&self) -> impl Iterator<Item = (Context<'a>, Vec<InstId>)> {
        let callers = self.attributor.graph.callers(self.id).iter();
        let callers = callers.filter_map(|&id| Context::new(self.attributor, self.verified, id));
        callers.filter(|caller| !caller.get::<Exploration>().is_dead).map(|caller| {
            let is_call =
                |call: &Instruction| caller.function.body.callee(call) == Some(self.name());
            let calls = caller
                .live_instructions()
                .filter(|(_, call)| is_call(call))
                .map(|(id, _)| id)
                .collect();
            (caller, calls)
        })
    }

    pub fn name(&self) -> Name {
        self.function.header.global.name
    }

    /// Whether every use of the function is a direct call that is in sight.
    pub fn is_closed(&self) -> bool {
        self.attributor.graph[self.id].is_closed
    }

    /// Whether what is proven of this body is true of the function.
    pub fn is_exact(&self) -> bool {
        self.attributor.graph[self.id].is_exact()
    }

    pub fn is_broken(&self) -> bool {
        self.verified.is_broken(self.function.item)
    }

    pub fn has_address_taken_blocks(&self) -> bool {
        self.attributor.graph.has_address_taken_blocks(self.id)
    }

    /// The instructions that can run, in text order of their blocks.
    pub fn live_instructions(&self) -> impl Iterator<Item = (InstId, &'a Instruction)> + use<'a> {
        self.get::<Exploration>().live_instructions(self.function)
    }

    pub fn explain(&self, position: Position) -> Vec<Explanation> {
        let mut rows = Vec::new();
        self.each_state(|table, state| (table.explain)(state, self, position, &mut rows));
        rows
    }

    pub fn deductions(&self) -> Vec<Deduction> {
        let mut deductions = Vec::new();
        self.each_state(|table, state| (table.manifest)(state, self, &mut deductions));
        deductions
    }
}
