//! Values that come from the outside: arguments, and the results of unknown callees.

use super::encoder::{Encoder, Result};
use crate::ir::Type;
use crate::refine::objects::{Basis, OBJECT_WIDTH};
use crate::refine::symbols::{Meaning, Part};
use crate::refine::verdict::{Assumption, Blocker};
use crate::semantics::{BitVector, Datum, Scalar, Term, Unsupported};

impl<'m> Encoder<'_, 'm> {
    /// Any value of a type, or `None` for `void`.
    pub fn result_of(
        &mut self,
        key: &Term,
        ty: Type,
        escaped: &[(Term, u16)],
    ) -> Result<Option<Datum<Term>>> {
        if ty == Type::VOID {
            return Ok(None);
        }
        self.behaviour.assume(Assumption::DefinedMemory);
        let meaning = |scalar, part| Meaning::Result { ty, scalar, part };
        self.incoming_value(ty, meaning, &[key], |this, number| {
            Basis::Unknown.provenance(&this.world.incoming_object(number, escaped))
        })
        .map(Some)
    }

    /// A value from the outside. `provenance` makes that of a pointer from any number.
    pub fn incoming_value(
        &mut self,
        ty: Type,
        meaning: impl Fn(usize, Part) -> Meaning,
        operands: &[&Term],
        provenance: impl Fn(&Self, &Term) -> Term,
    ) -> Result<Datum<Term>> {
        let mut types = Vec::new();
        let shape = self.evaluate(|evaluator| {
            evaluator.fill(ty, &mut |evaluator, scalar| {
                types.push(scalar);
                let poison = evaluator.poison(scalar)?;
                poison.as_scalar().cloned().ok_or(Unsupported::Type(scalar))
            })
        })?;
        let mut types = types.into_iter().enumerate();
        Ok(shape.map(&mut |scalar| {
            let (index, ty) = types.next().unwrap_or((0, Type::VOID));
            let symbols = &mut self.world.symbols;
            let part = if ty.is_pointer() { Part::Address } else { Part::Bits };
            let bits = symbols.bits(meaning(index, part), scalar.bits.width(), operands);
            let poison = symbols.flag(meaning(index, Part::Poison), operands);
            if !ty.is_pointer() {
                return Scalar { bits, poison, provenance: None };
            }
            let number = symbols.bits(meaning(index, Part::Object), OBJECT_WIDTH, operands);
            self.incoming.push(self.as_address(&bits));
            for (variable, name) in self.world.internal.clone() {
                self.excuse_if(number.extract(0, 8).is(variable.into()), Blocker::Global(name));
            }
            Scalar { bits, poison, provenance: Some(provenance(self, &number)) }
        }))
    }
}
