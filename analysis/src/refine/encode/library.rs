//! The functions of the C library whose meaning is modelled.

use super::callee::Callee;
use super::encoder::{Encoder, Result};
use crate::ir::{Attr, ModRef, Type};
use crate::refine::behaviour::Violation;
use crate::refine::bytes::{Address, Byte};
use crate::refine::history::{Change, one_of};
use crate::refine::objects::{FIRST_OF_SOURCE, ObjectKind, numbered, object_of};
use crate::refine::symbols::Meaning;
use crate::refine::verdict::Blocker;
use crate::semantics::{
    BinaryOp, BitVector, Boolean, Checked, ChoiceKind, Datum, LibraryCall, Scalar, Sign, Term, Word,
};

const MALLOC_ALIGN: u64 = 16;

/// A scan goes on for so many bytes while it cannot end, and for at least so many otherwise.
const LONGEST_SCAN: u64 = 256;
const SHORTEST_SCAN: u32 = 8;

impl<'m> Encoder<'_, 'm> {
    pub fn library_call(
        &mut self,
        function: LibraryCall,
        callee: &Callee<'m>,
        arguments: &[Datum<Term>],
    ) -> Result<Option<Datum<Term>>> {
        let width = callee.site.instruction.ty.integer_bits().unwrap_or(1);
        if let Some(name) = callee.name {
            // An attribute may deny what the function does.
            let is_denied = callee.promises.function.memory().access().is_empty()
                && !matches!(function, LibraryCall::Abs | LibraryCall::FindFirstSet);
            self.perhaps_fault_if(is_denied.into(), Blocker::Callee(name));
        }
        let result = match (function, arguments) {
            (LibraryCall::Malloc, [size]) => {
                let size = self.length(size);
                self.heap_object(size, false.into())?
            }
            (LibraryCall::Calloc, [count, size]) => {
                let (count, size) = (self.length(count), self.length(size));
                let length = count.binary(BinaryOp::Mul, &size);
                let overflows = count.overflows(Checked::Mul, Sign::Unsigned, &size);
                let pointer = self.heap_object(length.clone(), overflows)?;
                self.change(Change::Fill { to: start_of(&pointer), length, byte: Byte::zero() });
                pointer
            }
            (LibraryCall::Realloc, [old, size]) => self.reallocate(old, size)?,
            (LibraryCall::Free, [pointer]) => {
                let pointer = self.well_defined_scalar(pointer, Violation::Address);
                self.only_if(!pointer.bits.is(0), |this| this.free(&pointer));
                return Ok(None);
            }
            (LibraryCall::MemCpy | LibraryCall::MemMove, [to, from, length]) => {
                let length = self.length(length);
                self.copy([(to, 1), (from, 1)], &length, function == LibraryCall::MemCpy)?;
                return Ok(Some(to.clone()));
            }
            (LibraryCall::MemSet, [to, Datum::Scalar(value), length]) => {
                let (length, bits) = (self.length(length), value.bits.extract(0, 8));
                self.fill((to, 1), Scalar { bits, ..value.clone() }.into(), &length)?;
                return Ok(Some(to.clone()));
            }
            (LibraryCall::MemCmp | LibraryCall::BCmp, [a, b, length]) => {
                let length = self.length(length);
                self.compare_memory([a, b], &length, width, function == LibraryCall::MemCmp)?
            }
            (LibraryCall::StrLen, [string]) => self.string_length(string, width)?,
            (LibraryCall::FindFirstSet, [Datum::Scalar(value)]) => {
                let zeros = value.bits.trailing_zeros().resize(Sign::Unsigned, width);
                let position = zeros.binary(BinaryOp::Add, &Term::literal(width, 1));
                let bits = Term::select(&value.bits.is(0), &Term::literal(width, 0), &position);
                Scalar { bits, ..value.clone() }
            }
            (LibraryCall::Abs, [Datum::Scalar(value)]) if value.bits.width() == width => {
                let negated = Term::literal(width, 0).binary(BinaryOp::Sub, &value.bits);
                let is_least = value.bits.equals(&Word::least(width, Sign::Signed).into());
                let bits = Term::select(&value.bits.is_negative(), &negated, &value.bits);
                Scalar { bits, poison: value.poison.clone() | is_least, provenance: None }
            }
            _ => return Err(self.unsupported()),
        };
        Ok(Some(result.into()))
    }

    /// A pointer to a new object, or null. Whether an allocation fails is an input, but one that only the
    /// source makes succeeds: an optimiser may take it away.
    fn heap_object(&mut self, size: Term, overflows: Term) -> Result<Scalar<Term>> {
        let number =
            self.allocate(ObjectKind::Heap(self.visit), size.clone(), MALLOC_ALIGN, true)?;
        let mut is_refused = size.is_negative();
        if number < FIRST_OF_SOURCE {
            is_refused =
                is_refused | self.world.symbols.flag(Meaning::AllocationFails(number), &[&size]);
        }
        self.excuse_if(is_refused.clone() & !overflows.clone(), Blocker::Allocation);
        let null = Scalar::new(self.world.address(0));
        Ok(Scalar::select(&(is_refused | overflows), &null, &self.pointer_to(number, Type::PTR)?))
    }

    fn free(&mut self, pointer: &Scalar<Term>) {
        let object = object_of(&pointer.object());
        let is_allocation = self.is_on_heap(&object)
            & self.is_live(&object, self.state.memory)
            & !self.size_of(&object).is(0)
            & self.base_of(&object).equals(&pointer.bits);
        let is_own = self.behaviour.objects.has_kind(&object, ObjectKind::is_local);
        let is_empty = is_own.clone() & self.size_of(&object).is(0);
        self.fault_if(!is_allocation & !is_empty, Violation::Free);
        self.check_attribute(!is_own, Attr::NoFree);
        self.check_permission(true.into(), &pointer.object(), ModRef::WRITE);
        self.end_life(pointer);
    }

    fn reallocate(&mut self, old: &Datum<Term>, size: &Datum<Term>) -> Result<Scalar<Term>> {
        let (old, size) = (self.well_defined_scalar(old, Violation::Address), self.length(size));
        self.excuse_if(size.is(0), Blocker::Allocation);
        let new = self.heap_object(size.clone(), false.into())?;
        self.only_if(!old.bits.is(0) & !new.bits.is(0), |this| {
            let (from, to) = (start_of(&old), start_of(&new));
            let old_size = this.size_of(&from.object);
            let length = Term::select(&old_size.is_less(Sign::Unsigned, &size), &old_size, &size);
            this.note_copied_pointers(&from.object, &to.object);
            this.change(Change::Copy { to, from, length });
            this.free(&old);
        });
        Ok(new)
    }

    /// Looks at one byte after another. `step` gives the result, and whether the scan ends with it.
    fn scan(
        &mut self,
        width: u32,
        mut step: impl FnMut(&mut Self, u64) -> Result<(Term, Scalar<Term>)>,
    ) -> Result<Scalar<Term>> {
        let (mut goes_on, mut results) = (Term::from(true), Vec::new());
        let mut spare = self.world.plan.trips.max(SHORTEST_SCAN);
        for position in 0..LONGEST_SCAN {
            let (ends, result) = self.only_if(goes_on.clone(), |this| step(this, position))?;
            spare -= u32::from(!ends.is_false());
            goes_on = goes_on & !ends.clone();
            results.push((ends, result));
            if goes_on.is_false() || spare == 0 {
                break;
            }
        }
        self.cut_off(self.here(goes_on.clone()));
        self.state.reached = self.here(!goes_on);
        let results = results.iter().map(|(ends, result)| (ends, result));
        Ok(one_of(results, Scalar::select).unwrap_or_else(|| Scalar::poison(width)))
    }

    fn string_length(&mut self, string: &Datum<Term>, width: u32) -> Result<Scalar<Term>> {
        let string = self.well_defined_scalar(string, Violation::Address);
        self.scan(width, |this, position| {
            let bits = string.bits.binary(BinaryOp::Add, &this.world.address(position));
            let byte = this.load(&Scalar { bits, ..string.clone() }.into(), Type::I8, 1)?;
            let byte = this.well_defined_scalar(&byte, Violation::Condition);
            Ok((byte.bits.is(0), Scalar::new(Term::literal(width, position as i64))))
        })
    }

    /// Only the sign of the result is fixed, and for `bcmp` only whether it is zero.
    fn compare_memory(
        &mut self,
        pointers: [&Datum<Term>; 2],
        length: &Term,
        width: u32,
        has_sign: bool,
    ) -> Result<Scalar<Term>> {
        let mut start = |pointer| {
            self.only_if(!length.is(0), |this| this.access(pointer, length, 1, ModRef::READ))
        };
        let starts = [start(pointers[0])?, start(pointers[1])?];
        let magnitude =
            self.new_choice(ChoiceKind::Unspecified, width - 1, 0).extend(Sign::Unsigned, width);
        let negative = magnitude.binary(BinaryOp::Xor, &Term::literal(width, -1));
        let positive = Term::select(&magnitude.is(0), &Term::literal(width, 1), &magnitude);
        let any_sign = self.new_choice(ChoiceKind::Unspecified, 1, 0).is(1);
        self.scan(width, |this, position| {
            let [a, b] = starts.each_ref().map(|start| {
                let byte = this.read(&start.plus(position), 1, this.state.memory).remove(0);
                let byte = this.loaded(&byte);
                this.settled(&byte.into()).as_scalar().cloned().unwrap_or_else(|| Scalar::poison(8))
            });
            let is_past = length.is(position as i64);
            let poison = a.poison | b.poison;
            let is_below =
                if has_sign { a.bits.is_less(Sign::Unsigned, &b.bits) } else { any_sign.clone() };
            let bits = Term::select(&is_below, &negative, &positive);
            let ends = is_past.clone() | poison.clone() | !a.bits.equals(&b.bits);
            let equal = Scalar::new(Term::literal(width, 0));
            Ok((ends, Scalar::select(&is_past, &equal, &Scalar { bits, poison, provenance: None })))
        })
    }
}

fn start_of(pointer: &Scalar<Term>) -> Address {
    // Null is based on no object, so nothing is written there.
    let object = pointer.provenance.as_ref().map_or(numbered(0), object_of);
    Address { object, bits: pointer.bits.clone(), align: 1 }
}
