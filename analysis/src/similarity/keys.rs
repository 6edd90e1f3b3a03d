//! The keys by which runs of steps are sorted.
//!
//! A step's key holds its shape and how far back in the run its operands were defined, so two runs
//! stay together only while their data flow agrees.

use super::sequence::{Step, Use, hash};
use super::shape::Order;

/// Which constants must be equal. Each is a search of its own: the stricter ones find smaller
/// groups that need fewer parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    AllConstants,
    Callees,
    None,
}

/// The keys of one host's steps.
pub(super) struct Keys<'a> {
    steps: &'a [Step],
    strictness: Strictness,
    /// `None` for a step that cannot be had.
    common: Vec<Option<Common>>,
}

/// Most runs hold either all of a step's operands or none. These are its keys in those.
#[derive(Clone, Copy)]
struct Common {
    /// In a run that starts at `earliest` or before.
    with_all: u64,
    earliest: u32,
    /// In a run that starts at `without_from` or after.
    with_none: u64,
    without_from: u32,
}

impl<'a> Keys<'a> {
    /// `free` says for each step whether it is still to be had.
    pub fn new(steps: &'a [Step], free: &[bool], strictness: Strictness) -> Keys<'a> {
        let mut keys = Keys { steps, strictness, common: Vec::new() };
        keys.common = (0..)
            .zip(free)
            .map(|(position, is_free)| if *is_free { keys.common(position) } else { None })
            .collect();
        keys
    }

    fn common(&self, position: u32) -> Option<Common> {
        let step = &self.steps[position as usize];
        let defined = step.operands.iter().filter_map(|operand| match *operand {
            Use::Step(at) if at < position => Some(at),
            _ => None,
        });
        let entered = step.entries.map(|entries| entries.first);
        let earliest = defined.clone().chain(entered).fold(position.saturating_sub(1), u32::min);
        let without_from = match entered {
            Some(_) => position,
            None => defined.max().map_or(0, |latest| latest + 1),
        };
        let (with_all, with_none) =
            (self.compute(earliest, position)?, self.compute(position, position)?);
        Some(Common { with_all, earliest, with_none, without_from })
    }

    /// The key of the step at `offset` in a run. There is none where the run has to end.
    pub fn of(&self, start: u32, offset: u32) -> Option<u64> {
        let common = (*self.common.get((start + offset) as usize)?)?;
        if start >= common.without_from {
            Some(common.with_none)
        } else if start <= common.earliest {
            Some(common.with_all)
        } else {
            self.compute(start, start + offset)
        }
    }

    fn compute(&self, start: u32, position: u32) -> Option<u64> {
        let step = &self.steps[position as usize];
        let shape = step.shape.ok()?;
        // The branches to a run's first step may come from anywhere.
        let entries = match step.entries {
            Some(entries) if position > start => {
                if entries.first < start {
                    return None;
                }
                Some(entries.hash)
            }
            _ => None,
        };
        let operands = step.operands.iter().enumerate().map(|(index, operand)| {
            let source = match *operand {
                _ if step.is_return => 0,
                Use::Step(at) if (start..position).contains(&at) => position - at,
                Use::Constant(literal) if self.compares(step, index) => {
                    literal.base.wrapping_add(literal.offset as u32)
                }
                _ => 0,
            };
            // A sum of products would not tell `(1, 2)` from `(2, 1)`, so each term is mixed.
            let term = hash((place(step, index), source));
            (term ^ term >> 29).wrapping_mul(term | 1)
        });
        Some(hash((shape, entries, operands.fold(0, u64::wrapping_add))))
    }

    fn compares(&self, step: &Step, operand: usize) -> bool {
        match self.strictness {
            Strictness::AllConstants => true,
            Strictness::Callees => step.is_call && operand == 0,
            Strictness::None => false,
        }
    }
}

/// Which operand of the shape an operand is. Those that may come in any order share one.
fn place(step: &Step, operand: usize) -> usize {
    match step.order {
        _ if step.is_phi => 0,
        Order::Either => 0,
        Order::Swapped => 1 - operand,
        Order::AsWritten => operand,
    }
}
