//! The run-time check that a loop's pointers do not overlap.
//!
//! It computes in 128 bits, where nothing wraps, and freezes what it reads: a value that the loop
//! would never have used may be poison.

use crate::evolution::{Base, Polynomial, Unknown};
use crate::ir::{Constant, IntPredicate, Opcode, Type, Value};
use crate::parallel::{Extent, OverlapCheck};
use crate::rewrite::editor::{FunctionEditor, New, Place};
use crate::semantics::Sign;

pub struct Guard<'e, 'a> {
    function: &'e mut FunctionEditor<'a>,
    at: Place,
    wide: Type,
    /// Each operation that is written already, with its result.
    written: Vec<(New, Value)>,
}

impl<'e, 'a> Guard<'e, 'a> {
    pub fn new(function: &'e mut FunctionEditor<'a>, at: Place) -> Guard<'e, 'a> {
        Guard { function, at, wide: Type::integer(128), written: Vec::new() }
    }

    fn insert(&mut self, stem: &str, operation: New) -> Value {
        if let Some((_, result)) = self.written.iter().find(|(known, _)| *known == operation) {
            return *result;
        }
        let result = self.function.insert(self.at, &format!("version.{stem}"), operation.clone());
        self.written.push((operation, result));
        result
    }

    fn number(&mut self, number: i128) -> Value {
        self.function.integer(self.wide, number)
    }

    fn is_number(&self, value: Value, number: i64) -> bool {
        self.function.as_constant(value).and_then(Constant::as_i64) == Some(number)
    }

    /// Returns the condition that all pairs are apart.
    pub fn check(&mut self, check: &OverlapCheck) -> Value {
        let mut conditions = Vec::new();
        for (last, _) in check.extents.iter().flat_map(|extent| &extent.sweeps) {
            if last.as_number().is_none_or(|last| last < 0) {
                let (last, zero) = (self.polynomial(last), self.number(0));
                let runs = self.insert("runs", New::Compare(IntPredicate::Sge, last, zero));
                if !conditions.contains(&runs) {
                    conditions.push(runs);
                }
            }
        }
        let ends: Vec<_> = check.extents.iter().map(|extent| self.ends(extent)).collect();
        for &(a, b) in &check.pairs {
            let ((a_low, a_high), (b_low, b_high)) = (ends[a], ends[b]);
            let below = self.insert("below", New::Compare(IntPredicate::Sle, a_high, b_low));
            let above = self.insert("above", New::Compare(IntPredicate::Sle, b_high, a_low));
            conditions.push(self.insert("apart", New::Binary(Opcode::Or, below, above)));
        }
        let both = |all, next| self.insert("safe", New::Binary(Opcode::And, all, next));
        let all = conditions.into_iter().reduce(both);
        all.unwrap_or_else(|| self.function.integer(Type::I1, 1))
    }

    /// An extent's first address, and the one past its last.
    fn ends(&mut self, extent: &Extent) -> (Value, Value) {
        let pointer = match extent.base {
            Base::Global(name) => self.function.global(name, 0),
            Base::Pointer(pointer) => self.insert("input", New::Freeze(pointer)),
        };
        let base = self.insert("address", New::Cast(Opcode::PtrToInt, pointer, self.wide));
        let (start, size) = (self.polynomial(&extent.start), self.number(extent.size.into()));
        let mut low = self.add("low", base, start);
        let mut high = self.add("high", low, size);
        for (_, moved) in &extent.sweeps {
            let arguments = vec![self.polynomial(moved), self.number(0)];
            let [back, on] = [("back", "smin"), ("on", "smax")].map(|(stem, name)| {
                let arguments = arguments.clone();
                self.insert(stem, New::Intrinsic { name, result: self.wide, arguments })
            });
            (low, high) = (self.add("low", low, back), self.add("high", high, on));
        }
        (low, high)
    }

    fn add(&mut self, stem: &str, left: Value, right: Value) -> Value {
        if self.is_number(left, 0) {
            right
        } else if self.is_number(right, 0) {
            left
        } else {
            self.insert(stem, New::Binary(Opcode::Add, left, right))
        }
    }

    fn polynomial(&mut self, polynomial: &Polynomial) -> Value {
        let mut total = self.number(0);
        for (monomial, factor) in polynomial.terms() {
            let mut term = self.number(factor);
            for variable in monomial {
                let Unknown::Symbol(value, sign) = variable.unknown else { continue };
                let narrow = self.insert("input", New::Freeze(value));
                let cast = if sign == Sign::Signed { Opcode::SExt } else { Opcode::ZExt };
                let wide = self.insert("wide", New::Cast(cast, narrow, self.wide));
                term = if self.is_number(term, 1) {
                    wide
                } else {
                    self.insert("term", New::Binary(Opcode::Mul, wide, term))
                };
            }
            total = self.add("sum", term, total);
        }
        total
    }
}
