//! Improves a greedy choice by local search: a candidate takes over regions from the chosen groups
//! wherever that raises the total saving.
//!
//! Greedy selection gives a short, frequent run all its places, even those where it cuts a long run
//! in two. An exchange is first estimated from what each region gains its group, and is made only
//! if the groups that result, built exactly, save more.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::choice::{Choice, Chosen};
use super::repeats::{Candidate, Start};
use crate::cancel::Cancelled;

/// How many steps may be checked exactly, for each step of the module.
const BUDGET_PER_STEP: usize = 8;

/// A region of the group in a slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    slot: u32,
    start: Start,
}

struct Exchange<'c, 'a> {
    choice: &'c mut Choice<'a>,
    /// The chosen groups. One that changes moves to a new slot.
    slots: Vec<Option<Chosen>>,
    /// For each step of each host, the region that holds it.
    owners: Vec<Vec<Option<Run>>>,
    budget: usize,
}

/// The candidates come best first.
pub(super) fn improve(choice: &mut Choice<'_>, candidates: &[Candidate]) -> Result<(), Cancelled> {
    let chosen = std::mem::take(&mut choice.chosen);
    let sizes = || choice.hosts.iter().map(|host| host.len() as usize);
    let owners = sizes().map(|size| vec![None; size]).collect();
    let budget = BUDGET_PER_STEP * sizes().sum::<usize>();
    let mut exchange = Exchange { choice, slots: Vec::new(), owners, budget };
    chosen.into_iter().for_each(|chosen| exchange.add(chosen));
    for candidate in candidates {
        exchange.choice.cancel.check()?;
        if let Some(starts) = exchange.promising_runs(candidate) {
            exchange.attempt(starts, candidate.length);
        }
    }
    choice.chosen = exchange.slots.into_iter().flatten().collect();
    Ok(())
}

impl Exchange<'_, '_> {
    /// The runs of a candidate that seem to gain more than the regions in their way, if together
    /// they also seem to pay for a function.
    fn promising_runs(&self, candidate: &Candidate) -> Option<Vec<Start>> {
        let Candidate { worth, gain, length, .. } = *candidate;
        let (mut starts, mut evicted, mut is_new) = (Vec::new(), BTreeSet::new(), false);
        for &start in &candidate.starts {
            let in_the_way = self.runs_under(start, length).collect_vec();
            let is_same = matches!(in_the_way[..], [only] if only.start == start
                && self.chosen(only.slot).is_some_and(|it| it.length == length));
            let unpaid = in_the_way.iter().filter(|run| !evicted.contains(*run));
            if is_same || unpaid.map(|run| self.loss(run.slot, 1)).sum::<i64>() < gain {
                is_new |= !is_same;
                starts.push(start);
                evicted.extend(in_the_way);
            }
        }
        let saving = worth - gain * (candidate.starts.len() - starts.len()) as i64;
        let counts = evicted.iter().map(|run| run.slot).dedup_with_count();
        let loss: i64 = counts.map(|(count, slot)| self.loss(slot, count)).sum();
        (is_new && starts.len() > 1 && saving > loss).then_some(starts)
    }

    /// An estimate of how much less a group saves without some of its regions.
    fn loss(&self, slot: u32, regions: usize) -> i64 {
        self.chosen(slot).map_or(0, |Chosen { starts, group, .. }| match starts.len() - regions {
            0 | 1 => group.estimate.worth,
            _ => group.estimate.worth.min(regions as i64 * group.estimate.gain),
        })
    }

    fn attempt(&mut self, mut starts: Vec<Start>, length: u32) -> Option<()> {
        self.spend(&starts, length)?;
        self.choice.recursion.prevent(&mut starts, length);
        let new = self.paying_group(&starts, length)?;
        let mut evicted: BTreeMap<u32, BTreeSet<Start>> = BTreeMap::new();
        for run in new.starts.iter().flat_map(|&start| self.runs_under(start, length)) {
            evicted.entry(run.slot).or_default().insert(run.start);
        }
        let (mut before, mut after) = (0, vec![new]);
        for (&slot, lost) in &evicted {
            let old = self.chosen(slot)?;
            let (length, mut kept) = (old.length, old.starts.clone());
            before += old.group.estimate.worth;
            kept.retain(|start| !lost.contains(start));
            self.spend(&kept, length)?;
            after.extend(self.paying_group(&kept, length));
        }
        if after.iter().map(|chosen| chosen.group.estimate.worth).sum::<i64>() > before {
            evicted.into_keys().for_each(|slot| self.remove(slot));
            after.into_iter().for_each(|chosen| self.add(chosen));
        }
        Some(())
    }

    fn spend(&mut self, starts: &[Start], length: u32) -> Option<()> {
        self.budget = self.budget.checked_sub(starts.len() * length as usize)?;
        Some(())
    }

    fn paying_group(&self, starts: &[Start], length: u32) -> Option<Chosen> {
        let groups = self.choice.groups_among(starts, length).into_iter();
        groups
            .max_by_key(|chosen| chosen.group.estimate.worth)
            .filter(|best| best.group.estimate.worth > 0)
    }

    fn chosen(&self, slot: u32) -> Option<&Chosen> {
        self.slots[slot as usize].as_ref()
    }

    fn runs_under(&self, start: Start, length: u32) -> impl Iterator<Item = Run> {
        self.owners[start.host as usize][start.steps(length)].iter().flatten().copied().dedup()
    }

    fn add(&mut self, chosen: Chosen) {
        let slot = self.slots.len() as u32;
        for &start in &chosen.starts {
            self.set_owner(start, chosen.length, Some(Run { slot, start }));
        }
        self.slots.push(Some(chosen));
    }

    fn remove(&mut self, slot: u32) {
        if let Some(Chosen { starts, length, .. }) = self.slots[slot as usize].take() {
            starts.into_iter().for_each(|start| self.set_owner(start, length, None));
        }
    }

    fn set_owner(&mut self, start: Start, length: u32, owner: Option<Run>) {
        self.owners[start.host as usize][start.steps(length)].fill(owner);
        self.choice.free_steps(start, length).fill(owner.is_none());
    }
}
