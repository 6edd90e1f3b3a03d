//! How two accesses lie to each other, while each value that both addresses use stays the same.

use super::address::{Address, DEEPEST_INDEX, Decomposer};
use super::analysis::{AliasAnalysis, Location};
use crate::domains::{Object, ValueFacts};
use crate::flow::Edge;
use crate::ir::{Instruction, Opcode, Value};

/// How many phis and selects one question splits, one inside the other.
const MOST_SPLITS: usize = 3;

/// A phi with more entries than this is not split.
const MOST_ENTRIES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AliasResult {
    NoAlias,
    MayAlias,
    /// The first access starts this many bytes after the second. At zero, it is LLVM's `MustAlias`.
    Offset(i128),
}

#[derive(Clone, Copy)]
struct Side<'a> {
    decomposer: Decomposer<'a>,
    size: Option<u64>,
}

impl AliasAnalysis<'_> {
    /// The answer for two accesses with no back edge between them.
    pub fn alias(&self, a: &Location, b: &Location, facts: &dyn ValueFacts) -> AliasResult {
        let by_address = |depth| {
            let side = |location: &Location| {
                let point = self.function.point_of(location.id);
                let decomposer = Decomposer { function: self.function, facts, point, depth };
                let address = decomposer.address(location.pointer?)?;
                Some((Side { decomposer, size: location.size }, address))
            };
            let ((first, at_first), (second, at_second)) = (side(a)?, side(b)?);
            self.compare([first, second], [&at_first, &at_second], MOST_SPLITS)
        };
        if self.touches_nothing(a) || self.touches_nothing(b) || self.have_distinct_objects(a, b) {
            return AliasResult::NoAlias;
        }
        if let Some(result) = by_address(DEEPEST_INDEX).or_else(|| by_address(0)) {
            return result;
        }
        if self.no_alias(a, b) || self.scopes.no_alias_on_one_trip(a.id, b.id) {
            return AliasResult::NoAlias;
        }
        AliasResult::MayAlias
    }

    /// An access of null itself is undefined, where no object can be there.
    fn touches_nothing(&self, location: &Location) -> bool {
        let function = self.function;
        let is_null = |pointer| {
            function.object(pointer) == Object::Null
                && function
                    .effects(&function.body[location.id])
                    .dereferenced()
                    .is_some_and(|(it, _)| function.is_null_invalid(it.ty))
        };
        location.size == Some(0) || location.pointer.is_some_and(|it| !it.is_local() && is_null(it))
    }

    fn compare(
        &self,
        sides: [Side<'_>; 2],
        [a, b]: [&Address; 2],
        splits: usize,
    ) -> Option<AliasResult> {
        if a.has_base_of(b) {
            let distance = a.offset.plus(-1, &b.offset)?;
            if let (Some(first), Some(second)) = (sides[0].size, sides[1].size)
                && distance.is_disjoint(first, second)
            {
                return Some(AliasResult::NoAlias);
            }
            return distance.as_constant().map(AliasResult::Offset);
        }
        if self.are_distinct(&self.function.objects(a.base), &self.function.objects(b.base)) {
            return Some(AliasResult::NoAlias);
        }
        let splits = splits.checked_sub(1)?;
        let mut results = (self.cases(sides, [a, b])?.into_iter())
            .map(|[a, b]| self.compare(sides, [&a, &b], splits));
        let Some(Some(first)) = results.next() else { return None };
        if results.any(|other| other != Some(first)) {
            return None;
        }
        Some(first)
    }

    /// The pairs that two addresses can be, by the choices of a phi or select that is a base.
    fn cases(&self, sides: [Side<'_>; 2], [a, b]: [&Address; 2]) -> Option<Vec<[Address; 2]>> {
        let merge_behind = |address: &Address| {
            let id = address.base.as_instruction()?;
            let is_merge = matches!(self.function.body[id].opcode, Opcode::Phi | Opcode::Select);
            let point = self.function.point_of(id);
            let rank = (self.function.flow.cfg.rpo_index(point.block)?, point.position);
            is_merge.then_some((&self.function.body[id], rank))
        };
        // The later one is split first, since its choices may be based on the earlier one.
        let (merge, is_first) = match (merge_behind(a), merge_behind(b)) {
            (Some((first, _)), Some((second, _))) if self.choose_alike(first, second) => {
                let firsts = self.choices(sides[0], a, first)?;
                let seconds = self.choices(sides[1], b, second)?;
                return Some(firsts.into_iter().zip(seconds).map(<[Address; 2]>::from).collect());
            }
            (Some((_, earlier)), Some((second, later))) if earlier < later => (second, false),
            (Some((first, _)), _) => (first, true),
            (None, second) => (second?.0, false),
        };
        Some(if is_first {
            self.choices(sides[0], a, merge)?.into_iter().map(|a| [a, b.clone()]).collect()
        } else {
            self.choices(sides[1], b, merge)?.into_iter().map(|b| [a.clone(), b]).collect()
        })
    }

    fn choose_alike(&self, a: &Instruction, b: &Instruction) -> bool {
        match (a.opcode, b.opcode) {
            (Opcode::Select, Opcode::Select) => a.operand(0) == b.operand(0),
            (Opcode::Phi, Opcode::Phi) => a.block == b.block,
            _ => false,
        }
    }

    /// The addresses that a phi or select may give. A phi's are in the order of its block's predecessors.
    fn choices(
        &self,
        side: Side<'_>,
        address: &Address,
        merge: &Instruction,
    ) -> Option<Vec<Address>> {
        let rebased = |pointer: Value| side.decomposer.rebased(address, pointer);
        if merge.opcode == Opcode::Select {
            return [merge.operand(1), merge.operand(2)].into_iter().map(rebased).collect();
        }
        let flow = self.function.flow;
        let edges =
            flow.cfg.reachable_predecessors(merge.block).map(|from| Edge { from, to: merge.block });
        // A value that comes round a cycle is that of an earlier trip, whatever its name.
        let mut retreating = edges.clone().filter(|&edge| flow.cfg.is_retreating(edge)).peekable();
        if retreating.peek().is_some() {
            if !retreating.all(|edge| flow.dominators.is_back_edge(edge)) {
                return None;
            }
            return Some(vec![side.decomposer.since_start_of_loop(address, merge)?]);
        }
        if merge.operands.len() > MOST_ENTRIES {
            return None;
        }
        edges.map(|edge| rebased(merge.incoming().find(|entry| entry.1 == edge.from)?.0)).collect()
    }
}
