//! The quick fixes that findings name.

use std::sync::Arc;

use itertools::Itertools;

use super::editor::{Editor, FunctionEditor, New};
use super::edits::Edits;
use crate::diagnostic::{Fix, PhiRepair, Repair};
use crate::flow::Cfg;
use crate::ir::{BlockId, Body, Detail, InstId, ItemId, Module};
use crate::source::{Name, Span};

/// The edits of a fix for a finding in `item`.
pub fn fix_edits(module: &Module, item: ItemId, fix: &Fix) -> Edits {
    let mut editor = Editor::new(module);
    match fix {
        Fix::Text { edits, .. } => {
            edits.iter().for_each(|edit| editor.edit_text(item, edit.clone()))
        }
        Fix::Repair(repair) => {
            if let Some((body, mut function)) = module.entity(item).body().zip(editor.open(item)) {
                apply(module, body, repair, &mut function);
                editor.commit(function);
            }
        }
    }
    editor.finish()
}

fn instruction_at(body: &Body, span: Span) -> Option<InstId> {
    let index =
        body.instructions.values().as_slice().partition_point(|it| it.span.start < span.start);
    body.instructions.keys().nth(index)
}

fn block_named(body: &Body, name: Name) -> Option<BlockId> {
    body.blocks.keys().find(|&block| body[block].name == name)
}

fn apply(
    module: &Module,
    body: &Body,
    repair: &Repair,
    function: &mut FunctionEditor<'_>,
) -> Option<()> {
    match *repair {
        Repair::AddTerminator { after, target } => {
            let terminator = match target {
                Some(target) => New::Jump(block_named(body, target)?),
                None => New::Unreachable,
            };
            function.emit(function.after(instruction_at(body, after)?), terminator);
        }
        Repair::Phis { ref phis, change } => {
            let cfg = Cfg::new(body);
            for &phi in phis {
                mend_phi(body, &cfg, instruction_at(body, phi)?, change, function);
            }
        }
        Repair::DeclareCallee { call, .. } => function.declare_callee(instruction_at(body, call)?),
        Repair::CallAsDeclared { call } => {
            let id = instruction_at(body, call)?;
            let declared = module.function(body.callee(&body[id])?)?.global.value_type;
            function.update(id, |instruction| {
                if let Detail::Call(call) = &mut instruction.detail {
                    Arc::make_mut(call).ty = declared;
                }
            });
        }
    }
    Some(())
}

fn mend_phi(
    body: &Body,
    cfg: &Cfg,
    id: InstId,
    change: PhiRepair,
    function: &mut FunctionEditor<'_>,
) -> Option<()> {
    let phi = &body[id];
    let edges = cfg.predecessors(phi.block);
    // The first entry for a block that is one more than the block has edges.
    let surplus = |name| {
        let from = block_named(body, name)?;
        let count = edges.iter().filter(|&&edge| edge == from).count();
        phi.labels.iter().positions(|label| label.block == from).nth(count)
    };
    match change {
        PhiRepair::AddEntry { .. } => {
            for (&from, count) in edges.iter().counts().into_iter().sorted() {
                let listed =
                    function[id].incoming().filter(|(_, block)| *block == from).collect_vec();
                let value = match listed.first() {
                    Some(&(value, _)) => value,
                    None => function.poison(function.type_of(id.into())),
                };
                (listed.len()..count).for_each(|_| function.add_incoming(id, value, from));
            }
        }
        PhiRepair::DropEntry { from } => {
            let dropped = surplus(from)?;
            function.retain_entries(id, |index| index != dropped);
        }
        PhiRepair::Relabel { from, to } => {
            function.set_label(id, surplus(from)?, block_named(body, to)?)
        }
    }
    Some(())
}
