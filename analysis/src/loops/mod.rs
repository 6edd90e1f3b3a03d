//! Whether each loop ends, and how often it runs.
//!
//! A loop is first tried for being endless, since that verdict wins over an argument from overflow.
//! Then come the proofs that it ends, cheapest first: a counter that cannot miss its exit
//! (`counting`), a value that shrinks to zero (`shrinking`), and a ranking function (`ranking`).
//! No proof leans on `mustprogress`.

mod blockers;
mod congruence;
mod counting;
mod dead_edge;
mod encoding;
mod endless;
mod evidence;
mod invariants;
mod live_loop;
mod poison;
mod ranking;
mod shrinking;

use dashu_int::IBig;
use rustc_hash::FxHashSet;

pub use dead_edge::rule_out;
pub use evidence::*;

use crate::domains::ValueFacts;
use crate::evolution::TripCount;
use crate::flow::{Edge, IrreducibleCycle, LoopId, SsaFunction};
use crate::ir::BlockId;
use encoding::Trends;
use live_loop::LiveLoop;
use ranking::Ranking;

/// The blocks that the proofs for one function may look at, in all. A nest looks at its inner
/// blocks once for each level, so this bounds the time that an absurdly deep one takes.
const MOST_BLOCK_VISITS: usize = 2_000_000;

#[derive(Default)]
pub struct Verdicts {
    /// By `LoopId`.
    pub loops: Vec<Verdict>,
    /// In the order of `LoopForest::irreducible_cycles`.
    pub cycles: Vec<Verdict>,
}

pub fn judge(function: SsaFunction<'_>, facts: &dyn ValueFacts) -> Verdicts {
    let forest = function.flow.loops();
    let mut inner_first: Vec<LoopId> = forest.iter().collect();
    inner_first.sort_by_key(|&id| std::cmp::Reverse(forest.depth(id)));
    let mut loops = vec![Verdict::unknown(Blocker::NestTooDeep); inner_first.len()];
    let mut trends = Trends::default();
    let mut budget = MOST_BLOCK_VISITS;
    for id in inner_first {
        budget = budget.saturating_sub(forest.blocks(id).len());
        if budget == 0 {
            break;
        }
        loops[id.as_u32() as usize] = judge_loop(&LiveLoop::new(function, facts, id), &mut trends);
    }
    let cycles =
        forest.irreducible_cycles().iter().map(|cycle| judge_cycle(function, facts, cycle));
    Verdicts { loops, cycles: cycles.collect() }
}

fn judge_loop(subject: &LiveLoop<'_>, trends: &mut Trends) -> Verdict {
    if !subject.facts.is_reached(subject.header) {
        return Verdict { max_trips: Some(IBig::ZERO), ..Verdict::ends(Proof::NeverEntered) };
    }
    if subject.latches.is_empty() {
        let trips = Some(TripCount::Constant(IBig::ONE));
        return Verdict { trips, max_trips: Some(IBig::ONE), ..Verdict::ends(Proof::NoBackEdge) };
    }
    let mut ranking = Ranking::new(subject, trends);
    let verdict = endless::by_ranges(subject)
        .or_else(|| endless::by_congruence(subject))
        .or_else(|| counting::prove(subject).map(|it| with_exit_test(it, subject, &mut ranking)))
        .or_else(|| shrinking::prove(subject))
        .or_else(|| endless::by_invariants(subject, &mut ranking))
        .or_else(|| ranking.prove())
        .unwrap_or_else(|| blockers::find(subject));
    let found = ranking.trends_for_outer_loop();
    trends.extend(found);
    verdict
}

/// A counter that would end the loop even after wrapping may have flags that keep it from that.
fn with_exit_test(
    mut verdict: Verdict,
    subject: &LiveLoop<'_>,
    ranking: &mut Ranking<'_, '_>,
) -> Verdict {
    if verdict.exit_test.is_none() && subject.exits.len() == 1 {
        verdict.exit_test = ranking.prove().and_then(|ranked| ranked.exit_test);
    }
    verdict
}

fn judge_cycle(
    function: SsaFunction<'_>,
    facts: &dyn ValueFacts,
    cycle: &IrreducibleCycle,
) -> Verdict {
    let cfg = &function.flow.cfg;
    let blocks: FxHashSet<BlockId> = cycle.blocks(function.flow.loops()).collect();
    let edges = blocks.iter().flat_map(|&block| cfg.edges_from(block));
    let live: Vec<Edge> = edges.filter(|&edge| facts.is_live(edge)).collect();
    let goes_round = live.iter().any(|&edge| blocks.contains(&edge.to) && cfg.is_retreating(edge));
    let verdict = if !goes_round {
        Verdict::ends(Proof::CycleIsCut)
    } else if live.iter().all(|edge| blocks.contains(&edge.to)) {
        Verdict::endless(EndlessProof::DeadCycleExits)
    } else {
        Verdict::unknown(Blocker::Irreducible)
    };
    Verdict { is_irreducible: true, ..verdict }
}
