//! What is reported of a bad paste.

use std::ops::Range;

use crate::diagnostic::{Code, Severity};
use crate::ide::{Change, CodeAction, Diagnostic};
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
    pub fn quick_fix(self, range: &Range<usize>) -> Option<CodeAction> {
        let fixes = Some(self.diagnostic());
        let Repair { title, edits } = self.repair?;
        let start = edits.first()?.range.start.min(self.range.start);
        let end = edits.last()?.range.end.max(self.range.end);
        if range.end < start || end < range.start {
            return None;
        }
        let change = Change::Edits(edits);
        Some(CodeAction { title: title.into(), fixes, is_preferred: true, change })
    }
}
