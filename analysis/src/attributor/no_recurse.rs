//! `AANoRecurse`: the function is on no cycle of calls.
//!
//! Going up the call graph, that holds if it does of every callee. Going down, it holds of a
//! function whose callers are all known and have it.

use super::blocker::{Blocker, Cause};
use super::context::{Context, Direction};
use super::function_property::{FunctionProperty, Holds};
use crate::ir::{Attr, CallSite};

pub struct NoRecurse;

impl FunctionProperty for NoRecurse {
    const ATTRIBUTE: Attr = Attr::NoRecurse;
    const IS_INDUCTIVE: bool = false;
    const PASSES: &'static [Direction] = &[Direction::BottomUp, Direction::TopDown];

    fn blocker(context: &Context<'_>) -> Option<Blocker> {
        if context.function.attributes().has(Attr::NoRecurse) {
            return None;
        }
        if !context.is_top_down() {
            return context.live_instructions().find_map(|(id, call)| {
                if context.function.body.callee(call) == Some(context.name()) {
                    return Some(Blocker::At(id, Cause::CallsItself));
                }
                context.call_blocker::<Self>(id)
            });
        }
        let blocker = context.get::<Holds<Self>>().blocker?;
        let callers = context.callers::<Holds<Self>>().unwrap_or_default();
        let is_proven =
            !callers.is_empty() && callers.iter().all(|(_, caller)| caller.blocker.is_none());
        (!is_proven).then_some(blocker)
    }

    /// A declaration that never calls back into this module cannot close a cycle.
    fn is_implied(_: &Context<'_>, site: &CallSite<'_>) -> bool {
        let is_declaration =
            site.intrinsic.is_some() || site.callee.is_some_and(|callee| callee.body.is_none());
        is_declaration && site.attributes().has(Attr::NoCallback)
    }
}
