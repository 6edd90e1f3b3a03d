//! The call hierarchy: the direct calls into and out of a function.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::outline::entry;
use super::target::{Target, body_of};
use super::{OutlineEntry, Snapshot};
use crate::ir::{ItemId, Module};
use crate::source::{ItemKind, Name, Symbol};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Calls {
    /// The function at the other end.
    pub function: OutlineEntry,
    /// The callee's name in each call.
    pub sites: Vec<Range<usize>>,
}

impl Snapshot {
    /// The function that is named at `offset`, or else the one around it.
    pub fn callable(&self, offset: usize) -> Option<OutlineEntry> {
        let (module, item) = self.function_item(offset)?;
        entry(module, item)
    }

    pub fn callers(&self, offset: usize) -> Vec<Calls> {
        let Some((module, callee)) = self.function_item(offset) else { return Vec::new() };
        let symbol = module.item(callee).symbol();
        let from = |caller| {
            let to_callee = |(name, site)| (Some(Symbol::Global(name)) == symbol).then_some(site);
            let sites: Vec<_> = direct_calls(module, caller).filter_map(to_callee).collect();
            if sites.is_empty() {
                return None;
            }
            Some(Calls { function: entry(module, caller)?, sites })
        };
        module.par_items().filter_map(from).collect()
    }

    pub fn callees(&self, offset: usize) -> Vec<Calls> {
        let Some((module, caller)) = self.function_item(offset) else { return Vec::new() };
        let to = |(name, sites)| {
            let function = entry(module, module.find(Symbol::Global(name))?.item)?;
            Some(Calls { function, sites })
        };
        let by_callee = direct_calls(module, caller).into_group_map();
        by_callee.into_iter().filter_map(to).sorted_by_key(|calls| calls.sites[0].start).collect()
    }

    fn function_item(&self, offset: usize) -> Option<(&Module, ItemId)> {
        let (unit, around, _) = self.locate(offset)?;
        let module = unit.module();
        let named = self.cursor(offset).and_then(|cursor| match cursor.target {
            Target::Symbol(symbol) => Some(module.find(symbol)?.item),
            _ => None,
        });
        let is_function = |item: &ItemId| {
            matches!(module.item(*item).kind, ItemKind::Function | ItemKind::Declaration)
        };
        Some((module, named.into_iter().chain([around]).find(is_function)?))
    }
}

fn direct_calls(module: &Module, caller: ItemId) -> impl Iterator<Item = (Name, Range<usize>)> {
    let base = module.range_of(caller).start;
    body_of(module, caller).into_iter().flat_map(move |body| {
        body.instructions.values().filter_map(move |call| {
            Some((body.callee(call)?, call.operands.first()?.span.in_file(base)))
        })
    })
}
