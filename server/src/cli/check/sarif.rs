//! Findings as a SARIF 2.1.0 log, which code scanning services read.

use std::ops::Range;
use std::path::{Component, Path};

use analysis::Code;
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};
use url::Url;

use super::findings::{File, Finding};
use crate::cli::file::is_stdin;
use crate::cli::place::line_and_column;
use crate::project::Level;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// What SARIF calls a result.
pub struct Outcome {
    code: Code,
    json: Value,
}

/// `is_complete` says that every file could be read.
pub fn log(results: &[Outcome], is_complete: bool) -> Value {
    let rules = results.iter().map(|result| result.code).sorted().dedup().map(|code| {
        json!({
            "id": code.as_str(),
            "shortDescription": { "text": code.as_str() },
            "fullDescription": { "text": code.meaning() },
            "defaultConfiguration": { "level": level(code.severity().into()) },
        })
    });
    let driver = json!({ "name": "ll-analyzer", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect_vec() });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "invocations": [{ "executionSuccessful": is_complete }],
            "columnKind": "unicodeCodePoints",
            "results": results.iter().map(|result| &result.json).collect_vec(),
        }],
    })
}

pub fn outcome(file: &File, finding: &Finding) -> Outcome {
    let related = finding.related.iter().enumerate().map(|(id, related)| {
        let place = location(related.file.as_deref().unwrap_or(file), &related.range);
        json!({ "id": id, "physicalLocation": place, "message": message(&related.message) })
    });
    let json = json!({
        "ruleId": finding.code.as_str(),
        "level": level(if finding.verdict.is_denied { Level::Error } else { finding.verdict.level }),
        "message": message(&finding.message),
        "locations": [{ "physicalLocation": location(file, &finding.range) }],
        "relatedLocations": related.collect_vec(),
    });
    Outcome { code: finding.code, json }
}

fn level(level: Level) -> &'static str {
    match level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Info | Level::Hint | Level::Off => "note",
    }
}

/// Even in plain text, SARIF reads `[a](b)` as a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace("](", "] (") })
}

fn location(file: &File, range: &Range<usize>) -> Value {
    let (line, column) = line_and_column(&file.text, range.start);
    let (end_line, end_column) = line_and_column(&file.text, range.end);
    json!({
        "artifactLocation": { "uri": uri(&file.path) },
        "region": { "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column },
    })
}

/// A relative path stays relative, so that a service finds it in its own checkout.
fn uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    if is_stdin(path) {
        return "stdin".to_owned();
    }
    if let Ok(absolute) = Url::from_file_path(path) {
        return absolute.into();
    }
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| percent_encode(part.as_os_str().as_encoded_bytes(), ESCAPED)).join("/")
}
