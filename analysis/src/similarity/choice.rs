//! Chooses groups that do not overlap, by lazy greedy selection.
//!
//! Candidates wait in a heap under their estimated worth. The best is checked exactly against what
//! is still free, and taken if it still beats the next; otherwise it goes back under its real
//! worth. `exchange` then improves on that, and what the chosen groups cut short is found by
//! searching the rest again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::recursion::Recursion;
use super::repeats::{Candidate, Goal, Search, Start, Strictness};
use super::{Boundary, Group, Host, Region, exchange};
use crate::cancel::{Cancel, Cancelled};
use crate::source::Name;

const ROUNDS: usize = 2;

pub(super) fn choose(
    hosts: &[Host<'_>],
    with_block_addresses: &FxHashSet<Name>,
    ignores_cost: bool,
    cancel: &Cancel,
) -> Result<Vec<Group>, Cancelled> {
    let free = hosts.iter().map(|host| {
        let keeps_blocks = with_block_addresses.contains(&host.function.global.name);
        host.sequence.steps.iter().map(|step| !(keeps_blocks && step.is_terminator)).collect()
    });
    let recursion = Recursion::new(hosts);
    let mut choice = Choice { hosts, free: free.collect(), recursion, chosen: Vec::new(), cancel };
    choice
        .pursue(Goal::Bytes, &[Strictness::AllConstants, Strictness::Callees, Strictness::None])?;
    if ignores_cost {
        choice.pursue(Goal::Instructions, &[Strictness::None])?;
    }
    let mut groups: Vec<Group> = choice.chosen.into_iter().map(|chosen| chosen.group).collect();
    groups.sort_by_key(|group| (Reverse(group.saving), group.leader().region));
    Ok(groups)
}

pub(super) struct Choice<'a> {
    pub hosts: &'a [Host<'a>],
    free: Vec<Vec<bool>>,
    pub recursion: Recursion<'a>,
    pub chosen: Vec<Chosen>,
    pub cancel: &'a Cancel,
}

/// A group, with the runs that its regions are.
pub(super) struct Chosen {
    pub starts: Vec<Start>,
    pub length: u32,
    pub group: Group,
}

/// A candidate in the heap. Ties go to the longer and then the earlier, whatever the threads did.
type Entry = (i64, u32, Reverse<Vec<Start>>);

/// Runs whose regions have one form.
type Class<'a> = (Vec<Start>, Vec<(Host<'a>, Boundary)>);

impl Choice<'_> {
    fn pursue(&mut self, goal: Goal, searches: &[Strictness]) -> Result<(), Cancelled> {
        for _ in 0..ROUNDS {
            let mut candidates = Vec::new();
            for &strictness in searches {
                let (hosts, free, cancel) = (self.hosts, &*self.free, self.cancel);
                candidates.extend(Search { hosts, free, strictness, goal, cancel }.run()?);
            }
            let entry = |it: &Candidate| (it.worth, it.length, Reverse(it.starts.clone()));
            let count = self.chosen.len();
            self.take_best(candidates.iter().map(entry).collect(), goal)?;
            if self.chosen.len() == count {
                break;
            } else if goal == Goal::Bytes {
                candidates.sort_unstable_by(|a, b| b.cmp(a));
                candidates.dedup();
                exchange::improve(self, &candidates)?;
            }
        }
        Ok(())
    }

    fn take_best(&mut self, mut heap: BinaryHeap<Entry>, goal: Goal) -> Result<(), Cancelled> {
        while let Some((_, length, Reverse(mut starts))) = heap.pop() {
            self.cancel.check()?;
            starts.retain(|&start| !self.free_steps(start, length).contains(&false));
            self.recursion.prevent(&mut starts, length);
            if starts.len() < 2 {
                continue;
            }
            let to_beat = heap.peek().map_or(0, |next| next.0);
            for chosen in self.groups_among(&starts, length) {
                let worth = match goal {
                    Goal::Bytes => chosen.group.saving,
                    Goal::Instructions => chosen.starts.len() as i64 * i64::from(length),
                };
                if worth > 0 && worth >= to_beat {
                    chosen.starts.iter().for_each(|&it| self.free_steps(it, length).fill(false));
                    self.chosen.push(chosen);
                } else if worth > 0 {
                    heap.push((worth, length, Reverse(chosen.starts)));
                }
            }
        }
        Ok(())
    }

    /// Whether each step of a run is still to be had.
    pub fn free_steps(&mut self, start: Start, length: u32) -> &mut [bool] {
        &mut self.free[start.host as usize][start.steps(length)]
    }

    /// The legal groups that some runs fall into.
    pub fn groups_among(&self, starts: &[Start], length: u32) -> Vec<Chosen> {
        let mut classes: Vec<Class<'_>> = Vec::new();
        for &start in starts {
            let host = self.hosts[start.host as usize];
            let (item, end) = (host.item, start.position + length);
            let Ok(boundary) = Boundary::new(host, Region { item, start: start.position, end })
            else {
                continue;
            };
            match classes.iter_mut().find(|(_, regions)| regions[0].1.form == boundary.form) {
                Some((starts, regions)) => {
                    starts.push(start);
                    regions.push((host, boundary));
                }
                None => classes.push((vec![start], vec![(host, boundary)])),
            }
        }
        let classes = classes.into_iter().filter(|(starts, _)| starts.len() > 1);
        classes
            .filter_map(|(starts, regions)| {
                Some(Chosen { starts, length, group: Group::new(regions).ok()? })
            })
            .collect()
    }
}
