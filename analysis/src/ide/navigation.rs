//! From a name to its definition and to its other occurrences.
//!
//! Local names are found by lexing their function, so that uses on broken lines count too.
//! Module-level names come from the references that lowering recorded.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Snapshot;
use super::target::{Cursor, Target, block_at, block_owner, body_of};
use crate::diagnostic::Code;
use crate::ir::{Entity, ItemId, Module, Value};
use crate::source::{ItemKind, Name, Span, Symbol, Token, TokenKind, Tokens};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occurrence {
    /// The name with its sigil, or a label without its colon.
    pub range: Range<usize>,
    pub is_definition: bool,
}

/// The name of a global that other modules can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LinkName(Name);

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) enum Named {
    Local(ItemId, Value),
    Symbol(Symbol),
}

impl Cursor<'_> {
    pub(super) fn named(&self) -> Option<Named> {
        match self.target {
            Target::Value(value) => Some(Named::Local(self.item, value)),
            Target::Block(block) => Some(Named::Local(self.item, Value::Block(block))),
            Target::BlockOf(item, block) => Some(Named::Local(item, Value::Block(block))),
            Target::Symbol(symbol) => Some(Named::Symbol(symbol)),
            _ => None,
        }
    }
}

impl Snapshot {
    /// Where the name at `offset` is defined or declared.
    pub fn definition(&self, offset: usize) -> Option<Range<usize>> {
        if let Some(range) = self.capture_definition(offset) {
            return Some(range);
        }
        let cursor = self.cursor(offset)?;
        definition(cursor.module(), cursor.named()?)
    }

    /// The occurrences of the name at `offset`, in text order, in the items that meet `within`.
    pub fn occurrences(&self, offset: usize, within: Range<usize>) -> Vec<Occurrence> {
        if let Some(found) = self.capture_occurrences(offset) {
            let occurrence = |(range, is_definition)| Occurrence { range, is_definition };
            return found.into_iter().map(occurrence).collect();
        }
        let found = self.cursor(offset).and_then(|cursor| Some((cursor.module(), cursor.named()?)));
        found.map_or_else(Vec::new, |(module, named)| occurrences(module, named, &within))
    }

    /// The global at `offset`, unless it is private to this module.
    pub fn link_name(&self, offset: usize) -> Option<LinkName> {
        let cursor = self.cursor(offset)?;
        let Target::Symbol(Symbol::Global(name)) = cursor.target else { return None };
        is_linked(cursor.module(), name).then_some(LinkName(name))
    }

    /// Where this file gives a global its body or its value.
    pub fn linked_definition(&self, LinkName(name): LinkName) -> Option<Range<usize>> {
        let defines = |module: &&Module| match module.definition(Symbol::Global(name)) {
            Some(Entity::Function(function)) => function.body.is_some(),
            Some(Entity::Variable(variable)) => variable.initializer.is_some(),
            other => other.is_some(),
        };
        let module = self.modules().filter(|module| is_linked(module, name)).find(defines)?;
        definition(module, Named::Symbol(Symbol::Global(name)))
    }

    /// This file's occurrences of a global that another file names.
    pub fn linked_occurrences(&self, LinkName(name): LinkName) -> Vec<Occurrence> {
        let symbol = Symbol::Global(name);
        self.modules()
            .filter(|module| module.find(symbol).is_some() && is_linked(module, name))
            .flat_map(|module| occurrences(module, Named::Symbol(symbol), &(0..usize::MAX)))
            .collect()
    }

    /// The globals that other files can see, each with whether this file defines it. Only the
    /// words before a name or its type are read, so nothing is parsed.
    pub fn link_names(&self) -> impl Iterator<Item = (LinkName, bool)> {
        self.modules().flat_map(|module| module.items().filter_map(|it| link_name_of(module, it)))
    }

    pub(super) fn modules(&self) -> impl Iterator<Item = &Module> {
        self.units.iter().map(|unit| unit.module())
    }
}

fn link_name_of(module: &Module, item: ItemId) -> Option<(LinkName, bool)> {
    let name @ Name::Text(_) = module.item(item).symbol()?.as_global()? else { return None };
    let kind = module.item(item).kind;
    let text = module.text(item);
    // It follows `define`, `declare` or `@name =`.
    let linkage = Tokens::new(&text).code().nth(if kind == ItemKind::Variable { 2 } else { 1 })?;
    let is_defined = match linkage.text {
        "private" | "internal" => return None,
        "external" | "extern_weak" => kind == ItemKind::Function,
        _ => kind != ItemKind::Declaration,
    };
    Some((LinkName(name), is_defined))
}

fn is_linked(module: &Module, name: Name) -> bool {
    matches!(name, Name::Text(_))
        && module.global(name).is_none_or(|global| !global.linkage.is_local())
}

pub(super) fn definition(module: &Module, named: Named) -> Option<Range<usize>> {
    let (item, span) = match named {
        Named::Symbol(symbol) => {
            let site = module.find(symbol)?;
            (site.item, module.item(site.item).definitions[site.index as usize].span)
        }
        Named::Local(item, value) => match (value, module.entity(item)) {
            (Value::Argument(id), Entity::Function(function))
                if function.body.as_ref()?.arguments[id].name_span.is_empty() =>
            {
                (item, function.parameters.get(id.as_u32() as usize)?.span)
            }
            (_, entity) => (item, entity.body()?.name_of(value)?.1),
        },
    };
    Some(span.in_file(module.range_of(item).start))
}

pub(super) fn occurrences(module: &Module, named: Named, within: &Range<usize>) -> Vec<Occurrence> {
    let in_item = |item| {
        let range = module.range_of(item);
        let spans = match named {
            _ if range.end < within.start || within.end < range.start => Vec::new(),
            Named::Symbol(symbol) => symbol_spans(module, item, symbol),
            Named::Local(owner, value) => local_spans(module, item, owner, value),
        };
        spans.into_iter().map(move |(span, is_definition)| Occurrence {
            range: span.in_file(range.start),
            is_definition,
        })
    };
    match named {
        Named::Local(item, value) if value.is_local() => in_item(item).collect(),
        _ => module.par_items().flat_map_iter(in_item).collect(),
    }
}

fn symbol_spans(module: &Module, item: ItemId, symbol: Symbol) -> Vec<(Span, bool)> {
    let definitions = module.item(item).definitions.iter().filter(|found| found.symbol == symbol);
    let mut spans: Vec<_> = definitions.map(|definition| (definition.span, true)).collect();
    let lowered = module.lowered(item);
    let references = lowered.references.iter().filter(|reference| reference.symbol == symbol);
    spans.extend(references.map(|reference| (reference.span, false)));

    // Lowering skips broken lines and summary entries. There, `%x` need not be a type.
    let is_broken = lowered.findings.iter().any(|finding| finding.code == Code::Syntax);
    let is_ambiguous = matches!(symbol, Symbol::Type(_) | Symbol::NamedMetadata(_));
    if (is_broken || module.item(item).kind == ItemKind::Other) && !is_ambiguous {
        let text = module.text(item);
        let tokens = Tokens::new(&text).filter(|token| token.symbol() == Some(symbol));
        spans.extend(tokens.map(|token| (token.span, false)));
    }
    spans.sort_by_key(|(span, _)| *span);
    spans.dedup_by_key(|(span, _)| *span);
    spans
}

fn local_spans(module: &Module, item: ItemId, owner: ItemId, value: Value) -> Vec<(Span, bool)> {
    let Some((name, defined)) = body_of(module, owner).and_then(|body| body.name_of(value)) else {
        return Vec::new();
    };
    let names = local_names(module, item, owner).into_iter().filter(|(found, _)| *found == name);
    names.map(|(_, span)| (span, item == owner && span == defined)).collect()
}

/// Every spelling in `item` of a value or block of the function `owner`, `; preds` included.
pub(super) fn local_names(module: &Module, item: ItemId, owner: ItemId) -> Vec<(Name, Span)> {
    let lowered = module.lowered(item);
    let function = module.item(owner).symbol();
    let is_owner = |name: Name| function == Some(Symbol::Global(name));
    if item != owner && !lowered.block_owners.iter().copied().any(is_owner) {
        return Vec::new();
    }
    let types: FxHashSet<Span> = lowered.references.iter().map(|found| found.span).collect();
    let text = module.text(item);
    let mut names = Vec::new();
    let mut before = [None; 4];
    for token in Tokens::new(&text) {
        match token.kind {
            TokenKind::Comment if item == owner => {
                names.extend(predecessors(&text, token).map(|block| (block.name(), block.span)));
                continue;
            }
            TokenKind::Comment => continue,
            TokenKind::Local
                if !types.contains(&token.span)
                    && block_owner(before).map_or(item == owner, is_owner) =>
            {
                names.push((token.name(), token.span));
            }
            TokenKind::Label if item == owner && is_label(module, item, token) => {
                names.push((token.name(), Span { end: token.span.end - 1, ..token.span }));
            }
            _ => {}
        }
        before.rotate_right(1);
        before[0] = Some(token);
    }
    names
}

/// `name:` is also how a field of a metadata node or of `memory` is spelt.
fn is_label(module: &Module, item: ItemId, token: Token) -> bool {
    body_of(module, item).is_some_and(|body| {
        let block = block_at(body, token.span.start);
        block.is_some_and(|block| body[block].name_span.start == token.span.start)
    })
}

/// The blocks in a `; preds = …` comment.
fn predecessors<'a>(text: &'a str, comment: Token<'a>) -> impl Iterator<Item = Token<'a>> {
    let start = if comment.text.starts_with("; preds = ") { 1 } else { comment.text.len() };
    Tokens::starting_at(&text[..comment.span.end as usize], comment.span.start as usize + start)
        .filter(|token| token.kind == TokenKind::Local)
}
