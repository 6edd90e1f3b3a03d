//! Copies instructions, within a function or into another. A copy keeps the user's text.
//!
//! Each block has a value map, and inherits that of its immediate dominator, so a copy can never
//! use a value from a block that does not dominate it. The maps are stored as one: an entry is
//! visible in the subtree of the block that made it. All copies get their handles first and their
//! operands afterwards, so a phi reads each operand from the map of the block that it comes from.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::function::FunctionEditor;
use super::layout::{Line, Place};
use super::original::Original;
use super::uses::locals_mut;
use crate::flow::DominatorTree;
use crate::ir::{BlockId, InstId, Metadata, Opcode, Value};
use crate::source::Name;

pub struct Copier<'a, 't> {
    source: Rc<Original<'a>>,
    dominators: &'t DominatorTree,
    blocks: FxHashMap<BlockId, CopiedBlock>,
    values: FxHashMap<InstId, InstId>,
}

#[derive(Clone, Copy)]
struct CopiedBlock {
    /// Its node in `dominators`.
    node: BlockId,
    copy: BlockId,
}

impl<'a, 't> Copier<'a, 't> {
    /// `dominators` is the tree of the graph that the copy will stand in.
    pub fn new(source: Rc<Original<'a>>, dominators: &'t DominatorTree) -> Copier<'a, 't> {
        Copier { source, dominators, blocks: FxHashMap::default(), values: FxHashMap::default() }
    }

    pub fn add_block(&mut self, block: BlockId, node: BlockId, copy: BlockId) {
        self.blocks.insert(block, CopiedBlock { node, copy });
    }

    /// Gives the copy of an instruction its handle, and enters it in the map of its block.
    pub fn add_instruction(
        &mut self,
        editor: &mut FunctionEditor<'a>,
        id: InstId,
        name: Option<Name>,
    ) {
        let plain = || editor.dialect.written(self.source.body[id].ty);
        let ty = self.source.type_of(id.into()).unwrap_or_else(plain);
        self.values.insert(id, editor.reserve(name, ty));
    }

    pub fn block(&self, block: BlockId) -> Option<BlockId> {
        self.blocks.get(&block).map(|it| it.copy)
    }

    /// The copy of a value in the map of a node. An unreachable node sees every value.
    pub fn value(&self, value: Value, node: BlockId) -> Option<Value> {
        let id = value.as_instruction()?;
        let defining = self.blocks.get(&self.source.body[id].block)?.node;
        let is_visible = self.dominators.dominates(defining, node)
            || !self.dominators.dominates(BlockId::ENTRY, node);
        if is_visible { self.values.get(&id).map(|&copy| copy.into()) } else { None }
    }

    /// The copy of a value as the copy of a block sees it.
    pub fn value_in(&self, value: Value, block: BlockId) -> Option<Value> {
        self.value(value, self.blocks.get(&block)?.node)
    }

    /// Inserts the copy of an instruction that was added. A value or label that has no copy stays
    /// as it is, so in another function the caller has to set it.
    pub fn copy(&self, editor: &mut FunctionEditor<'a>, id: InstId, at: Place) -> InstId {
        let (copy, written) = (self.values[&id], &self.source.body[id]);
        let mut instruction = written.clone();
        instruction.name = editor[copy].name;
        for (index, operand) in instruction.operands.iter_mut().enumerate() {
            let block = match written.opcode {
                Opcode::Phi => written.labels[index].block,
                _ => written.block,
            };
            operand.value = match operand.value {
                Value::Metadata(index) => {
                    let mut metadata = self.source.body.metadata[index as usize].clone();
                    self.remap(&mut metadata);
                    editor.metadata_argument(metadata)
                }
                value => match self.value_in(value, block) {
                    Some(copied) => copied,
                    None => editor.import(&self.source, operand),
                },
            };
        }
        for label in &mut instruction.labels {
            label.block = self.block(label.block).unwrap_or(label.block);
        }
        editor.body.instructions[copy] = instruction;
        self.insert(editor, Line::Instruction(copy), Line::Instruction(id), at);
        copy
    }

    /// Inserts copies of the debug records that stand before an instruction.
    pub fn copy_records(&self, editor: &mut FunctionEditor<'a>, before: InstId, at: Place) {
        let records = &self.source.body.records;
        let first = records.partition_point(|record| record.before < before);
        for index in (first..records.len()).take_while(|&index| records[index].before == before) {
            let mut record = records[index].clone();
            record.operands.iter_mut().for_each(|operand| self.remap(&mut operand.value));
            editor.body.records.push(record);
            let copy = Line::Record(editor.body.records.len() - 1);
            self.insert(editor, copy, Line::Record(index), at);
        }
    }

    /// A value in metadata need not dominate its use.
    fn remap(&self, metadata: &mut Metadata) {
        for operand in locals_mut(metadata) {
            if let Some(&copy) = operand.value.as_instruction().and_then(|id| self.values.get(&id))
            {
                operand.value = copy.into();
            }
        }
    }

    fn insert(&self, editor: &mut FunctionEditor<'a>, copy: Line, written: Line, at: Place) {
        editor.layout.insert(at, copy);
        editor.note_uses(copy);
        editor.copies.insert(copy, (self.source.clone(), written));
    }
}
