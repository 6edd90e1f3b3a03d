//! What is under the cursor.
//!
//! The token is found by lexing one statement, and its name is looked up in its item. So this
//! needs the index and that item alone, and works on a line that does not parse.

use std::ops::Range;

use super::Snapshot;
use super::snapshot::Unit;
use crate::ir::{BlockId, Body, InstId, ItemId, Module, Value};
use crate::source::{ItemKind, Name, Span, Symbol, Token, TokenKind, Tokens};

/// A token, and what it stands for.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub unit: &'a Unit,
    pub item: ItemId,
    /// The token, without a label's colon.
    pub span: Span,
    pub target: Target,
    /// The instruction that the token is part of.
    pub instruction: Option<InstId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    /// An argument or an instruction's result, where it is defined or used.
    Value(Value),
    /// A block, at its label or at a use.
    Block(BlockId),
    /// The block of a `blockaddress`, with the item that defines its function.
    BlockOf(ItemId, BlockId),
    /// An instruction, at its opcode.
    Instruction(InstId),
    /// A global, type, comdat, attribute group or metadata node. It may be undefined.
    Symbol(Symbol),
    /// A keyword, primitive type, attribute, literal, metadata kind or metadata field.
    Word,
    String,
    /// A bracket, which may belong to a type.
    Punctuation,
}

impl<'a> Cursor<'a> {
    pub fn module(&self) -> &'a Module {
        self.unit.module()
    }

    pub fn body(&self) -> Option<&'a Body> {
        self.module().entity(self.item).body()
    }

    /// Where a span of this item is in the file.
    pub fn place(&self, span: Span) -> Range<usize> {
        span.in_file(self.module().range_of(self.item).start)
    }

    pub fn range(&self) -> Range<usize> {
        self.place(self.span)
    }

    pub fn text(&self) -> String {
        self.module().snippet(self.item, self.span).into_owned()
    }
}

impl Snapshot {
    /// The token that holds `offset`, or the name that ends there.
    pub(super) fn cursor(&self, offset: usize) -> Option<Cursor<'_>> {
        let (unit, item, offset) = self.locate(offset)?;
        let module = unit.module();
        if module.item(item).kind.opens_module() && module.item(item).kind != ItemKind::Preamble {
            return None;
        }
        let body = body_of(module, item);
        let window = window(module, item, offset);
        let text = module.snippet(item, window);
        let (token, before) = token_at(&text, offset - window.start)?;
        let colon = u32::from(token.kind == TokenKind::Label);
        let span = Span {
            start: window.start + token.span.start,
            end: window.start + token.span.end - colon,
        };
        let instruction = body.and_then(|body| instruction_at(body, span.start));
        let mut cursor = Cursor { unit, item, span, target: Target::Word, instruction };
        cursor.target = classify(&cursor, token, before)?;
        Some(cursor)
    }
}

/// An item's body. Items that cannot have one are not parsed for it.
pub(super) fn body_of(module: &Module, item: ItemId) -> Option<&Body> {
    let has_blocks = matches!(module.item(item).kind, ItemKind::Function | ItemKind::LooseBlocks);
    if has_blocks { module.entity(item).body() } else { None }
}

/// How many instructions start at or before `offset`.
fn instructions_before(body: &Body, offset: u32) -> usize {
    let instructions = body.instructions.values().as_slice();
    instructions.partition_point(|instruction| instruction.span.start <= offset)
}

/// The instruction whose text holds `offset`.
pub(super) fn instruction_at(body: &Body, offset: u32) -> Option<InstId> {
    let id = InstId::from_u32(instructions_before(body, offset).checked_sub(1)? as u32);
    body[id].span.touches(offset).then_some(id)
}

/// The block whose text holds `offset`, or that ends last before it.
pub(super) fn block_at(body: &Body, offset: u32) -> Option<BlockId> {
    let blocks = body.blocks.values().as_slice();
    let count = blocks.partition_point(|block| block.is_defined && block.span.start <= offset);
    Some(BlockId::from_u32(count.checked_sub(1)? as u32))
}

/// The argument, result or block with this name.
pub(super) fn find_local(body: &Body, name: Name) -> Option<Value> {
    let argument = || body.arguments.iter().find(|(_, argument)| argument.name == name);
    let result = || body.instructions.iter().find(|(_, result)| result.name == Some(name));
    let block = || body.blocks.iter().find(|(_, block)| block.is_defined && block.name == name);
    argument()
        .map(|(id, _)| Value::Argument(id))
        .or_else(|| result().map(|(id, _)| Value::Instruction(id)))
        .or_else(|| block().map(|(id, _)| Value::Block(id)))
}

/// A short part of the item that holds `offset` and cuts no token.
pub(super) fn window(module: &Module, item: ItemId, offset: u32) -> Span {
    let length = module.range_of(item).len() as u32;
    let Some(body) = body_of(module, item) else { return Span { start: 0, end: length } };
    let instructions = body.instructions.values().as_slice();
    let next = instructions_before(body, offset);
    let start = next.checked_sub(1).map_or(0, |index| instructions[index].span.start);
    Span { start, end: instructions.get(next).map_or(length, |next| next.span.start) }
}

/// The token at `offset`, with the four before it, nearest first. A name in a comment counts.
fn token_at(text: &str, offset: u32) -> Option<(Token<'_>, [Option<Token<'_>>; 4])> {
    let is_punctuation = |token: &Token| matches!(token.kind, TokenKind::Punctuation(_));
    let mut before = [None; 4];
    let mut tokens = Tokens::new(text).take_while(|token| token.span.start <= offset).peekable();
    while let Some(token) = tokens.next() {
        let yields =
            tokens.peek().is_some_and(|next| is_punctuation(&token) || !is_punctuation(next));
        if token.span.touches(offset) && !yields {
            return match token.kind {
                TokenKind::Comment => Some((name_in_comment(text, token, offset)?, [None; 4])),
                _ => Some((token, before)),
            };
        }
        before.rotate_right(1);
        before[0] = Some(token);
    }
    None
}

fn name_in_comment<'a>(text: &'a str, comment: Token<'a>, offset: u32) -> Option<Token<'a>> {
    let words =
        Tokens::starting_at(&text[..comment.span.end as usize], comment.span.start as usize + 1);
    let lists_blocks = comment.text.starts_with("; preds = ");
    words
        .filter(|word| {
            word.kind == TokenKind::Global || lists_blocks && word.kind == TokenKind::Local
        })
        .find(|word| word.span.touches(offset))
}

fn classify(cursor: &Cursor, token: Token, before: [Option<Token>; 4]) -> Option<Target> {
    let body = body_of(cursor.module(), cursor.item);
    match token.kind {
        TokenKind::Local => local_name(cursor, token, before),
        TokenKind::Label => {
            let block = body.and_then(|body| {
                block_at(body, cursor.span.start).filter(|&id| body[id].name_span == cursor.span)
            });
            Some(block.map_or(Target::Word, Target::Block))
        }
        TokenKind::Word => {
            let opcode = cursor
                .instruction
                .filter(|&id| body.is_some_and(|body| body[id].opcode_span == cursor.span));
            Some(opcode.map_or(Target::Word, Target::Instruction))
        }
        TokenKind::String | TokenKind::OpenString => Some(Target::String),
        TokenKind::Punctuation(_) => Some(Target::Punctuation),
        TokenKind::Comment => None,
        _ => Some(match token.symbol() {
            // Elsewhere `!name` is the kind of an attachment or a node.
            Some(Symbol::NamedMetadata(_)) if cursor.span.start > 0 => Target::Word,
            Some(symbol) => Target::Symbol(symbol),
            None => Target::Word,
        }),
    }
}

/// `%x` may be a type, a block of another function, or a value or block of this one.
fn local_name(cursor: &Cursor, token: Token, before: [Option<Token>; 4]) -> Option<Target> {
    let (module, name) = (cursor.module(), token.name());
    if let Some(function) = block_owner(before) {
        let owner = module.find(Symbol::Global(function))?.item;
        return match find_local(body_of(module, owner)?, name)? {
            Value::Block(block) => Some(Target::BlockOf(owner, block)),
            _ => None,
        };
    }
    let ty = Symbol::Type(name);
    let references = &module.lowered(cursor.item).references;
    if references.iter().any(|reference| reference.span == cursor.span && reference.symbol == ty) {
        return Some(Target::Symbol(ty));
    }
    match body_of(module, cursor.item).and_then(|body| find_local(body, name)) {
        Some(Value::Block(block)) => Some(Target::Block(block)),
        Some(value) => Some(Target::Value(value)),
        None => module.find(ty).map(|_| Target::Symbol(ty)),
    }
}

/// The function in `blockaddress(@f, ` or `uselistorder_bb @f, `, given those tokens backwards.
pub(super) fn block_owner(before: [Option<Token>; 4]) -> Option<Name> {
    let [Some(comma), Some(function), Some(third), fourth] = before else { return None };
    let opens = third.is_word("uselistorder_bb")
        || third.is(b'(') && fourth.is_some_and(|word| word.is_word("blockaddress"));
    (opens && comma.is(b',') && function.kind == TokenKind::Global).then(|| function.name())
}
