//! Lines that each start with a line number, a diff mark or a quote mark.
//!
//! From a broken line, the run of lines with the same kind of prefix is followed up and down. It
//! counts only if a statement starts behind some prefix, where valid IR could not have one.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;
use ropey::Rope;

use super::damage::{Damage, Repair};
use crate::diagnostic::Code;
use crate::rewrite::TextEdit;
use crate::source::{TokenKind, Tokens};

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// A line number, and the mark that follows it, if one does.
    Number(Option<char>),
    Diff,
    Quote,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Number(u64),
    Quoted,
    Added,
    Removed,
    /// An unchanged line of a diff, or else an indented line next to the paste.
    Context,
    /// A line of a diff that says where the others are.
    Header,
    Blank,
}

/// What stands behind a prefix.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    /// A definition, a label or a closing brace, which LLVM prints with no indent.
    Outer,
    Instruction,
    Other,
}

struct Line<'a> {
    index: usize,
    text: Cow<'a, str>,
    role: Role,
    /// The length of the prefix.
    prefix: usize,
}

/// `broken` are the lines with a syntax error, in order.
pub fn find(text: &Rope, broken: &[usize]) -> Vec<Damage> {
    let mut found = Vec::new();
    // The lines before this one belong to a run that has been judged.
    let mut next = 0;
    for &index in broken {
        if index < next {
            continue;
        }
        let Some(style) = Style::of(&Cow::from(text.line(index))) else { continue };
        let read = |index| style.read(index, text.line(index).into());
        let mut run = (next..index).rev().map_while(read).collect_vec();
        run.reverse();
        run.extend((index..text.len_lines()).map_while(read));
        next = run.last().map_or(index, |last| last.index) + 1;
        found.extend(judge(text, style, &run));
    }
    found
}

impl Style {
    fn of(line: &str) -> Option<Style> {
        let code = line.trim_start_matches([' ', '\t']);
        if line.starts_with(['+', '-']) || is_diff_header(line) {
            Some(Style::Diff)
        } else if code.starts_with('>') {
            Some(Style::Quote)
        } else {
            Some(Style::Number(line_number(line)?.mark))
        }
    }

    fn read(self, index: usize, text: Cow<'_, str>) -> Option<Line<'_>> {
        let (role, prefix) = match self {
            _ if text.trim().is_empty() => (Role::Blank, 0),
            Style::Diff if is_diff_header(&text) => (Role::Header, text.len()),
            Style::Diff if text.starts_with('+') => (Role::Added, 1),
            Style::Diff if text.starts_with('-') => (Role::Removed, 1),
            Style::Diff if text.starts_with(' ') => (Role::Context, 1),
            Style::Diff => return None,
            Style::Quote => {
                let marks = text.len() - text.trim_start_matches(['>', ' ']).len();
                (Role::Quoted, text[..marks].rfind('>')? + 1)
            }
            Style::Number(mark) => {
                let number = line_number(&text).filter(|number| number.mark == mark)?;
                (Role::Number(number.value), number.length)
            }
        };
        Some(Line { index, text, role, prefix })
    }
}

fn is_diff_header(line: &str) -> bool {
    const STARTS: [&str; 7] =
        ["diff ", "index ", "new file mode ", "--- ", "+++ ", "@@ -", "\\ No newline"];
    STARTS.iter().any(|start| line.starts_with(start))
}

struct LineNumber {
    value: u64,
    mark: Option<char>,
    /// With the blanks before it, and with the mark.
    length: usize,
}

fn line_number(line: &str) -> Option<LineNumber> {
    let from_digits = line.trim_start_matches([' ', '\t']);
    let after_digits = from_digits.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let value = from_digits[..from_digits.len() - after_digits.len()].parse().ok()?;
    let mut characters = after_digits.trim_start_matches([' ', '\t']).chars();
    let (mark, rest) = match characters.next() {
        Some(mark @ (':' | '|' | '│' | '.' | ')')) => (Some(mark), characters.as_str()),
        _ => (None, after_digits),
    };
    Some(LineNumber { value, mark, length: line.len() - rest.len() })
}

impl Line<'_> {
    fn rest(&self) -> &str {
        &self.text[self.prefix..]
    }

    /// How many blanks follow the prefix.
    fn gap(&self) -> usize {
        self.rest().len() - self.rest().trim_start_matches([' ', '\t']).len()
    }

    fn is_marked(&self) -> bool {
        !matches!(self.role, Role::Context | Role::Blank)
    }

    fn content(&self) -> Content {
        use TokenKind::*;
        // A diff may itself be quoted or numbered.
        let mut tokens = Tokens::new(self.rest().trim_start_matches([' ', '\t', '+', '-'])).code();
        let (Some(first), second) = (tokens.next(), tokens.next()) else { return Content::Other };
        let is_assignment = second.is_some_and(|second| second.is(b'='));
        match first.kind {
            Global | Metadata | Comdat if is_assignment => Content::Outer,
            Local if is_assignment => match tokens.next() {
                Some(third) if third.is_word("type") => Content::Outer,
                _ => Content::Instruction,
            },
            Label | Punctuation(b'}') if second.is_none() => Content::Outer,
            Word if matches!(first.text, "define" | "declare" | "attributes" | "target") => {
                Content::Outer
            }
            _ if first.opens_instruction() => Content::Instruction,
            _ => Content::Other,
        }
    }
}

fn judge(text: &Rope, style: Style, run: &[Line<'_>]) -> Option<Damage> {
    let marked = run.iter().filter(|line| line.is_marked()).collect_vec();
    let (first, last) = (marked.first()?, marked.last()?);
    let has = |content| marked.iter().any(|line| line.content() == content);
    let has_role = |role| marked.iter().any(|line| line.role == role);
    let has_statement = has(Content::Outer) || has(Content::Instruction);
    let is_paste = match style {
        // `1: ret void` is a block with a label.
        Style::Number(Some(':')) => are_numbered_in_order(&marked) && has(Content::Outer),
        Style::Number(_) => are_numbered_in_order(&marked) && has_statement,
        Style::Diff | Style::Quote => has_statement,
    };
    if !is_paste {
        return None;
    }

    let (what, title) = match style {
        Style::Number(_) => ("a line number", "Remove the line numbers"),
        Style::Diff => ("a diff mark", "Remove the diff marks"),
        Style::Quote => ("a quote mark", "Remove the quote marks"),
    };
    let (from, to) = (first.index + 1, last.index + 1);
    let mut message = match from == to {
        true => format!("this line starts with {what}, a prefix that is not part of the IR"),
        false => format!(
            "every line from {from} to {to} starts with {what}, a prefix that is not part of the IR"
        ),
    };
    let has_two_sides = has_role(Role::Added) && has_role(Role::Removed);
    if has_two_sides {
        message += "; keep either the `-` lines or the `+` lines";
    }
    let edits = removals(text, style, run);
    Some(Damage {
        code: Code::Syntax,
        range: start_of(text, first, first.text[..first.prefix].trim_end().len()),
        message,
        repair: (!has_two_sides).then_some(Repair { title, edits }),
    })
}

fn are_numbered_in_order(lines: &[&Line<'_>]) -> bool {
    let increases = |pair: &[&Line<'_>]| match (pair[0].role, pair[1].role) {
        (Role::Number(above), Role::Number(below)) => above < below,
        _ => false,
    };
    lines.len() > 1 && lines.windows(2).all(increases)
}

/// Deletes the prefixes, with the blanks that set them off from the code.
fn removals(text: &Rope, style: Style, run: &[Line<'_>]) -> Vec<TextEdit> {
    let code = run.iter().filter(|line| !line.rest().trim().is_empty());
    let has_outer = code.clone().any(|line| line.content() == Content::Outer);
    let least_gap = code.map(Line::gap).min().unwrap_or(0);
    let gap = match style {
        Style::Diff => 0,
        _ if has_outer => least_gap,
        _ => least_gap.min(1),
    };
    let has_context = run.iter().any(|line| {
        line.role == Role::Header || line.role == Role::Context && line.content() == Content::Outer
    });
    let prefixed =
        run.iter().filter(|line| line.is_marked() || has_context && line.role == Role::Context);
    let removal = |line| start_of(text, line, line.prefix + line.gap().min(gap));
    prefixed.map(|line| TextEdit::new(removal(line), "")).collect()
}

fn start_of(text: &Rope, line: &Line<'_>, length: usize) -> Range<usize> {
    let start = text.line_to_byte(line.index);
    start..start + length
}
