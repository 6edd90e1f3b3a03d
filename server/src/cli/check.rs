//! `check`: the diagnostics of files and folders.
//!
//! Files are checked in parallel, and printed in the order of the arguments and then of their names.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc;

use analysis::{Cancel, Code, Diagnostic, Severity};
use annotate_snippets::Renderer;
use anstream::{AutoStream, ColorChoice};
use anyhow::anyhow;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use rayon::prelude::*;
use ropey::Rope;
use serde::Serialize;

use super::file::{Reading, SourceFile, Unfit, name_of};
use super::output::Output;
use super::place::line_and_column;
use super::{Format, excerpt, finished};

#[derive(clap::Args)]
pub struct Arguments {
    /// The least grave diagnostics to show. `error` runs no analysis
    #[arg(long, default_value = "hint", value_parser = super::one_of::<Severity>(["error", "warning", "hint"].map(String::from).into()))]
    level: Severity,
    #[arg(long, default_value = "text")]
    format: Format,
    /// Files, folders (their `*.ll`), or `-` for standard input
    #[arg(required = true, value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

/// What one file adds to the output.
#[derive(Default)]
struct Report {
    output: String,
    severities: Vec<Severity>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let files: Vec<_> = arguments.paths.iter().flat_map(|path| files_in(path)).collect();
    let count = files.len();
    let bar = if count > 1 { ProgressBar::new(count as u64) } else { ProgressBar::hidden() };
    bar.set_style(
        ProgressStyle::with_template("Checking [{bar:30}] {pos}/{len}")?.progress_chars("=> "),
    );

    let (sender, receiver) = mpsc::channel();
    let has_colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let checker = Checker {
        reading: arguments.reading,
        level: arguments.level,
        format: arguments.format,
        renderer: excerpt::renderer(has_colour),
        has_one_file: count == 1,
    };
    // Taking the files in order keeps few reports waiting for an earlier one.
    std::thread::spawn(move || {
        files.into_iter().enumerate().par_bridge().try_for_each(|(index, file)| {
            sender.send((index, file.and_then(|path| checker.check(&path)))).ok()
        })
    });

    let mut stdout = Output::new();
    let (mut waiting, mut printed) = (BTreeMap::new(), 0);
    let (mut counts, mut unread) = (BTreeMap::new(), 0);
    for (index, report) in receiver {
        bar.inc(1);
        waiting.insert(index, report);
        while let Some(report) = waiting.remove(&printed) {
            printed += 1;
            match report {
                Ok(Report { output, .. }) if output.is_empty() => {}
                Ok(Report { output, severities }) => {
                    severities.into_iter().for_each(|it| *counts.entry(it).or_insert(0) += 1);
                    bar.suspend(|| stdout.write_all(output.as_bytes()))?;
                }
                Err(error) => {
                    bar.suspend(|| super::complain(&error));
                    unread += 1;
                }
            }
        }
    }
    bar.finish_and_clear();
    if arguments.format == Format::Text && count > unread && !stdout.is_closed() {
        super::note(&summary(count - unread, &counts));
    }
    let has_errors = counts.contains_key(&Severity::Error);
    Ok(ExitCode::from(if unread > 0 || printed < count { 2 } else { u8::from(has_errors) }))
}

fn files_in(path: &Path) -> Vec<anyhow::Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_ir = |entry: &walkdir::DirEntry| {
        entry.path().extension().is_some_and(|extension| extension == "ll")
            && entry.path().is_file()
    };
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_ok(is_ir);
    let files: Vec<_> = entries.map(|entry| Ok(entry?.into_path())).collect();
    if files.is_empty() {
        super::note(&format!("{} holds no `.ll` file", path.display()));
    }
    files
}

fn summary(files: usize, counts: &BTreeMap<Severity, usize>) -> String {
    let mut found = counts.iter().map(|(severity, count)| super::counted(*count, severity.into()));
    let found = if counts.is_empty() { "nothing to report".to_owned() } else { found.join(", ") };
    format!("Checked {}: {found}", super::counted(files, "file"))
}

struct Checker {
    reading: Reading,
    level: Severity,
    format: Format,
    renderer: Renderer,
    has_one_file: bool,
}

impl Checker {
    fn check(&self, path: &Path) -> anyhow::Result<Report> {
        let name = name_of(path);
        let snapshot = match SourceFile::try_read(path, self.reading)? {
            Ok(file) => file.snapshot,
            Err(unfit) => return self.report_unfit(&name, unfit),
        };
        let analyse = AssertUnwindSafe(|| snapshot.diagnostics(self.level, &Cancel::default()));
        let diagnostics = catch_unwind(analyse)
            .map_err(|_| anyhow!("{name}: ll-analyzer failed on this file; please report it"))?;
        let (diagnostics, text) = (finished(diagnostics), snapshot.text());
        let render = |diagnostic| match self.format {
            Format::Text => Ok(excerpt::render(&self.renderer, &name, text, diagnostic)),
            Format::Json => serde_json::to_string(&Line::new(&name, text, diagnostic)),
        };
        let entries = diagnostics.par_iter().map(|it| render(it).map(|entry| entry + "\n"));
        let output = entries.collect::<Result<_, _>>()?;
        if self.has_one_file {
            // The process is about to end, which frees memory far sooner.
            std::mem::forget(snapshot);
        }
        Ok(Report { output, severities: diagnostics.iter().map(|it| it.severity).collect() })
    }

    fn report_unfit(&self, name: &str, Unfit { code, message }: Unfit) -> anyhow::Result<Report> {
        let line = Line::placed(name, [(1, 1); 2], Severity::Error, code, message);
        let output = match self.format {
            Format::Text => excerpt::render_without_source(&self.renderer, name, code, message),
            Format::Json => serde_json::to_string(&line)?,
        };
        Ok(Report { output: output + "\n", severities: vec![Severity::Error] })
    }
}

/// One line of JSON output.
#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    severity: &'static str,
    code: &'static str,
    message: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<RelatedPlace<'a>>,
}

#[derive(Serialize)]
struct RelatedPlace<'a> {
    line: usize,
    column: usize,
    message: &'a str,
}

impl<'a> Line<'a> {
    fn new(file: &'a str, text: &Rope, diagnostic: &'a Diagnostic) -> Line<'a> {
        let Diagnostic { range, severity, code, message, .. } = diagnostic;
        let related = diagnostic.related.iter().map(|related| {
            let (line, column) = line_and_column(text, related.range.start);
            RelatedPlace { line, column, message: &related.message }
        });
        let ends = [range.start, range.end].map(|offset| line_and_column(text, offset));
        Line { related: related.collect(), ..Line::placed(file, ends, *severity, *code, message) }
    }

    fn placed(
        file: &'a str,
        [(line, column), (end_line, end_column)]: [(usize, usize); 2],
        severity: Severity,
        code: Code,
        message: &'a str,
    ) -> Line<'a> {
        let (severity, code, related) = (severity.into(), code.as_str(), Vec::new());
        Line { file, line, column, end_line, end_column, severity, code, message, related }
    }
}
