//! The one list of a file's actions and quick fixes. Every edit passes the `gate` before it leaves
//! here, except the repair of an error.

use std::ops::Range;

use strum::IntoEnumIterator;

use super::Diagnostic;
use super::check_lines::CheckFix;
use super::diagnostics::{self, Depth};
use super::gate::Accepted;
use super::paste::Damage;
use super::snapshot::{Snapshot, Unit};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::{Finding, Fix, PhiRepair, Repair};
use crate::flow::DominatorTree;
use crate::ir::ItemId;
use crate::rewrite::{
    self, Action, Cost, Edits, Refusal, Request, Scope, TextEdit, compose, moved,
};
use crate::source::{Name, Span, Symbol};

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
    /// At each of several places.
    Each(Vec<Range<usize>>),
}

/// What to apply, and where. It holds only plain data, so that it can be resolved later.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    pub actions: Vec<Action>,
    pub extent: Extent,
    /// Whether to outline or merge even where that saves nothing.
    pub ignores_cost: bool,
    /// Outline or merge only what saves at least this many bytes.
    pub min_saving: Option<i64>,
}

impl Command {
    pub fn new(actions: Vec<Action>, extent: Extent) -> Command {
        Command { actions, extent, ignores_cost: false, min_saving: None }
    }

    /// The actions that are applied together, and where. Only `outline` takes several places at once,
    /// since each of its edits changes what is similar.
    fn steps(&self) -> Vec<(&[Action], Extent)> {
        let mut steps = Vec::new();
        for actions in self.actions.chunk_by(|a, b| a.is_manifest() && b.is_manifest()) {
            match &self.extent {
                Extent::Each(places) if actions != [Action::Outline] => {
                    steps.extend(places.iter().map(|place| (actions, Extent::At(place.clone()))));
                }
                extent => steps.push((actions, extent.clone())),
            }
        }
        steps
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeAction {
    pub title: String,
    /// The action that it applies, unless it is only a diagnostic's own repair.
    pub action: Option<Action>,
    /// The diagnostic that it is a quick fix for.
    pub fixes: Option<Diagnostic>,
    pub is_preferred: bool,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// A quick fix. That of an error may uncover others, so only that of a warning is verified.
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
                return Ok(damage.into_iter().filter_map(|it| paste_fix(it, &range)).collect());
            }
        }
        let module = unit.module();
        let attributor = unit.is_warm().then(|| unit.attributor(cancel)).transpose()?;
        let depth = match (attributor.is_some(), unit.verified.is_broken(item)) {
            (false, _) => Depth::Verifier,
            (true, true) => Depth::Analyses,
            (true, false) => Depth::Everything,
        };
        let findings = diagnostics::findings(unit, depth, &|id| id == item, cancel)?.into_iter();
        let findings: Vec<_> = findings
            .map(|(_, finding)| finding)
            .filter(|finding| finding.span.meets(span))
            .collect();

        let mut actions = Vec::new();
        for CheckFix { title, fixes, is_preferred, edits } in self.check_fixes(&range) {
            let (fixes, change) = (Some(fixes), Change::Edits(edits));
            actions.push(CodeAction { title, action: None, fixes, is_preferred, change });
        }
        for finding in &findings {
            for (index, fix) in finding.fixes.iter().enumerate() {
                let edits = rewrite::fix_edits(module, item, fix);
                let change = self.change_for(finding, edits, cancel)?;
                actions.push(CodeAction {
                    title: title(fix),
                    action: None,
                    fixes: Some(diagnostics::place(module, item, finding.clone())),
                    is_preferred: index == 0 && !matches!(change, Change::Refused(_)),
                    change,
                });
            }
        }
        let scope =
            if range.is_empty() { Scope::At(item, span) } else { Scope::Selection(item, span) };
        let request = Request { attributor, ..request(unit, scope, cancel) };
        // Until the analyses have run, only what needs none of them is offered.
        let available = Action::iter()
            .filter(|action| attributor.is_some() || action.repairs() || action.shrinks_tests());
        let offers =
            |action: Action| action.offers(&request).into_iter().map(move |it| (action, it));
        for (action, offer) in available.flat_map(offers) {
            let in_file = |item, span: Span| span.in_file(module.range_of(item).start);
            let extent = match offer.scope {
                Scope::Module => Extent::File,
                Scope::At(item, span) => Extent::At(in_file(item, span)),
                Scope::Selection(item, span) => Extent::Selection(in_file(item, span)),
            };
            let fixed = findings.iter().find(|finding| Some(finding.code) == offer.fixes);
            actions.push(CodeAction {
                title: offer.title,
                action: Some(action),
                fixes: fixed.map(|finding| diagnostics::place(module, item, finding.clone())),
                is_preferred: offer.is_preferred,
                change: offer
                    .refusal
                    .map_or(Change::Command(Command::new(vec![action], extent)), Change::Refused),
            });
        }
        Ok(actions)
    }

    fn change_for(
        &self,
        finding: &Finding,
        edits: Edits,
        cancel: &Cancel,
    ) -> Result<Change, Cancelled> {
        let edits = edits.finish(self.text());
        if finding.is_error() {
            return Ok(Change::Edits(edits));
        }
        match self.gate(edits, cancel) {
            Ok(accepted) => Ok(Change::Edits(accepted.edits)),
            Err(Refusal::Because(reason)) => Ok(Change::Refused(reason)),
            Err(Refusal::Cancelled) => Err(Cancelled),
        }
    }

    /// The edits of a command, which are none if it applies nowhere in the file.
    ///
    /// Neighbouring actions that belong to one Attributor run share its fixpoint. Otherwise each
    /// action works on the result of the one before.
    pub fn apply(&self, command: &Command, cancel: &Cancel) -> Result<Vec<TextEdit>, Refusal> {
        let cost = Cost { is_ignored: command.ignores_cost, min_saving: command.min_saving };
        let (mut snapshot, mut all) = (self.clone(), Vec::new());
        for (actions, extent) in command.steps() {
            let mut edits = snapshot.edits(actions, &extent.moved_by(&all), cost, cancel)?;
            let derived = std::mem::take(&mut edits.dominators);
            let edits = edits.finish(snapshot.text());
            if !edits.is_empty() {
                let Accepted { result, edits } = snapshot.gate(edits, cancel)?;
                snapshot = result;
                debug_assert!(derived.iter().all(|(name, tree)| snapshot.has_tree(*name, tree)));

                all = compose(&all, &edits, snapshot.text());
            }
        }
        if all.is_empty() && command.extent != Extent::File {
            let names = itertools::join(&command.actions, ",");
            return Err(Refusal::Because(format!("`{names}` has nothing to do there")));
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
        cost: Cost,
        cancel: &Cancel,
    ) -> Result<Edits, Refusal> {
        let ranges = match extent {
            Extent::File => &[],
            Extent::At(range) | Extent::Selection(range) => std::slice::from_ref(range),
            Extent::Each(ranges) => &ranges[..],
        };
        let located: Vec<_> = ranges.iter().filter_map(|range| self.locate_range(range)).collect();
        let is_broken = located.iter().any(|(unit, item, _)| unit.verified.is_broken(*item));
        if is_broken && !actions.iter().all(|action| action.repairs()) {
            return Err(Refusal::because("the code there has an error; repair that first"));
        }
        let reads_analyses = actions.iter().any(|action| action.reads_analyses());
        if reads_analyses && *extent == Extent::File {
            self.analyse(cancel)?;
        }
        let mut edits = Edits::default();
        for unit in self.units.iter() {
            let here = located.iter().filter(|(owner, ..)| std::ptr::eq(*owner, unit));
            let places: Vec<(ItemId, Span)> = here.map(|&(_, item, span)| (item, span)).collect();
            let (scope, further_places) = match (extent, places.split_first()) {
                (Extent::File, _) => (Scope::Module, &[][..]),
                (Extent::Selection(_), Some((&(item, span), _))) => {
                    (Scope::Selection(item, span), &[][..])
                }
                (_, Some((&(item, span), further))) => (Scope::At(item, span), further),
                (_, None) => continue,
            };
            let attributor = reads_analyses.then(|| unit.attributor(cancel)).transpose()?;
            let request =
                Request { attributor, further_places, cost, ..request(unit, scope, cancel) };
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
}

fn request<'a>(unit: &'a Unit, scope: Scope, cancel: &'a Cancel) -> Request<'a> {
    let Unit { verified, similarity, .. } = unit;
    Request {
        verified,
        attributor: None,
        similarity,
        scope,
        further_places: &[],
        cost: Cost::default(),
        cancel,
    }
}

fn paste_fix(damage: Damage, range: &Range<usize>) -> Option<CodeAction> {
    let fixes = Some(damage.diagnostic());
    let repair = damage.repair_at(range)?;
    let change = Change::Edits(repair.edits);
    Some(CodeAction { title: repair.title.into(), action: None, fixes, is_preferred: true, change })
}

fn title(fix: &Fix) -> String {
    let repair = match fix {
        Fix::Text { title, .. } => return title.clone(),
        Fix::Repair(repair) => repair,
    };
    match repair {
        Repair::AddTerminator { target: Some(target), .. } => format!("Add `br label %{target}`"),
        Repair::AddTerminator { target: None, .. } => "Add `unreachable`".to_owned(),
        Repair::Phis { change: PhiRepair::AddEntry { from }, .. } => {
            format!("Add an entry for `%{from}`")
        }
        Repair::Phis { change: PhiRepair::DropEntry { from }, .. } => {
            format!("Drop the entry for `%{from}`")
        }
        Repair::Phis { change: PhiRepair::Relabel { to, .. }, .. } => format!("Change to `%{to}`"),
        Repair::DeclareCallee { name, .. } => {
            format!("Declare `@{name}` with the type of this call")
        }
        Repair::CallAsDeclared { .. } => "Call it with its declared type".to_owned(),
        Repair::PassAsDeclared { .. } => "Use the callee's convention and attributes".to_owned(),
        Repair::DropTail { .. } => "Make it a plain call".to_owned(),
        Repair::UseMemmove { .. } => "Use `llvm.memmove`".to_owned(),
        Repair::ExtendArgument { cast, .. } => format!("Widen the argument with `{cast}`"),
        Repair::SetAlign { opcode, align, .. } => format!("Give the `{opcode}` `align {align}`"),
        Repair::MoveToEntry { .. } => {
            "Move it to the entry block, so that all trips share one".to_owned()
        }
        Repair::ZeroSlot { .. } => "Initialise it with zero".to_owned(),
        Repair::DeleteCall { callee, .. } => format!("Delete the call of `@{callee}`"),
    }
}

impl Extent {
    fn moved_by(self, edits: &[TextEdit]) -> Extent {
        let shifted = |range: Range<usize>| {
            let start = moved(&(range.start..range.start), edits).start;
            start..start + range.len()
        };
        match self {
            Extent::File => Extent::File,
            Extent::At(range) => Extent::At(shifted(range)),
            Extent::Selection(range) => Extent::Selection(shifted(range)),
            Extent::Each(ranges) => Extent::Each(ranges.into_iter().map(shifted).collect()),
        }
    }
}
