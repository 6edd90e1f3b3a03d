//! Adds, splits and deletes the blocks of a draft, and redirects the edges between them.

use itertools::Itertools;

use super::function::FunctionEditor;
use super::layout::{FUNCTION_END, Line, Place};
use crate::ir::{Block, BlockId, InstId, Opcode};
use crate::source::Name;

impl FunctionEditor<'_> {
    /// The blocks that are not deleted, in text order.
    pub fn blocks(&self) -> Vec<BlockId> {
        let live = self.layout.slots().filter(|slot| slot.is_live());
        live.filter(|slot| matches!(slot.line, Line::Label(_))).map(|slot| slot.block).collect()
    }

    pub fn name_of(&self, block: BlockId) -> Name {
        self.body[block].name
    }

    pub fn terminator(&self, block: BlockId) -> Option<InstId> {
        self.layout.last_instruction(block).filter(|&last| self[last].opcode.is_terminator())
    }

    /// The phis at the top of a block.
    pub fn phis(&self, block: BlockId) -> Vec<InstId> {
        let slots = self.layout.slots_from(self.start_of(block));
        let live = slots.take_while(|slot| slot.line != Line::End(block)).filter(|it| it.is_live());
        let instructions = live.filter_map(|slot| match slot.line {
            Line::Instruction(id) => Some(id),
            _ => None,
        });
        instructions.take_while(|&id| self[id].opcode == Opcode::Phi).collect()
    }

    /// Whether the block was added or split. No analysis has explored it as it now is, so a
    /// clean-up that works from their facts must leave it and its instructions alone.
    pub fn is_registered(&self, block: BlockId) -> bool {
        self.registered.contains(block)
    }

    fn new_block(&mut self, name: Name) -> BlockId {
        let (name_span, span) = Default::default();
        let block = Block { name, name_span, span, instructions: Vec::new(), is_defined: true };
        let id = self.body.blocks.push(block);
        self.registered.insert(id);
        id
    }

    fn add_block(&mut self, at: Place, name: Name) -> BlockId {
        let block = self.new_block(name);
        self.layout.insert(at, Line::Label(block));
        self.layout.insert(at, Line::End(block));
        block
    }

    pub fn add_block_before(&mut self, next: BlockId, name: Name) -> BlockId {
        self.add_block(self.layout.place(Line::Label(next)), name)
    }

    pub fn add_block_after(&mut self, previous: BlockId, name: Name) -> BlockId {
        self.add_block(self.layout.next(self.end_of(previous)), name)
    }

    pub fn append_block(&mut self, name: Name) -> BlockId {
        self.add_block(FUNCTION_END, name)
    }

    /// Makes a new block of what stands from `at` on. The old one is left without a terminator.
    pub fn split_block(&mut self, at: Place, name: Name) -> BlockId {
        let (old, new) = (self.layout.slot(at).block, self.new_block(name));
        self.registered.insert(old);
        self.layout.hand_over(at, new);
        self.layout.insert(at, Line::End(old));
        self.layout.insert(at, Line::Label(new));
        self.relabel_phis(old, new);
        new
    }

    /// Tells the phis after `new` that what came from `old` now comes from there.
    pub(super) fn relabel_phis(&mut self, old: BlockId, new: BlockId) {
        let Some(terminator) = self.terminator(new) else { return };
        for successor in self[terminator].successors().unique().collect_vec() {
            for phi in self.phis(successor) {
                let labels = self.body.instructions[phi].labels.iter_mut();
                labels.filter(|label| label.block == old).for_each(|label| label.block = new);
            }
        }
    }

    /// Makes the edges from `from` to `old` lead to `new`, whose phis need entries for them.
    pub fn redirect(&mut self, from: BlockId, old: BlockId, new: BlockId) {
        let Some(terminator) = self.terminator(from) else { return };
        let labels = self.body.instructions[terminator].labels.iter_mut();
        labels.filter(|label| label.block == old).for_each(|label| label.block = new);
    }

    pub fn delete_block(&mut self, block: BlockId) {
        self.delete_stretch(self.layout.place(Line::Label(block)), self.end_of(block));
    }

    pub(super) fn delete_stretch(&mut self, first: Place, last: Place) {
        for place in self.layout.stretch(first, last) {
            self.layout.delete(place, place != first);
        }
    }
}
