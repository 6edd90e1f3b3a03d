//! The bytes of memory, as terms.

use crate::semantics::{BinaryOp, BitVector, PROVENANCE_WIDTH, Scalar, Term};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Byte {
    pub bits: Term,
    pub poison: Term,
    /// Zero for a byte of an integer, and all ones for one that was never written.
    pub provenance: Term,
}

/// A place in an object.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Address {
    pub object: Term,
    pub bits: Term,
    /// Behaviour is undefined unless `bits` is a multiple of it.
    pub align: u64,
}

impl Byte {
    pub fn of(bits: Term) -> Byte {
        Byte { bits, poison: false.into(), provenance: Term::literal(PROVENANCE_WIDTH, 0) }
    }

    pub fn zero() -> Byte {
        Byte::of(Term::literal(8, 0))
    }

    pub fn poison() -> Byte {
        Byte { poison: true.into(), ..Byte::zero() }
    }

    pub fn uninitialized() -> Byte {
        Byte { provenance: Term::literal(PROVENANCE_WIDTH, -1), ..Byte::zero() }
    }

    pub fn is_uninitialized(&self) -> Term {
        let is_marked = |it: &Term| it.extract(16, 16).is(-1);
        self.provenance.map_alternatives(is_marked)
    }

    /// One of two runs of bytes of the same length. Neighbours are selected together, so that a value
    /// that is loaded is a selection among values that were stored.
    pub fn select(condition: &Term, if_true: &[Byte], if_false: &[Byte]) -> Vec<Byte> {
        if let Some(holds) = condition.as_bool() {
            return if holds { if_true } else { if_false }.to_vec();
        }
        let mut selected = Vec::new();
        for (a, b) in if_true.chunks(8).zip(if_false.chunks(8)) {
            let word = Term::select(condition, &Byte::joined(a), &Byte::joined(b));
            selected.extend((0..).zip(a.iter().zip(b)).map(|(index, (a, b))| Byte {
                bits: word.extract(8 * index, 8),
                poison: Term::select(condition, &a.poison, &b.poison),
                provenance: Term::select(condition, &a.provenance, &b.provenance),
            }));
        }
        selected
    }

    fn joined(bytes: &[Byte]) -> Term {
        bytes[1..].iter().fold(bytes[0].bits.clone(), |low, byte| byte.bits.concat(&low))
    }
}

impl From<Scalar<Term>> for Byte {
    fn from(scalar: Scalar<Term>) -> Byte {
        Byte { provenance: scalar.object(), bits: scalar.bits, poison: scalar.poison }
    }
}

impl Address {
    pub fn plus(&self, bytes: u64) -> Address {
        let align =
            if bytes == 0 { self.align } else { self.align.min(1 << bytes.trailing_zeros()) };
        let bits = self.bits.binary(BinaryOp::Add, &Term::literal(self.bits.width(), bytes as i64));
        Address { object: self.object.clone(), bits, align }
    }

    /// How many bytes it lies after another.
    pub fn distance_from(&self, start: &Term) -> Term {
        self.bits.binary(BinaryOp::Sub, start)
    }
}

/// The largest power of two that divides all of some sizes and alignments.
pub fn granule(numbers: &[u64]) -> usize {
    1 << numbers.iter().fold(0, |all, number| all | number).trailing_zeros().min(12)
}
