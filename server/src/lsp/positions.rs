//! Byte offsets to and from the lines and columns of the protocol.

use std::ops::Range;

use analysis::TextEdit;
use ropey::Rope;
use tower_lsp_server::gen_lsp_types as lsp;

use crate::lines;

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

#[derive(Clone, Copy)]
pub struct Positions<'a> {
    pub text: &'a Rope,
    pub encoding: Encoding,
}

impl Positions<'_> {
    /// A position past the end of its line or of the text means that end.
    pub fn offset(self, position: lsp::Position) -> usize {
        if position.line as usize >= self.text.len_lines() {
            return self.text.len_bytes();
        }
        let range = lines::content(self.text, position.line as usize);
        let line = self.text.byte_slice(range.clone());
        let column = position.character as usize;
        let character = match self.encoding {
            Encoding::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
            Encoding::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
        };
        range.start + line.char_to_byte(character)
    }

    pub fn offsets(self, range: lsp::Range) -> Range<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn position(self, offset: usize) -> lsp::Position {
        let offset = offset.min(self.text.len_bytes());
        let line = self.text.byte_to_line(offset);
        let start = self.text.line_to_byte(line);
        let units = |offset| self.text.char_to_utf16_cu(self.text.byte_to_char(offset));
        let column = match self.encoding {
            Encoding::Utf8 => offset - start,
            Encoding::Utf16 => units(offset) - units(start),
        };
        lsp::Position { line: line as u32, character: column as u32 }
    }

    pub fn range(self, range: &Range<usize>) -> lsp::Range {
        lsp::Range { start: self.position(range.start), end: self.position(range.end) }
    }

    pub fn edits(self, edits: Vec<TextEdit>) -> Vec<lsp::TextEdit> {
        let edit =
            |edit: TextEdit| lsp::TextEdit { range: self.range(&edit.range), new_text: edit.text };
        edits.into_iter().map(edit).collect()
    }
}
