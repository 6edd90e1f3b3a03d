//! The query, and what it knows of objects.

use std::cell::RefCell;

use itertools::iproduct;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::scopes::Scopes;
use super::tbaa::have_unrelated_types;
use crate::domains::Object;
use crate::flow::SsaFunction;
use crate::ir::{Attr, Detail, InstId, Opcode, Operand, Value};

/// Through how many calls a returned pointer is followed back to their arguments.
const MOST_CALLS: usize = 2;

/// Some memory that an instruction reads or writes.
pub struct Location {
    pub id: InstId,
    pub writes: bool,
    /// `None` for a call that may touch anything.
    pub pointer: Option<Value>,
    /// In bytes from the pointer on. Without it, the access may lie anywhere in the objects.
    pub size: Option<u64>,
    pub objects: SmallVec<[Object; 2]>,
}

impl Location {
    pub fn new(
        function: SsaFunction<'_>,
        id: InstId,
        writes: bool,
        pointer: Option<Value>,
        size: Option<u64>,
    ) -> Location {
        let objects = pointer.map(|pointer| function.objects(pointer)).unwrap_or_default();
        Location { id, writes, pointer, size, objects }
    }

    pub fn only_object(&self) -> Option<Object> {
        match *self.objects {
            [only] => Some(only),
            _ => None,
        }
    }
}

/// What is known of the uses of pointers, callees included.
pub trait Escapes {
    /// Whether a copy of the pointer may be in memory, with the right to access its object.
    fn may_escape(&self, pointer: Value) -> bool;
}

pub struct AliasAnalysis<'a> {
    pub(super) function: SsaFunction<'a>,
    escapes: &'a dyn Escapes,
    /// The answers of `escapes` so far.
    escaped: RefCell<FxHashMap<Value, bool>>,
    pub(super) scopes: Scopes<'a>,
}

impl<'a> AliasAnalysis<'a> {
    /// `between` holds all the instructions that may run between two accesses that are asked about.
    pub fn new(function: SsaFunction<'a>, escapes: &'a dyn Escapes, between: &[InstId]) -> Self {
        AliasAnalysis {
            function,
            escapes,
            escaped: RefCell::default(),
            scopes: Scopes::new(function, between),
        }
    }

    /// Whether neither access can ever write a byte that the other touches.
    pub fn no_alias(&self, a: &Location, b: &Location) -> bool {
        // A union may be read as another type than it was written, if both go through the union.
        let types_differ = || {
            a.objects != b.objects
                && have_unrelated_types(
                    self.function.module,
                    &self.function.body[a.id],
                    &self.function.body[b.id],
                )
        };
        self.have_distinct_objects(a, b)
            || self.reads_constant(a)
            || self.reads_constant(b)
            || types_differ()
            || self.scopes.no_alias(a.id, b.id)
    }

    fn reads_constant(&self, location: &Location) -> bool {
        let Some(Object::Global(name)) = location.only_object() else { return false };
        !location.writes && self.function.module.variable(name).is_some_and(|it| it.is_constant)
    }

    pub(super) fn have_distinct_objects(&self, a: &Location, b: &Location) -> bool {
        self.are_distinct(&a.objects, &b.objects)
            || self.is_too_large(a, b)
            || self.is_too_large(b, a)
    }

    pub(super) fn are_distinct(&self, a: &[Object], b: &[Object]) -> bool {
        let differ = |(&a, &b)| {
            a != b && (self.excludes(a, b, MOST_CALLS) || self.excludes(b, a, MOST_CALLS))
        };
        !a.is_empty() && !b.is_empty() && iproduct!(a, b).all(differ)
    }

    /// Whether an access lies in another object than `other` does, because that one is too small.
    fn is_too_large(&self, access: &Location, other: &Location) -> bool {
        let (Some(size), Some(object)) = (access.size, other.only_object()) else { return false };
        let Some(available) = self.function.object_size(object) else { return false };
        // An optimiser may widen a load up to the alignment of its object.
        let align = match object {
            Object::Alloca(id) => match self.function.body[id].detail {
                Detail::Alloca { align, .. } => align,
                _ => None,
            },
            Object::Global(name) => {
                self.function.module.global(name).and_then(|it| Some(it.align?.value))
            }
            _ => None,
        };
        let is_larger = |size: u64| {
            available.checked_next_multiple_of(align.unwrap_or(1)).is_some_and(|it| size > it)
        };
        !access.objects.contains(&object)
            && (is_larger(size) || is_larger(self.promised_size(access)))
    }

    /// The bytes that the attributes of an argument say its object has.
    fn promised_size(&self, access: &Location) -> u64 {
        let Some(Object::Argument(id)) = access.only_object() else { return 0 };
        let attributes = self.function.parameter_attributes(id.as_u32() as usize);
        attributes.integer(Attr::Dereferenceable).unwrap_or(0)
    }

    /// Whether a pointer to `other` cannot be one to `object`. The two are not equal.
    fn excludes(&self, object: Object, other: Object, calls: usize) -> bool {
        if let (Object::Global(_), Object::Global(_)) = (object, other) {
            return true;
        }
        let Some(own) = self.identified_local(object) else { return false };
        let Object::Unknown(pointer) = other else { return true };
        let Some(definition) = self.function.body.definition(pointer) else {
            return self.function.body.constant(pointer).is_some() && !self.may_escape(own);
        };
        // A call may return what it is passed, and whatever has escaped.
        let is_not_passed = |argument: &Operand| {
            let differs =
                |&passed: &Object| passed != object && self.excludes(object, passed, calls - 1);
            !argument.ty.scalar().is_pointer()
                || calls > 0 && self.function.objects(argument.value).iter().all(differs)
        };
        let needs_escape = match definition.opcode {
            Opcode::Load | Opcode::IntToPtr => true,
            Opcode::Call | Opcode::Invoke => {
                definition.call().is_some_and(|call| call.intrinsic.is_none())
                    && definition.arguments().iter().all(is_not_passed)
            }
            _ => false,
        };
        needs_escape && !self.may_escape(own)
    }

    /// Whether only this function's own pointers lead to a location.
    pub(super) fn is_private(&self, location: &Location) -> bool {
        let is_private = |&object: &Object| {
            self.identified_local(object).is_some_and(|own| !self.may_escape(own))
        };
        !location.objects.is_empty() && location.objects.iter().all(is_private)
    }

    /// The pointer to an object that, when the function starts, nothing else points to.
    fn identified_local(&self, object: Object) -> Option<Value> {
        match object {
            Object::Alloca(id) | Object::Allocation(id) => Some(id.into()),
            Object::Argument(id) => {
                let attributes = self.function.parameter_attributes(id.as_u32() as usize);
                (attributes.has(Attr::NoAlias) || attributes.has(Attr::ByVal)).then_some(id.into())
            }
            Object::Global(_) | Object::Null | Object::Undefined | Object::Unknown(_) => None,
        }
    }

    fn may_escape(&self, pointer: Value) -> bool {
        *self
            .escaped
            .borrow_mut()
            .entry(pointer)
            .or_insert_with(|| self.escapes.may_escape(pointer))
    }
}

/// The bytes of an `alloca` of one element.
pub fn allocated_size(function: SsaFunction<'_>, alloca: InstId) -> Option<u64> {
    let Detail::Alloca { allocated, .. } = function.body[alloca].detail else { return None };
    if !function.body[alloca].operands.is_empty() {
        return None;
    }
    function.module.layout().size(allocated)
}
