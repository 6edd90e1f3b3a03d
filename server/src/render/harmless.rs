//! Text from a file, made safe to show.

use std::borrow::Cow;

/// Whether a character would drive a terminal, or reorder or break a line.
pub fn is_harmful(character: char) -> bool {
    let is_direction = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    is_direction || character.is_control() && !matches!(character, '\n' | '\t')
}

/// Like `harmless`, for a name or a message that must not start another line.
pub fn one_line(text: &str) -> String {
    harmless(text).replace('\n', "\u{fffd}")
}

/// The text with its harmful characters replaced.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if text.contains(is_harmful) {
        text.replace(is_harmful, "\u{fffd}").into()
    } else {
        text.into()
    }
}
