//! The terms of the values in a cone, and what is known to hold among their inputs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cone::{Condition, Cone};
use super::diagram::{Logic, Node, Rank};
use super::machine::{Recorder, Term, has_term};
use super::outline::{has_promises, promises};
use super::values::{Copied, Values};
use super::vector::{Bit, Bits};
use crate::domains::float_classes::{FloatClasses, Span};
use crate::domains::range::Range;
use crate::flow::Point;
use crate::ir::{Constant, InstId, Opcode, Type, Value};
use crate::semantics::{
    BinaryOp, BitVector, Cast, FloatIntrinsic, IntegerIntrinsic, Operation, Operator, PoisonCause,
    Pure, Scalar, Sign, Word,
};

/// The steps for one operation, one fact or one question.
pub const STEPS: u32 = 30_000;

/// Any operation on two bytes fits in so many.
const STEPS_FOR_BYTES: u32 = 600_000;

/// Where poison may start: at an input, or at an instruction for a cause.
pub struct Origin {
    pub value: Value,
    pub cause: Option<PoisonCause>,
    pub condition: Bit,
}

pub struct Window<'v, 'a> {
    values: &'v Values<'a>,
    pub cone: Cone,
    point: Point,
    pub logic: Logic,
    terms: FxHashMap<Value, Option<Term>>,
    /// The values whose low bits say how far to shift.
    amounts: FxHashSet<Value>,
    /// What holds whenever the point is reached, as far as it fits in a diagram.
    pub facts: Node,
    /// Ranges say less than conditions do, so they get what room is left.
    postponed: Vec<Bit>,
    pub origins: Vec<Origin>,
    /// The instruction whose literal `undef` operands are taken as zero.
    pub folded: Option<InstId>,
}

/// Whether an operation rounds, so that its bits are out of reach and its classes are not.
fn is_float_arithmetic(operator: Operator<'_>) -> bool {
    match operator {
        Operator::Float(_) | Operator::Cast(Cast::FloatToFloat | Cast::IntegerToFloat(_)) => true,
        Operator::Intrinsic(Pure::Float(intrinsic)) => {
            !matches!(intrinsic, FloatIntrinsic::Fabs | FloatIntrinsic::CopySign)
        }
        _ => false,
    }
}

pub fn is_within(bits: &Bits, range: &Range) -> Bit {
    let Some((start, _)) = range.as_half_open() else { return true.into() };
    let word = |value| Bits::from(Word::new(bits.width(), value));
    let last = word(&start + range.count() - 1);
    let (is_from, is_up_to) =
        (!bits.is_less(Sign::Unsigned, &word(start)), !last.is_less(Sign::Unsigned, bits));
    let wraps = range.contains(&0.into()) && range.contains(&(-1).into());
    if wraps { is_from | is_up_to } else { is_from & is_up_to }
}

impl<'v, 'a> Window<'v, 'a> {
    pub fn new(values: &'v Values<'a>, cone: Cone, point: Point) -> Self {
        let amounts = amounts(values, &cone);
        let mut window = Window {
            values,
            cone,
            point,
            amounts,
            logic: Logic::with_inputs(),
            terms: FxHashMap::default(),
            facts: Node::TRUE,
            postponed: Vec::new(),
            origins: Vec::new(),
            folded: None,
        };
        for condition in window.cone.conditions.clone() {
            window.assume_condition(condition);
        }
        window
    }

    /// `given`, and `fact` too if that fits.
    pub fn with(&self, given: Node, fact: impl FnOnce() -> Bit) -> Node {
        self.logic.set_budget(STEPS);
        match self.logic.both(given, fact().node) {
            Node::UNKNOWN => given,
            both => both,
        }
    }

    pub fn may_be(&self, given: Node, value: bool, bit: impl FnOnce() -> Bit) -> bool {
        self.logic.set_budget(STEPS);
        self.logic.may_be(given, bit().node, value)
    }

    /// A new input, for a condition of which nothing is known.
    fn fresh_condition(&self) -> Bit {
        Bit { node: self.logic.named(Node::UNKNOWN, Rank::Control), logic: self.logic.clone() }
    }

    fn assume(&mut self, fact: impl FnOnce() -> Bit) {
        self.facts = self.with(self.facts, fact);
    }

    /// Call it once all terms are built.
    pub fn finish(&mut self) {
        for fact in std::mem::take(&mut self.postponed) {
            self.assume(|| fact);
        }
    }

    fn assume_condition(&mut self, Condition { origin, subject, target }: Condition) -> Option<()> {
        let term = self.term(subject)?;
        let Scalar { bits, poison, .. } = term.as_scalar()?;
        let branch = &self.values.function.body[origin];
        self.logic.set_budget(STEPS);
        let holds = match (branch.opcode, target) {
            (Opcode::Switch, Some(target)) => {
                let is_default = branch.labels[0].block == target;
                let cases = branch.operands.iter().zip(&branch.labels).skip(1);
                let mut matches = Bit::from(false);
                for (case, _) in cases.filter(|(_, label)| (label.block == target) != is_default) {
                    let value = self.values.function.body.constant(case.value)?.as_unsigned()?;
                    matches = matches | bits.equals(&Word::new(bits.width(), value.clone()).into());
                }
                if is_default { !matches } else { matches }
            }
            (_, Some(target)) if branch.labels[0].block != target => !bits.bit(0),
            _ => bits.bit(0),
        };
        self.assume(|| holds);
        self.assume(|| !poison.clone());
        Some(())
    }

    pub fn term(&mut self, value: Value) -> Option<Term> {
        if let Some(constant) = self.values.function.body.constant(value)
            && let Some(term) = self.constant(constant, false)
        {
            return Some(term);
        }
        if let Some(term) = self.terms.get(&value) {
            return term.clone();
        }
        let inner = value.as_instruction().filter(|id| self.cone.inner.contains(id));
        let term = inner.and_then(|id| self.computed(id)).or_else(|| self.input(value));
        self.terms.insert(value, term.clone());
        term
    }

    fn constant(&self, constant: &Constant, picks_undef: bool) -> Option<Term> {
        if !has_term(constant.ty) {
            return None;
        }
        let mut recorder = Recorder::new(&self.logic);
        recorder.picks_undef = picks_undef;
        recorder.constant(self.values.setting, constant)
    }

    fn input(&mut self, value: Value) -> Option<Term> {
        let Values { ranges, setting, function, .. } = *self.values;
        let outline = self.values.outlines().of(ranges, setting, value)?;
        let term = self.named(value, &outline.term, &false.into(), None);
        let (ty, promises) = (function.body.type_of(value), promises(function, value));
        // The bits of poison mean nothing, so they may as well keep the promises.
        for scalar in term.scalars() {
            if FloatClasses::applies_to(ty)
                && !outline.classes.is_all()
                && !outline.classes.is_empty()
            {
                self.assume(|| outline.classes.hold(ty, &scalar.bits));
            }
            for promise in &promises.of_bits {
                self.logic.set_budget(STEPS);
                self.postponed
                    .push(scalar.poison.clone() | !promise.is_broken_by(ty, &scalar.bits));
            }
        }
        Some(term)
    }

    /// Gives each unknown bit of a value an input, and says of those what its range does. Where it is
    /// unknown whether the value is poison, it is so at least if `passed` holds.
    fn named(
        &mut self,
        value: Value,
        term: &Term,
        passed: &Bit,
        cause: Option<PoisonCause>,
    ) -> Term {
        let ty = self.values.function.body.type_of(value);
        let is_opaque = term.as_scalar().is_some_and(|it| it.bits.has_unknown());
        let range =
            self.values.ranges.at(value, self.point).filter(|it| !it.is_full() && !it.is_empty());
        let is_amount = self.amounts.contains(&value);
        let named = term.map(&mut |scalar| {
            let bits = match &range {
                Some(range) if ty.is_integer() && is_opaque => scalar.bits.within(range),
                _ => scalar.bits.clone(),
            };
            let controls = if is_amount { bits.width().next_power_of_two().ilog2() } else { 0 };
            let mut poison = scalar.poison.clone();
            if poison.node == Node::UNKNOWN {
                let condition = self.fresh_condition();
                self.logic.set_budget(STEPS);
                poison = condition.clone() | passed.clone();
                if poison.node == Node::UNKNOWN {
                    poison = condition.clone();
                }
                self.origins.push(Origin { value, cause, condition });
            }
            Scalar { bits: bits.named(&self.logic, controls), poison, provenance: None }
        });
        if is_opaque && let (Some(range), Some(scalar)) = (range, named.as_scalar()) {
            self.logic.set_budget(STEPS);
            let is_in_range = match ty.is_pointer() {
                true => is_within(&Bits::from_bool(&!scalar.bits.is(0)), &range),
                false => is_within(&scalar.bits, &range),
            };
            self.postponed.push(scalar.poison.clone() | is_in_range);
        }
        named
    }

    pub fn operands(&mut self, id: InstId, operation: &Operation<'_>) -> Option<Vec<Term>> {
        let function = self.values.function;
        let written = operation.operator.operands(&function.written[id]);
        let operands = operation.operator.operands(&function.body[id]).iter().zip(written);
        let terms = operands.map(|(operand, written)| {
            if self.folded == Some(id)
                && let Some(literal) = function.written.constant(written.value)
                && let Some(term) = self.constant(literal, true)
            {
                return Some(term);
            }
            self.term(operand.value)
        });
        terms.collect()
    }

    pub fn evaluate(
        &mut self,
        operation: &Operation<'_>,
        operands: &[Term],
    ) -> Option<(Term, Recorder)> {
        let is_narrow = |ty: &Type| ty.integer_bits().is_some_and(|width| width <= 8);
        self.logic.set_budget(if operation.operands.iter().all(is_narrow) {
            STEPS_FOR_BYTES
        } else {
            STEPS
        });
        let mut recorder = Recorder::new(&self.logic);
        let term = recorder.evaluate(self.values.setting, operation, operands);
        for lemma in self.logic.take_lemmas() {
            let logic = self.logic.clone();
            self.assume(|| Bit { node: lemma, logic });
        }
        Some((term?, recorder))
    }

    fn computed(&mut self, id: InstId) -> Option<Term> {
        let term = match self.values.copied(id) {
            Some(Copied::Value(value)) => self.term(value)?,
            Some(Copied::Constant(constant)) => self.constant(&constant, false)?,
            None => self.of_operation(id)?,
        };
        if !has_promises(self.values.function, id) {
            return Some(term);
        }
        let condition = self.fresh_condition();
        self.logic.set_budget(STEPS);
        let term = term.poisoned_if(&condition);
        self.origins.push(Origin { value: id.into(), cause: None, condition });
        Some(self.named(id.into(), &term, &false.into(), None))
    }

    fn of_operation(&mut self, id: InstId) -> Option<Term> {
        let operation = self.values.operation(id)?;
        let operands = self.operands(id, &operation)?;
        let is_constant = |term: &Term| term.scalars().iter().all(|it| it.bits.constant.is_some());
        let rounds =
            is_float_arithmetic(operation.operator) && FloatClasses::applies_to(operation.result);
        if rounds && !operands.iter().all(is_constant) {
            return self.of_classes(id, &operation, &operands);
        }
        let (term, recorder) = self.evaluate(&operation, &operands)?;
        // The instruction has run, or its result is of no concern.
        for condition in recorder.undefined {
            self.assume(|| !condition);
        }
        let cause = recorder.poisoned.first().map(|(_, cause)| *cause);
        let known =
            recorder.poisoned.into_iter().filter(|(condition, _)| condition.node != Node::UNKNOWN);
        self.origins.extend(known.map(|(condition, cause)| Origin {
            value: id.into(),
            cause: Some(cause),
            condition,
        }));
        let passed = self.passed_poison(&operation, &operands);
        Some(self.named(id.into(), &term, &passed, cause))
    }

    fn passed_poison(&self, operation: &Operation<'_>, operands: &[Term]) -> Bit {
        self.logic.set_budget(STEPS);
        let passing = operands
            .iter()
            .enumerate()
            .filter(|(index, _)| operation.operator.passes_poison_on(*index));
        passing
            .filter_map(|(_, term)| term.as_scalar())
            .fold(false.into(), |any, it| any | it.poison.clone())
    }

    /// The classes that the lanes of a float may be in, if they are not poison.
    pub fn classes(&self, ty: Type, lanes: &[&Scalar<Bits>]) -> FloatClasses {
        let of_lane = |lane: &&Scalar<Bits>| {
            let given = self.with(self.facts, || !lane.poison.clone());
            FloatClasses::all()
                .iter()
                .filter(move |class| self.may_be(given, true, || class.hold(ty, &lane.bits)))
                .collect::<FloatClasses>()
        };
        lanes.iter().map(of_lane).collect()
    }

    fn of_classes(
        &mut self,
        id: InstId,
        operation: &Operation<'_>,
        operands: &[Term],
    ) -> Option<Term> {
        let spans = operands.iter().zip(&operation.operands).map(|(term, &ty)| {
            match term.as_scalar().and_then(|it| it.bits.constant.clone()) {
                Some(constant) => Span::Constant(constant),
                None if ty.scalar().is_float() => Span::Classes(self.classes(ty, &term.scalars())),
                None => Span::Integer,
            }
        });
        let classes =
            FloatClasses::transfer(self.values.setting, operation, &spans.collect::<Vec<_>>());
        let term = self.input(id.into())?;
        if !classes.is_all() {
            for lane in term.scalars() {
                self.assume(|| lane.poison.clone() | classes.hold(operation.result, &lane.bits));
            }
        }
        Some(term)
    }
}

/// The values in a cone that the amount of a shift is computed from.
fn amounts(values: &Values<'_>, cone: &Cone) -> FxHashSet<Value> {
    let amount_of = |&id: &InstId| {
        let operator = values.operation(id)?.operator;
        let index = match operator {
            Operator::Integer(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => 1,
            Operator::Intrinsic(Pure::Integer(IntegerIntrinsic::ShlSat(_))) => 1,
            Operator::Intrinsic(Pure::Integer(IntegerIntrinsic::Fshl | IntegerIntrinsic::Fshr)) => {
                2
            }
            _ => return None,
        };
        Some(operator.operands(&values.function.body[id]).get(index)?.value)
    };
    let (mut pending, mut found): (Vec<Value>, _) =
        (cone.inner.iter().filter_map(amount_of).collect(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        let inner = value.as_instruction().filter(|id| cone.inner.contains(id));
        if found.insert(value) {
            pending.extend(inner.and_then(|id| values.inputs_of(id)).unwrap_or_default());
        }
    }
    found
}
