//! Lines and columns as the command line counts them: from 1, and in characters.

use std::ops::Range;

use analysis::SourceFrame;
use anyhow::ensure;
use ropey::Rope;

pub fn line_and_column(text: &Rope, offset: usize) -> (usize, usize) {
    let character = text.byte_to_char(offset.min(text.len_bytes()));
    let line = text.char_to_line(character);
    (line + 1, character - text.line_to_char(line) + 1)
}

/// The bytes of a line, without its end.
pub fn line_range(text: &Rope, line: usize) -> anyhow::Result<Range<usize>> {
    let ends_line = text.line(text.len_lines() - 1).len_bytes() == 0;
    let count = (text.len_lines() - usize::from(ends_line)).max(1);
    ensure!((1..=count).contains(&line), "there is no line {line}: the file has {count}");
    Ok(crate::lines::content(text, line - 1))
}

pub fn offset(text: &Rope, line: usize, column: usize) -> anyhow::Result<usize> {
    let range = line_range(text, line)?;
    let content = text.byte_slice(range.clone());
    let count = content.len_chars();
    ensure!(
        (1..=count + 1).contains(&column),
        "line {line} has no column {column}: it has {count}"
    );
    Ok(range.start + content.char_to_byte(column - 1))
}

/// `FILE:LINE:COLUMN`, if debug info has the line.
pub fn in_source(frame: &SourceFrame) -> Option<String> {
    (frame.line > 0).then(|| format!("{}:{}:{}", frame.path.display(), frame.line, frame.column))
}
