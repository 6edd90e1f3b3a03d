//! The answers that lead from one place to others: definitions, references, symbols and calls.

use analysis::{Calls, OutlineEntry, OutlineKind};
use tower_lsp_server::gen_lsp_types as lsp;

use super::document::Document;

/// Highlights are asked for at every move of the cursor, so they look no further than this.
const HIGHLIGHT_REACH: usize = 256 << 10;
const MOST_WORKSPACE_SYMBOLS: usize = 1000;

pub fn declaration(document: &Document, offset: usize) -> Option<lsp::Location> {
    Some(document.location(&document.snapshot.definition(offset)?))
}

/// A global that this file only declares leads to its definitions in the other open files.
pub fn definitions(document: &Document, offset: usize, open: &[Document]) -> Vec<lsp::Location> {
    let name = document.snapshot.link_name(offset);
    let mut locations = Vec::new();
    if let Some(name) = name.filter(|&name| document.snapshot.linked_definition(name).is_none()) {
        let defined =
            |other: &Document| Some(other.location(&other.snapshot.linked_definition(name)?));
        locations.extend(open.iter().filter_map(defined));
    }
    if locations.is_empty() {
        locations.extend(declaration(document, offset));
    }
    locations
}

pub fn references(
    document: &Document,
    offset: usize,
    open: &[Document],
    with_definitions: bool,
) -> Vec<lsp::Location> {
    let mut found = vec![(document, document.snapshot.occurrences(offset, 0..usize::MAX))];
    if let Some(name) = document.snapshot.link_name(offset) {
        let others = open.iter().filter(|other| other.uri != document.uri);
        found.extend(others.map(|other| (other, other.snapshot.linked_occurrences(name))));
    }
    let mut locations = Vec::new();
    for (document, occurrences) in found {
        let wanted = occurrences.iter().filter(|found| with_definitions || !found.is_definition);
        locations.extend(wanted.map(|found| document.location(&found.range)));
    }
    locations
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

fn symbol_kind(kind: OutlineKind) -> lsp::SymbolKind {
    match kind {
        OutlineKind::Section => lsp::SymbolKind::Module,
        OutlineKind::Function => lsp::SymbolKind::Function,
        OutlineKind::Declaration => lsp::SymbolKind::Interface,
        OutlineKind::Block => lsp::SymbolKind::Key,
        OutlineKind::Variable => lsp::SymbolKind::Variable,
        OutlineKind::Type => lsp::SymbolKind::Struct,
        OutlineKind::AttributeGroup => lsp::SymbolKind::Property,
        _ => lsp::SymbolKind::Object,
    }
}

pub fn document_symbols(document: &Document, nested: bool) -> lsp::DocumentSymbolResponse {
    let outline = document.snapshot.outline();
    if nested {
        return nested_symbols(document, outline).into();
    }
    let mut symbols = Vec::new();
    flatten(document, &outline, None, &mut symbols);
    symbols.into()
}

#[expect(deprecated, reason = "the field must be named")]
fn nested_symbols(document: &Document, entries: Vec<OutlineEntry>) -> Vec<lsp::DocumentSymbol> {
    let symbol = |entry: OutlineEntry| lsp::DocumentSymbol {
        name: entry.name,
        detail: entry.mangled,
        kind: symbol_kind(entry.kind),
        tags: None,
        deprecated: None,
        range: document.positions().range(&entry.range),
        selection_range: document.positions().range(&entry.name_range),
        children: (!entry.children.is_empty()).then(|| nested_symbols(document, entry.children)),
    };
    entries.into_iter().map(symbol).collect()
}

fn flatten(
    document: &Document,
    entries: &[OutlineEntry],
    container: Option<&str>,
    symbols: &mut Vec<lsp::SymbolInformation>,
) {
    for entry in entries {
        symbols.push(flat_symbol(document, entry, container));
        flatten(document, &entry.children, Some(&entry.name), symbols);
    }
}

#[expect(deprecated, reason = "the field must be named")]
fn flat_symbol(
    document: &Document,
    entry: &OutlineEntry,
    container: Option<&str>,
) -> lsp::SymbolInformation {
    lsp::SymbolInformation {
        deprecated: None,
        location: document.location(&entry.name_range),
        base_symbol_information: lsp::BaseSymbolInformation {
            name: entry.name.clone(),
            kind: symbol_kind(entry.kind),
            tags: None,
            container_name: container.map(str::to_owned),
        },
    }
}

/// Names that hold the query as it stands come first, since the list is capped.
pub fn workspace_symbols(open: &[Document], query: &str) -> Vec<lsp::SymbolInformation> {
    let mut found: Vec<_> = open
        .iter()
        .flat_map(|document| document.snapshot.search(query).map(move |entry| (document, entry)))
        .collect();
    found.sort_by_cached_key(|(_, entry)| (!entry.name.contains(query), entry.name.len()));
    found.truncate(MOST_WORKSPACE_SYMBOLS);
    found.iter().map(|(document, entry)| flat_symbol(document, entry, None)).collect()
}

pub fn call_item(document: &Document, entry: OutlineEntry) -> lsp::CallHierarchyItem {
    lsp::CallHierarchyItem {
        name: entry.name,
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

pub fn folds(document: &Document) -> Vec<lsp::FoldingRange> {
    let line = |offset| document.snapshot.text().byte_to_line(offset) as u32;
    let folds = document.snapshot.folds().into_iter().map(|fold| lsp::FoldingRange {
        start_line: line(fold.range.start),
        end_line: line(fold.range.end),
        kind: fold.is_comment.then_some(lsp::FoldingRangeKind::Comment),
        ..lsp::FoldingRange::default()
    });
    folds.filter(|fold| fold.start_line < fold.end_line).collect()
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
