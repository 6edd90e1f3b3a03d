//! The ways in which the target can do something that the source does not.

use rustc_hash::FxHashSet;

use super::behaviour::{Behaviour, Call, Glimpse, Observed};
use super::objects::{OBJECT_WIDTH, object_of, same_object};
use super::pair::Side;
use super::symbols::ChoiceRecord;
use super::verdict::Blocker;
use super::world::World;
use crate::semantics::{BitVector, Boolean, PROVENANCE_WIDTH, Scalar, Term};

/// A call is named by its index among those of its side.
#[derive(Clone, Copy)]
pub enum Mismatch {
    Callee {
        source: usize,
        target: usize,
    },
    Argument {
        source: usize,
        target: usize,
        index: usize,
    },
    MemoryAtCall {
        source: usize,
        target: usize,
    },
    CallCount,
    /// One returns and the other does not.
    Ending,
    Result,
    Memory,
    Freed,
}

pub struct Comparison {
    pub mismatches: Vec<(Term, Mismatch)>,
    pub excuses: Vec<(Term, Blocker)>,
    /// Each scalar that the outside sees of the source, with the target's.
    pub counterparts: Vec<(Term, Term)>,
}

struct Comparer<'a, 'm> {
    world: &'a mut World<'m>,
    comparison: Comparison,
}

pub fn compare(world: &mut World<'_>, source: &Behaviour, target: &Behaviour) -> Comparison {
    let comparison =
        Comparison { mismatches: Vec::new(), excuses: Vec::new(), counterparts: Vec::new() };
    let mut comparer = Comparer { world, comparison };
    comparer.compare_calls(source, target);
    comparer.mismatch(source.returns.differs_from(&target.returns), Mismatch::Ending);
    let both_return = source.returns.clone() & target.returns.clone();
    let is_same_result = comparer.allows_value(&source.result, &target.result);
    comparer.mismatch(both_return.clone() & !is_same_result, Mismatch::Result);
    let is_freed_alike = !source.is_witness_live.differs_from(&target.is_witness_live);
    let only_leaks =
        both_return.clone() & !source.is_witness_live.clone() & target.is_witness_live.clone();
    comparer.comparison.excuses.push((only_leaks, Blocker::Allocation));
    comparer.mismatch(both_return.clone() & !is_freed_alike, Mismatch::Freed);
    let is_same_memory = comparer.allows_byte(&source.final_memory, &target.final_memory);
    comparer.mismatch(both_return & !is_same_memory, Mismatch::Memory);
    comparer.comparison
}

impl Comparer<'_, '_> {
    fn mismatch(&mut self, when: Term, mismatch: Mismatch) {
        if !when.is_false() {
            self.comparison.mismatches.push((when, mismatch));
        }
    }

    /// The n-th ordered call of one side is held against the n-th of the other.
    fn compare_calls(&mut self, source: &Behaviour, target: &Behaviour) {
        let mut io_mismatches = Term::from(false);
        for ((t, theirs), (s, own)) in
            itertools::iproduct!(target.calls.iter().enumerate(), source.calls.iter().enumerate())
        {
            let (Some(a), Some(b)) = (&own.number, &theirs.number) else { continue };
            let is_same_place = a.equals(b);
            if is_same_place.is_false() {
                continue;
            }
            let meet = own.reached.clone() & theirs.reached.clone() & is_same_place;
            let is_other = meet.clone() & !have_one_callee(own, theirs);
            io_mismatches = io_mismatches | is_other.clone() & (own.is_io && theirs.is_io).into();
            self.mismatch(is_other, Mismatch::Callee { source: s, target: t });
            if own.form != theirs.form {
                continue;
            }
            for (index, ((_, a), (_, b))) in own.arguments.iter().zip(&theirs.arguments).enumerate()
            {
                let differs = !self.allows_value(a, b);
                self.mismatch(
                    meet.clone() & differs,
                    Mismatch::Argument { source: s, target: t, index },
                );
            }
            if let (Some(a), Some(b)) = (&own.memory, &theirs.memory) {
                let differs = !self.allows_byte(a, b);
                self.mismatch(meet & differs, Mismatch::MemoryAtCall { source: s, target: t });
            }
        }
        self.mismatch(!source.call_count.equals(&target.call_count), Mismatch::CallCount);

        let calls_differ =
            Term::any(self.comparison.mismatches.iter().map(|(when, _)| when.clone()));
        // An optimiser puts a simpler function in the place of one for output, or drops one that prints nothing.
        let places = |side: &Behaviour| {
            side.calls
                .iter()
                .filter(|it| it.is_io)
                .map(|it| it.visit.at)
                .collect::<FxHashSet<_>>()
                .len()
        };
        let has_fewer = Term::from(places(target) < places(source));
        for call in source.calls.iter().chain(&target.calls) {
            let (when, blocker) = match (call.freedom, call.name) {
                (Some(blocker), _) => (calls_differ.clone(), blocker),
                (None, Some(name)) if call.is_io => (
                    io_mismatches.clone() | has_fewer.clone() & calls_differ.clone(),
                    Blocker::Callee(name),
                ),
                _ => continue,
            };
            self.comparison.excuses.push((call.reached.clone() & when, blocker));
        }
    }

    fn allows_value(&mut self, source: &Observed, target: &Observed) -> Term {
        let looks = source.0.len().max(target.0.len());
        let pairs = source.0.iter().cycle().zip(target.0.iter().cycle()).take(looks);
        let mut all = Term::from(true);
        for (source, target) in pairs {
            let (source, target) = (source.scalars(), target.scalars());
            all = all & (source.len() == target.len()).into();
            for (source, target) in source.into_iter().zip(target) {
                all = all & self.allows_scalar(source, target);
            }
        }
        all
    }

    fn allows_scalar(&mut self, source: &Scalar<Term>, target: &Scalar<Term>) -> Term {
        if source.bits.width() != target.bits.width() {
            return false.into();
        }
        self.comparison.counterparts.push((source.bits.clone(), target.bits.clone()));
        let is_null = source.bits.is(0) & (!self.world.is_null_valid).into();
        let keeps_object = match (&source.provenance, &target.provenance) {
            (None, _) => true.into(),
            (Some(own), _) if own.width() == PROVENANCE_WIDTH => {
                let own = object_of(own);
                same_object(&own, &object_of(&target.object())) | is_nothing(&own) | is_null
            }
            (Some(own), Some(theirs)) => own.equals(theirs),
            (Some(own), None) => own.is(0),
        };
        source.poison.clone()
            | !target.poison.clone() & source.bits.equals(&target.bits) & keeps_object
    }

    /// A pointer that is copied as an integer has been exposed, so its bytes need no provenance.
    fn allows_byte(&mut self, source: &Glimpse, target: &Glimpse) -> Term {
        let (own, theirs) = (&source.byte, &target.byte);
        if own == theirs {
            return true.into();
        }
        let describe = |variable| ChoiceRecord {
            side: Side::Target,
            variable,
            asked: None,
            key: 0,
            operands: Vec::new(),
        };
        let any = self.world.symbols.choose(8, false, describe);
        let bits = Term::select(&theirs.is_uninitialized(), &any, &theirs.bits);
        self.comparison.counterparts.push((own.bits.clone(), bits.clone()));
        let object = object_of(&own.provenance);
        let keeps_object = same_object(&object, &object_of(&theirs.provenance))
            | is_nothing(&object)
            | theirs.provenance.map_alternatives(|it| it.is(0));
        let is_kept = own.bits.equals(&bits) & keeps_object;
        let is_open = own.is_uninitialized();
        !source.is_visible.clone()
            | own.poison.clone()
            | is_open.clone() & self.world.lenient.clone()
            | !theirs.poison.clone() & (is_open | is_kept)
    }
}

fn is_nothing(object: &Term) -> Term {
    same_object(object, &Term::literal(OBJECT_WIDTH, 0))
}

fn have_one_callee(a: &Call, b: &Call) -> Term {
    match (a.name, b.name) {
        _ if a.form != b.form || a.callee.bits.width() != b.callee.bits.width() => false.into(),
        (Some(x), Some(y)) if a.callee.provenance.is_some() => (x == y).into(),
        _ => a.callee.bits.equals(&b.callee.bits),
    }
}
