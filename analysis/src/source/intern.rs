//! Append-only tables that turn a value into a `u32`, shared by every file of the process.
//!
//! Entries are never freed, which is what lets a handle be `Copy` and read without a context.
//! Only names and types are stored here, and reopening a file adds none.

use std::hash::Hash;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

pub struct Interner<T: ?Sized + 'static> {
    indices: DashMap<&'static T, u32, FxBuildHasher>,
    values: boxcar::Vec<&'static T>,
}

impl<T: ?Sized + Eq + Hash> Interner<T> {
    pub fn new() -> Self {
        Interner { indices: DashMap::default(), values: boxcar::Vec::new() }
    }

    /// The index of `value`. `keep` makes the stored copy if the value is new.
    pub fn intern(&self, value: &T, keep: impl FnOnce() -> Box<T>) -> u32 {
        if let Some(index) = self.indices.get(value) {
            return *index;
        }
        let kept: &'static T = Box::leak(keep());
        *self.indices.entry(kept).or_insert_with(|| self.values.push(kept) as u32)
    }

    pub fn get(&self, index: u32) -> &'static T {
        self.values[index as usize]
    }
}
