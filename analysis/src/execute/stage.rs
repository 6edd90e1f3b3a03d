//! What a host may do to a run: make objects and values, as a caller or an unknown callee would.

use rustc_hash::FxHashMap;

use super::memory::Memory;
use super::object::{Allocator, Location, ObjectId, ObjectKind, Pointer};
use super::origin::{Origin, Origins};
use super::tracked::{Tracked, Truth};
use super::value::object_word;
use crate::semantics::{Scalar, Word};
use crate::source::Name;

pub struct Stage<'a> {
    pub(super) memory: &'a mut Memory,
    pub(super) origins: &'a mut Origins,
    pub(super) globals: &'a FxHashMap<Name, Pointer>,
    pub(super) at: Location,
}

impl Stage<'_> {
    /// The call that the host is asked about.
    pub fn place(&self) -> Location {
        self.at
    }

    pub fn global(&self, name: Name) -> Option<Pointer> {
        self.globals.get(&name).copied()
    }

    /// A new object at a given address.
    pub fn create(&mut self, address: u64, size: u64, is_on_heap: bool) -> Option<Pointer> {
        let kind = match is_on_heap {
            true => ObjectKind::Heap(self.at, Allocator::Malloc),
            false => ObjectKind::Runtime,
        };
        self.memory.plan(kind, address, true);
        self.memory.allocate(kind, size, 1, None).ok()
    }

    pub fn clear(&mut self, start: Pointer, size: u64) -> Option<()> {
        self.memory.fill(start, size, 0).ok()
    }

    pub fn write(&mut self, pointer: Pointer, byte: Scalar<Tracked>) -> Option<()> {
        self.memory.write(pointer, 1, &[byte]).ok()
    }

    pub fn make_constant(&mut self, object: ObjectId) {
        self.memory.make_constant(object);
    }

    pub fn free(&mut self, object: ObjectId) {
        self.memory.release(object, self.at);
    }

    pub fn pointer(&self, address: Word, object: ObjectId) -> Scalar<Tracked> {
        Scalar { provenance: Some(object_word(object).into()), ..Scalar::new(address.into()) }
    }

    pub fn poison(&mut self, width: u32) -> Scalar<Tracked> {
        let poison = Truth::poison(self.origins.intern(Origin::Initializer));
        Scalar { poison, ..Scalar::poison(width) }
    }

    pub fn undef(&mut self, width: u32) -> Scalar<Tracked> {
        let origin = self.origins.intern(Origin::Initializer);
        Scalar::new(Tracked::wholly(Word::from_i64(width, 0), Some(origin)))
    }
}
