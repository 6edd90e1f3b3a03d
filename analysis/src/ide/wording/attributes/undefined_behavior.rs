//! The undefined behaviour that an instruction is warned about.

use crate::attributor::Context;
use crate::diagnostic::Finding;
use crate::ide::wording::{Explanation, Position, Status};
use crate::lint;

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    const MOST_SHOWN: usize = 3;
    let span = match position {
        Position::Function => context.function.header.span,
        Position::Instruction(id) => context.function.body[id].span,
        Position::Block(_) | Position::Value { .. } => return Vec::new(),
    };
    let inside = lint::undefined_behavior(context).into_iter().filter(|it| span.contains(it.span));
    let row = |finding: Finding| {
        Explanation::new("AAUndefinedBehavior", Status::Known, finding.message)
            .at(context, finding.span)
    };
    inside.take(MOST_SHOWN).map(row).collect()
}
