//! Which region is versioned, and whether it can be.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::attributor::Context;
use crate::flow::{LoopId, Region};
use crate::ir::{Attr, BlockId, Flags, InstId, Opcode, Operand, Type};
use crate::parallel::OverlapCheck;
use crate::rewrite::loop_metadata::shares_a_latch;
use crate::rewrite::sizes;

/// The loops that a check makes independent, outermost first. One that touches another, or reads
/// its results, is left out.
pub fn checked_loops(context: &Context<'_>) -> Vec<Plan> {
    let (body, forest) = (context.function.written, context.function.flow.loops());
    let mut plans = Vec::new();
    // The blocks of the loops that are planned so far.
    let mut rewritten = FxHashSet::default();
    // The blocks that those loops' checks read from, that use their results, or that they exit to.
    let mut linked = FxHashSet::default();
    // The blocks whose phis will get other entries.
    let mut merging = FxHashSet::default();
    for id in forest.iter().sorted_by_key(|&id| forest.depth(id)) {
        let Some(check) = overlap_check(context, id) else { continue };
        let sources =
            check.1.inputs().filter_map(|input| Some(body.definition(input)?.block)).collect_vec();
        let Some(region) = region_of_loop(context, id) else { continue };
        let Ok(plan) = Plan::new(context, region, Some(check)) else { continue };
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
    if shares_a_latch(context, id) || rests_on_default_layout(context, id) {
        return None;
    }
    Some((id, OverlapCheck::of(context, id)?))
}

/// A check spells out the sizes and strides of the loop's accesses.
fn rests_on_default_layout(context: &Context<'_>, id: LoopId) -> bool {
    let (module, body) = (context.function.module, context.function.body);
    if module.states_layout() {
        return false;
    }
    let blocks = context.function.flow.loops().blocks(id).iter();
    let inside =
        blocks.flat_map(|&block| body.instructions_of(block)).map(|(_, found)| found).collect_vec();
    let operands = inside.iter().flat_map(|found| &found.operands).map(|operand| operand.value);
    inside.iter().filter_map(|found| found.address()).any(|(_, ty)| !sizes::is_fixed(ty))
        || sizes::rest_on_default(module, body, operands)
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

pub struct Plan {
    pub region: Region,
    pub inside: FxHashSet<BlockId>,
    pub check: Option<(LoopId, OverlapCheck)>,
    /// The uses of the region's values that lie beyond its exit edges.
    pub leaving: Vec<(InstId, Operand)>,
}

impl Plan {
    /// The innermost loop around a block, or else the innermost region.
    pub fn at(context: &Context<'_>, block: BlockId) -> Result<Plan, &'static str> {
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
}
