//! What crosses the edge of one region: its inputs, exits, outputs and the phis that it feeds.
//!
//! Everything is listed in an order that depends only on the region's `form`, so the boundaries of
//! two regions with the same form correspond index by index.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::legality;
use super::obstacle::Obstacle;
use super::region::Region;
use super::sequence::Host;
use super::shape::{Order, Shape};
use crate::ir::{BlockId, InstId, Instruction, Opcode, Operand, Value};

/// An operand or a label of the instruction at `offset` in a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    pub offset: u32,
    pub index: u32,
}

/// Where control goes when it leaves a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// On to the rest of the block in which the region ends.
    Next,
    Block(BlockId),
    Return,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub target: Target,
    /// The labels that lead there, or the `ret`s, or the last instruction.
    pub edges: Vec<Port>,
}

/// A phi at an exit, or the value that the host returns, with what each edge brings to it.
#[derive(Clone, Debug)]
pub struct Merge {
    pub exit: usize,
    pub phi: Option<InstId>,
    pub operands: Vec<Operand>,
}

/// Regions can share a function exactly when their forms are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    OwnsHeader,
    Step(Shape),
    Value(u32),
    Input,
    Block(u32),
    Exit(usize),
}

#[derive(Clone, Debug)]
pub struct Boundary {
    pub region: Region,
    pub first_block: BlockId,
    pub last_block: BlockId,
    /// Whether the first block's phis and the region's branches to it move too, as a loop's do.
    pub owns_header: bool,
    /// The operands that come from outside, constants among them.
    pub inputs: Vec<Port>,
    pub exits: Vec<Exit>,
    pub merges: Vec<Merge>,
    /// The offsets of the values that are used outside, other than by a merge.
    pub(super) outputs: Vec<u32>,
    pub(super) form: Vec<Form>,
}

impl Boundary {
    pub(super) fn new(host: Host<'_>, region: Region) -> Result<Boundary, Obstacle> {
        let first = host.instruction(region.start);
        let predecessors = host.flow.cfg.predecessors(first.block);
        let owns_header = host.block_start(first.block) == region.start
            && (first.opcode == Opcode::Phi
                || predecessors.iter().any(|&from| host.ends_in(region, from)));
        let boundary = Boundary {
            region,
            first_block: first.block,
            last_block: host.instruction(region.end - 1).block,
            owns_header,
            inputs: Vec::new(),
            exits: Vec::new(),
            merges: Vec::new(),
            outputs: Vec::new(),
            form: if owns_header { vec![Form::OwnsHeader] } else { Vec::new() },
        };
        let mut survey = Survey {
            host,
            boundary,
            uses_inside: vec![0; region.len() as usize],
            first_seen: FxHashMap::default(),
            exit_indices: FxHashMap::default(),
        };
        survey.check_entries()?;
        (0..region.len()).try_for_each(|offset| survey.add_step(offset))?;
        if !host.instruction(region.end - 1).opcode.is_terminator() {
            survey.add_edge(Target::Next, Port { offset: region.len() - 1, index: 0 });
        }
        (0..survey.boundary.exits.len()).try_for_each(|exit| survey.add_merges(exit))?;
        Ok(survey.finish())
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> + use<> {
        (self.first_block.index()..=self.last_block.index()).map(BlockId::new)
    }

    /// Whether a branch from the region to this block stays inside.
    pub fn holds_label(&self, block: BlockId) -> bool {
        (self.first_block..=self.last_block).contains(&block)
            && (block != self.first_block || self.owns_header)
    }

    pub fn instruction<'a>(&self, host: Host<'a>, offset: u32) -> &'a Instruction {
        host.instruction(self.region.start + offset)
    }

    pub fn operand(&self, host: Host<'_>, port: Port) -> Operand {
        self.instruction(host, port.offset).operands[port.index as usize]
    }
}

struct Survey<'a> {
    host: Host<'a>,
    boundary: Boundary,
    uses_inside: Vec<u32>,
    /// The index of the first input that is each value from outside.
    first_seen: FxHashMap<Value, u32>,
    exit_indices: FxHashMap<Target, usize>,
}

impl Survey<'_> {
    fn offset_of(&self, value: Value) -> Option<u32> {
        self.host.offset_in(self.boundary.region, value)
    }

    fn check_entries(&self) -> Result<(), Obstacle> {
        let (host, Boundary { region, .. }) = (self.host, &self.boundary);
        let is_cut = |position: u32| {
            host.sequence.steps.get(position as usize).is_some_and(|step| step.is_phi)
                && host.block_start(host.instruction(position).block) != position
        };
        if is_cut(region.start) || is_cut(region.end) {
            return Err(Obstacle::SplitsPhis);
        }
        let mut predecessors =
            self.boundary.blocks().skip(1).flat_map(|block| host.flow.cfg.predecessors(block));
        if predecessors.any(|&from| !host.ends_in(*region, from)) {
            return Err(Obstacle::SecondEntry);
        }
        let first = host.instruction(region.start);
        let from_outside = first.incoming().filter(|(_, from)| !host.ends_in(*region, *from));
        if first.opcode == Opcode::Phi && from_outside.count() != 1 {
            return Err(Obstacle::PhiEntries);
        }
        Ok(())
    }

    fn add_step(&mut self, offset: u32) -> Result<(), Obstacle> {
        let position = self.boundary.region.start + offset;
        let step = &self.host.sequence.steps[position as usize];
        let instruction = self.host.instruction(position);
        self.boundary.form.push(Form::Step(step.shape?));
        if instruction.opcode == Opcode::Ret {
            self.add_edge(Target::Return, Port { offset, index: 0 });
            return Ok(());
        }
        for index in self.operand_order(instruction, step.order) {
            let value = instruction.operand(index);
            if step.is_phi {
                let from = self.block_number(instruction.labels[index].block);
                if from.is_none() && self.offset_of(value).is_some() {
                    return Err(Obstacle::Unreachable);
                }
                self.boundary.form.push(from.map_or(Form::Input, Form::Block));
            }
            self.add_operand(value, Port { offset, index: index as u32 })?;
        }
        for (index, to) in instruction.successors().enumerate() {
            if self.boundary.holds_label(to) {
                self.boundary
                    .form
                    .push(Form::Block(to.as_u32() - self.boundary.first_block.as_u32()));
            } else {
                self.add_edge(Target::Block(to), Port { offset, index: index as u32 });
            }
        }
        Ok(())
    }

    /// Which of the region's blocks it is, if the region holds its terminator.
    fn block_number(&self, block: BlockId) -> Option<u32> {
        let is_inside = self.host.ends_in(self.boundary.region, block);
        is_inside.then(|| block.as_u32() - self.boundary.first_block.as_u32())
    }

    /// The operands in an order that commuting them or swapping a predicate does not change.
    fn operand_order(&self, instruction: &Instruction, order: Order) -> SmallVec<[usize; 4]> {
        let mut indices: SmallVec<[usize; 4]> = (0..instruction.operands.len()).collect();
        match order {
            _ if instruction.opcode == Opcode::Phi => {
                indices.sort_by_key(|&index| self.block_number(instruction.labels[index].block))
            }
            Order::AsWritten => {}
            Order::Swapped => indices.reverse(),
            Order::Either => indices.sort_by_key(|&index| {
                let value = instruction.operand(index);
                let seen = if value.is_local() { self.first_seen.get(&value) } else { None };
                let rank = |index: Option<u32>| index.unwrap_or(u32::MAX);
                (rank(self.offset_of(value)), !value.is_local(), rank(seen.copied()))
            }),
        }
        indices
    }

    fn add_operand(&mut self, value: Value, port: Port) -> Result<(), Obstacle> {
        if let Some(defined_at) = self.offset_of(value) {
            self.uses_inside[defined_at as usize] += 1;
            self.boundary.form.push(Form::Value(defined_at));
        } else if !matches!(value, Value::Metadata(_)) {
            self.check_available(value)?;
            self.first_seen.entry(value).or_insert(self.boundary.inputs.len() as u32);
            self.boundary.inputs.push(port);
            self.boundary.form.push(Form::Input);
        }
        Ok(())
    }

    /// Only reachable code has to be dominated by what it uses, so unreachable code inside the
    /// region may name a value that the call could not.
    fn check_available(&self, value: Value) -> Result<(), Obstacle> {
        let (flow, first_block) = (self.host.flow, self.boundary.first_block);
        let Value::Instruction(id) = value else { return Ok(()) };
        let definition = &self.host.body[id];
        let is_available = if !flow.cfg.is_reachable(first_block) {
            true
        } else if definition.block == first_block {
            self.host.position(id) < self.boundary.region.start
        } else if definition.opcode.is_terminator() {
            let normal = definition.successors().next().unwrap_or(first_block);
            flow.dominators.edge_dominates(&flow.cfg, definition.block, normal, first_block)
        } else {
            flow.dominators.dominates(definition.block, first_block)
        };
        if is_available { Ok(()) } else { Err(Obstacle::Unreachable) }
    }

    fn add_edge(&mut self, target: Target, edge: Port) {
        let exits = &mut self.boundary.exits;
        let exit = *self.exit_indices.entry(target).or_insert_with(|| {
            exits.push(Exit { target, edges: Vec::new() });
            exits.len() - 1
        });
        exits[exit].edges.push(edge);
        self.boundary.form.push(Form::Exit(exit));
    }

    fn add_merges(&mut self, exit: usize) -> Result<(), Obstacle> {
        let (host, Exit { target, edges }) = (self.host, self.boundary.exits[exit].clone());
        let sources = edges.iter().map(|edge| self.boundary.instruction(host, edge.offset));
        let mut operands: Vec<(Option<InstId>, Operand)> = Vec::new();
        for source in sources {
            match target {
                Target::Next => {}
                Target::Return => operands.extend(source.operands.first().map(|it| (None, *it))),
                Target::Block(block) => {
                    let feeds = host.sequence.feeds[source.block].iter();
                    let feeds = feeds.filter(|(phi, _)| host.body[*phi].block == block);
                    operands.extend(
                        feeds.dedup_by(|a, b| a.0 == b.0).map(|&(phi, index)| {
                            (Some(phi), host.body[phi].operands[index as usize])
                        }),
                    );
                }
            }
        }
        operands.sort_by_key(|(phi, _)| *phi);
        for of_phi in operands.chunk_by(|a, b| a.0 == b.0) {
            for (_, operand) in of_phi {
                legality::check_operand(host.module, host.function, host.body, operand)?;
                match self.offset_of(operand.value) {
                    Some(defined_at) => self.uses_inside[defined_at as usize] += 1,
                    None => self.check_available(operand.value)?,
                }
            }
            let operands = of_phi.iter().map(|(_, operand)| *operand).collect();
            self.boundary.merges.push(Merge { exit, phi: of_phi[0].0, operands });
        }
        Ok(())
    }

    fn finish(mut self) -> Boundary {
        let steps = &self.host.sequence.steps[self.boundary.region.start as usize..];
        let uses = steps.iter().zip(&self.uses_inside);
        let escaping = uses.positions(|(step, inside)| step.use_count > *inside);
        self.boundary.outputs = escaping.map(|offset| offset as u32).collect();
        self.boundary
    }
}
