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
use super::target::{Cursor, Target};
use super::{Markup, Snapshot, Text, debug_info};
use crate::cancel::{Cancel, Cancelled};
use crate::ir::{Entity, Value};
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
        if let Some(instruction) = cursor.body().zip(cursor.instruction).map(|(body, id)| &body[id])
        {
            markup.section(similar::explain(
                cursor.unit,
                cursor.item,
                instruction.opcode_span,
                cancel,
            )?);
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

fn describe(cursor: &Cursor) -> Option<Markup> {
    match cursor.target {
        Target::Value(value) => describe_value(cursor, value),
        Target::Block(_) | Target::BlockOf(..) => None,
        Target::Instruction(id) => {
            let body = cursor.body()?;
            let mut markup = types::selection(cursor.module(), body, &body[id]).unwrap_or_default();
            markup.section(words::describe(cursor).unwrap_or_default());
            Some(markup)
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
    markup.parts.extend(debug_info::describe_value(module, body, value).parts);
    Some(markup)
}
