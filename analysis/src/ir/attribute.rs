//! Attributes as they are written, and the set that they add up to at one position.

use std::fmt;

use dashu_int::IBig;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{
    Attr, Captures, DenormalEnvironment, DenormalMode, MemoryEffects, MemoryLocation, ModRef, Type,
    signed,
};
use crate::source::{Atom, Span};

/// The attributes that change how a value is passed, so that caller and callee must agree on them.
pub const ABI_ATTRIBUTES: [Attr; 13] = [
    Attr::ZeroExt,
    Attr::SignExt,
    Attr::InReg,
    Attr::ByVal,
    Attr::ByRef,
    Attr::Sret,
    Attr::InAlloca,
    Attr::Preallocated,
    Attr::Nest,
    Attr::AlignStack,
    Attr::SwiftSelf,
    Attr::SwiftAsync,
    Attr::SwiftError,
];

/// The attributes written at one position, in text order.
pub type Attributes = Box<[Attribute]>;

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub kind: AttributeKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttributeKind {
    Keyword(Attr, AttributeValue),
    /// `"key"` or `"key"="value"`.
    Text {
        key: Atom,
        value: Option<Atom>,
    },
    /// `#3`.
    Group(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttributeValue {
    None,
    /// An alignment, a number of bytes, or the mask of `nofpclass`.
    Integer(u64),
    Pair(u32, Option<u32>),
    Type(Type),
    Range(Box<RangeAttribute>),
    Ranges(Box<[(i64, i64)]>),
    Memory(MemoryEffects),
    Captures(Captures),
    Denormal(DenormalEnvironment),
    /// The string of `allockind`, or the word of `uwtable`.
    Word(Atom),
}

/// The values from `start` up to but not including `end`. Both are unsigned, and it may wrap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RangeAttribute {
    pub bits: u32,
    pub start: IBig,
    pub end: IBig,
}

impl Attribute {
    /// An attribute that stands in no file, such as an intrinsic's.
    pub fn implied(keyword: Attr, value: AttributeValue) -> Attribute {
        Attribute { kind: AttributeKind::Keyword(keyword, value), span: Span::default() }
    }

    pub fn keyword(&self) -> Option<Attr> {
        match self.kind {
            AttributeKind::Keyword(keyword, _) => Some(keyword),
            _ => None,
        }
    }

    /// Whether it is `memory`, or one of the words that say the same, and rules something out.
    pub fn limits_memory(&self) -> bool {
        AttributeSet::from(std::slice::from_ref(self)).memory() != MemoryEffects::ANY
    }
}

impl fmt::Display for AttributeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, value) = match self {
            AttributeKind::Group(number) => return write!(f, "#{number}"),
            AttributeKind::Text { key, value: None } => return write!(f, "\"{key}\""),
            AttributeKind::Text { key, value: Some(value) } => {
                return write!(f, "\"{key}\"=\"{value}\"");
            }
            AttributeKind::Keyword(word, value) => (*word, value),
        };
        match value {
            AttributeValue::None => write!(f, "{word}"),
            AttributeValue::Integer(bytes) if word == Attr::Align => write!(f, "align {bytes}"),
            AttributeValue::Integer(value) => write!(f, "{word}({value})"),
            AttributeValue::Pair(first, None) => write!(f, "{word}({first})"),
            AttributeValue::Pair(first, Some(second)) => write!(f, "{word}({first},{second})"),
            AttributeValue::Type(ty) => write!(f, "{word}({ty})"),
            AttributeValue::Range(range) => {
                let RangeAttribute { bits, start, end } = &**range;
                write!(f, "{word}(i{bits} {}, {})", signed(start, *bits), signed(end, *bits))
            }
            AttributeValue::Ranges(ranges) => {
                let ranges = ranges.iter().map(|(start, end)| format!("({start}, {end})"));
                write!(f, "{word}({})", ranges.format(", "))
            }
            AttributeValue::Memory(effects) => effects.fmt(f),
            AttributeValue::Captures(captures) => captures.fmt(f),
            AttributeValue::Denormal(environment) => environment.fmt(f),
            AttributeValue::Word(kind) if word == Attr::UwTable => write!(f, "{word}({kind})"),
            AttributeValue::Word(kinds) => write!(f, "{word}(\"{kinds}\")"),
        }
    }
}

/// All attributes of one position: those written there, those of its groups and, at a call, the
/// callee's. Earlier lists win where a keyword has two values.
#[derive(Clone, Debug, Default)]
pub struct AttributeSet<'a> {
    lists: SmallVec<[&'a [Attribute]; 4]>,
    has_missing_group: bool,
}

impl<'a> From<&'a [Attribute]> for AttributeSet<'a> {
    fn from(list: &'a [Attribute]) -> Self {
        let mut set = AttributeSet::default();
        set.add(list);
        set
    }
}

impl<'a> AttributeSet<'a> {
    pub fn add(&mut self, list: &'a [Attribute]) {
        if !list.is_empty() {
            self.lists.push(list);
        }
    }

    pub fn merge(&mut self, other: AttributeSet<'a>) {
        self.lists.extend(other.lists);
        self.has_missing_group |= other.has_missing_group;
    }

    pub(super) fn add_missing_group(&mut self) {
        self.has_missing_group = true;
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a Attribute> {
        self.lists.iter().copied().flatten()
    }

    fn values(&self, keyword: Attr) -> impl Iterator<Item = &'a AttributeValue> {
        self.iter().filter_map(move |attribute| match &attribute.kind {
            AttributeKind::Keyword(found, value) if *found == keyword => Some(value),
            _ => None,
        })
    }

    pub fn get(&self, keyword: Attr) -> Option<&'a AttributeValue> {
        self.values(keyword).next()
    }

    /// Whether the attribute is certainly there.
    pub fn has(&self, keyword: Attr) -> bool {
        self.get(keyword).is_some()
    }

    /// Whether the attribute is there, or could be in a group that the file lacks.
    pub fn may_have(&self, keyword: Attr) -> bool {
        self.has_missing_group || self.has(keyword)
    }

    pub fn is_complete(&self) -> bool {
        !self.has_missing_group
    }

    pub fn integer(&self, keyword: Attr) -> Option<u64> {
        match self.get(keyword)? {
            AttributeValue::Integer(value) => Some(*value),
            _ => None,
        }
    }

    pub fn type_of(&self, keyword: Attr) -> Option<Type> {
        match self.get(keyword)? {
            AttributeValue::Type(ty) => Some(*ty),
            _ => None,
        }
    }

    pub fn range(&self) -> Option<&'a RangeAttribute> {
        match self.get(Attr::Range)? {
            AttributeValue::Range(range) => Some(range),
            _ => None,
        }
    }

    /// The value of a string attribute, `""` if it has none.
    pub fn text(&self, wanted: &str) -> Option<&'static str> {
        self.iter().find_map(|attribute| match attribute.kind {
            AttributeKind::Text { key, value } if key.as_str() == wanted => {
                Some(value.map_or("", Atom::as_str))
            }
            _ => None,
        })
    }

    /// What the attributes allow to be done to memory. At a parameter, use `.access()` of it.
    pub fn memory(&self) -> MemoryEffects {
        let only = |location| MemoryEffects::only(location, ModRef::all());
        let limits = self.iter().filter_map(|attribute| {
            let AttributeKind::Keyword(keyword, value) = &attribute.kind else { return None };
            Some(match (keyword, value) {
                (_, AttributeValue::Memory(effects)) => *effects,
                (Attr::ReadNone, _) => MemoryEffects::NONE,
                (Attr::ReadOnly, _) => MemoryEffects::everywhere(ModRef::READ),
                (Attr::WriteOnly, _) => MemoryEffects::everywhere(ModRef::WRITE),
                (Attr::ArgMemOnly, _) => only(MemoryLocation::ArgMem),
                (Attr::InaccessibleMemOnly, _) => only(MemoryLocation::InaccessibleMem),
                (Attr::InaccessibleMemOrArgMemOnly, _) => {
                    only(MemoryLocation::ArgMem) | only(MemoryLocation::InaccessibleMem)
                }
                _ => return None,
            })
        });
        limits.fold(MemoryEffects::ANY, |all, limit| all & limit)
    }

    /// What the attributes of a parameter allow to be captured.
    pub fn captures(&self) -> Captures {
        let written = if self.has(Attr::NoCapture) { Captures::NONE } else { Captures::ALL };
        self.values(Attr::Captures).fold(written, |all, value| match value {
            AttributeValue::Captures(limit) => all & *limit,
            _ => all,
        })
    }

    /// What a function does with denormal numbers, in either of the ways to say it.
    pub fn denormal_environment(&self) -> DenormalEnvironment {
        if let Some(AttributeValue::Denormal(environment)) = self.get(Attr::DenormalFpEnv) {
            return *environment;
        }
        let stated = |key| self.text(key).map(DenormalMode::from_text);
        let default = stated("denormal-fp-math").unwrap_or_default();
        DenormalEnvironment { default, float: stated("denormal-fp-math-f32").unwrap_or(default) }
    }

    /// Whether a pointer argument stands for a copy or a slot rather than for itself.
    pub fn passes_by_value(&self) -> bool {
        [Attr::ByVal, Attr::InAlloca, Attr::Preallocated].into_iter().any(|word| self.has(word))
    }
}
