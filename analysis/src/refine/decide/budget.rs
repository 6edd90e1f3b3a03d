//! What a verdict may use: some time, and perhaps a solver.

use std::time::{Duration, Instant};

use crate::cancel::Cancel;
use crate::refine::verdict::Cause;

/// A program that reads SMT-LIB as z3 does.
pub trait Solver: Sync {
    /// All that it prints for a script. It is stopped at the limit, or when it is cancelled.
    fn solve(
        &self,
        script: &str,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<String, SolverFailure>;
}

#[derive(Clone, Debug)]
pub enum SolverFailure {
    TimeOut,
    Broken(String),
}

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    pub deadline: Instant,
    pub cancel: &'a Cancel,
    pub solver: Option<&'a dyn Solver>,
}

impl<'a> Budget<'a> {
    pub fn left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn check(&self) -> Result<(), Cause> {
        if self.left().is_zero() || self.cancel.check().is_err() {
            return Err(Cause::TimeOut);
        }
        Ok(())
    }

    pub fn at_most(&self, time: Duration) -> Budget<'a> {
        Budget { deadline: Instant::now() + self.left().min(time), ..*self }
    }
}
