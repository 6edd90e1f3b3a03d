//! Follows every path from an instruction, forwards or backwards, until something ends it.

use rustc_hash::FxHashSet;

use crate::domains::ValueFacts;
use crate::flow::{Edge, Flow};
use crate::ir::{BlockId, Body, InstId, Value};

/// How many instructions one search looks at.
const MOST_STEPS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Backward,
    Forward,
}

/// What an instruction means to a search.
pub enum Step<T> {
    GoOn,
    /// This path ends here.
    End(T),
    /// The whole search ends, with only this result.
    Abort(T),
}

pub struct Paths<'a> {
    pub body: &'a Body,
    pub flow: &'a Flow,
    pub facts: &'a dyn ValueFacts,
    /// The address that the search is about.
    pub pointer: Value,
}

pub struct Ends<T> {
    /// Each once.
    pub found: Vec<T>,
    /// Whether some path runs on to the function's entry.
    pub reaches_entry: bool,
}

impl Paths<'_> {
    /// `visit` is told whether the path has gone round a cycle in which the address is computed, so
    /// that equal names may no longer mean equal values. There is no result past the budget.
    pub fn follow<T: PartialEq>(
        &self,
        start: InstId,
        direction: Direction,
        mut visit: impl FnMut(InstId, bool) -> Step<T>,
    ) -> Option<Ends<T>> {
        let first = self.body[start].block;
        let list = &self.body[first].instructions;
        let position = list.iter().position(|&id| id == start)?;
        let rest = match direction {
            Direction::Backward => &list[..position],
            Direction::Forward => &list[position + 1..],
        };
        let mut ends = Ends { found: Vec::new(), reaches_entry: false };
        let (mut pending, mut seen, mut steps) =
            (vec![(first, rest, false)], FxHashSet::default(), 0);
        'paths: while let Some((block, instructions, is_another_trip)) = pending.pop() {
            for index in 0..instructions.len() {
                steps += 1;
                if steps > MOST_STEPS {
                    return None;
                }
                let id = match direction {
                    Direction::Backward => instructions[instructions.len() - 1 - index],
                    Direction::Forward => instructions[index],
                };
                match visit(id, is_another_trip) {
                    Step::GoOn => {}
                    Step::Abort(end) => {
                        return Some(Ends { found: vec![end], reaches_entry: false });
                    }
                    Step::End(end) => {
                        if !ends.found.contains(&end) {
                            ends.found.push(end);
                        }
                        continue 'paths;
                    }
                }
            }
            ends.reaches_entry |= direction == Direction::Backward && block == BlockId::ENTRY;
            for (next, edge) in self.neighbours(block, direction) {
                let is_another_trip = is_another_trip || self.may_change_pointer(edge);
                if self.facts.is_live(edge) && seen.insert((next, is_another_trip)) {
                    pending.push((next, &self.body[next].instructions, is_another_trip));
                }
            }
        }
        Some(ends)
    }

    fn neighbours(&self, block: BlockId, direction: Direction) -> Vec<(BlockId, Edge)> {
        let cfg = &self.flow.cfg;
        match direction {
            Direction::Backward => cfg
                .reachable_predecessors(block)
                .map(|from| (from, Edge { from, to: block }))
                .collect(),
            Direction::Forward => cfg.edges_from(block).map(|edge| (edge.to, edge)).collect(),
        }
    }

    fn may_change_pointer(&self, edge: Edge) -> bool {
        let Some(definition) = self.body.definition(self.pointer) else { return false };
        let dominators = &self.flow.dominators;
        let is_invariant = dominators.is_back_edge(edge)
            && dominators.properly_dominates(definition.block, edge.to);
        self.flow.cfg.is_retreating(edge) && !is_invariant
    }
}
