//! The loops of PIR and Tapir. One is a parallel loop of a region when
//!
//! 1. the fork is in the loop, and none of the region's joins is;
//! 2. nothing between the header and the fork has side effects; and
//! 3. nothing in the part of the continuation inside the loop has side effects, and that part
//!    holds no inner loop.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::evidence::{Blocker, BrokenRule, Evidence, Verdict};
use super::runtime::Level;
use super::{races, teams};
use crate::alias::Location;
use crate::attributor::Context;
use crate::domains::Object;
use crate::flow::{Edge, LoopId, ParallelRegion, Task, TaskKind};
use crate::ir::{BlockId, InstId, Opcode};
use crate::semantics::{IntrinsicId, Tapir};

pub fn judge(context: &Context<'_>, id: LoopId) -> Option<Verdict> {
    let (body, flow) = (context.function.body, context.function.flow);
    let regions = flow.parallel_regions(context.function.written);
    if !regions.is_reliable() {
        return None;
    }
    let forks_here = |&&block: &&BlockId| {
        body.terminator(block)
            .is_some_and(|last| matches!(last.opcode, Opcode::Fork | Opcode::Detach))
    };
    let forks = flow.loops().own_blocks(id).iter().filter(forks_here);
    let first = *forks.min_by_key(|&&block| flow.cfg.rpo_index(block))?;
    let (handle, region) = regions.iter().find(|(_, region)| region.fork == first)?;
    let fork = body.last(region.fork)?;
    if let Some(rule) = broken_rule(context, id, region) {
        return Some(Evidence::Blocked(Blocker::Forks(fork, rule)).into());
    }
    let task = Task { region: handle, kind: TaskKind::Forked };
    let is_shared = |access: &Location| {
        regions.task_contains(task, body[access.id].block) && !is_per_thread(context, access)
    };
    Some(Verdict { race: races::find(context, id, is_shared), ..Evidence::Forks(fork).into() })
}

/// Two tasks may run on two threads, each with its own copy of a `thread_local` variable.
fn is_per_thread(context: &Context<'_>, access: &Location) -> bool {
    access.objects.iter().any(|&object| {
        matches!(object, Object::Global(_)) && !teams::is_shared(context, Level::Threads, object)
    })
}

fn broken_rule(context: &Context<'_>, id: LoopId, region: &ParallelRegion) -> Option<BrokenRule> {
    let (body, flow) = (context.function.body, context.function.flow);
    let (forest, cfg) = (flow.loops(), &flow.cfg);
    let header = forest.header(id);
    if let Some(&join) = region.joins.iter().find(|&&join| forest.contains(id, join)) {
        return body.last(join).map(BrokenRule::JoinInside);
    }
    let effect_in = |blocks: &[BlockId]| {
        let mut instructions = blocks.iter().flat_map(|&block| &body[block].instructions).copied();
        instructions.find(|&inner| {
            Some(inner) != body.last(region.fork) && has_side_effects(context, inner)
        })
    };

    let towards_header = |block| if block == header { &[] } else { cfg.predecessors(block) };
    let before = reach(region.fork, towards_header, |block| forest.contains(id, block));
    if let Some(culprit) = effect_in(&before) {
        return Some(BrokenRule::EffectBeforeFork(culprit));
    }

    let is_in_rest = |block| block != header && forest.contains(id, block);
    let after = reach(region.continuation, |block| cfg.successors(block), is_in_rest);
    let starts_cycle = |&&to: &&BlockId| {
        cfg.predecessors(to).iter().any(|&from| cfg.is_retreating(Edge { from, to }))
    };
    if let Some(&inner) = after.iter().find(starts_cycle) {
        return Some(BrokenRule::LoopInContinuation(inner));
    }
    effect_in(&after).map(BrokenRule::EffectInContinuation)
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
    let is_marker = matches!(
        IntrinsicId::of(body, &body[id]),
        Some(
            IntrinsicId::LifetimeStart
                | IntrinsicId::LifetimeEnd
                | IntrinsicId::DebugInfo
                | IntrinsicId::Tapir(Tapir::SyncRegionStart | Tapir::FrameCreate)
        )
    );
    !is_marker
        && !matches!(body[id].opcode, Opcode::Br | Opcode::Switch)
        && !context.is_effect_free(id)
}
