//! One test, and the folder that it runs in.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use analysis::{Obstacle, Paths, programs};
use anyhow::Context;
use tempfile::TempDir;

use super::complaints::{Complaint, complaints};
use super::report::{Failure, Outcome, Report};
use crate::cli::file::{self, SourceFile};
use crate::lines;
use crate::tools::{Ending, Shell};

pub struct Job<'a> {
    pub source: &'a SourceFile,
    pub shell: &'a Shell,
    pub paths: Paths,
    pub folder: TempDir,
    name: String,
    limit: Duration,
}

/// A shell command, and the `RUN:` line that it stands for.
pub type Step = (String, Range<usize>);

pub fn text_of(path: &Path) -> anyhow::Result<String> {
    let text =
        path.to_str().with_context(|| format!("the path {} is not UTF-8", file::name_of(path)))?;
    Ok(text.to_owned())
}

impl<'a> Job<'a> {
    pub fn new(
        path: &Path,
        source: &'a SourceFile,
        shell: &'a Shell,
        limit: Duration,
    ) -> anyhow::Result<Job<'a>> {
        let (folder, test): (TempDir, PathBuf) = (tempfile::tempdir()?, std::path::absolute(path)?);
        let scratch = folder.path().join("Output");
        std::fs::create_dir(&scratch)?;
        let paths = Paths {
            test: text_of(&test)?,
            folder: text_of(test.parent().unwrap_or(&test))?,
            scratch: text_of(&scratch)?,
        };
        Ok(Job { source, shell, paths, folder, name: file::name_of(path), limit })
    }

    pub fn run(&self) -> anyhow::Result<Report> {
        let plan = match self.source.snapshot.test_plan(&self.paths, &self.shell.features) {
            Ok(plan) => plan,
            Err(obstacle) => return Ok(self.not_run(obstacle)),
        };
        let steps: Vec<Step> =
            plan.run_lines.into_iter().map(|it| (it.command, it.range)).collect();
        let report = self.run_steps(&steps)?;
        Ok(match report.outcome {
            Outcome::Passed if plan.expects_failure => {
                self.report(Outcome::UnexpectedPass, Some("`XFAIL:` says that it fails".into()))
            }
            Outcome::Failed if plan.expects_failure => self.report(Outcome::ExpectedFailure, None),
            _ => report,
        })
    }

    pub fn report(&self, outcome: Outcome, reason: Option<String>) -> Report {
        let file = self.name.clone();
        Report { file, outcome, reason, failures: Vec::new(), output: None, text: None }
    }

    pub fn not_run(&self, obstacle: Obstacle) -> Report {
        match obstacle {
            Obstacle::Unsupported(reason) => self.report(Outcome::Unsupported, Some(reason)),
            Obstacle::Unknown(reason) => self.report(Outcome::Skipped, Some(reason)),
            Obstacle::Malformed { offset, reason } => Report {
                failures: vec![self.failure_at(offset, reason)],
                ..self.report(Outcome::Failed, None)
            },
        }
    }

    pub fn run_steps(&self, steps: &[Step]) -> anyhow::Result<Report> {
        let commands: Vec<String> = steps.iter().map(|(command, _)| command.clone()).collect();
        let programs = programs(commands.iter().map(String::as_str));
        Ok(match self.shell.run(&commands, &programs, self.folder.path(), self.limit)? {
            Ending::Passed => self.report(Outcome::Passed, None),
            Ending::Missing(program) => {
                self.report(Outcome::Skipped, Some(format!("`{program}` is not installed")))
            }
            Ending::Failed { step, cause, output } => {
                let (command, range) = steps.get(step).context("a test without commands failed")?;
                let mut failures: Vec<Failure> =
                    complaints(&output).iter().filter_map(|it| self.failure(it, steps)).collect();
                if failures.is_empty() {
                    failures.push(self.failure_at(range.start, cause));
                }
                let output = Some(format!("$ {}\n{output}", command.trim()));
                Report { failures, output, ..self.report(Outcome::Failed, None) }
            }
        })
    }

    fn failure_at(&self, offset: usize, message: String) -> Failure {
        let text = self.source.snapshot.text();
        let line = text.byte_to_line(offset);
        let column = text.byte_to_char(offset) - text.line_to_char(line) + 1;
        Failure { line: line + 1, column, message, expected: None, actual: None }
    }

    /// `None` for a complaint about another file.
    fn failure(&self, complaint: &Complaint<'_>, steps: &[Step]) -> Option<Failure> {
        let (snapshot, mut line) = (&self.source.snapshot, complaint.line.checked_sub(1)?);
        let text = snapshot.text();
        if complaint.path != self.paths.test {
            // A tool's own message starts with its name, as in `opt: a.ll:1:2`.
            if complaint.path.contains(": ") {
                return None;
            }
            let part = snapshot.split_part(complaint.path)?;
            if !steps.iter().any(|(command, _)| command.contains("-leading-lines")) {
                line += text.byte_to_line(part.start);
            }
        }
        if line >= text.len_lines() {
            return None;
        }
        // `FileCheck` counts columns after it has made each run of spaces one.
        let content = lines::content(text, line);
        let written = text.byte_slice(content.clone()).to_string();
        let is_space = |byte: u8| byte == b' ' || byte == b'\t';
        let bytes = written.as_bytes();
        let mut counted = (0..bytes.len())
            .filter(|&at| at == 0 || !is_space(bytes[at]) || !is_space(bytes[at - 1]));
        let start = counted.nth(complaint.column.saturating_sub(1)).unwrap_or(0);
        let expected = written.split_once(':').map_or(&*written, |(_, pattern)| pattern);
        Some(Failure {
            expected: Some(expected.trim().to_owned()),
            actual: complaint.actual.map(str::to_owned),
            ..self.failure_at(content.start + start, complaint.message.to_owned())
        })
    }
}
