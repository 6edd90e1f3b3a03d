//! Which private objects the outside can reach.

use super::encoder::{Encoder, Holding};
use crate::refine::objects::{Basis, ObjectKind, numbered, object_of, same_object};
use crate::refine::verdict::Blocker;
use crate::semantics::{Boolean, Term};

impl Encoder<'_, '_> {
    /// The private objects that a term may be the number of, each with its condition.
    pub fn private_objects(&self, object: &Term) -> Vec<(Term, u16)> {
        let candidates = self.behaviour.objects.candidates(object).into_iter();
        let private = candidates.filter(|it| it.kind.is_private());
        private.map(|it| (same_object(object, &numbered(it.number)), it.number)).collect()
    }

    /// Notes that the outside learns of an object, if only for the length of a call.
    pub fn show(&mut self, number: u16) {
        let kind = self.behaviour.objects.get(number).map(|object| object.kind);
        let is_made_here = matches!(kind, Some(ObjectKind::Stack(_) | ObjectKind::Heap(_)));
        if is_made_here && !self.behaviour.shown.contains(&number) {
            self.behaviour.shown.push(number);
        }
    }

    /// Where a condition holds, the outside keeps a pointer.
    pub fn escape(&mut self, condition: Term, provenance: &Term) {
        for (is_it, number) in self.private_objects(&object_of(provenance)) {
            let when = self.here(condition.clone() & is_it);
            if !when.is_false() {
                self.show(number);
                add(&mut self.escapes.known, when, number);
            }
        }
    }

    pub fn note_stored_pointer(&mut self, provenance: &Term, holder: &Term) {
        let stays_inside = self.behaviour.objects.has_kind(holder, ObjectKind::is_local);
        self.capture_provenance(!stays_inside.clone(), provenance);
        self.escape(!stays_inside, provenance);
        for (is_held, held) in self.private_objects(&object_of(provenance)) {
            for (is_holder, holder) in self.private_objects(holder) {
                let when = self.here(is_held.clone() & is_holder);
                self.escapes.held.push(Holding { when, holder, held });
            }
        }
    }

    pub fn note_copied_pointers(&mut self, from: &Term, to: &Term) {
        let copied = self
            .escapes
            .held
            .iter()
            .map(|it| (it.when.clone() & same_object(from, &numbered(it.holder)), it.held));
        for (when, held) in copied.collect::<Vec<_>>() {
            if !when.is_false() {
                self.only_if(when, |this| {
                    this.note_stored_pointer(&Basis::Unknown.provenance(&numbered(held)), to)
                });
            }
        }
    }

    /// Some objects, and those whose pointers have been stored in them. A pointer that was
    /// overwritten since still counts.
    pub fn with_held_objects(&mut self, mut reached: Vec<(Term, u16)>) -> Vec<(Term, u16)> {
        let mut next = 0;
        while let Some((is_reached, holder)) = reached.get(next).cloned() {
            next += 1;
            let held = self.escapes.held.iter().filter(|it| it.holder == holder);
            for (when, held) in held.map(|it| (it.when.clone(), it.held)).collect::<Vec<_>>() {
                let when = when & is_reached.clone();
                self.excuse_if(when.clone(), Blocker::Addresses);
                self.show(held);
                // One that has been looked at is not looked at again, so it must count for certain.
                let is_done = reached[..next].iter().any(|(_, number)| *number == held);
                add(&mut reached, if is_done { true.into() } else { when }, held);
            }
        }
        reached
    }
}

pub fn add(set: &mut Vec<(Term, u16)>, when: Term, number: u16) {
    match set.iter_mut().find(|(_, known)| *known == number) {
        Some((condition, _)) => *condition = condition.clone() | when,
        None => set.push((when, number)),
    }
}
