//! Characters that look like a space, or like nothing, and that LLVM does not take for one.

use super::damage::{Damage, Repair};
use crate::diagnostic::Code;
use crate::rewrite::TextEdit;
use crate::source::{Marks, Source, TokenKind, Tokens};

struct Invisible {
    name: &'static str,
    /// What it looks like.
    replacement: &'static str,
}

/// Unicode's white space beyond ASCII, and the characters that it says not to show.
fn classify(character: char) -> Option<Invisible> {
    let (name, replacement) = match character {
        '\u{A0}' | '\u{2007}' | '\u{202F}' => ("a no-break space", " "),
        '\u{1680}' | '\u{2000}'..='\u{200A}' | '\u{205F}' | '\u{3000}' => {
            ("a typographic space", " ")
        }
        '\u{2800}' | '\u{3164}' | '\u{FFA0}' => ("a blank character", " "),
        '\u{85}' | '\u{2028}' | '\u{2029}' => ("a Unicode line break", "\n"),
        '\u{200B}' | '\u{180E}' => ("a zero-width space", ""),
        '\u{200C}' => ("a zero-width non-joiner", ""),
        '\u{200D}' | '\u{2060}' | '\u{34F}' => ("a zero-width joiner", ""),
        '\u{FEFF}' => ("a zero-width no-break space, or byte-order mark", ""),
        '\u{AD}' => ("a soft hyphen", ""),
        '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
            ("an invisible mark of text direction", "")
        }
        '\u{2061}'..='\u{206F}' | '\u{FE00}'..='\u{FE0F}' | '\u{E0000}'..='\u{E0FFF}' => {
            ("an invisible character", "")
        }
        _ => return None,
    };
    Some(Invisible { name, replacement })
}

pub fn find(source: &Source) -> Option<Damage> {
    if !source.marks().contains(Marks::NOT_ASCII) {
        return None;
    }
    let mut first = None;
    let mut edits = Vec::new();
    for (index, item) in source.items().iter().enumerate() {
        if !item.marks.contains(Marks::NOT_ASCII) {
            continue;
        }
        let range = source.range(index);
        let text = source.slice(range.clone());
        // The lexer would pass over a byte-order mark at the very start of the item.
        let spaced = format!(" {text}");
        for token in Tokens::new(&spaced) {
            let (TokenKind::Punctuation(_), Some(character)) =
                (token.kind, token.text.chars().next())
            else {
                continue;
            };
            let Some(invisible) = classify(character) else { continue };
            let start = range.start + token.span.start as usize - 1;
            edits.push(TextEdit::new(start..start + token.text.len(), invisible.replacement));
            first.get_or_insert((character, invisible.name));
        }
    }
    let (character, name) = first?;
    let mut message = format!(
        "this is {name} (U+{:04X}), which LLVM reads only in strings and comments",
        u32::from(character)
    );
    if edits.len() > 1 {
        message += &format!("; the file has {} invisible characters", edits.len());
    }
    Some(Damage {
        code: Code::Syntax,
        range: edits[0].range.clone(),
        message,
        repair: Some(Repair { title: "Clean up the invisible characters", edits }),
    })
}
