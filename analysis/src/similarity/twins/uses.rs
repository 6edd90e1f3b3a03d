//! Which uses of a function may name an equal one instead, and whether it is needed after that.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Attr, Entity, ItemId, Linkage, Module, Qualifier};
use crate::similarity::sequence::Host;
use crate::source::{Name, Span};

#[derive(Clone)]
pub struct Twin<'a> {
    pub host: Host<'a>,
    pub address: Address,
    /// The uses of its name that may name an equal function instead.
    pub uses: Vec<(ItemId, Span)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Address {
    /// Something may compare it or link against it, so the function stays, as a thunk.
    Matters,
    /// Once `uses` name another function, nothing needs this one.
    Unneeded,
}

/// How some functions are used.
pub(super) struct Uses(FxHashMap<Name, UsesOfOne>);

#[derive(Default)]
struct UsesOfOne {
    calls: Vec<(ItemId, Span)>,
    /// As a value in a body or in a variable's initializer.
    addresses: Vec<(ItemId, Span)>,
    /// Whether an alias, metadata or a list such as `@llvm.used` names it.
    is_pinned: bool,
    /// Whether its comdat has another member, or is named after something else.
    shares_comdat: bool,
}

impl Uses {
    pub(super) fn new(module: &Module, names: FxHashSet<Name>) -> Uses {
        let mut uses: FxHashMap<Name, UsesOfOne> =
            names.iter().map(|&name| (name, UsesOfOne::default())).collect();
        for item in module.items() {
            let entity = module.entity(item);
            let calls = entity.body().into_iter().flat_map(|body| body.instructions.values());
            let callees: FxHashSet<Span> =
                calls.filter(|it| it.opcode.is_call()).map(|it| it.operands[0].span).collect();
            let holds_values = match entity {
                Entity::Function(_) => true,
                Entity::Variable(variable) => !variable.global.name.as_str().starts_with("llvm."),
                _ => false,
            };
            for reference in &module.lowered(item).references {
                let Some(of_one) =
                    reference.symbol.as_global().and_then(|name| uses.get_mut(&name))
                else {
                    continue;
                };
                if callees.contains(&reference.span) {
                    of_one.calls.push((item, reference.span));
                } else if holds_values {
                    of_one.addresses.push((item, reference.span));
                } else {
                    of_one.is_pinned = true;
                }
            }
            let Some(global) = entity.global() else { continue };
            if let Some(comdat) = global.comdat.map(|it| it.value).filter(|&it| it != global.name) {
                for name in [comdat, global.name] {
                    uses.entry(name).and_modify(|of_one| of_one.shares_comdat = true);
                }
            }
        }
        Uses(uses)
    }

    pub(super) fn twin<'a>(&self, host: Host<'a>) -> Twin<'a> {
        let (global, uses) = (&host.function.global, &self.0[&host.function.global.name]);
        if host.module.is_interposable(global)
            || host.module.attributes(&host.function.attributes).has(Attr::NoBuiltin)
        {
            return Twin { host, address: Address::Matters, uses: Vec::new() };
        }
        let is_discardable = global.linkage.is_local() || global.linkage == Linkage::LinkonceOdr;
        let has_only_debug_info = global.attachments.iter().all(|it| it.kind.as_str() == "dbg");
        let is_anonymous = uses.addresses.is_empty()
            || global.qualifier(Qualifier::UnnamedAddr).is_some() && has_only_debug_info;
        let is_exported = global.qualifier(Qualifier::Dllexport).is_some()
            || host.module.attributes(&host.function.attributes).text("wasm-export-name").is_some();
        if is_discardable
            && is_anonymous
            && !is_exported
            && !uses.is_pinned
            && !uses.shares_comdat
            && matches!(global.name, Name::Text(_))
        {
            return Twin {
                host,
                address: Address::Unneeded,
                uses: [&uses.calls[..], &uses.addresses].concat(),
            };
        }
        Twin { host, address: Address::Matters, uses: uses.calls.clone() }
    }
}
