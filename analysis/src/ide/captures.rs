//! Definition, references, rename and completion for the `[[captures]]` of check lines.
//! Each query gives `None` where the cursor is not on one.

use std::ops::Range;

use super::snapshot::Snapshot;
use crate::lit::is_capture_name;
use crate::rewrite::TextEdit;

/// A name that a pattern can use, and the line that defines it.
pub(super) struct VisibleCapture {
    pub name: String,
    pub line: String,
}

impl Snapshot {
    pub(super) fn capture_range(&self, offset: usize) -> Option<Range<usize>> {
        Some(self.checks()?.capture_at(offset)?.range.clone())
    }

    /// Of the definitions that the commands give a use, the nearest.
    pub(super) fn capture_definition(&self, offset: usize) -> Option<Range<usize>> {
        let checks = self.checks()?;
        let capture = checks.capture_at(offset)?;
        if capture.is_definition {
            return Some(capture.range.clone());
        }
        let links = checks.links(&capture.name).into_iter();
        let own = links.filter(|(used, _)| used.range == capture.range);
        own.map(|(_, definition)| definition.range.clone()).max_by_key(|range| range.start)
    }

    /// Each with whether it is a definition.
    pub(super) fn capture_occurrences(&self, offset: usize) -> Option<Vec<(Range<usize>, bool)>> {
        let checks = self.checks()?;
        let found = checks.occurrences(checks.capture_at(offset)?).into_iter();
        Some(found.map(|capture| (capture.range.clone(), capture.is_definition)).collect())
    }

    pub(super) fn rename_capture(
        &self,
        offset: usize,
        new: &str,
    ) -> Option<Result<Vec<TextEdit>, String>> {
        let checks = self.checks()?;
        let capture = checks.capture_at(offset)?;
        let (old, new) = (&capture.name, new.trim());
        let renamed = checks.occurrences(capture);
        let stretch = renamed.first()?.range.start..renamed.last()?.range.end;
        let is_given = |name: &str| {
            checks.readers.iter().any(|reader| reader.options.defined.iter().any(|it| it == name))
        };
        let lines = checks.directives_in(stretch.clone()).iter();
        let is_inside = lines.flat_map(|it| &it.pattern.captures).any(|other| other.name == new);
        let is_live_across = checks.links(new).iter().any(|(used, definition)| {
            definition.range.start < stretch.end && stretch.start < used.range.start
        });
        Some(if new == old {
            Ok(Vec::new())
        } else if !is_capture_name(new) {
            Err("A capture's name holds letters, digits and `_`, and starts with no digit".into())
        } else if old.starts_with('$') && !new.starts_with('$') {
            Err("Keep the `$`, which lets the capture outlive a label".into())
        } else if is_given(old) {
            Err(format!("A `RUN:` line defines `{old}`"))
        } else if is_inside || is_live_across || is_given(new) {
            Err(format!("These lines already have a capture `{new}`"))
        } else {
            Ok(renamed.iter().map(|it| TextEdit::new(it.range.clone(), new)).collect())
        })
    }

    /// After `[[`: what has been typed of the name, and the captures that can stand there.
    pub(super) fn visible_captures(
        &self,
        offset: usize,
    ) -> Option<(Range<usize>, Vec<VisibleCapture>)> {
        let checks = self.checks()?;
        let directive = checks.directives_in(offset..offset).first()?;
        let before = checks.text.get(directive.word.end..offset)?;
        let opening =
            before.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || "_$".contains(it));
        if !opening.ends_with("[[") && !opening.ends_with("[[#") {
            return None;
        }
        let visible = checks.visible_at(offset).into_iter().filter_map(|capture| {
            let pattern = checks.directives_in(capture.range.clone()).first()?.text.clone();
            Some(VisibleCapture {
                name: capture.name.clone(),
                line: checks.text[pattern].to_owned(),
            })
        });
        Some((directive.word.end + opening.len()..offset, visible.collect()))
    }
}
