//! One call that has not returned yet.

use std::rc::Rc;

use super::code::Code;
use super::library::Resumption;
use super::object::{Location, Pointer};
use crate::ir::InstId;

pub struct Frame<'m> {
    pub(super) code: Rc<Code<'m>>,
    /// The instruction that runs next, or the call that is under way.
    pub(super) next: InstId,
    /// Where its registers, and its objects, start on the interpreter's two stacks.
    pub(super) first_register: usize,
    pub(super) first_object: usize,
    pub(super) extras: Option<Pointer>,
    /// Whether it has limited what may be written.
    pub(super) is_restricted: bool,
    /// Whether it was made by a `Shortcut::Call`, which has nothing to check when it returns.
    pub(super) is_plain: bool,
    /// The function of the library that has called it, such as `qsort`.
    pub(super) resumption: Option<Box<Resumption>>,
}

impl Frame<'_> {
    #[inline]
    pub fn location(&self) -> Location {
        Location { function: self.code.item, instruction: self.next }
    }
}
