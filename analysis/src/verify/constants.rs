//! Constant expressions, and the constants that name a global or a block.
//!
//! Lowering has matched literals and aggregates with their types. A constant holds no spans, so a
//! fault is reported at the name that it concerns, or else at the whole constant.

use super::Context;
use super::casts;
use super::indexing::{self, Input};
use super::rule::{Check, ensure, expect_type, fail, fault};
use super::types::{TargetUses, target_type_without};
use crate::diagnostic::{Code, Place};
use crate::ir::{
    BlockId, Constant, ConstantKind, Entity, Expression, Intrinsic, Opcode, Type, TypeKind,
};
use crate::source::{Name, Span, Symbol};

/// A constant that is really used, rather than called or mentioned in metadata.
pub(super) fn value(cx: &Context, constant: &Constant, span: Span) -> Check {
    let reserved = constant
        .descendants()
        .filter_map(Constant::as_global)
        .filter(|name| Intrinsic::is_reserved(name.as_str()));
    for name in reserved {
        let span = cx.name_within(span, name);
        ensure!(
            !is_function(cx, name),
            InvalidIntrinsic,
            span,
            "`@{name}` is an intrinsic: it can be called, but has no address"
        );
        ensure!(
            !super::globals::is_linker_array(name),
            InvalidGlobal,
            span,
            "`@{name}` is for the linker, and code cannot use it"
        );
    }
    check(cx, constant, span)
}

pub(super) fn check(cx: &Context, constant: &Constant, span: Span) -> Check {
    for part in constant.descendants() {
        match &part.kind {
            ConstantKind::Global(name) | ConstantKind::NoCfi(name) => {
                global(cx, *name, part.ty, span)?
            }
            ConstantKind::Undef | ConstantKind::Poison | ConstantKind::Zero
                if matches!(part.ty.kind(), TypeKind::Opaque(_)) && cx.since(21) =>
            {
                fail!(InvalidConstant, span, "`{}` is opaque, so it has no values", part.ty);
            }
            ConstantKind::DsoLocalEquivalent(name) => {
                let target = cx.global(*name).and_then(Entity::global);
                ensure!(
                    target.is_none_or(|target| target.value_type.as_function().is_some()
                        || !target.value_type.is_known()),
                    InvalidConstant,
                    span,
                    "`dso_local_equivalent` needs a function, but `@{name}` is not one"
                );
                global(cx, *name, part.ty, span)?;
            }
            ConstantKind::Zero if matches!(part.ty.kind(), TypeKind::Target { .. }) => {
                let ty = part.ty;
                ensure!(
                    target_type_without(ty, TargetUses::ZERO).is_none(),
                    InvalidConstant,
                    span,
                    "`{ty}` has no zero value"
                );
            }
            ConstantKind::BlockAddress { function, block } => {
                block_address(cx, *function, *block, part.ty, span)?
            }
            ConstantKind::Expression(expression) => {
                self::expression(cx, expression, part.ty, span)?
            }
            ConstantKind::PtrAuth(operands) => signed_pointer(operands, part.ty, span)?,
            _ => {}
        }
    }
    Ok(())
}

/// Whether a name is a function's, or would be taken for one because nothing defines it.
fn is_function(cx: &Context, name: Name) -> bool {
    matches!(cx.global(name), None | Some(Entity::Function(_)))
}

fn global(cx: &Context, name: Name, stated: Type, span: Span) -> Check {
    let actual =
        cx.global(name).and_then(Entity::global).map(|global| Type::pointer(global.address_space));
    let Some(actual) = actual.filter(|actual| actual.differs_from(stated)) else { return Ok(()) };
    let message = format!("`@{name}` is `{actual}`, but it is used as `{stated}`");
    let mut finding = fault(Code::TypeMismatch, cx.name_within(span, name), message);
    finding.relate(Place::Definition(Symbol::Global(name)), format!("`@{name}` is defined here"));
    Err(finding)
}

fn block_address(cx: &Context, name: Name, block: Name, stated: Type, span: Span) -> Check {
    let is_entry = block_of(cx, name, block, span)? == Some(BlockId::ENTRY);
    ensure!(!is_entry, InvalidConstant, span, "the entry block's address cannot be taken");
    global(cx, name, stated, span)
}

/// A block that is named from outside its function, unless an error hides it.
pub(super) fn block_of(
    cx: &Context,
    name: Name,
    block: Name,
    span: Span,
) -> Check<Option<BlockId>> {
    let body = match cx.global(name) {
        None | Some(Entity::Broken | Entity::LooseBlocks(_)) => return Ok(None),
        Some(entity) => entity.body(),
    };
    let Some(body) = body else {
        fail!(
            InvalidConstant,
            span,
            "`@{name}` is not a function with a body, so it has no block `%{block}`"
        );
    };
    let found = cx.block_named(name, body, block);
    ensure!(
        found.is_some() || body.has_unknown_edges,
        UndefinedName,
        span,
        "`@{name}` has no block `%{block}`"
    );
    Ok(found)
}

fn expression(cx: &Context, expression: &Expression, ty: Type, span: Span) -> Check {
    let opcode = expression.opcode;
    let inputs: smallvec::SmallVec<[Input; 4]> = expression
        .operands
        .iter()
        .map(|operand| Input { ty: operand.ty, constant: Some(operand), span })
        .collect();
    match (opcode, &*inputs) {
        (_, [source]) if opcode.is_cast() => {
            casts::check(cx.exact_layout(), opcode, source.ty, ty, span, false)
        }
        (Opcode::Select | Opcode::FNeg | Opcode::ExtractValue | Opcode::InsertValue, _) => Ok(()),
        (_, [left, right])
            if opcode.is_binary() || matches!(opcode, Opcode::ICmp | Opcode::FCmp) =>
        {
            ensure!(
                !left.ty.differs_from(right.ty),
                TypeMismatch,
                span,
                "the operands of `{opcode}` are `{}` and `{}`, but must have one type",
                left.ty,
                right.ty
            );
            expect_type(
                left.ty,
                span,
                left.ty.scalar().is_integer() || !opcode.is_integer_binary(),
                format_args!("an operand of `{opcode}`"),
                "an integer",
            )
        }
        (Opcode::GetElementPtr, _) => {
            let element = expression.element.unwrap_or(Type::UNKNOWN);
            indexing::address(element, span, &inputs)?;
            ensure!(
                !element.is_scalable() || !cx.since(22),
                InvalidConstant,
                span,
                "a constant cannot step over the scalable `{element}`"
            );
            if let Some((start, end)) = &expression.in_range {
                ensure!(
                    start < end,
                    InvalidConstant,
                    span,
                    "`inrange({start}, {end})` is empty: it must end after it starts"
                );
            }
            Ok(())
        }
        _ => indexing::lanes(opcode, &inputs),
    }
}

fn signed_pointer(operands: &[Constant], ty: Type, span: Span) -> Check {
    let is_literal = |operand: &Constant, ty| operand.ty == ty && operand.as_unsigned().is_some();
    for (index, operand) in
        operands.iter().enumerate().filter(|(_, operand)| operand.kind != ConstantKind::Unknown)
    {
        let (fits, role) = match index {
            0 => (
                operand.ty.is_pointer() && !operand.ty.differs_from(ty),
                "first operand is the pointer, of its own type",
            ),
            1 => (is_literal(operand, Type::I32), "key is an `i32` literal"),
            2 => (is_literal(operand, Type::I64), "discriminator is an `i64` literal"),
            3 => (operand.ty.is_pointer(), "address discriminator is a pointer"),
            _ => (
                matches!(operand.kind, ConstantKind::Global(_) | ConstantKind::Null),
                "deactivation symbol is a global or `null`",
            ),
        };
        ensure!(
            fits,
            InvalidConstant,
            span,
            "`{} {operand}` does not fit: in `ptrauth`, the {role}",
            operand.ty
        );
    }
    Ok(())
}

/// The constant under any casts and zero offsets.
pub(super) fn strip_casts(mut constant: &Constant) -> &Constant {
    while let ConstantKind::Expression(expression) = &constant.kind
        && let [base, indices @ ..] = &*expression.operands
        && matches!(
            expression.opcode,
            Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr
        )
        && indices.iter().all(is_zero)
    {
        constant = base;
    }
    constant
}

/// Whether every bit is zero, or may be.
pub(super) fn is_zero(constant: &Constant) -> bool {
    constant.descendants().all(|part| match &part.kind {
        ConstantKind::Integer(value) => value.is_zero(),
        ConstantKind::Float(bits) => *bits == 0,
        ConstantKind::Bytes(bytes) => bytes.iter().all(|byte| *byte == 0),
        ConstantKind::Null | ConstantKind::None | ConstantKind::Zero | ConstantKind::Unknown => {
            true
        }
        ConstantKind::Aggregate(_) | ConstantKind::Splat(_) | ConstantKind::Expression(_) => true,
        _ => false,
    })
}

/// Whether the value is not known here, but LLVM may fold it to a literal as it reads the file.
pub(super) fn may_fold(constant: &Constant) -> bool {
    let is_computed = matches!(constant.kind, ConstantKind::Expression(_) | ConstantKind::Unknown);
    is_computed && constant.descendants().all(|part| part.as_global().is_none())
}
