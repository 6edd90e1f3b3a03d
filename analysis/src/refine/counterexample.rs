//! Inputs on which the target does not refine the source, with what each side does on them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::behaviour::Violation;
use super::objects::ObjectKind;
use super::pair::Side;
use crate::execute::Location;
use crate::ir::Type;
use crate::semantics::Word;
use crate::source::Name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Concrete {
    Bits(Word),
    Pointer {
        address: Word,
        object: u16,
    },
    /// With the width, as is `Undef`.
    Poison(u32),
    Undef(u32),
    Members(Vec<Concrete>),
}

#[derive(Clone, Debug)]
pub struct Counterexample {
    pub arguments: Vec<Concrete>,
    /// Where memory at entry is not zero.
    pub memory: Vec<Stored>,
    pub source: Run,
    pub target: Run,
    pub difference: Difference,
}

/// One byte of memory.
#[derive(Clone, Debug)]
pub struct Stored {
    pub object: u16,
    pub address: u64,
    pub byte: Concrete,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub steps: Vec<Executed>,
    pub ending: Ending,
    pub objects: BTreeMap<u16, Placed>,
    pub replies: Vec<Reply>,
    /// By the instruction, which of its executions it is, and the choice's number.
    pub choices: FxHashMap<(Location, usize, u32), Word>,
}

#[derive(Clone, Debug)]
pub struct Executed {
    pub at: Location,
    pub value: Option<Concrete>,
    /// Whether another use might see another value.
    pub has_undef: bool,
}

#[derive(Clone, Debug)]
pub enum Ending {
    Returns(Option<Concrete>),
    /// In a call that does not return.
    Stays(Location),
    Undefined(Location, Violation),
    /// It goes on for longer than it was followed.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Placed {
    pub kind: ObjectKind,
    pub address: u64,
    pub size: u64,
    pub is_constant: bool,
    pub is_dead: bool,
    pub is_on_heap: bool,
}

/// What an unknown callee does.
#[derive(Clone, Debug)]
pub struct Reply {
    pub at: Location,
    pub callee: Option<Name>,
    pub returns: bool,
    pub result: Option<Concrete>,
    /// The objects that it overwrites with zeros, before it writes `stored`.
    pub overwritten: Vec<u16>,
    pub stored: Vec<Stored>,
    pub freed: Vec<u16>,
}

/// The first thing that the target does and the source does not. Each pair has the source's first.
#[derive(Clone, Debug)]
pub enum Difference {
    /// As the target's ending says.
    Undefined,
    /// The calls that stand at the same place in the two runs. A side may have none left.
    Calls([Option<Location>; 2]),
    Argument {
        call: Location,
        index: usize,
        ty: Type,
        values: Values,
    },
    Ending,
    Result(Values),
    /// At the return, or before a call of the target's.
    Memory {
        call: Option<Location>,
        object: u16,
        address: u64,
        bytes: [Concrete; 2],
    },
    Freed(u16),
}

#[derive(Clone, Debug)]
pub struct Values {
    pub source: Concrete,
    pub target: Concrete,
    /// What another use of the target's value sees, if that differs.
    pub other_use: Option<Concrete>,
}

impl Counterexample {
    pub fn run(&self, side: Side) -> &Run {
        match side {
            Side::Source => &self.source,
            Side::Target => &self.target,
        }
    }
}
