//! A function's header: its types, attributes and calling convention.

use super::attributes::{self, Written, find};
use super::rule::{Check, ensure, fail};
use super::types::{is_first_class, is_token_like};
use super::{Context, function_attributes};
use crate::ir::{
    Attr, CallingConvention, Function, Intrinsic, Parameter, Positions, Qualifier, Type, TypeKind,
};

/// Each check of the header.
pub(super) fn checks<'m>(cx: &Context<'m>, function: &'m Function) -> Vec<Check> {
    let name = function.global.name.as_str();
    let is_reserved = Intrinsic::is_reserved(name);
    let mut checks = vec![
        result(function, is_reserved),
        definition(function, is_reserved),
        convention(cx, function),
    ];
    checks
        .extend(function.parameters.iter().map(|parameter| parameter_type(parameter, is_reserved)));

    let lists = [
        (&function.attributes, Positions::FUNCTION),
        (&function.result_attributes, Positions::RESULT),
    ]
    .into_iter();
    let mut lists = lists.chain(
        function.parameters.iter().map(|parameter| (&parameter.attributes, Positions::PARAMETER)),
    );
    checks.push(lists.try_for_each(|(list, position)| attributes::placement(list, position)));
    if checks.iter().any(Result::is_err) {
        return checks;
    }

    // LLVM replaces the attributes of an intrinsic that it knows with those of its table.
    let is_replaced = function.global.value_type.as_function().is_some_and(|ty| {
        cx.intrinsic(function.global.name, ty).is_some_and(|intrinsic| intrinsic.accepts(ty))
            || Intrinsic::is_upgraded(name, ty, cx.version())
    });
    if !is_replaced {
        checks.push(attributes::on_value(cx, &function.result_attributes, function.result));
        checks.extend(
            function
                .parameters
                .iter()
                .map(|parameter| parameter_attributes(cx, parameter, is_reserved)),
        );
        checks.push(own_attributes(cx, function));
    }
    checks
}

pub(super) fn is_for_intrinsics(ty: Type) -> bool {
    ty == Type::METADATA || is_token_like(ty) || *ty.kind() == TypeKind::X86Amx
}

/// The conventions of shaders and kernels.
pub(super) fn is_entry_point(convention: CallingConvention) -> bool {
    convention != CallingConvention::C
        && convention.word().is_some_and(|word| {
            word == "spir_kernel" || (word.starts_with("amdgpu_") && word != "amdgpu_gfx")
        })
}

fn result(function: &Function, is_reserved: bool) -> Check {
    let (ty, span) = (function.result, function.global.type_span);
    ensure!(
        is_reserved || !is_for_intrinsics(ty),
        InvalidType,
        span,
        "only an intrinsic can return `{ty}`"
    );
    let mut first_two = function.parameters.iter().take(2);
    if let Some(sret) = first_two.find_map(|parameter| find(&parameter.attributes, Attr::Sret)) {
        ensure!(
            !ty.differs_from(Type::VOID),
            InvalidAttribute,
            sret.span,
            "a function that returns through `sret` must be `void`, not `{ty}`"
        );
    }
    Ok(())
}

fn parameter_type(parameter: &Parameter, is_reserved: bool) -> Check {
    let (ty, span) = (parameter.ty, parameter.type_span);
    ensure!(
        is_first_class(ty),
        InvalidType,
        span,
        "`{ty}` is opaque, so it can only be passed through a pointer"
    );
    ensure!(
        is_reserved || !is_for_intrinsics(ty),
        InvalidType,
        span,
        "only an intrinsic can take `{ty}`"
    );
    Ok(())
}

fn parameter_attributes<'m>(
    cx: &Context<'m>,
    parameter: &'m Parameter,
    is_reserved: bool,
) -> Check {
    if let Some(attribute) = find(&parameter.attributes, Attr::ImmArg) {
        ensure!(is_reserved, InvalidAttribute, attribute.span, "`immarg` is only for intrinsics");
    }
    attributes::on_value(cx, &parameter.attributes, parameter.ty)?;
    if let Some(attribute) = find(&parameter.attributes, Attr::ElementType) {
        fail!(
            InvalidAttribute,
            attribute.span,
            "`elementtype` belongs on a call's argument, not on a parameter"
        );
    }
    Ok(())
}

fn own_attributes<'m>(cx: &Context<'m>, function: &'m Function) -> Check {
    let parameters =
        function.parameters.iter().map(|parameter| (&*parameter.attributes, parameter.ty));
    let Some(ty) = function.global.value_type.as_function() else { return Ok(()) };
    attributes::across_parameters(parameters, ty)?;
    let written = Written::new(cx, &function.attributes);
    if let Some(span) = written.find(Attr::Builtin) {
        fail!(
            InvalidAttribute,
            span,
            "`builtin` belongs on a call, where it overrides the callee's `nobuiltin`"
        );
    }
    if let Some((key, _, span)) = written.texts().find(|(key, ..)| *key == "aarch64_zt0_undef") {
        fail!(InvalidAttribute, span, "`\"{key}\"` belongs on a call");
    }
    if let Some(span) = written.find(Attr::JumpTable) {
        ensure!(
            function.global.qualifier(Qualifier::UnnamedAddr).is_some(),
            InvalidAttribute,
            span,
            "`jumptable` needs `unnamed_addr`"
        );
    }
    let writable = function
        .parameters
        .iter()
        .find_map(|parameter| find(&parameter.attributes, Attr::Writable));
    function_attributes::check(
        cx,
        &written,
        &cx.attributes(&function.attributes),
        ty,
        writable.map(|found| found.span),
    )
}

fn definition(function: &Function, is_reserved: bool) -> Check {
    match (&function.body, &function.personality) {
        (Some(_), _) => ensure!(
            !is_reserved,
            InvalidIntrinsic,
            function.global.name_span,
            "names that start with `llvm.` are for intrinsics, which have no body"
        ),
        (None, Some(personality)) => {
            fail!(InvalidGlobal, personality.span, "only a definition has a `personality`")
        }
        (None, None) => {}
    }
    Ok(())
}

fn convention(cx: &Context, function: &Function) -> Check {
    let Some(word) = function.convention.word().filter(|word| *word != "ccc") else {
        return Ok(());
    };
    let is_kernel = matches!(
        word,
        "amdgpu_kernel" | "spir_kernel" | "amdgpu_cs_chain" | "amdgpu_cs_chain_preserve"
    );
    let is_launched = is_kernel
        || matches!(word, "amdgpu_vs" | "amdgpu_hs" | "amdgpu_gs" | "amdgpu_ps" | "amdgpu_cs");
    let is_fixed = is_launched
        || matches!(
            word,
            "fastcc"
                | "coldcc"
                | "intel_ocl_bicc"
                | "ptx_kernel"
                | "ptx_device"
                | "amdgpu_gfx_whole_wave"
        );
    let (first, list_span) = (function.parameters.first(), function.parameters_span);
    ensure!(
        !(is_fixed && function.variadic),
        InvalidGlobal,
        list_span,
        "a `{word}` function cannot be variadic"
    );
    ensure!(
        !(is_kernel && function.result.differs_from(Type::VOID)),
        InvalidGlobal,
        function.global.type_span,
        "a `{word}` function must return `void`"
    );
    if is_launched {
        launched_parameters(cx, function, word)?;
    }
    match word {
        "x86_intrcc" => ensure!(
            first.is_none_or(|frame| find(&frame.attributes, Attr::ByVal).is_some()),
            InvalidGlobal,
            list_span,
            "the first parameter of an `{word}` function is the interrupt frame, and must be `byval`"
        ),
        "amdgpu_gfx_whole_wave" => ensure!(
            first.is_some_and(
                |mask| mask.ty == Type::I1 && find(&mask.attributes, Attr::InReg).is_none()
            ),
            InvalidGlobal,
            list_span,
            "the first parameter of an `{word}` function must be an `i1` that is not `inreg`"
        ),
        _ => {}
    }
    Ok(())
}

/// A kernel or shader of the convention `word` has no caller, so nothing is passed on a stack.
fn launched_parameters(cx: &Context, function: &Function, word: &str) -> Check {
    for parameter in &function.parameters {
        let is_on_stack = parameter.ty.address_space() == Some(cx.layout().alloca_address_space);
        for attribute in &parameter.attributes {
            let is_barred = match attribute.keyword() {
                Some(Attr::Sret) => true,
                Some(Attr::ByVal | Attr::Preallocated | Attr::InAlloca) => word != "spir_kernel",
                Some(Attr::ByRef) => word != "spir_kernel" && is_on_stack,
                _ => false,
            };
            ensure!(
                !is_barred,
                InvalidAttribute,
                attribute.span,
                "a `{word}` function has no caller's stack for `{}`",
                attribute.kind
            );
        }
    }
    Ok(())
}
