//! What `lit` and `FileCheck` read in a test's comments. Nothing here runs a test.
//!
//! `script` finds the `RUN:` lines, `substitution` expands them, and `shell` and `file_check` read the
//! commands. Those name the prefixes, with which `checks` finds the directives and binds their captures.
//! `passes` reads what a test's tools print of their passes. Every range counts from the start of the file.

mod captures;
mod checks;
mod condition;
mod directive;
mod directives;
mod file_check;
mod mentions;
pub mod passes;
mod pattern;
mod plan;
mod posix;
mod script;
mod shell;
mod slips;
mod substitution;
mod update;

pub use checks::{Checks, part};
pub use condition::Features;
pub use directives::Directives;
pub use mentions::{Mention, mentions};
pub use pattern::is_capture_name;
pub use plan::{TestPlan, programs};
pub use script::{Obstacle, Script, has_keyword, is_test};
pub use slips::{Slip, slips};
pub use substitution::{Paths, RunLine, shell_word};
pub use update::{UpdatePlan, UpdateStep, update};
