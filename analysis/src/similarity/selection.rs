//! Chooses groups that do not overlap, by lazy greedy selection.
//!
//! Candidates wait in a heap under their estimated worth. The best is checked exactly against what
//! is still free, and taken if it still beats the next; otherwise it goes back under its real
//! worth. `exchange` then improves on that, and what the chosen groups cut short is found by
//! searching the rest again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::choice::Choice;
use super::exchange;
use super::group::Group;
use super::recursion::Recursion;
use super::repeats::{Candidate, Goal, Search, Start, Strictness};
use super::sequence::Host;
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

/// A candidate in the heap. Ties go to the longer and then the earlier, whatever the threads did.
type Entry = (i64, u32, Reverse<Vec<Start>>);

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
}
