//! The blocks of a function once a region is versioned, and their dominator tree.
//!
//! The tree is derived, not computed: the guard takes the entry's place and dominates both
//! versions and the block where they meet, and a copy hangs below the copy of its dominator.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use crate::flow::{DominatorTree, Region};
use crate::ir::BlockId;

/// Numbers the blocks in their new text order.
pub struct Layout {
    entry: BlockId,
    /// The region's blocks in text order. Their copies follow the guard, which is before the entry.
    blocks: Vec<BlockId>,
    /// The block after which the versions meet.
    last: Option<BlockId>,
}

impl Layout {
    pub fn new(region: &Region) -> Layout {
        let blocks = region.blocks.iter().copied().sorted().collect_vec();
        Layout { entry: region.entry, last: region.exit.and(blocks.last().copied()), blocks }
    }

    pub fn copy(&self, block: BlockId) -> Option<BlockId> {
        Some(BlockId::new(self.entry.index() + 1 + self.blocks.binary_search(&block).ok()?))
    }

    fn original(&self, block: BlockId) -> BlockId {
        let copies = if block >= self.entry { 1 + self.blocks.len() } else { 0 };
        let meeting = usize::from(self.last.is_some_and(|last| block > last));
        BlockId::new(block.index() + copies + meeting)
    }

    /// `old` is the tree of the `count` blocks that there were.
    pub fn dominators(&self, old: &DominatorTree, count: usize) -> DominatorTree {
        let guard = self.entry;
        let meeting = self.last.map(|last| BlockId::new(self.original(last).index() + 1));
        let mut idoms = vec![None; count + 1 + self.blocks.len() + usize::from(meeting.is_some())];
        let mut hang = |block: BlockId, below| idoms[block.index()] = below;
        if let Some(meeting) = meeting {
            hang(meeting, Some(guard));
        }
        for block in (0..count).map(BlockId::new) {
            let above = old.idom(block).map(|idom| self.original(idom));
            let copy_above = old.idom(block).and_then(|idom| self.copy(idom));
            match self.copy(block) {
                Some(copy) if block == self.entry => {
                    hang(guard, above);
                    hang(copy, Some(guard));
                    hang(self.original(block), Some(guard));
                }
                Some(copy) => {
                    hang(copy, copy_above);
                    hang(self.original(block), above);
                }
                None if copy_above.is_some() => hang(self.original(block), meeting),
                None => hang(self.original(block), above),
            }
        }
        DominatorTree::from_idoms(&idoms)
    }
}
