//! An instruction without its operands, as an integer.
//!
//! Two instructions have the same `Shape` exactly when one copy can stand for both, given other
//! operands and fewer promises (flags, alignment, attributes and metadata).

use std::sync::atomic::{AtomicU32, Ordering};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::is_inherited;
use crate::ir::{
    Access, Attr, Attribute, AttributeKind, AttributeSet, Body, CallSite, CallingConvention,
    Constant, Detail, Flags, FloatPredicate, Function, Instruction, IntPredicate, Module, Opcode,
    Type, TypeKind, Value,
};
use crate::semantics::IntrinsicId;
use crate::source::Atom;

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
    Call(Type, CallingConvention),
    /// An attribute, with the operand that it is on. The result is 0, and `None` the function.
    Attribute(Option<usize>, AttributeKind),
}

/// The shapes of one module. They hold constants, so they go when its file is closed.
#[derive(Default)]
pub(super) struct Shapes {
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
#[derive(Clone, Copy, PartialEq, Eq)]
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
        *self
            .known
            .entry(traits.into())
            .or_insert_with(|| Shape(self.count.fetch_add(1, Ordering::Relaxed)))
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
        let fields = struct_indices(instruction);
        for (index, operand) in instruction.operands.iter().enumerate() {
            let is_fixed = match (instruction.opcode, &site) {
                (_, Some(site)) => is_fixed_in_call(body, site, index),
                (Opcode::Switch, _) => index > 0,
                (Opcode::ShuffleVector, _) => index == 2,
                _ => fields.contains(&index),
            };
            traits.push(match operand.value {
                Value::Constant(id) if is_fixed => Trait::Fixed(body.constants[id].clone()),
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
            _ => {}
        }
        if let Some(site) = site {
            add_call(&mut traits, module, &site);
        }
        self.intern(&traits)
    }
}

/// The operands of a `getelementptr` that pick a field.
fn struct_indices(instruction: &Instruction) -> SmallVec<[usize; 4]> {
    let mut indices = SmallVec::new();
    let Detail::GetElementPtr { element } = instruction.detail else { return indices };
    let mut ty = element;
    for index in 2..instruction.operands.len() {
        match ty.kind() {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => ty = *element,
            // Which type comes next depends on the field, so all later constants are fixed too.
            _ => {
                indices.extend(index..instruction.operands.len());
                break;
            }
        }
    }
    indices
}

fn is_fixed_in_call(body: &Body, site: &CallSite<'_>, operand: usize) -> bool {
    let Some(argument) = operand.checked_sub(1) else {
        return site.intrinsic.is_some()
            || body.constant(site.instruction.operand(0)).is_some() && leans_on_declaration(site);
    };
    site.argument_attributes(argument).has(Attr::ImmArg)
        || IntrinsicId::of(body, site.instruction) == Some(IntrinsicId::ThreadLocalAddress)
}

/// Whether only the callee's declaration says how to call it, or how an argument or the result is
/// passed. A call through a pointer would lose that.
fn leans_on_declaration(site: &CallSite<'_>) -> bool {
    let Some(callee) = site.callee else { return false };
    let is_missing = |declared: &[Attribute], written: &[Attribute]| {
        let by_value = AttributeSet::from(declared).passes_by_value();
        let mut needed = declared.iter().filter(|it| is_abi(&it.kind, by_value));
        needed.any(|needed| written.iter().all(|it| it.kind != needed.kind))
    };
    let shapes_call = |attribute: &Attribute| match attribute.kind {
        AttributeKind::Text { key, .. } => key.as_str().starts_with("aarch64_"),
        _ => attribute.keyword() == Some(Attr::NoCfCheck),
    };
    let mut arguments = callee.parameters.iter().zip(&site.call.argument_attributes);
    site.attributes().iter().any(shapes_call)
        || is_missing(&callee.result_attributes, &site.call.result_attributes)
        || arguments.any(|(parameter, written)| is_missing(&parameter.attributes, written))
}

fn is_abi(attribute: &AttributeKind, by_value: bool) -> bool {
    use Attr::*;
    match attribute {
        AttributeKind::Keyword(Align, _) => by_value,
        AttributeKind::Keyword(keyword, _) => matches!(
            keyword,
            AlignStack
                | ByRef
                | ByVal
                | ElementType
                | ImmArg
                | InReg
                | Nest
                | NoExt
                | SignExt
                | Sret
                | SwiftAsync
                | SwiftSelf
                | ZeroExt
        ),
        AttributeKind::Text { .. } | AttributeKind::Group(_) => true,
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
