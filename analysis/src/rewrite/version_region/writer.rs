//! A versioned region: the guard and the copy before the original, and after it the block in
//! which the two meet. All that is new has a name, so no number changes.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::guard::Guard;
use super::layout::Layout;
use super::plan::Plan;
use super::scopes;
use crate::attributor::Context;
use crate::flow::DominatorTree;
use crate::ir::{BlockId, Body, InstId, Type, Value};
use crate::rewrite::editor::{Copier, Editor, FunctionEditor, New, Original, Use};
use crate::rewrite::loop_metadata::{self, Mark};
use crate::source::Name;

/// A phi's operand, and the block that it comes from.
type Entry = (Value, BlockId);

struct Writer<'e, 'a> {
    context: &'e Context<'e>,
    body: &'a Body,
    plan: &'e Plan,
    function: &'e mut FunctionEditor<'a>,
    copier: Copier<'a, 'e>,
    guard: BlockId,
}

/// Returns the function's dominator tree after these changes.
pub fn write<'a>(
    context: &Context<'_>,
    plan: &Plan,
    original: &Rc<Original<'a>>,
    editor: &mut Editor<'a>,
    function: &mut FunctionEditor<'a>,
) -> DominatorTree {
    let (body, entry) = (original.body, plan.region.entry);
    let layout = Layout::new(&plan.region);
    let dominators = layout.dominators(&context.function.flow.dominators, body.blocks.len());
    let label = function.names.fresh("version.guard");
    let guard = function.add_block_before(entry, label);
    let copier = Copier::new(original.clone(), &dominators);
    let mut writer = Writer { context, body, plan, function, copier, guard };
    writer.copy(&layout);
    writer.mark_copy(editor);
    writer.fill_guard();
    if let Some(to) = plan.region.exit
        && let Some(&last) = plan.region.blocks.iter().max()
    {
        writer.add_exit(last, to);
    }
    dominators
}

impl<'e> Writer<'e, '_> {
    /// The source of each edge that led to a block.
    fn sources(&self, to: BlockId) -> impl Iterator<Item = BlockId> + use<'e> {
        self.context.function.flow.cfg.predecessors(to).iter().copied()
    }

    fn is_inside(&self, block: BlockId) -> bool {
        self.plan.inside.contains(&block)
    }

    fn instructions(&self) -> impl Iterator<Item = InstId> {
        self.plan
            .region
            .blocks
            .iter()
            .sorted()
            .flat_map(|&block| &self.body[block].instructions)
            .copied()
    }

    fn copy_of(&self, id: InstId) -> Option<InstId> {
        self.copier.value_in(id.into(), self.body[id].block)?.as_instruction()
    }

    fn copy(&mut self, layout: &Layout) {
        let (body, entry) = (self.body, self.plan.region.entry);
        for &block in self.plan.region.blocks.iter().sorted() {
            let Some(node) = layout.copy(block) else { continue };
            let label = self.function.names.derived(body[block].name, "copy");
            self.copier.add_block(block, node, self.function.add_block_before(entry, label));
        }
        let instructions = self.instructions().collect_vec();
        for &id in &instructions {
            let name = body[id].name.map(|name| self.function.names.derived(name, "copy"));
            self.copier.add_instruction(self.function, id, name);
        }
        for id in instructions {
            let Some(block) = self.copier.block(body[id].block) else { continue };
            let at = self.function.end_of(block);
            self.copier.copy_records(self.function, id, at);
            self.copier.copy(self.function, id, at);
        }
    }

    /// Gives the copy loop IDs and alias scopes of its own, and marks its checked loop parallel.
    fn mark_copy(&mut self, editor: &mut Editor<'_>) {
        let (context, forest) = (self.context, self.context.function.flow.loops());
        let parallel = self.plan.check.iter().map(|(id, _)| *id).collect_vec();
        let mut marks = loop_metadata::mark_parallel(editor, context, &parallel);
        for id in self.plan.region.blocks.iter().filter_map(|&block| forest.headed_by(block)) {
            let is_copied_whole = forest.latches(id).iter().all(|&latch| self.is_inside(latch));
            if is_copied_whole && !parallel.contains(&id) {
                marks.extend(loop_metadata::renew(editor, context, id));
            }
        }
        let renewed = scopes::renew(editor, context, self.plan);
        for mark in marks.into_iter().chain(renewed.marks) {
            if let Some(on) = self.copy_of(mark.on) {
                Mark { on, ..mark }.apply(self.function);
            }
        }
        for (declaration, list) in renewed.declarations {
            if let Some(copy) = self.copy_of(declaration) {
                let argument = self.function.metadata_argument(list);
                self.function.set_operand(copy, 1, argument);
            }
        }
    }

    /// A new phi at the end of a block, named after `like` and of its type.
    fn add_phi(
        &mut self,
        block: BlockId,
        like: InstId,
        suffix: &str,
        entries: Vec<Entry>,
    ) -> Value {
        let function = &mut *self.function;
        let name = function.names.derived(self.body[like].name.unwrap_or(Name::Number(0)), suffix);
        let ty = function.type_of(like.into());
        let phi = function.reserve(Some(name), ty);
        function.define(phi, function.end_of(block), New::Phi(ty, entries));
        phi.into()
    }

    /// One value for all of some entries of `phi`. If they differ, a phi in `block` joins them.
    fn joined(&mut self, block: BlockId, phi: InstId, entries: Vec<Entry>) -> Value {
        match entries.iter().map(|(value, _)| *value).all_equal_value() {
            Ok(only) => only,
            Err(_) => self.add_phi(block, phi, "joined", entries),
        }
    }

    /// Makes a phi's first entry from one of some blocks stand for them all, from another block.
    /// The other entries lose their edges, and so go.
    fn replace_entries(
        &mut self,
        phi: InstId,
        is_replaced: impl Fn(BlockId) -> bool,
        (value, from): Entry,
    ) {
        let first = self.function[phi].labels.iter().position(|label| is_replaced(label.block));
        match first {
            Some(index) => {
                self.function.set_operand(phi, index, value);
                self.function.set_label(phi, index, from);
            }
            None => self.function.add_incoming(phi, value, from),
        }
    }

    fn fill_guard(&mut self) {
        let (plan, entry, guard) = (self.plan, self.plan.region.entry, self.guard);
        let Some(copied_entry) = self.copier.block(entry) else { return };
        let copies = self.copied_blocks();
        let is_outside = |from: BlockId| !plan.inside.contains(&from) && !copies.contains(&from);
        for phi in self.function.phis(entry) {
            let entries =
                self.function[phi].incoming().filter(|(_, from)| is_outside(*from)).collect();
            let start = self.joined(guard, phi, entries);
            for version in [phi].into_iter().chain(self.copy_of(phi)) {
                self.replace_entries(version, is_outside, (start, guard));
            }
        }
        for from in self.sources(entry).filter(|&from| is_outside(from)) {
            self.function.redirect(from, entry, guard);
        }
        let at = self.function.end_of(guard);
        let condition = match &plan.check {
            Some((_, check)) => Guard::new(self.function, at).check(check),
            None => self.function.integer(Type::I1, 1),
        };
        self.function.emit(at, New::Branch { condition, yes: copied_entry, no: entry });
    }

    fn copied_blocks(&self) -> FxHashSet<BlockId> {
        self.plan.inside.iter().filter_map(|&block| self.copier.block(block)).collect()
    }

    /// Those of some entries that come from the region, each followed by the copy's.
    fn in_both_versions(&self, entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
        let mut both = Vec::new();
        for (value, from) in entries {
            if let Some(copy) = self.copier.block(from) {
                both.extend([
                    (value, from),
                    (self.copier.value_in(value, from).unwrap_or(value), copy),
                ]);
            }
        }
        both
    }

    /// Adds the block in which the versions meet, after `last` and on the way to `to`.
    fn add_exit(&mut self, last: BlockId, to: BlockId) {
        let plan = self.plan;
        let label = self.function.names.fresh("version.exit");
        let exit = self.function.add_block_after(last, label);
        let exiting = self.sources(to).filter(|&from| self.is_inside(from)).collect_vec();
        let copies = self.copied_blocks();
        let is_beyond =
            |used: Use| !plan.inside.contains(&used.block) && !copies.contains(&used.block);

        let leaving: FxHashSet<Value> = plan.leaving.iter().map(|(_, used)| used.value).collect();
        for id in self.instructions().filter(|&id| self.body[id].name.is_some()).collect_vec() {
            let value = Value::from(id);
            if leaving.contains(&value) {
                let entries = self.in_both_versions(exiting.iter().map(|&from| (value, from)));
                let merged = self.add_phi(exit, id, "merged", entries);
                self.function.replace_uses_where(value, merged, is_beyond);
            } else {
                // Debug info alone is no reason to merge a value.
                let poison = self.function.poison(self.function.type_of(value));
                self.function
                    .replace_uses_where(value, poison, |used| used.is_metadata && is_beyond(used));
            }
        }
        for phi in self.function.phis(to) {
            let entries = self.in_both_versions(self.function[phi].incoming());
            let value = self.joined(exit, phi, entries);
            self.replace_entries(phi, |from| plan.inside.contains(&from), (value, exit));
        }
        for from in exiting {
            for version in [from].into_iter().chain(self.copier.block(from)) {
                self.function.redirect(version, to, exit);
            }
        }
        self.function.emit(self.function.end_of(exit), New::Jump(to));
    }
}
