//! The words for what the analyses found. An analysis gives its evidence as an enum that holds
//! handles, and it is put into a sentence here, when somebody looks.

pub(super) mod attributes;
pub(super) mod checks;
mod explanation;
pub(super) mod formulas;
mod loop_hints;
pub(super) mod loops;
pub(super) mod memory;
pub(super) mod parallel;
mod regions;
mod similarity;
pub(super) mod values;

pub use explanation::{Explanation, Position, Status, Step};
