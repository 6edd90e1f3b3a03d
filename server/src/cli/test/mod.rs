//! `test`: runs the `RUN:` lines of tests, or writes their check lines anew.

mod complaints;
mod job;
mod report;
mod update;

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use itertools::Itertools;
use rayon::prelude::*;

use self::job::Job;
use self::report::Report;
use super::file::{self, Reading, SourceFile};
use super::output::{self, Output};
use super::paths::{self, Input};
use super::{Format, complain, note};
use crate::tools::Shell;

/// Results are printed in order, after each batch.
const TESTS_PER_THREAD: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write the check lines of `opt` tests from what their commands print
    #[arg(long)]
    update: bool,
    /// Replace checks that were written by hand too
    #[arg(long, requires = "update")]
    force: bool,
    /// Take the text of the one file from standard input, and print the result as JSON's `text`
    #[arg(long, requires = "update")]
    stdin: bool,
    /// End a test after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u32,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Files, or folders (their `*.ll`). Their `RUN:` lines are shell commands, and are run
    #[arg(required = true, value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    ensure!(
        !arguments.paths.iter().any(|it| file::is_stdin(it)),
        "a test has to be a file, for its `%s`"
    );
    let (inputs, errors): (Vec<Input>, Vec<_>) =
        paths::inputs(&arguments.paths)?.into_iter().partition_result();
    ensure!(!arguments.stdin || inputs.len() == 1, "`--stdin` goes with one file");
    errors.iter().for_each(complain);
    let mut has_errors = !errors.is_empty();
    let release = |input: &Input| arguments.reading.release(&input.project);
    let mut shells = HashMap::new();
    for release in inputs.iter().map(release).unique() {
        shells.insert(release, Shell::find(&arguments.reading.tools, release)?);
    }

    let (mut output, mut outcomes) = (Output::new(), Vec::new());
    for batch in inputs.chunks(TESTS_PER_THREAD * rayon::current_num_threads()) {
        let test = |input: &Input| run_one(input, &shells[&release(input)], arguments);
        for result in batch.par_iter().with_max_len(1).map(test).collect::<Vec<_>>() {
            match result {
                Ok(report) if arguments.format == Format::Json || arguments.stdin => {
                    writeln!(output, "{}", output::json(&report)?)?;
                    outcomes.push(report.outcome);
                }
                Ok(report) => {
                    write!(output, "{report}")?;
                    outcomes.push(report.outcome);
                }
                Err(error) => {
                    complain(&error);
                    has_errors = true;
                }
            }
        }
        output.flush()?;
    }
    if outcomes.len() > 1 {
        let counts = outcomes.iter().sorted().dedup_with_count();
        note(&counts.map(|(count, outcome)| format!("{count} {outcome}")).join(", "));
    }
    Ok(ExitCode::from(if has_errors {
        2
    } else {
        u8::from(outcomes.iter().any(|it| it.is_failure()))
    }))
}

fn run_one(input: &Input, shell: &Shell, arguments: &Arguments) -> anyhow::Result<Report> {
    let from = if arguments.stdin { "-".as_ref() } else { input.path.as_path() };
    let source = SourceFile::read_in(from, &input.project, &arguments.reading)?;
    let limit = Duration::from_secs(arguments.timeout.into());
    let job = Job::new(&input.path, &source, shell, limit)?;
    if !arguments.update {
        return job.run();
    }
    let mut report = update::update(&job, arguments.force)?;
    if !arguments.stdin
        && let Some(text) = report.text.take()
    {
        source.write(&input.path, &text)?;
    }
    Ok(report)
}
