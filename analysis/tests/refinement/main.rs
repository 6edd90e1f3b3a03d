//! Refinement, with a real z3.

mod actions;
mod cases;
mod corpus;
mod slips;

use std::time::Duration;

use analysis::{
    Cancel, FunctionPair, Judgement, RefinementLimits, Snapshot, Solver, SolverFailure,
};
use testkit::Tool;

struct Z3(Tool);

impl Z3 {
    fn find() -> Option<Z3> {
        Tool::find("z3").map(Z3)
    }
}

impl Solver for Z3 {
    fn solve(&self, script: &str, limit: Duration, _: &Cancel) -> Result<String, SolverFailure> {
        let output = self.0.run_within(&["-in", "-smt2"], script, limit);
        output.map(|output| output.stdout).ok_or(SolverFailure::TimeOut)
    }
}

fn limits(seconds: u64) -> RefinementLimits {
    RefinementLimits { timeout: Duration::from_secs(seconds), unroll: None }
}

fn judge(pair: &FunctionPair, z3: Option<&Z3>, seconds: u64) -> Judgement {
    pair.judge(limits(seconds), z3.map(|it| it as &dyn Solver), &Cancel::default()).unwrap()
}

/// The functions of two texts that have one name and different bodies or headers.
fn changed_functions(old: &str, new: &str) -> Vec<FunctionPair> {
    let text_of = |text: &str, name: &str| {
        let header = text
            .lines()
            .position(|it| it.starts_with("define") && it.contains(&format!("@{name}(")))?;
        Some(text.lines().skip(header).take_while(|line| *line != "}").collect::<String>())
    };
    let mut pairs = Snapshot::new(old).pairs_with(&Snapshot::new(new));
    pairs.retain(|pair| text_of(old, &pair.names()[0]) != text_of(new, &pair.names()[0]));
    pairs
}
