//! One function's window on the solved states. Every read through it is recorded as a dependence.

use std::any::{Any, TypeId, type_name};
use std::cell::Cell;
use std::sync::Arc;

use super::call_graph::FunctionId;
use super::exploration::Exploration;
use super::table::{Entries, Entry, Reads, Table, TableSet, Tables};
use crate::alias::UnwrittenGlobals;
use crate::domains::{Range, ValueFacts};
use crate::flow::{Edge, Point, SsaFunction};
use crate::ir::{BlockId, CallSite, InstId, Instruction, Opcode, Value};
use crate::semantics::Effects;
use crate::source::Name;
use crate::verify::Verified;

/// The way in which one pass of an AA goes through the call graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// Callees first. Reads of callees see this pass, and reads of callers the one before.
    BottomUp,
    /// The other way pass.
    TopDown,
    /// All functions at once, for an AA that never reads its own state for another function.
    Apart,
}

/// The table that is being solved.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub kind: TypeId,
    pub direction: Direction,
    /// Final for every function that the direction puts before this component.
    pub finished: &'a Entries,
    pub members: &'a [FunctionId],
    /// The members' states so far. Empty when nothing may be assumed.
    pub assumed: &'a [Option<Arc<Entry>>],
}

/// What is known of a copy of a body that has callees inlined.
pub struct Copied {
    pub exploration: Exploration,
    /// The callees' `alloca`s, which stand in the entry block. Each call has its own of them.
    pub locals: Vec<InstId>,
}

pub struct Context<'a> {
    pub function: SsaFunction<'a>,
    id: FunctionId,
    tables: &'a Tables,
    verified: &'a Verified,
    pass: Option<Pass<'a>>,
    /// Only a finished solution has them.
    unwritten: Option<&'a UnwrittenGlobals>,
    /// Stands in for the tables if the body of `function` is a copy.
    of_copy: Option<&'a Copied>,
    reads: Cell<Reads>,
    is_assumed: Cell<bool>,
}

impl<'a> Context<'a> {
    pub(super) fn new(tables: &'a Tables, verified: &'a Verified, id: FunctionId) -> Option<Self> {
        let node = &tables.graph[id];
        if !node.is_transparent() {
            return None;
        }
        let function = verified.ssa(node.item)?;
        Some(Context {
            function,
            id,
            tables,
            verified,
            pass: None,
            unwritten: None,
            of_copy: None,
            reads: Cell::default(),
            is_assumed: Cell::default(),
        })
    }

    pub(super) fn with_globals(self, unwritten: &'a UnwrittenGlobals) -> Self {
        Context { unwritten: Some(unwritten), ..self }
    }

    /// The window on a copy of the body that has the same loops and does the same. Its reads are
    /// not recorded.
    pub(super) fn on_copy(&self, function: SsaFunction<'a>, copied: &'a Copied) -> Self {
        let (reads, is_assumed) = (Cell::default(), Cell::default());
        Context { function, of_copy: Some(copied), reads, is_assumed, ..*self }
    }

    pub fn inlined_locals(&self) -> &'a [InstId] {
        self.of_copy.map_or(&[], |it| &it.locals)
    }

    pub(super) fn is_unwritten(&self, variable: Name) -> bool {
        self.unwritten.is_some_and(|it| it.contains(self.verified, variable))
    }

    pub(super) fn in_pass(self, pass: Pass<'a>) -> Self {
        Context { pass: Some(pass), ..self }
    }

    pub(super) fn into_entry<A: Any + Send + Sync>(self, state: A) -> Arc<Entry> {
        Arc::new(Entry { state, reads: self.reads.get(), is_assumed: self.is_assumed.get() })
    }

    fn record(&self, reads: Reads) {
        self.reads.set(self.reads.get().union(reads));
    }

    /// The last finished table of an AA, with its bit.
    fn table<A: Any>(&self) -> Option<(&'a Table, TableSet)> {
        let solved = &self.tables.solved;
        let index = solved.iter().rposition(|table| table.kind == TypeId::of::<A>());
        let is_being_solved = self.pass.is_some_and(|pass| pass.kind == TypeId::of::<A>());
        assert!(index.is_some() || is_being_solved, "{} is read but not named", type_name::<A>());
        index.map(|index| (&solved[index], 1 << index))
    }

    /// This function's state from the last finished pass of an AA.
    pub fn get<A: Any>(&self) -> &'a A {
        if let Some(state) =
            self.of_copy.and_then(|it| (&it.exploration as &dyn Any).downcast_ref())
        {
            return state;
        }
        let (table, own) = self.table::<A>().expect("an AA reads itself only in a later pass");
        self.record(Reads { own, ..Reads::default() });
        table.entries.get(self.id).expect("a transparent function has every state").state()
    }

    /// This function's state so far in a cycle of calls.
    pub(super) fn assumed<A: Any>(&self) -> Option<&'a A> {
        let pass = self.pass?;
        let entry = pass.assumed.get(pass.members.binary_search(&self.id).ok()?)?.as_ref()?;
        Some(entry.state())
    }

    pub(super) fn is_top_down(&self) -> bool {
        self.pass.is_some_and(|pass| pass.direction == Direction::TopDown)
    }

    /// Another function's newest state, with the bit of the table that it is from.
    fn neighbour<A: Any>(
        &self,
        other: FunctionId,
        solved_first: Direction,
    ) -> (Option<&'a A>, TableSet) {
        let Some(pass) = self
            .pass
            .filter(|pass| pass.kind == TypeId::of::<A>() && pass.direction == solved_first)
        else {
            let Some((table, bit)) = self.table::<A>() else { return (None, 0) };
            return (table.entries.get(other).map(|entry| entry.state()), bit);
        };
        let entry = match pass.members.binary_search(&other) {
            Ok(member) => pass
                .assumed
                .get(member)
                .inspect(|_| self.is_assumed.set(true))
                .and_then(Option::as_ref),
            Err(_) => pass.finished.get(other),
        };
        (entry.map(|entry| entry.state()), 1 << self.tables.solved.len())
    }

    /// The state of a function that this one calls, if its body is certainly the one that runs.
    pub(super) fn callee_named<A: Any>(&self, name: Name) -> Option<&'a A> {
        let graph = &self.tables.graph;
        let callee = graph.find(name)?;
        let (state, callees) = self.neighbour(callee, Direction::BottomUp);
        self.record(Reads { callees, ..Reads::default() });
        if graph[callee].is_exact() { state } else { None }
    }

    pub fn callee<A: Any>(&self, site: &CallSite<'_>) -> Option<&'a A> {
        self.callee_named(site.callee?.global.name)
    }

    /// The states of all callers, if every caller is known and has one.
    pub(super) fn callers<A: Any>(&self) -> Option<Vec<(FunctionId, &'a A)>> {
        if !self.is_closed() {
            return None;
        }
        self.record(Reads { callers: 1 << self.tables.solved.len(), ..Reads::default() });
        let read = |&caller: &FunctionId| {
            let (state, callers) = self.neighbour(caller, Direction::TopDown);
            self.record(Reads { callers, ..Reads::default() });
            Some((caller, state?))
        };
        self.tables.graph.callers(self.id).iter().map(read).collect()
    }

    /// The states of the callers that can really call this function.
    pub(super) fn live_callers<A: Any>(&self) -> Option<Vec<&'a A>> {
        let callers = self.callers::<Exploration>()?.into_iter().zip(self.callers::<A>()?);
        let live = callers
            .filter(|((_, exploration), _)| exploration.arguments_for(self.name()).is_some());
        Some(live.map(|(_, (_, state))| state).collect())
    }

    /// Whether some pass of the AA leaned on an assumption that the fixpoint then confirmed.
    pub fn was_assumed<A: Any>(&self) -> bool {
        let passes = self.tables.solved.iter().filter(|table| table.kind == TypeId::of::<A>());
        passes.filter_map(|table| table.entries.get(self.id)).any(|entry| entry.is_assumed)
    }

    /// The window of another function, for explanations. Its reads are not recorded.
    pub fn of(&self, name: Name) -> Option<Context<'a>> {
        Context::new(self.tables, self.verified, self.tables.graph.find(name)?)
    }

    /// Each live call of this function, with its caller. Only for explanations, like `of`.
    pub fn call_sites(&self) -> impl Iterator<Item = (Context<'a>, Vec<InstId>)> {
        let callers = self.tables.graph.callers(self.id).iter();
        let callers = callers.filter_map(|&id| Context::new(self.tables, self.verified, id));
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

    pub fn effects_of_call(&self, site: &CallSite<'a>) -> Effects<'a> {
        Effects::of_call(self.function.module, self.function.body, *site)
    }

    pub fn name(&self) -> Name {
        self.function.header.global.name
    }

    /// Whether every use of the function is a direct call that is in sight.
    pub fn is_closed(&self) -> bool {
        self.tables.graph[self.id].is_closed
    }

    /// Whether what is proven of this body is true of the function.
    pub fn is_exact(&self) -> bool {
        self.tables.graph[self.id].is_exact()
    }

    /// Whether it is on a cycle of calls.
    pub fn is_recursive(&self) -> bool {
        self.tables.graph.is_recursive(self.id)
    }

    pub fn is_broken(&self) -> bool {
        self.verified.is_broken(self.function.item)
    }

    pub fn has_address_taken_blocks(&self) -> bool {
        self.tables.graph.has_address_taken_blocks(self.id)
    }

    /// The instructions that can run, in text order of their blocks.
    pub fn live_instructions(&self) -> impl Iterator<Item = (InstId, &'a Instruction)> + use<'a> {
        self.get::<Exploration>().live_instructions(self.function)
    }

    /// Where to ask about a written value: at its user, or else at its definition.
    pub fn point_for(&self, value: Value, user: Option<InstId>) -> Option<Point> {
        let function = self.function;
        let point = match (user, value) {
            (Some(user), _) if function.body[user].opcode != Opcode::Phi => function.point_of(user),
            (_, Value::Instruction(id)) => function.point_of(id),
            _ => Point::start_of(BlockId::ENTRY),
        };
        self.get::<Exploration>().is_block_live(point.block).then_some(point)
    }

    /// The other functions on this one's cycle of calls.
    pub fn cycle_partners(&self) -> impl Iterator<Item = Name> {
        let graph = &self.tables.graph;
        let others = graph.component(self.id).iter().filter(|&&other| other != self.id);
        others.map(|&other| graph[other].name)
    }
}

impl ValueFacts for Context<'_> {
    fn range(&self, value: Value, point: Point) -> Option<Range> {
        self.get::<Exploration>().range(self.function, value, point)
    }

    fn is_live(&self, edge: Edge) -> bool {
        self.get::<Exploration>().is_edge_live(edge)
    }

    fn is_reached(&self, block: BlockId) -> bool {
        self.get::<Exploration>().is_block_live(block)
    }
}
