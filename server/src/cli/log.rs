//! `log`: the steps of a pass log that changed a function.

use std::fmt::Write as _;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use analysis::{Cancel, Outcome, Severity, Snapshot, Step, StepKind, StepVerdict};
use anyhow::{Context, bail, ensure};
use itertools::Itertools;
use serde_json::json;

use super::file::{Reading, SourceFile, name_of};
use super::output::{self, Output};
use super::proving::{self, Proving};
use super::{Format, counted, finished, function, note, place};
use crate::passes;
use crate::render::{harmless, one_line};

#[derive(clap::Args)]
pub struct Arguments {
    /// What `-print-after-all` or `-print-changed` wrote. `-` is standard input
    file: PathBuf,
    /// Only the steps of this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Show what each step changed
    #[arg(long)]
    diff: bool,
    /// Put each step to `refine`, and name the first that is wrong
    #[arg(long)]
    validate: bool,
    /// Print the dump that holds this line as a module that `opt` accepts
    #[arg(long, value_name = "LINE", conflicts_with_all = ["function", "diff", "validate", "format"])]
    extract: Option<usize>,
    #[command(flatten)]
    proving: Proving,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (name, cancel) = (name_of(&arguments.file), Cancel::default());
    let log = SourceFile::read(&arguments.file, &arguments.reading)?.snapshot;
    ensure!(
        log.is_log(),
        "{name} is not a pass log: it has no `*** IR Dump` header; `opt -print-changed` writes one to standard error"
    );
    if !log.is_ir() {
        bail!(
            "{name}: {}",
            finished(log.diagnostics(Severity::Error, &cancel))
                .iter()
                .map(|it| &it.message)
                .join("; ")
        );
    }
    if let Some(line) = arguments.extract {
        let offset = place::line_range(log.text(), line)?.start;
        output::print_file_text(
            finished(log.extract_dump(offset, &cancel)).map_err(anyhow::Error::msg)?,
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut steps = finished(log.steps(&cancel));
    if let Some(wanted) = &arguments.function {
        let history = finished(log.history_at(function::find(&log, &name, wanted)?, &cancel));
        let function =
            history.with_context(|| format!("{name} has no whole dump of `{wanted}`"))?.function;
        steps.retain(|step| step.function == function);
    }
    let report = Report { arguments, name, log: &log };
    if arguments.validate {
        return report.validate(&steps);
    }
    let mut output = Output::new();
    for step in &steps {
        output.write_all(report.of(step, None)?.as_bytes())?;
    }
    output.flush()?;
    if steps.is_empty() && arguments.format == Format::Text {
        note("no step changed a function");
    }
    Ok(ExitCode::SUCCESS)
}

struct Report<'a> {
    arguments: &'a Arguments,
    name: String,
    log: &'a Snapshot,
}

impl Report<'_> {
    fn validate(&self, steps: &[Step]) -> anyhow::Result<ExitCode> {
        let log = self.log;
        let outcomes = self.arguments.proving.judge_all(
            steps,
            |step, limits, solver, cancel| log.validate(step, limits, solver, cancel),
            |step, verdict| self.of(step, Some(verdict)),
        )?;
        let first_wrong =
            outcomes.iter().position(|it| *it == Outcome::Wrong).map(|index| &steps[index]);
        if self.arguments.format == Format::Text {
            if let Some(step) = first_wrong {
                let (line, heading) = (self.line_of(step), one_line(&passes::step_heading(step)));
                output::print(format!("\nThe first wrong step is on line {line}: {heading}\n"))?;
            }
            note(&format!("{}: {}", counted(steps.len(), "step"), proving::counts(&outcomes)));
        }
        Ok(if first_wrong.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn line_of(&self, step: &Step) -> usize {
        self.log.text().byte_to_line(step.header.start) + 1
    }

    fn of(&self, step: &Step, verdict: Option<&StepVerdict>) -> anyhow::Result<String> {
        let diff = self
            .arguments
            .diff
            .then(|| finished(self.log.diff_of(step, &Cancel::default())).unified());
        Ok(match self.arguments.format {
            Format::Text => {
                harmless(&(self.text(step, verdict) + &diff.unwrap_or_default())).into_owned()
            }
            Format::Json => output::json(&self.json(step, verdict, diff))? + "\n",
        })
    }

    fn text(&self, step: &Step, verdict: Option<&StepVerdict>) -> String {
        let mut text = format!(
            "{}:{}: {}",
            self.name,
            self.line_of(step),
            one_line(&passes::step_heading(step))
        );
        match (verdict, &step.error) {
            (Some(verdict), _) => _ = write!(text, ", {}", passes::verdict(verdict)),
            (None, Some(error)) => {
                _ = write!(
                    text,
                    ", makes the IR invalid, on line {}: {}",
                    error.line, error.message
                )
            }
            (None, None) => {}
        }
        let counterexample = verdict.map(passes::counterexample).unwrap_or_default();
        [text].into_iter().chain(counterexample).map(|line| line + "\n").collect()
    }

    fn json(
        &self,
        step: &Step,
        verdict: Option<&StepVerdict>,
        diff: Option<String>,
    ) -> serde_json::Value {
        let mut object = json!({
            "line": self.line_of(step),
            "pass": step.pass,
            "function": step.function,
            "added": step.added,
            "removed": step.removed,
            "verdict": null,
        });
        match step.kind {
            StepKind::Created => object["status"] = json!("new"),
            StepKind::Deleted => object["status"] = json!("gone"),
            StepKind::Edited | StepKind::EditedLoop => {}
        }
        if !step.unseen.is_empty() {
            object["after"] = json!(step.unseen);
        }
        if let Some(error) = &step.error {
            object["invalid"] = json!({ "line": error.line, "message": error.message });
        }
        if let Some(diff) = diff {
            object["diff"] = json!(diff);
        }
        if let Some(verdict) = verdict {
            proving::add_fields(&mut object, verdict);
        }
        object
    }
}
