//! The tokens of the statement that is being typed, up to the cursor. It need not parse.

use std::borrow::Cow;

use super::target::{body_of, instruction_at};
use crate::ir::{ItemId, Module, Opcode};
use crate::source::{Token, TokenKind, Tokens};

/// Further back than this, a statement is not read.
const LONGEST: usize = 1 << 20;

/// The text from the start of the statement to `offset`, which counts from the item's start.
pub(super) fn text_before(module: &Module, item: ItemId, offset: u32) -> Option<Cow<'_, str>> {
    let (text, base) = (module.source().text(), module.range_of(item).start);
    let end = base + offset as usize;
    let line_start = text.line_to_byte(text.byte_to_line(end));
    let around = body_of(module, item).and_then(|body| Some(&body[instruction_at(body, offset)?]));
    // Where a broken statement starts is a guess, so only its last line is read.
    let around = around.filter(|instruction| instruction.opcode != Opcode::Broken);
    let start = around.map_or(line_start, |it| line_start.min(base + it.span.start as usize));
    if end - start > LONGEST {
        return None;
    }
    text.get_byte_slice(start..end).map(Cow::from)
}

pub(super) struct Statement<'a> {
    /// Without a label before the statement.
    pub tokens: Vec<Token<'a>>,
    /// The statement itself, and then each bracket that is still open.
    pub levels: Vec<Level>,
}

/// Indices into a statement's tokens.
#[derive(Clone, Copy, Default)]
pub(super) struct Level {
    pub bracket: Option<usize>,
    /// Where the part after the last comma starts.
    pub part: usize,
    pub commas: usize,
}

impl<'a> Statement<'a> {
    /// `None` if the text ends in a comment or a string.
    pub fn new(text: &'a str) -> Option<Statement<'a>> {
        let last = Tokens::new(text).last().filter(|last| last.span.end as usize == text.len());
        if last.is_some_and(|last| matches!(last.kind, TokenKind::Comment | TokenKind::OpenString))
        {
            return None;
        }
        let mut tokens: Vec<Token> = Tokens::new(text).code().collect();
        if tokens.first().is_some_and(|first| first.kind == TokenKind::Label) {
            tokens.remove(0);
        }
        let mut levels = vec![Level::default()];
        for (index, token) in tokens.iter().enumerate() {
            match (token.nesting(), &mut *levels) {
                (1, _) => levels.push(Level { bracket: Some(index), part: index + 1, commas: 0 }),
                (-1, [_, _, ..]) => _ = levels.pop(),
                (_, [.., level]) if token.is(b',') => {
                    (level.part, level.commas) = (index + 1, level.commas + 1);
                }
                _ => {}
            }
        }
        Some(Statement { tokens, levels })
    }

    pub fn level(&self) -> Level {
        self.levels.last().copied().unwrap_or_default()
    }

    /// The opcode, with the index of the token after it.
    pub fn opcode(&self) -> Option<(Opcode, usize)> {
        let mut first = self.tokens.iter().take(4).enumerate();
        first.find_map(|(index, token)| Some((token.text.parse().ok()?, index + 1)))
    }

    /// The token before a level's `(`: a callee, an attribute, or the kind of a metadata node.
    pub fn head(&self, level: Level) -> Option<Token<'a>> {
        let bracket = level.bracket.filter(|&bracket| self.tokens[bracket].is(b'('))?;
        self.tokens.get(bracket.checked_sub(1)?).copied()
    }
}
