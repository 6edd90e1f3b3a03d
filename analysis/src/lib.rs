//! Everything that ll-analyzer knows about textual LLVM IR, with no I/O and no editor protocol.

mod diagnostic;
mod flow;
mod ir;
mod source;
mod syntax;
