//! Why some code cannot be outlined.

use crate::ir::Opcode;
use crate::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoCode,
    /// No code can be taken out of its function.
    Host(HostObstacle),
    Opcode(Opcode),
    Call(CallObstacle),
    /// With its name as it is written.
    Intrinsic(&'static str),
    Operand(OperandObstacle),
    /// It has a terminator, in a function where a block has its address taken.
    BlockAddress,
    UseListOrder,
    SplitsPhis,
    SecondEntry,
    PhiEntries,
    Unreachable,
    /// The target has no call with these parameters, or no return of these results.
    Parameters(Target),
    Results(Target),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostObstacle {
    Broken,
    NoOutline,
    Naked,
    Flatten,
    Coroutine,
    SmeState,
    Shader,
    Interrupt,
    Gc,
    Funclets,
    AvailableExternally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallObstacle {
    InlineAsm,
    MustTail,
    GuaranteedTail,
    ReturnsTwice,
    Convergent,
    NoMerge,
    Bundle,
    ArgumentsInFrame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandObstacle {
    Token,
    UnpassableType,
    HugeType,
    UnknownType,
    MetadataNode,
    Label,
    SwiftError,
    BlockAddress,
    UnknownConstant,
    DiscardableSymbol,
}
