//! The extent of a line, which the command line and the server both need.

use std::ops::Range;

use ropey::Rope;

/// The bytes of a line that exists, counted from 0, without its `\n`, `\r\n` or `\r`.
pub fn content(text: &Rope, line: usize) -> Range<usize> {
    let start = text.line_to_byte(line);
    let mut end = text.line_to_byte(line + 1);
    while end > start && matches!(text.byte(end - 1), b'\n' | b'\r') {
        end -= 1;
    }
    start..end
}
