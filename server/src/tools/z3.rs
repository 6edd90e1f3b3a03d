//! The solver.

use std::path::Path;
use std::time::Duration;

use analysis::{Cancel, Solver, SolverFailure};
use anyhow::Context;

use super::program::{Limits, Program};

const MOST_OUTPUT: usize = 16 << 20;
const MOST_MEGABYTES: u32 = 4096;

#[derive(Clone)]
pub struct Z3(Program);

impl Z3 {
    /// The program that the user has named, or else the one on the PATH if there is one.
    pub fn find(named: Option<&Path>) -> anyhow::Result<Option<Z3>> {
        let path = match named {
            Some(named) => Some(
                which::which(named)
                    .with_context(|| format!("cannot use {} as the solver", named.display()))?,
            ),
            None => which::which_global("z3").ok().filter(|path| path.is_absolute()),
        };
        Ok(path.map(std::path::absolute).transpose()?.map(|path| Z3(Program { path })))
    }

    pub fn as_solver(z3: &Option<Z3>) -> Option<&dyn Solver> {
        z3.as_ref().map(|z3| z3 as &dyn Solver)
    }
}

impl Solver for Z3 {
    fn solve(
        &self,
        script: &str,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<String, SolverFailure> {
        // Its own limit ends it even if this program is killed first.
        let (time, memory) =
            (format!("-T:{}", limit.as_secs() + 2), format!("-memory:{MOST_MEGABYTES}"));
        let limits = Limits { time: limit, output: MOST_OUTPUT, cancel };
        let finished = self.0.run(&["-in", "-smt2", &time, &memory], script.as_bytes(), limits);
        let finished = finished.map_err(|error| SolverFailure::Broken(format!("{error:#}")))?;
        match finished.status {
            None => Err(SolverFailure::TimeOut),
            // It ends with 1 when it is asked for the values of a formula that has none.
            Some(status) if matches!(status.code(), Some(0 | 1)) => {
                Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
            }
            Some(status) => Err(SolverFailure::Broken(format!("it ended with {status}"))),
        }
    }
}
