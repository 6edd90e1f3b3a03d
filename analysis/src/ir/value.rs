//! Values, and their uses as operands.

use super::{ArgumentId, BlockId, ConstantId, InstId, Type};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Argument(ArgumentId),
    Instruction(InstId),
    /// In `Body::constants`, where equal constants share a handle.
    Constant(ConstantId),
    /// A label that is passed as a value.
    Block(BlockId),
    /// An index into `Body::metadata`.
    Metadata(u32),
    /// A local name that is not defined.
    Unknown,
}

impl Value {
    pub fn as_instruction(self) -> Option<InstId> {
        match self {
            Value::Instruction(id) => Some(id),
            _ => None,
        }
    }

    /// Whether it is an argument or an instruction's result.
    pub fn is_local(self) -> bool {
        matches!(self, Value::Argument(_) | Value::Instruction(_))
    }
}

impl From<InstId> for Value {
    fn from(id: InstId) -> Value {
        Value::Instruction(id)
    }
}

impl From<ArgumentId> for Value {
    fn from(id: ArgumentId) -> Value {
        Value::Argument(id)
    }
}

/// One use of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub value: Value,
    /// The type that the use states or implies. Verification compares it with the definition's.
    pub ty: Type,
    /// The value, without its type.
    pub span: Span,
    /// Where `ty` is written, which operands may share. Empty where it is only implied.
    pub type_span: Span,
}
