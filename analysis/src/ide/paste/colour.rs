//! A terminal's escape sequences, as in a log that was saved with colour on.

use super::damage::{Damage, Repair};
use crate::diagnostic::Code;
use crate::rewrite::TextEdit;

const ESCAPE: u8 = 0x1B;

pub fn find(text: &str) -> Option<Damage> {
    let edits = removals(text);
    Some(Damage {
        code: Code::NotIr,
        range: edits.first()?.range.clone(),
        message: "this text holds a terminal's colour codes, which LLVM does not read".into(),
        repair: Some(Repair { title: "Remove the colour codes", edits }),
    })
}

/// Deletes every sequence. Strings and comments are coloured like all else, so theirs go too.
pub fn removals(text: &str) -> Vec<TextEdit> {
    let bytes = text.as_bytes();
    let removal = |start: usize| {
        let length = sequence_length(&bytes[start..])?;
        Some(TextEdit::new(start..start + length, ""))
    };
    memchr::memchr_iter(ESCAPE, bytes).filter_map(removal).collect()
}

/// The length of the control sequence (ECMA-48), or choice of character set, that `bytes` start with.
fn sequence_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [ESCAPE, b'[', rest @ ..] => {
            let parameters = rest.iter().take_while(|byte| matches!(byte, b'0'..=b'?')).count();
            let is_finished = matches!(rest.get(parameters), Some(b'@'..=b'~'));
            Some(2 + parameters + usize::from(is_finished))
        }
        [ESCAPE, b'(', b'B', ..] => Some(3),
        _ => None,
    }
}
