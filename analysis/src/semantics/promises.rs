//! What attributes and metadata promise of an argument, a result or a loaded value.

use super::operations::{Encoded, is_in_classes};
use super::theory::{BinaryOp, BitVector, Sign, Word};
use crate::ir::{Attr, AttributeSet, Instruction, Metadata, Module, Type, TypeKind};

/// A promise about each scalar of a value. One that breaks it becomes poison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Promise {
    NonNull,
    Align(u64),
    /// It is in one of these ranges. Each leaves out its end, and may wrap.
    Range(Vec<(Word, Word)>),
    /// The mask of the classes that it is not in, as `llvm.is.fpclass` reads it.
    NoFpClass(u64),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Promises {
    pub of_bits: Vec<Promise>,
    /// Behaviour is undefined if the value has poison or `undef`, also by a broken promise.
    pub is_noundef: bool,
    /// Behaviour is undefined unless a pointer has this many bytes of its object behind it.
    pub dereferenceable: u64,
    /// The same, unless the pointer is null.
    pub dereferenceable_or_null: u64,
}

impl Promise {
    /// The attribute that makes it. Metadata has the same name.
    pub fn attribute(&self) -> Attr {
        match self {
            Promise::NonNull => Attr::NonNull,
            Promise::Align(_) => Attr::Align,
            Promise::Range(_) => Attr::Range,
            Promise::NoFpClass(_) => Attr::NoFpClass,
        }
    }

    /// Whether a scalar of a value of type `ty` breaks it.
    pub fn is_broken_by<B: BitVector>(&self, ty: Type, bits: &B) -> B::Bool {
        let width = bits.width();
        match self {
            Promise::NonNull => bits.is(0),
            Promise::Align(bytes) => {
                let low_bits = B::literal(width, bytes.wrapping_sub(1) as i64);
                !bits.binary(BinaryOp::And, &low_bits).is(0)
            }
            Promise::Range(ranges) => {
                ranges.iter().fold(true.into(), |all: B::Bool, (start, end)| {
                    let length = end.binary(BinaryOp::Sub, start).into();
                    let distance = bits.binary(BinaryOp::Sub, &start.clone().into());
                    all & !distance.is_less(Sign::Unsigned, &length)
                })
            }
            Promise::NoFpClass(mask) => {
                let mut scalar = ty;
                while let Some(member) = scalar.member(0) {
                    scalar = member;
                }
                let TypeKind::Float(kind) = *scalar.scalar().kind() else { return false.into() };
                is_in_classes(&Encoded { kind, bits: bits.clone() }, &B::literal(32, *mask as i64))
            }
        }
    }
}

impl Promises {
    pub fn of_attributes(attributes: &AttributeSet<'_>) -> Promises {
        let range = attributes.range().map(|range| {
            let word = |bound| Word::new(range.bits, Clone::clone(bound));
            vec![(word(&range.start), word(&range.end))]
        });
        Promises::new(|word| attributes.has(word), |word| attributes.integer(word), range)
    }

    /// Those of a `load`, or of a call beside its attributes.
    pub fn of_metadata(module: &Module, instruction: &Instruction) -> Promises {
        let word = |bound: &Metadata| {
            let constant = bound.as_constant()?;
            Some(Word::new(constant.ty.integer_bits()?, constant.as_unsigned()?.clone()))
        };
        let node = instruction.attachment("range").and_then(|range| module.node(&range.value));
        let bounds = node.and_then(|node| node.operands().map(word).collect::<Option<Vec<_>>>());
        Promises::new(
            |word| instruction.attachment(word.into()).is_some(),
            |word| module.attached_integer(instruction, word.into()),
            bounds.map(|bounds| itertools::Itertools::tuples(bounds.into_iter()).collect()),
        )
    }

    fn new(
        has: impl Fn(Attr) -> bool,
        integer: impl Fn(Attr) -> Option<u64>,
        ranges: Option<Vec<(Word, Word)>>,
    ) -> Promises {
        let of_bits = [
            has(Attr::NonNull).then_some(Promise::NonNull),
            integer(Attr::Align).map(Promise::Align),
            ranges.map(Promise::Range),
            integer(Attr::NoFpClass).map(Promise::NoFpClass),
        ];
        let needs_value = [Attr::NoUndef, Attr::Dereferenceable, Attr::DereferenceableOrNull];
        Promises {
            of_bits: of_bits.into_iter().flatten().collect(),
            is_noundef: needs_value.into_iter().any(has),
            dereferenceable: integer(Attr::Dereferenceable).unwrap_or(0),
            dereferenceable_or_null: integer(Attr::DereferenceableOrNull).unwrap_or(0),
        }
    }

    pub fn and(mut self, other: Promises) -> Promises {
        self.of_bits.extend(other.of_bits);
        self.is_noundef |= other.is_noundef;
        self.dereferenceable = self.dereferenceable.max(other.dereferenceable);
        self.dereferenceable_or_null =
            self.dereferenceable_or_null.max(other.dereferenceable_or_null);
        self
    }

    /// Whether every value that has neither poison nor `undef` keeps them.
    #[inline]
    pub fn hold_if_defined(&self) -> bool {
        self.of_bits.is_empty() && self.dereferenceable == 0 && self.dereferenceable_or_null == 0
    }
}
