//! Checks modules against each other, as a linker that knew the types would.
//!
//! Each file is first cut down to its `interface`, so that its IR need not stay in memory. Every
//! global is then compared with the definition that the linker would choose.

mod compare;
mod interface;

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

pub use self::interface::LinkInterface;
use self::interface::{LinkedGlobal, Strength};
use super::Diagnostic;
use crate::diagnostic::{Code, Severity};
use crate::source::Name;

/// Something in one file that does not fit another. Files are named by their index.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkMismatch {
    pub file: usize,
    pub diagnostic: Diagnostic,
    pub other_file: usize,
    pub other_range: Range<usize>,
    /// What stands at the other place.
    pub other_message: String,
}

/// In the order of the files.
pub fn link_mismatches(files: &[&LinkInterface]) -> Vec<LinkMismatch> {
    let chosen = chosen_definitions(files);
    let mut mismatches = layout_mismatches(files);
    for (file, interface) in files.iter().enumerate() {
        for global in &interface.globals {
            let Some(&(other_file, definition)) = chosen.get(&global.name) else { continue };
            if other_file == file {
                continue;
            }
            let name = global.name;
            let (severity, message) = if global.clashes_with(definition) {
                let remedy = "make one definition `internal`, `weak` or a declaration";
                (Severity::Error, format!("`@{name}` is defined in another file too; {remedy}"))
            } else if let Some(difference) = compare::difference(global, definition) {
                (Severity::Warning, format!("`@{name}` {difference}"))
            } else {
                continue;
            };
            mismatches.push(LinkMismatch {
                file,
                diagnostic: diagnostic(severity, &global.range, message),
                other_file,
                other_range: definition.range.clone(),
                other_message: format!("`@{name}` is defined here"),
            });
        }
    }
    mismatches.retain(|it| !files[it.file].allows(it.diagnostic.range.start));
    mismatches.sort_by_key(|it| (it.file, it.diagnostic.range.start));
    mismatches
}

/// For each name, the first of its strongest definitions, with its file.
fn chosen_definitions<'a>(
    files: &[&'a LinkInterface],
) -> FxHashMap<Name, (usize, &'a LinkedGlobal)> {
    let mut chosen = FxHashMap::default();
    for (file, interface) in files.iter().enumerate() {
        for global in interface.globals.iter().filter(|it| it.strength != Strength::Declared) {
            let best = chosen.entry(global.name).or_insert((file, global));
            if global.strength > best.1.strength {
                *best = (file, global);
            }
        }
    }
    chosen
}

/// Compares each stated data layout with the first.
fn layout_mismatches(files: &[&LinkInterface]) -> Vec<LinkMismatch> {
    let mut layouts =
        files.iter().enumerate().filter_map(|(file, it)| Some((file, it.layout.as_ref()?)));
    let Some((other_file, first)) = layouts.next() else { return Vec::new() };
    let only_in = |layout: &str, other: &str| {
        let parts = layout.split('-').filter(|part| !other.split('-').contains(part));
        parts.map(|part| format!("`{part}`")).join(", ")
    };
    let mut mismatches = Vec::new();
    for (file, layout) in layouts {
        let (added, lacking) =
            (only_in(&layout.text, &first.text), only_in(&first.text, &layout.text));
        let difference = match (added.is_empty(), lacking.is_empty()) {
            (true, true) => continue,
            (false, true) => format!("has {added}"),
            (true, false) => format!("lacks {lacking}"),
            (false, false) => format!("has {added} and lacks {lacking}"),
        };
        let message = format!("the data layout differs from another file's: this one {difference}");
        mismatches.push(LinkMismatch {
            file,
            diagnostic: diagnostic(Severity::Warning, &layout.range, message),
            other_file,
            other_range: first.range.clone(),
            other_message: "the other data layout".to_owned(),
        });
    }
    mismatches
}

fn diagnostic(severity: Severity, range: &Range<usize>, message: String) -> Diagnostic {
    let (code, range) = (Code::LinkMismatch, range.clone());
    Diagnostic { code, severity, range, message, related: Vec::new() }
}
