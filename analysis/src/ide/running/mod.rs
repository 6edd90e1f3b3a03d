//! Running a file: starting a program, stepping it, showing its values, and wording why it stopped.

mod claims;
mod condition;
mod program;
mod report;
mod run;
pub(super) mod show;
mod variables;

pub use condition::Condition;
pub use program::{Launch, NotRunnable, Program};
pub use report::{Ending, Report, StackFrame};
pub use run::{Console, Position, Run};
pub use variables::{Children, Variable};

pub use crate::execute::Stream;
