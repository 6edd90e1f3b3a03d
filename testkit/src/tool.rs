//! Finds an outside program and runs it with a time limit.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use wait_timeout::ChildExt;

#[derive(Clone, Debug)]
pub struct Tool {
    path: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// `None` if a signal ended the program.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Tool {
    /// Looks in `.tools/bin`, then on the `PATH`. A missing tool skips the test, or fails it in CI.
    pub fn find(name: &str) -> Option<Tool> {
        let installed = crate::root().join(".tools/bin").join(name);
        let path = which::which(installed).or_else(|_| which::which(name)).ok();
        if path.is_none() {
            crate::skip(&format!("`{name}` is missing; `scripts/install-tools` installs it"));
        }
        path.map(|path| Tool { path })
    }

    /// A tool that a test can do without.
    pub(crate) fn at(path: &Path) -> Option<Tool> {
        which::which(path).ok().map(|path| Tool { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs in an empty folder with `input` on standard input. `None` if it outlasts `limit`.
    pub fn run_within(&self, arguments: &[&str], input: &str, limit: Duration) -> Option<Output> {
        // Files, unlike pipes, cannot fill up and block the child.
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin.write_all(input.as_bytes()).unwrap();
        stdin.rewind().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(&self.path)
            .args(arguments)
            .current_dir(&folder)
            .stdin(stdin)
            .stdout(stdout.try_clone().unwrap())
            .stderr(stderr.try_clone().unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {}: {error}", self.path.display()));
        let Some(status) = child.wait_timeout(limit).unwrap() else {
            child.kill().unwrap();
            child.wait().unwrap();
            return None;
        };
        Some(Output { status: status.code(), stdout: read_back(stdout), stderr: read_back(stderr) })
    }

    /// The standard output of `run`, or its error, kept under `target/` for the next time.
    pub fn run_cached(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        let mut hasher = DefaultHasher::new();
        let built = self.path.metadata().and_then(|file| file.modified()).ok();
        (&self.path, built, arguments, input).hash(&mut hasher);
        let folder = crate::cache("tool-outputs");
        let [passed, failed] =
            ["out", "err"].map(|end| folder.join(format!("{:x}.{end}", hasher.finish())));
        if let Ok(output) = std::fs::read_to_string(&passed) {
            return Ok(output);
        }
        if let Ok(message) = std::fs::read_to_string(&failed) {
            return Err(message);
        }
        let result = self.run(arguments, input).map(|output| output.stdout);
        let (path, text) = match &result {
            Ok(output) => (passed, output),
            Err(message) => (failed, message),
        };
        let mut file = tempfile::NamedTempFile::new_in(&folder).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.persist(path).unwrap();
        result
    }

    /// Runs a tool that is expected to end. A failure gives its standard error.
    pub fn run(&self, arguments: &[&str], input: &str) -> Result<Output, String> {
        let output = self.run_within(arguments, input, Duration::from_secs(600));
        let output = output.unwrap_or_else(|| panic!("{} hangs", self.path.display()));
        if output.status == Some(0) { Ok(output) } else { Err(output.stderr) }
    }
}

fn read_back(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().unwrap();
    file.read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
