//! The one list of a file's diagnostics, placed in the file and in order.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::diagnostic::{Diagnostic, Related};
use super::paste::Damage;
use super::refinement::is_in_pair;
use super::snapshot::Unit;
use super::{Snapshot, quiet, similar};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::{Code, Finding, Place, Severity};
use crate::ir::{ItemId, Module};
use crate::lit;
use crate::source::{ItemKind, Marks};

/// How far to look for findings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Verifier,
    Analyses,
    /// Similar regions too.
    Everything,
}

impl Snapshot {
    /// The diagnostics that are at least as grave as `level`, in text order.
    /// At `Severity::Error` no analysis runs.
    pub fn diagnostics(
        &self,
        level: Severity,
        cancel: &Cancel,
    ) -> Result<Vec<Diagnostic>, Cancelled> {
        let depth = match level {
            Severity::Error => Depth::Verifier,
            Severity::Warning => Depth::Analyses,
            Severity::Hint => Depth::Everything,
        };
        let mut diagnostics = self.diagnose(depth, cancel)?;
        diagnostics.retain(|diagnostic| diagnostic.severity <= level);
        Ok(diagnostics)
    }

    /// All diagnostics but `similar-region`, the one kind that takes a search of the whole module
    /// after each edit. It also runs the analyses that hovers read.
    pub fn incremental_diagnostics(&self, cancel: &Cancel) -> Result<Vec<Diagnostic>, Cancelled> {
        if self.unreadable().is_none() {
            self.analyse(cancel)?;
        }
        self.diagnose(Depth::Analyses, cancel)
    }

    fn diagnose(&self, depth: Depth, cancel: &Cancel) -> Result<Vec<Diagnostic>, Cancelled> {
        if let Some(damage) = self.unreadable() {
            return Ok(vec![damage.diagnostic()]);
        }
        let diagnostics = self.placed_findings(depth, cancel)?;
        let damage = self.damage_behind(&diagnostics);
        if damage.is_empty() {
            return Ok(diagnostics);
        }
        Ok(damage.iter().map(Damage::diagnostic).collect())
    }

    /// What is reported in place of the file's findings, if anything is.
    pub(super) fn damage(&self, cancel: &Cancel) -> Result<Vec<Damage>, Cancelled> {
        match self.unreadable() {
            Some(damage) => Ok(vec![damage]),
            None => Ok(self.damage_behind(&self.placed_findings(Depth::Verifier, cancel)?)),
        }
    }

    /// Whether the file is IR at all, and not a Lex scanner or the like.
    pub fn is_ir(&self) -> bool {
        self.foreign_format().is_none()
    }

    /// Why the file is not worth parsing.
    pub(super) fn unreadable(&self) -> Option<Damage> {
        let Some(message) = self.foreign_format() else { return self.stray_characters() };
        let range = 0..self.text().line(0).to_string().trim_end().len();
        Some(Damage { code: Code::NotIr, range, message: message.into(), repair: None })
    }

    fn placed_findings(&self, depth: Depth, cancel: &Cancel) -> Result<Vec<Diagnostic>, Cancelled> {
        let of_unit = |unit: &Unit| {
            let findings = findings(unit, depth, &|_| true, cancel)?.into_iter();
            Ok(findings.map(|(id, finding)| place(unit.module(), id, finding)).collect::<Vec<_>>())
        };
        let of_units = self.units.par_iter().map(of_unit).collect::<Result<Vec<_>, _>>()?;
        let mut diagnostics = itertools::concat(of_units);
        if depth != Depth::Verifier {
            diagnostics.extend(self.check_line_diagnostics());
        }
        quiet::drop_allowed(&self.source, &mut diagnostics);
        diagnostics.sort_by_key(|diagnostic| (diagnostic.range.start, diagnostic.severity));
        keep_one_newer_syntax_hint(&mut diagnostics);
        Ok(diagnostics)
    }

    /// What the file is, if it is something else that gets the extension `.ll`.
    fn foreign_format(&self) -> Option<&'static str> {
        let marks = self.source.marks();

        if self.text().bytes().take(2).eq(*b"BC")
            && self.text().get_char(2) == Some(char::REPLACEMENT_CHARACTER)
        {
            Some("this is LLVM bitcode, not text; `llvm-dis` turns it into a `.ll` file")
        } else if marks.contains(Marks::LEX_LINE)
            && self.source.items().iter().all(|item| item.kind != ItemKind::Function)
        {
            Some("this is a Lex scanner, not LLVM IR; both use the extension `.ll`")
        } else {
            let is_diff = marks.contains(Marks::DIFF_LINE) && self.is_log();
            is_diff.then_some(
                "this log holds diffs, not IR; use plain `-print-changed` or `-print-after-all`",
            )
        }
    }
}

/// Each module has its own hint, and a log has thousands of modules.
fn keep_one_newer_syntax_hint(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = false;
    diagnostics.retain(|found| {
        let is_hint = found.code == Code::NewerSyntax && found.severity == Severity::Hint;
        !is_hint || !std::mem::replace(&mut seen, true)
    });
}

/// The findings in some items of one module.
pub(super) fn findings(
    unit: &Unit,
    depth: Depth,
    is_wanted: &dyn Fn(ItemId) -> bool,
    cancel: &Cancel,
) -> Result<Vec<(ItemId, Finding)>, Cancelled> {
    let mut findings = unit.verified.findings(cancel)?;
    findings.retain(|(item, _)| is_wanted(*item));
    if depth == Depth::Verifier {
        return Ok(findings);
    }
    let is_lit_test = lit::is_test(unit.module().source());
    let wants_similar = depth == Depth::Everything && !is_lit_test;
    // Each has stretches that keep only one thread busy.
    let (of_functions, _) = rayon::join(
        || unit.function_findings(cancel),
        || wants_similar.then(|| unit.similarity.groups(&unit.verified, false, cancel)),
    );
    let wanted = of_functions?.iter(is_lit_test).filter(|(item, _)| is_wanted(*item));
    let mut found: Vec<_> = wanted.map(|(item, finding)| (item, finding.clone())).collect();
    if is_lit_test {
        quiet::for_lit_test(&mut found);
    } else if wants_similar {
        found.extend(similar::hints(unit, is_wanted, cancel)?);
    }
    // Code that looks unused or repeated is the very point of a pair.
    found.retain(|(item, finding)| {
        !matches!(finding.code, Code::DeadCode | Code::SimilarRegion)
            || !is_in_pair(unit.module(), *item)
    });
    findings.extend(found);
    Ok(findings)
}

pub(super) fn place(module: &Module, id: ItemId, finding: Finding) -> Diagnostic {
    let related = finding.related.into_iter().filter_map(|(place, message)| {
        Some(Related { range: range_of(module, id, place)?, message })
    });
    Diagnostic {
        code: finding.code,
        severity: finding.severity,
        range: finding.span.in_file(module.range_of(id).start),
        message: shortened(finding.message),
        related: related.collect(),
    }
}

/// Cuts the middle out of each long piece of code in a message, such as a huge number or type.
fn shortened(message: String) -> String {
    const LONGEST: usize = 200;
    const KEPT_AT_EACH_END: usize = 60;
    if message.len() <= LONGEST {
        return message;
    }
    let shorten = |piece: &str| {
        let length = piece.chars().count();
        if length <= LONGEST {
            return piece.to_owned();
        }
        let start: String = piece.chars().take(KEPT_AT_EACH_END).collect();
        let end: String = piece.chars().skip(length - KEPT_AT_EACH_END).collect();
        format!("{start}…{end}")
    };
    let pieces = message.split('`').enumerate();
    pieces
        .map(|(index, piece)| if index % 2 == 1 { shorten(piece) } else { piece.to_owned() })
        .join("`")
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
