//! Finds runs of steps that repeat, by sorting the suffixes of all sequences one step at a time.
//!
//! A step's key depends on where the run starts, which is why this is a most-significant-digit radix
//! sort and not an ordinary suffix array.
//! Runs that overlap are thinned out as they grow, which keeps periodic code near-linear.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cost::{self, Footprint};
use super::keys::Keys;
use super::sequence::{Host, Step, Use, hash};
use super::shape::Shape;
use crate::cancel::{Cancel, Cancelled};
use crate::target::{Target, Work};

/// The longest run, and the longest that is followed when it is the tail of a longer one.
const LONGEST_RUN: u32 = 2048;
const LONGEST_TAIL: u32 = 96;
/// The estimate of a candidate's parameters looks at this many of its runs.
const SAMPLES: usize = 6;
/// No call with more parameters than this is worth making, or reading.
const MOST_PARAMETERS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    Bytes,
    /// To outline as many instructions as can be, whatever that costs.
    Instructions,
}

/// A host by its index, and a position there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Start {
    pub host: u32,
    pub position: u32,
}

impl Start {
    pub fn steps(self, length: u32) -> Range<usize> {
        self.position as usize..(self.position + length) as usize
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate {
    pub worth: i64,
    pub length: u32,
    /// The bytes that each run adds to the saving.
    pub gain: i64,
    /// In text order. No two overlap.
    pub starts: Vec<Start>,
}

/// A `Candidate` without its runs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    worth: i64,
    length: u32,
    gain: i64,
}

#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub hosts: &'a [Host<'a>],
    /// Of each host.
    pub keys: &'a [Keys<'a>],
    pub goal: Goal,
    /// If given, only the repeats are wanted that have a run in one of these hosts.
    pub focus: Option<&'a [bool]>,
    pub cancel: &'a Cancel,
}

impl Search<'_> {
    pub fn run(self) -> Result<Vec<Candidate>, Cancelled> {
        let mut buckets: FxHashMap<Shape, Vec<Start>> = FxHashMap::default();
        for (index, host) in self.hosts.iter().enumerate() {
            let steps = &host.sequence.steps;
            for (position, step) in steps.iter().enumerate() {
                let splits_phis = step.is_phi && step.entries.is_none();
                let start = Start { host: index as u32, position: position as u32 };
                if let Ok(shape) = step.shape
                    && self.key(start, 0).is_some()
                    && !splits_phis
                {
                    buckets.entry(shape).or_default().push(start);
                }
            }
        }
        let buckets: Vec<Vec<Start>> =
            buckets.into_values().filter(|it| self.is_wanted(it)).collect();
        let found = buckets.into_par_iter().map(|starts| self.sort(starts));
        Ok(found.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    fn is_wanted(&self, class: &[Start]) -> bool {
        let touches = |focus: &[bool]| class.iter().any(|start| focus[start.host as usize]);
        class.len() > 1 && self.focus.is_none_or(touches)
    }

    fn steps(&self, start: Start) -> &[Step] {
        &self.hosts[start.host as usize].sequence.steps[start.position as usize..]
    }

    /// Splits one bucket again and again. Each class of runs gives at most one candidate.
    fn sort(&self, starts: Vec<Start>) -> Result<Vec<Candidate>, Cancelled> {
        let mut candidates = Vec::new();
        let mut pending = vec![(starts, 0)];
        let mut keyed: Vec<(u64, Start)> = Vec::new();
        while let Some((class, shortest)) = pending.pop() {
            self.cancel.check()?;
            let limit = if self.is_tail(&class) { LONGEST_TAIL } else { LONGEST_RUN };
            let mut length = shortest;
            loop {
                keyed.clear();
                if length < limit {
                    keyed.extend(class.iter().filter_map(|&it| Some((self.key(it, length)?, it))));
                }
                let agrees =
                    keyed.len() == class.len() && keyed.iter().all(|it| it.0 == keyed[0].0);
                if !agrees || class.windows(2).any(|pair| overlap(pair[0], pair[1], length + 1)) {
                    break;
                }
                length += 1;
            }
            keyed.sort_unstable();
            for part in keyed.chunk_by(|a, b| a.0 == b.0).filter(|part| part.len() > 1) {
                let mut starts: Vec<Start> = part.iter().map(|(_, start)| *start).collect();
                starts.dedup_by(|next, kept| overlap(*kept, *next, length + 1));
                if self.is_wanted(&starts) {
                    pending.push((starts, length + 1));
                }
            }
            if let Some(Score { worth, length, gain }) = self.best_length(&class, shortest, length)
            {
                candidates.push(Candidate { worth, length, gain, starts: class });
            }
        }
        Ok(candidates)
    }

    /// Whether the same step precedes every run, so that a longer class covers this one.
    fn is_tail(&self, class: &[Start]) -> bool {
        let before = |start: &Start| {
            self.key(Start { position: start.position.checked_sub(1)?, ..*start }, 0)
        };
        let first = before(&class[0]);
        first.is_some() && class.iter().all(|start| before(start) == first)
    }

    fn key(&self, start: Start, offset: u32) -> Option<u64> {
        self.keys[start.host as usize].of(start.position, offset)
    }

    /// The length in a range at which a class seems to be worth the most.
    fn best_length(&self, class: &[Start], shortest: u32, longest: u32) -> Option<Score> {
        if longest < 2 {
            return None;
        }
        let steps = self.steps(class[0]);
        let regions = class.len() as i64;
        let setting = self.hosts[class[0].host as usize].sequence.setting;
        let body = steps[..longest as usize].iter().map(|step| i64::from(step.size)).sum();
        let at_best = Footprint { regions, body, is_tail: true, ..Footprint::default() };
        if self.goal == Goal::Bytes && at_best.estimate(setting).worth <= 0 {
            return None;
        }
        let is_leaf = |start: &&Start| self.hosts[start.host as usize].is_leaf();
        let in_leaves = class.iter().filter(is_leaf).count() as i64;
        let samples = class.iter().step_by(class.len().div_ceil(SAMPLES));
        let mut sketch = Sketch {
            runs: samples.map(|&start| (start.position, self.steps(start))).collect(),
            footprint: Footprint {
                regions,
                in_leaves,
                is_only_in_leaves: in_leaves == regions,
                ..Footprint::default()
            },
            ..Sketch::default()
        };
        let allows_tail_calls = self.hosts[class[0].host as usize].allows_tail_calls();
        let mut best = None;
        for length in 1..=longest {
            sketch.add(length - 1, setting.target);
            if sketch.columns.len() > MOST_PARAMETERS {
                break;
            }
            if length >= shortest && sketch.is_whole(length) {
                let estimate = sketch.footprint(length, allows_tail_calls).estimate(setting);
                let worth = match self.goal {
                    Goal::Bytes => estimate.worth,
                    Goal::Instructions => regions * i64::from(length),
                };
                best = best.max(Some(Score { worth, length, gain: estimate.gain }));
            }
        }
        best.filter(|best| best.worth > 0)
    }
}

fn overlap(earlier: Start, later: Start, length: u32) -> bool {
    earlier.host == later.host && later.position < earlier.position + length
}

/// A guess at the boundary of a few runs, kept up as they grow by one step at a time.
#[derive(Default)]
struct Sketch<'a> {
    /// Where each run starts, and its steps. The first stands for all in matters of control flow.
    runs: SmallVec<[(u32, &'a [Step]); SAMPLES]>,
    footprint: Footprint,
    /// The hash of what the runs pass for each parameter.
    columns: SmallVec<[u64; 16]>,
    /// The last use of each value that is used past the end.
    live: SmallVec<[u32; 16]>,
    /// The blocks outside that are branched to.
    exits: SmallVec<[u32; 8]>,
    /// The last branch that must be inside for the run to have one entry.
    last_entry: u32,
    returns: bool,
    /// How many steps compute something.
    work: u32,
    terminators: u32,
}

impl Sketch<'_> {
    fn add(&mut self, offset: u32, target: Target) {
        let (start, steps) = self.runs[0];
        let (step, position) = (&steps[offset as usize], start + offset);
        self.footprint.body += i64::from(step.size);
        self.footprint.calls += i64::from(step.clobbers);
        self.work += u32::from(!step.is_terminator && !step.is_phi);
        self.terminators += u32::from(step.is_terminator);
        self.returns |= step.is_return;
        self.live.retain(|last_use| *last_use > position);
        self.live.extend(step.last_use.filter(|&last_use| last_use > position));
        if (offset > 0 || step.is_phi)
            && let Some(entries) = step.entries
        {
            self.last_entry = self.last_entry.max(entries.last);
            self.exits.retain(|target| *target != position);
        }
        for &target in step.targets.iter().take(MOST_PARAMETERS) {
            if !(start..=position).contains(&target) && !self.exits.contains(&target) {
                self.exits.push(target);
            }
        }
        let mut is_equal = !step.is_terminator;
        if !step.is_return {
            for operand in 0..step.operands.len() {
                is_equal &= !self.add_operand(offset, operand, target);
            }
        }
        self.footprint.equal_runs.add(step.size.into(), is_equal, self.footprint.regions, target);
    }

    /// Returns whether it is a constant that differs between the runs.
    fn add_operand(&mut self, offset: u32, operand: usize, target: Target) -> bool {
        let (start, steps) = self.runs[0];
        let step = &steps[offset as usize];
        let first = step.operands[operand];
        if matches!(first, Use::Step(at) if at >= start && (at < start + offset || step.is_phi)) {
            return false;
        }
        let column = self.runs.iter().map(|(_, steps)| {
            let other = &steps[offset as usize];
            other.operands[if other.order == step.order { operand } else { 1 - operand }]
        });
        let literal = match first {
            Use::Constant(_) if column.clone().all(|other| other == first) => return false,
            Use::Constant(literal) => Some(literal),
            Use::Step(_) | Use::Argument(_) => None,
        };
        // Addresses that are the same distance apart in every run share a parameter.
        let from_first = |other| match (other, literal) {
            (Use::Constant(other), Some(first)) => {
                hash((other.base, other.offset.wrapping_sub(first.offset)))
            }
            _ => hash(other),
        };
        let column = column.fold(0, |so_far, other| hash((so_far, from_first(other))));
        if !self.columns.contains(&column) && self.columns.len() <= MOST_PARAMETERS {
            let size =
                literal.map_or(target.size_of(Work::Argument), |literal| literal.size.into());
            self.columns.push(column);
            self.footprint.arguments += size;
            self.footprint.varying +=
                if literal.is_some() { size.min(step.size.into()) } else { 0 };
        }
        literal.is_some()
    }

    /// Whether a region could end after this many steps.
    fn is_whole(&self, length: u32) -> bool {
        let (start, steps) = self.runs[0];
        let splits_phis =
            steps.get(length as usize).is_some_and(|next| next.is_phi && next.entries.is_none());
        // Anything less would only be replaced by a call of the same length.
        let has_substance = self.work >= 2 || self.terminators >= 2;
        has_substance && self.last_entry < start + length && !splits_phis
    }

    fn footprint(&self, length: u32, allows_tail_calls: bool) -> Footprint {
        let falls_through = !self.runs[0].1[length as usize - 1].is_terminator;
        let exits = self.exits.len() as i64 + i64::from(falls_through) + i64::from(self.returns);
        let after = self.runs.iter().map(|(_, steps)| steps[length as usize - 1].pressure);
        let bystanders = after.map(|pressure| cost::bystanders(pressure, self.live.len()));
        Footprint {
            bystanders: bystanders.sum::<i64>() / self.runs.len() as i64,
            parameters: self.columns.len() as i64,
            outputs: self.live.len() as i64,
            exits,
            is_tail: self.returns && exits == 1 && allows_tail_calls,
            ..self.footprint
        }
    }
}
