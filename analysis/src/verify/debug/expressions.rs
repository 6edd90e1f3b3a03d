//! `!DIExpression`: the operations that LLVM understands, and fragments of a variable.

use super::kind_of;
use crate::ir::{ConstantFamily, DebugKind, Field, Metadata, Node};
use crate::verify::Context;
use crate::verify::rule::{Check, count, ensure, fail};

/// The operations that take no operand and may stand anywhere.
const PLAIN: &str = "LLVM_implicit_pointer abs and deref div dup eq ge gt le lit0 lt minus mod mul ne neg not or over
    plus push_object_address rot shl shr shra xderef xor";

/// Derived types are followed this far in search of a size.
const LONGEST_TYPE_CHAIN: usize = 64;

/// Each operation's name without `DW_OP_`, with its own field and those of its operands.
fn operations(expression: &Node) -> impl Iterator<Item = (&'static str, &[Field])> {
    let mut rest = &*expression.fields;
    std::iter::from_fn(move || {
        let name = match &rest.first()?.value {
            Metadata::Word(word) => word.as_str(),
            number => number
                .as_u64()
                .and_then(|code| ConstantFamily::Operation.name_of(code))
                .unwrap_or_default(),
        };
        let name = name.trim_start_matches("DW_OP_");
        let operation;
        (operation, rest) = rest.split_at(rest.len().min(1 + operand_count(name)));
        Some((name, operation))
    })
}

fn operand_count(name: &str) -> usize {
    match name {
        "LLVM_convert"
        | "LLVM_fragment"
        | "LLVM_extract_bits_sext"
        | "LLVM_extract_bits_zext"
        | "bregx" => 2,
        "constu" | "consts" | "deref_size" | "plus_uconst" | "regx" => 1,
        "LLVM_tag_offset" | "LLVM_entry_value" | "LLVM_arg" => 1,
        _ => usize::from(name.starts_with("breg")),
    }
}

pub(super) fn check(expression: &Node) -> Check {
    let mut operations = operations(expression).peekable();
    let mut is_at_start = true;
    while let Some((name, fields)) = operations.next() {
        let (span, wanted, next) =
            (fields[0].span, operand_count(name), operations.peek().map(|next| next.0));
        ensure!(
            fields.len() > wanted,
            InvalidDebugInfo,
            span,
            "`DW_OP_{name}` takes {}",
            count(wanted, "operand")
        );
        let operand = fields.get(1).and_then(|operand| operand.value.as_u64());
        let rule = match name {
            "LLVM_fragment" if next.is_some() => "must come last",
            "stack_value" if next.is_some_and(|next| next != "LLVM_fragment") => {
                "must come last, or before a fragment"
            }
            "swap" if expression.fields.len() == 1 => "needs two values on the stack",
            "LLVM_entry_value" if !is_at_start || operand != Some(1) => {
                "must come first, with the operand 1"
            }
            // LLVM reads no further after these.
            "LLVM_entry_value" => break,
            _ if (name.starts_with("reg") || name.starts_with("breg"))
                && name.ends_with(|last: char| last.is_ascii_digit()) =>
            {
                break;
            }
            _ if wanted > 0
                || matches!(name, "stack_value" | "swap")
                || PLAIN.split_whitespace().any(|plain| plain == name) =>
            {
                is_at_start &= name == "LLVM_arg" && operand == Some(0);
                continue;
            }
            _ => fail!(
                InvalidDebugInfo,
                span,
                "LLVM does not support this operation in a `!DIExpression`"
            ),
        };
        fail!(InvalidDebugInfo, span, "`DW_OP_{name}` {rule}");
    }
    Ok(())
}

pub(super) fn is_entry_value(expression: &Node) -> bool {
    operations(expression)
        .find(|(name, _)| *name != "LLVM_arg")
        .is_some_and(|(name, _)| name == "LLVM_entry_value")
}

/// A fragment is a proper part of its variable. The finding is placed at `user`.
pub(super) fn fragment<'m>(
    cx: &Context<'m>,
    variable: &'m Node,
    expression: &Node,
    user: crate::source::Span,
) -> Check {
    let Some((_, [_, offset, size])) =
        operations(expression).find(|(name, _)| *name == "LLVM_fragment")
    else {
        return Ok(());
    };
    let (Some(offset), Some(size), Some(whole)) =
        (offset.value.as_u64(), size.value.as_u64(), size_of(cx, variable))
    else {
        return Ok(());
    };
    let end = offset.saturating_add(size);
    ensure!(
        end <= whole,
        InvalidDebugInfo,
        user,
        "the fragment ends at bit {end}, but the variable has only {whole} bits"
    );
    ensure!(
        size < whole,
        InvalidDebugInfo,
        user,
        "the fragment covers all {whole} bits of the variable, so it must be left out"
    );
    Ok(())
}

fn size_of<'m>(cx: &Context<'m>, variable: &'m Node) -> Option<u64> {
    let base = |ty: &&'m Node| {
        if kind_of(ty) != Some(DebugKind::DIDerivedType) {
            return None;
        }
        cx.node(ty.get("baseType")?)
    };
    let mut types =
        std::iter::successors(cx.node(variable.get("type")?), base).take(LONGEST_TYPE_CHAIN);
    types.find_map(|ty| ty.get("size")?.as_u64().filter(|bits| *bits > 0))
}
