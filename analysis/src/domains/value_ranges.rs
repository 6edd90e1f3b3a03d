//! The range of each value of a function, given what is known so far of the others.
//!
//! A range holds every value that is not poison. `undef` may be anything at each use, so its range
//! is full. A pointer has a range one bit wide: 0 for null and 1 for any other address.

use std::cell::RefCell;

use dashu_int::IBig;

use super::guards::{Guard, Guards, Test};
use super::range::{Range, transfer};
use super::undef::is_never_undef;
use crate::flow::{Edge, Point, SsaFunction};
use crate::ir::{
    Attr, AttributeSet, BlockId, CallSite, Constant, ConstantKind, Field, Flags, InstId,
    Instruction, IntPredicate, Linkage, Opcode, Operand, Type, Value,
};
use crate::semantics::{
    Is, MayBeReplacedBy, Operation, Operator, Pure, Setting, compare_with_itself, fold,
    fold_constant, integer_width,
};

/// What a solver has found so far. Where it has no range, any value is possible.
pub trait KnownRanges {
    /// Of an argument or an instruction's result.
    fn of(&self, value: Value) -> Option<&Range>;
    /// Of what the body of a call's callee returns.
    fn returned_by(&self, site: &CallSite<'_>) -> Option<&Range>;
    fn is_live(&self, edge: Edge) -> bool;
}

#[derive(Clone, Copy)]
pub struct Ranges<'a> {
    pub function: SsaFunction<'a>,
    pub guards: &'a Guards,
    pub known: &'a dyn KnownRanges,
    /// Where to note each result that a guard compared an operand with.
    pub bounds_read: Option<&'a RefCell<Vec<InstId>>>,
}

/// What decides a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The ranges of its operands.
    Ranges,
    /// This branch or assumption has compared the same operands.
    Guard(InstId),
    SameOperands,
}

/// The width of a type's range, if it has one.
pub fn range_width(ty: Type) -> Option<u32> {
    if ty.is_pointer() { Some(1) } else { integer_width(ty) }
}

fn null() -> Range {
    Range::constant(1, 0)
}

fn non_null() -> Range {
    Range::constant(1, 1)
}

/// The overlap of two ranges. An empty one would mean poison, which is never used to prove anything.
fn narrowed(range: Range, limit: &Range) -> Range {
    if range.width() != limit.width() {
        return range;
    }
    let overlap = range.intersection(limit);
    if overlap.is_empty() { range } else { overlap }
}

/// The range of an argument, by its attributes and by what all call sites pass, if that is known.
pub fn argument_range(
    function: SsaFunction<'_>,
    index: usize,
    passed: Option<&Range>,
) -> Option<Range> {
    let (ty, attributes) =
        (function.header.parameters[index].ty, function.parameter_attributes(index));
    let written = limited_by(function, Range::full(range_width(ty)?), ty, &attributes);
    match passed {
        Some(passed) if !attributes.passes_by_value() => Some(narrowed(written, passed)),
        _ => Some(written),
    }
}

impl<'a> Ranges<'a> {
    fn setting(self) -> Setting<'a> {
        Setting::of(self.function.module, self.function.header)
    }

    /// The range of a value wherever it is defined.
    pub fn of(self, value: Value) -> Option<Range> {
        let width = range_width(self.function.body.type_of(value))?;
        let known = match self.function.body.constant(value) {
            Some(constant) => self.of_constant(constant),
            None => self.known.of(value).cloned(),
        };
        Some(known.unwrap_or_else(|| Range::full(width)))
    }

    /// The range of a value at a point, narrowed by the branches that lead there.
    pub fn at(self, value: Value, point: Point) -> Option<Range> {
        let guards = self.guards.at(self.function.flow, value, point);
        Some(guards.fold(self.of(value)?, |range, guard| self.guarded(range, guard)))
    }

    fn on_edge(self, value: Value, edge: Edge) -> Option<Range> {
        let before = self.at(value, Point::end_of(edge.from))?;
        let guards = self.guards.on_edge(edge).iter().filter(|guard| guard.subject == value);
        Some(guards.fold(before, |range, guard| self.guarded(range, guard)))
    }

    pub fn guarded(self, range: Range, guard: &Guard) -> Range {
        let (predicate, other) = match &guard.test {
            Test::Within(limit) => return narrowed(range, limit),
            Test::Compare(predicate, other) => (*predicate, *other),
        };
        if let Some(noted) = self.bounds_read {
            noted.borrow_mut().extend(other.as_instruction());
        }
        let Some(bound) = self.of(other) else { return range };
        let says_nothing_of_null = match predicate {
            IntPredicate::Eq => false,
            IntPredicate::Ne => bound != null(),
            _ => true,
        };
        if says_nothing_of_null && self.function.body.type_of(other).is_pointer() {
            return range;
        }
        narrowed(range, &Range::satisfying(predicate, &bound))
    }

    fn of_operand(self, operand: &Operand, point: Point) -> Option<Range> {
        let width = range_width(operand.ty)?;
        match self.at(operand.value, point) {
            Some(range) if range.width() == width => Some(range),
            _ => Some(Range::full(width)),
        }
    }

    fn of_constant(self, constant: &Constant) -> Option<Range> {
        let module = self.function.module;
        match &constant.kind {
            ConstantKind::Null => Some(null()),
            ConstantKind::Global(name) if self.function.is_null_invalid(constant.ty) => {
                let global = module.global(*name)?;
                let is_alias = module.function(*name).is_none() && module.variable(*name).is_none();
                let may_be_null = is_alias
                    || global.linkage == Linkage::ExternWeak
                    || global.attachment("absolute_symbol").is_some();
                (!may_be_null).then(non_null)
            }
            ConstantKind::Expression(gep) if gep.flags.contains(Flags::INBOUNDS) => {
                self.of_constant(gep.operands.first()?).filter(|base| *base == non_null())
            }
            ConstantKind::Expression(_) => {
                let width = integer_width(constant.ty)?;
                Range::of_folded(width, fold_constant(self.setting(), constant)?)
                    .filter(|range| !range.is_empty())
            }
            _ => Range::of_constant(constant),
        }
    }

    /// The range of an instruction's result, if its type has one. `site` is that of a call.
    pub fn evaluate(self, id: InstId, site: Option<&CallSite<'_>>) -> Option<Is<Range>> {
        let instruction = &self.function.body[id];
        let width = range_width(instruction.ty)?;
        let mut range = match self.compute(id, site) {
            Some(range) if range.width() == width && !range.is_empty() => range,
            _ => Range::full(width),
        };
        if let Some(site) = site {
            range = limited_by(self.function, range, instruction.ty, &site.result_attributes());
        }
        if let Some(limit) = self.annotation(instruction) {
            range = narrowed(range, &limit);
        }
        Some(Is(range))
    }

    /// Like `evaluate`, but empty if the result is certainly poison, and with no attribute applied.
    pub fn compute(self, id: InstId, site: Option<&CallSite<'_>>) -> Option<Range> {
        let (body, point) = (self.function.body, self.function.point_of(id));
        let instruction = &body[id];
        if let Some(operation) = Operation::of(body, instruction) {
            return self.of_operation(id, &operation, point);
        }
        match instruction.opcode {
            Opcode::Phi => self.of_phi(instruction),
            Opcode::Alloca => self.function.is_null_invalid(instruction.ty).then(non_null),
            Opcode::Load => {
                let (address, ty) = self.function.effects(instruction).dereferenced()?;
                let (name, offset) = self.function.global_and_offset(address.value)?;
                self.of_constant(&self.function.module.read_constant(name, offset, ty)?)
            }
            _ => self.of_call(site?, point),
        }
    }

    fn of_operation(self, id: InstId, operation: &Operation<'_>, point: Point) -> Option<Range> {
        let instruction = &self.function.body[id];
        let operands = operation.operator.operands(instruction);
        let operand = |index: usize| self.of_operand(operands.get(index)?, point);
        let is_pointer = operation.result.is_pointer();
        match operation.operator {
            Operator::ICmp(_) => Some(Range::of_bool(self.compare(id).map(|(Is(holds), _)| holds))),
            // A literal is the one operand that is known not to be poison.
            Operator::Freeze => {
                Range::of_constant(self.function.body.constant(instruction.operand(0))?)
            }
            Operator::ExtractValue(indices) => self.with_overflow(instruction, indices, point),
            Operator::GetElementPtr(_) => {
                let base = operand(0)?;
                let cannot_wrap = operation.flags.intersects(Flags::INBOUNDS | Flags::NUW)
                    && self.function.is_null_invalid(operation.result);
                let stays =
                    cannot_wrap && base == non_null() || self.function.gep_offset(id) == Some(0);
                stays.then_some(base)
            }
            Operator::BitCast if is_pointer && operation.operands[0] == operation.result => {
                operand(0)
            }
            Operator::Intrinsic(Pure::Identity) if is_pointer => operand(0),
            // The range of a pointer is chosen as that of an `i1` is.
            Operator::Select if is_pointer => {
                let operands = [Type::I1; 3].into_iter().collect();
                transfer(&Operation { result: Type::I1, operands, ..*operation }, &operand)
            }
            _ => transfer(operation, &operand).or_else(|| self.of_literals(operation, operands)),
        }
    }

    /// An integer that is computed from constants which have no range, such as floats.
    fn of_literals(self, operation: &Operation<'_>, operands: &[Operand]) -> Option<Range> {
        let width = integer_width(operation.result)?;
        let constants = operands.iter().map(|operand| self.function.body.constant(operand.value));
        let constants: Vec<&Constant> = constants.collect::<Option<_>>()?;
        Range::of_folded(width, fold(self.setting(), operation, &constants)?)
    }

    fn of_phi(self, phi: &Instruction) -> Option<Range> {
        let mut all = Range::empty(range_width(phi.ty)?);
        for (value, from) in phi.incoming() {
            let edge = Edge { from, to: phi.block };
            if self.known.is_live(edge) {
                let incoming = self.on_edge(value, edge)?;
                if incoming.width() != all.width() {
                    return None;
                }
                all = all.union(&incoming);
            }
        }
        Some(all)
    }

    /// The outcome of an `icmp`, if it is always the same, and what shows that.
    pub fn compare(self, id: InstId) -> Option<(Is<bool>, Basis)> {
        let (icmp, point) = (&self.function.body[id], self.function.point_of(id));
        let (predicate, [left, right]) = (icmp.predicate()?, &*icmp.operands) else { return None };
        if let Some(holds) = self.compare_ranges(predicate, left, right, point) {
            return Some((Is(holds), Basis::Ranges));
        }
        if let Some(outcome) = self.compare_same(icmp.operand(0), predicate, icmp.operand(1))
            && is_never_undef(self.function, left.value)
        {
            return Some((outcome.without_undef(), Basis::SameOperands));
        }
        // A branch on `undef` is undefined, so its outcome holds however each use reads an operand.
        for guard in self.guards.at(self.function.flow, left.value, point) {
            if let Test::Compare(known, other) = guard.test
                && other == right.value
                && other.is_local()
                && let Some(holds) = implication(known, predicate)
            {
                return Some((Is(holds), Basis::Guard(guard.origin)));
            }
        }
        None
    }

    fn compare_ranges(
        self,
        predicate: IntPredicate,
        left: &Operand,
        right: &Operand,
        point: Point,
    ) -> Option<bool> {
        let (a, b) = (self.of_operand(left, point)?, self.of_operand(right, point)?);
        let tests_null = predicate.is_equality() && (a == null() || b == null());
        if left.ty.is_pointer() && !tests_null {
            return None;
        }
        a.compare(predicate, &b)
    }

    fn compare_same(
        self,
        left: Value,
        predicate: IntPredicate,
        right: Value,
    ) -> Option<MayBeReplacedBy<bool>> {
        if left != right || !left.is_local() {
            return None;
        }
        Some(compare_with_itself(predicate))
    }

    /// The way that a branch goes if its condition compares a value with itself. It would be
    /// undefined for the condition to be `undef`, so that value need not be free of it.
    pub fn branch_on_same(self, condition: Value) -> Option<Is<bool>> {
        let icmp = self.function.body.definition(condition)?;
        Some(
            self.compare_same(icmp.operand(0), icmp.predicate()?, icmp.operand(1))?.without_undef(),
        )
    }

    fn of_call(self, site: &CallSite<'_>, point: Point) -> Option<Range> {
        let mut arguments = site.instruction.arguments().iter().enumerate();
        let returned = arguments.find(|(index, argument)| {
            argument.ty == site.instruction.ty
                && site.argument_attributes(*index).has(Attr::Returned)
        });
        let passed = returned.and_then(|(_, argument)| self.of_operand(argument, point));
        match (passed, self.known.returned_by(site)) {
            (Some(passed), Some(proven)) => Some(narrowed(passed, proven)),
            (passed, proven) => passed.or_else(|| proven.cloned()),
        }
    }

    /// A part of `llvm.sadd.with.overflow` and its kin. Only in the call's own block is it sure to
    /// be evaluated again when an operand's range grows.
    fn with_overflow(self, extract: &Instruction, indices: &[u32], point: Point) -> Option<Range> {
        let body = self.function.body;
        let call =
            body.definition(extract.operand(0)).filter(|call| call.block == extract.block)?;
        let (Operator::Intrinsic(Pure::WithOverflow(operation, sign)), [left, right]) =
            (Operator::of(body, call)?, call.arguments())
        else {
            return None;
        };
        let (left, right) = (self.of_operand(left, point)?, self.of_operand(right, point)?);
        if indices == [0] {
            return Some(left.binary(operation.into(), Flags::empty(), &right));
        }
        Some(Range::of_bool(left.overflows(operation, sign, &right)))
    }

    /// What `!range` or `!nonnull` promises of a result.
    pub fn annotation(self, instruction: &Instruction) -> Option<Range> {
        if instruction.ty.is_pointer() {
            return instruction.attachment("nonnull").map(|_| non_null());
        }
        let node = self.function.module.node(&instruction.attachment("range")?.value)?;
        let width = integer_width(instruction.ty)?;
        let bound = |field: &Field| field.value.as_constant()?.as_unsigned().cloned();
        node.fields.chunks(2).try_fold(Range::empty(width), |all, pair| {
            Some(all.union(&Range::half_open(width, bound(&pair[0])?, bound(pair.get(1)?)?)))
        })
    }

    /// The blocks that a terminator other than `invoke` can go to.
    pub fn targets(self, block: BlockId) -> Vec<BlockId> {
        let Some(terminator) = self.function.body.terminator(block) else { return Vec::new() };
        let selector = || self.of_operand(terminator.operands.first()?, Point::end_of(block));
        match (terminator.opcode, &*terminator.labels) {
            (Opcode::Br, [yes, no]) => {
                let outcome = match self.branch_on_same(terminator.operand(0)) {
                    Some(Is(holds)) => Some(holds),
                    None => selector().and_then(|range| range.as_constant().map(IBig::is_one)),
                };
                match outcome {
                    Some(true) => vec![yes.block],
                    Some(false) => vec![no.block],
                    None => vec![yes.block, no.block],
                }
            }
            (Opcode::Switch, _) => selector()
                .and_then(|range| self.cases_within(terminator, &range))
                .unwrap_or_else(|| terminator.successors().collect()),
            _ => terminator.successors().collect(),
        }
    }

    fn cases_within(self, switch: &Instruction, range: &Range) -> Option<Vec<BlockId>> {
        let (default, labels) = switch.labels.split_first()?;
        let mut targets = Vec::new();
        for (case, label) in switch.operands[1..].iter().zip(labels) {
            if range.contains(self.function.body.constant(case.value)?.as_unsigned()?) {
                targets.push(label.block);
            }
        }
        if IBig::from(targets.len()) != *range.count() {
            targets.push(default.block);
        }
        Some(targets)
    }
}

/// Narrows the range of a parameter or a call's result by its attributes.
fn limited_by(
    function: SsaFunction<'_>,
    range: Range,
    ty: Type,
    attributes: &AttributeSet<'_>,
) -> Range {
    if ty.is_pointer() {
        let has_an_object = (attributes.has(Attr::Dereferenceable) || attributes.passes_by_value())
            && function.is_null_invalid(ty);
        return if has_an_object || attributes.has(Attr::NonNull) { non_null() } else { range };
    }
    match attributes.range() {
        Some(limit) if limit.bits == range.width() => {
            narrowed(range, &Range::half_open(limit.bits, limit.start.clone(), limit.end.clone()))
        }
        _ => range,
    }
}

/// What `a known b` being true says of `a asked b`.
fn implication(known: IntPredicate, asked: IntPredicate) -> Option<bool> {
    use IntPredicate::*;
    let implies = |asked| match known {
        Eq => matches!(asked, Eq | Ule | Uge | Sle | Sge),
        Ult => matches!(asked, Ult | Ule | Ne),
        Ugt => matches!(asked, Ugt | Uge | Ne),
        Slt => matches!(asked, Slt | Sle | Ne),
        Sgt => matches!(asked, Sgt | Sge | Ne),
        Ne | Ule | Uge | Sle | Sge => asked == known,
    };
    if implies(asked) {
        return Some(true);
    }
    implies(asked.inverse()).then_some(false)
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn one_comparison_implies_another_exactly_when_all_values_agree() {
        let holds = |predicate, (a, b): (i32, i32)| {
            Range::constant(3, a).compare(predicate, &Range::constant(3, b)).unwrap()
        };
        for (known, asked) in iproduct!(IntPredicate::iter(), IntPredicate::iter()) {
            let pairs = iproduct!(0..8, 0..8).filter(|&pair| holds(known, pair));
            let outcome = pairs.map(|pair| holds(asked, pair)).all_equal_value().ok();
            assert_eq!(implication(known, asked), outcome, "{known} {asked}");
        }
    }
}
