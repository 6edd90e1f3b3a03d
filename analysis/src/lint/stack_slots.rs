//! What is done with each `alloca`, through any addresses that are derived from it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::domains::constant_offset;
use crate::ir::{Body, Flags, InstId, Module, Opcode, Value};
use crate::semantics::is_lifetime_marker;

pub struct StackSlots {
    /// For each address that is derived from an `alloca`, where it points.
    places: FxHashMap<InstId, Place>,
    uses: FxHashMap<InstId, SlotUses>,
}

#[derive(Clone, Copy)]
struct Place {
    alloca: InstId,
    /// In bytes, if it is a constant.
    offset: Option<i64>,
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
        let mut slots = StackSlots { places: FxHashMap::default(), uses: FxHashMap::default() };
        for (id, instruction) in body.instructions.iter() {
            let place = match instruction.opcode {
                Opcode::Alloca => Place { alloca: id, offset: Some(0) },
                Opcode::GetElementPtr => {
                    let Some(base) = slots.place(instruction.operand(0)) else { continue };
                    let add =
                        |start: i64| start.checked_add(constant_offset(module, body, instruction)?);
                    Place { offset: base.offset.and_then(add), ..base }
                }
                _ => continue,
            };
            slots.places.insert(id, place);
        }
        if slots.places.is_empty() {
            return slots;
        }
        for (id, user) in body.instructions.iter() {
            for (index, operand) in user.operands.iter().enumerate() {
                let Some(owner) = slots.owner(operand.value) else { continue };
                if slots.places.contains_key(&id) {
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

    fn place(&self, address: Value) -> Option<Place> {
        self.places.get(&address.as_instruction()?).copied()
    }

    pub fn owner(&self, address: Value) -> Option<InstId> {
        Some(self.place(address)?.alloca)
    }

    /// The bytes of a slot that a `load` or `store` touches, unless it may be any, or lets an address go.
    pub fn bytes(&self, module: &Module, body: &Body, access: InstId) -> Option<Range<i64>> {
        let (address, ty) = body[access].address()?;
        let mut values = body[access].operands.iter().filter(|it| it.span != address.span);
        if values.any(|it| self.place(it.value).is_some()) {
            return None;
        }
        let start = self.place(address.value)?.offset?;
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
