//! The text of a versioned region: the guard and the copy before the original, and after it the
//! block in which the two meet. All that is new has a name, so no number changes.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::guard::Guard;
use super::layout::Layout;
use super::{Plan, scopes};
use crate::attributor::Context;
use crate::flow::DominatorTree;
use crate::ir::{BlockId, Body, InstId, Instruction, Opcode, Value};
use crate::rewrite::copy::{Copier, FreshNames};
use crate::rewrite::edits::{ItemEdits, phi_entries};
use crate::rewrite::loop_metadata::LoopMetadata;
use crate::source::{Edit, Name};

/// A phi's operand, and the block that it comes from.
type Entry = (String, Name);

struct Writer<'a> {
    context: &'a Context<'a>,
    body: &'a Body,
    text: &'a str,
    plan: &'a Plan,
    copier: Copier<'a>,
    guard: Name,
    exit: Name,
    /// What stands for each of the region's values beyond it.
    merged: FxHashMap<Value, Name>,
    /// What each phi of the region's entry gets from the guard.
    starts: FxHashMap<InstId, String>,
    edits: Vec<Edit>,
}

/// Returns the function's dominator tree after these edits.
pub fn write(
    context: &Context<'_>,
    plan: &Plan,
    names: &mut FreshNames,
    metadata: &mut LoopMetadata<'_>,
    edits: &mut ItemEdits<'_>,
) -> DominatorTree {
    let (body, text) = (context.function.written, edits.text.clone());
    let layout = Layout::new(&plan.region);
    let dominators = layout.dominators(&context.function.flow.dominators, body.blocks.len());
    let mut copier = Copier::new(&text, body, &dominators);
    for (block, node) in plan.region.blocks.iter().filter_map(|&it| Some((it, layout.copy(it)?))) {
        copier.add_block(block, node, names.derived(body[block].name, "copy"));
        for (id, name) in
            body.instructions_of(block).filter_map(|(id, found)| Some((id, found.name?)))
        {
            copier.add_value(id, names.derived(name, "copy"));
        }
    }
    let values = plan.leaving.iter().map(|(_, used)| used.value).unique();
    let merged =
        values.filter_map(|value| Some((value, names.derived(body.name_of(value)?.0, "merged"))));
    let merged = merged.collect();
    let (guard, exit) = (names.fresh("version.guard"), names.fresh("version.exit"));
    let (starts, changes) = (FxHashMap::default(), Vec::new());
    let mut writer = Writer {
        context,
        body,
        text: &text,
        plan,
        copier,
        guard,
        exit,
        merged,
        starts,
        edits: changes,
    };

    let before = writer.guard_block(names) + &writer.copy(metadata);
    let start = body[plan.region.entry].span.start;
    edits.insert(start - edits.indent_at(start).map_or(0, str::len) as u32, before);
    writer.relabel_preds(edits, plan.region.entry, false, guard);
    if let Some((to, &last)) = plan.region.exit.zip(plan.region.blocks.iter().max()) {
        let after = writer.exit_block(to, names);
        edits.insert(edits.end_of_line(body[last].span.end), format!("\n\n{}", after.trim_end()));
        writer.relabel_preds(edits, to, true, exit);
    }
    writer.redirect_uses();
    writer.edits.into_iter().for_each(|edit| edits.push(edit));
    dominators
}

fn block_text(label: Name, lines: impl IntoIterator<Item = String>) -> String {
    format!("{label}:\n{}\n", lines.into_iter().map(|line| format!("  {line}\n")).join(""))
}

impl Writer<'_> {
    fn is_inside(&self, block: BlockId) -> bool {
        self.plan.inside.contains(&block)
    }

    /// The entries of a phi that come from outside the region, where its values are merged.
    fn outer_entries(&self, phi: &Instruction) -> Vec<Entry> {
        let entries = phi.incoming().filter(|&(_, from)| !self.is_inside(from));
        let spell = |value| {
            self.merged
                .get(&value)
                .map_or_else(|| self.body.spell(value), |name| format!("%{name}"))
        };
        entries.map(|(value, from)| (spell(value), self.body[from].name)).collect()
    }

    fn original_entry(&self, (value, from): (Value, BlockId)) -> Option<Entry> {
        self.is_inside(from).then(|| (self.body.spell(value), self.body[from].name))
    }

    fn copied_entry(&self, (value, from): (Value, BlockId)) -> Option<Entry> {
        let copy = self.copier.value_in(value, from).map(|name| format!("%{name}"));
        Some((copy.unwrap_or_else(|| self.body.spell(value)), self.copier.label(from)?))
    }

    /// The line of a new phi.
    fn phi(&self, name: Name, of: Value, entries: Vec<Entry>) -> String {
        let list = entries.iter().map(|(value, from)| format!("[ {value}, %{from} ]")).join(", ");
        format!("%{name} = phi {} {list}", self.body.type_of(of))
    }

    /// One operand for all of some entries of `phi`. If they differ, a phi among `lines` joins them.
    fn joined(
        &self,
        phi: InstId,
        entries: Vec<Entry>,
        lines: &mut Vec<String>,
        names: &mut FreshNames,
    ) -> String {
        if let Ok(only) = entries.iter().map(|(value, _)| value).all_equal_value() {
            return only.clone();
        }
        let name = names.derived(self.body[phi].name.unwrap_or(self.guard), "joined");
        lines.push(self.phi(name, phi.into(), entries));
        format!("%{name}")
    }

    /// Makes the edges into a block, from inside the region or from outside, go to a new one.
    fn retarget(&mut self, to: BlockId, from_inside: bool, target: Name) {
        for edge in self.plan.edges_to(self.context, to, from_inside).into_iter().unique() {
            let labels = self.body.terminator(edge.from).into_iter().flat_map(|last| &last.labels);
            let labels = labels.filter(|label| label.block == to);
            self.edits.extend(labels.map(|label| Edit::replace(label.span, format!("%{target}"))));
        }
    }

    fn relabel_preds(
        &self,
        edits: &mut ItemEdits<'_>,
        to: BlockId,
        from_inside: bool,
        source: Name,
    ) {
        let Some(comment) = edits.preds_comment(self.body, to) else { return };
        let others = self.plan.edges_to(self.context, to, !from_inside).into_iter();
        let sources = others.map(|edge| self.body[edge.from].name).chain([source]);
        edits.replace(comment, sources.map(|name| format!("%{name}")).join(", "));
    }

    fn guard_block(&mut self, names: &mut FreshNames) -> String {
        let (body, entry) = (self.body, self.plan.region.entry);
        let mut lines = Vec::new();
        for (id, phi) in body.phis(entry) {
            let start = self.joined(id, self.outer_entries(phi), &mut lines, names);
            let others = phi.incoming().filter_map(|found| self.original_entry(found));
            let edit = phi_entries(
                self.text,
                phi,
                [(start.clone(), self.guard)].into_iter().chain(others),
            );
            self.edits.push(edit);
            self.starts.insert(id, start);
        }
        self.retarget(entry, false, self.guard);
        let mut guard = Guard::new(body, names);
        let condition =
            self.plan.check.as_ref().map_or("true".to_owned(), |(_, check)| guard.check(check));
        lines.extend(guard.lines);
        let copy = self.copier.label(entry).unwrap_or(self.guard);
        lines.push(format!("br i1 {condition}, label %{copy}, label %{}", body[entry].name));
        block_text(self.guard, lines)
    }

    fn copy(&self, metadata: &mut LoopMetadata<'_>) -> String {
        let (context, forest) = (self.context, self.context.function.flow.loops());
        let parallel = self.plan.check.iter().map(|(id, _)| *id).collect_vec();
        let mut marks = metadata.mark(context, &parallel);
        let loops = self.plan.region.blocks.iter().filter_map(|&block| forest.headed_by(block));
        for id in loops.filter(|id| !parallel.contains(id)) {
            let is_copied_whole = forest.latches(id).iter().all(|&latch| self.is_inside(latch));
            marks
                .extend(is_copied_whole.then(|| metadata.renew(context, id)).into_iter().flatten());
        }
        marks.extend(scopes::renew(context, self.plan, metadata));
        let mut marks = marks.into_iter().into_group_map();
        let records = self.body.records.iter().into_group_map_by(|record| record.before);
        let mut text = String::new();
        for &block in self.plan.region.blocks.iter().sorted() {
            let mut lines = Vec::new();
            for &id in &self.body[block].instructions {
                let before = records.get(&id).into_iter().flatten();
                lines.extend(before.map(|record| format!("  {}", self.copier.record(record))));
                lines.push(self.copied_line(id, marks.remove(&id).unwrap_or_default()));
            }
            text += &block_text(self.copier.label(block).unwrap_or(self.guard), lines);
        }
        text
    }

    fn copied_line(&self, id: InstId, mut changes: Vec<Edit>) -> String {
        let instruction = &self.body[id];
        if instruction.opcode == Opcode::Phi {
            let start = self.starts.get(&id).map(|start| (start.clone(), self.guard));
            let others = instruction.incoming().filter_map(|found| self.copied_entry(found));
            changes.push(phi_entries(self.text, instruction, start.into_iter().chain(others)));
        } else {
            let exits = instruction.labels.iter().filter(|label| !self.is_inside(label.block));
            changes.extend(exits.map(|label| Edit::replace(label.span, format!("%{}", self.exit))));
        }
        for argument in instruction.arguments() {
            if let Value::Metadata(index) = argument.value {
                changes.extend(self.copier.described(&self.body.metadata[index as usize]));
            }
        }
        self.copier.instruction(id, changes)
    }

    fn exit_block(&mut self, to: BlockId, names: &mut FreshNames) -> String {
        let body = self.body;
        let in_both = |this: &Self, entries: Vec<(Value, BlockId)>| {
            let both = entries
                .into_iter()
                .flat_map(|found| [this.original_entry(found), this.copied_entry(found)]);
            both.flatten().collect_vec()
        };
        let exits = self.plan.edges_to(self.context, to, true);
        let mut lines = Vec::new();
        for (&value, &name) in self.merged.iter().sorted_by_key(|(value, _)| **value) {
            let entries = in_both(self, exits.iter().map(|edge| (value, edge.from)).collect());
            lines.push(self.phi(name, value, entries));
        }
        for (id, phi) in body.phis(to) {
            let value = self.joined(id, in_both(self, phi.incoming().collect()), &mut lines, names);
            let entries = self.outer_entries(phi).into_iter().chain([(value, self.exit)]);
            self.edits.push(phi_entries(self.text, phi, entries));
        }
        self.retarget(to, true, self.exit);
        lines.push(format!("br label %{}", body[to].name));
        block_text(self.exit, lines)
    }

    /// Beyond the region, a value is the merged one. Debug info alone is no reason to merge it.
    fn redirect_uses(&mut self) {
        let body = self.body;
        let is_beyond = |offset| {
            let blocks = body.blocks.values().as_slice();
            let index = blocks.partition_point(|block| block.span.end < offset);
            !self.plan.inside.contains(&BlockId::from_u32(index as u32))
        };
        let is_ours = |value| {
            body.definition(value).is_some_and(|found| self.plan.inside.contains(&found.block))
        };
        let described =
            body.metadata_uses().filter(|used| is_ours(used.value) && is_beyond(used.span.start));
        for used in self.plan.leaving.iter().map(|(_, used)| used).chain(described) {
            let name =
                self.merged.get(&used.value).map_or("poison".to_owned(), |name| format!("%{name}"));
            self.edits.push(Edit::replace(used.span, name));
        }
    }
}
