//! Code and types, cut to what fits in a hover.

use crate::ir::{ItemId, Module};
use crate::source::Span;

/// The most characters of one line, and the most lines, that a hover quotes.
const WIDEST: usize = 240;
const TALLEST: usize = 8;

/// The start of some code, short enough for a hover.
pub(super) fn quote(module: &Module, item: ItemId, span: Span) -> String {
    let code = module.source().text().byte_slice(span.in_file(module.range_of(item).start));
    let line = |line: ropey::RopeSlice| {
        shorten(line.chars().take(WIDEST + 1).collect::<String>().trim_end())
    };
    let mut lines: Vec<String> = code.lines().take(TALLEST).map(line).collect();
    if code.len_lines() > TALLEST {
        lines.push("  …".to_owned());
    }
    lines.join("\n")
}

pub(super) fn shorten(text: &str) -> String {
    match text.char_indices().nth(WIDEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
