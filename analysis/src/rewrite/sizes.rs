//! Which sizes an edit may write.
//!
//! A file with no `target datalayout` is analysed under a default layout, and compiled under that
//! of whatever machine it is given to. `{ i32, i64 }` has 12 bytes in the one and 16 in most
//! others, so no number that comes from such a type may go into the file.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    AttributeKind, AttributeValue, Body, Constant, ConstantKind, Detail, Entity, Instruction,
    ItemId, Module, Opcode, Type, TypeKind, Value,
};

/// A value is followed back through this many others. Past that it counts as resting on the layout.
const MOST_FOLLOWED: usize = 1000;

/// Whether every target gives the type the same size, and its members the same offsets.
pub fn is_fixed(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Integer(bits) | TypeKind::Byte(bits) => matches!(bits, 1 | 8 | 16 | 32 | 64),
        TypeKind::Float(kind) => kind.bits() <= 64,
        TypeKind::Array { element, .. } => is_fixed(*element),
        _ => false,
    }
}

fn has_unfixed_offset(constant: &Constant) -> bool {
    constant.descendants().any(|part| match &part.kind {
        ConstantKind::Expression(expression) => expression.element.is_some_and(|ty| !is_fixed(ty)),
        _ => false,
    })
}

fn steps_over_unfixed(instruction: &Instruction) -> bool {
    matches!(instruction.detail, Detail::GetElementPtr { element } if !is_fixed(element))
}

/// Whether the arithmetic that gives some values holds an offset from a default layout.
pub fn rest_on_default(
    module: &Module,
    body: &Body,
    values: impl IntoIterator<Item = Value>,
) -> bool {
    if module.states_layout() {
        return false;
    }
    let (mut pending, mut seen) = (values.into_iter().collect_vec(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        if seen.len() > MOST_FOLLOWED || body.constant(value).is_some_and(has_unfixed_offset) {
            return true;
        }
        let Some(instruction) = body.definition(value) else { continue };
        if steps_over_unfixed(instruction) {
            return true;
        }
        if instruction.opcode != Opcode::Load && !instruction.opcode.is_call() {
            pending.extend(instruction.operands.iter().map(|operand| operand.value));
        }
    }
    false
}

/// The functions whose pointer facts may rest on a default layout. Facts pass between definitions
/// that name each other, so one type makes all of those doubtful.
#[derive(Default)]
pub struct Doubtful {
    /// Offsets bear on `align` and on `dereferenceable`.
    pub offsets: FxHashSet<ItemId>,
    /// The sizes of objects and accesses bear only on `dereferenceable`.
    pub sizes: FxHashSet<ItemId>,
}

impl Doubtful {
    pub fn new(module: &Module) -> Doubtful {
        if module.states_layout() {
            return Doubtful::default();
        }
        let is_definition = |&item: &ItemId| {
            let entity = module.entity(item);
            entity.global().is_some() && entity.function().is_none_or(|it| it.body.is_some())
        };
        let mut neighbours: FxHashMap<ItemId, Vec<ItemId>> = FxHashMap::default();
        for item in module.items().filter(is_definition) {
            let references = module.lowered(item).references.iter();
            let named = references.filter_map(|it| Some(module.find(it.symbol)?.item));
            for other in named.filter(is_definition) {
                neighbours.entry(item).or_default().push(other);
                neighbours.entry(other).or_default().push(item);
            }
        }
        let spread = |is_source: fn(&Entity) -> bool| {
            let mut pending =
                module.items().filter(|&it| is_source(module.entity(it))).collect_vec();
            let mut reached = FxHashSet::default();
            while let Some(item) = pending.pop() {
                if reached.insert(item) {
                    pending.extend(neighbours.get(&item).into_iter().flatten());
                }
            }
            reached
        };
        Doubtful { offsets: spread(has_unfixed_offsets), sizes: spread(has_unfixed_sizes) }
    }
}

fn has_unfixed_offsets(entity: &Entity) -> bool {
    match entity {
        Entity::Variable(variable) => {
            variable.initializer.as_ref().is_some_and(|it| has_unfixed_offset(&it.value))
        }
        Entity::Alias(alias) => has_unfixed_offset(&alias.target.value),
        _ => entity.body().is_some_and(|body| {
            body.instructions.values().any(steps_over_unfixed)
                || body.constants.values().any(has_unfixed_offset)
        }),
    }
}

fn has_unfixed_sizes(entity: &Entity) -> bool {
    let Some(function) = entity.function() else {
        return entity.global().is_some_and(|global| !is_fixed(global.value_type));
    };
    let attributes = function.parameters.iter().flat_map(|parameter| &parameter.attributes);
    let passed = attributes.filter_map(|attribute| match attribute.kind {
        AttributeKind::Keyword(_, AttributeValue::Type(ty)) => Some(ty),
        _ => None,
    });
    let instructions = function.body.iter().flat_map(|body| body.instructions.values());
    let in_memory = instructions.filter_map(|instruction| match instruction.detail {
        Detail::Alloca { allocated, .. } => Some(allocated),
        _ => instruction.address().map(|(_, ty)| ty),
    });
    !passed.chain(in_memory).all(is_fixed)
}
