//! The query, and what it knows of objects.

use std::cell::RefCell;

use itertools::iproduct;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::scopes::Scopes;
use super::tbaa::have_unrelated_types;
use crate::domains::Object;
use crate::flow::SsaFunction;
use crate::ir::{Attr, Detail, InstId, Opcode, Value};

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
    function: SsaFunction<'a>,
    escapes: &'a dyn Escapes,
    /// The answers of `escapes` so far.
    escaped: RefCell<FxHashMap<Value, bool>>,
    scopes: Scopes<'a>,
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
            || self.scopes.keep_apart(a.id, b.id)
    }

    fn reads_constant(&self, location: &Location) -> bool {
        let Some(Object::Global(name)) = location.only_object() else { return false };
        !location.writes && self.function.module.variable(name).is_some_and(|it| it.is_constant)
    }

    fn have_distinct_objects(&self, a: &Location, b: &Location) -> bool {
        if a.objects.is_empty() || b.objects.is_empty() {
            return false;
        }
        iproduct!(&a.objects, &b.objects)
            .all(|(&a, &b)| a != b && (self.excludes(a, b) || self.excludes(b, a)))
    }

    /// Whether a pointer to `other` cannot be one to `object`. The two are not equal.
    fn excludes(&self, object: Object, other: Object) -> bool {
        if let (Object::Global(_), Object::Global(_)) = (object, other) {
            return true;
        }
        let Some(own) = self.identified_local(object) else { return false };
        let Object::Unknown(pointer) = other else { return true };
        let is_loaded =
            self.function.body.definition(pointer).is_some_and(|it| it.opcode == Opcode::Load);
        is_loaded && !self.may_escape(own)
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
