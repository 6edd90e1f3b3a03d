//! Results that are computed for each item of a module, and kept across edits.

use std::sync::{Arc, OnceLock};

use cranelift_entity::EntityRef;

use super::module::Slot;
use super::{ItemId, Module};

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
