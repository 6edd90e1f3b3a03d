//! The analyses' part of a hover: the facts at a position, with their reasons.

mod flow;
mod summary;

pub(super) use self::summary::summarise;
use super::target::{Cursor, Target};
use super::{Markup, wording};
use crate::attributor::Context;
use crate::cancel::{Cancel, Cancelled};
use crate::ide::wording::Position;
use crate::ir::{ItemId, Value};
use crate::source::Symbol;

pub(super) fn explain(cursor: &Cursor<'_>, cancel: &Cancel) -> Result<Markup, Cancelled> {
    let mut markup = Markup::default();
    let Some((item, position)) = subject(cursor) else { return Ok(markup) };
    let (unit, module) = (cursor.unit, cursor.module());
    if unit.is_warm() {
        match unit.attributor(cancel)?.of(&unit.verified, item) {
            Some(context) => add_rows(&mut markup, &context, position),
            None if position == Position::Function => {
                markup.paragraph(why_not_analysed(cursor, item))
            }
            None => {}
        }
    } else {
        markup.paragraph("The analyses are still running, so what they prove is left out.");
    }
    if let Some((body, facts)) =
        unit.verified.flow(item).filter(|(body, _)| !body.has_unknown_edges)
    {
        // A table of their own, since the facts' rows have one cell.
        let mut table = Markup::default();
        flow::add_rows(&mut table, body, facts, position, module.range_of(item).start);
        markup.section(table);
    }
    Ok(markup)
}

/// The function that the cursor asks about, and the position in it.
fn subject(cursor: &Cursor<'_>) -> Option<(ItemId, Position)> {
    let (item, position) = match cursor.target {
        Target::Value(value) => {
            let user = cursor.instruction.filter(|&id| Value::Instruction(id) != value);
            (cursor.item, Position::Value { value, user })
        }
        Target::Block(block) => (cursor.item, Position::Block(block)),
        Target::BlockOf(item, block) => (item, Position::Block(block)),
        Target::Instruction(id) => (cursor.item, Position::Instruction(id)),
        Target::Symbol(symbol @ Symbol::Global(_)) => {
            (cursor.module().find(symbol)?.item, Position::Function)
        }
        _ => return None,
    };
    cursor.module().entity(item).function()?.body.as_ref().map(|_| (item, position))
}

fn why_not_analysed(cursor: &Cursor<'_>, item: ItemId) -> &'static str {
    match cursor.unit.verified.is_broken(item) {
        true => "It has an error in its header or control flow, so nothing is proven of it.",
        false => "Its body is opaque, as that of a `naked` function or an unsplit coroutine is.",
    }
}

fn add_rows(markup: &mut Markup, context: &Context<'_>, position: Position) {
    if position == Position::Function && !context.is_exact() {
        markup.paragraph(match context.is_broken() {
            true => "It has an error. What follows does not lean on the broken lines, and its callers rely on none of it.",
            false => "The linker may replace this body. What follows holds of this body only, and its callers rely on none of it.",
        });
    }
    let rows = [
        wording::loops::explain(context, position),
        wording::checks::explain(context, position),
        wording::values::explain(context, position),
        wording::memory::explain(context, position),
        wording::attributes::explain(context, position),
        wording::parallel::explain(context, position),
    ];
    let mut rows = rows.concat();
    rows.iter_mut().for_each(|row| row.name_source_variables(context));
    markup.parts.extend(summarise(context.function.module, rows).parts);
}
