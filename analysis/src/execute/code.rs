//! A function in the form that the interpreter runs: one `Op` for each instruction, and its constants.

use super::op::{Contract, Op, Parameter};
use super::shortcut::Shortcut;
use super::value::Held;
use crate::ir::{Body, Function, InstId, ItemId, Value};
use crate::semantics::{Promises, Setting};

pub struct Code<'m> {
    pub item: ItemId,
    pub function: &'m Function,
    pub body: &'m Body,
    pub setting: Setting<'m>,
    /// By `InstId`.
    pub ops: Vec<Op<'m>>,
    /// By `InstId` too.
    pub shortcuts: Vec<Shortcut>,
    pub constants: Vec<Held>,
    pub parameters: Vec<Parameter>,
    /// Whether plain arguments need no check and no copy.
    pub takes_plain_arguments: bool,
    pub result: Promises,
    pub contract: Contract,
    pub is_null_valid: bool,
    /// How much of the host's memory one call may take.
    pub frame_cost: u64,
}

impl Code<'_> {
    #[inline(always)]
    pub fn register_of(&self, instruction: InstId) -> usize {
        self.parameters.len() + instruction.as_u32() as usize
    }

    pub fn register(&self, value: Value) -> Option<usize> {
        match value {
            Value::Argument(id) => Some(id.as_u32() as usize),
            Value::Instruction(id) => Some(self.register_of(id)),
            _ => None,
        }
    }
}
