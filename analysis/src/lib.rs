//! Everything that ll-analyzer knows about textual LLVM IR, with no I/O and no editor protocol.

mod flow;
mod ir;
