//! What each instruction means: its result, when that is poison, when behaviour is undefined, and
//! what else it does. Every other layer calls this one, or is tested against it.
//!
//! - An [`Operation`] is an instruction, intrinsic or constant expression whose result depends only
//!   on its operands. An [`Evaluator`] gives that result. It is written once, against the traits of
//!   `theory`, so the same lines compute a number ([`Word`]) and build a solver's term (`Term`).
//! - Whatever the language leaves open, or only a running program knows, is asked of a [`Machine`].
//! - An evaluator also turns a value into the bytes that a `store` writes, and back. What a memory
//!   is like is up to its machine. [`Promises`] are what attributes and metadata say of a value.
//! - [`Effects`] says what any instruction does besides giving a result.
//! - [`IntrinsicId`] names the intrinsics that have a meaning here. Any other may do all that its
//!   attributes allow.

mod builtin;
mod claim;
mod datum;
mod effects;
mod fold;
mod intrinsic;
mod library;
mod machine;
mod mobility;
mod operation;
mod operations;
mod poison;
mod promises;
#[cfg(test)]
mod tests;
mod theory;
mod x86;

pub use builtin::*;
pub use claim::*;
pub use datum::*;
pub use effects::*;
pub use fold::*;
pub use intrinsic::*;
pub use library::*;
pub use machine::*;
pub use mobility::*;
pub use operation::*;
pub use operations::*;
pub use poison::*;
pub use promises::*;
pub use theory::*;
