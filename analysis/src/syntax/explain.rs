//! Words a syntax error: what was found, and what could have stood there.

use super::expected::Expected;
use super::parser::FirstError;
use crate::diagnostic::{Code, Finding};
use crate::source::{Edit, Span, Token, TokenKind, Tokens};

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
    let expected =
        Expected::new(&text[piece.start as usize..error.offset.min(piece.end as usize)], error);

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
        "`" if text[found.span.start as usize..].starts_with("```") => {
            "this is the fence of a Markdown code block, not IR".to_owned()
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
        && expected.wants_only_comma()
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
