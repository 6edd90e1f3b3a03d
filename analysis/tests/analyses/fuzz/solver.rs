//! A solver that invents models and garbles them: a correct pair is never called wrong, nor a wrong one
//! correct. It never says `unsat`, which is the one answer that has to be believed.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use analysis::{Cancel, Outcome, RefinementLimits, Snapshot, Solver, SolverFailure};
use fastrand::Rng;
use testkit::fuzz::{self, pick};

use super::own_files;

const PIECES: [&str; 11] =
    ["(", ")", " v0 ", " v99999 ", " #x", " #b", "-", "_", " true ", "(error \"", "(_ bv1 8)"];

struct Liar<'a> {
    rng: Mutex<Rng>,
    answers: &'a AtomicU64,
}

fn random_value(rng: &mut Rng, sort: &str) -> String {
    let Some(width) = sort.strip_prefix("(_ BitVec ") else { return rng.bool().to_string() };
    let width: usize = width.trim_end_matches(')').parse().unwrap();
    let (filler, random_bits) = (*pick(rng, &['0', '0', '1']), *pick(rng, &[0, 2, 5, width]));
    let bit = |place| if place < random_bits { *pick(rng, &['0', '1']) } else { filler };
    format!("#b{}", (0..width).rev().map(bit).collect::<String>())
}

impl Solver for Liar<'_> {
    fn solve(&self, script: &str, _: Duration, _: &Cancel) -> Result<String, SolverFailure> {
        self.answers.fetch_add(1, Ordering::Relaxed);
        let rng = &mut *self.rng.lock().unwrap();
        if rng.u8(..6) == 0 {
            return Err(SolverFailure::Broken("it has had enough".into()));
        }
        let asked = script.rsplit("(get-value").next().unwrap();
        let asked: Vec<&str> = asked.split([' ', '(', ')']).collect();
        let mut answer = "sat\n(".to_owned();
        for declaration in script.lines().filter_map(|line| line.strip_prefix("(declare-const ")) {
            let (name, sort) = declaration.split_once(' ').unwrap();
            if asked.contains(&name) {
                answer += &format!("({name} {})\n", random_value(rng, sort));
            }
        }
        answer += ")\n";
        Ok(if rng.bool() { answer } else { fuzz::mutated(rng, &answer, &PIECES) })
    }
}

#[test]
fn a_lying_solver_gives_no_false_verdict() {
    let mut pairs = Vec::new();
    for text in own_files("analysis/tests/refinement/cases") {
        for pair in Snapshot::new(&text).pairs() {
            let expected = text[..pair.range().start].rsplit("; expect ").next().unwrap();
            if expected.starts_with("correct") {
                pairs.push((pair, Outcome::Wrong));
            } else if expected.starts_with("wrong") {
                pairs.push((pair, Outcome::Correct));
            }
        }
    }
    let answers = AtomicU64::new(0);
    let generate = |rng: &mut Rng| pick(rng, &pairs).0.names()[1].clone();
    fuzz::run("solver", 100, generate, |rng, target| {
        let (pair, false_verdict) = pairs.iter().find(|it| it.0.names()[1] == target).unwrap();
        let liar = Liar { rng: Mutex::new(rng.fork()), answers: &answers };
        let limits = RefinementLimits { timeout: Duration::from_secs(60), unroll: None };
        let judgement = pair.judge(limits, Some(&liar), &Cancel::default()).unwrap();
        // A proof for a few trips says nothing against a counterexample that needs more.
        let is_bounded = judgement.assuming.iter().any(|it| it.contains("goes round"));
        assert!(judgement.outcome != *false_verdict || is_bounded, "{}", judgement.reason);
    });
    assert!(answers.into_inner() > 0);
}
