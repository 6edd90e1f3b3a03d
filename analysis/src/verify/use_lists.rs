//! `uselistorder` lines, each of which is a permutation of one value's uses.

use super::Context;
use super::function::FunctionContext;
use super::rule::{Check, count, ensure, fail};
use crate::ir::{Constant, ConstantKind, Entity, Opcode, Operand, Type, UseListOrder, Value};
use crate::source::Name;

/// `uses` is the number of uses, if that is known.
fn permutation<T>(order: &UseListOrder<T>, uses: Option<usize>) -> Check {
    let (indices, span) = (&order.indices, order.span);
    let mut sorted = indices.to_vec();
    sorted.sort_unstable();
    // LLVM tests only the largest index and the sum.
    let sum: u64 = indices.iter().copied().map(u64::from).sum();
    let is_permutation = sorted.last().is_some_and(|last| (*last as usize) < sorted.len())
        && sum == (0..sorted.len() as u64).sum::<u64>();
    ensure!(
        is_permutation,
        InvalidUseListOrder,
        span,
        "the indices must be 0 to {}, each once",
        indices.len().saturating_sub(1)
    );
    ensure!(
        !indices.iter().copied().eq(0..indices.len() as u32),
        InvalidUseListOrder,
        span,
        "these indices leave the order as it is"
    );
    if let Some(uses) = uses.filter(|uses| *uses != indices.len()) {
        fail!(
            InvalidUseListOrder,
            span,
            "the value has {}, but {} indices are given",
            count(uses, "use"),
            indices.len()
        );
    }
    Ok(())
}

pub(super) fn in_function(fx: &FunctionContext, order: &UseListOrder<Operand>) -> Check {
    let operand = &order.value;
    let actual = fx.body.type_of(operand.value);
    ensure!(
        !actual.differs_from(operand.ty),
        TypeMismatch,
        operand.span,
        "`{}` is `{actual}`, but it is used as `{}`",
        fx.body.spell(operand.value),
        operand.ty
    );
    let is_whole =
        fx.body.instructions.values().all(|instruction| instruction.opcode != Opcode::Broken);
    let is_counted =
        is_whole && matches!(operand.value, Value::Argument(_) | Value::Instruction(_));
    permutation(order, is_counted.then(|| fx.users(operand.value).len()))
}

pub(super) fn in_module(cx: &Context, order: &UseListOrder<Constant>) -> Check {
    let ConstantKind::BlockAddress { function, block } = order.value.kind else {
        return permutation(order, order.value.as_global().and_then(|name| direct_uses(cx, name)));
    };
    if order.value.ty == Type::LABEL {
        ensure!(
            matches!(block, Name::Text(_)),
            InvalidUseListOrder,
            order.span,
            "`uselistorder_bb` needs a block that has a name, not `%{block}`"
        );
        super::constants::block_of(cx, function, block, order.span)?;
    }
    permutation(order, None)
}

/// How often a global is used before this item. Unknown if it is used inside another constant,
/// since LLVM shares those.
fn direct_uses(cx: &Context, name: Name) -> Option<usize> {
    let mut uses = 0;
    let module = cx.whole_module();
    for entity in module.items().take_while(|id| *id != cx.item).map(|id| module.entity(id)) {
        let constants: Vec<&Constant> = match entity {
            Entity::Variable(variable) => {
                variable.initializer.iter().map(|initializer| &initializer.value).collect()
            }
            Entity::Alias(alias) => vec![&alias.target.value],
            Entity::Function(function) => {
                let header = [&function.prefix, &function.prologue, &function.personality]
                    .into_iter()
                    .flatten();
                let in_body = function.body.iter().flat_map(|body| {
                    body.instructions
                        .values()
                        .flat_map(|user| &user.operands)
                        .filter_map(|operand| body.constant(operand.value))
                });
                header.map(|clause| &clause.value).chain(in_body).collect()
            }
            Entity::Broken | Entity::LooseBlocks(_) => return None,
            _ => continue,
        };
        for constant in constants {
            let is_direct = constant.as_global() == Some(name);
            let mentions = |part: &Constant| match part.kind {
                ConstantKind::Global(other)
                | ConstantKind::NoCfi(other)
                | ConstantKind::DsoLocalEquivalent(other) => other == name,
                ConstantKind::BlockAddress { function, .. } => function == name,
                ConstantKind::Unknown => true,
                _ => false,
            };
            if !is_direct && constant.descendants().any(mentions) {
                return None;
            }
            uses += usize::from(is_direct);
        }
    }
    Some(uses)
}
