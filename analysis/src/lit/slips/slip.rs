//! A warning about a test. Its fix may be far from it, as in a `RUN:` line.

use std::ops::Range;

use crate::diagnostic::Code;

#[derive(Clone, Debug)]
pub struct Slip {
    pub code: Code,
    pub range: Range<usize>,
    pub message: String,
    pub fixes: Vec<SlipFix>,
}

#[derive(Clone, Debug)]
pub struct SlipFix {
    pub title: String,
    pub edits: Vec<(Range<usize>, String)>,
}

impl Slip {
    pub(super) fn new(code: Code, range: Range<usize>, message: impl Into<String>) -> Slip {
        Slip { code, range, message: message.into(), fixes: Vec::new() }
    }

    pub(super) fn fix(self, title: impl Into<String>, range: Range<usize>, text: &str) -> Slip {
        self.fix_all(title, [range], text)
    }

    /// A fix that writes one text in several places.
    pub(super) fn fix_all(
        mut self,
        title: impl Into<String>,
        ranges: impl IntoIterator<Item = Range<usize>>,
        text: &str,
    ) -> Slip {
        let edits = ranges.into_iter().map(|range| (range, text.to_owned())).collect();
        self.fixes.push(SlipFix { title: title.into(), edits });
        self
    }

    /// Offers another word for the one that the warning covers.
    pub(super) fn suggest(mut self, word: Option<&str>) -> Slip {
        let Some(word) = word else { return self };
        self.message += &format!("; did you mean `{word}`?");
        let range = self.range.clone();
        self.fix(format!("Change to `{word}`"), range, word)
    }
}
