//! Parses one item into a flat list of statements, with at most one error for each.
//!
//! The tree-sitter grammar is the one definition of the syntax. An item is cut into `statements`
//! that are parsed alone, which keeps an error on its line, and lets all that have one `skeleton`
//! share one parse.

mod expected;
mod explain;
mod long_list;
mod loop_dump;
mod parser;
mod skeleton;
mod statements;
mod tree;

pub use skeleton::forget_parses;
pub use statements::parse;
pub use tree::{Kind, Node, Syntax};
