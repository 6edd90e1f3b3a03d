//! `BitVector` for `Bits`. Products, quotients and shifts by a variable often outgrow their budget.
//! Their unknown bits then become inputs, of which a few lemmas keep the most important facts.

use super::diagram::{Node, Opaque, Rank};
use super::float::Float;
use super::vector::{Bit, Bits};
use crate::semantics::{BinaryOp, BitVector, Checked, Relation, Sign, Word};

/// The steps for what follows an operation that has used up its own.
const STEPS_AFTER_OPAQUE: u32 = 20_000;

impl BitVector for Bits {
    type Bool = Bit;
    type Float = Float;

    fn width(&self) -> u32 {
        self.nodes.len() as u32
    }

    fn as_constant(&self) -> Option<&Word> {
        self.constant.as_ref()
    }

    fn binary(&self, operation: BinaryOp, other: &Bits) -> Bits {
        if let (Some(a), Some(b)) = (&self.constant, &other.constant) {
            return a.binary(operation, b).into();
        }
        match operation {
            BinaryOp::And => self.zip(other, |logic, a, b| logic.both(a, b)),
            BinaryOp::Or => self.zip(other, |logic, a, b| logic.either(a, b)),
            BinaryOp::Xor => self.zip(other, |logic, a, b| logic.differ(a, b)),
            BinaryOp::Add => self.ripple(other, false).0,
            BinaryOp::Sub => self.ripple(other, true).0,
            BinaryOp::SDiv => {
                let quotient = self.magnitude().binary(BinaryOp::UDiv, &other.magnitude());
                quotient.negated_if(&self.binary(BinaryOp::Xor, other).is_negative())
            }
            BinaryOp::SRem => self
                .magnitude()
                .binary(BinaryOp::URem, &other.magnitude())
                .negated_if(&self.is_negative()),
            _ => self.costly(Opaque::Binary(operation), other),
        }
    }

    fn test(&self, relation: Relation, other: &Bits) -> Bit {
        if let (Some(a), Some(b)) = (&self.constant, &other.constant) {
            return a.test(relation, b).into();
        }
        match relation {
            Relation::Equal => self.is_same(other),
            Relation::Less(sign) => self.is_below(sign, other),
            Relation::Overflows(Checked::Mul, _) => {
                self.costly(Opaque::Test(relation), other).at(0)
            }
            Relation::Overflows(operation, Sign::Unsigned) => {
                self.ripple(other, operation == Checked::Sub).1
            }
            Relation::Overflows(operation, Sign::Signed) => {
                let result = self.binary(operation.into(), other).is_negative();
                let (a, b) = (self.is_negative(), other.is_negative());
                let b = if operation == Checked::Sub { !b } else { b };
                a.clone() & b.clone() & !result.clone() | !a & !b & result
            }
        }
    }

    fn extract(&self, low: u32, width: u32) -> Bits {
        Bits::new(&self.logic, self.nodes[low as usize..][..width as usize].iter().copied())
    }

    fn concat(&self, low: &Bits) -> Bits {
        Bits::new(self.logic.or(&low.logic), low.nodes.iter().chain(self.nodes.iter()).copied())
    }

    fn extend(&self, sign: Sign, width: u32) -> Bits {
        let filler = if sign == Sign::Signed { self.is_negative().node } else { Node::FALSE };
        Bits::new(
            &self.logic,
            self.nodes.iter().copied().chain(std::iter::repeat(filler)).take(width as usize),
        )
    }

    fn select(condition: &Bit, if_true: &Bits, if_false: &Bits) -> Bits {
        Bits::choose(condition, if_true, if_false)
    }

    fn bit(&self, index: u32) -> Bit {
        self.at(index as usize)
    }
}

impl Bits {
    fn negated_if(&self, condition: &Bit) -> Bits {
        if condition.node == Node::FALSE {
            return self.clone();
        }
        Bits::select(condition, &Bits::literal(self.width(), 0).binary(BinaryOp::Sub, self), self)
    }

    fn magnitude(&self) -> Bits {
        self.negated_if(&self.is_negative())
    }

    fn costly(&self, operation: Opaque, other: &Bits) -> Bits {
        let logic = self.logic.or(&other.logic);
        let key = (operation, self.nodes.clone(), other.nodes.clone());
        let commutes = matches!(operation, Opaque::Binary(BinaryOp::Mul) | Opaque::Test(_));
        let mut known = logic.opaque(&key);
        if known.is_none() && commutes {
            known = logic.opaque(&(operation, other.nodes.clone(), self.nodes.clone()));
        }
        if let Some(nodes) = known {
            return Bits::new(logic, nodes.iter().copied());
        }
        let partial = match operation {
            Opaque::Binary(BinaryOp::Mul) => self.product(other),
            Opaque::Binary(BinaryOp::UDiv) => self.long_division(other).0,
            Opaque::Binary(BinaryOp::URem) => self.remainder(other),
            Opaque::Binary(shift) => self.shifted(shift, other),
            Opaque::Test(Relation::Overflows(_, sign)) => {
                Bits::from_bool(&self.product_overflows(sign, other))
            }
            Opaque::Test(_) => Bits::unknown(1),
        };
        if !partial.has_unknown()
            || !logic.has_inputs()
            || self.has_unknown()
            || other.has_unknown()
        {
            return partial;
        }
        // Half a product is a large diagram that is of little use, so only constant bits are kept.
        let kept = |(index, &node): (usize, &Node)| match node.as_bool() {
            Some(_) => node,
            None if partial.nodes.len() == 1 => logic.named(Node::UNKNOWN, Rank::Control),
            None if index == 0 && node != Node::UNKNOWN && commutes => node,
            None => logic.named(Node::UNKNOWN, Rank::Bit(index as u32)),
        };
        let result = Bits::new(logic, partial.nodes.iter().enumerate().map(kept));
        logic.remember(key, result.nodes.clone());
        logic.set_budget(STEPS_AFTER_OPAQUE);
        for lemma in lemmas(operation, self, other, &result) {
            logic.add_lemma(lemma.node);
        }
        logic.set_budget(STEPS_AFTER_OPAQUE);
        result
    }

    fn product(&self, other: &Bits) -> Bits {
        if self.constant.is_some() && other.constant.is_none() {
            return other.product(self);
        }
        let zero = Bits::literal(self.width(), 0);
        let is_negative = other.constant.as_ref().is_some_and(Word::is_negative);
        let factor = other.negated_if(&is_negative.into());
        let rows = (0..self.nodes.len()).filter(|&index| factor.nodes[index] != Node::FALSE);
        rows.fold(zero.clone(), |sum, index| {
            let row =
                Bits::select(&factor.at(index), &self.moved(index as i64, Node::FALSE), &zero);
            sum.ripple(&row, is_negative).0
        })
    }

    fn product_overflows(&self, sign: Sign, other: &Bits) -> Bit {
        let width = self.width();
        let (variable, factor) = match (&self.constant, &other.constant) {
            (Some(factor), _) => (other, factor.value(sign)),
            (_, Some(factor)) => (self, factor.value(sign)),
            _ => {
                let exact = self.extend(sign, 2 * width).product(&other.extend(sign, 2 * width));
                return !exact.extract(0, width).extend(sign, 2 * width).equals(&exact);
            }
        };
        if factor.is_zero() {
            return false.into();
        }
        let (least, greatest) =
            (Word::least(width, sign).value(sign), Word::greatest(width, sign).value(sign));
        let (a, b) = (least / &factor, &greatest / &factor);
        let (low, high) = ((&a).min(&b).clone(), a.max(b).min(greatest));
        let bound = |value| Bits::from(Word::new(width, value));
        variable.is_less(sign, &bound(low)) | bound(high).is_less(sign, variable)
    }

    fn long_division(&self, divisor: &Bits) -> (Bits, Bits) {
        let (width, logic) = (self.width(), self.logic.or(&divisor.logic));
        let divisor = divisor.extend(Sign::Unsigned, width + 1);
        let mut rest = Bits::literal(width + 1, 0);
        let mut quotient = vec![Node::FALSE; width as usize];
        for index in (0..width).rev() {
            rest = rest.extract(0, width).concat(&self.extract(index, 1));
            let (reduced, borrows) = rest.ripple(&divisor, true);
            rest = Bits::select(&borrows, &rest, &reduced);
            quotient[index as usize] = (!borrows).node;
        }
        (Bits::new(logic, quotient), rest.extract(0, width))
    }

    /// It has the dividend's bits below the lowest bit that the divisor may have.
    fn remainder(&self, divisor: &Bits) -> Bits {
        let shared = divisor.nodes.iter().take_while(|&&node| node == Node::FALSE).count();
        let rest = self.long_division(divisor).1;
        let nodes = self.nodes[..shared].iter().chain(&rest.nodes[shared..]);
        Bits::new(self.logic.or(&divisor.logic), nodes.copied())
    }

    fn shifted(&self, operation: BinaryOp, amount: &Bits) -> Bits {
        let filler =
            if operation == BinaryOp::AShr { self.is_negative().node } else { Node::FALSE };
        let stages = (0..self.nodes.len()).filter(|&index| amount.nodes[index] != Node::FALSE);
        let (mut result, mut is_past_end) = (self.clone(), Bit::from(false));
        for index in stages {
            let distance = 1i64 << index.min(32);
            if distance >= self.width().into() {
                is_past_end = is_past_end | amount.at(index);
                continue;
            }
            let distance = if operation == BinaryOp::Shl { distance } else { -distance };
            result = Bits::select(&amount.at(index), &result.moved(distance, filler), &result);
        }
        Bits::select(&is_past_end, &self.moved(self.width().into(), filler), &result)
    }
}

/// What is true of every `result` of an operation on `a` and `b`, as SMT-LIB defines it.
fn lemmas(operation: Opaque, a: &Bits, b: &Bits, result: &Bits) -> Vec<Bit> {
    let is_below = |a: &Bits, b: &Bits| a.is_less(Sign::Unsigned, b);
    match operation {
        Opaque::Binary(BinaryOp::Mul) => vec![(a.is(0) | b.is(0)).implies(result.is(0))],
        Opaque::Binary(BinaryOp::UDiv) => vec![
            b.is(0) | !is_below(a, result),
            Bits::from_bool(&is_below(a, b)).equals(&Bits::from_bool(&result.is(0))),
            b.is(1).implies(result.equals(a)),
            (a.equals(b) & !b.is(0)).implies(result.is(1)),
        ],
        Opaque::Binary(BinaryOp::URem) => vec![
            b.is(0) | is_below(result, b),
            !is_below(a, result),
            is_below(a, b).implies(result.equals(a)),
            a.equals(b).implies(result.is(0)),
        ],
        Opaque::Binary(BinaryOp::LShr) => {
            vec![!is_below(a, result), b.is(0).implies(result.equals(a))]
        }
        Opaque::Binary(BinaryOp::AShr) => vec![
            !a.binary(BinaryOp::Xor, result).is_negative(),
            a.is(0).implies(result.is(0)),
            b.is(0).implies(result.equals(a)),
        ],
        Opaque::Binary(_) => vec![a.is(0).implies(result.is(0)), b.is(0).implies(result.equals(a))],
        Opaque::Test(relation) => {
            let (fits, product) = (!result.bit(0), a.binary(BinaryOp::Mul, b));
            let has_zero = a.is(0) | b.is(0);
            let grows = match relation {
                Relation::Overflows(_, Sign::Unsigned) => {
                    !is_below(&product, a) & !is_below(&product, b)
                }
                _ => {
                    let signs = a.binary(BinaryOp::Xor, b).binary(BinaryOp::Xor, &product);
                    !product.is(0) & !signs.is_negative()
                }
            };
            vec![has_zero.clone().implies(fits.clone()), (fits & !has_zero).implies(grows)]
        }
    }
}
