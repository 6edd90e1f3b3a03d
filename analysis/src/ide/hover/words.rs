//! The hover of a keyword, flag, attribute, literal, or kind or field of metadata.

use dashu_int::IBig;

use super::types;
use crate::ide::docs::{Doc, Topic, byte_width, integer_width};
use crate::ide::target::{Cursor, Target};
use crate::ide::{Markup, Text};
use crate::ir::{
    CallingConvention, DebugKind, FloatKind, FloatLiteral, Opcode, Type, TypeKind, signed,
};
use crate::source::Tokens;

pub(super) fn describe(cursor: &Cursor) -> Option<Markup> {
    let word = cursor.text();
    if cursor.module().source().text().get_byte(cursor.range().end) == Some(b':') {
        return None;
    }
    let Some(doc) = find(cursor, &word) else { return describe_literal(cursor, &word) };
    let mut markup = Markup::default();
    let ty = match &*word {
        "ptr" => types::written(cursor),
        _ => primitive_type(&word),
    };
    markup.paragraph(match ty {
        Some(ty) => types::heading(cursor.module(), ty),
        None => Text::new().code(&word),
    });
    markup.parts.extend(doc.markup().parts);
    Some(markup)
}

fn primitive_type(word: &str) -> Option<Type> {
    if let Some(bits) = byte_width(word) {
        return Some(Type::new(TypeKind::Byte(bits)));
    }
    integer_width(word).map(Type::integer).or(word.parse().ok().map(Type::float))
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
            None if byte_width(word).is_some() => (
"Raw bits of memory. Each may be poison by itself, or part of a pointer with its provenance.", "t-byte"),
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

fn describe_literal(cursor: &Cursor, word: &str) -> Option<Markup> {
    describe_integer(cursor, word).or_else(|| describe_float(cursor, word))
}

/// The value of a number that is written in bits, or the bits of one that is not.
fn describe_float(cursor: &Cursor, word: &str) -> Option<Markup> {
    let text = cursor.module().source().text();
    let is_number = word.starts_with(|first: char| first.is_ascii_digit() || "+-".contains(first))
        || word.starts_with("f0x");
    if !is_number || word.parse::<IBig>().is_ok() {
        return None;
    }
    // A literal has the last floating-point type that its line names before it.
    let start = text.byte_to_char(cursor.range().start);
    let line = text.line_to_char(text.char_to_line(start));
    let before = text.slice(line..start).to_string();
    let kind: FloatKind =
        Tokens::new(&before).code().filter_map(|it| it.text.parse().ok()).last()?;
    let bits = FloatLiteral::parse(word, kind).ok()?.bits;
    let digits = kind.bits() as usize / 4;
    let mut markup = Markup::default();
    markup.paragraph(
        Text::new()
            .code(format!("{} {word}", Type::float(kind)))
            .plain(" is ")
            .code(FloatLiteral::in_decimal(bits, kind))
            .plain(", with the bits ")
            .code(format!("0x{bits:0digits$X}")),
    );
    Some(markup)
}

/// An integer in its other readings.
fn describe_integer(cursor: &Cursor, word: &str) -> Option<Markup> {
    let mut markup = Markup::default();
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
