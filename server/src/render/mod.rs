//! Rich text as Markdown, or as aligned plain text. What came from a file stays text in both.

mod harmless;
mod markdown;
mod places;
mod plain;

pub use harmless::{harmless, is_harmful, one_line};
pub use markdown::{Origin, markdown};
pub use plain::plain;
