//! What `refine` and `log --validate` share: their flags, judging in parallel, and the report of a verdict.

use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use analysis::{Cancel, Cancelled, Outcome, RefinementLimits, Row, Solver, StepVerdict};
use anyhow::anyhow;
use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::finished;
use super::in_order::in_order;
use super::output::Output;
use crate::tools::Z3;

const LONGEST_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 3600);

/// The flags of every command that checks refinement.
#[derive(clap::Args)]
pub struct Proving {
    /// How long one pair may take
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// How often a loop may go round. Without it, 2 times, and then 8 and 32 if that is quick
    #[arg(long, value_name = "N")]
    unroll: Option<u32>,
    /// The z3 to use. Without it, the one on the PATH
    #[arg(long, value_name = "PATH")]
    solver: Option<PathBuf>,
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    let time = Duration::try_from_secs_f64(text.parse()?).ok().filter(|time| !time.is_zero());
    Ok(time.ok_or(anyhow!("it must be above zero"))?.min(LONGEST_TIMEOUT))
}

impl Proving {
    /// Judges some pairs or steps in parallel, and prints the report of each in their order.
    pub fn judge_all<T: Sync>(
        &self,
        subjects: &[T],
        judge: impl Fn(
            &T,
            RefinementLimits,
            Option<&dyn Solver>,
            &Cancel,
        ) -> Result<StepVerdict, Cancelled>
        + Sync,
        report: impl Fn(&T, &StepVerdict) -> anyhow::Result<String>,
    ) -> anyhow::Result<Vec<Outcome>> {
        let limits = RefinementLimits { timeout: self.timeout, unroll: self.unroll };
        let solver = Z3::find(self.solver.as_deref())?;
        let (bar, mut output) = (ProgressBar::new(subjects.len() as u64), Output::new());
        let (sender, verdicts) = mpsc::channel();
        let judge_one = |(index, subject)| {
            let verdict = judge(subject, limits, Z3::as_solver(&solver), &Cancel::default());
            bar.inc(1);
            (index, finished(verdict))
        };
        let mut outcomes = Vec::new();
        std::thread::scope(|scope| {
            // Taking the subjects in order keeps few verdicts waiting for an earlier one.
            let judged = subjects.iter().enumerate().par_bridge().map(judge_one);
            scope.spawn(move || judged.try_for_each(|verdict| sender.send(verdict).ok()));
            for (subject, verdict) in subjects.iter().zip(in_order(verdicts)) {
                let text = report(subject, &verdict)?;
                bar.suspend(|| output.write_all(text.as_bytes()).and_then(|()| output.flush()))?;
                outcomes.push(verdict.outcome);
            }
            anyhow::Ok(())
        })?;
        bar.finish_and_clear();
        Ok(outcomes)
    }
}

/// Such as `3 correct, 1 wrong, 0 unknown`.
pub fn counts(outcomes: &[Outcome]) -> String {
    let count =
        |outcome| format!("{} {outcome}", outcomes.iter().filter(|it| **it == outcome).count());
    [Outcome::Correct, Outcome::Wrong, Outcome::Unknown].map(count).join(", ")
}

/// Adds the fields of a verdict to a JSON object.
pub fn add_fields(object: &mut Value, verdict: &StepVerdict) {
    object["verdict"] = json!(verdict.outcome.to_string());
    object["reason"] = json!(verdict.reason);
    let Some(judgement) = &verdict.judgement else { return };
    let texts = |rows: &[Row]| rows.iter().map(|row| row.text.clone()).collect_vec();
    object["assuming"] = json!(judgement.assuming);
    object["inputs"] = judgement.inputs.iter().cloned().collect();
    object["source_values"] = json!(texts(&judgement.source_values));
    object["target_values"] = json!(texts(&judgement.target_values));
}
