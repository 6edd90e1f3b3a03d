//! Abstract values: what can be said of a value without running the program.
//!
//! `range` is the domain of integers, and `transfer` gives the range of an operation's result from
//! those of its operands. It is tested exhaustively against `semantics`. `value_ranges` applies it
//! to the instructions of a function, narrowed by the `guards` that branches imply. `pointers`
//! finds the objects and offsets behind a pointer. `linear` relates several integers to each other.
//! `bits` and `float_classes` go deeper, for the one value that a hover or an action asks about.

mod bits;
mod facts;
mod float_classes;
mod guards;
mod linear;
mod pointers;
mod range;
mod undef;
mod value_ranges;

pub use bits::{
    Copied, FlagState, Grounds, Knowledge, Lane, Poison, Replacement, Surroundings, Values,
};
pub use facts::ValueFacts;
pub use float_classes::FloatClasses;
pub use guards::{Guard, Guards, Test};
pub use linear::{Linear, Maximum, System};
pub use pointers::{Object, constant_address, constant_offset};
pub use range::{Range, transfer};
pub use value_ranges::{Basis, KnownRanges, Ranges, argument_range, range_width};
