//! The real size of a module's code.

use std::time::Duration;

use analysis::Version;
use anyhow::Context;
use object::{Object, ObjectSection, SectionKind};

use super::llvm::LlvmTools;
use super::program::Program;

const TIME_LIMIT: Duration = Duration::from_secs(600);

pub struct Llc(Program);

impl Llc {
    pub fn find(tools: &LlvmTools, version: Version) -> anyhow::Result<Llc> {
        tools.find("llc", Some(version)).map(Llc)
    }

    /// The bytes in the executable sections of what `llc -O2` makes of a module.
    pub fn code_size(&self, text: &str) -> anyhow::Result<i64> {
        let bytes =
            self.0.output(&["-O2", "-filetype=obj", "-o", "-"], text.as_bytes(), TIME_LIMIT)?;
        let file =
            object::File::parse(&*bytes).context("cannot read the object file that `llc` made")?;
        let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
        Ok(code.map(|section| section.size() as i64).sum())
    }
}
