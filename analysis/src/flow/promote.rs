//! Promotes `alloca`s to SSA values, as `mem2reg` would, in a private copy of a body.
//!
//! Phis go on the iterated dominance frontier of a variable's stores, and loads are renamed in one
//! walk of the dominator tree (Cytron et al.). Phis that are trivial or unused are then dropped.
//! Every block and instruction keeps its handle; a removed instruction only leaves its block's list.

use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Flow;
use crate::ir::{
    BlockId, Body, Constant, ConstantKind, Detail, InstId, Instruction, Label, Opcode, Operand,
    Type, Value,
};
use crate::semantics::{is_lifetime_marker, lifetime_object, metadata_can_create_poison};
use crate::source::Span;

/// Past this many phi operands in one function, the remaining variables stay in memory.
const MOST_PHI_OPERANDS: usize = 2_000_000;

#[derive(Default)]
pub struct Promotion {
    /// What each removed load or phi stands for.
    pub replacements: FxHashMap<InstId, Value>,
    /// The `alloca` that each new phi merges.
    pub variables: FxHashMap<InstId, InstId>,
    /// The pointers that stand for a load which may add poison, as that of a C++ reference may.
    pub maybe_poisoned: FxHashSet<Value>,
}

/// The entry block's `alloca`s that are only loaded and stored whole, each with its value's type.
pub fn promotable(body: &Body, flow: &Flow) -> Vec<(InstId, Type)> {
    let is_scalar = |alloca: &Instruction| {
        alloca.opcode == Opcode::Alloca
            && alloca.flags.is_empty()
            && alloca
                .operands
                .iter()
                .all(|count| body.constant(count.value).and_then(Constant::as_u64) == Some(1))
    };
    let allocas = || body.instructions_of(BlockId::ENTRY).filter(|(_, alloca)| is_scalar(alloca));
    let mut types: FxHashMap<InstId, Option<Type>> = allocas().map(|(id, _)| (id, None)).collect();
    if types.is_empty() {
        return Vec::new();
    }
    let regions = flow.parallel_regions(body);
    // What a parallel task does through a cast is not followed.
    let sees_through_casts = regions.iter().next().is_none();
    for user in body.instructions.values() {
        for (index, operand) in user.operands.iter().enumerate() {
            let Some(alloca) = slot_behind(body, operand.value) else { continue };
            let Some(ty) = types.get_mut(&alloca) else { continue };
            let is_plain = user.flags.is_empty();
            let accessed = match (user.opcode, index) {
                (Opcode::Load, 0)
                    if is_plain && (user.ty.is_pointer() || !may_add_poison(user)) =>
                {
                    Some(user.ty)
                }
                (Opcode::Store, 1) if is_plain => Some(user.operands[0].ty),
                (Opcode::AddrSpaceCast, _)
                    if sees_through_casts && operand.value == alloca.into() =>
                {
                    continue;
                }
                _ if is_lifetime_marker(body, user) => continue,
                _ => None,
            };
            if accessed.is_none_or(|accessed| *ty.get_or_insert(accessed) != accessed) {
                types.remove(&alloca);
            }
        }
    }
    let is_safe = |id: InstId| regions.is_reliable() && regions.is_safe_to_promote(id);
    allocas()
        .filter_map(|(id, alloca)| {
            let Detail::Alloca { allocated, .. } = alloca.detail else { return None };
            let ty = types.get(&id)?.unwrap_or(allocated);
            is_safe(id).then_some((id, ty))
        })
        .collect()
}

/// The instruction that gives an address. On AMDGPU every `alloca` is reached through a cast.
fn slot_behind(body: &Body, address: Value) -> Option<InstId> {
    let id = address.as_instruction()?;
    if body[id].opcode == Opcode::AddrSpaceCast {
        body[id].operand(0).as_instruction()
    } else {
        Some(id)
    }
}

/// The slot that an instruction loads or stores, or that it makes undefined as a lifetime marker.
fn accessed_slot(body: &Body, instruction: &Instruction) -> Option<InstId> {
    let address = match instruction.address() {
        Some((address, _)) => address,
        None => lifetime_object(body, instruction)?,
    };
    slot_behind(body, address.value)
}

/// Whether a load gives poison for a stored value that breaks one of its promises.
fn may_add_poison(load: &Instruction) -> bool {
    metadata_can_create_poison(load) && load.attachment("noundef").is_none()
}

pub fn promote(body: &mut Body, flow: &Flow, allocas: &[(InstId, Type)]) -> Promotion {
    let mut promoter = Promoter {
        first_phi: body.instructions.len(),
        body,
        flow,
        promotion: Promotion::default(),
        current: FxHashMap::default(),
        undefined: FxHashMap::default(),
        new_phis: FxHashMap::default(),
    };
    promoter.place_phis(allocas);
    promoter.rename();
    promoter.drop_trivial_phis();
    promoter.rewrite();
    let Promoter { body, mut promotion, .. } = promoter;
    let poisoning = promotion.replacements.iter().filter(|(load, _)| may_add_poison(&body[**load]));
    promotion.maybe_poisoned = poisoning.map(|(_, value)| *value).collect();
    promotion
}

struct Promoter<'a> {
    body: &'a mut Body,
    flow: &'a Flow,
    promotion: Promotion,
    /// Each promoted `alloca`, with its value at the point that the walk has reached.
    current: FxHashMap<InstId, Value>,
    /// The `undef` of each one's type.
    undefined: FxHashMap<InstId, Value>,
    new_phis: FxHashMap<BlockId, Vec<InstId>>,
    first_phi: usize,
}

impl Promoter<'_> {
    fn place_phis(&mut self, allocas: &[(InstId, Type)]) {
        let (stores, crosses_blocks) = self.survey();
        let frontiers = self.flow.frontiers();
        let mut budget = MOST_PHI_OPERANDS;
        let placed = allocas.iter().map_while(|&(alloca, ty)| {
            let blocks = match stores.get(&alloca) {
                Some(stored) if crosses_blocks.contains(alloca) => {
                    frontiers.iterated(&self.flow.dominators, stored.iter().copied())
                }
                _ => Vec::new(),
            };
            let cost = blocks.iter().map(|&block| self.flow.cfg.predecessors(block).len()).sum();
            budget = budget.checked_sub(cost)?;
            Some((alloca, ty, blocks))
        });
        let placed: Vec<_> = placed.collect();
        self.body.instructions.reserve_exact(placed.iter().map(|(.., blocks)| blocks.len()).sum());
        let mut undefs = FxHashMap::default();
        for (alloca, ty, blocks) in placed {
            let constants = &mut self.body.constants;
            let undef = *undefs.entry(ty).or_insert_with(|| {
                Value::Constant(constants.push(Constant::new(ty, ConstantKind::Undef)))
            });
            self.current.insert(alloca, undef);
            self.undefined.insert(alloca, undef);
            for block in blocks {
                self.add_phi(
                    alloca,
                    block,
                    Operand { value: undef, ty, span: Span::default(), type_span: Span::default() },
                );
            }
        }
    }

    /// The blocks that store to each address, and the addresses that a block loads before storing.
    fn survey(&self) -> (FxHashMap<InstId, Vec<BlockId>>, EntitySet<InstId>) {
        let mut stores: FxHashMap<InstId, Vec<BlockId>> = FxHashMap::default();
        let mut crosses_blocks = EntitySet::new();
        for (_, access) in self.body.blocks.keys().flat_map(|it| self.body.instructions_of(it)) {
            let Some(address) = accessed_slot(self.body, access) else { continue };
            if stores.get(&address).and_then(|blocks| blocks.last()) == Some(&access.block) {
                continue;
            }
            if access.opcode == Opcode::Load {
                crosses_blocks.insert(address);
            } else {
                stores.entry(address).or_default().push(access.block);
            }
        }
        (stores, crosses_blocks)
    }

    /// The phi takes the variable's name, and the label's place in the text.
    fn add_phi(&mut self, alloca: InstId, block: BlockId, undefined: Operand) {
        let predecessors = self.flow.cfg.predecessors(block);
        let place = self.body[block].name_span;
        let phi = self.body.instructions.push(Instruction {
            ty: undefined.ty,
            name: self.body[alloca].name,
            operands: vec![undefined; predecessors.len()].into(),
            labels: predecessors.iter().map(|&block| Label { block, span: place }).collect(),
            span: place,
            opcode_span: place,
            ..Instruction::new(Opcode::Phi, block)
        });
        self.promotion.variables.insert(phi, alloca);
        self.new_phis.entry(block).or_default().push(phi);
    }

    fn rename(&mut self) {
        let tree = &self.flow.dominators;
        // The values to restore when the walk leaves the subtree that ends at each index.
        let mut undo: Vec<(u32, InstId, Value)> = Vec::new();
        let unreachable =
            self.flow.cfg.blocks().filter(|&block| !self.flow.cfg.is_reachable(block));
        for (index, block) in (0..).zip(tree.preorder().iter().copied().chain(unreachable)) {
            while let Some((_, alloca, value)) = undo.pop_if(|(end, ..)| *end <= index) {
                self.current.insert(alloca, value);
            }
            let end = tree.interval(block).end;
            for &phi in self.new_phis.get(&block).into_iter().flatten() {
                let alloca = self.promotion.variables[&phi];
                undo.extend(self.current.insert(alloca, phi.into()).map(|old| (end, alloca, old)));
            }
            for (id, access) in self.body.instructions_of(block) {
                let Some(alloca) = accessed_slot(self.body, access) else { continue };
                let Some(value) = self.current.get_mut(&alloca) else { continue };
                if access.opcode == Opcode::Load {
                    self.promotion.replacements.insert(id, *value);
                } else if access.opcode != Opcode::Store {
                    undo.push((end, alloca, std::mem::replace(value, self.undefined[&alloca])));
                } else {
                    let stored = access.operand(0);
                    let stored = stored
                        .as_instruction()
                        .and_then(|id| self.promotion.replacements.get(&id))
                        .map_or(stored, |value| *value);
                    undo.push((end, alloca, std::mem::replace(value, stored)));
                }
            }
            if self.flow.cfg.is_reachable(block) {
                self.fill_phis_from(block);
            }
        }
    }

    fn fill_phis_from(&mut self, block: BlockId) {
        let mut successors = self.flow.cfg.successors(block).to_vec();
        successors.sort_unstable();
        successors.dedup();
        for successor in successors {
            let Some(phis) = self.new_phis.get(&successor) else { continue };
            // Predecessors are in text order.
            let predecessors = self.flow.cfg.predecessors(successor);
            let slots = predecessors.partition_point(|&other| other < block)
                ..predecessors.partition_point(|&other| other <= block);
            for &phi in phis {
                let value = self.current[&self.promotion.variables[&phi]];
                self.body.instructions[phi].operands[slots.clone()]
                    .iter_mut()
                    .for_each(|operand| operand.value = value);
            }
        }
    }

    /// What a value stands for. In unreachable code a load can stand for itself.
    fn resolve(&mut self, value: Value) -> Value {
        let replacements = &mut self.promotion.replacements;
        let mut passed = Vec::new();
        let mut end = value;
        while let Some((id, next)) =
            end.as_instruction().and_then(|id| replacements.remove_entry(&id))
        {
            passed.push(id);
            end = next;
        }
        if end.as_instruction().is_some_and(|id| passed.contains(&id)) {
            end = Value::Unknown;
        }
        replacements.extend(passed.into_iter().map(|id| (id, end)));
        end
    }

    /// Replaces each new phi that has one value besides itself. Inner loops may need a second pass.
    fn drop_trivial_phis(&mut self) {
        const MOST_PASSES: usize = 8;
        let order = self.flow.cfg.reverse_postorder().iter();
        let mut phis: Vec<InstId> =
            order.filter_map(|block| self.new_phis.get(block)).flatten().copied().collect();
        for _ in 0..MOST_PASSES {
            let count = phis.len();
            phis.retain(|&phi| {
                let only = self.only_value(phi);
                self.promotion.replacements.extend(only.map(|value| (phi, value)));
                only.is_none()
            });
            if phis.len() == count {
                return;
            }
        }
    }

    fn only_value(&mut self, phi: InstId) -> Option<Value> {
        let mut only = None;
        for index in 0..self.body[phi].operands.len() {
            let value = self.resolve(self.body[phi].operand(index));
            let counts = value != phi.into()
                && self.flow.cfg.is_reachable(self.body[phi].labels[index].block);
            if counts && *only.get_or_insert(value) != value {
                return None;
            }
        }
        only
    }

    /// Points operands at their replacements, and rebuilds each block's list.
    fn rewrite(&mut self) {
        for id in self.body.instructions.keys() {
            self.resolve(id.into());
            for index in 0..self.body[id].operands.len() {
                self.body.instructions[id].operands[index].value =
                    self.resolve(self.body[id].operand(index));
            }
        }
        for block in self.flow.cfg.blocks() {
            let mut list = std::mem::take(&mut self.body.blocks[block].instructions);
            list.retain(|&id| !self.is_removed(id));
            self.body.blocks[block].instructions = list;
        }
        let used = self.used_phis();
        for (&block, phis) in &self.new_phis {
            self.body.blocks[block]
                .instructions
                .splice(0..0, phis.iter().copied().filter(|&phi| used.contains(phi)));
        }
    }

    fn is_removed(&self, id: InstId) -> bool {
        let is_promoted = |operand: &Operand| {
            slot_behind(self.body, operand.value).is_some_and(|id| self.current.contains_key(&id))
        };
        self.current.contains_key(&id) || self.body[id].operands.iter().any(is_promoted)
    }

    fn used_phis(&self) -> EntitySet<InstId> {
        let mut used = EntitySet::new();
        let mut pending: Vec<InstId> =
            self.body.blocks.values().flat_map(|block| &block.instructions).copied().collect();
        while let Some(user) = pending.pop() {
            let operands = self.body[user]
                .operands
                .iter()
                .filter_map(|operand| operand.value.as_instruction());
            pending.extend(operands.filter(|id| id.index() >= self.first_phi && used.insert(*id)));
        }
        used
    }
}
