//! The one place that finds and starts outside programs.
//!
//! A program is named by a flag, by the user's own settings or by the `PATH`, and never by a file in
//! a project. It runs without a shell, in an empty folder, and is killed at its time limit. The one
//! exception is `shell`, for the `RUN:` lines of a test that the user asks for.

mod disassembler;
mod llc;
mod llvm;
mod pipeline;
mod program;
mod shell;
mod z3;

pub use disassembler::Disassembler;
pub use llc::Llc;
pub use llvm::LlvmTools;
pub use pipeline::{Compiler, Pipeline, Run};
pub use shell::{Ending, Shell};
pub use z3::Z3;
