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

use strum::Display;

pub use accesses::declared_scopes;
pub use annotated::{PARALLEL_ACCESSES, touches_memory};
pub use overlap::{Extent, OverlapCheck};
pub use plain::shared_variable;
pub use polynomial::{Polynomial, Unknown};
pub use subscripts::Base;

use crate::attributor::Context;
use crate::ide::wording::{Explanation, Position, Status};

use crate::diagnostic::Finding;
use crate::flow::LoopId;
use crate::ir::InstId;
use crate::source::Span;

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

/// The diagnostic about a loop, and whether it may change when only a caller does.
pub fn finding(context: &Context<'_>, id: LoopId) -> (Option<Finding>, bool) {
    match claimed(context, id) {
        Some(verdict) => (verdict.finding, verdict.leans_on_callers),
        None => (plain::finding(context, id), false),
    }
}
