//! The new counter, the number of rounds, and the old variables in terms of the counter.

use dashu_int::IBig;
use dashu_int::ops::Abs;
use itertools::Itertools;

use super::plan::{Plan, Variable};
use crate::attributor::Context;
use crate::evolution::{ExitTest, Sum};
use crate::ir::{Constant, InstId, IntPredicate, Opcode, Type, Value, signed, wrapped};
use crate::rewrite::editor::{FunctionEditor, New, Place};

pub fn write(context: &Context<'_>, plans: &[Plan], function: &mut FunctionEditor<'_>) {
    let mut released = Vec::new();
    for plan in plans {
        let users = plan.variables.iter().map(|variable| variable.phi).chain([plan.test.branch]);
        released.extend(users.flat_map(|user| operands(function, user)));
        write_loop(context, plan, function);
    }
    delete_unused(context, released, function);
}

fn operands(function: &FunctionEditor<'_>, user: InstId) -> Vec<InstId> {
    function[user].operands.iter().filter_map(|operand| operand.value.as_instruction()).collect()
}

fn write_loop(context: &Context<'_>, plan: &Plan, function: &mut FunctionEditor<'_>) {
    let (body, flow) = (context.function.written, context.function.flow);
    let (Some(entry), Some(&last_phi)) =
        (body.last(plan.entering), function.phis(plan.header).last())
    else {
        return;
    };
    let (before_loop, after_phis) = (function.before(entry), function.after(last_phi));
    let mut writer = Writer { function, at: before_loop };
    let rounds = writer.rounds(&plan.test);
    let steps = plan.variables.iter().map(|variable| writer.step(&variable.step)).collect_vec();

    writer.at = after_phis;
    let ty = writer.function.type_of(rounds);
    let [zero, one] = [0, 1].map(|number| writer.function.integer(ty.ty, number));
    let name = writer.function.names.fresh("iv");
    let phi = writer.function.reserve(Some(name), ty);
    let name = writer.function.names.fresh("iv.next");
    let next = writer.function.reserve(Some(name), ty);
    let entry = |&from: &_| (if from == plan.entering { zero } else { next.into() }, from);
    let entries = flow.cfg.predecessors(plan.header).iter().map(entry).collect();
    writer.function.define(phi, after_phis, New::Phi(ty, entries));
    writer.function.define(next, after_phis, New::Binary(Opcode::Add, phi.into(), one));
    for (variable, step) in plan.variables.iter().zip(steps) {
        writer.derive(variable, step, phi.into());
    }

    let branch = plan.test.branch;
    let goes_round = flow.loops().contains(plan.id, body[branch].labels[0].block);
    let predicate = if goes_round { IntPredicate::Ne } else { IntPredicate::Eq };
    writer.at = writer.function.before(branch);
    let condition = writer.insert("iv.test", New::Compare(predicate, phi.into(), rounds));
    function.set_operand(branch, 0, condition);
}

/// Deletes the increments and comparisons that only the old phis and exit tests used.
fn delete_unused(
    context: &Context<'_>,
    mut released: Vec<InstId>,
    function: &mut FunctionEditor<'_>,
) {
    let (body, forest) = (context.function.written, context.function.flow.loops());
    while let Some(id) = released.pop() {
        let Some(old) = body.instructions.get(id) else { continue };
        let is_arithmetic =
            old.opcode.is_binary() || matches!(old.opcode, Opcode::ICmp | Opcode::GetElementPtr);
        if is_arithmetic
            && forest.innermost(old.block).is_some()
            && !function.is_deleted(id)
            && !function.is_used(id.into())
        {
            function.delete(id);
            released.extend(operands(function, id));
        }
    }
}

struct Writer<'e, 'a> {
    function: &'e mut FunctionEditor<'a>,
    at: Place,
}

impl Writer<'_, '_> {
    fn insert(&mut self, stem: &str, operation: New) -> Value {
        self.function.insert(self.at, stem, operation)
    }

    /// `value` and a number of its type.
    fn with_number(
        &mut self,
        stem: &str,
        opcode: Opcode,
        value: Value,
        number: impl Into<IBig>,
    ) -> Value {
        let number = self.function.integer(self.function.type_of(value).ty, number);
        self.insert(stem, New::Binary(opcode, value, number))
    }

    fn as_unsigned(&self, value: Value) -> Option<&IBig> {
        self.function.as_constant(value).and_then(Constant::as_unsigned)
    }

    /// A value as an integer of `width` bits.
    fn resized(&mut self, value: Value, width: u32) -> Value {
        let cast = match self.function.type_of(value).ty.integer_bits() {
            Some(bits) if bits == width => return value,
            Some(bits) if bits < width => Opcode::ZExt,
            Some(_) => Opcode::Trunc,
            None => Opcode::PtrToInt,
        };
        self.insert("iv.cast", New::Cast(cast, value, Type::integer(width)))
    }

    fn sum(&mut self, sum: &Sum) -> Value {
        let mut total = self.function.integer(Type::integer(sum.width), sum.constant.clone());
        let terms = sum.terms.iter().map(|(value, factor)| (*value, signed(factor, sum.width)));
        for (value, factor) in terms.sorted_by_key(|(_, factor)| *factor < IBig::ZERO) {
            let (is_negative, size) = (factor < IBig::ZERO, factor.abs());
            let mut term = self.resized(value, sum.width);
            if !size.is_one() {
                term = self.with_number("iv.scaled", Opcode::Mul, term, size);
            }
            total = if is_negative {
                self.insert("iv.sum", New::Binary(Opcode::Sub, total, term))
            } else if self.as_unsigned(total) == Some(&IBig::ZERO) {
                term
            } else {
                self.insert("iv.sum", New::Binary(Opcode::Add, total, term))
            };
        }
        total
    }

    /// A poison step does no harm until it is added, but would spoil `start + 0 * step`.
    fn step(&mut self, step: &Sum) -> Value {
        let value = self.sum(step);
        if step.terms.is_empty() { value } else { self.insert("iv.step", New::Freeze(value)) }
    }

    /// How many times the exit test passes. The counter has this value's type.
    fn rounds(&mut self, test: &ExitTest) -> Value {
        match test.predicate {
            IntPredicate::Ne => self.rounds_until_equal(test),
            _ => self.rounds_while_ordered(test),
        }
    }

    fn rounds_until_equal(&mut self, test: &ExitTest) -> Value {
        let size = test.step.clone().abs();
        let gap = test.start.times(&IBig::from(if test.step > IBig::ZERO { -1 } else { 1 }));
        let distance = self.sum(&gap);
        if size.is_one() {
            return distance;
        }
        let steps = self.with_number("iv.steps", Opcode::UDiv, distance, size.clone());
        if gap.terms.values().chain([&gap.constant]).all(|part| (part % &size).is_zero()) {
            return steps;
        }
        // A counter that misses its bound runs on until it overflows, and a call in the loop may
        // end the program before that. The new loop must not stop sooner.
        let ty = Type::integer(gap.width);
        let (zero, never) = (self.function.integer(ty, 0), self.function.integer(ty, -1));
        let rest = self.with_number("iv.rest", Opcode::URem, distance, size);
        let condition = self.insert("iv.meets", New::Compare(IntPredicate::Eq, rest, zero));
        self.insert("iv.rounds", New::Select { condition, yes: steps, no: never })
    }

    fn rounds_while_ordered(&mut self, test: &ExitTest) -> Value {
        use IntPredicate::*;
        let (width, size) = (test.start.width, test.step.clone().abs());
        let (start, bound) = (self.sum(&test.start), self.resized(test.bound, width));
        let (low, high) = if test.step > IBig::ZERO { (start, bound) } else { (bound, start) };
        let mut rounds = match self.as_unsigned(low) {
            Some(low) if low.is_zero() => high,
            _ => self.insert("iv.distance", New::Binary(Opcode::Sub, high, low)),
        };
        let is_strict = matches!(test.predicate, Ult | Slt | Ugt | Sgt);
        if !size.is_one() {
            if is_strict {
                rounds = self.with_number("iv.last", Opcode::Sub, rounds, 1);
            }
            rounds = self.with_number("iv.steps", Opcode::UDiv, rounds, size);
            rounds = self.with_number("iv.passes", Opcode::Add, rounds, 1);
        } else if !is_strict {
            // From the least value to the greatest is one more round than the type can count.
            if self.may_span_type(low, high, test) {
                rounds = self.resized(rounds, (width + 1).next_power_of_two());
            }
            rounds = self.with_number("iv.passes", Opcode::Add, rounds, 1);
        }
        let condition = self.insert("iv.any", New::Compare(test.predicate, start, bound));
        let none = self.function.integer(self.function.type_of(rounds).ty, 0);
        self.insert("iv.rounds", New::Select { condition, yes: rounds, no: none })
    }

    fn may_span_type(&self, low: Value, high: Value, test: &ExitTest) -> bool {
        let width = test.start.width;
        let least =
            if test.predicate.is_signed() { IBig::ONE << (width as usize - 1) } else { IBig::ZERO };
        let greatest = wrapped(&least - 1, width);
        self.as_unsigned(low).is_none_or(|low| *low == least)
            && self.as_unsigned(high).is_none_or(|high| *high == greatest)
    }

    /// Defines an old induction variable from the new one.
    fn derive(&mut self, variable: &Variable, step: Value, counter: Value) {
        let Variable { phi, element, .. } = *variable;
        let (start, is_pointer) =
            (self.function[phi].operand(variable.start), self.function[phi].ty.is_pointer());
        let count = self.resized(counter, variable.step.width);
        let (opcode, offset) = match variable.step.as_number() {
            Some(step) if step == IBig::NEG_ONE && !is_pointer => (Opcode::Sub, count),
            Some(step) if step.is_one() => (Opcode::Add, count),
            _ => (Opcode::Add, self.insert("iv.scaled", New::Binary(Opcode::Mul, count, step))),
        };
        let operation = if is_pointer {
            New::Offset { base: start, element, index: offset }
        } else {
            New::Binary(opcode, start, offset)
        };
        self.function.define(phi, self.at, operation);
    }
}
