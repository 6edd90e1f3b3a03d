//! The operations that move whole lanes and members about, and reductions.

use super::evaluator::{Evaluator, Result, exactly, format_of};
use super::integer::extremum;
use crate::ir::{Constant, ConstantKind, Flags, Type, TypeKind};
use crate::semantics::datum::{Datum, Scalar};
use crate::semantics::intrinsic::{Extremum, NanRule, Reduction, VectorIntrinsic};
use crate::semantics::machine::{ChoiceKind, PoisonCause, Unsupported};
use crate::semantics::operation::{FloatBinary, Operation};
use crate::semantics::theory::{BinaryOp, BitVector, Boolean, Checked, Sign, Word};

impl<B: BitVector> Evaluator<'_, B> {
    /// Poison in the operand that is not chosen does no harm.
    pub(super) fn select(&mut self, ty: Type, operands: [&Datum<B>; 3]) -> Result<Datum<B>> {
        let [condition, if_true, if_false] = operands;
        let Datum::Scalar(condition) = condition else {
            let lanes =
                itertools::izip!(condition.members(), if_true.members(), if_false.members());
            let lanes = lanes.map(|lane| self.select(ty.scalar(), lane.into()));
            return lanes.collect::<Result<_>>().map(Datum::Members);
        };
        let chosen = Datum::select(&condition.bits.is(1), if_true, if_false);
        self.with_flags(self.flags, ty, chosen.poisoned_if(&condition.poison))
    }

    /// What fast-math flags make of the value that a `select`, a `phi` or a call passes on.
    pub fn with_flags(&mut self, flags: Flags, ty: Type, value: Datum<B>) -> Result<Datum<B>> {
        if !flags.intersects(Flags::FAST) {
            return Ok(value);
        }
        self.flags = flags;
        // A type that can have these flags has only one kind of scalar.
        let mut scalar = ty;
        while let Some(member) = scalar.member(0) {
            scalar = member;
        }
        let kind = format_of(scalar)?;
        let mut apply = |lane: &Scalar<B>| {
            let result =
                self.lane(&[lane], |this| Ok(Scalar::new(this.fast_math(kind, &lane.bits).bits)));
            result.unwrap_or_else(|_| lane.clone())
        };
        Ok(value.map(&mut apply))
    }

    pub(super) fn freeze(&mut self, operand: &Datum<B>) -> Datum<B> {
        operand.map(&mut |scalar| {
            let bits = self.arbitrary_if(ChoiceKind::Freeze, &scalar.poison, scalar.bits.clone());
            let kept = Scalar { poison: false.into(), ..scalar.clone() };
            let provenance =
                Scalar::select(&scalar.poison, &Scalar::new(bits.clone()), &kept).provenance;
            Scalar { bits: self.machine.freeze(&bits), poison: false.into(), provenance }
        })
    }

    pub(super) fn extract_element(
        &mut self,
        vector: &Datum<B>,
        index: &Datum<B>,
    ) -> Result<Datum<B>> {
        let (first, rest) = vector.members().split_first().ok_or(Unsupported::Malformed)?;
        let index = index.as_scalar().ok_or(Unsupported::Malformed)?;
        let mut result = first.clone();
        for (position, lane) in (1..).zip(rest) {
            let is_chosen = is_position(&index.bits, position);
            if !is_chosen.is_false() {
                result = Datum::select(&is_chosen, lane, &result);
            }
        }
        Ok(result.poisoned_if(&self.misses_lanes(index, vector.members().len())))
    }

    pub(super) fn insert_element(&mut self, operands: [&Datum<B>; 3]) -> Result<Datum<B>> {
        let [vector, element, index] = operands;
        let index = index.as_scalar().ok_or(Unsupported::Malformed)?;
        let lanes = (0..).zip(vector.members());
        let lanes = lanes.map(|(position, lane)| {
            Datum::select(&is_position(&index.bits, position), element, lane)
        });
        let result = Datum::Members(lanes.collect());
        Ok(result.poisoned_if(&self.misses_lanes(index, vector.members().len())))
    }

    /// Whether an index is poison, or past the last lane.
    fn misses_lanes(&mut self, index: &Scalar<B>, count: usize) -> B::Bool {
        let width = index.bits.width().max(64);
        let count = B::literal(width, count as i64);
        let is_inside = index.bits.resize(Sign::Unsigned, width).is_less(Sign::Unsigned, &count);
        let is_past = !is_inside & !index.poison.clone();
        if !is_past.is_false() {
            self.machine.poisoned_if(&is_past, PoisonCause::NoSuchLane);
        }
        is_past | index.poison.clone()
    }

    pub(super) fn shuffle(
        &mut self,
        mask: &Constant,
        ty: Type,
        [a, b]: [&Datum<B>; 2],
    ) -> Result<Datum<B>> {
        let (a, b) = (a.members(), b.members());
        let lanes = (0..self.lanes_of(ty)?).map(|position| {
            let selector = match &mask.kind {
                ConstantKind::Aggregate(selectors) => {
                    selectors.get(position).ok_or(Unsupported::Malformed)?
                }
                ConstantKind::Splat(selector) => selector,
                _ => mask,
            };
            let index = match selector.kind {
                // LLVM reads `undef` in a mask as poison.
                ConstantKind::Undef | ConstantKind::Poison => return self.poison(ty.scalar()),
                ConstantKind::Zero => 0,
                _ => selector.as_u64().ok_or(Unsupported::Malformed)? as usize,
            };
            a.get(index).or_else(|| b.get(index - a.len())).cloned().ok_or(Unsupported::Malformed)
        });
        lanes.collect::<Result<_>>().map(Datum::Members)
    }

    /// `fadd` and `fmul` have a start value before their vector, and fold its lanes in order.
    pub(super) fn reduce(
        &mut self,
        reduction: Reduction,
        ty: Type,
        operands: &[&Datum<B>],
    ) -> Result<Datum<B>> {
        let lanes: Vec<&Scalar<B>> =
            operands.iter().flat_map(|operand| operand.scalars()).collect();
        let (first, rest) = lanes.split_first().ok_or(Unsupported::Malformed)?;
        let result = self.lane(&lanes, |this| {
            let combine = |all, lane: &&Scalar<B>| this.combine(reduction, ty, &all, &lane.bits);
            let bits = rest.iter().try_fold(first.bits.clone(), combine)?;
            Ok(Scalar::new(match ty.kind() {
                TypeKind::Float(kind) => this.fast_math(*kind, &bits).bits,
                _ => bits,
            }))
        });
        result.map(Datum::Scalar)
    }

    pub(super) fn combine(&mut self, reduction: Reduction, ty: Type, a: &B, b: &B) -> Result<B> {
        use Extremum::{Max, Min};
        let mut of_floats =
            |which, rule| Ok(self.float_extremum(which, rule, format_of(ty)?, a, b));
        match reduction {
            Reduction::Add => Ok(a.binary(BinaryOp::Add, b)),
            Reduction::Mul => Ok(a.binary(BinaryOp::Mul, b)),
            Reduction::And => Ok(a.binary(BinaryOp::And, b)),
            Reduction::Or => Ok(a.binary(BinaryOp::Or, b)),
            Reduction::Xor => Ok(a.binary(BinaryOp::Xor, b)),
            Reduction::SMin => Ok(extremum(Min, Sign::Signed, a, b)),
            Reduction::SMax => Ok(extremum(Max, Sign::Signed, a, b)),
            Reduction::UMin => Ok(extremum(Min, Sign::Unsigned, a, b)),
            Reduction::UMax => Ok(extremum(Max, Sign::Unsigned, a, b)),
            Reduction::MinNum => of_floats(Min, NanRule::IgnoreQuiet),
            Reduction::MaxNum => of_floats(Max, NanRule::IgnoreQuiet),
            Reduction::Minimum => of_floats(Min, NanRule::Propagate),
            Reduction::Maximum => of_floats(Max, NanRule::Propagate),
            Reduction::FAdd => Ok(self.float_binary(FloatBinary::Add, format_of(ty)?, a, b)),
            Reduction::FMul => Ok(self.float_binary(FloatBinary::Mul, format_of(ty)?, a, b)),
        }
    }

    pub(super) fn vector_intrinsic(
        &mut self,
        intrinsic: VectorIntrinsic,
        operation: &Operation<'_>,
        operands: &[&Datum<B>],
    ) -> Result<Datum<B>> {
        let ty = operation.result;
        let lanes = match intrinsic {
            VectorIntrinsic::VScale => {
                let vscale = self.setting.vscale.ok_or(Unsupported::Layout)?;
                let bits = B::literal(self.width_of(ty)?, vscale.into());
                let poison = !is_position(&bits, vscale.into());
                return Ok(Scalar { bits, poison, provenance: None }.into());
            }
            VectorIntrinsic::Reverse => {
                let [vector] = exactly(operands)?;
                vector.members().iter().rev().cloned().collect()
            }
            VectorIntrinsic::Extract => {
                let [vector, index] = exactly(operands)?;
                let (start, count) = (self.start_of_part(ty, index)?, self.lanes_of(ty)?);
                match vector.members().get(start..).and_then(|rest| rest.get(..count)) {
                    Some(part) => part.to_vec(),
                    None => return self.poison(ty),
                }
            }
            VectorIntrinsic::Insert => {
                let [vector, part, index] = exactly(operands)?;
                let [_, part_type, _] = exactly(&operation.operands)?;
                let (start, part) = (self.start_of_part(part_type, index)?, part.members());
                let mut lanes = vector.members().to_vec();
                match lanes.get_mut(start..).and_then(|rest| rest.get_mut(..part.len())) {
                    Some(place) => place.clone_from_slice(part),
                    None => return self.poison(ty),
                }
                lanes
            }
            VectorIntrinsic::StepVector => {
                let width = self.width_of(ty.scalar())?;
                let positions = 0..self.lanes_of(ty)?;
                positions.map(|at| Scalar::new(Word::new(width, at).into()).into()).collect()
            }
            VectorIntrinsic::ActiveLaneMask => {
                let positions = 0..self.lanes_of(ty)?;
                let lanes = positions.map(|position| {
                    self.lanewise(operands, |_, operands| {
                        let [base, count] = exactly(operands)?.map(|operand| &operand.bits);
                        Ok(Scalar::new(B::from_bool(&is_active(base, position as i64, count))))
                    })
                });
                lanes.collect::<Result<_>>()?
            }
        };
        self.with_flags(self.flags, ty, Datum::Members(lanes))
    }

    /// The lane at which `llvm.vector.extract` or `llvm.vector.insert` starts.
    fn start_of_part(&self, part: Type, index: &Datum<B>) -> Result<usize> {
        let index = index.as_scalar().and_then(Scalar::as_index).ok_or(Unsupported::Malformed)?;
        let scale = if part.is_scalable() { self.setting.vscale } else { Some(1) };
        Ok(index.saturating_mul(scale.ok_or(Unsupported::Type(part))? as usize))
    }
}

/// Whether an unsigned index is this number, which may not fit in its type.
fn is_position<B: BitVector>(index: &B, position: i64) -> B::Bool {
    index.resize(Sign::Unsigned, index.width().max(64)).is(position)
}

/// Whether `base + position < count`, with a sum that does not wrap.
fn is_active<B: BitVector>(base: &B, position: i64, count: &B) -> B::Bool {
    let width = base.width().max(64);
    let (base, position) = (base.resize(Sign::Unsigned, width), B::literal(width, position));
    let lane = base.binary(BinaryOp::Add, &position);
    !base.overflows(Checked::Add, Sign::Unsigned, &position)
        & lane.is_less(Sign::Unsigned, &count.resize(Sign::Unsigned, width))
}

pub(super) fn extract_value<B: BitVector>(
    aggregate: &Datum<B>,
    indices: &[u32],
) -> Result<Datum<B>> {
    let member =
        indices.iter().try_fold(aggregate, |outer, &index| outer.members().get(index as usize));
    member.cloned().ok_or(Unsupported::Malformed)
}

pub(super) fn insert_value<B: BitVector>(
    [aggregate, member]: [&Datum<B>; 2],
    indices: &[u32],
) -> Result<Datum<B>> {
    let mut result = aggregate.clone();
    let mut place = &mut result;
    for &index in indices {
        let Datum::Members(members) = place else { return Err(Unsupported::Malformed) };
        place = members.get_mut(index as usize).ok_or(Unsupported::Malformed)?;
    }
    *place = member.clone();
    Ok(result)
}
