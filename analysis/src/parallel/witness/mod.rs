//! Looks for a run of the function in which a dependence really happens.
//!
//! The inequalities of `dependence` take each symbol to be free, but a bound may be a minimum, a
//! remainder or the counter of an outer loop. So the integers that decide the matter (the `Slice`)
//! are computed from the function's entry on, for a few choices of its inputs: arguments, and what
//! is loaded or returned by calls. A branch on anything else goes the way that leads to the loop.

mod claim;
mod run;
mod slice;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::nest::Nest;
use crate::domains::ValueFacts;
use crate::flow::Edge;
use crate::ir::BlockId;
pub use claim::{Claim, Probe};
use run::Run;
use slice::Slice;

const MOST_BLOCKS: usize = 4096;
const MOST_RUNS: u64 = 48;

/// How many instructions all runs together may pass. One run may use a third of what is left.
const MOST_STEPS: usize = 100_000;

impl Claim {
    pub fn is_witnessed(&self, nest: &Nest<'_>) -> bool {
        let Some(distances) = distances_to_loop(nest) else { return false };
        let slice = Slice::new(nest, self, distances.keys().copied());
        let mut steps_left = MOST_STEPS;
        (0..MOST_RUNS).any(|number| {
            let mut run = Run::new(nest, self, &slice, &distances, number);
            steps_left -= run.go(steps_left / 3);
            run.has_met
        })
    }
}

/// For each block that can lead to the loop's header, the number of edges on the shortest way.
fn distances_to_loop(nest: &Nest<'_>) -> Option<FxHashMap<BlockId, u32>> {
    let flow = nest.context.function.flow;
    let header = flow.loops().header(nest.id);
    let mut distances = FxHashMap::from_iter([(header, 0)]);
    let mut pending = VecDeque::from([(header, 0)]);
    while let Some((to, distance)) = pending.pop_front() {
        for from in flow.cfg.reachable_predecessors(to) {
            if nest.context.is_live(Edge { from, to }) && !distances.contains_key(&from) {
                distances.insert(from, distance + 1);
                pending.push_back((from, distance + 1));
            }
        }
        if distances.len() > MOST_BLOCKS {
            return None;
        }
    }
    Some(distances)
}
