//! The metadata on instructions and globals: where each kind may stand, and its shape.
//!
//! A kind that LLVM does not check is free. Debug info has its own module.

use dashu_int::IBig;

use super::function::FunctionContext;
use super::rule::{Check, ensure, fail};
use super::tuples::{self, Reading, Tuple};
use super::{Context, profiles, scopes, tbaa};
use crate::ir::{
    Attachment, Captured, Constant, ConstantKind, Entity, FloatKind, Global, Instruction,
    MemoryEffects, Metadata, Opcode, Type,
};

/// Where the attachment may stand. This is cheap, and differs for each instruction.
pub(super) fn placement(
    fx: &FunctionContext,
    instruction: &Instruction,
    attachment: &Attachment,
) -> Check {
    use Opcode::*;
    let (opcode, ty, kind) = (instruction.opcode, instruction.ty, attachment.kind.as_str());
    let is_pointer = |ty: Type| ty.is_pointer() || !ty.is_known();
    let is_access = matches!(opcode, Load | Store | AtomicRmw | CmpXchg);
    let (fits, places) = match kind {
        "fpmath" => (
            ty.scalar().is_float() || !ty.is_known(),
            "an instruction with a floating-point result",
        ),
        "range" => (matches!(opcode, Load | Call | Invoke), "`load`, `call` or `invoke`"),
        "noalias.addrspace" => (is_access || opcode == Call, "a memory access or `call`"),
        "tbaa" => {
            (is_access || matches!(opcode, Call | VaArg), "a memory access, `call` or `va_arg`")
        }
        "invariant.group" => (matches!(opcode, Load | Store), "`load` or `store`"),
        "nonnull" | "align" => {
            (opcode == Load && is_pointer(ty), "the `load` of a pointer; a call uses the attribute")
        }
        "dereferenceable" | "dereferenceable_or_null" => (
            matches!(opcode, Load | IntToPtr) && is_pointer(ty),
            "a `load` or `inttoptr` that gives a pointer; a call uses the attribute",
        ),
        "noundef" if fx.cx.since(23) => (opcode == Load, "a `load`"),
        "invariant.load" if fx.cx.since(23) => {
            (matches!(opcode, Load | Call), "a `load`, or the call of an intrinsic that only reads")
        }
        "nofpclass" if fx.cx.since(23) => (opcode == Load, "a `load`"),
        "nofree" => (opcode == IntToPtr && is_pointer(ty), "an `inttoptr` that gives a pointer"),
        "captures" => (
            opcode == Store && instruction.address().is_none_or(|(_, ty)| is_pointer(ty)),
            "the `store` of a pointer",
        ),
        "memprof" | "callsite" | "callee_type" | "alloc_token" => (opcode.is_call(), "a call"),
        "mmra" => {
            let call = fx.cx.module.call_site(fx.body, instruction);
            let touches_memory = call.is_some_and(|call| {
                call.attributes().memory() != MemoryEffects::NONE || !call.call.bundles.is_empty()
            });
            (
                is_access || opcode == Fence || touches_memory,
                "a memory access, a `fence`, or a call that may touch memory",
            )
        }
        _ => return Ok(()),
    };
    ensure!(fits, InvalidMetadata, attachment.span, "`!{kind}` belongs on {places}");
    Ok(())
}

/// Whether the attachment's shape depends on its instruction, so that it must be read each time.
pub(super) fn depends_on_instruction(attachment: &Attachment) -> bool {
    matches!(attachment.kind.as_str(), "range" | "prof")
}

pub(super) fn on_instruction<'m>(
    cx: &Context<'m>,
    instruction: &Instruction,
    attachment: &'m Attachment,
) -> Check {
    let kind = attachment.kind.as_str();
    let read = |reader: &dyn Fn(Tuple<'m>) -> Reading| {
        tuples::read(cx, format_args!("`!{kind}`"), &attachment.value, attachment.span, reader)
    };
    let only_i64 =
        |node: Tuple<'m>| node.integer(0).filter(|value| node.len() == 1 && value.ty == Type::I64);
    match kind {
        "tbaa" => read(&|node| tbaa::tag(cx, node)),
        "alias.scope" | "noalias" => read(&|node| scopes::list(cx, node)),
        "llvm.access.group" => read(&|node| scopes::access_groups(cx, node)),
        "prof" => read(&|node| profiles::of_instruction(instruction, node)),
        "memprof" => read(&|node| profiles::allocations(cx, node)),
        "callsite" => read(&profiles::call_stack),
        "range" => read(&|node| ranges(node, instruction.ty.scalar(), false)),
        "noalias.addrspace" => read(&|node| ranges(node, Type::I32, false)),
        "nonnull" | "nofree" => {
            read(&|node| node.require(node.len() == 0, "it is the empty node `!{}`"))
        }
        "dereferenceable" | "dereferenceable_or_null" => {
            read(&|node| node.require(only_i64(node).is_some(), "it holds one `i64`"))
        }
        "align" => read(&|node| {
            let bytes = only_i64(node).and_then(Constant::as_u64);
            node.require(
                bytes.is_some_and(|bytes| bytes.is_power_of_two() && bytes <= 1 << 32),
                "it holds one `i64`, a power of two up to 2^32",
            )
        }),
        "noundef" if cx.since(23) => {
            read(&|node| node.require(node.len() == 0, "it is the empty node `!{}`"))
        }
        "nofpclass" if cx.since(23) => read(&|node| {
            let classes =
                node.integer(0).filter(|classes| node.len() == 1 && classes.ty == Type::I32);
            node.require(
                classes.and_then(Constant::as_u64).is_some_and(|bits| (1..1 << 10).contains(&bits)),
                "it holds one `i32`, a mask of classes from 1 to 1023",
            )
        }),
        "fpmath" => read(&accuracy),
        "annotation" => read(&|node| annotation(cx, node)),
        "mmra" => read(&|node| relaxations(cx, node)),
        "callee_type" if cx.since(22) => cx.dropped_in_23(read(&|node| callee_types(cx, node))),
        "llvm.loop" => read(&|node| profiles::loop_properties(cx, node)),
        "captures" => read(&|node| {
            let is_part = |index| {
                Captured::WORDS
                    .iter()
                    .any(|(word, part)| node.string(index) == Some(word) && !part.is_empty())
            };
            node.require(
                node.len() > 0 && (0..node.len()).all(is_part),
                "it lists `address`, `address_is_null`, `provenance` or `read_provenance`",
            )
        }),
        "alloc_token" => read(&|node| {
            node.require(
                node.len() == 2 && node.string(0).is_some() && node.integer(1).is_some(),
                "it holds a type's name and an integer",
            )
        }),
        _ => Ok(()),
    }
}

pub(super) fn on_global<'m>(
    cx: &Context<'m>,
    entity: &Entity,
    global: &'m Global,
    attachment: &'m Attachment,
) -> Check {
    let (kind, span) = (attachment.kind.as_str(), attachment.span);
    let read = |reader: &dyn Fn(Tuple<'m>) -> Reading| {
        tuples::read(cx, format_args!("`!{kind}`"), &attachment.value, span, reader)
    };
    if matches!(kind, "prof" | "kcfi_type") && entity.body().is_some() {
        ensure!(
            global.attachment(kind) == Some(attachment),
            InvalidMetadata,
            span,
            "a function has only one `!{kind}`"
        );
    }
    match (kind, entity) {
        ("dbg" | "prof", Entity::Alias(_)) => {
            fail!(InvalidMetadata, span, "an ifunc or alias has no `!{kind}`")
        }
        ("prof", Entity::Function(function)) => {
            ensure!(function.body.is_some(), InvalidMetadata, span, "a declaration has no `!prof`");
            read(&profiles::of_function)?;
        }
        ("kcfi_type", Entity::Function(_)) => {
            read(&|node| {
                node.require(
                    node.len() == 1 && node.integer(0).is_some_and(|id| id.ty == Type::I32),
                    "it holds one `i32`",
                )
            })?;
        }
        ("associated" | "implicit.ref", _) if cx.since(17) => {
            let is_declared = matches!(entity, Entity::Variable(variable) if variable.initializer.is_none())
                || entity.function().is_some_and(|function| function.body.is_none());
            ensure!(
                kind == "associated" || !is_declared,
                InvalidMetadata,
                span,
                "a declaration has no `!{kind}`"
            );
            read(&|node| {
                let other = node
                    .get(0)
                    .as_constant()
                    .filter(|other| node.len() == 1 && other.ty.is_pointer());
                let other = other.map(|other| super::constants::strip_casts(other).as_global());
                node.require(
                    other.is_some_and(|other| other != Some(global.name)),
                    "it holds one pointer, to another global",
                )
            })?;
        }
        ("absolute_symbol", _) if cx.since(17) => read(&|node| {
            ranges(node, Type::integer(cx.layout().pointer(global.address_space).bits), true)
        })?,
        _ => {}
    }
    Ok(())
}

/// Pairs of bounds: half-open intervals, which may wrap, in signed order and not touching.
fn ranges(node: Tuple, ty: Type, may_be_full: bool) -> Reading {
    node.require(
        node.len() > 0 && node.len().is_multiple_of(2),
        "it holds pairs of a lower and an upper bound",
    )?;
    let mut bounds = Vec::new();
    for index in 0..node.len() {
        let bound = node.integer(index).filter(|bound| !bound.ty.differs_from(ty));
        let bound = bound.ok_or_else(|| {
            node.broken(format!(
                "each bound is a constant of type `{ty}`, which must be an integer"
            ))
        })?;
        bounds.push(bound.as_signed().ok_or(tuples::Stop::Unknown)?);
    }
    let Some(bits) = ty.integer_bits() else { return Ok(()) };
    let intervals: Vec<&[IBig]> = bounds.chunks(2).collect();
    for interval in &intervals {
        let is_full = may_be_full && interval[0] == IBig::NEG_ONE;
        node.require(interval[0] != interval[1] || is_full, "an interval's bounds must differ")?;
    }
    // Whether `value` is inside the interval or directly after it.
    let reaches = |interval: &[IBig], value: &IBig| {
        let distance = |to: &IBig| crate::ir::wrapped(to - &interval[0], bits);
        distance(value) <= distance(&interval[1])
    };
    let are_apart = |a: &[IBig], b: &[IBig]| !reaches(a, &b[0]) && !reaches(b, &a[0]);
    for pair in intervals.windows(2) {
        node.require(
            are_apart(pair[0], pair[1]),
            "intervals that overlap or touch must be merged",
        )?;
        node.require(pair[0][0] < pair[1][0], "intervals are listed by their signed lower bound")?;
    }
    match &intervals[..] {
        [first, _, .., last] => {
            node.require(are_apart(first, last), "the last interval wraps round into the first")
        }
        _ => Ok(()),
    }
}

fn accuracy(node: Tuple) -> Reading {
    let value = node
        .get(0)
        .as_constant()
        .filter(|value| node.len() == 1 && value.ty == Type::float(FloatKind::Float));
    let is_positive = value.is_some_and(|value| match &value.kind {
        ConstantKind::Float(bits) => {
            let ulps = f32::from_bits(*bits as u32);
            ulps.is_finite() && ulps > 0.0
        }
        kind => *kind == ConstantKind::Unknown,
    });
    node.require(is_positive, "it holds one finite `float` above zero")
}

fn is_strings(node: Tuple) -> bool {
    (0..node.len()).all(|index| node.string(index).is_some())
}

fn annotation<'m>(cx: &Context<'m>, node: Tuple<'m>) -> Reading {
    let rule = "it holds one or more strings or tuples of strings";
    node.require(node.len() > 0, rule)?;
    (0..node.len())
        .filter(|index| node.string(*index).is_none())
        .try_for_each(|index| node.require(is_strings(node.child(cx, index, rule)?), rule))
}

fn relaxations<'m>(cx: &Context<'m>, node: Tuple<'m>) -> Reading {
    let (is_tag, rule) = (
        |tag: Tuple| tag.len() == 2 && is_strings(tag),
        "it is a tag of two strings, or a list of such tags",
    );
    match is_tag(node) {
        true => Ok(()),
        false => (0..node.len())
            .try_for_each(|index| node.require(is_tag(node.child(cx, index, rule)?), rule)),
    }
}

fn callee_types<'m>(cx: &Context<'m>, node: Tuple<'m>) -> Reading {
    let rule = "it lists types of the form `!{i64 0, !\"….generalized\"}`";
    (0..node.len()).try_for_each(|index| {
        let ty = node.child(cx, index, rule)?;
        let is_generalized =
            matches!(ty.get(1), Metadata::String(name) if name.ends_with(".generalized"));
        ty.require(
            ty.len() == 2 && ty.integer(0).and_then(Constant::as_u64) == Some(0) && is_generalized,
            rule,
        )
    })
}
