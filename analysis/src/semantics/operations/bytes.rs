//! A value as the bytes that a `store` writes, and the value that a `load` makes of some bytes.
//!
//! A byte is a scalar of 8 bits. Each byte of a pointer has the pointer's object, and a loaded pointer
//! has an object only if all its bytes agree. Any other load of such a byte exposes its object, as
//! `ptrtoint` would. A scalar is poison if any of its bytes is.

use super::evaluator::{Evaluator, Result};
use crate::ir::{Type, TypeKind};
use crate::semantics::datum::{Datum, PROVENANCE_WIDTH, Scalar};
use crate::semantics::machine::{ChoiceKind, Unsupported};
use crate::semantics::theory::{BitVector, Boolean, Sign};

/// A value with more bytes than this is neither loaded nor stored.
const MOST_BYTES: u64 = 1 << 16;

impl<B: BitVector> Evaluator<'_, B> {
    /// How many bytes a `load` or `store` of a type touches.
    pub fn store_size(&self, ty: Type) -> Result<usize> {
        match self.layout()?.store_size(ty) {
            Some(size @ ..=MOST_BYTES) => Ok(size as usize),
            _ => Err(Unsupported::Type(ty)),
        }
    }

    /// The bytes in the order of their addresses. Padding is `undef`.
    pub fn encode(&mut self, ty: Type, value: &Datum<B>) -> Result<Vec<Scalar<B>>> {
        let mut bytes = vec![None; self.store_size(ty)?];
        self.encode_into(ty, value, &mut bytes)?;
        let mut padding =
            || Scalar::new(self.arbitrary_if(ChoiceKind::Undef, &true.into(), B::literal(8, 0)));
        Ok(bytes.into_iter().map(|byte| byte.unwrap_or_else(&mut padding)).collect())
    }

    fn encode_into(
        &mut self,
        ty: Type,
        value: &Datum<B>,
        bytes: &mut [Option<Scalar<B>>],
    ) -> Result<()> {
        if let Some(integer) = self.packed_as(ty)? {
            for bit in value.scalars() {
                let object = bit.object().extract(0, PROVENANCE_WIDTH);
                self.machine.expose(&Scalar { provenance: Some(object), ..bit.clone() });
            }
            let packed = self.bitcast(value, ty, integer)?;
            return self.encode_into(integer, &packed, bytes);
        }
        let Datum::Scalar(scalar) = value else {
            for ((member, offset), value) in self.members_of(ty)?.into_iter().zip(value.members()) {
                self.encode_into(member, value, &mut bytes[offset..])?;
            }
            return Ok(());
        };
        let size = scalar.bits.width().div_ceil(8);
        let bits = scalar.bits.resize(Sign::Unsigned, 8 * size);
        let is_big_endian = self.layout()?.big_endian;
        for (position, place) in (0..size).zip(bytes) {
            let rank = if is_big_endian { size - 1 - position } else { position };
            *place = Some(Scalar { bits: bits.extract(8 * rank, 8), ..scalar.clone() });
        }
        Ok(())
    }

    /// The value at the start of `bytes`, which are at least its `store_size`.
    pub fn decode(&mut self, ty: Type, bytes: &[Scalar<B>]) -> Result<Datum<B>> {
        if let Some(integer) = self.packed_as(ty)? {
            let packed = self.decode(integer, bytes)?;
            return self.bitcast(&packed, integer, ty);
        }
        if ty.is_aggregate() || ty.is_vector() {
            let members = self.members_of(ty)?.into_iter();
            let members = members.map(|(member, offset)| self.decode(member, &bytes[offset..]));
            return members.collect::<Result<_>>().map(Datum::Members);
        }
        let width = self.width_of(ty)?;
        let own = bytes.get(..width.div_ceil(8) as usize);
        let (first, rest) = own.and_then(<[_]>::split_first).ok_or(Unsupported::Malformed)?;
        let is_big_endian = self.layout()?.big_endian;
        let (mut bits, mut poison) = (first.bits.clone(), first.poison.clone());
        for byte in rest {
            bits = if is_big_endian { bits.concat(&byte.bits) } else { byte.bits.concat(&bits) };
            poison = poison | byte.poison.clone();
        }
        let bits = bits.resize(Sign::Unsigned, width);
        if !ty.is_pointer() {
            let of_pointers = rest.iter().chain([first]).filter(|byte| byte.provenance.is_some());
            of_pointers.for_each(|byte| self.machine.expose(byte));
            return Ok(Scalar { bits, poison, provenance: None }.into());
        }
        let mut object = first.object();
        let differs = |byte: &Scalar<B>| !byte.object().equals(&object);
        let is_lost = rest.iter().fold(object.is(0), |any, byte| any | differs(byte));
        if !is_lost.is_false() {
            let found = self.machine.exposed_object(&bits).ok_or(Unsupported::Address)?;
            object = B::select(&is_lost, &found, &object);
        }
        Ok(Scalar { bits, poison, provenance: Some(object) }.into())
    }

    /// The integer that stands in memory for a byte type, or for a vector whose lanes share bytes.
    fn packed_as(&self, ty: Type) -> Result<Option<Type>> {
        let is_packed = match ty.kind() {
            TypeKind::Byte(_) => true,
            TypeKind::Vector { element, .. } => !self.width_of(*element)?.is_multiple_of(8),
            _ => false,
        };
        if !is_packed {
            return Ok(None);
        }
        let bits = self.layout()?.bits(ty).and_then(|bits| u32::try_from(bits).ok());
        let integer = Type::integer(bits.ok_or(Unsupported::Type(ty))?);
        self.width_of(integer).map(|_| Some(integer))
    }

    /// The type and the offset of each member or lane.
    fn members_of(&self, ty: Type) -> Result<Vec<(Type, usize)>> {
        let layout = self.layout()?;
        let (length, element, stride) = match ty.kind() {
            TypeKind::Struct { fields, .. } => {
                let offsets = &layout.of_struct(ty).ok_or(Unsupported::Type(ty))?.offsets;
                let offsets = offsets.iter().map(|offset| *offset as usize);
                return Ok(fields.iter().copied().zip(offsets).collect());
            }
            TypeKind::Array { length, element } => (*length, *element, layout.size(*element)),
            TypeKind::Vector { length, element, .. } => {
                ((*length).into(), *element, layout.store_size(*element))
            }
            _ => return Err(Unsupported::Malformed),
        };
        // Arrays of empty members could nest without any limit on their count.
        match stride {
            Some(stride) if stride > 0 || length <= 1 => {
                Ok((0..length).map(|index| (element, (index * stride) as usize)).collect())
            }
            _ => Err(Unsupported::Type(ty)),
        }
    }
}
