//! Tries each write of a loop against each of its accesses, in both orders.

use std::cell::OnceCell;

use itertools::iproduct;

use super::accesses::{Access, allocated_size};
use super::dependence::{Footprint, Meeting, Pair, Solution};
use super::nest::Nest;
use super::subscripts::Base;
use super::witness::Claim;
use super::{Reason, say};
use crate::domains::Object;
use crate::ir::InstId;

/// How many pairs of one loop are solved for.
const MOST_PAIRS: usize = 300;

/// For how many dependences of one kind a witness is sought.
pub const MOST_CLAIMS: usize = 4;

/// Two accesses, the second in a later iteration, that are not known to stay apart.
#[derive(Clone, Copy)]
pub struct Conflict<'a> {
    pub earlier: &'a Access,
    pub later: &'a Access,
    pub kind: Kind,
    /// Where the two are among the loop's accesses.
    indices: (usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A run was found in which they meet.
    Certain(Meeting),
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
    pub private: Vec<Object>,
    /// The last iteration in which a meeting counts as certain.
    pub horizon: Option<i128>,
    footprints: Vec<OnceCell<Option<Footprint<'a>>>>,
}

impl<'a> Conflicts<'a> {
    pub fn new(nest: &'a Nest<'a>) -> Conflicts<'a> {
        let footprints = nest.accesses.all.iter().map(|_| OnceCell::new()).collect();
        Conflicts { nest, private: nest.accesses.private_objects(), horizon: None, footprints }
    }

    /// Those between iterations that are at most `reach` apart, or else between any two.
    pub fn within(&self, reach: Option<i128>) -> impl Iterator<Item = Conflict<'a>> {
        let (nest, all) = (self.nest, &self.nest.accesses.all);
        let mut budget = 0..MOST_PAIRS;
        iproduct!(0..all.len(), 0..all.len()).filter_map(move |(first, second)| {
            let (earlier, later) = (&all[first], &all[second]);
            let is_private = earlier.objects == later.objects
                && matches!(&*earlier.objects, [only] if self.private.contains(only));
            if !earlier.writes && !later.writes
                || is_private
                || nest.accesses.are_apart(earlier, later)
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

    /// Fails if two footprints on one base are apart.
    fn compare(&self, a: &Footprint<'a>, b: &Footprint<'a>, reach: Option<i128>) -> Option<Kind> {
        let Some(pair) = Pair::new(self.nest, a, b) else { return Some(Kind::Possible) };
        let is_apart = |pair: &Pair<'_>| pair.is_apart(reach);
        if is_apart(&pair) || Pair::of_subscripts(self.nest, a, b).as_ref().is_some_and(is_apart) {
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
    pub fn certain(&self, among: impl Iterator<Item = Conflict<'a>>) -> Option<Conflict<'a>> {
        let claims = among.filter_map(|conflict| Some((self.claim(&conflict)?, conflict)));
        let (claim, conflict) =
            claims.take(MOST_CLAIMS).find(|(claim, _)| claim.is_witnessed(self.nest))?;
        Some(Conflict { kind: Kind::Certain(claim.meeting), ..conflict })
    }

    fn claim(&self, conflict: &Conflict<'_>) -> Option<Claim> {
        let Solution { meeting, rounds } = match conflict.kind {
            Kind::Expected(solution) => solution,
            Kind::Unsolved => Solution { meeting: Meeting::Somewhere, rounds: 1 },
            _ => return None,
        };
        let (first, second) = conflict.indices;
        let (earlier, later) = (self.footprint(first)?, self.footprint(second)?);
        let body = self.nest.context.function.body;
        Some(Claim {
            earlier: earlier.probe(body[conflict.earlier.id].block),
            later: later.probe(body[conflict.later.id].block),
            meeting,
            rounds: rounds.into(),
            horizon: self.horizon,
            room: self.size_of(earlier.base).map(i128::from),
        })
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
    pub fn describe(&self, nest: &Nest<'_>) -> Reason {
        let (earlier, later) = (self.earlier, self.later);
        let verb = |access: &Access| if access.writes { "writes" } else { "reads" };
        let (middle, ending) = match self.kind {
            Kind::Certain(meeting) => {
                let when = match meeting {
                    Meeting::After(1) => "1 iteration later".to_owned(),
                    Meeting::After(distance) => format!("{distance} iterations later"),
                    Meeting::Somewhere => "in a later iteration".to_owned(),
                };
                (format!(" {} what ", verb(earlier)), format!(" {} {when}", verb(later)))
            }
            Kind::Overlap => {
                let (first, second) = (origin(nest, earlier), origin(nest, later));
                (" and ".to_owned(), format!(" go through {first} and {second}, which may overlap"))
            }
            Kind::Expected(_) | Kind::Unsolved | Kind::Possible if earlier.id == later.id => {
                return say(
                    nest.context,
                    "",
                    later.id,
                    " may touch the same memory in two iterations",
                );
            }
            Kind::Expected(_) | Kind::Unsolved | Kind::Possible => (
                " and ".to_owned(),
                " may touch the same memory in different iterations".to_owned(),
            ),
            Kind::OutOfBudget => {
                return vec![("it has too many accesses to compare".to_owned(), None)];
            }
        };
        let part = |id: InstId, rest: &str| say(nest.context, "", id, rest);
        [part(earlier.id, &middle), part(later.id, &ending)].concat()
    }
}

/// The name of the pointer that an access starts from.
fn origin(nest: &Nest<'_>, access: &Access) -> String {
    let value = match *access.objects {
        [Object::Global(name)] => return format!("`@{name}`"),
        [Object::Argument(id)] => Some(id.into()),
        [Object::Alloca(id) | Object::Allocation(id)] => Some(id.into()),
        [Object::Unknown(value)] => Some(value),
        _ => access.pointer,
    };
    value.map(|value| format!("`{}`", nest.context.function.body.spell(value))).unwrap_or_default()
}
