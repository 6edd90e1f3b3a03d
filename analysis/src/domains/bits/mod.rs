//! What is known of the bits of values, and of how values relate.
//!
//! Each bit is a Boolean function of some inputs, kept as a binary decision diagram, or is unknown.
//! `Bits` implements `BitVector`, so `semantics` supplies every transfer function.
//!
//! - With no inputs, a bit is 0, 1 or unknown: LLVM's known bits. `outline` finds those for a whole
//!   function, round its loops too.
//! - A `Window` holds the few instructions that lead to one value, and the branches that dominate it.
//!   What lies beyond are its inputs, with their outlines and ranges. Inside it, reasoning is exact
//!   until a diagram outgrows its budget, and that result becomes an input too.
//!
//! `Values` asks the questions. Nothing here runs unless a hover or an action asks.

mod arithmetic;
mod cone;
mod demanded;
mod diagram;
mod flags;
mod float;
mod knowledge;
mod machine;
mod outline;
mod replacement;
#[cfg(test)]
mod tests;
mod values;
mod vector;
mod window;

pub use flags::FlagState;
pub use knowledge::{Knowledge, Lane, Poison};
pub use replacement::{Grounds, Replacement};
pub use values::{Copied, Surroundings, Values};
