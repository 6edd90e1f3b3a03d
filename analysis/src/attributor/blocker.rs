//! What keeps an AA from being proven.

use crate::ir::{BlockId, InstId};
use crate::semantics::Synchronization;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocker {
    /// An instruction does something that the AA rules out.
    At(InstId, Cause),
    /// The loop or irreducible cycle that starts here is not proven to end.
    Cycle(BlockId),
    /// The function is on a cycle of calls, and the AA may not be assumed.
    Recursion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It is a call of which the same is not proven, or a line with an error.
    Call,
    CallsItself,
    Returns,
    /// It is a `ret` of a value that lacks the property.
    ReturnsWeakValue,
    /// It is a pad that does not catch every exception.
    PartialHandler,
    PassesExceptionOn,
    Synchronizes(Synchronization),
    VolatileWrite,
    ReturnsTwice,
    WritesMemory,
    GoesBeyondArguments,

    // What is done with one pointer.
    ComparesIt,
    StoresIt,
    LetsItEscape,
    WritesThroughIt,
    ShowsItsAddress,
    PassesItInBundle,
}

impl Blocker {
    pub fn call(id: InstId) -> Blocker {
        Blocker::At(id, Cause::Call)
    }
}
