//! `AANoSync`: the function does not communicate with another thread.

use super::Context;
use super::explanation::Blocker;
use super::function_property::FunctionProperty;
use crate::ir::{Attr, CallSite, InstId, MemoryEffects, Opcode, Ordering};

pub struct NoSync;

impl FunctionProperty for NoSync {
    const NAME: &'static str = "AANoSync";
    const ATTRIBUTE: Attr = Attr::NoSync;
    const PROVEN: &'static str = "it has no volatile or ordered access, and no call that might";

    fn blocker(context: &Context<'_>) -> Option<Blocker> {
        context.live_instructions().find_map(|(id, _)| context.synchronisation(id))
    }

    fn is_implied(context: &Context<'_>, site: &CallSite<'_>) -> bool {
        let attributes = site.attributes();
        let is_plain_transfer = matches!(
            site.intrinsic_name(),
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline"
        ) && !site.is_volatile_transfer(context.function.body);
        let is_asm = site.callee.is_none() && site.intrinsic.is_none();
        is_plain_transfer
            || site.memory() == MemoryEffects::NONE
                && !attributes.may_have(Attr::Convergent)
                && !is_asm
    }
}

impl Context<'_> {
    /// Why an instruction may synchronise with another thread, if it may.
    pub fn synchronisation(&self, id: InstId) -> Option<Blocker> {
        let instruction = &self.function.body[id];
        let is_single_threaded = || {
            instruction
                .access()
                .and_then(|access| access.scope)
                .is_some_and(|scope| scope.as_str() == "singlethread")
        };
        let is_volatile_call = || {
            self.function
                .call_site(instruction)
                .is_some_and(|site| site.is_volatile_transfer(self.function.body))
        };
        let phrase = match instruction.opcode {
            _ if instruction.is_volatile() || is_volatile_call() => "makes a volatile access",
            Opcode::Fence if is_single_threaded() => return None,
            Opcode::Fence => "has a fence",
            _ if instruction.ordering() > Some(Ordering::Unordered) => {
                "makes an ordered atomic access"
            }
            opcode if opcode.is_parallel() => "starts or ends a parallel task",
            _ => return self.call_blocker::<NoSync>(id),
        };
        Some(Blocker::new(instruction.opcode_span, phrase))
    }
}
