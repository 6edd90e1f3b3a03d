//! Chooses groups that do not overlap, by lazy greedy selection.
//!
//! Candidates wait in a heap under their estimated worth. The best is checked exactly against what
//! is still free, and taken if it still beats the next; otherwise it goes back under its real
//! worth.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::boundary::Boundary;
use super::group::Group;
use super::recursion::Recursion;
use super::region::Region;
use super::repeats::{Goal, Start};
use super::sequence::Host;
use crate::cancel::{Cancel, Cancelled};
use crate::source::Name;

pub(super) struct Choice<'a> {
    pub hosts: &'a [Host<'a>],
    pub free: Vec<Vec<bool>>,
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
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    pub worth: i64,
    pub length: u32,
    pub starts: Reverse<Vec<Start>>,
}

/// Runs whose regions have one form.
type Class<'a> = (Vec<Start>, Vec<(Host<'a>, Boundary)>);

impl<'a> Choice<'a> {
    /// With nothing chosen yet. `with_block_addresses` names the functions that must keep their blocks.
    pub fn new(
        hosts: &'a [Host<'a>],
        with_block_addresses: &FxHashSet<Name>,
        cancel: &'a Cancel,
    ) -> Choice<'a> {
        let free = hosts.iter().map(|host| {
            let keeps_blocks = with_block_addresses.contains(&host.function.global.name);
            host.sequence.steps.iter().map(|step| !(keeps_blocks && step.is_terminator)).collect()
        });
        let recursion = Recursion::new(hosts);
        Choice { hosts, free: free.collect(), recursion, chosen: Vec::new(), cancel }
    }

    /// Best saving first.
    pub fn into_groups(self) -> Vec<Group> {
        let mut groups: Vec<Group> = self.chosen.into_iter().map(|chosen| chosen.group).collect();
        groups.sort_by_key(|group| (Reverse(group.estimate.saving), group.leader().region));
        groups
    }

    pub fn take_best(&mut self, mut heap: BinaryHeap<Entry>, goal: Goal) -> Result<(), Cancelled> {
        while let Some(Entry { length, starts: Reverse(mut starts), .. }) = heap.pop() {
            self.cancel.check()?;
            starts.retain(|&start| !self.free_steps(start, length).contains(&false));
            self.recursion.prevent(&mut starts, length);
            if starts.len() < 2 {
                continue;
            }
            let to_beat = heap.peek().map_or(0, |next| next.worth);
            for chosen in self.groups_among(&starts, length) {
                let worth = match goal {
                    Goal::Bytes => chosen.group.estimate.worth,
                    Goal::Instructions => chosen.starts.len() as i64 * i64::from(length),
                };
                if worth > 0 && worth >= to_beat {
                    chosen.starts.iter().for_each(|&it| self.free_steps(it, length).fill(false));
                    self.chosen.push(chosen);
                } else if worth > 0 {
                    heap.push(Entry { worth, length, starts: Reverse(chosen.starts) });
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
