//! A call against its own function type, its attributes, and what it may know of its callee.

use super::attributes::{self, Written, find};
use super::function::FunctionContext;
use super::instructions::whole;
use super::rule::{Check, count, ensure, fail, fault};
use super::signatures::{is_entry_point, is_for_intrinsics};
use super::types::{difference, is_first_class};
use super::{bundles, function_attributes, inline_asm, intrinsics, tail_calls};
use crate::diagnostic::Code;
use crate::ir::{
    Attr, Attribute, Bundle, Call, ConstantKind, Flags, Function, FunctionType, InstId,
    Instruction, Intrinsic, Opcode, Operand, Positions, Type, Value,
};
use crate::source::{Edit, Name, Span};

/// A `call`, `invoke` or `callbr` as it is written. Unlike `ir::CallSite`, it has a callee even
/// where the two do not fit.
#[derive(Clone, Copy)]
pub(super) struct WrittenCall<'m> {
    pub id: InstId,
    pub instruction: &'m Instruction,
    pub call: &'m Call,
    pub ty: &'static FunctionType,
    pub name: Option<Name>,
    pub callee: Option<&'m Function>,
    pub intrinsic: Option<Intrinsic>,
}

impl<'m> WrittenCall<'m> {
    pub fn new(fx: &FunctionContext<'_, 'm>, id: InstId) -> Option<WrittenCall<'m>> {
        let instruction = &fx.body[id];
        let call = instruction.call()?;
        let name = fx.body.callee(instruction);
        let callee = name.and_then(|name| fx.cx.global(name)?.function());
        let ty = call.ty.as_function()?;
        let intrinsic = name.and_then(|name| fx.cx.intrinsic(name, ty));
        Some(WrittenCall { id, instruction, call, ty, name, callee, intrinsic })
    }

    pub fn arguments(&self) -> &'m [Operand] {
        self.instruction.arguments()
    }

    pub fn callee_span(&self) -> Span {
        self.instruction.operands[0].span
    }

    /// Whether the callee's name starts with `llvm.`.
    pub fn is_reserved(&self) -> bool {
        self.name.is_some_and(|name| Intrinsic::is_reserved(name.as_str()))
    }

    /// The callee, if the call has its type.
    pub fn fitting_callee(&self) -> Option<&'m Function> {
        self.callee.filter(|callee| callee.global.value_type == self.call.ty)
    }

    /// An argument's attribute, as it is written at the call.
    pub fn attribute(&self, index: usize, word: Attr) -> Option<&'m Attribute> {
        find(self.call.argument_attributes.get(index)?, word)
    }

    /// Whether an argument has an attribute at the call or in the callee.
    pub fn passes(&self, index: usize, word: Attr) -> bool {
        let parameter = self.fitting_callee().and_then(|callee| callee.parameters.get(index));
        self.attribute(index, word).or_else(|| find(&parameter?.attributes, word)).is_some()
    }

    pub fn bundle(&self, tag: &str) -> Option<&'m Bundle> {
        self.call.bundles.iter().find(|bundle| bundle.tag.as_str() == tag)
    }

    pub fn bundle_operands(&self, bundle: &Bundle) -> &'m [Operand] {
        &self.instruction.operands[bundle.operands.clone()]
    }

    /// Whether the call or its callee has a function attribute. `None` if the file does not say.
    pub fn has(&self, fx: &FunctionContext<'_, 'm>, word: Attr) -> Option<bool> {
        let mut set = fx.cx.attributes(&self.call.attributes);
        let is_settled = match (self.intrinsic, self.callee) {
            (Some(intrinsic), _) => {
                set.add(intrinsic.function_attributes());
                true
            }
            (_, Some(callee)) => {
                set.merge(fx.cx.attributes(&callee.attributes));
                true
            }
            _ => self.name.is_none_or(|name| {
                fx.cx.global(name).is_some_and(|entity| entity.global().is_some())
            }),
        };
        if set.has(word) {
            Some(true)
        } else if is_settled && set.is_complete() {
            Some(false)
        } else {
            None
        }
    }
}

pub(super) fn check<'m>(fx: &FunctionContext<'_, 'm>, site: &WrittenCall<'m>) -> Check {
    arguments(fx, site)?;
    tail_calls::forwarding(fx, site)?;
    attributes::placement(&site.call.attributes, Positions::FUNCTION)?;
    attributes::placement(&site.call.result_attributes, Positions::RESULT)?;
    site.call
        .argument_attributes
        .iter()
        .try_for_each(|list| attributes::placement(list, Positions::PARAMETER))?;
    if site.is_reserved() && intrinsics::is_rewritten(fx, site) {
        return intrinsics::check_rewritten(fx, site);
    }
    let convention = site.call.convention;
    let is_launched = (is_entry_point(convention) && fx.cx.since(21))
        || (convention.word() == Some("ptx_kernel") && fx.cx.since(23));
    ensure!(
        !is_launched,
        InvalidCall,
        site.instruction.opcode_span,
        "a function of the convention `{convention}` is launched, never called"
    );
    match fx.constant(&site.instruction.operands[0]).map(|callee| &callee.kind) {
        Some(ConstantKind::InlineAsm(asm)) => {
            passed_types(site)?;
            inline_asm::check(site, asm)?;
        }
        _ if site.is_reserved() => intrinsics::check(fx, site)?,
        _ => {
            ensure!(
                site.instruction.opcode != Opcode::CallBr,
                InvalidCall,
                site.callee_span(),
                "`callbr` calls only inline assembly or `llvm.amdgcn.kill`"
            );
            passed_types(site)?;
            let mut indices = 0..site.arguments().len().min(site.ty.parameters.len());
            if let Some(attribute) =
                indices.find_map(|index| site.attribute(index, Attr::ElementType))
            {
                fail!(
                    InvalidAttribute,
                    attribute.span,
                    "`elementtype` is only for intrinsics and inline assembly"
                );
            }
        }
    }
    argument_attributes(fx, site)?;
    call_attributes(fx, site)?;
    bundles::check(fx, site)?;
    tail_calls::check(fx, site)
}

fn arguments(fx: &FunctionContext, site: &WrittenCall) -> Check {
    let (ty, arguments) = (site.ty, site.arguments());
    let result = ty.result;
    let is_result = result == Type::VOID
        || (is_first_class(result) && result != Type::LABEL && result != Type::METADATA);
    ensure!(
        is_result,
        InvalidType,
        site.instruction.type_span,
        "a call cannot give a value of type `{result}`"
    );
    for (argument, &parameter) in arguments.iter().zip(&ty.parameters) {
        if argument.ty.differs_from(parameter) {
            let (found, detail) = (argument.ty, difference(argument.ty, parameter));
            let message = format!(
                "the call's type has `{parameter}` here, but the argument is `{found}`{detail}"
            );
            let mut finding = fault(Code::TypeMismatch, whole(argument), message);
            if fx.can_retype(argument, parameter) {
                let edit = Edit::replace(argument.type_span, parameter.to_string());
                finding.fix(format!("Change the type to `{parameter}`"), vec![edit]);
            }
            return Err(finding);
        }
    }
    let is_barred = |ty: Type| (ty == Type::LABEL && fx.cx.since(21)) || !is_first_class(ty);
    if let Some(argument) = arguments.iter().find(|argument| is_barred(argument.ty)) {
        fail!(InvalidType, whole(argument), "a `{}` cannot be passed to a function", argument.ty);
    }
    let (given, wanted) = (arguments.len(), ty.parameters.len());
    ensure!(
        given == wanted || (ty.variadic && given > wanted),
        InvalidCall,
        arguments.get(wanted).map_or(site.call.arguments_span, whole),
        "`{}` takes {}{}, but is given {given}",
        site.call.ty,
        if ty.variadic { "at least " } else { "" },
        count(wanted, "argument")
    );
    Ok(())
}

/// The types that only intrinsics may take or give.
fn passed_types(site: &WrittenCall) -> Check {
    for (argument, _) in site.arguments().iter().zip(&site.ty.parameters) {
        let ty = argument.ty;
        let is_reported = site.fitting_callee().is_some();
        let is_barred = is_for_intrinsics(ty) && *ty.kind() != crate::ir::TypeKind::X86Amx;
        ensure!(
            !is_barred || is_reported,
            InvalidCall,
            whole(argument),
            "only an intrinsic can take `{ty}`"
        );
    }
    let (result, is_direct) = (site.ty.result, site.fitting_callee().is_some());
    ensure!(
        is_direct || !is_for_intrinsics(result),
        InvalidCall,
        site.instruction.type_span,
        "only an intrinsic can return `{result}`"
    );
    Ok(())
}

fn argument_attributes<'m>(fx: &FunctionContext<'_, 'm>, site: &WrittenCall<'m>) -> Check {
    let (call, arguments) = (site.call, site.arguments());
    attributes::on_value(fx.cx, &call.result_attributes, site.ty.result)?;
    let positions = || {
        call.argument_attributes
            .iter()
            .zip(arguments)
            .map(|(list, argument)| (&**list, argument.ty))
    };
    positions().try_for_each(|(list, ty)| attributes::on_value(fx.cx, list, ty))?;
    let is_statepoint =
        site.name.is_some_and(|name| name.as_str().starts_with("llvm.experimental.gc.statepoint"));
    if is_statepoint {
        return Ok(());
    }
    for (index, argument) in arguments.iter().enumerate() {
        let is_fixed = index < site.ty.parameters.len();
        if let Some(attribute) = site.attribute(index, Attr::Sret) {
            ensure!(
                is_fixed,
                InvalidAttribute,
                attribute.span,
                "an argument that is passed through `...` cannot be `sret`"
            );
        }
        if is_fixed && let Some(attribute) = site.attribute(index, Attr::ImmArg) {
            let declared = site
                .callee
                .and_then(|callee| find(&callee.parameters.get(index)?.attributes, Attr::ImmArg));
            let is_declared =
                site.intrinsic.map_or(declared.is_some(), |intrinsic| intrinsic.is_immarg(index));
            ensure!(
                site.is_reserved() && is_declared,
                InvalidAttribute,
                attribute.span,
                "`immarg` only repeats what an intrinsic declares"
            );
        }
        if is_fixed {
            passed_slot(fx, site, index, argument)?;
        }
    }
    attributes::across_parameters(positions(), site.ty)
}

/// The attributes that ask for a particular kind of stack slot.
fn passed_slot(
    fx: &FunctionContext,
    site: &WrittenCall,
    index: usize,
    argument: &Operand,
) -> Check {
    if !argument.ty.is_pointer() {
        return Ok(());
    }
    let slot = || {
        fx.body
            .definition(fx.strip_offsets(argument.value))
            .filter(|slot| slot.opcode == Opcode::Alloca)
    };
    if index + 1 == site.arguments().len() && site.passes(index, Attr::InAlloca) {
        let is_marked = slot().is_none_or(|slot| slot.flags.contains(Flags::INALLOCA));
        ensure!(
            is_marked,
            InvalidCall,
            argument.span,
            "an `inalloca` argument must come from `alloca inalloca`"
        );
    }
    if site.passes(index, Attr::SwiftError) {
        let is_marked = match slot() {
            Some(slot) => slot.flags.contains(Flags::SWIFTERROR),
            None => fx.is_swift_error(argument.value) || fx.is_unknown(argument.value),
        };
        ensure!(
            is_marked,
            InvalidCall,
            argument.span,
            "a `swifterror` argument must be a `swifterror` parameter or `alloca`"
        );
    }
    if site.passes(index, Attr::Preallocated) {
        ensure!(
            site.bundle("preallocated").is_some()
                != site.instruction.flags.contains(Flags::MUSTTAIL),
            InvalidCall,
            argument.span,
            "a `preallocated` argument needs either a `\"preallocated\"` bundle or `musttail`, not both"
        );
    }
    Ok(())
}

fn call_attributes<'m>(fx: &FunctionContext<'_, 'm>, site: &WrittenCall<'m>) -> Check {
    if !site.is_reserved() && fx.cx.since(15) {
        let types = site.ty.parameters.iter().chain([&site.ty.result]).filter(|ty| ty.depth() > 0);
        if let Some(ty) = types
            .into_iter()
            .find(|ty| fx.cx.layout().align(**ty).is_some_and(|align| align > 1 << 32))
        {
            fail!(
                InvalidCall,
                site.callee_span(),
                "`{ty}` needs an alignment above 4 GiB, so no call can pass it"
            );
        }
    }
    if let Some(attribute) = find(&site.call.attributes, Attr::DenormalFpEnv) {
        fail!(
            InvalidAttribute,
            attribute.span,
            "`denormal_fpenv` belongs on a function, not on a call"
        );
    }
    if site.call.attributes.is_empty() {
        return Ok(());
    }
    let written = Written::new(fx.cx, &site.call.attributes);
    if let Some(span) = written.find(Attr::Align) {
        fail!(
            InvalidAttribute,
            span,
            "`align` is for a function's definition or a pointer, not for a call"
        );
    }
    if let Some(span) = written.find(Attr::Speculatable) {
        let is_inherited = match (site.intrinsic, site.callee) {
            (Some(intrinsic), _) => {
                find(intrinsic.function_attributes(), Attr::Speculatable).is_some()
            }
            (_, Some(callee)) => fx.cx.attributes(&callee.attributes).may_have(Attr::Speculatable),
            _ => site.name.is_some(),
        };
        ensure!(
            is_inherited,
            InvalidAttribute,
            span,
            "a call can be `speculatable` only if its callee is"
        );
    }
    if let Some(span) = written.find(Attr::Preallocated) {
        let is_allowed = site
            .intrinsic
            .is_some_and(|intrinsic| intrinsic.base_name() == "call.preallocated.arg");
        ensure!(
            is_allowed,
            InvalidAttribute,
            span,
            "only a call of `llvm.call.preallocated.arg` is itself `preallocated`"
        );
    }
    let writable =
        (0..site.arguments().len()).find_map(|index| site.attribute(index, Attr::Writable));
    let set = fx.cx.attributes(&site.call.attributes);
    function_attributes::check(
        fx.cx,
        &written,
        &set,
        site.ty,
        writable.map(|attribute| attribute.span),
    )
}

/// A `swifterror` slot is really a register, so only a few instructions may touch it.
pub(super) fn swift_error_uses<'m>(fx: &FunctionContext<'_, 'm>, id: InstId) -> Check {
    let instruction = &fx.body[id];
    for (index, operand) in instruction.operands.iter().enumerate() {
        if !matches!(operand.value, Value::Argument(_) | Value::Instruction(_))
            || !fx.is_swift_error(operand.value)
        {
            continue;
        }
        let is_allowed = match instruction.opcode {
            Opcode::Load => true,
            Opcode::Store => index == 1,
            Opcode::Call | Opcode::Invoke => WrittenCall::new(fx, id).is_none_or(|site| {
                !(1..=site.arguments().len()).contains(&index)
                    || site.passes(index - 1, Attr::SwiftError)
            }),
            _ => false,
        };
        ensure!(
            is_allowed,
            InvalidInstruction,
            operand.span,
            "`{}` is `swifterror`: it can only be loaded from, stored to, or passed as a `swifterror` argument",
            fx.body.spell(operand.value)
        );
    }
    Ok(())
}
