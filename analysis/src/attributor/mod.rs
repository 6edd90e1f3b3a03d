//! The Attributor: facts about functions, their arguments, results and values, with the reasons.
//!
//! An *abstract attribute* (AA) is one kind of fact, such as "cannot unwind". Its state for a
//! function is computed by `update`, which reads the body and other states through a `Context`.
//! A state that rests only on finished states is *known*. Functions that call each other start
//! from the best conceivable state, which is *assumed*, and are updated in turn until nothing
//! changes. What is still assumed then is true: no execution can be the first to break it. If they
//! do not settle, they are updated once more, assuming nothing of each other.
//!
//! AAs are solved one after another, in the order of `solve`, so no fact can support its own
//! premise. Each read is recorded as a dependence. After an edit a state is computed again only if
//! its function, or a state that it read, has changed, and always from the optimistic start. So
//! facts get stronger as readily as weaker, and the result equals that of a fresh run.
//!
//! Once all is solved, each AA can explain its state, report findings, and say which attributes it
//! would *manifest*.

mod align;
mod call_graph;
mod context;
mod dereferenceable;
mod entries;
mod explanation;
mod exploration;
mod explorer;
mod function_property;
mod is_dead;
mod kernel_info;
mod loop_verdicts;
mod memory;
mod no_capture;
mod no_free;
mod no_recurse;
mod no_return;
mod no_sync;
mod no_undef;
mod no_unwind;
mod non_null;
mod returned_values;
mod solver;

mod undefined_behavior;
mod value_property;
mod value_range;
mod will_return;

use std::any::Any;
use std::sync::Arc;

pub use call_graph::{FunctionId, is_replaceable};
pub use context::Context;
pub use explanation::{Deduction, Explanation, Position, Slot, Status};
pub use exploration::Exploration;
pub use is_dead::IsDead;
pub use kernel_info::{Kernel, KernelInfo, Mode};
pub use loop_verdicts::LoopVerdicts;
pub use memory::Memory;
pub use no_capture::NoCapture;
pub use no_sync::NoSync;
pub use no_unwind::NoUnwind;
pub use will_return::WillReturn;

use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Finding;
use crate::ir::ItemId;
use crate::source::Revision;
use crate::verify::Verified;
use call_graph::CallGraph;
use function_property::Holds;
use solver::{Direction, Solver, Table};
use value_property::Bounds;

pub trait AbstractAttribute: Any + Send + Sync + Sized {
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

    fn explain(&self, _context: &Context<'_>, _position: Position, _rows: &mut Vec<Explanation>) {}

    /// The attributes that are proven of this body, be they written or not.
    fn manifest(&self, _context: &Context<'_>, _deductions: &mut Vec<Deduction>) {}

    fn diagnose(&self, _context: &Context<'_>, _findings: &mut Findings) {}
}

/// Every AA, in the order in which they are solved and shown. An AA that is listed again refines
/// its earlier round: results travel up the call graph, and arguments down.
fn solve(solver: &mut Solver<'_>) -> Result<(), Cancelled> {
    use Direction::{Apart, BottomUp, TopDown};
    for direction in [BottomUp, TopDown, BottomUp, TopDown] {
        solver.solve::<Exploration>(direction)?;
    }
    solver.solve::<LoopVerdicts>(Apart)?;
    solver.solve::<Exploration>(BottomUp)?;
    solver.solve::<Holds<no_return::NoReturn>>(BottomUp)?;
    solver.solve::<Holds<NoUnwind>>(BottomUp)?;
    solver.solve::<NoCapture>(BottomUp)?;
    solver.solve::<Memory>(BottomUp)?;
    solver.solve::<Holds<NoSync>>(BottomUp)?;
    solver.solve::<Holds<no_free::NoFree>>(BottomUp)?;
    solver.solve::<Holds<WillReturn>>(BottomUp)?;
    for direction in [BottomUp, TopDown] {
        solver.solve::<Holds<no_recurse::NoRecurse>>(direction)?;
    }
    for direction in [BottomUp, TopDown] {
        solver.solve::<Bounds<non_null::NonNull>>(direction)?;
        solver.solve::<Bounds<no_undef::NoUndef>>(direction)?;
        solver.solve::<Bounds<align::Align>>(direction)?;
        solver.solve::<Bounds<dereferenceable::Dereferenceable>>(direction)?;
    }
    solver.solve::<returned_values::ReturnedValues>(BottomUp)?;
    solver.solve::<KernelInfo>(BottomUp)?;
    solver.solve::<undefined_behavior::UndefinedBehavior>(Apart)?;
    solver.solve::<IsDead>(Apart)?;
    solver.solve::<Findings>(Apart)
}

/// The solved states of all functions of one module.
pub struct Attributor {
    graph: Arc<CallGraph>,
    tables: Vec<Table>,
    /// For each function, the stamp of its item, and a revision of all that was deduced about it.
    stamps: Vec<Revision>,
    revisions: Vec<Revision>,
}

impl Attributor {
    /// `previous` is the result for any earlier version of the module.
    pub fn new(
        verified: &Verified,
        previous: Option<&Attributor>,
        cancel: &Cancel,
    ) -> Result<Attributor, Cancelled> {
        let mut solver = Solver::new(verified, previous, cancel)?;
        solve(&mut solver)?;
        Ok(solver.finish())
    }

    /// The states of a function. There are none if its body is opaque.
    pub fn of<'a>(&'a self, verified: &'a Verified, item: ItemId) -> Option<Context<'a>> {
        Context::new(self, verified, self.graph.at(item)?)
    }

    /// Each function, with a revision that changes when it, one of its states, or a callee's does.
    pub fn revisions(&self) -> impl Iterator<Item = (ItemId, Revision)> {
        self.graph.functions().map(|id| self.graph[id].item).zip(self.revisions.iter().copied())
    }

    /// The findings of each function that has some, in text order.
    pub fn findings(&self) -> impl Iterator<Item = (ItemId, &Findings)> {
        self.graph.functions().filter_map(|id| {
            let entry = self.tables.last()?.entries.get(id)?;
            Some((self.graph[id].item, solver::downcast(&*entry.state)))
        })
    }
}

/// The diagnostics of one function. They are kept like a state, so an edit elsewhere costs nothing.
#[derive(Default)]
pub struct Findings {
    pub always: Vec<Finding>,
    /// Unused results, which a `lit` test has on purpose.
    pub outside_tests: Vec<Finding>,
}

impl AbstractAttribute for Findings {
    fn update(context: &Context<'_>) -> Self {
        let mut findings = Findings::default();
        context.each_state(|table, state| (table.diagnose)(state, context, &mut findings));
        findings
    }
}
