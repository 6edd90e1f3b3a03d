//! What is asked of the history of memory: some bytes, whether an object lives, and whether anything
//! has changed.

use std::rc::Rc;

use super::encoder::Encoder;
use crate::ir::ConstantKind;
use crate::refine::bytes::{Address, Byte, granule};
use crate::refine::history::{Change, Effect, Moment, Question, Reach};
use crate::refine::objects::{Object, ObjectKind, numbered, same_object};
use crate::refine::symbols::{Meaning, hash_of};
use crate::refine::verdict::{Assumption, Blocker};
use crate::refine::world::{KEY_WIDTH, World};
use crate::semantics::{BinaryOp, BitVector, Boolean, Sign, Term};
use crate::source::Name;

/// A read at an unknown place of a constant selects among at most so many.
const MOST_PLACES: usize = 1024;

struct Read<'e, 'w, 'm> {
    encoder: &'e mut Encoder<'w, 'm>,
    from: &'e Address,
    size: usize,
}

/// Where a condition holds, some of the bytes that are read have these values.
struct Patch {
    when: Term,
    start: usize,
    bytes: Vec<Byte>,
}

/// A term that each change may replace, under a condition.
struct Watch<F> {
    at_entry: Term,
    replacement: F,
}

impl Encoder<'_, '_> {
    pub fn read(&mut self, from: &Address, size: usize, moment: Moment) -> Vec<Byte> {
        // A run that is out of time stops at its next instruction.
        if size == 0 || self.budget.check().is_err() {
            return vec![Byte::zero(); size];
        }
        let history = Rc::clone(&self.history);
        history.answer(&mut Read { encoder: self, from, size }, moment)
    }

    pub fn is_live(&mut self, object: &Term, moment: Moment) -> Term {
        let at_entry = !self.of_callers_object(Meaning::IsDead, object);
        let can_end = |it: &Object| it.is_transient || matches!(it.kind, ObjectKind::NoAlias(_));
        let objects = &self.behaviour.objects;
        if objects.property(object, |it| can_end(it).into(), |_| true.into()).is_false() {
            return at_entry;
        }
        let is_on_heap = self.is_on_heap(object);
        let symbols = &mut self.world.symbols;
        let replacement = |change: &Change| match change {
            Change::Begin { object: begun } => Some((same_object(object, begun), true.into())),
            Change::End { object: ended } => Some((same_object(object, ended), false.into())),
            Change::Call { key, frees, .. } => {
                let is_picked = symbols.flag(Meaning::Frees, &[key, object]);
                Some((frees.covers(object) & is_on_heap.clone() & is_picked, false.into()))
            }
            Change::Write { .. } | Change::Fill { .. } | Change::Copy { .. } => None,
        };
        self.history.answer(&mut Watch { at_entry, replacement }, moment)
    }

    pub fn is_on_heap(&mut self, object: &Term) -> Term {
        let is_own =
            self.behaviour.objects.has_kind(object, |it| matches!(it, ObjectKind::Heap(_)));
        is_own | self.of_callers_object(Meaning::IsOnHeap, object)
    }

    /// A number that is the same on both sides if some objects have been changed in the same ways.
    pub fn version(&mut self, of: &Reach) -> Term {
        struct Version<'e, 'w, 'm>(&'e mut Encoder<'w, 'm>, &'e Reach);
        impl Question for Version<'_, '_, '_> {
            type Answer = Term;
            type Update = (Term, u64);

            fn at_entry(&mut self) -> Term {
                Term::literal(KEY_WIDTH, 0)
            }

            fn effect_of(&mut self, change: &Change, _: Moment) -> Effect<Term, (Term, u64)> {
                let matters = match change {
                    Change::Write { to, .. }
                    | Change::Fill { to, .. }
                    | Change::Copy { to, .. } => self.1.covers(&to.object),
                    Change::Begin { object } | Change::End { object } => self.1.covers(object),
                    Change::Call { .. } => true.into(),
                };
                Effect::Updates((matters, hash_of(change)))
            }

            fn updated(&mut self, old: &Term, (matters, change): (Term, u64)) -> Term {
                let new = self.0.world.symbols.bits(Meaning::Version(change), KEY_WIDTH, &[old]);
                Term::select(&matters, &new, old)
            }

            fn select(condition: &Term, if_true: &Term, if_false: &Term) -> Term {
                Term::select(condition, if_true, if_false)
            }
        }
        let (history, moment) = (Rc::clone(&self.history), self.state.memory);
        history.answer(&mut Version(self, of), moment)
    }

    /// Bytes that come from the outside.
    fn contents(
        &mut self,
        generation: &Term,
        escaped: &[(Term, u16)],
        from: &Address,
        size: usize,
    ) -> Vec<Byte> {
        self.behaviour.assume(Assumption::DefinedMemory);
        let bytes = self.world.contents(generation, escaped, from, size);
        if self.world.copies_bytes {
            let has_poison = Term::any(bytes.iter().map(|byte| byte.poison.clone()));
            self.excuse_if(has_poison, Blocker::PoisonInMemory);
        }
        bytes
    }

    /// `None` if the module does not fix them, or if there are too many places to select among.
    fn constant_bytes(
        &mut self,
        object: &Object,
        name: Name,
        from: &Address,
        size: usize,
    ) -> Option<Vec<Byte>> {
        let initializer = &self.module().definitive_variable(name)?.initializer.as_ref()?.value;
        if initializer.kind == ConstantKind::Zero {
            return Some(vec![Byte::zero(); size]);
        }
        if !self.initializers.contains_key(&object.number) {
            let value = self.evaluate(|it| it.constant(initializer));
            let bytes = value.and_then(|value| self.encoded(initializer.ty, &value));
            self.initializers.insert(object.number, bytes.ok().map(Rc::from));
        }
        let bytes = self.initializers[&object.number].clone()?;
        let offset = from.distance_from(&object.base);
        let at = |start: usize| bytes.get(start..start.checked_add(size)?);
        if let Some(offset) = offset.as_u64() {
            return Some(at(offset as usize).map_or(vec![Byte::poison(); size], <[_]>::to_vec));
        }
        let known = offset.node().bounds.map_or(1, |it| it.align.min(1 << 12)) as usize;
        let step = granule(&[from.align, object.align]).max(known);
        if bytes.len() / step > MOST_PLACES {
            return None;
        }
        let places = (0..).step_by(step).map_while(|start| Some((start, at(start)?)));
        Some(places.fold(vec![Byte::zero(); size], |otherwise, (start, there)| {
            Byte::select(&offset.is(start as i64), there, &otherwise)
        }))
    }
}

impl Read<'_, '_, '_> {
    fn whole(&self, when: Term, byte: Byte) -> Vec<Patch> {
        vec![Patch { when, start: 0, bytes: vec![byte; self.size] }]
    }

    /// Two pieces of the same size that are both aligned to it are either the same or apart.
    fn of_write(&self, is_same: &Term, to: &Address, bytes: &[Byte]) -> Vec<Patch> {
        let patch = |when, start, bytes: &[Byte]| Patch { when, start, bytes: bytes.to_vec() };
        if let Some(distance) = self.from.distance_from(&to.bits).as_constant() {
            let distance = i128::try_from(distance.value(Sign::Signed)).unwrap_or(i128::MAX / 2);
            let (first, end) =
                ((-distance).max(0), (bytes.len() as i128 - distance).min(self.size as i128));
            if first >= end {
                return Vec::new();
            }
            let written = &bytes[(first + distance) as usize..(end + distance) as usize];
            return vec![patch(is_same.clone(), first as usize, written)];
        }
        let step = granule(&[self.from.align, to.align, self.size as u64, bytes.len() as u64]);
        let mut patches = Vec::new();
        for start in (0..self.size).step_by(step) {
            let wanted = self.from.plus(start as u64).bits;
            for (offset, piece) in (0..).step_by(step).zip(bytes.chunks(step)) {
                patches.push(patch(
                    is_same.clone() & wanted.equals(&to.plus(offset).bits),
                    start,
                    piece,
                ));
            }
        }
        patches
    }

    /// The bytes of `source`, as far as they fall into a range.
    fn of_range(&self, is_same: &Term, to: &Address, length: &Term, source: &[Byte]) -> Vec<Patch> {
        let length_align = length.node().bounds.map_or(1, |bounds| bounds.align);
        let step = granule(&[self.from.align, to.align, self.size as u64, length_align]);
        let piece = |(start, bytes): (usize, &[Byte])| {
            let distance = self.from.plus(start as u64).distance_from(&to.bits);
            let when = is_same.clone() & distance.is_less(Sign::Unsigned, length);
            Patch { when, start, bytes: bytes.to_vec() }
        };
        (0..).step_by(step).zip(source.chunks(step)).map(piece).collect()
    }
}

impl Question for Read<'_, '_, '_> {
    type Answer = Vec<Byte>;
    type Update = Vec<Patch>;

    fn at_entry(&mut self) -> Vec<Byte> {
        let (encoder, from, size) = (&mut *self.encoder, self.from, self.size);
        let mut known = Vec::new();
        let candidates = encoder.behaviour.objects.candidates(&from.object);
        for object in candidates.into_iter().cloned().collect::<Vec<_>>() {
            let is_it = same_object(&from.object, &numbered(object.number));
            let bytes = match object.kind {
                ObjectKind::Stack(_) | ObjectKind::Heap(_) => vec![Byte::uninitialized(); size],
                ObjectKind::Constant(name) => {
                    let bytes = encoder.constant_bytes(&object, name, from, size);
                    if bytes.is_none() && encoder.module().definitive_variable(name).is_some() {
                        encoder.excuse_if(is_it.clone(), Blocker::Global(name));
                    }
                    let Some(bytes) = bytes else { continue };
                    bytes
                }
                _ => continue,
            };
            known.push((is_it, object.number, bytes));
        }
        let is_known = |it: &Term| known.iter().any(|(_, number, _)| *it == numbered(*number));
        let otherwise = match known.last() {
            Some((.., bytes)) if from.object.alternatives().all(is_known) => bytes.clone(),
            _ => encoder.contents(&Term::literal(KEY_WIDTH, 0), &[], from, size),
        };
        known.iter().fold(otherwise, |rest, (is_it, _, bytes)| Byte::select(is_it, bytes, &rest))
    }

    fn effect_of(&mut self, change: &Change, before: Moment) -> Effect<Vec<Byte>, Vec<Patch>> {
        let (from, size) = (self.from, self.size);
        let is_affected = match change {
            Change::Write { to, .. } | Change::Fill { to, .. } | Change::Copy { to, .. } => {
                same_object(&from.object, &to.object)
            }
            Change::Begin { object } | Change::End { object } => same_object(&from.object, object),
            Change::Call { writes, .. } => writes.covers(&from.object),
        };
        if is_affected.is_false() {
            return Effect::None;
        }
        let mut patches = match change {
            Change::Write { to, bytes } => self.of_write(&is_affected, to, bytes),
            Change::Fill { to, length, byte } => {
                self.of_range(&is_affected, to, length, &vec![byte.clone(); size])
            }
            Change::Copy { to, from: source, length } => {
                let bits = source.bits.binary(BinaryOp::Add, &from.distance_from(&to.bits));
                let align = from.align.min(to.align).min(source.align);
                let source = Address { object: source.object.clone(), bits, align };
                let copied = self.encoder.read(&source, size, before);
                self.of_range(&is_affected, to, length, &copied)
            }
            Change::Begin { .. } => self.whole(is_affected, Byte::uninitialized()),
            Change::End { .. } => self.whole(is_affected, Byte::poison()),
            Change::Call { key, escaped, .. } => {
                let bytes =
                    self.encoder.contents(&World::generation_after(key), escaped, from, size);
                vec![Patch { when: is_affected, start: 0, bytes }]
            }
        };
        patches.retain(|patch| !patch.when.is_false());
        let certain = patches.iter().filter(|patch| patch.when.as_bool() == Some(true));
        if certain.map(|patch| patch.bytes.len()).sum::<usize>() == size {
            return Effect::Decides(self.updated(&vec![Byte::zero(); size], patches));
        }
        Effect::Updates(patches)
    }

    fn updated(&mut self, old: &Vec<Byte>, patches: Vec<Patch>) -> Vec<Byte> {
        let mut bytes = old.clone();
        for patch in patches {
            let place = &mut bytes[patch.start..][..patch.bytes.len()];
            place.clone_from_slice(&Byte::select(&patch.when, &patch.bytes, place));
        }
        bytes
    }

    fn select(condition: &Term, if_true: &Vec<Byte>, if_false: &Vec<Byte>) -> Vec<Byte> {
        if if_true == if_false {
            if_true.clone()
        } else {
            Byte::select(condition, if_true, if_false)
        }
    }
}

impl<F: FnMut(&Change) -> Option<(Term, Term)>> Question for Watch<F> {
    type Answer = Term;
    type Update = (Term, Term);

    fn at_entry(&mut self) -> Term {
        self.at_entry.clone()
    }

    fn effect_of(&mut self, change: &Change, _: Moment) -> Effect<Term, (Term, Term)> {
        match (self.replacement)(change) {
            Some((when, new)) if when.as_bool() == Some(true) => Effect::Decides(new),
            Some(update) => Effect::Updates(update),
            None => Effect::None,
        }
    }

    fn updated(&mut self, old: &Term, (when, new): (Term, Term)) -> Term {
        Term::select(&when, &new, old)
    }

    fn select(condition: &Term, if_true: &Term, if_false: &Term) -> Term {
        Term::select(condition, if_true, if_false)
    }
}
