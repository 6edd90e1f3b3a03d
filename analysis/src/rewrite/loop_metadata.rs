//! New loop IDs, access groups and alias scopes. Old nodes may be shared, so they are never edited.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::editor::{Editor, FunctionEditor};
use crate::attributor::Context;
use crate::flow::LoopId;
use crate::ir::{InstId, Instruction, Metadata, Module};
use crate::parallel::{PARALLEL_ACCESSES, touches_memory};

const LOOP: &str = "llvm.loop";
const GROUP: &str = "llvm.access.group";

/// An attachment for an instruction, or for its copy.
pub struct Mark {
    pub on: InstId,
    pub kind: &'static str,
    pub node: Metadata,
}

impl Mark {
    pub fn apply(self, function: &mut FunctionEditor<'_>) {
        function.attach(self.on, self.kind, self.node);
    }
}

pub fn operands(module: &Module, node: &Metadata) -> Vec<Metadata> {
    module.node(node).into_iter().flat_map(|node| node.operands()).cloned().collect()
}

/// A node whose first operand is itself, as a loop's ID and an alias scope have it.
pub fn identity(editor: &mut Editor<'_>, rest: impl IntoIterator<Item = Metadata>) -> Metadata {
    let itself = Metadata::Reference(editor.next_node());
    editor.add_distinct_tuple([itself].into_iter().chain(rest).collect())
}

fn properties(module: &Module, latch: &Instruction) -> impl Iterator<Item = Metadata> {
    latch.attachment(LOOP).map(|id| operands(module, &id.value)).into_iter().flatten().skip(1)
}

/// Gives a copy of a loop an ID of its own, if the loop has one.
pub fn renew(editor: &mut Editor<'_>, context: &Context<'_>, id: LoopId) -> Vec<Mark> {
    let body = context.function.written;
    let mut latches = latches(context, id);
    latches.retain(|&latch| body[latch].attachment(LOOP).is_some());
    let Some(&first) = latches.first() else { return Vec::new() };
    let node = identity(editor, properties(context.function.module, &body[first]));
    latches.into_iter().map(|on| Mark { on, kind: LOOP, node: node.clone() }).collect()
}

/// Declares some loops of one function parallel.
pub fn mark_parallel(
    editor: &mut Editor<'_>,
    context: &Context<'_>,
    loops: &[LoopId],
) -> Vec<Mark> {
    let (function, body) = (context.function, context.function.written);
    let mut marks = Vec::new();
    let mut new_groups = FxHashMap::<InstId, Vec<Metadata>>::default();
    for &id in loops {
        let latches = latches(context, id);
        let Some(&first) = latches.first() else { continue };
        let group = editor.add_distinct_tuple(Vec::new());
        let node = parallel_id(editor, &body[first], group.clone());
        marks.extend(latches.into_iter().map(|on| Mark { on, kind: LOOP, node: node.clone() }));
        let blocks = function.flow.loops().blocks(id).iter();
        for (access, instruction) in blocks.flat_map(|&block| body.instructions_of(block)) {
            if touches_memory(context, instruction) {
                new_groups.entry(access).or_default().push(group.clone());
            }
        }
    }
    for (on, new) in new_groups.into_iter().sorted_by_key(|(access, _)| *access) {
        let mut groups = groups_of(function.module, &body[on]);
        groups.extend(new);
        let node = if groups.len() == 1 { groups.remove(0) } else { editor.add_tuple(groups) };
        marks.push(Mark { on, kind: GROUP, node });
    }
    marks
}

/// A loop's ID with one more parallel group. LLVM reads only the first list of such groups, so
/// the loop gets one list with all of them.
fn parallel_id(editor: &mut Editor<'_>, latch: &Instruction, group: Metadata) -> Metadata {
    let module = editor.module();
    let (mut kept, mut list) = (Vec::new(), vec![Metadata::String(PARALLEL_ACCESSES.into())]);
    for property in properties(module, latch) {
        match operands(module, &property).split_first() {
            Some((name, groups)) if name.as_str() == Some(PARALLEL_ACCESSES) => {
                list.extend_from_slice(groups);
            }
            _ => kept.push(property),
        }
    }
    list.push(group);
    kept.push(editor.add_tuple(list));
    identity(editor, kept)
}

/// An access names one group, which is an empty node, or a list of them.
fn groups_of(module: &Module, access: &Instruction) -> Vec<Metadata> {
    let Some(attachment) = access.attachment(GROUP) else { return Vec::new() };
    let listed = operands(module, &attachment.value);
    match attachment.value {
        Metadata::Reference(_) if listed.is_empty() => vec![attachment.value.clone()],
        _ => listed,
    }
}

fn latches(context: &Context<'_>, id: LoopId) -> Vec<InstId> {
    let blocks = context.function.flow.loops().latches(id).iter().unique();
    blocks.filter_map(|&block| context.function.written.last(block)).collect()
}

/// Whether one of a loop's latches closes another loop too, so that the two cannot have their own IDs.
pub fn shares_a_latch(context: &Context<'_>, id: LoopId) -> bool {
    let flow = context.function.flow;
    let mut edges = flow.loops().latches(id).iter().flat_map(|&latch| flow.cfg.edges_from(latch));
    edges.any(|edge| edge.to != flow.loops().header(id) && flow.dominators.is_back_edge(edge))
}
