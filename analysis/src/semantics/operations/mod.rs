//! The meaning of each operation: its result, its poison and its undefined behaviour, together.
//!
//! `evaluator` holds the state that all share. The other files each add one family to it, and
//! `dispatch` picks the family.

mod aggregate;
mod bitcast;
mod bytes;
mod cast;
mod constant;
mod dispatch;
mod evaluator;
mod float;
mod float_format;
mod float_parts;
mod float_rules;
mod integer;
mod pointer;
mod scalar;
mod x86;

pub use evaluator::Evaluator;
pub(super) use float::is_in_classes;
pub(super) use float_format::Encoded;
pub use pointer::{GepStep, gep_steps};
