//! Turns the changes of a `didChange` into one edit.
//!
//! Each change counts its positions in the text that the one before it left. So they are applied to
//! a copy of the text, and the edit is the stretch from the first byte that changed to the last.

use std::ops::Range;

use analysis::MAX_FILE_SIZE;
use ropey::Rope;
use serde::Deserialize;
use tower_lsp_server::gen_lsp_types as lsp;
pub use tower_lsp_server::gen_lsp_types::TextDocumentContentChangeEvent as Change;
use tower_lsp_server::jsonrpc::Request;

use super::positions::Positions;

pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// The text would be larger than `MAX_FILE_SIZE`.
pub struct TooLarge;

/// Fails on a `didChange` with a malformed range, such as a negative one. The library would read
/// that change as having no range, and so as the whole new text.
pub fn check_ranges(call: &Request) -> serde_json::Result<()> {
    if call.method() != "textDocument/didChange" {
        return Ok(());
    }
    let changes = call.params().and_then(|params| params["contentChanges"].as_array());
    for change in changes.into_iter().flatten() {
        Option::<lsp::Range>::deserialize(&change["range"])?;
    }
    Ok(())
}

/// The edit that does what all of `changes` do, of which there is at least one.
pub fn combine(before: Positions<'_>, changes: &[Change]) -> Result<Edit, TooLarge> {
    let mut text = before.text.clone();
    // How many bytes at each end no change has touched.
    let (mut head, mut tail) = (text.len_bytes(), text.len_bytes());
    for change in changes {
        let (range, replacement) = match change {
            Change::TextDocumentContentChangePartial(change) => {
                (Positions { text: &text, ..before }.offsets(change.range), &*change.text)
            }
            Change::TextDocumentContentChangeWholeDocument(whole) => difference(&text, &whole.text),
        };
        if text.len_bytes() - range.len() + replacement.len() > MAX_FILE_SIZE {
            return Err(TooLarge);
        }
        head = head.min(range.start);
        tail = tail.min(text.len_bytes() - range.end);
        let start = text.byte_to_char(range.start);
        text.remove(start..text.byte_to_char(range.end));
        text.insert(start, replacement);
    }
    Ok(Edit {
        range: head..before.text.len_bytes() - tail,
        text: text.byte_slice(head..text.len_bytes() - tail).into(),
    })
}

/// The part of `old` that differs from `new`, and what stands for it there.
fn difference<'a>(old: &Rope, new: &'a str) -> (Range<usize>, &'a str) {
    let common = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
    let start = (0..=common).rfind(|&offset| new.is_char_boundary(offset)).unwrap_or(0);
    let backwards = old.bytes_at(old.len_bytes()).reversed().take(old.len_bytes() - start);
    let common =
        backwards.zip(new[start..].bytes().rev()).take_while(|(old, new)| old == new).count();
    let kept = (0..=common).rfind(|&kept| new.is_char_boundary(new.len() - kept)).unwrap_or(0);
    (start..old.len_bytes() - kept, &new[start..new.len() - kept])
}
