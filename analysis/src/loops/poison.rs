//! Which header phis can never be poison while the loop goes round.
//!
//! Flags such as `nsw`, and ranges too, say nothing of a value that is poison. But some uses of
//! poison are undefined, such as a branch on it. So if every iteration that goes round makes such a
//! use of a value computed from a phi, the phi is not poison, and nor is what it was made from.

use itertools::Itertools;

use super::live_loop::LiveLoop;
use crate::flow::Edge;
use crate::ir::{InstId, Opcode, Value};
use crate::semantics::{poisoning_operands, well_defined_operands};

const MOST_STEPS: usize = 200;

impl LiveLoop<'_> {
    /// Whether every iteration that goes round would be undefined if `phi` were poison.
    pub fn is_tested(&self, phi: InstId) -> bool {
        let (body, tree) = (self.function.body, &self.function.flow.dominators);
        self.latches.iter().all(|(latch, guards)| {
            let dominators = tree.ancestors(*latch).take_while_inclusive(|&it| it != self.header);
            let certain = dominators.take(MOST_STEPS).flat_map(|block| body.instructions_of(block));
            let needed = certain
                .flat_map(|(_, user)| well_defined_operands(self.function.module, body, user));
            let mut defined =
                guards.iter().map(|guard| guard.subject).chain(needed.map(|operand| operand.value));
            defined.any(|value| self.is_poisoned_by(value, phi))
        })
    }

    /// Whether a value is certainly poison in an iteration in which `phi` is.
    pub fn is_poisoned_by(&self, value: Value, phi: InstId) -> bool {
        Spread { subject: self, poisoned: vec![phi], steps_left: MOST_STEPS }.reaches(value)
    }
}

struct Spread<'s, 'a> {
    subject: &'s LiveLoop<'a>,
    /// The header phi, and the phis that are assumed to be poison while their own cycle is examined.
    poisoned: Vec<InstId>,
    steps_left: usize,
}

impl Spread<'_, '_> {
    fn reaches(&mut self, value: Value) -> bool {
        let Some(id) = value.as_instruction() else { return false };
        if self.poisoned.contains(&id) {
            return true;
        } else if self.steps_left == 0
            || self.subject.is_invariant(value)
            || self.subject.is_header_phi(value)
        {
            return false;
        }
        self.steps_left -= 1;
        let body = self.subject.function.body;
        let instruction = &body[id];
        let operand = |index| instruction.operand(index);
        match instruction.opcode {
            Opcode::Select => {
                self.reaches(operand(0)) || self.reaches(operand(1)) && self.reaches(operand(2))
            }
            Opcode::Phi => {
                let facts = self.subject.facts;
                let mut live = instruction
                    .incoming()
                    .filter(|&(_, from)| facts.is_live(Edge { from, to: instruction.block }));
                self.poisoned.push(id);
                let always = live.all(|(value, _)| self.reaches(value));
                self.poisoned.pop();
                always
            }
            _ => poisoning_operands(body, instruction).any(|operand| self.reaches(operand.value)),
        }
    }
}
