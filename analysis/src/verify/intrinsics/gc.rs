//! The intrinsics for garbage collectors: roots, barriers and statepoints.

use super::IntrinsicCall;
use crate::ir::{
    Attr, AttributeSet, ConstantKind, Detail, FunctionType, MemoryEffects, Opcode, Type,
};
use crate::verify::calls::WrittenCall;
use crate::verify::rule::{Check, ensure};

const STATEPOINT: &str = "experimental.gc.statepoint";

/// The arguments of a statepoint that come before those of the call that it wraps.
const HEADER: usize = 5;

pub(super) fn check(call: &IntrinsicCall) -> Check {
    let has_collector = || {
        call.require(
            call.fx.function.gc.is_some(),
            "needs a function that names its collector with `gc \"…\"`",
        )
    };
    match call.name {
        "gcroot" => root(call).and_then(|()| has_collector()),
        "gcread" | "gcwrite" => has_collector(),
        STATEPOINT => has_collector().and_then(|()| statepoint(call)),
        "experimental.gc.result" => has_collector().and_then(|()| result(call)),
        "experimental.gc.relocate" => relocate(call),
        "experimental.gc.get.pointer.base" => {
            call.argument(0, call.ty(0) == call.result, "of the result's type")
        }
        "experimental.patchpoint" if call.site.call.convention.word() == Some("anyregcc") => call
            .require(
                !call.result.is_aggregate() && call.result != Type::VOID,
                "returns a single register under `anyregcc`",
            ),
        _ => Ok(()),
    }
}

fn root(call: &IntrinsicCall) -> Check {
    call.argument(0, call.alloca(0).is_some(), "an `alloca`")?;
    call.argument(1, call.constant(1).is_some(), "a constant")?;
    let holds_pointer = match call.alloca(0).map(|slot| &slot.detail) {
        Some(Detail::Alloca { allocated, .. }) => allocated.is_pointer(),
        _ => true,
    };
    let is_described = call.constant(1).is_none_or(|data| data.kind != ConstantKind::Null);
    call.argument(
        1,
        holds_pointer || is_described,
        "other than `null`, since the root is not a pointer",
    )
}

fn wrapped_type(statepoint: &WrittenCall) -> Option<&'static FunctionType> {
    AttributeSet::from(&**statepoint.call.argument_attributes.get(2)?)
        .type_of(Attr::ElementType)?
        .as_function()
}

fn statepoint(call: &IntrinsicCall) -> Check {
    let effects = call.fx.cx.attributes(&call.site.call.attributes).memory();
    call.require(
        effects == MemoryEffects::ANY,
        "may move any object, so its memory effects cannot be limited",
    )?;
    call.argument(1, call.integer(1).is_none_or(|bytes| bytes >> 31 == 0), "a number of bytes")?;
    call.typed_pointer(2)?;
    let wrapped = wrapped_type(call.site);
    call.argument(2, wrapped.is_some(), "marked `elementtype(<function type>)`")?;
    let (Some(wrapped), Some(passed)) = (wrapped, call.integer(3)) else { return Ok(()) };
    let (passed, fixed) = (passed as usize, wrapped.parameters.len());
    call.argument(
        3,
        passed == fixed || (wrapped.variadic && passed > fixed),
        &format!("{fixed}, the number of the callee's arguments"),
    )?;
    call.require(
        !wrapped.variadic || wrapped.result == Type::VOID,
        "can wrap a variadic function only if it is `void`",
    )?;
    call.at_most(4, 3)?;
    let end = HEADER + passed;
    call.require(
        call.arguments.len() == end + 2,
        "ends with the callee's arguments and then `i32 0, i32 0`",
    )?;
    for (index, parameter) in (HEADER..).zip(&wrapped.parameters) {
        call.argument(
            index,
            !call.ty(index).differs_from(*parameter),
            &format!("`{parameter}`, as the callee's type says"),
        )?;
    }
    for index in [end, end + 1] {
        call.argument(index, call.integer(index) == Some(0), "0: such operands now go in bundles")?;
    }
    for &user in call.fx.users(call.site.id.into()) {
        let is_projection = matches!(
            call.fx.intrinsic_of(user.into()),
            Some("experimental.gc.result" | "experimental.gc.relocate")
        );
        let user = &call.fx.body[user];
        ensure!(
            is_projection || user.opcode == Opcode::Broken,
            InvalidIntrinsic,
            user.opcode_span,
            "only `gc.result` and `gc.relocate` can use the token of a statepoint"
        );
    }
    Ok(())
}

/// The statepoint of the first argument. LLVM lets an undefined token stand for one that was deleted.
fn source<'m>(
    call: &IntrinsicCall<'_, '_, 'm>,
    allows_pad: bool,
) -> Check<Option<WrittenCall<'m>>> {
    let (fx, mut token) = (call.fx, call.arguments[0].value);
    if call
        .constant(0)
        .is_some_and(|token| matches!(token.kind, ConstantKind::Undef | ConstantKind::Poison))
    {
        return Ok(None);
    }
    if let Some(pad) =
        fx.body.definition(token).filter(|pad| allows_pad && pad.opcode == Opcode::LandingPad)
    {
        let invokes = fx.cfg().predecessors(pad.block);
        let Some(invoke) = invokes.first().and_then(|from| fx.body.last(*from)) else {
            return Ok(None);
        };
        call.argument(0, invokes.len() == 1, "a `landingpad` that only one statepoint unwinds to")?;
        token = invoke.into();
    }
    let is_statepoint = fx.intrinsic_of(token) == Some(STATEPOINT);
    call.argument(0, is_statepoint, "the token of a statepoint")?;
    // The rule above lets a token pass that an earlier error hides.
    if !is_statepoint {
        return Ok(None);
    }
    Ok(token.as_instruction().and_then(|id| WrittenCall::new(fx, id)))
}

fn result(call: &IntrinsicCall) -> Check {
    let Some(wrapped) = source(call, false)?.as_ref().and_then(wrapped_type) else { return Ok(()) };
    call.require(
        !call.result.differs_from(wrapped.result),
        &format!("must return `{}`, as the wrapped callee does", wrapped.result),
    )
}

fn relocate(call: &IntrinsicCall) -> Check {
    call.require(call.result.scalar().is_pointer(), "returns a pointer or a vector of pointers")?;
    let Some(statepoint) = source(call, true)? else { return Ok(()) };
    let Some(live) = statepoint.bundle("gc-live").map(|bundle| statepoint.bundle_operands(bundle))
    else {
        return Ok(());
    };
    let entry = |index| call.integer(index).map(|position| live.get(position as usize));
    for index in [1, 2] {
        call.argument(
            index,
            !matches!(entry(index), Some(None)),
            "an index into the statepoint's `\"gc-live\"` bundle",
        )?;
    }
    let Some(derived) = entry(2).flatten().map(|derived| derived.ty).filter(|ty| ty.is_known())
    else {
        return Ok(());
    };
    let is_alike =
        derived.is_vector() == call.result.is_vector() && derived.scalar() == call.result.scalar();
    call.require(
        is_alike,
        &format!("must return the kind of pointer that it relocates, `{derived}`"),
    )?;
    let collector = call.fx.function.gc.map(|gc| gc.value.as_str());
    let is_managed = !matches!(collector, Some("statepoint-example" | "coreclr"))
        || derived.scalar().address_space() == Some(1);
    call.require(
        is_managed,
        "relocates only pointers that this collector manages, in `addrspace(1)`",
    )
}
