//! The text of the pane that shows what `opt` or `llc` makes of a buffer.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use analysis::{
    Cancel, Cancelled, Outcome, RefinementLimits, Remark, Remarks, Snapshot, Solver, StepVerdict,
};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::record::Record;
use super::report;
use crate::render::{harmless, one_line};
use crate::tools::{Compiler, LlvmTools, Pipeline, Run};

/// The verdicts of one pane get this many times the limit of one.
const VERDICTS_IN_ALL: u32 = 6;

/// Of what the program writes to its standard error. A longer text shows its start and its end.
const MOST_MESSAGE_LINES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Result,
    Diff,
    History,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    tool: Compiler,
    arguments: String,
    view: View,
    #[serde(default)]
    validate: bool,
    llvm_bin: Option<PathBuf>,
    /// In seconds.
    timeout: Option<u16>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pane {
    text: String,
    /// The left side of a diff of IR.
    before: Option<String>,
    failed: bool,
    /// Whether a request with `validate` would add something.
    awaits_verdicts: bool,
}

/// One refresh of a pane.
struct Painter<'a> {
    request: &'a Request,
    input: &'a Snapshot,
    limits: RefinementLimits,
    solver: Option<&'a dyn Solver>,
    deadline: Instant,
    cancel: &'a Cancel,
}

impl Pane {
    /// `file` is where the buffer is saved, for the command that repeats the run.
    pub fn new(
        request: &Request,
        input: &Snapshot,
        file: Option<&Path>,
        (limits, solver): (RefinementLimits, Option<&dyn Solver>),
        cancel: &Cancel,
    ) -> Result<Pane, Cancelled> {
        let logging: &[&str] = match (request.view, request.tool) {
            (View::History, Compiler::Opt) => &["-print-changed", "-print-module-scope"],
            (View::History, Compiler::Llc) => {
                &["-print-before-all", "-print-after-all", "-print-module-scope"]
            }
            _ => &[],
        };
        // A relative path could lead into the project.
        let tools = LlvmTools { folder: request.llvm_bin.clone().filter(|it| it.is_absolute()) };
        let pipeline =
            match Pipeline::new(request.tool, &request.arguments, &tools, input.output_version()) {
                Ok(pipeline) => pipeline,
                Err(error) => {
                    return Ok(Pane::failed(
                        &format!("{error:#}").replace("`--llvm-bin`", "the setting `llvm.bin`"),
                    ));
                }
            };
        let command = pipeline.command(logging, file);
        let ran = run(&pipeline, request, logging, input, cancel);
        cancel.check()?;
        let (run, remarks) = match ran {
            Ok(ran) => ran,
            Err(error) => return Ok(Pane::failed(&format!("{error:#}. To repeat it:\n{command}"))),
        };
        if let Some(failure) = &run.failure {
            return Ok(Pane::failed(&format!(
                "{failure}. To repeat it:\n{command}\n\n{}",
                messages(&run)
            )));
        }
        let deadline = Instant::now() + limits.timeout * VERDICTS_IN_ALL;
        let painter = Painter { request, input, limits, solver, deadline, cancel };
        match (request.view, request.tool) {
            (View::History, _) => painter.history(&command, &run),
            (_, Compiler::Opt) => painter.module(&command, &run, &remarks),
            (_, Compiler::Llc) => Ok(assembly(&command, &run, &remarks)),
        }
    }

    fn failed(message: &str) -> Pane {
        Pane { text: commented(";", message.trim_end().lines()), failed: true, ..Pane::default() }
    }
}

fn run(
    pipeline: &Pipeline,
    request: &Request,
    logging: &[&str],
    input: &Snapshot,
    cancel: &Cancel,
) -> anyhow::Result<(Run, Remarks)> {
    let folder = tempfile::tempdir()?;
    let record = folder.path().join("remarks.yaml");
    let flag = format!("-pass-remarks-output={}", record.display());
    let wants_remarks = logging.is_empty() && !request.arguments.contains("pass-remarks-output");
    let more = if wants_remarks { &[&*flag][..] } else { logging };
    let time = Duration::from_secs(request.timeout.unwrap_or(20).into());
    let run = pipeline.run(more, &input.text().to_string(), time, cancel)?;
    let has_remarks = wants_remarks && run.failure.is_none() && record.is_file();
    Ok((run, if has_remarks { Record::read(&record)? } else { Remarks::default() }))
}

fn commented(marker: &str, lines: impl IntoIterator<Item: AsRef<str>>) -> String {
    let line = |line: &str| format!("{marker} {}", one_line(line)).trim_end().to_owned() + "\n";
    lines.into_iter().map(|it| line(it.as_ref())).collect()
}

fn messages(run: &Run) -> String {
    let mut lines = run.messages.lines().collect_vec();
    if lines.len() > MOST_MESSAGE_LINES {
        lines.splice(MOST_MESSAGE_LINES / 2..lines.len() - MOST_MESSAGE_LINES / 2, ["…"]);
    }
    lines.join("\n")
}

fn remark_line(remark: &Remark) -> String {
    let place = remark.place.as_ref().map(|it| format!(" ({}:{}:{})", it.file, it.line, it.column));
    format!("{} {}: {}{}", remark.kind, remark.pass, remark.message, place.unwrap_or_default())
}

impl Painter<'_> {
    /// `None` unless verdicts are wanted.
    fn verdict(
        &self,
        judge: impl FnOnce() -> Result<StepVerdict, Cancelled>,
    ) -> Result<Option<StepVerdict>, Cancelled> {
        if !self.request.validate {
            return Ok(None);
        }
        if Instant::now() > self.deadline {
            return Ok(Some(StepVerdict::unknown("the time for all the verdicts ran out")));
        }
        judge().map(Some)
    }

    /// The result of `opt`, whole or as a diff, under the verdict on each function that it changed.
    fn module(&self, command: &str, run: &Run, remarks: &Remarks) -> Result<Pane, Cancelled> {
        let output = Snapshot::with_options(&run.output, self.input.options());
        let functions = output.differences_from(self.input, self.cancel)?;
        let mut heading = vec![command.to_owned()];
        heading.extend(messages(run).lines().map(str::to_owned));
        for function in &functions {
            let verdict = match &function.pair {
                Some(pair) => {
                    self.verdict(|| Ok(pair.judge(self.limits, self.solver, self.cancel)?.into()))?
                }
                None => None,
            };
            heading.extend(with_verdict(report::function_heading(function), verdict.as_ref()));
        }
        if functions.is_empty() {
            heading.push("No function changed.".into());
        }
        let heading = commented(";", heading);
        let awaits_verdicts =
            !self.request.validate && functions.iter().any(|it| it.pair.is_some());
        if self.request.view == View::Result {
            let text = heading + "\n" + &with_remarks(&output, remarks);
            return Ok(Pane { text, awaits_verdicts, ..Pane::default() });
        }
        let (mut before, mut text) = (heading.clone(), heading);
        for function in &functions {
            let notes = remarks.of_function(&function.function).iter().map(remark_line);
            let notes = commented(";", report::function_summary(function).into_iter().chain(notes));
            before += &format!("\n{notes}{}", function.diff.before());
            text += &format!("\n{notes}{}", function.diff.after());
        }
        Ok(Pane { text, before: Some(before), failed: false, awaits_verdicts })
    }

    /// Each step with its verdict and its diff.
    fn history(&self, command: &str, run: &Run) -> Result<Pane, Cancelled> {
        let log = Snapshot::with_options(&run.messages, self.input.options());
        let steps = log.steps(self.cancel)?;
        let (mut summary, mut body) = (vec![command.to_owned()], String::new());
        for step in &steps {
            let verdict =
                self.verdict(|| log.validate(step, self.limits, self.solver, self.cancel))?;
            if summary.len() == 1 && verdict.as_ref().is_some_and(|it| it.outcome == Outcome::Wrong)
            {
                summary.push(format!("The first wrong step is {}", report::step_heading(step)));
            }
            body += "\n";
            body += &commented("#", with_verdict(report::step_heading(step), verdict.as_ref()));
            body += &harmless(&log.diff_of(step, self.cancel)?.unified());
        }
        if steps.is_empty() {
            summary.push("No pass changed a function.".into());
        }
        let awaits_verdicts = !self.request.validate && !steps.is_empty();
        Ok(Pane { text: commented("#", summary) + &body, awaits_verdicts, ..Pane::default() })
    }
}

fn with_verdict(heading: String, verdict: Option<&StepVerdict>) -> Vec<String> {
    let Some(verdict) = verdict else { return vec![heading] };
    let mut lines = vec![format!("{heading}, {}", report::verdict(verdict))];
    lines.extend(report::counterexample(verdict));
    lines
}

/// A module's text with each remark as a comment above what it concerns.
fn with_remarks(module: &Snapshot, remarks: &Remarks) -> String {
    let rope = module.text();
    let (mut text, mut done) = (String::new(), 0);
    for (offset, remark) in module.placed_remarks(remarks) {
        let start = rope.line_to_byte(rope.byte_to_line(offset));
        text.extend(rope.byte_slice(done..start).chunks());
        text += &commented(if offset > start { "  ;" } else { ";" }, [remark_line(remark)]);
        done = start;
    }
    text.extend(rope.byte_slice(done..).chunks());
    text
}

/// The output of `llc`, with the remarks on each function under the comment that begins it.
fn assembly(command: &str, run: &Run, remarks: &Remarks) -> Pane {
    const BEGIN: &str = " -- Begin function ";
    // Each target has its own sign for a comment.
    let marker =
        run.output.split_once(BEGIN).and_then(|(before, _)| before.split_whitespace().next_back());
    let marker = marker.unwrap_or("#");
    let mut text = commented(marker, [command].into_iter().chain(messages(run).lines()));
    for line in run.output.split_inclusive('\n') {
        text += line;
        if let Some((_, function)) = line.split_once(BEGIN) {
            text +=
                &commented(marker, remarks.of_function(function.trim()).iter().map(remark_line));
        }
    }
    Pane { text, ..Pane::default() }
}
