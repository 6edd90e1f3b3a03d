//! Whether one access, and another in a later iteration, touch the same byte.
//!
//! They are apart if the inequalities that say otherwise have no solution. Products count as
//! variables of their own, and are then taken apart: where `n * q + r` is near zero and `r` is
//! smaller than `n`, `q` is zero. That recovers the dimensions of a flattened array.
//!
//! They certainly meet only if a solution is found in whole numbers, under conditions that are
//! complete, and the addresses then agree whatever the strides and offsets are.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::accesses::Access;
use super::domain::{Condition, Domain};
use super::nest::Nest;
use super::polynomial::{Interval, Monomial, Polynomial, Unknown, Variable};
use super::subscripts::{Base, Form, Reader};
use crate::loops::{Linear, Maximum, System};

/// An access whose address is understood.
pub struct Footprint<'a> {
    pub base: Base,
    offset: Form,
    size: i128,
    width: u32,
    domain: Domain,
    reader: Reader<'a>,
}

impl<'a> Footprint<'a> {
    pub fn of(nest: &'a Nest<'a>, access: &Access) -> Option<Footprint<'a>> {
        let point = nest.context.function.point_of(access.id);
        let (pointer, size) = (access.pointer?, access.size.filter(|size| *size > 0)?.into());
        let mut reader = Reader::new(nest, point);
        let (width, (base, offset)) = (reader.width_of(pointer)?, reader.address(pointer)?);
        Some(Footprint { base, offset, size, width, domain: Domain::of(nest, point.block), reader })
    }
}

/// Two footprints on one base, the second in a later iteration.
pub struct Pair<'a> {
    nest: &'a Nest<'a>,
    /// The earlier address less the later, and the values for which the two overlap.
    gap: Polynomial,
    overlap: Interval,
    distance: Polynomial,
    conditions: Vec<Condition>,
    bounds: BTreeMap<Variable, Interval>,
    is_complete: bool,
}

impl<'a> Pair<'a> {
    /// Fails if the addresses may wrap round to each other.
    pub fn new(nest: &'a Nest<'a>, earlier: &Footprint, later: &Footprint) -> Option<Pair<'a>> {
        let rename = |Variable { unknown, .. }| Variable {
            unknown,
            is_later: !matches!(unknown, Unknown::Symbol(value, _) if nest.is_invariant(value)),
        };
        let iteration = Variable::from(Unknown::Iteration(nest.id));
        let mut bounds = BTreeMap::<Variable, Interval>::new();
        for (side, is_later) in [(earlier, false), (later, true)] {
            let tested = side.domain.conditions.iter().map(Condition::polynomial);
            let variables = tested.chain([&side.offset.polynomial]).flat_map(Polynomial::variables);
            for variable in variables.chain([iteration]).unique() {
                let Some((low, high)) = side.reader.bounds(variable) else { continue };
                let variable = if is_later { rename(variable) } else { variable };
                let known = bounds.entry(variable).or_insert((low, high));
                *known = (known.0.max(low), known.1.min(high));
            }
        }
        let gap = earlier.offset.polynomial.minus(&later.offset.polynomial.renamed(rename))?;
        let of_later = later.domain.conditions.iter().map(|condition| condition.renamed(rename));
        let pair = Pair {
            nest,
            gap,
            overlap: (1 - earlier.size, later.size - 1),
            distance: Polynomial::of(rename(iteration)).minus(&Polynomial::of(iteration))?,
            conditions: earlier.domain.conditions.iter().cloned().chain(of_later).collect(),
            bounds,
            is_complete: earlier.domain.is_complete && later.domain.is_complete,
        };
        let turn = (1 << earlier.width) - earlier.size.max(later.size);
        let is_exact = earlier.offset.is_exact && later.offset.is_exact;
        (is_exact || pair.widest_gap().is_some_and(|(low, high)| -turn <= low && high <= turn))
            .then_some(pair)
    }

    fn widest_gap(&self) -> Option<Interval> {
        let mut space = self.space();
        self.conditions.iter().for_each(|condition| space.assume(condition));
        let mut bounds = BTreeMap::new();
        for variable in self.gap.variables().unique() {
            let form = space.linear(&Polynomial::of(variable));
            bounds.insert(variable, space.bounds(&form)?);
        }
        self.gap.interval(|variable| bounds.get(&variable).copied())
    }

    fn space(&self) -> Space {
        let mut space = Space::default();
        for (&variable, &interval) in &self.bounds {
            space.confine(&Polynomial::of(variable), interval);
        }
        let distance = space.linear(&self.distance);
        space.system.at_most(&1.into(), &distance);
        space
    }

    /// Whether they never meet, or at least not within `reach` iterations of each other.
    pub fn is_apart(&self, reach: Option<i128>) -> bool {
        let mut space = self.space();
        if let Some(reach) = reach {
            space.confine(&self.distance, (1, reach));
        }
        self.conditions.iter().for_each(|condition| space.assume(condition));
        space.excludes(&self.gap, self.overlap)
    }

    /// A distance at which they meet if the loop runs long enough, or else by iteration `horizon`.
    pub fn meeting(&self, horizon: Option<i128>) -> Option<Meeting> {
        let is_fixed = |variable: Variable| match variable.unknown {
            Unknown::Symbol(value, _) => self.nest.is_invariant(value),
            Unknown::Iteration(id) => self.conditions.iter().any(|condition| {
                matches!(condition, Condition::Reaches { iteration, .. }
                    if *iteration == Variable { unknown: Unknown::Iteration(id), ..variable })
            }),
        };
        let is_linear = self.conditions.iter().all(|found| found.polynomial().is_linear());
        if !self.is_complete || !is_linear || !self.gap.variables().all(is_fixed) {
            return None;
        }
        let later = Variable { unknown: Unknown::Iteration(self.nest.id), is_later: true };
        let mut space = self.space();
        if let Some(horizon) = horizon {
            space.confine(&Polynomial::of(later), (0, horizon));
        }
        // A bound that is not known may well keep an inner loop within its row.
        for condition in &self.conditions {
            if let Condition::Reaches { slack, iteration, .. } = condition
                && iteration.unknown != later.unknown
                && slack.variables().any(|variable| variable != *iteration)
            {
                space.confine(&Polynomial::of(*iteration), (0, 1));
            }
        }
        if let Some(distance) = self.solve(space.clone(), &self.gap) {
            return Some(Meeting::After(distance));
        }
        // Accesses that run towards each other meet where the later is at the loop's far end.
        let at_end = |condition: &Condition| {
            let (slope, last) = condition.polynomial().divided_by(later);
            (slope.as_number()? == -1).then_some(())?;
            let mut space = space.clone();
            space.confine(condition.polynomial(), (0, 0));
            self.solve(space, &self.gap.with(later, &last)?)
        };
        self.conditions.iter().find_map(at_end).map(|_| Meeting::Somewhere)
    }

    /// The distance in a solution where the symbols drop out of `gap`.
    fn solve(&self, mut space: Space, gap: &Polynomial) -> Option<i128> {
        let mut by_symbols = BTreeMap::from([(Monomial::new(), Vec::new())]);
        for (monomial, factor) in gap.terms() {
            let is_symbol = |variable: &Variable| matches!(variable.unknown, Unknown::Symbol(..));
            let (symbols, iterations): (Monomial, Monomial) =
                monomial.into_iter().partition(is_symbol);
            by_symbols.entry(symbols).or_default().push((iterations, factor));
        }
        for (symbols, terms) in by_symbols {
            let part = Polynomial::from_terms(terms).filter(Polynomial::is_linear)?;
            space.confine(&part, if symbols.is_empty() { self.overlap } else { (0, 0) });
        }
        let (unequal, ordered): (Vec<_>, Vec<_>) =
            self.conditions.iter().partition(|found| matches!(found, Condition::NonZero(_)));
        for condition in ordered {
            let form = space.linear(condition.polynomial());
            space.system.at_most(&0.into(), &form);
        }
        for condition in unequal {
            let form = space.linear(condition.polynomial());
            let sign = if space.system.proves(&form, &0.into()) { -1 } else { 1 };
            space.system.at_most(&1.into(), &form.times(sign));
        }
        let distance = space.linear(&self.distance);
        let distance = space.settle(&distance)?;
        for variable in space.variables.clone().values() {
            space.settle(variable)?;
        }
        (!space.system.is_impossible()).then_some(distance)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meeting {
    After(i128),
    /// At a distance that depends on the trip count.
    Somewhere,
}

/// A linear system with a variable for each monomial.
#[derive(Clone, Default)]
struct Space {
    system: System,
    variables: BTreeMap<Monomial, Linear>,
}

impl Space {
    fn linear(&mut self, polynomial: &Polynomial) -> Linear {
        polynomial.terms().fold(Linear::default(), |total, (monomial, factor)| {
            if monomial.is_empty() {
                return total.offset(factor);
            }
            let is_count =
                monomial.iter().all(|found| matches!(found.unknown, Unknown::Iteration(_)));
            let variable = self.variables.entry(monomial).or_insert_with(|| {
                let fresh = self.system.fresh();
                if is_count {
                    self.system.at_most(&0.into(), &fresh);
                }
                fresh
            });
            total.plus(factor, variable)
        })
    }

    /// Common factors go first, so that an equation is seen to be one.
    fn confine(&mut self, polynomial: &Polynomial, (low, high): Interval) {
        let constant: i128 =
            polynomial.terms().filter(|term| term.0.is_empty()).map(|term| term.1).sum();
        let Some(varying) = polynomial.offset(-constant) else { return };
        let (divisor, varying) = varying.primitive();
        let (low, high) =
            (-(constant - low).div_euclid(divisor), (high - constant).div_euclid(divisor));
        let form = self.linear(&varying);
        if low == high {
            self.system.equate(&form, &low.into());
        } else {
            self.system.at_most(&low.into(), &form);
            self.system.at_most(&form, &high.into());
        }
    }

    fn is_non_negative(&mut self, polynomial: Option<Polynomial>) -> bool {
        let form = polynomial.map(|polynomial| self.linear(&polynomial));
        form.is_some_and(|form| self.system.proves(&0.into(), &form))
    }

    fn assume(&mut self, condition: &Condition) {
        let form = self.linear(condition.polynomial());
        match condition {
            Condition::NonNegative(_) => self.system.at_most(&0.into(), &form),
            Condition::NonZero(_) => {
                let mut sides = [form.times(-1), form].into_iter();
                if let Some(side) = sides.find(|side| self.system.proves(&0.into(), side)) {
                    self.system.at_most(&1.into(), &side);
                }
            }
            Condition::Reaches { slack, iteration, is_ordered } => {
                if self.is_non_negative(slack.with(*iteration, &Polynomial::default()))
                    || *is_ordered && self.is_non_negative(Polynomial::of(*iteration).offset(-1))
                {
                    self.system.at_most(&0.into(), &form);
                }
            }
        }
    }

    /// Whether a polynomial is never in an interval.
    fn excludes(&self, polynomial: &Polynomial, interval: Interval) -> bool {
        let mut direct = self.clone();
        direct.confine(polynomial, interval);
        let products = polynomial.terms().map(|term| term.0).filter(|monomial| monomial.len() > 1);
        let mut strides = products
            .flatten()
            .filter(|found| matches!(found.unknown, Unknown::Symbol(..)))
            .unique();
        direct.system.is_impossible()
            || strides.any(|stride| self.excludes_by_rows(polynomial, interval, stride).is_some())
    }

    /// Succeeds if the multiples of `stride` must cancel, and then cannot.
    fn excludes_by_rows(
        &self,
        whole: &Polynomial,
        interval: Interval,
        stride: Variable,
    ) -> Option<()> {
        let (rows, _) = whole.divided_by(stride);
        // A lone multiple of the stride may count rows, or be part of a column such as `n - j`.
        let moving = Polynomial::from_terms(rows.terms().filter(|term| !term.0.is_empty()))?;
        [rows, moving].iter().dedup().find_map(|rows| {
            let column = whole.minus(&rows.times(&Polynomial::of(stride))?)?;
            let (scale, rows) = rows.primitive();
            let row = Polynomial::of(stride).times(&Polynomial::number(scale))?;
            let mut space = self.clone();
            let is_within_row = space.is_non_negative(row.plus(&column)?.offset(-interval.1 - 1))
                && space.is_non_negative(row.minus(&column)?.offset(interval.0 - 1));
            space.confine(&column, interval);
            (is_within_row && space.excludes(&rows, (0, 0))).then_some(())
        })
    }

    /// Fails if the system has no solution.
    fn bounds(&self, form: &Linear) -> Option<Interval> {
        let most = |form: &Linear| match self.system.maximum(form) {
            Maximum::Impossible => None,
            Maximum::AtMost(most) => Some(most),
            Maximum::Unknown => Some(i128::MAX),
        };
        Some((-most(&form.times(-1))?, most(form)?))
    }

    /// Fixes a form at the value nearest to zero that its bounds allow.
    fn settle(&mut self, form: &Linear) -> Option<i128> {
        let (low, high) = self.bounds(form)?;
        let value = low.max(0).min(high);
        self.system.equate(form, &value.into());
        Some(value)
    }
}
