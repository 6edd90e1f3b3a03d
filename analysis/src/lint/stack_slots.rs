//! What is done with each `alloca`, through any addresses that are derived from it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::domains::constant_offset;
use crate::ir::{Body, Flags, InstId, Module, Opcode, Value};
use crate::semantics::is_lifetime_marker;

pub struct StackSlots {
    /// The `alloca` behind each address, and the offset from it if that is a constant.
    owners: FxHashMap<InstId, (InstId, Option<i64>)>,
    uses: FxHashMap<InstId, SlotUses>,
}

#[derive(Default)]
struct SlotUses {
    /// In text order, the instructions that write it or let its address go.
    writes: SmallVec<[InstId; 2]>,
    loads: SmallVec<[InstId; 2]>,
    is_complex: bool,
}

impl StackSlots {
    pub fn new(module: &Module, body: &Body) -> StackSlots {
        let mut slots = StackSlots { owners: FxHashMap::default(), uses: FxHashMap::default() };
        for (id, instruction) in body.instructions.iter() {
            let owner = match instruction.opcode {
                Opcode::Alloca => Some((id, Some(0))),
                Opcode::GetElementPtr => {
                    slots.place(instruction.operand(0)).map(|(owner, start)| {
                        (
                            owner,
                            start.and_then(|start| {
                                start.checked_add(constant_offset(module, body, instruction)?)
                            }),
                        )
                    })
                }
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
                if user.opcode == Opcode::Load && !user.flags.contains(Flags::VOLATILE) {
                    uses.loads.push(id);
                } else if !is_lifetime_marker(body, user) {
                    uses.writes.push(id);
                }
                uses.is_complex |=
                    !matches!((user.opcode, index), (Opcode::Load, _) | (Opcode::Store, 1));
            }
        }
        slots
    }

    fn place(&self, address: Value) -> Option<(InstId, Option<i64>)> {
        self.owners.get(&address.as_instruction()?).copied()
    }

    pub fn owner(&self, address: Value) -> Option<InstId> {
        Some(self.place(address)?.0)
    }

    /// The bytes of a slot that a `load` or `store` touches, unless it may be any, or lets an address go.
    pub fn bytes(&self, module: &Module, body: &Body, access: InstId) -> Option<Range<i64>> {
        let (address, ty) = body[access].address()?;
        let mut values = body[access].operands.iter().filter(|it| it.span != address.span);
        if values.any(|it| self.place(it.value).is_some()) {
            return None;
        }
        let start = self.place(address.value)?.1?;
        Some(start..start.checked_add(module.layout().store_size(ty)?.try_into().ok()?)?)
    }

    /// In text order, the instructions that write a slot or let its address go.
    pub fn writes(&self, alloca: InstId) -> &[InstId] {
        self.uses.get(&alloca).map_or(&[], |uses| &uses.writes)
    }

    /// Every use of a slot but its lifetime markers.
    pub fn accesses(&self, alloca: InstId) -> impl Iterator<Item = InstId> {
        self.uses
            .get(&alloca)
            .into_iter()
            .flat_map(|uses| uses.writes.iter().chain(&uses.loads))
            .copied()
    }

    /// Whether anything but a plain load or store uses it, so that it may outlive optimisation.
    pub fn is_complex(&self, alloca: InstId) -> bool {
        self.uses.get(&alloca).is_some_and(|uses| uses.is_complex)
    }
}
