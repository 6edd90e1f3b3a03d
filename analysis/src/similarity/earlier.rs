//! What the last whole search of a module chose, from which the groups after an edit are mended.
//!
//! Each version is mended from that search and not from the version before, so errors do not add up.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::choice::{Chosen, Entry};
use super::repeats::Start;
use super::sequence::Host;
use crate::source::Revision;

/// A module with fewer steps is always searched afresh, which takes a few hundredths of a second.
const FEWEST_STEPS: u32 = 20_000;

/// So is one in which more than one step in this many is in a function that has changed.
const MOST_CHANGED_SHARE: u32 = 8;

pub(super) struct Earlier {
    /// Of each host.
    stamps: Vec<Revision>,
    groups: Vec<Entry>,
}

/// An earlier choice, in terms of the hosts that there are now.
pub(super) struct Carried {
    /// Of each host.
    pub has_changed: Vec<bool>,
    /// Without their runs in those hosts.
    pub groups: Vec<Entry>,
}

impl Earlier {
    pub fn new(hosts: &[Host<'_>], chosen: &[Chosen]) -> Earlier {
        let entry = |it: &Chosen| Entry {
            worth: it.group.estimate.worth,
            length: it.length,
            starts: Reverse(it.starts.clone()),
        };
        Earlier {
            stamps: hosts.iter().map(Host::stamp).collect(),
            groups: chosen.iter().map(entry).collect(),
        }
    }

    /// `None` if the module is better searched afresh.
    pub fn carry_to(&self, hosts: &[Host<'_>]) -> Option<Carried> {
        let by_stamp: FxHashMap<Revision, u32> = hosts.iter().map(Host::stamp).zip(0..).collect();
        let moved: Vec<Option<u32>> =
            self.stamps.iter().map(|stamp| by_stamp.get(stamp).copied()).collect();
        let mut has_changed = vec![true; hosts.len()];
        moved.iter().flatten().for_each(|&host| has_changed[host as usize] = false);

        let steps: u32 = hosts.iter().map(Host::len).sum();
        let changed = hosts.iter().zip(&has_changed).filter(|(_, has_changed)| **has_changed);
        let changed_steps: u32 = changed.map(|(host, _)| host.len()).sum();
        if steps < FEWEST_STEPS || changed_steps > steps / MOST_CHANGED_SHARE {
            return None;
        }
        let carry = |entry: &Entry| {
            let now = |start: &Start| Some(Start { host: moved[start.host as usize]?, ..*start });
            let Reverse(starts) = &entry.starts;
            Entry { starts: Reverse(starts.iter().filter_map(now).collect()), ..*entry }
        };
        Some(Carried { has_changed, groups: self.groups.iter().map(carry).collect() })
    }
}
