//! Edits to whole lines of an item's text, which leave its check lines and its layout alone.

use crate::ir::Block;
use crate::lit::Directives;
use crate::source::{Edit, Span, Token, TokenKind, Tokens};

pub(super) const PREDS: &str = "; preds = ";

/// The white space before `offset`, if nothing else precedes it on its line.
pub(super) fn indent_at(text: &str, offset: u32) -> Option<&str> {
    let before = &text[..offset as usize];
    let code = before.trim_end_matches([' ', '\t']);
    (code.is_empty() || code.ends_with('\n')).then(|| &before[code.len()..])
}

/// What follows `offset` up to and including the line end, unless there is more code in it.
fn rest_of_line(text: &str, offset: u32) -> Option<&str> {
    let rest = &text[offset as usize..];
    let code = rest.trim_start_matches([' ', '\t']);
    if !code.is_empty() && !code.starts_with([';', '\r', '\n']) {
        return None;
    }
    Some(rest.split_inclusive('\n').next().unwrap_or_default())
}

/// The end of the comment that follows `offset` on its line, or else `offset`.
pub(super) fn end_of_line(text: &str, offset: u32) -> u32 {
    offset + rest_of_line(text, offset).map_or(0, |rest| rest.trim_end().len() as u32)
}

pub(super) fn comments(text: &str, span: Span) -> impl Iterator<Item = Token<'_>> {
    let tokens = Tokens::starting_at(&text[..span.end as usize], span.start as usize);
    tokens.filter(|token| token.kind == TokenKind::Comment)
}

/// The directives in a span, each as a whole line. One that follows code gets `indent`.
pub(super) fn directive_lines(
    text: &str,
    span: Span,
    indent: &str,
    directives: &Directives,
) -> String {
    let kept = comments(text, span).filter(|comment| directives.is_directive(comment.text));
    let line = |comment: Token<'_>| {
        format!("{}{}\n", indent_at(text, comment.span.start).unwrap_or(indent), comment.text)
    };
    kept.map(line).collect()
}

/// Puts whole lines after the statement that ends at `offset`, and after its comment.
pub(super) fn insert_after(text: &str, offset: u32, lines: &str) -> Edit {
    match rest_of_line(text, offset).filter(|rest| rest.ends_with('\n')) {
        Some(rest) => Edit::insert(offset + rest.len() as u32, lines),
        None => Edit::insert(offset, format!("\n{lines}")),
    }
}

/// Deletes some statements with their lines and comments. Directives among those stay.
pub(super) fn delete(text: &str, span: Span, directives: &Directives) -> Edit {
    let (Some(indent), Some(rest)) = (indent_at(text, span.start), rest_of_line(text, span.end))
    else {
        let kept = directive_lines(text, span, "", directives);
        return Edit::replace(span, if kept.is_empty() { kept } else { format!("\n{kept}") });
    };
    let lines = Span::new(span.start as usize - indent.len(), span.end as usize + rest.len());
    Edit::replace(lines, directive_lines(text, lines, indent, directives))
}

/// Deletes the empty line above `offset`, which sets a block apart.
pub(super) fn delete_gap_before(text: &str, offset: u32) -> Option<Edit> {
    let line_start = offset as usize - indent_at(text, offset)?.len();
    let above = text[..line_start].split_inclusive('\n').next_back()?;
    above.trim().is_empty().then(|| Edit::delete(Span::new(line_start - above.len(), line_start)))
}

/// A span with the spaces before it.
pub(super) fn with_space(text: &str, span: Span) -> Span {
    Span::new(text[..span.start as usize].trim_end_matches(' ').len(), span.end as usize)
}

/// The list in the `; preds = %a, %b` comment after a block's label.
pub fn preds_list(text: &str, block: &Block) -> Option<Span> {
    if block.name_span.is_empty() {
        return None;
    }
    let label_end = block.name_span.end as usize + 1;
    let line = text.get(label_end..)?.lines().next()?;
    let list = line.trim_start().strip_prefix(PREDS)?;
    let start = label_end + line.len() - list.len();
    let names = list.split(" ;").next().unwrap_or(list);
    Some(Span::new(start, start + names.trim_end().len()))
}

/// A span of text with some edits applied. Of two that overlap, the wider wins.
pub(super) fn edited(text: &str, span: Span, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| {
        (edit.span.start, !edit.span.is_empty(), std::cmp::Reverse(edit.span.end))
    });
    let (mut result, mut done) = (String::new(), span.start);
    for edit in edits {
        if edit.span.start >= done {
            result += &text[done as usize..edit.span.start as usize];
            result += &edit.text;
            done = edit.span.end;
        }
    }
    result + &text[done as usize..span.end as usize]
}
