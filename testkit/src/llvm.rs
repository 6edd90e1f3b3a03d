//! LLVM 22's assembler, optimiser and interpreter, on text.

use std::time::Duration;

use crate::{Output, Tool};

#[derive(Clone, Debug)]
pub struct Llvm {
    llvm_as: Tool,
    opt: Tool,
    lli: Tool,
}

impl Llvm {
    pub fn find() -> Option<Llvm> {
        Some(Llvm {
            llvm_as: Tool::find("llvm-as-22")?,
            opt: Tool::find("opt-22")?,
            lli: Tool::find("lli-22")?,
        })
    }

    /// Whether LLVM accepts the module, or else its message.
    pub fn llvm_as(&self, text: &str) -> Result<(), String> {
        self.llvm_as.run(&["-disable-output"], text).map(drop)
    }

    /// The module after `opt` with these arguments, such as `-passes=sroa` or `-O2`.
    pub fn opt(&self, text: &str, arguments: &[&str]) -> Result<String, String> {
        Ok(self.opt.run(&[&["-S"], arguments].concat(), text)?.stdout)
    }

    /// What `print<analysis>` says, for `domtree`, `loops`, `scalar-evolution` and the like.
    pub fn print(&self, text: &str, analysis: &str) -> Result<String, String> {
        let passes = format!("-passes=print<{analysis}>");
        let arguments = ["-disable-output", "-scalar-evolution-classify-expressions=0", &passes];
        Ok(self.opt.run(&arguments, text)?.stderr)
    }

    /// Runs the module's `main`. `None` if it outlasts `limit`.
    pub fn lli(&self, text: &str, limit: Duration) -> Option<Output> {
        self.lli.run_within(&["-O0"], text, limit)
    }
}
