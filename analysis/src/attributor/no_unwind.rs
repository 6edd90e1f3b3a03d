//! `AANoUnwind`: no exception can leave the function. The exploration finds that out.

use super::explanation::Blocker;
use super::function_property::FunctionProperty;
use super::{Context, Exploration};
use crate::ir::{Attr, Opcode};

pub struct NoUnwind;

impl FunctionProperty for NoUnwind {
    const NAME: &'static str = "AANoUnwind";
    const ATTRIBUTE: Attr = Attr::NoUnwind;
    const PROVEN: &'static str = "nothing in it can unwind";
    const IS_EXPLORED: bool = true;

    fn blocker(context: &Context<'_>) -> Option<Blocker> {
        let body = context.function.body;
        let id = context.get::<Exploration>().explored.unwinds_at?;
        Some(match body[id].opcode {
            Opcode::LandingPad | Opcode::CleanupPad | Opcode::CatchSwitch => Blocker::new(
                body[id].opcode_span,
                "has a handler that does not catch every exception",
            ),
            Opcode::Resume | Opcode::CleanupRet => {
                Blocker::new(body[id].opcode_span, "passes an exception on")
            }
            _ => Blocker::call(context, id),
        })
    }
}
