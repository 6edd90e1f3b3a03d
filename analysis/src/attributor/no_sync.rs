//! `AANoSync`: the function does not communicate with another thread.

use super::Context;
use super::explanation::Blocker;
use super::function_property::FunctionProperty;
use crate::ir::{Attr, CallSite, InstId};
use crate::semantics::Synchronization;

pub struct NoSync;

impl FunctionProperty for NoSync {
    const NAME: &'static str = "AANoSync";
    const ATTRIBUTE: Attr = Attr::NoSync;
    const PROVEN: &'static str = "it has no volatile or ordered access, and no call that might";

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
        let phrase = match self.function.effects(instruction).synchronization()? {
            Synchronization::Volatile => "makes a volatile access",
            Synchronization::Fence => "has a fence",
            Synchronization::OrderedAtomic => "makes an ordered atomic access",
            Synchronization::Task => "starts or ends a parallel task",
            Synchronization::Callee => return self.call_blocker::<NoSync>(id),
        };
        Some(Blocker::new(instruction.opcode_span, phrase))
    }
}
