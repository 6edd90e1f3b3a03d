//! What the evaluator asks of a run on terms.

use super::encoder::Encoder;
use crate::ir::{Constant, Entity, Flags, Type};
use crate::refine::behaviour::Violation;
use crate::refine::objects::{Basis, OBJECT_WIDTH, numbered, object_of};
use crate::refine::pair::Side;
use crate::refine::symbols::{ChoiceRecord, Meaning, hash_of};
use crate::refine::verdict::{Assumption, Blocker};
use crate::semantics::{
    Approximation, BinaryOp, BitVector, Choice, ChoiceKind, Machine, PROVENANCE_WIDTH, Scalar,
    Sign, Term, Undefined,
};
use crate::source::Symbol;

impl Machine<Term> for Encoder<'_, '_> {
    fn choose(&mut self, Choice { kind, number, width }: Choice) -> Term {
        if kind == ChoiceKind::Undef {
            return self.new_choice(kind, width, 0);
        }
        let (side, asked) = (self.side, Some((self.visit, number)));
        let (operation, operands) = self.operation.clone();
        let key = hash_of((kind, width, number, operation));
        // Each use of a result of `undef` is like another execution, with choices of its own.
        let is_undef = operands.iter().any(|operand| operand.node().has_undef);
        let describe = |variable| ChoiceRecord { side, variable, asked, key, operands };
        self.world.symbols.choose(width, is_undef, describe)
    }

    fn undefined_if(&mut self, condition: Term, cause: Undefined) {
        self.fault_if(condition, Violation::Arithmetic(cause));
    }

    fn approximated(&mut self, cause: Approximation) {
        if cause != Approximation::FastMath {
            self.behaviour.assume(Assumption::MathsLibrary);
            return self.excuse_if(true.into(), Blocker::MathsLibrary);
        }
        // The freedom that the source has is not modelled, so neither is the same freedom in the target.
        let source = self.world.pair.source.body.instructions.values();
        let allowed = source.fold(Flags::empty(), |all, instruction| all | instruction.flags);
        let rewriting = Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN;
        if self.side == Side::Source || !allowed.contains(self.instruction().flags & rewriting) {
            self.perhaps_fault_if(true.into(), Blocker::FastMath);
        }
    }

    fn address_of(&mut self, constant: &Constant) -> Option<Scalar<Term>> {
        let (name, module) = (constant.as_global()?, self.module());
        if let Some(Entity::Alias(alias)) = module.definition(Symbol::Global(name)) {
            if alias.is_ifunc || module.is_interposable(&alias.global) {
                return None;
            }
            return self.evaluate(|it| it.constant(&alias.target.value)).ok()?.as_scalar().cloned();
        }
        let number = self.world.number_of(self.side, name)?;
        self.pointer_to(number, constant.ty).ok()
    }

    fn is_in_bounds(&mut self, provenance: &Term, address: &Term) -> Option<Term> {
        if address.width() > self.world.width {
            return None;
        }
        let object = object_of(provenance);
        let offset = self.as_address(address).binary(BinaryOp::Sub, &self.base_of(&object));
        Some(!self.size_of(&object).is_less(Sign::Unsigned, &offset))
    }

    fn expose(&mut self, pointer: &Scalar<Term>) {
        let Some(provenance) = &pointer.provenance else { return };
        if provenance.width() != PROVENANCE_WIDTH {
            return;
        }
        self.escape(true.into(), provenance);
        // A byte of a pointer that is read as an integer comes here too.
        if pointer.bits.width() == self.world.width && !self.exposed.contains(pointer) {
            self.observe_address(provenance);
            self.exposed.push(pointer.clone());
        }
    }

    fn exposed_object(&mut self, address: &Term) -> Option<Term> {
        let address = self.as_address(address);
        if let Some(pointer) = self.exposed.iter().find(|it| it.bits == address) {
            return pointer.provenance.clone();
        }
        let number = self.world.symbols.bits(Meaning::ObjectAt, OBJECT_WIDTH, &[&address]);
        let object = self.world.incoming_object(&number, &self.escapes.known);
        let object = Term::select(&address.is(0), &numbered(0), &object);
        let mut provenance = Basis::Unknown.provenance(&object);
        for pointer in self.exposed.clone() {
            let is_inside = self.is_in_bounds(&pointer.object(), &address)?;
            provenance = Term::select(&is_inside, &pointer.object(), &provenance);
        }
        Some(provenance)
    }

    fn cast_address(&mut self, address: &Term, from: Type, to: Type) -> Option<Term> {
        let width = self.world.layout.pointer(to.address_space()?).bits;
        self.excuse_if(true.into(), Blocker::AddressSpace);
        Some(self.world.symbols.bits(Meaning::CastAddress(from, to), width, &[address]))
    }
}
