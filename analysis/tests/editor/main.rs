//! The editor's queries. In a fixture, `$0` marks the cursor.

mod annotations;
mod completion;
mod format;
mod function_names;
mod hover;
mod link;
mod navigation;
mod rename;
mod source_lines;

use std::ops::Range;

use analysis::{Snapshot, TextEdit};

fn fixture(text: &str) -> (Snapshot, usize) {
    (Snapshot::new(&text.replace("$0", "")), text.find("$0").expect("a cursor"))
}

fn slice(snapshot: &Snapshot, range: &Range<usize>) -> String {
    snapshot.text().byte_slice(range.clone()).to_string()
}

fn line(snapshot: &Snapshot, offset: usize) -> usize {
    snapshot.text().byte_to_line(offset) + 1
}

fn edited(snapshot: &Snapshot, edits: Vec<TextEdit>) -> String {
    assert!(edits.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start), "{edits:?}");
    snapshot.text_after(&edits)
}
