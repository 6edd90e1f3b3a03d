//! A function as the analyses see it: promotable `alloca`s are SSA values, and every instruction
//! with an error is `Opcode::Broken`. So verdicts do not depend on `mem2reg`, and what is left is
//! well typed. Handles mean the same here as in the body that is written.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::promote::{Promotion, promotable, promote};
use super::{Flow, Groups};
use crate::ir::{
    Attr, AttributeSet, BlockId, Body, CallSite, Detail, Function, InstId, Instruction, ItemId,
    Module, Opcode, Type, Value,
};
use crate::semantics::{Builtin, Effects};

pub struct Ssa {
    /// `None` where the written body serves as it is.
    body: Option<Box<Body>>,
    /// `None` if nothing was promoted.
    promotion: Option<Box<Promotion>>,
    /// Keyed by argument, then by instruction.
    users: Groups<InstId>,
    positions: SecondaryMap<InstId, u32>,
}

/// A point in a block: just before the instruction at `position`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub block: BlockId,
    pub position: u32,
}

impl Point {
    pub fn start_of(block: BlockId) -> Point {
        Point { block, position: 0 }
    }

    pub fn end_of(block: BlockId) -> Point {
        Point { block, position: u32::MAX }
    }
}

impl Ssa {
    /// The graph must be whole, and no phi or terminator among `broken`.
    pub fn new(module: &Module, written: &Body, flow: &Flow, broken: &[InstId]) -> Ssa {
        let mut copy = None;
        for &id in broken {
            let instruction =
                &mut copy.get_or_insert_with(|| working_copy(written)).instructions[id];
            (instruction.opcode, instruction.detail) = (Opcode::Broken, Detail::None);
        }
        let allocas = promotable(copy.as_ref().unwrap_or(written), flow);
        // After a second return, a variable holds what was stored last, not what the graph says.
        let returns_twice = |call| Effects::of(module, written, call).may_return_twice();
        let mut promotion = None;
        if !allocas.is_empty() && !written.instructions.values().any(returns_twice) {
            let body = copy.get_or_insert_with(|| working_copy(written));
            promotion = Some(Box::new(promote(body, flow, &allocas)));
            body.shrink_to_fit();
        }

        let index = Ssa::index(copy.as_ref().unwrap_or(written));
        Ssa { body: copy.map(Box::new), promotion, ..index }
    }

    /// For a body that an analysis has made for itself. Nothing more is promoted.
    pub fn of_copy(body: Body) -> Ssa {
        let index = Ssa::index(&body);
        Ssa { body: Some(Box::new(body)), ..index }
    }

    pub fn into_copy(self) -> Option<Body> {
        self.body.map(|body| *body)
    }

    fn index(body: &Body) -> Ssa {
        let mut positions = SecondaryMap::with_capacity(body.instructions.len());
        let mut uses = Vec::new();
        for block in body.blocks.keys() {
            for (position, (id, instruction)) in (0..).zip(body.instructions_of(block)) {
                positions[id] = position;
                uses.extend(
                    instruction
                        .operands
                        .iter()
                        .filter_map(|operand| Some((key(body, operand.value)?, id))),
                );
            }
        }
        let users =
            Groups::new(body.arguments.len() + body.instructions.len(), uses.iter().copied());

        Ssa { body: None, promotion: None, users, positions }
    }
}

/// A copy without the debug info, which no analysis reads.
fn working_copy(written: &Body) -> Body {
    let without_location = |instruction: &Instruction| {
        let attachments =
            instruction.attachments.iter().filter(|attachment| attachment.kind.as_str() != "dbg");
        Instruction { attachments: attachments.cloned().collect(), ..instruction.clone() }
    };
    Body {
        arguments: written.arguments.clone(),
        blocks: written.blocks.clone(),
        instructions: written.instructions.values().map(without_location).collect(),
        constants: written.constants.clone(),
        metadata: written.metadata.clone(),
        ..Body::default()
    }
}

fn key(body: &Body, value: Value) -> Option<usize> {
    match value {
        Value::Argument(id) => Some(id.index()),
        Value::Instruction(id) => Some(body.arguments.len() + id.index()),
        _ => None,
    }
}

/// One function with all that an analysis needs to read it.
#[derive(Clone, Copy)]
pub struct SsaFunction<'a> {
    pub module: &'a Module,
    pub item: ItemId,
    pub header: &'a Function,
    /// Walk it block by block: `instructions` still holds the loads and stores that were removed.
    pub body: &'a Body,
    pub written: &'a Body,
    pub flow: &'a Flow,
    ssa: &'a Ssa,
}

impl<'a> SsaFunction<'a> {
    pub fn new(module: &'a Module, item: ItemId, flow: &'a Flow, ssa: &'a Ssa) -> Option<Self> {
        let header = module.entity(item).function()?;
        let written = header.body.as_ref()?;
        Some(SsaFunction {
            module,
            item,
            header,
            body: ssa.body.as_deref().unwrap_or(written),
            written,
            flow,
            ssa,
        })
    }

    /// A copy of the body, for an analysis to change.
    pub fn working_copy(&self) -> Body {
        working_copy(self.body)
    }

    /// This function with such a copy for its body, which also stands for the written one.
    pub fn with_copy(self, flow: &'a Flow, ssa: &'a Ssa) -> SsaFunction<'a> {
        let body = ssa.body.as_deref().unwrap_or(self.body);
        SsaFunction { body, written: body, flow, ssa, ..self }
    }

    /// Whether control takes no other ways than the graph's, one after the other.
    pub fn is_sequential(&self) -> bool {
        !self.body.instructions.values().any(|instruction| {
            instruction.opcode.is_parallel() || self.effects(instruction).may_return_twice()
        })
    }

    /// What a written value stands for here: a load of a promoted variable is the value stored.
    pub fn resolve(&self, value: Value) -> Value {
        let (Some(promotion), Value::Instruction(id)) = (&self.ssa.promotion, value) else {
            return value;
        };
        promotion.replacements.get(&id).copied().unwrap_or(value)
    }

    /// Whether a use of the value may be that of a promoted load which made poison of it.
    pub fn may_be_poisoned(&self, value: Value) -> bool {
        self.ssa.promotion.as_ref().is_some_and(|it| it.maybe_poisoned.contains(&value))
    }

    /// Whether it has an `alloca` that `mem2reg` would remove, as optimised code has not.
    pub fn has_promoted_variables(&self) -> bool {
        self.ssa.promotion.as_ref().is_some_and(|it| !it.replacements.is_empty())
    }

    /// Whether the file has a name for a value, as it has not for a phi that promotion made.
    pub fn is_written(&self, value: Value) -> bool {
        value.is_local() && value.as_instruction().is_none_or(|id| self.variable_of(id).is_none())
    }

    /// The `alloca` that a phi was made for, if it is not written in the file.
    pub fn variable_of(&self, phi: InstId) -> Option<InstId> {
        self.ssa.promotion.as_ref()?.variables.get(&phi).copied()
    }

    /// Whether an instruction is in its block's list, rather than removed by promotion.
    pub fn contains(&self, id: InstId) -> bool {
        let point = self.point_of(id);
        self.body[point.block].instructions.get(point.position as usize) == Some(&id)
    }

    /// The instructions that use a value, once for each use.
    pub fn users(&self, value: Value) -> &'a [InstId] {
        key(self.body, value).map_or(&[], |key| self.ssa.users.get(key))
    }

    /// Where an instruction is. One that promotion removed is put at the start of its block.
    pub fn point_of(&self, id: InstId) -> Point {
        Point { block: self.body[id].block, position: self.ssa.positions[id] }
    }

    /// Whether every path to `later` has run `earlier` before.
    pub fn dominates(&self, earlier: InstId, later: InstId) -> bool {
        let (first, second) = (self.point_of(earlier), self.point_of(later));
        if first.block == second.block {
            return first.position < second.position;
        }
        self.flow.dominators.dominates(first.block, second.block)
    }

    pub fn builtin(&self, call: &'a Instruction) -> Option<Builtin<'a>> {
        Builtin::of(self.module, self.header, self.body, self.call_site(call)?)
    }

    pub fn effects(&self, instruction: &'a Instruction) -> Effects<'a> {
        Effects::of(self.module, self.body, instruction)
    }

    pub fn call_site(&self, instruction: &'a Instruction) -> Option<CallSite<'a>> {
        self.module.call_site(self.body, instruction)
    }

    pub fn attributes(&self) -> AttributeSet<'a> {
        self.module.attributes(&self.header.attributes)
    }

    pub fn parameter_attributes(&self, index: usize) -> AttributeSet<'a> {
        self.header
            .parameters
            .get(index)
            .map(|parameter| (&*parameter.attributes).into())
            .unwrap_or_default()
    }

    /// Whether no object can be at address zero of a pointer of this type.
    pub fn is_null_invalid(&self, pointer: Type) -> bool {
        pointer == Type::PTR && !self.attributes().may_have(Attr::NullPointerIsValid)
    }
}
