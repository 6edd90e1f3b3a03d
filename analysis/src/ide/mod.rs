//! What editors and the command line ask of a file, answered in plain data.
//!
//! Every position is a byte offset into the snapshot's text.

mod diagnostics;
mod markup;
mod snapshot;
mod target;

pub use diagnostics::{Diagnostic, Related};
pub use markup::{Markup, Part, Piece, Text};
pub use snapshot::Snapshot;
