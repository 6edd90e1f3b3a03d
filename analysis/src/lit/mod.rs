//! What `lit` and `FileCheck` read in a test's comments. Nothing here runs a test.

mod directives;
mod mentions;
mod run_lines;

pub use directives::Directives;
pub use mentions::{Mention, mentions};
pub use run_lines::is_test;
