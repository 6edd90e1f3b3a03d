//! `AANoUnwind`: no exception can leave the function. The exploration finds that out.

use super::blocker::{Blocker, Cause};
use super::context::Context;
use super::exploration::Exploration;
use super::function_property::FunctionProperty;
use crate::ir::{Attr, Opcode};

pub struct NoUnwind;

impl FunctionProperty for NoUnwind {
    const ATTRIBUTE: Attr = Attr::NoUnwind;

    fn blocker(context: &Context<'_>) -> Option<Blocker> {
        let body = context.function.body;
        let id = context.get::<Exploration>().explored.unwinds_at?;
        let cause = match body[id].opcode {
            Opcode::LandingPad | Opcode::CleanupPad | Opcode::CatchSwitch => Cause::PartialHandler,
            Opcode::Resume | Opcode::CleanupRet => Cause::PassesExceptionOn,
            _ => Cause::Call,
        };
        Some(Blocker::At(id, cause))
    }
}
