//! Whether each loop ends, and how often it runs.
//!
//! A loop is first tried for being endless, since that verdict wins over an argument from overflow.
//! Then come the proofs that it ends, cheapest first: a counter that cannot miss its exit
//! (`counting`), a value that shrinks to zero (`shrinking`), and a ranking function (`ranking`).
//! No proof leans on `mustprogress`.

mod congruence;
mod counting;
mod doubts;
mod encoding;
mod endless;
mod invariants;
mod linear;
mod live_loop;
mod poison;
mod ranking;
mod recurrence;
mod shrinking;

use dashu_int::IBig;
use rustc_hash::FxHashMap;
use strum::Display;

pub use counting::ExitTest;

pub use linear::{Linear, Maximum, System};
pub use recurrence::{Recurrence, Recurrences, Sum};

use crate::domains::ValueFacts;
use crate::flow::{Edge, IrreducibleCycle, LoopId, SsaFunction};
use crate::ir::{BlockId, InstId};
use live_loop::LiveLoop;

/// The blocks that the proofs for one function may look at, in all. A nest looks at its inner
/// blocks once for each level, so this bounds the time that an absurdly deep one takes.
const MOST_BLOCK_VISITS: usize = 2_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Termination {
    /// Each time the loop is entered, its own back edges are taken finitely often.
    NeverEndless,
    /// Once the loop is entered, no exit edge can be taken.
    AlwaysEndless,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    pub termination: Termination,
    /// The argument, or what stands in the way of one.
    pub reason: String,
    /// The branch that the reason is about.
    pub decided_at: Option<InstId>,
    /// The flags without which the proof fails.
    pub leans_on: Vec<(InstId, &'static str)>,
    /// How often the header runs for each entry: exactly, as a formula, and at most.
    pub trips: Option<String>,
    pub max_trips: Option<IBig>,
    /// The one test that decides how often it runs, if that can be computed beforehand.
    pub exit_test: Option<ExitTest>,
    /// The live exits of an endless loop.
    pub never_taken: Vec<Edge>,
    pub is_irreducible: bool,
}

impl Verdict {
    /// Whether the header runs exactly `max_trips` times.
    pub fn has_constant_trips(&self) -> bool {
        self.trips.is_some() && self.trips == self.max_trips.as_ref().map(IBig::to_string)
    }

    fn new(termination: Termination, reason: impl Into<String>) -> Verdict {
        Verdict { termination, reason: reason.into(), ..Verdict::default() }
    }
}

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
    let mut loops = vec![Verdict::default(); inner_first.len()];
    let mut trends = FxHashMap::default();
    let mut budget = MOST_BLOCK_VISITS;
    for id in inner_first {
        budget = budget.saturating_sub(forest.blocks(id).len());
        loops[id.as_u32() as usize] = match budget {
            0 => Verdict::new(
                Termination::Unknown,
                "the function's loops nest too deeply to be examined",
            ),
            _ => judge_loop(&LiveLoop::new(function, facts, id), &mut trends),
        };
    }
    let cycles =
        forest.irreducible_cycles().iter().map(|cycle| judge_cycle(function, facts, cycle));
    Verdicts { loops, cycles: cycles.collect() }
}

fn judge_loop(subject: &LiveLoop<'_>, trends: &mut ranking::Trends) -> Verdict {
    if !subject.facts.is_reached(subject.header) {
        return Verdict {
            max_trips: Some(IBig::ZERO),
            ..Verdict::new(Termination::NeverEndless, "it is never entered")
        };
    } else if subject.latches.is_empty() {
        let reason = "no back edge can be taken";
        return Verdict {
            trips: Some("1".into()),
            max_trips: Some(IBig::ONE),
            ..Verdict::new(Termination::NeverEndless, reason)
        };
    }
    let mut ranking = ranking::Ranking::new(subject, trends);
    let verdict = endless::by_ranges(subject)
        .or_else(|| endless::by_congruence(subject))
        .or_else(|| counting::prove(subject).map(|it| with_exit_test(it, subject, &mut ranking)))
        .or_else(|| shrinking::prove(subject))
        .or_else(|| endless::by_invariants(subject, &mut ranking))
        .or_else(|| ranking.prove())
        .unwrap_or_else(|| doubts::explain(subject));
    let found = ranking.trends_for_outer_loop();
    trends.extend(found);
    verdict
}

/// A counter that would end the loop even after wrapping may have flags that keep it from that.
fn with_exit_test(
    mut verdict: Verdict,
    subject: &LiveLoop<'_>,
    ranking: &mut ranking::Ranking<'_, '_>,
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
    let blocks: rustc_hash::FxHashSet<BlockId> = cycle.blocks(function.flow.loops()).collect();
    let edges = || {
        blocks
            .iter()
            .flat_map(|&block| function.flow.cfg.edges_from(block))
            .filter(|&edge| facts.is_live(edge))
    };
    let goes_round =
        edges().any(|edge| blocks.contains(&edge.to) && function.flow.cfg.is_retreating(edge));
    let verdict = match (goes_round, edges().all(|edge| blocks.contains(&edge.to))) {
        (false, _) => Verdict::new(
            Termination::NeverEndless,
            "control cannot get round this irreducible cycle",
        ),
        (true, true) => Verdict::new(
            Termination::AlwaysEndless,
            "no exit of this irreducible cycle can be taken",
        ),
        (true, false) => Verdict::new(
            Termination::Unknown,
            "it is an irreducible cycle: with several entries, it has no one header to count at",
        ),
    };
    Verdict { is_irreducible: true, ..verdict }
}
