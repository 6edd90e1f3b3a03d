//! Parses an item statement by statement, so that one broken line gives one error.
//!
//! The cuts between statements are a guess from tokens. The grammar has the last word: a piece
//! that is only unfinished is joined to the next if that completes it, and a piece that is good
//! up to some line is cut there.

use itertools::Itertools;

use super::parser::{self, FirstError};
use super::skeleton::Skeleton;
use super::{Kind, Node, Syntax, explain, long_list, loop_dump};
use crate::diagnostic::{Code, Finding};
use crate::source::{Edit, MAX_NESTING, Span, Token, TokenKind, Tokens};

/// How many pieces are joined one by one, before all that are left are tried at once.
const LONGEST_JOIN: usize = 16;

/// An item with more syntax errors than this is hardly IR, and each takes long to explain.
const MOST_ERRORS: usize = 100;

pub fn parse(text: &str) -> Syntax {
    let mut recovery = Recovery { text, skeleton: Skeleton::default(), syntax: Syntax::default() };
    let mut pieces = cut(text);
    let mut next = 0;
    while let Some(&piece) = pieces.get(next) {
        next += 1;
        if &text[piece.range()] == "}" {
            // The grammar knows this brace only after a header, which a piece does not have.
            recovery.syntax.nodes.push(Node {
                kind: Kind::FunctionEnd,
                span: piece,
                descendants: 0,
            });
            continue;
        }
        if recovery.accept(piece) || recovery.accept_label_with_sigil(piece) {
            continue;
        }
        if recovery.syntax.errors.len() >= MOST_ERRORS {
            let message =
                format!("after {MOST_ERRORS} syntax errors, the rest of this item is not read");
            let rest = Span::new(piece.start as usize, text.len());
            recovery.reject(rest, Finding::new(Code::Limit, Span::empty_at(piece.start), message));
            break;
        }
        let Some(error) = recovery.first_error(piece) else {
            let message = format!("this nests more than {MAX_NESTING} deep");
            recovery.reject(piece, Finding::new(Code::Limit, Span::empty_at(piece.start), message));
            continue;
        };
        if recovery.is_unfinished(piece, &error)
            && let Some(joined) = recovery.join(piece, &pieces[next..])
        {
            next += joined;
        } else if let Some(rest) = recovery.accept_first_lines(piece, &error) {
            next -= 1;
            pieces[next] = rest;
        } else {
            let (piece, rest) = split_after_error(text, piece, &error);
            recovery.reject(piece, explain::explain(text, piece, &error));
            if let Some(rest) = rest {
                next -= 1;
                pieces[next] = rest;
            }
        }
    }
    loop_dump::drop_repeated_exits(text, &mut recovery.syntax.nodes);
    recovery.syntax
}

/// Cuts a text before each token that surely, or very likely, starts a statement.
fn cut(text: &str) -> Vec<Span> {
    let mut pieces: Vec<Span> = Vec::new();
    let mut tokens = Tokens::new(text).code().peekable();
    let mut previous: Option<Token<'_>> = None;
    let (mut depth, mut after_label) = (0, false);
    while let Some(token) = tokens.next() {
        let next = tokens.peek();
        let in_header =
            text[pieces.last().map_or(0, |piece| piece.start as usize)..].starts_with("define");
        let after_brace = in_header && depth == 1 && previous.is_some_and(|token| token.is(b'{'));
        let is_label = token.kind == TokenKind::Label
            && (depth == 0 && !text.starts_with('^')
                || after_brace
                || token.starts_line && next.is_none_or(|next| next.starts_line));
        let starts_statement = match token.kind {
            TokenKind::Local if token.starts_line && next.is_some_and(|next| next.is(b':')) => true,
            TokenKind::Local | TokenKind::Metadata => next.is_some_and(|next| next.is(b'=')),
            TokenKind::Hash => token.text.starts_with("#dbg_"),
            TokenKind::Punctuation(b'}') => token.starts_line && next.is_none() || depth == 0,
            TokenKind::Word if token.starts_line || after_brace => {
                token.opens_instruction() || token.text.starts_with("uselistorder")
            }
            _ => is_label,
        };
        match pieces.last_mut() {
            Some(piece) if !starts_statement && !after_label => piece.end = token.span.end,
            _ => {
                pieces.push(token.span);
                depth = 0;
            }
        }
        depth = (depth + token.nesting()).max(0);
        let ends_label_with_sigil = token.is(b':')
            && previous.is_some_and(|name| name.kind == TokenKind::Local && name.starts_line);
        (previous, after_label) = (Some(token), is_label || ends_label_with_sigil);
    }
    pieces
}

/// Cuts off the lines after an error that do not seem to continue its statement, so that a second
/// broken line gets an error of its own.
fn split_after_error(text: &str, piece: Span, error: &FirstError) -> (Span, Option<Span>) {
    const CONTINUATIONS: [&str; 5] = ["to", "unwind", "cleanup", "catch", "filter"];
    let tokens = Tokens::starting_at(&text[..piece.end as usize], piece.start as usize).code();
    let mut depth = 0;
    for (previous, token) in tokens.tuple_windows() {
        depth += previous.nesting();
        let could_start = matches!(token.kind, TokenKind::Local | TokenKind::Word)
            && !CONTINUATIONS.contains(&token.text);
        let is_past_error = previous.span.end as usize > error.offset;
        if is_past_error && token.starts_line && could_start && depth == 0 && !previous.is(b',') {
            return (
                Span { end: previous.span.end, ..piece },
                Some(Span { start: token.span.start, ..piece }),
            );
        }
    }
    (piece, None)
}

struct Recovery<'a> {
    text: &'a str,
    skeleton: Skeleton,
    syntax: Syntax,
}

impl Recovery<'_> {
    fn accept(&mut self, piece: Span) -> bool {
        let (statement, base) = (&self.text[piece.range()], piece.start as usize);
        long_list::parse(&mut self.skeleton, statement, base, &mut self.syntax.nodes)
    }

    /// Reports `%name:`, and reads it as the label that was meant, so that its uses get no error.
    fn accept_label_with_sigil(&mut self, piece: Span) -> bool {
        let text = &self.text[piece.range()];
        let Some(label) = text.strip_prefix('%') else { return false };
        let is_label = Tokens::new(label)
            .next()
            .is_some_and(|token| token.kind == TokenKind::Label && token.text == label);
        let sigil = Span { end: piece.start + 1, ..piece };
        if !is_label || !self.accept(Span { start: sigil.end, ..piece }) {
            return false;
        }
        let message = "a label has a `%` only where it is used; drop it here";
        let mut error = Finding::new(Code::Syntax, piece, message);
        error.fix("Remove the `%`", vec![Edit::delete(sigil)]);
        self.syntax.errors.push(error);
        true
    }

    fn reject(&mut self, piece: Span, error: Finding) {
        self.syntax.nodes.push(Node { kind: Kind::Broken, span: piece, descendants: 0 });
        self.syntax.errors.push(error);
    }

    /// The piece's first error, with its offset counted from the item's start.
    fn first_error(&self, piece: Span) -> Option<FirstError> {
        let mut error = parser::first_error(&self.text[piece.range()])?;
        error.offset += piece.start as usize;
        Some(error)
    }

    fn is_unfinished(&self, piece: Span, error: &FirstError) -> bool {
        error.offset >= piece.end as usize
    }

    /// Accepts the piece together with some that follow, and says with how many.
    fn join(&mut self, piece: Span, following: &[Span]) -> Option<usize> {
        for (index, next) in following.iter().take(LONGEST_JOIN).enumerate() {
            let joined = piece.cover(*next);
            if self.accept(joined) {
                return Some(index + 1);
            }
            let error = self.first_error(joined)?;
            if !self.is_unfinished(joined, &error) {
                return None;
            }
        }
        let all = piece.cover(*following.get(LONGEST_JOIN..)?.last()?);
        self.accept(all).then_some(following.len())
    }

    /// Accepts the lines before the error if they are complete, and returns what is left.
    ///
    /// The error may show a line late: a misspelt opcode reads as an attribute of the call above.
    fn accept_first_lines(&mut self, piece: Span, error: &FirstError) -> Option<Span> {
        let mut cuts = Vec::new();
        let mut previous_end = None;
        for token in
            Tokens::starting_at(&self.text[..piece.end as usize], piece.start as usize).code()
        {
            if token.starts_line
                && let Some(end) = previous_end
            {
                cuts.push((end, token.span.start));
            }
            if token.span.end as usize > error.offset {
                break;
            }
            previous_end = Some(token.span.end);
        }
        let mut nearest = cuts.into_iter().rev().take(2);
        let (_, start) = nearest.find(|&(end, _)| self.accept(Span { start: piece.start, end }))?;
        Some(Span { start, end: piece.end })
    }
}
