//! Which diagnostics are shown, how gravely, and which fail the command.

use std::str::FromStr;

use analysis::{Cancel, Code, Diagnostic, Severity, Snapshot};
use strum::IntoEnumIterator;

use crate::cli::finished;
use crate::project::{Level, Project};

/// A value of `--deny`.
#[derive(Clone, Copy, PartialEq)]
pub enum Denial {
    Warnings,
    Code(Code),
}

impl FromStr for Denial {
    type Err = String;

    fn from_str(word: &str) -> Result<Denial, String> {
        match word.trim() {
            "warnings" => Ok(Denial::Warnings),
            "warning" => Err("to deny all warnings, write `warnings`".into()),
            code => Code::named(code).map(Denial::Code),
        }
    }
}

pub struct Policy {
    pub level: Severity,
    pub denials: Vec<Denial>,
}

#[derive(Clone, Copy)]
pub struct Verdict {
    pub level: Level,
    /// Whether it fails the command although it is no error.
    pub is_denied: bool,
}

impl Policy {
    /// `None` if it is not shown. What is denied is always shown, so that no failure is silent.
    pub fn judge(&self, project: &Project, code: Code, severity: Severity) -> Option<Verdict> {
        let is_named = self.denials.contains(&Denial::Code(code));
        let level = match project.levels.get(&code) {
            Some(Level::Off) if is_named => severity.into(),
            Some(level) => *level,
            None => severity.into(),
        };
        let is_denied =
            is_named || level == Level::Warning && self.denials.contains(&Denial::Warnings);
        let is_shown = is_denied || level <= self.level.into();
        is_shown.then_some(Verdict { level, is_denied: is_denied && level != Level::Error })
    }

    /// At least the diagnostics that `judge` shows, from no more analysis than those take.
    pub fn diagnose(&self, project: &Project, snapshot: &Snapshot) -> Vec<Diagnostic> {
        let is_shown = |code: Code| self.judge(project, code, code.severity()).is_some();
        let needs_analyses =
            |code: Code| code.severity() != Severity::Error && code != Code::LinkMismatch;
        let cancel = Cancel::default();
        finished(if is_shown(Code::SimilarRegion) {
            snapshot.diagnostics(Severity::Hint, &cancel)
        } else if Code::iter().any(|code| needs_analyses(code) && is_shown(code)) {
            snapshot.incremental_diagnostics(&cancel)
        } else {
            snapshot.diagnostics(Severity::Error, &cancel)
        })
    }
}
