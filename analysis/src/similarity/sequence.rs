//! One function as a string of steps, with all that the search needs to know of each.
//!
//! A sequence depends on its own function and the interfaces of what that names, so it outlives
//! edits elsewhere. Calls of `llvm.dbg.*` are left out: debug info never changes what is found.

use std::hash::{BuildHasher, Hash};

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::cost::Setting;
use super::legality;
use super::obstacle::Obstacle;
use super::region::Region;
use super::shape::{Order, Shape, Shapes};
use super::size::{self, Sizer};
use crate::domains::constant_address;
use crate::flow::Flow;
use crate::ir::{
    Attr, BlockId, Body, Function, InstId, Instruction, ItemId, Module, Opcode, Type, Value,
};
use crate::semantics::Effects;
use crate::semantics::IntrinsicId;
use crate::source::{Revision, Span};
use crate::target::Target;

pub struct Sequence {
    pub(super) setting: Setting,
    pub(super) steps: Vec<Step>,
    /// Of each instruction. One that is left out has the position of the next.
    positions: SecondaryMap<InstId, u32>,
    /// The operands of other blocks' phis that come from each block.
    pub(super) feeds: SecondaryMap<BlockId, Vec<(InstId, u32)>>,
    is_leaf: bool,
    /// Whether a callee could be given a pointer into its frame, or jump back into it.
    pub(super) lends_frame: bool,
}

pub(super) struct Step {
    pub id: InstId,
    pub shape: Result<Shape, Obstacle>,
    pub order: Order,
    pub operands: SmallVec<[Use; 3]>,
    /// The first positions of the blocks that it branches to.
    pub targets: Box<[u32]>,
    /// For the first step of a block, the branches that lead there.
    pub entries: Option<Entries>,
    pub use_count: u32,
    /// The last position that uses its result, or `u32::MAX` if an earlier one does too.
    pub last_use: Option<u32>,
    /// In tenths of a byte.
    pub size: u32,
    /// Roughly how many values are in registers after it.
    pub pressure: u32,
    pub is_phi: bool,
    pub is_terminator: bool,
    pub is_return: bool,
    pub is_call: bool,
    pub clobbers: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Use {
    Step(u32),
    Argument(u32),
    Constant(Literal),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Literal {
    /// A hash of the constant, or of the global if it is an offset from one.
    pub base: u32,
    pub offset: i32,
    /// Of the code that passes it.
    pub size: u16,
}

#[derive(Clone, Copy)]
pub(super) struct Entries {
    pub first: u32,
    pub last: u32,
    /// Of the branches' distances from the block.
    pub hash: u32,
}

pub(super) fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Sequence {
    pub(super) fn new(
        shapes: &Shapes,
        module: &Module,
        function: &Function,
        body: &Body,
    ) -> Result<Sequence, Obstacle> {
        legality::check_host(module, function, body)?;
        let (target, attributes) =
            (Target::of(module, function), module.attributes(&function.attributes));
        let setting = Setting {
            target,
            is_machine_outlined: target.has_machine_outliner() && attributes.has(Attr::MinSize),
            has_unwind_tables: attributes.has(Attr::UwTable) || !attributes.has(Attr::NoUnwind),
        };
        let mut sequence = Sequence {
            setting,
            steps: Vec::with_capacity(body.instructions.len()),
            positions: SecondaryMap::new(),
            feeds: SecondaryMap::new(),
            is_leaf: true,
            lends_frame: function.variadic
                || function
                    .parameters
                    .iter()
                    .any(|parameter| module.attributes(&parameter.attributes).passes_by_value()),
        };
        let mut visible = Vec::with_capacity(body.instructions.len());
        for (id, instruction) in &body.instructions {
            sequence.positions[id] = visible.len() as u32;
            if !is_debug_call(body, instruction) {
                visible.push(id);
            }
        }
        sequence.add_steps(shapes, module, function, body, &visible);
        sequence.link_steps(body);
        sequence.measure_pressure(body);
        Ok(sequence)
    }

    fn add_steps(
        &mut self,
        shapes: &Shapes,
        module: &Module,
        function: &Function,
        body: &Body,
        ids: &[InstId],
    ) {
        let (host, target) = (shapes.of_host(module, function), self.setting.target);
        let mut sizer = Sizer::new(module, body, target);
        let mut pinned_block = None;
        for &id in ids {
            let instruction = &body[id];
            let mut legal = legality::check_instruction(module, function, body, instruction);
            if pinned_block == Some(instruction.block) {
                legal = Err(Obstacle::Opcode(instruction.opcode));
            } else if legality::pins_block_end(body, instruction) {
                pinned_block = Some(instruction.block);
            }
            let clobbers = sizer.clobbers(instruction);
            self.is_leaf &= !clobbers;
            // Among the calls that cannot move are those that look at the frame.
            self.lends_frame |= instruction.opcode == Opcode::Alloca
                || instruction.opcode == Opcode::Call && legal.is_err()
                || Effects::of(module, body, instruction).may_return_twice();
            let operands =
                instruction.operands.iter().map(|it| self.use_of(module, body, it.value));
            let step = Step {
                id,
                shape: legal.map(|()| shapes.of(host, target, module, body, instruction)),
                order: Order::of(instruction),
                operands: operands.collect(),
                targets: instruction.successors().map(|to| self.block_start(body, to)).collect(),
                entries: None,
                use_count: 0,
                last_use: None,
                size: u32::try_from(sizer.size(instruction)).unwrap_or(u32::MAX),
                is_phi: instruction.opcode == Opcode::Phi,
                is_terminator: instruction.opcode.is_terminator(),
                is_return: instruction.opcode == Opcode::Ret,
                is_call: instruction.opcode.is_call(),
                clobbers,
                pressure: 0,
            };
            self.steps.push(step);
        }
    }

    /// Tells each step of its uses, and each block's first step of its predecessors.
    fn link_steps(&mut self, body: &Body) {
        for index in 0..self.steps.len() {
            let (id, position) = (self.steps[index].id, index as u32);
            for operand in &body[id].operands {
                let Value::Instruction(definition) = operand.value else { continue };
                let defined_at = self.positions[definition];
                let used = &mut self.steps[defined_at as usize];
                used.use_count += 1;
                let reach = if position < defined_at { u32::MAX } else { position };
                used.last_use = used.last_use.max(Some(reach));
            }
            for to in body[id].successors() {
                let target = self.block_start(body, to);
                let unseen = Entries { first: position, last: position, hash: 0 };
                let entries = self.steps[target as usize].entries.get_or_insert(unseen);
                entries.last = position;
                entries.hash = hash((entries.hash, position.wrapping_sub(target))) as u32;
            }
            if body[id].opcode == Opcode::Phi {
                for (operand, (_, from)) in body[id].incoming().enumerate() {
                    self.feeds[from].push((id, operand as u32));
                }
            }
        }
    }

    /// Counts each value as live from its definition to its last use in the text.
    fn measure_pressure(&mut self, body: &Body) {
        let mut live = FxHashSet::default();
        for step in self.steps.iter_mut().rev() {
            step.pressure = live.len() as u32;
            live.remove(&Value::Instruction(step.id));
            let needs_register = |value: &Value| match body.definition(*value) {
                Some(definition) => {
                    definition.opcode != Opcode::Alloca && *value < Value::Instruction(step.id)
                }
                None => value.is_local(),
            };
            live.extend(body[step.id].operands.iter().map(|it| it.value).filter(needs_register));
        }
    }

    fn use_of(&self, module: &Module, body: &Body, value: Value) -> Use {
        match value {
            Value::Instruction(id) => Use::Step(self.positions[id]),
            Value::Argument(id) => Use::Argument(id.index() as u32),
            Value::Constant(id) => {
                let constant = &body.constants[id];
                let (base, offset) = match constant_address(module, constant) {
                    Some((global, offset)) => (hash(global), offset as i32),
                    None => (hash(constant), 0),
                };
                let size = size::of_argument(self.setting.target, Some(constant)) as u16;
                Use::Constant(Literal { base: base as u32, offset, size })
            }
            _ => Use::Constant(Literal::default()),
        }
    }

    fn block_start(&self, body: &Body, block: BlockId) -> u32 {
        body[block].instructions.first().map_or(0, |&first| self.positions[first])
    }
}

fn is_debug_call(body: &Body, instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::Call
        && instruction.ty == Type::VOID
        && IntrinsicId::of(body, instruction) == Some(IntrinsicId::DebugInfo)
}

/// A function that code may be taken out of.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub module: &'a Module,
    pub item: ItemId,
    pub function: &'a Function,
    pub body: &'a Body,
    pub flow: &'a Flow,
    pub(super) sequence: &'a Sequence,
}

impl<'a> Host<'a> {
    /// The number of positions.
    pub fn len(&self) -> u32 {
        self.sequence.steps.len() as u32
    }

    pub(super) fn stamp(&self) -> Revision {
        self.module.stamp(self.item)
    }

    pub fn id(&self, position: u32) -> InstId {
        self.sequence.steps[position as usize].id
    }

    pub fn instruction(&self, position: u32) -> &'a Instruction {
        &self.body[self.id(position)]
    }

    pub fn position(&self, id: InstId) -> u32 {
        self.sequence.positions[id]
    }

    /// How far into a region a value is defined, if it is defined there.
    pub fn offset_in(&self, region: Region, value: Value) -> Option<u32> {
        let position = self.position(value.as_instruction()?);
        region.contains(position).then(|| position - region.start)
    }

    /// Whether a region holds a block's terminator.
    pub fn ends_in(&self, region: Region, block: BlockId) -> bool {
        self.body.last(block).is_some_and(|last| region.contains(self.position(last)))
    }

    pub(super) fn block_start(&self, block: BlockId) -> u32 {
        self.sequence.block_start(self.body, block)
    }

    pub fn span(&self, region: Region) -> Span {
        self.instruction(region.start).span.cover(self.instruction(region.end - 1).span)
    }

    pub fn target(&self) -> Target {
        self.sequence.setting.target
    }

    /// Whether it makes no call, and so needs no frame yet.
    pub fn is_leaf(&self) -> bool {
        self.sequence.is_leaf
    }

    /// Whether a call in it may be marked `tail`.
    pub fn allows_tail_calls(&self) -> bool {
        !self.sequence.lends_frame
    }
}
