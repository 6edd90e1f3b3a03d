//! Whether one access, and another in a later iteration, touch the same byte.
//!
//! They are independent if the inequalities that say otherwise have no solution.
//!
//! They are expected to meet if a solution is found in whole numbers, under conditions that are
//! complete, and the addresses then agree whatever the strides and offsets are. Only a `witness`
//! makes that certain.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::domain::{Condition, Domain};
use super::evidence::Distance;
use super::nest::Nest;
use super::space::Space;
use super::witness::Probe;
use crate::alias::Location;
use crate::evolution::{
    Base, Form, Interval, Monomial, Polynomial, Scope, Subscripts, Unknown, Variable,
};
use crate::ir::{BlockId, Opcode, Value};
use crate::semantics::Sign;

/// How many inequations of one pair are tried with each sign.
const MOST_SPLITS: usize = 3;

/// A loop whose exits are not understood is taken to reach this iteration.
const MOST_PRESUMED_ROUNDS: i128 = 8;

/// Up to this distance, each is tried alone, which shows what only whole numbers rule out.
const MOST_DISTANCES: i128 = 8;

/// An access whose address is understood.
pub struct Footprint<'a> {
    pub base: Base,
    offset: Form,
    size: i128,
    width: u32,
    domain: Domain,
    runs_every_round: bool,
    subscripts: Subscripts<'a>,
}

impl<'a> Footprint<'a> {
    pub fn of(nest: &'a Nest<'a>, access: &Location) -> Option<Footprint<'a>> {
        let point = nest.context.function.point_of(access.id);
        let (pointer, size) = (access.pointer?, access.size.filter(|size| *size > 0)?.into());
        let mut subscripts = Subscripts::new(nest, point);
        let (width, (base, offset)) = (subscripts.width_of(pointer)?, subscripts.address(pointer)?);
        Some(Footprint {
            base,
            offset,
            size,
            width,
            domain: Domain::of(nest, point.block),
            runs_every_round: nest.runs_every_round(point.block),
            subscripts,
        })
    }

    /// The subscript, if the address is that of an element of a fixed array and the subscript may
    /// wrap. It is a footprint of its own: one byte, in a memory as wide as the subscript's type.
    fn wrapping_subscript(&self, nest: &'a Nest<'a>) -> Option<(Array, Footprint<'a>)> {
        let mut subscripts = self.subscripts.clone();
        let variables = self.offset.polynomial.variables();
        let moving = variables.filter(|&it| !subscripts.is_fixed_in(nest.id, &Polynomial::of(it)));
        let variable = moving.exactly_one().ok()?;
        let Unknown::Symbol(value, sign) = variable.unknown else { return None };
        let (stride, start) = self.offset.polynomial.divided_by(variable);
        let stride = stride.as_number().filter(|stride| stride.abs() >= self.size)?;
        let (width, offset) = subscripts.wrapping(value, sign)?;
        let (base, domain) = (self.base, self.domain.clone());
        let subscript = Footprint { base, offset, size: 1, width, domain, subscripts, ..*self };
        Some((Array { start, stride, sign, width }, subscript))
    }

    pub fn probe(&self, block: BlockId) -> Probe {
        Probe { block, offset: self.offset.polynomial.clone(), size: self.size }
    }
}

/// Where the elements lie that a subscript of one width and reading picks from.
#[derive(PartialEq)]
struct Array {
    start: Polynomial,
    stride: i128,
    sign: Sign,
    width: u32,
}

/// Two footprints on one base, the second in a later iteration.
#[derive(Clone)]
pub struct Pair<'a> {
    nest: &'a Nest<'a>,
    /// The earlier address less the later, and the values for which the two overlap.
    gap: Polynomial,
    overlap: Interval,
    distance: Polynomial,
    conditions: Vec<Condition>,
    bounds: BTreeMap<Variable, Interval>,
    is_complete: bool,
    run_every_round: bool,
    /// Whether the addresses may also meet by wrapping round, where the gap does not show it.
    may_wrap: bool,
}

impl<'a> Pair<'a> {
    /// Fails if the polynomials grow too large.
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
                let Some((low, high)) = side.subscripts.bounds(variable) else { continue };
                let variable = if is_later { rename(variable) } else { variable };
                let known = bounds.entry(variable).or_insert((low, high));
                *known = (known.0.max(low), known.1.min(high));
            }
        }
        let gap = earlier.offset.polynomial.minus(&later.offset.polynomial.renamed(rename))?;
        let of_later = later.domain.conditions.iter().map(|condition| condition.renamed(rename));
        let mut pair = Pair {
            nest,
            gap,
            overlap: (1 - earlier.size, later.size - 1),
            distance: Polynomial::of(rename(iteration)).minus(&Polynomial::of(iteration))?,
            conditions: earlier.domain.conditions.iter().cloned().chain(of_later).collect(),
            bounds,
            is_complete: earlier.domain.is_complete && later.domain.is_complete,
            run_every_round: earlier.runs_every_round && later.runs_every_round,
            may_wrap: false,
        };
        let turn = (1 << earlier.width) - earlier.size.max(later.size);
        let is_exact = earlier.offset.is_exact && later.offset.is_exact;
        pair.may_wrap =
            !is_exact && pair.widest_gap().is_none_or(|(low, high)| low < -turn || turn < high);
        Some(pair)
    }

    /// Elements of one array are apart if their subscripts differ, wrapped or not.
    pub fn of_subscripts(
        nest: &'a Nest<'a>,
        earlier: &Footprint<'a>,
        later: &Footprint<'a>,
    ) -> Option<Pair<'a>> {
        let (array, first) = earlier.wrapping_subscript(nest)?;
        let (_, second) = later.wrapping_subscript(nest).filter(|(other, _)| *other == array)?;
        Pair::new(nest, &first, &second)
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
    pub fn is_independent(&self, reach: Option<i128>) -> bool {
        if self.may_wrap {
            return false;
        }
        let mut space = self.space();
        if let Some(reach) = reach {
            space.confine(&self.distance, (1, reach));
        }
        self.conditions.iter().for_each(|condition| space.assume(condition));
        let unequal = self.conditions.iter().filter_map(|condition| match condition {
            Condition::NonZero(polynomial) => Some(polynomial),
            _ => None,
        });
        let is_independent_if_positive = |polynomial: &Polynomial| {
            let mut side = space.clone();
            let form = side.linear(polynomial);
            side.system.at_most(&1.into(), &form);
            side.excludes(&self.gap, self.overlap)
        };
        let is_independent_at = |distance| {
            let mut slice = space.clone();
            slice.confine(&self.distance, (distance, distance));
            slice.excludes(&self.gap, self.overlap)
        };
        let is_independent_at_each_distance = || {
            let mut space = space.clone();
            let distance = space.linear(&self.distance);
            let farthest = space.bounds(&distance).map_or(0, |(_, farthest)| farthest);
            farthest <= MOST_DISTANCES && (1..=farthest).all(is_independent_at)
        };
        // What is not zero, such as a stride, is either positive or negative.
        space.excludes(&self.gap, self.overlap)
            || is_independent_at_each_distance()
            || unequal.unique().take(MOST_SPLITS).any(|polynomial| {
                is_independent_if_positive(polynomial)
                    && is_independent_if_positive(&polynomial.negated())
            })
    }

    /// A stride that keeps them apart unless it is zero.
    pub fn deciding_stride(&self) -> Option<Value> {
        let products = self.gap.terms().map(|term| term.0).filter(|monomial| monomial.len() > 1);
        products.flatten().unique().take(2 * MOST_SPLITS).find_map(|variable| {
            let Unknown::Symbol(stride, _) = variable.unknown else { return None };
            let mut pair = self.clone();
            pair.conditions.insert(0, Condition::NonZero(Polynomial::of(variable)));
            (self.nest.is_invariant(stride) && pair.is_independent(None)).then_some(stride)
        })
    }

    /// A distance at which they meet if the loop runs long enough, or else by iteration `horizon`.
    pub fn solution(&self, horizon: Option<i128>) -> Option<Solution> {
        let is_fixed = |variable: Variable| match variable.unknown {
            Unknown::Symbol(value, _) => self.nest.is_invariant(value),
            Unknown::Iteration(id) => self.conditions.iter().any(|condition| {
                matches!(condition, Condition::Reaches { iteration, .. }
                    if *iteration == Variable { unknown: Unknown::Iteration(id), ..variable })
            }),
        };
        let is_linear = self.conditions.iter().all(|found| found.polynomial().is_linear());
        let is_own = |variable: Variable| variable.unknown == Unknown::Iteration(self.nest.id);
        let horizon = if !is_linear {
            return None;
        } else if self.is_complete && self.gap.variables().all(is_fixed) {
            horizon
        } else if self.run_every_round && self.gap.variables().all(is_own) {
            // However the loop is left, they meet if it goes round a few times.
            horizon.or(Some(MOST_PRESUMED_ROUNDS))
        } else {
            return None;
        };
        let later = Variable { unknown: Unknown::Iteration(self.nest.id), is_later: true };
        let mut space = self.space();
        if let Some(horizon) = horizon {
            space.confine(&Polynomial::of(later), (0, horizon));
        }
        for iteration in self.open_ended_inner_loops() {
            space.confine(&Polynomial::of(iteration), (0, 1));
        }
        if let Some(solution) = self.solve(space.clone(), &self.gap) {
            return Some(solution);
        }
        // Accesses that run towards each other meet where the later is at the loop's far end.
        let at_end = |condition: &Condition| {
            let (slope, last) = condition.polynomial().divided_by(later);
            if slope.as_number()? != -1 {
                return None;
            }
            let mut space = space.clone();
            space.confine(condition.polynomial(), (0, 0));
            self.solve(space, &self.gap.with(later, &last)?)
        };
        let solution = self.conditions.iter().find_map(at_end)?;
        Some(Solution { distance: Distance::Varying, ..solution })
    }

    /// A bound that is not known may well keep an inner loop within its row.
    fn open_ended_inner_loops(&self) -> impl Iterator<Item = Variable> {
        self.conditions.iter().filter_map(|condition| {
            let Condition::Reaches { slack, iteration, .. } = condition else { return None };
            let is_inner = iteration.unknown != Unknown::Iteration(self.nest.id);
            (is_inner && slack.variables().any(|other| other != *iteration)).then_some(*iteration)
        })
    }

    /// Whether nothing but counters and bounds decides if they meet, so that a run may show it.
    pub fn is_worth_a_run(&self) -> bool {
        let function = self.nest.context.function;
        let is_outer_counter = |value| {
            function.body.definition(value).is_some_and(|phi| {
                let forest = function.flow.loops();
                phi.opcode == Opcode::Phi
                    && forest
                        .headed_by(phi.block)
                        .is_some_and(|id| forest.contains_loop(id, self.nest.id))
            })
        };
        let is_decided = |variable: Variable| match variable.unknown {
            Unknown::Iteration(_) => !self.open_ended_inner_loops().contains(&variable),
            Unknown::Symbol(value, _) => {
                let mut tested = self.conditions.iter().flat_map(|it| it.polynomial().variables());
                self.nest.is_invariant(value)
                    && (is_outer_counter(value) || tested.contains(&variable))
            }
        };
        self.is_complete && self.gap.is_linear() && self.gap.variables().all(is_decided)
    }

    /// A solution where the symbols drop out of `gap`.
    fn solve(&self, mut space: Space, gap: &Polynomial) -> Option<Solution> {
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
        let mut rounds = 0;
        for (monomial, variable) in &space.variables.clone() {
            let value = space.settle(variable)?;
            if matches!(**monomial, [Variable { unknown: Unknown::Iteration(_), .. }]) {
                rounds = rounds.max(u32::try_from(value).ok()?);
            }
        }
        let solution = Solution { distance: Distance::Constant(distance), rounds };
        (!space.system.is_impossible()).then_some(solution)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Solution {
    pub distance: Distance,
    /// The highest iteration number in it.
    pub rounds: u32,
}
