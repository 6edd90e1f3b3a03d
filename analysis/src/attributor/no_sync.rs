//! `AANoSync`: the function does not communicate with another thread.

use super::blocker::{Blocker, Cause};
use super::context::Context;
use super::function_property::FunctionProperty;
use crate::ir::{Attr, CallSite, InstId};
use crate::semantics::Synchronization;

pub struct NoSync;

impl FunctionProperty for NoSync {
    const ATTRIBUTE: Attr = Attr::NoSync;

    fn blocker(context: &Context<'_>) -> Option<Blocker> {
        context.live_instructions().find_map(|(id, _)| context.synchronisation(id))
    }

    fn is_implied(context: &Context<'_>, site: &CallSite<'_>) -> bool {
        context.effects_of_call(site).synchronization().is_none()
    }
}

impl Context<'_> {
    /// Why an instruction may synchronise with another thread, if it may.
    pub fn synchronisation(&self, id: InstId) -> Option<Blocker> {
        let instruction = &self.function.body[id];
        match self.function.effects(instruction).synchronization()? {
            Synchronization::Callee => self.call_blocker::<NoSync>(id),
            how => Some(Blocker::At(id, Cause::Synchronizes(how))),
        }
    }
}
