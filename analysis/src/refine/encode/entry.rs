//! The start and the end of a run: the arguments, and what the caller sees afterwards.

use super::encoder::{Encoder, Result};
use crate::ir::{Attr, Type};
use crate::refine::behaviour::{Behaviour, Glimpse};
use crate::refine::bytes::Address;
use crate::refine::decide::Budget;
use crate::refine::history::{History, Moment, Reach, one_of};
use crate::refine::objects::{
    Basis, FIRST_PARAMETER, Object, ObjectKind, is_public, numbered, object_of,
};
use crate::refine::pair::Side;
use crate::refine::pairing::Pairing;
use crate::refine::symbols::{Meaning, Part, hash_of};
use crate::refine::verdict::{Assumption, Blocker, Cause};
use crate::refine::world::World;
use crate::semantics::{
    BinaryOp, BitVector, Boolean, ChoiceKind, Datum, PROVENANCE_WIDTH, Promises, Scalar, Sign, Term,
};

const MOST_PARAMETERS: usize = 1000;

pub struct Encoded {
    /// As the caller passes them. Each scalar that is `undef` has its condition in `undef`.
    pub arguments: Vec<Datum<Term>>,
    pub undef: Vec<Vec<Term>>,
    pub behaviour: Behaviour,
}

pub fn encode(
    world: &mut World<'_>,
    side: Side,
    pairing: &Pairing,
    budget: &Budget<'_>,
) -> Result<Encoded> {
    let mut encoder = Encoder::new(world, side, pairing, budget);
    let subject = encoder.subject();
    if subject.function.parameters.len() > MOST_PARAMETERS {
        return Err(Cause::TooLarge);
    }
    let (mut arguments, mut undef, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (index, parameter) in subject.function.parameters.iter().enumerate() {
        let argument = encoder.argument(index, parameter.ty)?;
        let (value, conditions) = encoder.perhaps_undef(index, &argument);
        let promises = Promises::of_attributes(&subject.parameter(index));
        values.push(encoder.promised(&value, parameter.ty, &promises));
        encoder.arguments.push(argument.as_scalar().cloned());
        arguments.push(argument);
        undef.push(conditions);
    }
    encoder.weigh_new_attributes();
    let result = encoder.run_body(values)?;
    encoder.finish(result);
    budget.check()?;
    Ok(Encoded { arguments, undef, behaviour: encoder.behaviour })
}

impl Encoder<'_, '_> {
    /// Both sides get the arguments that the source's attributes allow.
    fn argument(&mut self, index: usize, ty: Type) -> Result<Datum<Term>> {
        let attributes = self.world.pair.source.parameter(index);
        let (number, basis) = (FIRST_PARAMETER + index as u16, Basis::Parameter(index));
        if let Some(pointee) = attributes.type_of(Attr::ByVal) {
            let size =
                self.world.layout.size(pointee).filter(|it| *it <= self.world.greatest_size());
            let size = self.world.address(size.ok_or(Cause::Type(pointee))?);
            let align =
                attributes.integer(Attr::Align).or(self.world.layout.align(pointee)).unwrap_or(1);
            let (kind, base) =
                (ObjectKind::ByValue(index), self.world.place(number, &size, align)?);
            self.behaviour.objects.insert(Object {
                number,
                kind,
                base,
                size,
                align,
                is_transient: false,
            });
            let provenance = Some(basis.provenance(&numbered(number)));
            return Ok(Scalar { provenance, ..self.pointer_to(number, ty)? }.into());
        }
        let is_alone = attributes.has(Attr::NoAlias) && ty.is_pointer();
        if is_alone {
            let object = numbered(number);
            let (base, size) = (self.world.base_of(&object), self.world.size_of(&object));
            let kind = ObjectKind::NoAlias(index);
            self.behaviour.objects.insert(Object {
                number,
                kind,
                base,
                size,
                align: 1,
                is_transient: false,
            });
        }
        let meaning = |scalar, part| Meaning::Argument { index, scalar, part };
        let value = self.incoming_value(ty, meaning, &[], |this, any| match is_alone {
            true => basis.provenance(&numbered(number)),
            false => basis.provenance(&this.world.incoming_object(any, &[])),
        })?;
        if !Promises::of_attributes(&attributes).is_noundef {
            return Ok(value);
        }
        Ok(value.map(&mut |scalar| Scalar { poison: false.into(), ..scalar.clone() }))
    }

    /// An argument of which each scalar may be `undef`, and the condition of each.
    fn perhaps_undef(&mut self, index: usize, argument: &Datum<Term>) -> (Datum<Term>, Vec<Term>) {
        let attributes = self.world.pair.source.parameter(index);
        if Promises::of_attributes(&attributes).is_noundef || attributes.has(Attr::ByVal) {
            return (argument.clone(), Vec::new());
        }
        if !self.world.plan.has_undef_arguments {
            self.behaviour.assume(Assumption::DefinedArguments);
            return (argument.clone(), Vec::new());
        }
        let mut conditions = Vec::new();
        let value = argument.map(&mut |scalar| {
            let position = conditions.len();
            let meaning = Meaning::Argument { index, scalar: position, part: Part::Undef };
            let is_undef = self.world.symbols.flag(meaning, &[]) & !scalar.poison.clone();
            let key = hash_of(meaning);
            let any = self.new_choice(ChoiceKind::Undef, scalar.bits.width(), key);
            conditions.push(is_undef.clone());
            Scalar {
                poison: scalar.poison.clone(),
                ..Scalar::select(&is_undef, &Scalar::new(any), scalar)
            }
        });
        (value, conditions)
    }

    fn finish(&mut self, result: Option<Datum<Term>>) {
        let end = self.state.clone();
        for scalar in result.iter().flat_map(Datum::scalars) {
            if scalar.object().width() == PROVENANCE_WIDTH {
                self.escape(true.into(), &scalar.object());
            }
        }
        if let Some(result) = result {
            self.behaviour.result = self.observe(result);
        }
        let mut kept = self.with_held_objects(self.escapes.known.clone());
        let objects = &self.behaviour.objects;
        kept.retain(|(_, number)| objects.get(*number).is_some_and(|it| !it.kind.is_on_stack()));
        let no_alias = objects.iter().filter(|it| matches!(it.kind, ObjectKind::NoAlias(_)));
        kept.extend(no_alias.map(|object| (true.into(), object.number)));
        let heap = objects.iter().filter(|it| matches!(it.kind, ObjectKind::Heap(_)));
        let heap: Vec<u16> = heap.map(|it| it.number).collect();
        for number in heap {
            self.show(number);
        }

        let ends = self.stopped.iter().chain([&end]).filter(|it| !it.reached.is_false());
        let count = one_of(ends.map(|it| (&it.reached, &it.calls)), Term::select);
        self.behaviour.call_count = count.unwrap_or_else(|| end.calls.clone());
        self.behaviour.returns = end.reached.clone();
        self.state.reached = true.into();
        let witness = self.witness();
        let objects = kept.into_iter().map(|(when, number)| (when, numbered(number))).collect();
        let visible = Reach { public: true.into(), objects };
        self.behaviour.final_memory = self.glimpse(&witness, &visible, end.memory);
        self.behaviour.is_witness_live =
            !self.can_see(&witness, &visible) | self.is_live(&witness.object, end.memory);
        for index in 0..self.behaviour.calls.len() {
            let call = &self.behaviour.calls[index];
            if call.number.is_some() {
                let (visible, before) = (call.visible.clone(), call.before);
                self.behaviour.calls[index].memory = Some(self.glimpse(&witness, &visible, before));
            }
        }
        self.weigh_implied_attributes();
        self.place_objects();
    }

    /// Any byte of an object that the outside may know of.
    fn witness(&mut self) -> Address {
        let number = self.world.witness(Part::Object, 0);
        let is_known = |it: &&Object| {
            self.behaviour.shown.contains(&it.number)
                || matches!(it.kind, ObjectKind::NoAlias(_) | ObjectKind::ByValue(_))
        };
        let known: Vec<_> = self
            .behaviour
            .objects
            .iter()
            .filter(is_known)
            .map(|it| (true.into(), it.number))
            .collect();
        let object = self.world.incoming_object(&number, &known);
        Address { object, bits: self.world.witness(Part::Address, 0), align: 1 }
    }

    /// The witness may name an object that only the other side has.
    fn can_see(&mut self, witness: &Address, visible: &Reach) -> Term {
        let number = self.world.witness(Part::Object, 0);
        (is_public(&number) | !is_public(&witness.object)) & visible.covers(&witness.object)
    }

    fn glimpse(&mut self, witness: &Address, visible: &Reach, moment: Moment) -> Glimpse {
        let offset = witness.bits.binary(BinaryOp::Sub, &self.base_of(&witness.object));
        let is_inside = offset.is_less(Sign::Unsigned, &self.size_of(&witness.object));
        let is_visible =
            self.can_see(witness, visible) & is_inside & self.is_live(&witness.object, moment);
        // Looking at memory assumes nothing of it: what is the same on both sides needs no value.
        let assumptions = self.behaviour.assumptions.clone();
        let byte = self.read(witness, 1, moment).remove(0);
        self.behaviour.assumptions = assumptions;
        Glimpse { is_visible, byte }
    }

    /// Some attributes let the target touch memory that the source does not, by rules that are not modelled.
    fn weigh_implied_attributes(&mut self) {
        let source = self.world.pair.source;
        for (index, argument) in self.arguments.clone().into_iter().enumerate() {
            let (Some(argument), attributes) = (argument, source.parameter(index)) else {
                continue;
            };
            if attributes.has(Attr::Writable) {
                let is_constant = self.is_constant(&object_of(&argument.object()));
                self.excuse_if(is_constant, Blocker::Attribute(Attr::Writable));
            }
            for attribute in [Attr::Sret, Attr::ByRef, Attr::InAlloca, Attr::Preallocated] {
                let Some(size) =
                    attributes.type_of(attribute).and_then(|ty| self.world.layout.size(ty))
                else {
                    continue;
                };
                self.state.memory = History::ENTRY;
                let is_valid = self.is_dereferenceable(&argument, &self.world.address(size));
                self.excuse_if(!is_valid | argument.poison.clone(), Blocker::Attribute(attribute));
            }
        }
        if self.module().is_dump() && !self.subject().attributes().is_complete() {
            let is_simple = self.accesses.is_empty() && self.behaviour.calls.is_empty();
            self.excuse_if((!is_simple).into(), Blocker::PartialModule);
        }
    }
}
