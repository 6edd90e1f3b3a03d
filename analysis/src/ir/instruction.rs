//! Instructions.
//!
//! Every instruction has the same shape, so that most walks need not know the opcode. Values and
//! labels are each listed in text order:
//!
//! | Opcode | `operands` | `labels` |
//! |---|---|---|
//! | `br` | the condition, if any | the target, or true and false |
//! | `switch` | the condition, then each case's value | the default, then each case's target |
//! | `phi` | each incoming value | each incoming block |
//! | `call`, `invoke`, `callbr` | the callee, arguments, bundle operands | normal, then the rest |
//! | `store` | the value, the address | |
//! | `alloca` | the count, if written | |
//! | `catchswitch` | the parent pad | handlers, then the unwind target if any |
//! | `catchpad`, `cleanuppad` | the parent pad, arguments | |
//! | `fork` | | task, continuation |
//! | `detach` | the sync region | task, continuation, the unwind target if any |
//! | `reattach`, `sync` | the sync region | the target |

use std::ops::Range;
use std::sync::Arc;

use super::{
    Attachment, Attributes, BlockId, CallingConvention, Flags, FloatPredicate, IntPredicate,
    Intrinsic, Opcode, Operand, Ordering, RmwOperation, Type, Value,
};
use crate::source::{Atom, Name, Span};

/// One use of a block's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    pub block: BlockId,
    /// The `%name`, without the word `label`.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    pub flags: Flags,
    /// The result's type, or `void`.
    pub ty: Type,
    /// The result's name. One that is not written has its number here and an empty `name_span`.
    pub name: Option<Name>,
    pub block: BlockId,
    pub operands: Box<[Operand]>,
    pub labels: Box<[Label]>,
    pub detail: Detail,
    pub attachments: Box<[Attachment]>,
    /// From the result's name to the last attachment.
    pub span: Span,
    pub name_span: Span,
    pub opcode_span: Span,
    /// The type that stands alone: what is allocated, loaded, indexed, cast to or returned.
    pub type_span: Span,
}

/// What only some opcodes have.
#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    None,
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Alloca {
        allocated: Type,
        align: Option<u64>,
    },
    /// `load`, `store`, `cmpxchg`, `atomicrmw` and `fence`.
    Access(Access),
    GetElementPtr {
        element: Type,
    },
    /// `extractvalue` and `insertvalue`.
    Indices(Box<[u32]>),
    Call(Arc<Call>),
    /// `filters[i]` says whether operand `i` is a `filter` clause rather than a `catch`.
    LandingPad {
        cleanup: bool,
        filters: Box<[bool]>,
    },
    CatchSwitch {
        unwinds_to_caller: bool,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// The base-2 logarithm of the alignment, if one is written.
    pub align_log2: Option<u8>,
    pub ordering: Option<Ordering>,
    /// The second ordering of a `cmpxchg`.
    pub failure: Option<Ordering>,
    pub scope: Option<Atom>,
    pub operation: Option<RmwOperation>,
}

impl Access {
    pub fn align(&self) -> Option<u64> {
        self.align_log2.map(|log2| 1 << log2)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The function type: written out, or made of the result and argument types.
    pub ty: Type,
    /// The intrinsic that it names, if it has one of that intrinsic's types.
    pub intrinsic: Option<Intrinsic>,
    pub convention: CallingConvention,
    pub result_attributes: Attributes,
    /// One entry for each argument.
    pub argument_attributes: Box<[Attributes]>,
    pub attributes: Attributes,
    pub bundles: Box<[Bundle]>,
    /// Whether the arguments end in `...`, as a `musttail` call's may.
    pub forwards_varargs: bool,
    /// The arguments with their parentheses.
    pub arguments_span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub tag: Atom,
    /// Its part of the instruction's operands.
    pub operands: Range<usize>,
    pub span: Span,
}

impl Instruction {
    /// An instruction with no operands, no result and no text.
    pub fn new(opcode: Opcode, block: BlockId) -> Instruction {
        Instruction {
            opcode,
            flags: Flags::empty(),
            ty: Type::VOID,
            name: None,
            block,
            operands: Box::default(),
            labels: Box::default(),
            detail: Detail::None,
            attachments: Box::default(),
            span: Span::default(),
            name_span: Span::default(),
            opcode_span: Span::default(),
            type_span: Span::default(),
        }
    }

    /// The value of an operand, or `Value::Unknown` if there is no such operand.
    pub fn operand(&self, index: usize) -> Value {
        self.operands.get(index).map_or(Value::Unknown, |operand| operand.value)
    }

    /// The blocks that control may go to next, in text order and with repeats.
    pub fn successors(&self) -> impl Iterator<Item = BlockId> {
        let labels = if self.opcode == Opcode::Phi { &[] } else { &*self.labels };
        labels.iter().map(|label| label.block)
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(&self) -> impl Iterator<Item = (Value, BlockId)> {
        self.operands.iter().zip(&self.labels).map(|(operand, label)| (operand.value, label.block))
    }

    #[inline]
    pub fn call(&self) -> Option<&Call> {
        match &self.detail {
            Detail::Call(call) => Some(call),
            _ => None,
        }
    }

    /// A call's arguments. Any other instruction has none.
    #[inline]
    pub fn arguments(&self) -> &[Operand] {
        self.call().map_or(&[], |call| &self.operands[1..=call.argument_attributes.len()])
    }

    pub fn access(&self) -> Option<&Access> {
        match &self.detail {
            Detail::Access(access) => Some(access),
            _ => None,
        }
    }

    /// The address that a `load`, `store`, `cmpxchg` or `atomicrmw` accesses, and the type there.
    pub fn address(&self) -> Option<(&Operand, Type)> {
        match (self.opcode, &*self.operands) {
            (Opcode::Load, [address]) => Some((address, self.ty)),
            (Opcode::Store, [value, address]) => Some((address, value.ty)),
            (Opcode::CmpXchg | Opcode::AtomicRmw, [address, value, ..]) => {
                Some((address, value.ty))
            }
            _ => None,
        }
    }

    pub fn predicate(&self) -> Option<IntPredicate> {
        match self.detail {
            Detail::ICmp(predicate) => Some(predicate),
            _ => None,
        }
    }

    /// The attachment of one kind, such as `dbg`.
    pub fn attachment(&self, kind: &str) -> Option<&Attachment> {
        self.attachments.iter().find(|attachment| attachment.kind.as_str() == kind)
    }

    /// The best token to point at: the result's name, or else the opcode.
    pub fn anchor(&self) -> Span {
        if self.name_span.is_empty() { self.opcode_span } else { self.name_span }
    }
}

/// The result type of a `getelementptr` whose base and indices have these types.
pub fn gep_type(mut operands: impl Iterator<Item = Type> + Clone) -> Type {
    let Some(pointer) = operands.clone().next().map(Type::scalar).filter(|base| base.is_pointer())
    else {
        return Type::UNKNOWN;
    };
    operands.find(|ty| ty.is_vector()).map_or(pointer, |vector| vector.with_scalar(pointer))
}

/// The result type of a `shufflevector`.
pub fn shuffle_type(vector: Type, mask: Type) -> Type {
    if vector.is_vector() && mask.is_vector() {
        mask.with_scalar(vector.scalar())
    } else {
        Type::UNKNOWN
    }
}
