//! The quick way to load or store a scalar. It declines whatever is unusual, which `access` then handles.

use super::{LARGEST_SMALL, Memory, Object};
use crate::execute::object::{ObjectId, Pointer};

impl Object {
    /// The offset of some bytes that may be read, if they are as aligned as is claimed.
    #[inline(always)]
    fn offset_of(&self, pointer: Pointer, size: usize, align: u64) -> Option<usize> {
        let offset = pointer.address.wrapping_sub(self.info.address);
        let is_valid = self.info.id == pointer.object
            && offset < self.readable
            && size as u64 <= self.readable - offset
            && pointer.address & (align - 1) == 0;
        is_valid.then_some(offset as usize)
    }
}

impl Memory {
    /// Loads a scalar of 1, 2, 4 or 8 bytes, if nothing is unusual about it.
    #[inline(always)]
    pub(in crate::execute) fn load_plain(
        &self,
        pointer: Pointer,
        size: usize,
        align: u64,
        is_pointer: bool,
    ) -> Option<(u64, ObjectId)> {
        let object = self.objects.get(pointer.object.slot())?;
        let offset = object.offset_of(pointer, size, align)?;
        if read_bits(&object.undefined[offset..], size)? != 0 {
            return None;
        }
        let mut bits = read_bits(&object.bytes[offset..], size)?;
        if self.is_big_endian {
            bits = bits.swap_bytes() >> (64 - 8 * size);
        }
        let mut tag = 0;
        if let Some(tags) = object.tags.get(offset..offset + size) {
            tag = tags[0];
            if tags.iter().fold(0, |differences, other| differences | other ^ tag) != 0 {
                return None;
            }
        }
        // Making a pointer of an integer, or the other way round, goes through exposed objects.
        let is_as_stored = if is_pointer { tag != 0 || bits == 0 } else { tag == 0 };
        is_as_stored.then_some((bits, ObjectId(tag)))
    }

    /// The same for a store. It changes nothing if it gives `None`.
    #[inline(always)]
    pub(in crate::execute) fn store_plain(
        &mut self,
        pointer: Pointer,
        size: usize,
        align: u64,
        mut bits: u64,
        based_on: ObjectId,
    ) -> Option<()> {
        let object = self.objects.get_mut(pointer.object.slot())?;
        let offset = object.offset_of(pointer, size, align)?;
        if object.is_constant || object.birth < self.read_only.before {
            return None;
        }
        if based_on != ObjectId::NONE && object.tags.is_empty() {
            if object.info.size > LARGEST_SMALL {
                return None;
            }
            object.tags.resize(object.bytes.len(), 0);
        }
        if self.is_big_endian {
            bits = bits.swap_bytes() >> (64 - 8 * size);
        }
        write_bits(&mut object.bytes[offset..], size, bits)?;
        write_bits(&mut object.undefined[offset..], size, 0)?;
        if let Some(tags) = object.tags.get_mut(offset..offset + size) {
            tags.fill(based_on.0);
        }
        Some(())
    }
}

#[inline(always)]
fn read_bits(bytes: &[u8], size: usize) -> Option<u64> {
    Some(match size {
        8 => u64::from_le_bytes(*bytes.first_chunk()?),
        4 => u32::from_le_bytes(*bytes.first_chunk()?).into(),
        2 => u16::from_le_bytes(*bytes.first_chunk()?).into(),
        _ => (*bytes.first()?).into(),
    })
}

#[inline(always)]
fn write_bits(bytes: &mut [u8], size: usize, bits: u64) -> Option<()> {
    match size {
        8 => *bytes.first_chunk_mut()? = bits.to_le_bytes(),
        4 => *bytes.first_chunk_mut()? = (bits as u32).to_le_bytes(),
        2 => *bytes.first_chunk_mut()? = (bits as u16).to_le_bytes(),
        _ => *bytes.first_mut()? = bits as u8,
    }
    Some(())
}
