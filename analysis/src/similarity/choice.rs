//! Chooses groups that do not overlap, by lazy greedy selection.
//!
//! Candidates wait in a heap under their estimated worth. The best is checked exactly against what
//! is still free, and taken if it still beats the next; otherwise it goes back under its real
//! worth. What the chosen groups cut short is found by searching the rest again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::recursion::Recursion;
use super::repeats::{Candidate, Goal, Search, Start, Strictness};
use super::{Boundary, Group, Host, Region};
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
    let mut choice = Choice { hosts, free: free.collect(), recursion, groups: Vec::new(), cancel };
    choice
        .pursue(Goal::Bytes, &[Strictness::AllConstants, Strictness::Callees, Strictness::None])?;
    if ignores_cost {
        choice.pursue(Goal::Instructions, &[Strictness::None])?;
    }
    choice.groups.sort_by_key(|group| (Reverse(group.saving), group.leader().region));
    Ok(choice.groups)
}

struct Choice<'a> {
    hosts: &'a [Host<'a>],
    free: Vec<Vec<bool>>,
    recursion: Recursion<'a>,
    groups: Vec<Group>,
    cancel: &'a Cancel,
}

/// A candidate in the heap. Ties go to the longer and then the earlier, whatever the threads did.
type Entry = (i64, u32, Reverse<Vec<Start>>);

/// Runs whose regions have one form.
type Class<'a> = (Vec<Start>, Vec<(Host<'a>, Boundary)>);

impl Choice<'_> {
    fn pursue(&mut self, goal: Goal, searches: &[Strictness]) -> Result<(), Cancelled> {
        for _ in 0..ROUNDS {
            let mut heap = BinaryHeap::new();
            for &strictness in searches {
                let (hosts, free, cancel) = (self.hosts, &*self.free, self.cancel);
                let found = Search { hosts, free, strictness, goal, cancel }.run()?.into_iter();
                heap.extend(
                    found.map(|Candidate { worth, length, starts }| {
                        (worth, length, Reverse(starts))
                    }),
                );
            }
            let count = self.groups.len();
            self.take_best(heap, goal)?;
            if self.groups.len() == count {
                break;
            }
        }
        Ok(())
    }

    fn take_best(&mut self, mut heap: BinaryHeap<Entry>, goal: Goal) -> Result<(), Cancelled> {
        while let Some((_, length, Reverse(mut starts))) = heap.pop() {
            self.cancel.check()?;
            starts.retain(|&start| !self.steps(start, length).contains(&false));
            self.recursion.prevent(&mut starts, length);
            if starts.len() < 2 {
                continue;
            }
            let to_beat = heap.peek().map_or(0, |next| next.0);
            for (starts, group) in self.groups_among(&starts, length) {
                let worth = match goal {
                    Goal::Bytes => group.saving,
                    Goal::Instructions => starts.len() as i64 * i64::from(length),
                };
                if worth > 0 && worth >= to_beat {
                    starts.iter().for_each(|&start| self.steps(start, length).fill(false));
                    self.groups.push(group);
                } else if worth > 0 {
                    heap.push((worth, length, Reverse(starts)));
                }
            }
        }
        Ok(())
    }

    fn steps(&mut self, start: Start, length: u32) -> &mut [bool] {
        &mut self.free[start.host as usize][start.position as usize..][..length as usize]
    }

    /// The legal groups that some runs fall into.
    fn groups_among(&self, starts: &[Start], length: u32) -> Vec<(Vec<Start>, Group)> {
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
        classes.filter_map(|(starts, regions)| Some((starts, Group::new(regions).ok()?))).collect()
    }
}
