//! What all questions about the values of one function share.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;

use super::machine::transparent_operation;
use super::outline::Outlines;
use crate::domains::undef::is_never_undef;
use crate::domains::value_ranges::Ranges;
use crate::flow::{Edge, SsaFunction};
use crate::ir::{Attr, BlockId, Constant, InstId, Opcode, Value};
use crate::semantics::{Operation, Operator, Setting, assumed_condition};

/// What an instruction passes on unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Copied {
    /// It dominates the instruction.
    Value(Value),
    Constant(Constant),
}

/// What later layers know.
pub trait Surroundings {
    fn loaded(&self, load: InstId) -> Option<Copied>;
}

pub struct Values<'a> {
    pub(super) function: SsaFunction<'a>,
    pub(super) ranges: Ranges<'a>,
    pub(super) setting: Setting<'a>,
    surroundings: &'a dyn Surroundings,
    pub(super) assumptions: FxHashMap<BlockId, Vec<InstId>>,
    copies: RefCell<FxHashMap<InstId, Option<Copied>>>,
    outlines: OnceCell<Outlines>,
}

impl<'a> Values<'a> {
    pub fn new(ranges: Ranges<'a>, surroundings: &'a dyn Surroundings) -> Values<'a> {
        let function = ranges.function;
        let mut assumptions: FxHashMap<BlockId, Vec<InstId>> = FxHashMap::default();
        for (id, instruction) in function.body.instructions.iter() {
            if assumed_condition(function.body, instruction).is_some() {
                assumptions.entry(instruction.block).or_default().push(id);
            }
        }
        let setting = Setting::of(function.module, function.header);
        Values {
            function,
            ranges,
            setting,
            surroundings,
            assumptions,
            copies: RefCell::default(),
            outlines: OnceCell::new(),
        }
    }

    pub(super) fn outlines(&self) -> &Outlines {
        self.outlines.get_or_init(|| Outlines::new(self.ranges, self.setting))
    }

    pub(super) fn copied(&self, id: InstId) -> Option<Copied> {
        self.copies.borrow_mut().entry(id).or_insert_with(|| self.find_copied(id)).clone()
    }

    fn find_copied(&self, id: InstId) -> Option<Copied> {
        let function = self.function;
        let instruction = &function.body[id];
        let value = match instruction.opcode {
            Opcode::Load => return self.surroundings.loaded(id),
            Opcode::Phi => {
                let is_live =
                    |from| self.ranges.known.is_live(Edge { from, to: instruction.block });
                let mut live = instruction
                    .incoming()
                    .filter(|&(value, from)| value != id.into() && is_live(from));
                let (first, _) = live.next()?;
                let is_above = first.as_instruction().is_none_or(|it| {
                    function.body[it].block != instruction.block && self.is_available(it.into(), id)
                });
                if !is_above || live.any(|(other, _)| other != first) {
                    return None;
                }
                first
            }
            Opcode::Call => {
                let site = function.call_site(instruction)?;
                let mut arguments = instruction.arguments().iter().enumerate();
                let (index, argument) =
                    arguments.find(|it| site.argument_attributes(it.0).has(Attr::Returned))?;
                if argument.ty != instruction.ty
                    || site.argument_attributes(index).passes_by_value()
                {
                    return None;
                }
                argument.value
            }
            _ => return None,
        };
        Some(Copied::Value(value))
    }

    /// Whether `user` could name a value. The result of an `invoke` exists on only one of its edges.
    pub(super) fn is_available(&self, value: Value, user: InstId) -> bool {
        let Some(id) = value.as_instruction() else { return true };
        let (definition, flow) = (&self.function.body[id], self.function.flow);
        match definition.labels.first() {
            Some(normal) if definition.opcode != Opcode::Phi => flow.dominators.edge_dominates(
                &flow.cfg,
                definition.block,
                normal.block,
                self.function.body[user].block,
            ),
            _ => self.function.dominates(id, user),
        }
    }

    /// The operation of an instruction that a window can look into.
    pub(super) fn operation(&self, id: InstId) -> Option<Operation<'a>> {
        let instruction = &self.function.body[id];
        let operation = transparent_operation(self.function, id)?;
        // What `freeze` makes of `undef` has nothing to do with what another use sees.
        let is_opaque = operation.operator == Operator::Freeze
            && !is_never_undef(self.function, instruction.operand(0));
        (!is_opaque).then_some(operation)
    }
}
