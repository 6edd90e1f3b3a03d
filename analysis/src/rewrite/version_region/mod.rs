//! `version-region`: copies a single-entry single-exit region, and lets a guard choose between the
//! copy and the original.
//!
//! ```text
//!                      version.guard:
//!                        br i1 %version.safe, label %loop.copy, label %loop
//! loop: …        ->    loop.copy: …
//!                      loop: …
//!                      version.exit:
//!                        %sum.merged = phi i32 [ %sum, %loop ], [ %sum.copy, %loop.copy ]
//! ```
//!
//! For a loop that is independent unless pointers overlap, the guard checks that and the copy is
//! marked parallel. Elsewhere it is `true`, for the user to fill in.

mod guard;
mod layout;
mod scopes;
mod writer;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::copy::FreshNames;
use super::loop_metadata::{LoopMetadata, shares_a_latch};
use super::{Edits, Offer, Refusal, Request};
use crate::attributor::Context;
use crate::flow::{Edge, LoopId, Region};
use crate::ir::{Attr, BlockId, Flags, InstId, Opcode, Operand, Type};
use crate::parallel::OverlapCheck;
use crate::source::Span;

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some(((_, span), context)) = request.place().zip(request.functions().next()) else {
        return Vec::new();
    };
    let is_on_label =
        |&block: &BlockId| context.function.written.label_span(block).touches(span.start);
    let plan = block_at(&context, span)
        .filter(is_on_label)
        .and_then(|block| Plan::at(&context, block).ok());
    let title = |plan: Plan| match plan.check {
        Some(_) => "Version this loop, with a parallel copy for pointers that do not overlap",
        None => "Copy this region behind a guard",
    };
    plan.map(|plan| Offer::new(title(plan), request.scope)).into_iter().collect()
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let (mut edits, mut metadata) = (Edits::default(), LoopMetadata::new(request.module()));
    for context in request.functions() {
        request.cancel.check()?;
        let plans = match request.place() {
            Some((_, span)) => {
                let plan = block_at(&context, span).map(|block| Plan::at(&context, block));
                plan.transpose()
                    .map_err(|why| Refusal::Because(why.to_owned()))?
                    .into_iter()
                    .collect()
            }
            None => checked_loops(&context),
        };
        if !plans.is_empty() {
            let mut names = FreshNames::beside(context.function.written);
            let mut own = edits.of(request.module(), context.function.item);
            let write = |plan| writer::write(&context, plan, &mut names, &mut metadata, &mut own);
            let trees = plans.iter().map(write).collect_vec();
            edits.dominators.extend(trees.into_iter().exactly_one().map(|it| (context.name(), it)));
        }
    }
    metadata.finish(&mut edits);
    Ok(edits)
}

fn block_at(context: &Context<'_>, place: Span) -> Option<BlockId> {
    let mut blocks = context.function.written.blocks.iter();
    blocks
        .find(|(_, block)| place.start <= block.span.end && block.span.start <= place.end)
        .map(|found| found.0)
}

/// The loops that a check makes independent, outermost first. One that touches another, or reads
/// its results, is left out.
fn checked_loops(context: &Context<'_>) -> Vec<Plan> {
    let (body, forest) = (context.function.written, context.function.flow.loops());
    let mut plans = Vec::new();
    let [mut rewritten, mut linked, mut merging] = [(); 3].map(|()| FxHashSet::default());
    for id in forest.iter().sorted_by_key(|&id| forest.depth(id)) {
        let Some(check) = overlap_check(context, id) else { continue };
        let sources =
            check.1.inputs().filter_map(|input| Some(body.definition(input)?.block)).collect_vec();
        let Some(Ok(plan)) =
            region_of_loop(context, id).map(|region| Plan::new(context, region, Some(check)))
        else {
            continue;
        };
        let own = || plan.region.blocks.iter().copied();
        let users = || plan.leaving.iter().map(|(user, _)| &body[*user]);
        let links =
            users().map(|user| user.block).chain(sources).chain(plan.region.exit).collect_vec();
        let phis = users().filter(|user| user.opcode == Opcode::Phi);
        let merges = phis.map(|phi| phi.block).chain(plan.region.exit).collect_vec();
        if !own().any(|block| rewritten.contains(&block) || linked.contains(&block))
            && !links.iter().any(|block| rewritten.contains(block))
            && !merges.iter().any(|block| merging.contains(block))
        {
            rewritten.extend(own());
            linked.extend(links);
            merging.extend(merges);
            plans.push(plan);
        }
    }
    plans
}

fn overlap_check(context: &Context<'_>, id: LoopId) -> Option<(LoopId, OverlapCheck)> {
    OverlapCheck::of(context, id).filter(|_| !shares_a_latch(context, id)).map(|check| (id, check))
}

/// A loop as a region, unless it is left for several places.
fn region_of_loop(context: &Context<'_>, id: LoopId) -> Option<Region> {
    let (cfg, forest) = (&context.function.flow.cfg, context.function.flow.loops());
    let exits = forest.exiting_edges(id).into_iter().map(|edge| edge.to).unique();
    let blocks = forest.blocks(id).iter().copied().sorted_by_key(|&block| cfg.rpo_index(block));
    Some(Region {
        entry: forest.header(id),
        exit: exits.at_most_one().ok()?,
        blocks: blocks.collect(),
    })
}

struct Plan {
    region: Region,
    inside: FxHashSet<BlockId>,
    check: Option<(LoopId, OverlapCheck)>,
    /// The uses of the region's values that lie beyond its exit edges.
    leaving: Vec<(InstId, Operand)>,
}

impl Plan {
    /// The innermost loop around a block, or else the innermost region.
    fn at(context: &Context<'_>, block: BlockId) -> Result<Plan, &'static str> {
        let flow = context.function.flow;
        if let Some(id) = flow.loops().innermost(block)
            && let Some(region) = region_of_loop(context, id)
        {
            return Plan::new(context, region, overlap_check(context, id));
        }
        let region = Region::innermost(&flow.cfg, &flow.dominators, flow.post_dominators(), block);
        Plan::new(context, region.ok_or("this block is unreachable")?, None)
    }

    fn new(
        context: &Context<'_>,
        region: Region,
        check: Option<(LoopId, OverlapCheck)>,
    ) -> Result<Plan, &'static str> {
        let (body, cfg) = (context.function.written, &context.function.flow.cfg);
        let inside: FxHashSet<BlockId> = region.blocks.iter().copied().collect();
        let mut leaving = Vec::new();
        for (id, user) in body.instructions.iter() {
            for (index, operand) in user.operands.iter().enumerate() {
                let place =
                    if user.opcode == Opcode::Phi { user.labels[index].block } else { user.block };
                let is_ours = body
                    .definition(operand.value)
                    .is_some_and(|found| inside.contains(&found.block));
                if is_ours && !inside.contains(&place) && cfg.is_reachable(place) {
                    leaving.push((id, *operand));
                }
            }
        }
        let plan = Plan { region, inside, check, leaving };
        plan.obstacle(context).map_or(Ok(plan), Err)
    }

    fn obstacle(&self, context: &Context<'_>) -> Option<&'static str> {
        let (function, body) = (context.function, context.function.written);
        let is_pad =
            |block| body.instructions_of(block).any(|(_, found)| found.opcode.is_exception_pad());
        let mut ends = [self.region.entry].into_iter().chain(self.region.exit);
        let tasks = function.flow.parallel_regions(body);
        if context.has_address_taken_blocks() {
            return Some("a `blockaddress` names one of the function's blocks");
        } else if !body.use_list_orders.is_empty() {
            return Some("the function's `uselistorder` lines count every use");
        } else if ends.any(is_pad) {
            return Some("the region starts or ends at an exception pad");
        } else if self.leaving.iter().any(|(_, used)| used.ty == Type::TOKEN) {
            return Some("a token leaves the region");
        } else if tasks.iter().any(|(_, tasks)| tasks.continuation == self.region.entry) {
            return Some("the region starts where a task ends");
        }
        let mut instructions =
            self.region.blocks.iter().flat_map(|&block| body.instructions_of(block));
        instructions.find_map(|(_, instruction)| {
            let attributes =
                function.module.call_site(body, instruction).map(|site| site.attributes());
            let forbids = |word| attributes.as_ref().is_some_and(|found| found.may_have(word));
            match instruction.opcode {
                opcode if opcode.is_parallel() => Some("the region starts or ends a task"),
                Opcode::Alloca
                    if instruction.block == BlockId::ENTRY
                        || instruction.flags != Flags::empty() =>
                {
                    Some("the region holds an `alloca` that must stay where it is")
                }
                _ if forbids(Attr::NoDuplicate) => {
                    Some("the region has a call that may be `noduplicate`")
                }
                _ if forbids(Attr::Convergent) => Some("the region has a `convergent` call"),
                _ => None,
            }
        })
    }

    /// The edges into a block, from inside the region or from outside.
    fn edges_to(&self, context: &Context<'_>, to: BlockId, from_inside: bool) -> Vec<Edge> {
        let sources = context.function.flow.cfg.predecessors(to).iter();
        sources
            .filter(|from| self.inside.contains(from) == from_inside)
            .map(|&from| Edge { from, to })
            .collect()
    }
}
