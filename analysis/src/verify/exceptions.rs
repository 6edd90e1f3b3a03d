//! Exception handling: where pads stand, and which edges may enter them.

use rustc_hash::FxHashSet;

use super::function::FunctionContext;
use super::instructions::{expect, whole};
use super::rule::{Check, ensure, fail, fault};
use super::{funclets, types};
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{
    BlockId, ConstantKind, Detail, InstId, Instruction, Label, Opcode, Type, TypeKind, Value,
};

pub(super) fn check(fx: &FunctionContext, findings: &mut Vec<Finding>) {
    let concerns = |opcode: Opcode| {
        opcode.is_exception_pad()
            || matches!(
                opcode,
                Opcode::Resume | Opcode::Invoke | Opcode::CatchRet | Opcode::CleanupRet
            )
    };
    if !fx.body.instructions.values().any(|instruction| concerns(instruction.opcode)) {
        return;
    }
    let before = findings.len();
    let mut exception_type = None;
    // Many edges may lead to one wrong block, and many pads may share one wrong type.
    let mut said = FxHashSet::default();
    for instruction in
        fx.body.instructions.values().filter(|instruction| !fx.cx.is_faulty(instruction.span))
    {
        if let Err(finding) = check_instruction(fx, instruction, &mut exception_type)
            && said.insert(finding.message.clone())
        {
            findings.push(*finding);
        }
    }
    if findings.len() == before && fx.has_whole_graph() {
        findings.extend(funclets::check(fx).err().map(|finding| *finding));
    }
}

/// `exception_type` is that of the first `landingpad` or `resume` so far, with its place.
fn check_instruction(
    fx: &FunctionContext,
    instruction: &Instruction,
    exception_type: &mut Option<(Type, crate::source::Span)>,
) -> Check {
    pad(fx, instruction)?;
    operands(fx, instruction)?;
    one_exception_type(instruction, exception_type)?;
    for (index, label) in instruction.labels.iter().enumerate() {
        edge(fx, instruction, index, label)?;
    }
    Ok(())
}

/// The pad of a block, even if it is out of place.
pub(super) fn pad_of(fx: &FunctionContext, block: BlockId) -> Option<InstId> {
    fx.pads().get(&block).copied()
}

/// Where a terminator unwinds to, unless that is the caller.
pub(super) fn unwind_label(instruction: &Instruction) -> Option<usize> {
    match (instruction.opcode, &instruction.detail, instruction.labels.len()) {
        (Opcode::Invoke, _, 2) => Some(1),
        (Opcode::Detach, _, 3) => Some(2),
        (Opcode::CleanupRet, _, 1) => Some(0),
        (_, Detail::CatchSwitch { unwinds_to_caller: false }, labels) => labels.checked_sub(1),
        _ => None,
    }
}

fn pad(fx: &FunctionContext, instruction: &Instruction) -> Check {
    let (opcode, span, block) = (instruction.opcode, instruction.opcode_span, instruction.block);
    if opcode.is_exception_pad() || opcode == Opcode::Resume {
        ensure!(
            fx.function.personality.is_some(),
            InvalidExceptionHandling,
            span,
            "`@{}` handles exceptions, so its header needs a `personality`, such as `personality ptr @__gxx_personality_v0`",
            fx.function.global.name
        );
    }
    if opcode.is_exception_pad() {
        ensure!(
            block != BlockId::ENTRY,
            InvalidExceptionHandling,
            span,
            "nothing unwinds to the entry block, so it cannot hold `{opcode}`"
        );
        ensure!(
            stands_first(fx, instruction),
            InvalidExceptionHandling,
            span,
            "only phis may stand before `{opcode}` in `%{}`",
            fx.body[block].name
        );
    }
    Ok(())
}

fn stands_first(fx: &FunctionContext, pad: &Instruction) -> bool {
    let mut instructions = fx.body.instructions_of(pad.block).map(|(_, instruction)| instruction);
    instructions
        .find(|first| !matches!(first.opcode, Opcode::Phi | Opcode::Broken))
        .is_some_and(|first| first.span == pad.span)
}

fn operands(fx: &FunctionContext, instruction: &Instruction) -> Check {
    use Opcode::*;
    let (makers, expected): (&[Opcode], _) = match instruction.opcode {
        LandingPad => return clauses(fx, instruction),
        CatchPad => (&[CatchSwitch], "a `catchswitch`"),
        CatchRet => (&[CatchPad], "a `catchpad`"),
        CleanupRet => (&[CleanupPad], "a `cleanuppad`"),
        CatchSwitch | CleanupPad => {
            (&[CatchPad, CleanupPad], "`none`, a `catchpad` or a `cleanuppad`")
        }
        _ => return Ok(()),
    };
    let Some(token) = instruction.operands.first().filter(|token| !fx.is_unknown(token.value))
    else {
        return Ok(());
    };
    let fits = match (fx.body.definition(token.value), fx.constant(token)) {
        (Some(maker), _) => makers.contains(&maker.opcode) || maker.ty != Type::TOKEN,
        (_, Some(constant)) => {
            makers.len() > 1 && matches!(constant.kind, ConstantKind::None | ConstantKind::Zero)
        }
        _ => false,
    };
    let name = fx.body.spell(token.value);
    ensure!(
        fits,
        InvalidExceptionHandling,
        token.span,
        "`{}` needs {expected} here, which `{name}` is not",
        instruction.opcode
    );
    Ok(())
}

fn clauses(fx: &FunctionContext, pad: &Instruction) -> Check {
    let Detail::LandingPad { cleanup, filters } = &pad.detail else { return Ok(()) };
    ensure!(
        types::is_first_class(pad.ty),
        InvalidType,
        pad.type_span,
        "`landingpad` cannot give `{}`",
        pad.ty
    );
    ensure!(
        *cleanup || !filters.is_empty(),
        InvalidExceptionHandling,
        pad.opcode_span,
        "the `landingpad` of `%{}` needs `cleanup`, or a `catch` or `filter` clause",
        fx.body[pad.block].name
    );
    for (clause, is_filter) in pad.operands.iter().zip(filters) {
        ensure!(
            !clause.value.is_local(),
            InvalidExceptionHandling,
            clause.span,
            "a clause of `landingpad` must be a constant"
        );
        if !is_filter {
            expect(clause, clause.ty.is_pointer(), "a `catch` clause", "a pointer")?;
            continue;
        }
        expect(
            clause,
            matches!(clause.ty.kind(), TypeKind::Array { .. }),
            "a `filter` clause",
            "an array",
        )?;
        let is_listed = fx
            .constant(clause)
            .is_none_or(|list| !matches!(list.kind, ConstantKind::Undef | ConstantKind::Poison));
        ensure!(
            is_listed,
            InvalidExceptionHandling,
            whole(clause),
            "a `filter` lists its types, or is `zeroinitializer`"
        );
    }
    Ok(())
}

fn one_exception_type(
    instruction: &Instruction,
    first: &mut Option<(Type, crate::source::Span)>,
) -> Check {
    let (ty, span) = match (instruction.opcode, &*instruction.operands) {
        (Opcode::LandingPad, _) => (instruction.ty, instruction.type_span),
        (Opcode::Resume, [exception]) => (exception.ty, exception.type_span),
        _ => return Ok(()),
    };
    let (expected, origin) = *first.get_or_insert((ty, span));
    if !ty.differs_from(expected) {
        return Ok(());
    }
    let message = format!(
        "every `landingpad` and `resume` of a function uses one type, here `{expected}` and not `{ty}`"
    );
    let mut finding = fault(Code::InvalidExceptionHandling, span, message);
    finding.relate(Place::Here(origin), "the first of them");
    Err(finding)
}

fn edge(fx: &FunctionContext, from: &Instruction, index: usize, label: &Label) -> Check {
    use Opcode::*;
    let target = &fx.body[label.block];
    if !from.opcode.is_terminator() || !target.is_defined {
        return Ok(());
    }
    let pad = pad_of(fx, label.block).map(|pad| &fx.body[pad]);
    let (accepted, expected): (&[Opcode], _) = match from.opcode {
        Invoke | Detach if unwind_label(from) == Some(index) => (
            &[LandingPad, CleanupPad, CatchSwitch],
            "a `landingpad`, `cleanuppad` or `catchswitch`",
        ),
        _ if unwind_label(from) == Some(index) => {
            (&[CleanupPad, CatchSwitch], "a `cleanuppad` or `catchswitch`")
        }
        CatchSwitch => (&[CatchPad], "a `catchpad`"),
        _ => match pad.filter(|pad| stands_first(fx, pad)) {
            None => return Ok(()),
            Some(pad) => fail!(
                InvalidExceptionHandling,
                label.span,
                "`%{}` starts with `{}`, so only unwinding may enter it",
                target.name,
                pad.opcode
            ),
        },
    };
    let is_broken = || {
        target.instructions.is_empty()
            || target.instructions.iter().any(|id| fx.body[*id].opcode == Broken)
    };
    ensure!(
        pad.map_or_else(is_broken, |pad| accepted.contains(&pad.opcode)),
        InvalidExceptionHandling,
        label.span,
        "this unwinds to `%{}`, which must start with {expected}",
        target.name
    );
    if let Some(catch) = pad.filter(|pad| pad.opcode == CatchPad)
        && let Value::Instruction(owner) = catch.operand(0)
        && fx.body[owner].opcode == CatchSwitch
    {
        ensure!(
            fx.body[owner].block == from.block,
            InvalidExceptionHandling,
            label.span,
            "`%{}` is a handler of another `catchswitch`",
            target.name
        );
    }
    Ok(())
}
