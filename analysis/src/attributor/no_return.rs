//! `AANoReturn`: no `ret` can be reached. The exploration finds that out.

use super::explanation::Blocker;
use super::function_property::FunctionProperty;
use super::{Context, Exploration};
use crate::ir::Attr;

pub struct NoReturn;

impl FunctionProperty for NoReturn {
    const NAME: &'static str = "AANoReturn";
    const ATTRIBUTE: Attr = Attr::NoReturn;
    const PROVEN: &'static str = "no `ret` can be reached";
    const IS_EXPLORED: bool = true;

    fn blocker(context: &Context<'_>) -> Option<Blocker> {
        let exploration = context.get::<Exploration>();
        let ret = exploration.explored.returns_at?;
        Some(Blocker::new(context.function.body[ret].opcode_span, "may reach a `ret`"))
    }
}
