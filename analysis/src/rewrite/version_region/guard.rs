//! Writes the run-time check that a loop's pointers do not overlap.
//!
//! It computes in 128 bits, where nothing wraps, and freezes what it reads: a value that the loop
//! would never have used may be poison.

use rustc_hash::FxHashMap;

use crate::ir::{Body, Value};
use crate::loops::Sign;
use crate::parallel::{Base, Extent, OverlapCheck, Polynomial, Unknown};
use crate::rewrite::copy::FreshNames;

pub struct Guard<'a> {
    body: &'a Body,
    names: &'a mut FreshNames,
    pub lines: Vec<String>,
    /// The result of each operation that is written already.
    results: FxHashMap<String, String>,
}

impl<'a> Guard<'a> {
    pub fn new(body: &'a Body, names: &'a mut FreshNames) -> Guard<'a> {
        Guard { body, names, lines: Vec::new(), results: FxHashMap::default() }
    }

    fn emit(&mut self, stem: &str, operation: String) -> String {
        let result = self.results.entry(operation).or_insert_with_key(|operation| {
            let name = format!("%{}", self.names.fresh(&format!("version.{stem}")));
            self.lines.push(format!("{name} = {operation}"));
            name
        });
        result.clone()
    }

    /// Returns the condition that all pairs are apart.
    pub fn check(&mut self, check: &OverlapCheck) -> String {
        let mut conditions = Vec::new();
        for (last, _) in check.extents.iter().flat_map(|extent| &extent.sweeps) {
            if last.as_number().is_none_or(|last| last < 0) {
                let last = self.polynomial(last);
                let runs = self.emit("runs", format!("icmp sge i128 {last}, 0"));
                conditions.extend((!conditions.contains(&runs)).then_some(runs));
            }
        }
        let ends: Vec<_> = check.extents.iter().map(|extent| self.ends(extent)).collect();
        for &(a, b) in &check.pairs {
            let below = self.emit("below", format!("icmp sle i128 {}, {}", ends[a].1, ends[b].0));
            let above = self.emit("above", format!("icmp sle i128 {}, {}", ends[b].1, ends[a].0));
            conditions.push(self.emit("apart", format!("or i1 {below}, {above}")));
        }
        let both = |all, next| self.emit("safe", format!("and i1 {all}, {next}"));
        conditions.into_iter().reduce(both).unwrap_or("true".to_owned())
    }

    /// An extent's first address, and the one past its last.
    fn ends(&mut self, extent: &Extent) -> (String, String) {
        let pointer = match extent.base {
            Base::Global(name) => format!("@{name}"),
            Base::Pointer(pointer) => self.frozen(pointer),
        };
        let base = self.emit("address", format!("ptrtoint ptr {pointer} to i128"));
        let start = self.polynomial(&extent.start);
        let mut low = self.add("low", base, start);
        let mut high = self.add("high", low.clone(), extent.size.to_string());
        for (_, moved) in &extent.sweeps {
            let moved = self.polynomial(moved);
            let [back, on] = [("back", "smin"), ("on", "smax")].map(|(stem, extremum)| {
                self.emit(stem, format!("call i128 @llvm.{extremum}.i128(i128 {moved}, i128 0)"))
            });
            (low, high) = (self.add("low", low, back), self.add("high", high, on));
        }
        (low, high)
    }

    fn add(&mut self, stem: &str, left: String, right: String) -> String {
        match (&*left, &*right) {
            ("0", _) => right,
            (_, "0") => left,
            _ => self.emit(stem, format!("add i128 {left}, {right}")),
        }
    }

    fn frozen(&mut self, value: Value) -> String {
        self.emit(
            "input",
            format!("freeze {} {}", self.body.type_of(value), self.body.spell(value)),
        )
    }

    fn polynomial(&mut self, polynomial: &Polynomial) -> String {
        let mut total = "0".to_owned();
        for (monomial, factor) in polynomial.terms() {
            let mut term = factor.to_string();
            for variable in monomial {
                let Unknown::Symbol(value, sign) = variable.unknown else { continue };
                let (ty, narrow) = (self.body.type_of(value), self.frozen(value));
                let cast = if sign == Sign::Signed { "sext" } else { "zext" };
                let wide = self.emit("wide", format!("{cast} {ty} {narrow} to i128"));
                term = if term == "1" {
                    wide
                } else {
                    self.emit("term", format!("mul i128 {wide}, {term}"))
                };
            }
            total = self.add("sum", term, total);
        }
        total
    }
}
