//! Writes a test's check lines from what its `opt` commands print, in the form that LLVM's
//! `update_test_checks.py` gives them.
//!
//! `plan` says what to run, and `form` reads the test's header. `output` cuts each command's output
//! into sections, `blocks` shares them among the prefixes, `generalize` turns their lines into
//! patterns, and `place` puts those into the text.

mod blocks;
mod form;
mod generalize;
mod output;
mod place;
mod plan;

pub use place::update;
pub use plan::{UpdatePlan, UpdateStep};
