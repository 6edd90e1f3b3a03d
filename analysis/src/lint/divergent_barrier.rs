//! `divergent-barrier`: a test of the thread's number decides whether it reaches a barrier that all
//! threads of its block must reach.
//!
//! ```llvm
//!   %low = icmp ult i32 %tid, 16
//!   br i1 %low, label %sync, label %skip
//! sync:
//!   call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
//! ```

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::inspection::Inspection;
use crate::diagnostic::{Code, Finding, Place};
use crate::domains::{Guard, Range, Test, ValueFacts};
use crate::evolution::is_pure;
use crate::flow::Edge;
use crate::ir::{BlockId, Opcode, Value};
use crate::target::{BlockQuery, is_block_barrier, is_kernel, most_threads};

/// How many dominators of a barrier, values behind a test and blocks beside a barrier are searched.
const MOST_STEPS: usize = 64;

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let (body, flow) = (here.function.body, here.function.flow);
    if here.site.is_none() || !is_block_barrier(body, here.instruction) {
        return None;
    }
    let chain = flow.dominators.ancestors(here.instruction.block).take(MOST_STEPS);
    let mut edges = chain.tuple_windows().map(|(to, from)| Edge { from, to });
    let branch = &body[body.last(edges.find(|&edge| splits_the_block(here, edge))?.from)?];
    let message = format!(
        "only the threads that pass the test {} reach this barrier, but all threads of a block must",
        here.subject.name(here.subject.body.terminator(branch.block)?.operand(0))
    );
    let mut finding =
        Finding::new(Code::DivergentBarrier, here.instruction.operands[0].span, message);
    finding.relate(Place::Here(branch.opcode_span), "this branch depends on the thread's number");
    Some(finding)
}

/// Whether some threads take an edge towards the barrier, and the others go on without one.
fn splits_the_block(here: &Inspection<'_, '_>, edge: Edge) -> bool {
    let (body, flow) = (here.function.body, here.function.flow);
    let Ok(other) = flow.cfg.edges_from(edge.from).filter(|it| *it != edge).exactly_one() else {
        return false;
    };
    if !flow.is_only_way_in(edge)
        || !here.context.is_live(other)
        || flow.post_dominators().post_dominates(here.instruction.block, edge.from)
        || waits_or_stops(here, other)
    {
        return false;
    }
    // Kernels commonly end the threads that are past the data, and hardware does not wait for those.
    let has_ended = body
        .instructions_of(other.to)
        .all(|(_, it)| matches!(it.opcode, Opcode::Phi | Opcode::Ret));
    Guard::of_edge(body, flow, edge).iter().any(|guard| {
        let Test::Compare(predicate, bound) = guard.test else { return false };
        let (Some(left), Some(right)) = (sources(here, guard.subject), sources(here, bound)) else {
            return false;
        };
        let reads_one_id = left.iter().filter(|it| **it == BlockQuery::ThreadId).count() == 1;
        // Every thread is below the size of its block.
        let is_size =
            body.definition(bound).is_some_and(|it| it.opcode.is_cast() || it.opcode.is_call())
                && right == [BlockQuery::Size];
        if !reads_one_id || is_size || right.contains(&BlockQuery::ThreadId) {
            return false;
        }
        match body.constant(bound).and_then(Range::of_constant) {
            Some(bound) => !is_decided_by_launch(here, &Range::satisfying(predicate, &bound)),
            None => !has_ended,
        }
    })
}

/// Whether the number of every thread that the function may be launched with is in a range, or of none.
fn is_decided_by_launch(here: &Inspection<'_, '_>, passing: &Range) -> bool {
    let Some(most @ 1..) = most_threads(here.function.module, here.function.header) else {
        return false;
    };
    let threads = Range::between(passing.width(), 0, most - 1);
    passing.contains_range(&threads) || passing.complement().contains_range(&threads)
}

/// Whether the threads that take an edge trap, or reach a barrier before they meet the others again.
fn waits_or_stops(here: &Inspection<'_, '_>, edge: Edge) -> bool {
    let (body, flow) = (here.function.body, here.function.flow);
    if body.terminator(edge.to).is_some_and(|it| it.opcode == Opcode::Unreachable) {
        return true;
    }
    let is_theirs =
        |&block: &BlockId| flow.dominators.edge_dominates(&flow.cfg, edge.from, edge.to, block);
    let subtree =
        flow.dominators.interval(edge.to).map(|index| flow.dominators.preorder()[index as usize]);
    let mut theirs =
        subtree.take(MOST_STEPS).filter(is_theirs).flat_map(|it| body.instructions_of(it));
    theirs.any(|(_, it)| is_block_barrier(body, it))
}

/// The queries that a value is computed from. Fails if anything else in it may differ between threads,
/// or if a thread's number passes through a phi, where a loop may even it out.
fn sources(here: &Inspection<'_, '_>, value: Value) -> Option<Vec<BlockQuery>> {
    let (function, body) = (here.function, here.function.body);
    let (mut pending, mut seen, mut queries) =
        (vec![(value, false)], FxHashSet::default(), Vec::new());
    while let Some((value, is_behind_phi)) = pending.pop() {
        if !seen.insert((value, is_behind_phi)) || !value.is_local() {
            continue;
        }
        let Some(definition) = body.definition(value) else {
            if is_kernel(function.module, function.header) {
                continue;
            }
            return None;
        };
        let is_phi = definition.opcode == Opcode::Phi;
        match BlockQuery::of(body, definition) {
            Some(BlockQuery::ThreadId) if is_behind_phi => return None,
            Some(query) => queries.push(query),
            None if seen.len() < MOST_STEPS && (is_phi || is_pure(definition)) => {
                pending.extend(
                    definition.operands.iter().map(|it| (it.value, is_behind_phi || is_phi)),
                );
            }
            None => return None,
        }
    }
    Some(queries)
}
