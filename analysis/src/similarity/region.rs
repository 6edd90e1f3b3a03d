//! A run of instructions in one function.

use crate::ir::ItemId;

/// Instructions that follow one another in a function's text, by their places in its sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Region {
    pub item: ItemId,
    pub start: u32,
    pub end: u32,
}

impl Region {
    pub fn len(self) -> u32 {
        self.end - self.start
    }

    pub(super) fn contains(self, position: u32) -> bool {
        (self.start..self.end).contains(&position)
    }
}
