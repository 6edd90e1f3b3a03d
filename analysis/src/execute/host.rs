//! What a program cannot do alone. A terminal, a debugger and a checker of claims are all hosts.

use super::memory::{Memory, Touch};
use super::object::{Location, ObjectInfo};
use super::stage::Stage;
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

pub enum Answer {
    AskLibrary,
    Return(Held),
    /// The call never returns.
    Stay,
}

pub trait Host {
    /// The next bytes of standard input. There are none at its end.
    fn read(&mut self) -> Vec<u8> {
        Vec::new()
    }

    fn write(&mut self, _stream: Stream, _bytes: &[u8]) {}

    /// The arguments of a function that `Interpreter::start_hosted` starts. `None` stops the run.
    fn arguments(&mut self, _stage: &mut Stage<'_>) -> Option<Vec<Held>> {
        None
    }

    /// What a function does that the module only declares.
    fn call(&mut self, _callee: Name, _arguments: &[Held], _stage: &mut Stage<'_>) -> Answer {
        Answer::AskLibrary
    }

    /// The bytes of a variable that the module only declares. With `None`, using them stops the run.
    fn initial_memory(&mut self, _variable: Name) -> Option<Vec<u8>> {
        None
    }

    /// Decides what the language leaves open in an instruction. The same choice of one execution may be
    /// asked for twice. Each use of a written `undef` is a choice of its own.
    fn choose(&mut self, _at: Location, choice: Choice) -> Word {
        Word::from_i64(choice.width, 0)
    }

    /// Called only under `Options::is_watched`.
    fn watch(&mut self, _event: Event<'_>, _memory: &Memory) {}
}
