//! Loads, stores, copies and fills, with all that makes them undefined.

use super::encoder::{Access, Encoder, Result};
use crate::alias::have_unrelated_types;
use crate::ir::{ModRef, Type};
use crate::refine::behaviour::Violation;
use crate::refine::bytes::{Address, Byte};
use crate::refine::history::Change;
use crate::refine::objects::{ObjectKind, object_of, same_object};
use crate::refine::pair::Side;
use crate::refine::symbols::Meaning;
use crate::refine::verdict::{Blocker, Cause};
use crate::semantics::{
    BinaryOp, BitVector, Boolean, ChoiceKind, Datum, PROVENANCE_WIDTH, Promise, Scalar, Sign, Term,
};
use crate::source::Atom;

/// No larger value is loaded or stored, and a longer copy is not made byte by byte.
const MOST_BYTES: usize = 1024;
const LONGEST_EAGER_COPY: u64 = 64;

/// Alias metadata is weighed for an access and at most so many before it.
const MOST_EARLIER_ACCESSES: usize = 200;

impl<'m> Encoder<'_, 'm> {
    fn fits(&mut self, object: &Term, address: &Term, size: &Term) -> Term {
        let offset = address.binary(BinaryOp::Sub, &self.base_of(object));
        let whole = self.size_of(object);
        let last = whole.binary(BinaryOp::Sub, size);
        !whole.is_less(Sign::Unsigned, size) & !last.is_less(Sign::Unsigned, &offset)
    }

    /// A stack object stays dereferenceable outside its lifetime.
    pub fn is_dereferenceable(&mut self, pointer: &Scalar<Term>, size: &Term) -> Term {
        let object = object_of(&pointer.object());
        let is_on_stack = self.behaviour.objects.has_kind(&object, ObjectKind::is_on_stack);
        let is_there = is_on_stack | self.is_live(&object, self.state.memory);
        is_there & self.fits(&object, &self.as_address(&pointer.bits), size)
    }

    /// Checks an access, and gives its address.
    pub fn access(
        &mut self,
        pointer: &Datum<Term>,
        size: &Term,
        align: u64,
        kind: ModRef,
    ) -> Result<Address> {
        let pointer = self.well_defined_scalar(pointer, Violation::Address);
        if pointer.bits.width() > self.world.width || self.frame.setting.layout.is_none() {
            return Err(Cause::Layout);
        }
        let (provenance, bits) = (pointer.object(), self.as_address(&pointer.bits));
        let object = object_of(&provenance);
        let fits = self.fits(&object, &bits, size);
        self.fault_if(!fits, Violation::OutOfBounds);
        let mut is_dead = !self.is_live(&object, self.state.memory);
        if kind == ModRef::READ {
            is_dead = is_dead & !self.behaviour.objects.has_kind(&object, ObjectKind::is_on_stack);
        } else {
            let is_constant = self.is_constant(&object);
            self.fault_if(is_constant, Violation::Constant);
        }
        self.fault_if(is_dead, Violation::Dead);
        let address = Address { object, bits, align };
        self.check_alignment(&address);
        self.check_permission(true.into(), &provenance, kind);
        let (reached, instruction) = (self.state.reached.clone(), self.instruction());
        let access = Access {
            reached,
            instruction,
            provenance,
            address: address.clone(),
            size: size.clone(),
            kind,
        };
        self.weigh_alias_metadata(&access);
        self.accesses.push(access);
        Ok(address)
    }

    pub fn is_constant(&mut self, object: &Term) -> Term {
        let is_read_only = |kind| matches!(kind, ObjectKind::Constant(_) | ObjectKind::Function(_));
        self.behaviour.objects.has_kind(object, is_read_only)
            | self.of_callers_object(Meaning::IsConstant, object)
    }

    fn check_alignment(&mut self, address: &Address) {
        let is_misaligned = Promise::Align(address.align).is_broken_by(Type::PTR, &address.bits);
        if is_misaligned.is_false() {
            return;
        }
        self.fault_if(is_misaligned, Violation::Misaligned);
        // An object of the function's own may be placed as badly as its alignment allows.
        let is_underaligned = self.behaviour.objects.property(
            &address.object,
            |it| (it.kind.is_local() && it.align < address.align).into(),
            |_| false.into(),
        );
        let offset = address.distance_from(&self.base_of(&address.object));
        if offset.as_u64().is_some() && !self.observed.contains(&address.object) {
            self.fault_if(is_underaligned, Violation::Misaligned);
        } else {
            self.excuse_if(is_underaligned, Blocker::Addresses);
        }
    }

    /// Two accesses that metadata keeps apart must not overlap if one of them writes.
    fn weigh_alias_metadata(&mut self, access: &Access<'m>) {
        let tag = |it: &Access<'m>| it.instruction.attachment("tbaa").map(|tag| &tag.value);
        let has_scopes = |it: &Access<'m>| {
            ["alias.scope", "noalias"].iter().any(|kind| it.instruction.attachment(kind).is_some())
        };
        if tag(access).is_none() && !has_scopes(access) {
            return;
        }
        let (mut unrelated, mut undecided) = (Term::from(false), Term::from(false));
        for earlier in self.accesses.iter().rev().take(MOST_EARLIER_ACCESSES) {
            let has_other_tag = tag(access).zip(tag(earlier)).is_some_and(|(a, b)| a != b);
            let is_kept_apart = has_other_tag || has_scopes(access) && has_scopes(earlier);
            if !is_kept_apart || !(access.kind | earlier.kind).contains(ModRef::WRITE) {
                continue;
            }
            let is_same = same_object(&access.address.object, &earlier.address.object);
            let meet = is_same & overlap(access, earlier) & earlier.reached.clone();
            if have_unrelated_types(self.module(), access.instruction, earlier.instruction) {
                unrelated = unrelated | meet;
            } else {
                undecided = undecided | meet;
            }
        }
        let blocker =
            Blocker::Metadata(Atom::new(if has_scopes(access) { "alias.scope" } else { "tbaa" }));
        if self.side == Side::Target {
            return self.perhaps_fault_if(unrelated, blocker);
        }
        self.fault_if(unrelated, Violation::TypeBasedAliasing);
        self.excuse_if(undecided | (self.accesses.len() > MOST_EARLIER_ACCESSES).into(), blocker);
    }

    fn size_of_type(&mut self, ty: Type) -> Result<usize> {
        let size = self.evaluate(|it| it.store_size(ty))?;
        if size > MOST_BYTES { Err(Cause::Type(ty)) } else { Ok(size) }
    }

    pub fn load(&mut self, pointer: &Datum<Term>, ty: Type, align: u64) -> Result<Datum<Term>> {
        let size = self.size_of_type(ty)?;
        let mut scalars = Vec::new();
        if size > 0 {
            let from =
                self.access(pointer, &self.world.address(size as u64), align, ModRef::READ)?;
            let bytes = self.read(&from, size, self.state.memory);
            scalars = bytes.iter().map(|byte| self.loaded(byte)).collect();
        }
        let value = self.evaluate(|it| it.decode(ty, &scalars))?;
        if ty.is_pointer() {
            let is_of_integers = scalars.iter().all(|byte| byte.provenance.is_none());
            let is_number = Term::from(is_of_integers) & !value.scalars()[0].bits.is(0);
            self.excuse_if(is_number & !value.scalars()[0].poison.clone(), Blocker::Addresses);
        }
        Ok(self.refreshed(&value))
    }

    /// A byte as a value: one that was never written is `undef`.
    pub fn loaded(&mut self, byte: &Byte) -> Scalar<Term> {
        let Byte { mut bits, mut poison, mut provenance } = byte.clone();
        let is_uninitialized = byte.is_uninitialized();
        if !is_uninitialized.is_false() {
            bits =
                Term::select(&is_uninitialized, &self.new_choice(ChoiceKind::Undef, 8, 0), &bits);
            let marker = Byte::uninitialized().provenance;
            let unmarked =
                |it: &Term| if *it == marker { Byte::zero().provenance } else { it.clone() };
            provenance = provenance.map_alternatives(unmarked);
            if self.side == Side::Source {
                poison = poison | is_uninitialized & self.world.lenient.clone();
            }
        }
        Scalar { bits, poison, provenance: Some(provenance).filter(|it| it.as_u64() != Some(0)) }
    }

    /// The bytes of a value. Padding is like memory that was never written.
    pub fn encoded(&mut self, ty: Type, value: &Datum<Term>) -> Result<Vec<Byte>> {
        let known = self.world.symbols.choices.len();
        let scalars = self.evaluate(|it| it.encode(ty, value))?;
        let padding = &self.world.symbols.choices[known..];
        let byte = |scalar: Scalar<Term>| match padding.iter().any(|it| it.variable == scalar.bits)
        {
            true => Byte::uninitialized(),
            false => scalar.into(),
        };
        Ok(scalars.into_iter().map(byte).collect())
    }

    pub fn store(
        &mut self,
        pointer: &Datum<Term>,
        ty: Type,
        align: u64,
        value: &Datum<Term>,
    ) -> Result<()> {
        let size = self.size_of_type(ty)?;
        if size == 0 {
            return Ok(());
        }
        let to = self.access(pointer, &self.world.address(size as u64), align, ModRef::WRITE)?;
        for scalar in value.scalars() {
            if let Some(provenance) =
                scalar.provenance.as_ref().filter(|it| it.width() == PROVENANCE_WIDTH)
            {
                self.note_stored_pointer(provenance, &to.object);
            }
        }
        let bytes = self.encoded(ty, value)?;
        self.change(Change::Write { to, bytes });
        Ok(())
    }

    /// `memset`. A length of zero needs no valid pointer.
    pub fn fill(
        &mut self,
        (pointer, align): (&Datum<Term>, u64),
        byte: Byte,
        length: &Term,
    ) -> Result<()> {
        let to =
            self.only_if(!length.is(0), |this| this.access(pointer, length, align, ModRef::WRITE))?;
        self.change(Change::Fill { to, length: length.clone(), byte });
        Ok(())
    }

    /// `memmove`, or `memcpy` if the two ranges must be the same or apart.
    pub fn copy(
        &mut self,
        [to, from]: [(&Datum<Term>, u64); 2],
        length: &Term,
        forbids_overlap: bool,
    ) -> Result<()> {
        let (to, from) = self.only_if(!length.is(0), |this| -> Result<_> {
            let from = this.access(from.0, length, from.1, ModRef::READ)?;
            let to = this.access(to.0, length, to.1, ModRef::WRITE)?;
            if forbids_overlap {
                let starts_inside = |a: &Address, b: &Address| {
                    let distance = a.distance_from(&b.bits);
                    !distance.is(0) & distance.is_less(Sign::Unsigned, length)
                };
                let overlap = starts_inside(&to, &from) | starts_inside(&from, &to);
                this.fault_if(same_object(&to.object, &from.object) & overlap, Violation::Overlap);
            }
            Ok((to, from))
        })?;
        self.note_copied_pointers(&from.object, &to.object);
        match length.as_u64() {
            Some(0) => {}
            Some(size @ ..=LONGEST_EAGER_COPY) => {
                let bytes = self.read(&from, size as usize, self.state.memory);
                self.change(Change::Write { to, bytes });
            }
            _ => self.change(Change::Copy { to, from, length: length.clone() }),
        }
        Ok(())
    }

    pub fn end_life(&mut self, pointer: &Scalar<Term>) {
        self.change(Change::End { object: object_of(&pointer.object()) });
    }
}

fn overlap(a: &Access<'_>, b: &Access<'_>) -> Term {
    let starts_in = |a: &Access<'_>, b: &Access<'_>| {
        a.address.distance_from(&b.address.bits).is_less(Sign::Unsigned, &b.size)
    };
    starts_in(a, b) | starts_in(b, a)
}
