//! The programs of one LLVM release, for tests of what differs between releases.

use std::path::Path;

use crate::Tool;

/// The releases that `scripts/install-tools` installs. The others are used if they are there.
const INSTALLED: [u32; 3] = [14, 19, 22];

#[derive(Clone, Debug)]
pub struct Release {
    pub number: u32,
    llvm_as: Tool,
}

impl Release {
    pub fn find(number: u32) -> Option<Release> {
        Some(Release { number, llvm_as: tool_of_release("llvm-as", number)? })
    }

    /// Whether this release accepts the module, or else its message.
    pub fn llvm_as(&self, text: &str) -> Result<(), String> {
        self.llvm_as.run_cached(&["-o", "/dev/null"], text).map(drop)
    }

    /// Another program of this release, such as `opt`.
    pub fn tool(&self, name: &str) -> Option<Tool> {
        tool_of_release(name, self.number)
    }
}

/// `name-N` on the `PATH`, or `name` in the folder that `LLVMN_BIN` names, such as `LLVM23_BIN`.
pub(crate) fn tool_of_release(name: &str, number: u32) -> Option<Tool> {
    let suffixed = format!("{name}-{number}");
    if INSTALLED.contains(&number) {
        return Tool::find(&suffixed);
    }
    let variable = format!("LLVM{number}_BIN");
    let tool = match std::env::var_os(&variable) {
        Some(folder) => Tool::at(&Path::new(&folder).join(name)),
        None => Tool::at(Path::new(&suffixed)),
    };
    if tool.is_none() {
        crate::announce_skip(&format!(
            "for LLVM {number}, set {variable} to the folder of `{name}`"
        ));
    }
    tool
}
