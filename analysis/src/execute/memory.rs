//! Memory: separate objects, each byte of which knows what is `undef` in it and what it points to.
//!
//! Addresses are repeatable. An object is aligned as it was asked to be and no better, so an access
//! that claims more is caught in every run. A freed object is remembered for a while, to say who
//! freed it. Then its slot is reused under another `ObjectId`.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::object::{Allocator, Life, Location, ObjectId, ObjectInfo, ObjectKind, Pointer};
use super::origin::{Flaw, Origin, OriginId, Origins};
use super::stop::{BadAccess, Fault, Intent, Limit, Missing, Problem, Result};
use super::tracked::{Tracked, Truth};
use super::value::{object_in, object_word};
use crate::ir::{DataLayout, Type};
use crate::semantics::{Scalar, Word};

/// How much of the host's memory a run may take, for its objects and its calls.
pub const MOST_BYTES: u64 = 1 << 30;

/// How many freed objects are remembered.
const REMEMBERED_OF_STACK: usize = 1 << 9;
const REMEMBERED_OF_HEAP: usize = 1 << 16;

/// What a slot costs with the buffers of a small object, which it keeps for the next one.
const SLOT_COST: u64 = 512;
const LARGEST_SMALL: u64 = 64;

/// For a defined byte, the object that it is part of a pointer to. For any other, twice its origin
/// plus one if it is poison. Zero is a plain byte, or one that was never written.
type Tag = u32;

struct Object {
    info: ObjectInfo,
    /// How many bytes may be read: all of them while it lives, and else none.
    readable: u64,
    is_constant: bool,
    is_exposed: bool,
    /// How many objects were made before it.
    birth: u64,
    bytes: Vec<u8>,
    /// The bits of each byte that are `undef`. A poison byte has all.
    undefined: Vec<u8>,
    /// Empty until some byte has a tag.
    tags: Vec<Tag>,
}

/// One access, for a host that watches.
#[derive(Clone, Copy)]
pub struct Touch {
    pub object: ObjectInfo,
    pub address: u64,
    pub size: u64,
    pub is_write: bool,
}

/// While a call runs that may not write: the call, and the `birth` of the first object that it made.
#[derive(Clone, Copy, Default)]
pub(super) struct ReadOnly {
    call: Option<Location>,
    before: u64,
}

pub struct Memory {
    objects: Vec<Object>,
    freed_of_stack: VecDeque<usize>,
    freed_of_heap: VecDeque<usize>,
    /// The objects that `inttoptr` may reach, by their address.
    exposed: BTreeMap<u64, ObjectId>,
    next_address: u64,
    last_address: u64,
    is_big_endian: bool,
    births: u64,
    used: u64,
    pub(super) read_only: ReadOnly,
    /// `None` if nobody watches.
    pub(super) touches: Option<Vec<Touch>>,
}

/// Some bytes of an object that may be accessed.
#[derive(Clone)]
struct Extent {
    slot: usize,
    range: Range<usize>,
}

impl Object {
    fn vacant(id: ObjectId) -> Object {
        let (kind, life) = (ObjectKind::Runtime, Life::Live);
        Object {
            info: ObjectInfo { id, kind, address: 0, size: 0, align: 1, life, ty: None },
            readable: 0,
            is_constant: false,
            is_exposed: false,
            birth: 0,
            bytes: Vec::new(),
            undefined: Vec::new(),
            tags: Vec::new(),
        }
    }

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

    fn tag(&self, offset: usize) -> Tag {
        self.tags.get(offset).copied().unwrap_or(0)
    }

    fn clear_tags(&mut self, range: Range<usize>) {
        if let Some(tags) = self.tags.get_mut(range) {
            tags.fill(0);
        }
    }

    /// What its buffers cost beyond `SLOT_COST`.
    fn cost(&self) -> u64 {
        let bytes = 2 * self.bytes.len() + size_of::<Tag>() * self.tags.len();
        if self.info.size <= LARGEST_SMALL { 0 } else { bytes as u64 }
    }
}

impl Memory {
    pub(super) fn new(layout: &DataLayout, is_watched: bool) -> Memory {
        let spaces = [0, layout.alloca_address_space, layout.global_address_space];
        let width =
            spaces.map(|space| layout.pointer(space).index_bits).into_iter().fold(64, u32::min);
        Memory {
            objects: vec![Object::vacant(ObjectId::NONE), Object::vacant(ObjectId::ANY)],
            freed_of_stack: VecDeque::new(),
            freed_of_heap: VecDeque::new(),
            exposed: BTreeMap::new(),
            next_address: 1 << (width / 2).min(16),
            last_address: u64::MAX >> (64 - width).max(1),
            is_big_endian: layout.big_endian,
            births: 0,
            used: 0,
            read_only: ReadOnly::default(),
            touches: is_watched.then(Vec::new),
        }
    }

    /// Counts some of the host's memory against `MOST_BYTES`. A report names `asked` bytes.
    #[inline]
    pub(super) fn charge(&mut self, bytes: u64, asked: u64) -> Result<()> {
        match self.used.saturating_add(bytes) {
            used @ ..=MOST_BYTES => self.used = used,
            _ => return Err(Limit::Memory(asked).into()),
        }
        Ok(())
    }

    #[inline]
    pub(super) fn refund(&mut self, bytes: u64) {
        self.used -= bytes;
    }

    /// A new object, all of whose bytes are `undef`. The alignment is a power of two.
    pub fn allocate(
        &mut self,
        kind: ObjectKind,
        size: u64,
        align: u64,
        ty: Option<Type>,
    ) -> Result<Pointer> {
        if size > LARGEST_SMALL {
            self.charge(size.saturating_mul(2), size)?;
        }
        let slot = self.take_slot(kind, size)?;
        let old = self.objects[slot].info;
        // A narrow address space would soon run out if no address were used twice.
        let is_reused = self.last_address <= u32::MAX.into()
            && old.address != 0
            && (old.size, old.align) == (size, align);
        let address = if is_reused { old.address } else { self.take_addresses(size, align)? };
        let object = &mut self.objects[slot];
        if std::mem::take(&mut object.is_exposed) {
            self.exposed.remove(&old.address);
        }
        object.info = ObjectInfo { id: old.id, kind, address, size, align, life: Life::Live, ty };
        (object.readable, object.is_constant, object.birth) = (size, false, self.births);
        object.bytes.resize(size as usize, 0);
        object.undefined.resize(size as usize, 0xff);
        self.births += 1;
        Ok(Pointer { address, object: old.id })
    }

    fn take_slot(&mut self, kind: ObjectKind, size: u64) -> Result<usize> {
        let (freed, remembered) = match kind {
            ObjectKind::Stack(_) => (&mut self.freed_of_stack, REMEMBERED_OF_STACK),
            _ => (&mut self.freed_of_heap, REMEMBERED_OF_HEAP),
        };
        if freed.len() > remembered
            && let Some(slot) = freed.pop_front()
        {
            let info = &mut self.objects[slot].info;
            info.id = info.id.successor();
            return Ok(slot);
        }
        self.charge(SLOT_COST, size)?;
        self.objects.push(Object::vacant(ObjectId(self.objects.len() as u32)));
        Ok(self.objects.len() - 1)
    }

    /// An odd multiple of `align`, with a gap after the object so that its end is in no other.
    fn take_addresses(&mut self, size: u64, align: u64) -> Result<u64> {
        let address = (self.next_address + align - 1) & !(align - 1) | align;
        self.next_address = address + size + 1;
        if self.next_address > self.last_address {
            return Err(Limit::Addresses.into());
        }
        Ok(address)
    }

    /// Ends an object for good.
    pub(super) fn release(&mut self, id: ObjectId, at: Location) {
        let object = &mut self.objects[id.slot()];
        self.used -= object.cost();
        (object.info.life, object.readable) = (Life::Freed(at), 0);
        if object.info.size > LARGEST_SMALL {
            (object.bytes, object.undefined, object.tags) = Default::default();
        }
        object.bytes.clear();
        object.undefined.clear();
        object.tags.clear();
        match object.info.kind {
            ObjectKind::Stack(_) => self.freed_of_stack.push_back(id.slot()),
            _ => self.freed_of_heap.push_back(id.slot()),
        }
    }

    /// The object that an allocator would free through a pointer.
    pub(super) fn allocation(&self, pointer: Pointer, by: Allocator) -> Result<ObjectInfo> {
        let object = self.info(pointer);
        let problem = match object {
            None => self.why_no_object(pointer),
            Some(info) => match (info.kind, info.life) {
                (ObjectKind::Heap(..), Life::Freed(_)) => Problem::Dead,
                (ObjectKind::Heap(_, own), _) if own == by && info.address == pointer.address => {
                    return Ok(info);
                }
                _ => Problem::NotAllocated(by),
            },
        };
        let (intent, address) = (Intent::Free, pointer.address);
        Err(Fault::Access(BadAccess { intent, address, size: 0, problem, object }).into())
    }

    /// Starts or ends the lifetime of a stack object. The bytes of any object become `undef`.
    pub(super) fn set_life(&mut self, pointer: Pointer, life: Life) {
        let Some(info) = self.info(pointer) else { return };
        if matches!(info.life, Life::Freed(_)) || info.address != pointer.address {
            return;
        }
        let object = &mut self.objects[info.id.slot()];
        object.undefined.fill(0xff);
        object.tags.fill(0);
        if let ObjectKind::Stack(_) = info.kind {
            object.info.life = life;
            object.readable = if life == Life::Live { info.size } else { 0 };
        }
    }

    pub(super) fn make_constant(&mut self, id: ObjectId) {
        self.objects[id.slot()].is_constant = true;
    }

    /// From now on, no object that exists may be written.
    pub(super) fn forbid_writes(&mut self, call: Location) {
        self.read_only = ReadOnly { call: Some(call), before: self.births };
    }

    #[inline(always)]
    fn object(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(id.slot()).filter(|object| object.info.id == id && id.slot() > 1)
    }

    /// The object that a pointer is based on, unless it has none or that is forgotten.
    pub fn info(&self, pointer: Pointer) -> Option<ObjectInfo> {
        let is_open = pointer.object == ObjectId::ANY;
        let id = if is_open { self.exposed_at(pointer.address) } else { pointer.object };
        self.object(id).map(|object| object.info)
    }

    fn why_no_object(&self, pointer: Pointer) -> Problem {
        if pointer.object.slot() > 1 { Problem::Forgotten } else { Problem::NoObject }
    }

    pub(super) fn expose(&mut self, id: ObjectId) {
        if let Some(object) = self.object(id).filter(|object| !object.is_exposed) {
            self.exposed.insert(object.info.address, id);
            self.objects[id.slot()].is_exposed = true;
        }
    }

    /// What a pointer that is made from an address is based on.
    pub(super) fn exposed_at(&self, address: u64) -> ObjectId {
        match self.exposed.range(..=address).next_back() {
            Some((_, &id))
                if address - self.objects[id.slot()].info.address
                    <= self.objects[id.slot()].info.size =>
            {
                id
            }
            _ if address == 0 => ObjectId::NONE,
            _ => ObjectId::ANY,
        }
    }

    /// Whether an address is in an object or just past it. What is not known counts as inside.
    #[inline]
    pub(super) fn is_in_bounds(&self, id: ObjectId, address: u64) -> bool {
        match self.object(id) {
            Some(Object { info, .. }) => {
                address.wrapping_sub(info.address) <= info.size
                    || matches!(info.kind, ObjectKind::External(_) | ObjectKind::Function(_))
            }
            None => id != ObjectId::NONE || address == 0,
        }
    }

    /// Loads a scalar of 1, 2, 4 or 8 bytes, if nothing is unusual about it.
    #[inline(always)]
    pub(super) fn load_plain(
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
    pub(super) fn store_plain(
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

    /// Checks an access. A stack object outside its lifetime may be read, and gives poison.
    pub(super) fn check(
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
            (.., Intent::Write) if object.birth < self.read_only.before => {
                match self.read_only.call {
                    Some(call) => Problem::ReadOnlyCall(call),
                    None => return Ok(info),
                }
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
        if let Some(touches) = &mut self.touches {
            let is_write = intent == Intent::Write;
            touches.push(Touch { object, address: pointer.address, size, is_write });
        }
        let start = (pointer.address - object.address) as usize;
        Ok(Extent { slot: object.id.slot(), range: start..start + size as usize })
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

    pub(super) fn read(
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

    pub(super) fn write(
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
    pub(super) fn read_byte(
        &mut self,
        pointer: Pointer,
        origins: &mut Origins,
        at: Location,
    ) -> Result<(u8, Option<Flaw>)> {
        let Extent { slot, range } = self.extent(pointer, 1, 1, Intent::Read)?;
        Ok((self.objects[slot].bytes[range.start], self.flaw_at(slot, range.start, origins, at)))
    }

    /// The values of some bytes, be they defined or not.
    pub(super) fn read_raw(&mut self, pointer: Pointer, size: u64) -> Result<&[u8]> {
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

    pub(super) fn fill(&mut self, pointer: Pointer, size: u64, byte: u8) -> Result<()> {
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
    pub(super) fn spoil(&mut self, pointer: Pointer, size: u64, flaw: Flaw) -> Result<()> {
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
    pub(super) fn copy(&mut self, to: Pointer, from: Pointer, size: u64) -> Result<()> {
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
    pub(super) fn copy_apart(&mut self, to: Pointer, from: Pointer, size: u64) -> Result<()> {
        self.copy(to, from, size)?;
        if (1..size).contains(&to.address.abs_diff(from.address)) {
            return Err(Fault::OverlappingCopy.into());
        }
        Ok(())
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
