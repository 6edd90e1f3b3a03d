//! The entry points, which hand each operation to its family.

use super::aggregate::{extract_value, insert_value};
use super::evaluator::{Evaluator, Result, exactly, format_of};
use super::float_format::Encoded;
use super::integer::saturating;
use crate::ir::{Flags, RmwOperation, Type};
use crate::semantics::datum::{Datum, Scalar};
use crate::semantics::intrinsic::{Extremum, NanRule, Pure, Reduction};
use crate::semantics::machine::Unsupported;
use crate::semantics::operation::{FloatBinary, Operation, Operator};
use crate::semantics::theory::{BinaryOp, BitVector, Checked, Sign};

impl<B: BitVector> Evaluator<'_, B> {
    /// The result of an operation. The operands have the types that it takes.
    pub fn evaluate(
        &mut self,
        operation: &Operation<'_>,
        operands: &[&Datum<B>],
    ) -> Result<Datum<B>> {
        self.flags = operation.flags;
        let result = operation.result;
        let first = operation.operands.first().copied().unwrap_or(Type::VOID);
        match operation.operator {
            Operator::Integer(binary) => self.lanewise(operands, |this, lanes| {
                let [a, b] = exactly(lanes)?;
                Ok(Scalar::new(this.integer_binary(binary, a, b)))
            }),
            Operator::ICmp(predicate) => self.on_pairs(operands, |this, a, b| {
                if !first.scalar().is_pointer() {
                    return Ok(this.integer_compare(predicate, a, b));
                }
                let (a, b) = (this.address(first.scalar(), a)?, this.address(first.scalar(), b)?);
                Ok(this.integer_compare(predicate, &a, &b))
            }),
            Operator::Float(binary) => self.on_pairs(operands, |this, a, b| {
                Ok(this.float_binary(binary, format_of(result)?, a, b))
            }),
            Operator::FCmp(predicate) => self.on_pairs(operands, |this, a, b| {
                Ok(this.float_compare(predicate, format_of(first)?, a, b))
            }),
            Operator::FNeg => self.lanewise(operands, |this, lanes| {
                let [a] = exactly(lanes)?;
                Ok(Scalar::new(this.change_sign(format_of(result)?, &a.bits, Encoded::negated)))
            }),
            Operator::Cast(cast) => self.lanewise(operands, |this, lanes| {
                let [a] = exactly(lanes)?;
                this.cast(cast, a, first.scalar(), result.scalar())
            }),
            Operator::GetElementPtr(element) => self.lanewise(operands, |this, lanes| {
                this.get_element_ptr(element, result.scalar(), lanes)
            }),
            Operator::BitCast => self.bitcast(exactly::<1, _>(operands)?[0], first, result),
            Operator::Select => self.select(result, exactly(operands)?),
            Operator::Freeze => Ok(self.freeze(exactly::<1, _>(operands)?[0])),
            Operator::ExtractElement => {
                let [vector, index] = exactly(operands)?;
                self.extract_element(vector, index)
            }
            Operator::InsertElement => self.insert_element(exactly(operands)?),
            Operator::ShuffleVector(mask) => self.shuffle(mask, result, exactly(operands)?),
            Operator::ExtractValue(indices) => {
                extract_value(exactly::<1, _>(operands)?[0], indices)
            }
            Operator::InsertValue(indices) => insert_value(exactly(operands)?, indices),
            Operator::Intrinsic(intrinsic) => self.intrinsic(intrinsic, operation, operands),
        }
    }

    fn intrinsic(
        &mut self,
        intrinsic: Pure,
        operation: &Operation<'_>,
        operands: &[&Datum<B>],
    ) -> Result<Datum<B>> {
        let result = operation.result;
        match intrinsic {
            Pure::Identity => {
                let first = *operands.first().ok_or(Unsupported::Malformed)?;
                self.with_flags(operation.flags, result, first.clone())
            }
            Pure::Integer(intrinsic) => self.lanewise(operands, |this, lanes| {
                let width = this.width_of(result.scalar())?;
                this.integer_intrinsic(intrinsic, lanes, width).map(Scalar::new)
            }),
            Pure::WithOverflow(checked, sign) => Ok(Datum::Members(vec![
                self.on_pairs(operands, |_, a, b| Ok(a.binary(checked.into(), b)))?,
                self.on_pairs(operands, |_, a, b| {
                    Ok(B::from_bool(&a.overflows(checked, sign, b)))
                })?,
            ])),
            Pure::Float(intrinsic) => self.lanewise(operands, |this, lanes| {
                let kind = format_of(*operation.operands.first().ok_or(Unsupported::Malformed)?)?;
                this.float_intrinsic(intrinsic, kind, lanes, result.scalar()).map(Scalar::new)
            }),
            Pure::FloatPair(pair) => self.float_pair(pair, operation, operands),
            Pure::PtrMask => self.lanewise(operands, |this, lanes| {
                let [pointer, mask] = exactly(lanes)?;
                this.ptrmask(result.scalar(), pointer, &mask.bits)
            }),
            Pure::Reduce(reduction) => self.reduce(reduction, result, operands),
            Pure::Vector(intrinsic) => self.vector_intrinsic(intrinsic, operation, operands),
            Pure::X86(intrinsic) => self.x86_intrinsic(intrinsic, result, operands),
        }
    }

    /// `lanewise`, for two operands of which only the bits matter.
    fn on_pairs(
        &mut self,
        operands: &[&Datum<B>],
        compute: impl Fn(&mut Self, &B, &B) -> Result<B>,
    ) -> Result<Datum<B>> {
        self.lanewise(operands, |this, lanes| {
            let [a, b] = exactly(lanes)?;
            compute(this, &a.bits, &b.bits).map(Scalar::new)
        })
    }

    /// What `atomicrmw` leaves in memory that held `old`. A vector is updated lane by lane, so
    /// `elementwise` only changes what another thread may see meanwhile.
    pub fn read_modify_write(
        &mut self,
        operation: RmwOperation,
        ty: Type,
        old: &Datum<B>,
        operand: &Datum<B>,
    ) -> Result<Datum<B>> {
        if operation == RmwOperation::Xchg {
            return Ok(operand.clone());
        }
        self.flags = Flags::empty();
        self.on_pairs(&[old, operand], |this, old, operand| {
            this.update(operation, ty, old, operand)
        })
    }

    fn update(&mut self, operation: RmwOperation, ty: Type, old: &B, operand: &B) -> Result<B> {
        let number = |value| B::literal(old.width(), value);
        let is_below = old.is_less(Sign::Unsigned, operand);
        let mut combine = |reduction| self.combine(reduction, ty, old, operand);
        Ok(match operation {
            RmwOperation::Xchg => operand.clone(),
            RmwOperation::Add => combine(Reduction::Add)?,
            RmwOperation::Sub => old.binary(BinaryOp::Sub, operand),
            RmwOperation::And => combine(Reduction::And)?,
            RmwOperation::Nand => combine(Reduction::And)?.binary(BinaryOp::Xor, &number(-1)),
            RmwOperation::Or => combine(Reduction::Or)?,
            RmwOperation::Xor => combine(Reduction::Xor)?,
            RmwOperation::Max => combine(Reduction::SMax)?,
            RmwOperation::Min => combine(Reduction::SMin)?,
            RmwOperation::Umax => combine(Reduction::UMax)?,
            RmwOperation::Umin => combine(Reduction::UMin)?,
            RmwOperation::UincWrap => {
                B::select(&is_below, &old.binary(BinaryOp::Add, &number(1)), &number(0))
            }
            RmwOperation::UdecWrap => {
                let wraps = old.is(0) | operand.is_less(Sign::Unsigned, old);
                B::select(&wraps, operand, &old.binary(BinaryOp::Sub, &number(1)))
            }
            RmwOperation::UsubCond => {
                B::select(&is_below, old, &old.binary(BinaryOp::Sub, operand))
            }
            RmwOperation::UsubSat => saturating(Checked::Sub, Sign::Unsigned, old, operand),
            RmwOperation::Fadd => combine(Reduction::FAdd)?,
            RmwOperation::Fsub => self.float_binary(FloatBinary::Sub, format_of(ty)?, old, operand),
            RmwOperation::Fmax => combine(Reduction::MaxNum)?,
            RmwOperation::Fmin => combine(Reduction::MinNum)?,
            RmwOperation::Fmaximum => combine(Reduction::Maximum)?,
            RmwOperation::Fminimum => combine(Reduction::Minimum)?,
            RmwOperation::FMaximumNum => {
                self.float_extremum(Extremum::Max, NanRule::Ignore, format_of(ty)?, old, operand)
            }
            RmwOperation::FMinimumNum => {
                self.float_extremum(Extremum::Min, NanRule::Ignore, format_of(ty)?, old, operand)
            }
        })
    }
}
