//! Edits to a file's text: collecting them, and following places through them.

use std::ops::Range;

use ropey::Rope;

use crate::flow::DominatorTree;
use crate::ir::{ItemId, Module};
use crate::source::{Edit, Name};

/// Replaces a range of bytes. The edits of one list are sorted, and none overlaps another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextEdit {
    pub range: Range<usize>,
    pub text: String,
}

impl TextEdit {
    pub(crate) fn new(range: Range<usize>, text: impl Into<String>) -> TextEdit {
        TextEdit { range, text: text.into() }
    }

    /// How much it adds to the length of the text.
    pub(crate) fn growth(&self) -> isize {
        self.text.len() as isize - self.range.len() as isize
    }
}

#[derive(Default)]
pub struct Edits {
    edits: Vec<TextEdit>,
    /// The trees that some functions were derived to have afterwards.
    pub dominators: Vec<(Name, DominatorTree)>,
}

impl Edits {
    pub fn push(&mut self, module: &Module, item: ItemId, edit: Edit) {
        self.replace(edit.span.in_file(module.range_of(item).start), edit.text);
    }

    /// Replaces bytes of the file, whatever items they are in.
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.edits.push(TextEdit::new(range, text));
    }

    pub fn append(&mut self, other: Edits) {
        self.edits.extend(other.edits);
        self.dominators.extend(other.dominators);
    }

    /// Sorts the edits, and gives them the file's line ends. An edit inside text that another one
    /// replaces is dropped, and deletions that overlap are joined.
    pub fn finish(mut self, file: &Rope) -> Vec<TextEdit> {
        self.edits.sort_by_key(|edit| {
            (edit.range.start, !edit.range.is_empty(), std::cmp::Reverse(edit.range.end))
        });
        let mut edits: Vec<TextEdit> = Vec::with_capacity(self.edits.len());
        let mut replaced_up_to = 0;
        for edit in self.edits {
            let end = edit.range.end;
            match edits.last_mut() {
                Some(last) if edit.range.start < replaced_up_to => {
                    last.range.end = last.range.end.max(edit.range.end)
                }
                Some(last) if edit.range.start == last.range.end => {
                    last.range.end = edit.range.end;
                    last.text += &edit.text;
                }
                _ => edits.push(edit),
            }
            replaced_up_to = replaced_up_to.max(end);
        }
        let first_line = file.line(0);
        if first_line.chars_at(first_line.len_chars()).reversed().nth(1) == Some('\r') {
            for edit in &mut edits {
                edit.text = edit.text.replace("\r\n", "\n").replace('\n', "\r\n");
            }
        }
        edits
    }
}

/// Where a range is after some edits. An end that they replace moves out to cover the new text.
pub fn moved(range: &Range<usize>, edits: &[TextEdit]) -> Range<usize> {
    let shifted = |offset: usize, before: &[TextEdit]| {
        offset.saturating_add_signed(before.iter().map(TextEdit::growth).sum())
    };
    let (before, rest) = edits.split_at(edits.partition_point(|it| it.range.end <= range.start));
    let touching = &rest[..rest.partition_point(|it| it.range.start < range.end)];
    let start = touching.first().map_or(range.start, |it| it.range.start.min(range.start));
    let end = touching.last().map_or(range.end, |it| it.range.end.max(range.end));
    shifted(start, before)..shifted(end, &edits[..before.len() + touching.len()])
}

/// A stretch of the text between two lists of edits, with how each list changes its length.
struct Touched {
    range: Range<usize>,
    first_growth: isize,
    second_growth: isize,
}

/// The edits that lead from the original text to `result`, where `second` followed `first`.
pub fn compose(first: &[TextEdit], second: &[TextEdit], result: &Rope) -> Vec<TextEdit> {
    let mut shift = 0;
    let mut touched = Vec::new();
    for edit in first {
        let start = edit.range.start.saturating_add_signed(shift);
        let range = start..start + edit.text.len();
        touched.push(Touched { range, first_growth: edit.growth(), second_growth: 0 });
        shift += edit.growth();
    }
    for edit in second {
        touched.push(Touched {
            range: edit.range.clone(),
            first_growth: 0,
            second_growth: edit.growth(),
        });
    }
    touched.sort_by_key(|stretch| stretch.range.start);

    let mut composed = Vec::new();
    let (mut earlier, mut later) = (0, 0);
    let mut touched = touched.into_iter().peekable();
    while let Some(Touched { mut range, mut first_growth, mut second_growth }) = touched.next() {
        while let Some(next) = touched.next_if(|next| next.range.start <= range.end) {
            range.end = range.end.max(next.range.end);
            first_growth += next.first_growth;
            second_growth += next.second_growth;
        }
        let old = range.start.saturating_add_signed(-earlier)
            ..range.end.saturating_add_signed(-earlier - first_growth);
        let new = range.start.saturating_add_signed(later)
            ..range.end.saturating_add_signed(later + second_growth);
        composed.push(TextEdit::new(old, result.byte_slice(new)));
        earlier += first_growth;
        later += second_growth;
    }
    composed
}
