//! Bit-vectors that know which of their bits are `undef`, and why.
//!
//! Each has a value, which is one of those that the language allows, and a mask of the bits that
//! another choice might change. The mask is exact for the operations that compilers apply to
//! bit-fields and padding: logic, shifts, sums, casts and comparisons.

use std::ops::{BitAnd, BitOr, Not};

use super::origin::OriginId;
use crate::ir::FloatKind;
use crate::semantics::{
    BinaryOp, BitVector, Boolean, FloatClass, FloatOp, FloatingPoint, Number, Relation, Sign, Word,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tracked {
    pub word: Word,
    /// A mask that is not zero.
    undefined: Option<(Word, OriginId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Truth {
    pub value: bool,
    /// Set if another choice for some `undef` might give the other value.
    pub undefined: Option<OriginId>,
    /// Where this is the poison of a scalar: what made it.
    pub blame: Option<OriginId>,
}

#[derive(Clone, Copy)]
pub struct TrackedNumber {
    number: Number,
    undefined: Option<OriginId>,
}

impl Truth {
    pub(super) fn poison(origin: OriginId) -> Truth {
        Truth { value: true, undefined: None, blame: Some(origin) }
    }

    fn is_certainly(self, value: bool) -> bool {
        self.value == value && self.undefined.is_none()
    }
}

impl From<bool> for Truth {
    fn from(value: bool) -> Truth {
        Truth { value, undefined: None, blame: None }
    }
}

impl Not for Truth {
    type Output = Truth;

    fn not(self) -> Truth {
        Truth { value: !self.value, undefined: self.undefined, blame: None }
    }
}

impl BitAnd for Truth {
    type Output = Truth;

    fn bitand(self, other: Truth) -> Truth {
        if self.is_certainly(false) || other.is_certainly(false) {
            return false.into();
        }
        let value = self.value && other.value;
        let blame = if value { self.blame.or(other.blame) } else { None };
        Truth { value, undefined: self.undefined.or(other.undefined), blame }
    }
}

impl BitOr for Truth {
    type Output = Truth;

    fn bitor(self, other: Truth) -> Truth {
        let is_certain = self.is_certainly(true) || other.is_certainly(true);
        Truth {
            value: self.value || other.value,
            undefined: if is_certain { None } else { self.undefined.or(other.undefined) },
            blame: self.blame.or(other.blame),
        }
    }
}

impl Boolean for Truth {
    fn is_false(&self) -> bool {
        self.is_certainly(false)
    }
}

impl From<Word> for Tracked {
    fn from(word: Word) -> Tracked {
        Tracked { word, undefined: None }
    }
}

fn and(a: &Word, b: &Word) -> Word {
    a.binary(BinaryOp::And, b)
}

fn or(a: &Word, b: &Word) -> Word {
    a.binary(BinaryOp::Or, b)
}

fn xor(a: &Word, b: &Word) -> Word {
    a.binary(BinaryOp::Xor, b)
}

fn inverse(a: &Word) -> Word {
    xor(a, &Word::from_i64(a.width(), -1))
}

impl Tracked {
    pub(super) fn masked(word: Word, mask: Word, origin: Option<OriginId>) -> Tracked {
        let origin = if mask.is(0) { None } else { origin };
        Tracked { word, undefined: origin.map(|origin| (mask, origin)) }
    }

    /// With an origin, every bit is `undef`.
    pub(super) fn wholly(word: Word, origin: Option<OriginId>) -> Tracked {
        let undefined = origin.map(|origin| (Word::from_i64(word.width(), -1), origin));
        Tracked { word, undefined }
    }

    /// The bits that are `undef`.
    pub fn mask(&self) -> Word {
        match &self.undefined {
            Some((mask, _)) => mask.clone(),
            None => Word::from_i64(self.width(), 0),
        }
    }

    pub fn origin(&self) -> Option<OriginId> {
        self.undefined.as_ref().map(|(_, origin)| *origin)
    }

    /// The same, with the bits that are `undef` taken from `chosen`.
    pub(super) fn with_choice(&self, chosen: &Word) -> Tracked {
        Tracked { word: or(&self.lowest(), &and(chosen, &self.mask())), ..self.clone() }
    }

    /// With every bit that is `undef` clear.
    fn lowest(&self) -> Word {
        and(&self.word, &inverse(&self.mask()))
    }

    fn highest(&self) -> Word {
        or(&self.word, &self.mask())
    }

    /// The least and the greatest value that it may have in one reading.
    fn bounds(&self, sign: Sign) -> [Word; 2] {
        let open_sign = and(&self.mask(), &Word::least(self.width(), sign));
        [xor(&self.lowest(), &open_sign), xor(&self.highest(), &open_sign)]
    }

    /// Moves the bits and the mask alike.
    fn rearranged(&self, change: impl Fn(&Word) -> Word) -> Tracked {
        match &self.undefined {
            Some((mask, origin)) => {
                Tracked::masked(change(&self.word), change(mask), Some(*origin))
            }
            None => change(&self.word).into(),
        }
    }

    fn mask_after(&self, operation: BinaryOp, other: &Tracked) -> Word {
        use BinaryOp::*;
        let either = or(&self.mask(), &other.mask());
        let all = Word::from_i64(self.width(), -1);
        // A carry is open wherever the least and the greatest result differ.
        let with_carries = |low: &Word, high: &Word| {
            let extremes =
                [self.lowest().binary(operation, low), self.highest().binary(operation, high)];
            or(&either, &xor(&extremes[0], &extremes[1]))
        };
        match operation {
            And => and(&either, &and(&self.highest(), &other.highest())),
            Or => and(&either, &inverse(&or(&self.lowest(), &other.lowest()))),
            Xor => either,
            Add => with_carries(&other.lowest(), &other.highest()),
            Sub => with_carries(&other.highest(), &other.lowest()),
            // An open bit reaches every place from its own up, shifted by the other's low zeros.
            Mul => {
                let reach = |open: &Tracked, factor: &Tracked| {
                    let shifted = all.binary(Shl, &open.mask().trailing_zeros());
                    shifted.binary(Shl, &factor.highest().trailing_zeros())
                };
                or(&reach(self, other), &reach(other, self))
            }
            Shl | LShr | AShr if other.undefined.is_none() => {
                self.mask().binary(operation, &other.word)
            }
            // The result has no more bits than the greatest that it can be.
            UDiv | LShr => {
                all.binary(LShr, &self.highest().binary(operation, &other.lowest()).leading_zeros())
            }
            URem => {
                let greatest = other.highest().binary(Sub, &Word::from_i64(self.width(), 1));
                all.binary(LShr, &greatest.leading_zeros())
            }
            Shl | AShr | SDiv | SRem => all,
        }
    }

    fn count(&self, count: impl Fn(&Word) -> Word) -> Tracked {
        let is_decided =
            self.undefined.is_none() || count(&self.lowest()) == count(&self.highest());
        Tracked::wholly(count(&self.word), if is_decided { None } else { self.origin() })
    }
}

impl BitVector for Tracked {
    type Bool = Truth;
    type Float = TrackedNumber;

    fn width(&self) -> u32 {
        self.word.width()
    }

    fn as_constant(&self) -> Option<&Word> {
        self.undefined.is_none().then_some(&self.word)
    }

    fn binary(&self, operation: BinaryOp, other: &Tracked) -> Tracked {
        let word = self.word.binary(operation, &other.word);
        match self.origin().or(other.origin()) {
            None => word.into(),
            origin => Tracked::masked(word, self.mask_after(operation, other), origin),
        }
    }

    fn test(&self, relation: Relation, other: &Tracked) -> Truth {
        let value = self.word.test(relation, &other.word);
        let Some(origin) = self.origin().or(other.origin()) else { return value.into() };
        let is_decided = match relation {
            Relation::Equal => {
                let defined = inverse(&or(&self.mask(), &other.mask()));
                !and(&xor(&self.word, &other.word), &defined).is(0)
            }
            Relation::Less(sign) | Relation::Overflows(_, sign) => {
                let corners = itertools::iproduct!(self.bounds(sign), other.bounds(sign));
                let agree = corners.into_iter().all(|(a, b)| a.test(relation, &b) == value);
                // A signed result may overflow at both ends, and not between them.
                agree && !(value && matches!(relation, Relation::Overflows(_, Sign::Signed)))
            }
        };
        Truth { value, undefined: (!is_decided).then_some(origin), blame: None }
    }

    fn extract(&self, low: u32, width: u32) -> Tracked {
        self.rearranged(|word| word.extract(low, width))
    }

    fn concat(&self, low: &Tracked) -> Tracked {
        let word = self.word.concat(&low.word);
        match low.origin().or(self.origin()) {
            None => word.into(),
            origin => Tracked::masked(word, self.mask().concat(&low.mask()), origin),
        }
    }

    fn extend(&self, sign: Sign, width: u32) -> Tracked {
        self.rearranged(|word| word.extend(sign, width))
    }

    fn select(condition: &Truth, if_true: &Tracked, if_false: &Tracked) -> Tracked {
        let chosen = if condition.value { if_true } else { if_false };
        if condition.undefined.is_none() {
            return chosen.clone();
        }
        let mask = or(&xor(&if_true.word, &if_false.word), &or(&if_true.mask(), &if_false.mask()));
        Tracked::masked(chosen.word.clone(), mask, condition.undefined)
    }

    fn count_ones(&self) -> Tracked {
        self.count(Word::count_ones)
    }

    fn leading_zeros(&self) -> Tracked {
        self.count(Word::leading_zeros)
    }

    fn trailing_zeros(&self) -> Tracked {
        self.count(Word::trailing_zeros)
    }
}

impl TrackedNumber {
    fn truth(&self, value: bool, other: &TrackedNumber) -> Truth {
        Truth { value, undefined: self.undefined.or(other.undefined), blame: None }
    }
}

impl FloatingPoint<Tracked> for TrackedNumber {
    fn from_bits(kind: FloatKind, bits: &Tracked) -> TrackedNumber {
        TrackedNumber { number: Number::from_bits(kind, &bits.word), undefined: bits.origin() }
    }

    fn to_bits(&self) -> Tracked {
        Tracked::wholly(self.number.to_bits(), self.undefined)
    }

    fn from_integer(kind: FloatKind, integer: &Tracked, sign: Sign) -> TrackedNumber {
        let number = Number::from_integer(kind, &integer.word, sign);
        TrackedNumber { number, undefined: integer.origin() }
    }

    fn to_integer(&self, sign: Sign, width: u32) -> Tracked {
        Tracked::wholly(self.number.to_integer(sign, width), self.undefined)
    }

    fn convert(&self, kind: FloatKind) -> TrackedNumber {
        TrackedNumber { number: self.number.convert(kind), ..*self }
    }

    fn apply(&self, operation: FloatOp, others: &[&TrackedNumber]) -> TrackedNumber {
        let numbers: Vec<&Number> = others.iter().map(|other| &other.number).collect();
        TrackedNumber {
            number: self.number.apply(operation, &numbers),
            undefined: self.undefined.or(others.iter().find_map(|other| other.undefined)),
        }
    }

    fn is_equal(&self, other: &TrackedNumber) -> Truth {
        self.truth(self.number.is_equal(&other.number), other)
    }

    fn is_below(&self, other: &TrackedNumber) -> Truth {
        self.truth(self.number.is_below(&other.number), other)
    }

    fn has_class(&self, class: FloatClass) -> Truth {
        self.truth(self.number.has_class(class), self)
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;
    use strum::IntoEnumIterator;

    use super::*;
    use crate::semantics::Checked;

    /// Every 3-bit value, with every value that it may stand for.
    fn all() -> Vec<(Tracked, Vec<Word>)> {
        let word = |bits| Word::narrow(3, bits);
        let pairs = iproduct!(0..8, 0..8).filter(|(bits, mask)| bits & mask == 0);
        let with_values = |(bits, mask): (u64, u64)| {
            let values = (0..8).filter(|value| value & !mask == bits).map(word).collect();
            (Tracked::masked(word(bits), word(mask), OriginId::from_number(1)), values)
        };
        pairs.map(with_values).collect()
    }

    #[test]
    fn a_bit_that_counts_as_defined_is_the_same_for_every_choice() {
        let checked = [Checked::Add, Checked::Sub, Checked::Mul];
        let relations =
            iproduct!(checked, Sign::BOTH).map(|(it, sign)| Relation::Overflows(it, sign));
        let relations: Vec<_> =
            relations.chain(Sign::BOTH.map(Relation::Less)).chain([Relation::Equal]).collect();
        for ((a, lefts), (b, rights)) in iproduct!(all(), all()) {
            for operation in BinaryOp::iter() {
                let result = a.binary(operation, &b);
                let values = iproduct!(&lefts, &rights)
                    .filter(|(_, y)| !y.is(0) || !operation.is_division());
                let changes = values.map(|(x, y)| xor(&x.binary(operation, y), &result.word));
                let changed = changes.fold(Word::narrow(3, 0), |all, next| or(&all, &next));
                if operation.is_division() && b.word.is(0) {
                    continue;
                }
                assert!(and(&changed, &inverse(&result.mask())).is(0), "{a:?} {operation:?} {b:?}");
                if matches!(operation, BinaryOp::And | BinaryOp::Or | BinaryOp::Add | BinaryOp::Sub)
                {
                    assert_eq!(changed, result.mask(), "{a:?} {operation:?} {b:?}");
                }
            }
            for &relation in &relations {
                let truth = a.test(relation, &b);
                let varies =
                    iproduct!(&lefts, &rights).any(|(x, y)| x.test(relation, y) != truth.value);
                let is_exact = !matches!(relation, Relation::Overflows(..));
                assert!(
                    varies == truth.undefined.is_some() || !varies && !is_exact,
                    "{a:?} {relation:?} {b:?}"
                );
            }
        }
    }
}
