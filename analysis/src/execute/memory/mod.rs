//! Memory: separate objects, each byte of which knows what is `undef` in it and what it points to.
//!
//! Addresses are repeatable. An object is aligned as it was asked to be and no better, so an access
//! that claims more is caught in every run. A freed object is remembered for a while, to say who
//! freed it. Then its slot is reused under another `ObjectId`.

mod access;
mod plain;
mod restriction;

use std::collections::{BTreeMap, VecDeque};

pub(super) use self::plain::plain_size;
use super::object::{Allocator, Life, Location, ObjectId, ObjectInfo, ObjectKind, Pointer};
use super::stop::{BadAccess, Fault, Intent, Limit, Problem, Result};
use crate::ir::{DataLayout, Type};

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
    is_constant: bool,
    /// Whether it is live and not constant.
    is_writable: bool,
    is_exposed: bool,
    /// See `restriction`.
    permit: u64,
    bytes: Vec<u8>,
    /// The bits of each byte that are `undef`. A poison byte has all.
    undefined: Vec<u8>,
    /// Empty until some byte has a tag.
    tags: Vec<Tag>,
}

/// See `restriction`.
#[derive(Clone, Copy, Default)]
struct Restriction {
    least_permit: u64,
    /// What is wrong with a write to an object whose permit is older.
    problem: Option<Problem>,
    /// How many of `Memory::renewed` are this call's or its callers'.
    renewed: usize,
}

/// One access, for a host that watches.
#[derive(Clone, Copy)]
pub struct Touch {
    pub object: ObjectInfo,
    pub address: u64,
    pub size: u64,
    pub is_write: bool,
}

pub struct Memory {
    objects: Vec<Object>,
    freed_of_stack: VecDeque<usize>,
    freed_of_heap: VecDeque<usize>,
    /// The objects that `inttoptr` may reach, by their address.
    exposed: BTreeMap<u64, ObjectId>,
    next_address: u64,
    planned: Vec<(ObjectKind, u64)>,
    last_address: u64,
    is_big_endian: bool,
    time: u64,
    used: u64,
    restriction: Restriction,
    outer_restrictions: Vec<Restriction>,
    /// The objects whose permits the calls under way have renewed, with the permits that they had.
    renewed: Vec<(ObjectId, u64)>,
    /// What the host has not been told yet. `None` if nobody watches.
    pub(super) news: Option<News>,
}

#[derive(Default)]
pub(super) struct News {
    pub touches: Vec<Touch>,
    pub freed: Vec<ObjectInfo>,
}

impl Object {
    fn vacant(id: ObjectId) -> Object {
        let (kind, life) = (ObjectKind::Runtime, Life::Live);
        Object {
            info: ObjectInfo { id, kind, address: 0, size: 0, align: 1, life, ty: None, birth: 0 },
            is_writable: false,
            is_constant: false,
            is_exposed: false,
            permit: 0,
            bytes: Vec::new(),
            undefined: Vec::new(),
            tags: Vec::new(),
        }
    }

    /// What its buffers cost beyond `SLOT_COST`.
    #[inline]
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
            planned: Vec::new(),
            next_address: 1 << (width / 2).min(16),
            last_address: u64::MAX >> (64 - width).max(1),
            is_big_endian: layout.big_endian,
            time: 0,
            used: 0,
            restriction: Restriction::default(),
            outer_restrictions: Vec::new(),
            renewed: Vec::new(),
            news: is_watched.then(News::default),
        }
    }

    pub(super) fn is_watched(&self) -> bool {
        self.news.is_some()
    }

    /// Greater than the `birth` of every object so far, and at most that of any later one.
    pub fn time(&self) -> u64 {
        self.time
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
        let ObjectInfo { id, address: old_address, size: old_size, align: old_align, .. } =
            self.objects[slot].info;
        // A narrow address space would soon run out if no address were used twice.
        let is_reused = self.last_address <= u32::MAX.into()
            && old_address != 0
            && (old_size, old_align) == (size, align);
        let address = match self.planned_address(kind) {
            Some(planned) => planned,
            None if is_reused => old_address,
            None => self.take_addresses(size, align)?,
        };
        let object = &mut self.objects[slot];
        if std::mem::take(&mut object.is_exposed) {
            self.exposed.remove(&old_address);
        }
        let (life, birth) = (Life::Live, self.time);
        object.info = ObjectInfo { id, kind, address, size, align, life, ty, birth };
        (object.is_writable, object.is_constant, object.permit) = (true, false, birth);
        if size > LARGEST_SMALL {
            // Zeros that are asked for in this way take no memory until they are written.
            (object.bytes, object.undefined) = (vec![0; size as usize], vec![0xff; size as usize]);
        } else {
            object.bytes.resize(size as usize, 0);
            object.undefined.resize(size as usize, 0xff);
        }
        self.time += 1;
        Ok(Pointer { address, object: id })
    }

    /// Fixes the address of an object to come: the next of its kind, or the next that has none yet.
    pub(super) fn plan(&mut self, kind: ObjectKind, address: u64, is_next: bool) {
        self.planned.insert(if is_next { 0 } else { self.planned.len() }, (kind, address));
    }

    #[inline]
    fn planned_address(&mut self, kind: ObjectKind) -> Option<u64> {
        let index = self.planned.iter().position(|(planned, _)| *planned == kind)?;
        Some(self.planned.remove(index).1)
    }

    #[inline]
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
    #[inline]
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
        (object.info.life, object.is_writable) = (Life::Freed(at), false);
        if object.info.size > LARGEST_SMALL {
            (object.bytes, object.undefined, object.tags) = Default::default();
        }
        object.bytes.clear();
        object.undefined.clear();
        object.tags.clear();
        match object.info.kind {
            ObjectKind::Stack(_) => self.freed_of_stack.push_back(id.slot()),
            _ => {
                self.freed_of_heap.push_back(id.slot());
                if let Some(news) = &mut self.news {
                    news.freed.push(object.info);
                }
            }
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
            object.is_writable = life == Life::Live;
        }
    }

    pub(super) fn make_constant(&mut self, id: ObjectId) {
        let object = &mut self.objects[id.slot()];
        (object.is_constant, object.is_writable) = (true, false);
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

    /// Whether `inttoptr` may reach an object.
    pub fn is_exposed(&self, id: ObjectId) -> bool {
        self.object(id).is_some_and(|object| object.is_exposed)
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
    #[inline(always)]
    pub(super) fn is_in_bounds(&self, id: ObjectId, address: u64) -> bool {
        match self.object(id) {
            Some(Object { info, .. }) => {
                address.wrapping_sub(info.address) <= info.size
                    || matches!(info.kind, ObjectKind::External(_) | ObjectKind::Function(_))
            }
            None => id != ObjectId::NONE || address == 0,
        }
    }
}
