//! Arithmetic on pointers. It changes only the address: the low bits, as many as an index has.

use super::evaluator::{Evaluator, Result};
use super::integer::survives_truncation;
use crate::ir::{Flags, Type, TypeKind};
use crate::semantics::datum::Scalar;
use crate::semantics::machine::{PoisonCause, Unsupported};
use crate::semantics::theory::{BinaryOp, BitVector, Boolean, Checked, Sign, Word};

impl<B: BitVector> Evaluator<'_, B> {
    /// The address in the bits of a pointer of this type.
    pub(super) fn address(&self, ty: Type, bits: &B) -> Result<B> {
        let space = ty.address_space().ok_or(Unsupported::Malformed)?;
        Ok(bits.resize(Sign::Unsigned, self.layout()?.pointer(space).index_bits))
    }

    pub(super) fn ptrmask(&self, ty: Type, pointer: &Scalar<B>, mask: &B) -> Result<Scalar<B>> {
        let address = self.address(ty, &pointer.bits)?;
        let mask = mask.resize(Sign::Unsigned, address.width());
        Ok(with_address(pointer, &address.binary(BinaryOp::And, &mask)))
    }

    pub(super) fn get_element_ptr(
        &mut self,
        element: Type,
        ty: Type,
        operands: &[&Scalar<B>],
    ) -> Result<Scalar<B>> {
        let [base, indices @ ..] = operands else { return Err(Unsupported::Malformed) };
        let mut address = self.address(ty, &base.bits)?;
        let width = address.width();
        let mut total = B::literal(width, 0);
        let moves = indices.iter().fold(B::Bool::from(false), |any, index| any | !index.bits.is(0));
        self.check_bounds(base, &address, &moves)?;
        let mut outer = None;
        for index in indices {
            let (offset, inner) = self.step(outer, element, index, width)?;
            outer = Some(inner);
            let next = address.binary(BinaryOp::Add, &offset);
            self.no_wrap_in_gep(|sign| total.overflows(Checked::Add, sign, &offset));
            self.no_wrap_in_gep(|sign| {
                // The address is unsigned either way. A negative offset is right to carry.
                let carries = address.overflows(Checked::Add, Sign::Unsigned, &offset);
                match sign {
                    Sign::Unsigned => carries,
                    Sign::Signed => !B::from_bool(&carries).equals(&offset.extract(width - 1, 1)),
                }
            });
            self.check_bounds(base, &next, &moves)?;
            (address, total) = (next, total.binary(BinaryOp::Add, &offset));
        }
        Ok(with_address(base, &address))
    }

    /// The bytes that an index into `outer` adds, and the type that it picks. The first index has
    /// no outer type, and steps over whole elements.
    fn step(
        &mut self,
        outer: Option<Type>,
        element: Type,
        index: &Scalar<B>,
        width: u32,
    ) -> Result<(B, Type)> {
        let layout = self.layout()?;
        let inner = match outer.map(|outer| (outer, outer.kind())) {
            None => element,
            Some((_, TypeKind::Array { element, .. } | TypeKind::Vector { element, .. })) => {
                *element
            }
            Some((outer, TypeKind::Struct { fields, .. })) => {
                let offsets = &layout.of_struct(outer).ok_or(Unsupported::Type(outer))?.offsets;
                let field = index.as_index().filter(|field| *field < fields.len());
                let field = field.ok_or(Unsupported::Malformed)?;
                return Ok((Word::new(width, offsets[field]).into(), fields[field]));
            }
            Some(_) => return Err(Unsupported::Malformed),
        };
        let size = Word::new(width, layout.size(inner).ok_or(Unsupported::Type(inner))?).into();
        let count = index.bits.resize(Sign::Signed, width);
        self.no_wrap_in_gep(|sign| !survives_truncation(&index.bits, sign, width));
        self.no_wrap_in_gep(|sign| count.overflows(Checked::Mul, sign, &size));
        Ok((count.binary(BinaryOp::Mul, &size), inner))
    }

    /// `nuw` forbids an unsigned wrap. `nusw` and `inbounds` forbid a signed one.
    fn no_wrap_in_gep(&mut self, wraps: impl Fn(Sign) -> B::Bool) {
        self.promise(Flags::NUW, || wraps(Sign::Unsigned));
        self.promise(Flags::NUSW, || wraps(Sign::Signed));
        self.promise(Flags::INBOUNDS, || wraps(Sign::Signed));
    }

    /// Under `inbounds`, each address on the way is in the base's object, unless all indices are zero.
    fn check_bounds(&mut self, base: &Scalar<B>, address: &B, moves: &B::Bool) -> Result<()> {
        if !self.flags.contains(Flags::INBOUNDS) || moves.is_false() {
            return Ok(());
        }
        let is_inside = self.machine.is_in_bounds(&base.object(), address);
        let strays = moves.clone() & !is_inside.ok_or(Unsupported::Address)?;
        self.poison_if(strays, PoisonCause::Flag(Flags::INBOUNDS));
        Ok(())
    }
}

fn with_address<B: BitVector>(pointer: &Scalar<B>, address: &B) -> Scalar<B> {
    let bits = match pointer.bits.width() - address.width() {
        0 => address.clone(),
        rest => pointer.bits.extract(address.width(), rest).concat(address),
    };
    Scalar { bits, ..pointer.clone() }
}
