//! Wrapped intervals of integers.
//!
//! A range describes a value that is not poison: an operation leaves out the results that would be
//! poison or undefined. Each operation cuts its operands into plain intervals of unbounded
//! integers, works on those, and then takes the smallest range that covers the outcome.

mod binary;
mod compare;
mod interval;
mod intrinsics;
mod set;
#[cfg(test)]
mod tests;
mod transfer;

pub use set::Range;
pub use transfer::transfer;
