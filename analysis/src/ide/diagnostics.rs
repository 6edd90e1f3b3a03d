//! The one list of a file's diagnostics, placed in the file and in order.

use std::ops::Range;

use super::Snapshot;
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::{Code, Finding, Place, Severity};
use crate::ir::{ItemId, Module};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub range: Range<usize>,
    pub message: String,
    pub related: Vec<Related>,
}

/// Another place that bears on a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Related {
    pub range: Range<usize>,
    pub message: String,
}

impl Snapshot {
    /// The diagnostics that are at least as grave as `level`, in text order.
    /// At `Severity::Error` no analysis runs.
    pub fn diagnostics(
        &self,
        level: Severity,
        cancel: &Cancel,
    ) -> Result<Vec<Diagnostic>, Cancelled> {
        let mut diagnostics = Vec::new();
        for unit in self.units.iter() {
            let findings = unit.verified.findings(cancel)?;
            let wanted = findings.into_iter().filter(|(_, finding)| finding.severity <= level);
            diagnostics.extend(wanted.map(|(id, finding)| place(unit.module(), id, finding)));
        }
        diagnostics.sort_by_key(|diagnostic| (diagnostic.range.start, diagnostic.severity));
        Ok(diagnostics)
    }
}

fn place(module: &Module, id: ItemId, finding: Finding) -> Diagnostic {
    let related = finding.related.into_iter().filter_map(|(place, message)| {
        Some(Related { range: range_of(module, id, place)?, message })
    });
    Diagnostic {
        code: finding.code,
        severity: finding.severity,
        range: finding.span.in_file(module.range_of(id).start),
        message: finding.message,
        related: related.collect(),
    }
}

/// The bytes of a place that is named from the item `id`.
pub(super) fn range_of(module: &Module, id: ItemId, place: Place) -> Option<Range<usize>> {
    let (item, span) = match place {
        Place::Here(span) => (id, span),
        Place::Within(symbol, span) => (module.find(symbol)?.item, span),
        Place::Definition(symbol) => {
            let site = module.find(symbol)?;
            (site.item, module.item(site.item).definitions[site.index as usize].span)
        }
    };
    Some(span.in_file(module.range_of(item).start))
}
