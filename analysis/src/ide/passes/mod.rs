//! What passes did, for users: the steps of a log, diffs by structure, and optimisation remarks.

mod builds;
mod diff;
mod extract;
mod provenance;
mod remarks;
mod steps;
mod validate;

pub use builds::{CountChange, FunctionDiff};
pub use diff::{Diff, DiffLine, DiffMark};
pub use provenance::{Provenance, Sighting};
pub use steps::{FunctionHistory, Step, StepError};
pub use validate::StepVerdict;

pub use crate::lit::passes::{ChangeKind as StepKind, Remark, RemarkKind, RemarkPlace, Remarks};
