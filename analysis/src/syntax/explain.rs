//! Words a syntax error: what was found, and what could have stood there.

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::parser::FirstError;
use crate::diagnostic::{Code, Finding};
use crate::source::{Edit, Opcode, Span, Token, TokenKind, Tokens};

const TYPE_WORDS: [&str; 9] =
    ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128", "x86_amx", "token"];
const LITERALS: [&str; 7] = ["true", "false", "null", "none", "undef", "poison", "zeroinitializer"];
const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/// What LLVM's printer writes for a part that a front end left out.
const PRINTER_MARKERS: [(&str, &str); 3] = [
    (
        "<badref>",
        "a value or block that was never inserted into a function, or was removed from it",
    ),
    ("<null operand!>", "an operand that is a null pointer: the front end never set it"),
    ("<temporary!>", "a temporary metadata node that was never replaced"),
];

pub fn explain(text: &str, piece: Span, error: &FirstError) -> Finding {
    let tokens = || Tokens::starting_at(&text[..piece.end as usize], piece.start as usize).code();
    if let Some(finding) = printer_marker(text, piece) {
        return finding;
    }
    if let Some(open) = tokens().find(|token| token.kind == TokenKind::OpenString) {
        return Finding::new(Code::Syntax, open.span, "a string on this line has no closing quote");
    }
    let fits = |token: &Token<'_>| token.span.end as usize <= error.offset;
    let before = tokens().take_while(fits).last();
    let found = tokens().find(|token| !fits(token));
    let expected = Expected { symbols: &error.expected, before };

    if let Some(finding) = misread_word(tokens().take_while(fits), found, &expected) {
        return finding;
    }
    let Some(found) = found else {
        let last = before.map_or(piece, |token| token.span);
        let after = shorten(&text[last.range()]);
        let message = format!("expected {} after `{after}`", expected.describe());
        return Finding::new(Code::Syntax, last, message);
    };
    let shown = shorten(found.text);
    let message = match found.text {
        "void" if expected.has("primitive_type") => {
            "`void` can only be a function's result type".to_owned()
        }
        "*" if before.is_some_and(|token| token.is_word("void")) => {
            "there are no pointers to `void`; write `ptr`".to_owned()
        }
        _ if before.is_none() && found.kind == TokenKind::Word => {
            format!("`{shown}` is not an instruction, and starts no definition")
        }
        _ if before.is_none() => format!("no instruction or definition starts with `{shown}`"),
        _ => format!("expected {}, found `{shown}`", expected.describe()),
    };
    let mut finding = Finding::new(Code::Syntax, found.span, message);
    if found.kind == TokenKind::Word {
        finding.suggest(found.text, expected.words());
    }
    if let Some(before) = before
        && finding.fixes.is_empty()
        && expected.describe() == "`,`"
        && !matches!(found.kind, TokenKind::Punctuation(_))
    {
        finding.fix("Insert `,`", vec![Edit::insert(before.span.end, ",")]);
    }
    finding
}

fn printer_marker(text: &str, piece: Span) -> Option<Finding> {
    PRINTER_MARKERS.iter().find_map(|(marker, meaning)| {
        let start = piece.start as usize + text[piece.range()].find(marker)?;
        let message = format!("`{marker}` is how LLVM prints {meaning}");
        Some(Finding::new(Code::Syntax, Span::new(start, start + marker.len()), message))
    })
}

/// A misspelt type or value reads as a flag or attribute, so the parser stops one token late.
fn misread_word<'a>(
    fitting: impl Iterator<Item = Token<'a>>,
    found: Option<Token<'_>>,
    expected: &Expected<'_>,
) -> Option<Finding> {
    let word = fitting.last().filter(|token| token.kind == TokenKind::Word)?;
    let is_keyword = word.opens_instruction() || expected.words().any(|known| known == word.text);
    if is_keyword || !expected.has("word") || found.is_some_and(|next| next.kind == TokenKind::Word)
    {
        return None;
    }
    let message = format!("expected {}, found `{}`", expected.describe(), shorten(word.text));
    let mut finding = Finding::new(Code::Syntax, word.span, message);
    finding.suggest(word.text, expected.words());
    (!finding.fixes.is_empty()).then_some(finding)
}

fn shorten(text: &str) -> String {
    const LONGEST: usize = 40;
    let mut shown: String = text.chars().take_while(|c| *c != '\n').take(LONGEST).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    shown
        .chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() })
        .collect()
}

struct Expected<'a> {
    symbols: &'a [&'static str],
    before: Option<Token<'a>>,
}

impl Expected<'_> {
    fn has(&self, symbol: &str) -> bool {
        self.symbols.contains(&symbol)
    }

    /// The words that could stand here.
    fn words(&self) -> impl Iterator<Item = &'static str> {
        let class =
            |symbol, words: &'static [&'static str]| if self.has(symbol) { words } else { &[] };
        let opcodes = Opcode::iter().filter(|_| self.has("opcode")).map(<&str>::from);
        let integers = class("primitive_type", &["i16", "i32", "i64"]);
        let classes = [
            class("primitive_type", &TYPE_WORDS),
            class("literal", &LITERALS),
            class("ordering", &ORDERINGS),
            integers,
        ];
        let keywords = self.symbols.iter().copied().filter(|symbol| KEYWORDS.contains(symbol));
        classes.into_iter().flatten().copied().chain(opcodes).chain(keywords)
    }

    /// A short phrase. Whatever is merely optional here, such as flags, is left out.
    fn describe(&self) -> String {
        if self.has("global") {
            return "`global`, `constant`, `alias` or `ifunc`".to_owned();
        }
        if self.has("metadata_id") && self.has("primitive_type") {
            return if self.has("word") { "a field or its value" } else { "metadata" }.to_owned();
        }
        let is_complete = self.has("end") || self.has("define");
        let whole = [
            ("a type", self.has("primitive_type")),
            ("a value", self.has("literal")),
            ("an instruction", self.has("opcode") && !is_complete),
        ];
        let mut phrases: Vec<String> = Vec::new();
        phrases.extend(whole.iter().find(|(_, fits)| *fits).map(|(phrase, _)| phrase.to_string()));
        if phrases.is_empty() && !is_complete {
            phrases.extend(
                TOKEN_PHRASES
                    .iter()
                    .filter(|(symbol, _)| self.has(symbol))
                    .map(|(_, phrase)| phrase.to_string()),
            );
            let keywords = KEYWORDS.iter().filter(|word| self.has(word) && !self.has("word"));
            phrases.extend(
                keywords.filter(|word| **word != "addrspace").map(|word| format!("`{word}`")),
            );
        }
        // After a type, `(` and `*` could go on with the type, which is rarely what is missing.
        let opens_list = |mark: &str| {
            matches!(mark, "(" | "[" | "{")
                && (self.has("*") && mark == "(" || !whole.iter().all(|(_, fits)| !fits))
        };
        let marks = ["=", ",", "(", "[", "{", ")", "]", "}", ">"]
            .into_iter()
            .filter(|mark| self.has(mark) && !opens_list(mark));
        let after_whole = |mark: &&str| !is_complete || *mark == ",";
        let wants_only_value = phrases.first().is_some_and(|phrase| phrase == "a value");
        phrases.extend(
            marks.filter(after_whole).filter(|_| !wants_only_value).map(|mark| format!("`{mark}`")),
        );
        if is_complete && self.before.is_some() {
            phrases.push("the end of the line".to_owned());
        }
        match phrases.split_last() {
            None => "something else".to_owned(),
            Some((only, [])) => only.clone(),
            Some((last, others)) => format!("{} or {last}", others.iter().format(", ")),
        }
    }
}

const TOKEN_PHRASES: [(&str, &str); 10] = [
    ("local_name", "a `%` name"),
    ("global_name", "an `@` name"),
    ("comdat_name", "a `$` name"),
    ("integer", "an integer"),
    ("string", "a string"),
    ("ordering", "an ordering such as `seq_cst`"),
    ("metadata_id", "a metadata node"),
    ("metadata_name", "an attachment such as `!dbg`"),
    ("field_name", "a field"),
    ("ellipsis", "`...`"),
];

/// The grammar's keywords that are worth naming in a message or offering for a slip.
const KEYWORDS: [&str; 33] = [
    "define",
    "declare",
    "attributes",
    "global",
    "constant",
    "external",
    "alias",
    "type",
    "opaque",
    "comdat",
    "section",
    "personality",
    "datalayout",
    "triple",
    "distinct",
    "addrspace",
    "align",
    "void",
    "ptr",
    "label",
    "metadata",
    "x",
    "to",
    "unwind",
    "within",
    "from",
    "caller",
    "cleanup",
    "catch",
    "filter",
    "tail",
    "syncscope",
    "blockaddress",
];
