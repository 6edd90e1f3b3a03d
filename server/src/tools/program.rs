//! Runs a program that has been found.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use analysis::{Cancel, MAX_FILE_SIZE};
use anyhow::{Context, bail};
use wait_timeout::ChildExt;

/// How often a running program is checked against its limits.
const INTERVAL: Duration = Duration::from_millis(10);

#[derive(Clone, Debug)]
pub struct Program {
    /// An absolute path.
    pub path: PathBuf,
}

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub time: Duration,
    /// In bytes, for each of its two streams.
    pub output: usize,
    pub cancel: &'a Cancel,
}

pub struct Finished {
    /// `None` if it was stopped at its time limit, or cancelled.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Whichever way a run ends, the program and all that it has started end with it.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        }
        _ = self.0.kill();
        _ = self.0.wait();
    }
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
        let limits = Limits { time: limit, output: MAX_FILE_SIZE, cancel: &Cancel::default() };
        let finished = self.run(arguments, input, limits)?;
        let Some(status) = finished.status else {
            bail!("{name} did not finish within {} seconds", limit.as_secs());
        };
        if !status.success() {
            let complaint = String::from_utf8_lossy(&finished.stderr);
            let start: Vec<&str> = complaint.lines().take(MOST_LINES_SHOWN).collect();
            bail!("{name} failed ({status}): {}", start.join("\n"));
        }
        Ok(finished.stdout)
    }

    pub fn run(
        &self,
        arguments: &[&str],
        input: &[u8],
        limits: Limits<'_>,
    ) -> anyhow::Result<Finished> {
        let name = self.path.display();
        // Files, unlike pipes, cannot fill up and block the child.
        let (mut stdin, stdout, stderr) =
            (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input)?;
        stdin.rewind()?;
        let folder = tempfile::tempdir()?;
        let mut command = Command::new(&self.path);
        command.args(arguments).current_dir(&folder);
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut running = Running(command.spawn().with_context(|| format!("cannot start {name}"))?);
        let start = Instant::now();
        let mut status = None;
        while status.is_none() && start.elapsed() < limits.time && limits.cancel.check().is_ok() {
            status = running.0.wait_timeout(INTERVAL)?;
            if stdout.metadata()?.len().max(stderr.metadata()?.len()) > limits.output as u64 {
                bail!("{name} wrote more than {} MiB", limits.output >> 20);
            }
        }
        drop(running);
        Ok(Finished { status, stdout: read_back(stdout)?, stderr: read_back(stderr)? })
    }
}

fn read_back(mut file: File) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
