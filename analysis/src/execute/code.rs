//! A function in the form that the interpreter runs: one `Op` for each instruction, with sizes,
//! constants and promises worked out beforehand.

use super::stop::Stop;
use super::value::Held;
use crate::ir::{
    BlockId, Body, Flags, Function, InstId, Instruction, IntPredicate, ItemId, Type, Value,
};
use crate::semantics::{BinaryOp, Cast, GepStep, Operation, Promises, Setting};

/// Where an operand's value is.
#[derive(Clone, Copy)]
pub enum Slot {
    /// Counted from the frame's first. The arguments come first, then one for each instruction.
    Register(u32),
    Constant(u32),
}

pub struct Code<'m> {
    pub item: ItemId,
    pub function: &'m Function,
    pub body: &'m Body,
    pub setting: Setting<'m>,
    /// By `InstId`.
    pub ops: Vec<Op<'m>>,
    pub constants: Vec<Held>,
    pub parameters: Vec<Parameter>,
    pub result: Promises,
    pub contract: Contract,
    pub is_null_valid: bool,
    /// How much of the host's memory one call may take.
    pub frame_cost: u64,
}

/// What the attributes of a function or a call say that it does not do.
#[derive(Clone, Copy, Default)]
pub struct Contract {
    pub never_returns: bool,
    pub never_writes: bool,
}

#[derive(Clone, Default)]
pub struct Parameter {
    pub promises: Promises,
    /// The type and the alignment of a `byval` copy.
    pub by_value: Option<(Type, u64)>,
}

pub enum Op<'m> {
    /// An operation, and how to compute it quickly if its operands are plain.
    Pure {
        shortcut: Shortcut,
        pure: Box<Pure<'m>>,
    },
    /// `size` is that of a scalar that `Memory` can move as it is, or else zero.
    Load {
        address: Slot,
        ty: Type,
        size: u8,
        is_pointer: bool,
        align: u64,
        promises: Option<Box<Promises>>,
    },
    Store {
        address: Slot,
        value: Slot,
        ty: Type,
        size: u8,
        align: u64,
    },
    /// `cmpxchg` or `atomicrmw`.
    Atomic {
        operands: Box<[Slot]>,
        align: u64,
    },
    Alloca {
        count: Option<Slot>,
        ty: Type,
        size: u64,
        align: u64,
        is_dormant: bool,
    },
    VaArg(Slot),
    Call(Box<Call<'m>>),
    Jump(Edge),
    Branch(Slot, Box<[Edge; 2]>),
    /// The cases' values are sorted, each with its place among the edges. The default is first there.
    Switch {
        condition: Slot,
        cases: Box<[(u128, usize)]>,
        edges: Box<[Edge]>,
    },
    IndirectBr(Slot, Box<[Edge]>),
    Return(Option<Slot>),
    /// A fence, or a phi, which the edge before it executes.
    Nothing,
    Stop(Box<Stop>),
}

pub struct Pure<'m> {
    pub operation: Operation<'m>,
    pub operands: Box<[Slot]>,
    /// For an intrinsic: those of each argument, and then of the result. Empty if there are none.
    pub promises: Box<[Promises]>,
}

pub enum Shortcut {
    Binary(BinaryOp, Flags, Slot, Slot),
    Compare(IntPredicate, Flags, Slot, Slot),
    Cast(Cast, Flags, Slot, Type, Type),
    Select(Slot, Slot, Slot),
    /// Without the indices that are zero.
    Offset(Flags, Slot, Box<[(GepStep, Slot)]>),
    /// Any other operation on scalars.
    Scalars,
    None,
}

pub struct Edge {
    pub to: BlockId,
    /// The first instruction after the phis.
    pub start: InstId,
    pub phis: Box<[(InstId, Slot)]>,
    /// Whether each phi may simply be assigned in turn: none reads an earlier one, or has flags.
    pub is_simple: bool,
}

pub struct Call<'m> {
    pub instruction: &'m Instruction,
    pub ty: Type,
    pub callee: Callee,
    pub arguments: Box<[(Slot, Parameter)]>,
    pub result: Promises,
    pub contract: Contract,
    /// The normal edge of an `invoke`.
    pub edge: Option<Edge>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Defined(ItemId),
    Pointer(Slot),
    Builtin(Builtin),
}

/// The intrinsics that act on the state of a run.
#[derive(Clone, Copy)]
pub enum Builtin {
    Copy,
    Move,
    Set,
    Masked(Masked),
    LifetimeStart,
    LifetimeEnd,
    Assume,
    VaStart,
    VaCopy,
    StackSave,
    StackRestore,
    LoadRelative,
    ObjectSize,
    Trap,
    /// Its result is its first argument.
    Identity,
    /// It does nothing here. Its result, if it has one, is this number.
    Constant(i64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Masked {
    Load,
    Store,
}

impl Code<'_> {
    #[inline(always)]
    pub fn register_of(&self, instruction: InstId) -> usize {
        self.parameters.len() + instruction.as_u32() as usize
    }

    pub fn register(&self, value: Value) -> Option<usize> {
        match value {
            Value::Argument(id) => Some(id.as_u32() as usize),
            Value::Instruction(id) => Some(self.register_of(id)),
            _ => None,
        }
    }
}
