//! A call of a function whose body is not run.
//!
//! All that the callee does is an input: a function of the call's *key*. A call that may write has its
//! number among such calls as its key, so both sides get the same answers for as long as they make the
//! same calls. One that cannot write has a key that depends on its arguments and on what it may read.

use super::call_effects::Passed;
use super::callee::Callee;
use super::encoder::{Access, Encoder, Result};
use super::escapes::add;
use super::frame::State;
use crate::ir::{
    Attr, AttributeSet, AttributeValue, Captured, ConstantKind, MemoryLocation, ModRef, Type, Value,
};
use crate::refine::behaviour::{Call, Observed};
use crate::refine::bytes::Address;
use crate::refine::history::{Change, Reach};
use crate::refine::objects::{ObjectKind, numbered, object_of};
use crate::refine::pair::Side;
use crate::refine::symbols::{Effect, Meaning, hash_of};
use crate::refine::verdict::Blocker;
use crate::refine::world::{KEY_WIDTH, World};
use crate::semantics::{BitVector, Boolean, Datum, LibraryCall, PROVENANCE_WIDTH, Scalar, Term};

/// What a callee sees of its arguments and operand bundles, and the pointers among them.
struct Handover {
    observed: Vec<(Type, Observed)>,
    passed: Vec<Passed>,
}

impl<'m> Encoder<'_, 'm> {
    pub fn unknown_call(
        &mut self,
        callee: &Callee<'m>,
        arguments: &[Datum<Term>],
    ) -> Result<Option<Datum<Term>>> {
        let instruction = callee.site.instruction;
        let Handover { observed, passed } = self.hand_over(callee, arguments)?;
        let memory = callee.facts.function.memory();
        let is_ordered =
            memory.access().contains(ModRef::WRITE) || callee.facts.function.has(Attr::Convergent);
        let form = self.form_of(callee);
        let escaped = self.with_held_objects(self.escapes.known.clone());
        let readable = self.reach(
            &passed,
            &escaped,
            |_, effect| callee.facts.against(effect).is_none().into(),
            ModRef::READ,
        );
        let key = match is_ordered {
            true => self.state.calls.clone(),
            false => self.key_of_pure_call(form, &callee.pointer, &observed, &readable),
        };
        let does = |this: &mut Self, effect| match callee.facts.against(effect) {
            Some(_) => false.into(),
            None => this.world.symbols.flag(Meaning::Does(effect), &[&key]),
        };
        self.check_effects(callee, &passed, is_ordered, does);
        self.weigh_knowledge(callee, &passed, &escaped);

        let unwinds = does(self, Effect::Unwinds);
        let never_returns = callee.facts.function.has(Attr::NoReturn);
        let stays = does(self, Effect::Stays) | never_returns.into();
        let returns = !unwinds.clone() & !stays;
        let writes = self.reach(&passed, &escaped, does, ModRef::WRITE);
        let mut visible = self.reach(
            &passed,
            &escaped,
            |_, effect| callee.facts.against(effect).is_none().into(),
            ModRef::all(),
        );
        visible.public = visible.public | unwinds.clone();
        for object in self.behaviour.objects.iter() {
            let ObjectKind::NoAlias(index) = object.kind else { continue };
            if !self.world.pair.source.parameter(index).has(Attr::DeadOnUnwind) {
                visible.objects.push((unwinds.clone(), numbered(object.number)));
            }
        }
        let may_free = does(self, Effect::Frees);
        let frees = self.freeable(&writes, may_free);
        let mut nameable = escaped;
        for Passed { index, provenance } in &passed {
            let captures = does(self, Effect::Captures(*index));
            self.escape(captures.clone(), provenance);
            let may_return =
                callee.facts.arguments[*index].captures().result.intersects(Captured::PROVENANCE);
            for (is_it, number) in self.private_objects(&object_of(provenance)) {
                add(&mut nameable, is_it & (captures.clone() | may_return.into()), number);
            }
        }
        nameable.retain(|(when, _)| !when.is_false());
        let returned = callee.promises.arguments.iter().position(|it| it.has(Attr::Returned));
        let is_cast = returned.is_some_and(|it| instruction.arguments()[it].ty != instruction.ty);
        if is_cast {
            self.excuse_if(true.into(), Blocker::Attribute(Attr::Returned));
        }
        let result = match returned {
            Some(index) if !is_cast => Some(self.refreshed(&arguments[index])),
            _ => self.result_of(&key, instruction.ty, &nameable)?,
        };
        self.record(Call {
            visit: self.visit,
            reached: self.state.reached.clone(),
            number: is_ordered.then(|| key.clone()),
            key,
            form,
            callee: callee.pointer.clone(),
            name: callee.name,
            arguments: observed,
            freedom: freedom_of(callee),
            is_io: callee.library == Some(LibraryCall::Io),
            before: self.state.memory,
            visible,
            memory: None,
            writes,
            frees,
            escaped: nameable,
            returns,
            result: result.clone(),
        });
        Ok(result)
    }

    /// Lets a call take effect, and goes on where it returns.
    pub fn record(&mut self, call: Call) {
        if call.number.is_some() {
            let Call { key, writes, frees, escaped, .. } = &call;
            self.state.calls = World::generation_after(key);
            self.change(Change::Call {
                key: key.clone(),
                writes: writes.clone(),
                frees: frees.clone(),
                escaped: escaped.clone(),
            });
        }
        let stops = self.here(!call.returns.clone());
        self.stopped.push(State { reached: stops, ..self.state.clone() });
        self.state.reached = self.here(call.returns.clone());
        self.behaviour.calls.push(call);
    }

    fn hand_over(&mut self, callee: &Callee<'m>, arguments: &[Datum<Term>]) -> Result<Handover> {
        let instruction = callee.site.instruction;
        let (mut observed, mut passed) = (Vec::new(), Vec::new());
        for (index, (operand, value)) in instruction.arguments().iter().zip(arguments).enumerate() {
            if let Some(ty) = callee.promises.arguments[index].type_of(Attr::ByVal) {
                let size = self.world.layout.size(ty).ok_or_else(|| self.unsupported())?;
                let ty = Type::array(size, Type::I8);
                let copy = self.load(value, ty, 1)?;
                observed.push((ty, Observed(vec![copy])));
                continue;
            }
            for scalar in self.settled(value).scalars() {
                let Some(provenance) = scalar.provenance.clone() else { continue };
                if provenance.width() != PROVENANCE_WIDTH {
                    return Err(self.unsupported());
                }
                for (_, number) in self.private_objects(&object_of(&provenance)) {
                    self.show(number);
                }
                self.note_initialized(&callee.facts.arguments[index], scalar);
                passed.push(Passed { index, provenance });
            }
            observed.push((operand.ty, self.observe(value.clone())));
        }
        for bundle in &callee.site.call.bundles {
            self.excuse_if(true.into(), Blocker::Bundle(bundle.tag));
            for operand in &instruction.operands[bundle.operands.clone()] {
                let value = self.value(operand.value)?;
                value.scalars().iter().for_each(|it| self.escape(true.into(), &it.object()));
                observed.push((operand.ty, self.observe(value)));
            }
        }
        Ok(Handover { observed, passed })
    }

    /// What a callee is known to initialize counts as written, for the caller's own `initializes`.
    fn note_initialized(&mut self, attributes: &AttributeSet<'_>, pointer: &Scalar<Term>) {
        let Some(AttributeValue::Ranges(ranges)) = attributes.get(Attr::Initializes) else {
            return;
        };
        self.excuse_if(true.into(), Blocker::Attribute(Attr::Initializes));
        let provenance = pointer.object();
        let start = Address {
            object: object_of(&provenance),
            bits: self.as_address(&pointer.bits),
            align: 1,
        };
        for &(first, end) in ranges {
            self.accesses.push(Access {
                reached: self.state.reached.clone(),
                instruction: self.instruction(),
                provenance: provenance.clone(),
                address: start.plus(first as u64),
                size: self.world.address(end.wrapping_sub(first) as u64),
                kind: ModRef::WRITE,
            });
        }
    }

    fn form_of(&self, callee: &Callee<'m>) -> u64 {
        let (body, call) = (self.frame.subject.body, callee.site.call);
        let assembly = match body.constant(callee.site.instruction.operand(0)).map(|it| &it.kind) {
            Some(ConstantKind::InlineAsm(assembly)) => Some(assembly),
            _ => None,
        };
        let intrinsic = callee.site.intrinsic.map(|it| it.base_name());
        // A callee that has an address is compared by that, and an intrinsic by its base name.
        let has_only_a_name = callee.pointer.provenance.is_none() && intrinsic.is_none();
        let name = if has_only_a_name { callee.name } else { None };
        let tags: Vec<_> = call.bundles.iter().map(|bundle| bundle.tag).collect();
        let strings: Vec<_> = (callee.site.instruction.arguments().iter())
            .filter_map(|operand| match operand.value {
                Value::Metadata(index) => Some(body.metadata.get(index as usize)?.as_str()),
                _ => None,
            })
            .collect();
        hash_of((call.ty, assembly, intrinsic, name, tags, strings))
    }

    fn key_of_pure_call(
        &mut self,
        form: u64,
        callee: &Scalar<Term>,
        arguments: &[(Type, Observed)],
        readable: &Reach,
    ) -> Term {
        let version = self.version(readable);
        self.excuse_if(!version.is(0), Blocker::CallOrder);
        let mut operands = vec![version, callee.bits.clone()];
        for (_, Observed(looks)) in arguments {
            for scalar in self.settled(&looks[0]).scalars() {
                // A callee that is given poison may return more poison, but its result is just another here.
                if self.side == Side::Source {
                    self.excuse_if(
                        scalar.poison.clone() | (looks.len() > 1).into(),
                        Blocker::CallOrder,
                    );
                }
                let zero = Term::literal(scalar.bits.width(), 0);
                operands.push(Term::select(&scalar.poison, &zero, &scalar.bits));
                operands.push(Term::from_bool(&scalar.poison));
                operands.push(object_of(&scalar.object()));
            }
        }
        let operands: Vec<&Term> = operands.iter().collect();
        Term::literal(1, 1).concat(&self.world.symbols.bits(
            Meaning::KeyOf(form),
            KEY_WIDTH - 1,
            &operands,
        ))
    }
}

/// Why an optimiser might drop a call, move it, or call another function in its place.
fn freedom_of(callee: &Callee<'_>) -> Option<Blocker> {
    let promises = &callee.promises.function;
    let is_limited = promises.memory().at(MemoryLocation::Other) != ModRef::all()
        && !promises.has(Attr::NoReturn);
    is_limited.then_some(Blocker::CallOrder)
}
