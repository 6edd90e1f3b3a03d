//! Reading, writing and copying bytes, with every check and all that is known of each byte.

use std::ops::Range;

use super::{LARGEST_SMALL, Memory, Object, Tag, Touch};
use crate::execute::object::{Life, Location, ObjectId, ObjectInfo, ObjectKind, Pointer};
use crate::execute::origin::{Flaw, Origin, OriginId, Origins};
use crate::execute::stop::{BadAccess, Fault, Intent, Missing, Problem, Result};
use crate::execute::tracked::{Tracked, Truth};
use crate::execute::value::{object_in, object_word};
use crate::semantics::{Scalar, Word};

/// Some bytes of an object that may be accessed.
#[derive(Clone)]
struct Extent {
    slot: usize,
    range: Range<usize>,
}

impl Object {
    fn tag(&self, offset: usize) -> Tag {
        self.tags.get(offset).copied().unwrap_or(0)
    }

    fn clear_tags(&mut self, range: Range<usize>) {
        if let Some(tags) = self.tags.get_mut(range) {
            tags.fill(0);
        }
    }
}

impl Memory {
    /// Checks an access. A stack object outside its lifetime may be read, and gives poison.
    pub(in crate::execute) fn check(
        &self,
        pointer: Pointer,
        size: u64,
        align: u64,
        intent: Intent,
    ) -> Result<ObjectInfo> {
        let Pointer { address, .. } = pointer;
        let fault = |problem, object| {
            Err(Fault::Access(BadAccess { intent, address, size, problem, object }).into())
        };
        let Some(info) = self.info(pointer) else {
            return fault(self.why_no_object(pointer), None);
        };
        let object = &self.objects[info.id.slot()];
        let offset = address.wrapping_sub(info.address);
        let problem = match (info.kind, info.life, intent) {
            (ObjectKind::External(_) | ObjectKind::Function(_), _, Intent::Promise) => {
                return Ok(info);
            }
            (ObjectKind::External(name), ..) => return Err(Missing::Variable(name).into()),
            (ObjectKind::Function(_), ..) => return Err(Missing::Device.into()),
            (_, Life::Freed(_), _) | (_, Life::Dormant(_), Intent::Write) => Problem::Dead,
            _ if offset > info.size || size > info.size - offset => Problem::OutOfBounds,
            _ if address & (align - 1) != 0 => Problem::Misaligned(align),
            (.., Intent::Write) if object.is_constant => Problem::Constant,
            (.., Intent::Write) if object.permit < self.restriction.least_permit => {
                let Some(problem) = self.restriction.problem else { return Ok(info) };
                problem
            }
            _ => return Ok(info),
        };
        fault(problem, Some(info))
    }

    fn extent(
        &mut self,
        pointer: Pointer,
        size: u64,
        align: u64,
        intent: Intent,
    ) -> Result<Extent> {
        let object = self.check(pointer, size, align, intent)?;
        self.touch(pointer, size, intent);
        let start = (pointer.address - object.address) as usize;
        Ok(Extent { slot: object.id.slot(), range: start..start + size as usize })
    }

    /// Notes a valid access, if the host watches.
    pub(in crate::execute) fn touch(&mut self, pointer: Pointer, size: u64, intent: Intent) {
        if self.is_watched()
            && let Some(object) = self.info(pointer)
            && let Some(news) = &mut self.news
        {
            let is_write = intent == Intent::Write;
            news.touches.push(Touch { object, address: pointer.address, size, is_write });
        }
    }

    /// Of some bytes, those that are part of a pointer, each with the object that it is based on.
    pub fn pointees(&self, start: Pointer, size: u64) -> Vec<(Pointer, ObjectId)> {
        let Some(object) = self.object(start.object) else { return Vec::new() };
        let first = start.address.wrapping_sub(object.info.address) as usize;
        let bytes = object.tags.iter().zip(&object.undefined).skip(first);
        let pointers = (0..size).zip(bytes).filter(|&(_, (&tag, &mask))| tag != 0 && mask == 0);
        pointers.map(|(offset, (&tag, _))| (start.plus(offset), ObjectId(tag))).collect()
    }

    fn give_tags(&mut self, slot: usize) -> Result<()> {
        let Object { tags, info: ObjectInfo { size, .. }, .. } = &self.objects[slot];
        let size = *size;
        if tags.is_empty() {
            if size > LARGEST_SMALL {
                self.charge(size * size_of::<Tag>() as u64, size)?;
            }
            self.objects[slot].tags.resize(size as usize, 0);
        }
        Ok(())
    }

    /// What is wrong with a byte that the instruction `at` reads.
    fn flaw_at(
        &self,
        slot: usize,
        offset: usize,
        origins: &mut Origins,
        at: Location,
    ) -> Option<Flaw> {
        let object = &self.objects[slot];
        let kind = object.info.kind;
        if let Life::Dormant(ended) = object.info.life {
            return Some(Flaw {
                is_poison: true,
                origin: origins.intern(Origin::Dormant(at, kind, ended)),
            });
        }
        if object.undefined[offset] == 0 {
            return None;
        }
        let tag = object.tag(offset);
        let origin = OriginId::from_number(tag >> 1);
        let origin = origin.unwrap_or_else(|| origins.intern(Origin::Uninitialized(at, kind)));
        Some(Flaw { is_poison: tag & 1 == 1, origin })
    }

    pub(in crate::execute) fn read(
        &mut self,
        pointer: Pointer,
        size: u64,
        align: u64,
        origins: &mut Origins,
        at: Location,
    ) -> Result<Vec<Scalar<Tracked>>> {
        let Extent { slot, range } = self.extent(pointer, size, align, Intent::Read)?;
        let object = &self.objects[slot];
        let byte = |offset: usize| {
            let word = Word::narrow(8, object.bytes[offset].into());
            match self.flaw_at(slot, offset, origins, at) {
                Some(Flaw { is_poison: true, origin }) => {
                    Scalar { poison: Truth::poison(origin), ..Scalar::new(word.into()) }
                }
                Some(Flaw { origin, .. }) => {
                    let mask = Word::narrow(8, object.undefined[offset].into());
                    Scalar::new(Tracked::masked(word, mask, Some(origin)))
                }
                None => {
                    let tag = object.tag(offset);
                    let provenance = (tag != 0).then(|| object_word(ObjectId(tag)).into());
                    Scalar { provenance, ..Scalar::new(word.into()) }
                }
            }
        };
        Ok(range.map(byte).collect())
    }

    pub(in crate::execute) fn write(
        &mut self,
        pointer: Pointer,
        align: u64,
        bytes: &[Scalar<Tracked>],
    ) -> Result<()> {
        let Extent { slot, range } =
            self.extent(pointer, bytes.len() as u64, align, Intent::Write)?;
        for (offset, byte) in range.zip(bytes) {
            let narrow = |word: &Word| word.as_narrow().unwrap_or(0) as u8;
            let (undefined, tag) = match (byte.poison.blame, byte.bits.origin()) {
                (Some(origin), _) => (0xff, origin.number() << 1 | 1),
                (None, Some(origin)) => (narrow(&byte.bits.mask()), origin.number() << 1),
                (None, None) => (0, object_in(&byte.object().word).0),
            };
            if tag != 0 {
                self.give_tags(slot)?;
            }
            let object = &mut self.objects[slot];
            (object.bytes[offset], object.undefined[offset]) = (narrow(&byte.bits.word), undefined);
            if let Some(place) = object.tags.get_mut(offset) {
                *place = tag;
            }
        }
        Ok(())
    }

    /// One byte as the library reads it, with what is wrong with it.
    pub(in crate::execute) fn read_byte(
        &mut self,
        pointer: Pointer,
        origins: &mut Origins,
        at: Location,
    ) -> Result<(u8, Option<Flaw>)> {
        let Extent { slot, range } = self.extent(pointer, 1, 1, Intent::Read)?;
        Ok((self.objects[slot].bytes[range.start], self.flaw_at(slot, range.start, origins, at)))
    }

    /// The values of some bytes, be they defined or not.
    pub(in crate::execute) fn read_raw(&mut self, pointer: Pointer, size: u64) -> Result<&[u8]> {
        if size == 0 {
            return Ok(&[]);
        }
        let Extent { slot, range } = self.extent(pointer, size, 1, Intent::Read)?;
        Ok(&self.objects[slot].bytes[range])
    }

    /// The defined bytes from a pointer on, up to the first that is not or the end of the object.
    pub fn defined_bytes(&self, pointer: Pointer, most: usize) -> &[u8] {
        let Ok(info) = self.check(pointer, 0, 1, Intent::Read) else { return &[] };
        let (object, start) =
            (&self.objects[info.id.slot()], (pointer.address - info.address) as usize);
        let count =
            object.undefined[start..].iter().take(most).take_while(|mask| **mask == 0).count();
        &object.bytes[start..start + count]
    }

    pub fn write_raw(&mut self, pointer: Pointer, bytes: &[u8]) -> Result<()> {
        self.overwrite(pointer, bytes.len() as u64, |place| place.copy_from_slice(bytes))
    }

    pub(in crate::execute) fn fill(&mut self, pointer: Pointer, size: u64, byte: u8) -> Result<()> {
        self.overwrite(pointer, size, |place| place.fill(byte))
    }

    fn overwrite(
        &mut self,
        pointer: Pointer,
        size: u64,
        write: impl FnOnce(&mut [u8]),
    ) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        let Extent { slot, range } = self.extent(pointer, size, 1, Intent::Write)?;
        let object = &mut self.objects[slot];
        write(&mut object.bytes[range.clone()]);
        object.undefined[range.clone()].fill(0);
        object.clear_tags(range);
        Ok(())
    }

    /// Makes some bytes poison, or `undef`.
    pub(in crate::execute) fn spoil(
        &mut self,
        pointer: Pointer,
        size: u64,
        flaw: Flaw,
    ) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        let Extent { slot, range } = self.extent(pointer, size, 1, Intent::Write)?;
        self.give_tags(slot)?;
        let object = &mut self.objects[slot];
        object.undefined[range.clone()].fill(0xff);
        object.tags[range].fill(flaw.origin.number() << 1 | u32::from(flaw.is_poison));
        Ok(())
    }

    /// Copies bytes with all that is known of them. The two ranges may overlap.
    pub(in crate::execute) fn copy(&mut self, to: Pointer, from: Pointer, size: u64) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        let source = self.extent(from, size, 1, Intent::Read)?;
        let target = self.extent(to, size, 1, Intent::Write)?;
        let tags = self.objects[source.slot].tags.get(source.range.clone());
        let has_tags = tags.is_some_and(|tags| tags.iter().any(|tag| *tag != 0));
        if has_tags {
            self.give_tags(target.slot)?;
        }
        let Ok([from, to]) = self.objects.get_disjoint_mut([source.slot, target.slot]) else {
            let object = &mut self.objects[target.slot];
            object.bytes.copy_within(source.range.clone(), target.range.start);
            object.undefined.copy_within(source.range.clone(), target.range.start);
            if !object.tags.is_empty() {
                object.tags.copy_within(source.range, target.range.start);
            }
            return Ok(());
        };
        to.bytes[target.range.clone()].copy_from_slice(&from.bytes[source.range.clone()]);
        to.undefined[target.range.clone()].copy_from_slice(&from.undefined[source.range.clone()]);
        if has_tags {
            to.tags[target.range].copy_from_slice(&from.tags[source.range]);
        } else {
            to.clear_tags(target.range);
        }
        Ok(())
    }

    /// As `copy`, for ranges that must be the same or apart.
    pub(in crate::execute) fn copy_apart(
        &mut self,
        to: Pointer,
        from: Pointer,
        size: u64,
    ) -> Result<()> {
        self.copy(to, from, size)?;
        if (1..size).contains(&to.address.abs_diff(from.address)) {
            return Err(Fault::OverlappingCopy.into());
        }
        Ok(())
    }
}
