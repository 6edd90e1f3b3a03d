//! Source and IR side by side: the requests `ll-analyzer/source` and `ll-analyzer/instructions`.
//! `docs/editors.md` describes them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use analysis::{Cancel, Cancelled, SourceFrame};
use serde::Serialize;
use tower_lsp_server::gen_lsp_types as lsp;
use url::Url;

use super::document::Document;
use super::uri::{path_of, uri_of};
use crate::render::one_line;

#[derive(Serialize)]
pub struct Frame {
    /// After remapping.
    path: String,
    function: Option<String>,
    /// `None` if the file is not on this machine.
    location: Option<lsp::Location>,
    preferred: bool,
}

/// Where a path of a document's debug info is on this machine, unless it names another machine.
fn resolve(document: &Document, path: &Path) -> Option<PathBuf> {
    let own = path_of(&document.uri).unwrap_or_default();
    let path = own.parent().unwrap_or(&own).join(document.settings.source_map.apply(path));
    Url::from_file_path(&path).ok()?.host().is_none().then_some(path)
}

/// Innermost first. A frame with no line is left out.
pub fn frames(document: &Document, offset: usize) -> Vec<Frame> {
    let mut frames = document.snapshot.source_frames(offset);
    frames.retain(|frame| frame.line > 0);
    let preferred = SourceFrame::preferred(&frames);
    let describe = |(index, frame): (usize, SourceFrame)| {
        let path = resolve(document, &frame.path);
        let from_zero = |number: u64| u32::try_from(number.saturating_sub(1)).unwrap_or(0);
        let start =
            lsp::Position { line: from_zero(frame.line), character: from_zero(frame.column) };
        let uri = path.as_ref().filter(|it| it.is_file()).and_then(|it| uri_of(it));
        Frame {
            path: one_line(&path.unwrap_or(frame.path).to_string_lossy()),
            function: frame.function.as_deref().map(one_line),
            location: uri.map(|uri| lsp::Location { uri, range: lsp::Range { start, end: start } }),
            preferred: index == preferred,
        }
    };
    frames.into_iter().enumerate().map(describe).collect()
}

/// Where "go to definition" leads from `!dbg` or from an opcode.
pub fn definition(document: &Document, offset: usize) -> Option<lsp::Location> {
    if !document.snapshot.stands_for_source(offset) {
        return None;
    }
    frames(document, offset).into_iter().find(|frame| frame.preferred)?.location
}

/// The instructions of the open files that come from a line of a source file.
pub fn instructions(
    open: &[Document],
    place: &lsp::TextDocumentPositionParams,
    cancel: &Cancel,
) -> Result<Vec<lsp::Location>, Cancelled> {
    let source = path_of(&place.text_document.uri).and_then(|path| path.canonicalize().ok());
    let Some(source) = source else { return Ok(Vec::new()) };
    let mut locations = Vec::new();
    for document in open {
        let mut known = HashMap::new();
        let mut is_the_file = |path: &Path| {
            *known.entry(path.to_owned()).or_insert_with(|| {
                resolve(document, path).and_then(|it| it.canonicalize().ok()).as_ref()
                    == Some(&source)
            })
        };
        let line = u64::from(place.position.line) + 1;
        let ranges = document.snapshot.instructions_from(line, &mut is_the_file, cancel)?;
        locations.extend(ranges.iter().map(|range| document.location(range)));
    }
    Ok(locations)
}
