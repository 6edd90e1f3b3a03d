//! `refine`: whether each target may replace its source.

use std::path::PathBuf;
use std::process::ExitCode;

use analysis::{FunctionPair, Outcome, Snapshot, StepVerdict};
use anyhow::ensure;
use serde_json::json;

use super::file::{Reading, SourceFile, name_of};
use super::proving::{self, Proving};
use super::{Format, note, output};
use crate::passes;
use crate::render::harmless;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file with pairs of `@src…` and `@tgt…`, or with the sources. `-` is standard input
    file: PathBuf,
    /// A file with a target for each function of FILE, under the same name
    target: Option<PathBuf>,
    #[command(flatten)]
    proving: Proving,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let read = |path| SourceFile::read(path, &arguments.reading).map(|file| file.snapshot);
    let source = read(&arguments.file)?;
    let target = arguments.target.as_deref().map(read).transpose()?;
    let pairs = target.as_ref().map_or_else(|| source.pairs(), |target| source.pairs_with(target));
    let file = name_of(&arguments.file);
    match &arguments.target {
        Some(path) => ensure!(
            !pairs.is_empty(),
            "{file} and {} define no function of the same name",
            name_of(path)
        ),
        None => ensure!(
            !pairs.is_empty(),
            "{file} has no pair of functions named `@src…` and `@tgt…`; to compare two files, name both"
        ),
    }
    let path = name_of(arguments.target.as_ref().unwrap_or(&arguments.file));
    let report =
        Report { path, target: target.as_ref().unwrap_or(&source), format: arguments.format };
    let outcomes = arguments.proving.judge_all(
        &pairs,
        |pair, limits, solver, cancel| pair.judge(limits, solver, cancel).map(Into::into),
        |pair, verdict| report.of(pair, verdict),
    )?;
    if arguments.format == Format::Text && outcomes.len() > 1 {
        note(&proving::counts(&outcomes));
    }
    let is_correct = outcomes.iter().all(|outcome| *outcome == Outcome::Correct);
    Ok(if is_correct { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Report<'a> {
    path: String,
    target: &'a Snapshot,
    format: Format,
}

impl Report<'_> {
    fn of(&self, pair: &FunctionPair, verdict: &StepVerdict) -> anyhow::Result<String> {
        let line = self.target.text().byte_to_line(pair.range().start) + 1;
        let [source, target] = pair.names();
        if self.format == Format::Json {
            let mut object = json!({ "source": source, "target": target, "line": line });
            proving::add_fields(&mut object, verdict);
            return Ok(output::json(&object)? + "\n");
        }
        let heading = format!("{}:{line}: @{target}: {}", self.path, passes::verdict(verdict));
        let lines = [heading].into_iter().chain(passes::counterexample(verdict));
        Ok(harmless(&lines.map(|line| line + "\n").collect::<String>()).into_owned())
    }
}
