//! What the attributes of the judged function and of its parameters promise.
//!
//! Those of an inlined callee are left alone: they are checked when that function is judged.

use super::encoder::{Encoder, Result};
use super::undef::has_undef;
use crate::ir::{Attr, AttributeValue, Captured, MemoryLocation, ModRef};
use crate::refine::behaviour::Violation;
use crate::refine::bytes::Byte;
use crate::refine::history::Change;
use crate::refine::objects::{Basis, ObjectKind, object_of};
use crate::refine::pair::Side;
use crate::refine::symbols::Meaning;
use crate::refine::verdict::Blocker;
use crate::semantics::{BinaryOp, BitVector, Boolean, Datum, Promises, Scalar, Sign, Term};

impl Encoder<'_, '_> {
    fn parameters(&self) -> std::ops::Range<usize> {
        0..self.arguments.len()
    }

    /// Whether the target has an attribute on a parameter that the source has not.
    fn is_new(&self, index: usize, attribute: Attr) -> bool {
        let [source, own] = [self.world.pair.source, self.subject()].map(|it| it.parameter(index));
        own.has(attribute) && own.get(attribute) != source.get(attribute)
    }

    /// The promises that are not modelled, and that the target must not make anew.
    pub fn weigh_new_attributes(&mut self) {
        let (source, own) = (self.world.pair.source, self.subject());
        let mut new = Vec::new();
        for attribute in [Attr::Speculatable, Attr::NoCreateUndefOrPoison, Attr::NoCallback] {
            if own.attributes().has(attribute) && !source.attributes().has(attribute) {
                new.push(attribute);
            }
        }
        for attribute in [Attr::NoAlias, Attr::Writable, Attr::DeadOnUnwind, Attr::Sret] {
            if self.parameters().any(|index| self.is_new(index, attribute)) {
                new.push(attribute);
            }
        }
        for attribute in new {
            self.perhaps_fault_if(true.into(), Blocker::Attribute(attribute));
        }
    }

    /// Where a condition holds, memory is read or written through a pointer.
    pub fn check_permission(&mut self, condition: Term, provenance: &Term, kind: ModRef) {
        let subject = self.subject();
        for index in self.parameters() {
            if !subject.parameter(index).memory().access().contains(kind) {
                let attribute = if kind == ModRef::READ { Attr::WriteOnly } else { Attr::ReadOnly };
                let is_through = condition.clone() & Basis::Parameter(index).is_that_of(provenance);
                self.fault_if(is_through, Violation::Attribute(attribute));
            }
        }
        let allowed = subject.attributes().memory();
        let forbids = |location| Term::from(!allowed.at(location).contains(kind));
        let forbids_arguments = forbids(MemoryLocation::ArgMem);
        let forbids_others = forbids(MemoryLocation::Other);
        if forbids_arguments.is_false() && forbids_others.is_false() {
            return;
        }
        let object = object_of(provenance);
        let objects = &self.behaviour.objects;
        let is_copy = objects.has_kind(&object, |it| matches!(it, ObjectKind::ByValue(_)));
        let is_exempt = |it: ObjectKind| it.is_local() || matches!(it, ObjectKind::Constant(_));
        let counts = condition.clone() & !objects.has_kind(&object, is_exempt);
        let is_argument = Basis::is_a_parameter(provenance);
        let is_unknown = Basis::Unknown.is_that_of(provenance);
        let is_forbidden = Term::select(&is_argument, &forbids_arguments, &forbids_others);
        // Any pointer of the caller's may be that of `errno`.
        let is_unclear =
            is_unknown | !is_argument & forbids_others.clone() & !forbids(MemoryLocation::ErrnoMem);
        let violation = Violation::Attribute(Attr::Memory);
        let is_always_forbidden = forbids_arguments.clone() & forbids_others.clone();
        self.fault_if(
            counts.clone() & Term::select(&is_unclear, &is_always_forbidden, &is_forbidden),
            violation,
        );
        let is_of_copy = condition & is_copy & forbids_arguments;
        if self.side == Side::Source {
            self.excuse_if(is_of_copy, Blocker::Attribute(Attr::Memory));
        }
        self.perhaps_fault_if(counts & is_unclear, Blocker::Attribute(Attr::Memory));
    }

    /// Where a condition holds, the function does what one of its attributes would forbid.
    pub fn check_attribute(&mut self, condition: Term, attribute: Attr) {
        if self.subject().attributes().has(attribute) {
            self.fault_if(condition, Violation::Attribute(attribute));
        }
    }

    /// Whether a pointer is based on one of the parameters for which a capture `is_forbidden`.
    fn uncapturable(&self, provenance: &Term, is_forbidden: impl Fn(usize) -> bool) -> Term {
        let forbidden = self.parameters().filter(|index| is_forbidden(*index));
        Term::any(forbidden.map(|index| Basis::Parameter(index).is_that_of(provenance)))
    }

    /// Where a condition holds, the outside keeps a pointer.
    pub fn capture_provenance(&mut self, condition: Term, provenance: &Term) {
        let subject = self.subject();
        let is_forbidden = |index| subject.parameter(index).captures().other.is_empty();
        let breaks = condition.clone() & self.uncapturable(provenance, is_forbidden);
        self.fault_if(breaks, Violation::Attribute(Attr::Captures));
        // What is done through the copy is not followed.
        let is_limited = |index| {
            let [source, own] = [self.world.pair.source, subject].map(|it| it.parameter(index));
            !own.captures().other.contains(source.captures().other)
                || !own.memory().access().contains(source.memory().access())
        };
        let may_break = condition & self.uncapturable(provenance, is_limited);
        self.perhaps_fault_if(may_break, Blocker::Attribute(Attr::Captures));
    }

    /// A pointer is compared, or becomes an integer. Only a promise that the target adds is held to.
    pub fn capture_address(&mut self, pointer: &Scalar<Term>, is_null_test: bool) {
        let needed = if is_null_test { Captured::ADDRESS_IS_NULL } else { Captured::ADDRESS };
        let pair = self.world.pair;
        let is_newly_forbidden = |index| {
            let [source, own] = [pair.source, pair.side(self.side)].map(|it| it.parameter(index));
            source.captures().other.contains(needed) && !own.captures().other.contains(needed)
        };
        let mut may_break = self.uncapturable(&pointer.object(), is_newly_forbidden);
        if is_null_test {
            // A test whose outcome is fixed gives nothing away.
            may_break = may_break & pointer.bits.is(0);
        }
        self.perhaps_fault_if(may_break, Blocker::Attribute(Attr::Captures));
    }

    /// What is left of a value that the running function returns.
    pub fn returned(&mut self, result: Option<Datum<Term>>) -> Result<Option<Datum<Term>>> {
        let running = self.frame.subject;
        if running.attributes().has(Attr::NoReturn) {
            self.fault_if(true.into(), Violation::Attribute(Attr::NoReturn));
        }
        let promises = Promises::of_attributes(&running.result());
        let result = result.map(|it| self.promised(&it, running.function.result, &promises));
        if self.stack.len() > 1 {
            return Ok(result);
        }
        self.check_initializes();
        self.drop_dead_arguments();
        let Some(result) = result else { return Ok(None) };
        let Datum::Scalar(scalar) = &result else { return Ok(Some(result)) };
        self.check_returned_argument(scalar);
        if !running.function.result.is_pointer() {
            return Ok(Some(result));
        }
        let Some(provenance) = scalar.provenance.clone() else { return Ok(Some(result)) };
        let object = object_of(&provenance);
        if promises.dereferenceable > 0 {
            let is_gone = self.behaviour.objects.has_kind(&object, ObjectKind::is_on_stack);
            self.fault_if(is_gone, Violation::Attribute(Attr::Dereferenceable));
        }
        if running.result().has(Attr::NoAlias)
            && !self.world.pair.source.result().has(Attr::NoAlias)
        {
            let is_new = self.behaviour.objects.has_kind(&object, ObjectKind::is_local);
            let is_shared = !is_new & !scalar.bits.is(0) & !scalar.poison.clone();
            self.perhaps_fault_if(is_shared, Blocker::Attribute(Attr::NoAlias));
        }
        let is_forbidden = |index| running.parameter(index).captures().result.is_empty();
        Ok(Some(result.poisoned_if(&self.uncapturable(&provenance, is_forbidden))))
    }

    fn check_returned_argument(&mut self, result: &Scalar<Term>) {
        let index =
            self.parameters().find(|&index| self.subject().parameter(index).has(Attr::Returned));
        let Some(Some(argument)) = index.map(|index| self.arguments[index].clone()) else { return };
        if argument.bits.width() != result.bits.width() || has_undef(&result.clone().into()) {
            return;
        }
        let differs =
            !argument.poison & !result.poison.clone() & !argument.bits.equals(&result.bits);
        self.fault_if(differs, Violation::Attribute(Attr::Returned));
    }

    /// What has been written through a `dead_on_return` argument becomes poison.
    fn drop_dead_arguments(&mut self) {
        for index in self.parameters() {
            match self.subject().parameter(index).get(Attr::DeadOnReturn) {
                Some(AttributeValue::None) => {}
                Some(_) => {
                    self.perhaps_fault_if(true.into(), Blocker::Attribute(Attr::DeadOnReturn))
                }
                None => continue,
            }
            let writes = self.accesses.iter().filter(|access| access.kind == ModRef::WRITE);
            let fill = |it: &super::encoder::Access<'_>| {
                let counts =
                    it.reached.clone() & Basis::Parameter(index).is_that_of(&it.provenance);
                let length = Term::select(&counts, &it.size, &self.world.address(0));
                Change::Fill { to: it.address.clone(), length, byte: Byte::poison() }
            };
            let fills: Vec<Change> = writes.map(fill).collect();
            for fill in fills {
                self.change(fill);
            }
        }
    }

    /// Each byte that `initializes` names must be written before it is read, and before the return.
    fn check_initializes(&mut self) {
        for index in self.parameters() {
            if !self.is_new(index, Attr::Initializes) {
                continue;
            }
            let (Some(AttributeValue::Ranges(ranges)), Some(argument)) =
                (self.subject().parameter(index).get(Attr::Initializes), &self.arguments[index])
            else {
                continue;
            };
            let offset =
                self.world.symbols.bits(Meaning::InitializedByte(index), self.world.width, &[]);
            let byte = self.as_address(&argument.bits).binary(BinaryOp::Add, &offset);
            let is_in = |start: &Term, size: &Term, it: &Term| {
                it.binary(BinaryOp::Sub, start).is_less(Sign::Unsigned, size)
            };
            let is_named = Term::any(ranges.iter().map(|&(start, end)| {
                let size = self.world.address(end.wrapping_sub(start) as u64);
                is_in(&self.world.address(start as u64), &size, &offset)
            }));
            let (mut is_written, mut is_read_first) = (Term::from(false), Term::from(false));
            for access in &self.accesses {
                let touches = access.reached.clone()
                    & Basis::Parameter(index).is_that_of(&access.provenance)
                    & is_in(&access.address.bits, &access.size, &byte);
                if access.kind == ModRef::WRITE {
                    is_written = is_written | touches;
                } else {
                    is_read_first = is_read_first | touches & !is_written.clone();
                }
            }
            let is_broken = is_named & (is_read_first | !is_written);
            self.perhaps_fault_if(is_broken, Blocker::Attribute(Attr::Initializes));
        }
    }
}
