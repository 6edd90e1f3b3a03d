//! The lines of a test that `lit` reads. As `lit` does, this takes a keyword anywhere in a line.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use strum::{Display, EnumString};

use crate::source::{Marks, Source};

static KEYWORD: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(RUN|DEFINE|REDEFINE|REQUIRES|UNSUPPORTED|XFAIL):|END\."));

/// Why a test is not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// `lit` would reject the line that starts at an offset.
    Malformed { offset: usize, reason: String },
    /// Its `REQUIRES:` or `UNSUPPORTED:` rules this machine out.
    Unsupported(String),
    /// It needs something that only a `lit` configuration knows.
    Unknown(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    XFail,
}

/// A keyword's line, joined with those that continue it.
#[derive(Debug)]
pub struct Statement {
    pub keyword: Keyword,
    pub text: String,
    /// From the keyword to the end of the last line.
    pub range: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Script {
    pub statements: Vec<Statement>,
    /// The first line that ends in a backslash and that nothing continues.
    pub unfinished: Option<Obstacle>,
}

/// Whether the file has a `RUN:` line.
pub fn is_test(source: &Source) -> bool {
    source.marks().contains(Marks::RUN_LINE)
}

/// Whether `lit` reads a line.
pub fn has_keyword(line: &str) -> bool {
    KEYWORD.is_match(line)
}

/// Each line without its line end, and where it starts.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, line.trim_end_matches(['\n', '\r'])))
    })
}

/// Compiles an expression that is written in this crate.
pub(super) fn regex(expression: &str) -> Regex {
    Regex::new(expression).expect("the expression is valid")
}

impl Script {
    pub fn parse(text: &str) -> Script {
        let mut script = Script::default();
        let mut open: Option<Statement> = None;
        for (index, (start, line)) in lines(text).enumerate() {
            let Some(found) = KEYWORD.find(line) else { continue };
            let rest = line[found.end()..].trim();
            let Ok(keyword) = found.as_str().trim_end_matches(':').parse() else {
                if rest.is_empty() {
                    break;
                }
                continue;
            };
            if let Some(other) = open.take_if(|open| open.keyword != keyword) {
                script.abandon(other);
            }
            let range = start + found.start()..start + line.len();
            let mut statement =
                open.take().unwrap_or(Statement { keyword, text: String::new(), range });
            statement.range.end = start + line.len();
            statement.text += &with_line_numbers(rest, index + 1);
            if statement.text.ends_with('\\') {
                statement.text.pop();
                statement.text.push(' ');
                open = Some(statement);
            } else {
                script.statements.push(statement);
            }
        }
        if let Some(last) = open {
            script.abandon(last);
        }
        script
    }

    fn abandon(&mut self, statement: Statement) {
        let keyword = statement.keyword;
        let reason = format!("this ends in a backslash, but no `{keyword}:` line continues it");
        self.unfinished
            .get_or_insert(Obstacle::Malformed { offset: statement.range.start, reason });
        self.statements.push(statement);
    }

    pub fn of_kind(&self, keyword: Keyword) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(move |statement| statement.keyword == keyword)
    }
}

/// Expands `%(line)`, `%(line+1)` and `%(line-1)`.
fn with_line_numbers(text: &str, line: usize) -> String {
    static LINE: LazyLock<Regex> = LazyLock::new(|| regex(r"%\(line *(?:([+-]) *([0-9]{1,9}))?\)"));
    let number = |found: &Captures<'_>| {
        let distance = found.get(2).and_then(|it| it.as_str().parse::<i64>().ok()).unwrap_or(0);
        let is_above = found.get(1).is_some_and(|sign| sign.as_str() == "-");
        (line as i64 + if is_above { -distance } else { distance }).to_string()
    };
    LINE.replace_all(text, number).into_owned()
}
