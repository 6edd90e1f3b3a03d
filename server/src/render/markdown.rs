//! Rich text as Markdown.

use std::fmt::Write;
use std::path::Path;

use analysis::{Markup, Part, Piece, Text};
use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ropey::Rope;
use url::Url;

use super::harmless::harmless;
use super::places::{line_of, source_place};

/// What would end the target of a link, or escape its end.
const ENDS_LINK: &AsciiSet = &CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'\\');

/// The document that some rich text is about.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub text: &'a Rope,
    pub uri: &'a str,
    /// Empty if the document is no file.
    pub path: &'a Path,
}

pub fn markdown(markup: &Markup, origin: Origin<'_>, with_tables: bool) -> String {
    let line = |line: &Text| -> String {
        line.pieces.iter().map(|piece| markdown_piece(piece, origin)).collect()
    };
    let part = |part: &Part| match part {
        Part::Paragraph(paragraph) => line(paragraph),
        Part::Rows(rows) => markdown_rows(
            rows.iter().map(|row| row.iter().map(line).collect()).collect(),
            with_tables,
        ),
        Part::Listing(code) => {
            let fence = "`".repeat(longest_backticks(code).max(2) + 1);
            format!("{fence}llvm\n{}\n{fence}", code.lines().join("\n"))
        }
        Part::Rule => "---".to_owned(),
        _ => String::new(),
    };
    harmless(&markup.parts.iter().map(part).join("\n\n")).into_owned()
}

/// A list, unless the client draws tables and no cell holds a `|`, which would end it early.
fn markdown_rows(rows: Vec<Vec<String>>, with_tables: bool) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    if with_tables && columns > 1 && !rows.iter().flatten().any(|cell| cell.contains('|')) {
        // The hover's tables have no padding of their own.
        let body = rows.iter().map(|row| format!("| {} |", row.join("&emsp;| "))).join("\n");
        return format!("{}|\n{}|\n{body}", "| ".repeat(columns), "|:-".repeat(columns));
    }
    let item = |row: &Vec<String>| row.iter().filter(|cell| !cell.is_empty()).join(" · ");
    rows.iter().map(|row| format!("- {}", item(row))).join("\n")
}

fn markdown_piece(piece: &Piece, origin: Origin<'_>) -> String {
    let link = |label: &str, target: &str| {
        format!("[{}]({})", escape(label), utf8_percent_encode(target, ENDS_LINK))
    };
    match piece {
        Piece::Plain(words) => escape(words),
        Piece::Strong(words) => format!("**{}**", escape(words)),
        Piece::Code(code) if code.is_empty() => String::new(),
        Piece::Code(code) => {
            let fence = "`".repeat(longest_backticks(code) + 1);
            let pad = if fence.len() > 1 { " " } else { "" };
            format!("{fence}{pad}{}{pad}{fence}", code.replace(['\n', '\r'], " "))
        }
        Piece::Line(offset) => {
            let line = line_of(origin.text, *offset);
            link(&format!("line {line}"), &format!("{}#L{line}", origin.uri))
        }
        Piece::Link { label, url } => link(label, url),
        Piece::Source { path, line, column } => {
            let name = path.file_name().map_or(&**path, Path::new);
            let label = source_place(name, *line, *column);
            let target =
                Url::from_file_path(origin.path.parent().unwrap_or(origin.path).join(path));
            // A path with a host would make the editor reach out to it.
            match target.ok().filter(|target| target.host().is_none()) {
                Some(target) => {
                    link(&label, &format!("{target}#L{},{}", line.max(&1), column.max(&1)))
                }
                None => escape(&label),
            }
        }
        _ => String::new(),
    }
}

fn longest_backticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

/// Escapes no more than it must, since some editors show the backslashes.
fn escape(words: &str) -> String {
    let mut escaped = String::with_capacity(words.len());
    let mut previous = ' ';
    let mut characters = words.chars().peekable();
    while let Some(character) = characters.next() {
        let next = characters.peek().copied().unwrap_or(' ');
        let is_syntax = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '~' | '&' => true,
            '_' => !previous.is_alphanumeric() || !next.is_alphanumeric(),
            '#' | '>' | '-' | '+' | '=' => escaped.is_empty(),
            '!' => characters.peek().is_none(),
            ':' => next == '/',
            _ => false,
        };
        let character = if character.is_control() { ' ' } else { character };
        _ = write!(escaped, "{}{character}", if is_syntax { "\\" } else { "" });
        previous = character;
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_file_is_never_markdown() {
        let plain = Piece::Plain("# [a](b) <i>*c*\n".into());
        let pieces = vec![plain, Piece::Code("`d` <b>".into()), Piece::Line(2)];
        let parts = vec![Part::Paragraph(Text { pieces }), Part::Listing("```\n[e](f)".into())];
        let markup = Markup { parts };
        let text = Rope::from("x\ny");
        let origin = Origin { text: &text, uri: "file:///a(1).ll", path: Path::new("/a(1).ll") };
        assert_eq!(
            markdown(&markup, origin, true),
            "\\# \\[a\\](b) \\<i>\\*c\\* `` `d` <b> ``[line 2](file:///a%281%29.ll#L2)\n\n\
             ````llvm\n```\n[e](f)\n````"
        );
    }

    #[test]
    fn a_bar_in_a_cell_cannot_split_a_table() {
        let rows = |cell: &str| markdown_rows(vec![vec!["a".into(), cell.into()]], true);
        assert_eq!(rows("b"), "| | |\n|:-|:-|\n| a&emsp;| b |");
        assert_eq!(rows("`b|c`"), "- a · `b|c`");
    }
}
