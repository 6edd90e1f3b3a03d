//! The steps of a pass log.

use std::ops::Range;

use itertools::Itertools;

use super::diff::Diff;
use crate::cancel::{Cancel, Cancelled};
use crate::ide::demangle::demangle;
use crate::ide::diagnostics::place;
use crate::ide::outline::code_range;
use crate::ide::{Diagnostic, Snapshot};
use crate::ir::{ItemId, Module};
use crate::lit::passes::{Change, ChangeKind, Log, Track};

/// One dump in which one function differs from its version before.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Its place among all the steps of the file.
    pub index: usize,
    /// As `facts` names it.
    pub function: String,
    pub kind: ChangeKind,
    pub pass: String,
    /// The passes before it whose results the log does not hold in full. Some of the change may be theirs.
    pub unseen: Vec<String>,
    /// The line of the dump's header.
    pub header: Range<usize>,
    /// The function or the loop in that dump, or the header if the function is gone.
    pub range: Range<usize>,
    /// In instructions.
    pub added: usize,
    pub removed: usize,
    /// If the function was valid before it and is not now.
    pub error: Option<StepError>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepError {
    /// From 1.
    pub line: usize,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionHistory {
    pub function: String,
    pub demangled: Option<String>,
    /// Its first version.
    pub first: Range<usize>,
    pub steps: Vec<Step>,
}

impl Snapshot {
    /// Works it out once. Two threads may both do so, since making one wait could deadlock their pool.
    pub(super) fn log(&self, cancel: &Cancel) -> Result<&Log, Cancelled> {
        if let Some(log) = self.log.get() {
            return Ok(log);
        }
        let log = Log::new(&self.modules().collect_vec(), cancel)?;
        Ok(self.log.get_or_init(|| log))
    }

    /// In the order of the file.
    pub fn steps(&self, cancel: &Cancel) -> Result<Vec<Step>, Cancelled> {
        self.steps_in(0..usize::MAX, cancel)
    }

    /// The steps whose headers end in a range.
    pub fn steps_in(&self, range: Range<usize>, cancel: &Cancel) -> Result<Vec<Step>, Cancelled> {
        let log = self.log(cancel)?;
        let header_end = |&(track, change): &(usize, usize)| {
            let track: &Track = &log.tracks[track];
            self.header_of(track.appearances[track.changes[change].appearance].dump).end
        };
        let start = log.steps.partition_point(|step| header_end(step) < range.start);
        let end = log.steps.partition_point(|step| header_end(step) <= range.end);
        Ok((start..end).map(|index| self.describe(log, index)).collect())
    }

    pub fn step(&self, index: usize, cancel: &Cancel) -> Result<Option<Step>, Cancelled> {
        let log = self.log(cancel)?;
        Ok((index < log.steps.len()).then(|| self.describe(log, index)))
    }

    /// Of every function, in the order in which they first appear.
    pub fn histories(&self, cancel: &Cancel) -> Result<Vec<FunctionHistory>, Cancelled> {
        let log = self.log(cancel)?;
        let mut histories = log.tracks.iter().map(|track| self.empty_history(track)).collect_vec();
        for (index, &(track, _)) in log.steps.iter().enumerate() {
            histories[track].steps.push(self.describe(log, index));
        }
        Ok(histories)
    }

    /// Of the function at an offset. Elsewhere in a dump, of the one that the dump changed, or its first.
    pub fn history_at(
        &self,
        offset: usize,
        cancel: &Cancel,
    ) -> Result<Option<FunctionHistory>, Cancelled> {
        let log = self.log(cancel)?;
        let (dump, module) = self.module_at(offset);
        let here =
            module.item_at(offset).and_then(|item| log.find(dump, item)).map(|(track, _)| track);
        let changed =
            || Some(log.steps[self.steps_in(self.header_of(dump), cancel).ok()?.first()?.index].0);
        let first = || module.items().find_map(|item| log.find(dump, item)).map(|(track, _)| track);
        let Some(track) = here.or_else(changed).or_else(first) else { return Ok(None) };
        let steps = log.steps.iter().positions(|step| step.0 == track);
        let steps = steps.map(|index| self.describe(log, index)).collect();
        Ok(Some(FunctionHistory { steps, ..self.empty_history(&log.tracks[track]) }))
    }

    /// The header of the dump at an offset.
    pub fn header_at(&self, offset: usize) -> Range<usize> {
        self.header_of(self.module_at(offset).0)
    }

    pub fn diff_of(&self, step: &Step, cancel: &Cancel) -> Result<Diff, Cancelled> {
        let (track, change) = self.change_of(step, cancel)?;
        let transition = track.transition(&self.modules().collect_vec(), change);
        let side = |offset| self.module_at(offset).1;
        Ok(Diff::new(&transition, &side, &side))
    }

    /// The errors in each new version of a function. A large log is checked no further in an editor.
    pub fn errors_of_steps(&self, cancel: &Cancel) -> Result<Vec<Diagnostic>, Cancelled> {
        if let Some(damage) = self.unreadable() {
            return Ok(vec![damage.diagnostic()]);
        }
        let mut errors = Vec::new();
        for track in &self.log(cancel)?.tracks {
            for (appearance, error) in &track.errors {
                let appearance = track.appearances[*appearance];
                let module = self.units[appearance.dump].module();
                errors.extend(appearance.item.map(|item| place(module, item, error.clone())));
            }
        }
        errors.sort_by_key(|error| error.range.start);
        Ok(errors)
    }

    pub(super) fn change_of(
        &self,
        step: &Step,
        cancel: &Cancel,
    ) -> Result<(&Track, &Change), Cancelled> {
        let log = self.log(cancel)?;
        let (track, change) = log.steps[step.index];
        Ok((&log.tracks[track], &log.tracks[track].changes[change]))
    }

    /// The module that holds an offset, with its index.
    pub(super) fn module_at(&self, offset: usize) -> (usize, &Module) {
        let start = |module: &Module| module.range_of(ItemId::from_u32(0)).start;
        let index =
            self.units.partition_point(|unit| start(unit.module()) <= offset).saturating_sub(1);
        (index, self.units[index].module())
    }

    fn header_of(&self, dump: usize) -> Range<usize> {
        let start = self.units[dump].module().range_of(ItemId::from_u32(0)).start;
        let line = self.text().line(self.text().byte_to_line(start));
        start..start + line.to_string().trim().len()
    }

    fn range_of_appearance(&self, track: &Track, appearance: usize) -> Range<usize> {
        let appearance = track.appearances[appearance];
        match appearance.item {
            Some(item) => code_range(self.units[appearance.dump].module(), item),
            None => self.header_of(appearance.dump),
        }
    }

    fn empty_history(&self, track: &Track) -> FunctionHistory {
        let first = track.appearances.iter().position(|it| it.item.is_some()).unwrap_or(0);
        FunctionHistory {
            function: track.name.plain(),
            demangled: demangle(track.name),
            first: self.range_of_appearance(track, first),
            steps: Vec::new(),
        }
    }

    pub(super) fn describe(&self, log: &Log, index: usize) -> Step {
        let (track, number) = log.steps[index];
        let track = &log.tracks[track];
        let change = &track.changes[number];
        let range = self.range_of_appearance(track, change.appearance);
        let error = track.new_error(number).map(|error| StepError {
            line: self.text().byte_to_line(error.span.in_file(range.start).start) + 1,
            message: error.message.clone(),
        });
        Step {
            index,
            function: track.name.plain(),
            kind: change.kind,
            pass: change.pass.clone(),
            unseen: change.unseen.clone(),
            header: self.header_of(track.appearances[change.appearance].dump),
            range,
            added: change.added,
            removed: change.removed,
            error,
        }
    }
}
