//! What each target is like, as far as an edit has to know: what a call can pass, and what code costs.
//!
//! The triple and a function's features choose one row. A target that has none is `Generic`, where
//! only what every target can do is taken for granted.

mod calls;
mod gpu;
mod row;
mod sizes;

pub use calls::is_kernel;
pub use gpu::{BlockQuery, is_block_barrier, most_threads};
pub use row::Target;
pub use sizes::Work;
