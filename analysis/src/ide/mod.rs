//! What editors and the command line ask of a file, answered in plain data.
//!
//! Every position is a byte offset into the snapshot's text.

mod diagnostics;
mod snapshot;

pub use diagnostics::{Diagnostic, Related};
pub use snapshot::Snapshot;
