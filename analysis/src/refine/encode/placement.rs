//! Where objects are: new ones, and how those whose addresses matter keep apart.

use itertools::Itertools;

use super::encoder::{Encoder, Result};
use crate::ir::Type;
use crate::refine::objects::{
    Basis, FIRST_OF_SOURCE, FIRST_OF_TARGET, Object, ObjectKind, numbered, object_of,
};
use crate::refine::pair::Side;
use crate::refine::symbols::Meaning;
use crate::refine::verdict::{Blocker, Cause};
use crate::semantics::{BinaryOp, BitVector, Scalar, Sign, Term};

const MOST_LOCALS: u16 = 2000;
const MOST_OBSERVED: usize = 24;

/// The interpreter is not asked to make a larger object, unless the file names its size.
const LARGEST_REPLAYED: u64 = 1 << 16;

impl Encoder<'_, '_> {
    /// A new object, and its number.
    pub fn allocate(
        &mut self,
        kind: ObjectKind,
        size: Term,
        align: u64,
        is_transient: bool,
    ) -> Result<u16> {
        if self.locals == MOST_LOCALS {
            return Err(Cause::TooLarge);
        }
        let first = if self.side == Side::Source { FIRST_OF_SOURCE } else { FIRST_OF_TARGET };
        let own = first + self.locals;
        self.locals += 1;
        let partner = self.pairing.partners.get(&own);
        let number = partner.map_or(own, |partner| partner.number);
        let base = match partner {
            Some(partner) if partner.align >= align => partner.base.clone(),
            _ => self.world.place(number, &size, align)?,
        };
        self.limit_size(&size);
        self.behaviour.objects.insert(Object { number, kind, base, size, align, is_transient });
        Ok(number)
    }

    fn limit_size(&mut self, size: &Term) {
        if size.as_u64().is_none() {
            let limit = self.world.address(LARGEST_REPLAYED.min(self.world.greatest_size()));
            self.excuse_if(limit.is_less(Sign::Unsigned, size), Blocker::LargeObject);
        }
    }

    pub fn pointer_to(&self, number: u16, ty: Type) -> Result<Scalar<Term>> {
        let width = self.world.layout.pointer(ty.address_space().unwrap_or(0)).bits;
        if width != self.world.width {
            return Err(Cause::Type(ty));
        }
        let object = self.behaviour.objects.get(number).ok_or(Cause::Type(ty))?;
        let provenance = Some(Basis::None.provenance(&numbered(number)));
        Ok(Scalar { provenance, ..Scalar::new(object.base.clone()) })
    }

    pub fn base_of(&mut self, object: &Term) -> Term {
        let objects = &self.behaviour.objects;
        objects.property(object, |known| known.base.clone(), |other| self.world.base_of(other))
    }

    pub fn size_of(&mut self, object: &Term) -> Term {
        let objects = &self.behaviour.objects;
        let size =
            objects.property(object, |known| known.size.clone(), |other| self.world.size_of(other));
        if !self.sizes.contains(&size) {
            self.sizes.push(size.clone());
        }
        size
    }

    /// Whether an object of the caller's has a property, which no other object has.
    pub fn of_callers_object(&mut self, meaning: Meaning, object: &Term) -> Term {
        let symbols = &mut self.world.symbols;
        let of_no_alias = |it: &Object| matches!(it.kind, ObjectKind::NoAlias(_));
        let objects = &self.behaviour.objects;
        let is_callers = objects.property(object, |it| of_no_alias(it).into(), |_| true.into());
        is_callers & symbols.flag(meaning, &[object])
    }

    pub fn observe_address(&mut self, provenance: &Term) {
        let object = object_of(provenance);
        for alternative in object.alternatives() {
            if alternative.as_u64() != Some(0) && !self.observed.contains(alternative) {
                self.observed.push(alternative.clone());
            }
        }
    }

    /// The source may put its own objects where it likes, but only one placement is looked at.
    pub fn excuse_placement(&mut self, provenance: &Term) {
        if self.side == Side::Source {
            let is_local =
                self.behaviour.objects.has_kind(&object_of(provenance), ObjectKind::is_local);
            self.excuse_if(is_local, Blocker::Addresses);
        }
    }

    /// States that the observed objects are apart. It is the last step of a run.
    pub fn place_objects(&mut self) {
        self.state.reached = true.into();
        let observed = std::mem::take(&mut self.observed);
        if observed.len() > MOST_OBSERVED {
            self.excuse_if(true.into(), Blocker::Addresses);
        }
        let observed = &observed[..observed.len().min(MOST_OBSERVED)];
        for [a, b] in observed.iter().array_combinations() {
            self.assume_disjoint(a, b);
        }
        for object in observed {
            let Some(own) = self.freely_placed(object) else { continue };
            // Nobody outside can guess an address that the source is free to choose.
            for address in &self.incoming {
                let offset = address.binary(BinaryOp::Sub, &own.base);
                let is_elsewhere = own.size.is_less(Sign::Unsigned, &offset);
                self.behaviour.is_placed = self.behaviour.is_placed.clone() & is_elsewhere;
            }
        }
        for size in std::mem::take(&mut self.sizes) {
            size.alternatives().for_each(|size| self.limit_size(size));
        }
    }

    /// An object of the source's that has no partner, and that nobody else has been told of.
    fn freely_placed(&self, object: &Term) -> Option<Object> {
        let object = self.behaviour.objects.get(object.as_u64()? as u16)?;
        let has_escaped = self.behaviour.shown.contains(&object.number);
        if object.number < FIRST_OF_SOURCE || has_escaped {
            return None;
        }
        Some(object.clone())
    }

    fn assume_disjoint(&mut self, a: &Term, b: &Term) {
        let needs_gap = self.freely_placed(a).is_some() || self.freely_placed(b).is_some();
        let mut ends_before = |first: &Term, second: &Term| {
            let end = self.base_of(first).binary(BinaryOp::Add, &self.size_of(first));
            let start = self.base_of(second);
            match needs_gap {
                true => end.is_less(Sign::Unsigned, &start),
                false => !start.is_less(Sign::Unsigned, &end),
            }
        };
        let are_disjoint = a.equals(b) | ends_before(a, b) | ends_before(b, a);
        let mut may_overlap = self.may_share_addresses(a, b) | self.may_share_addresses(b, a);
        if needs_gap {
            may_overlap = false.into();
        }
        self.excuse_if(!are_disjoint.clone(), Blocker::Addresses);
        self.behaviour.is_placed = self.behaviour.is_placed.clone() & (are_disjoint | may_overlap);
    }

    /// Whether one object may be where another is. An input cannot name a constant, or what a `noalias`
    /// argument points to, so an anonymous object stands in for those.
    fn may_share_addresses(&mut self, object: &Term, other: &Term) -> Term {
        let is_gone = self.of_callers_object(Meaning::IsDead, object);
        let is_constant = self.of_callers_object(Meaning::IsConstant, object);
        let objects = &self.behaviour.objects;
        let is_transient = objects.property(object, |it| it.is_transient.into(), |_| false.into());
        let is_read_only = |kind| matches!(kind, ObjectKind::Constant(_) | ObjectKind::Function(_));
        let is_no_alias = objects.has_kind(object, |kind| matches!(kind, ObjectKind::NoAlias(_)));
        is_gone
            | is_transient & objects.property(other, |it| it.is_transient.into(), |_| false.into())
            | is_constant & objects.has_kind(other, is_read_only)
            | is_no_alias & !objects.has_kind(other, ObjectKind::is_local)
    }
}
