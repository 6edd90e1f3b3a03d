//! Places in a file, as rich text names them.

use std::path::Path;

use ropey::Rope;

pub fn line_of(text: &Rope, offset: usize) -> usize {
    text.byte_to_line(offset.min(text.len_bytes())) + 1
}

pub fn source_place(path: &Path, line: u64, column: u64) -> String {
    let numbers = [line, column].into_iter().take_while(|&number| number > 0);
    numbers.fold(path.display().to_string(), |place, number| format!("{place}:{number}"))
}
