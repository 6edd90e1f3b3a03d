//! `AANoFree`: the function frees no memory that existed before it was called.

use super::blocker::Blocker;
use super::context::Context;
use super::function_property::FunctionProperty;
use crate::ir::{Attr, CallSite};

pub struct NoFree;

impl FunctionProperty for NoFree {
    const ATTRIBUTE: Attr = Attr::NoFree;

    fn blocker(context: &Context<'_>) -> Option<Blocker> {
        context.live_instructions().find_map(|(id, _)| context.call_blocker::<Self>(id))
    }

    fn is_implied(context: &Context<'_>, site: &CallSite<'_>) -> bool {
        !context.effects_of_call(site).may_free()
    }
}
