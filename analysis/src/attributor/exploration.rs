//! The state that ranges, dead blocks, `noreturn` and `nounwind` share. Each of them can sharpen
//! the others, so one exploration of a body finds them all; see `explorer`.
//!
//! This file connects explorations across calls: what a callee may do flows up, and the ranges of
//! arguments flow down. Every round is sound alone, and each starts from the one before.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::explorer::{Explored, explore};

use super::{
    AbstractAttribute, Context, Deduction, Explanation, LoopVerdicts, Position, value_range,
};
use crate::domains::{Guards, Range, Ranges};
use crate::flow::{Edge, Point, SsaFunction};
use crate::ir::{BlockId, InstId, Instruction, Value};
use crate::source::Name;

/// In a cycle of calls, a range may grow this often before it is widened.
const UPDATES_BEFORE_WIDENING: usize = 3;

/// What a call of the function may do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub returns: bool,
    pub unwinds: bool,
    /// The range of the result, if it returns one that has a range.
    pub result: Option<Range>,
}

/// The range of each argument, where it has one.
pub type Arguments = Box<[Option<Range>]>;

/// All that an exploration reads, apart from the text.
#[derive(Default, PartialEq)]
pub struct Inputs {
    /// What the call sites pass, if all are known.
    pub arguments: Option<Arguments>,
    pub callees: FxHashMap<Name, Outcome>,
    /// The exits of loops that were proven endless.
    pub never_taken: Vec<Edge>,
}

pub struct Exploration {
    /// Whether nothing can call it. It is then explored as if anything could.
    pub is_dead: bool,
    pub(super) outcome: Outcome,
    pub(super) explored: Arc<Explored>,
}

impl AbstractAttribute for Exploration {
    fn optimistic(_: &Context<'_>) -> Self {
        Exploration { is_dead: true, outcome: Outcome::default(), explored: Arc::default() }
    }

    fn update(context: &Context<'_>) -> Self {
        let earlier = context.earlier::<Self>();
        let (is_dead, arguments) = match earlier {
            _ if context.is_top_down() => from_call_sites(context),
            Some(earlier) => (earlier.is_dead, earlier.explored.inputs.arguments.clone()),
            None => (false, None),
        };
        let outcome_of = |name| Some((name, context.callee_named::<Self>(name)?.outcome.clone()));
        let inputs = Inputs {
            arguments,
            callees: context.callee_names().filter_map(outcome_of).collect(),
            never_taken: context
                .earlier::<LoopVerdicts>()
                .map(LoopVerdicts::never_taken)
                .unwrap_or_default(),
        };
        let explored = match earlier {
            Some(earlier) if earlier.explored.inputs == inputs => earlier.explored.clone(),
            Some(earlier) => {
                Arc::new(explore(context.function, earlier.explored.guards.clone(), inputs))
            }
            None => {
                let guards = Guards::new(context.function.body, context.function.flow);
                Arc::new(explore(context.function, Arc::new(guards), inputs))
            }
        };
        let mut outcome = explored.outcome.clone();
        if let Some((assumed, updates)) = context.assumed::<Self>() {
            outcome.returns |= assumed.outcome.returns;
            outcome.unwinds |= assumed.outcome.unwinds;
            if let Some(old) = &assumed.outcome.result {
                outcome.result = Some(
                    outcome.result.map_or_else(|| old.clone(), |new| grown(old, &new, updates)),
                );
            }
        }
        Exploration { is_dead, outcome, explored }
    }

    fn differs_for_callers(&self, other: &Self) -> bool {
        self.outcome != other.outcome
    }

    fn differs_for_callees(&self, other: &Self) -> bool {
        self.is_dead != other.is_dead || self.explored.calls != other.explored.calls
    }

    fn explain(&self, context: &Context<'_>, position: Position, rows: &mut Vec<Explanation>) {
        rows.extend(value_range::explain(context, position));
    }

    fn manifest(&self, context: &Context<'_>, deductions: &mut Vec<Deduction>) {
        value_range::manifest(context, deductions);
    }
}

fn grown(old: &Range, new: &Range, updates: usize) -> Range {
    let both = old.union(new);
    if updates < UPDATES_BEFORE_WIDENING { both } else { old.widen(&both) }
}

/// Merges two lists of arguments in place.
pub(super) fn merge(all: &mut Arguments, more: &Arguments, join: impl Fn(&Range, &Range) -> Range) {
    for (all, more) in all.iter_mut().zip(more) {
        *all = all.as_ref().zip(more.as_ref()).map(|(all, more)| join(all, more));
    }
}

/// Whether the function is dead, and what its live call sites pass.
fn from_call_sites(context: &Context<'_>) -> (bool, Option<Arguments>) {
    let Some(callers) = context.callers::<Exploration>() else { return (false, None) };
    let mut passed = callers.iter().filter_map(|(_, caller)| caller.arguments_for(context.name()));
    let Some(mut arguments) = passed.next().cloned() else { return (true, None) };
    passed.for_each(|more| merge(&mut arguments, more, Range::union));
    if let Some((assumed, updates)) = context.assumed::<Exploration>()
        && let Some(old) = &assumed.explored.inputs.arguments
    {
        merge(&mut arguments, old, |new, old| grown(old, new, updates));
    }
    (false, Some(arguments))
}

impl Exploration {
    /// What this function passes to a local callee, if it can call it at all.
    pub(super) fn arguments_for(&self, callee: Name) -> Option<&Arguments> {
        self.explored.calls.get(&callee).filter(|_| !self.is_dead)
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
        let is_written = function.variable_of(id).is_none();
        self.is_block_live(block)
            && self.stop_in(block).is_none_or(|stop| id <= stop || !is_written)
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

    pub(super) fn ranges<'a>(&'a self, function: SsaFunction<'a>) -> Ranges<'a> {
        self.explored.ranges(function)
    }

    /// The values that an integer can have at a point, unless it is poison.
    pub fn range(&self, function: SsaFunction<'_>, value: Value, point: Point) -> Option<Range> {
        function.body.type_of(value).is_integer().then(|| self.ranges(function).at(value, point))?
    }

    /// Whether a pointer is null at a point, if that is known.
    pub fn is_null(&self, function: SsaFunction<'_>, pointer: Value, point: Point) -> Option<bool> {
        let range = function
            .body
            .type_of(pointer)
            .is_pointer()
            .then(|| self.ranges(function).at(pointer, point))??;
        range.as_constant().map(|bit| bit.is_zero())
    }
}
