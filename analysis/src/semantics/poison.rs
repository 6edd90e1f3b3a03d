//! Where poison comes from, where it goes, and where it makes behaviour undefined.
//!
//! These rules sum up what the evaluator does, for analyses that have no values to give it. The
//! tests hold them against it.

use smallvec::SmallVec;

use super::effects::Effects;
use super::intrinsic::{
    FloatIntrinsic, IntegerIntrinsic, Pure, VectorIntrinsic, assumed_condition,
};
use super::operation::{Cast, Operator};
use crate::ir::{Attr, AttributeSet, Body, Constant, Flags, Instruction, Module, Opcode, Operand};

impl Operator<'_> {
    /// Whether all of the result is poison, or behaviour is undefined, if all of this operand is poison.
    pub fn passes_poison_on(self, operand: usize) -> bool {
        match self {
            Operator::Integer(_)
            | Operator::Float(_)
            | Operator::FNeg
            | Operator::ICmp(_)
            | Operator::FCmp(_)
            | Operator::Cast(_)
            | Operator::BitCast
            | Operator::GetElementPtr(_)
            | Operator::ExtractElement
            | Operator::ExtractValue(_) => true,
            Operator::Select => operand == 0,
            Operator::InsertElement => operand == 2,
            Operator::Freeze | Operator::ShuffleVector(_) | Operator::InsertValue(_) => false,
            Operator::Intrinsic(intrinsic) => match intrinsic {
                Pure::Identity => operand == 0,
                Pure::Vector(VectorIntrinsic::Insert) | Pure::X86(_) => false,
                Pure::Integer(_)
                | Pure::WithOverflow(..)
                | Pure::Float(_)
                | Pure::FloatPair(_)
                | Pure::PtrMask
                | Pure::Reduce(_)
                | Pure::Vector(_) => true,
            },
        }
    }
}

/// The operands of an instruction that make all of its result poison.
pub fn poisoning_operands<'a>(
    body: &'a Body,
    instruction: &'a Instruction,
) -> impl Iterator<Item = &'a Operand> {
    Operator::of(body, instruction).into_iter().flat_map(move |operator| {
        let operands = operator.operands(instruction).iter().enumerate();
        operands.filter(move |(index, _)| operator.passes_poison_on(*index)).map(|found| found.1)
    })
}

/// Whether an instruction may give poison or `undef` when none of its operands has any. That is so
/// of all that is no operation: memory and callees may hold anything.
pub fn can_create_poison(body: &Body, instruction: &Instruction) -> bool {
    let Some(operator) = Operator::of(body, instruction) else { return true };
    if annotations_can_create_poison(instruction) {
        return true;
    }
    let operands = operator.operands(instruction);
    let literal =
        |index: usize| body.constant(operands.get(index)?.value).and_then(Constant::as_u64);
    let may_reach = |index, limit: Option<u32>| match (literal(index), limit) {
        (Some(value), Some(limit)) => value >= limit.into(),
        _ => true,
    };
    let width = instruction.ty.integer_bits();
    let lanes = || Some(operands.first()?.ty.vector_shape()?.0);
    match operator {
        // A division that goes wrong is undefined behaviour, not poison.
        Operator::Integer(operation) => operation.is_shift() && may_reach(1, width),
        Operator::Cast(Cast::FloatToInteger(_) | Cast::AddrSpace) => true,
        Operator::ExtractElement => may_reach(1, lanes()),
        Operator::InsertElement => may_reach(2, lanes()),
        Operator::ShuffleVector(_) => true,
        Operator::Float(_)
        | Operator::FNeg
        | Operator::ICmp(_)
        | Operator::FCmp(_)
        | Operator::Cast(_)
        | Operator::BitCast
        | Operator::Select
        | Operator::Freeze
        | Operator::GetElementPtr(_)
        | Operator::ExtractValue(_)
        | Operator::InsertValue(_) => false,
        Operator::Intrinsic(intrinsic) => match intrinsic {
            Pure::Integer(
                IntegerIntrinsic::Abs | IntegerIntrinsic::Ctlz | IntegerIntrinsic::Cttz,
            ) => literal(1) != Some(0),
            Pure::Integer(IntegerIntrinsic::ShlSat(_)) => may_reach(1, width),
            Pure::Float(FloatIntrinsic::RoundToInteger(_))
            | Pure::FloatPair(_)
            | Pure::Vector(_) => true,
            Pure::Identity
            | Pure::Integer(_)
            | Pure::WithOverflow(..)
            | Pure::Float(_)
            | Pure::PtrMask
            | Pure::Reduce(_)
            | Pure::X86(_) => false,
        },
    }
}

/// Whether an instruction has a flag, metadata or an attribute that gives poison if it is untrue.
pub fn annotations_can_create_poison(instruction: &Instruction) -> bool {
    let promises = |list: &crate::ir::Attributes| attributes_can_create_poison(&(&**list).into());
    let has_attribute = instruction.call().is_some_and(|call| {
        promises(&call.result_attributes) || call.argument_attributes.iter().any(promises)
    });
    has_attribute
        || instruction.flags.intersects(Flags::POISON_GENERATING)
        || metadata_can_create_poison(instruction)
}

pub fn metadata_can_create_poison(instruction: &Instruction) -> bool {
    let has = |kind| instruction.attachment(kind).is_some();
    ["align", "nofpclass", "nonnull", "range"].into_iter().any(has)
}

/// Whether an argument or a result turns into poison if it breaks one of these attributes.
pub fn attributes_can_create_poison(attributes: &AttributeSet<'_>) -> bool {
    let promises = [Attr::NonNull, Attr::Align, Attr::Range, Attr::NoFpClass];
    promises.into_iter().any(|promise| attributes.has(promise))
}

/// The operands of an instruction that make its behaviour undefined if they are poison.
pub fn well_defined_operands<'a>(
    module: &'a Module,
    body: &'a Body,
    instruction: &'a Instruction,
) -> SmallVec<[&'a Operand; 2]> {
    let mut operands = SmallVec::new();
    match instruction.opcode {
        Opcode::Br | Opcode::Switch | Opcode::IndirectBr => {
            operands.extend(instruction.operands.first());
        }
        Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => {
            operands.extend(instruction.operands.get(1));
        }
        _ => {}
    }
    let access = Effects::of(module, body, instruction).dereferenced();
    operands.extend(access.map(|(address, _)| address));
    operands.extend(assumed_condition(body, instruction));
    if let Some(site) = module.call_site(body, instruction) {
        operands.extend(instruction.operands.first());
        let arguments = instruction.arguments().iter().enumerate();
        let needed =
            arguments.filter(|(index, _)| site.argument_attributes(*index).has(Attr::NoUndef));
        operands.extend(needed.map(|(_, argument)| argument));
    }
    operands
}
