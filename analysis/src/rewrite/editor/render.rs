//! Turns a finished draft into text: edits for a function that the file has, lines for a new one.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::edges::ChangedEdges;
use super::function::FunctionEditor;
use super::layout::{Line, Slot, State};
use super::original::Original;
use super::patch::Patch;
use super::{lines, parameters};
use crate::ir::Body;
use crate::lit::Directives;
use crate::source::{Edit, Name, Span, Tokens};

const INDENT: &str = "  ";

/// The lines between a new function's braces.
pub(super) fn new_body(editor: &mut FunctionEditor<'_>, directives: &Directives) -> String {
    editor.forget_deleted_values();
    let lines = editor.layout.slots().filter(Slot::is_live).map(|slot| slot.line).collect_vec();
    let mut numbers = 0..;
    for &line in &lines {
        if let Some(Name::Number(number)) = name_mut(&mut editor.body, line) {
            *number = numbers.next().unwrap_or_default();
        }
    }
    Renderer { editor, directives, indent: INDENT }.new_lines(&lines, true)
}

/// The edits to the text of the function that a draft started from.
pub(super) fn edits(
    editor: &mut FunctionEditor<'_>,
    original: &Original<'_>,
    directives: &Directives,
) -> Vec<Edit> {
    let edges = ChangedEdges::new(editor, original);
    edges.drop_stale_entries(editor);
    editor.forget_deleted_values();
    name_misplaced_numbers(editor);
    let first = original.body.instructions.values().next();
    let indent = first.and_then(|first| lines::indent_at(&original.text, first.span.start));
    let renderer = Renderer { editor, directives, indent: indent.unwrap_or(INDENT) };
    let mut edits = renderer.edits(original, &names_to_write(editor, original));
    edits.extend(edges.comment_edits(editor, original));
    edits.extend(parameters::edits(editor, original));
    edits
}

fn name_of(body: &Body, line: Line) -> Option<Name> {
    match line {
        Line::Label(block) => Some(body[block].name),
        Line::Instruction(id) => body[id].name,
        Line::Record(_) | Line::Comment(_) | Line::End(_) => None,
    }
}

fn name_mut(body: &mut Body, line: Line) -> Option<&mut Name> {
    match line {
        Line::Label(block) => Some(&mut body.blocks[block].name),
        Line::Instruction(id) => body.instructions[id].name.as_mut(),
        Line::Record(_) | Line::Comment(_) | Line::End(_) => None,
    }
}

fn number_of(body: &Body, line: Line) -> Option<u32> {
    match name_of(body, line)? {
        Name::Number(number) => Some(number),
        Name::Text(_) => None,
    }
}

/// The number that the first block or result would get.
fn first_number(editor: &FunctionEditor<'_>) -> u32 {
    let after = |name| match name {
        Name::Number(number) => Some(number.saturating_add(1)),
        Name::Text(_) => None,
    };
    let kept = editor.body.arguments.iter().filter(|(id, _)| Some(*id) != editor.removed_parameter);
    kept.filter_map(|(_, argument)| after(argument.name)).max().unwrap_or(0)
}

/// Numbers must increase. One that has moved to where it does not fit gives way to a name, so
/// that no other number changes.
fn name_misplaced_numbers(editor: &mut FunctionEditor<'_>) {
    let live = editor.layout.slots().filter(Slot::is_live);
    let numbered =
        live.filter_map(|slot| Some((slot, number_of(&editor.body, slot.line)?))).collect_vec();
    let mut next = first_number(editor);
    for run in numbered.split_inclusive(|(slot, _)| slot.state == State::Kept) {
        let limit = match run.last() {
            Some((Slot { state: State::Kept, .. }, number)) => *number,
            _ => u32::MAX,
        };
        for &(slot, number) in run {
            if slot.state == State::Kept || (next..limit).contains(&number) {
                next = number.saturating_add(1);
            } else if let Some(name) = name_mut(&mut editor.body, slot.line) {
                *name = editor.names.derived(*name, "moved");
            }
        }
    }
}

/// The lines whose number was only implied, and would now be implied wrongly or be hard to see.
fn names_to_write(editor: &FunctionEditor<'_>, original: &Original<'_>) -> FxHashSet<Line> {
    let slots =
        editor.layout.slots().filter(|slot| !matches!(slot.line, Line::End(_))).collect_vec();
    let is_added = |index: usize| slots.get(index).is_some_and(|slot| slot.state == State::Added);
    let mut written = FxHashSet::default();
    let mut next = first_number(editor);
    for (index, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.is_live()) {
        let number = number_of(&editor.body, slot.line);
        let is_wrong = number != Some(next);
        let needs_name = slot.state == State::Kept
            && match slot.line {
                Line::Label(block) => {
                    let has_new_neighbour =
                        index > 0 && (is_added(index - 1) || is_added(index + 1));
                    original.body[block].name_span.is_empty() && (is_wrong || has_new_neighbour)
                }
                Line::Instruction(id) => original.body[id].name_span.is_empty() && is_wrong,
                Line::Record(_) | Line::Comment(_) | Line::End(_) => false,
            };
        if needs_name {
            written.insert(slot.line);
        }
        next = number.map_or(next, |number| next.max(number.saturating_add(1)));
    }
    written
}

/// The text of a line in the function that has it.
fn span_of(body: &Body, line: Line) -> Option<Span> {
    match line {
        Line::Label(block) => {
            let name = body.blocks.get(block)?.name_span;
            Some(if name.is_empty() { name } else { Span { end: name.end + 1, ..name } })
        }
        Line::Instruction(id) => Some(body.instructions.get(id)?.span),
        Line::Record(index) => Some(body.records.get(index)?.span),
        Line::Comment(_) | Line::End(_) => None,
    }
}

struct Renderer<'e, 'a> {
    editor: &'e FunctionEditor<'a>,
    directives: &'e Directives,
    indent: &'e str,
}

/// Lines that are deleted as one, with the comments between them.
struct Deletion {
    span: Span,
    starts_block: bool,
}

impl Renderer<'_, '_> {
    fn edits(&self, original: &Original<'_>, names_to_write: &FxHashSet<Line>) -> Vec<Edit> {
        let text = &*original.text;
        let header_end = original.function.header_span.end;
        let brace = Tokens::starting_at(text, header_end as usize).code().next();
        let body_start = brace.map_or(header_end, |brace| brace.span.end);

        let mut edits = Vec::new();
        let mut deletions: Vec<Deletion> = Vec::new();
        // The new lines that follow the old one which ends at `end`.
        let (mut added, mut end) = (Vec::new(), body_start);
        for Slot { line, state, .. } in self.editor.layout.slots() {
            let span = match (state, span_of(original.body, line)) {
                (State::Added, _) => {
                    added.push(line);
                    continue;
                }
                (State::Withdrawn, _) | (_, None) => continue,
                // A block that had no label.
                (State::Kept, Some(span)) if span.is_empty() => {
                    added.extend(names_to_write.get(&line));
                    continue;
                }
                (State::Kept | State::Deleted { .. }, Some(span)) => span,
            };
            let mut new_lines = self.new_lines(&std::mem::take(&mut added), end == body_start);
            let is_label = matches!(line, Line::Label(_));
            let has_new_lines = !new_lines.is_empty();
            if has_new_lines {
                if end == body_start && is_label {
                    new_lines.push('\n');
                }
                edits.push(lines::insert_after(text, end, &new_lines));
            }
            match (state, deletions.last_mut()) {
                (State::Deleted { with_gap: true }, Some(last))
                    if last.span.end == end && !has_new_lines =>
                {
                    last.span.end = span.end;
                }
                (State::Deleted { .. }, _) => {
                    deletions.push(Deletion { span, starts_block: is_label })
                }
                _ => {
                    edits.extend(self.changes(original, line, span, names_to_write.contains(&line)))
                }
            }
            end = span.end;
        }
        let last_lines = self.new_lines(&added, false);
        if !last_lines.is_empty() {
            edits.push(lines::insert_after(text, end, &last_lines));
        }
        for Deletion { span, starts_block } in deletions {
            if starts_block {
                edits.extend(lines::delete_gap_before(text, span.start));
            }
            edits.push(lines::delete(text, span, self.directives));
        }
        edits
    }

    /// The edits to a line that stays where it is. Directives inside what they replace move above it.
    fn changes(
        &self,
        original: &Original<'_>,
        line: Line,
        span: Span,
        writes_name: bool,
    ) -> Vec<Edit> {
        let text = &*original.text;
        let patch = self.patch(original, line, line, writes_name);
        let mut edits = patch.unwrap_or_else(|| vec![Edit::replace(span, self.print(line))]);
        let mut lost = String::new();
        for edit in &edits {
            let inside = lines::directive_lines(text, edit.span, self.indent, self.directives);
            lost.extend(inside.split_inclusive('\n').filter(|it| !edit.text.contains(it.trim())));
        }
        if !lost.is_empty() {
            let line_start = text[..span.start as usize].rfind('\n').map_or(0, |end| end + 1);
            edits.insert(0, Edit::insert(line_start as u32, lost));
        }
        edits
    }

    /// The edits that make `line` of the text that `written` has.
    fn patch(
        &self,
        source: &Original<'_>,
        written: Line,
        line: Line,
        writes_name: bool,
    ) -> Option<Vec<Edit>> {
        let body = &self.editor.body;
        let patch = Patch::new(source, self.editor.printer(), self.directives);
        match (written, line) {
            (Line::Instruction(old), Line::Instruction(id))
                if !self.editor.rebuilt.contains(&id) =>
            {
                patch.instruction(source.body.instructions.get(old)?, id, writes_name)
            }
            (Line::Record(old), Line::Record(index)) => {
                patch.record(source.body.records.get(old)?, &body.records[index])
            }
            (Line::Label(old), Line::Label(block)) => {
                (source.body[old].name == body[block].name).then(Vec::new)
            }
            _ => None,
        }
    }

    fn print(&self, line: Line) -> String {
        let (body, printer) = (&self.editor.body, self.editor.printer());
        match line {
            Line::Label(block) => format!("{}:", body[block].name),
            Line::Instruction(id) => printer.instruction(id),
            Line::Record(index) => printer.record(&body.records[index]),
            Line::Comment(index) => self.editor.comments[index].text.clone(),
            Line::End(_) => String::new(),
        }
    }

    /// A statement that is new here. One that was copied or moved has the user's text, without the
    /// directives inside it.
    fn statement(&self, line: Line) -> String {
        let copied = self.editor.copies.get(&line).map(|(source, written)| (source, *written));
        let moved = self.editor.original.as_ref().map(|original| (original, line));
        let patched = copied.or(moved).and_then(|(source, written)| {
            let span = span_of(source.body, written)?;
            let mut edits = self.patch(source, written, line, true)?;
            let comments = lines::comments(&source.text, span);
            let directives = comments.filter(|comment| self.directives.is_directive(comment.text));
            edits.extend(directives.map(|comment| Edit::delete(comment.span)));
            Some(lines::edited(&source.text, span, edits))
        });
        patched.unwrap_or_else(|| self.print(line))
    }

    /// Whole lines. A label gets an empty line above it, unless it starts the function.
    fn new_lines(&self, lines: &[Line], starts_function: bool) -> String {
        let indent = self.indent;
        let mut text = String::new();
        for &line in lines {
            match line {
                Line::Label(_) => {
                    let gap = if starts_function && text.is_empty() { "" } else { "\n" };
                    text += &format!("{gap}{}\n", self.print(line));
                }
                Line::Instruction(_) => text += &format!("{indent}{}\n", self.statement(line)),
                Line::Record(_) => text += &format!("{indent}{INDENT}{}\n", self.statement(line)),
                Line::Comment(index) => {
                    let comment = &self.editor.comments[index];
                    if self.directives.is_directive(&comment.text) {
                        continue;
                    }
                    let is_appended = comment.is_trailing && text.pop().is_some();
                    text +=
                        &format!("{}{}\n", if is_appended { " " } else { indent }, comment.text);
                }
                Line::End(_) => {}
            }
        }
        text
    }
}
