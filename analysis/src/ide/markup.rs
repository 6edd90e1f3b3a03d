//! The rich text that hovers are built from.
//!
//! It holds no syntax, so nothing from a file can be taken for Markdown. The server renders it as
//! Markdown, and the command line as aligned plain text.

use std::fmt::Display;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Markup {
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    Paragraph(Text),
    /// Rows whose cells line up. A row's last cell may run across the remaining columns.
    Rows(Vec<Vec<Text>>),
    /// Lines of LLVM IR.
    Listing(String),
    /// Sets two subjects apart.
    Rule,
}

/// One line of styled pieces.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Piece {
    Plain(String),
    Code(String),
    Strong(String),
    /// A link to a byte offset in this file, shown as "line 12".
    Line(usize),
    /// A link to a web page.
    Link {
        label: String,
        url: String,
    },
    /// A link to a place in the source file that the IR was compiled from. Zero means unknown.
    Source {
        path: PathBuf,
        line: u64,
        column: u64,
    },
}

impl Markup {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub(super) fn paragraph(&mut self, text: impl Into<Text>) {
        self.parts.push(Part::Paragraph(text.into()));
    }

    /// Adds a row to the rows that came last, or starts new ones.
    pub(super) fn row(&mut self, cells: impl IntoIterator<Item = Text>) {
        let row = cells.into_iter().collect();
        match self.parts.last_mut() {
            Some(Part::Rows(rows)) => rows.push(row),
            _ => self.parts.push(Part::Rows(vec![row])),
        }
    }

    pub(super) fn listing(&mut self, code: impl Into<String>) {
        self.parts.push(Part::Listing(code.into()));
    }

    /// Adds another subject, after a rule if both have something to say.
    pub fn section(&mut self, other: Markup) {
        if !self.is_empty() && !other.is_empty() {
            self.parts.push(Part::Rule);
        }
        self.parts.extend(other.parts);
    }
}

impl Text {
    pub(super) fn new() -> Text {
        Text::default()
    }

    #[must_use]
    pub(super) fn with(mut self, piece: Piece) -> Text {
        self.pieces.push(piece);
        self
    }

    #[must_use]
    pub(super) fn plain(self, text: impl Display) -> Text {
        self.with(Piece::Plain(text.to_string()))
    }

    #[must_use]
    pub(super) fn code(self, code: impl Display) -> Text {
        self.with(Piece::Code(code.to_string()))
    }

    #[must_use]
    pub(super) fn strong(self, text: impl Display) -> Text {
        self.with(Piece::Strong(text.to_string()))
    }

    #[must_use]
    pub(super) fn line(self, offset: usize) -> Text {
        self.with(Piece::Line(offset))
    }

    #[must_use]
    pub(super) fn link(self, label: impl Display, url: impl Display) -> Text {
        self.with(Piece::Link { label: label.to_string(), url: url.to_string() })
    }

    /// Adds words in which backticks enclose code, as they do in a diagnostic's message.
    #[must_use]
    pub(super) fn prose(self, prose: &str) -> Text {
        if prose.matches('`').count() % 2 == 1 {
            return self.plain(prose);
        }
        let runs = prose.split('`').enumerate().filter(|(_, run)| !run.is_empty());
        runs.fold(self, |text, (index, run)| match index % 2 {
            0 => text.plain(run),
            _ => text.code(run),
        })
    }

    #[must_use]
    pub(super) fn then(mut self, other: Text) -> Text {
        self.pieces.extend(other.pieces);
        self
    }

    /// Adds the first `most` of some names as code, with commas, and says how many are left out.
    #[must_use]
    pub(super) fn list(mut self, names: impl IntoIterator<Item: Display>, most: usize) -> Text {
        let mut names = names.into_iter();
        for (index, name) in names.by_ref().take(most).enumerate() {
            self = if index == 0 { self } else { self.plain(", ") }.code(name);
        }
        match names.count() {
            0 => self,
            more => self.plain(format_args!(" and {more} more")),
        }
    }
}

/// Reads backticks as `Text::prose` does.
impl From<&str> for Text {
    fn from(prose: &str) -> Text {
        Text::new().prose(prose)
    }
}

impl From<String> for Text {
    fn from(prose: String) -> Text {
        Text::new().prose(&prose)
    }
}
