//! A change to a file as a unified diff that `patch -p0` applies.

use std::path::Path;
use std::time::Duration;

use super::file::{self, SourceFile};
use crate::render::is_harmful;

pub fn unified(path: &Path, source: &SourceFile, new: &str) -> String {
    // The mark is part of the first line as `patch` sees it.
    let mark = source.byte_order_mark();
    let (old, new) = (format!("{mark}{}", source.snapshot.text()), format!("{mark}{new}"));
    // Past the time limit the diff is still right, only longer.
    let diff =
        similar::TextDiff::configure().timeout(Duration::from_secs(5)).diff_lines(&old, &new);
    let name = header_name(path);
    diff.unified_diff().header(&name, &name).to_string()
}

/// A name as git writes it: ended by a tab if it holds a space, and quoted if it holds worse.
fn header_name(path: &Path) -> String {
    let needs_quotes = |it: char| is_harmful(it) || matches!(it, '\n' | '\t' | '"');
    match path.to_str() {
        Some(name) if !name.contains(needs_quotes) && name.trim() == name => {
            file::name_of(path) + if name.contains(' ') { "\t" } else { "" }
        }
        _ => {
            let escape = |&byte: &u8| match byte {
                b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            let bytes = path.as_os_str().as_encoded_bytes();
            format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
        }
    }
}
