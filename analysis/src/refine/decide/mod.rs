//! Decides whether some inputs make a term true whatever the source chooses.
//!
//! That is a formula of the form "there is … such that for all …". `refute` turns it into a series of plain
//! ones by counterexample-guided synthesis. `satisfy` decides each by enumeration, by trying likely
//! values, or with a solver, and checks the solver's models itself.

mod budget;
mod model;
mod refute;
mod satisfy;
mod search;
mod smt;

pub use budget::{Budget, Solver, SolverFailure};
pub use model::{Model, Valuation};
pub use refute::{Query, Refuter};
pub use satisfy::satisfy;
pub use search::Tidiness;
