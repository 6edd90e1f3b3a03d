//! The one list of a file's actions and quick fixes. No edit leaves here before the text that it
//! would give has been parsed and verified.

use std::ops::Range;

use super::diagnostics::Depth;
use super::snapshot::Unit;
use super::{Diagnostic, Snapshot, diagnostics};
use crate::cancel::{Cancel, Cancelled};
use crate::flow::DominatorTree;
use crate::ir::ItemId;
use crate::rewrite::{self, Action, Edits, Refusal, Request, Scope, TextEdit};
use crate::source::{Name, Span, Symbol};
use strum::IntoEnumIterator;

/// Up to this many edits are checked by editing the snapshot. For more, reading it anew is quicker.
const MOST_INCREMENTAL_EDITS: usize = 200;

/// Where to apply an action, in bytes of the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// Wherever it applies.
    #[default]
    File,
    /// To the function, loop or region at a cursor or line.
    At(Range<usize>),
    /// To exactly what is selected.
    Selection(Range<usize>),
}

/// What to apply, and where. It holds only plain data, so that it can be resolved later.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    pub actions: Vec<Action>,
    pub extent: Extent,
    /// Whether to outline even where that saves nothing.
    pub ignores_cost: bool,
}

impl Command {
    pub fn new(actions: Vec<Action>, extent: Extent) -> Command {
        Command { actions, extent, ignores_cost: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeAction {
    pub title: String,
    /// The diagnostic that it is a quick fix for.
    pub fixes: Option<Diagnostic>,
    pub is_preferred: bool,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// A repair of one error. Others may remain, so its result is not verified.
    Edits(Vec<TextEdit>),
    /// `Snapshot::apply` gives the edits.
    Command(Command),
    /// It is listed only to say why it cannot be applied.
    Refused(String),
}

impl Snapshot {
    /// What can be done at a cursor, or with a selection.
    pub fn code_actions(
        &self,
        range: Range<usize>,
        cancel: &Cancel,
    ) -> Result<Vec<CodeAction>, Cancelled> {
        let Some((unit, item, span)) = self.locate_range(&range) else { return Ok(Vec::new()) };
        // Looking for a bad paste takes all the errors of the file, so only a broken item asks.
        let is_broken_at = |offset| {
            self.locate(offset).is_some_and(|(unit, item, _)| unit.verified.is_broken(item))
        };
        if is_broken_at(range.start) || is_broken_at(range.end) || self.has_stray_characters() {
            let damage = self.damage(cancel)?;
            if !damage.is_empty() {
                return Ok(damage.into_iter().filter_map(|it| it.quick_fix(&range)).collect());
            }
        }
        let module = unit.module();
        let is_here = |found: Span| found.start <= span.end && span.start <= found.end;
        let depth = match (unit.is_warm(), unit.verified.is_broken(item)) {
            (false, _) => Depth::Verifier,
            (true, true) => Depth::Analyses,
            (true, false) => Depth::Everything,
        };
        let findings = diagnostics::findings(unit, depth, &|id| id == item, cancel)?.into_iter();
        let findings: Vec<_> =
            findings.map(|(_, finding)| finding).filter(|finding| is_here(finding.span)).collect();

        let mut actions = Vec::new();
        for finding in &findings {
            for (index, fix) in finding.fixes.iter().enumerate() {
                let mut edits = Edits::default();
                fix.edits.iter().for_each(|edit| {
                    edits.replace(edit.span.in_file(module.range_of(item).start), &edit.text)
                });
                let fixes = Some(diagnostics::place(module, item, finding.clone()));
                actions.push(CodeAction {
                    title: fix.title.clone(),
                    fixes,
                    is_preferred: index == 0,
                    change: Change::Edits(edits.finish(self.text())),
                });
            }
        }
        if !unit.is_warm() {
            return Ok(actions);
        }
        let scope =
            if range.is_empty() { Scope::At(item, span) } else { Scope::Selection(item, span) };
        let request =
            Request { attributor: Some(unit.attributor(cancel)?), ..request(unit, scope, cancel) };
        for (action, offer) in Action::iter().flat_map(|action| {
            action.offers(&request).into_iter().map(move |offer| (action, offer))
        }) {
            let in_file = |item, span: Span| span.in_file(module.range_of(item).start);
            let extent = match offer.scope {
                Scope::Module => Extent::File,
                Scope::At(item, span) => Extent::At(in_file(item, span)),
                Scope::Selection(item, span) => Extent::Selection(in_file(item, span)),
            };
            let fixed = findings.iter().find(|finding| Some(finding.code) == offer.fixes);
            actions.push(CodeAction {
                title: offer.title,
                fixes: fixed.map(|finding| diagnostics::place(module, item, finding.clone())),
                is_preferred: offer.is_preferred,
                change: offer
                    .refusal
                    .map_or(Change::Command(Command::new(vec![action], extent)), Change::Refused),
            });
        }
        Ok(actions)
    }

    /// The edits of a command, which are none if it applies nowhere in the file.
    ///
    /// Neighbouring actions that belong to one Attributor run share its fixpoint. Otherwise each
    /// action works on the result of the one before.
    pub fn apply(&self, command: &Command, cancel: &Cancel) -> Result<Vec<TextEdit>, Refusal> {
        let mut runs =
            command.actions.chunk_by(|a, b| a.is_manifest() && b.is_manifest()).peekable();
        let (mut snapshot, mut extent) = (self.clone(), command.extent.clone());
        let mut all = Vec::new();
        while let Some(actions) = runs.next() {
            let mut edits = snapshot.edits(actions, &extent, command.ignores_cost, cancel)?;
            let derived = std::mem::take(&mut edits.dominators);
            let edits = edits.finish(snapshot.text());
            if edits.is_empty() && extent != Extent::File && all.is_empty() && runs.peek().is_none()
            {
                let names = itertools::join(&command.actions, ",");
                return Err(Refusal::Because(format!("`{names}` has nothing to do there")));
            }
            if !edits.is_empty() {
                let (result, edits) = snapshot.verified_result(edits, cancel)?;
                snapshot = result;
                debug_assert!(derived.iter().all(|(name, tree)| snapshot.has_tree(*name, tree)));
                extent = extent.moved_by(&edits);
                all = compose(&all, &edits, &snapshot);
            }
        }
        Ok(all)
    }

    fn locate_range(&self, range: &Range<usize>) -> Option<(&Unit, ItemId, Span)> {
        let (unit, item, start) = self.locate(range.start)?;
        let length = unit.module().range_of(item).len();
        Some((unit, item, Span::new(start as usize, (start as usize + range.len()).min(length))))
    }

    fn edits(
        &self,
        actions: &[Action],
        extent: &Extent,
        ignores_cost: bool,
        cancel: &Cancel,
    ) -> Result<Edits, Refusal> {
        let scopes: Vec<(&Unit, Scope)> = match extent {
            Extent::File => self.units.iter().map(|unit| (unit, Scope::Module)).collect(),
            Extent::At(range) | Extent::Selection(range) => {
                let Some((unit, item, span)) = self.locate_range(range) else {
                    return Ok(Edits::default());
                };
                if unit.verified.is_broken(item) && actions != [Action::Renumber] {
                    return Err(Refusal::Because(
                        "the code there has an error; repair that first".into(),
                    ));
                }
                vec![(
                    unit,
                    if matches!(extent, Extent::At(_)) {
                        Scope::At(item, span)
                    } else {
                        Scope::Selection(item, span)
                    },
                )]
            }
        };
        let reads_analyses = actions.iter().any(|action| action.reads_analyses());
        if reads_analyses && *extent == Extent::File {
            self.analyse(cancel)?;
        }
        let mut edits = Edits::default();
        for (unit, scope) in scopes {
            let attributor = reads_analyses.then(|| unit.attributor(cancel)).transpose()?;
            let request = Request { attributor, ignores_cost, ..request(unit, scope, cancel) };
            edits.append(rewrite::edits(actions, &request)?);
        }
        Ok(edits)
    }

    /// Whether a derived dominator tree is the one that the text gives a function.
    fn has_tree(&self, function: Name, derived: &DominatorTree) -> bool {
        self.units.iter().any(|unit| {
            let site = unit.module().find(Symbol::Global(function));
            let flow = site.and_then(|site| unit.verified.flow(site.item));
            flow.is_some_and(|(_, flow)| flow.dominators == *derived)
        })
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
            shift += growth(edit);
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

    /// The snapshot after some edits, unless they bring a new error, and all edits that lead there.
    fn verified_result(
        &self,
        mut edits: Vec<TextEdit>,
        cancel: &Cancel,
    ) -> Result<(Snapshot, Vec<TextEdit>), Refusal> {
        let mut result = self.after(&edits);
        let renumbering = result.closed_gaps(&edits)?;
        if !renumbering.is_empty() {
            result = result.after(&renumbering);
            edits = compose(&edits, &renumbering, &result);
        }
        let (before, after) = (self.all_errors(cancel)?, result.all_errors(cancel)?);
        if after.len() <= before.len() {
            return Ok((result, edits));
        }
        let is_new = |error: &&Diagnostic| before.iter().all(|old| old.message != error.message);
        let cause = after.iter().find(is_new).unwrap_or(&after[0]);
        Err(Refusal::Because(format!("the result would not be valid: {}", cause.message)))
    }

    /// The whole text with some edits applied.
    pub fn text_after(&self, edits: &[TextEdit]) -> String {
        let mut text = String::with_capacity(self.text().len_bytes());
        let mut done = 0;
        for edit in edits {
            text.extend(self.text().byte_slice(done..edit.range.start).chunks());
            text += &edit.text;
            done = edit.range.end;
        }
        text.extend(self.text().byte_slice(done..).chunks());
        text
    }
}

fn request<'a>(unit: &'a Unit, scope: Scope, cancel: &'a Cancel) -> Request<'a> {
    let Unit { verified, similarity, .. } = unit;
    Request { verified, attributor: None, similarity, scope, ignores_cost: false, cancel }
}

/// How much an edit adds to the length of the text.
fn growth(edit: &TextEdit) -> isize {
    edit.text.len() as isize - edit.range.len() as isize
}

impl Extent {
    fn moved_by(self, edits: &[TextEdit]) -> Extent {
        let moved = |range: Range<usize>| {
            let shift =
                edits.iter().take_while(|edit| edit.range.end <= range.start).map(growth).sum();
            range.start.saturating_add_signed(shift)..range.end.saturating_add_signed(shift)
        };
        match self {
            Extent::File => Extent::File,
            Extent::At(range) => Extent::At(moved(range)),
            Extent::Selection(range) => Extent::Selection(moved(range)),
        }
    }
}

/// The edits that lead from the original text to `result`, where `second` followed `first`.
fn compose(first: &[TextEdit], second: &[TextEdit], result: &Snapshot) -> Vec<TextEdit> {
    // Each edit as a range of the text between the two, with how it changes the two outer lengths.
    let mut shift = 0;
    let mut touched: Vec<(Range<usize>, isize, isize)> = Vec::new();
    for edit in first {
        let start = edit.range.start.saturating_add_signed(shift);
        touched.push((start..start + edit.text.len(), growth(edit), 0));
        shift += growth(edit);
    }
    touched.extend(second.iter().map(|edit| (edit.range.clone(), 0, growth(edit))));
    touched.sort_by_key(|(range, ..)| range.start);

    let mut composed = Vec::new();
    let (mut earlier, mut later) = (0, 0);
    let mut touched = touched.into_iter().peekable();
    while let Some((mut range, mut first_growth, mut second_growth)) = touched.next() {
        while let Some(next) = touched.next_if(|next| next.0.start <= range.end) {
            (range.end, first_growth, second_growth) =
                (range.end.max(next.0.end), first_growth + next.1, second_growth + next.2);
        }
        let old = range.start.saturating_add_signed(-earlier)
            ..range.end.saturating_add_signed(-earlier - first_growth);
        let new = range.start.saturating_add_signed(later)
            ..range.end.saturating_add_signed(later + second_growth);
        composed.push(TextEdit { range: old, text: result.source.slice(new).into_owned() });
        (earlier, later) = (earlier + first_growth, later + second_growth);
    }
    composed
}
