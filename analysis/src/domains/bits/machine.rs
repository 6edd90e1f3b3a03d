//! Runs one operation of `semantics` on `Bits`.

use super::diagram::Logic;
use super::vector::{Bit, Bits};
use crate::flow::SsaFunction;
use crate::ir::{Constant, InstId, Type, TypeKind};
use crate::semantics::{
    Approximation, BitVector, Cast, Choice, ChoiceKind, Datum, Evaluator, Machine, Operation,
    Operator, PoisonCause, Scalar, Setting, Undefined,
};

/// A value with more bits than this is not looked into.
const MOST_BITS: u64 = 2048;

/// Nor is a wider integer, unless it is a constant.
const WIDEST: u32 = 128;

pub type Term = Datum<Bits>;

#[derive(Default)]
pub struct Recorder {
    pub logic: Logic,
    /// Whether to take `undef` as zero, which only a fold may do.
    pub picks_undef: bool,
    pub undefined: Vec<Bit>,
    pub poisoned: Vec<(Bit, PoisonCause)>,
    is_approximate: bool,
}

impl Machine<Bits> for Recorder {
    fn choose(&mut self, choice: Choice) -> Bits {
        if self.picks_undef && choice.kind == ChoiceKind::Undef {
            return Bits::literal(choice.width, 0);
        }
        Bits::unknown(choice.width).named(&self.logic, 0)
    }

    fn undefined_if(&mut self, condition: Bit, _: Undefined) {
        self.undefined.push(condition);
    }

    fn approximated(&mut self, _: Approximation) {
        self.is_approximate = true;
    }

    fn poisoned_if(&mut self, condition: &Bit, cause: PoisonCause) {
        self.poisoned.push((condition.clone(), cause));
    }

    fn is_in_bounds(&mut self, _: &Bits, _: &Bits) -> Option<Bit> {
        Some(Bit::unknown())
    }
}

fn bit_count(ty: Type) -> Option<u64> {
    match ty.kind() {
        TypeKind::Integer(width) => (*width <= WIDEST).then_some((*width).into()),
        TypeKind::Float(kind) => Some(kind.bits().into()),
        TypeKind::Pointer { .. } => Some(64),
        TypeKind::Vector { length, scalable: false, element } => {
            Some(u64::from(*length) * bit_count(*element)?)
        }
        TypeKind::Struct { fields, .. } if ty.depth() <= 2 => {
            fields.iter().map(|&field| bit_count(field)).sum()
        }
        _ => None,
    }
}

pub fn has_term(ty: Type) -> bool {
    bit_count(ty).is_some_and(|bits| (1..=MOST_BITS).contains(&bits))
}

impl Recorder {
    pub fn new(logic: &Logic) -> Recorder {
        Recorder { logic: logic.clone(), ..Recorder::default() }
    }

    pub fn evaluate(
        &mut self,
        setting: Setting<'_>,
        operation: &Operation<'_>,
        operands: &[Term],
    ) -> Option<Term> {
        let operands: Vec<&Term> = operands.iter().collect();
        let result = Evaluator::new(setting, self).evaluate(operation, &operands).ok()?;
        (!self.is_approximate).then_some(result)
    }

    pub fn constant(&mut self, setting: Setting<'_>, constant: &Constant) -> Option<Term> {
        let result = Evaluator::new(setting, self).constant(constant).ok()?;
        (!self.is_approximate && self.undefined.is_empty()).then_some(result)
    }
}

/// A value of which nothing is known, but perhaps that it is not poison.
pub fn unknown(setting: Setting<'_>, ty: Type, may_be_poison: bool) -> Option<Term> {
    if !has_term(ty) {
        return None;
    }
    let shape = Evaluator::new(setting, &mut Recorder::default()).poison(ty).ok()?;
    let poison = if may_be_poison { Bit::unknown() } else { false.into() };
    Some(shape.map(&mut |scalar| Scalar {
        poison: poison.clone(),
        ..Scalar::new(Bits::unknown(scalar.bits.width()))
    }))
}

/// An operation on values that have terms, whose meaning does not rest on a guess at the layout.
pub fn transparent_operation(function: SsaFunction<'_>, id: InstId) -> Option<Operation<'_>> {
    let operation = Operation::of(function.body, &function.body[id])?;
    let needs_layout = match operation.operator {
        Operator::Cast(cast) => matches!(cast, Cast::PtrToInt | Cast::PtrToAddr | Cast::IntToPtr),
        Operator::BitCast => {
            operation.result.vector_shape() != operation.operands.first()?.vector_shape()
        }
        _ => false,
    };
    let has_terms = has_term(operation.result) && operation.operands.iter().all(|&ty| has_term(ty));
    (has_terms && (!needs_layout || function.module.states_layout())).then_some(operation)
}
