//! What qualifies a proof, and why there may be no verdict.

use super::pair::Side;
use crate::execute::Location;
use crate::ir::{Attr, Type};
use crate::source::{Atom, Name};

/// What a proof leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// No loop or recursion goes round more often.
    Trips(u32),
    DefinedArguments,
    /// Neither the caller's memory nor the result of an unknown call holds `undef`.
    DefinedMemory,
    VScale(u32),
    /// The target's attachments of this kind are true if the source's are.
    Metadata(Atom),
    /// Rounding is to the nearest, and nobody reads the exception flags.
    FloatEnvironment,
    /// The target's maths library gives what the host's does.
    MathsLibrary,
}

/// Why the verdict is unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    Signature,
    /// The layouts differ, or one is not known.
    Layout,
    Instruction(Side, Location),
    Type(Type),
    TooLarge,
    /// Every run of the source needs more trips than these.
    NoRunEnds(u32),
    NoSolver,
    TimeOut,
    /// With the solver's complaint.
    Solver(String),
    /// Each counterexample that was tried gave way to another choice of the source's, or rested on a
    /// function that the solver does not compute.
    Inconclusive,
    Blocked(Blocker),
    /// The interpreter did not confirm the counterexample.
    NotReplayed,
    /// The function is local, so the counterexample may be one that no caller passes.
    HasCallers,
    /// Nothing writes this internal variable, so the counterexample may give it a value that it never has.
    Unwritten(Name),
}

/// Something that is not modelled exactly, on which the verdict depends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocker {
    Attribute(Attr),
    Metadata(Atom),
    Bundle(Atom),
    /// An optimiser may know more of this function than its declaration says.
    Callee(Name),
    /// Calls or atomic accesses with few effects may be moved or dropped.
    CallOrder,
    /// A `tail` call must not touch the stack of its caller.
    TailCall,
    InlineAssembly,
    FastMath,
    MathsLibrary,
    /// Where objects are placed, or which object an address belongs to.
    Addresses,
    AddressSpace,
    /// An optimiser may have seen all the uses of this variable.
    Global(Name),
    /// Whether memory that was never written holds `undef` or poison.
    Uninitialized,
    /// Whether a copy through an integer may spread poison over its bytes.
    PoisonInMemory,
    Allocation,
    /// The interpreter would need too much memory to replay it.
    LargeObject,
    /// A dump lacks declarations or attribute groups.
    PartialModule,
}
