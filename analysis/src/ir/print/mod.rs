//! Spells IR as one release of LLVM reads it.

mod attributes;

pub use attributes::{attribute, weakened};
