//! The breakpoints of the running file.

use std::collections::HashMap;

use analysis::{Condition, Position, Program, Run};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::source::{Named, Source};

/// An instruction may have several, each with or without a condition.
#[derive(Default)]
pub struct Breakpoints(HashMap<Position, Vec<Option<Condition>>>);

#[derive(Deserialize)]
pub struct SetBreakpoints {
    source: Named,
    breakpoints: Option<Vec<Wanted>>,
}

#[derive(Deserialize)]
struct Wanted {
    line: usize,
    condition: Option<String>,
}

impl Breakpoints {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn stop(&self, run: &Run<'_>) -> bool {
        let here = run.position().and_then(|position| self.0.get(&position));
        let holds =
            |condition: &Option<Condition>| condition.as_ref().is_none_or(|it| run.holds(it));
        here.is_some_and(|conditions| conditions.iter().any(holds))
    }

    /// Replaces all those of one file.
    pub fn set(&mut self, arguments: SetBreakpoints, program: &Program, source: &Source) -> Value {
        let is_own = source.is(&arguments.source);
        if is_own {
            self.0.clear();
        }
        let answer = |wanted: Wanted| {
            if !is_own {
                return refused("this file is not the one that is running");
            }
            match self.add(&wanted, program, source.conventions.first_line()) {
                Ok(line) => json!({ "verified": true, "line": line }),
                Err(message) => refused(&message),
            }
        };
        json!({ "breakpoints": arguments.breakpoints.into_iter().flatten().map(answer).collect_vec() })
    }

    /// Gives the line that it stops on.
    fn add(
        &mut self,
        wanted: &Wanted,
        program: &Program,
        first_line: usize,
    ) -> Result<usize, String> {
        let found = wanted.line.checked_sub(first_line).and_then(|line| program.breakpoint(line));
        let (position, line) = found.ok_or("no instruction is on this line")?;
        let condition = wanted.condition.as_deref().filter(|text| !text.trim().is_empty());
        let condition = condition.map(str::parse).transpose()?;
        self.0.entry(position).or_default().push(condition);
        Ok(line + first_line)
    }
}

fn refused(message: &str) -> Value {
    json!({ "verified": false, "reason": "failed", "message": message })
}
