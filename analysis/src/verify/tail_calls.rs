//! What `musttail` needs, so that the callee can take over the caller's frame.

use super::attributes::find;
use super::calls::WrittenCall;
use super::function::FunctionContext;
use super::rule::{Check, ensure, fail};
use crate::ir::{Attr, Attribute, AttributeKind, ConstantKind, Flags, Opcode, Value};

/// The attributes that change how an argument is passed.
const ABI: [Attr; 10] = {
    use Attr::*;
    [
        Sret,
        ByVal,
        InAlloca,
        InReg,
        AlignStack,
        SwiftSelf,
        SwiftAsync,
        SwiftError,
        Preallocated,
        ByRef,
    ]
};

/// The `...` at the end of a call's arguments.
pub(super) fn forwarding(fx: &FunctionContext, site: &WrittenCall) -> Check {
    let must_forward = site.instruction.flags.contains(Flags::MUSTTAIL) && fx.function.variadic;
    let span = site.call.arguments_span;
    match (site.call.forwards_varargs, must_forward) {
        (true, false) => fail!(
            InvalidCall,
            span,
            "only a `musttail` call in a variadic function ends its arguments with `...`"
        ),
        (false, true) => fail!(
            InvalidCall,
            span,
            "a `musttail` call in a variadic function must end its arguments with `...`"
        ),
        _ => Ok(()),
    }
}

pub(super) fn check(fx: &FunctionContext, site: &WrittenCall) -> Check {
    if !site.instruction.flags.contains(Flags::MUSTTAIL) {
        return Ok(());
    }
    let (caller, span) = (fx.function, site.instruction.opcode_span);
    let callee = fx.constant(&site.instruction.operands[0]);
    let is_asm = callee.is_some_and(|callee| matches!(callee.kind, ConstantKind::InlineAsm(_)));
    ensure!(!is_asm, InvalidCall, span, "inline assembly cannot be a `musttail` call");
    ensure!(
        site.ty.variadic == caller.variadic,
        InvalidCall,
        span,
        "with `musttail`, caller and callee are both variadic or neither is"
    );
    ensure!(
        !site.ty.result.differs_from(caller.result),
        InvalidCall,
        span,
        "a `musttail` call must return the caller's `{}`, not `{}`",
        caller.result,
        site.ty.result
    );
    ensure!(
        site.call.convention == caller.convention,
        InvalidCall,
        span,
        "a `musttail` call must use the caller's convention `{}`, not `{}`",
        caller.convention,
        site.call.convention
    );
    returned_at_once(fx, site)?;
    match caller.convention.word() {
        Some(convention @ ("tailcc" | "swifttailcc")) => callee_pops(fx, site, convention),
        _ => same_frame(fx, site),
    }
}

fn returned_at_once(fx: &FunctionContext, site: &WrittenCall) -> Check {
    let (mut result, mut next) = (Value::from(site.id), fx.next(site.id));
    if let Some(cast) = next.filter(|next| {
        fx.body[*next].opcode == Opcode::BitCast
            && fx.body[*next].operand(0) == result
            && !fx.cx.since(23)
    }) {
        (result, next) = (cast.into(), fx.next(cast));
    }
    let Some(next) = next.map(|next| &fx.body[next]).filter(|next| next.opcode != Opcode::Broken)
    else {
        return Ok(());
    };
    ensure!(
        next.opcode == Opcode::Ret,
        InvalidCall,
        site.instruction.opcode_span,
        "`ret` must follow a `musttail` call directly"
    );
    if let [returned] = &*next.operands {
        let is_free = fx
            .constant(returned)
            .is_some_and(|value| matches!(value.kind, ConstantKind::Undef | ConstantKind::Poison));
        let is_result = returned.value == result || is_free || fx.is_unknown(returned.value);
        ensure!(
            is_result,
            InvalidCall,
            returned.span,
            "after a `musttail` call, `ret` must return that call's result"
        );
    }
    Ok(())
}

/// Under these conventions the signatures may differ, but some ways of passing are barred.
fn callee_pops(fx: &FunctionContext, site: &WrittenCall, convention: &str) -> Check {
    let own = fx.function.parameters.iter().map(|parameter| &parameter.attributes);
    for attribute in own.chain(&site.call.argument_attributes).flatten() {
        use Attr::*;
        if let Some(word @ (InAlloca | InReg | SwiftError | Preallocated | ByRef)) =
            attribute.keyword()
        {
            fail!(
                InvalidCall,
                attribute.span,
                "`{word}` cannot be on either side of a `musttail` call under `{convention}`"
            );
        }
    }
    ensure!(
        !fx.function.variadic,
        InvalidCall,
        site.instruction.opcode_span,
        "a `musttail` call under `{convention}` cannot be variadic"
    );
    Ok(())
}

fn same_frame(fx: &FunctionContext, site: &WrittenCall) -> Check {
    let parameters = &fx.function.parameters;
    if !site.is_reserved() {
        ensure!(
            parameters.len() == site.ty.parameters.len(),
            InvalidCall,
            site.call.arguments_span,
            "a `musttail` callee must have as many parameters as the caller, {}, not {}",
            parameters.len(),
            site.ty.parameters.len()
        );
        for (parameter, argument) in parameters.iter().zip(site.arguments()) {
            ensure!(
                !parameter.ty.differs_from(argument.ty),
                InvalidCall,
                argument.span,
                "with `musttail` this must be `{}` like the caller's parameter, not `{}`",
                parameter.ty,
                argument.ty
            );
        }
    }
    for (index, parameter) in parameters.iter().enumerate() {
        let passed = site.call.argument_attributes.get(index).map_or(&[][..], |list| list);
        let differs = |word: &Attr| {
            abi_attribute(&parameter.attributes, *word) != abi_attribute(passed, *word)
        };
        if let Some(word) = ABI.into_iter().chain([Attr::Align]).find(differs) {
            let span = site
                .arguments()
                .get(index)
                .map_or(site.call.arguments_span, |argument| argument.span);
            fail!(
                InvalidCall,
                span,
                "with `musttail`, argument {index} and the caller's parameter must agree on `{word}`"
            );
        }
    }
    Ok(())
}

fn abi_attribute(list: &[Attribute], word: Attr) -> Option<&AttributeKind> {
    // An alignment is part of the ABI only for an object that is passed in memory.
    if word == Attr::Align && find(list, Attr::ByVal).or(find(list, Attr::ByRef)).is_none() {
        return None;
    }
    find(list, word).map(|attribute| &attribute.kind)
}
