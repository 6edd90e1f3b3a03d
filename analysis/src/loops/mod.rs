//! Whether each loop ends, and how often it runs.
//!
//! `judge` has the proofs that are quick enough for every loop after every edit. A loop that they
//! leave unknown is tried again on demand, in a `simplified` copy. No proof leans on `mustprogress`.

mod blockers;
mod congruence;
mod counting;
mod dead_edge;
mod encoding;
mod endless;
mod evidence;
mod invariants;
mod judge;
mod live_loop;
mod measures;
mod poison;
mod ranking;
mod scanning;
mod shrinking;
mod simplified;

pub use dead_edge::rule_out;
pub use evidence::*;
pub use judge::{Effort, Verdicts, exit_test_by_flags, judge};
pub use simplified::{Simplified, prove_simplified};
