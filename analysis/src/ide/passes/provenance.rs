//! Which pass introduced an instruction, which last changed it, and which removed it.

use itertools::Itertools;

use super::steps::Step;
use crate::cancel::{Cancel, Cancelled};
use crate::ide::{Markup, Snapshot, Text};
use crate::lit::passes::{Line, Log, Replay};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Provenance {
    pub introduced: Sighting,
    /// Where it got its present flags, operands and metadata, if that was later.
    pub changed: Option<Sighting>,
    /// The step that it does not survive.
    pub removed: Option<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sighting {
    /// `None` for the function's first version.
    pub step: Option<Step>,
    /// Where the instruction stands in that dump.
    pub offset: usize,
}

impl Snapshot {
    /// Of the instruction on the line of an offset in a pass log.
    pub fn provenance(
        &self,
        offset: usize,
        cancel: &Cancel,
    ) -> Result<Option<Provenance>, Cancelled> {
        let (dump, module) = self.module_at(offset);
        if !module.is_dump() {
            return Ok(None);
        }
        let Some(item) = module.item_at(offset) else { return Ok(None) };
        let log = self.log(cancel)?;
        let Some((number, here)) = log.find(dump, item) else { return Ok(None) };
        let (appearances, modules) =
            (&log.tracks[number].appearances, self.modules().collect_vec());

        let mut replay = Replay::new(appearances[0].listing(&modules));
        for (index, appearance) in appearances.iter().enumerate().take(here + 1).skip(1) {
            cancel.check()?;
            if !appearance.is_repeat || index == here {
                replay.advance(appearance.listing(&modules));
            }
        }
        let line_of = |offset: usize| self.text().byte_to_line(offset.min(self.text().len_bytes()));
        let is_here = |it: &&Line| {
            (line_of(it.range.start)..=line_of(it.range.end)).contains(&line_of(offset))
        };
        let Some(&Line { introduced_at, changed_at, .. }) =
            replay.state.instructions().find(is_here)
        else {
            return Ok(None);
        };

        let mut removed = None;
        for appearance in appearances[here + 1..].iter().filter(|it| !it.is_repeat) {
            cancel.check()?;
            replay.advance(appearance.listing(&modules));
            if replay.state.instructions().all(|line| line.introduced_at != introduced_at) {
                removed = self.step_in(log, number, appearance.dump);
                break;
            }
        }
        let sighting =
            |offset| Sighting { step: self.step_in(log, number, self.module_at(offset).0), offset };
        let changed = (changed_at != introduced_at).then(|| sighting(changed_at));
        Ok(Some(Provenance { introduced: sighting(introduced_at), changed, removed }))
    }

    /// The step of a track in one dump.
    fn step_in(&self, log: &Log, number: usize, dump: usize) -> Option<Step> {
        let track = &log.tracks[number];
        let change =
            track.changes.iter().position(|it| track.appearances[it.appearance].dump == dump)?;
        let index = log.steps.iter().position(|step| *step == (number, change))?;
        Some(self.describe(log, index))
    }
}

impl Provenance {
    pub(in crate::ide) fn markup(&self) -> Markup {
        let by = |verb: &str, step: &Step, offset: usize| {
            let text = Text::new().plain(verb).plain(" by ").code(&step.pass);
            let text = match step.unseen.is_empty() {
                true => text,
                false => text.plain(", or before it by ").list(&step.unseen, 3),
            };
            text.plain(", on ").line(offset)
        };
        let mut markup = Markup::default();
        markup.row([match &self.introduced.step {
            Some(step) => by("Introduced", step, self.introduced.offset),
            None => Text::from("In the first version, on ").line(self.introduced.offset),
        }]);
        if let Some(Sighting { step: Some(step), offset }) = &self.changed {
            markup.row([by("Last changed", step, *offset)]);
        }
        if let Some(step) = &self.removed {
            markup.row([by("Removed", step, step.header.start)]);
        }
        markup
    }
}
