//! Derives the modules of an edited file from those before the edit, keeping all that still holds.
//!
//! An item keeps its IR unless its text or a type that it names changed. It keeps its stamp, and
//! with that whatever the layers above cached, unless it reads something that changed (`stamps`).

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::module::Slot;
use super::symbols::Symbols;
use super::{ItemId, Lowered, Module, stamps};
use crate::source::{Item, ItemKind, Revision, Source, Span, Symbol, Version};

/// How many edited runs of metadata are lowered at once, rather than when a query needs them.
const MOST_LOWERED_RUNS: usize = 4;

/// How the items of two versions of a module line up: all but a stretch in the middle are shared.
struct Difference<'a> {
    prefix: usize,
    removed: &'a [Arc<Item>],
    added: &'a [Arc<Item>],
}

impl<'a> Difference<'a> {
    fn new(old: &'a [Arc<Item>], new: &'a [Arc<Item>]) -> Difference<'a> {
        let same = |(a, b): &(&Arc<Item>, &Arc<Item>)| a.revision == b.revision;
        let prefix = old.iter().zip(new).take_while(same).count();
        let (old, new) = (&old[prefix..], &new[prefix..]);
        let suffix = old.iter().rev().zip(new.iter().rev()).take_while(same).count();
        Difference {
            prefix,
            removed: &old[..old.len() - suffix],
            added: &new[..new.len() - suffix],
        }
    }

    /// Where the changed items are in the old version and in the new, less those whose interface is
    /// in the other too.
    fn changed_interfaces(&self) -> [Range<usize>; 2] {
        let same =
            |(a, b): &(&Arc<Item>, &Arc<Item>)| (a.kind, a.interface) == (b.kind, b.interface);
        let prefix = self.removed.iter().zip(self.added).take_while(same).count();
        let (old, new) = (&self.removed[prefix..], &self.added[prefix..]);
        let suffix = old.iter().rev().zip(new.iter().rev()).take_while(same).count();
        let start = self.prefix + prefix;
        [start..start + old.len() - suffix, start..start + new.len() - suffix]
    }
}

impl Module {
    /// The modules of `source`, each with the index of the one in `previous` that it descends from.
    pub fn update_all(
        previous: &[Module],
        source: &Arc<Source>,
        chosen: Option<Version>,
    ) -> Vec<(Module, Option<usize>)> {
        let ranges: Vec<Range<usize>> = Module::ranges(source).collect();
        let header = |module: &Module| module.item(ItemId::new(0)).revision;
        let by_header: FxHashMap<Revision, usize> =
            previous.iter().enumerate().map(|(index, module)| (header(module), index)).collect();
        let same_count = ranges.len() == previous.len();
        let update = |(index, range): (usize, Range<usize>)| {
            let known = by_header.get(&source.items()[range.start].revision).copied();
            match known.or(same_count.then_some(index)) {
                Some(origin) => (previous[origin].update(source, range), Some(origin)),
                None => (Module::new(source, range, chosen), None),
            }
        };
        ranges.into_iter().enumerate().map(update).collect()
    }

    fn update(&self, source: &Arc<Source>, range: Range<usize>) -> Module {
        let items = &source.items()[range.clone()];
        let difference = Difference::new(&self.source.items()[self.range.clone()], items);
        let mut module = Module { source: source.clone(), range, ..self.clone() };
        if difference.removed.is_empty() && difference.added.is_empty() {
            return module;
        }
        module.slots = self.carry_slots(&difference).into();
        let edited = difference.removed.iter().chain(difference.added);
        let edited = edited.filter_map(|item| item.symbol()).collect();
        stamps::renew_block_users(Arc::make_mut(&mut module.slots), &edited);
        let [old, new] = difference.changed_interfaces();
        if !old.is_empty() || !new.is_empty() {
            module.follow_interfaces(self, old, new);
        }
        module
    }

    /// Takes in that the items `old` of `previous` have become the items `new`, which others may read.
    fn follow_interfaces(&mut self, previous: &Module, old: Range<usize>, new: Range<usize>) {
        let source = self.source.clone();
        let items = &source.items()[self.range.clone()];
        let old_items = &previous.source.items()[previous.range.clone()][old.clone()];
        let changed = || old_items.iter().chain(&items[new.clone()]);
        self.symbols = Arc::new(Symbols::new(items));
        self.interface = Revision::fresh();
        let changes_types =
            changed().any(|it| matches!(it.kind, ItemKind::Type | ItemKind::Target));
        if changes_types {
            self.environment = Arc::default();
        }
        if changed().any(|item| stamps::is_read_by_all(item.kind)) {
            stamps::renew_all(Arc::make_mut(&mut self.slots));
        } else {
            // Only its IR says which of a run's nodes name a changed one.
            self.runs_in(new.clone()).take(MOST_LOWERED_RUNS).for_each(|id| _ = self.lowered(id));
            let mut symbols = changed_nodes(previous.nodes_in(old), self.nodes_in(new.clone()));
            let others = changed().filter(|item| item.kind != ItemKind::Metadata);
            symbols.extend(others.filter_map(|item| item.symbol()));
            stamps::renew_readers(Arc::make_mut(&mut self.slots), items, symbols);
        }
        if changes_types {
            self.drop_stale_ir(previous);
        }
    }

    fn runs_in(&self, items: Range<usize>) -> impl Iterator<Item = ItemId> {
        items.map(ItemId::new).filter(|&id| self.item(id).kind == ItemKind::Metadata)
    }

    /// The text of each definition of each metadata node in some items.
    fn nodes_in(&self, items: Range<usize>) -> NodeTexts<'_> {
        let nodes = self.runs_in(items).flat_map(|id| {
            let run = self.item(id);
            let ends = run.definitions.iter().skip(1).map(|next| next.span.start);
            run.definitions.iter().zip(ends.chain([run.code_length])).map(move |(node, end)| {
                (node.symbol, self.snippet(id, Span { start: node.span.start, end }))
            })
        });
        nodes.into_group_map()
    }

    fn carry_slots(&self, difference: &Difference<'_>) -> Vec<Slot> {
        let (before, rest) = self.slots.split_at(difference.prefix);
        let after = &rest[difference.removed.len()..];
        let added = difference.added.iter().map(|_| Slot::fresh());
        before.iter().cloned().chain(added).chain(after.iter().cloned()).collect()
    }

    /// Forgets the IR that was lowered with a type or layout of `previous` that has changed.
    fn drop_stale_ir(&mut self, previous: &Module) {
        let (old_environment, new_environment) = (previous.environment(), self.environment());
        let same_layout = old_environment.layout_text == new_environment.layout_text;
        let is_current = |lowered: &Lowered| {
            lowered.references.iter().all(|reference| match reference.symbol {
                Symbol::Type(name) => {
                    old_environment.named_type(name) == new_environment.named_type(name)
                }
                _ => true,
            })
        };
        let kept_or_fresh = |(id, slot): (ItemId, &Slot)| {
            let is_type = self.item(id).kind == ItemKind::Type;
            let is_kept =
                !is_type && same_layout && slot.lowered.get().is_some_and(|it| is_current(it));
            if is_kept { slot.clone() } else { Slot::fresh() }
        };
        self.slots = self.items().zip(self.slots.iter()).map(kept_or_fresh).collect();
    }
}

type NodeTexts<'a> = HashMap<Symbol, Vec<Cow<'a, str>>>;

/// A run of metadata is one item, but only some of its nodes change.
fn changed_nodes(old: NodeTexts<'_>, new: NodeTexts<'_>) -> FxHashSet<Symbol> {
    let symbols = old.keys().chain(new.keys());
    symbols.filter(|symbol| old.get(symbol) != new.get(symbol)).copied().collect()
}
