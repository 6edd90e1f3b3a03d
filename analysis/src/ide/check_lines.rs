//! What an editor asks of a test's check lines: warnings, their fixes, and folds.

use std::ops::Range;

use itertools::Itertools;

use super::diagnostic::Diagnostic;
use super::snapshot::Snapshot;
use crate::lit::Slip;
use crate::rewrite::{Edits, TextEdit};

/// A quick fix of a warning about check lines. It changes only comments.
pub(super) struct CheckFix {
    pub title: String,
    pub fixes: Diagnostic,
    pub is_preferred: bool,
    pub edits: Vec<TextEdit>,
}

fn diagnostic(slip: &Slip) -> Diagnostic {
    Diagnostic {
        code: slip.code,
        severity: slip.code.severity(),
        range: slip.range.clone(),
        message: slip.message.clone(),
        related: Vec::new(),
    }
}

impl Snapshot {
    /// The `check-` warnings alone, which take no parsing. No `allow` comment is applied.
    pub fn check_line_diagnostics(&self) -> Vec<Diagnostic> {
        self.slips().iter().map(diagnostic).collect()
    }

    pub(super) fn check_fixes(&self, range: &Range<usize>) -> Vec<CheckFix> {
        let meets = |slip: &&Slip| slip.range.start <= range.end && range.start <= slip.range.end;
        let mut fixes = Vec::new();
        for slip in self.slips().iter().filter(meets) {
            fixes.extend(slip.fixes.iter().enumerate().map(|(index, fix)| CheckFix {
                title: fix.title.clone(),
                fixes: diagnostic(slip),
                is_preferred: index == 0,
                edits: self.text_edits(fix.edits.clone()),
            }));
        }
        fixes
    }

    /// Sorts some replacements, and gives them the file's line ends.
    pub(super) fn text_edits(&self, replacements: Vec<(Range<usize>, String)>) -> Vec<TextEdit> {
        let mut edits = Edits::default();
        replacements.into_iter().for_each(|(range, text)| edits.replace(range, text));
        edits.finish(self.text())
    }

    /// Each run of check lines that follow each other.
    pub(super) fn check_runs(&self) -> Vec<Range<usize>> {
        let Some(checks) = self.checks() else { return Vec::new() };
        let is_comment =
            |line: &Range<usize>| checks.text[line.clone()].trim_start().starts_with(';');
        let lines = checks.directives.iter().map(|it| it.line.clone()).filter(is_comment);
        let runs = lines.coalesce(|run, next| match &checks.text[run.end..next.start] {
            "\n" | "\r\n" => Ok(run.start..next.end),
            _ => Err((run, next)),
        });
        runs.collect()
    }
}
