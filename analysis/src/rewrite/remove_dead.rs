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

use cranelift_entity::EntitySet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::edits::ItemEdits;
use super::manifest::Manifest;
use super::{Edits, Offer, Refusal, Request, Scope};
use crate::attributor::{Context, Exploration, Findings};
use crate::diagnostic::Code;
use crate::flow::Edge;
use crate::ir::{BlockId, Body, Entity, Flags, InstId, Instruction, ItemId, Module, Opcode, Value};
use crate::source::{Name, Span};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some(((_, span), context)) = request.place().zip(request.functions().next()) else {
        return Vec::new();
    };
    let findings = context.get::<Findings>();
    let mut dead = findings
        .always
        .iter()
        .chain(&findings.outside_tests)
        .filter(|finding| finding.code == Code::DeadCode);
    if !dead.any(|finding| finding.span.start <= span.end && span.start <= finding.span.end) {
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

pub fn clean_up(request: &Request<'_>, manifest: &mut Manifest) -> Result<(), Refusal> {
    let module = request.module();
    manifest.drop_unregistered_blocks();
    let orders_uses = |id| {
        matches!(module.entity(id), Entity::UseListOrder(_))
            || module.entity(id).body().is_some_and(|body| !body.use_list_orders.is_empty())
    };
    let module_obstacle = module
        .items()
        .any(orders_uses)
        .then_some("the file's `uselistorder` lines count every use");
    let mut cleaned = FxHashSet::default();
    let mut dead = FxHashMap::default();
    for context in request.functions() {
        request.cancel.check()?;
        let item = context.function.item;
        match module_obstacle.or_else(|| obstacle(&context)) {
            Some(why) if request.place().is_some() => return Err(Refusal::Because(why.to_owned())),
            Some(_) => {}
            None if context.get::<Exploration>().is_dead => _ = dead.insert(context.name(), item),
            None => {
                let plan = Plan::new(&context, |block| manifest.is_registered(item, block));
                plan.write(&mut manifest.edits.of(module, item));
                cleaned.insert(item);
            }
        }
    }
    let doomed = unreferenced(request, dead.clone(), &cleaned);
    if request.place().is_some() && doomed.len() < dead.len() {
        return Err(Refusal::Because(
            "dead code elsewhere still calls it; remove all dead code in the file".into(),
        ));
    }
    doomed.into_values().for_each(|item| delete_function(module, item, &mut manifest.edits));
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
    } else if body.instructions.values().any(|instruction| instruction.opcode.is_parallel()) {
        Some("deleting the end of a parallel task would leave its region open")
    } else {
        let mut stops = body.blocks.keys().filter_map(|block| exploration.stop_in(block));
        stops.any(needs_its_return).then_some("a call that never returns still needs its `ret`")
    }
}

/// The dead functions that nothing will name any more. A cleaned function keeps no call of one.
fn unreferenced(
    request: &Request<'_>,
    mut dead: FxHashMap<Name, ItemId>,
    cleaned: &FxHashSet<ItemId>,
) -> FxHashMap<Name, ItemId> {
    let module = request.module();
    let going: FxHashSet<ItemId> = dead.values().chain(cleaned).copied().collect();
    let mut staying: Vec<ItemId> = module.items().filter(|item| !going.contains(item)).collect();
    while let Some(item) = staying.pop().filter(|_| !dead.is_empty()) {
        let named = module
            .lowered(item)
            .references
            .iter()
            .filter_map(|reference| reference.symbol.as_global());
        staying.extend(named.filter_map(|name| dead.remove(&name)));
    }
    dead
}

/// Deletes a function with the line about its attributes above it, and the empty line below.
fn delete_function(module: &Module, item: ItemId, edits: &mut Edits) {
    let (file, range) = (module.source().text(), module.range_of(item));
    let line = file.byte_to_line(range.start);
    if let Some(above) = line
        .checked_sub(1)
        .filter(|&above| file.line(above).to_string().starts_with("; Function Attrs:"))
    {
        edits.replace(file.line_to_byte(above)..file.line_to_byte(line), "");
    }
    let end = module.item(item).code_length;
    edits.of(module, item).delete_lines(Span { start: 0, end });
    let below = file.byte_to_line(range.start + end as usize) + 1;
    if below + 1 < file.len_lines() && file.line(below).chars().all(char::is_whitespace) {
        edits.replace(file.line_to_byte(below)..file.line_to_byte(below + 1), "");
    }
}

/// What becomes of one function that stays.
struct Plan<'a> {
    body: &'a Body,
    exploration: &'a Exploration,
    /// For each block that stays whole, which of its terminator's labels stay.
    kept_labels: FxHashMap<BlockId, Vec<bool>>,
    /// How many edges stay from one block to another.
    kept_edges: FxHashMap<Edge, usize>,
    /// The dead blocks that a remaining edge leads to.
    stubs: EntitySet<BlockId>,
    deleted: EntitySet<InstId>,
    unused: Vec<InstId>,
}

impl<'a> Plan<'a> {
    fn new(context: &Context<'a>, is_registered: impl Fn(Name) -> bool) -> Plan<'a> {
        let (body, exploration) = (context.function.written, context.get::<Exploration>());
        let is_kept_whole = |block: BlockId| is_registered(body[block].name);
        let goes_on = |&block: &BlockId| {
            exploration.is_block_live(block) && exploration.stop_in(block).is_none()
        };
        let mut plan = Plan {
            body,
            exploration,
            kept_labels: FxHashMap::default(),
            kept_edges: FxHashMap::default(),
            stubs: EntitySet::new(),
            deleted: EntitySet::new(),
            unused: Vec::new(),
        };
        for (block, terminator) in body
            .blocks
            .keys()
            .filter(goes_on)
            .filter_map(|block| Some((block, body.terminator(block)?)))
        {
            let is_live = terminator.successors().map(|to| {
                is_kept_whole(block) || exploration.is_edge_live(Edge { from: block, to })
            });
            let kept = kept_labels(terminator, is_live.collect());
            for (to, _) in terminator.successors().zip(&kept).filter(|(_, is_kept)| **is_kept) {
                *plan.kept_edges.entry(Edge { from: block, to }).or_default() += 1;
                plan.stubs.extend((!exploration.is_block_live(to)).then_some(to));
            }
            plan.kept_labels.insert(block, kept);
        }
        let is_folded = |id: InstId| {
            matches!(body[id].opcode, Opcode::Br | Opcode::Switch)
                && plan.folds_to(body[id].block).is_some()
        };
        plan.unused = context.unused_instructions(is_folded, |id| is_kept_whole(body[id].block));
        let never_run =
            body.instructions.keys().filter(|&id| !exploration.can_run(context.function, id));
        plan.deleted.extend(never_run.chain(plan.unused.iter().copied()));
        plan
    }

    /// The one target that is left of a terminator that had more.
    fn folds_to(&self, block: BlockId) -> Option<BlockId> {
        let kept = self.kept_labels.get(&block).filter(|kept| kept.contains(&false))?;
        self.body
            .successors(block)
            .zip(kept)
            .filter(|(_, is_kept)| **is_kept)
            .map(|(to, _)| to)
            .exactly_one()
            .ok()
    }

    fn write(&self, edits: &mut ItemEdits<'_>) {
        let body = self.body;
        if self.deleted.is_empty() && self.kept_labels.values().all(|kept| !kept.contains(&false)) {
            return;
        }
        let by_name: FxHashMap<Name, BlockId> =
            body.blocks.iter().map(|(id, block)| (block.name, id)).collect();
        for (id, block) in body.blocks.iter() {
            if self.exploration.is_block_live(id) {
                self.write_live_block(id, edits);
            } else if self.stubs.contains(id) {
                self.end_in_unreachable(id, 0, edits);
            } else {
                edits.delete_gap_before(block.span.start);
                edits.delete_lines(block.span);
            }
            let still_leads_here = |name: &Name| {
                by_name
                    .get(name)
                    .is_none_or(|&from| self.kept_edges.contains_key(&Edge { from, to: id }))
            };
            if self.exploration.is_block_live(id) || self.stubs.contains(id) {
                edits.update_preds(body, id, |name| Some(name).filter(still_leads_here));
            }
        }
        self.unused.iter().for_each(|&id| edits.delete_lines(body[id].span));
        for operand in body.metadata_uses().filter(|operand| self.is_deleted(operand.value)) {
            edits.replace(operand.span, "poison");
        }
        edits.pin_numbers(body, |value| match value {
            Value::Block(block) => {
                self.exploration.is_block_live(block) || self.stubs.contains(block)
            }
            _ => !self.is_deleted(value),
        });
    }

    fn is_deleted(&self, value: Value) -> bool {
        value.as_instruction().is_some_and(|id| self.deleted.contains(id))
    }

    /// Replaces a block's instructions from `index` on, unless that is a lone `unreachable` already.
    fn end_in_unreachable(&self, block: BlockId, index: usize, edits: &mut ItemEdits<'_>) {
        let rest = &self.body[block].instructions[index..];
        let (Some(&first), Some(&last)) = (rest.first(), rest.last()) else { return };
        if self.body[first].opcode == Opcode::Unreachable {
            return;
        }
        rest[..rest.len() - 1].iter().for_each(|&id| edits.delete_lines(self.body[id].span));
        let records =
            &self.body.records[self.body.records.partition_point(|record| record.before < first)..];
        records
            .iter()
            .take_while(|record| record.before <= last)
            .for_each(|record| edits.delete_lines(record.span));
        edits.replace(self.body[last].span, "unreachable");
    }

    fn write_live_block(&self, block: BlockId, edits: &mut ItemEdits<'_>) {
        for (_, phi) in self.body.phis(block).filter(|(id, _)| !self.deleted.contains(*id)) {
            self.write_phi(phi, edits);
        }
        if let Some(stop) = self.exploration.stop_in(block) {
            let index = self.body[block].instructions.partition_point(|&id| id <= stop);
            return self.end_in_unreachable(block, index, edits);
        }
        let Some((terminator, kept)) = self
            .body
            .terminator(block)
            .zip(self.kept_labels.get(&block))
            .filter(|(_, kept)| kept.contains(&false))
        else {
            return;
        };
        if let Some(weights) = terminator.attachment("prof") {
            edits.delete_with_comma(weights.span);
        }
        let code_end = terminator.attachments.first().map_or(terminator.span.end, |first| {
            edits.text[..first.span.start as usize].trim_end().trim_end_matches(',').len() as u32
        });
        let jump = self.folds_to(block).map(|to| format!("br label %{}", self.body[to].name));
        match (terminator.opcode, jump) {
            (Opcode::Invoke, Some(jump)) => {
                let call_end = edits.text[..terminator.labels[0].span.start as usize]
                    .trim_end()
                    .trim_end_matches("label")
                    .trim_end()
                    .trim_end_matches("to")
                    .trim_end()
                    .len();
                let indent = edits.indent_at(terminator.span.start).unwrap_or_default().to_owned();
                edits.replace(terminator.opcode_span, "call");
                edits.replace(Span::new(call_end, code_end as usize), "");
                edits.insert(terminator.span.end, format!("\n{indent}{jump}"));
            }
            (_, Some(jump)) => {
                edits.replace(Span { start: terminator.span.start, end: code_end }, jump)
            }
            (_, None) => {
                let cases = terminator.operands.iter().zip(&terminator.labels).zip(kept).skip(1);
                cases.filter(|(_, is_kept)| !**is_kept).for_each(|((value, label), _)| {
                    edits.delete_lines(value.type_span.cover(label.span))
                });
            }
        }
    }

    fn write_phi(&self, phi: &Instruction, edits: &mut ItemEdits<'_>) {
        let mut seen: FxHashMap<BlockId, usize> = FxHashMap::default();
        let mut entries = Vec::new();
        for (operand, label) in phi.operands.iter().zip(&phi.labels) {
            let count = seen.entry(label.block).or_default();
            *count += 1;
            if self
                .kept_edges
                .get(&Edge { from: label.block, to: phi.block })
                .is_some_and(|kept| *count <= *kept)
            {
                let value = if self.is_deleted(operand.value) {
                    "poison"
                } else {
                    &edits.text[operand.span.range()]
                };
                entries.push(format!("[ {value}, {} ]", &edits.text[label.span.range()]));
            }
        }
        let is_same = entries.len() == phi.operands.len()
            && !phi.operands.iter().any(|operand| self.is_deleted(operand.value));
        if let Some(last) = phi.labels.last().filter(|_| !is_same) {
            let end = last.span.end as usize
                + edits.text[last.span.end as usize..].find(']').map_or(0, |bracket| bracket + 1);
            edits.replace(
                Span::new(phi.type_span.end as usize, end),
                format!(" {}", entries.join(", ")),
            );
        }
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
