//! The Attributor: facts about functions, their arguments, results and values, with the evidence.
//!
//! An *abstract attribute* (AA) is one kind of fact, such as "cannot unwind". A state that rests only
//! on finished states is *known*. Functions that depend on each other start from the best conceivable
//! state, which is *assumed*, and are updated until nothing changes. What is still assumed then is
//! true: no execution can be the first to break it.
//!
//! Values, live edges, arguments, results, `noreturn` and `nounwind` all sharpen each other, so they
//! share one state, the `Exploration`, and are solved together in `fixpoint`. Every other AA builds on
//! that. It names the AAs that it reads, and `solver` runs it after them, so no fact can support its
//! own premise. After an edit only what has new inputs is computed again, and always from the
//! optimistic start. So facts get stronger as readily as weaker, and equal those of a fresh run.
//!
//! An AA that is not proven keeps its `Blocker`. One that is says which attributes it would *manifest*.

mod align;
mod blocker;
mod boundary;
mod call_graph;
mod checks;
mod context;
mod deduction;
mod dereferenceable;
mod exploration;
mod explorer;
mod fixpoint;
mod function_property;
mod inlined;
mod is_dead;
mod kernel_info;
mod levels;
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
mod on_demand;
mod returned_values;
mod solver;
mod table;
mod termination;
#[cfg(test)]
mod tests;
mod value_property;
mod value_range;
mod will_return;

pub use align::Align;
pub use blocker::{Blocker, Cause};
pub use checks::{Check, CheckEvidence, CheckVerdict};
pub use context::Context;
pub use deduction::{Deduction, Slot};
pub use dereferenceable::Dereferenceable;
pub use exploration::Exploration;
pub use function_property::{FunctionProperty, Holds};
pub use inlined::Inlined;
pub use is_dead::{DeadCode, DeadReason, IsDead};
pub use kernel_info::{Kernel, KernelInfo, Mode};
pub use loop_verdicts::LoopVerdicts;
pub use memory::Memory;
pub use no_capture::{NoCapture, PointerUses, access_attribute};
pub use no_free::NoFree;
pub use no_recurse::NoRecurse;
pub use no_return::NoReturn;
pub use no_sync::NoSync;
pub use no_undef::NoUndef;
pub use no_unwind::NoUnwind;
pub use non_null::NonNull;
pub use returned_values::ReturnedValues;
use solver::{Kind, Solution, Solver};
pub use termination::Judged;
pub use value_property::{Basis, Bounds, VACUOUS, ValueProperty, deduction, written};
pub use will_return::WillReturn;

use crate::alias::UnwrittenGlobals;
use crate::cancel::{Cancel, Cancelled};
use crate::ir::ItemId;
use crate::source::Revision;
use crate::verify::Verified;

/// Every AA that builds on the joint fixpoint, in any order.
const ALL: &[Kind] = &[
    Kind::of::<Holds<NoReturn>>(),
    Kind::of::<Holds<NoUnwind>>(),
    Kind::of::<NoCapture>(),
    Kind::of::<Memory>(),
    Kind::of::<Holds<NoSync>>(),
    Kind::of::<Holds<NoFree>>(),
    Kind::of::<Holds<WillReturn>>(),
    Kind::of::<Holds<NoRecurse>>(),
    Kind::of::<Bounds<NonNull>>(),
    Kind::of::<Bounds<NoUndef>>(),
    Kind::of::<Bounds<Align>>(),
    Kind::of::<Bounds<Dereferenceable>>(),
    Kind::of::<ReturnedValues>(),
    Kind::of::<KernelInfo>(),
    Kind::of::<IsDead>(),
];

/// Those that diagnostics read. They bring in the ones that they read themselves.
const FOR_DIAGNOSTICS: &[Kind] = &[
    Kind::of::<Holds<NoUnwind>>(),
    Kind::of::<NoCapture>(),
    Kind::of::<Holds<WillReturn>>(),
    Kind::of::<IsDead>(),
];

/// The solved states of all functions of one module.
pub struct Attributor {
    solution: Solution,
    unwritten: UnwrittenGlobals,
}

impl Attributor {
    /// `previous` is the result for any earlier version of the module.
    pub fn new(
        verified: &Verified,
        previous: Option<&Attributor>,
        cancel: &Cancel,
    ) -> Result<Attributor, Cancelled> {
        Attributor::solve(ALL, verified, previous, cancel)
    }

    /// Only the states that diagnostics read. No later version may be built upon it.
    pub fn for_diagnostics(verified: &Verified, cancel: &Cancel) -> Result<Attributor, Cancelled> {
        Attributor::solve(FOR_DIAGNOSTICS, verified, None, cancel)
    }

    fn solve(
        kinds: &[Kind],
        verified: &Verified,
        previous: Option<&Attributor>,
        cancel: &Cancel,
    ) -> Result<Attributor, Cancelled> {
        let mut solver = Solver::new(verified, previous.map(|it| &it.solution), cancel)?;
        kinds.iter().try_for_each(|kind| (kind.solve)(&mut solver))?;
        Ok(Attributor { solution: solver.finish(), unwritten: UnwrittenGlobals::default() })
    }

    /// The states of a function. There are none if its body is opaque.
    pub fn of<'a>(&'a self, verified: &'a Verified, item: ItemId) -> Option<Context<'a>> {
        let tables = &self.solution.tables;
        Some(Context::new(tables, verified, tables.graph.at(item)?)?.with_globals(&self.unwritten))
    }

    /// Each function, with a revision that changes when it, one of its states, or a callee's does.
    pub fn revisions(&self) -> impl Iterator<Item = (ItemId, Revision)> {
        let graph = &self.solution.tables.graph;
        graph.functions().map(|id| graph[id].item).zip(self.solution.revisions.iter().copied())
    }
}

impl Context<'_> {
    /// The attributes that are proven of this body, be they written or not.
    pub fn deductions(&self) -> Vec<Deduction> {
        let mut deductions = Vec::new();
        value_range::manifest(self, &mut deductions);
        ALL.iter().for_each(|kind| (kind.manifest)(self, &mut deductions));
        deductions
    }
}
