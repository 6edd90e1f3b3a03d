//! What one file shows to the others that it is linked with.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::diagnostic::Code;
use crate::ide::{Snapshot, quiet};
use crate::ir::{
    ABI_ATTRIBUTES, Attr, Attribute, CallingConvention, Entity, Function, Intrinsic, ItemId,
    Linkage, Module, Qualifier, Type,
};
use crate::source::{ItemKind, Name};

#[derive(Default)]
pub struct LinkInterface {
    pub(super) globals: Vec<LinkedGlobal>,
    pub(super) layout: Option<StatedLayout>,
    /// Where an `allow` comment silences a mismatch.
    allowed: Vec<Range<usize>>,
}

pub(super) struct StatedLayout {
    pub text: Box<str>,
    pub range: Range<usize>,
}

pub(super) struct LinkedGlobal {
    pub name: Name,
    pub range: Range<usize>,
    pub strength: Strength,
    pub is_in_comdat: bool,
    pub shape: Shape,
}

/// The linker takes the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    Declared,
    /// Another definition may stand beside it: it is `weak`, `linkonce` or `common`.
    Weak,
    Strong,
}

pub(super) enum Shape {
    Function(Prototype),
    Variable(Storage),
    /// An alias or an ifunc that stands for a function.
    FunctionAlias(Type),
    /// Its type is not meant, so there is nothing to compare.
    Unknown,
}

pub(super) struct Prototype {
    pub ty: Type,
    pub convention: CallingConvention,
    pub result: Vec<AbiAttribute>,
    pub parameters: Vec<Vec<AbiAttribute>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct AbiAttribute {
    pub keyword: Attr,
    /// The size of its type, or the alignment that it asks for.
    pub bytes: Option<u64>,
}

pub(super) struct Storage {
    pub ty: Type,
    pub size: Option<u64>,
    pub address_space: u32,
    pub is_thread_local: bool,
}

impl Snapshot {
    /// It is empty for a pass log or a `split-file` test, which is not one module.
    pub fn link_interface(&self) -> LinkInterface {
        let [unit] = &*self.units else { return LinkInterface::default() };
        let module = unit.module();
        if module.is_dump() || !self.is_ir() {
            return LinkInterface::default();
        }
        let layout = module.items_of(ItemKind::Target).filter_map(|item| {
            let Entity::DataLayout(layout) = module.entity(item) else { return None };
            let range = layout.span.in_file(module.range_of(item).start);
            Some(StatedLayout { text: layout.value.clone(), range })
        });
        let only_named = named_but_not_called(module);
        let allowed = quiet::allowances(&self.source).into_iter();
        LinkInterface {
            globals: module
                .items()
                .filter_map(|it| linked_global(module, it, &only_named))
                .collect(),
            layout: layout.last().filter(|layout| !layout.text.is_empty()),
            allowed: allowed.filter(|it| it.0 == Code::LinkMismatch).map(|it| it.1).collect(),
        }
    }
}

impl LinkInterface {
    pub(super) fn allows(&self, offset: usize) -> bool {
        self.allowed.iter().any(|range| range.contains(&offset))
    }
}

impl LinkedGlobal {
    pub fn clashes_with(&self, other: &LinkedGlobal) -> bool {
        let are_strong = self.strength == Strength::Strong && other.strength == Strength::Strong;
        are_strong && !(self.is_in_comdat && other.is_in_comdat)
    }
}

fn holds_global(module: &Module, item: ItemId) -> bool {
    matches!(
        module.item(item).kind,
        ItemKind::Function | ItemKind::Declaration | ItemKind::Variable
    )
}

/// The globals that the module uses only for their address.
fn named_but_not_called(module: &Module) -> FxHashSet<Name> {
    let items = || module.items().filter(|&item| holds_global(module, item));
    let references = items().flat_map(|item| &module.lowered(item).references);
    let mut names: FxHashSet<Name> = references.filter_map(|it| it.symbol.as_global()).collect();
    for body in items().filter_map(|item| module.entity(item).body()) {
        for callee in body.instructions.values().filter_map(|it| body.callee(it)) {
            names.remove(&callee);
        }
    }
    names
}

fn linked_global(
    module: &Module,
    item: ItemId,
    only_named: &FxHashSet<Name>,
) -> Option<LinkedGlobal> {
    if !holds_global(module, item) {
        return None;
    }
    let entity = module.entity(item);
    let global = entity.global()?;
    let is_hidden = global.linkage.is_local() || matches!(global.name, Name::Number(_));
    if is_hidden
        || global.linkage == Linkage::Appending
        || Intrinsic::is_reserved(global.name.as_str())
    {
        return None;
    }
    let ty = global.value_type;
    let (is_defined, shape) = match entity {
        // clang writes `void ()` for a function whose parameters have incomplete types, as in a vtable.
        Entity::Function(function)
            if function.body.is_none()
                && ty == Type::function(Type::VOID, [], false)
                && only_named.contains(&global.name) =>
        {
            (false, Shape::Unknown)
        }
        Entity::Function(function) => {
            (function.body.is_some(), Shape::Function(prototype(module, function)))
        }
        // The linker gives a common symbol the largest of its sizes.
        Entity::Variable(_) if global.linkage == Linkage::Common => (true, Shape::Unknown),
        Entity::Variable(variable) => {
            let storage = Storage {
                ty,
                size: size(module, ty),
                address_space: global.address_space,
                is_thread_local: global.qualifier(Qualifier::ThreadLocal).is_some(),
            };
            (variable.initializer.is_some(), Shape::Variable(storage))
        }
        _ if ty.as_function().is_some() => (true, Shape::FunctionAlias(ty)),
        _ => (true, Shape::Unknown),
    };
    let strength = if !is_defined || global.linkage == Linkage::AvailableExternally {
        Strength::Declared
    } else if global.linkage == Linkage::External {
        Strength::Strong
    } else {
        Strength::Weak
    };
    let range = global.name_span.in_file(module.range_of(item).start);
    Some(LinkedGlobal {
        name: global.name,
        range,
        strength,
        is_in_comdat: global.comdat.is_some(),
        shape,
    })
}

fn size(module: &Module, ty: Type) -> Option<u64> {
    if !module.has_exact_layout() || !ty.is_known() || !ty.is_sized() {
        return None;
    }
    module.layout().size(ty)
}

fn prototype(module: &Module, function: &Function) -> Prototype {
    let abi_attributes = |written: &[Attribute]| {
        let set = module.attributes(written);
        let present = ABI_ATTRIBUTES.into_iter().filter(|&keyword| set.has(keyword));
        let measure = |keyword| match set.type_of(keyword) {
            Some(ty) => AbiAttribute { keyword, bytes: size(module, ty) },
            None => AbiAttribute { keyword, bytes: set.integer(keyword) },
        };
        present.map(measure).collect()
    };
    Prototype {
        ty: function.global.value_type,
        convention: function.convention,
        result: abi_attributes(&function.result_attributes),
        parameters: function.parameters.iter().map(|it| abi_attributes(&it.attributes)).collect(),
    }
}
