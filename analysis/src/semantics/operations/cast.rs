//! The casts that work lane by lane.

use super::evaluator::{Evaluator, Result, format_of};
use super::integer::survives_truncation;
use crate::ir::{Flags, Type};
use crate::semantics::datum::Scalar;
use crate::semantics::machine::{PoisonCause, Unsupported};
use crate::semantics::operation::Cast;
use crate::semantics::theory::{BitVector, FloatingPoint, Rounding, Sign};

impl<B: BitVector> Evaluator<'_, B> {
    /// `from` and `to` are the types of a lane.
    pub(super) fn cast(
        &mut self,
        cast: Cast,
        operand: &Scalar<B>,
        from: Type,
        to: Type,
    ) -> Result<Scalar<B>> {
        let (a, width) = (&operand.bits, self.width_of(to)?);
        let bits = match cast {
            Cast::Trunc => self.truncate(a, width),
            Cast::Extend(sign) => self.extend(sign, a, width),
            Cast::FloatToFloat => {
                let (a, kind) = (self.float_input(format_of(from)?, a), format_of(to)?);
                self.float_output(kind, &a.number().convert(kind), &[&a])
            }
            Cast::FloatToInteger(sign) => {
                let (integer, fits) =
                    self.float_to_integer(format_of(from)?, a, Rounding::TowardZero, sign, width);
                self.poison_if(!fits, PoisonCause::OutOfRange);
                integer
            }
            Cast::IntegerToFloat(sign) => {
                self.promise(Flags::NNEG, || a.is_negative());
                let kind = format_of(to)?;
                self.float_output(kind, &B::Float::from_integer(kind, a, sign), &[])
            }
            Cast::PtrToInt => {
                self.check_integral(from)?;
                self.machine.expose(operand);
                a.resize(Sign::Unsigned, width)
            }
            Cast::PtrToAddr => self.address(from, a)?.resize(Sign::Unsigned, width),
            Cast::IntToPtr => {
                self.check_integral(to)?;
                let address = a.resize(Sign::Unsigned, width);
                let object = self.machine.exposed_object(&address).ok_or(Unsupported::Address)?;
                return Ok(Scalar { provenance: Some(object), ..Scalar::new(address) });
            }
            Cast::AddrSpace => {
                let bits = self.machine.cast_address(a, from, to).ok_or(Unsupported::Address)?;
                return Ok(Scalar { bits, ..operand.clone() });
            }
        };
        Ok(Scalar::new(bits))
    }

    #[inline(always)]
    pub(super) fn truncate(&mut self, a: &B, width: u32) -> B {
        self.promise(Flags::NUW, || !survives_truncation(a, Sign::Unsigned, width));
        self.promise(Flags::NSW, || !survives_truncation(a, Sign::Signed, width));
        a.resize(Sign::Unsigned, width)
    }

    #[inline(always)]
    pub(super) fn extend(&mut self, sign: Sign, a: &B, width: u32) -> B {
        self.promise(Flags::NNEG, || a.is_negative());
        a.resize(sign, width)
    }

    /// The bits of a non-integral pointer may change at any time.
    fn check_integral(&self, pointer: Type) -> Result<()> {
        let space = pointer.address_space().ok_or(Unsupported::Malformed)?;
        if self.layout()?.non_integral_address_spaces.contains(&space) {
            return Err(Unsupported::Type(pointer));
        }
        Ok(())
    }
}
