//! Derives the modules of an edited file from those before the edit, keeping all that still holds.
//!
//! An item keeps its IR unless its text or a type that it names changed. It keeps its stamp, and
//! with that whatever the layers above cached, unless the interface of something it names changed.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::module::Slot;
use super::symbols::Symbols;
use super::{ItemId, Lowered, Module};
use crate::source::{Item, ItemKind, Revision, Source, Symbol, Version};

/// Globals can name each other in chains. Past this length, everything is looked at again.
const LONGEST_CHAIN: usize = 4;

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

    /// The changed items of both versions, less those whose interface is in the other too.
    fn changed_interfaces(&self) -> Vec<&'a Item> {
        let same =
            |(a, b): &(&Arc<Item>, &Arc<Item>)| (a.kind, a.interface) == (b.kind, b.interface);
        let prefix = self.removed.iter().zip(self.added).take_while(same).count();
        let (old, new) = (&self.removed[prefix..], &self.added[prefix..]);
        let suffix = old.iter().rev().zip(new.iter().rev()).take_while(same).count();
        old[..old.len() - suffix]
            .iter()
            .chain(&new[..new.len() - suffix])
            .map(|item| &**item)
            .collect()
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
        let mut slots = self.carry_slots(&difference);
        let changed = difference.changed_interfaces();
        if !changed.is_empty() {
            module.symbols = Arc::new(Symbols::new(items));
            module.interface = Revision::fresh();
        }
        if changed.iter().any(|item| matches!(item.kind, ItemKind::Type | ItemKind::Target)) {
            module.environment = Arc::default();
            module.slots = slots.clone().into();
            self.drop_stale_ir(&module, &mut slots);
        }
        restamp(&mut slots, items, &difference, &changed);
        module.slots = slots.into();
        module
    }

    fn carry_slots(&self, difference: &Difference<'_>) -> Vec<Slot> {
        let (before, rest) = self.slots.split_at(difference.prefix);
        let after = &rest[difference.removed.len()..];
        let added = difference.added.iter().map(|_| Slot::fresh());
        before.iter().cloned().chain(added).chain(after.iter().cloned()).collect()
    }

    /// Forgets the IR that was lowered with a type or layout that `new` no longer has.
    fn drop_stale_ir(&self, new: &Module, slots: &mut [Slot]) {
        let (old_environment, new_environment) = (self.environment(), new.environment());
        let same_layout = old_environment.layout_text == new_environment.layout_text;
        let is_current = |lowered: &Lowered| {
            lowered.references.iter().all(|reference| match reference.symbol {
                Symbol::Type(name) => {
                    old_environment.named_type(name) == new_environment.named_type(name)
                }
                _ => true,
            })
        };
        for (id, slot) in new.items().zip(slots) {
            let is_type = new.item(id).kind == ItemKind::Type;
            if is_type || !same_layout || !slot.lowered.get().is_some_and(|it| is_current(it)) {
                slot.lowered = Arc::default();
            }
        }
    }
}

/// Gives a new stamp to each item that may read something that changed.
fn restamp(
    slots: &mut [Slot],
    items: &[Arc<Item>],
    difference: &Difference<'_>,
    changed: &[&Item],
) {
    let edited: FxHashSet<Symbol> = difference
        .removed
        .iter()
        .chain(difference.added)
        .filter_map(|item| item.symbol())
        .collect();
    for slot in slots.iter_mut() {
        let owners = slot.lowered.get().map_or(&[][..], |lowered| &lowered.block_owners);
        if owners.iter().any(|owner| edited.contains(&Symbol::Global(*owner))) {
            slot.stamp = Revision::fresh();
        }
    }

    // Metadata, attribute groups and types are reached through other items, so anything may read them.
    let is_named_directly = |item: &&Item| {
        use ItemKind::*;
        matches!(item.kind, Function | Declaration | Variable | Comdat | LooseBlocks | Other)
    };
    let mut symbols: FxHashSet<Symbol> = changed.iter().filter_map(|item| item.symbol()).collect();
    if changed.iter().all(is_named_directly) {
        let mut seen = symbols.clone();
        for _ in 0..LONGEST_CHAIN {
            if symbols.is_empty() {
                return;
            }
            let mut reached = FxHashSet::default();
            for (slot, item) in slots.iter_mut().zip(items) {
                let names_one = |lowered: &Lowered| {
                    lowered.references.iter().any(|used| symbols.contains(&used.symbol))
                };
                if slot.lowered.get().is_none_or(|it| names_one(it)) {
                    slot.stamp = Revision::fresh();
                    reached.extend(
                        item.symbol().filter(|symbol| {
                            item.kind == ItemKind::Variable && seen.insert(*symbol)
                        }),
                    );
                }
            }
            symbols = reached;
        }
    }
    slots.iter_mut().for_each(|slot| slot.stamp = Revision::fresh());
}

/// One lazily computed result for each item of a module, kept for as long as the item's stamp.
pub struct ItemCache<T> {
    /// They hold the stamps.
    slots: Arc<[Slot]>,
    /// Made on first use. Nothing is ever asked of most dumps of a log.
    entries: OnceLock<Box<[Arc<OnceLock<T>>]>>,
}

impl<T> Default for ItemCache<T> {
    fn default() -> Self {
        ItemCache { slots: Arc::default(), entries: OnceLock::new() }
    }
}

impl<T> ItemCache<T> {
    /// The cache for `module`, holding what is still true of this one's results.
    pub fn carry_to(&self, module: &Module) -> ItemCache<T> {
        let slots = module.slots.clone();
        let Some(old) = self.entries.get() else {
            return ItemCache { slots, entries: OnceLock::new() };
        };
        let entries = slots.iter().enumerate().map(|(index, slot)| {
            let from_end = (old.len() + index).checked_sub(slots.len());
            let mut candidates = [Some(index), from_end].into_iter().flatten();
            let kept =
                candidates.find(|&it| self.slots.get(it).is_some_and(|it| it.stamp == slot.stamp));
            kept.map_or_else(Arc::default, |index| old[index].clone())
        });
        ItemCache { entries: OnceLock::from(entries.collect::<Box<[_]>>()), slots }
    }

    /// Forgets the results that `is_stale` picks.
    pub fn without(mut self, is_stale: impl Fn(&T) -> bool) -> ItemCache<T> {
        let entries = self.entries.get_mut().into_iter().flatten();
        let stale = entries.filter(|result| result.get().is_some_and(&is_stale));
        stale.for_each(|result| *result = Arc::default());
        self
    }

    /// `compute` must not wait on the thread pool: a stolen job could ask for the same entry.
    pub fn get_or_compute(&self, id: ItemId, compute: impl FnOnce() -> T) -> &T {
        let entries =
            self.entries.get_or_init(|| self.slots.iter().map(|_| Arc::default()).collect());
        entries[id.index()].get_or_init(compute)
    }

    pub fn get(&self, id: ItemId) -> Option<&T> {
        self.entries.get()?[id.index()].get()
    }
}
