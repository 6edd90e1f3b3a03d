//! What makes a module invalid: the checks of LLVM's parser and verifier, by family.
//!
//! Every error is collected. An item's findings are cached under its stamp, so a check may read
//! its own item, the interface of what that names, and named metadata, but never another
//! function's body.

mod agreement;
mod atomics;
mod attachments;
mod attributes;
mod blocks;
mod bundles;
mod calls;
mod casts;
mod constants;
mod context;
mod convergence;
mod debug;
mod dominance;
mod exceptions;
mod funclets;
mod function;
mod function_attributes;
mod globals;
mod indexing;
mod inline_asm;
mod instructions;
mod intrinsics;
mod items;
mod named_metadata;
mod names;
mod operands;
mod order;
mod parallel;
mod profiles;
mod rule;
mod scopes;
mod signatures;

mod tail_calls;
mod tbaa;
#[cfg(test)]
mod tests;
mod trusted;
mod tuples;
mod types;
mod use_lists;
mod versions;

use std::sync::OnceLock;

use rayon::prelude::*;

use self::context::Context;
use self::debug::reach::Reachability;
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Finding;
use crate::flow::{Flow, Ssa};
use crate::ir::{Body, ItemCache, ItemId, Module, Reference};
use crate::source::Symbol;

type ModuleCheck = fn(&Verified, &mut Vec<(ItemId, Finding)>);

/// The checks that run on every item.
const ITEM_CHECKS: &[fn(&mut Context<'_>)] =
    &[names::check_references, items::check, agreement::collect];

/// The checks of the whole module. They run after every edit, so they must be quick.
const MODULE_CHECKS: &[ModuleCheck] = &[
    names::check_missing,
    names::check_repeated,
    agreement::check,
    agreement::drop_repeats,
    order::check_module,
    versions::check_module,
];

/// A module with its flow facts and the verdict on each item, all computed on demand.
pub struct Verified {
    pub module: Module,
    flows: ItemCache<Flow>,
    reports: ItemCache<Report>,
    ssa: ItemCache<Option<Ssa>>,
    reachability: OnceLock<Reachability>,
}

#[derive(Default)]
struct Report {
    findings: Vec<Finding>,
    /// The first use of each module-level name that nothing defines.
    missing: Vec<Reference>,
    claims: Option<Box<agreement::Claims>>,
    /// The first thing that only LLVM 23 accepts.
    newer_syntax: Option<Box<Finding>>,
    /// Whether it rests on more than the stamp covers, so that no edit may keep it.
    is_fleeting: bool,
}

impl Verified {
    /// `previous` is the module's last version, whose results are kept where they still hold.
    pub fn new(module: Module, previous: Option<&Verified>) -> Verified {
        Verified {
            flows: previous.map_or(&ItemCache::default(), |old| &old.flows).carry_to(&module),
            reports: previous
                .map_or(&ItemCache::default(), |old| &old.reports)
                .carry_to(&module)
                .without(|report| report.is_fleeting),
            ssa: previous.map_or(&ItemCache::default(), |old| &old.ssa).carry_to(&module),
            reachability: OnceLock::new(),
            module,
        }
    }

    /// An item's body with its flow facts.
    pub fn flow(&self, id: ItemId) -> Option<(&Body, &Flow)> {
        let body = self.module.entity(id).body()?;
        Some((body, self.flows.get_or_compute(id, || Flow::new(body))))
    }

    fn report(&self, item: ItemId) -> &Report {
        self.reports.get_or_compute(item, || {
            let mut context = Context::new(self, item);
            ITEM_CHECKS.iter().for_each(|check| check(&mut context));
            context.finish()
        })
    }

    /// What is wrong with one item, apart from the module-level names that it misses.
    pub fn findings_of(&self, id: ItemId) -> impl Iterator<Item = &Finding> {
        self.module.lowered(id).findings.iter().chain(&self.report(id).findings)
    }

    /// Whether the item uses a module-level name that nothing defines. Outside a dump an attribute
    /// group does not count, because LLVM reads a missing one as empty.
    pub fn misses_names(&self, id: ItemId) -> bool {
        let is_group = |name: &Reference| matches!(name.symbol, Symbol::AttributeGroup(_));
        self.report(id).missing.iter().any(|name| self.module.is_dump() || !is_group(name))
    }

    /// Checks the items that were not yet checked, in parallel.
    pub fn check_all(&self, cancel: &Cancel) -> Result<(), Cancelled> {
        let unchecked: Vec<ItemId> =
            self.module.items().filter(|&id| self.reports.get(id).is_none()).collect();
        // Lowering everything first keeps threads from waiting on an item that another is parsing.
        unchecked
            .par_iter()
            .try_for_each(|&id| cancel.check().map(|()| _ = self.module.lowered(id)))?;
        unchecked.par_iter().try_for_each(|&id| cancel.check().map(|()| _ = self.report(id)))
    }

    /// Everything that is wrong with the module.
    pub fn findings(&self, cancel: &Cancel) -> Result<Vec<(ItemId, Finding)>, Cancelled> {
        self.check_all(cancel)?;
        let of_item = |id| self.findings_of(id).map(move |finding| (id, finding.clone()));
        let mut findings: Vec<_> = self.module.items().flat_map(of_item).collect();
        MODULE_CHECKS.iter().for_each(|check| check(self, &mut findings));
        Ok(findings)
    }
}
