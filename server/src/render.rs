//! Rich text as Markdown, or as aligned plain text. What came from a file stays text in both.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

use analysis::{Markup, Part, Piece, Text};
use itertools::Itertools;
use ropey::Rope;
use url::Url;

/// Whether a character would drive a terminal, or reorder or break a line.
pub fn is_harmful(character: char) -> bool {
    let is_direction = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    is_direction || character.is_control() && !matches!(character, '\n' | '\t')
}

/// Like `harmless`, for a name or a message that must not start another line.
pub fn one_line(text: &str) -> String {
    harmless(text).replace('\n', "\u{fffd}")
}

/// The text with its harmful characters replaced.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if text.contains(is_harmful) {
        text.replace(is_harmful, "\u{fffd}").into()
    } else {
        text.into()
    }
}

fn line_of(text: &Rope, offset: usize) -> usize {
    text.byte_to_line(offset.min(text.len_bytes())) + 1
}

fn source_place(path: &Path, line: u64, column: u64) -> String {
    let numbers = [line, column].into_iter().take_while(|&number| number > 0);
    numbers.fold(path.display().to_string(), |place, number| format!("{place}:{number}"))
}

pub fn plain(markup: &Markup, text: &Rope) -> String {
    let line = |line: &Text| -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Plain(words) | Piece::Code(words) | Piece::Strong(words) => words.clone(),
            Piece::Line(offset) => format!("line {}", line_of(text, *offset)),
            Piece::Link { label, url } => format!("{label}: {url}"),
            Piece::Source { path, line, column } => source_place(path, *line, *column),
            _ => String::new(),
        };
        line.pieces.iter().map(piece).collect()
    };
    let part = |part: &Part| match part {
        Part::Paragraph(paragraph) => line(paragraph),
        Part::Rows(rows) => align(rows.iter().map(|row| row.iter().map(line).collect()).collect()),
        Part::Listing(code) => code.lines().join("\n"),
        _ => String::new(),
    };
    harmless(&markup.parts.iter().map(part).join("\n")).into_owned()
}

/// Pads each cell but a row's last to the width of its column.
fn align(rows: Vec<Vec<String>>) -> String {
    let width = |column: usize| {
        let cells = rows.iter().filter(|row| column + 1 < row.len());
        cells.map(|row| row[column].chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let mut cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}"));
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).join("\n")
}

/// `uri` is the document that links to lines point into.
pub fn markdown(markup: &Markup, text: &Rope, uri: &Url, with_tables: bool) -> String {
    let line = |line: &Text| -> String {
        line.pieces.iter().map(|piece| markdown_piece(piece, text, uri)).collect()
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

fn markdown_piece(piece: &Piece, text: &Rope, uri: &Url) -> String {
    let link = |label: &str, target: &str| {
        format!(
            "[{}]({})",
            escape(label),
            target.replace('(', "%28").replace(')', "%29").replace(' ', "%20")
        )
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
            let line = line_of(text, *offset);
            link(&format!("line {line}"), &format!("{uri}#L{line}"))
        }
        Piece::Link { label, url } => link(label, url),
        Piece::Source { path, line, column } => {
            let name = path.file_name().map_or(&**path, Path::new);
            let label = source_place(name, *line, *column);
            let folder = uri.to_file_path().ok().and_then(|file| Some(file.parent()?.to_owned()));
            let target = Url::from_file_path(folder.unwrap_or_default().join(path));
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
        let uri = Url::parse("file:///a(1).ll").unwrap();
        assert_eq!(
            markdown(&markup, &Rope::from("x\ny"), &uri, true),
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

    #[test]
    fn a_last_cell_does_not_widen_its_column() {
        let rows = vec![
            ["AANoUnwind", "known", "why"].map(Text::from).into(),
            ["AAIsDead", "2 of 9 blocks \u{1b}dead"].map(Text::from).into(),
        ];
        let markup = Markup { parts: vec![Part::Rows(rows)] };
        assert_eq!(
            plain(&markup, &Rope::new()),
            "AANoUnwind  known  why\nAAIsDead    2 of 9 blocks \u{fffd}dead"
        );
    }
}
