//! The operations on bit-vectors and floats from which the meaning of every instruction is built,
//! and their two implementations: numbers and terms.

mod concrete;
mod narrow;
mod number;
#[cfg_attr(not(test), expect(dead_code, reason = "terms are for a solver, and none is run yet"))]
mod term;
mod traits;
mod word;

pub use narrow::*;
pub use number::*;
#[cfg_attr(not(test), expect(unused_imports))]
pub use term::*;
pub use traits::*;
pub use word::*;
