//! `check`: the diagnostics of files and folders.
//!
//! Files are checked in parallel, and printed in the order of the arguments and then of their names.

mod excerpt;
mod findings;
mod formats;
mod policy;
mod sarif;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;

use analysis::Severity;
use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use rayon::prelude::*;

use self::findings::{Checked, Checker};
use self::formats::{Format, Printer, Report};
use self::policy::{Denial, Policy};
use super::file::Reading;
use super::in_order::in_order;
use super::output::{self, Output};
use super::paths::{self, Input};
use super::{complain, counted, note};
use crate::project::Level;

#[derive(clap::Args)]
pub struct Arguments {
    /// The least grave diagnostics to show. `error` runs no analysis
    #[arg(long, default_value = "hint", value_parser = super::one_of::<Severity>(["error", "warning", "hint"].map(String::from).into()))]
    level: Severity,
    /// Fail on these too. It may be given several times, or with commas
    #[arg(long, value_name = "warnings|CODE", value_delimiter = ',')]
    deny: Vec<Denial>,
    /// Also check the files against each other, as parts of one program
    #[arg(long)]
    link: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    /// Files, folders (their `*.ll`), or `-` for standard input
    #[arg(required = true, value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

/// What the reports add up to.
#[derive(Default)]
struct Totals {
    checked: usize,
    levels: BTreeMap<Level, usize>,
    denied: usize,
    results: Vec<sarif::Outcome>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut inputs = paths::inputs(&arguments.paths)?;
    if arguments.link {
        inputs = without_repeats(inputs);
    }
    let count = inputs.len();
    let bar = if count > 1 { ProgressBar::new(count as u64) } else { ProgressBar::hidden() };
    bar.set_style(
        ProgressStyle::with_template("Checking [{bar:30}] {pos}/{len}")?.progress_chars("=> "),
    );
    let checker = Checker {
        reading: arguments.reading.clone(),
        policy: Policy { level: arguments.level, denials: arguments.deny.clone() },
        links: arguments.link,
        has_one_file: count == 1,
    };
    let has_colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let printer = Printer { format: arguments.format, renderer: excerpt::renderer(has_colour) };
    let reports = start(inputs, checker, printer, bar.clone());

    let (mut stdout, mut totals) = (Output::new(), Totals::default());
    for report in in_order(reports) {
        match report {
            Ok(report) => {
                if !report.output.is_empty() {
                    bar.suspend(|| stdout.write_all(report.output.as_bytes()))?;
                }
                totals.add(report);
            }
            Err(error) => bar.suspend(|| complain(&error)),
        }
    }
    bar.finish_and_clear();
    let is_complete = totals.checked == count;
    match arguments.format {
        Format::Sarif => {
            writeln!(stdout, "{}", output::json(&sarif::log(&totals.results, is_complete))?)?
        }
        Format::Json => {}
        _ if totals.checked == 0 || stdout.is_closed() => {}
        _ => note(&totals.summary()),
    }
    let fails = totals.denied > 0 || totals.levels.contains_key(&Level::Error);
    Ok(ExitCode::from(if is_complete { u8::from(fails) } else { 2 }))
}

/// A file that is named twice is still one part of the program.
fn without_repeats(mut inputs: Vec<anyhow::Result<Input>>) -> Vec<anyhow::Result<Input>> {
    let mut seen = std::collections::HashSet::new();
    inputs.retain(|input| {
        let real = input.as_ref().ok().and_then(|input| input.path.canonicalize().ok());
        real.is_none_or(|real| seen.insert(real))
    });
    inputs
}

/// Checks the files on other threads. Each report comes with the index of its file.
fn start(
    inputs: Vec<anyhow::Result<Input>>,
    checker: Checker,
    printer: Printer,
    bar: ProgressBar,
) -> mpsc::Receiver<(usize, anyhow::Result<Report>)> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        // Taking the files in order keeps few reports waiting for an earlier one.
        let checked = inputs.into_iter().enumerate().par_bridge().map(|(index, input)| {
            let checked = input.and_then(|input| checker.check(input));
            bar.inc(1);
            (index, checked)
        });
        let send = |(index, checked): (usize, anyhow::Result<Checked>)| {
            sender.send((index, checked.and_then(|file| printer.report(&file)))).ok()
        };
        if !checker.links {
            return checked.try_for_each(send);
        }
        let mut all: Vec<_> = checked.collect();
        all.sort_by_key(|(index, _)| *index);
        let mut read = all.iter_mut().filter_map(|(_, file)| file.as_mut().ok()).collect_vec();
        rayon::scope(|_| checker.link(&mut read));
        all.into_par_iter().try_for_each(send)
    });
    receiver
}

impl Totals {
    fn add(&mut self, report: Report) {
        self.checked += 1;
        for verdict in report.verdicts {
            *self.levels.entry(verdict.level).or_default() += 1;
            self.denied += usize::from(verdict.is_denied);
        }
        self.results.extend(report.results);
    }

    fn summary(&self) -> String {
        let mut found =
            self.levels.iter().map(|(level, count)| counted(*count, level.into())).join(", ");
        if found.is_empty() {
            found += "nothing to report";
        }
        if self.denied > 0 {
            found += &format!("; {} denied", self.denied);
        }
        format!("Checked {}: {found}", counted(self.checked, "file"))
    }
}

/// Prints an error of another command with its excerpt, on standard error.
pub fn show_error(path: &std::path::Path, text: &ropey::Rope, error: analysis::Diagnostic) {
    let analysis::Diagnostic { code, range, message, related, .. } = error;
    let related = related.into_iter().map(|it| findings::Related {
        file: None,
        range: it.range,
        message: it.message,
    });
    let verdict = policy::Verdict { level: crate::project::Level::Error, is_denied: false };
    let finding = findings::Finding { code, verdict, range, message, related: related.collect() };
    let file = findings::File { path: path.into(), text: text.clone() };
    _ = write!(
        anstream::stderr(),
        "{}",
        excerpt::render(&excerpt::renderer(true), &file, &finding)
    );
}
