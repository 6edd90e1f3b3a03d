//! Integers and addresses as polynomials in a nest's iteration numbers.
//!
//! A form always equals its value modulo 2 to the width. It is *exact* if it is the value itself,
//! which flags, ranges or trip counts must show. Only what is known not to be poison may be read:
//! an address that is accessed, or what a branch tests. Its operands then are not poison either,
//! which is what allows their flags to be used.

use itertools::Itertools;

use super::nest::Nest;
use super::polynomial::{Interval, Polynomial, Unknown, Variable, product, sum};
use crate::attributor::LoopVerdicts;
use crate::domains::{Range, ValueFacts};
use crate::flow::{Edge, LoopId, Point};
use crate::ir::{Flags, InstId, Opcode, Value};
use crate::loops::Recurrences;
use crate::semantics::{Extremum, Operator, Sign};
use crate::source::Name;

/// How many instructions one reader looks at.
const MOST_STEPS: usize = 200;

#[derive(Clone, Debug)]
pub struct Form {
    pub polynomial: Polynomial,
    pub is_exact: bool,
}

impl Form {
    fn exact(polynomial: Polynomial) -> Form {
        Form { polynomial, is_exact: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Global(Name),
    Pointer(Value),
}

/// Reads values as they are at one point.
#[derive(Clone)]
pub struct Reader<'a> {
    nest: &'a Nest<'a>,
    point: Point,
    steps_left: usize,
    /// The phis whose steps are being sought, which meanwhile stand for themselves.
    open: Vec<(InstId, Sign)>,
}

impl<'a> Reader<'a> {
    pub fn new(nest: &'a Nest<'a>, point: Point) -> Reader<'a> {
        Reader { nest, point, steps_left: MOST_STEPS, open: Vec::new() }
    }

    pub fn width_of(&self, value: Value) -> Option<u32> {
        let context = self.nest.context;
        let ty = context.function.body.type_of(value);
        Recurrences::new(context.function, context).width_of(ty).filter(|width| *width <= 64)
    }

    fn interval_of(&self, value: Value, sign: Sign) -> Option<Interval> {
        let function = self.nest.context.function;
        let is_computed = function.body.definition(value).is_none_or(|definition| {
            function.flow.dominators.dominates(definition.block, self.point.block)
        });
        let range = self.nest.context.range(value, self.point).filter(|_| is_computed);
        let known = range.and_then(|range| range.bounds(sign));
        known.or_else(|| Range::full(self.width_of(value)?).bounds(sign))
    }

    pub fn bounds(&self, variable: Variable) -> Option<Interval> {
        match variable.unknown {
            Unknown::Symbol(value, sign) => self.interval_of(value, sign),
            Unknown::Iteration(id) => {
                let trips = self.nest.context.get::<LoopVerdicts>().of(id).max_trips.as_ref()?;
                Some((0, i128::try_from(trips).ok()?.max(1) - 1))
            }
        }
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.interval_of(value, Sign::Signed).is_some_and(|(low, _)| low >= 0)
    }

    fn symbol(&self, value: Value, sign: Sign) -> Polynomial {
        let open = self.open.iter().find(|(phi, _)| value == (*phi).into());
        let usual = open.map_or(Sign::Signed, |(_, sign)| *sign);
        let sign = if sign != usual && self.is_non_negative(value) { usual } else { sign };
        Polynomial::of(Unknown::Symbol(self.nest.leader(value), sign))
    }

    /// One reading of an integer.
    pub fn exact(&mut self, value: Value, sign: Sign) -> Option<Polynomial> {
        let form = self.form(value, sign)?;
        Some(if form.is_exact { form.polynomial } else { self.symbol(value, sign) })
    }

    pub fn form(&mut self, value: Value, sign: Sign) -> Option<Form> {
        let body = self.nest.context.function.body;
        let width = body.type_of(value).integer_bits().filter(|width| *width <= 64)?;
        if let Some(constant) = body.constant(value) {
            let (number, _) = Range::of_constant(constant)?.bounds(sign)?;
            return constant.as_unsigned().map(|_| Form::exact(Polynomial::number(number)));
        }
        let is_closed = |id: &InstId| self.open.iter().all(|(phi, _)| phi != id);
        let id = value.as_instruction().filter(is_closed);
        let Some((id, form)) = id.and_then(|id| Some((id, self.derive(id, sign, width)?))) else {
            return Some(Form::exact(self.symbol(value, sign)));
        };
        let fits = |reader: &Self| {
            let interval = form.polynomial.interval(|variable| reader.bounds(variable));
            interval.is_some_and(|interval| is_within(interval, sign, width))
        };
        if form.is_exact || fits(self) {
            return Some(Form::exact(form.polynomial));
        }
        let other = self.is_non_negative(value).then(|| self.derive(id, sign.other(), width));
        match other.flatten().filter(|other| other.is_exact) {
            None if self.nest.is_invariant(value) => Some(Form::exact(self.symbol(value, sign))),
            other => other.or(Some(form)),
        }
    }

    /// A form, and the width modulo which it equals a value. A mask of low bits narrows that.
    pub fn wrapping(&mut self, value: Value, sign: Sign) -> Option<(u32, Form)> {
        let definition = self.nest.context.function.body.definition(value);
        let masked = definition.filter(|and| and.opcode == Opcode::And).and_then(|and| {
            let mask = u64::try_from(self.number(and.operand(1))?).ok()?;
            (mask + 1).is_power_of_two().then(|| (mask.count_ones(), and.operand(0)))
        });
        match masked {
            Some((width, whole)) => {
                Some((width, Form { is_exact: false, ..self.form(whole, sign)? }))
            }
            None => self.width_of(value).zip(self.form(value, sign)),
        }
    }

    fn derive(&mut self, id: InstId, sign: Sign, width: u32) -> Option<Form> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let instruction = &self.nest.context.function.body[id];
        let (first, flags) = (instruction.operand(0), instruction.flags);
        let no_wrap = if sign == Sign::Signed { Flags::NSW } else { Flags::NUW };
        match instruction.opcode {
            Opcode::SExt => Some(Form {
                polynomial: self.exact(first, Sign::Signed)?,
                is_exact: sign == Sign::Signed || self.is_non_negative(first),
            }),
            Opcode::ZExt if flags.contains(Flags::NNEG) => {
                self.exact(first, Sign::Signed).map(Form::exact)
            }
            Opcode::ZExt => self.exact(first, Sign::Unsigned).map(Form::exact),
            Opcode::Trunc => {
                let form = self.form(first, sign)?;
                let fits = flags.contains(no_wrap)
                    || is_within(self.interval_of(first, sign)?, sign, width);
                Some(Form { is_exact: form.is_exact && fits, ..form })
            }
            Opcode::Or if flags.contains(Flags::DISJOINT) => self.arithmetic(id, sign, width, true),
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl => {
                self.arithmetic(id, sign, width, flags.contains(no_wrap))
            }
            Opcode::Xor if self.number(instruction.operand(1)) == Some(-1) => {
                let form = self.form(first, Sign::Signed)?;
                let polynomial = form.polynomial.negated().offset(-1)?;
                Some(Form { polynomial, is_exact: form.is_exact && sign == Sign::Signed })
            }
            Opcode::Phi => {
                let (within, start, step) = self.step_of(id, sign)?;
                advanced(&self.form(start, sign)?, &step, within)
            }
            _ => None,
        }
    }

    /// For a result that stays a symbol, polynomials that its definition keeps from being negative.
    pub fn definition_of(&mut self, id: InstId) -> Option<Vec<Polynomial>> {
        use Opcode::*;
        let function = self.nest.context.function;
        let (instruction, value) = (&function.body[id], Value::from(id));
        let first = instruction.operand(0);
        if let Some((which, sign)) = Operator::of(function.body, instruction)?.as_extremum() {
            let room = |index| {
                let excess = self.exact(instruction.operand(index), sign)?;
                let excess = excess.minus(&self.symbol(value, sign))?;
                Some(if which == Extremum::Min { excess } else { excess.negated() })
            };
            return [1, 2].into_iter().map(room).collect();
        }
        // The first operand is `scale` times the result, and a rest that is smaller than `unit`.
        let number = i128::from(self.number(instruction.operand(1))?);
        let (scale, unit) = match (instruction.opcode, number) {
            (SDiv | UDiv, 1..) => (number, number),
            (AShr | LShr, 0..32) => (1 << number, 1 << number),
            (And, ..0) => (1, -number),
            _ => return None,
        };
        let is_signed = matches!(instruction.opcode, SDiv | AShr);
        let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
        let whole = self.symbol(value, sign).times(&Polynomial::number(scale))?;
        let rest = self.exact(first, sign)?.minus(&whole)?;
        let may_round_up = instruction.opcode == SDiv
            && !self.is_non_negative(first)
            && self.interval_of(value, sign)?.0 < 1;
        let least = if may_round_up { 1 - unit } else { 0 };
        Some(vec![rest.offset(-least)?, rest.negated().offset(unit - 1)?])
    }

    fn number(&self, value: Value) -> Option<i64> {
        self.nest.context.function.body.constant(value)?.as_i64()
    }

    fn arithmetic(&mut self, id: InstId, sign: Sign, width: u32, has_flag: bool) -> Option<Form> {
        let instruction = &self.nest.context.function.body[id];
        let mut operand = |index| {
            let value = instruction.operand(index);
            let number = match self.number(value) {
                amount if instruction.opcode == Opcode::Shl && index == 1 => {
                    1i128 << amount.filter(|amount| (0..i64::from(width)).contains(amount))?
                }
                // Without a flag, adding all ones is best read as subtracting one.
                Some(number) if !has_flag => number.into(),
                _ => return Some((self.form(value, sign)?, self.interval_of(value, sign)?)),
            };
            Some((Form::exact(Polynomial::number(number)), (number, number)))
        };
        let ((left, a), (right, b)) = (operand(0)?, operand(1)?);
        let (polynomial, interval) = match instruction.opcode {
            Opcode::Add | Opcode::Or => (left.polynomial.plus(&right.polynomial)?, sum(a, b)),
            Opcode::Sub => (left.polynomial.minus(&right.polynomial)?, sum(a, (-b.1, -b.0))),
            _ => (left.polynomial.times(&right.polynomial)?, product(a, b)),
        };
        let fits = has_flag || interval.is_some_and(|interval| is_within(interval, sign, width));
        Some(Form { polynomial, is_exact: left.is_exact && right.is_exact && fits })
    }

    /// For an induction variable of one of the nest's loops, that loop, its start and its step.
    pub fn step_of(&mut self, phi: InstId, sign: Sign) -> Option<(LoopId, Value, Form)> {
        let (context, function) = (self.nest.context, self.nest.context.function);
        let (forest, header) = (function.flow.loops(), function.body[phi].block);
        let within =
            forest.headed_by(header).filter(|&id| forest.contains_loop(self.nest.id, id))?;
        let start = Recurrences::new(function, context).start_of(phi)?;
        let goes_round = |&(_, from): &(Value, _)| {
            forest.contains(within, from) && context.is_live(Edge { from, to: header })
        };
        let (next, latch) = function.body[phi].incoming().filter(goes_round).exactly_one().ok()?;

        let point = std::mem::replace(&mut self.point, Point::end_of(latch));
        self.open.push((phi, sign));
        let step = if function.body[phi].ty.is_pointer() {
            let address = self.address(next).filter(|(base, _)| *base == Base::Pointer(phi.into()));
            address.map(|(_, offset)| offset)
        } else {
            let before = Polynomial::of(Unknown::Symbol(phi.into(), sign));
            let next = self.form(next, sign);
            next.and_then(|next| Some(Form { polynomial: next.polynomial.minus(&before)?, ..next }))
        };
        self.open.pop();
        self.point = point;
        let is_fixed = |step: &Form| self.is_fixed_in(within, &step.polynomial);
        Some((within, start, step.filter(is_fixed)?))
    }

    pub fn is_fixed_in(&self, within: LoopId, polynomial: &Polynomial) -> bool {
        let forest = self.nest.context.function.flow.loops();
        polynomial.variables().all(|variable| match variable.unknown {
            Unknown::Iteration(id) => !forest.contains_loop(within, id),
            Unknown::Symbol(value, _) => self.nest.is_fixed_in(within, value),
        })
    }

    /// A pointer as bytes from a base that the nest does not change. The offset is exact if it
    /// stays in the base's object, or so near it that no two such offsets are a whole turn apart.
    pub fn address(&mut self, pointer: Value) -> Option<(Base, Form)> {
        let function = self.nest.context.function;
        let itself = |base| Some((base, Form::exact(Polynomial::default())));
        if self.open.iter().any(|(phi, _)| pointer == (*phi).into()) {
            return itself(Base::Pointer(pointer));
        } else if let Some((name, offset)) = function.global_and_offset(pointer) {
            return Some((Base::Global(name), Form::exact(Polynomial::number(offset.into()))));
        }
        let derived = pointer.as_instruction().and_then(|id| self.derive_address(id));
        derived.or_else(|| {
            itself(Base::Pointer(self.nest.leader(pointer)))
                .filter(|_| self.nest.is_invariant(pointer))
        })
    }

    fn derive_address(&mut self, id: InstId) -> Option<(Base, Form)> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let instruction = &self.nest.context.function.body[id];
        match instruction.opcode {
            Opcode::BitCast => self.address(instruction.operand(0)),
            Opcode::GetElementPtr => {
                let (base, before) = self.address(instruction.operand(0))?;
                let added = self.added_by(id)?;
                let polynomial = before.polynomial.plus(&added.polynomial)?;
                Some((base, Form { polynomial, is_exact: before.is_exact && added.is_exact }))
            }
            Opcode::Phi => {
                let (within, start, step) = self.step_of(id, Sign::Signed)?;
                let (base, start) = self.address(start)?;
                Some((base, advanced(&start, &step, within)?))
            }
            _ => None,
        }
    }

    fn added_by(&mut self, gep: InstId) -> Option<Form> {
        let function = self.nest.context.function;
        let (flags, width) = (function.body[gep].flags, self.width_of(gep.into())?);
        let (offset, indices) = function.gep_parts(gep)?;
        let mut added = Form::exact(Polynomial::number(offset.into()));
        for (index, stride) in indices {
            let mut form = match self.width_of(index)? {
                bits if bits == width => self.form(index, Sign::Signed)?,
                bits if bits < width => Form::exact(self.exact(index, Sign::Signed)?),
                _ => return None,
            };
            if !form.is_exact && flags.contains(Flags::INBOUNDS | Flags::NUW) {
                form = self.form(index, Sign::Unsigned)?;
            }
            let scaled = form.polynomial.times(&Polynomial::number(stride.into()))?;
            added.polynomial = added.polynomial.plus(&scaled)?;
            added.is_exact &= form.is_exact;
        }
        // Small strays out of the object add up to little, unless a loop repeats them.
        let is_small = |reader: &Self| {
            let interval = added.polynomial.interval(|variable| reader.bounds(variable));
            interval.is_some_and(|bytes| is_within(bytes, Sign::Signed, width.max(13) - 12))
        };
        added.is_exact &= flags.contains(Flags::INBOUNDS) || self.open.is_empty() && is_small(self);
        Some(added)
    }
}

fn advanced(start: &Form, step: &Form, within: LoopId) -> Option<Form> {
    let gained = step.polynomial.times(&Polynomial::of(Unknown::Iteration(within)))?;
    let polynomial = start.polynomial.plus(&gained)?;
    Some(Form { polynomial, is_exact: start.is_exact && step.is_exact })
}

fn is_within((low, high): Interval, sign: Sign, width: u32) -> bool {
    Range::full(width).bounds(sign).is_some_and(|(least, most)| least <= low && high <= most)
}
