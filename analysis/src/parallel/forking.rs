//! The loops of PIR and Tapir. One is a parallel loop of a region when
//!
//! 1. the fork is in the loop, and none of the region's joins is;
//! 2. nothing between the header and the fork has side effects; and
//! 3. nothing in the part of the continuation inside the loop has side effects, and that part
//!    holds no inner loop.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Parallelism, Verdict, races};
use crate::attributor::Context;
use crate::diagnostic::{Code, Finding, Place};
use crate::flow::{Edge, LoopId, ParallelRegion, Task, TaskKind};
use crate::ide::wording::{Explanation, Status};
use crate::ir::{BlockId, InstId, Opcode, Value};
use crate::semantics::is_lifetime_marker;
use crate::source::Span;

pub fn judge(context: &Context<'_>, id: LoopId) -> Option<Verdict> {
    let (body, flow) = (context.function.body, context.function.flow);
    let regions = Some(flow.parallel_regions(context.function.written))
        .filter(|regions| regions.is_reliable())?;
    let forks_here = |&&block: &&BlockId| {
        body.terminator(block)
            .is_some_and(|last| matches!(last.opcode, Opcode::Fork | Opcode::Detach))
    };
    let forks = flow.loops().own_blocks(id).iter().filter(forks_here);
    let first = *forks.min_by_key(|&&block| flow.cfg.rpo_index(block))?;
    let (handle, region) = regions.iter().find(|(_, region)| region.fork == first)?;
    let fork = body.terminator(region.fork)?;
    let Some((span, fault)) = broken_rule(context, id, region) else {
        let reason = format!(
            "each iteration's `{}` starts a task, and none is waited for until the loop is over",
            fork.opcode
        );
        let finding = Finding::new(
            Code::ParallelLoop,
            body.label_span(flow.loops().header(id)),
            format!("this is a parallel loop: {reason}"),
        );
        let verdict = Verdict {
            parallelism: Parallelism::Explicit,
            reason: vec![(reason, Some(fork.opcode_span))],
            finding: Some(finding),
            ..Verdict::default()
        };
        let task = Task { region: handle, kind: TaskKind::Forked };
        return Some(races::check(context, id, verdict, |access| {
            regions.task_contains(task, body[access.id].block)
        }));
    };
    let header = body.spell(Value::Block(flow.loops().header(id)));
    let mut finding = Finding::new(
        Code::ParallelLoop,
        span,
        format!("`{header}` forks, but is not a parallel loop: {fault}"),
    );
    finding.relate(Place::Here(fork.opcode_span), format!("the `{}`", fork.opcode));
    Some(Verdict {
        reason: vec![(format!("it forks, but {fault}"), Some(span))],
        finding: Some(finding),
        ..Verdict::default()
    })
}

fn broken_rule(
    context: &Context<'_>,
    id: LoopId,
    region: &ParallelRegion,
) -> Option<(Span, String)> {
    let (body, flow) = (context.function.body, context.function.flow);
    let (forest, cfg) = (flow.loops(), &flow.cfg);
    let header = forest.header(id);
    if let Some(join) = region
        .joins
        .iter()
        .find(|&&join| forest.contains(id, join))
        .and_then(|&join| body.terminator(join))
    {
        return Some((
            join.opcode_span,
            format!("the `{}` in it waits for each task before the next starts", join.opcode),
        ));
    }
    let effect_in = |blocks: &[BlockId], place: &str| {
        let mut instructions = blocks.iter().flat_map(|&block| &body[block].instructions);
        let culprit = &body[*instructions.find(|&&inner| {
            Some(inner) != body.last(region.fork) && has_side_effects(context, inner)
        })?];
        Some((culprit.opcode_span, format!("the `{}` {place} has side effects", culprit.opcode)))
    };
    let before = reach(
        region.fork,
        |block| if block == header { &[] } else { cfg.predecessors(block) },
        |block| forest.contains(id, block),
    );
    let is_in_rest = |block| block != header && forest.contains(id, block);
    let after = reach(region.continuation, |block| cfg.successors(block), is_in_rest);
    let starts_cycle = |&&block: &&BlockId| {
        cfg.predecessors(block).iter().any(|&from| cfg.is_retreating(Edge { from, to: block }))
    };
    let inner_loop = || {
        after.iter().find(starts_cycle).map(|&block| {
            (body.label_span(block), "its continuation holds an inner loop".to_owned())
        })
    };
    effect_in(&before, "before the fork")
        .or_else(inner_loop)
        .or_else(|| effect_in(&after, "in its continuation"))
}

/// The allowed blocks that can be reached from `start`, in text order.
fn reach<'a>(
    start: BlockId,
    next: impl Fn(BlockId) -> &'a [BlockId],
    is_allowed: impl Fn(BlockId) -> bool,
) -> Vec<BlockId> {
    let mut seen = FxHashSet::default();
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        if is_allowed(block) && seen.insert(block) {
            pending.extend(next(block));
        }
    }
    seen.into_iter().sorted().collect()
}

fn has_side_effects(context: &Context<'_>, id: InstId) -> bool {
    let body = context.function.body;
    let is_marker = |name: &str| {
        ["llvm.dbg.", "llvm.syncregion.", "llvm.taskframe.create"]
            .iter()
            .any(|family| name.starts_with(family))
    };
    match body[id].opcode {
        Opcode::Br | Opcode::Switch => false,
        _ if is_lifetime_marker(body, &body[id])
            || body.callee(&body[id]).is_some_and(|name| is_marker(name.as_str())) =>
        {
            false
        }
        _ => !context.is_effect_free(id),
    }
}

/// For a `fork` or `detach`, its tasks and where they end.
pub fn explain_fork(context: &Context<'_>, id: InstId) -> Option<Explanation> {
    const MOST_NAMED: usize = 8;
    let body = context.function.written;
    let regions = Some(context.function.flow.parallel_regions(body))
        .filter(|regions| regions.is_reliable())?;
    let (handle, region) = regions.iter().find(|(_, region)| body.last(region.fork) == Some(id))?;
    let blocks = |kind| {
        let all = regions.blocks(Task { region: handle, kind });
        let named = all
            .iter()
            .sorted()
            .take(MOST_NAMED)
            .map(|&block| format!("`{}`", body.spell(Value::Block(block))))
            .join(", ");
        match all.len() {
            0 => "no block of its own".to_owned(),
            1..=MOST_NAMED => named,
            count => format!("{named} and {} more", count - MOST_NAMED),
        }
    };
    let with_ends = |row: Explanation, ends: &[BlockId]| {
        let ends =
            ends.iter().filter_map(|&block| body.terminator(block)).take(MOST_NAMED).enumerate();
        ends.fold(row, |row, (index, end)| {
            row.then(format!("{} `{}`", if index == 0 { ", up to" } else { " or" }, end.opcode))
                .at(context, end.opcode_span)
        })
    };
    let row = with_ends(
        Explanation::new(
            "Parallel region",
            Status::Known,
            format!("the task runs {}", blocks(TaskKind::Forked)),
        ),
        &region.halts,
    );
    let frames = regions.frames(body, &context.function.flow.cfg);
    let row = match frames.iter().find(|frame| frame.spawn == Some(handle)) {
        Some(frame) => row
            .then(format!(", in the frame `{}`", body.spell(frame.create.into())))
            .at(context, body[frame.create].anchor()),
        None => row,
    };
    Some(with_ends(
        row.then(format!("; the continuation runs {}", blocks(TaskKind::Continuation))),
        &region.joins,
    ))
}
