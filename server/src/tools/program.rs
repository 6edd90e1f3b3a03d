//! Runs a program that has been found.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, bail};
use wait_timeout::ChildExt;

#[derive(Clone, Debug)]
pub struct Program {
    /// An absolute path.
    pub path: PathBuf,
}

impl Program {
    /// What the program writes when it is given `input`. A failure holds the start of its complaint.
    pub fn output(
        &self,
        arguments: &[&str],
        input: &[u8],
        limit: Duration,
    ) -> anyhow::Result<Vec<u8>> {
        const MOST_LINES_SHOWN: usize = 6;
        let name = self.path.display();
        // Files, unlike pipes, cannot fill up and block the child.
        let (mut stdin, stdout, stderr) =
            (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input)?;
        stdin.rewind()?;
        let folder = tempfile::tempdir()?;
        let mut child = Command::new(&self.path)
            .args(arguments)
            .current_dir(&folder)
            .stdin(stdin)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .spawn()
            .with_context(|| format!("cannot start {name}"))?;
        let Some(status) = child.wait_timeout(limit)? else {
            child.kill()?;
            child.wait()?;
            bail!("{name} did not finish within {} seconds", limit.as_secs());
        };
        if !status.success() {
            let complaint = read_back(stderr)?;
            let complaint = String::from_utf8_lossy(&complaint);
            let start: Vec<&str> = complaint.lines().take(MOST_LINES_SHOWN).collect();
            bail!("{name} failed ({status}): {}", start.join("\n"));
        }
        Ok(read_back(stdout)?)
    }
}

fn read_back(mut file: File) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
