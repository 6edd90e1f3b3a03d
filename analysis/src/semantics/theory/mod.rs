//! The operations on bit-vectors and floats from which the meaning of every instruction is built,
//! and their two implementations: numbers and terms.

mod bounds;
mod concrete;
mod concrete_narrow;
mod narrow;
mod node;
mod number;
mod operator;
mod simplify;
mod term;
mod traits;
mod word;

pub use narrow::*;
pub use node::*;
pub use number::*;
pub use operator::*;
pub use term::*;
pub use traits::*;
pub use word::*;
