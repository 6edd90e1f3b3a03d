//! Text that was damaged on its way from a terminal, a web page, a review or a mail.
//!
//! Such damage breaks many lines for one reason, so that reason is reported in place of the file's
//! other errors. Each search starts from something that no valid file has: a character outside
//! strings and comments that LLVM never reads, or a syntax error.

mod colour;
mod damage;
mod demangled;
mod invisible;
mod prefix;

use itertools::Itertools;

pub(super) use self::damage::Damage;
use super::{Diagnostic, Snapshot};
use crate::diagnostic::Code;
use crate::source::Marks;

impl Snapshot {
    /// Whether a terminal's colour codes stand outside strings and comments.
    pub fn has_colour_codes(&self) -> bool {
        self.source.marks().contains(Marks::COLOUR_CODE)
    }

    /// The text as a terminal shows it. Every line keeps its number.
    #[must_use]
    pub fn without_colour_codes(&self) -> Snapshot {
        let text = self.text_after(&colour::removals(&self.text().to_string()));
        self.edit(0..self.text().len_bytes(), &text)
    }

    pub(super) fn has_stray_characters(&self) -> bool {
        self.source.marks().intersects(Marks::COLOUR_CODE | Marks::NOT_ASCII)
    }

    /// The damage that shows before anything is parsed.
    pub(super) fn stray_characters(&self) -> Option<Damage> {
        if self.has_colour_codes() {
            return colour::find(&self.text().to_string());
        }
        invisible::find(&self.source)
    }

    /// The damage that explains some of the syntax errors among `diagnostics`, which are in order.
    pub(super) fn damage_behind(&self, diagnostics: &[Diagnostic]) -> Vec<Damage> {
        let text = self.text();
        let errors = diagnostics.iter().filter(|found| found.code == Code::Syntax);
        let lines = errors.map(|error| text.byte_to_line(error.range.start)).dedup().collect_vec();
        let prefixes = prefix::find(text, &lines);
        if !prefixes.is_empty() {
            return prefixes;
        }
        demangled::find(text, &lines).into_iter().collect()
    }
}
