//! Which bytes of memory hold a pointer to each object of the stack or the heap.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::execute::{Memory, ObjectId, ObjectInfo, ObjectKind, Pointer, Touch};

/// A byte that is overwritten stays here until its object is next asked for.
#[derive(Default)]
pub(super) struct Holders(FxHashMap<ObjectId, FxHashSet<(ObjectId, u64)>>);

/// Whether a function can reach the object only through a pointer that it is given.
pub(super) fn is_nameless(memory: &Memory, object: ObjectId) -> bool {
    let kind = memory.info(Pointer { address: 0, object }).map(|it| it.kind);
    matches!(kind, Some(ObjectKind::Stack(_) | ObjectKind::Heap(..))) && !memory.is_exposed(object)
}

impl Holders {
    pub fn record(&mut self, touch: Touch, memory: &Memory) {
        if !touch.is_write {
            return;
        }
        let start = Pointer { address: touch.address, object: touch.object.id };
        for (byte, pointee) in memory.pointees(start, touch.size) {
            if is_nameless(memory, pointee) {
                self.0.entry(pointee).or_default().insert((byte.object, byte.address));
            }
        }
    }

    /// The objects that now hold a pointer to one, with repeats.
    pub fn of(&mut self, pointee: ObjectId, memory: &Memory) -> Vec<ObjectInfo> {
        let Some(bytes) = self.0.get_mut(&pointee) else { return Vec::new() };
        bytes.retain(|&(object, address)| {
            memory.pointees(Pointer { address, object }, 1).iter().any(|it| it.1 == pointee)
        });
        bytes
            .iter()
            .filter_map(|&(object, address)| memory.info(Pointer { address, object }))
            .collect()
    }
}
