//! What the library remembers from one call to the next.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::execute::object::Pointer;
use crate::execute::value::Held;

#[derive(Default)]
pub struct Library {
    /// The functions to call at the end, with their arguments. The last is called first.
    pub at_exit: Vec<(Pointer, Vec<Held>)>,
    /// The objects that stand for the streams, `errno` and the like, made when they are first needed.
    pub(super) statics: FxHashMap<Static, Pointer>,
    pub(super) input: VecDeque<u8>,
    pub(super) is_at_end: bool,
    /// The last 34 numbers of the generator behind `rand`.
    pub(super) random: VecDeque<u32>,
    /// Where `strtok` goes on.
    pub(super) token: Option<Pointer>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Static {
    Stdin,
    Stdout,
    Stderr,
    Errno,
    CharacterClasses,
}
