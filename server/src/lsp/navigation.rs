//! The answers that lead from one place to others in the same file: highlights, symbols and calls.

use std::cmp::Reverse;

use analysis::{Calls, OutlineEntry, OutlineKind};
use itertools::Itertools;
use tower_lsp_server::gen_lsp_types as lsp;

use super::abilities::{Abilities, Kinds};
use super::document::Document;
use crate::render::one_line;

/// Highlights are asked for at every move of the cursor, so they look no further than this.
const HIGHLIGHT_REACH: usize = 256 << 10;

pub fn declaration(document: &Document, offset: usize) -> Option<lsp::Location> {
    Some(document.location(&document.snapshot.definition(offset)?))
}

pub fn highlights(document: &Document, offset: usize) -> Vec<lsp::DocumentHighlight> {
    use lsp::DocumentHighlightKind::{Read, Write};
    let reach = offset.saturating_sub(HIGHLIGHT_REACH)..offset + HIGHLIGHT_REACH;
    let occurrences = document.snapshot.occurrences(offset, reach).into_iter();
    occurrences
        .map(|found| lsp::DocumentHighlight {
            range: document.positions().range(&found.range),
            kind: Some(if found.is_definition { Write } else { Read }),
        })
        .collect()
}

pub fn symbol_kind(kind: OutlineKind, known: Kinds) -> lsp::SymbolKind {
    match kind {
        OutlineKind::Section => lsp::SymbolKind::Module,
        OutlineKind::Function => lsp::SymbolKind::Function,
        OutlineKind::Declaration => lsp::SymbolKind::Interface,
        OutlineKind::Block => known.choose(lsp::SymbolKind::Key, lsp::SymbolKind::Field),
        OutlineKind::Variable => lsp::SymbolKind::Variable,
        OutlineKind::Type => known.choose(lsp::SymbolKind::Struct, lsp::SymbolKind::Class),
        OutlineKind::AttributeGroup => lsp::SymbolKind::Property,
        _ => known.choose(lsp::SymbolKind::Object, lsp::SymbolKind::Constant),
    }
}

pub fn document_symbols(document: &Document, client: &Abilities) -> lsp::DocumentSymbolResponse {
    let (outline, kinds) = (document.snapshot.outline(), client.document_symbol_kinds);
    if client.nested_symbols {
        return nested_symbols(document, outline, kinds).into();
    }
    let mut symbols = Vec::new();
    flatten(document, &outline, None, kinds, &mut symbols);
    symbols.into()
}

#[expect(deprecated, reason = "the field must be named")]
fn nested_symbols(
    document: &Document,
    entries: Vec<OutlineEntry>,
    kinds: Kinds,
) -> Vec<lsp::DocumentSymbol> {
    let symbol = |entry: OutlineEntry| lsp::DocumentSymbol {
        name: one_line(&entry.name),
        detail: entry.mangled,
        kind: symbol_kind(entry.kind, kinds),
        tags: None,
        deprecated: None,
        range: document.positions().range(&entry.range),
        selection_range: document.positions().range(&entry.name_range),
        children: (!entry.children.is_empty())
            .then(|| nested_symbols(document, entry.children, kinds)),
    };
    entries.into_iter().map(symbol).collect()
}

fn flatten(
    document: &Document,
    entries: &[OutlineEntry],
    container: Option<&str>,
    kinds: Kinds,
    symbols: &mut Vec<lsp::SymbolInformation>,
) {
    for entry in entries {
        let location = document.location(&entry.name_range);
        let kind = symbol_kind(entry.kind, kinds);
        symbols.push(symbol_information(&entry.name, kind, location, container));
        flatten(document, &entry.children, Some(&entry.name), kinds, symbols);
    }
}

#[expect(deprecated, reason = "the field must be named")]
pub fn symbol_information(
    name: &str,
    kind: lsp::SymbolKind,
    location: lsp::Location,
    container: Option<&str>,
) -> lsp::SymbolInformation {
    lsp::SymbolInformation {
        deprecated: None,
        location,
        base_symbol_information: lsp::BaseSymbolInformation {
            name: one_line(name),
            kind,
            tags: None,
            container_name: container.map(one_line),
        },
    }
}

pub fn call_item(document: &Document, entry: OutlineEntry) -> lsp::CallHierarchyItem {
    lsp::CallHierarchyItem {
        name: one_line(&entry.name),
        kind: lsp::SymbolKind::Function,
        tags: None,
        detail: entry.mangled,
        uri: document.uri.clone(),
        range: document.positions().range(&entry.range),
        selection_range: document.positions().range(&entry.name_range),
        data: None,
    }
}

pub fn calls(
    document: &Document,
    calls: Vec<Calls>,
) -> impl Iterator<Item = (lsp::CallHierarchyItem, Vec<lsp::Range>)> {
    calls.into_iter().map(|calls| {
        let sites = calls.sites.iter().map(|site| document.positions().range(site)).collect();
        (call_item(document, calls.function), sites)
    })
}

/// Past the client's limit the longest are kept, so a function keeps its fold before its blocks do.
pub fn folds(document: &Document, most: Option<usize>) -> Vec<lsp::FoldingRange> {
    let line = |offset| document.snapshot.text().byte_to_line(offset) as u32;
    let folds = document.snapshot.folds().into_iter().map(|fold| lsp::FoldingRange {
        start_line: line(fold.range.start),
        end_line: line(fold.range.end),
        kind: fold.is_comment.then_some(lsp::FoldingRangeKind::Comment),
        ..lsp::FoldingRange::default()
    });
    let mut folds = folds.filter(|fold| fold.start_line < fold.end_line).collect_vec();
    if let Some(most) = most
        && folds.len() > most
    {
        folds.sort_by_key(|fold| Reverse(fold.end_line - fold.start_line));
        folds.truncate(most);
        folds.sort_by_key(|fold| fold.start_line);
    }
    folds
}

pub fn selection(document: &Document, position: lsp::Position) -> lsp::SelectionRange {
    // JSON nests once for each range, and readers limit that.
    const DEEPEST: usize = 30;
    let positions = document.positions();
    let mut ranges = document.snapshot.selections(positions.offset(position));
    ranges.truncate(DEEPEST);
    let nested = ranges.iter().rev().fold(None, |parent: Option<lsp::SelectionRange>, range| {
        Some(lsp::SelectionRange { range: positions.range(range), parent: parent.map(Box::new) })
    });
    let range = lsp::Range { start: position, end: position };
    nested.unwrap_or(lsp::SelectionRange { range, parent: None })
}
