//! What is reported of a bad paste.

use std::ops::Range;

use crate::diagnostic::{Code, Severity};
use crate::ide::Diagnostic;
use crate::rewrite::TextEdit;

pub struct Damage {
    pub code: Code,
    /// The first place that shows it.
    pub range: Range<usize>,
    pub message: String,
    /// There is none unless it is certain what the text was.
    pub repair: Option<Repair>,
}

pub struct Repair {
    pub title: &'static str,
    pub edits: Vec<TextEdit>,
}

impl Damage {
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic {
            code: self.code,
            severity: Severity::Error,
            range: self.range.clone(),
            message: self.message.clone(),
            related: Vec::new(),
        }
    }

    /// The repair, if `range` touches the stretch from the first damaged place to the last.
    pub fn repair_at(self, range: &Range<usize>) -> Option<Repair> {
        let repair = self.repair?;
        let start = repair.edits.first()?.range.start.min(self.range.start);
        let end = repair.edits.last()?.range.end.max(self.range.end);
        (start <= range.end && range.start <= end).then_some(repair)
    }
}
