//! An instruction without its operands, as an integer.
//!
//! Two instructions have the same `Shape` exactly when one copy can stand for both, given other
//! operands and fewer promises (flags, alignment, attributes and metadata).

use std::sync::atomic::{AtomicU32, Ordering};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::inheritance::is_inherited;
use super::literals::{is_abi, must_stay};
use crate::ir::{
    Access, Attr, AttributeKind, AttributeSet, Body, CallSite, CallingConvention, Constant, Detail,
    Flags, FloatPredicate, Function, Instruction, IntPredicate, Module, Opcode, Type, Value,
};
use crate::source::Atom;
use crate::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape(u32);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Trait {
    /// The `Shape` of the host.
    Host(Shape),
    Section(Atom),
    Operation(Opcode, Flags, Type),
    Operand(Type),
    Fixed(Constant),
    Text(Box<str>),
    Labels(usize),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Access(Access),
    Element(Type),
    Index(u32),
    Slot(Type, Option<u64>),
    Clauses(bool, Box<[bool]>),
    Call(Type, CallingConvention),
    /// An attribute, with the operand that it is on. The result is 0, and `None` the function.
    Attribute(Option<usize>, AttributeKind),
}

/// The shapes that the versions of one module have had. They go with the last of those.
#[derive(Default)]
pub struct Shapes {
    known: DashMap<Box<[Trait]>, Shape, FxBuildHasher>,
    count: AtomicU32,
}

/// The flags that change what an instruction does, rather than promise something.
const BINDING_FLAGS: Flags = Flags::ATOMIC
    .union(Flags::WEAK)
    .union(Flags::VOLATILE)
    .union(Flags::NOTAIL)
    .union(Flags::ELEMENTWISE);

/// How the operands of two instructions of one shape are paired.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Order {
    AsWritten,
    /// A comparison whose predicate is the mirror image of the shape's.
    Swapped,
    Either,
}

impl Order {
    pub fn of(instruction: &Instruction) -> Order {
        let against_mirror = match instruction.detail {
            Detail::ICmp(predicate) => predicate.cmp(&predicate.swapped()),
            Detail::FCmp(predicate) => predicate.cmp(&predicate.swapped()),
            _ if instruction.opcode.is_commutative() => return Order::Either,
            _ => return Order::AsWritten,
        };
        match against_mirror {
            std::cmp::Ordering::Less => Order::AsWritten,
            std::cmp::Ordering::Equal => Order::Either,
            std::cmp::Ordering::Greater => Order::Swapped,
        }
    }
}

type Traits = SmallVec<[Trait; 8]>;

impl Shapes {
    fn intern(&self, traits: &[Trait]) -> Shape {
        if let Some(known) = self.known.get(traits) {
            return *known;
        }
        let next = || Shape(self.count.fetch_add(1, Ordering::Relaxed));
        *self.known.entry(traits.into()).or_insert_with(next)
    }

    /// What functions must agree on to share code.
    pub(super) fn of_host(&self, module: &Module, function: &Function) -> Shape {
        let mut traits = Traits::new();
        traits.extend(function.global.section.map(|section| Trait::Section(section.value)));
        add_attributes(&mut traits, None, &module.attributes(&function.attributes), is_inherited);
        self.intern(&traits)
    }

    pub(super) fn of(
        &self,
        host: Shape,
        target: Target,
        module: &Module,
        body: &Body,
        instruction: &Instruction,
    ) -> Shape {
        let mut traits = Traits::new();
        traits.extend([
            Trait::Host(host),
            Trait::Operation(instruction.opcode, instruction.flags & BINDING_FLAGS, instruction.ty),
            Trait::Labels(instruction.labels.len()),
        ]);
        let site = module.call_site(body, instruction);
        for (index, operand) in instruction.operands.iter().enumerate() {
            traits.push(match operand.value {
                Value::Constant(id) if must_stay(target, module, body, instruction, index) => {
                    Trait::Fixed(body.constants[id].clone())
                }
                Value::Metadata(index) => {
                    Trait::Text(body.metadata[index as usize].as_str().unwrap_or_default().into())
                }
                _ => Trait::Operand(operand.ty),
            });
        }
        match &instruction.detail {
            Detail::ICmp(it) => traits.push(Trait::ICmp(it.swapped().min(*it))),
            Detail::FCmp(it) => traits.push(Trait::FCmp(it.swapped().min(*it))),
            // An atomic access that is less aligned becomes a library call.
            Detail::Access(access) if access.ordering.is_some() => {
                traits.push(Trait::Access(*access))
            }
            Detail::Access(access) => {
                let align_log2 = access.align_log2.map(|_| 0);
                traits.push(Trait::Access(Access { align_log2, ..*access }))
            }
            Detail::GetElementPtr { element } => traits.push(Trait::Element(*element)),
            Detail::Indices(indices) => traits.extend(indices.iter().copied().map(Trait::Index)),
            Detail::Alloca { allocated, align } => traits.push(Trait::Slot(*allocated, *align)),
            Detail::LandingPad { cleanup, filters } => {
                traits.push(Trait::Clauses(*cleanup, filters.clone()))
            }
            Detail::None | Detail::Call(_) | Detail::CatchSwitch { .. } => {}
        }
        if let Some(site) = site {
            add_call(&mut traits, module, &site);
        }
        self.intern(&traits)
    }
}

/// Whether a call's function attribute asks for something, so that it cannot be dropped.
fn is_binding(attribute: &AttributeKind) -> bool {
    use Attr::*;
    match attribute {
        AttributeKind::Keyword(keyword, _) => {
            matches!(
                keyword,
                AlwaysInline | NoBuiltin | NoCfCheck | NoDuplicate | NoInline | StrictFp
            )
        }
        AttributeKind::Text { .. } => true,
        AttributeKind::Group(_) => false,
    }
}

fn add_call(traits: &mut Traits, module: &Module, site: &CallSite<'_>) {
    let call = site.call;
    traits.push(Trait::Call(call.ty, call.convention));
    add_attributes(traits, None, &module.attributes(&call.attributes), is_binding);
    let lists = std::iter::once(&call.result_attributes).chain(&call.argument_attributes);
    for (index, list) in lists.enumerate() {
        let set = AttributeSet::from(&**list);
        let by_value =
            index.checked_sub(1).is_some_and(|it| site.argument_attributes(it).passes_by_value());
        add_attributes(traits, Some(index), &set, |attribute| is_abi(attribute, by_value));
    }
}

/// Adds the attributes that matter, in an order that does not depend on how they are written.
fn add_attributes(
    traits: &mut Traits,
    operand: Option<usize>,
    set: &AttributeSet<'_>,
    matters: impl Fn(&AttributeKind) -> bool,
) {
    let mut kinds: SmallVec<[&AttributeKind; 8]> =
        set.iter().map(|attribute| &attribute.kind).filter(|kind| matters(kind)).collect();
    kinds.sort_by_key(|kind| match kind {
        AttributeKind::Keyword(keyword, _) => (Some(*keyword), ""),
        AttributeKind::Text { key, .. } => (None, key.as_str()),
        AttributeKind::Group(_) => (None, ""),
    });
    traits.extend(kinds.into_iter().map(|kind| Trait::Attribute(operand, kind.clone())));
}
