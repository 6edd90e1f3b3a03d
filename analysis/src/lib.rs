//! Everything that ll-analyzer knows about textual LLVM IR, with no I/O and no editor protocol.

mod alias;
mod attributor;
mod cancel;
mod diagnostic;
mod domains;
mod evolution;
mod execute;
mod flow;
mod ide;
mod ir;
mod lint;
mod lit;
mod loops;
mod parallel;
mod refine;
mod rewrite;
mod semantics;
mod similarity;
mod source;
mod syntax;
mod target;
mod verify;

pub use cancel::{Cancel, Cancelled};
pub use diagnostic::{Code, Severity};
pub use ide::*;
pub use lit::{
    Features, Obstacle, Paths, RunLine, TestPlan, UpdatePlan, UpdateStep, programs, shell_word,
};
pub use loops::Termination;
pub use parallel::Parallelism;
pub use rewrite::{Action, Refusal, TextEdit};
pub use source::{MAX_FILE_SIZE, Version};
pub use syntax::forget_parses;
