//! The findings of a file in each output format.

use annotate_snippets::Renderer;
use rayon::prelude::*;
use serde::Serialize;

use super::findings::{Checked, File, Finding};
use super::policy::Verdict;
use super::{excerpt, sarif};
use crate::cli::file::{is_stdin, name_of};
use crate::cli::output;
use crate::cli::place::line_and_column;
use crate::project::Level;
use crate::render::{harmless, one_line};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// With excerpts
    Text,
    /// `file:line:column: level[code]: message`
    Short,
    /// One object on each line
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// One SARIF 2.1.0 log
    Sarif,
}

pub struct Printer {
    pub format: Format,
    pub renderer: Renderer,
}

/// What one file adds to the output.
pub struct Report {
    pub output: String,
    /// A SARIF log is written whole, at the end.
    pub results: Vec<sarif::Outcome>,
    pub verdicts: Vec<Verdict>,
}

impl Printer {
    pub fn report(&self, Checked { file, findings, .. }: &Checked) -> anyhow::Result<Report> {
        let render = |finding| {
            Ok(match self.format {
                Format::Text => excerpt::render(&self.renderer, file, finding) + "\n",
                Format::Short => short(file, finding) + "\n",
                Format::Json => output::json(&Line::new(file, finding))? + "\n",
                Format::Github => github(file, finding) + "\n",
                Format::Sarif => String::new(),
            })
        };
        let mut results = Vec::new();
        if self.format == Format::Sarif {
            results.extend(findings.iter().map(|finding| sarif::outcome(file, finding)));
        }
        let output = findings.par_iter().map(render).collect::<serde_json::Result<_>>()?;
        Ok(Report { output, results, verdicts: findings.iter().map(|it| it.verdict).collect() })
    }
}

/// The message, and each related place that is in another file.
fn message_with_other_files(finding: &Finding) -> String {
    let mut message = finding.message.clone();
    for related in &finding.related {
        if let Some(file) = &related.file {
            let (line, column) = line_and_column(&file.text, related.range.start);
            message += &format!(" (see {}:{line}:{column})", name_of(&file.path));
        }
    }
    message
}

fn short(file: &File, finding: &Finding) -> String {
    let (line, column) = line_and_column(&file.text, finding.range.start);
    let (level, code): (&str, _) = (finding.verdict.level.into(), finding.code.as_str());
    let message = one_line(&message_with_other_files(finding));
    format!("{}:{line}:{column}: {level}[{code}]: {message}", name_of(&file.path))
}

/// A workflow command. Whatever could end its properties or its line is percent-encoded.
fn github(file: &File, finding: &Finding) -> String {
    let data = |text: &str| {
        harmless(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
    };
    let command = match finding.verdict {
        Verdict { level: Level::Error, .. } | Verdict { is_denied: true, .. } => "error",
        Verdict { level: Level::Warning, .. } => "warning",
        _ => "notice",
    };
    let Line { file, line, column, end_line, end_column, code, .. } = Line::new(file, finding);
    let file =
        data(file.strip_prefix("./").unwrap_or(&file)).replace(':', "%3A").replace(',', "%2C");
    // GitHub takes columns only within one line.
    let columns = if line == end_line {
        format!(",col={column},endColumn={end_column}")
    } else {
        String::new()
    };
    let message = data(&message_with_other_files(finding));
    format!(
        "::{command} file={file},line={line},endLine={end_line}{columns},title={code}::{message}"
    )
}

/// One line of JSON output.
#[derive(Serialize)]
struct Line<'a> {
    file: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    severity: &'static str,
    code: &'static str,
    message: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    denied: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<RelatedPlace<'a>>,
}

#[derive(Serialize)]
struct RelatedPlace<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    line: usize,
    column: usize,
    message: &'a str,
}

/// The name with its control characters, for a format that can escape them.
fn exact_name(file: &File) -> String {
    if is_stdin(&file.path) { name_of(&file.path) } else { file.path.display().to_string() }
}

impl<'a> Line<'a> {
    fn new(file: &File, finding: &'a Finding) -> Line<'a> {
        let related = finding.related.iter().map(|related| {
            let other = related.file.as_deref();
            let (line, column) = line_and_column(&other.unwrap_or(file).text, related.range.start);
            RelatedPlace { file: other.map(exact_name), line, column, message: &related.message }
        });
        let (line, column) = line_and_column(&file.text, finding.range.start);
        let (end_line, end_column) = line_and_column(&file.text, finding.range.end);
        Line {
            file: exact_name(file),
            line,
            column,
            end_line,
            end_column,
            severity: finding.verdict.level.into(),
            code: finding.code.as_str(),
            message: &finding.message,
            denied: finding.verdict.is_denied,
            related: related.collect(),
        }
    }
}
