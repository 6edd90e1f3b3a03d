//! The arguments of `memory(...)` and `captures(...)`, as lattices.

use std::fmt;
use std::ops::{BitAnd, BitOr};

use bitflags::bitflags;
use itertools::Itertools;
use strum::{Display, EnumIter, EnumString, IntoEnumIterator};

use crate::source::Releases;

bitflags! {
    /// What may be done to some memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ModRef: u8 {
        const READ = 1;
        const WRITE = 2;
    }
}

impl ModRef {
    pub const WORDS: [&str; 4] = ["none", "read", "write", "readwrite"];

    pub fn from_word(word: &str) -> Option<ModRef> {
        let index = ModRef::WORDS.iter().position(|known| *known == word)?;
        ModRef::from_bits(index as u8)
    }
}

impl fmt::Display for ModRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ModRef::WORDS[usize::from(self.bits())])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum MemoryLocation {
    ArgMem,
    InaccessibleMem,
    ErrnoMem,
    #[strum(serialize = "target_mem0")]
    TargetMem0,
    #[strum(serialize = "target_mem1")]
    TargetMem1,
    /// Everything else. It has no word: it is the default of a `memory` attribute.
    #[strum(serialize = "other memory")]
    Other,
}

impl MemoryLocation {
    /// The releases in which `memory` can name it.
    pub fn releases(self) -> Releases {
        match self {
            MemoryLocation::ArgMem | MemoryLocation::InaccessibleMem | MemoryLocation::Other => {
                Releases::ALL
            }
            MemoryLocation::ErrnoMem => Releases::since(21),
            MemoryLocation::TargetMem0 | MemoryLocation::TargetMem1 => Releases::since(22),
        }
    }
}

/// A `ModRef` for each location.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    pub const NONE: MemoryEffects = MemoryEffects(0);
    pub const ANY: MemoryEffects = MemoryEffects::everywhere(ModRef::all());

    pub const fn everywhere(access: ModRef) -> MemoryEffects {
        MemoryEffects(0b01_01_01_01_01_01 * access.bits() as u16)
    }

    pub fn only(location: MemoryLocation, access: ModRef) -> MemoryEffects {
        MemoryEffects::NONE.with(location, access)
    }

    pub fn with(self, location: MemoryLocation, access: ModRef) -> MemoryEffects {
        let shift = 2 * location as u16;
        MemoryEffects(self.0 & !(0b11 << shift) | u16::from(access.bits()) << shift)
    }

    pub fn at(self, location: MemoryLocation) -> ModRef {
        ModRef::from_bits_truncate((self.0 >> (2 * location as u16)) as u8)
    }

    /// What may be done to any location.
    pub fn access(self) -> ModRef {
        MemoryLocation::iter().map(|location| self.at(location)).collect()
    }
}

impl BitOr for MemoryEffects {
    type Output = MemoryEffects;

    fn bitor(self, other: MemoryEffects) -> MemoryEffects {
        MemoryEffects(self.0 | other.0)
    }
}

impl BitAnd for MemoryEffects {
    type Output = MemoryEffects;

    fn bitand(self, other: MemoryEffects) -> MemoryEffects {
        MemoryEffects(self.0 & other.0)
    }
}

/// The whole attribute, as LLVM prints it.
impl fmt::Display for MemoryEffects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let default = self.at(MemoryLocation::Other);
        let shows_default = !default.is_empty() || *self == MemoryEffects::NONE;
        let exceptions = MemoryLocation::iter()
            .filter(|location| self.at(*location) != default)
            .map(|location| format!("{location}: {}", self.at(location)));
        let parts = shows_default.then(|| default.to_string()).into_iter().chain(exceptions);
        write!(f, "memory({})", parts.format(", "))
    }
}

bitflags! {
    /// The parts of a pointer that may be captured. Each larger part includes its smaller one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Captured: u8 {
        const ADDRESS_IS_NULL = 0b0001;
        const ADDRESS = 0b0011;
        const READ_PROVENANCE = 0b0100;
        const PROVENANCE = 0b1100;
    }
}

impl Captured {
    pub const WORDS: [(&str, Captured); 5] = [
        ("address", Captured::ADDRESS),
        ("address_is_null", Captured::ADDRESS_IS_NULL),
        ("provenance", Captured::PROVENANCE),
        ("read_provenance", Captured::READ_PROVENANCE),
        ("none", Captured::empty()),
    ];
}

impl fmt::Display for Captured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut left = *self;
        let words = Captured::WORDS.into_iter().filter(|&(_, part)| {
            let shown = left.contains(part) && part.is_empty() == self.is_empty();
            if shown {
                left.remove(part);
            }
            shown
        });
        write!(f, "{}", words.map(|(word, _)| word).format(", "))
    }
}

/// What a callee may capture of a pointer: by returning it, and in any other way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Captures {
    pub other: Captured,
    pub result: Captured,
}

impl Captures {
    pub const NONE: Captures = Captures { other: Captured::empty(), result: Captured::empty() };
    pub const ALL: Captures = Captures { other: Captured::all(), result: Captured::all() };
}

impl BitAnd for Captures {
    type Output = Captures;

    fn bitand(self, other: Captures) -> Captures {
        Captures { other: self.other & other.other, result: self.result & other.result }
    }
}

/// The whole attribute, as LLVM prints it.
impl fmt::Display for Captures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Captures { other, result } if other == result => write!(f, "captures({other})"),
            Captures { other, result } if other.is_empty() => write!(f, "captures(ret: {result})"),
            Captures { other, result } => write!(f, "captures({other}, ret: {result})"),
        }
    }
}
