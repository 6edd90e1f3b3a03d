//! The check that edits pass before they are handed out: their result has no fault that the file
//! did not have.
//!
//! Faults are compared one by one, so that an edit which removes one cannot hide that it brings
//! another. A fault is an error, or a form that the release in force has removed.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::diagnostic::Diagnostic;
use super::diagnostics::place;
use super::snapshot::{Snapshot, Unit};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Code;
use crate::ir::ItemId;
use crate::rewrite::{self, Edits, Refusal, TextEdit, compose, moved};
use crate::source::Symbol;

/// Up to this many edits are checked by editing the snapshot. For more, reading it anew is quicker.
const MOST_INCREMENTAL_EDITS: usize = 200;

pub(super) struct Accepted {
    pub result: Snapshot,
    /// All edits that lead there.
    pub edits: Vec<TextEdit>,
}

struct Fault {
    diagnostic: Diagnostic,
    /// What its item defines.
    owner: Option<Symbol>,
    /// The module-level name that it says is missing.
    missing: Option<Symbol>,
}

impl Snapshot {
    pub(super) fn gate(
        &self,
        mut edits: Vec<TextEdit>,
        cancel: &Cancel,
    ) -> Result<Accepted, Refusal> {
        let mut result = self.after(&edits);
        let renumbering = result.closed_gaps(&edits)?;
        if !renumbering.is_empty() {
            result = result.after(&renumbering);
            edits = compose(&edits, &renumbering, result.text());
        }
        match self.first_new_fault(result.faults(cancel)?, &edits, cancel)? {
            Some(fault) => {
                Err(Refusal::Because(format!("the result would not be valid: {}", fault.message)))
            }
            None => Ok(Accepted { result, edits }),
        }
    }

    /// A snapshot to try some edits on.
    fn after(&self, edits: &[TextEdit]) -> Snapshot {
        if edits.len() > MOST_INCREMENTAL_EDITS {
            return Snapshot::with_options(&self.text_after(edits), self.options());
        }
        let apply =
            |snapshot: Snapshot, edit: &TextEdit| snapshot.edit(edit.range.clone(), &edit.text);
        edits.iter().rev().fold(self.detached(), apply)
    }

    /// The edits that close the gaps in the numbers of the functions that `edits` led to, where the
    /// file is for a release that allows none.
    fn closed_gaps(&self, edits: &[TextEdit]) -> Result<Vec<TextEdit>, Refusal> {
        let mut shift = 0;
        let mut changed: Vec<Range<usize>> = Vec::new();
        for edit in edits {
            let start = edit.range.start.saturating_add_signed(shift);
            changed.push(start..start + edit.text.len());
            shift += edit.growth();
        }
        let mut renumbering = Edits::default();
        for module in self.units.iter().map(Unit::module) {
            let is_changed = |item: &ItemId| {
                let range = module.range_of(*item);
                let next = changed.partition_point(|edit| edit.end <= range.start);
                changed.get(next).is_some_and(|edit| edit.start < range.end)
            };
            renumbering.append(rewrite::close_gaps(module, module.items().filter(is_changed))?);
        }
        Ok(renumbering.finish(self.text()))
    }

    /// These include the ones that an `allow` comment or a message about the whole file hides.
    fn faults(&self, cancel: &Cancel) -> Result<Vec<Fault>, Cancelled> {
        let mut faults = Vec::new();
        for unit in self.units.iter() {
            let module = unit.module();
            for (item, finding) in unit.verified.findings(cancel)? {
                if !finding.is_error() && finding.code != Code::RemovedSyntax {
                    continue;
                }
                let mut references = module.lowered(item).references.iter();
                let missing = match finding.code {
                    Code::UndefinedName => {
                        references.find(|it| it.span == finding.span).map(|it| it.symbol)
                    }
                    _ => None,
                };
                let owner = module.item(item).symbol();
                faults.push(Fault { diagnostic: place(module, item, finding), owner, missing });
            }
        }
        Ok(faults)
    }

    /// A fault is old if the same item had the same one, or if one stood at its place, under
    /// names that may have changed since.
    fn first_new_fault(
        &self,
        mut after: Vec<Fault>,
        edits: &[TextEdit],
        cancel: &Cancel,
    ) -> Result<Option<Diagnostic>, Cancelled> {
        if after.is_empty() {
            return Ok(None);
        }
        // A missing name is reported once, wherever it is first used.
        let missing = self.missing_names();
        after.retain(|fault| fault.missing.is_none_or(|name| !missing.contains(&name)));

        let identity =
            |fault: &Fault| (fault.owner, fault.diagnostic.code, fault.diagnostic.message.clone());
        let mut before = self.faults(cancel)?.into_iter().into_group_map_by(identity);
        after.retain(|fault| before.get_mut(&identity(fault)).and_then(Vec::pop).is_none());

        // An error lists what follows from it, and that may be left once it is repaired.
        let mut places: Vec<(Option<Code>, Range<usize>)> = Vec::new();
        if !after.is_empty() {
            for Fault { diagnostic, .. } in before.into_values().flatten() {
                places.push((Some(diagnostic.code), moved(&diagnostic.range, edits)));
                places.extend(diagnostic.related.iter().map(|it| (None, moved(&it.range, edits))));
            }
        }
        let is_new = |Fault { diagnostic: new, missing, .. }: &Fault| {
            if missing.is_some() {
                return true;
            }
            let old = places.iter().position(|(code, range)| {
                code.is_none_or(|it| it == new.code) && *range == new.range
            });
            let Some(index) = old else { return true };
            places.swap_remove(index);
            false
        };
        Ok(after.into_iter().find(is_new).map(|fault| fault.diagnostic))
    }

    fn missing_names(&self) -> FxHashSet<Symbol> {
        let mut missing = FxHashSet::default();
        for module in self.units.iter().map(Unit::module) {
            let references = module.items().flat_map(|item| &module.lowered(item).references);
            missing.extend(references.map(|it| it.symbol).filter(|&it| module.find(it).is_none()));
        }
        missing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the gate lets through the edits that replace each first text by the second.
    fn passes(text: &str, replacements: &[(&str, &str)]) -> bool {
        let edit = |&(old, new): &(&str, &str)| {
            let start = text.find(old).unwrap();
            TextEdit::new(start..start + old.len(), new)
        };
        Snapshot::new(text)
            .gate(replacements.iter().map(edit).collect(), &Cancel::default())
            .is_ok()
    }

    const TEXT: &str = "define i8 @f() {\n  ret i8 %x\n}\ndefine i8 @g() {\n  ret i8 1\n}\n";

    #[test]
    fn one_error_cannot_be_traded_for_another() {
        assert!(passes(TEXT, &[("i8 1", "i8 2")]));
        assert!(passes(TEXT, &[("%x", "0")]));
        assert!(!passes(TEXT, &[("%x", "0"), ("i8 1", "i8 %x")]));
        assert!(!passes(TEXT, &[("i8 %x", "i16 0")]));
    }

    #[test]
    fn a_silenced_error_and_a_removed_form_count() {
        let silenced = format!("; ll-analyzer: allow(undefined-name)\n{TEXT}");
        assert!(!passes(&silenced, &[("i8 1", "i8 %y")]));
        assert!(!passes(TEXT, &[("i8 1", "i8 zext (i1 true to i8)")]));
    }

    #[test]
    fn a_missing_name_may_be_reported_at_another_use() {
        let text = "@a = global ptr @gone\n@b = global ptr @gone\n";
        assert!(passes(text, &[("@gone", "null")]));
        assert!(!passes(text, &[("@gone", "@other")]));
    }
}
