//! `test --update`: runs a test's commands on a copy of its text, and has `FileCheck` try the new
//! check lines before they are handed out.

use std::fs;
use std::path::Path;

use analysis::{Paths, shell_word};
use anyhow::Context;

use super::job::{Job, Step, text_of};
use super::report::{Outcome, Report};

pub fn update(job: &Job<'_>, replaces_own_checks: bool) -> anyhow::Result<Report> {
    let (source, snapshot) = (job.source, &job.source.snapshot);
    let refuse = |reason: String| Ok(job.report(Outcome::Refused, Some(reason)));
    let name = Path::new(&job.paths.test).file_name().context("the test has no name")?;
    let folder = job.folder.path().join("Copy");
    let copy = folder.join(name);
    let paths = Paths { test: text_of(&copy)?, ..job.paths.clone() };
    let test = match snapshot.test_plan(&paths, &job.shell.features) {
        Ok(test) => test,
        Err(obstacle) => return Ok(job.not_run(obstacle)),
    };
    if source.is_lossy || source.is_coloured || source.is_bitcode {
        return refuse("it holds bytes that are not text, which could not be written back".into());
    }
    let plan = match snapshot.update_plan(&test, &paths, replaces_own_checks) {
        Ok(plan) => plan,
        Err(reason) => return refuse(reason),
    };

    let (mut producers, mut checks, mut files) =
        (Vec::<Step>::new(), Vec::<Step>::new(), Vec::new());
    for step in &plan.steps {
        let mut command = step.command.clone();
        if let Some(check) = &step.check {
            let file = job.folder.path().join(format!("printed-{}", files.len()));
            let word = shell_word(&text_of(&file)?);
            command = format!("{{ {command}; }} >{word}");
            checks.push((format!("{check} <{word}"), step.range.clone()));
            files.push(file);
        }
        producers.push((command, step.range.clone()));
    }
    fs::create_dir(&folder)?;
    fs::write(&copy, snapshot.text().to_string())?;
    let report = job.run_steps(&producers)?;
    if report.outcome != Outcome::Passed {
        return Ok(report);
    }
    let read = |file| Ok(String::from_utf8_lossy(&fs::read(file)?).into_owned());
    let outputs = files.iter().map(read).collect::<anyhow::Result<Vec<String>>>()?;
    let updated = match snapshot.updated_checks(&plan, &outputs) {
        Ok(updated) => updated,
        Err(reason) => return refuse(reason),
    };

    let text = snapshot.text_after(&updated.edits);
    fs::write(&copy, &text)?;
    let report = job.run_steps(&checks)?;
    if report.outcome != Outcome::Passed {
        let reason = report.reason.or(Some("`FileCheck` would not pass the new checks".into()));
        return Ok(Report { reason, ..report });
    }
    let notes = (!updated.notes.is_empty()).then(|| updated.notes.join("; "));
    if snapshot.text() == &text {
        return Ok(job.report(Outcome::Unchanged, notes));
    }
    Ok(Report { text: Some(text), ..job.report(Outcome::Updated, notes) })
}
