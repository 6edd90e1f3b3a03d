//! The outline of a file: its functions with their blocks, globals and types, and the dumps of a
//! pass log. It is read from the index and the lexer, so it needs no parsing.

use std::ops::Range;

use super::Snapshot;
use super::demangle::demangle;
use crate::ir::{ItemId, Module};
use crate::source::{ItemKind, Symbol, TokenKind, Tokens};

/// In a larger file, the outline leaves out the blocks: there would be hundreds of thousands.
const LARGEST_WITH_BLOCKS: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutlineEntry {
    /// Demangled, or else as it is spelt.
    pub name: String,
    /// The spelling of a mangled name.
    pub mangled: Option<String>,
    pub kind: OutlineKind,
    pub range: Range<usize>,
    pub name_range: Range<usize>,
    pub children: Vec<OutlineEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutlineKind {
    /// A dump of a pass log, or a part of a `split-file` test.
    Section,
    Function,
    Declaration,
    Block,
    Variable,
    Type,
    AttributeGroup,
    NamedMetadata,
}

impl Snapshot {
    pub fn outline(&self) -> Vec<OutlineEntry> {
        let with_blocks = self.text().len_bytes() <= LARGEST_WITH_BLOCKS;
        let is_large_log = self.is_large_log();
        let mut outline = Vec::new();
        let mut before = None;
        for module in self.modules() {
            if is_large_log && before.replace(module).is_some_and(|it| is_repeated(it, module)) {
                continue;
            }
            let mut entries = Vec::new();
            if !is_large_log {
                for item in module.items() {
                    let children = if with_blocks { blocks(module, item) } else { Vec::new() };
                    match entry(module, item) {
                        Some(entry) => entries.push(OutlineEntry { children, ..entry }),
                        None => entries.extend(children),
                    }
                }
            }
            match section(module) {
                Some(section) => outline.push(OutlineEntry { children: entries, ..section }),
                None => outline.extend(entries),
            }
        }
        outline
    }

    /// The module-level entries, without their blocks.
    pub fn symbols(&self) -> impl Iterator<Item = OutlineEntry> {
        self.modules().flat_map(|module| module.items().filter_map(move |item| entry(module, item)))
    }
}

/// How a search finds an entry. The best is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolMatch {
    /// Its name holds the query.
    Name,
    /// Its mangled name holds the query.
    Mangled,
    /// Its name holds the letters of the query in order, in either case.
    Letters,
}

impl OutlineEntry {
    pub fn matches(&self, query: &str) -> Option<SymbolMatch> {
        if self.name.contains(query) {
            Some(SymbolMatch::Name)
        } else if self.mangled.as_ref().is_some_and(|mangled| mangled.contains(query)) {
            Some(SymbolMatch::Mangled)
        } else {
            is_subsequence(query, &self.name).then_some(SymbolMatch::Letters)
        }
    }
}

/// Whether `text` holds the letters of `query` in order, in either case.
pub(super) fn is_subsequence(query: &str, text: &str) -> bool {
    let mut letters = text.bytes();
    query.bytes().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}

/// An item's bytes without the comments that trail it.
pub(super) fn code_range(module: &Module, item: ItemId) -> Range<usize> {
    let start = module.range_of(item).start;
    start..start + module.item(item).code_length as usize
}

pub(super) fn entry(module: &Module, item: ItemId) -> Option<OutlineEntry> {
    let kind = match module.item(item).kind {
        ItemKind::Function => OutlineKind::Function,
        ItemKind::Declaration => OutlineKind::Declaration,
        ItemKind::Variable => OutlineKind::Variable,
        ItemKind::Type => OutlineKind::Type,
        ItemKind::AttributeGroup => OutlineKind::AttributeGroup,
        ItemKind::NamedMetadata => OutlineKind::NamedMetadata,
        _ => return None,
    };
    let definition = module.item(item).definitions.first()?;
    let spelling = definition.symbol.to_string();
    let demangled = match definition.symbol {
        Symbol::Global(name) => demangle(name),
        _ => None,
    };
    let (name, mangled) = match demangled {
        Some(demangled) => (demangled, Some(spelling)),
        None => (spelling, None),
    };
    let range = code_range(module, item);
    let name_range = definition.span.in_file(range.start);
    Some(OutlineEntry { name, mangled, kind, range, name_range, children: Vec::new() })
}

fn blocks(module: &Module, item: ItemId) -> Vec<OutlineEntry> {
    let block = |(name_range, range): (Range<usize>, _)| OutlineEntry {
        name: module.source().slice(name_range.clone()).into_owned(),
        mangled: None,
        kind: OutlineKind::Block,
        range,
        name_range,
        children: Vec::new(),
    };
    labels(module, item).into_iter().map(block).collect()
}

/// Whether a dump has, under its header, the very text of the one before.
fn is_repeated(before: &Module, dump: &Module) -> bool {
    let text = |module: &Module, item| module.source().slice(code_range(module, item)).into_owned();
    before.items().count() == dump.items().count()
        && before.items().zip(dump.items()).skip(1).all(|(a, b)| text(before, a) == text(dump, b))
}

/// The entry for a whole dump or part, named by its header. A header with no dump under it has none.
pub(super) fn section(module: &Module) -> Option<OutlineEntry> {
    let (first, last) = (module.items().next()?, module.items().next_back()?);
    if module.item(first).kind == ItemKind::Preamble || module.is_dump() && first == last {
        return None;
    }
    let name_range = code_range(module, first);
    let header = module.source().slice(name_range.clone());
    let title = header.trim_matches([';', '#', '/', '*', '-', ':', ' ']);
    let title = title.strip_prefix("IR Dump ").unwrap_or(title);
    Some(OutlineEntry {
        name: if title.is_empty() { &header } else { title }.to_owned(),
        mangled: None,
        kind: OutlineKind::Section,
        // An editor takes a range to hold its end, which must not be the next header's start.
        range: name_range.start..end_of_last_line(module, last).max(name_range.end),
        name_range,
        children: Vec::new(),
    })
}

fn end_of_last_line(module: &Module, item: ItemId) -> usize {
    let range = module.range_of(item);
    let backwards = module.source().text().bytes_at(range.end).reversed().take(range.len().min(2));
    match *backwards.collect::<Vec<u8>>() {
        [b'\n', b'\r'] => range.end - 2,
        [b'\n' | b'\r', ..] => range.end - 1,
        _ => range.end,
    }
}

/// Each label of an item without its colon, and the code from there to the next.
pub(super) fn labels(module: &Module, item: ItemId) -> Vec<(Range<usize>, Range<usize>)> {
    if !matches!(module.item(item).kind, ItemKind::Function | ItemKind::LooseBlocks) {
        return Vec::new();
    }
    let (base, text) = (module.range_of(item).start, module.text(item));
    let mut blocks: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for token in Tokens::new(&text).code() {
        let range = token.span.in_file(base);
        let ends_function = token.is(b'}') && token.span.end == module.item(item).code_length;
        if token.kind == TokenKind::Label && token.starts_line {
            blocks.push((range.start..range.end - 1, range));
        } else if !ends_function && let Some((_, block)) = blocks.last_mut() {
            block.end = range.end;
        }
    }
    blocks
}
