//! What editors and the command line ask of a file, answered in plain data.
//!
//! Every position is a byte offset into the snapshot's text.

mod actions;
mod annotations;
mod calls;
mod captures;
mod check_lines;
mod completion;
mod debug_info;
mod demangle;
mod diagnostic;
mod diagnostics;
mod docs;
mod explain;
mod facts;
mod format;
mod function_findings;
mod function_names;
mod gate;
mod graph;
mod highlight;
mod hover;
mod latest;
mod link;
mod markup;
mod navigation;
mod outline;
mod passes;
mod paste;
mod quiet;
mod refinement;
mod rename;
#[cfg(test)]
mod reuse;
mod running;
mod signature;
mod similar;
mod snapshot;
mod source_lines;
mod statement;
mod structure;
mod target;
mod testing;
pub(crate) mod wording;

pub use actions::{Change, CodeAction, Command, Extent};
pub use annotations::{Annotation, AnnotationKind};
pub use calls::Calls;
pub use completion::{Completion, CompletionKind, Completions};
pub use debug_info::SourceFrame;
pub use diagnostic::{Diagnostic, Related};
pub use facts::{BlockFacts, FunctionFacts, LoopFacts};
pub use graph::{Graph, GraphBlock, GraphEdge, GraphLoop};
pub use highlight::{Highlight, HighlightKind};
pub use hover::Hover;
pub use link::{LinkInterface, LinkMismatch, link_mismatches};
pub use markup::{Markup, Part, Piece, Text};
pub use navigation::{LinkName, Occurrence};
pub use outline::{OutlineEntry, OutlineKind, SymbolMatch};
pub use passes::*;
pub use refinement::*;
pub use running::*;
pub use signature::Signature;
pub use similar::{SimilarGroup, SimilarRegion};
pub use snapshot::{Options, Snapshot};
pub use structure::Fold;
pub use testing::UpdatedChecks;
