//! Add-recurrences: values that start somewhere and move by a fixed step in each iteration.
//!
//! All arithmetic here is modulo 2 to the width, as the machine does it, so it needs no flags and
//! is exact under wrapping. A pointer is its address.

use dashu_int::IBig;
use itertools::Itertools;

use super::expression::{Evolution, Expression, Induction};
use super::sum::Sum;
use crate::domains::{Range, ValueFacts};
use crate::flow::{LoopId, Point, SsaFunction};
use crate::ir::{Constant, ConstantKind, Flags, InstId, Type, Value, signed};
use crate::semantics::BinaryOp;

/// How many instructions one sum may be expanded through.
const MOST_STEPS: usize = 64;

/// `start + step * k` in iteration `k` of a loop, where neither part changes inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recurrence {
    pub start: Sum,
    pub step: Sum,
}

pub struct Recurrences<'a> {
    evolution: Evolution<'a>,
}

impl<'a> Recurrences<'a> {
    pub fn new(function: SsaFunction<'a>, facts: &'a dyn ValueFacts) -> Self {
        Recurrences { evolution: Evolution { function, facts } }
    }

    pub fn width_of(&self, ty: Type) -> Option<u32> {
        self.evolution.width_of(ty)
    }

    /// A value as a sum of the values that cannot be taken apart further.
    pub fn sum(&self, value: Value) -> Option<Sum> {
        Some(self.expand(value, self.width_of(self.evolution.function.body.type_of(value))?))
    }

    fn expand(&self, value: Value, width: u32) -> Sum {
        Expansion { evolution: self.evolution, width, steps_left: MOST_STEPS }.of(value)
    }

    /// What a header phi gains in each iteration, if that is the same sum on every back edge. For a
    /// vector, that is so in each lane.
    pub fn gain_of(&self, phi: InstId) -> Option<Sum> {
        let width = self.width_of(self.evolution.function.body[phi].ty.scalar())?;
        self.gain(&self.evolution.induction(phi)?, width)
    }

    fn gain(&self, induction: &Induction, width: u32) -> Option<Sum> {
        let before = Sum::of(width, induction.phi.into());
        let mut gains =
            induction.next.iter().map(|(next, _)| self.expand(*next, width).minus(&before));
        gains.all_equal_value().ok()
    }

    fn varies_in(&self, value: Value, within: LoopId) -> bool {
        let function = self.evolution.function;
        match value {
            Value::Instruction(id) => {
                function.flow.loops().contains(within, function.body[id].block)
            }
            Value::Constant(id) => function.body.constants[id].kind == ConstantKind::Undef,
            _ => false,
        }
    }

    /// How a sum moves in a loop, if all that varies in it are recurrences of that loop.
    pub fn of_sum(&self, sum: &Sum, within: LoopId) -> Option<Recurrence> {
        let (mut start, mut step) = (sum.clone(), Sum::number(sum.width, 0));
        for (&value, factor) in &sum.terms {
            if !self.varies_in(value, within) {
                continue;
            }
            let induction = self.evolution.induction(value.as_instruction()?)?;
            if induction.within != within {
                return None;
            }
            let gain = self.gain(&induction, sum.width)?;
            if gain.terms.keys().any(|&term| self.varies_in(term, within)) {
                return None;
            }
            step = step.plus(factor, &gain);
            start.terms.remove(&value);
            start = start.plus(factor, &self.expand(induction.start?, sum.width));
        }
        Some(Recurrence { start, step })
    }

    pub fn of(&self, value: Value, within: LoopId) -> Option<Recurrence> {
        self.of_sum(&self.sum(value)?, within)
    }

    /// The innermost loop around a value in which it moves, and how it does so.
    pub fn innermost(&self, value: Value) -> Option<(LoopId, Recurrence)> {
        let function = self.evolution.function;
        let forest = function.flow.loops();
        let innermost = forest.innermost(function.body.definition(value)?.block);
        std::iter::successors(innermost, |&inner| forest.parent(inner)).find_map(|within| {
            let recurrence = self.of(value, within)?;
            let moves = recurrence.step.as_number() != Some(IBig::ZERO);
            moves.then_some((within, recurrence))
        })
    }

    /// The values that a sum can have at a point.
    pub fn range_of(&self, sum: &Sum, point: Point) -> Range {
        let (width, plain) = (sum.width, Flags::empty());
        let mut total = Range::constant(width, sum.constant.clone());
        for (&value, factor) in &sum.terms {
            let range = match self.evolution.facts.range(value, point) {
                Some(range) if range.width() == width => range,
                Some(wider) => wider.trunc(width, plain),
                None => Range::full(width),
            };
            total = match signed(factor, width) {
                factor if factor == IBig::NEG_ONE => total.binary(BinaryOp::Sub, plain, &range),
                factor if factor.is_one() => total.binary(BinaryOp::Add, plain, &range),
                factor => {
                    let multiple =
                        range.binary(BinaryOp::Mul, plain, &Range::constant(width, factor));
                    total.binary(BinaryOp::Add, plain, &multiple)
                }
            };
        }
        total
    }
}

/// Takes values apart, modulo 2 to a width that none of them is below.
struct Expansion<'a> {
    evolution: Evolution<'a>,
    width: u32,
    steps_left: usize,
}

impl Expansion<'_> {
    fn of(&mut self, value: Value) -> Sum {
        let body = self.evolution.function.body;
        if let Some(number) = body.constant(value).and_then(Constant::as_unsigned) {
            return Sum::number(self.width, number.clone());
        }
        let expanded = value.as_instruction().and_then(|id| self.of_instruction(id));
        expanded.unwrap_or_else(|| Sum::of(self.width, value))
    }

    /// An operand of another type, unless it has too few bits.
    fn of_resized(&mut self, value: Value) -> Option<Sum> {
        let width = self.evolution.width_of(self.evolution.function.body.type_of(value))?;
        (width >= self.width).then(|| self.of(value))
    }

    fn of_instruction(&mut self, id: InstId) -> Option<Sum> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        match self.evolution.expression(id)? {
            Expression::Add(left, right) => Some(self.of(left).plus(&IBig::ONE, &self.of(right))),
            Expression::Sub(left, right) => Some(self.of(left).minus(&self.of(right))),
            Expression::Mul(left, right) => {
                let (left, right) = (self.of(left), self.of(right));
                match right.as_number() {
                    Some(factor) => Some(left.times(&factor)),
                    None => Some(right.times(&left.as_number()?)),
                }
            }
            Expression::Scale(value, exponent) => {
                Some(self.of(value).times(&(IBig::ONE << exponent as usize)))
            }
            Expression::Not(value) => Some(Sum::number(self.width, -1).minus(&self.of(value))),
            Expression::Extend(value, _)
            | Expression::Truncate(value)
            | Expression::Address(value)
            | Expression::Same(value) => self.of_resized(value),
            Expression::Offset { base, bytes, indices } => {
                let mut sum = self.of(base).plus(&IBig::ONE, &Sum::number(self.width, bytes));
                for (index, stride) in indices {
                    sum = sum.plus(&stride.into(), &self.of_resized(index)?);
                }
                Some(sum)
            }
            // A loop that never goes round leaves its phis at their starts.
            Expression::Induction(induction) if induction.next.is_empty() => {
                Some(self.of(induction.start?))
            }
            Expression::Induction(_) => None,
            Expression::Merge(values) => {
                values.into_iter().map(|value| self.of(value)).all_equal_value().ok()
            }
        }
    }
}
