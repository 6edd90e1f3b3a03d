//! The order of the searches, and what is done with their candidates.
//!
//! A greedy choice comes first, `exchange` improves on it, and what the chosen groups cut short is found
//! by searching the rest again.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::choice::Choice;
use super::exchange;
use super::group::Group;
use super::keys::{Keys, Strictness};
use super::recursion::Recursion;
use super::repeats::{Candidate, Goal, Search};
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
    groups.sort_by_key(|group| (Reverse(group.estimate.saving), group.leader().region));
    Ok(groups)
}

impl Choice<'_> {
    fn pursue(&mut self, goal: Goal, searches: &[Strictness]) -> Result<(), Cancelled> {
        for _ in 0..ROUNDS {
            let mut candidates = Vec::new();
            for &strictness in searches {
                let (hosts, cancel) = (self.hosts, self.cancel);
                let with_free = hosts.par_iter().zip(&self.free);
                let keys: Vec<_> = with_free
                    .map(|(host, free)| Keys::new(&host.sequence.steps, free, strictness))
                    .collect();
                candidates.extend(Search { hosts, keys: &keys, goal, cancel }.run()?);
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
}
