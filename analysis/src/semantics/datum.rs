//! The values that operations take and give.

use super::theory::{BitVector, Sign};
use crate::ir::Type;

/// Nothing is claimed or computed of an integer with more bits than this.
pub const MAX_WIDTH: u32 = 1024;

/// The width of a pointer's provenance. The machine numbers its objects, and zero is no object.
pub const PROVENANCE_WIDTH: u32 = 32;

/// The width of an integer type, unless it is past `MAX_WIDTH`.
#[inline]
pub fn integer_width(ty: Type) -> Option<u32> {
    ty.integer_bits().filter(|width| *width <= MAX_WIDTH)
}

/// An integer, a float, a pointer, or one bit of a byte type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar<B: BitVector> {
    /// They mean nothing where `poison` holds.
    pub bits: B,
    pub poison: B::Bool,
    /// The object that a pointer is based on. For a bit of a byte type, which bit of which pointer
    /// it is. `None` is the same as zero.
    pub provenance: Option<B>,
}

#[derive(Clone)]
pub enum Datum<B: BitVector> {
    Scalar(Scalar<B>),
    /// The lanes of a vector, the members of an aggregate, or the bits of a byte type from the
    /// lowest up. Each may be poison alone.
    Members(Vec<Datum<B>>),
}

impl<B: BitVector> Scalar<B> {
    #[inline]
    pub fn new(bits: B) -> Scalar<B> {
        Scalar { bits, poison: false.into(), provenance: None }
    }

    pub fn poison(width: u32) -> Scalar<B> {
        Scalar { bits: B::literal(width, 0), poison: true.into(), provenance: None }
    }

    pub fn select(condition: &B::Bool, if_true: &Scalar<B>, if_false: &Scalar<B>) -> Scalar<B> {
        let none_like = |other: &B| B::literal(other.width(), 0);
        let provenance = match (&if_true.provenance, &if_false.provenance) {
            (None, None) => None,
            (Some(a), None) => Some(B::select(condition, a, &none_like(a))),
            (None, Some(b)) => Some(B::select(condition, &none_like(b), b)),
            (Some(a), Some(b)) => Some(B::select(condition, a, b)),
        };
        Scalar {
            bits: B::select(condition, &if_true.bits, &if_false.bits),
            poison: condition.clone() & if_true.poison.clone()
                | !condition.clone() & if_false.poison.clone(),
            provenance,
        }
    }

    /// The object that a pointer is based on, or zero.
    #[inline]
    pub fn object(&self) -> B {
        self.provenance.clone().unwrap_or_else(|| B::literal(PROVENANCE_WIDTH, 0))
    }

    /// The value of a literal that is used as an index.
    pub fn as_index(&self) -> Option<usize> {
        self.bits.as_constant()?.value(Sign::Unsigned).try_into().ok()
    }
}

impl<B: BitVector> From<Scalar<B>> for Datum<B> {
    fn from(scalar: Scalar<B>) -> Datum<B> {
        Datum::Scalar(scalar)
    }
}

impl<B: BitVector> Datum<B> {
    pub fn as_scalar(&self) -> Option<&Scalar<B>> {
        match self {
            Datum::Scalar(scalar) => Some(scalar),
            Datum::Members(_) => None,
        }
    }

    /// A scalar has none.
    pub fn members(&self) -> &[Datum<B>] {
        match self {
            Datum::Scalar(_) => &[],
            Datum::Members(members) => members,
        }
    }

    /// All the scalars in it, in order.
    pub fn scalars(&self) -> Vec<&Scalar<B>> {
        match self {
            Datum::Scalar(scalar) => vec![scalar],
            Datum::Members(members) => members.iter().flat_map(Datum::scalars).collect(),
        }
    }

    /// The same shape, with each scalar changed.
    pub fn map<To: BitVector>(
        &self,
        change: &mut impl FnMut(&Scalar<B>) -> Scalar<To>,
    ) -> Datum<To> {
        match self {
            Datum::Scalar(scalar) => change(scalar).into(),
            Datum::Members(members) => {
                Datum::Members(members.iter().map(|member| member.map(change)).collect())
            }
        }
    }

    /// One of two values of the same type.
    pub fn select(condition: &B::Bool, if_true: &Datum<B>, if_false: &Datum<B>) -> Datum<B> {
        if let (Datum::Scalar(a), Datum::Scalar(b)) = (if_true, if_false) {
            return Scalar::select(condition, a, b).into();
        }
        let pairs = if_true.members().iter().zip(if_false.members());
        Datum::Members(pairs.map(|(a, b)| Datum::select(condition, a, b)).collect())
    }

    /// The same value, but poison throughout where `condition` holds.
    pub fn poisoned_if(&self, condition: &B::Bool) -> Datum<B> {
        self.map(&mut |scalar| Scalar {
            poison: scalar.poison.clone() | condition.clone(),
            ..scalar.clone()
        })
    }
}
