//! Why a run ends.

use super::object::{Allocator, Location, ObjectInfo};
use super::origin::Flaw;
use crate::ir::{CallingConvention, Opcode, Type};
use crate::semantics::{Undefined, Unsupported};
use crate::source::Name;

pub(super) type Result<T> = std::result::Result<T, Box<Stop>>;

#[derive(Clone, Debug)]
pub enum Stop {
    /// The first function has returned, or the program has called `exit`.
    Exit(i32),
    Abort(Abort),
    Undefined(Fault),
    Unsupported(Missing),
    Limit(Limit),
}

#[derive(Clone, Debug)]
pub enum Abort {
    /// `abort`, a trap, or another function that only ends the program.
    Called(Name),
    /// With the text of the condition.
    Assertion(Vec<u8>),
}

/// Undefined behaviour.
#[derive(Clone, Debug)]
pub enum Fault {
    Arithmetic(Undefined, Option<Flaw>),
    Flawed(Use, Flaw),
    Access(BadAccess),
    Unreachable,
    FalseAssumption,
    /// With the tag of the operand bundle.
    FalseBundle(&'static str),
    OverlappingCopy,
    NotAFunction,
    /// The callee, and the type that it has.
    CalleeType(Name, Type),
    CalleeConvention(Name, CallingConvention),
    /// A `noreturn` function or call returns.
    Returns(Name),
    /// An `indirectbr` goes to a block that it does not list.
    UnlistedTarget,
    /// A function of the library, or `va_arg`, gets nothing for this argument, counted from 0.
    MissingArgument(usize),
    ArgumentType {
        index: usize,
        found: Type,
        wanted: Wanted,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Integer,
    Integer64,
    Double,
    LongDouble,
    Pointer,
    Stream,
}

/// A use of a value that must have neither poison nor `undef`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Condition,
    Address,
    Callee,
    Size,
    /// A `noundef` one, or one for the library. Counted from 0.
    Argument(usize),
    Result,
    Loaded,
    Assumption,
    /// What `cmpxchg` compares.
    Compared,
    /// The bytes that a function of the library reads.
    Contents,
    ExitStatus,
}

#[derive(Clone, Copy, Debug)]
pub struct BadAccess {
    pub intent: Intent,
    pub address: u64,
    pub size: u64,
    pub problem: Problem,
    pub object: Option<ObjectInfo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Read,
    Write,
    Free,
    /// The pointer is said to be `dereferenceable`.
    Promise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    NoObject,
    /// The object was freed so long ago that nothing is known of it.
    Forgotten,
    Dead,
    OutOfBounds,
    /// With the alignment that the access states.
    Misaligned(u64),
    Constant,
    /// The attributes of this call, or of its callee, say that it writes nothing.
    ReadOnlyCall(Location),
    /// They say that it writes only through its arguments.
    NotAnArgument(Location),
    /// What is freed is not the start of an object of this allocator.
    NotAllocated(Allocator),
}

#[derive(Clone, Debug)]
pub enum Missing {
    Function(Name),
    Variable(Name),
    Instruction(Opcode),
    InlineAssembly,
    Value(Unsupported),
    /// The target passes variadic arguments in a way that is not known here.
    Variadic,
    /// A conversion of `printf` or `scanf`.
    Conversion(Vec<u8>),
    /// Memory that is no object, where the language allows an access there.
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Steps,
    Depth,
    /// With the bytes that were asked for.
    Memory(u64),
    Addresses,
}

impl From<Fault> for Box<Stop> {
    fn from(fault: Fault) -> Box<Stop> {
        Box::new(Stop::Undefined(fault))
    }
}

impl From<Missing> for Box<Stop> {
    fn from(missing: Missing) -> Box<Stop> {
        Box::new(Stop::Unsupported(missing))
    }
}

impl From<Unsupported> for Box<Stop> {
    fn from(unsupported: Unsupported) -> Box<Stop> {
        Missing::Value(unsupported).into()
    }
}

impl From<Limit> for Box<Stop> {
    fn from(limit: Limit) -> Box<Stop> {
        Box::new(Stop::Limit(limit))
    }
}
