//! Looks for a run of the function in which a dependence really happens.
//!
//! The inequalities of `dependence` take each symbol to be free, but a bound may be a minimum, a
//! remainder or the counter of an outer loop. So the integers that decide the matter (the `Slice`)
//! are computed from the function's entry on, for a few choices of its inputs: arguments, and what
//! is loaded or returned by calls. A branch on anything else goes the way that leads to the loop.

mod run;
mod slice;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::dependence::Meeting;
use super::nest::Nest;
use super::polynomial::Polynomial;
use crate::domains::ValueFacts;
use crate::flow::Edge;
use crate::ir::BlockId;
use run::Run;
use slice::Slice;

const MOST_BLOCKS: usize = 4096;
const MOST_RUNS: u64 = 48;

/// How many instructions all runs together may pass. One run may use a third of what is left.
const MOST_STEPS: usize = 100_000;

/// One end of a dependence: the bytes that are touched whenever a block runs.
#[derive(Clone)]
pub struct Probe {
    pub block: BlockId,
    pub offset: Polynomial,
    pub size: i128,
}

/// That `later` touches what `earlier` touched in a former iteration of the nest's loop.
pub struct Claim {
    pub earlier: Probe,
    pub later: Probe,
    pub meeting: Meeting,
    /// How far the loops are expected to have to count.
    pub rounds: i128,
    /// The last iteration that counts.
    pub horizon: Option<i128>,
    /// The size of the object, if it is known. A run that leaves it shows nothing.
    pub room: Option<i128>,
}

impl Claim {
    /// That a block runs in two iterations.
    pub fn runs_twice(block: BlockId) -> Claim {
        let probe = Probe { block, offset: Polynomial::default(), size: 1 };
        Claim {
            earlier: probe.clone(),
            later: probe,
            meeting: Meeting::Somewhere,
            rounds: 1,
            horizon: None,
            room: None,
        }
    }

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
