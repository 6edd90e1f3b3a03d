//! What running a test takes: whether it applies here, its commands, and how it should end.

use itertools::Itertools;

use super::condition::{Features, Truth};
use super::script::{Keyword, Obstacle, Script};
use super::shell::pipelines;
use super::substitution::{Paths, RunLine, run_lines};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestPlan {
    pub run_lines: Vec<RunLine>,
    /// Whether `XFAIL:` holds.
    pub expects_failure: bool,
}

impl TestPlan {
    pub(crate) fn new(
        script: &Script,
        paths: &Paths,
        features: &Features,
    ) -> Result<TestPlan, Obstacle> {
        if let Some(obstacle) = &script.unfinished {
            return Err(obstacle.clone());
        }
        if script.of_kind(Keyword::Run).next().is_none() {
            return Err(Obstacle::Unknown("it has no `RUN:` line".into()));
        }
        let mut undecided = None;
        for (keyword, wanted) in [(Keyword::Requires, true), (Keyword::Unsupported, false)] {
            for (condition, offset) in conditions(script, keyword) {
                match evaluate(features, condition, offset)? {
                    Truth::Known(value) if value == wanted => {}
                    Truth::Known(_) => {
                        return Err(Obstacle::Unsupported(format!("{keyword}: {condition}")));
                    }
                    Truth::Unknown(feature) => undecided = Some(feature),
                }
            }
        }
        if let Some(feature) = undecided {
            return Err(unknown_feature(&feature));
        }
        let mut fails = Truth::Known(false);
        for (condition, offset) in conditions(script, Keyword::XFail) {
            let condition = if condition == "*" { "true" } else { condition };
            fails = fails.or(evaluate(features, condition, offset)?);
        }
        let decide = |condition: &str, offset| decided(evaluate(features, condition, offset)?);
        let run_lines = run_lines(script, paths, &decide)?;
        if let Some(name) = run_lines.iter().find_map(|line| line.unknown.as_ref()) {
            return Err(Obstacle::Unknown(format!("the substitution `{name}` is not known")));
        }
        Ok(TestPlan { run_lines, expects_failure: decided(fails)? })
    }
}

/// The programs that some commands start by their names alone.
pub fn programs<'a>(commands: impl Iterator<Item = &'a str>) -> Vec<String> {
    let commands = commands.flat_map(pipelines).flatten();
    let first_words =
        commands.flat_map(|it| [it.words.first().cloned(), it.call().first().cloned()]);
    let is_name = |word: &String| {
        word.starts_with(char::is_alphabetic)
            && word.chars().all(|it| it.is_alphanumeric() || "-_.+".contains(it))
    };
    first_words.flatten().filter(is_name).unique().collect()
}

/// Each with the offset of its line.
fn conditions(script: &Script, keyword: Keyword) -> impl Iterator<Item = (&str, usize)> {
    let listed = script.of_kind(keyword).flat_map(|statement| {
        statement.text.split(',').map(|condition| (condition.trim(), statement.range.start))
    });
    listed.filter(|(condition, _)| !condition.is_empty())
}

fn evaluate(features: &Features, condition: &str, offset: usize) -> Result<Truth, Obstacle> {
    let reason = || format!("`{}` is no condition", condition.trim());
    features.evaluate(condition).ok_or_else(|| Obstacle::Malformed { offset, reason: reason() })
}

fn decided(truth: Truth) -> Result<bool, Obstacle> {
    match truth {
        Truth::Known(value) => Ok(value),
        Truth::Unknown(feature) => Err(unknown_feature(&feature)),
    }
}

fn unknown_feature(feature: &str) -> Obstacle {
    Obstacle::Unknown(format!("the feature `{feature}` cannot be decided here"))
}
