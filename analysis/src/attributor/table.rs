//! Where the states are kept: a table for each pass of each AA, with an entry for each function.

use std::any::{Any, TypeId};
use std::sync::Arc;

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::call_graph::{CallGraph, FunctionId};

pub type State = dyn Any + Send + Sync;

pub struct Tables {
    pub graph: Arc<CallGraph>,
    /// In the order in which they were solved.
    pub solved: Vec<Table>,
}

pub struct Table {
    pub kind: TypeId,
    pub entries: Entries,
}

pub struct Entry<S: ?Sized = State> {
    pub reads: Reads,
    /// Whether it leaned on a state that was only assumed at the time.
    pub is_assumed: bool,
    pub state: S,
}

impl Entry {
    pub fn state<A: Any>(&self) -> &A {
        self.state.downcast_ref().expect("a table holds states of its own kind")
    }
}

/// A bit for each table.
pub type TableSet = u32;

/// The tables that were read for the function itself, a callee, or a caller.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reads {
    pub own: TableSet,
    pub callees: TableSet,
    pub callers: TableSet,
}

impl Reads {
    pub fn union(self, other: Reads) -> Reads {
        Reads {
            own: self.own | other.own,
            callees: self.callees | other.callees,
            callers: self.callers | other.callers,
        }
    }

    pub fn overlap(self, other: Reads) -> bool {
        self.own & other.own != 0
            || self.callees & other.callees != 0
            || self.callers & other.callers != 0
    }
}

const PAGE: usize = 64;

/// The entries of a table, in pages that versions of the module share. An edit renews few of them, so
/// its cost does not grow with the module. A function whose body is opaque has no entry.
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
