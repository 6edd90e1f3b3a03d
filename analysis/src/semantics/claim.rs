//! The two things that can be said of a value, as two types.
//!
//! Each use of `undef` may see another value. So `icmp eq %x, %x` can be false, and yet `true` is
//! one of its results. An edit may put `true` in its place. An attribute that says "always true"
//! would turn the other result into poison.

use crate::ir::IntPredicate;

/// True of every result that is not poison. Only this may become an attribute or a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Is<T>(pub T);

/// True of some result, whichever others are possible. It may only become a fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MayBeReplacedBy<T>(T);

impl<T> From<Is<T>> for MayBeReplacedBy<T> {
    fn from(Is(fact): Is<T>) -> Self {
        MayBeReplacedBy(fact)
    }
}

impl<T> MayBeReplacedBy<T> {
    /// For a use at which `undef` would be undefined behaviour, such as a branch, or for a value
    /// that is proven to have no `undef` bit. There is then only one result.
    pub fn without_undef(self) -> Is<T> {
        Is(self.0)
    }
}

/// The outcome of `icmp predicate %x, %x`.
pub fn compare_with_itself(predicate: IntPredicate) -> MayBeReplacedBy<bool> {
    use IntPredicate::*;
    MayBeReplacedBy(match predicate {
        Eq | Ule | Uge | Sle | Sge => true,
        Ne | Ult | Ugt | Slt | Sgt => false,
    })
}
