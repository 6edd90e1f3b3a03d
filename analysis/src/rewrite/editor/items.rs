//! Deleting top-level definitions, and turning them into declarations.

use std::ops::Range;

use itertools::Itertools;
use ropey::Rope;

use super::module::Editor;
use super::{lines, parameters};
use crate::ir::print::{Printer, Spellings};
use crate::ir::{Body, Entity, Function, Global, ItemId, Linkage, Qualifier};
use crate::lit;
use crate::source::{Atom, Edit, Span};

impl Editor<'_> {
    pub fn remove_declared_parameter(&mut self, item: ItemId, index: usize) {
        if let Some(header) = self.module().entity(item).function() {
            self.edit_text(item, parameters::deletion(header, index));
        }
    }

    /// The line that would declare a function, an alias or an ifunc.
    pub fn declaration_of(&self, item: ItemId) -> Option<String> {
        let module = self.module();
        let spelt = |span| Atom::new(&module.snippet(item, span));
        let mut spellings = Spellings::default();
        let header = match module.entity(item) {
            Entity::Function(function) => {
                spellings.result = Some(spelt(function.global.type_span));
                spellings.parameters =
                    function.parameters.iter().map(|it| spelt(it.type_span)).collect();
                let (prefix, prologue, personality, body) = (None, None, None, None);
                let global = declared(&function.global);
                Function { global, prefix, prologue, personality, body, ..(**function).clone() }
            }
            Entity::Alias(alias) if alias.global.value_type.as_function().is_some() => {
                let mut header = self.plain_header(alias.global.name, alias.global.value_type);
                header.global.address_space = alias.global.address_space;
                header
            }
            Entity::Alias(alias) => {
                let Global { name, type_span, address_space, .. } = alias.global;
                let local =
                    alias.global.qualifier(Qualifier::ThreadLocal).map_or("", |_| "thread_local ");
                let space = if address_space == 0 {
                    String::new()
                } else {
                    format!("addrspace({address_space}) ")
                };
                return Some(format!(
                    "@{name} = external {local}{space}global {}",
                    spelt(type_span)
                ));
            }
            _ => return None,
        };
        let printer =
            Printer { dialect: self.dialect(), body: &Body::default(), spellings: &spellings };
        Some(printer.declaration(&header))
    }

    /// The check lines of the body stay, above the declaration.
    pub fn make_declaration(&mut self, item: ItemId) {
        let Some(declaration) = self.declaration_of(item) else { return };
        let module = self.module();
        let code = Span { start: 0, end: module.item(item).code_length };
        let kept = lines::directive_lines(&module.text(item), code, "", self.directives());
        self.edit_text(item, Edit::replace(code, kept + &declaration));
    }

    /// Deletes some definitions, given in text order, with the lines about their attributes.
    pub fn delete_definitions(&mut self, spans: impl IntoIterator<Item = (ItemId, Span)>) {
        self.delete_stretches(spans, |line| line.starts_with("; Function Attrs:"));
    }

    /// The same with all the comments above each, but for the file's first comments and `lit`'s lines.
    pub fn delete_with_comments(&mut self, spans: impl IntoIterator<Item = (ItemId, Span)>) {
        self.delete_stretches(spans, |line| {
            let is_comment = line.trim_start().starts_with(';') && !line.starts_with(";---");
            line.trim().is_empty() || is_comment && !lit::has_keyword(line)
        });
    }

    fn delete_stretches(
        &mut self,
        spans: impl IntoIterator<Item = (ItemId, Span)>,
        goes_too: fn(&str) -> bool,
    ) {
        let module = self.module();
        let file = module.source().text();
        let ranges = spans.into_iter().map(|(item, span)| {
            with_lines(file, span.in_file(module.range_of(item).start), goes_too)
        });
        let is_blank =
            |range: Range<usize>| file.byte_slice(range).chars().all(char::is_whitespace);
        let stretches = ranges.coalesce(|first, next| {
            if next.start <= first.end || is_blank(first.end..next.start) {
                Ok(first.start..next.end)
            } else {
                Err((first, next))
            }
        });
        for mut stretch in stretches {
            // Of the empty lines around it, one stays.
            let (first, after) = (file.byte_to_line(stretch.start), file.byte_to_line(stretch.end));
            let is_empty = |index: usize| is_blank(line_range(file, index));
            if first > 0 && is_empty(first - 1) && is_empty(after) {
                stretch.start = file.line_to_byte(first - 1);
            }
            self.edits.replace(stretch, "");
        }
    }
}

/// What a declaration can keep of a definition.
fn declared(global: &Global) -> Global {
    let mut global = Global {
        linkage: Linkage::External,
        comdat: None,
        attachments: Vec::new(),
        ..global.clone()
    };
    global.qualifiers.retain(|it| !matches!(it.value, Qualifier::Linkage | Qualifier::Dllexport));
    global
}

fn line_range(file: &Rope, index: usize) -> Range<usize> {
    file.line_to_byte(index)..file.line_to_byte(index + 1)
}

/// Widens some code to whole lines, unless it shares them, and then over the lines above that go too.
fn with_lines(file: &Rope, code: Range<usize>, goes_too: fn(&str) -> bool) -> Range<usize> {
    let (first, last) = (file.byte_to_line(code.start), file.byte_to_line(code.end));
    let before = file.byte_slice(file.line_to_byte(first)..code.start).to_string();
    let after = file.byte_slice(code.end..line_range(file, last).end).to_string();
    let is_alone = after.trim().is_empty() || after.trim_start().starts_with(';');
    if !before.trim().is_empty() || !is_alone {
        return code;
    }
    let above = (0..first).rev().take_while(|&index| goes_too(&file.line(index).to_string()));
    let mut top = above.last().unwrap_or(first);
    if top == 0 {
        top = first;
    }
    // The empty lines that set it apart from what stays above are not its own.
    while top < first && file.line(top).chars().all(char::is_whitespace) {
        top += 1;
    }
    file.line_to_byte(top)..line_range(file, last).end
}
