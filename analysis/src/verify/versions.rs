//! What the release in force asks of a module as a whole.

use super::Verified;
use crate::diagnostic::{Code, Finding, Severity};
use crate::ir::{Form, ItemId, release_mismatch};
use crate::source::Version;

pub(super) fn check_module(verified: &Verified, findings: &mut Vec<(ItemId, Finding)>) {
    let module = &verified.module;
    let chosen = module.chosen_version();
    if let Some(site) = module.skipping_global() {
        let span = module.item(site.item).definitions[site.index as usize].span;
        let form = Form::SkippedGlobalNumber;
        let finding = release_mismatch(form.releases(), chosen, span, form.description());
        findings.extend(finding.map(|finding| (site.item, finding)));
    }
    if chosen.is_none() {
        findings.extend(newer_syntax_hint(verified));
        return;
    }
    // The chosen release rejects even the forms that are too old to have a row.
    let removed = findings.iter_mut().filter(|(_, finding)| finding.code == Code::RemovedSyntax);
    removed.for_each(|(_, finding)| finding.severity = Severity::Error);
}

/// The first form that only the newest release reads, unless the module says that it wrote it.
fn newer_syntax_hint(verified: &Verified) -> Option<(ItemId, Finding)> {
    let module = &verified.module;
    let (item, finding) = module.items().find_map(|item| {
        let found = [&module.lowered(item).newer_syntax, &verified.report(item).newer_syntax];
        Some((item, found.into_iter().flatten().min_by_key(|finding| finding.span)?))
    })?;
    (module.producer() != Some(Version::NEWEST)).then(|| (item, Finding::clone(finding)))
}
