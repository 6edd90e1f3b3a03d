//! Spells IR as one release of LLVM reads it.
//!
//! This is the only place that turns an instruction into text. Its output for any valid function
//! is the same function to LLVM, which a test checks on a corpus.

mod attributes;
mod dialect;
mod function;
mod instruction;
mod printer;
#[cfg(test)]
mod tests;

pub use attributes::{attribute, weakened};
pub use dialect::{Dialect, WrittenType};
pub use printer::{Printer, Spellings};
