//! Bitcode as text, through `llvm-dis`.

use std::time::Duration;

use analysis::Version;
use anyhow::ensure;

use super::llvm::LlvmTools;
use super::program::Program;

const TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct Disassembler {
    first: Program,
    /// The plain `llvm-dis` is often older than the compiler, whose release is installed beside it.
    newest: Option<Program>,
}

impl Disassembler {
    /// Whether the bytes start as bitcode does, bare or in Apple's wrapper.
    pub fn is_bitcode(bytes: &[u8]) -> bool {
        bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B")
    }

    pub fn find(tools: &LlvmTools, chosen: Option<Version>) -> anyhow::Result<Disassembler> {
        let first = tools.find("llvm-dis", chosen)?;
        let newest =
            if chosen.is_none() { tools.candidates("llvm-dis", None).nth(1) } else { None };
        Ok(Disassembler { first, newest })
    }

    pub fn text_of(&self, bitcode: &[u8]) -> anyhow::Result<Vec<u8>> {
        let run = |program: &Program| program.output(&["-o", "-"], bitcode, TIME_LIMIT);
        let text = match (run(&self.first), &self.newest) {
            (Err(_), Some(newest)) => run(newest)?,
            (outcome, _) => outcome?,
        };
        // `llvm-dis` takes a file that ends before its first module for a success.
        ensure!(!text.is_empty(), "it holds no module");
        Ok(text)
    }
}
