//! Indents and spaces the text as LLVM prints it.
//!
//! Only blanks between two tokens of a line, and at its ends, ever change; a blank is removed only
//! beside punctuation. So the tokens stay the same. Comments stay where they are, and so do items
//! with syntax errors.

use std::ops::Range;

use super::Snapshot;
use super::target::{body_of, instruction_at};
use crate::diagnostic::Code;
use crate::ir::{Body, ItemId, Module, Opcode, Operand};
use crate::rewrite::TextEdit;
use crate::source::{Token, TokenKind, Tokens};

/// Where LLVM continues an `invoke`, `callbr` or `landingpad`.
const CONTINUATION: &str = "          ";

impl Snapshot {
    /// The replacements, in text order, that format the lines which start in `range`.
    pub fn format(&self, range: Range<usize>) -> Vec<TextEdit> {
        let mut edits = Vec::new();
        for module in self.modules() {
            for item in module.items() {
                let own = module.range_of(item);
                if own.start <= range.end && range.start <= own.end && is_formatted(module, item) {
                    format_item(module, item, &mut edits);
                }
            }
        }
        edits.retain(|edit| range.start <= edit.range.start && edit.range.end <= range.end);
        edits
    }
}

fn is_formatted(module: &Module, item: ItemId) -> bool {
    let findings = || module.lowered(item).findings.iter();
    !module.item(item).kind.opens_module()
        && !findings().any(|finding| matches!(finding.code, Code::Syntax | Code::Limit))
}

/// What is between an open bracket and its partner.
#[derive(Clone, Copy, PartialEq)]
enum Inside {
    /// `{ i32, i32 }` and `[ %x, %entry ]`.
    Padded,
    Tight,
    /// `allocsize(0,1)`.
    Dense,
}

fn format_item(module: &Module, item: ItemId, edits: &mut Vec<TextEdit>) {
    let (base, text) = (module.range_of(item).start, module.text(item));
    let body = body_of(module, item);
    let mut set = |gap: Range<usize>, wanted: &str| {
        if module.source().slice(gap.clone()) != wanted {
            edits.push(TextEdit::new(gap, wanted));
        }
    };
    // The blanks before an item belong to the one before it.
    let rope = module.source().text();
    let line_start = rope.line_to_byte(rope.byte_to_line(base));
    if rope.byte_slice(line_start..base).bytes().all(|byte| matches!(byte, b' ' | b'\t')) {
        let first = Tokens::new(&text).next();
        let wanted = body.zip(first).and_then(|(body, first)| indentation(body, first));
        set(line_start..base, wanted.unwrap_or(""));
    }

    let mut open: Vec<Inside> = Vec::new();
    let mut previous: Option<Token> = None;
    let mut follows_assignment = false;
    let mut tokens = Tokens::new(&text).peekable();
    while let Some(token) = tokens.next() {
        let start = token.span.start as usize;
        let blank = text[..start].trim_end_matches([' ', '\t']).len();
        let wanted = match previous {
            None => None,
            Some(_) if token.kind == TokenKind::Comment => None,
            Some(_) if token.starts_line => body.and_then(|body| indentation(body, token)),
            Some(_) if follows_assignment => Some(" "),
            Some(previous) => spacing(previous, token, open.last().copied(), blank < start),
        };
        if let Some(wanted) = wanted.filter(|wanted| **wanted != text[blank..start]) {
            set(base + blank..base + start, wanted);
        }
        match token.nesting() {
            1 => open.push(inside(previous, token, tokens.peek().copied(), body)),
            -1 => _ = open.pop(),
            _ => {}
        }
        let rest = &text[token.span.end as usize..];
        let trailing = rest.len() - rest.trim_start_matches([' ', '\t']).len();
        if trailing > 0 && rest[trailing..].starts_with(['\r', '\n']) && !is_empty_phi(body, token)
        {
            let end = base + token.span.end as usize;
            set(end..end + trailing, "");
        }
        follows_assignment =
            previous.is_some_and(|it| is_assignment(it, token, open.last().copied()));
        previous = Some(token);
    }
}

/// LLVM leaves a blank after one.
fn is_empty_phi(body: Option<&Body>, token: Token) -> bool {
    let instruction = body.and_then(|body| Some(&body[instruction_at(body, token.span.start)?]));
    instruction.is_some_and(|phi| phi.opcode == Opcode::Phi && phi.operands.is_empty())
}

/// The blanks before a line's first token, unless LLVM never starts a line with it.
fn indentation(body: &Body, token: Token) -> Option<&'static str> {
    let start = token.span.start;
    let around = instruction_at(body, start).map(|id| &body[id]);
    let Some(instruction) = around.filter(|instruction| start < instruction.span.end) else {
        return match token.kind {
            TokenKind::Label | TokenKind::Punctuation(b'}') => Some(""),
            TokenKind::Hash if token.text.starts_with("#dbg_") => Some("    "),
            _ => token.is_word("uselistorder").then_some("  "),
        };
    };
    match (instruction.opcode, token.text) {
        _ if start == instruction.span.start => Some("  "),
        (Opcode::Switch, "]") => Some("  "),
        (Opcode::Switch, _) if token.text.starts_with('i') => Some("    "),
        (Opcode::Invoke | Opcode::CallBr, "to") => Some(CONTINUATION),
        (Opcode::LandingPad, "cleanup" | "catch" | "filter") => Some(CONTINUATION),
        _ => None,
    }
}

fn inside(
    previous: Option<Token>,
    open: Token,
    next: Option<Token>,
    body: Option<&Body>,
) -> Inside {
    let previous = previous.map_or("", |previous| previous.text);
    let lists_incoming = || {
        let instruction = body.and_then(|body| Some(&body[instruction_at(body, open.span.start)?]));
        instruction.zip(next).is_some_and(|(phi, next)| {
            let by_start = |operand: &Operand| operand.span.start;
            phi.opcode == Opcode::Phi
                && phi.operands.binary_search_by_key(&next.span.start, by_start).is_ok()
        })
    };
    let lists_bundles = || next.is_some_and(|next| next.text.starts_with('"'));
    match open.text {
        "(" if matches!(previous, "allocsize" | "vscale_range") => Inside::Dense,
        "{" if previous != "!" && previous != "operands:" => Inside::Padded,
        "[" if lists_incoming() || lists_bundles() => Inside::Padded,
        _ => Inside::Tight,
    }
}

/// Whether `right` is the `=` of a definition, not that of `"key"="value"` or `alignstack=4`.
fn is_assignment(left: Token, right: Token, inside: Option<Inside>) -> bool {
    let is_name =
        matches!(left.kind, TokenKind::Word) && inside.is_none() || left.symbol().is_some();
    right.is(b'=') && is_name
}

/// The blanks between two tokens of one line.
fn spacing(
    left: Token,
    right: Token,
    inside: Option<Inside>,
    is_apart: bool,
) -> Option<&'static str> {
    let apart = match (left.text, right.text) {
        _ if left.kind == TokenKind::Comment => return None,
        (_, ",") => false,
        ("{", "}") => is_apart,
        _ if left.nesting() > 0 || right.nesting() < 0 => inside == Some(Inside::Padded),
        (",", _) => inside != Some(Inside::Dense),
        _ if is_assignment(left, right, inside) => true,
        (_, "{") if left.kind == TokenKind::Word || left.is(b')') => true,
        _ if left.kind == TokenKind::Word
            && matches!(right.kind, TokenKind::Local | TokenKind::Global) =>
        {
            true
        }
        _ => is_apart,
    };
    Some(if apart { " " } else { "" })
}
