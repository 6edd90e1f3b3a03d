//! Takes out of a loop what it does not change, and turns the memory that it uses as a variable into phis.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::alias::{LoopMemory, MemoryDependence, MemoryFacts};
use crate::domains::{Copied, Surroundings};
use crate::flow::{LoopId, SsaFunction, promote, substitute};
use crate::ir::{BlockId, Body, InstId, Instruction, Opcode, Operand, Type, Value};

/// For how many loads an earlier access with the same value is sought.
const MOST_FORWARDED: usize = 48;

pub struct Promoted {
    pub hoisted: FxHashSet<InstId>,
    pub phis: FxHashSet<InstId>,
}

/// `body` is a copy of the function's.
pub fn apply(
    body: &mut Body,
    function: SsaFunction<'_>,
    facts: &dyn MemoryFacts,
    id: LoopId,
    memory: &LoopMemory<'_>,
) -> Option<Promoted> {
    let before = function.flow.dominators.idom(function.flow.loops().header(id))?;
    let mut replacements = forwarded_loads(function, facts, memory);
    let mut hoisted = FxHashSet::default();
    for &inner in memory.instructions.iter().filter(|&&it| memory.leaders.is_invariant(it.into())) {
        let leader = memory.leaders.of(inner.into());
        if leader == inner.into() {
            body.blocks[function.body[inner].block].instructions.retain(|&other| other != inner);
            put_at_end(body, before, inner);
            hoisted.insert(inner);
        } else {
            replacements.insert(inner, leader);
        }
    }
    let slots: Vec<(InstId, Type)> =
        memory.variables.iter().filter_map(|accesses| give_slot(body, before, accesses)).collect();
    substitute(body, &replacements);
    let phis = promote(body, function.flow, &slots).variables.into_keys().collect();
    Some(Promoted { hoisted, phis })
}

/// The other loads of integers that repeat an earlier load or store.
fn forwarded_loads(
    function: SsaFunction<'_>,
    facts: &dyn MemoryFacts,
    memory: &LoopMemory<'_>,
) -> FxHashMap<InstId, Value> {
    let dependence = MemoryDependence::new(function, facts);
    let is_wanted = |&&id: &&InstId| {
        function.body[id].opcode == Opcode::Load
            && function.body[id].ty.is_integer()
            && !memory.leaders.is_invariant(id.into())
            && !memory.variables.iter().any(|accesses| accesses.contains(&id))
    };
    let loads = memory.instructions.iter().filter(is_wanted).take(MOST_FORWARDED);
    let forward = |&load: &InstId| match dependence.loaded(load)? {
        Copied::Value(earlier) => Some((load, earlier)),
        Copied::Constant(_) => None,
    };
    loads.filter_map(forward).collect()
}

/// Moves a variable's accesses to a new `alloca`, which is filled from its memory before the loop.
fn give_slot(body: &mut Body, before: BlockId, accesses: &[InstId]) -> Option<(InstId, Type)> {
    let first = accesses.iter().map(|&id| &body[id]).find(|it| it.opcode == Opcode::Load)?.clone();
    let (ty, address) = (first.ty, first.operands[0]);
    let alloca = Instruction { name: first.name, ..Instruction::new(Opcode::Alloca, before) };
    let slot = body.instructions.push(alloca);
    let start = body.instructions.push(first);
    let operands =
        [Operand { value: start.into(), ty, ..address }, Operand { value: slot.into(), ..address }];
    let store =
        Instruction { operands: operands.into(), ..Instruction::new(Opcode::Store, before) };
    for added in [slot, start, body.instructions.push(store)] {
        put_at_end(body, before, added);
    }
    for &access in accesses {
        body.instructions[access].operands.last_mut()?.value = slot.into();
    }
    Some((slot, ty))
}

fn put_at_end(body: &mut Body, block: BlockId, id: InstId) {
    body.instructions[id].block = block;
    let list = &mut body.blocks[block].instructions;
    list.insert(list.len() - 1, id);
}
