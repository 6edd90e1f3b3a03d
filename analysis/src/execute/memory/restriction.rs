//! What a call may write, if its `memory` attribute says so.
//!
//! Each object has a permit, which is at first the time of its birth. A restricted call may write
//! only objects whose permit is from its own time, and renews those of its arguments until it returns.
//! So a store makes one comparison, however many restricted calls are under way.

use super::{Memory, Restriction};
use crate::execute::object::{Location, ObjectId};
use crate::execute::stop::Problem;

impl Memory {
    /// Until `lift`, no object that exists may be written.
    pub(in crate::execute) fn forbid_writes(&mut self, call: Location) {
        self.restrict(Problem::ReadOnlyCall(call));
    }

    /// Until `lift`, of the objects that exist only these may be written.
    pub(in crate::execute) fn limit_writes(&mut self, call: Location, arguments: &[ObjectId]) {
        // A caller's restriction that covers an argument stays, so that it gets the blame.
        let is_forbidden = |&id: &ObjectId| {
            self.object(id).is_some_and(|object| object.permit < self.restriction.least_permit)
        };
        if arguments.contains(&ObjectId::ANY) || arguments.iter().any(is_forbidden) {
            self.outer_restrictions.push(self.restriction);
            return;
        }
        for &id in arguments {
            if self.object(id).is_some() {
                let old = std::mem::replace(&mut self.objects[id.slot()].permit, self.time);
                self.renewed.push((id, old));
            }
        }
        self.restrict(Problem::NotAnArgument(call));
    }

    fn restrict(&mut self, problem: Problem) {
        self.outer_restrictions.push(self.restriction);
        let (least_permit, renewed) = (self.time, self.renewed.len());
        self.restriction = Restriction { least_permit, problem: Some(problem), renewed };
        self.time += 1;
    }

    /// Goes back to what held before the innermost restricted call.
    pub(in crate::execute) fn lift(&mut self) {
        let earlier = self.outer_restrictions.pop().unwrap_or_default();
        while self.renewed.len() > earlier.renewed
            && let Some((id, permit)) = self.renewed.pop()
        {
            if self.object(id).is_some() {
                self.objects[id.slot()].permit = permit;
            }
        }
        self.restriction = earlier;
    }
}
