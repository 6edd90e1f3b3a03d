//! `AANoReturn`: no `ret` can be reached. The exploration finds that out.

use super::blocker::{Blocker, Cause};
use super::context::Context;
use super::exploration::Exploration;
use super::function_property::FunctionProperty;
use crate::ir::Attr;

pub struct NoReturn;

impl FunctionProperty for NoReturn {
    const ATTRIBUTE: Attr = Attr::NoReturn;

    fn blocker(context: &Context<'_>) -> Option<Blocker> {
        let exploration = context.get::<Exploration>();
        let ret = exploration.explored.returns_at?;
        Some(Blocker::At(ret, Cause::Returns))
    }
}
