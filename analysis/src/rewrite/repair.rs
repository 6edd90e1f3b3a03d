//! The quick fixes that findings name.

use std::sync::Arc;

use itertools::Itertools;

use super::editor::{Editor, FunctionEditor, New};
use super::edits::Edits;
use crate::diagnostic::{Fix, PhiRepair, Repair};
use crate::flow::Cfg;
use crate::ir::print::WrittenType;
use crate::ir::{
    ABI_ATTRIBUTES, Access, Attribute, Attributes, BlockId, Body, Constant, ConstantKind, Detail,
    Flags, FloatKind, InstId, ItemId, Module, Opcode, Type, TypeKind,
};
use crate::semantics::{IntrinsicId, lifetime_object};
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
        Repair::PassAsDeclared { call } => {
            pass_as_declared(module, body, instruction_at(body, call)?, function)?
        }
        Repair::DropTail { call } => {
            function.update(instruction_at(body, call)?, |call| {
                call.flags.remove(Flags::TAIL | Flags::MUSTTAIL)
            });
        }
        Repair::UseMemmove { call } => {
            let id = instruction_at(body, call)?;
            let name = body.callee(&body[id])?.as_str().replacen("memcpy", "memmove", 1);
            let callee = function.global(Name::new(&name), module.layout().program_address_space);
            function.set_operand(id, 0, callee);
            function.declare_callee(id);
        }
        Repair::ExtendArgument { call, argument, cast, bits } => {
            let id = instruction_at(body, call)?;
            let index = body[id].operands.iter().position(|it| it.span == argument)?;
            let ty = if cast == Opcode::FpExt {
                Type::float(FloatKind::Double)
            } else {
                Type::integer(bits)
            };
            function.set_location(body[id].attachment("dbg"));
            let wide = function.insert(
                function.before(id),
                "wide",
                New::Cast(cast, body[id].operand(index), ty),
            );
            function.update(id, |call| {
                (call.operands[index].value, call.operands[index].ty) = (wide, ty)
            });
        }
        Repair::SetAlign { at, align: bytes, .. } => {
            function.update(instruction_at(body, at)?, |it| match &mut it.detail {
                Detail::Alloca { align, .. } => *align = Some(bytes),
                Detail::Access(access) => access.align_log2 = Some(bytes.ilog2() as u8),
                _ => {}
            })
        }
        Repair::MoveToEntry { alloca } => {
            let mut entry = body.instructions_of(BlockId::ENTRY);
            let (first_other, _) = entry.find(|(_, it)| it.opcode != Opcode::Alloca)?;
            function.move_to(instruction_at(body, alloca)?, function.before(first_other));
        }
        Repair::ZeroSlot { alloca } => zero_slot(body, instruction_at(body, alloca)?, function)?,
        Repair::DeleteCall { call, .. } => function.delete(instruction_at(body, call)?),
    }
    Some(())
}

fn pass_as_declared(
    module: &Module,
    body: &Body,
    id: InstId,
    function: &mut FunctionEditor<'_>,
) -> Option<()> {
    let callee = module.function(body.callee(&body[id])?)?;
    let is_of_abi =
        |it: &&Attribute| it.keyword().is_some_and(|word| ABI_ATTRIBUTES.contains(&word));
    let merged = |own: &[Attribute], declared: &[Attribute]| -> Attributes {
        let declared = declared.iter().filter(is_of_abi);
        let copies = declared.map(|it| Attribute { span: Span::default(), ..it.clone() });
        own.iter().filter(|it| !is_of_abi(it)).cloned().chain(copies).collect()
    };
    function.update(id, |instruction| {
        let Detail::Call(call) = &mut instruction.detail else { return };
        let call = Arc::make_mut(call);
        call.convention = callee.convention;
        call.result_attributes = merged(&call.result_attributes, &callee.result_attributes);
        for (own, parameter) in call.argument_attributes.iter_mut().zip(&callee.parameters) {
            *own = merged(own, &parameter.attributes);
        }
    });
    Some(())
}

fn zero_slot(body: &Body, slot: InstId, function: &mut FunctionEditor<'_>) -> Option<()> {
    let Detail::Alloca { allocated, align } = body[slot].detail else { return None };
    let starts_lifetime = |&id: &InstId| {
        IntrinsicId::of(body, &body[id]) == Some(IntrinsicId::LifetimeStart)
            && lifetime_object(body, &body[id]).is_some_and(|it| it.value == slot.into())
    };
    let mut places =
        body.instructions.keys().filter(starts_lifetime).map(|id| function.after(id)).collect_vec();
    if places.is_empty() {
        let mut rest = body.instructions_of(body[slot].block);
        let (next, _) = rest.find(|(id, it)| *id > slot && it.opcode != Opcode::Alloca)?;
        places.push(function.before(next));
    }
    let kind = match allocated.kind() {
        TypeKind::Integer(_) | TypeKind::Byte(_) => ConstantKind::Integer(0.into()),
        TypeKind::Float(_) => ConstantKind::Float(0),
        TypeKind::Pointer { .. } => ConstantKind::Null,
        _ => ConstantKind::Zero,
    };
    let zero = function.constant(Constant::new(allocated, kind));
    let access = Access { align_log2: align.map(|it| it.ilog2() as u8), ..Access::default() };
    for place in places {
        let (ty, operands) = (WrittenType::new(Type::VOID, "void"), vec![zero, slot.into()]);
        function.emit(
            place,
            New::Other {
                opcode: Opcode::Store,
                flags: Flags::empty(),
                ty,
                operands,
                detail: Detail::Access(access),
            },
        );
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
