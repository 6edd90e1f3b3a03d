//! `test` and `test --update`, against real `lit`, `opt` and `FileCheck`. The corpus's tests run on
//! copies. Run with `--nocapture` to see the figures.
#![cfg(unix)]

mod corpus;
mod running;
mod updating;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Option<Folder> {
        testkit::Tool::find("opt-22").and(testkit::Tool::find("FileCheck-22"))?;
        Some(Folder(tempfile::tempdir().unwrap()))
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path().join(name)).unwrap()).into_owned()
    }

    fn command(&self, arguments: &[&str]) -> std::process::Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ll-analyzer"));
        command.args(arguments).current_dir(self.path()).output().unwrap()
    }

    /// The exit status of `test`, and its report on each file.
    fn test(&self, arguments: &[&str]) -> (i32, Vec<Value>) {
        let output =
            self.command(&[&["test", "--llvm", "22", "--format", "json"], arguments].concat());
        let reports = String::from_utf8(output.stdout).unwrap();
        let reports = reports.lines().map(|line| serde_json::from_str(line).unwrap());
        (output.status.code().unwrap(), reports.collect())
    }
}
