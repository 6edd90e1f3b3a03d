//! Abstract values: what can be said of a value without running the program.
//!
//! `range` is the domain of integers, and `transfer` gives the range of an operation's result from
//! those of its operands. It is tested exhaustively against `semantics`. `value_ranges` applies it
//! to the instructions of a function, narrowed by the `guards` that branches imply. `pointers`
//! finds the objects and offsets behind a pointer. `linear` relates several integers to each other.

mod facts;
mod guards;
mod linear;
mod pointers;
mod range;
mod undef;
mod value_ranges;

pub use facts::ValueFacts;
pub use guards::{Guard, Guards, Test};
pub use linear::{Linear, Maximum, System};
pub use pointers::{Object, constant_address, constant_offset};
pub use range::{Range, transfer};
pub use value_ranges::{Basis, KnownRanges, Ranges, argument_range, range_width};
