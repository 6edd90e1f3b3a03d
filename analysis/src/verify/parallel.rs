//! Words the faults of PIR and Tapir regions as `parallel-region` errors.

use crate::diagnostic::{Code, Finding, Place};
use crate::flow::{Cfg, Fault, FaultKind, Flow, ParallelRegion, ParallelRegions, TaskKind};
use crate::ir::{BlockId, Body};

pub(super) fn check(body: &Body, flow: &Flow) -> Vec<Finding> {
    if body.has_unknown_edges {
        return Vec::new();
    }
    let regions = flow.parallel_regions(body);
    regions.faults().iter().filter_map(|fault| describe(body, &flow.cfg, regions, fault)).collect()
}

fn describe(body: &Body, cfg: &Cfg, regions: &ParallelRegions, fault: &Fault) -> Option<Finding> {
    let last = body.terminator(fault.block)?;
    let end = last.opcode;
    let Some(task) = fault.task else {
        let message = format!("this `{end}` has no task to end: no `fork` or `detach` leads to it");
        return Some(Finding::new(Code::ParallelRegion, last.opcode_span, message));
    };

    let region = &regions[task.region];
    let opening = body.terminator(region.fork)?;
    let fork = opening.opcode;
    let (here, continuation) = (label(body, fault.block), label(body, region.continuation));
    let (task_name, proper_end) = task_words(body, region, task.kind);
    let message = match fault.kind {
        FaultKind::SharedBlock => format!(
            "`{here}` is in two tasks: {task_name} runs into it before it ends with `{proper_end}`"
        ),
        FaultKind::EndNotDominated => format!(
            "this `{end}` can be reached without the `{fork}` in `{}`{}",
            label(body, region.fork),
            bypass(body, cfg, fault.block, region.fork).unwrap_or_default(),
        ),
        FaultKind::LeavesFunction => format!(
            "this `{end}` leaves the function inside {task_name}; end the task with `{proper_end}` first"
        ),
        FaultKind::ReachesOwnFork => {
            format!("{task_name} runs back into its own `{fork}`; end it with `{proper_end}` first")
        }
        FaultKind::WrongEnd | FaultKind::StrayHalt => {
            format!("`{end}` cannot end {task_name}; use `{proper_end}`")
        }
        FaultKind::WrongContinuation => {
            format!("this `{end}` must name `{continuation}`, the continuation of its `{fork}`")
        }
        FaultKind::WrongSyncRegion => format!(
            "this `{end}` must name `{}`, the sync region of its `{fork}`",
            body.spell(region.sync_region?),
        ),
    };
    let span = match fault.kind {
        FaultKind::SharedBlock if !body[fault.block].name_span.is_empty() => {
            body[fault.block].name_span
        }
        FaultKind::WrongContinuation => last.labels.first()?.span,
        _ => last.opcode_span,
    };
    let mut finding = Finding::new(Code::ParallelRegion, span, message);
    finding.relate(Place::Here(opening.opcode_span), "the region opens here");
    Some(finding)
}

/// What to call a task, and the instruction that ends it.
fn task_words(body: &Body, region: &ParallelRegion, kind: TaskKind) -> (String, &'static str) {
    let (noun, start, end) = match (kind, region.sync_region) {
        (TaskKind::Forked, None) => ("forked task", region.forked, "halt"),
        (TaskKind::Forked, Some(_)) => ("detached task", region.forked, "reattach"),
        (TaskKind::Continuation, None) => ("continuation", region.continuation, "join"),
        (TaskKind::Continuation, Some(_)) => ("continuation", region.continuation, "sync"),
    };
    (format!("the {noun} `{}`", label(body, start)), end)
}

/// A way to `block` that avoids `fork`, unless it is too long to read.
fn bypass(body: &Body, cfg: &Cfg, block: BlockId, fork: BlockId) -> Option<String> {
    const LONGEST_SHOWN: usize = 8;
    let path = cfg.path_avoiding(block, fork).filter(|path| path.len() <= LONGEST_SHOWN)?;
    let labels: Vec<_> = path.into_iter().map(|step| label(body, step)).collect();
    Some(format!(", by `{}`", labels.join(" → ")))
}

fn label(body: &Body, block: BlockId) -> String {
    format!("%{}", body[block].name)
}
