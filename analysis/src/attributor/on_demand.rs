//! What is worked out only when a hover or an action asks: the bits of values, and what memory holds.

use super::context::Context;
use super::exploration::Exploration;
use super::no_unwind::NoUnwind;
use crate::alias::{MemoryDependence, MemoryFacts};
use crate::domains::Values;
use crate::ir::{CallSite, MemoryEffects, ModRef};
use crate::source::Name;

impl MemoryFacts for Context<'_> {
    fn effects_of_callee(&self, site: &CallSite<'_>) -> MemoryEffects {
        self.effects_of(site)
    }

    fn access_through(&self, site: &CallSite<'_>, argument: usize) -> ModRef {
        self.argument_uses(site, argument).access
    }

    fn may_unwind(&self, site: &CallSite<'_>) -> bool {
        !self.call_has::<NoUnwind>(site)
    }

    fn is_never_written(&self, variable: Name) -> bool {
        self.is_unwritten(variable)
    }
}

impl Context<'_> {
    /// Its answers read the whole module, so nothing that is kept across edits may rest on them.
    pub fn memory_dependence(&self) -> MemoryDependence<'_> {
        MemoryDependence::new(self.function, self)
    }

    pub fn values<'c>(&'c self, memory: &'c MemoryDependence<'c>) -> Values<'c> {
        Values::new(self.get::<Exploration>().ranges(self.function), memory)
    }
}
