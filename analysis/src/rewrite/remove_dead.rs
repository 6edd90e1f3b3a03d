//! `remove-dead`: folds the branches that are decided, and deletes what never runs or is not needed.
//!
//! ```text
//!   %c = icmp ult i8 %x, 0                br label %rest
//!   br i1 %c, label %never, label %rest
//! never:                            ->  rest:
//!   br label %rest
//! rest:
//! ```
//!
//! An edge that the text cannot do without, such as a `switch`'s default, stays. If its target is
//! dead, that block becomes a lone `unreachable`.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::{Editor, FunctionEditor, New};
use super::request::{Offer, Refusal, Request, Scope};
use crate::attributor::{Context, Exploration};

use crate::diagnostic::Code;
use crate::flow::Edge;
use crate::ir::{BlockId, Body, Flags, Form, InstId, Instruction, ItemId, Opcode};
use crate::source::Name;

/// The functions that a manifest has changed, and that are not committed yet.
pub type Drafts<'a> = BTreeMap<ItemId, FunctionEditor<'a>>;

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((context, span)) = request.cursor() else { return Vec::new() };
    if !context.dead_code().iter().any(|dead| dead.span.meets(span)) {
        return Vec::new();
    }
    let offer =
        |title: String, scope| Offer { fixes: Some(Code::DeadCode), ..Offer::new(title, scope) };
    let name = context.name();
    let title = if context.get::<Exploration>().is_dead {
        format!("Remove @{name}")
    } else {
        format!("Remove the dead code in @{name}")
    };
    vec![
        offer(title, request.scope),
        offer("Remove all dead code in this file".into(), Scope::Module),
    ]
}

pub fn clean_up<'a>(
    request: &Request<'_>,
    editor: &mut Editor<'a>,
    drafts: &mut Drafts<'a>,
) -> Result<(), Refusal> {
    let module = request.module();
    let orders_uses = module.orders_uses();
    let module_obstacle = orders_uses.then_some("the file's `uselistorder` lines count every use");
    let can_skip_globals = Form::SkippedGlobalNumber.releases().contains(editor.dialect().version);
    let mut plans = BTreeMap::new();
    let mut removable = FxHashMap::default();
    for context in request.functions() {
        request.cancel.check()?;
        let (item, name) = (context.function.item, context.name());
        let can_go = can_skip_globals || matches!(name, Name::Text(_));
        if let Some(why) = module_obstacle.or_else(|| obstacle(&context)) {
            if request.place().is_some() {
                return Err(Refusal::because(why));
            }
        } else if context.get::<Exploration>().is_dead {
            if can_go && !drafts.contains_key(&item) {
                removable.insert(name, item);
            }
        } else if let Some(draft) = drafts.get_mut(&item) {
            Plan::new(&context, &|block| draft.is_registered(block)).write(draft);
        } else {
            // It goes too if no call of it turns out to be needed.
            if can_go && context.is_closed() && request.place().is_none() {
                removable.insert(name, item);
            }
            plans.insert(item, Plan::new(&context, &|_| false));
        }
    }
    let doomed = unreferenced(request, removable.clone(), &plans);
    if request.place().is_some() && doomed.len() < removable.len() {
        return Err(Refusal::because(
            "dead code elsewhere still calls it; remove all dead code in the file",
        ));
    }
    for item in doomed.into_values() {
        plans.remove(&item);
        editor.delete_item(item);
    }
    for (item, plan) in plans {
        if plan.has_work()
            && let Some(mut function) = editor.open(item)
        {
            plan.write(&mut function);
            editor.commit(function);
        }
    }
    Ok(())
}

fn obstacle(context: &Context<'_>) -> Option<&'static str> {
    let (body, exploration) = (context.function.written, context.get::<Exploration>());
    let needs_its_return = |stop: InstId| {
        let site = context.function.call_site(&context.function.body[stop]);
        body[stop].flags.contains(Flags::MUSTTAIL)
            || site.is_some_and(|site| site.intrinsic_name() == "experimental.deoptimize")
    };
    if context.has_address_taken_blocks() {
        Some("a `blockaddress` names one of its blocks")
    } else if body.has_parallel_terminator() {
        Some("deleting the end of a parallel task would leave its region open")
    } else {
        let mut stops = body.blocks.keys().filter_map(|block| exploration.stop_in(block));
        stops.any(needs_its_return).then_some("a call that never returns still needs its `ret`")
    }
}

/// The removable functions that nothing will name any more. A function with a plan can keep one only
/// by calling it.
fn unreferenced(
    request: &Request<'_>,
    mut removable: FxHashMap<Name, ItemId>,
    plans: &BTreeMap<ItemId, Plan<'_>>,
) -> FxHashMap<Name, ItemId> {
    let module = request.module();
    let going: FxHashSet<ItemId> = removable.values().copied().collect();
    let mut staying: Vec<ItemId> = module.items().filter(|item| !going.contains(item)).collect();
    while !removable.is_empty()
        && let Some(item) = staying.pop()
    {
        let named = match plans.get(&item) {
            Some(plan) => plan.kept_callees(),
            None => module
                .lowered(item)
                .references
                .iter()
                .filter_map(|it| it.symbol.as_global())
                .collect(),
        };
        staying.extend(named.iter().filter_map(|name| removable.remove(name)));
    }
    removable
}

/// What becomes of one function that stays.
struct Plan<'a> {
    body: &'a Body,
    exploration: &'a Exploration,
    /// For each block that keeps its terminator, which of its labels stay.
    kept_labels: FxHashMap<BlockId, Vec<bool>>,
    /// The dead blocks that a remaining edge leads to.
    stubs: FxHashSet<BlockId>,
    never_run: Vec<InstId>,
    unused: Vec<InstId>,
}

impl<'a> Plan<'a> {
    fn new(context: &Context<'a>, is_registered: &dyn Fn(BlockId) -> bool) -> Plan<'a> {
        let (body, exploration) = (context.function.written, context.get::<Exploration>());
        let mut plan = Plan {
            body,
            exploration,
            kept_labels: FxHashMap::default(),
            stubs: FxHashSet::default(),
            never_run: Vec::new(),
            unused: Vec::new(),
        };
        for block in body.blocks.keys() {
            let Some(terminator) = body.terminator(block) else { continue };
            let kept = if is_registered(block) {
                vec![true; terminator.labels.len()]
            } else if exploration.is_block_live(block) && exploration.stop_in(block).is_none() {
                let edges = terminator.successors().map(|to| Edge { from: block, to });
                kept_labels(terminator, edges.map(|edge| exploration.is_edge_live(edge)).collect())
            } else {
                continue;
            };
            let targets = terminator.successors().zip(&kept).filter(|(_, is_kept)| **is_kept);
            plan.stubs
                .extend(targets.map(|(to, _)| to).filter(|&to| !exploration.is_block_live(to)));
            plan.kept_labels.insert(block, kept);
        }
        let is_folded = |id: InstId| {
            matches!(body[id].opcode, Opcode::Br | Opcode::Switch)
                && plan.folds_to(body[id].block).is_some()
        };
        plan.unused = context.unused_instructions(is_folded, |id| is_registered(body[id].block));
        plan.never_run = body
            .instructions
            .keys()
            .filter(|&id| !exploration.can_run(context.function, id))
            .collect();
        plan
    }

    fn has_work(&self) -> bool {
        !self.never_run.is_empty()
            || !self.unused.is_empty()
            || self.kept_labels.values().any(|kept| kept.contains(&false))
    }

    fn kept_callees(&self) -> Vec<Name> {
        let gone: FxHashSet<&InstId> = self.never_run.iter().chain(&self.unused).collect();
        let kept = self.body.instructions.iter().filter(|(id, _)| !gone.contains(id));
        kept.filter_map(|(_, instruction)| self.body.callee(instruction)).collect()
    }

    /// The one target that is left of a terminator that had more.
    fn folds_to(&self, block: BlockId) -> Option<BlockId> {
        let kept = self.kept_labels.get(&block).filter(|kept| kept.contains(&false))?;
        let targets = self.body.successors(block).zip(kept).filter(|(_, is_kept)| **is_kept);
        targets.map(|(to, _)| to).exactly_one().ok()
    }

    fn write(&self, function: &mut FunctionEditor<'_>) {
        for block in function.blocks() {
            if function.is_registered(block) {
                continue;
            }
            if self.stubs.contains(&block) {
                end_in_unreachable(&self.body[block].instructions, function);
            } else if !self.exploration.is_block_live(block) {
                function.delete_block(block);
            } else if let Some(stop) = self.exploration.stop_in(block) {
                let instructions = &self.body[block].instructions;
                end_in_unreachable(
                    &instructions[instructions.partition_point(|&id| id <= stop)..],
                    function,
                );
            } else {
                self.drop_edges(block, function);
            }
        }
        self.unused.iter().for_each(|&id| function.delete(id));
        // What still names a deleted value is a phi's entry for an edge that is never taken.
        for &id in self.never_run.iter().chain(&self.unused) {
            if function.is_deleted(id) && function.is_used(id.into()) {
                let poison = function.poison(function.type_of(id.into()));
                function.replace_uses(id.into(), poison);
            }
        }
    }

    fn drop_edges(&self, block: BlockId, function: &mut FunctionEditor<'_>) {
        let (Some(id), Some(kept)) = (self.body.last(block), self.kept_labels.get(&block)) else {
            return;
        };
        if !kept.contains(&false) {
            return;
        }
        function.detach(id, |attachment| attachment.kind.as_str() == "prof");
        match self.folds_to(block) {
            None => function.retain_entries(id, |case| kept[case]),
            Some(to) if self.body[id].opcode == Opcode::Invoke => {
                function
                    .update(id, |call| (call.opcode, call.labels) = (Opcode::Call, Box::default()));
                function.emit(function.after(id), New::Jump(to));
            }
            Some(to) => function.replace(id, New::Jump(to)),
        }
    }
}

/// Replaces the last instructions of a block, unless they are a lone `unreachable` already.
fn end_in_unreachable(rest: &[InstId], function: &mut FunctionEditor<'_>) {
    let (Some(&first), Some(&last)) = (rest.first(), rest.last()) else { return };
    if function[first].opcode != Opcode::Unreachable {
        let at = function.after(last);
        function.cut(first, last);
        function.emit(at, New::Unreachable);
    }
}

/// Which labels of a terminator stay, given which are live.
fn kept_labels(terminator: &Instruction, mut is_live: Vec<bool>) -> Vec<bool> {
    let targets =
        || terminator.successors().zip(&is_live).filter(|(_, is_live)| **is_live).map(|(to, _)| to);
    match terminator.opcode {
        Opcode::Br | Opcode::Switch
            if is_live.contains(&false) && targets().all_equal_value().is_ok() =>
        {
            let first = is_live.iter().position(|is_live| *is_live);
            (0..is_live.len()).map(|index| Some(index) == first).collect()
        }
        // A `switch` needs its default, and a call a place to return to.
        Opcode::Switch | Opcode::Invoke => {
            is_live[0] = true;
            is_live
        }
        _ => vec![true; is_live.len()],
    }
}
