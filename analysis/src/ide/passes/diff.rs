//! Two versions of a function as text in which only what differs in structure differs.
//!
//! The old lines are given the new version's names. So an editor's own diff of the two sides shows no
//! renumbering.

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Module;
use crate::lit::passes::{Line, Role, Row, Transition, attributes_comment, text_of};
use crate::source::{Name, Symbol, TokenKind, Tokens};

/// The unchanged lines that a unified diff shows around each change.
const CONTEXT: usize = 3;

/// In characters, for the comment that says how the metadata or attributes of a line differ.
const LONGEST_NOTE: usize = 160;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    pub lines: Vec<DiffLine>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffLine {
    pub mark: DiffMark,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffMark {
    Same,
    Removed,
    Added,
}

/// Gives the module that holds an offset of one side's file.
pub type Side<'a> = &'a dyn Fn(usize) -> &'a Module;

impl Diff {
    pub(super) fn new<'a>(transition: &Transition, old: Side<'a>, new: Side<'a>) -> Diff {
        let Transition { before, after, alignment } = transition;
        let names = Names::new(transition);
        let mut diff = Diff::default();
        for row in &alignment.rows {
            match *row {
                Row::Same { new: index, .. } => {
                    let line = &after.lines[index];
                    diff.push(DiffMark::Same, line, text(line, new));
                }
                Row::Removed(index) => {
                    let line = &before.lines[index];
                    let other = alignment.successors[index].map(|it| &after.lines[it]);
                    let note = note((line, old), other.map(|it| (it, new)));
                    diff.push(DiffMark::Removed, line, names.apply(&text(line, old)) + &note);
                }
                Row::Added(index) => {
                    let line = &after.lines[index];
                    let other = alignment.ancestors[index].map(|it| &before.lines[it]);
                    let note = note((line, new), other.map(|it| (it, old)));
                    diff.push(DiffMark::Added, line, text(line, new) + &note);
                }
            }
        }
        let mark = match (before.is_function(), after.is_function()) {
            (true, true) => DiffMark::Same,
            (true, false) => DiffMark::Removed,
            (false, true) => DiffMark::Added,
            (false, false) => return diff,
        };
        diff.lines.push(DiffLine { mark, text: "}".into() });
        diff
    }

    fn push(&mut self, mark: DiffMark, line: &Line, text: String) {
        let indented = if line.role == Role::Instruction { format!("  {text}") } else { text };
        self.lines.extend(indented.lines().map(|text| DiffLine { mark, text: text.to_owned() }));
    }

    pub fn before(&self) -> String {
        self.without(DiffMark::Added)
    }

    pub fn after(&self) -> String {
        self.without(DiffMark::Removed)
    }

    fn without(&self, mark: DiffMark) -> String {
        let lines = self.lines.iter().filter(|line| line.mark != mark);
        lines.flat_map(|line| [&*line.text, "\n"]).collect()
    }

    /// The changed lines with their marks and some context. `@@` stands for what is left out.
    pub fn unified(&self) -> String {
        let mut text = String::new();
        let mut is_skipping = false;
        for (index, line) in self.lines.iter().enumerate() {
            let near = &self.lines
                [index.saturating_sub(CONTEXT)..self.lines.len().min(index + CONTEXT + 1)];
            if near.iter().all(|it| it.mark == DiffMark::Same) {
                is_skipping = true;
                continue;
            }
            if std::mem::take(&mut is_skipping) {
                text += "@@\n";
            }
            let mark = match line.mark {
                DiffMark::Same => ' ',
                DiffMark::Removed => '-',
                DiffMark::Added => '+',
            };
            _ = writeln!(text, "{mark}{}", line.text);
        }
        text
    }
}

fn text(line: &Line, side: Side<'_>) -> String {
    side(line.range.start).source().slice(line.range.clone()).into_owned()
}

/// The spelling that each old name gets.
struct Names(FxHashMap<Name, String>);

impl Names {
    fn new(Transition { before, after, alignment }: &Transition) -> Names {
        let in_use: FxHashSet<Name> = after
            .lines
            .iter()
            .filter_map(|line| line.defines)
            .chain(after.parameters.iter().copied())
            .collect();
        let mut names = FxHashMap::default();
        if before.parameters.len() == after.parameters.len() {
            let pairs = before.parameters.iter().zip(&after.parameters);
            names.extend(pairs.map(|(old, new)| (*old, new.to_string())));
        }
        for (line, successor) in before.lines.iter().zip(&alignment.successors) {
            let Some(old) = line.defines else { continue };
            match (successor.and_then(|index| after.lines[index].defines), old) {
                (Some(new), _) => _ = names.insert(old, new.to_string()),
                // The number now belongs to another value.
                (None, Name::Number(_)) if in_use.contains(&old) => {
                    _ = names.insert(old, format!("old.{old}"))
                }
                _ => {}
            }
        }
        Names(names)
    }

    fn apply(&self, text: &str) -> String {
        let (mut renamed, mut done) = (String::new(), 0);
        for token in Tokens::new(text) {
            let spelling = match token.kind {
                TokenKind::Local => self.0.get(&token.name()).map(|name| format!("%{name}")),
                TokenKind::Label if token.text == text => {
                    self.0.get(&token.name()).map(|name| format!("{name}:"))
                }
                _ => None,
            };
            if let Some(spelling) = spelling {
                renamed += &text[done..token.span.start as usize];
                renamed += &spelling;
                done = token.span.end as usize;
            }
        }
        renamed + &text[done..]
    }
}

/// A comment with what a line's attribute groups, metadata and constants hold, and those of its other
/// version do not.
fn note<'a>(own: (&Line, Side<'a>), other: Option<(&Line, Side<'a>)>) -> String {
    let Some(other) =
        other.filter(|(line, _)| line.kernel == own.0.kernel && !line.looks_like(own.0))
    else {
        return String::new();
    };
    let has_contents = own.0.referents.is_some() && other.0.referents.is_some();
    let theirs = referents(other.0, other.1, has_contents);
    let note = referents(own.0, own.1, has_contents)
        .into_iter()
        .filter(|it| !theirs.contains(it))
        .join(" ");
    match note.char_indices().nth(LONGEST_NOTE) {
        _ if note.is_empty() => note,
        Some((end, _)) => format!("  ; {}…", &note[..end]),
        None => format!("  ; {note}"),
    }
}

fn referents(line: &Line, side: Side<'_>, has_contents: bool) -> Vec<String> {
    let module = side(line.range.start);
    if !has_contents {
        if line.role == Role::Header
            && let Some(item) = module.item_at(line.range.start)
            && let Some(comment) = attributes_comment(module, item)
        {
            return attributes(&comment);
        }
        return Vec::new();
    }
    let mut found = Vec::new();
    for symbol in Tokens::new(&text(line, side)).filter_map(|token| token.symbol()) {
        let Some(contents) = text_of(module, symbol) else { continue };
        match symbol {
            Symbol::AttributeGroup(_) => {
                found.extend(attributes(contents.trim().trim_matches(['{', '}'])))
            }
            Symbol::Metadata(_) => found.extend(metadata(module, symbol, 2)),
            Symbol::Global(_) => found.push(contents.trim().to_owned()),
            _ => {}
        }
    }
    found
}

/// Cuts a list at the spaces outside its brackets and strings.
fn attributes(list: &str) -> Vec<String> {
    let (mut words, mut depth) = (Vec::<String>::new(), 0);
    let mut end = 0;
    for token in Tokens::new(list) {
        let gap = &list[end..token.span.start as usize];
        match words.last_mut() {
            Some(word) if depth > 0 || gap.is_empty() => *word += &format!("{gap}{}", token.text),
            _ => words.push(token.text.to_owned()),
        }
        depth += token.nesting();
        end = token.span.end as usize;
    }
    words
}

/// The strings and numbers in a node and in those that it names, unless it is debug info.
fn metadata(module: &Module, node: Symbol, levels: u32) -> Vec<String> {
    let Some(text) = text_of(module, node).filter(|text| levels > 0 && !text.contains("!DI"))
    else {
        return Vec::new();
    };
    let nested = Tokens::new(&text)
        .filter_map(|token| token.symbol())
        .filter(|it| *it != node)
        .collect_vec();
    if nested.is_empty() {
        return vec![text.trim().to_owned()];
    }
    nested.into_iter().flat_map(|it| metadata(module, it, levels - 1)).collect()
}
