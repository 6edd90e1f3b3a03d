//! `run`: a program in the interpreter, on this process's standard streams.

use std::io::{self, BufRead, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use analysis::{Console, Ending, Launch, NotRunnable, Report, Run, Stream};
use anyhow::bail;
use ropey::Rope;
use serde_json::json;

use super::check::show_error;
use super::file::{Reading, SourceFile, name_of};
use super::output::{self, Output};
use super::place::line_and_column;
use super::{Format, note};

/// How many of the innermost calls are listed.
const MOST_FRAMES: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    /// Run this function on IR constants, such as `-- 7 'double 0.5'`, and print its result
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Print each instruction with its result, on standard error
    #[arg(long)]
    trace: bool,
    /// Stop after this many instructions
    #[arg(long, value_name = "N", default_value_t = Launch::default().most_steps)]
    max_steps: u64,
    /// How to say on standard error why the run stopped
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    reading: Reading,
    /// The program's arguments, or the function's
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<String>,
}

struct Terminal {
    output: BufWriter<Output>,
    is_interactive: bool,
}

impl Console for Terminal {
    fn read(&mut self) -> Vec<u8> {
        _ = self.output.flush();
        let mut input = io::stdin().lock();
        let bytes = input.fill_buf().unwrap_or_default().to_vec();
        input.consume(bytes.len());
        bytes
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        if stream == Stream::Output {
            _ = self.output.write_all(bytes);
        }
        if stream == Stream::Error || self.is_interactive {
            _ = self.output.flush();
        }
        if stream == Stream::Error {
            _ = io::stderr().write_all(bytes);
        }
    }

    fn trace(&mut self, entry: &str) {
        _ = self.output.flush();
        note(entry);
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let snapshot = SourceFile::read(&arguments.file, &arguments.reading)?.snapshot;
    let (name, text) = (name_of(&arguments.file), snapshot.text());
    let program_name = arguments.function.is_none().then(|| name.clone());
    let launch = Launch {
        function: arguments.function.clone(),
        arguments: program_name.into_iter().chain(arguments.arguments.clone()).collect(),
        most_steps: arguments.max_steps,
        is_traced: arguments.trace,
    };
    let show = |diagnostic| show_error(&arguments.file, text, diagnostic);
    let program = match snapshot.program(launch) {
        Ok(program) => program,
        Err(NotRunnable::Because(reason)) => bail!("{name}: {reason}"),
        Err(NotRunnable::Errors(errors)) => {
            errors.into_iter().for_each(show);
            bail!("{name} has errors, so it does not run")
        }
    };
    let terminal = Terminal {
        output: BufWriter::new(Output::new()),
        is_interactive: io::stdout().is_terminal(),
    };
    let mut run = program.start(terminal);
    while run.advance(u64::MAX) {}
    let Some(report) = run.report() else { bail!("the run has stopped for no reason") };
    let (stack, json) = (stack(&run, &name, text), as_json(&report, &run, text));
    // The program's output comes before anything that is said about it.
    drop(run);
    match (report.ending, arguments.format, report.diagnostic) {
        (Ending::Exited(_), ..) => {
            output::print(report.result.map(|it| it + "\n").unwrap_or_default())?
        }
        (_, Format::Json, _) => note(&format!("\n{json}")),
        (_, Format::Text, Some(diagnostic)) => {
            show(diagnostic);
            note(&stack);
        }
        (_, Format::Text, None) => note(format!("error: {}\n{stack}", report.message).trim_end()),
    }
    Ok(ExitCode::from(report.ending.status() as u8))
}

fn frames(run: &Run<'_>) -> impl Iterator<Item = analysis::StackFrame> {
    (0..run.depth()).rev().take(MOST_FRAMES).filter_map(|index| run.frame(index))
}

fn stack(run: &Run<'_>, name: &str, text: &Rope) -> String {
    let lines = frames(run).map(|frame| {
        let (line, column) = line_and_column(text, frame.range.start);
        let source = frame.source.map(|source| format!(" ({source})")).unwrap_or_default();
        format!("  in {} at {name}:{line}:{column}{source}", frame.function)
    });
    let rest = run.depth().checked_sub(MOST_FRAMES).filter(|rest| *rest > 0);
    lines.chain(rest.map(|rest| format!("  and {rest} more calls"))).collect::<Vec<_>>().join("\n")
}

fn as_json(report: &Report, run: &Run<'_>, text: &Rope) -> serde_json::Value {
    let related = report.diagnostic.iter().flat_map(|it| &it.related).map(|related| {
        let (line, column) = line_and_column(text, related.range.start);
        json!({ "line": line, "column": column, "message": related.message })
    });
    let stack = frames(run).map(|frame| {
        let (line, column) = line_and_column(text, frame.range.start);
        json!({ "line": line, "column": column, "function": frame.function, "source": frame.source })
    });
    let (related, stack): (Vec<_>, Vec<_>) = (related.collect(), stack.collect());
    json!({ "status": report.ending.status(), "message": report.message, "related": related, "stack": stack })
}
