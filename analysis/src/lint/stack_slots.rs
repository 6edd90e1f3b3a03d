//! What is done with each `alloca`, through any addresses that are derived from it.

use rustc_hash::FxHashMap;

use crate::ir::{Body, Flags, InstId, Opcode, Value};
use crate::semantics::is_lifetime_marker;

pub struct StackSlots {
    /// The `alloca` behind each address.
    owners: FxHashMap<InstId, InstId>,
    uses: FxHashMap<InstId, SlotUses>,
}

#[derive(Clone, Copy, Default)]
pub struct SlotUses {
    /// The first instruction, in text order, that writes it or lets its address go.
    pub first_write: Option<InstId>,
    /// Whether anything but a plain load or store uses it, so that it may outlive optimisation.
    pub is_complex: bool,
}

impl StackSlots {
    pub fn new(body: &Body) -> StackSlots {
        let mut slots = StackSlots { owners: FxHashMap::default(), uses: FxHashMap::default() };
        for (id, instruction) in body.instructions.iter() {
            let owner = match instruction.opcode {
                Opcode::Alloca => Some(id),
                Opcode::GetElementPtr => slots.owner(instruction.operand(0)),
                _ => None,
            };
            slots.owners.extend(owner.map(|owner| (id, owner)));
        }
        if slots.owners.is_empty() {
            return slots;
        }
        for (id, user) in body.instructions.iter() {
            for (index, operand) in user.operands.iter().enumerate() {
                let Some(owner) = slots.owner(operand.value) else { continue };
                if slots.owners.contains_key(&id) {
                    continue;
                }
                let uses = slots.uses.entry(owner).or_default();
                let is_marker = is_lifetime_marker(body, user);
                let only_reads =
                    user.opcode == Opcode::Load && !user.flags.contains(Flags::VOLATILE);
                if !only_reads && !is_marker {
                    uses.first_write.get_or_insert(id);
                }
                uses.is_complex |=
                    !matches!((user.opcode, index), (Opcode::Load, _) | (Opcode::Store, 1));
            }
        }
        slots
    }

    pub fn owner(&self, address: Value) -> Option<InstId> {
        self.owners.get(&address.as_instruction()?).copied()
    }

    pub fn uses(&self, alloca: InstId) -> SlotUses {
        self.uses.get(&alloca).copied().unwrap_or_default()
    }
}
