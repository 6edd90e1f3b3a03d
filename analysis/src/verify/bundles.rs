//! The operand bundles whose tags LLVM knows. Any other tag is free, except on `llvm.assume`.

use super::calls::WrittenCall;
use super::function::FunctionContext;
use super::rule::{Check, ensure, fail, fault};
use crate::diagnostic::Code;
use crate::ir::{Attr, Bundle, Opcode, Operand, Takes, Type};

const ASSUMPTIONS: [&str; 8] = [
    "align",
    "cold",
    "dereferenceable",
    "dereferenceable_or_null",
    "ignore",
    "nonnull",
    "noundef",
    "separate_storage",
];

const UNIQUE: [&str; 10] = [
    "cfguardtarget",
    "clang.arc.attachedcall",
    "convergencectrl",
    "deopt",
    "funclet",
    "gc-live",
    "gc-transition",
    "kcfi",
    "preallocated",
    "ptrauth",
];

pub(super) fn check<'m>(fx: &FunctionContext<'_, 'm>, site: &WrittenCall<'m>) -> Check {
    for bundle in site.call.bundles.iter().filter(|bundle| UNIQUE.contains(&bundle.tag.as_str())) {
        let (tag, operands) = (bundle.tag.as_str(), site.bundle_operands(bundle));
        ensure!(
            site.bundle(tag) == Some(bundle),
            InvalidCall,
            bundle.span,
            "a call can have only one `\"{tag}\"` bundle"
        );
        if operands.iter().any(|operand| fx.is_unknown(operand.value)) {
            continue;
        }
        if let Some(expected) = unmet_operands(fx, tag, operands) {
            fail!(InvalidCall, bundle.span, "a `\"{tag}\"` bundle holds {expected}");
        }
        match tag {
            "ptrauth" => ensure!(
                site.fitting_callee().is_none(),
                InvalidCall,
                bundle.span,
                "a direct call has no pointer to authenticate"
            ),
            "clang.arc.attachedcall" => ensure!(
                site.ty.result.is_pointer()
                    || (site.ty.result == Type::VOID
                        && site.has(fx, Attr::NoReturn) != Some(false)),
                InvalidCall,
                bundle.span,
                "a call with `\"{tag}\"` must return a pointer, or be `void` and `noreturn`"
            ),
            _ => {}
        }
    }
    Ok(())
}

/// What the bundle must hold, if it does not.
fn unmet_operands(fx: &FunctionContext, tag: &str, operands: &[Operand]) -> Option<&'static str> {
    let only = if let [only] = operands { Some(only) } else { None };
    let is_key = |operand: &Operand| operand.ty == Type::I32 && fx.integer(operand).is_some();
    let producer = || only.and_then(|only| fx.intrinsic_of(only.value));
    let (fits, expected) = match tag {
        "cfguardtarget" => (only.is_some(), "exactly one operand"),
        "kcfi" if fx.cx.since(16) => (only.is_some_and(is_key), "one `i32` constant"),
        "ptrauth" => (
            matches!(operands, [key, other] if is_key(key) && other.ty == Type::I64),
            "an `i32` constant and an `i64`",
        ),
        "funclet" => {
            let pad = only.and_then(|only| fx.body.definition(only.value));
            (
                pad.is_some_and(|pad| matches!(pad.opcode, Opcode::CatchPad | Opcode::CleanupPad)),
                "one `catchpad` or `cleanuppad`",
            )
        }
        "preallocated" => (
            producer() == Some("call.preallocated.setup"),
            "one token from `llvm.call.preallocated.setup`",
        ),
        "convergencectrl" => (
            producer().is_some_and(|name| name.starts_with("experimental.convergence.")),
            "one token from an `llvm.experimental.convergence` intrinsic",
        ),
        "clang.arc.attachedcall" => {
            let name = only
                .and_then(|only| fx.constant(only)?.as_global())
                .map_or("", |name| name.as_str());
            let action = name.strip_prefix("llvm.objc.").or(name.strip_prefix("objc_"));
            let action = action.and_then(|action| action.strip_suffix("AutoreleasedReturnValue"));
            let fits = matches!(action, Some("retain" | "claim" | "unsafeClaim"));
            (fits, "one function, which retains or claims an autoreleased return value")
        }
        _ => return None,
    };
    (!fits).then_some(expected)
}

/// A bundle of `llvm.assume`, whose tag is an attribute that holds of its operands.
pub(super) fn assumption(fx: &FunctionContext, bundle: &Bundle, operands: &[Operand]) -> Check {
    if operands.iter().any(|operand| !operand.ty.is_known()) {
        return Ok(());
    }
    let tag = bundle.tag.as_str();
    if fx.cx.since(23) && !ASSUMPTIONS.contains(&tag) {
        let known = ASSUMPTIONS.join("\"`, `\"");
        fail!(InvalidIntrinsic, bundle.span, "since LLVM 23 an assumption is one of `\"{known}\"`");
    }
    let is_sized_pointer = |rest: &[usize]| {
        matches!(operands, [pointer, numbers @ ..]
            if pointer.ty.is_pointer() && rest.contains(&numbers.len()) && numbers.iter().all(|number| number.ty.is_integer()))
    };
    let (fits, expected) =
        match (tag, tag.parse::<Attr>().ok().filter(|word| *word != Attr::NoCapture)) {
            ("ignore", _) => return Ok(()),
            ("separate_storage", _) => (
                matches!(operands, [a, b] if a.ty.is_pointer() && b.ty.is_pointer()),
                "two pointers",
            ),
            ("align", _) => {
                (is_sized_pointer(&[1, 2]), "a pointer, an alignment and perhaps an offset")
            }
            ("dereferenceable", _) => (is_sized_pointer(&[1]), "a pointer and a number of bytes"),
            (_, Some(word))
                if !matches!(
                    word.takes(),
                    Takes::None | Takes::Type | Takes::Range | Takes::Ranges
                ) =>
            {
                (
                    matches!(operands, [_, number] if fx.integer(number).is_some()),
                    "a value and an integer constant",
                )
            }
            (_, Some(word)) if word.positions().contains(crate::ir::Positions::PARAMETER) => {
                (operands.len() == 1, "one value")
            }
            (_, Some(_)) => (operands.is_empty(), "no operands"),
            (_, None) if super::function_attributes::is_switch(tag) => return Ok(()),
            (_, None) => {
                let message = format!(
                    "a bundle of `llvm.assume` is named after an attribute, and `{tag}` is not one"
                );
                return Err(fault(Code::InvalidIntrinsic, bundle.span, message));
            }
        };
    ensure!(fits, InvalidIntrinsic, bundle.span, "the assumption `\"{tag}\"` takes {expected}");
    Ok(())
}
