//! Add-recurrences: values that start somewhere and move by a fixed step in each iteration.
//!
//! All arithmetic here is modulo 2 to the width, as the machine does it, so it needs no flags and
//! is exact under wrapping. A pointer is its address.

use std::cell::Cell;
use std::collections::BTreeMap;

use dashu_int::IBig;
use itertools::Itertools;

use crate::domains::{Range, ValueFacts};
use crate::flow::{Edge, LoopId, Point, SsaFunction};
use crate::ir::{Body, ConstantKind, Flags, InstId, Opcode, Type, Value, signed, wrapped};
use crate::semantics::{BinaryOp, MAX_WIDTH, integer_width};

/// How many instructions one sum may be expanded through.
const MOST_STEPS: usize = 64;

/// A constant plus multiples of values, modulo 2 to the `width`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sum {
    pub width: u32,
    /// Unsigned, as are the factors, of which none is zero.
    pub constant: IBig,
    pub terms: BTreeMap<Value, IBig>,
}

impl Sum {
    pub fn number(width: u32, value: impl Into<IBig>) -> Sum {
        Sum { width, constant: wrapped(value.into(), width), terms: BTreeMap::new() }
    }

    pub fn of(width: u32, value: Value) -> Sum {
        Sum { width, constant: IBig::ZERO, terms: BTreeMap::from([(value, IBig::ONE)]) }
    }

    /// `self + factor * other`.
    #[must_use]
    pub fn plus(mut self, factor: &IBig, other: &Sum) -> Sum {
        self.constant = wrapped(self.constant + factor * &other.constant, self.width);
        for (value, multiple) in &other.terms {
            let total = wrapped(
                self.terms.remove(value).unwrap_or_default() + factor * multiple,
                self.width,
            );
            self.terms.extend((!total.is_zero()).then_some((*value, total)));
        }
        self
    }

    #[must_use]
    pub fn minus(self, other: &Sum) -> Sum {
        self.plus(&IBig::NEG_ONE, other)
    }

    #[must_use]
    pub fn times(&self, factor: &IBig) -> Sum {
        Sum::number(self.width, 0).plus(factor, self)
    }

    /// Its signed value, if it has no terms.
    pub fn as_number(&self) -> Option<IBig> {
        self.terms.is_empty().then(|| signed(&self.constant, self.width))
    }

    /// A formula such as `%n - 2 * %i + 1`.
    pub fn spell(&self, body: &Body) -> String {
        let terms = self
            .terms
            .iter()
            .map(|(value, factor)| (signed(factor, self.width), Some(body.spell(*value))));
        let constant = Some((signed(&self.constant, self.width), None))
            .filter(|(constant, _)| !constant.is_zero());
        let mut text = String::new();
        for (factor, name) in
            terms.chain(constant).sorted_by_key(|(factor, _)| *factor < IBig::ZERO)
        {
            let is_negative = factor < IBig::ZERO;
            let size = if is_negative { -factor } else { factor };
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())]
                [usize::from(is_negative)];
            text += &match name {
                Some(name) if size.is_one() => name,
                Some(name) => format!("{size} * {name}"),
                None => size.to_string(),
            };
        }
        if text.is_empty() { "0".to_owned() } else { text }
    }
}

/// `start + step * k` in iteration `k` of a loop, where neither part changes inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recurrence {
    pub start: Sum,
    pub step: Sum,
}

pub struct Recurrences<'a> {
    function: SsaFunction<'a>,
    facts: &'a dyn ValueFacts,
    steps_left: Cell<usize>,
}

impl<'a> Recurrences<'a> {
    pub fn new(function: SsaFunction<'a>, facts: &'a dyn ValueFacts) -> Self {
        Recurrences { function, facts, steps_left: Cell::new(0) }
    }

    /// The width in which a type's values are computed.
    pub fn width_of(&self, ty: Type) -> Option<u32> {
        let Some(address_space) = ty.address_space() else { return integer_width(ty) };
        let module = self.function.module;
        let pointer = module.layout().pointer(address_space);
        let is_plain = module.has_exact_layout()
            && !module.layout().non_integral_address_spaces.contains(&address_space);
        (is_plain && pointer.bits == pointer.index_bits && pointer.bits <= MAX_WIDTH)
            .then_some(pointer.bits)
    }

    /// A value as a sum of the values that cannot be taken apart further.
    pub fn sum(&self, value: Value) -> Option<Sum> {
        self.steps_left.set(MOST_STEPS);
        Some(self.expand(value, self.width_of(self.function.body.type_of(value))?))
    }

    fn expand(&self, value: Value, width: u32) -> Sum {
        let body = self.function.body;
        let expanded = match (value, body.constant(value).map(|constant| &constant.kind)) {
            (_, Some(ConstantKind::Integer(number))) => Some(Sum::number(width, number.clone())),
            (Value::Instruction(id), _)
                if self.steps_left.replace(self.steps_left.get().saturating_sub(1)) > 0 =>
            {
                self.expand_instruction(id, width)
            }
            _ => None,
        };
        expanded.unwrap_or_else(|| Sum::of(width, value))
    }

    fn expand_instruction(&self, id: InstId, width: u32) -> Option<Sum> {
        let body = self.function.body;
        let instruction = &body[id];
        let operand = |index| self.expand(instruction.operand(index), width);
        match instruction.opcode {
            Opcode::Add => Some(operand(0).plus(&IBig::ONE, &operand(1))),
            Opcode::Or if instruction.flags.contains(Flags::DISJOINT) => {
                Some(operand(0).plus(&IBig::ONE, &operand(1)))
            }
            Opcode::Sub => Some(operand(0).minus(&operand(1))),
            Opcode::Mul => {
                let (left, right) = (operand(0), operand(1));
                right
                    .as_number()
                    .map(|factor| left.times(&factor))
                    .or_else(|| Some(right.times(&left.as_number()?)))
            }
            Opcode::Shl => {
                let amount = body
                    .constant(instruction.operand(1))?
                    .as_u64()
                    .filter(|amount| *amount < u64::from(width))?;
                Some(operand(0).times(&(IBig::ONE << amount as usize)))
            }
            Opcode::Xor if operand(1).as_number()? == IBig::NEG_ONE => {
                Some(Sum::number(width, -1).minus(&operand(0)))
            }
            Opcode::Trunc | Opcode::BitCast | Opcode::PtrToInt | Opcode::ZExt | Opcode::SExt => {
                (self.width_of(instruction.operands[0].ty)? >= width).then(|| operand(0))
            }
            Opcode::GetElementPtr => {
                let (offset, indices) = self.function.gep_parts(id)?;
                let base = operand(0).plus(&IBig::ONE, &Sum::number(width, offset));
                indices.into_iter().try_fold(base, |sum, (index, scale)| {
                    (body.type_of(index).integer_bits()? >= width)
                        .then(|| sum.plus(&scale.into(), &self.expand(index, width)))
                })
            }
            Opcode::Phi => {
                let cfg = &self.function.flow.cfg;
                let edges = instruction
                    .incoming()
                    .map(|(value, from)| (value, Edge { from, to: instruction.block }));
                let live: Vec<_> = edges.filter(|(_, edge)| self.facts.is_live(*edge)).collect();
                // On a cycle, the incoming names would mean the values of an earlier visit.
                let is_merge = live.iter().all(|(_, edge)| !cfg.is_retreating(*edge))
                    && self.function.flow.loops().irreducible_cycles().is_empty();
                is_merge.then(|| {
                    live.iter().map(|(value, _)| self.expand(*value, width)).all_equal_value().ok()
                })?
            }
            _ => None,
        }
    }

    /// The values that a header phi gets on the live edges from inside its loop, or from outside.
    fn incoming(&self, phi: InstId, from_inside: bool) -> impl Iterator<Item = Value> {
        let phi = &self.function.body[phi];
        let edges = phi.incoming().map(|(value, from)| (value, Edge { from, to: phi.block }));
        let tree = &self.function.flow.dominators;
        edges
            .filter(move |(_, edge)| {
                self.facts.is_live(*edge) && tree.is_back_edge(*edge) == from_inside
            })
            .map(|(value, _)| value)
    }

    /// The value that a header phi starts with, if it is the same for every way in.
    pub fn start_of(&self, phi: InstId) -> Option<Value> {
        self.incoming(phi, false).all_equal_value().ok()
    }

    fn varies_in(&self, value: Value, within: LoopId) -> bool {
        let definition = self.function.body.definition(value);
        let is_undef = self
            .function
            .body
            .constant(value)
            .is_some_and(|constant| constant.kind == ConstantKind::Undef);
        is_undef
            || definition.is_some_and(|definition| {
                self.function.flow.loops().contains(within, definition.block)
            })
    }

    /// What a header phi gains in each iteration, if that is always the same.
    pub fn step_of(&self, phi: InstId, within: LoopId, width: u32) -> Option<Sum> {
        let gain = |next| {
            self.steps_left.set(MOST_STEPS);
            self.expand(next, width).minus(&Sum::of(width, phi.into()))
        };
        let step = self.incoming(phi, true).map(gain).all_equal_value().ok()?;
        step.terms.keys().all(|&value| !self.varies_in(value, within)).then_some(step)
    }

    /// How a sum moves in a loop, if all that varies in it are recurrences of that loop.
    pub fn of_sum(&self, sum: &Sum, within: LoopId) -> Option<Recurrence> {
        let header = self.function.flow.loops().header(within);
        let (mut start, mut step) = (sum.clone(), Sum::number(sum.width, 0));
        for (&value, factor) in
            sum.terms.iter().filter(|(value, _)| self.varies_in(**value, within))
        {
            let phi = value.as_instruction().filter(|&id| {
                self.function.body[id].opcode == Opcode::Phi
                    && self.function.body[id].block == header
            })?;
            step = step.plus(factor, &self.step_of(phi, within, sum.width)?);
            self.steps_left.set(MOST_STEPS);
            start.terms.remove(&value);
            start = start.plus(factor, &self.expand(self.start_of(phi)?, sum.width));
        }
        Some(Recurrence { start, step })
    }

    pub fn of(&self, value: Value, within: LoopId) -> Option<Recurrence> {
        self.of_sum(&self.sum(value)?, within)
    }

    /// The values that a sum can have at a point.
    pub fn range_of(&self, sum: &Sum, point: Point) -> Range {
        let plain = Flags::empty();
        sum.terms.iter().fold(
            Range::constant(sum.width, sum.constant.clone()),
            |total, (value, factor)| {
                let range =
                    self.facts.range(*value, point).map_or(Range::full(sum.width), |range| {
                        match range.width() == sum.width {
                            true => range,
                            false => range.trunc(sum.width, plain),
                        }
                    });
                match signed(factor, sum.width) {
                    factor if factor == IBig::NEG_ONE => total.binary(BinaryOp::Sub, plain, &range),
                    factor if factor.is_one() => total.binary(BinaryOp::Add, plain, &range),
                    factor => total.binary(
                        BinaryOp::Add,
                        plain,
                        &range.binary(BinaryOp::Mul, plain, &Range::constant(sum.width, factor)),
                    ),
                }
            },
        )
    }

    /// For a value that moves in the loop around it, how it does so.
    pub fn describe(&self, value: Value) -> Option<String> {
        let (body, forest) = (self.function.body, self.function.flow.loops());
        let innermost = forest.innermost(body.definition(value)?.block);
        std::iter::successors(innermost, |&inner| forest.parent(inner)).find_map(|within| {
            let Recurrence { start, step } = self.of(value, within).filter(|found| found.step != Sum::number(found.step.width, 0))?;
            let (start, step, header) = (start.spell(body), step.spell(body), body[forest.header(within)].name);
            let unit = if body.type_of(value).is_pointer() { " bytes" } else { "" };
            Some(format!("`{{{start},+,{step}}}`: starts at `{start}`, and moves by `{step}`{unit} in each iteration of `%{header}`"))
        })
    }
}
