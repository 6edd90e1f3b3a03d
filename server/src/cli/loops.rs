//! `loops`: each loop's termination, trips and parallelism, with the reasons and the build's remarks.

use std::fmt::Write;
use std::process::ExitCode;

use analysis::{Cancel, LoopReport};
use serde::Serialize;

use super::listing::Arguments;
use super::{Format, finished, note, output, place};
use crate::passes::Record;
use crate::render::one_line;

#[derive(Serialize)]
struct Row {
    function: String,
    header: String,
    line: usize,
    source: Option<String>,
    depth: u32,
    termination: String,
    termination_reason: String,
    trips: Option<String>,
    max_trips: Option<String>,
    parallel: String,
    parallel_reason: String,
    vectorization: Option<String>,
    check: Option<String>,
    remarks: Vec<Remark>,
}

#[derive(Serialize)]
struct Remark {
    kind: String,
    pass: String,
    message: String,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let snapshot = arguments.read()?;
    let record = Record::beside(&arguments.file).unwrap_or_else(|error| {
        note(&format!("warning: {error:#}"));
        None
    });
    let reports = finished(snapshot.loop_reports(&Cancel::default()));
    if reports.is_empty() {
        note("no loops");
    }
    let mut printed = String::new();
    for report in reports {
        let remarks =
            record.iter().flat_map(|it| snapshot.remarks_of_loop(report.offset, &it.remarks));
        let remarks = remarks.map(|remark| Remark {
            kind: remark.kind.to_string(),
            pass: remark.pass.clone(),
            message: remark.message.clone(),
        });
        let remarks = remarks.collect();
        let line = snapshot.text().byte_to_line(report.offset) + 1;
        let row = Row::new(report, line, remarks);
        match arguments.format {
            Format::Json => writeln!(printed, "{}", output::json(&row)?)?,
            Format::Text => {
                for line in row.lines() {
                    writeln!(printed, "{}", one_line(&line))?;
                }
            }
        }
    }
    output::print(printed)?;
    Ok(ExitCode::SUCCESS)
}

impl Row {
    fn new(report: LoopReport, line: usize, remarks: Vec<Remark>) -> Row {
        Row {
            function: report.function,
            header: report.header,
            line,
            source: report.source.as_ref().and_then(place::in_source),
            depth: report.depth,
            termination: report.termination.to_string(),
            termination_reason: report.termination_reason,
            trips: report.trips,
            max_trips: report.max_trips,
            parallel: report.parallelism.to_string(),
            parallel_reason: report.parallelism_reason,
            vectorization: report.vectorization,
            check: report.check,
            remarks,
        }
    }

    fn lines(&self) -> Vec<String> {
        let Row { function, header, line, depth, .. } = self;
        let source = self.source.as_ref().map(|it| format!(", {it}")).unwrap_or_default();
        let trips = match (&self.trips, &self.max_trips) {
            (Some(exact), Some(most)) if exact != most => format!("{exact}, at most {most}"),
            (Some(exact), _) => exact.clone(),
            (None, Some(most)) => format!("at most {most}"),
            (None, None) => "unknown".to_owned(),
        };
        let mut lines = vec![
            format!("@{function}, %{header} on line {line}{source}, depth {depth}"),
            format!("  termination  {}: {}", self.termination, self.termination_reason),
            format!("  trips        {trips}"),
            format!("  parallelism  {}: {}", self.parallel, self.parallel_reason),
        ];
        lines.extend(self.vectorization.iter().map(|it| format!("  vectorising  {it}")));
        lines.extend(self.check.iter().map(|check| format!("  check        {check}")));
        for Remark { kind, pass, message } in &self.remarks {
            lines.push(format!("  remark       {kind}, {pass}: {message}"));
        }
        lines
    }
}
