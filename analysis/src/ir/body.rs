//! The blocks and instructions of a function.
//!
//! A lowered body numbers its blocks and instructions in text order, and has at least one block.

use cranelift_entity::PrimaryMap;
use strum::{Display, EnumIter, EnumString};

use super::{
    ArgumentId, BlockId, Constant, ConstantId, Field, InstId, Instruction, Metadata, Operand, Type,
    Value,
};
use crate::source::{Name, Releases, Span};

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub arguments: PrimaryMap<ArgumentId, Argument>,
    pub blocks: PrimaryMap<BlockId, Block>,
    pub instructions: PrimaryMap<InstId, Instruction>,
    pub constants: PrimaryMap<ConstantId, Constant>,
    /// The metadata that is passed to calls.
    pub metadata: Vec<Metadata>,
    /// In text order.
    pub records: Vec<DebugRecord>,
    pub use_list_orders: Vec<UseListOrder<Operand>>,
    /// Whether an error hides some edges: a broken terminator or label, or an undefined label.
    /// Then nothing that depends on the shape of the graph may be reported.
    pub has_unknown_edges: bool,
}

/// A parameter as the body sees it. Its attributes are in `Function::parameters`.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub name: Name,
    pub ty: Type,
    /// Empty if the name is not written.
    pub name_span: Span,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub name: Name,
    /// The label without its colon. Where none is written, empty and at the first instruction.
    pub name_span: Span,
    /// From the label to the end of the last instruction.
    pub span: Span,
    pub instructions: Vec<InstId>,
    /// False for the empty stand-in that an undefined label refers to. Those come last.
    pub is_defined: bool,
}

#[derive(Clone, Debug)]
pub struct DebugRecord {
    pub kind: RecordKind,
    /// The instruction that follows it.
    pub before: InstId,
    pub operands: Box<[Field]>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString)]
pub enum RecordKind {
    #[strum(serialize = "#dbg_value")]
    Value,
    #[strum(serialize = "#dbg_declare")]
    Declare,
    #[strum(serialize = "#dbg_declare_value")]
    DeclareValue,
    #[strum(serialize = "#dbg_assign")]
    Assign,
    #[strum(serialize = "#dbg_label")]
    Label,
}

impl RecordKind {
    pub fn releases(self) -> Releases {
        Releases::since(if self == RecordKind::DeclareValue { 22 } else { 19 })
    }
}

/// A `uselistorder` or `uselistorder_bb` line.
#[derive(Clone, Debug)]
pub struct UseListOrder<T> {
    pub value: T,
    pub indices: Box<[u32]>,
    pub span: Span,
}

impl std::ops::Index<InstId> for Body {
    type Output = Instruction;

    fn index(&self, id: InstId) -> &Instruction {
        &self.instructions[id]
    }
}

impl std::ops::Index<BlockId> for Body {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id]
    }
}

impl Body {
    /// Gives back spare room. A module holds every body for as long as it is open.
    pub fn shrink_to_fit(&mut self) {
        self.arguments.shrink_to_fit();
        self.blocks.shrink_to_fit();
        self.blocks.values_mut().for_each(|block| block.instructions.shrink_to_fit());
        self.instructions.shrink_to_fit();
        self.constants.shrink_to_fit();
        self.metadata.shrink_to_fit();
        self.records.shrink_to_fit();
    }

    /// The instructions of a block, in order.
    pub fn instructions_of(
        &self,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = (InstId, &Instruction)> {
        self[block].instructions.iter().map(|&id| (id, &self[id]))
    }

    /// Whether it uses PIR or Tapir.
    pub fn has_parallel_terminator(&self) -> bool {
        let mut terminators = self.blocks.keys().filter_map(|block| self.terminator(block));
        terminators.any(|terminator| terminator.opcode.is_parallel())
    }

    /// The phis at the top of a block.
    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = (InstId, &Instruction)> {
        self.instructions_of(block).take_while(|(_, phi)| phi.opcode == super::Opcode::Phi)
    }

    /// A block's last instruction. It is a terminator unless the function has an error.
    pub fn last(&self, block: BlockId) -> Option<InstId> {
        self[block].instructions.last().copied()
    }

    pub fn terminator(&self, block: BlockId) -> Option<&Instruction> {
        self.last(block).map(|id| &self[id]).filter(|last| last.opcode.is_terminator())
    }

    /// The token to point at for a block: its label, or its first opcode if it has none.
    pub fn label_span(&self, block: BlockId) -> Span {
        let first = self[block]
            .instructions
            .iter()
            .map(|&id| self[id].anchor())
            .find(|span| !span.is_empty());
        Some(self[block].name_span)
            .filter(|span| !span.is_empty())
            .or(first)
            .unwrap_or(self[block].name_span)
    }

    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.last(block).into_iter().flat_map(|last| self[last].successors())
    }

    /// The type that a value was defined with.
    pub fn type_of(&self, value: Value) -> Type {
        match value {
            Value::Argument(id) => self.arguments[id].ty,
            Value::Instruction(id) => self[id].ty,
            Value::Constant(id) => self.constants[id].ty,
            Value::Block(_) => Type::LABEL,
            Value::Metadata(_) => Type::METADATA,
            Value::Unknown => Type::UNKNOWN,
        }
    }

    pub fn constant(&self, value: Value) -> Option<&Constant> {
        match value {
            Value::Constant(id) => Some(&self.constants[id]),
            _ => None,
        }
    }

    /// The instruction that defines a value.
    pub fn definition(&self, value: Value) -> Option<&Instruction> {
        value.as_instruction().map(|id| &self[id])
    }

    /// The global that a call names as its callee.
    pub fn callee(&self, call: &Instruction) -> Option<Name> {
        call.call()?;
        self.constant(call.operand(0))?.as_global()
    }

    /// The name of an argument, result or block, and where it is defined.
    pub fn name_of(&self, value: Value) -> Option<(Name, Span)> {
        match value {
            Value::Argument(id) => Some((self.arguments[id].name, self.arguments[id].name_span)),
            Value::Instruction(id) => Some((self[id].name?, self[id].anchor())),
            Value::Block(id) => Some((self[id].name, self[id].name_span)),
            _ => None,
        }
    }

    /// A value as an operand spells it, without its type.
    pub fn spell(&self, value: Value) -> String {
        match (self.name_of(value), self.constant(value)) {
            (Some((name, _)), _) => format!("%{name}"),
            (_, Some(constant)) => constant.to_string(),
            _ => "?".to_owned(),
        }
    }

    /// The uses of local values inside debug records and metadata arguments.
    pub fn metadata_uses(&self) -> impl Iterator<Item = &Operand> {
        let in_records = self.records.iter().flat_map(|record| &record.operands);
        in_records.map(|field| &field.value).chain(&self.metadata).flat_map(Metadata::locals)
    }
}
