//! How one test ended, as JSON and as text.

use std::fmt;

use serde::Serialize;

use crate::render::harmless;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Updated,
    Unchanged,
    ExpectedFailure,
    Unsupported,
    Skipped,
    Failed,
    UnexpectedPass,
    Refused,
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        matches!(self, Outcome::Failed | Outcome::UnexpectedPass | Outcome::Refused)
    }
}

#[derive(Serialize)]
pub struct Report {
    pub file: String,
    pub outcome: Outcome,
    pub reason: Option<String>,
    pub failures: Vec<Failure>,
    /// All that the failed command printed.
    pub output: Option<String>,
    /// The file with its new checks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// A directive that failed, or else the `RUN:` line.
#[derive(Serialize)]
pub struct Failure {
    pub line: usize,
    pub column: usize,
    pub message: String,
    /// The directive's pattern.
    pub expected: Option<String>,
    /// The nearest line of the output.
    pub actual: Option<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_LINES_SHOWN: usize = 20;
        let Report { file, outcome, reason, failures, output, .. } = self;
        let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let mut text = format!("{outcome} {file}{reason}\n");
        for Failure { line, column, message, expected, actual } in failures {
            text += &format!("{file}:{line}:{column}: error: {message}\n");
            text.extend(expected.iter().map(|it| format!("  expected: {it}\n")));
            text.extend(actual.iter().map(|it| format!("    actual: {it}\n")));
        }
        if failures.iter().all(|failure| failure.expected.is_none()) {
            let lines = output.iter().flat_map(|output| output.lines()).take(MOST_LINES_SHOWN);
            text.extend(lines.map(|line| format!("  {line}\n")));
        }
        f.write_str(&harmless(&text))
    }
}
