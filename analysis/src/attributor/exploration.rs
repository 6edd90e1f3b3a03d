//! The state that ranges, dead blocks, `noreturn` and `nounwind` share. Each of them can sharpen
//! the others, so one exploration of a body finds them all.

use std::sync::Arc;

use super::boundary::{Arguments, Outcome};
use super::explorer::Explored;
use crate::domains::{Range, Ranges, ValueFacts};
use crate::flow::{Edge, Point, SsaFunction};
use crate::ir::{BlockId, InstId, Instruction, Opcode, Value};
use crate::source::Name;

#[derive(Clone)]
pub struct Exploration {
    /// Whether nothing can call it. It is then explored as if anything could.
    pub is_dead: bool,
    /// What callers go by. In a cycle it may allow more than `explored` found.
    pub outcome: Outcome,
    pub explored: Arc<Explored>,
}

/// An exploration as the analyses of loops read it.
pub struct ExploredFunction<'a> {
    pub function: SsaFunction<'a>,
    pub exploration: &'a Exploration,
}

impl ValueFacts for ExploredFunction<'_> {
    fn range(&self, value: Value, point: Point) -> Option<Range> {
        self.exploration.range(self.function, value, point)
    }

    fn is_live(&self, edge: Edge) -> bool {
        self.exploration.is_edge_live(edge)
    }

    fn is_reached(&self, block: BlockId) -> bool {
        self.exploration.is_block_live(block)
    }
}

impl Exploration {
    pub(super) fn is_same(&self, other: &Exploration) -> bool {
        Arc::ptr_eq(&self.explored, &other.explored)
            && (self.is_dead, &self.outcome) == (other.is_dead, &other.outcome)
    }

    /// Whether the function's callees could tell the two apart.
    pub(super) fn calls_differ(&self, other: &Exploration) -> bool {
        self.is_dead != other.is_dead || self.explored.calls != other.explored.calls
    }

    /// What this function passes to a local callee, if it can call it at all.
    pub(super) fn arguments_for(&self, callee: Name) -> Option<&Arguments> {
        if self.is_dead { None } else { self.explored.calls.get(&callee) }
    }

    pub fn is_block_live(&self, block: BlockId) -> bool {
        self.explored.live_blocks.contains(block)
    }

    pub fn is_edge_live(&self, edge: Edge) -> bool {
        self.explored.live_edges.contains(&edge)
    }

    /// The call that does not return, if a live block has one before its terminator.
    pub fn stop_in(&self, block: BlockId) -> Option<InstId> {
        self.explored.stops.get(&block).copied()
    }

    /// Whether an instruction of the written body can run.
    pub fn can_run(&self, function: SsaFunction<'_>, id: InstId) -> bool {
        let block = function.body[id].block;
        let is_phi = function.body[id].opcode == Opcode::Phi;
        self.is_block_live(block) && self.stop_in(block).is_none_or(|stop| id <= stop || is_phi)
    }

    pub fn live_instructions<'a>(
        &'a self,
        function: SsaFunction<'a>,
    ) -> impl Iterator<Item = (InstId, &'a Instruction)> {
        self.explored.live_blocks.iter().flat_map(move |block| {
            let count = self
                .stop_in(block)
                .map_or(usize::MAX, |stop| function.point_of(stop).position as usize + 1);
            function.body.instructions_of(block).take(count)
        })
    }

    pub fn ranges<'a>(&'a self, function: SsaFunction<'a>) -> Ranges<'a> {
        self.explored.ranges(function)
    }

    /// The values that an integer can have at a point, unless it is poison.
    pub fn range(&self, function: SsaFunction<'_>, value: Value, point: Point) -> Option<Range> {
        if !function.body.type_of(value).is_integer() {
            return None;
        }
        self.ranges(function).at(value, point)
    }

    /// Whether a pointer is null at a point, if that is known.
    pub fn is_null(&self, function: SsaFunction<'_>, pointer: Value, point: Point) -> Option<bool> {
        if !function.body.type_of(pointer).is_pointer() {
            return None;
        }
        let range = self.ranges(function).at(pointer, point)?;
        range.as_constant().map(|bit| bit.is_zero())
    }
}
