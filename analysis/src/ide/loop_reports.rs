//! Each loop of a file with its verdicts in words, and its place in the source.

use super::snapshot::Unit;
use super::{Snapshot, SourceFrame, debug_info, wording};
use crate::attributor::{Attributor, Exploration};
use crate::cancel::{Cancel, Cancelled};
use crate::ir::ItemId;
use crate::loops::Termination;
use crate::parallel::{self, Parallelism};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoopReport {
    /// Both as `facts` names them. The header of an irreducible cycle is its first entry.
    pub function: String,
    pub header: String,
    /// Where the header starts.
    pub offset: usize,
    pub source: Option<SourceFrame>,
    pub depth: u32,
    pub termination: Termination,
    /// Why that is so, or what blocks a verdict. Backticks enclose code.
    pub termination_reason: String,
    /// How often the header runs for each entry, as a number or an expression.
    pub trips: Option<String>,
    /// A bound on that, in decimal, unless it is only the counter's width.
    pub max_trips: Option<String>,
    pub parallelism: Parallelism,
    pub parallelism_reason: String,
    /// Whether it can be vectorised, and how wide or why not. An irreducible cycle has none.
    pub vectorization: Option<String>,
    /// A sentence about a run-time check that may leave it.
    pub check: Option<String>,
}

impl Snapshot {
    /// The loops and irreducible cycles that may be entered, in file order.
    pub fn loop_reports(&self, cancel: &Cancel) -> Result<Vec<LoopReport>, Cancelled> {
        let mut reports = self.of_each_function(cancel, of_function)?;
        reports.sort_by_key(|report| report.offset);
        Ok(reports)
    }
}

fn of_function(unit: &Unit, attributor: &Attributor, item: ItemId) -> Option<Vec<LoopReport>> {
    let module = unit.module();
    let context = attributor.of(&unit.verified, item)?;
    let name = module.item(item).symbol()?.as_global()?;
    let (body, flow) = (context.function.written, context.function.flow);
    let forest = flow.loops();
    let parallel = parallel::judge(&context);
    let live = context.judge_loops(|header| context.get::<Exploration>().is_block_live(header));
    let reports = live.map(|judged| {
        let (header, verdict) = (judged.header, judged.verdict());
        let id = forest.headed_by(header);
        let parallel = id.and_then(|id| parallel.get(id.as_u32() as usize));
        let start = id.and_then(|id| debug_info::start_of_loop(module, body, flow, id));
        let around = forest.innermost(header).map_or(0, |around| forest.depth(around));
        LoopReport {
            function: name.plain(),
            header: body[header].name.plain(),
            offset: body[header].span.in_file(module.range_of(item).start).start,
            source: start.and_then(|location| debug_info::preferred_frame(module, location)),
            depth: around + u32::from(id.is_none()),
            termination: verdict.termination,
            termination_reason: wording::loops::termination(&context, &judged)
                .into_reason(&context),
            trips: verdict
                .trips
                .as_ref()
                .map(|trips| wording::formulas::trip_count(judged.body(), trips)),
            max_trips: verdict
                .max_trips
                .as_ref()
                .map(ToString::to_string)
                .filter(|most| wording::loops::is_telling_bound(most)),
            parallelism: parallel.map(|verdict| verdict.parallelism()).unwrap_or_default(),
            parallelism_reason: match parallel {
                Some(verdict) => wording::parallel::row(&context, verdict).into_reason(&context),
                None => "it is an irreducible cycle".to_owned(),
            },
            vectorization: id.zip(parallel).map(|(id, verdict)| {
                wording::parallel::vectorization(&context, id, verdict).into_sentence(&context)
            }),
            check: wording::checks::in_loop(&context, header).map(|row| row.into_reason(&context)),
        }
    });
    Some(reports.collect())
}
