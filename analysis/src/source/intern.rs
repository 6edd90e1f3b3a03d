//! Append-only tables that turn a value into a `u32`, shared by every file of the process.
//!
//! Entries are never freed, which is what lets a handle be `Copy` and read without a context. So
//! an entry is kept small: the hash table holds only indices, and texts are packed end to end.

use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError, RwLock};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 64;

pub struct Interner<T: ?Sized + 'static> {
    shards: [Shard; SHARDS],
    values: boxcar::Vec<&'static T>,
}

/// Each has its own cache line, so that threads which read different shards do not contend.
#[derive(Default)]
#[repr(align(128))]
struct Shard(RwLock<HashTable<u32>>);

impl<T: ?Sized + Eq + Hash> Interner<T> {
    pub fn new() -> Self {
        Interner { shards: std::array::from_fn(|_| Shard::default()), values: boxcar::Vec::new() }
    }

    /// The index of `value`. `keep` makes the stored copy if the value is new.
    pub fn intern(&self, value: &T, keep: impl FnOnce() -> &'static T) -> u32 {
        let hash = FxBuildHasher.hash_one(value);
        // The table itself uses the lowest bits and the highest.
        let Shard(shard) = &self.shards[(hash >> 24) as usize % SHARDS];
        let is_equal = |&index: &u32| self.get(index) == value;
        if let Some(&index) =
            shard.read().unwrap_or_else(PoisonError::into_inner).find(hash, is_equal)
        {
            return index;
        }
        let mut indices = shard.write().unwrap_or_else(PoisonError::into_inner);
        let entry = indices.entry(hash, is_equal, |&index| FxBuildHasher.hash_one(self.get(index)));
        *entry.or_insert_with(|| self.values.push(keep()) as u32).get()
    }

    pub fn get(&self, index: u32) -> &'static T {
        self.values[index as usize]
    }
}

/// A copy that lasts as long as the process. Copies share large chunks, because a small allocation
/// that is never freed would keep the allocator from returning the page around it.
pub fn keep_text(text: &str) -> &'static str {
    const CHUNK: usize = 256 << 10;
    static UNUSED: Mutex<&mut [u8]> = Mutex::new(&mut []);
    if text.len() > CHUNK / 16 {
        return text.to_owned().leak();
    }
    let mut unused = UNUSED.lock().unwrap_or_else(PoisonError::into_inner);
    if unused.len() < text.len() {
        *unused = vec![0; CHUNK].leak();
    }
    let (copy, rest) = std::mem::take(&mut *unused).split_at_mut(text.len());
    *unused = rest;
    drop(unused);
    copy.copy_from_slice(text.as_bytes());
    str::from_utf8(copy).expect("the bytes are those of a `str`")
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;

    #[test]
    fn threads_agree_on_each_text_and_store_it_once() {
        let interner = Interner::<str>::new();
        let mut texts: Vec<String> = (0..20_000).map(|number| format!("é{number:020}")).collect();
        texts.extend([String::new(), "long".repeat(100_000)]);
        let intern = |text: &String| interner.intern(text, || keep_text(text));
        let all = || texts.par_iter().map(intern).collect::<Vec<_>>();
        let (first, second) = rayon::join(all, all);
        assert_eq!(first, second);
        assert_eq!(interner.values.count(), texts.len());
        assert!(first.iter().map(|&index| interner.get(index)).eq(&texts));
    }
}
