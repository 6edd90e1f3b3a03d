//! Hover: what the thing under the cursor is, and then what the analyses know about it.

mod data_layout;
mod excerpt;
mod symbols;
mod types;
mod words;

use std::ops::Range;

use self::excerpt::{quote, shorten};
use super::explain::explain;
use super::similar;
use super::snapshot::Unit;
use super::target::{Cursor, Target};
use super::{Markup, Snapshot, Text, debug_info};
use crate::cancel::{Cancel, Cancelled};
use crate::ir::{Entity, Value};
use crate::lit;
use crate::source::{TokenKind, Tokens};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hover {
    pub range: Range<usize>,
    pub markup: Markup,
}

impl Snapshot {
    pub fn hover(&self, offset: usize, cancel: &Cancel) -> Result<Option<Hover>, Cancelled> {
        cancel.check()?;
        let Some(cursor) = self.cursor(offset) else { return Ok(None) };
        let mut markup = describe(&cursor).unwrap_or_default();
        markup.section(explain(&cursor, cancel)?);
        if is_instruction_itself(&cursor) {
            let provenance = self.provenance(offset, cancel)?;
            markup.section(provenance.map(|it| it.markup()).unwrap_or_default());
        }
        markup.section(background(&cursor).unwrap_or_default());
        if let Some(instruction) = cursor.body().zip(cursor.instruction).map(|(body, id)| &body[id])
        {
            markup.section(similar::explain(
                cursor.unit,
                cursor.item,
                instruction.opcode_span,
                cancel,
            )?);
            if is_still_searched(cursor.unit) {
                markup.paragraph("The search for similar regions has not finished.");
            }
        }
        Ok((!markup.is_empty()).then(|| Hover { range: cursor.range(), markup }))
    }

    /// The place that best stands for a line: the name that it defines, or else its first token.
    pub fn subject(&self, line: Range<usize>) -> usize {
        let text = self.source.slice(line.clone());
        let mut tokens = Tokens::new(&text).code();
        let first = tokens.next();
        let subject = match first.map(|token| token.text) {
            Some("define" | "declare") => tokens.find(|token| token.kind == TokenKind::Global),
            Some("target") => tokens.find(|token| token.kind == TokenKind::String),
            Some("attributes" | "tail" | "musttail" | "notail") => tokens.next(),
            _ => None,
        };
        line.start + subject.or(first).map_or(0, |token| token.span.start as usize)
    }
}

/// Whether the cursor is on an instruction's opcode or on the name that it defines.
fn is_instruction_itself(cursor: &Cursor) -> bool {
    match cursor.target {
        Target::Instruction(_) => true,
        Target::Value(Value::Instruction(id)) => cursor.instruction == Some(id),
        _ => false,
    }
}

/// Whether the analyses can answer but the search, which a test file never gets, cannot yet.
fn is_still_searched(unit: &Unit) -> bool {
    let is_waiting = unit.is_warm() && !unit.is_small() && !unit.similarity.is_finished();
    is_waiting && !lit::is_test(unit.module().source())
}

fn describe(cursor: &Cursor) -> Option<Markup> {
    match cursor.target {
        Target::Value(value) => describe_value(cursor, value),
        Target::Block(_) | Target::BlockOf(..) => None,
        Target::Instruction(id) => {
            let body = cursor.body()?;
            types::selection(cursor.module(), body, &body[id])
        }
        Target::Symbol(symbol) => symbols::describe(cursor, symbol),
        Target::Word => words::describe(cursor).or_else(|| types::describe_written(cursor)),
        Target::Punctuation => types::describe_written(cursor),
        Target::String => match cursor.module().entity(cursor.item) {
            Entity::DataLayout(layout) => Some(data_layout::describe(&layout.value)),
            _ => None,
        },
    }
}

/// What would push the facts out of sight: an inlined-at chain, and what an opcode means.
fn background(cursor: &Cursor) -> Option<Markup> {
    let (module, body) = (cursor.module(), cursor.body()?);
    match cursor.target {
        Target::Value(value) => Some(debug_info::describe_value(module, body, value)),
        Target::Instruction(id) => {
            let location = debug_info::location(module, &body[id]);
            let mut markup = words::describe(cursor).unwrap_or_default();
            markup.section(
                location.map(|it| debug_info::describe_node(module, it)).unwrap_or_default(),
            );
            Some(markup)
        }
        _ => None,
    }
}

fn describe_value(cursor: &Cursor, value: Value) -> Option<Markup> {
    let (module, body) = (cursor.module(), cursor.body()?);
    let mut markup = Markup::default();
    let span = match value {
        Value::Argument(id) => {
            module.entity(cursor.item).function()?.parameters.get(id.as_u32() as usize)?.span
        }
        _ => body.definition(value)?.span,
    };
    // At its own line, the definition is already on the screen.
    if !span.contains(cursor.span) {
        markup.listing(quote(module, cursor.item, span));
    }
    let mut heading = Text::new().code(body.spell(value));
    if body.type_of(value).is_known() {
        heading = heading.plain(" is ").code(shorten(&body.type_of(value).to_string()));
    }
    if !span.contains(cursor.span) {
        heading = heading.plain(", from ").line(cursor.place(span).start);
    }
    markup.paragraph(heading);
    if let Some(instruction) = body.definition(value) {
        markup.parts.extend(types::selection(module, body, instruction).unwrap_or_default().parts);
    }
    Some(markup)
}
