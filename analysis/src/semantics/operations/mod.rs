//! The meaning of each operation: its result, its poison and its undefined behaviour, together.
//!
//! `evaluator` holds the state that all share. The other files each add one family to it, and
//! `dispatch` picks the family.

mod aggregate;
mod bitcast;
mod cast;
mod constant;
mod dispatch;
mod evaluator;
mod float;
mod float_format;
mod float_rules;
mod integer;
mod pointer;

pub use evaluator::Evaluator;
