//! The quick way to load or store a scalar. It declines whatever is unusual, which `access` then handles.

use super::{LARGEST_SMALL, Memory, Object};
use crate::execute::object::{ObjectId, Pointer};
use crate::ir::{DataLayout, Type};

/// The bytes of a type whose values can be moved in this way.
pub(in crate::execute) fn plain_size(layout: &DataLayout, ty: Type) -> Option<u8> {
    let is_scalar = ty.is_integer() || ty.is_float() || ty.is_pointer();
    match layout.bits(ty)? {
        bits @ (8 | 16 | 32 | 64) if is_scalar => Some(bits as u8 / 8),
        _ => None,
    }
}

impl Object {
    /// How far a pointer is from its start, if it is based on it and as aligned as is claimed.
    #[inline(always)]
    fn offset_of(&self, pointer: Pointer, align: u64) -> Option<usize> {
        if self.info.id != pointer.object || pointer.address & (align - 1) != 0 {
            return None;
        }
        pointer.address.wrapping_sub(self.info.address).try_into().ok()
    }
}

impl Memory {
    /// Loads a scalar of a `plain_size`, if nothing is unusual about it.
    #[inline(always)]
    pub(in crate::execute) fn load_plain(
        &self,
        pointer: Pointer,
        size: u8,
        align: u64,
        is_pointer: bool,
    ) -> Option<(u64, ObjectId)> {
        let object = self.objects.get(pointer.object.slot())?;
        let offset = object.offset_of(pointer, align)?;
        let (bits, tag) = match size {
            4 => self.load_bytes::<4>(object, offset)?,
            8 => self.load_bytes::<8>(object, offset)?,
            1 => self.load_bytes::<1>(object, offset)?,
            _ => self.load_bytes::<2>(object, offset)?,
        };
        // Making a pointer of an integer, or the other way round, goes through exposed objects.
        let is_as_stored = if is_pointer { tag != 0 || bits == 0 } else { tag == 0 };
        is_as_stored.then_some((bits, ObjectId(tag)))
    }

    /// A freed object has no bytes and a dormant one no defined ones, so its life needs no test.
    #[inline(always)]
    fn load_bytes<const SIZE: usize>(&self, object: &Object, offset: usize) -> Option<(u64, u32)> {
        if *object.undefined.get(offset..)?.first_chunk::<SIZE>()? != [0; SIZE] {
            return None;
        }
        let mut word = [0; 8];
        *word.first_chunk_mut()? = *object.bytes.get(offset..)?.first_chunk::<SIZE>()?;
        let bits = self.as_little_endian::<SIZE>(u64::from_le_bytes(word));
        if object.tags.is_empty() {
            return Some((bits, 0));
        }
        let tags = object.tags.get(offset..)?.first_chunk::<SIZE>()?;
        (*tags == [tags[0]; SIZE]).then_some((bits, tags[0]))
    }

    /// The same for a store. It changes nothing if it gives `None`.
    #[inline(always)]
    pub(in crate::execute) fn store_plain(
        &mut self,
        pointer: Pointer,
        size: u8,
        align: u64,
        bits: u64,
        based_on: ObjectId,
    ) -> Option<()> {
        match size {
            4 => self.store_bytes::<4>(pointer, align, bits, based_on),
            8 => self.store_bytes::<8>(pointer, align, bits, based_on),
            1 => self.store_bytes::<1>(pointer, align, bits, based_on),
            _ => self.store_bytes::<2>(pointer, align, bits, based_on),
        }
    }

    #[inline(always)]
    fn store_bytes<const SIZE: usize>(
        &mut self,
        pointer: Pointer,
        align: u64,
        bits: u64,
        based_on: ObjectId,
    ) -> Option<()> {
        let word = self.as_little_endian::<SIZE>(bits).to_le_bytes();
        let object = self.objects.get_mut(pointer.object.slot())?;
        let offset = object.offset_of(pointer, align)?;
        if !object.is_writable || object.permit < self.restriction.least_permit {
            return None;
        }
        let bytes = object.bytes.get_mut(offset..)?.first_chunk_mut::<SIZE>()?;
        let undefined = object.undefined.get_mut(offset..)?.first_chunk_mut::<SIZE>()?;
        if based_on != ObjectId::NONE && object.tags.is_empty() {
            if object.info.size > LARGEST_SMALL {
                return None;
            }
            object.tags.resize(object.info.size as usize, 0);
        }
        (*bytes, *undefined) = (*word.first_chunk()?, [0; SIZE]);
        if let Some(tags) = object.tags.get_mut(offset..offset + SIZE) {
            tags.fill(based_on.0);
        }
        Some(())
    }

    /// Turns the low bytes round if the target is big-endian.
    #[inline(always)]
    fn as_little_endian<const SIZE: usize>(&self, bits: u64) -> u64 {
        if self.is_big_endian { bits.swap_bytes() >> (64 - 8 * SIZE) } else { bits }
    }
}
