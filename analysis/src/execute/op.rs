//! One instruction in the form that the interpreter runs, with sizes and promises worked out beforehand.

use super::assumption::Assumption;
use super::stop::Stop;
use crate::ir::{BlockId, InstId, Instruction, ItemId, Type};
use crate::semantics::{Operation, Promises};

/// Where an operand's value is.
#[derive(Clone, Copy)]
pub enum Slot {
    /// Counted from the frame's first. The arguments come first, then one for each instruction.
    Register(u32),
    Constant(u32),
}

/// What the attributes of a function or a call say that it does not do.
#[derive(Clone, Copy, Default)]
pub struct Contract {
    pub never_returns: bool,
    pub writes: Writes,
}

/// Which of the objects that exist before a call it may write, from the fewest up.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Writes {
    None,
    Arguments,
    #[default]
    Any,
}

#[derive(Clone, Default)]
pub struct Parameter {
    pub promises: Promises,
    /// The type and the alignment of a `byval` copy.
    pub by_value: Option<(Type, u64)>,
}

pub enum Op<'m> {
    Pure(Box<Pure<'m>>),
    Load {
        address: Slot,
        ty: Type,
        align: u64,
        promises: Option<Box<Promises>>,
    },
    Store {
        address: Slot,
        value: Slot,
        ty: Type,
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
        /// That of the pointer.
        width: u8,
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
    /// Whether its operands and its result are plain unless they have poison or `undef`.
    pub is_on_scalars: bool,
}

#[derive(Clone)]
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
    /// The bundles of an `llvm.assume`, each with its operands.
    pub assumptions: Box<[(Assumption, Box<[Slot]>)]>,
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

impl Parameter {
    /// Whether a plain value needs no check and no copy.
    pub fn is_plain(&self) -> bool {
        self.by_value.is_none() && self.promises.hold_if_defined()
    }
}
