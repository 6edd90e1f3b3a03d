//! What depends on the bits of a float and not only on its value: signs, and the payloads of NaNs.

use crate::ir::FloatKind;
use crate::semantics::theory::{BinaryOp, BitVector, FloatClass, FloatingPoint, Sign, Word};

/// A float as its bits.
#[derive(Clone)]
pub struct Encoded<B> {
    pub kind: FloatKind,
    pub bits: B,
}

/// The larger double of a `ppc_fp128`, in its low 64 bits, has its sign and its payload.
fn sign_bit(kind: FloatKind) -> u32 {
    if kind == FloatKind::PpcFp128 { 63 } else { kind.bits() - 1 }
}

/// The bits of a NaN below its exponent. The highest says that it is quiet.
fn payload_width(kind: FloatKind) -> u32 {
    match kind {
        FloatKind::Half => 10,
        FloatKind::Bfloat => 7,
        FloatKind::Float => 23,
        FloatKind::Double | FloatKind::PpcFp128 => 52,
        FloatKind::X86Fp80 => 63,
        FloatKind::Fp128 => 112,
    }
}

impl<B: BitVector> Encoded<B> {
    pub fn of(kind: FloatKind, number: &B::Float) -> Encoded<B> {
        Encoded { kind, bits: number.to_bits() }
    }

    pub fn zero(kind: FloatKind) -> Encoded<B> {
        Encoded { kind, bits: B::literal(kind.bits(), 0) }
    }

    pub fn number(&self) -> B::Float {
        B::Float::from_bits(self.kind, &self.bits)
    }

    pub fn is(&self, class: FloatClass) -> B::Bool {
        self.number().has_class(class)
    }

    pub fn is_negative(&self) -> B::Bool {
        self.bits.bit(sign_bit(self.kind))
    }

    pub fn is_signalling(&self) -> B::Bool {
        self.is(FloatClass::NaN) & !self.bits.bit(payload_width(self.kind) - 1)
    }

    pub fn select(condition: &B::Bool, if_true: &Encoded<B>, if_false: &Encoded<B>) -> Encoded<B> {
        Encoded { kind: if_true.kind, bits: B::select(condition, &if_true.bits, &if_false.bits) }
    }

    /// Both doubles of a `ppc_fp128` change their signs.
    pub fn negated(&self) -> Encoded<B> {
        let signs = 1u128 << sign_bit(self.kind) | 1 << (self.kind.bits() - 1);
        let signs = Word::new(self.kind.bits(), signs).into();
        Encoded { kind: self.kind, bits: self.bits.binary(BinaryOp::Xor, &signs) }
    }

    pub fn magnitude(&self) -> Encoded<B> {
        Encoded::select(&self.is_negative(), &self.negated(), self)
    }

    pub fn with_sign(&self, is_negative: &B::Bool) -> Encoded<B> {
        let magnitude = self.magnitude();
        Encoded::select(is_negative, &magnitude.negated(), &magnitude)
    }

    /// The payload of a NaN as another format holds it: the high bits stay at the top.
    pub fn payload_in(&self, kind: FloatKind) -> B {
        let (from, to) = (payload_width(self.kind), payload_width(kind));
        if to <= from {
            return self.bits.extract(from - to, to);
        }
        self.bits.extract(0, from).concat(&B::literal(to - from, 0))
    }

    pub fn empty_payload(kind: FloatKind) -> B {
        B::literal(payload_width(kind), 0)
    }

    /// A NaN. It is made quiet if `is_quieted`, and also if it would otherwise be an infinity.
    pub fn nan(kind: FloatKind, is_negative: &B::Bool, is_quieted: B::Bool, payload: &B) -> Self {
        let width = payload.width();
        let quiet = payload.binary(BinaryOp::Or, &Word::least(width, Sign::Signed).into());
        let payload = B::select(&(is_quieted | payload.is(0)), &quiet, payload);
        let exponent = B::literal(sign_bit(kind) - width, -1);
        let bits = B::from_bool(is_negative).concat(&exponent).concat(&payload);
        Encoded { kind, bits: bits.resize(Sign::Unsigned, kind.bits()) }
    }
}
