//! A function that has no error, as it is written.

use super::stack_slots::StackSlots;
use crate::diagnostic::Finding;
use crate::flow::Flow;
use crate::ir::{Body, ItemId, Module, Value};
use crate::verify::Verified;

pub struct Subject<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub flow: &'a Flow,
    pub slots: StackSlots,
}

impl<'a> Subject<'a> {
    pub fn new(verified: &'a Verified, item: ItemId) -> Option<Subject<'a>> {
        let (body, flow) = verified.flow(item)?;
        if body.has_unknown_edges || verified.findings_of(item).any(Finding::is_error) {
            return None;
        }
        Some(Subject {
            module: &verified.module,
            body,
            flow,
            slots: StackSlots::new(&verified.module, body),
        })
    }

    /// "`%3`", or "`%3` (`count`)" if debug info names it.
    pub fn name(&self, value: Value) -> String {
        let spelling = self.body.spell(value);
        match self.module.source_variable(self.body, value) {
            Some(variable) if spelling[1..] != variable => format!("`{spelling}` (`{variable}`)"),
            _ => format!("`{spelling}`"),
        }
    }
}
