//! Objects, the separate allocations that memory is made of, and pointers to them.

use crate::ir::{InstId, ItemId, Type};
use crate::source::Name;

/// An instruction of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub function: ItemId,
    pub instruction: InstId,
}

/// A slot of the memory in the low 24 bits, and how often that slot has been reused in the high 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub(super) u32);

impl ObjectId {
    /// What null and every value that is no pointer are based on.
    pub const NONE: ObjectId = ObjectId(0);
    /// Made from an integer at which no exposed object was. Each access looks for one again.
    pub const ANY: ObjectId = ObjectId(1);

    const SLOT_BITS: u32 = 24;

    #[inline(always)]
    pub(super) fn slot(self) -> usize {
        (self.0 & ((1 << ObjectId::SLOT_BITS) - 1)) as usize
    }

    /// The next object in the same slot.
    #[inline]
    pub(super) fn successor(self) -> ObjectId {
        ObjectId(self.0.wrapping_add(1 << ObjectId::SLOT_BITS))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub address: u64,
    pub object: ObjectId,
}

impl Pointer {
    pub const NULL: Pointer = Pointer { address: 0, object: ObjectId::NONE };

    pub fn is_null(self) -> bool {
        self.address == 0
    }

    pub fn plus(self, bytes: u64) -> Pointer {
        Pointer { address: self.address.wrapping_add(bytes), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    Global(Name),
    /// A variable that the module only declares. Neither its size nor its bytes are known.
    External(Name),
    Function(Name),
    /// An `alloca`, or a call's copy of its `byval` or variadic arguments.
    Stack(Location),
    Heap(Location, Allocator),
    /// Something of the C library's, such as `argv` or a stream.
    Runtime,
}

/// A family of functions that allocate and free. None frees what another has allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Allocator {
    Malloc,
    New,
    NewArray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Live,
    /// Before its `llvm.lifetime.start`, or after this `llvm.lifetime.end`.
    Dormant(Option<Location>),
    /// This instruction freed it, or left its function.
    Freed(Location),
}

/// All but the contents of an object.
#[derive(Clone, Copy, Debug)]
pub struct ObjectInfo {
    pub id: ObjectId,
    pub kind: ObjectKind,
    pub address: u64,
    pub size: u64,
    pub align: u64,
    pub life: Life,
    /// What it was allocated as, if it has a type.
    pub ty: Option<Type>,
    /// The `Memory::time` at which it was made.
    pub birth: u64,
}
