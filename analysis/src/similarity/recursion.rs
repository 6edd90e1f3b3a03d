//! Keeps a `norecurse` function off cycles of calls.
//!
//! If one region calls the host of another, the function that they share is entered again while it
//! runs. That is harmless unless a host is `norecurse`, from which the optimiser would conclude that
//! the shared function is too. Only direct calls are followed, depth first and within a budget.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::repeats::Start;
use super::sequence::Host;
use crate::ir::{Attr, Module};
use crate::source::Name;

/// A region that reaches more functions than this is taken to reach them all.
const MOST_REACHED: usize = 256;

pub(super) struct Recursion<'a> {
    hosts: &'a [Host<'a>],
    forbids_recursion: Vec<bool>,
    /// Of each function that has been reached so far.
    callees: FxHashMap<Name, Vec<Name>>,
}

impl<'a> Recursion<'a> {
    pub fn new(hosts: &'a [Host<'a>]) -> Recursion<'a> {
        let forbids = |host: &Host<'_>| {
            host.module.attributes(&host.function.attributes).has(Attr::NoRecurse)
        };
        let forbids_recursion = hosts.iter().map(forbids).collect();
        Recursion { hosts, forbids_recursion, callees: FxHashMap::default() }
    }

    /// Drops the runs that may call the host of another, if some host forbids that.
    pub fn prevent(&mut self, starts: &mut Vec<Start>, length: u32) {
        if !starts.iter().any(|start| self.forbids_recursion[start.host as usize]) {
            return;
        }
        let name_of = |start: &Start| self.hosts[start.host as usize].function.global.name;
        let hosts: FxHashSet<Name> = starts.iter().map(name_of).collect();
        if hosts.len() > 1 {
            starts.retain(|&start| !self.reaches_another(start, length, &hosts));
        }
    }

    fn reaches_another(&mut self, start: Start, length: u32, hosts: &FxHashSet<Name>) -> bool {
        let host = self.hosts[start.host as usize];
        let instructions = (start.position..start.position + length).map(|at| host.instruction(at));
        let mut pending = instructions.filter_map(|it| host.body.callee(it)).collect_vec();
        let mut reached = FxHashSet::default();
        while let Some(name) = pending.pop() {
            if !reached.insert(name) {
                continue;
            }
            let is_another = hosts.contains(&name) && name != host.function.global.name;
            if is_another || reached.len() > MOST_REACHED {
                return true;
            }
            let callees = self.callees.entry(name).or_insert_with(|| callees(host.module, name));
            pending.extend_from_slice(callees);
        }
        false
    }
}

fn callees(module: &Module, caller: Name) -> Vec<Name> {
    let Some(body) = module.function(caller).and_then(|function| function.body.as_ref()) else {
        return Vec::new();
    };
    body.instructions.values().filter_map(|call| body.callee(call)).unique().collect()
}
