//! Where poison and `undef` came from. A value holds only a handle, since most never matter.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

use super::object::{Location, ObjectKind};
use crate::ir::{Attr, Type};
use crate::semantics::{PoisonCause, Word};

/// So many origins keep the operands that made them. Later ones are told apart by place alone.
const MOST_WITH_OPERANDS: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OriginId(NonZeroU32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The instruction has `undef` or `poison` in an operand, or leaves padding undefined.
    Written(Location),
    /// A global's initialiser has it.
    Initializer,
    Operation(Location, PoisonCause),
    /// The value broke this attribute, or the metadata of the same name.
    Promise(Location, Attr),
    /// The instruction read bytes of an object that nothing had written.
    Uninitialized(Location, ObjectKind),
    /// The instruction read a stack object outside its lifetime, which this marker had ended.
    Dormant(Location, ObjectKind, Option<Location>),
}

/// What is wrong with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flaw {
    /// If not, some of its bits are `undef`.
    pub is_poison: bool,
    pub origin: OriginId,
}

#[derive(Default)]
pub struct Origins {
    all: Vec<Origin>,
    by_place: FxHashMap<Origin, OriginId>,
    operands: FxHashMap<OriginId, Vec<(Type, Word)>>,
}

impl OriginId {
    pub(super) fn number(self) -> u32 {
        self.0.get()
    }

    pub(super) fn from_number(number: u32) -> Option<OriginId> {
        NonZeroU32::new(number).map(OriginId)
    }
}

impl Origins {
    pub(super) fn intern(&mut self, origin: Origin) -> OriginId {
        if let Some(&known) = self.by_place.get(&origin) {
            return known;
        }
        let id = self.push(origin);
        self.by_place.insert(origin, id);
        id
    }

    pub(super) fn with_operands(
        &mut self,
        origin: Origin,
        operands: impl FnOnce() -> Vec<(Type, Word)>,
    ) -> OriginId {
        if self.operands.len() == MOST_WITH_OPERANDS {
            return self.intern(origin);
        }
        let id = self.push(origin);
        self.operands.insert(id, operands());
        id
    }

    fn push(&mut self, origin: Origin) -> OriginId {
        self.all.push(origin);
        OriginId(NonZeroU32::MIN.saturating_add(self.all.len() as u32 - 1))
    }

    pub fn get(&self, id: OriginId) -> Origin {
        self.all[id.number() as usize - 1]
    }

    /// The operands of the instruction at the time when it made the poison, if they were kept.
    pub fn operands(&self, id: OriginId) -> &[(Type, Word)] {
        self.operands.get(&id).map_or(&[], Vec::as_slice)
    }
}
