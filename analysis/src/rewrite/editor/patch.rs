//! The edits that turn one statement's text into that of its changed or copied form.
//!
//! The two are compared part by part, and values by how they are spelt, so the old and the new
//! statement may be in different functions. Where their shapes differ there is no patch, and the
//! statement is printed.

use itertools::Itertools;

use super::lines;
use super::original::Original;
use crate::ir::print::{self, Printer};
use crate::ir::{
    Access, Attribute, Body, Call, DebugRecord, Detail, Field, Flags, InstId, Instruction, Label,
    Metadata, Opcode, Operand, Value,
};
use crate::lit::Directives;
use crate::source::{Edit, Span, Tokens};

pub(super) struct Patch<'a> {
    old: &'a Original<'a>,
    printer: Printer<'a>,
    directives: &'a Directives,
    edits: Vec<Edit>,
}

impl<'a> Patch<'a> {
    pub fn new(
        old: &'a Original<'a>,
        printer: Printer<'a>,
        directives: &'a Directives,
    ) -> Patch<'a> {
        Patch { old, printer, directives, edits: Vec::new() }
    }

    fn text(&self) -> &'a str {
        &self.old.text
    }

    fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.edits.push(Edit::replace(span, text));
    }

    pub fn record(mut self, old: &DebugRecord, new: &DebugRecord) -> Option<Vec<Edit>> {
        if old.kind != new.kind || old.operands.len() != new.operands.len() {
            return None;
        }
        self.fields(&old.operands, &new.operands);
        Some(self.edits)
    }

    /// `writes_name` says that a number which was only implied has to be written.
    pub fn instruction(
        mut self,
        old: &Instruction,
        id: InstId,
        writes_name: bool,
    ) -> Option<Vec<Edit>> {
        let new = &self.printer.body[id];
        let is_same_opcode =
            old.opcode == new.opcode || (old.opcode, new.opcode) == (Opcode::Invoke, Opcode::Call);
        if !is_same_opcode || old.ty != new.ty {
            return None;
        }
        match new.name {
            Some(name) if old.name_span.is_empty() && (writes_name || old.name != new.name) => {
                self.edits.push(Edit::insert(old.span.start, format!("%{name} = ")));
            }
            Some(name) if old.name != new.name => self.replace(old.name_span, format!("%{name}")),
            _ => {}
        }
        self.opcode_and_flags(old, new);
        self.detail(old, id)?;
        if old.opcode != new.opcode {
            self.drop_destinations(old)?;
            self.operands(&old.operands, &new.operands)?;
        } else if old.labels.len() == new.labels.len() {
            self.operands(&old.operands, &new.operands)?;
            old.labels.iter().zip(&new.labels).for_each(|(old, new)| self.label(old, new));
        } else if matches!(old.opcode, Opcode::Phi | Opcode::Switch) {
            self.entries(old, new)?;
        } else {
            return None;
        }
        self.attachments(old, new);
        Some(self.edits)
    }

    fn opcode_and_flags(&mut self, old: &Instruction, new: &Instruction) {
        if (old.opcode, old.flags) == (new.opcode, new.flags) {
            return;
        }
        let is_flag = |word: &str| Flags::from_word(word).is_some();
        let words = Tokens::starting_at(self.text(), old.span.start as usize).code();
        let words = words
            .skip_while(|word| word.span != old.opcode_span && !is_flag(word.text))
            .take_while(|word| word.span == old.opcode_span || is_flag(word.text));
        let span = words.fold(old.opcode_span, |span, word| span.cover(word.span));
        self.replace(span, Printer::opcode_and_flags(new));
    }

    /// Deletes an `invoke`'s `to label %a unwind label %b`.
    fn drop_destinations(&mut self, invoke: &Instruction) -> Option<()> {
        let [normal, unwind] = &*invoke.labels else { return None };
        let start = invoke.call()?.arguments_span.end;
        let before =
            Tokens::starting_at(&self.text()[..normal.span.start as usize], start as usize);
        let tokens = before.code().collect_vec();
        let call_end = tokens.iter().rev().nth(2).map_or(start, |last| last.span.end);
        self.replace(Span { start: call_end, end: unwind.span.end }, "");
        Some(())
    }

    fn detail(&mut self, old: &Instruction, id: InstId) -> Option<()> {
        match (&old.detail, &self.printer.body[id].detail) {
            (Detail::Call(call), Detail::Call(new)) => self.call(old, call, id, new),
            (Detail::Access(access), Detail::Access(new)) if access != new => {
                if *access != (Access { align_log2: access.align_log2, ..*new }) {
                    return None;
                }
                let after_operands = old.operands.last()?.span.end as usize;
                let tokens =
                    Tokens::starting_at(&self.text()[..old.span.end as usize], after_operands);
                let pairs = tokens.code().tuple_windows();
                let (_, number) = pairs.filter(|(word, _)| word.is_word("align")).last()?;
                self.replace(number.span, new.align()?.to_string());
                Some(())
            }
            (old, new) if old == new => Some(()),
            _ => None,
        }
    }

    fn call(&mut self, written: &Instruction, old: &Call, id: InstId, new: &Call) -> Option<()> {
        let has_same_shape = old.convention == new.convention
            && old.bundles == new.bundles
            && old.forwards_varargs == new.forwards_varargs
            && old.argument_attributes.len() == new.argument_attributes.len();
        if !has_same_shape {
            return None;
        }
        if old.ty != new.ty {
            self.replace(written.type_span, self.printer.call_type(id, new));
        }
        self.attributes(&old.result_attributes, &new.result_attributes, None)?;
        for (index, argument) in written.arguments().iter().enumerate() {
            let (old, new) = (&old.argument_attributes[index], &new.argument_attributes[index]);
            self.attributes(old, new, Some(argument.type_span.end))?;
        }
        self.attributes(&old.attributes, &new.attributes, Some(old.arguments_span.end))
    }

    /// An old attribute is known by its span. `start` is where an empty list would begin.
    fn attributes(
        &mut self,
        old: &[Attribute],
        new: &[Attribute],
        start: Option<u32>,
    ) -> Option<()> {
        for attribute in old {
            match new.iter().find(|new| new.span == attribute.span) {
                Some(new) if new.kind == attribute.kind => {}
                Some(new) => {
                    self.replace(
                        attribute.span,
                        print::attribute(&new.kind, self.printer.dialect.version),
                    );
                }
                None => self.replace(lines::with_space(self.text(), attribute.span), ""),
            }
        }
        let is_added = |new: &&Attribute| old.iter().all(|old| old.span != new.span);
        let added = new.iter().filter(is_added).cloned().collect_vec();
        if !added.is_empty() {
            let end = old.last().map(|last| last.span.end).or(start)?;
            self.edits.push(Edit::insert(end, self.printer.attributes(&added)));
        }
        Some(())
    }

    fn operands(&mut self, old: &[Operand], new: &[Operand]) -> Option<()> {
        if !old.iter().map(|it| it.ty).eq(new.iter().map(|it| it.ty)) {
            return None;
        }
        old.iter().zip(new).for_each(|(old, new)| self.operand(old, new));
        Some(())
    }

    fn operand(&mut self, old: &Operand, new: &Operand) {
        let (old_body, new_body) = (self.old.body, self.printer.body);
        if let (Value::Metadata(was), Value::Metadata(is)) = (old.value, new.value) {
            let (was, is) = (&old_body.metadata[was as usize], &new_body.metadata[is as usize]);
            return self.metadata(was, is, old.span);
        }
        let name = |body: &Body, value| body.name_of(value).map(|(name, _)| name);
        let is_same = name(old_body, old.value) == name(new_body, new.value)
            && old_body.constant(old.value) == new_body.constant(new.value);
        if !is_same {
            self.replace(old.span, self.printer.value(new.value));
        }
    }

    fn label(&mut self, old: &Label, new: &Label) {
        let name = self.printer.body[new.block].name;
        if self.old.body[old.block].name != name {
            self.replace(old.span, format!("%{name}"));
        }
    }

    fn metadata(&mut self, old: &Metadata, new: &Metadata, span: Span) {
        match (old, new) {
            (Metadata::Local(old), Metadata::Local(new)) if old.ty == new.ty => {
                self.operand(old, new)
            }
            (Metadata::Node(old), Metadata::Node(new))
                if old.kind == new.kind && old.fields.len() == new.fields.len() =>
            {
                self.fields(&old.fields, &new.fields);
            }
            _ if old == new => {}
            _ => self.replace(span, self.printer.metadata(new)),
        }
    }

    fn fields(&mut self, old: &[Field], new: &[Field]) {
        old.iter().zip(new).for_each(|(old, new)| self.metadata(&old.value, &new.value, old.span));
    }

    /// For a phi or a `switch` that has lost or gained entries. An old entry is known by the span
    /// of its label; those that stay are in order, and any new ones follow them.
    fn entries(&mut self, old: &Instruction, new: &Instruction) -> Option<()> {
        let mut kept = 0;
        for (index, label) in old.labels.iter().enumerate() {
            if new.labels.get(kept).is_some_and(|new| new.span == label.span) {
                self.operand(&old.operands[index], &new.operands[kept]);
                self.label(label, &new.labels[kept]);
                kept += 1;
            } else if old.opcode == Opcode::Switch {
                let case = old.operands[index].type_span.cover(label.span);
                self.edits.push(lines::delete(self.text(), case, self.directives));
            } else {
                self.delete_phi_entry(old, index, kept > 0)?;
            }
        }
        if kept == new.labels.len() {
            return Some(());
        }
        if old.opcode == Opcode::Switch {
            return None;
        }
        let added =
            new.incoming().skip(kept).map(|(value, from)| self.printer.phi_entry(value, from));
        let (end, lead) = match old.labels.len().checked_sub(1) {
            Some(last) => (self.phi_entry(old, last)?.end, if kept > 0 { ", " } else { "" }),
            None => (old.type_span.end, " "),
        };
        self.edits.push(Edit::insert(end, format!("{lead}{}", added.format(", "))));
        Some(())
    }

    /// Takes the comma before the entry if an earlier one stays, and else the comma after it.
    fn delete_phi_entry(
        &mut self,
        phi: &Instruction,
        index: usize,
        follows_kept: bool,
    ) -> Option<()> {
        let mut span = self.phi_entry(phi, index)?;
        if follows_kept {
            span.start = self.phi_entry(phi, index - 1)?.end;
        } else if index + 1 < phi.labels.len() {
            span.end = self.phi_entry(phi, index + 1)?.start;
        }
        self.replace(span, "");
        Some(())
    }

    /// With its brackets.
    fn phi_entry(&self, phi: &Instruction, index: usize) -> Option<Span> {
        let open = self.text()[..phi.operands[index].span.start as usize].rfind('[')?;
        let after_label = Tokens::starting_at(self.text(), phi.labels[index].span.end as usize);
        Some(Span::new(open, after_label.code().next()?.span.end as usize))
    }

    /// An old attachment is known by its span.
    fn attachments(&mut self, old: &Instruction, new: &Instruction) {
        for attachment in &old.attachments {
            match new.attachments.iter().find(|new| new.span == attachment.span) {
                Some(new) if new == attachment => {}
                Some(new) => self.replace(attachment.span, self.printer.attachment(new)),
                None => {
                    let before = self.text()[..attachment.span.start as usize].trim_end();
                    let comma = before.trim_end_matches(',').len();
                    self.replace(Span::new(comma, attachment.span.end as usize), "");
                }
            }
        }
        for attachment in &new.attachments {
            if old.attachments.iter().all(|old| old.span != attachment.span) {
                let text = format!(", {}", self.printer.attachment(attachment));
                self.edits.push(Edit::insert(old.span.end, text));
            }
        }
    }
}
