//! One loop with only its live edges, and the conditions that hold along them.

use itertools::Itertools;

use super::evidence::Comparison;
use crate::domains::{Guard, Test, ValueFacts};
use crate::evolution::{Evolution, Recurrences};
use crate::flow::{Edge, LoopId, Point, SsaFunction};
use crate::ir::{BlockId, InstId, Opcode, Value};

/// How many dominators are searched for conditions, inside the loop and before it.
const MOST_INSIDE: usize = 1000;
const MOST_BEFORE: usize = 24;

/// Of a long row of branches only the first and last are kept, which is where exit tests stand.
const BRANCHES_AT_EACH_END: usize = 32;

/// With more back edges than this, their conditions are not collected.
const MOST_LATCHES: usize = 256;

pub struct LiveLoop<'a> {
    pub function: SsaFunction<'a>,
    pub facts: &'a dyn ValueFacts,
    pub id: LoopId,
    pub header: BlockId,
    /// Each latch, with the conditions that an iteration has met when it takes that back edge.
    pub latches: Vec<(BlockId, Vec<Guard>)>,
    pub exits: Vec<Edge>,
    /// The conditions that every iteration meets if it goes round.
    pub staying: Vec<Guard>,
    /// The conditions that hold whenever the loop is entered.
    pub before: Vec<Guard>,
}

impl<'a> LiveLoop<'a> {
    pub fn new(function: SsaFunction<'a>, facts: &'a dyn ValueFacts, id: LoopId) -> LiveLoop<'a> {
        let forest = function.flow.loops();
        let header = forest.header(id);
        let back_edges = forest
            .latches(id)
            .iter()
            .map(|&from| Edge { from, to: header })
            .filter(|&edge| facts.is_live(edge));
        let has_few = forest.latches(id).len() <= MOST_LATCHES;
        let conditions =
            |edge| if has_few { conditions_along(function, edge, header) } else { Vec::new() };
        let latches: Vec<_> =
            back_edges.dedup().map(|edge| (edge.from, conditions(edge))).collect();
        let mut staying = latches.first().map(|(_, guards)| guards.clone()).unwrap_or_default();
        staying.retain(|guard| latches[1..].iter().all(|(_, guards)| guards.contains(guard)));
        let exits = forest
            .exiting_edges(id)
            .into_iter()
            .filter(|&edge| facts.is_live(edge))
            .sorted()
            .dedup()
            .collect();
        let before = dominating(function, header, BlockId::ENTRY, MOST_BEFORE);
        LiveLoop { function, facts, id, header, latches, exits, staying, before }
    }

    pub fn contains(&self, block: BlockId) -> bool {
        self.function.flow.loops().contains(self.id, block)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.function
            .body
            .definition(value)
            .is_none_or(|definition| !self.contains(definition.block))
    }

    pub fn is_header_phi(&self, value: Value) -> bool {
        self.function
            .body
            .definition(value)
            .is_some_and(|phi| phi.opcode == Opcode::Phi && phi.block == self.header)
    }

    pub fn evolution(&self) -> Evolution<'a> {
        Evolution { function: self.function, facts: self.facts }
    }

    pub fn recurrences(&self) -> Recurrences<'a> {
        Recurrences::new(self.function, self.facts)
    }

    pub fn entry(&self) -> Point {
        Point::start_of(self.header)
    }

    /// The value that a header phi starts with, if it is the same for every way in.
    pub fn start_of(&self, phi: InstId) -> Option<Value> {
        self.evolution().start_of(phi)
    }

    /// The value that a header phi gets from a latch.
    pub fn next_of(&self, phi: InstId, latch: BlockId) -> Value {
        self.function.body[phi]
            .incoming()
            .find(|(_, from)| *from == latch)
            .map_or(Value::Unknown, |(value, _)| value)
    }

    /// The header phi that a value is, or is the next value of on every back edge.
    pub fn phi_behind(&self, value: Value) -> Option<InstId> {
        if self.is_header_phi(value) {
            return value.as_instruction();
        }
        if self.is_invariant(value) {
            return None;
        }
        let mut phis = self.function.body.phis(self.header).map(|(phi, _)| phi);
        phis.find(|&phi| self.latches.iter().all(|(latch, _)| self.next_of(phi, *latch) == value))
    }

    /// The comparisons among `staying`, each with its branch. One of two variables is there in both orders.
    pub fn comparisons(&self) -> impl Iterator<Item = (Comparison, InstId)> {
        self.staying.iter().filter_map(|guard| Some((comparison_of(guard)?, guard.origin)))
    }
}

pub fn comparison_of(guard: &Guard) -> Option<Comparison> {
    match guard.test {
        Test::Compare(predicate, right) => {
            Some(Comparison { left: guard.subject, predicate, right })
        }
        Test::Within(_) => None,
    }
}

/// What holds on an edge, by the branches from `top` down, outermost first.
pub fn conditions_along(function: SsaFunction<'_>, edge: Edge, top: BlockId) -> Vec<Guard> {
    let mut guards = dominating(function, edge.from, top, MOST_INSIDE);
    guards.extend(Guard::of_edge(function.body, function.flow, edge));
    guards
}

fn dominating(function: SsaFunction<'_>, block: BlockId, top: BlockId, most: usize) -> Vec<Guard> {
    let flow = function.flow;
    let chain = flow.dominators.ancestors(block).take_while_inclusive(|&inner| inner != top);
    let edges: Vec<Edge> =
        chain.tuple_windows().take(most).map(|(to, from)| Edge { from, to }).collect();
    let is_choice = |edge: &Edge| flow.cfg.successors(edge.from).len() > 1;
    let decisive = edges.into_iter().rev().filter(|&edge| flow.is_only_way_in(edge));
    let mut decisive: Vec<Edge> = decisive.filter(is_choice).collect();
    if decisive.len() > 2 * BRANCHES_AT_EACH_END {
        decisive.drain(BRANCHES_AT_EACH_END..decisive.len() - BRANCHES_AT_EACH_END);
    }
    decisive.into_iter().flat_map(|edge| Guard::of_edge(function.body, flow, edge)).collect()
}
