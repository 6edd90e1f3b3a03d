//! One path through an iteration, as linear inequalities over unbounded integers.
//!
//! Each value is a variable for its signed or its unsigned reading. An operation ties its result
//! to its operands only once it is shown not to wrap, or to wrap always alike. Everything that is
//! encoded must be known not to be poison: a branch's operand, or the value of a tested phi. Its
//! operands then are not poison either, which is what allows their flags and ranges to be used.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::live_loop::{LiveLoop, conditions_along};

use crate::domains::{Guard, Linear, Maximum, Range, System, Test};
use crate::evolution::Expression;
use crate::flow::{Edge, Point};
use crate::ir::{BlockId, Flags, InstId, Instruction, IntPredicate, Opcode, Value};
use crate::semantics::{BinaryOp, Extremum, Operator, Sign};

/// Past this many variables, definitions are no longer looked into.
const MOST_VARIABLES: usize = 48;

/// How many conditions of one list are encoded.
const MOST_CONDITIONS: usize = 16;

/// What is known of the phis of inner loops.
pub trait Trends {
    /// 1 if a reading never falls below its start, and -1 if it never rises above it.
    fn direction(&self, phi: InstId, sign: Sign) -> Option<i128>;
}

/// A place inside an iteration where paths meet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merge {
    Block(BlockId),
    Select(InstId),
}

/// One way to a merge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Edge(Edge),
    Select(InstId, bool),
}

/// A fact that is added as soon as the system proves its premise.
#[derive(Clone)]
enum Pending {
    /// `result` is `exact`, wrapped into `limits`. With `flag`, it does not wrap.
    Wraps { result: Linear, exact: Linear, limits: (i128, i128), flag: Option<(InstId, Flags)> },
    /// If each form in `premises` is at least zero, so is `conclusion`.
    Implies { premises: Vec<Linear>, conclusion: Linear },
}

#[derive(Clone)]
pub struct Encoding<'s, 'a> {
    subject: &'s LiveLoop<'a>,
    trends: &'s dyn Trends,
    choices: &'s [Choice],
    pub system: System,
    variables: FxHashMap<(Value, Sign), Linear>,
    pending: Vec<Pending>,
    /// The first merge that was met for which the path has made no choice.
    pub open_merge: Option<Merge>,
    pub leans_on: Vec<(InstId, Flags)>,
}

impl<'s, 'a> Encoding<'s, 'a> {
    pub fn new(subject: &'s LiveLoop<'a>, trends: &'s dyn Trends, choices: &'s [Choice]) -> Self {
        Encoding {
            subject,
            trends,
            choices,
            system: System::default(),
            variables: FxHashMap::default(),
            pending: Vec::new(),
            open_merge: None,
            leans_on: Vec::new(),
        }
    }

    fn width_of(&self, value: Value) -> Option<u32> {
        self.subject
            .evolution()
            .width_of(self.subject.function.body.type_of(value))
            .filter(|width| *width <= 64)
    }

    /// One reading of a value that is used at `point`. A type that is not modelled gives `None`.
    pub fn term(&mut self, value: Value, sign: Sign, point: Point) -> Option<Linear> {
        let width = self.width_of(value)?;
        let (low, high) =
            self.subject.facts.range(value, point).unwrap_or(Range::full(width)).bounds(sign)?;
        if !value.is_local() && low == high {
            return Some(low.into());
        }
        let known = self.variables.get(&(value, sign)).cloned();
        let variable = known.clone().unwrap_or_else(|| self.system.fresh());
        self.system.at_most(&low.into(), &variable);
        self.system.at_most(&variable, &high.into());
        let is_integer_constant =
            !value.is_local() && self.subject.function.body.type_of(value).is_integer();
        if known.is_some() || is_integer_constant {
            return Some(variable);
        }
        self.variables.insert((value, sign), variable.clone());
        if let Some(other) = self.variables.get(&(value, sign.other())).cloned() {
            self.wraps(&variable, other.clone(), width, sign, None);
            self.wraps(&other, variable.clone(), width, sign.other(), None);
        }
        if let Some(id) = value.as_instruction()
            && self.variables.len() < MOST_VARIABLES
        {
            self.define(&variable, id, sign, width);
        }
        Some(variable)
    }

    fn wraps(
        &mut self,
        result: &Linear,
        exact: Linear,
        width: u32,
        sign: Sign,
        flag: Option<(InstId, Flags)>,
    ) {
        let limits = Range::full(width).bounds(sign);
        self.pending.extend(limits.map(|limits| Pending::Wraps {
            result: result.clone(),
            exact,
            limits,
            flag,
        }));
    }

    fn implies(&mut self, premises: Vec<Linear>, conclusion: Linear) {
        self.pending.push(Pending::Implies { premises, conclusion });
    }

    /// Ties a result to its operands. Where that is not possible, it keeps only its range.
    fn define(&mut self, result: &Linear, id: InstId, sign: Sign, width: u32) -> Option<()> {
        let function = self.subject.function;
        let (instruction, point) = (&function.body[id], function.point_of(id));
        let evolution = self.subject.evolution();
        // `disjoint` makes an equation of its own, in `define_by_bounds`.
        let flag_for = |sign| match evolution.no_wrap_flag(id, sign)? {
            Flags::DISJOINT => None,
            flag => Some((id, flag)),
        };
        let flags = Sign::BOTH.map(flag_for);
        if flags != [None, None] && flags_shape_range(self.subject, id) {
            self.leans_on.extend(flags.into_iter().flatten());
        }
        // The reading in which the operation is defined, if it has only one.
        let natural = match instruction.opcode {
            Opcode::UDiv
            | Opcode::URem
            | Opcode::LShr
            | Opcode::And
            | Opcode::Or
            | Opcode::GetElementPtr => Some(Sign::Unsigned),
            Opcode::SDiv | Opcode::SRem | Opcode::AShr => Some(Sign::Signed),
            _ => None,
        };
        if natural == Some(sign.other())
            || flag_for(sign).is_none() && flag_for(sign.other()).is_some()
        {
            self.term(id.into(), sign.other(), point);
        }
        match instruction.opcode {
            _ if natural == Some(sign.other()) => None,
            Opcode::Phi | Opcode::Select => self.define_merge(result, id, sign),
            Opcode::Call => self.define_extremum(result, id, sign),
            opcode if natural.is_some() && opcode != Opcode::GetElementPtr => {
                self.define_by_bounds(result, id, sign, width)
            }
            _ => {
                let exact = self.unwrapped(evolution.expression(id)?, sign, width, point)?;
                self.wraps(result, exact, width, sign, flag_for(sign));
                Some(())
            }
        }
    }

    /// What an expression would be if it did not wrap.
    fn unwrapped(
        &mut self,
        expression: Expression,
        sign: Sign,
        width: u32,
        point: Point,
    ) -> Option<Linear> {
        let mut term = |value, sign| self.term(value, sign, point);
        Some(match expression {
            Expression::Add(left, right) => term(left, sign)?.plus(1, &term(right, sign)?),
            Expression::Sub(left, right) => term(left, sign)?.minus(&term(right, sign)?),
            Expression::Mul(left, right) => {
                let (left, right) = (term(left, sign)?, term(right, sign)?);
                match right.as_number() {
                    Some(factor) => left.times(factor),
                    None => right.times(left.as_number()?),
                }
            }
            Expression::Scale(value, exponent) => term(value, sign)?.times(1 << exponent),
            Expression::Not(value) => term(value, sign)?.times(-1).offset(-1),
            Expression::Extend(value, reading) => term(value, reading)?,
            Expression::Address(pointer) => term(pointer, Sign::Unsigned)?,
            Expression::Truncate(value) | Expression::Same(value) => term(value, sign)?,
            Expression::Offset { base, bytes, indices } => {
                let mut address = term(base, sign)?.offset(bytes.into());
                for (index, stride) in indices {
                    if self.width_of(index)? > width {
                        return None;
                    }
                    address = address.plus(stride.into(), &self.term(index, Sign::Signed, point)?);
                }
                address
            }
            Expression::Induction(_) | Expression::Merge(_) => return None,
        })
    }

    /// Divisions, remainders and bitwise operations, each in the reading that suits it.
    fn define_by_bounds(
        &mut self,
        result: &Linear,
        id: InstId,
        sign: Sign,
        width: u32,
    ) -> Option<()> {
        let function = self.subject.function;
        let (instruction, point) = (&function.body[id], function.point_of(id));
        let (left, right) = (
            self.term(instruction.operand(0), sign, point)?,
            self.term(instruction.operand(1), sign, point)?,
        );
        let divisor = match instruction.opcode {
            Opcode::LShr | Opcode::AShr => power_of_two(&right, width),
            _ => right.as_number().filter(|divisor| *divisor > 0),
        };
        match (instruction.opcode, divisor) {
            (Opcode::UDiv | Opcode::LShr | Opcode::AShr | Opcode::SDiv, Some(divisor)) => {
                let rest = left.minus(&result.times(divisor));
                self.system.at_most(&rest, &(divisor - 1).into());
                let rounds_down = instruction.opcode != Opcode::SDiv;
                self.system.at_most(&(if rounds_down { 0 } else { 1 - divisor }).into(), &rest);
                if !rounds_down {
                    self.implies(vec![left.clone()], rest.clone());
                    self.implies(vec![left.times(-1)], rest.times(-1));
                }
            }
            (Opcode::UDiv | Opcode::LShr, None) => {
                self.system.at_most(result, &left);
                let halving = if instruction.opcode == Opcode::UDiv { 2 } else { 1 };
                self.implies(vec![right.offset(-halving)], left.minus(&result.times(2)));
            }
            (Opcode::URem | Opcode::SRem, _) => {
                self.implies(vec![left.clone()], result.clone());
                self.implies(vec![left.clone()], left.minus(result));
                self.implies(vec![right.clone()], right.minus(result).offset(-1));
            }
            (Opcode::And, _) => {
                self.system.at_most(result, &left);
                self.system.at_most(result, &right);
            }
            (Opcode::Or, _) if instruction.flags.contains(Flags::DISJOINT) => {
                self.system.equate(result, &left.plus(1, &right))
            }
            (Opcode::Or, _) => {
                self.system.at_most(&left, result);
                self.system.at_most(&right, result);
            }
            _ => {}
        }
        Some(())
    }

    fn define_extremum(&mut self, result: &Linear, id: InstId, sign: Sign) -> Option<()> {
        let function = self.subject.function;
        let (call, point) = (&function.body[id], function.point_of(id));
        let direction = match Operator::of(function.body, call)?.as_extremum()? {
            (_, compared) if compared != sign => return None,
            (Extremum::Min, _) => 1,
            (Extremum::Max, _) => -1,
        };
        let operands =
            [self.term(call.operand(1), sign, point)?, self.term(call.operand(2), sign, point)?];
        let [first, second, result] =
            [&operands[0], &operands[1], result].map(|form| form.times(direction));
        for (one, other) in [(&first, &second), (&second, &first)] {
            self.system.at_most(&result, one);
            self.implies(vec![other.minus(one)], result.minus(one));
        }
        Some(())
    }

    fn define_merge(&mut self, result: &Linear, id: InstId, sign: Sign) -> Option<()> {
        let function = self.subject.function;
        let instruction = &function.body[id];
        if self.subject.is_invariant(id.into()) || self.subject.is_header_phi(id.into()) {
            return None;
        } else if instruction.opcode == Opcode::Phi
            && function.flow.loops().headed_by(instruction.block).is_some()
        {
            return self.define_inner_phi(result, id, sign);
        }
        let is_same_test = |other: InstId| {
            let test = |select: &Instruction| (select.opcode, select.block, select.operand(0));
            other == id
                || test(&function.body[other]) == test(instruction)
                    && instruction.operand(0).is_local()
        };
        let chosen = self.choices.iter().find_map(|choice| match *choice {
            Choice::Select(select, holds) if is_same_test(select) => {
                Some((instruction.operand(if holds { 1 } else { 2 }), function.point_of(id)))
            }
            Choice::Edge(edge)
                if edge.to == instruction.block && instruction.opcode == Opcode::Phi =>
            {
                instruction
                    .incoming()
                    .find(|(_, from)| *from == edge.from)
                    .map(|(value, from)| (value, Point::end_of(from)))
            }
            _ => None,
        });
        let Some((value, point)) = chosen else {
            // In an irreducible cycle, an incoming name may mean the value of an earlier visit.
            let is_phi = instruction.opcode == Opcode::Phi;
            let merge = if is_phi { Merge::Block(instruction.block) } else { Merge::Select(id) };
            if function.flow.loops().irreducible_cycles().is_empty() {
                self.open_merge.get_or_insert(merge);
            }
            return None;
        };
        let incoming = self.term(value, sign, point)?;
        self.system.equate(result, &incoming);
        Some(())
    }

    /// An inner loop's phi is known only if that loop moves it one way.
    fn define_inner_phi(&mut self, result: &Linear, phi: InstId, sign: Sign) -> Option<()> {
        let direction = self.trends.direction(phi, sign)?;
        let start =
            self.term(self.subject.start_of(phi)?, sign, self.subject.function.point_of(phi))?;
        self.system.at_most(&start.times(direction), &result.times(direction));
        Some(())
    }

    /// Adds the conditions that the path's choices imply.
    pub fn assume_choices(&mut self, phis: &[InstId]) {
        let function = self.subject.function;
        for choice in self.choices {
            let guards = match *choice {
                Choice::Select(select, holds) => {
                    Guard::of_choice(function.body, function.flow, select, holds)
                }
                Choice::Edge(edge) => conditions_along(
                    function,
                    edge,
                    function.flow.dominators.idom(edge.to).unwrap_or(edge.from),
                ),
            };
            self.assume_relevant(&guards, phis);
        }
    }

    /// Adds those of some conditions that are about `phis`, or about a value that is encoded.
    pub fn assume_relevant(&mut self, guards: &[Guard], phis: &[InstId]) {
        let mut count = 0;
        for guard in guards {
            let is_encoded =
                Sign::BOTH.iter().any(|&sign| self.variables.contains_key(&(guard.subject, sign)));
            let is_flag =
                self.subject.function.body.type_of(guard.subject).integer_bits() == Some(1);
            if !is_flag
                && count < MOST_CONDITIONS
                && (is_encoded
                    || phis.iter().any(|&phi| self.subject.is_poisoned_by(guard.subject, phi)))
            {
                self.assume(guard);
                count += 1;
            }
        }
    }

    fn assume(&mut self, guard: &Guard) -> Option<()> {
        use IntPredicate::*;
        let point = self.subject.function.point_of(guard.origin);
        let is_pointer = self.subject.function.body.type_of(guard.subject).is_pointer();
        let signs = match guard.test {
            Test::Compare(predicate, _) if !predicate.is_equality() => vec![Sign::of(predicate)],
            _ if is_pointer => vec![Sign::Unsigned],
            _ => vec![Sign::Unsigned, Sign::Signed],
        };
        for sign in signs {
            let left = self.term(guard.subject, sign, point)?;
            let (predicate, right) = match &guard.test {
                Test::Compare(predicate, other) => (*predicate, self.term(*other, sign, point)?),
                Test::Within(range) => {
                    let (low, high) = range.bounds(sign)?;
                    self.system.at_most(&low.into(), &left);
                    (Ule, high.into())
                }
            };
            match predicate {
                Eq => self.system.equate(&left, &right),
                Ne => {
                    for gap in [left.minus(&right), right.minus(&left)] {
                        self.implies(vec![gap.clone()], gap.offset(-1));
                    }
                }
                Ult | Slt => self.system.at_most(&left.offset(1), &right),
                Ule | Sle => self.system.at_most(&left, &right),
                Ugt | Sgt => self.system.at_most(&right.offset(1), &left),
                Uge | Sge => self.system.at_most(&right, &left),
            }
        }
        Some(())
    }

    /// Adds the pending facts whose premises hold. A flag is used only where nothing else helps.
    pub fn settle(&mut self, may_use_flags: bool) {
        const MOST_ROUNDS: usize = 8;
        let mut uses_flags = false;
        // Each fact remembers the size of the system that failed to prove it, and is tried again
        // only once the system has grown.
        let mut pending = self.pending.drain(..).map(|fact| (fact, None)).collect_vec();
        for _ in 0..MOST_ROUNDS {
            let count = pending.len();
            pending.retain_mut(|(fact, failed_at)| {
                let size = Some(self.system.size());
                let has_grown = std::mem::replace(failed_at, size) != size;
                let is_proven = has_grown && self.discharge(fact);
                let is_added = is_proven || uses_flags && self.discharge_by_flag(fact);
                !is_added
            });
            if pending.len() == count {
                if uses_flags || !may_use_flags {
                    break;
                }
                uses_flags = true;
            }
        }
        self.pending = pending.into_iter().map(|(fact, _)| fact).collect();
    }

    fn discharge(&mut self, fact: &Pending) -> bool {
        match fact {
            Pending::Implies { premises, conclusion } => {
                let holds = premises.iter().all(|premise| self.system.proves(&0.into(), premise));
                if holds {
                    self.system.at_most(&0.into(), conclusion);
                }
                holds
            }
            Pending::Wraps { result, exact, limits: (low, high), .. } => {
                let modulus = high - low + 1;
                let (Maximum::AtMost(least), Maximum::AtMost(most)) =
                    (self.system.maximum(&exact.times(-1)), self.system.maximum(exact))
                else {
                    return false;
                };
                let turns = (-least - low).div_euclid(modulus);
                let is_one_turn = (most - low).div_euclid(modulus) == turns;
                if is_one_turn {
                    self.system.equate(result, &exact.offset(-turns * modulus));
                }
                is_one_turn
            }
        }
    }

    fn discharge_by_flag(&mut self, fact: &Pending) -> bool {
        let Pending::Wraps { result, exact, flag: Some(flag), .. } = fact else { return false };
        self.leans_on.push(*flag);
        self.system.equate(result, exact);
        true
    }
}

fn power_of_two(amount: &Linear, width: u32) -> Option<i128> {
    let amount = amount.as_number()?;
    if !(0..i128::from(width)).contains(&amount) {
        return None;
    }
    Some(1 << amount)
}

/// Whether an operation's flags narrow its range, so that a proof from ranges leans on them.
fn flags_shape_range(subject: &LiveLoop<'_>, id: InstId) -> bool {
    let operation = &subject.function.body[id];
    let range =
        |index| subject.facts.range(operation.operand(index), subject.function.point_of(id));
    let Some(binary) = BinaryOp::of(operation.opcode) else { return false };
    let (Some(left), Some(right)) = (range(0), range(1)) else { return false };
    left.binary(binary, operation.flags, &right) != left.binary(binary, Flags::empty(), &right)
}
