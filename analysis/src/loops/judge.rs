//! The order in which the proofs are tried.
//!
//! A loop is first tried for being endless, since that verdict wins over an argument from overflow.
//! Then come the proofs that it ends, cheapest first: a counter that cannot miss its exit
//! (`counting`), a value that shrinks to zero (`shrinking`), a ranking function (`ranking`), and an
//! access that would leave its object (`scanning`).

use dashu_int::IBig;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::evidence::{Blocker, EndlessProof, Proof, Termination, Verdict};
use super::live_loop::LiveLoop;
use super::ranking::{InnerLoops, Ranking};
use super::{blockers, counting, endless, scanning, shrinking};
use crate::cancel::{Cancel, Cancelled};
use crate::domains::ValueFacts;
use crate::evolution::ExitTest;
use crate::flow::{Edge, IrreducibleCycle, LoopId, SsaFunction};
use crate::ir::BlockId;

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

/// Whether the proofs that solve inequalities are tried, which take most of the time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    WithRanking,
    WithoutRanking,
}

pub fn judge(
    function: SsaFunction<'_>,
    facts: &dyn ValueFacts,
    effort: Effort,
    cancel: &Cancel,
) -> Result<Verdicts, Cancelled> {
    let forest = function.flow.loops();
    let inner_first = forest.iter().sorted_by_key(|&id| std::cmp::Reverse(forest.depth(id)));
    let mut loops = vec![Verdict::unknown(Blocker::NestTooDeep); inner_first.len()];
    let inner_loops = InnerLoops::new(function, facts);
    let mut budget = MOST_BLOCK_VISITS;
    for id in inner_first {
        cancel.check()?;
        budget = budget.saturating_sub(forest.blocks(id).len());
        if budget == 0 {
            break;
        }
        let subject = LiveLoop::new(function, facts, id);
        let mut ranking = Ranking::new(&subject, &inner_loops);
        let ranking = (effort == Effort::WithRanking).then_some(&mut ranking);
        loops[id.as_u32() as usize] = judge_loop(&subject, ranking);
    }
    let cycles =
        forest.irreducible_cycles().iter().map(|cycle| judge_cycle(function, facts, cycle));
    Ok(Verdicts { loops, cycles: cycles.collect() })
}

/// A proof that one loop ends, which also tries the ranking functions that are slow to check.
pub fn prove_thoroughly(
    function: SsaFunction<'_>,
    facts: &dyn ValueFacts,
    id: LoopId,
) -> Option<Verdict> {
    let (subject, inner_loops) =
        (LiveLoop::new(function, facts, id), InnerLoops::new(function, facts));
    let mut ranking = Ranking::new(&subject, &inner_loops);
    let verdict = judge_loop(&subject, Some(&mut ranking));
    match verdict.termination {
        Termination::NeverEndless => Some(verdict),
        Termination::AlwaysEndless => None,
        Termination::Unknown => ranking.prove_by_cases().or_else(|| ranking.prove_in_phases()),
    }
}

/// The exit test of a loop whose counter is kept from wrapping only by flags such as `nsw`. The
/// counting proof ignores flags, so it finds no exit test there even if it shows that the loop ends.
pub fn exit_test_by_flags(
    function: SsaFunction<'_>,
    facts: &dyn ValueFacts,
    id: LoopId,
) -> Option<ExitTest> {
    let subject = LiveLoop::new(function, facts, id);
    if subject.exits.len() != 1 || subject.latches.is_empty() || !facts.is_reached(subject.header) {
        return None;
    }
    Ranking::new(&subject, &InnerLoops::new(function, facts)).prove()?.exit_test
}

fn judge_loop(subject: &LiveLoop<'_>, ranking: Option<&mut Ranking<'_, '_>>) -> Verdict {
    if !subject.facts.is_reached(subject.header) {
        return Verdict { max_trips: Some(IBig::ZERO), ..Verdict::ends(Proof::NeverEntered) };
    }
    if subject.latches.is_empty() {
        return Verdict::runs_once();
    }
    endless::by_ranges(subject)
        .or_else(|| endless::by_congruence(subject))
        .or_else(|| counting::prove(subject))
        .or_else(|| shrinking::prove(subject))
        .or_else(|| {
            let ranking = ranking?;
            endless::by_invariants(subject, ranking).or_else(|| ranking.prove())
        })
        .or_else(|| scanning::prove(subject))
        .unwrap_or_else(|| blockers::find(subject))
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
