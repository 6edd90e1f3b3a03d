//! Whether one function may replace another: translation validation, as Alive2 does it.
//!
//! A target *refines* a source if, for every input on which the source has no undefined behaviour, the
//! target has none, and its result, its calls and its final memory are among those that the source
//! allows.
//!
//! 1. `encode` runs each function on terms, with its loops unrolled. Both live in one `World`, which
//!    has their inputs: arguments, memory, and all that unknown callees do.
//! 2. `compare` states, as one term, that the target does something that the source does not.
//! 3. `decide` looks for inputs that make the term true whatever the source chooses.
//! 4. `replay` runs both functions on those inputs in the interpreter.
//!
//! What is not modelled exactly is a `Blocker`, and is read in two ways. A proof holds under the *strict*
//! reading, and a counterexample under the *lenient* one. Between them the verdict is unknown.

mod behaviour;
mod bytes;
mod compare;
mod counterexample;
mod decide;
mod encode;
mod history;
mod judge;
mod objects;
mod pair;
mod pairing;
mod read_model;
mod reading;
mod replay;
mod same;
mod symbols;
mod verdict;
mod world;

pub use behaviour::Violation;
pub use counterexample::*;
pub use decide::{Solver, SolverFailure};
pub use judge::{Limits, Verdict, judge};
pub use objects::ObjectKind;
pub use pair::{Pair, Side, Subject};
pub use replay::Script;
pub use verdict::*;
