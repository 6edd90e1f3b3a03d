//! Tries each write of a loop against each of its accesses, in both orders.

use std::cell::OnceCell;

use itertools::iproduct;

use super::accesses::Access;
use super::dependence::{Footprint, Meeting, Pair};
use super::nest::Nest;
use super::{Reason, say};
use crate::flow::Object;
use crate::ir::InstId;

/// How many pairs of one loop are solved for.
const MOST_PAIRS: usize = 300;

/// Two accesses, the second in a later iteration, that are not known to stay apart.
pub struct Conflict<'a> {
    pub earlier: &'a Access,
    pub later: &'a Access,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Certain(Meeting),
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
        let footprint = move |index: usize| {
            self.footprints[index].get_or_init(|| Footprint::of(nest, &all[index])).as_ref()
        };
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
            let kind = match footprint(first).zip(footprint(second)) {
                Some((a, b)) if a.base == b.base => {
                    match budget.next().map(|_| Pair::new(nest, a, b)) {
                        Some(Some(pair)) if pair.is_apart(reach) => return None,
                        Some(pair) => pair
                            .and_then(|pair| pair.meeting(self.horizon))
                            .map_or(Kind::Possible, Kind::Certain),
                        None => Kind::OutOfBudget,
                    }
                }
                _ if has_objects && earlier.objects != later.objects => Kind::Overlap,
                _ => Kind::Possible,
            };
            Some(Conflict { earlier, later, kind })
        })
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
            Kind::Possible if earlier.id == later.id => {
                return say(
                    nest.context,
                    "",
                    later.id,
                    " may touch the same memory in two iterations",
                );
            }
            Kind::Possible => (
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
