//! The memory that a loop leaves alone, and the memory that it uses as a variable. These are the
//! questions that LLVM's LICM asks before it hoists a load or promotes an address to a register.

use itertools::Itertools;

use super::analysis::{AliasAnalysis, Location};
use super::footprint::{Footprint, MemoryFacts};
use crate::evolution::Leaders;
use crate::flow::{LoopId, SsaFunction};
use crate::ir::{Attr, CallSite, InstId, MemoryLocation, ModRef, Opcode, Type, Value};
use crate::semantics::{Operator, Pure};

/// Each load is held against each instruction that writes.
const MOST_PAIRS: usize = 200_000;

pub struct LoopMemory<'a> {
    /// The loop's instructions that can run, each after those that dominate it.
    pub instructions: Vec<InstId>,
    /// A load of memory that the loop does not write has a leader, as has a pure call that reads only such memory.
    pub leaders: Leaders<'a>,
    /// The loads and stores of each fixed address that nothing else in the loop writes.
    pub variables: Vec<Vec<InstId>>,
}

/// An address that does not change in the loop, and the type that is accessed there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    base: Value,
    offset: i64,
    ty: Type,
}

struct Writes<'a> {
    function: SsaFunction<'a>,
    facts: &'a dyn MemoryFacts,
    aliases: AliasAnalysis<'a>,
    all: Vec<(InstId, Footprint)>,
}

impl<'a> LoopMemory<'a> {
    /// `is_deterministic` says whether a callee's result follows from its arguments and from memory.
    pub fn new(
        function: SsaFunction<'a>,
        facts: &'a dyn MemoryFacts,
        id: LoopId,
        is_deterministic: &dyn Fn(&CallSite<'_>) -> bool,
    ) -> Option<LoopMemory<'a>> {
        let (body, flow) = (function.body, function.flow);
        let live = flow.loops().blocks(id).iter().filter(|&&block| facts.is_reached(block));
        let in_order = live.sorted_by_key(|&&block| flow.cfg.rpo_index(block));
        let instructions =
            in_order.flat_map(|&block| &body[block].instructions).copied().collect_vec();
        let writing = instructions.iter().filter(|&&it| function.effects(&body[it]).may_write());
        let all = writing.map(|&it| (it, Footprint::of(function, facts, it))).collect_vec();
        if all.len() * instructions.len() > MOST_PAIRS {
            return None;
        }
        let aliases = AliasAnalysis::new(function, facts, &instructions);
        let writes = Writes { function, facts, aliases, all };

        let leaders = Leaders::new(function, id, &instructions, |inner, leaders| {
            let instruction = &body[inner];
            if let Some(Operator::Intrinsic(intrinsic)) = Operator::of(body, instruction) {
                return matches!(intrinsic, Pure::Integer(_) | Pure::WithOverflow(..));
            }
            match function.call_site(instruction) {
                Some(site) => is_deterministic(&site) && writes.leave_call_alone(inner, &site),
                None => writes.leave_load_alone(inner, leaders, &[]),
            }
        });
        let variables = writes.variables(&instructions, &leaders);
        Some(LoopMemory { instructions, leaders, variables })
    }
}

impl Writes<'_> {
    fn variables(&self, instructions: &[InstId], leaders: &Leaders<'_>) -> Vec<Vec<InstId>> {
        let is_load = |&access: &InstId| self.function.body[access].opcode == Opcode::Load;
        let is_variable = |accesses: &Vec<InstId>| {
            let mut loads = accesses.iter().copied().filter(is_load).peekable();
            loads.peek().is_some()
                && !accesses.iter().all(is_load)
                && loads.all(|load| self.leave_load_alone(load, leaders, accesses))
        };
        let placed = instructions.iter().filter_map(|&it| Some((self.place(it, leaders)?, it)));
        placed.into_group_map().into_values().filter(is_variable).sorted().collect()
    }

    /// The fixed place that a plain `load` or `store` accesses.
    fn place(&self, access: InstId, leaders: &Leaders<'_>) -> Option<Place> {
        let instruction = &self.function.body[access];
        let (pointer, ty) = instruction.address()?;
        if !self.function.effects(instruction).is_simple() || !leaders.is_invariant(pointer.value) {
            return None;
        }
        let (base, offset) = self.function.base_and_offset(pointer.value);
        Some(Place { base: leaders.of(base), offset, ty })
    }

    /// Whether an instruction is a plain `load` whose bytes only the `excepted` may write.
    fn leave_load_alone(&self, load: InstId, leaders: &Leaders<'_>, excepted: &[InstId]) -> bool {
        let (function, instruction) = (self.function, &self.function.body[load]);
        let (Opcode::Load, Some(place)) = (instruction.opcode, self.place(load, leaders)) else {
            return false;
        };
        let size = function.module.layout().store_size(place.ty);
        let read = Location::new(function, load, false, Some(instruction.operand(0)), size);
        let is_beside = |written: &Location| {
            let (Some(pointer), Some(length), Some(size)) = (written.pointer, written.size, size)
            else {
                return false;
            };
            let (base, offset) = function.base_and_offset(pointer);
            let distance = i128::from(offset) - i128::from(place.offset);
            leaders.of(base) == place.base
                && function.module.has_exact_layout()
                && (distance >= size.into() || -distance >= length.into())
        };
        let mut others = self.all.iter().filter(|(id, _)| !excepted.contains(id));
        others.all(|(_, footprint)| self.misses(footprint, &read, is_beside))
    }

    fn misses(
        &self,
        footprint: &Footprint,
        read: &Location,
        is_beside: impl Fn(&Location) -> bool,
    ) -> bool {
        let mut written = footprint.accesses.iter().map(|it| &it.0).filter(|it| it.writes);
        !footprint.beyond_operands(&self.aliases, read).contains(ModRef::WRITE)
            && written.all(|it| is_beside(it) || self.aliases.no_alias(read, it))
    }

    /// Whether a call only reads, and nothing in the loop writes what it may read.
    fn leave_call_alone(&self, call: InstId, site: &CallSite<'_>) -> bool {
        let (function, effects) = (self.function, self.facts.effects_of_callee(site));
        if effects.access().contains(ModRef::WRITE)
            || site.instruction.opcode != Opcode::Call
            || !site.call.bundles.is_empty()
            || site.attributes().may_have(Attr::Convergent)
        {
            return false;
        }
        let reads_elsewhere =
            !effects.with(MemoryLocation::ArgMem, ModRef::empty()).access().is_empty();
        let reads = Footprint::of(function, self.facts, call).accesses;
        self.all.iter().all(|(id, footprint)| {
            reads.iter().all(|(read, _)| self.misses(footprint, read, |_| false))
                && (!reads_elsewhere || self.writes_only_private_memory(*id, footprint))
        })
    }

    fn writes_only_private_memory(&self, id: InstId, footprint: &Footprint) -> bool {
        let effects = self.function.effects(&self.function.body[id]);
        let memory = match effects.call_site() {
            Some(site) => self.facts.effects_of_callee(site),
            None => effects.memory(),
        };
        let mut written = footprint.accesses.iter().map(|it| &it.0).filter(|it| it.writes);
        !memory.with(MemoryLocation::ArgMem, ModRef::empty()).access().contains(ModRef::WRITE)
            && written.all(|it| self.aliases.is_private(it))
    }
}
