//! Whether the iterations of each loop can run at the same time.
//!
//! Each judge in `JUDGES` knows one kind of evidence, and the first that has something to say about
//! a loop gives its verdict. A loop that claims nothing is judged by its dependences, in `plain`.

mod accesses;
mod annotated;
mod carried;
mod conflicts;
mod dependence;
mod domain;
mod extremum;
mod forking;
mod nest;
mod openmp;
mod overlap;
mod plain;
mod polynomial;
mod races;
mod space;
mod subscripts;
mod teams;
mod uniform;
mod witness;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use strum::Display;

pub use accesses::declared_scopes;
pub use annotated::{PARALLEL_ACCESSES, touches_memory};
pub use overlap::{Extent, OverlapCheck};
pub use plain::shared_variable;
pub use polynomial::{Polynomial, Unknown};
pub use subscripts::Base;

use crate::attributor::{Attributor, Context, Explanation, Exploration, Position, Status};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Finding;
use crate::flow::LoopId;
use crate::ir::{InstId, ItemId};
use crate::source::{Revision, Span};
use crate::verify::Verified;

const NAME: &str = "Parallelism";

const JUDGES: &[fn(&Context<'_>, LoopId) -> Option<Verdict>] =
    &[forking::judge, openmp::judge, annotated::judge];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Parallelism {
    /// A PIR or Tapir parallel loop, or an OpenMP work-sharing loop.
    Explicit,
    /// Its metadata declares every access free of dependences.
    Annotated,
    Independent,
    /// Independent, except for reductions.
    Reduction,
    /// A dependence between iterations was found.
    Dependent,
    #[default]
    Unknown,
}

/// One sentence, in parts that may each point at a place in the function.
type Reason = Vec<(String, Option<Span>)>;

/// Some words around the mention of an instruction.
fn say(context: &Context<'_>, before: &str, id: InstId, after: &str) -> Reason {
    let body = context.function.body;
    let mention = match body.callee(&body[id]) {
        Some(name) => format!("{before}the call of `@{name}`"),
        None => format!("{before}the `{}`", body[id].opcode),
    };
    vec![(mention, Some(body[id].opcode_span)), (after.to_owned(), None)]
}

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub parallelism: Parallelism,
    pub reason: Reason,
    pub finding: Option<Finding>,
    /// Whether it may change when only another function's use of this one does.
    leans_on_callers: bool,
}

fn claimed(context: &Context<'_>, id: LoopId) -> Option<Verdict> {
    JUDGES.iter().find_map(|judge| judge(context, id))
}

pub fn judge_loop(context: &Context<'_>, id: LoopId) -> Verdict {
    claimed(context, id).unwrap_or_else(|| plain::judge(context, id))
}

/// The verdict on each natural loop, by `LoopId`.
pub fn judge(context: &Context<'_>) -> Vec<Verdict> {
    context.function.flow.loops().iter().map(|id| judge_loop(context, id)).collect()
}

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let row = match position {
        Position::Block(block) => context
            .function
            .flow
            .loops()
            .headed_by(block)
            .map(|id| row(context, judge_loop(context, id))),
        Position::Instruction(id) => {
            forking::explain_fork(context, id).or_else(|| teams::explain_fork(context, id))
        }
        Position::Function => teams::explain_body(context),
        _ => None,
    };
    row.into_iter().collect()
}

fn row(context: &Context<'_>, verdict: Verdict) -> Explanation {
    let status =
        if verdict.parallelism == Parallelism::Unknown { Status::NotProven } else { Status::Known };
    let colon = if verdict.reason.is_empty() { "" } else { ": " };
    let lead = Explanation::new(NAME, status, format!("{}{colon}", verdict.parallelism));
    verdict.reason.into_iter().fold(lead, |row, (text, span)| {
        span.into_iter().fold(row.then(text), |row, span| row.at(context, span))
    })
}

/// The diagnostics about the loops of a module, kept for as long as what is known of each function.
pub struct LoopFindings {
    by_function: Vec<(ItemId, Revision, OfFunction)>,
}

#[derive(Clone, Default)]
struct OfFunction {
    findings: Arc<[Finding]>,
    lean_on_callers: bool,
}

impl LoopFindings {
    pub fn new(
        verified: &Verified,
        attributor: &Attributor,
        previous: Option<&LoopFindings>,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let earlier = previous.into_iter().flat_map(|previous| &previous.by_function);
        let kept: FxHashMap<Revision, &OfFunction> = earlier
            .filter(|(.., found)| !found.lean_on_callers)
            .map(|(_, revision, found)| (*revision, found))
            .collect();
        let has_loops = |&(item, _): &(ItemId, Revision)| {
            verified.flow(item).is_some_and(|(_, flow)| flow.loops().iter().len() > 0)
        };
        let functions: Vec<(ItemId, Revision)> = attributor.revisions().filter(has_loops).collect();
        let by_function = functions.into_par_iter().map(|(item, revision)| {
            cancel.check()?;
            let fresh = || {
                attributor.of(verified, item).map(|context| findings(&context)).unwrap_or_default()
            };
            Ok((item, revision, kept.get(&revision).map_or_else(fresh, |&found| found.clone())))
        });
        Ok(LoopFindings { by_function: by_function.collect::<Result<_, _>>()? })
    }

    pub fn iter(&self) -> impl Iterator<Item = (ItemId, &Finding)> {
        self.by_function
            .iter()
            .flat_map(|(item, _, found)| found.findings.iter().map(|finding| (*item, finding)))
    }
}

fn findings(context: &Context<'_>) -> OfFunction {
    let (forest, exploration) = (context.function.flow.loops(), context.get::<Exploration>());
    let live = forest
        .iter()
        .filter(|&id| !exploration.is_dead && exploration.is_block_live(forest.header(id)));
    let mut lean_on_callers = false;
    let finding = |id| {
        let Some(verdict) = claimed(context, id) else { return plain::finding(context, id) };
        lean_on_callers |= verdict.leans_on_callers;
        verdict.finding
    };
    OfFunction { findings: live.filter_map(finding).collect(), lean_on_callers }
}
