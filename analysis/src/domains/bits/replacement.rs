//! What may stand in place of an instruction's result.
//!
//! A window lets all uses of `undef` see the same. That is one of the ways in which the program may
//! run, which is enough for a fold.

use super::cone::{Cone, Reach};
use super::diagram::Node;
use super::machine::{Term, has_term};
use super::outline::has_promises;
use super::values::{Copied, Values};
use super::vector::{Bit, Bits, word_of};
use super::window::Window;
use crate::ir::{Constant, ConstantKind, Flags, InstId, Instruction, Opcode, Type, Value};
use crate::semantics::{Operator, Scalar, Sign, Word};

/// How many users of an operand are looked at for the same computation.
const MOST_TWINS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Replacement {
    /// It may be poison.
    Constant(Constant),
    /// A written value that dominates the instruction.
    Value(Value),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grounds {
    Range,
    /// The instruction passes a value on: a load, a phi, a `select` or a call.
    Copy,
    /// An earlier instruction computes the same from the same operands.
    Twin,
    /// The definitions of its operands, and perhaps some branches or assumptions.
    Bits,
}

fn scalar_constant(ty: Type, bits: &Word) -> Option<Constant> {
    if ty.is_float() {
        return Some(Constant::new(ty, ConstantKind::Float(bits.to_u128()?)));
    }
    ty.is_integer().then(|| Constant::integer(ty, bits.value(Sign::Unsigned)))
}

impl Values<'_> {
    pub fn replacement(&self, id: InstId) -> Option<(Replacement, Grounds)> {
        let function = self.function;
        let (value, ty) = (function.resolve(id.into()), function.body[id].ty);
        if value != id.into() {
            return Some((self.spelt(value).or_else(|| self.by_range(value, id))?, Grounds::Copy));
        }
        if let Some(replacement) = self.by_copy(id) {
            return Some((replacement, Grounds::Copy));
        }
        if let Some(replacement) = self.by_range(value, id) {
            return Some((replacement, Grounds::Range));
        }
        if has_term(ty) && !ty.scalar().is_pointer() && !ty.is_aggregate() {
            let cone = self.cone(value, function.point_of(id), Reach::Deep);
            if let Some(replacement) = self.by_bits(id, cone) {
                return Some((replacement, Grounds::Bits));
            }
        }
        let twin = self.twin(id)?;
        Some((Replacement::Value(twin.into()), Grounds::Twin))
    }

    /// The branches and assumptions without which a replacement by bits is not found.
    pub fn conditions_behind(&self, id: InstId, found: &Replacement) -> Vec<InstId> {
        let cone = self.cone(id.into(), self.function.point_of(id), Reach::Deep);
        needed_conditions(cone, |cone| self.by_bits(id, cone).as_ref() == Some(found))
    }

    fn by_copy(&self, id: InstId) -> Option<Replacement> {
        match self.copied(id) {
            Some(Copied::Value(value)) => self.spelt(value),
            Some(Copied::Constant(constant)) => Some(Replacement::Constant(constant)),
            None => self.spelt(self.chosen(id)?),
        }
    }

    /// An uninitialised variable is left as it is, with its warning.
    fn spelt(&self, value: Value) -> Option<Replacement> {
        match self.function.body.constant(value) {
            Some(constant) if constant.kind == ConstantKind::Undef => None,
            Some(constant) => Some(Replacement::Constant(constant.clone())),
            None => self.function.is_written(value).then_some(Replacement::Value(value)),
        }
    }

    /// The constant that an integer is where an instruction uses it.
    pub fn by_range(&self, value: Value, user: InstId) -> Option<Replacement> {
        let ty = self.function.body.type_of(value);
        if !ty.is_integer() {
            return None;
        }
        let range = self.ranges.at(value, self.function.point_of(user))?;
        Some(Replacement::Constant(Constant::integer(ty, range.as_constant()?.clone())))
    }

    /// The operand that a `select` or a `getelementptr` gives, unless it gives poison.
    fn chosen(&self, id: InstId) -> Option<Value> {
        let instruction = &self.function.body[id];
        match instruction.opcode {
            Opcode::Select if instruction.operand(1) == instruction.operand(2) => {
                Some(instruction.operand(1))
            }
            Opcode::Select => {
                let condition =
                    self.ranges.at(instruction.operand(0), self.function.point_of(id))?;
                Some(instruction.operand(if condition.as_constant()?.is_zero() { 2 } else { 1 }))
            }
            Opcode::GetElementPtr => {
                let (base, indices) = instruction.operands.split_first()?;
                let is_zero = |value| {
                    self.function.body.constant(value).and_then(Constant::as_u64) == Some(0)
                };
                (base.ty == instruction.ty && indices.iter().all(|it| is_zero(it.value)))
                    .then_some(base.value)
            }
            _ => None,
        }
    }

    fn twin(&self, id: InstId) -> Option<InstId> {
        let function = self.function;
        let instruction = &function.body[id];
        Operator::of(function.body, instruction)?;
        let shared = instruction.operands.iter().find(|operand| operand.value.is_local())?;
        let is_twin = |&other: &InstId| {
            let earlier = &function.body[other];
            let operands =
                |it: &Instruction| it.operands.iter().map(|it| it.value).collect::<Vec<_>>();
            (earlier.opcode, earlier.ty) == (instruction.opcode, instruction.ty)
                && Operator::of(function.body, earlier) == Operator::of(function.body, instruction)
                && operands(earlier) == operands(instruction)
                && instruction.flags.contains(earlier.flags - Flags::TAIL)
                && !has_promises(function, other)
                && function.dominates(other, id)
        };
        function.users(shared.value).iter().copied().take(MOST_TWINS).find(is_twin)
    }

    fn by_bits(&self, id: InstId, cone: Cone) -> Option<Replacement> {
        let ty = self.function.body[id].ty;
        let mut window = Window::new(self, cone, self.function.point_of(id));
        window.folded = Some(id);
        let term = window.term(id.into())?;
        window.finish();
        if window.facts == Node::FALSE {
            return None;
        }
        let lanes: Vec<(&Scalar<Bits>, Node)> = term
            .scalars()
            .into_iter()
            .map(|lane| (lane, window.with(window.facts, || !lane.poison.clone())))
            .collect();
        if let Some(constant) = as_constant(&window, ty, &lanes) {
            return Some(Replacement::Constant(constant));
        }
        let candidates = window.cone.values.clone().into_iter().skip(1).rev();
        for other in candidates
            .filter(|&it| self.function.body.type_of(it) == ty && self.function.is_written(it))
        {
            if window.term(other).is_some_and(|it| is_same(&window, &lanes, &it))
                && self.is_available(other, id)
                && self.reads_undef_once(&window.cone, &[other])
            {
                return Some(Replacement::Value(other));
            }
        }
        None
    }
}

/// Drops each condition in turn, and keeps those without which `holds` fails.
pub(super) fn needed_conditions(mut cone: Cone, holds: impl Fn(Cone) -> bool) -> Vec<InstId> {
    for index in (0..cone.conditions.len()).rev() {
        let mut smaller = cone.clone();
        smaller.conditions.remove(index);
        if holds(smaller.clone()) {
            cone = smaller;
        }
    }
    cone.conditions.iter().map(|condition| condition.origin).collect()
}

/// Each lane comes with what holds if it is not poison.
fn as_constant(
    window: &Window<'_, '_>,
    ty: Type,
    lanes: &[(&Scalar<Bits>, Node)],
) -> Option<Constant> {
    if lanes.iter().all(|(_, given)| *given == Node::FALSE) {
        return Some(Constant::new(ty, ConstantKind::Poison));
    }
    let of_lane = |&(lane, given): &(&Scalar<Bits>, Node)| {
        if given == Node::FALSE {
            return Some(Constant::new(ty.scalar(), ConstantKind::Poison));
        }
        let bits = (0..lane.bits.nodes.len()).map(|index| {
            let may_be = |value| window.may_be(given, value, || lane.bits.at(index));
            if may_be(true) { (!may_be(false)).then_some(true) } else { Some(false) }
        });
        scalar_constant(ty.scalar(), &word_of(bits.collect::<Option<Vec<_>>>()?.into_iter()))
    };
    let mut members: Vec<Constant> = lanes.iter().map(of_lane).collect::<Option<_>>()?;
    if ty.is_vector() {
        Some(Constant::new(ty, ConstantKind::Aggregate(members.into())))
    } else {
        members.pop()
    }
}

fn is_same(window: &Window<'_, '_>, lanes: &[(&Scalar<Bits>, Node)], other: &Term) -> bool {
    let logic = &window.logic;
    lanes.iter().zip(other.scalars()).all(|(&(lane, given), other)| {
        let mut pairs = lane.bits.nodes.iter().zip(other.bits.nodes.iter());
        pairs.all(|(&a, &b)| {
            !window.may_be(given, true, || Bit { node: logic.differ(a, b), logic: logic.clone() })
        }) && !window.may_be(given, true, || other.poison.clone())
    })
}
