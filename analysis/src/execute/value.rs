//! What an argument or an instruction holds while the program runs.

use std::borrow::Cow;
use std::rc::Rc;

use super::object::{ObjectId, Pointer};
use super::origin::Flaw;
use super::tracked::Tracked;
use crate::semantics::{BitVector, Datum, PROVENANCE_WIDTH, Promises, Scalar, Word};

#[derive(Clone, Default)]
pub enum Held {
    /// Not computed yet, or of a type with no values.
    #[default]
    Nothing,
    /// A scalar of up to 64 bits, of which none is poison or `undef`. Every such value is in this form.
    Plain {
        bits: u64,
        width: u8,
        object: ObjectId,
    },
    Full(Rc<Datum<Tracked>>),
}

#[inline(always)]
pub(super) fn object_word(object: ObjectId) -> Word {
    Word::narrow(PROVENANCE_WIDTH, object.0.into())
}

#[inline(always)]
pub(super) fn object_in(word: &Word) -> ObjectId {
    ObjectId(word.as_narrow().unwrap_or(0) as u32)
}

#[cold]
fn discard(_: Rc<Datum<Tracked>>) {}

impl Held {
    /// `value` modulo 2 to the `width`.
    pub fn integer(width: u32, value: i64) -> Held {
        Datum::from(Scalar::new(Tracked::literal(width, value))).into()
    }

    #[inline(always)]
    pub(super) fn pointer(width: u8, Pointer { address, object }: Pointer) -> Held {
        Held::Plain { bits: address, width, object }
    }

    /// `None` for a word of more than 64 bits.
    #[inline(always)]
    pub(super) fn plain(word: &Word, object: ObjectId) -> Option<Held> {
        Some(Held::Plain { bits: word.as_narrow()?, width: word.width() as u8, object })
    }

    /// An assignment that calls no destructor in the usual case, where the old value owns nothing.
    #[inline(always)]
    pub(super) fn set(&mut self, value: Held) {
        match std::mem::replace(self, value) {
            Held::Full(datum) => discard(datum),
            Held::Nothing | Held::Plain { .. } => {}
        }
    }

    /// Copies a plain value field by field. The host stalls if it reads as a whole what it has just
    /// written in parts, which is what moving or cloning one does.
    #[inline(always)]
    pub(super) fn assign(&mut self, other: &Held) {
        match *other {
            Held::Plain { bits, width, object } => self.set(Held::Plain { bits, width, object }),
            _ => self.assign_any(other),
        }
    }

    #[inline(never)]
    fn assign_any(&mut self, other: &Held) {
        *self = other.clone();
    }

    /// Whether it is known to keep some promises without a check of its bits.
    #[inline(always)]
    pub(super) fn keeps(&self, promises: &Promises) -> bool {
        matches!(self, Held::Plain { .. }) && promises.hold_if_defined()
    }

    /// The bits of a plain value.
    #[inline(always)]
    pub fn as_word(&self) -> Option<Word> {
        match *self {
            Held::Plain { bits, width, .. } => Some(Word::narrow(width.into(), bits)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn as_bits(&self) -> Option<u64> {
        match *self {
            Held::Plain { bits, .. } => Some(bits),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn as_pointer(&self) -> Option<Pointer> {
        match *self {
            Held::Plain { bits, object, .. } => Some(Pointer { address: bits, object }),
            _ => None,
        }
    }

    pub(super) fn as_scalar<B: BitVector>(&self) -> Option<Scalar<B>> {
        let object = self.as_pointer()?.object;
        let provenance = (object != ObjectId::NONE).then(|| object_word(object).into());
        Some(Scalar { provenance, ..Scalar::new(self.as_word()?.into()) })
    }

    pub fn datum(&self) -> Cow<'_, Datum<Tracked>> {
        match (self, self.as_scalar()) {
            (Held::Full(datum), _) => Cow::Borrowed(datum),
            (_, Some(scalar)) => Cow::Owned(scalar.into()),
            (_, None) => Cow::Owned(Datum::Members(Vec::new())),
        }
    }

    /// Its first poison, or else its first `undef`.
    pub fn flaw(&self) -> Option<Flaw> {
        let Held::Full(datum) = self else { return None };
        let scalars = datum.scalars();
        let poison = scalars.iter().find_map(|scalar| scalar.poison.blame);
        let origin = poison.or_else(|| scalars.iter().find_map(|scalar| scalar.bits.origin()))?;
        Some(Flaw { is_poison: poison.is_some(), origin })
    }
}

impl From<Datum<Tracked>> for Held {
    fn from(datum: Datum<Tracked>) -> Held {
        if let Datum::Scalar(scalar) = &datum
            && !scalar.poison.value
            && let Some(word) = scalar.bits.as_constant()
            && let Some(plain) = Held::plain(word, object_in(&scalar.object().word))
        {
            return plain;
        }
        Held::Full(Rc::new(datum))
    }
}
