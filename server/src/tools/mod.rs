//! The one place that finds and starts outside programs.
//!
//! A program is named by a flag, by the user's own settings or by the `PATH`, and never by a file in
//! a project. It runs without a shell, in an empty folder, and is killed at its time limit.

mod disassembler;
mod llc;
mod llvm;
mod program;

pub use disassembler::Disassembler;
pub use llc::Llc;
pub use llvm::LlvmTools;
