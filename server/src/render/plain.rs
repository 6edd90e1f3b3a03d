//! Rich text as aligned plain text.

use analysis::{Markup, Part, Piece, Text};
use itertools::Itertools;
use ropey::Rope;

use super::harmless::harmless;
use super::places::{line_of, source_place};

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
        let mut cells = row.iter().zip(&widths).map(|(cell, &width)| padded(cell, width));
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).join("\n")
}

/// `format!` would panic at a width above 65,535, and a name in a cell can be longer.
fn padded(cell: &str, width: usize) -> String {
    let spaces = width.saturating_sub(cell.chars().count());
    format!("{cell}{}", " ".repeat(spaces))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_can_be_very_wide() {
        let long = "x".repeat(70_000);
        let rows = vec![vec![long.clone(), "a".to_owned()], vec![String::new(), "b".to_owned()]];
        assert!(align(rows) == format!("{long}  a\n{}  b", " ".repeat(70_000)));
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
