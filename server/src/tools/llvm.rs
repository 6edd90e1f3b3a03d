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
        self.candidates(name, chosen).next().with_context(|| match &self.folder {
            Some(folder) => format!("there is no `{name}` in {}", folder.display()),
            None => format!("`{name}` is not on the PATH; install LLVM (`apt install llvm`, `brew install llvm`), or name its `bin` folder with `--llvm-bin`"),
        })
    }

    /// All the programs that `find` could take, in its order.
    pub(super) fn candidates(
        &self,
        name: &str,
        chosen: Option<Version>,
    ) -> impl Iterator<Item = Program> {
        let suffixed = move |version: Version| format!("{name}-{version}");
        let names = (chosen.map(suffixed).into_iter())
            .chain([name.to_owned()])
            .chain(Version::all().rev().map(suffixed));
        let paths = names.filter_map(|name| match &self.folder {
            Some(folder) => which::which(std::path::absolute(folder.join(name)).ok()?).ok(),
            None => which::which_global(name).ok().filter(|path| path.is_absolute()),
        });
        paths.map(|path| Program { path })
    }
}
