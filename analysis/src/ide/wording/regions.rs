//! Who runs a parallel region: the tasks of a `fork` or `detach`, and OpenMP's threads and teams.

use itertools::Itertools;

use super::explanation::{Explanation, Status};
use super::formulas::name;
use crate::attributor::Context;
use crate::flow::{Task, TaskKind};
use crate::ir::{BlockId, Body, InstId, Value};
use crate::parallel::{Fork, Level, fork_of};

const NAME: &str = "Parallel region";
const MOST_NAMED: usize = 8;

fn runner(level: Level) -> &'static str {
    match level {
        Level::Threads => "each thread of a team",
        Level::Teams => "one thread of each team",
    }
}

/// For a function that OpenMP's runtime is asked to run, the call that asks.
pub fn as_body(context: &Context<'_>) -> Option<Explanation> {
    let (item, call, level) = fork_of(context)?;
    let caller = context.of(context.function.module.entity(item).function()?.global.name)?;
    let text = format!(
        "it is the body of an OpenMP region: {} runs it, started by `@{}` in `@{}`",
        runner(level),
        caller.function.written.callee(call)?,
        caller.name()
    );
    Some(Explanation::new(NAME, Status::Known, text).at(&caller, call.opcode_span))
}

/// For a call that starts an OpenMP region, its body.
pub fn started_by(context: &Context<'_>, id: InstId) -> Option<Explanation> {
    let written = context.function.written;
    let Fork { body, level } = Fork::of(written, written.instructions.get(id)?)?;
    let text = format!("{} runs `@{body}`, and the call waits for them all", runner(level));
    Some(Explanation::new(NAME, Status::Known, text))
}

/// For a `fork` or `detach`, its tasks and where they end.
pub fn tasks_of(context: &Context<'_>, id: InstId) -> Option<Explanation> {
    let (body, flow) = (context.function.written, context.function.flow);
    let regions = flow.parallel_regions(body);
    if !regions.is_reliable() {
        return None;
    }
    let (handle, region) = regions.iter().find(|(_, region)| body.last(region.fork) == Some(id))?;
    let blocks = |kind| listed(body, regions.blocks(Task { region: handle, kind }));
    let mut row = Explanation::new(
        NAME,
        Status::Known,
        format!("the task runs {}", blocks(TaskKind::Forked)),
    );
    row = with_ends(context, row, &region.halts);
    if let Some(frame) =
        regions.frames(body, &flow.cfg).iter().find(|frame| frame.spawn == Some(handle))
    {
        row = row
            .then(format!(", in the frame {}", name(body, frame.create)))
            .at(context, body[frame.create].anchor());
    }
    row = row.then(format!("; the continuation runs {}", blocks(TaskKind::Continuation)));
    Some(with_ends(context, row, &region.joins))
}

fn listed(body: &Body, blocks: &[BlockId]) -> String {
    let first = blocks.iter().sorted().take(MOST_NAMED);
    let named = first.map(|&block| name(body, Value::Block(block))).join(", ");
    match blocks.len() {
        0 => "no block of its own".to_owned(),
        1..=MOST_NAMED => named,
        count => format!("{named} and {} more", count - MOST_NAMED),
    }
}

fn with_ends(context: &Context<'_>, mut row: Explanation, ends: &[BlockId]) -> Explanation {
    let ends = ends.iter().filter_map(|&block| context.function.written.terminator(block));
    for (index, end) in ends.take(MOST_NAMED).enumerate() {
        let lead = if index == 0 { ", up to" } else { " or" };
        row = row.then(format!("{lead} `{}`", end.opcode)).at(context, end.opcode_span);
    }
    row
}
