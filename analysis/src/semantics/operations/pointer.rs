//! Arithmetic on pointers. It changes only the address: the low bits, as many as an index has.

use smallvec::SmallVec;

use super::evaluator::{Evaluator, Result};
use super::integer::survives_truncation;
use crate::ir::{DataLayout, Flags, Type, TypeKind};
use crate::semantics::datum::Scalar;
use crate::semantics::machine::{PoisonCause, Unsupported};
use crate::semantics::theory::{BinaryOp, BitVector, Boolean, Checked, Sign};

/// What one index of a `getelementptr` adds to the address, in bytes.
#[derive(Clone, Copy, Debug)]
pub enum GepStep {
    Field { offset: u64 },
    Element { size: u64 },
}

/// The step of each of `count` indices. `field` gives the value of an index into a struct.
pub fn gep_steps(
    layout: &DataLayout,
    element: Type,
    count: usize,
    field: impl Fn(usize) -> Option<usize>,
) -> Result<SmallVec<[GepStep; 4]>> {
    let mut steps = SmallVec::new();
    let mut ty = element;
    for position in 0..count {
        ty = match ty.kind() {
            // The first index steps over whole elements.
            _ if position == 0 => ty,
            TypeKind::Array { element, .. } => *element,
            // The lanes of a vector have no padding, whatever their alignment.
            TypeKind::Vector { element, .. } => {
                ty = *element;
                let size = layout.store_size(ty).ok_or(Unsupported::Type(ty))?;
                steps.push(GepStep::Element { size });
                continue;
            }
            TypeKind::Struct { fields, .. } => {
                let offsets = &layout.of_struct(ty).ok_or(Unsupported::Type(ty))?.offsets;
                let field = field(position).filter(|field| *field < fields.len());
                let field = field.ok_or(Unsupported::Malformed)?;
                steps.push(GepStep::Field { offset: offsets[field] });
                ty = fields[field];
                continue;
            }
            _ => return Err(Unsupported::Malformed),
        };
        steps.push(GepStep::Element { size: layout.size(ty).ok_or(Unsupported::Type(ty))? });
    }
    Ok(steps)
}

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
        let steps = gep_steps(self.layout()?, element, indices.len(), |at| indices[at].as_index())?;
        let address = self.address(ty, &base.bits)?;
        let indices = steps.into_iter().zip(indices.iter().map(|index| index.bits.clone()));
        let address = self.offset_address(&base.object(), address, indices)?;
        Ok(with_address(base, &address))
    }

    /// The address that some steps lead to, each with its index.
    #[inline(always)]
    pub(super) fn offset_address(
        &mut self,
        object: &B,
        mut address: B,
        indices: impl Iterator<Item = (GepStep, B)> + Clone,
    ) -> Result<B> {
        let width = address.width();
        let mut total = B::literal(width, 0);
        let moves =
            indices.clone().fold(B::Bool::from(false), |any, (_, index)| any | !index.is(0));
        self.check_bounds(object, &address, &moves)?;
        for (step, index) in indices {
            let offset = self.step(step, &index, width);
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
            self.check_bounds(object, &next, &moves)?;
            (address, total) = (next, total.binary(BinaryOp::Add, &offset));
        }
        Ok(address)
    }

    /// The bytes that an index adds.
    #[inline(always)]
    fn step(&mut self, step: GepStep, index: &B, width: u32) -> B {
        let bytes = |count: u64| B::literal(64, count as i64).resize(Sign::Unsigned, width);
        let size = match step {
            GepStep::Field { offset } => return bytes(offset),
            GepStep::Element { size } => bytes(size),
        };
        let count = index.resize(Sign::Signed, width);
        self.no_wrap_in_gep(|sign| !survives_truncation(index, sign, width));
        self.no_wrap_in_gep(|sign| count.overflows(Checked::Mul, sign, &size));
        count.binary(BinaryOp::Mul, &size)
    }

    /// `nuw` forbids an unsigned wrap. `nusw` and `inbounds` forbid a signed one.
    #[inline(always)]
    fn no_wrap_in_gep(&mut self, wraps: impl Fn(Sign) -> B::Bool) {
        self.promise(Flags::NUW, || wraps(Sign::Unsigned));
        self.promise(Flags::NUSW, || wraps(Sign::Signed));
        self.promise(Flags::INBOUNDS, || wraps(Sign::Signed));
    }

    /// Under `inbounds`, each address on the way is in the base's object, unless all indices are zero.
    #[inline(always)]
    fn check_bounds(&mut self, object: &B, address: &B, moves: &B::Bool) -> Result<()> {
        if !self.flags.contains(Flags::INBOUNDS) || moves.is_false() {
            return Ok(());
        }
        let is_inside = self.machine.is_in_bounds(object, address);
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
