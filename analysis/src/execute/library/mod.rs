//! The built-in C library. It reaches the host's three standard streams and nothing else.
//!
//! Each file has the functions of one subject, and a `find` that gives one by its name.

mod dispatch;
mod format;
mod heap;
mod maths;
mod process;
mod scan;
mod shim;
mod sort;
mod state;
mod stdio;
mod string;

pub(super) use sort::{Reply, Resumption};
pub(super) use state::Library;
