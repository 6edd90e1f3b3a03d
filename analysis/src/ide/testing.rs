//! What running a test and updating its checks need to know. The caller runs the commands.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::snapshot::Snapshot;
use crate::ir::{ItemId, Module};
use crate::lit::{self, Checks, Features, Obstacle, Paths, Script, TestPlan, UpdatePlan};
use crate::rewrite::TextEdit;
use crate::source::ItemKind;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UpdatedChecks {
    pub edits: Vec<TextEdit>,
    /// What the user should know about the result.
    pub notes: Vec<String>,
}

impl Snapshot {
    pub fn test_plan(&self, paths: &Paths, features: &Features) -> Result<TestPlan, Obstacle> {
        TestPlan::new(&Script::parse(&self.text().to_string()), paths, features)
    }

    /// What to run for new check lines, or why they cannot be written.
    pub fn update_plan(
        &self,
        test: &TestPlan,
        paths: &Paths,
        replaces_own_checks: bool,
    ) -> Result<UpdatePlan, String> {
        UpdatePlan::new(self.checks_of_test()?, test, paths, replaces_own_checks)
    }

    /// `outputs` has what each step with a check printed.
    pub fn updated_checks(
        &self,
        plan: &UpdatePlan,
        outputs: &[String],
    ) -> Result<UpdatedChecks, String> {
        let update = lit::update(self.checks_of_test()?, &self.source, plan, outputs)?;
        let note = |name| {
            format!(
                "`@{name}` is not fully checked: `RUN:` lines that disagree on it have no prefix of their own"
            )
        };
        let notes = update.conflicts.into_iter().map(note).collect();
        Ok(UpdatedChecks { edits: self.text_edits(update.edits), notes })
    }

    fn checks_of_test(&self) -> Result<&Checks, String> {
        self.checks().ok_or_else(|| "no comment starts with `RUN:`".to_owned())
    }

    /// The lines that `split-file` writes to a path.
    pub fn split_part(&self, path: &str) -> Option<Range<usize>> {
        lit::part(&self.checks()?.text, path)
    }

    /// Says which check lines some edits of the code may have made stale, if any.
    pub fn stale_checks(&self, edits: &[TextEdit]) -> Option<String> {
        const MOST_NAMED: usize = 3;
        let checks = self.checks().filter(|checks| !checks.directives.is_empty())?;
        let is_edited = |range: Range<usize>| {
            let next = edits.get(edits.partition_point(|edit| edit.range.end <= range.start));
            next.is_some_and(|edit| edit.range.start < range.end)
        };
        let mut names = Vec::new();
        for module in self.modules() {
            let code = |item: ItemId| {
                let start = module.range_of(item).start;
                start..start + module.item(item).code_length as usize
            };
            let mentioned = mentioned_functions(module, checks);
            let is_checked = |item: &ItemId| {
                mentioned.contains(item) || !checks.directives_in(code(*item)).is_empty()
            };
            let edited = module.items_of(ItemKind::Function).filter(|&item| is_edited(code(item)));
            names.extend(edited.filter(is_checked).filter_map(|item| module.item(item).symbol()));
        }
        let listed = names.iter().take(MOST_NAMED).map(|name| format!("`{name}`")).join(", ");
        match names.len() {
            0 => None,
            1..=MOST_NAMED => Some(format!("the check lines of {listed} may be stale now")),
            count => Some(format!(
                "the check lines of {listed} and {} more may be stale now",
                count - MOST_NAMED
            )),
        }
    }
}

/// The functions that check lines outside them are about.
fn mentioned_functions(module: &Module, checks: &Checks) -> FxHashSet<ItemId> {
    let mentions = lit::mentions(module).into_iter();
    let in_directives = mentions.filter(|it| !checks.directives_in(it.range.clone()).is_empty());
    in_directives.filter_map(|mention| mention.function).collect()
}
