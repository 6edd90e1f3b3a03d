//! The hover of a keyword, flag, attribute, literal, or kind or field of metadata.

use dashu_int::IBig;

use super::types;
use crate::ide::docs::{Doc, Topic, integer_width};
use crate::ide::target::{Cursor, Target};
use crate::ide::{Markup, Text};
use crate::ir::{CallingConvention, DebugKind, FloatKind, Opcode, Type, signed};

pub(super) fn describe(cursor: &Cursor) -> Option<Markup> {
    let word = cursor.text();
    if cursor.module().source().text().get_byte(cursor.range().end) == Some(b':') {
        return None;
    }
    let Some(doc) = find(cursor, &word) else { return describe_literal(cursor, &word) };
    let mut markup = Markup::default();
    let ty = match &*word {
        "ptr" => types::written(cursor),
        _ => integer_width(&word)
            .map(Type::integer)
            .or(word.parse::<FloatKind>().ok().map(Type::float)),
    };
    markup.paragraph(match ty {
        Some(ty) => types::heading(cursor.module(), ty),
        None => Text::new().code(&word),
    });
    markup.parts.extend(doc.markup().parts);
    Some(markup)
}

fn find(cursor: &Cursor, word: &str) -> Option<Doc> {
    use Topic::*;
    let opcode = cursor.instruction.and_then(|id| Some(cursor.body()?[id].opcode));
    let topics: &[Topic] = match opcode {
        _ if matches!(cursor.target, Target::Instruction(_)) => &[Instruction],
        Some(Opcode::FCmp) => &[FCmp, Flag, Keyword],
        Some(Opcode::AtomicRmw) => &[AtomicRmw, Flag, Attribute, Keyword],
        Some(_) => &[Flag, Attribute, Keyword],
        None => &[Keyword, Attribute, Flag],
    };
    let mut topics = topics.iter().chain(&[Type, Instruction, ICmp, Attachment]);
    topics.find_map(|topic| topic.find(word)).or_else(|| {
        let kind = word.strip_prefix('!').and_then(|kind| kind.parse::<DebugKind>().ok());
        let (text, anchor) = match kind {
            Some(kind) => (kind.summary(), "specialized-metadata"),
            None if integer_width(word).is_some() => (
                "An integer. It has no sign of its own: each instruction says how it is read.",
                "t-integer",
            ),
            None => {
                CallingConvention::from_word(word)?;
                ("A calling convention. A call must use the same one as its callee.", "callingconv")
            }
        };
        Some(Doc { text, anchor: Some(anchor) })
    })
}

/// An integer in its other readings, or the value of a floating-point number in hexadecimal.
fn describe_literal(cursor: &Cursor, word: &str) -> Option<Markup> {
    let mut markup = Markup::default();
    if let Some(bits) = word.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok()) {
        markup.paragraph(
            Text::new().code(word).plain(" is ").code(format!("{:?}", f64::from_bits(bits))),
        );
        return Some(markup);
    }
    let body = cursor.body()?;
    let operand = body[cursor.instruction?].operands.iter().find(|it| it.span == cursor.span)?;
    let bits = operand.ty.integer_bits().filter(|bits| (2..=128).contains(bits))?;
    let unsigned = body.constant(operand.value)?.as_unsigned()?;
    let mut text = Text::new()
        .code(format!("{} {word}", operand.ty))
        .plain(" is ")
        .code(format!("{unsigned:#x}"));
    if signed(unsigned, bits) < IBig::ZERO {
        text = text
            .plain(": ")
            .code(signed(unsigned, bits))
            .plain(" signed, ")
            .code(unsigned)
            .plain(" unsigned");
    }
    markup.paragraph(text);
    Some(markup)
}
