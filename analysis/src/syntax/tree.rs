//! The result of a parse: nodes in a preorder array.

use strum::EnumString;

use crate::diagnostic::Finding;
use crate::source::Span;

/// The named nodes of the grammar that lowering reads. Every keyword is a `Word`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    // Statements.
    FunctionHeader,
    FunctionDeclaration,
    /// The `}` that closes a body.
    FunctionEnd,
    Label,
    Instruction,
    DebugRecord,
    UseListOrder,
    GlobalVariable,
    Alias,
    TypeDefinition,
    ComdatDefinition,
    AttributeGroup,
    MetadataDefinition,
    NamedMetadata,
    ModuleProperty,
    SummaryEntry,
    /// A statement with an error. It has no children.
    Broken,

    // Nodes with children.
    Parameters,
    Parameter,
    Arguments,
    Bundle,
    SyncScope,
    ThreadLocal,
    Comdat,
    Attribute,
    StringAttribute,
    AddressSpace,
    PointerType,
    ArrayType,
    VectorType,
    StructType,
    FunctionType,
    TargetType,
    Aggregate,
    ConstantExpression,
    SpecialConstant,
    InlineAsm,
    MetadataTuple,
    MetadataNode,
    Flags,
    OperandList,
    SummaryList,
    AsmProperties,

    // Tokens.
    Opcode,
    PrimitiveType,
    Literal,
    Ordering,
    Integer,
    Float,
    String,
    ByteString,
    LocalName,
    TypeName,
    GlobalName,
    ComdatName,
    GroupId,
    #[strum(serialize = "record_kind")]
    RecordWord,
    SummaryId,
    MetadataId,
    MetadataName,
    MetadataString,
    FieldName,
    Ellipsis,
    Word,
}

/// A node in a preorder array, which leaves out punctuation and comments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
    /// How many of the nodes that follow are inside it.
    pub descendants: u32,
}

#[derive(Debug, Default, PartialEq)]
pub struct Syntax {
    /// The statements one after another, each followed by its descendants.
    pub nodes: Vec<Node>,
    pub errors: Vec<Finding>,
}

impl Syntax {
    /// Each statement's node, followed by its descendants.
    pub fn statements(&self) -> impl Iterator<Item = &[Node]> + Clone {
        let mut rest = &*self.nodes;
        std::iter::from_fn(move || {
            let statement;
            (statement, rest) = rest.split_at(rest.first()?.descendants as usize + 1);
            Some(statement)
        })
    }
}
