//! What may come next outside a body, and in the parentheses of attributes and metadata nodes.

use strum::IntoEnumIterator;

use super::CompletionKind as Kind;
use super::offers::Offers;
use crate::ide::docs::Topic;
use crate::ide::statement::Statement;
use crate::ir::{
    CallingConvention, ComdatSelection, DebugKind, FieldKind, Form, Linkage, MemoryLocation,
    Positions, Qualifier,
};
use crate::source::{ItemKind, TokenKind};

pub(super) fn complete(statement: &Statement, offers: &mut Offers) {
    let Some(first) = statement.tokens.first() else {
        let starts = [
            "define",
            "declare",
            "attributes",
            "source_filename",
            "target datalayout",
            "target triple",
        ];
        return offers.words(Topic::Keyword, starts);
    };
    let has = |word| statement.tokens.iter().any(|token| token.is_word(word));
    match (first.kind, first.text) {
        _ if offers.typed.starts_with('$') => offers.symbols(Kind::Constant, ItemKind::Comdat),
        (TokenKind::Metadata, _) => node_kinds(offers),
        (TokenKind::Word, "attributes") => offers.attributes(Positions::FUNCTION),
        (TokenKind::Word, "target") => offers.words(Topic::Keyword, ["datalayout", "triple"]),
        (TokenKind::Word, "define" | "declare") => function_header(statement, offers),
        (TokenKind::Comdat, _) if has("comdat") => {
            offers.words(Topic::Keyword, ComdatSelection::iter().map(<&str>::from));
        }
        (TokenKind::Comdat, _) => offers.words(Topic::Keyword, ["comdat"]),
        (TokenKind::Local, _) if has("type") => offers.types(),
        (TokenKind::Local, _) => offers.words(Topic::Keyword, ["type"]),
        (TokenKind::Global, _) if offers.typed.starts_with('@') => offers.globals(),
        (TokenKind::Global, _) if statement.levels.len() == 1 && statement.level().commas > 0 => {
            offers.words(Topic::Keyword, ["align", "section", "comdat", "partition", "code_model"]);
        }
        (TokenKind::Global, _) if ["global", "constant", "alias", "ifunc"].into_iter().any(has) => {
            offers.types();
            offers.words(Topic::Keyword, ["zeroinitializer", "null", "poison"]);
        }
        (TokenKind::Global, _) => {
            offers.words(Topic::Keyword, ["global", "constant", "alias", "ifunc"]);
            qualifiers(offers);
        }
        _ => {}
    }
}

fn function_header(statement: &Statement, offers: &mut Offers) {
    if statement.levels.len() > 1 {
        if statement.level().part == statement.tokens.len() {
            offers.types();
        } else {
            offers.attributes(Positions::PARAMETER);
        }
    } else if statement.tokens.iter().any(|token| token.kind == TokenKind::Global) {
        offers.attributes(Positions::FUNCTION);
        if offers.reads(Form::PrefAlign.releases()) {
            offers.words(Topic::Keyword, ["prefalign"]);
        }
        offers.words(
            Topic::Keyword,
            ["unnamed_addr", "local_unnamed_addr", "section", "comdat", "gc", "personality"],
        );
    } else if offers.typed.starts_with('@') {
        if statement.tokens[0].is_word("declare") {
            offers.intrinsics();
        }
    } else {
        offers.types();
        qualifiers(offers);
        offers.attributes(Positions::RESULT);
        offers.words(Topic::Keyword, CallingConvention::WORDS.map(|(word, _)| word));
    }
}

fn qualifiers(offers: &mut Offers) {
    offers.words(Topic::Keyword, Linkage::iter());
    offers.words(Topic::Keyword, Qualifier::iter().filter(|word| *word != Qualifier::Linkage));
}

pub(super) fn node_kinds(offers: &mut Offers) {
    for kind in DebugKind::iter() {
        if let Some(item) = offers.add(Kind::Type, format!("!{}", kind.name())) {
            item.detail = Some(kind.summary().to_owned());
        }
    }
}

/// Returns `None` unless the innermost parentheses are those of a node or a known attribute.
pub(super) fn inside_parentheses(statement: &Statement, offers: &mut Offers) -> Option<()> {
    let level = statement.level();
    let head = statement.head(level)?.text;
    let part = &statement.tokens[level.part..];
    match head {
        "memory" => {
            offers.words(Topic::Flag, ["none", "read", "write", "readwrite"]);
            if part.is_empty() {
                let named = MemoryLocation::iter()
                    .filter(|it| *it != MemoryLocation::Other && offers.reads(it.releases()));
                let locations: Vec<String> = named.map(|location| format!("{location}:")).collect();
                offers.words(Topic::Flag, locations);
            }
        }
        "denormal_fpenv" => {
            offers
                .words(Topic::Flag, ["ieee", "preservesign", "positivezero", "dynamic", "float:"]);
        }
        "captures" => {
            let words =
                ["none", "address", "address_is_null", "provenance", "read_provenance", "ret:"];
            offers.words(Topic::Flag, words);
        }
        "byval" | "byref" | "sret" | "elementtype" | "inalloca" | "preallocated" | "range" => {
            offers.types()
        }
        _ => {
            let kind: DebugKind = head.strip_prefix('!')?.parse().ok()?;
            match part.first().and_then(|name| kind.field(name.text.strip_suffix(':')?)) {
                Some(field) => field_value(field.kind, offers),
                None => {
                    let written = &statement.tokens[level.bracket?..];
                    let names = kind.fields().iter().map(|field| format!("{}:", field.name));
                    for name in names.filter(|name| written.iter().all(|token| token.text != name))
                    {
                        offers.add(Kind::Field, name);
                    }
                }
            }
        }
    }
    Some(())
}

fn field_value(kind: FieldKind, offers: &mut Offers) {
    match kind {
        FieldKind::Bool => offers.words(Topic::Keyword, ["true", "false"]),
        FieldKind::Constant(family) | FieldKind::Flags(family) => {
            family.constants().iter().for_each(|row| _ = offers.add(Kind::Constant, row.name));
        }
        _ => {}
    }
}
