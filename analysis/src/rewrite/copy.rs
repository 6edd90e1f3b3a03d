//! Copies instructions from the user's own text, under new names.
//!
//! Each block has a value map, and inherits that of its immediate dominator, so a copy can never
//! use a value from a block that does not dominate it. The maps are stored as one: an entry is
//! visible in the subtree of the block that made it. Names are given first and text is copied
//! afterwards, so a phi reads each operand from the map of the block that it comes from.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::DominatorTree;
use crate::ir::{BlockId, Body, DebugRecord, InstId, Metadata, Opcode, Value};
use crate::source::{Edit, Name, Span};

pub struct Copier<'a> {
    /// The text of the item that holds the body.
    text: &'a str,
    body: &'a Body,
    dominators: &'a DominatorTree,
    /// For each block that is copied, its node in `dominators` and its new label.
    blocks: FxHashMap<BlockId, (BlockId, Name)>,
    values: FxHashMap<InstId, Name>,
}

impl<'a> Copier<'a> {
    /// `dominators` is the tree of the graph that the copy will stand in.
    pub fn new(text: &'a str, body: &'a Body, dominators: &'a DominatorTree) -> Copier<'a> {
        Copier {
            text,
            body,
            dominators,
            blocks: FxHashMap::default(),
            values: FxHashMap::default(),
        }
    }

    pub fn add_block(&mut self, block: BlockId, node: BlockId, label: Name) {
        self.blocks.insert(block, (node, label));
    }

    /// Enters a result in the map of its block.
    pub fn add_value(&mut self, id: InstId, name: Name) {
        self.values.insert(id, name);
    }

    pub fn label(&self, block: BlockId) -> Option<Name> {
        self.blocks.get(&block).map(|(_, label)| *label)
    }

    /// The copy of a value in the map of a node. An unreachable node sees every value.
    pub fn value(&self, value: Value, node: BlockId) -> Option<Name> {
        let id = value.as_instruction()?;
        let (defining, _) = self.blocks.get(&self.body[id].block)?;
        let is_visible = self.dominators.dominates(*defining, node)
            || !self.dominators.dominates(BlockId::ENTRY, node);
        self.values.get(&id).copied().filter(|_| is_visible)
    }

    /// The copy of a value as the copy of a block sees it.
    pub fn value_in(&self, value: Value, block: BlockId) -> Option<Name> {
        self.value(value, self.blocks.get(&block)?.0)
    }

    /// The edits that rename the values in some metadata, which need not dominate their use.
    pub fn described(&self, metadata: &Metadata) -> impl Iterator<Item = Edit> {
        metadata.locals().filter_map(|used| {
            let name = self.values.get(&used.value.as_instruction()?)?;
            Some(Edit::replace(used.span, format!("%{name}")))
        })
    }

    pub fn record(&self, record: &DebugRecord) -> String {
        let renames = record.operands.iter().flat_map(|field| self.described(&field.value));
        edited(self.text, record.span, renames.collect())
    }

    /// The text of an instruction's copy. Values and labels that have no copy stay as they are.
    /// `changes` are further edits to the original, and win over the renaming.
    pub fn instruction(&self, id: InstId, mut changes: Vec<Edit>) -> String {
        let instruction = &self.body[id];
        for (index, operand) in instruction.operands.iter().enumerate() {
            let block = match instruction.opcode {
                Opcode::Phi => instruction.labels[index].block,
                _ => instruction.block,
            };
            let copy = self.value_in(operand.value, block);
            changes.extend(copy.map(|name| Edit::replace(operand.span, format!("%{name}"))));
        }
        for label in &instruction.labels {
            let copy = self.label(label.block);
            changes.extend(copy.map(|name| Edit::replace(label.span, format!("%{name}"))));
        }
        match self.values.get(&id) {
            Some(name) if instruction.name_span.is_empty() => {
                format!("%{name} = {}", edited(self.text, instruction.span, changes))
            }
            name => {
                changes
                    .extend(name.map(|it| Edit::replace(instruction.name_span, format!("%{it}"))));
                edited(self.text, instruction.span, changes)
            }
        }
    }
}

/// A span of text with some edits applied. Of two that overlap, the wider or else the first wins.
pub fn edited(text: &str, span: Span, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.span.start, Reverse(edit.span.end)));
    let (mut result, mut done) = (String::new(), span.start);
    for edit in edits {
        if edit.span.start >= done {
            result += &text[done as usize..edit.span.start as usize];
            result += &edit.text;
            done = edit.span.end;
        }
    }
    result + &text[done as usize..span.end as usize]
}

/// Hands out local names that are not in use.
#[derive(Default)]
pub struct FreshNames {
    taken: FxHashSet<Name>,
    last_suffixes: FxHashMap<String, u32>,
}

impl FreshNames {
    /// Names that no argument, block or result of a body has.
    pub fn beside(body: &Body) -> FreshNames {
        let arguments = body.arguments.values().map(|argument| argument.name);
        let blocks = body.blocks.values().map(|block| block.name);
        let results = body.instructions.values().filter_map(|instruction| instruction.name);
        FreshNames { taken: arguments.chain(blocks).chain(results).collect(), ..Self::default() }
    }

    pub fn reserve(&mut self, name: Name) {
        self.taken.insert(name);
    }

    /// A name for something that is made from `original`.
    pub fn derived(&mut self, original: Name, suffix: &str) -> Name {
        match original {
            Name::Number(number) => self.fresh(&format!("{suffix}.{number}")),
            _ => self.fresh(&format!("{}.{suffix}", original.as_str())),
        }
    }

    /// `stem`, or else `stem.1`, `stem.2` and so on.
    pub fn fresh(&mut self, stem: &str) -> Name {
        let mut name = Name::new(stem);
        while !self.taken.insert(name) {
            let suffix = self.last_suffixes.entry(stem.to_owned()).or_default();
            *suffix += 1;
            name = Name::new(&format!("{stem}.{suffix}"));
        }
        name
    }
}
