//! Reductions: edits that cut a test case down. They change what the code does, and keep it valid.
//!
//! The uses of a deleted value get zero, and the blocks that an edit cuts off go with it.

pub mod arguments;
pub mod blocks;
pub mod body;
pub mod branches;
mod draft;
pub mod instructions;
mod site;

pub use draft::check_use_lists;
