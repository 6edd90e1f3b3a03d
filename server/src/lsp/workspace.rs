//! The answers that reach other files: the open ones as the editor has them, and the rest through
//! the index.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use analysis::{Cancel, Cancelled, LinkName, OutlineEntry, Snapshot, SymbolMatch};
use itertools::Itertools;
use tower_lsp_server::gen_lsp_types as lsp;

use super::abilities::Kinds;
use super::document::Document;
use super::index::{self, Index, IndexedFile};
use super::navigation::{declaration, symbol_information, symbol_kind};
use super::positions::Positions;
use super::uri::{path_of, uri_of};

const MOST_SYMBOLS: usize = 1000;
/// Thousands of tests define `@f`. Those nearest to the open file are read.
const MOST_FILES_READ: usize = 100;

pub struct Workspace {
    pub open: Vec<Document>,
    pub index: Arc<Index>,
}

/// Where a symbol is. The place is worked out only for those that are listed.
enum Found<'a> {
    Open(&'a Document, OutlineEntry),
    Unopened(&'a IndexedFile, &'a index::IndexedSymbol),
}

impl Workspace {
    /// A global that this file only declares leads to its definitions in the other files.
    pub fn definitions(
        &self,
        document: &Document,
        offset: usize,
        cancel: &Cancel,
    ) -> Result<Vec<lsp::Location>, Cancelled> {
        let mut locations = Vec::new();
        if let Some(name) = document.snapshot.link_name(offset)
            && document.snapshot.linked_definition(name).is_none()
        {
            let find = |other: &Snapshot| Vec::from_iter(other.linked_definition(name));
            locations = self.elsewhere(document, name, |is_defined| is_defined, find, cancel)?;
        }
        if locations.is_empty() {
            locations.extend(declaration(document, offset));
        }
        Ok(locations)
    }

    pub fn references(
        &self,
        document: &Document,
        offset: usize,
        with_definitions: bool,
        cancel: &Cancel,
    ) -> Result<Vec<lsp::Location>, Cancelled> {
        let wanted = |occurrences: Vec<analysis::Occurrence>| {
            let kept =
                occurrences.into_iter().filter(|found| with_definitions || !found.is_definition);
            kept.map(|found| found.range).collect_vec()
        };
        let own = wanted(document.snapshot.occurrences(offset, 0..usize::MAX));
        let mut locations = own.iter().map(|range| document.location(range)).collect_vec();
        if let Some(name) = document.snapshot.link_name(offset) {
            let find = |other: &Snapshot| wanted(other.linked_occurrences(name));
            locations.extend(self.elsewhere(document, name, |_| true, find, cancel)?);
        }
        Ok(locations)
    }

    /// What `find` finds in the other open files, and in the unopened ones that have the name.
    /// `is_candidate` is told whether such a file defines it.
    fn elsewhere(
        &self,
        document: &Document,
        name: LinkName,
        is_candidate: impl Fn(bool) -> bool,
        find: impl Fn(&Snapshot) -> Vec<Range<usize>>,
        cancel: &Cancel,
    ) -> Result<Vec<lsp::Location>, Cancelled> {
        let mut locations = Vec::new();
        for other in self.open.iter().filter(|other| other.uri != document.uri) {
            locations.extend(find(&other.snapshot).iter().map(|range| other.location(range)));
        }
        let own = path_of(&document.uri).unwrap_or_default();
        let mut files = self.unopened();
        files.retain(|file| file.link_names.get(&name).is_some_and(|&it| is_candidate(it)));
        files.sort_by_cached_key(|file| {
            Reverse(file.path.iter().zip(&own).take_while(|(a, b)| a == b).count())
        });
        for file in files.iter().take(MOST_FILES_READ) {
            cancel.check()?;
            let (Some(snapshot), Some(uri)) = (index::load(&file.path), uri_of(&file.path)) else {
                continue;
            };
            let positions = Positions { text: snapshot.text(), encoding: document.encoding };
            let locate = |range| lsp::Location { uri: uri.clone(), range: positions.range(range) };
            locations.extend(find(&snapshot).iter().map(locate));
        }
        Ok(locations)
    }

    fn unopened(&self) -> Vec<Arc<IndexedFile>> {
        let open: HashSet<PathBuf> = self.open.iter().filter_map(|it| path_of(&it.uri)).collect();
        let mut files = self.index.files();
        files.retain(|file| !open.contains(&file.path));
        files
    }

    /// The best matches come first, since the list is capped.
    pub fn symbols(&self, query: &str, kinds: Kinds) -> Vec<lsp::SymbolInformation> {
        let files = self.unopened();
        let open = self
            .open
            .iter()
            .flat_map(|it| it.snapshot.symbols().map(move |entry| Found::Open(it, entry)));
        let unopened = files
            .iter()
            .flat_map(|file| file.symbols.iter().map(move |it| Found::Unopened(file, it)));
        let matches =
            open.chain(unopened).filter_map(|found| Some((found.entry().matches(query)?, found)));
        let best = matches.enumerate().k_smallest_by_key(MOST_SYMBOLS, |(order, (how, found))| {
            (*how, found.entry().name.len(), *order)
        });
        best.filter_map(|(_, (how, found))| found.information(how, kinds)).collect()
    }
}

impl Found<'_> {
    fn entry(&self) -> &OutlineEntry {
        match self {
            Found::Open(_, entry) => entry,
            Found::Unopened(_, symbol) => &symbol.entry,
        }
    }

    fn information(&self, how: SymbolMatch, kinds: Kinds) -> Option<lsp::SymbolInformation> {
        let entry = self.entry();
        let location = match self {
            Found::Open(document, _) => document.location(&entry.name_range),
            Found::Unopened(file, symbol) => {
                let start = lsp::Position { line: symbol.line, character: symbol.column };
                let uri = uri_of(&file.path)?;
                lsp::Location { uri, range: lsp::Range { start, end: start } }
            }
        };
        let kind = symbol_kind(entry.kind, kinds);
        // Editors match the query against the name once more, so it has to be the one that matched.
        Some(match &entry.mangled {
            Some(mangled) if how == SymbolMatch::Mangled => {
                symbol_information(mangled, kind, location, Some(&entry.name))
            }
            _ => symbol_information(&entry.name, kind, location, None),
        })
    }
}
