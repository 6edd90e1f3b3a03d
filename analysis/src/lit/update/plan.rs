//! Which commands give the output that the check lines are written from.

use std::ops::Range;

use super::form::Form;
use crate::lit::checks::Checks;
use crate::lit::directive::Kind;
use crate::lit::file_check::FileCheck;
use crate::lit::plan::TestPlan;
use crate::lit::shell::{Command, pipelines};
use crate::lit::substitution::{Paths, RunLine};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UpdateStep {
    /// A `RUN:` line without its `| FileCheck`. One that has none may prepare a file, and is whole.
    pub command: String,
    pub range: Range<usize>,
    /// The `FileCheck` command, which has to pass on that output afterwards.
    pub check: Option<String>,
}

#[derive(Clone, Debug)]
pub struct UpdatePlan {
    pub steps: Vec<UpdateStep>,
    /// One for each step that has a check.
    pub(super) readers: Vec<FileCheck>,
    pub(super) form: Form,
    pub(super) paths: Paths,
}

impl UpdatePlan {
    pub(crate) fn new(
        checks: &Checks,
        test: &TestPlan,
        paths: &Paths,
        replaces_own_checks: bool,
    ) -> Result<UpdatePlan, String> {
        let form = Form::of(&checks.text)?;
        if test.expects_failure {
            return Err("`XFAIL:` says that its output is wrong".into());
        }
        let mut plan =
            UpdatePlan { steps: Vec::new(), readers: Vec::new(), form, paths: paths.clone() };
        let mut other_prefixes = Vec::new();
        for line in &test.run_lines {
            let pipelines = pipelines(&line.command);
            let all: Vec<FileCheck> =
                pipelines.iter().flatten().filter_map(FileCheck::of).collect();
            let last = pipelines.last().map_or(&[][..], Vec::as_slice);
            match (&*all, split(line, last, paths)) {
                ([], _) => {
                    let command = line.command.clone();
                    plan.steps.push(UpdateStep { command, range: line.range.clone(), check: None });
                }
                ([reader], Some(step)) => {
                    plan.steps.push(step);
                    plan.readers.push(reader.clone());
                }
                _ => other_prefixes.extend(all.into_iter().flat_map(|reader| reader.prefixes)),
            }
        }
        let last = plan.steps.iter().rposition(|step| step.check.is_some());
        plan.steps.truncate(last.ok_or("no `RUN:` line has the form `opt … | FileCheck %s`")? + 1);
        if let Some(prefix) = other_prefixes.iter().find(|prefix| plan.writes(prefix)) {
            return Err(format!(
                "a command other than `opt … | FileCheck %s` uses the prefix `{prefix}` too"
            ));
        }
        // No script writes these kinds.
        let is_own = |kind| !form.has_header || matches!(kind, Kind::Not | Kind::Dag | Kind::Count);
        let mut replaced = checks.directives.iter().filter(|it| plan.writes(&it.prefix));
        if !replaces_own_checks && replaced.any(|directive| is_own(directive.kind)) {
            return Err("it has checks that were written by hand; `--force` replaces them".into());
        }
        Ok(plan)
    }

    pub(super) fn writes(&self, prefix: &str) -> bool {
        self.readers.iter().any(|reader| reader.prefixes.iter().any(|it| it == prefix))
    }
}

fn split(line: &RunLine, pipeline: &[Command], paths: &Paths) -> Option<UpdateStep> {
    let (last, before) = pipeline.split_last()?;
    let reader = FileCheck::of(last)?;
    let is_ours = reader.file == paths.test && !reader.reads_input_file;
    if !is_ours
        || pipeline.iter().any(Command::is_negated)
        || !before.iter().any(|it| it.starts("opt"))
    {
        return None;
    }
    let end = before.last()?.range.end;
    let errors = if line.command[end..].starts_with("|&") { " 2>&1" } else { "" };
    Some(UpdateStep {
        command: format!("{}{errors}", &line.command[..end]),
        range: line.range.clone(),
        check: Some(line.command[last.range.clone()].to_owned()),
    })
}
