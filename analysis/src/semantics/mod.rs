//! What each instruction means: its result, when that is poison, when behaviour is undefined, and
//! what else it does. Every other layer calls this one, or is tested against it.
//!
//! - An [`Operation`] is an instruction, intrinsic or constant expression whose result depends only
//!   on its operands. An [`Evaluator`] gives that result. It is written once, against the traits of
//!   `theory`, so the same lines compute a number ([`Word`]) and build a solver's term (`Term`).
//! - Whatever the language leaves open, or only a running program knows, is asked of a [`Machine`].
//! - [`Effects`] says what any instruction does besides giving a result.
//! - [`IntrinsicId`] names the intrinsics that have a meaning here. Any other may do all that its
//!   attributes allow.

mod claim;
mod datum;
mod effects;
mod fold;
mod intrinsic;
mod machine;
mod operation;
mod operations;
mod poison;
#[cfg(test)]
mod tests;
mod theory;

pub use claim::*;
pub use datum::*;
pub use effects::*;
pub use fold::*;
pub use intrinsic::*;
pub use machine::*;
pub use operation::*;
#[cfg_attr(not(test), expect(unused_imports, reason = "so far only `fold` runs an evaluator"))]
pub use operations::*;
pub use poison::*;
pub use theory::*;
