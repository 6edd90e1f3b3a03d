//! The rules of single target intrinsics that LLVM checks before code generation.

use super::IntrinsicCall;
use crate::ir::{Attr, Metadata, Opcode, Type, Value};
use crate::verify::attributes::find;
use crate::verify::rule::Check;

pub(super) fn check(call: &IntrinsicCall) -> Check {
    match call.name {
        "preserve.array.access.index"
        | "preserve.struct.access.index"
        | "aarch64.ldaxr"
        | "aarch64.ldxr"
        | "arm.ldaex"
        | "arm.ldrex" => call.typed_pointer(0),
        "aarch64.stlxr" | "aarch64.stxr" | "arm.stlex" | "arm.strex" => call.typed_pointer(1),
        "aarch64.prefetch" => call
            .at_most(1, 1)
            .and(call.at_most(2, 3))
            .and(call.at_most(3, 1))
            .and(call.at_most(4, 1)),
        "aarch64.range.prefetch" => call.at_most(1, 1).and(call.at_most(2, 1)),
        "nvvm.setmaxnreg.inc.sync.aligned.u32" | "nvvm.setmaxnreg.dec.sync.aligned.u32" => call
            .argument(
                0,
                call.integer(0).is_none_or(|registers| registers % 8 == 0),
                "a multiple of 8",
            ),
        name => name.strip_prefix("amdgcn.").map_or(Ok(()), |name| amdgpu(call, name)),
    }
}

fn amdgpu(call: &IntrinsicCall, name: &str) -> Check {
    let convention = call.fx.function.convention.word().unwrap_or_default();
    // Whether the argument is a parameter of the caller, and one in a scalar register.
    let parameter_is_inreg = |index: usize| match call.arguments[index].value {
        Value::Argument(id) => call
            .fx
            .function
            .parameters
            .get(id.as_u32() as usize)
            .map(|own| find(&own.attributes, Attr::InReg).is_some()),
        _ => None,
    };
    match name {
        "cs.chain" => {
            let is_shader = matches!(
                convention.strip_prefix("amdgpu_"),
                Some("cs" | "cs_chain" | "cs_chain_preserve" | "es" | "gs" | "hs" | "ls" | "vs")
            );
            call.require(is_shader, "can only be called from a shader")?;
            call.argument(2, call.site.passes(2, Attr::InReg), "`inreg`")?;
            call.argument(3, !call.site.passes(3, Attr::InReg), "without `inreg`")?;
            call.require(
                call.next().is_none_or(|next| is_dead_end(call, next)),
                "must be followed by `unreachable`",
            )
        }
        "init.exec.from.input" if call.fx.cx.since(21) => call.argument(
            0,
            parameter_is_inreg(0) == Some(true),
            "an `inreg` parameter of the caller",
        ),
        "set.inactive.chain.arg" => {
            call.require(
                convention.starts_with("amdgpu_cs_chain"),
                "can only be called from an `amdgpu_cs_chain` function",
            )?;
            let fits = parameter_is_inreg(1) == Some(false) && !call.site.passes(1, Attr::InReg);
            call.argument(1, fits, "a parameter of the caller that is not `inreg`")
        }
        "kill" if call.site.instruction.opcode == Opcode::CallBr => {
            let first = |label: &crate::ir::Label| call.fx.body.instructions_of(label.block).next();
            let fits = match &*call.site.instruction.labels {
                [_, target] => first(target).is_none_or(|(_, first)| is_dead_end(call, first)),
                _ => false,
            };
            call.require(
                fits && call.site.call.bundles.is_empty(),
                "in a `callbr` has no bundle and one indirect target, which is `unreachable`",
            )
        }
        "call.whole.wave" => whole_wave(call),
        "s.prefetch.data" => {
            let is_global = call
                .ty(0)
                .address_space()
                .is_some_and(|space| matches!(space, 0 | 1 | 4 | 6 | 10..));
            call.argument(0, is_global, "a pointer to global or constant memory")
        }
        "mfma.scale.f32.16x16x128.f8f6f4" | "mfma.scale.f32.32x32x64.f8f6f4" => {
            packed(call, 0, 3, 2).and(packed(call, 1, 4, 2))
        }
        "wmma.f32.16x16x128.f8f6f4"
        | "wmma.scale.f32.16x16x128.f8f6f4"
        | "wmma.scale16.f32.16x16x128.f8f6f4" => packed(call, 1, 0, 4).and(packed(call, 3, 2, 4)),
        _ if name.starts_with("cooperative.atomic.") => {
            call.argument(
                0,
                matches!(call.ty(0).address_space(), Some(0 | 1)),
                "a generic or global pointer",
            )?;
            let last = call.arguments.len() - 1;
            let scope = call
                .metadata(last)
                .map(|scope| call.fx.cx.node(scope).map(|node| node.operands().next()));
            call.argument(
                last,
                !matches!(scope, Some(Some(first)) if !matches!(first, Some(Metadata::String(_)))),
                "a node that holds the scope's name",
            )
        }
        _ => Ok(()),
    }
}

fn is_dead_end(call: &IntrinsicCall, instruction: &crate::ir::Instruction) -> bool {
    instruction.opcode == Opcode::Unreachable
        || call
            .fx
            .body
            .callee(instruction)
            .is_some_and(|name| name.as_str() == "llvm.amdgcn.unreachable")
}

fn whole_wave(call: &IntrinsicCall) -> Check {
    let name = call.constant(0).and_then(|callee| callee.as_global());
    call.argument(
        0,
        name.is_some() && call.names(0, |entity| entity.function().is_some()),
        "a function, named directly",
    )?;
    let Some(callee) = name.and_then(|name| call.fx.cx.global(name)?.function()) else {
        return Ok(());
    };
    let is_whole_wave =
        callee.convention.word() == Some("amdgpu_gfx_whole_wave") && !callee.variadic;
    call.argument(0, is_whole_wave, "an `amdgpu_gfx_whole_wave` function that is not variadic")?;
    call.require(
        callee.parameters.len() == call.arguments.len(),
        "passes one argument for each parameter of its callee but the first",
    )?;
    callee.parameters.iter().enumerate().skip(1).try_for_each(|(index, parameter)| {
        let same_register = find(&parameter.attributes, Attr::InReg).is_some()
            == call.site.passes(index, Attr::InReg);
        call.argument(
            index,
            same_register && !call.ty(index).differs_from(parameter.ty),
            "like the callee's parameter in type and `inreg`",
        )
    })
}

/// A matrix of 8-, 6- or 4-bit numbers, as the argument `format` says, packed in `i32` registers.
fn packed(
    call: &IntrinsicCall,
    matrix: usize,
    format: usize,
    registers_per_two_bits: u32,
) -> Check {
    call.at_most(format, 4)?;
    let [small, medium, large] = [2, 3, 4].map(|pairs| pairs * registers_per_two_bits);
    let needed = match call.integer(format) {
        Some(0 | 1) => large,
        Some(2 | 3) => medium,
        _ => small,
    };
    let ty = call.ty(matrix);
    let fits = |(lanes, _): (u32, bool)| [small, medium, large].contains(&lanes) && lanes >= needed;
    let expected = format!(
        "{small}, {medium} or {large} lanes of `i32`, and at least {needed} for its format"
    );
    call.argument(
        matrix,
        ty.scalar() == Type::I32 && ty.vector_shape().is_some_and(fits),
        &expected,
    )
}
