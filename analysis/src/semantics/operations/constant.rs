//! The values of constants.

use super::evaluator::{Evaluator, Result};
use crate::ir::{Constant, ConstantKind, Form, Type};
use crate::semantics::datum::{Datum, Scalar};
use crate::semantics::machine::{ChoiceKind, Unsupported};
use crate::semantics::operation::Operation;
use crate::semantics::theory::{BitVector, Word};

impl<B: BitVector> Evaluator<'_, B> {
    /// The value that one use of a constant sees. Each `undef` in it is chosen afresh.
    pub fn constant(&mut self, constant: &Constant) -> Result<Datum<B>> {
        let ty = constant.ty;
        let scalar = |word: Word| Datum::Scalar(Scalar::new(word.into()));
        match &constant.kind {
            ConstantKind::Integer(value) => {
                let width = self.width_of(ty)?;
                self.bitcast(&scalar(Word::new(width, value.clone())), Type::integer(width), ty)
            }
            ConstantKind::Float(bits) => Ok(scalar(Word::new(self.width_of(ty)?, *bits))),
            ConstantKind::Null | ConstantKind::Zero => self.fill(ty, &mut Self::zero),
            ConstantKind::Poison => self.poison(ty),
            ConstantKind::Undef => self.fill(ty, &mut |this, ty| {
                let zero = B::literal(this.width_of(ty)?, 0);
                Ok(Scalar::new(this.arbitrary_if(ChoiceKind::Undef, &true.into(), zero)))
            }),
            ConstantKind::Bytes(bytes) => {
                Ok(Datum::Members(bytes.iter().map(|&byte| scalar(Word::new(8, byte))).collect()))
            }
            ConstantKind::Aggregate(members) => self.constants(members).map(Datum::Members),
            ConstantKind::Splat(lane) => {
                let lanes = (0..self.lanes_of(ty)?).map(|_| self.constant(lane));
                lanes.collect::<Result<_>>().map(Datum::Members)
            }
            ConstantKind::Expression(expression) => {
                let operation =
                    Operation::of_expression(expression, ty).ok_or(Unsupported::Malformed)?;
                let operands =
                    self.constants(operation.operator.without_mask(&expression.operands))?;
                self.evaluate(&operation, &operands.iter().collect::<Vec<_>>())
            }
            ConstantKind::Global(_)
            | ConstantKind::BlockAddress { .. }
            | ConstantKind::DsoLocalEquivalent(_)
            | ConstantKind::NoCfi(_)
            | ConstantKind::PtrAuth(_) => {
                self.machine.address_of(constant).map(Datum::Scalar).ok_or(Unsupported::Address)
            }
            ConstantKind::None | ConstantKind::InlineAsm(_) => Err(Unsupported::Type(ty)),
            ConstantKind::Unknown => Err(Unsupported::Malformed),
        }
    }

    fn constants(&mut self, constants: &[Constant]) -> Result<Vec<Datum<B>>> {
        constants.iter().map(|constant| self.constant(constant)).collect()
    }

    fn zero(&mut self, ty: Type) -> Result<Scalar<B>> {
        // Such a layout may make a null pointer all ones.
        if ty.is_pointer() && self.layout()?.forms.contains(&Form::NullValue) {
            return Err(Unsupported::Layout);
        }
        Ok(Scalar::new(B::literal(self.width_of(ty)?, 0)))
    }
}
