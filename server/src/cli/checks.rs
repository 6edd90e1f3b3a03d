//! `checks`: each branch to a panic, a trap or a failed assertion, and whether it can go there.

use std::fmt::Write;
use std::process::ExitCode;

use analysis::Cancel;
use serde::Serialize;

use super::listing::Arguments;
use super::{Format, finished, note, output, place};
use crate::render::one_line;

#[derive(Serialize)]
struct Row {
    function: String,
    line: usize,
    source: Option<String>,
    depth: u32,
    verdict: String,
    reason: String,
    failure: String,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let snapshot = arguments.read()?;
    let reports = finished(snapshot.check_reports(&Cancel::default()));
    if reports.is_empty() {
        note("no run-time checks");
    }
    let mut printed = String::new();
    for report in reports {
        let row = Row {
            function: report.function,
            line: snapshot.text().byte_to_line(report.offset) + 1,
            source: report.source.as_ref().and_then(place::in_source),
            depth: report.depth,
            verdict: report.verdict.to_string(),
            reason: report.reason,
            failure: report.failure,
        };
        match arguments.format {
            Format::Json => writeln!(printed, "{}", output::json(&row)?)?,
            Format::Text => {
                let Row { function, line, source, depth, verdict, reason, .. } = row;
                let source = source.map(|it| format!(", {it}")).unwrap_or_default();
                let head = format!("@{function}, line {line}{source}, depth {depth}");
                writeln!(printed, "{}\n  {verdict}: {}", one_line(&head), one_line(&reason))?;
            }
        }
    }
    output::print(printed)?;
    Ok(ExitCode::SUCCESS)
}
