//! The order of the searches, and what is done with their candidates.
//!
//! A greedy choice comes first, `exchange` improves on it, and what the chosen groups cut short is found
//! by searching the rest again.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::choice::{Choice, Entry};
use super::earlier::Carried;
use super::exchange;
use super::keys::{Keys, Strictness};
use super::repeats::{Candidate, Goal, Search};
use crate::cancel::Cancelled;

const ROUNDS: usize = 2;

const FOR_BYTES: &[Strictness] = &[Strictness::AllConstants, Strictness::Callees, Strictness::None];

impl Choice<'_> {
    pub fn search_afresh(&mut self, ignores_cost: bool) -> Result<(), Cancelled> {
        self.pursue(Goal::Bytes, FOR_BYTES)?;
        if ignores_cost {
            self.pursue(Goal::Instructions, &[Strictness::None])?;
        }
        Ok(())
    }

    /// Keeps the earlier groups, and searches only for what the changed functions repeat.
    pub fn mend(&mut self, carried: Carried) -> Result<(), Cancelled> {
        let candidates = self.candidates(Goal::Bytes, FOR_BYTES, Some(&carried.has_changed))?;
        self.take_best(carried.groups.into(), Goal::Bytes)?;
        exchange::improve(self, &candidates)?;
        self.take_best_of(&candidates, Goal::Bytes)
    }

    fn pursue(&mut self, goal: Goal, searches: &[Strictness]) -> Result<(), Cancelled> {
        for _ in 0..ROUNDS {
            let candidates = self.candidates(goal, searches, None)?;
            let count = self.chosen.len();
            self.take_best_of(&candidates, goal)?;
            if self.chosen.len() == count {
                break;
            } else if goal == Goal::Bytes {
                exchange::improve(self, &candidates)?;
            }
        }
        Ok(())
    }

    /// The repeats among the free steps, best first.
    fn candidates(
        &self,
        goal: Goal,
        searches: &[Strictness],
        focus: Option<&[bool]>,
    ) -> Result<Vec<Candidate>, Cancelled> {
        let (hosts, cancel) = (self.hosts, self.cancel);
        let mut candidates = Vec::new();
        for &strictness in searches {
            let with_free = hosts.par_iter().zip(&self.free);
            let keys: Vec<_> = with_free
                .map(|(host, free)| Keys::new(&host.sequence.steps, free, strictness))
                .collect();
            candidates.extend(Search { hosts, keys: &keys, goal, focus, cancel }.run()?);
        }
        candidates.sort_unstable_by(|a, b| b.cmp(a));
        candidates.dedup();
        Ok(candidates)
    }

    fn take_best_of(&mut self, candidates: &[Candidate], goal: Goal) -> Result<(), Cancelled> {
        let entry = |it: &Candidate| Entry {
            worth: it.worth,
            length: it.length,
            starts: Reverse(it.starts.clone()),
        };
        self.take_best(candidates.iter().map(entry).collect(), goal)
    }
}
