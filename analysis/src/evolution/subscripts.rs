//! Integers and addresses as polynomials in a nest's iteration numbers.
//!
//! A form always equals its value modulo 2 to the width. It is *exact* if it is the value itself,
//! which flags, ranges or trip counts must show. Only what is known not to be poison may be read:
//! an address that is accessed, or what a branch tests. Its operands then are not poison either,
//! which is what allows their flags to be used.

use super::expression::{Evolution, Expression, Induction};
use super::polynomial::{Interval, Polynomial, Unknown, Variable, product, sum};
use crate::domains::Range;
use crate::flow::{LoopId, Point, SsaFunction};
use crate::ir::{Flags, InstId, Opcode, Value};
use crate::semantics::{BinaryOp, Checked, Extremum, Operator, Sign};
use crate::source::Name;

/// How many instructions one reader looks at.
const MOST_STEPS: usize = 200;

/// A loop with those inside it, in whose iteration numbers values are read.
pub trait Scope {
    fn evolution(&self) -> Evolution<'_>;

    fn outermost(&self) -> LoopId;

    /// The first of the values that are known to equal this one throughout.
    fn leader(&self, value: Value) -> Value;

    /// Whether a value stays the same while one of the loops runs.
    fn is_fixed_in(&self, within: LoopId, value: Value) -> bool;

    /// How often a loop's header runs at most for each entry.
    fn max_trips(&self, id: LoopId) -> Option<i128>;

    /// The number that a value is taken to be, although the function does not show it.
    fn assumed(&self, value: Value) -> Option<i128>;

    fn is_invariant(&self, value: Value) -> bool {
        self.is_fixed_in(self.outermost(), value)
    }
}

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
pub struct Subscripts<'a> {
    scope: &'a dyn Scope,
    evolution: Evolution<'a>,
    function: SsaFunction<'a>,
    point: Point,
    steps_left: usize,
    /// The phis whose steps are being sought, which meanwhile stand for themselves.
    open: Vec<(InstId, Sign)>,
    /// Whether an offset counts as exact only inside its object, so that it orders addresses too.
    needs_inbounds: bool,
}

impl<'a> Subscripts<'a> {
    pub fn new(scope: &'a dyn Scope, point: Point) -> Subscripts<'a> {
        let evolution = scope.evolution();
        let function = evolution.function;
        Subscripts {
            scope,
            evolution,
            function,
            point,
            steps_left: MOST_STEPS,
            open: Vec::new(),
            needs_inbounds: false,
        }
    }

    pub fn width_of(&self, value: Value) -> Option<u32> {
        self.evolution.width_of(self.function.body.type_of(value)).filter(|width| *width <= 64)
    }

    fn interval_of(&self, value: Value, sign: Sign) -> Option<Interval> {
        let function = self.function;
        let is_computed = function.body.definition(value).is_none_or(|definition| {
            function.flow.dominators.dominates(definition.block, self.point.block)
        });
        if is_computed
            && let Some(range) = self.evolution.facts.range(value, self.point)
            && let Some(known) = range.bounds(sign)
        {
            return Some(known);
        }
        Range::full(self.width_of(value)?).bounds(sign)
    }

    pub fn bounds(&self, variable: Variable) -> Option<Interval> {
        match variable.unknown {
            Unknown::Symbol(value, sign) => self.interval_of(value, sign),
            Unknown::Iteration(id) => Some((0, self.scope.max_trips(id)?.max(1) - 1)),
        }
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.interval_of(value, Sign::Signed).is_some_and(|(low, _)| low >= 0)
    }

    fn symbol(&self, value: Value, sign: Sign) -> Polynomial {
        let open = self.open.iter().find(|(phi, _)| value == (*phi).into());
        let usual = open.map_or(Sign::Signed, |(_, sign)| *sign);
        let sign = if sign != usual && self.is_non_negative(value) { usual } else { sign };
        Polynomial::of(Unknown::Symbol(self.scope.leader(value), sign))
    }

    /// One reading of an integer.
    pub fn exact(&mut self, value: Value, sign: Sign) -> Option<Polynomial> {
        let form = self.form(value, sign)?;
        Some(if form.is_exact { form.polynomial } else { self.symbol(value, sign) })
    }

    pub fn form(&mut self, value: Value, sign: Sign) -> Option<Form> {
        let body = self.function.body;
        let width = body.type_of(value).integer_bits().filter(|width| *width <= 64)?;
        if let Some(constant) = body.constant(value) {
            let (number, _) = Range::of_constant(constant)?.bounds(sign)?;
            return constant.as_unsigned().map(|_| Form::exact(Polynomial::number(number)));
        }
        if let Some(number) = self.scope.assumed(value) {
            return Some(Form::exact(Polynomial::number(number)));
        }
        let itself = |reader: &Self| Some(Form::exact(reader.symbol(value, sign)));
        let Some(id) = value.as_instruction() else { return itself(self) };
        if self.open.iter().any(|&(phi, _)| phi == id) {
            return itself(self);
        }
        let Some(form) = self.derive(id, sign, width) else { return itself(self) };
        if form.is_exact || self.always_fits(&form.polynomial, sign, width) {
            return Some(Form::exact(form.polynomial));
        }
        // Both readings of a value that is not negative are the same, and the other may be exact.
        if self.is_non_negative(value)
            && let Some(other) = self.derive(id, sign.other(), width)
            && other.is_exact
        {
            return Some(other);
        }
        if self.scope.is_invariant(value) {
            return itself(self);
        }
        Some(form)
    }

    /// Whether each value of a polynomial is one that an integer of this width has in this reading.
    fn always_fits(&self, polynomial: &Polynomial, sign: Sign, width: u32) -> bool {
        let interval = polynomial.interval(|variable| self.bounds(variable));
        interval.is_some_and(|interval| is_within(interval, sign, width))
    }

    /// A form, and the width modulo which it equals a value. A mask of low bits narrows that.
    pub fn wrapping(&mut self, value: Value, sign: Sign) -> Option<(u32, Form)> {
        let Some((width, whole)) = self.low_bits_of(value) else {
            return self.width_of(value).zip(self.form(value, sign));
        };
        Some((width, Form { is_exact: false, ..self.form(whole, sign)? }))
    }

    /// If a value is the low bits of another, how many, and that other.
    fn low_bits_of(&self, value: Value) -> Option<(u32, Value)> {
        let and = self.function.body.definition(value).filter(|and| and.opcode == Opcode::And)?;
        let mask = u64::try_from(self.number(and.operand(1))?).ok()?;
        (mask + 1).is_power_of_two().then(|| (mask.count_ones(), and.operand(0)))
    }

    fn derive(&mut self, id: InstId, sign: Sign, width: u32) -> Option<Form> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let has_flag = self.evolution.no_wrap_flag(id, sign).is_some();
        let (operation, left, right) = match self.evolution.expression(id)? {
            Expression::Add(left, right) => {
                (Checked::Add, left, self.operand(right, sign, has_flag)?)
            }
            Expression::Sub(left, right) => {
                (Checked::Sub, left, self.operand(right, sign, has_flag)?)
            }
            Expression::Mul(left, right) => {
                (Checked::Mul, left, self.operand(right, sign, has_flag)?)
            }
            Expression::Scale(value, exponent) => {
                (Checked::Mul, value, Operand::number(1 << exponent))
            }
            Expression::Not(value) => {
                let form = self.form(value, Sign::Signed)?;
                let polynomial = form.polynomial.negated().offset(-1)?;
                return Some(Form { polynomial, is_exact: form.is_exact && sign == Sign::Signed });
            }
            Expression::Extend(value, Sign::Signed) => {
                let is_exact = sign == Sign::Signed || self.is_non_negative(value);
                return Some(Form { polynomial: self.exact(value, Sign::Signed)?, is_exact });
            }
            Expression::Extend(value, Sign::Unsigned) => {
                let is_nneg = self.function.body[id].flags.contains(Flags::NNEG);
                let reading = if is_nneg { Sign::Signed } else { Sign::Unsigned };
                return self.exact(value, reading).map(Form::exact);
            }
            Expression::Truncate(value) => {
                let form = self.form(value, sign)?;
                let fits = has_flag || is_within(self.interval_of(value, sign)?, sign, width);
                return Some(Form { is_exact: form.is_exact && fits, ..form });
            }
            Expression::Same(value) => return self.form(value, sign),
            Expression::Induction(induction) => {
                let Some(step) = self.step(&induction, sign) else {
                    return self.lagging(&induction, sign);
                };
                return advanced(&self.form(induction.start?, sign)?, &step, induction.within);
            }
            Expression::Address(_) | Expression::Offset { .. } | Expression::Merge(_) => {
                return None;
            }
        };
        let left = self.operand(left, sign, has_flag)?;
        let (a, b) = (&left.form.polynomial, &right.form.polynomial);
        let (polynomial, interval) = match operation {
            Checked::Add => (a.plus(b)?, sum(left.interval, right.interval)),
            Checked::Sub => {
                (a.minus(b)?, sum(left.interval, (-right.interval.1, -right.interval.0)))
            }
            Checked::Mul => (a.times(b)?, product(left.interval, right.interval)),
        };
        let fits = has_flag || interval.is_some_and(|interval| is_within(interval, sign, width));
        Some(Form { polynomial, is_exact: left.form.is_exact && right.form.is_exact && fits })
    }

    fn operand(&mut self, value: Value, sign: Sign, has_flag: bool) -> Option<Operand> {
        match self.number(value) {
            // Without a flag, adding all ones is best read as subtracting one.
            Some(number) if !has_flag => Some(Operand::number(number.into())),
            _ => Some(Operand {
                form: self.form(value, sign)?,
                interval: self.interval_of(value, sign)?,
            }),
        }
    }

    /// What the definition of a quotient, mask, minimum or maximum says of its result, as
    /// polynomials that are never negative. For `q = x / 4` they are `x - 4q` and `3 - (x - 4q)`.
    pub fn definition_of(&mut self, id: InstId) -> Option<Vec<Polynomial>> {
        use BinaryOp::*;
        let function = self.function;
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
        let operation = BinaryOp::of(instruction.opcode)?;
        let (scale, unit) = match (operation, number) {
            (SDiv | UDiv, 1..) => (number, number),
            (AShr | LShr, 0..32) => (1 << number, 1 << number),
            (And, ..0) => (1, -number),
            _ => return None,
        };
        let is_signed = matches!(operation, SDiv | AShr);
        let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
        let whole = self.symbol(value, sign).times(&Polynomial::number(scale))?;
        let rest = self.exact(first, sign)?.minus(&whole)?;
        let may_round_up = operation == SDiv
            && !self.is_non_negative(first)
            && self.interval_of(value, sign)?.0 < 1;
        let least = if may_round_up { 1 - unit } else { 0 };
        Some(vec![rest.offset(-least)?, rest.negated().offset(unit - 1)?])
    }

    fn number(&self, value: Value) -> Option<i64> {
        self.function.body.constant(value)?.as_i64()
    }

    /// Whether a header phi moves by a step that stays the same while its loop runs.
    pub fn has_fixed_step(&mut self, phi: InstId) -> bool {
        let induction = self.evolution.induction(phi);
        induction.is_some_and(|induction| self.step(&induction, Sign::Signed).is_some())
    }

    /// The step of an induction variable of one of the scope's loops.
    fn step(&mut self, induction: &Induction, sign: Sign) -> Option<Form> {
        let Induction { phi, within, start, .. } = *induction;
        let [(next, latch)] = *induction.next else { return None };
        if start.is_none()
            || !self.function.flow.loops().contains_loop(self.scope.outermost(), within)
        {
            return None;
        }
        let point = std::mem::replace(&mut self.point, Point::end_of(latch));
        self.open.push((phi, sign));
        let step = self.gain(phi, next, sign);
        self.open.pop();
        self.point = point;
        step.filter(|step| self.is_fixed_in(within, &step.polynomial))
    }

    /// A phi that takes a counter's value of the iteration before, and starts one step behind it.
    fn lagging(&mut self, induction: &Induction, sign: Sign) -> Option<Form> {
        let Induction { phi, within, start, .. } = *induction;
        let [(next, latch)] = *induction.next else { return None };
        if !self.function.flow.loops().contains_loop(self.scope.outermost(), within) {
            return None;
        }
        let point = std::mem::replace(&mut self.point, Point::end_of(latch));
        self.open.push((phi, sign));
        let next = self.form(next, sign);
        self.open.pop();
        self.point = point;

        let (next, start) = (next?, self.form(start?, sign)?);
        let (step, first) = next.polynomial.divided_by(Unknown::Iteration(within).into());
        let is_counter = self.is_fixed_in(within, &step) && self.is_fixed_in(within, &first);
        if !is_counter || first.minus(&step)? != start.polynomial {
            return None;
        }
        advanced(&start, &Form { polynomial: step, ..next }, within)
    }

    /// `next - phi`, while the phi stands for itself.
    fn gain(&mut self, phi: InstId, next: Value, sign: Sign) -> Option<Form> {
        if self.function.body[phi].ty.is_pointer() {
            let (base, offset) = self.address(next)?;
            return (base == Base::Pointer(phi.into())).then_some(offset);
        }
        let next = self.form(next, sign)?;
        let before = Polynomial::of(Unknown::Symbol(phi.into(), sign));
        Some(Form { polynomial: next.polynomial.minus(&before)?, ..next })
    }

    pub fn is_fixed_in(&self, within: LoopId, polynomial: &Polynomial) -> bool {
        let forest = self.function.flow.loops();
        polynomial.variables().all(|variable| match variable.unknown {
            Unknown::Iteration(id) => !forest.contains_loop(within, id),
            Unknown::Symbol(value, _) => self.scope.is_fixed_in(within, value),
        })
    }

    /// A pointer as bytes from a base that the nest does not change. The offset is exact if it
    /// stays in the base's object, or so near it that no two such offsets are a whole turn apart.
    pub fn address(&mut self, pointer: Value) -> Option<(Base, Form)> {
        let function = self.function;
        let itself = |base| Some((base, Form::exact(Polynomial::default())));
        if self.open.iter().any(|(phi, _)| pointer == (*phi).into()) {
            return itself(Base::Pointer(pointer));
        } else if let Some((name, offset)) = function.global_and_offset(pointer) {
            return Some((Base::Global(name), Form::exact(Polynomial::number(offset.into()))));
        }
        if let Some(derived) = pointer.as_instruction().and_then(|id| self.derive_address(id)) {
            return Some(derived);
        }
        if !self.scope.is_invariant(pointer) {
            return None;
        }
        itself(Base::Pointer(self.scope.leader(pointer)))
    }

    /// How many bytes one pointer lies after another, if both are `inbounds` of one base.
    pub fn distance(&mut self, left: Value, right: Value) -> Option<Polynomial> {
        self.needs_inbounds = true;
        let sides = self.address(left).zip(self.address(right));
        self.needs_inbounds = false;
        let ((base, left), (other_base, right)) = sides?;
        if base != other_base || !left.is_exact || !right.is_exact {
            return None;
        }
        left.polynomial.minus(&right.polynomial)
    }

    fn derive_address(&mut self, id: InstId) -> Option<(Base, Form)> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        match self.evolution.expression(id)? {
            Expression::Same(pointer) => self.address(pointer),
            Expression::Offset { base, bytes, indices } => {
                let (base, before) = self.address(base)?;
                let added = self.added_by(id, bytes, &indices)?;
                let polynomial = before.polynomial.plus(&added.polynomial)?;
                Some((base, Form { polynomial, is_exact: before.is_exact && added.is_exact }))
            }
            Expression::Induction(induction) => {
                let step = self.step(&induction, Sign::Signed)?;
                let (base, start) = self.address(induction.start?)?;
                Some((base, advanced(&start, &step, induction.within)?))
            }
            _ => None,
        }
    }

    fn added_by(&mut self, gep: InstId, bytes: i64, indices: &[(Value, i64)]) -> Option<Form> {
        let (flags, width) = (self.function.body[gep].flags, self.width_of(gep.into())?);
        let mut added = Form::exact(Polynomial::number(bytes.into()));
        for &(index, stride) in indices {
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
        let is_small = || self.always_fits(&added.polynomial, Sign::Signed, width.max(13) - 12);
        let may_stray = self.open.is_empty() && !self.needs_inbounds;
        added.is_exact &= flags.contains(Flags::INBOUNDS) || may_stray && is_small();
        Some(added)
    }
}

struct Operand {
    form: Form,
    interval: Interval,
}

impl Operand {
    fn number(number: i128) -> Operand {
        Operand { form: Form::exact(Polynomial::number(number)), interval: (number, number) }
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
