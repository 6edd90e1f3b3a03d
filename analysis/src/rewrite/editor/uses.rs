//! Finds and replaces the uses of a value in a draft, those in debug info included.
//!
//! The list of a value's users only grows, so each entry is checked again when it is read.

use itertools::Itertools;

use super::function::FunctionEditor;
use super::layout::Line;
use crate::ir::{BlockId, Body, InstId, Instruction, Metadata, Opcode, Operand, Value};

/// One use of a value.
#[derive(Clone, Copy)]
pub struct Use {
    /// The user's block or, for a phi, the block that the value comes from.
    pub block: BlockId,
    /// Whether only metadata names the value, as debug info does.
    pub is_metadata: bool,
}

impl FunctionEditor<'_> {
    pub(super) fn note_uses(&mut self, line: Line) {
        for value in used_locals(&self.body, line) {
            self.users.entry(value).or_default().push(line);
        }
    }

    fn users(&self, value: Value) -> impl Iterator<Item = Line> {
        let lines = self.users.get(&value).into_iter().flatten().copied();
        lines.dedup().filter(|&line| self.layout.is_live(line))
    }

    /// Debug info counts.
    pub fn is_used(&self, value: Value) -> bool {
        self.users(value).any(|line| used_locals(&self.body, line).contains(&value))
    }

    /// The instructions that have a value as an operand.
    pub fn instructions_using(&self, value: Value) -> Vec<InstId> {
        let users = self.users(value).filter_map(|line| match line {
            Line::Instruction(id) => Some(id),
            _ => None,
        });
        users.filter(|&id| self[id].operands.iter().any(|it| it.value == value)).collect()
    }

    /// `old` is an argument or a result.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        self.replace_uses_where(old, new, |_| true);
    }

    pub fn replace_uses_where(&mut self, old: Value, new: Value, is_chosen: impl Fn(Use) -> bool) {
        for line in self.users(old).collect_vec() {
            let block = self.layout.slot(self.layout.place(line)).block;
            if let Line::Instruction(id) = line {
                let Instruction { opcode, operands, labels, .. } = &mut self.body.instructions[id];
                for (index, operand) in operands.iter_mut().enumerate() {
                    let block = if *opcode == Opcode::Phi { labels[index].block } else { block };
                    if operand.value == old && is_chosen(Use { block, is_metadata: false }) {
                        operand.value = new;
                    }
                }
            }
            if is_chosen(Use { block, is_metadata: true }) {
                self.for_each_metadata(line, |metadata| {
                    let uses = locals_mut(metadata).into_iter().filter(|it| it.value == old);
                    uses.for_each(|operand| operand.value = new);
                });
            }
            self.users.entry(new).or_default().push(line);
        }
    }

    /// Visits the operands of a debug record, or the metadata that a call is passed, in order.
    pub(super) fn for_each_metadata(&mut self, line: Line, mut visit: impl FnMut(&mut Metadata)) {
        match line {
            Line::Record(index) => {
                self.body.records[index].operands.iter_mut().for_each(|it| visit(&mut it.value));
            }
            Line::Instruction(id) => {
                for operand in &self.body.instructions[id].operands {
                    if let Value::Metadata(index) = operand.value {
                        visit(&mut self.body.metadata[index as usize]);
                    }
                }
            }
            Line::Label(_) | Line::Comment(_) | Line::End(_) => {}
        }
    }
}

fn used_locals(body: &Body, line: Line) -> Vec<Value> {
    let mut values = Vec::new();
    let mut metadata = Vec::new();
    match line {
        Line::Record(index) => {
            metadata.extend(body.records[index].operands.iter().map(|it| &it.value))
        }
        Line::Instruction(id) => {
            for operand in &body[id].operands {
                match operand.value {
                    Value::Metadata(index) => metadata.push(&body.metadata[index as usize]),
                    value => values.push(value),
                }
            }
        }
        Line::Label(_) | Line::Comment(_) | Line::End(_) => {}
    }
    values.extend(metadata.into_iter().flat_map(Metadata::locals).map(|operand| operand.value));
    values.retain(|value| value.is_local());
    values
}

/// What `Metadata::locals` gives. In a draft, one of them may have become a constant.
pub(super) fn locals_mut(metadata: &mut Metadata) -> Vec<&mut Operand> {
    match metadata {
        Metadata::Local(operand) => vec![operand],
        Metadata::Node(node) => {
            node.fields.iter_mut().flat_map(|field| locals_mut(&mut field.value)).collect()
        }
        _ => Vec::new(),
    }
}
