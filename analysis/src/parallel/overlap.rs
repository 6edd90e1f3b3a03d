//! For a loop that is independent unless some pointers overlap, the stretches of memory that a
//! check before the loop must find apart.

use itertools::Itertools;

use super::conflicts::{Conflicts, Kind};
use super::domain::{Condition, Domain};
use super::nest::Nest;
use super::plain::{is_counted, shared_variable};
use crate::alias::Location;
use crate::attributor::Context;
use crate::evolution::{Base, Polynomial, Subscripts, Unknown, Variable};
use crate::flow::LoopId;
use crate::ir::{Type, Value};

const MOST_PAIRS: usize = 32;

/// No part of an extent is larger, so that 128 bits hold their sum.
const LARGEST_PART: i128 = 1 << 120;

/// All the bytes that one access touches. Its symbols are values that exist before the loop.
#[derive(Clone, PartialEq)]
pub struct Extent {
    pub base: Base,
    /// The offset in the first iteration.
    pub start: Polynomial,
    pub size: u64,
    /// For each loop that moves the access, the number of its last iteration, and how far it has
    /// moved by then. The extent is right only if no such number is negative.
    pub sweeps: Vec<(Polynomial, Polynomial)>,
}

pub struct OverlapCheck {
    pub extents: Vec<Extent>,
    /// Indices into `extents`.
    pub pairs: Vec<(usize, usize)>,
}

impl OverlapCheck {
    pub fn of(context: &Context<'_>, id: LoopId) -> Option<OverlapCheck> {
        let nest = Nest::new(context, id).ok().filter(is_counted)?;
        let conflicts = Conflicts::new(&nest);
        let mut check = OverlapCheck { extents: Vec::new(), pairs: Vec::new() };
        for conflict in conflicts.within(None) {
            if conflict.kind != Kind::Overlap || check.pairs.len() == MOST_PAIRS {
                return None;
            }
            let (a, b) = (check.add(&nest, conflict.earlier)?, check.add(&nest, conflict.later)?);
            let pair = (a.min(b), a.max(b));
            if !check.pairs.contains(&pair) {
                check.pairs.push(pair);
            }
        }
        if check.pairs.is_empty() || shared_variable(context, id).is_some() {
            return None;
        }
        Some(check)
    }

    fn add(&mut self, nest: &Nest<'_>, access: &Location) -> Option<usize> {
        let extent = extent(nest, access)?;
        if let Some(index) = self.extents.iter().position(|known| *known == extent) {
            return Some(index);
        }
        self.extents.push(extent);
        Some(self.extents.len() - 1)
    }

    /// The values that the check reads.
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        self.extents.iter().flat_map(Extent::inputs).unique()
    }
}

impl Extent {
    fn inputs(&self) -> impl Iterator<Item = Value> {
        let parts = self.sweeps.iter().flat_map(|(last, moved)| [last, moved]).chain([&self.start]);
        let symbols =
            parts.flat_map(Polynomial::variables).map(|variable| match variable.unknown {
                Unknown::Symbol(value, _) => value,
                Unknown::Iteration(_) => Value::Unknown,
            });
        symbols.chain(match self.base {
            Base::Pointer(pointer) => Some(pointer),
            Base::Global(_) => None,
        })
    }
}

fn extent(nest: &Nest<'_>, access: &Location) -> Option<Extent> {
    let (function, flow) = (nest.context.function, nest.context.function.flow);
    let pointer = access.pointer.filter(|&pointer| function.body.type_of(pointer) == Type::PTR)?;
    let point = function.point_of(access.id);
    let mut subscripts = Subscripts::new(nest, point);
    subscripts.width_of(pointer)?;
    let (base, offset) = subscripts.address(pointer).filter(|(_, offset)| offset.is_exact)?;
    let is_iteration = |variable: &Variable| matches!(variable.unknown, Unknown::Iteration(_));
    let domain = Domain::of(nest, point.block);
    let (mut start, mut sweeps) = (offset.polynomial.clone(), Vec::new());
    for iteration in offset.polynomial.variables().filter(is_iteration).unique() {
        let as_last = |condition: &Condition| {
            let (_, slack) = condition.polynomial().primitive();
            let (slope, last) = slack.divided_by(iteration);
            let is_bound = !matches!(condition, Condition::NonZero(_))
                && slope.as_number() == Some(-1)
                && subscripts.is_fixed_in(nest.id, &last);
            is_bound.then_some(last)
        };
        let last = domain.conditions.iter().rev().find_map(as_last)?;
        let (stride, rest) = start.divided_by(iteration);
        let moved = stride.times(&last)?;
        sweeps.push((last, moved));
        start = rest;
    }
    let is_small = |part: &Polynomial| {
        let interval = part.interval(|variable| subscripts.bounds(variable));
        interval.is_some_and(|(low, high)| -LARGEST_PART < low && high < LARGEST_PART)
    };
    let fits = sweeps.iter().flat_map(|(last, moved)| [last, moved]).chain([&start]).all(is_small);
    let header = flow.loops().header(nest.id);
    // The analyses see values that the text does not have, in place of variables in memory.
    let is_at_hand = |value: Value| match value {
        Value::Instruction(id) => {
            function.variable_of(id).is_none()
                && flow.dominators.properly_dominates(function.body[id].block, header)
        }
        _ => value.is_local(),
    };
    let extent = Extent { base, start, size: access.size?, sweeps };
    (fits && extent.inputs().all(is_at_hand)).then_some(extent)
}
