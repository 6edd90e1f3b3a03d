//! Each run-time check of a file with its verdict in words, and its place in the source.

use super::snapshot::Unit;
use super::{Snapshot, SourceFrame, debug_info, wording};
use crate::attributor::{Attributor, Check, CheckVerdict};
use crate::cancel::{Cancel, Cancelled};
use crate::ir::ItemId;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckReport {
    /// As `facts` names them.
    pub function: String,
    pub failure: String,
    /// Where the branch starts.
    pub offset: usize,
    pub source: Option<SourceFrame>,
    /// How many loops it is in.
    pub depth: u32,
    pub verdict: CheckVerdict,
    /// Backticks enclose code.
    pub reason: String,
}

impl Snapshot {
    /// In file order.
    pub fn check_reports(&self, cancel: &Cancel) -> Result<Vec<CheckReport>, Cancelled> {
        self.of_each_function(cancel, of_function)
    }
}

fn of_function(unit: &Unit, attributor: &Attributor, item: ItemId) -> Option<Vec<CheckReport>> {
    let module = unit.module();
    let context = attributor.of(&unit.verified, item)?;
    let name = module.item(item).symbol()?.as_global()?;
    let (body, forest) = (context.function.written, context.function.flow.loops());
    let checks = body.blocks.keys().filter_map(|block| Check::ending(body, block));
    let mut checks = checks.peekable();
    checks.peek()?;
    let memory = context.memory_dependence();
    let values = context.values(&memory);
    let reports = checks.map(|check| {
        let branch = &body[check.branch];
        let (verdict, row) = wording::checks::judge(&context, &values, &check);
        CheckReport {
            function: name.plain(),
            failure: check.failure.plain(),
            offset: branch.span.in_file(module.range_of(item).start).start,
            source: debug_info::place_of(module, branch),
            depth: forest.innermost(branch.block).map_or(0, |around| forest.depth(around)),
            verdict,
            reason: row.into_reason(&context),
        }
    });
    let mut reports: Vec<CheckReport> = reports.collect();
    reports.sort_by_key(|report| report.offset);
    Some(reports)
}
