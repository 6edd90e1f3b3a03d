//! What a program cannot do alone. A terminal, a debugger and a checker of claims are all hosts.

use super::memory::{Memory, Touch};
use super::object::{Location, ObjectInfo};
use super::value::Held;
use crate::ir::{BlockId, ItemId};
use crate::semantics::{Choice, Word};
use crate::source::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// A function is about to run its first instruction.
    Entered {
        function: ItemId,
        arguments: &'a [Held],
    },
    /// An instruction is complete, with its result if it has one. A call is when it has returned.
    Executed {
        at: Location,
        result: &'a Held,
    },
    /// A terminator leads to a block, whose phis are executed next.
    Edge {
        at: Location,
        to: BlockId,
    },
    /// A `ret` leaves its function.
    Left {
        at: Location,
        result: &'a Held,
    },
    Touched {
        at: Location,
        touch: Touch,
    },
    /// An object of the heap is freed.
    Freed {
        at: Location,
        object: ObjectInfo,
    },
}

pub trait Host {
    /// The next bytes of standard input. There are none at its end.
    fn read(&mut self) -> Vec<u8> {
        Vec::new()
    }

    fn write(&mut self, _stream: Stream, _bytes: &[u8]) {}

    /// The result of a function that neither the module nor the library has. `None` stops the run.
    fn call(&mut self, _callee: Name, _arguments: &[Held], _memory: &mut Memory) -> Option<Held> {
        None
    }

    /// The bytes of a variable that the module only declares. With `None`, using them stops the run.
    fn initial_memory(&mut self, _variable: Name) -> Option<Vec<u8>> {
        None
    }

    /// Decides what the language leaves open, in the instruction that is the run's `step`th. The same
    /// choice of one step may be asked for twice. Each use of a written `undef` is a choice of its own.
    fn choose(&mut self, _step: u64, choice: Choice) -> Word {
        Word::from_i64(choice.width, 0)
    }

    /// Called only under `Options::is_watched`.
    fn watch(&mut self, _event: Event<'_>, _memory: &Memory) {}
}
