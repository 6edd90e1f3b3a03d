//! Runs one function on terms, along all its paths at once.
//!
//! Paths that meet are merged, so the terms grow with the number of instructions that are run and not with
//! the number of paths. Undefined behaviour does not end a path: it is recorded, and what follows means
//! nothing.

mod access;
mod call_effects;
mod callee;
mod constrained;
mod contract;
mod control;
mod encoder;
mod entry;
mod escapes;
mod frame;
mod incoming;
mod instruction;
mod intrinsic;
mod library;
mod machine;
mod placement;
mod questions;
mod undef;
mod unknown_call;
mod watched_access;

pub use entry::{Encoded, encode};
