//! One AA's entry for each function, in pages that versions of the module share.
//!
//! An edit renews a few entries in each of some thirty tables. Copying only their pages keeps its
//! cost from growing with the module.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::FunctionId;
use super::solver::Entry;

const PAGE: usize = 64;

/// A function whose body is opaque has no entry.
#[derive(Clone)]
pub struct Entries {
    pages: Vec<Arc<[Option<Arc<Entry>>]>>,
}

impl Entries {
    pub fn get(&self, id: FunctionId) -> Option<&Arc<Entry>> {
        self.pages[id.index() / PAGE][id.index() % PAGE].as_ref()
    }

    pub fn set(&mut self, id: FunctionId, entry: Option<Arc<Entry>>) {
        Arc::make_mut(&mut self.pages[id.index() / PAGE])[id.index() % PAGE] = entry;
    }
}

impl FromIterator<Option<Arc<Entry>>> for Entries {
    fn from_iter<I: IntoIterator<Item = Option<Arc<Entry>>>>(entries: I) -> Entries {
        let pages = entries.into_iter().chunks(PAGE);
        Entries { pages: pages.into_iter().map(Iterator::collect).collect() }
    }
}
