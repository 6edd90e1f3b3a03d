//! How a value changes from trip to trip, as LLVM's ScalarEvolution has it.
//!
//! `expression` is the one description of a value: as arithmetic on other values, or as an induction
//! variable with its start and its next values. It is read in two algebras:
//!
//! - modulo 2 to the width, where no flag is needed (`Sum`, `Recurrence`), for trip counts and edits;
//! - over the integers, where it matters what may wrap (`Polynomial`, `Subscripts`), for dependences.
//!
//! Ranking functions read the same description as inequalities along one path through a loop.

mod expression;
mod leaders;
mod polynomial;
mod recurrence;
mod subscripts;
mod sum;
mod trip_count;

pub use expression::{Evolution, Expression};
pub use leaders::{Leaders, is_pure};
pub use polynomial::{Interval, Monomial, Polynomial, Unknown, Variable};
pub use recurrence::{Recurrence, Recurrences};
pub use subscripts::{Base, Form, Scope, Subscripts};
pub use sum::Sum;
pub use trip_count::{ExitTest, TripCount};
