//! The actions and quick fixes. Each says where it applies, and makes its change through the
//! `editor`, which gives minimal text edits.
//!
//! An action never touches a function that has an error, `renumber` and `upgrade` aside. It need
//! not check its own result: `ide` parses and verifies that before any edit is handed out.

mod action;
mod add_attributes;
mod add_flags;
mod canonicalize_loop;
mod copy_as_pair;
mod drop_flags;
mod drop_unused;
mod editor;
mod edits;
mod extract_function;
mod loop_metadata;
mod manifest;
mod mark_parallel;
mod merge_functions;
mod name_values;
mod needed;
mod outline;
mod reduce;
mod remove_dead;
mod renumber;
mod repair;
mod request;
mod sequentialize;
mod simplify;
mod sizes;
mod state_machine;
mod strip_debug_info;
mod subprogram;
mod upgrade;
mod version_region;
mod weaken;

pub use action::{Action, edits};
pub use drop_flags::drop_flags;
pub use edits::{Edits, TextEdit, compose, moved};
pub use outline::Destination;
pub use renumber::close_gaps;
pub use repair::fix_edits;
pub use request::{Cost, Refusal, Request, Scope};
