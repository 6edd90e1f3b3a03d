//! Collects edits to a file, in ways that leave its comments and layout alone.

use std::ops::Range;

use itertools::Itertools;
use ropey::Rope;

use crate::flow::DominatorTree;
use crate::ir::{BlockId, Body, Instruction, ItemId, Module, Value};
use crate::source::{Edit, Name, Span, TokenKind, Tokens};

/// Replaces a range of bytes. The edits of one list are sorted, and none overlaps another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextEdit {
    pub range: Range<usize>,
    pub text: String,
}

impl TextEdit {
    pub(crate) fn new(range: Range<usize>, text: impl Into<String>) -> TextEdit {
        TextEdit { range, text: text.into() }
    }
}

#[derive(Default)]
pub struct Edits {
    edits: Vec<TextEdit>,
    /// The trees that some functions were derived to have afterwards.
    pub dominators: Vec<(Name, DominatorTree)>,
}

/// The edits to one item.
pub struct ItemEdits<'a> {
    edits: &'a mut Edits,
    start: usize,
    pub text: std::borrow::Cow<'a, str>,
}

impl Edits {
    pub fn of<'a>(&'a mut self, module: &'a Module, item: ItemId) -> ItemEdits<'a> {
        ItemEdits { edits: self, start: module.range_of(item).start, text: module.text(item) }
    }

    /// Replaces bytes of the file, whatever items they are in.
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.edits.push(TextEdit { range, text: text.into() });
    }

    pub fn append(&mut self, other: Edits) {
        self.edits.extend(other.edits);
        self.dominators.extend(other.dominators);
    }

    /// Sorts the edits, and gives them the file's line ends. An edit inside text that another one
    /// replaces is dropped, and deletions that overlap are joined.
    pub fn finish(mut self, file: &Rope) -> Vec<TextEdit> {
        self.edits.sort_by_key(|edit| {
            (edit.range.start, !edit.range.is_empty(), std::cmp::Reverse(edit.range.end))
        });
        let mut edits: Vec<TextEdit> = Vec::with_capacity(self.edits.len());
        for edit in self.edits {
            match edits.last_mut() {
                Some(last) if edit.range.start < last.range.end => {
                    last.range.end = last.range.end.max(edit.range.end)
                }
                Some(last) if edit.range.start == last.range.end => {
                    last.range.end = edit.range.end;
                    last.text += &edit.text;
                }
                _ => edits.push(edit),
            }
        }
        if file.line(0).chars_at(file.line(0).len_chars()).reversed().nth(1) == Some('\r') {
            edits
                .iter_mut()
                .for_each(|edit| edit.text = edit.text.replace("\r\n", "\n").replace('\n', "\r\n"));
        }
        edits
    }
}

impl ItemEdits<'_> {
    pub fn push(&mut self, edit: Edit) {
        self.edits.replace(edit.span.in_file(self.start), edit.text);
    }

    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.push(Edit::replace(span, text));
    }

    pub fn insert(&mut self, offset: u32, text: impl Into<String>) {
        self.push(Edit::insert(offset, text));
    }

    /// The white space before `offset`, if nothing else precedes it on its line.
    pub fn indent_at(&self, offset: u32) -> Option<&str> {
        let before = &self.text[..offset as usize];
        let code = before.trim_end_matches([' ', '\t']);
        (code.is_empty() || code.ends_with('\n')).then(|| &before[code.len()..])
    }

    /// Adds lines after a statement and its comment, indented like it.
    pub fn insert_lines_after(&mut self, statement: Span, lines: impl Iterator<Item = String>) {
        let indent = self.indent_at(statement.start).unwrap_or("  ");
        let text: String = lines.map(|line| format!("{indent}{line}\n")).collect();
        match self.rest_of_line(statement) {
            Some(rest) => self.insert(statement.end + rest.len() as u32, text),
            None => self.insert(statement.end, format!("\n{text}")),
        }
    }

    /// Adds a line before a statement, indented like it.
    pub fn insert_line_before(&mut self, statement: Span, line: &str) {
        match self.indent_at(statement.start).map(str::to_owned) {
            Some(indent) => {
                self.insert(statement.start - indent.len() as u32, format!("{indent}{line}\n"))
            }
            None => self.insert(statement.start, format!("{line}\n")),
        }
    }

    /// The end of the comment that follows `offset` on its line, or else `offset`.
    pub fn end_of_line(&self, offset: u32) -> u32 {
        offset
            + self
                .rest_of_line(Span::empty_at(offset))
                .map_or(0, |rest| rest.trim_end().len() as u32)
    }

    /// What follows a span up to and including the line end, unless there is more code in it.
    fn rest_of_line(&self, span: Span) -> Option<&str> {
        let rest = self.text[span.end as usize..].split_inclusive('\n').next().unwrap_or_default();
        Tokens::new(rest).all(|token| token.text.starts_with(';')).then_some(rest)
    }

    /// Deletes some statements with their lines. `FileCheck` directives among them stay.
    pub fn delete_lines(&mut self, span: Span) {
        let Some((indent, rest)) = self.indent_at(span.start).zip(self.rest_of_line(span)) else {
            return self.replace(span, "");
        };
        let lines = Span::new(span.start as usize - indent.len(), span.end as usize + rest.len());
        let comments =
            Tokens::new(&self.text[lines.range()]).filter(|token| token.kind == TokenKind::Comment);
        let kept: String = comments
            .filter(|comment| is_directive(comment.text))
            .map(|comment| format!("{}\n", comment.text))
            .collect();
        self.replace(lines, kept);
    }

    /// Deletes the empty line above `offset`, which sets a block apart.
    pub fn delete_gap_before(&mut self, offset: u32) {
        let line_start = offset as usize - self.indent_at(offset).map_or(0, str::len);
        let above = self.text[..line_start].split_inclusive('\n').next_back().unwrap_or_default();
        if above.ends_with('\n') && above.trim().is_empty() {
            self.replace(Span::new(line_start - above.len(), line_start), "");
        }
    }

    /// Deletes one element of a comma-separated list, such as an attachment, with the comma before it.
    pub fn delete_with_comma(&mut self, span: Span) {
        let start =
            self.text[..span.start as usize].trim_end().trim_end_matches(',').trim_end().len();
        self.replace(Span::new(start, span.end as usize), "");
    }

    /// The list in a `; preds = %a, %b` comment after a block's label.
    pub fn preds_comment(&self, body: &Body, block: BlockId) -> Option<Span> {
        const LEAD: &str = "; preds = ";
        let label_end =
            Some(body[block].name_span).filter(|span| !span.is_empty())?.end as usize + 1;
        let line = self.text.get(label_end..)?.lines().next()?;
        let list = line.trim_start().strip_prefix(LEAD)?;
        let start = label_end + line.len() - list.len();
        Some(Span::new(start, start + list.trim_end().len()))
    }

    /// Rewrites a block's `; preds` comment, if it has one. `rename` gives each listed block's new
    /// name, or `None` to leave it out.
    pub fn update_preds(
        &mut self,
        body: &Body,
        block: BlockId,
        rename: impl Fn(Name) -> Option<Name>,
    ) {
        let Some(span) = self.preds_comment(body, block) else { return };
        let old = &self.text[span.range()];
        let names = Tokens::new(old)
            .filter(|token| token.kind == TokenKind::Local)
            .filter_map(|token| rename(token.name()));
        let new = names.map(|name| format!("%{name}")).join(", ");
        if new != old {
            self.replace(span, new);
        }
    }

    /// Writes out the numbers that are only implied, so that deleting what comes before cannot
    /// change them.
    pub fn pin_numbers(&mut self, body: &Body, survives: impl Fn(Value) -> bool) {
        for (id, block) in
            body.blocks.iter().skip(1).filter(|(_, block)| block.name_span.is_empty())
        {
            if survives(Value::Block(id)) {
                let indent = self.indent_at(block.span.start).map_or(0, str::len) as u32;
                self.insert(block.span.start - indent, format!("{}:\n", block.name));
            }
        }
        for (id, instruction) in
            body.instructions.iter().filter(|(_, instruction)| instruction.name_span.is_empty())
        {
            if let Some(name) = instruction.name.filter(|_| survives(id.into())) {
                self.insert(instruction.span.start, format!("%{name} = "));
            }
        }
    }
}

/// The edit that gives a phi other entries: operands, each with the block that it comes from.
pub fn phi_entries(
    text: &str,
    phi: &Instruction,
    entries: impl Iterator<Item = (String, Name)>,
) -> Edit {
    let start = phi.type_span.end as usize;
    let end = phi.labels.last().map_or(start, |last| {
        let label_end = last.span.end as usize;
        label_end + text[label_end..].find(']').map_or(0, |bracket| bracket + 1)
    });
    let list = entries.map(|(value, from)| format!(" [ {value}, %{from} ]")).join(",");
    Edit::replace(Span::new(start, end), list)
}

/// Whether a comment starts like `; CHECK-NEXT:` or `; RUN:`.
pub(super) fn is_directive(comment: &str) -> bool {
    let words = comment.trim_start_matches([';', ' ', '\t']);
    let prefix = words.split_once(':').map_or("", |(prefix, _)| prefix);
    prefix.starts_with(|first: char| first.is_ascii_uppercase())
        && !prefix.contains(|other: char| other.is_whitespace())
}
