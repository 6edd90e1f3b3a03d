//! Finds the user's LLVM.

use std::path::PathBuf;

use analysis::Version;
use anyhow::Context;

use super::program::Program;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct LlvmTools {
    /// The folder of LLVM's programs. Without it they are looked for on the PATH
    #[arg(long = "llvm-bin", value_name = "DIR")]
    pub folder: Option<PathBuf>,
}

impl LlvmTools {
    /// A program such as `llc`. Debian names it `llc-22`: the chosen release comes first, then the
    /// plain name, then the newest release.
    pub fn find(&self, name: &str, chosen: Option<Version>) -> anyhow::Result<Program> {
        let suffixed = |version: Version| format!("{name}-{version}");
        let mut names = (chosen.map(suffixed).into_iter())
            .chain([name.to_owned()])
            .chain(Version::all().rev().map(suffixed));
        let path = match &self.folder {
            Some(folder) => names
                .find_map(|name| which::which(std::path::absolute(folder.join(name)).ok()?).ok())
                .with_context(|| format!("there is no `{name}` in {}", folder.display()))?,
            None => names
                .find_map(|name| which::which_global(name).ok().filter(|path| path.is_absolute()))
                .with_context(|| {
                    format!("`{name}` is not on the PATH; install LLVM (`apt install llvm`, `brew install llvm`), or name its `bin` folder with `--llvm-bin`")
                })?,
        };
        Ok(Program { path })
    }
}
