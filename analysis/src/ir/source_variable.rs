//! Which variable of the source a value is, by debug info.

use super::{Body, Metadata, Module, Opcode, Value};
use crate::source::unescape;

/// A debug record, or the call that older releases have in its place.
pub struct VariableRecord<'a> {
    pub location: &'a Metadata,
    pub variable: &'a Metadata,
    pub expression: &'a Metadata,
}

impl Body {
    pub fn variable_records(&self) -> impl Iterator<Item = VariableRecord<'_>> {
        let in_records = self.records.iter().filter_map(|record| match &*record.operands {
            [location, variable, expression, ..] => Some(VariableRecord {
                location: &location.value,
                variable: &variable.value,
                expression: &expression.value,
            }),
            _ => None,
        });
        let in_calls = self.instructions.values().filter_map(|call| {
            let argument = |index: usize| match call.arguments().get(index)?.value {
                Value::Metadata(position) => self.metadata.get(position as usize),
                _ => None,
            };
            if !self.callee(call)?.as_str().starts_with("llvm.dbg.") {
                return None;
            }
            Some(VariableRecord {
                location: argument(0)?,
                variable: argument(1)?,
                expression: argument(2)?,
            })
        });
        in_records.chain(in_calls)
    }
}

impl Module {
    /// The name of the variable that a value is, that an `alloca` holds, or that a `load` reads.
    /// A value that is only a part of a variable, or a step towards it, has none.
    pub fn source_variable(&self, body: &Body, value: Value) -> Option<String> {
        let is_slot = |value| body.definition(value).is_some_and(|it| it.opcode == Opcode::Alloca);
        let slot = match body.definition(value) {
            Some(load) if load.opcode == Opcode::Load && is_slot(load.operand(0)) => {
                load.operand(0)
            }
            _ => value,
        };
        let record = body.variable_records().find(|record| {
            let Metadata::Local(operand) = record.location else { return false };
            (operand.value == value || operand.value == slot)
                && self.node(record.expression).is_some_and(|it| it.fields.is_empty())
        })?;
        let name = unescape(self.node(record.variable)?.get("name")?.as_str()?);
        let name = String::from_utf8(name).ok()?;
        // The name goes between backticks, on one line.
        let is_plain = !name.is_empty() && !name.contains(|it: char| it == '`' || it.is_control());
        is_plain.then_some(name)
    }
}
