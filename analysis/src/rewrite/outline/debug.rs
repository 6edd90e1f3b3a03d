//! Keeps a host's debug records, and its calls of `llvm.dbg.*`, true when regions leave it.
//!
//! The new function has no subprogram, so the notes of a region stay in the host, after the call.
//! One that names a deleted value, or that only some paths ran, says `poison`: "optimised out".

use crate::ir::{Metadata, RecordKind, Value};
use crate::rewrite::copy::edited;
use crate::rewrite::edits::ItemEdits;
use crate::similarity::{Host, Member};
use crate::source::{Edit, Span};

struct Note<'a> {
    span: Span,
    /// Whether it holds wherever it stands, as the address of a variable does.
    is_declaration: bool,
    /// The variable's value or address first, each with its span.
    operands: Vec<(&'a Metadata, Span)>,
}

pub(super) struct Notes<'a> {
    /// In text order.
    notes: Vec<Note<'a>>,
    is_gone: &'a dyn Fn(Value) -> bool,
}

impl<'a> Notes<'a> {
    pub fn new(host: Host<'a>, is_gone: &'a dyn Fn(Value) -> bool) -> Notes<'a> {
        let body = host.body;
        let records = body.records.iter().map(|record| Note {
            span: record.span,
            is_declaration: matches!(record.kind, RecordKind::Declare | RecordKind::DeclareValue),
            operands: record.operands.iter().map(|field| (&field.value, field.span)).collect(),
        });
        let calls = body.instructions.values().filter(|call| {
            call.arguments().iter().any(|argument| matches!(argument.value, Value::Metadata(_)))
        });
        let calls = calls.map(|call| Note {
            span: call.span,
            is_declaration: body.callee(call).is_some_and(|it| it.as_str() == "llvm.dbg.declare"),
            operands: (call.arguments().iter())
                .filter_map(|argument| match argument.value {
                    Value::Metadata(index) => Some((&body.metadata[index as usize], argument.span)),
                    _ => None,
                })
                .collect(),
        });
        // Other calls take only strings once they are in a region, and those calls move.
        let is_note = |note: &Note<'_>| note.operands.iter().any(|(it, _)| it.as_str().is_none());
        let mut notes: Vec<Note<'a>> = records.chain(calls).filter(is_note).collect();
        notes.sort_by_key(|note| note.span);
        Notes { notes, is_gone }
    }

    fn deleted_operands(&self, note: &Note<'_>) -> Vec<Edit> {
        let locals = note.operands.iter().flat_map(|(operand, _)| operand.locals());
        let deleted = locals.filter(|local| (self.is_gone)(local.value));
        deleted.map(|local| Edit::replace(local.span, "poison")).collect()
    }

    /// Mends the notes that stay where they are.
    pub fn forget_deleted(&self, edits: &mut ItemEdits<'_>, stays: impl Fn(u32) -> bool) {
        for note in self.notes.iter().filter(|note| stays(note.span.start)) {
            self.deleted_operands(note).into_iter().for_each(|edit| edits.push(edit));
        }
    }

    /// The lines that follow a region's call.
    pub fn kept_from(&self, text: &str, member: &Member) -> Vec<String> {
        let first = self.notes.partition_point(|note| note.span.start < member.span.start);
        let inside = self.notes[first..].iter().take_while(|it| it.span.end <= member.span.end);
        let is_straight = member.boundary.blocks().count() == 1 && !member.boundary.owns_header;
        let copy = |note: &Note<'_>| {
            let mut edits = self.deleted_operands(note);
            if let Some(&(value, span)) = note.operands.first()
                && !is_straight
                && !note.is_declaration
            {
                edits.extend(value.locals().map(|local| Edit::replace(local.span, "poison")));
                let poison = value.as_constant().map(|it| format!("{} poison", it.ty));
                edits.extend(poison.map(|text| Edit::replace(span, text)));
            }
            let indent = if text[note.span.range()].starts_with('#') { "  " } else { "" };
            format!("{indent}{}", edited(text, note.span, edits))
        };
        inside.map(copy).collect()
    }
}
