//! The state of an evaluation, and the steps that every family of operations takes.

use smallvec::SmallVec;

use crate::ir::{DataLayout, Flags, FloatKind, Type, TypeKind};
use crate::semantics::datum::{Datum, MAX_WIDTH, Scalar, integer_width};
use crate::semantics::machine::{
    Choice, ChoiceKind, Machine, PoisonCause, Setting, Undefined, Unsupported,
};
use crate::semantics::theory::{BitVector, Boolean};

/// A value with more scalars than this is not built.
const MOST_SCALARS: u64 = 1 << 16;

pub(super) type Result<T> = std::result::Result<T, Unsupported>;

pub struct Evaluator<'a, B: BitVector> {
    pub(super) setting: Setting<'a>,
    pub(super) machine: &'a mut dyn Machine<B>,
    /// Those of the operation that is being evaluated.
    pub(super) flags: Flags,
    /// When the lane that is being computed is poison, by all that has been seen so far.
    poison: B::Bool,
    choices: u32,
}

impl<'a, B: BitVector> Evaluator<'a, B> {
    #[inline(always)]
    pub fn new(setting: Setting<'a>, machine: &'a mut dyn Machine<B>) -> Self {
        Evaluator { setting, machine, flags: Flags::empty(), poison: false.into(), choices: 0 }
    }

    /// Computes one scalar, which is poison if an operand is, or if `compute` says so.
    #[inline(always)]
    pub(super) fn lane(
        &mut self,
        operands: &[&Scalar<B>],
        compute: impl FnOnce(&mut Self) -> Result<Scalar<B>>,
    ) -> Result<Scalar<B>> {
        self.poison = operands.iter().fold(false.into(), |any, next| any | next.poison.clone());
        let result = compute(self)?;
        Ok(Scalar { poison: result.poison | self.poison.clone(), ..result })
    }

    /// Computes a scalar, or each lane of a vector. A scalar among vectors is used in every lane.
    pub(super) fn lanewise(
        &mut self,
        operands: &[&Datum<B>],
        compute: impl Fn(&mut Self, &[&Scalar<B>]) -> Result<Scalar<B>>,
    ) -> Result<Datum<B>> {
        let mut one_lane = |index: usize| {
            let scalars = operands.iter().map(|operand| match operand {
                Datum::Scalar(scalar) => Some(scalar),
                Datum::Members(lanes) => lanes.get(index)?.as_scalar(),
            });
            let scalars: SmallVec<[&Scalar<B>; 4]> =
                scalars.collect::<Option<_>>().ok_or(Unsupported::Malformed)?;
            self.lane(&scalars, |this| compute(this, &scalars)).map(Datum::Scalar)
        };
        match operands.iter().find(|operand| operand.as_scalar().is_none()) {
            Some(vector) => {
                (0..vector.members().len()).map(one_lane).collect::<Result<_>>().map(Datum::Members)
            }
            None => one_lane(0),
        }
    }

    #[inline(always)]
    pub(super) fn poison_if(&mut self, condition: B::Bool, cause: PoisonCause) {
        let is_new = condition & !self.poison.clone();
        if !is_new.is_false() {
            self.machine.poisoned_if(&is_new, cause);
            self.poison = self.poison.clone() | is_new;
        }
    }

    /// If the operation has a flag, the result is poison where the flag's promise `is_broken`.
    #[inline(always)]
    pub(super) fn promise(&mut self, flag: Flags, is_broken: impl FnOnce() -> B::Bool) {
        if self.flags.contains(flag) {
            self.poison_if(is_broken(), PoisonCause::Flag(flag));
        }
    }

    #[inline(always)]
    pub(super) fn undefined_if(&mut self, condition: B::Bool, cause: Undefined) {
        if !condition.is_false() {
            self.machine.undefined_if(condition, cause);
        }
    }

    /// Asks the machine for some bits, unless `matters` is known to be false.
    pub(super) fn choose(&mut self, kind: ChoiceKind, width: u32, matters: &B::Bool) -> Option<B> {
        let number = self.choices;
        self.choices = number.wrapping_add(1);
        if matters.is_false() {
            return None;
        }
        Some(self.machine.choose(Choice { kind, number, width }))
    }

    /// Holds where `condition` does and the machine chooses so.
    pub(super) fn perhaps(&mut self, kind: ChoiceKind, condition: B::Bool) -> B::Bool {
        match self.choose(kind, 1, &condition) {
            Some(chosen) => condition & chosen.is(1),
            None => condition,
        }
    }

    /// `bits`, or any others where `condition` holds.
    pub(super) fn arbitrary_if(&mut self, kind: ChoiceKind, condition: &B::Bool, bits: B) -> B {
        match self.choose(kind, bits.width(), condition) {
            Some(chosen) => B::select(condition, &chosen, &bits),
            None => bits,
        }
    }

    pub(super) fn layout(&self) -> Result<&'a DataLayout> {
        self.setting.layout.ok_or(Unsupported::Layout)
    }

    /// The bits of an integer, a byte type, a float or a pointer.
    #[inline(always)]
    pub(super) fn width_of(&self, ty: Type) -> Result<u32> {
        if let Some(width) = integer_width(ty) {
            return Ok(width);
        }
        match *ty.kind() {
            TypeKind::Byte(width) if width <= MAX_WIDTH => Ok(width),
            TypeKind::Float(kind) => Ok(kind.bits()),
            TypeKind::Pointer { address_space } => {
                let width = self.layout()?.pointer(address_space).bits;
                if width <= MAX_WIDTH { Ok(width) } else { Err(Unsupported::Type(ty)) }
            }
            _ => Err(Unsupported::Type(ty)),
        }
    }

    pub(super) fn lanes_of(&self, vector: Type) -> Result<usize> {
        let (length, is_scalable) = vector.vector_shape().ok_or(Unsupported::Malformed)?;
        let factor = if is_scalable { self.setting.vscale } else { Some(1) };
        match factor.map(|factor| u64::from(factor) * u64::from(length)) {
            Some(lanes @ ..=MOST_SCALARS) => Ok(lanes as usize),
            _ => Err(Unsupported::Type(vector)),
        }
    }

    /// A value of a type, each of whose scalars is made from its type.
    pub fn fill(
        &mut self,
        ty: Type,
        scalar: &mut dyn FnMut(&mut Self, Type) -> Result<Scalar<B>>,
    ) -> Result<Datum<B>> {
        self.fill_within(ty, scalar, &mut { MOST_SCALARS })
    }

    fn fill_within(
        &mut self,
        ty: Type,
        scalar: &mut dyn FnMut(&mut Self, Type) -> Result<Scalar<B>>,
        budget: &mut u64,
    ) -> Result<Datum<B>> {
        let (count, fields) = match ty.kind() {
            TypeKind::Byte(_) => (self.width_of(ty)?.into(), &[Type::I1][..]),
            TypeKind::Array { length, element } => (*length, std::slice::from_ref(element)),
            TypeKind::Vector { element, .. } => {
                (self.lanes_of(ty)? as u64, std::slice::from_ref(element))
            }
            TypeKind::Struct { fields, .. } => (fields.len() as u64, &**fields),
            _ => return scalar(self, ty).map(Datum::Scalar),
        };
        *budget = budget.checked_sub(count).ok_or(Unsupported::Type(ty))?;
        let members = fields.iter().cycle().take(count as usize);
        let members = members.map(|&member| self.fill_within(member, scalar, budget));
        members.collect::<Result<_>>().map(Datum::Members)
    }

    pub fn poison(&mut self, ty: Type) -> Result<Datum<B>> {
        self.fill(ty, &mut |this, ty| Ok(Scalar::poison(this.width_of(ty)?)))
    }
}

/// The format of a float, or of the lanes of a vector of them.
pub(super) fn format_of(ty: Type) -> Result<FloatKind> {
    match ty.scalar().kind() {
        TypeKind::Float(kind) => Ok(*kind),
        _ => Err(Unsupported::Type(ty)),
    }
}

/// Exactly `N` operands.
pub(super) fn exactly<const N: usize, T: Copy>(operands: &[T]) -> Result<[T; N]> {
    operands.try_into().map_err(|_| Unsupported::Malformed)
}
