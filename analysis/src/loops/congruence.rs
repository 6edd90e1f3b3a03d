//! The low bits that a value has every time, which is what decides whether a counter with an even
//! step can hit a bound.

use dashu_int::IBig;

use super::live_loop::LiveLoop;
use crate::evolution::Sum;
use crate::flow::Edge;
use crate::ir::{InstId, Opcode, Value, wrapped};

const MOST_STEPS: usize = 64;

/// The value is `residue` modulo 2 to the `bits`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LowBits {
    pub bits: u32,
    pub residue: IBig,
}

fn zeros(value: &IBig, most: u32) -> u32 {
    value.trailing_zeros().map_or(most, |zeros| most.min(zeros as u32))
}

impl LowBits {
    const UNKNOWN: LowBits = LowBits { bits: 0, residue: IBig::ZERO };

    fn new(bits: u32, residue: IBig) -> LowBits {
        LowBits { bits, residue: wrapped(residue, bits) }
    }

    /// How many low bits are certainly zero.
    pub fn zeros(&self) -> u32 {
        zeros(&self.residue, self.bits)
    }

    fn merge(&self, other: &LowBits) -> LowBits {
        LowBits::new(
            zeros(&(&self.residue - &other.residue), self.bits.min(other.bits)),
            self.residue.clone(),
        )
    }
}

pub fn low_bits(subject: &LiveLoop<'_>, sum: &Sum) -> LowBits {
    Search { subject, assumed: Vec::new(), steps_left: MOST_STEPS }.of_sum(sum)
}

struct Search<'s, 'a> {
    subject: &'s LiveLoop<'a>,
    /// The phis that are being examined, each with the guess that is being tried for it.
    assumed: Vec<(InstId, LowBits)>,
    steps_left: usize,
}

impl Search<'_, '_> {
    fn of_sum(&mut self, sum: &Sum) -> LowBits {
        let mut total = LowBits::new(sum.width, sum.constant.clone());
        for (&value, factor) in &sum.terms {
            let term = self.of_term(value).unwrap_or(LowBits::UNKNOWN);
            let bits = total.bits.min(term.bits + zeros(factor, sum.width));
            total = LowBits::new(bits, total.residue + factor * term.residue);
        }
        total
    }

    fn of_value(&mut self, value: Value) -> LowBits {
        self.subject.recurrences().sum(value).map_or(LowBits::UNKNOWN, |sum| self.of_sum(&sum))
    }

    fn of_term(&mut self, value: Value) -> Option<LowBits> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let function = self.subject.function;
        let point = value.as_instruction().map_or(self.subject.entry(), |id| function.point_of(id));
        if let Some(range) = self.subject.facts.range(value, point)
            && let Some(constant) = range.as_constant()
        {
            return Some(LowBits::new(range.width(), constant.clone()));
        }
        let id = value.as_instruction()?;
        let instruction = &function.body[id];
        match instruction.opcode {
            Opcode::ZExt | Opcode::SExt => Some(self.of_value(instruction.operand(0))),
            Opcode::And => {
                let left = self.of_value(instruction.operand(0));
                let right = self.of_value(instruction.operand(1));
                Some(LowBits::new(left.zeros().max(right.zeros()), IBig::ZERO))
            }
            Opcode::Or => {
                let mask = function.body.constant(instruction.operand(1))?.as_unsigned()?;
                let other = self.of_value(instruction.operand(0));
                let ones = zeros(&(mask + IBig::ONE), instruction.ty.integer_bits()?);
                Some(LowBits::new(other.bits.max(ones), other.residue | mask))
            }
            Opcode::Select => {
                let if_true = self.of_value(instruction.operand(1));
                let if_false = self.of_value(instruction.operand(2));
                Some(if_true.merge(&if_false))
            }
            Opcode::Phi => self.of_phi(id),
            _ => None,
        }
    }

    /// Guesses from the forward edges, and weakens the guess until every edge confirms it.
    fn of_phi(&mut self, id: InstId) -> Option<LowBits> {
        if let Some((_, guess)) = self.assumed.iter().find(|(phi, _)| *phi == id) {
            return Some(guess.clone());
        }
        let subject = self.subject;
        let phi = &subject.function.body[id];
        let edges = phi.incoming().map(|(value, from)| (value, Edge { from, to: phi.block }));
        let live: Vec<_> = edges.filter(|(_, edge)| subject.facts.is_live(*edge)).collect();
        let (first, _) =
            live.iter().find(|(_, edge)| !subject.function.flow.cfg.is_retreating(*edge))?;
        let mut guess = self.of_value(*first);
        while guess.bits > 0 {
            self.assumed.push((id, guess.clone()));
            let confirmed = live
                .iter()
                .fold(guess.clone(), |all, (value, _)| all.merge(&self.of_value(*value)));
            self.assumed.pop();
            if confirmed == guess {
                break;
            }
            guess = confirmed;
        }
        Some(guess)
    }
}
