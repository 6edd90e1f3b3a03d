//! `refine`: whether each target may replace its source.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use analysis::{Cancel, Judgement, Outcome, RefinementLimits, Snapshot};
use anyhow::{anyhow, ensure};
use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;

use super::file::{Reading, SourceFile, name_of};
use super::output::{self, Output};
use super::{Format, finished, note};
use crate::passes;
use crate::render::harmless;
use crate::tools::Z3;

const LONGEST_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 3600);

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

/// The flags of every command that checks refinement.
#[derive(clap::Args)]
pub struct Proving {
    /// How long one pair may take
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// How often a loop may go round. Without it, 2 times, and then 8 and 32 if that is quick
    #[arg(long, value_name = "N")]
    unroll: Option<u32>,
    /// The z3 to use. Without it, the one on the PATH
    #[arg(long, value_name = "PATH")]
    solver: Option<PathBuf>,
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    let time = Duration::try_from_secs_f64(text.parse()?).ok().filter(|time| !time.is_zero());
    Ok(time.ok_or(anyhow!("it must be above zero"))?.min(LONGEST_TIMEOUT))
}

impl Proving {
    pub fn limits(&self) -> RefinementLimits {
        RefinementLimits { timeout: self.timeout, unroll: self.unroll }
    }

    pub fn solver(&self) -> anyhow::Result<Option<Z3>> {
        Z3::find(self.solver.as_deref())
    }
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
    let (limits, solver) = (arguments.proving.limits(), arguments.proving.solver()?);
    let (bar, mut output) = (ProgressBar::new(pairs.len() as u64), Output::new());
    let mut outcomes = Vec::new();
    let (sender, judged) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            pairs.iter().enumerate().par_bridge().for_each_with(sender, |sender, (index, pair)| {
                _ = sender.send((
                    index,
                    finished(pair.judge(limits, Z3::as_solver(&solver), &Cancel::default())),
                ));
                bar.inc(1);
            });
        });
        let mut waiting = BTreeMap::new();
        for (index, judgement) in judged {
            waiting.insert(index, judgement);
            while let Some(judgement) = waiting.remove(&outcomes.len()) {
                let text = report.of(&judgement)?;
                bar.suspend(|| output.write_all(text.as_bytes()).and_then(|()| output.flush()))?;
                outcomes.push(judgement.outcome);
            }
        }
        anyhow::Ok(())
    })?;
    bar.finish_and_clear();
    if arguments.format == Format::Text && outcomes.len() > 1 {
        let count =
            |outcome| format!("{} {outcome}", outcomes.iter().filter(|it| **it == outcome).count());
        note(&[Outcome::Correct, Outcome::Wrong, Outcome::Unknown].map(count).join(", "));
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
    fn of(&self, judgement: &Judgement) -> anyhow::Result<String> {
        let line = self.target.text().byte_to_line(judgement.pair().range().start) + 1;
        if self.format == Format::Text {
            let text =
                format!("{}:{line}: @{}: {}", self.path, judgement.target, describe(judgement));
            return Ok(harmless(&text).into_owned());
        }
        let texts = |rows: &[analysis::Row]| rows.iter().map(|row| row.text.clone()).collect_vec();
        let inputs: serde_json::Map<_, _> =
            judgement.inputs.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        let object = json!({
            "source": judgement.source,
            "target": judgement.target,
            "line": line,
            "verdict": judgement.outcome.to_string(),
            "assuming": judgement.assuming,
            "reason": judgement.reason,
            "inputs": inputs,
            "source_values": texts(&judgement.source_values),
            "target_values": texts(&judgement.target_values),
        });
        Ok(output::json(&object)? + "\n")
    }
}

/// The verdict, and the lines of its counterexample.
fn describe(judgement: &Judgement) -> String {
    let verdict = judgement.clone().into();
    let lines = [passes::verdict(&verdict)].into_iter().chain(passes::counterexample(&verdict));
    lines.map(|line| line + "\n").collect()
}
