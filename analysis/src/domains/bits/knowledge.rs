//! What is true of every result of a value that is not poison, and whether it can be poison.

use itertools::Itertools;

use super::cone::{Cone, Reach};
use super::diagram::Node;
use super::replacement::needed_conditions;
use super::values::Values;
use super::vector::{Bits, word_of};
use super::window::{Window, is_within};
use crate::domains::float_classes::FloatClasses;
use crate::domains::range::Range;
use crate::flow::Point;
use crate::ir::{InstId, Value};
use crate::semantics::{BinaryOp, BitVector, PoisonCause, Scalar, Sign, Word};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Knowledge {
    /// One for an integer, and one for each lane of a vector of them. A lane that is poison has none.
    pub lanes: Vec<Option<Lane>>,
    /// Of a float, or of all the lanes of a vector of them.
    pub classes: Option<FloatClasses>,
    pub poison: Poison,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lane {
    /// From the lowest up.
    pub bits: Vec<Option<bool>>,
    /// How many of the highest bits are equal.
    pub sign_bits: u32,
    pub range: Range,
    pub is_non_zero: bool,
    pub has_at_most_one_bit: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Poison {
    Never,
    /// With the values at which it may start. One that has no cause is not looked into.
    Possible(Vec<(Value, Option<PoisonCause>)>),
    Always(Vec<(Value, Option<PoisonCause>)>),
}

impl Lane {
    pub fn allows(&self, word: &Word) -> bool {
        let (width, ones) = (word.bits(), word.count_ones().to_u128());
        let has_bits =
            (0..).zip(&self.bits).all(|(index, bit)| bit.is_none_or(|bit| word.bit(index) == bit));
        has_bits
            && (width - self.sign_bits..width).all(|index| word.bit(index) == word.is_negative())
            && self.range.contains(&word.value(Sign::Unsigned))
            && (!self.is_non_zero || ones != Some(0))
            && (!self.has_at_most_one_bit || ones <= Some(1))
    }
}

impl Values<'_> {
    fn faithful_cone(&self, value: Value, point: Point) -> Option<Cone> {
        let mut cones = [Reach::Deep, Reach::Operands, Reach::Nothing]
            .into_iter()
            .map(|reach| self.cone(value, point, reach));
        cones.find(|cone| self.reads_undef_once(cone, &[value]))
    }

    pub fn knowledge(&self, value: Value, point: Point) -> Option<Knowledge> {
        self.knowledge_in(self.faithful_cone(value, point)?, value, point)
    }

    /// The branches and assumptions without which less is known of a value's bits or classes.
    pub fn conditions_of(&self, value: Value, point: Point, known: &Knowledge) -> Vec<InstId> {
        let Some(cone) = self.faithful_cone(value, point) else { return Vec::new() };
        needed_conditions(cone, |cone| {
            self.knowledge_in(cone, value, point)
                .is_some_and(|it| (&it.lanes, it.classes) == (&known.lanes, known.classes))
        })
    }

    fn knowledge_in(&self, cone: Cone, value: Value, point: Point) -> Option<Knowledge> {
        let ty = self.function.body.type_of(value);
        let mut window = Window::new(self, cone, point);
        let term = window.term(value)?;
        window.finish();
        if window.facts == Node::FALSE {
            return None;
        }
        let scalars = term.scalars();
        let range = self.ranges.at(value, point).filter(|it| ty.is_integer() && !it.is_empty());
        let mut lanes = Vec::new();
        if ty.scalar().is_integer() {
            lanes.extend(scalars.iter().map(|scalar| lane(&window, scalar, range.as_ref())));
        }
        Some(Knowledge {
            lanes,
            classes: FloatClasses::applies_to(ty).then(|| window.classes(ty, &scalars)),
            poison: poison(&window, &scalars),
        })
    }
}

fn lane(window: &Window<'_, '_>, scalar: &Scalar<Bits>, range: Option<&Range>) -> Option<Lane> {
    let (bits, width) = (&scalar.bits, scalar.bits.width());
    let mut given = window.with(window.facts, || !scalar.poison.clone());
    if let Some(range) = range {
        given = window.with(given, || is_within(bits, range));
    }
    if given == Node::FALSE {
        return None;
    }
    let known = (0..width).map(|index| {
        let may_be = |value| window.may_be(given, value, || bits.bit(index));
        [false, true].into_iter().find(|&value| !may_be(!value))
    });
    let is_sign = |&index: &u32| {
        !window.may_be(given, false, || bits.extract(index, 1).equals(&bits.extract(width - 1, 1)))
    };
    let [signed, unsigned] = Sign::BOTH.map(|sign| {
        let [least, greatest] =
            [false, true].map(|wanted| extreme(window, given, bits, sign, wanted).value(sign));
        Range::between(width, least, greatest)
    });
    let bounds = signed.intersection(&unsigned);
    let without_lowest_bit =
        || bits.binary(BinaryOp::And, &bits.binary(BinaryOp::Sub, &Bits::literal(width, 1)));
    Some(Lane {
        bits: known.collect(),
        sign_bits: 1 + (0..width - 1).rev().take_while(is_sign).count() as u32,
        range: range.map_or(bounds.clone(), |range| bounds.intersection(range)),
        is_non_zero: !window.may_be(given, true, || bits.is(0)),
        has_at_most_one_bit: !window.may_be(given, false, || without_lowest_bit().is(0)),
    })
}

/// A bound on the greatest value, or else the least, found bit by bit from the highest down.
fn extreme(
    window: &Window<'_, '_>,
    mut given: Node,
    bits: &Bits,
    sign: Sign,
    is_greatest: bool,
) -> Word {
    let mut found = vec![false; bits.nodes.len()];
    for index in (0..found.len()).rev() {
        let wanted = is_greatest != (sign == Sign::Signed && index + 1 == found.len());
        found[index] = window.may_be(given, wanted, || bits.at(index)) == wanted;
        given = window.with(given, || if found[index] { bits.at(index) } else { !bits.at(index) });
    }
    word_of(found.into_iter())
}

fn poison(window: &Window<'_, '_>, scalars: &[&Scalar<Bits>]) -> Poison {
    let may_be =
        |given, value| scalars.iter().any(|it| window.may_be(given, value, || it.poison.clone()));
    if !may_be(window.facts, true) {
        return Poison::Never;
    }
    let reaching = window.origins.iter().filter(|origin| {
        window.cone.values.contains(&origin.value)
            && may_be(window.with(window.facts, || origin.condition.clone()), true)
    });
    let origins = reaching.map(|origin| (origin.value, origin.cause)).unique().collect();
    if may_be(window.facts, false) { Poison::Possible(origins) } else { Poison::Always(origins) }
}
