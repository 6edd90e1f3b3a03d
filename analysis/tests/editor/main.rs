//! The editor's queries. In a fixture, `$0` marks the cursor.

mod completion;
mod format;
mod hover;
mod navigation;
mod rename;

use std::ops::Range;

use analysis::Snapshot;

fn fixture(text: &str) -> (Snapshot, usize) {
    (Snapshot::new(&text.replace("$0", "")), text.find("$0").expect("a cursor"))
}

fn slice(snapshot: &Snapshot, range: &Range<usize>) -> String {
    snapshot.text().byte_slice(range.clone()).to_string()
}

fn line(snapshot: &Snapshot, offset: usize) -> usize {
    snapshot.text().byte_to_line(offset) + 1
}

fn edited(snapshot: &Snapshot, edits: Vec<(Range<usize>, String)>) -> String {
    assert!(edits.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start), "{edits:?}");
    let (old, mut new, mut offset) = (snapshot.text().to_string(), String::new(), 0);
    for (range, text) in edits {
        new += &old[offset..range.start];
        new += &text;
        offset = range.end;
    }
    new + &old[offset..]
}
