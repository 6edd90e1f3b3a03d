//! Keeps debug records, and the calls of `llvm.dbg.*` that stand for them, true as code goes.
//!
//! One whose value is not there any more says `poison`, which a debugger shows as "optimised out".

use itertools::Itertools;

use super::function::FunctionEditor;
use super::layout::{Line, Place};
use super::uses::locals_mut;
use crate::ir::{Constant, ConstantKind, DebugRecord, Field, InstId, Metadata, RecordKind, Value};
use crate::source::Span;

/// The debug info that was among some deleted instructions.
pub struct Salvage(Vec<Line>);

impl FunctionEditor<'_> {
    /// Deletes the instructions from `first` to `last`, with the labels and comments between them.
    /// What is left of the last block then belongs to the first.
    pub fn cut(&mut self, first: InstId, last: InstId) -> Salvage {
        let (start, end) = (self.before(first), self.before(last));
        let (first_block, last_block) = (self.block_at(start), self.block_at(end));
        let slots = self.layout.stretch(start, end).into_iter().map(|it| self.layout.slot(it));
        let live = slots.filter(|slot| slot.is_live()).map(|slot| slot.line);
        let salvage = Salvage(live.filter(|&line| self.record_kind(line).is_some()).collect());
        self.delete_stretch(start, end);
        if first_block != last_block {
            self.layout.hand_over(end, first_block);
            self.relabel_phis(last_block, first_block);
        }
        salvage
    }

    /// Puts debug info back. Unless all of it ran exactly once, the values that it gave are unknown.
    pub fn restore(&mut self, Salvage(lines): Salvage, at: Place, ran_once: bool) {
        for line in lines {
            self.layout.insert(at, line);
            let holds_anywhere = matches!(
                self.record_kind(line),
                Some(RecordKind::Declare | RecordKind::DeclareValue)
            );
            if !ran_once && !holds_anywhere {
                self.forget_value(line);
            }
        }
    }

    /// The record that a line is, or that it stands for if it is a call.
    fn record_kind(&self, line: Line) -> Option<RecordKind> {
        match line {
            Line::Record(index) => Some(self.body.records[index].kind),
            Line::Instruction(id) => {
                let word = self.body.callee(&self[id])?.as_str().strip_prefix("llvm.dbg.")?;
                Some(format!("#dbg_{word}").parse().unwrap_or(RecordKind::Value))
            }
            Line::Label(_) | Line::Comment(_) | Line::End(_) => None,
        }
    }

    fn forget_value(&mut self, line: Line) {
        let mut operands = Vec::new();
        self.for_each_metadata(line, |operand| operands.push(operand.clone()));
        let Some(mut value) = operands.into_iter().next() else { return };
        if let Metadata::Constant(constant) = &mut value {
            **constant = Constant::new(constant.ty, ConstantKind::Poison);
        }
        for operand in locals_mut(&mut value) {
            operand.value = self.poison(self.dialect.written(operand.ty));
        }
        let mut value = Some(value);
        self.for_each_metadata(line, |first| {
            if let Some(value) = value.take() {
                *first = value;
            }
        });
    }

    pub(super) fn forget_deleted_values(&mut self) {
        let described = self.body.metadata_uses().filter_map(|it| it.value.as_instruction());
        for id in described.unique().filter(|&id| self.is_deleted(id)).collect_vec() {
            let poison = self.poison(self.type_of(id.into()));
            self.replace_uses_where(id.into(), poison, |used| used.is_metadata);
        }
    }

    /// Puts a debug record in place of a call, with the call's arguments and its `!dbg`.
    pub fn replace_with_record(&mut self, id: InstId, kind: RecordKind) {
        let call = &self[id];
        let arguments = call.arguments().iter().filter_map(|argument| match argument.value {
            Value::Metadata(index) => Some(&self.body.metadata[index as usize]),
            _ => None,
        });
        let operands = arguments.chain(call.attachment("dbg").map(|location| &location.value));
        let span = Span::default();
        let field = |value: &Metadata| Field { name: None, start: 0, value: value.clone(), span };
        let operands = operands.map(field).collect();
        self.body.records.push(DebugRecord { kind, before: id, operands, span });

        let (line, at) = (Line::Record(self.body.records.len() - 1), self.after(id));
        self.layout.insert(at, line);
        self.note_uses(line);
        self.bring_comment(id, at);
        self.delete(id);
    }
}
