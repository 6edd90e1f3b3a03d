//! Tries each write of a loop against each of its accesses, in both orders.

use std::cell::OnceCell;

use itertools::iproduct;

use super::dependence::{Footprint, Pair, Solution};
use super::evidence::{Access, Blocker, Dependence, Distance, Origin};
use super::nest::Nest;
use super::witness::Claim;
use crate::alias::{Location, allocated_size};
use crate::domains::Object;
use crate::evolution::Base;
use crate::ir::{InstId, Value};

/// How many pairs of one loop are solved for.
const MOST_PAIRS: usize = 300;

/// For how many dependences of one kind a witness is sought.
pub const MOST_CLAIMS: usize = 4;

/// Two accesses, the second in a later iteration, that are not known to be independent.
#[derive(Clone, Copy)]
pub struct Conflict<'a> {
    pub earlier: &'a Location,
    pub later: &'a Location,
    pub kind: Kind,
    /// Where the two are among the loop's accesses.
    indices: (usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// They meet if the loops' bounds allow it.
    Expected(Solution),
    /// No solution was found, but a run may find one.
    Unsolved,
    /// Their pointers may or may not be into one object.
    Overlap,
    Possible,
    OutOfBudget,
}

pub struct Conflicts<'a> {
    nest: &'a Nest<'a>,
    pub private: Vec<InstId>,
    /// The last iteration in which a dependence counts as certain.
    pub horizon: Option<i128>,
    footprints: Vec<OnceCell<Option<Footprint<'a>>>>,
}

impl<'a> Conflicts<'a> {
    pub fn new(nest: &'a Nest<'a>) -> Conflicts<'a> {
        let footprints = nest.accesses.all.iter().map(|_| OnceCell::new()).collect();
        Conflicts { nest, private: nest.accesses.private_allocas(), horizon: None, footprints }
    }

    /// The conflicts between iterations that are at most `reach` apart, or else between any two.
    pub fn within(&self, reach: Option<i128>) -> impl Iterator<Item = Conflict<'a>> {
        let (nest, all) = (self.nest, &self.nest.accesses.all);
        let mut budget = 0..MOST_PAIRS;
        iproduct!(0..all.len(), 0..all.len()).filter_map(move |(first, second)| {
            let (earlier, later) = (&all[first], &all[second]);
            let is_private = earlier.objects == later.objects
                && matches!(earlier.only_object(), Some(Object::Alloca(id)) if self.private.contains(&id));
            if !earlier.writes && !later.writes
                || is_private
                || nest.accesses.aliases.no_alias(earlier, later)
            {
                return None;
            }
            let has_objects = earlier.pointer.is_some() && later.pointer.is_some();
            let kind = match self.footprint(first).zip(self.footprint(second)) {
                Some((a, b)) if a.base == b.base => match budget.next() {
                    Some(_) => self.compare(a, b, reach)?,
                    None => Kind::OutOfBudget,
                },
                _ if has_objects && earlier.objects != later.objects => Kind::Overlap,
                _ => Kind::Possible,
            };
            Some(Conflict { earlier, later, kind, indices: (first, second) })
        })
    }

    /// Fails if two footprints on one base never meet.
    fn compare(&self, a: &Footprint<'a>, b: &Footprint<'a>, reach: Option<i128>) -> Option<Kind> {
        let Some(pair) = Pair::new(self.nest, a, b) else { return Some(Kind::Possible) };
        let is_independent = |pair: &Pair<'_>| pair.is_independent(reach);
        if is_independent(&pair)
            || Pair::of_subscripts(self.nest, a, b).as_ref().is_some_and(is_independent)
        {
            return None;
        }
        let unsolved = || if pair.is_worth_a_run() { Kind::Unsolved } else { Kind::Possible };
        Some(pair.solution(self.horizon).map_or_else(unsolved, Kind::Expected))
    }

    fn footprint(&self, index: usize) -> Option<&Footprint<'a>> {
        let access = &self.nest.accesses.all[index];
        self.footprints[index].get_or_init(|| Footprint::of(self.nest, access)).as_ref()
    }

    /// The first of some conflicts that has a witness.
    pub fn witnessed(&self, among: impl Iterator<Item = Conflict<'a>>) -> Option<Dependence> {
        let claims = among.filter_map(|conflict| Some((self.claim(&conflict)?, conflict)));
        let (claim, conflict) =
            claims.take(MOST_CLAIMS).find(|(claim, _)| claim.is_witnessed(self.nest))?;
        let end = |location: &Location| Access { id: location.id, writes: location.writes };
        Some(Dependence {
            earlier: end(conflict.earlier),
            later: end(conflict.later),
            distance: claim.distance,
        })
    }

    fn claim(&self, conflict: &Conflict<'_>) -> Option<Claim> {
        let Solution { distance, rounds } = match conflict.kind {
            Kind::Expected(solution) => solution,
            Kind::Unsolved => Solution { distance: Distance::Varying, rounds: 1 },
            _ => return None,
        };
        let (first, second) = conflict.indices;
        let (earlier, later) = (self.footprint(first)?, self.footprint(second)?);
        let body = self.nest.context.function.body;
        Some(Claim {
            earlier: earlier.probe(body[conflict.earlier.id].block),
            later: later.probe(body[conflict.later.id].block),
            distance,
            rounds: rounds.into(),
            horizon: self.horizon,
            room: self.size_of(earlier.base).map(i128::from),
        })
    }

    /// What a conflict amounts to if no run shows it.
    pub fn blocker(&self, conflict: &Conflict<'_>) -> Blocker {
        let Conflict { earlier, later, kind, indices } = *conflict;
        let origin = |location: &Location| match location.only_object() {
            Some(object) => Origin::Object(object),
            None => Origin::Pointer(location.pointer.unwrap_or(Value::Unknown)),
        };
        let stride = || {
            let (a, b) = (self.footprint(indices.0)?, self.footprint(indices.1)?);
            if a.base == b.base { Pair::new(self.nest, a, b)?.deciding_stride() } else { None }
        };
        match kind {
            Kind::Overlap => Blocker::MayOverlap([earlier, later].map(|it| (it.id, origin(it)))),
            Kind::Expected(_) | Kind::Unsolved | Kind::Possible => match stride() {
                Some(stride) => Blocker::MayBeZero { stride, access: earlier.id },
                None => Blocker::MayDepend(earlier.id, later.id),
            },
            Kind::OutOfBudget => Blocker::TooManyAccesses,
        }
    }

    fn size_of(&self, base: Base) -> Option<u64> {
        let function = self.nest.context.function;
        match base {
            Base::Global(name) => {
                let variable =
                    function.module.variable(name).filter(|it| it.initializer.is_some())?;
                function.module.layout().size(variable.global.value_type)
            }
            Base::Pointer(pointer) => allocated_size(function, pointer.as_instruction()?),
        }
    }
}

impl Conflict<'_> {
    /// Whether the later iteration's access also comes later in the body, as in `a[i] = a[i + 1]`.
    pub fn is_forward(&self) -> bool {
        self.indices.0 < self.indices.1 && self.earlier.id != self.later.id
    }
}
