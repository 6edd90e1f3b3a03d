//! Reads a counterexample off a model, by evaluating the terms of both runs.

use super::behaviour::{Behaviour, Call, Glimpse, Observed};
use super::bytes::{Address, Byte};
use super::compare::Mismatch;
use super::counterexample::{
    Concrete, Counterexample, Difference, Ending, Executed, Placed, Reply, Run, Stored, Values,
};
use super::decide::Valuation;
use super::objects::{ObjectKind, numbered, object_of};
use super::pair::Side;
use super::reading::Encoding;
use super::symbols::{Meaning, Part};
use super::world::{KEY_WIDTH, World};
use crate::execute::Location;
use crate::semantics::{BitVector, Datum, Function, Literal, PROVENANCE_WIDTH, Scalar, Term};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

struct Reader<'e, 'm> {
    world: &'e mut World<'m>,
    valuation: Valuation,
    /// The objects that some pointer is based on.
    mentioned: Vec<u16>,
}

impl Counterexample {
    /// `None` if the model shows no difference.
    pub(super) fn new(encoding: &mut Encoding<'_>, valuation: Valuation) -> Option<Counterexample> {
        let Encoding { world, source, target, comparison } = encoding;
        let mut reader = Reader { world, valuation, mentioned: Vec::new() };
        let arguments = source.arguments.iter().zip(&source.undef);
        let arguments =
            arguments.map(|(value, undef)| reader.argument(value, &mut undef.iter())).collect();
        let (source, target) = (&source.behaviour, &target.behaviour);
        let memory = reader.stored(&Term::literal(KEY_WIDTH, 0), &[]);
        let difference = reader.difference(&comparison.mismatches, source, target)?;
        let mut runs =
            [(Side::Source, source), (Side::Target, target)].map(|(side, it)| reader.run(side, it));
        for (run, behaviour) in runs.iter_mut().zip([source, target]) {
            reader.add_objects(run, behaviour);
        }
        let [source, target] = runs;
        Some(Counterexample { arguments, memory, source, target, difference })
    }
}

impl Reader<'_, '_> {
    fn scalar(&mut self, scalar: &Scalar<Term>) -> Concrete {
        if self.valuation.holds(&scalar.poison) {
            return Concrete::Poison(scalar.bits.width());
        }
        let bits = self.valuation.word(&scalar.bits);
        let provenance = scalar.provenance.as_ref().filter(|it| it.width() == PROVENANCE_WIDTH);
        match provenance.map(|it| self.valuation.number(&object_of(it)) as u16) {
            None | Some(0) => Concrete::Bits(bits),
            Some(object) => {
                self.mentioned.push(object);
                Concrete::Pointer { address: bits, object }
            }
        }
    }

    fn value(&mut self, value: &Datum<Term>) -> Concrete {
        self.argument(value, &mut [].iter())
    }

    fn argument(
        &mut self,
        value: &Datum<Term>,
        undef: &mut std::slice::Iter<'_, Term>,
    ) -> Concrete {
        match value {
            Datum::Members(members) => {
                Concrete::Members(members.iter().map(|it| self.argument(it, undef)).collect())
            }
            Datum::Scalar(scalar) if undef.next().is_some_and(|it| self.valuation.holds(it)) => {
                Concrete::Undef(scalar.bits.width())
            }
            Datum::Scalar(scalar) => self.scalar(scalar),
        }
    }

    fn byte(&mut self, byte: &Byte) -> Concrete {
        if self.valuation.holds(&byte.is_uninitialized()) {
            return Concrete::Undef(8);
        }
        let Byte { bits, poison, provenance } = byte.clone();
        self.scalar(&Scalar { bits, poison, provenance: Some(provenance) })
    }

    /// The bytes of one generation of memory that the model has entries for.
    fn stored(&mut self, generation: &Term, escaped: &[(Term, u16)]) -> Vec<Stored> {
        let wanted = self.valuation.of(generation);
        let parts = [Part::Bits, Part::Poison, Part::Object].into_iter();
        let symbols =
            parts.flat_map(|part| self.world.symbols.with_meaning(Meaning::Contents(part)));
        let entries = symbols.flat_map(|symbol| self.valuation.model.table(symbol));
        let words = entries.filter_map(|(arguments, _)| match &**arguments {
            [it, Literal::Bits(object), Literal::Bits(address)] if *it == wanted => {
                Some((object.as_narrow()? as u16, address.as_narrow()?))
            }
            _ => None,
        });
        let size = u64::from(self.world.width / 8);
        let mut stored = Vec::new();
        for (object, start) in words.sorted().dedup().filter(|(_, start)| start % size == 0) {
            let from =
                Address { object: numbered(object), bits: self.world.address(start), align: size };
            let bytes = self.world.contents(generation, escaped, &from, size as usize);
            stored.extend((0..).zip(&bytes).map(|(index, it)| Stored {
                object,
                address: start + index,
                byte: self.byte(it),
            }));
        }
        stored
    }

    fn run(&mut self, side: Side, behaviour: &Behaviour) -> Run {
        let fault = behaviour.faults.iter().find(|it| self.valuation.holds(&it.when));
        let end = fault.map_or(u32::MAX, |it| it.visit.time);
        let (mut steps, mut counts, mut ordinals) =
            (Vec::new(), FxHashMap::<Location, usize>::default(), FxHashMap::default());
        for step in behaviour.steps.iter().take_while(|it| it.visit.time < end) {
            if !self.valuation.holds(&step.reached) {
                continue;
            }
            let count = counts.entry(step.visit.at).or_default();
            ordinals.insert(step.visit, *count);
            *count += 1;
            let scalars = step.value.iter().flat_map(Datum::scalars).collect_vec();
            let has_undef = scalars
                .iter()
                .any(|it| self.depends_on_undef(&it.bits) || self.depends_on_undef(&it.poison));
            steps.push(Executed {
                at: step.visit.at,
                value: step.value.as_ref().map(|it| self.value(it)),
                has_undef,
            });
        }
        let mut choices = FxHashMap::default();
        for choice in self.world.symbols.choices.iter().filter(|it| it.side == side) {
            let Some((visit, number)) = choice.asked else { continue };
            if let Some(&ordinal) = ordinals.get(&visit) {
                choices.insert((visit.at, ordinal, number), self.valuation.word(&choice.variable));
            }
        }
        let calls = behaviour
            .calls
            .iter()
            .filter(|it| it.visit.time <= end && self.valuation.holds(&it.reached))
            .collect_vec();
        let replies = calls.into_iter().map(|call| self.reply(call)).collect_vec();
        let ending = match (fault, replies.last()) {
            (Some(fault), _) => Ending::Undefined(fault.visit.at, fault.violation),
            _ if self.valuation.holds(&behaviour.returns) => {
                Ending::Returns(behaviour.result.0.first().map(|it| self.value(it)))
            }
            (_, Some(last)) if !last.returns => Ending::Stays(last.at),
            _ => Ending::Unknown,
        };
        Run { steps, ending, objects: BTreeMap::new(), replies, choices }
    }

    /// Whether a symbol of `undef` is on a path that the model selects.
    fn depends_on_undef(&mut self, term: &Term) -> bool {
        let live = term.postorder_through(|it| match it.parts() {
            _ if !it.node().has_undef => &[],
            (Function::Select, operands @ [condition, ..]) if !condition.node().has_undef => {
                if self.valuation.holds(condition) { &operands[1..2] } else { &operands[2..] }
            }
            (_, operands) => operands,
        });
        live.iter().any(|it| it.as_symbol().is_some_and(|symbol| symbol.is_undef))
    }

    fn reply(&mut self, call: &Call) -> Reply {
        let is_ordered = call.number.is_some();
        Reply {
            at: call.visit.at,
            callee: call.name,
            returns: self.valuation.holds(&call.returns),
            result: call.result.as_ref().map(|it| self.value(it)),
            stored: if is_ordered {
                self.stored(&World::generation_after(&call.key), &call.escaped)
            } else {
                Vec::new()
            },
            overwritten: Vec::new(),
            freed: Vec::new(),
        }
    }

    /// It comes last, when every object that either run mentions is known.
    fn add_objects(&mut self, run: &mut Run, behaviour: &Behaviour) {
        let known = behaviour.objects.iter().map(|it| it.number);
        for number in known.chain(self.mentioned.clone()).unique() {
            let (object, term) = (behaviour.objects.get(number), numbered(number));
            let kind = object.map_or(ObjectKind::Anonymous, |it| it.kind);
            let is_made = match kind {
                ObjectKind::Stack(visit) | ObjectKind::Heap(visit) => behaviour
                    .steps
                    .iter()
                    .any(|it| it.visit == visit && self.valuation.holds(&it.reached)),
                ObjectKind::Anonymous => number < super::objects::FIRST_CONSTANT,
                _ => true,
            };
            if !is_made {
                continue;
            }
            let (base, size) = match object {
                Some(object) => (object.base.clone(), object.size.clone()),
                None => (self.world.base_of(&term), self.world.size_of(&term)),
            };
            let is_callers = matches!(kind, ObjectKind::Anonymous | ObjectKind::NoAlias(_));
            let [is_constant, is_dead, is_on_heap] =
                [Meaning::IsConstant, Meaning::IsDead, Meaning::IsOnHeap].map(|meaning| {
                    is_callers && self.valuation.holds(&self.world.symbols.flag(meaning, &[&term]))
                });
            let (address, size) = (self.valuation.number(&base), self.valuation.number(&size));
            run.objects
                .insert(number, Placed { kind, address, size, is_constant, is_dead, is_on_heap });
        }
        let calls =
            behaviour.calls.iter().filter(|it| self.valuation.holds(&it.reached)).collect_vec();
        for (reply, call) in
            run.replies.iter_mut().zip(calls).filter(|(_, call)| call.number.is_some())
        {
            for (&number, object) in &run.objects {
                let term = numbered(number);
                if self.valuation.holds(&call.writes.covers(&term)) {
                    reply.overwritten.push(number);
                }
                let is_freed = call.frees.covers(&term)
                    & self.world.symbols.flag(Meaning::Frees, &[&call.key, &term]);
                if (object.is_on_heap || matches!(object.kind, ObjectKind::Heap(_)))
                    && self.valuation.holds(&is_freed)
                {
                    reply.freed.push(number);
                }
            }
        }
    }

    fn values(&mut self, source: &Observed, target: &Observed) -> Option<Values> {
        let (own, first) = (self.value(source.0.first()?), self.value(target.0.first()?));
        let second = self.value(target.0.last()?);
        let other_use = Some(second).filter(|second| *second != first);
        Some(Values { source: own, target: first, other_use })
    }

    fn memory(&mut self, call: Option<Location>, glimpses: [&Glimpse; 2]) -> Difference {
        let [object, address] = [Part::Object, Part::Address]
            .map(|part| self.valuation.number(&self.world.witness(part, 0)));
        self.mentioned.push(object as u16);
        Difference::Memory {
            call,
            object: object as u16,
            address,
            bytes: glimpses.map(|it| self.byte(&it.byte)),
        }
    }

    fn difference(
        &mut self,
        mismatches: &[(Term, Mismatch)],
        source: &Behaviour,
        target: &Behaviour,
    ) -> Option<Difference> {
        let fault = target.faults.iter().find(|it| self.valuation.holds(&it.when));
        let mismatch = mismatches
            .iter()
            .find(|(when, _)| self.valuation.holds(when))
            .map(|(_, mismatch)| *mismatch);
        let time = match mismatch {
            Some(
                Mismatch::Callee { target: call, .. }
                | Mismatch::Argument { target: call, .. }
                | Mismatch::MemoryAtCall { target: call, .. },
            ) => target.calls[call].visit.time,
            _ => u32::MAX,
        };
        if fault.is_some_and(|fault| fault.visit.time <= time) {
            return Some(Difference::Undefined);
        }
        Some(match mismatch? {
            Mismatch::Callee { source: s, target: t } => {
                Difference::Calls([Some(source.calls[s].visit.at), Some(target.calls[t].visit.at)])
            }
            Mismatch::Argument { source: s, target: t, index } => {
                let ((ty, own), (_, theirs)) =
                    (&source.calls[s].arguments[index], &target.calls[t].arguments[index]);
                Difference::Argument {
                    call: target.calls[t].visit.at,
                    index,
                    ty: *ty,
                    values: self.values(own, theirs)?,
                }
            }
            Mismatch::MemoryAtCall { source: s, target: t } => {
                let call = &target.calls[t];
                self.memory(
                    Some(call.visit.at),
                    [source.calls[s].memory.as_ref()?, call.memory.as_ref()?],
                )
            }
            Mismatch::CallCount => {
                let made = [source, target].map(|side| {
                    let made = side
                        .calls
                        .iter()
                        .filter(|it| it.number.is_some() && self.valuation.holds(&it.reached));
                    made.map(|it| it.visit.at).collect_vec()
                });
                let shared = made[0].len().min(made[1].len());
                Difference::Calls(made.map(|calls| calls.get(shared).copied()))
            }
            Mismatch::Ending => Difference::Ending,
            Mismatch::Result => Difference::Result(self.values(&source.result, &target.result)?),
            Mismatch::Memory => self.memory(None, [&source.final_memory, &target.final_memory]),
            Mismatch::Freed => {
                let object = self.valuation.number(&self.world.witness(Part::Object, 0)) as u16;
                self.mentioned.push(object);
                Difference::Freed(object)
            }
        })
    }
}
