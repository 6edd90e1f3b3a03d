//! `AAWillReturn`: every call of the function comes back, by returning or by unwinding.
//!
//! It is never assumed of a recursive call, and every live cycle needs a proof of its own.

use super::blocker::{Blocker, Cause};
use super::context::Context;
use super::exploration::Exploration;
use super::function_property::{FunctionProperty, Holds};
use super::loop_verdicts::LoopVerdicts;
use super::memory::Memory;
use super::no_sync::NoSync;
use super::solver::Kind;
use crate::flow::LoopId;
use crate::ir::{Attr, BlockId, CallSite, InstId, Instruction, MemoryLocation, ModRef};
use crate::loops::Termination;

pub struct WillReturn;

impl FunctionProperty for WillReturn {
    const ATTRIBUTE: Attr = Attr::WillReturn;
    const IS_INDUCTIVE: bool = false;
    const READS: &'static [Kind] = &[Kind::of::<Memory>(), Kind::of::<Holds<NoSync>>()];

    fn blocker(context: &Context<'_>) -> Option<Blocker> {
        if context.must_return() {
            return None;
        }
        let at_instruction =
            || context.live_instructions().find_map(|(id, _)| instruction_blocker(context, id));
        // A second try at a loop is dear, so it is made only where nothing else is in the way.
        open_cycle(context, Termination::AlwaysEndless, |_| false).or_else(at_instruction).or_else(
            || {
                open_cycle(context, Termination::Unknown, |id| {
                    context.must_end(id) || context.ends(id)
                })
            },
        )
    }
}

fn instruction_blocker(context: &Context<'_>, id: InstId) -> Option<Blocker> {
    let (function, instruction) = (context.function, &context.function.body[id]);
    let effects = function.effects(instruction);
    if effects.is_volatile_write() {
        return Some(Blocker::At(id, Cause::VolatileWrite));
    }
    if effects.may_return_twice() {
        return Some(Blocker::At(id, Cause::ReturnsTwice));
    }
    context.call_blocker::<WillReturn>(id)
}

/// The first live cycle with this verdict, unless it is a loop that `ends` all the same.
fn open_cycle(
    context: &Context<'_>,
    termination: Termination,
    ends: impl Fn(LoopId) -> bool,
) -> Option<Blocker> {
    let (function, exploration) = (context.function, context.get::<Exploration>());
    let (header, _) = context.get::<LoopVerdicts>().all(function).find(|(header, verdict)| {
        exploration.is_block_live(*header)
            && verdict.termination == termination
            && (verdict.is_irreducible
                || !function.flow.loops().headed_by(*header).is_some_and(&ends))
    })?;
    Some(Blocker::Cycle(header))
}

impl Context<'_> {
    /// Whether the function has no way to affect anything, so that it would break `mustprogress` by
    /// running for ever. An atomic access is such a way, and a callee may spin unless it promises not to.
    fn must_return(&self) -> bool {
        let (function, memory) = (self.function, self.get::<Memory>());
        if !function.attributes().has(Attr::MustProgress)
            || memory.effects.access().contains(ModRef::WRITE)
            || memory.has_atomic
        {
            return false;
        }
        let makes_progress = |site: CallSite<'_>| {
            let is_itself = site.callee.is_some_and(|callee| callee.global.name == self.name());
            let is_opaque = self.callee::<Memory>(&site).is_none();
            self.call_has::<WillReturn>(&site)
                || (is_itself || is_opaque) && site.attributes().has(Attr::MustProgress)
        };
        self.live_instructions()
            .filter_map(|(_, call)| function.call_site(call))
            .all(makes_progress)
    }

    /// Whether it would break `mustprogress` for a loop to run for ever.
    pub fn must_end(&self, id: LoopId) -> bool {
        let function = self.function;
        let loops = function.flow.loops();
        let is_marked = |&latch: &BlockId| {
            function.body.terminator(latch).is_some_and(|it| function.module.must_progress(it))
        };
        let has_effect = |(id, instruction): (InstId, &Instruction)| {
            let site = function.call_site(instruction);
            let calls_out = site.is_some_and(|site| !self.is_harmless(&site));
            calls_out || self.is_atomic(instruction) || self.synchronisation(id).is_some()
        };
        (function.attributes().has(Attr::MustProgress) || loops.latches(id).iter().all(is_marked))
            && !loops
                .blocks(id)
                .iter()
                .flat_map(|&block| function.body.instructions_of(block))
                .any(has_effect)
    }

    /// Whether a call comes back, and can do no input or output: it touches only its arguments.
    fn is_harmless(&self, site: &CallSite<'_>) -> bool {
        let beyond_arguments = self.effects_of(site).with(MemoryLocation::ArgMem, ModRef::empty());
        !beyond_arguments.access().contains(ModRef::WRITE) && self.call_has::<WillReturn>(site)
    }
}
