//! Refinement for users: which functions are pairs, their verdicts in words, and what can be done about
//! a wrong one.

mod cache;
mod counterexample;
mod flags;
mod judgement;
mod pairs;
mod wording;

pub use cache::Verdicts;
pub use counterexample::Row;
pub use judgement::{Judgement, Outcome};
pub use pairs::FunctionPair;
pub(super) use pairs::{Member, is_in_pair};

pub use crate::refine::{Limits as RefinementLimits, Solver, SolverFailure};
