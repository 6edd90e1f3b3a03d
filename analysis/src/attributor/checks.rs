//! Run-time checks: branches to a panic, a trap or a failed assertion, and whether they can go there.

use std::fmt;

use itertools::Itertools;

use super::context::Context;
use super::exploration::Exploration;
use crate::domains::Values;
use crate::flow::{Edge, Point};
use crate::ir::{BlockId, Body, InstId, Opcode};
use crate::loops::{self, Invariant};
use crate::source::Name;

/// How many unconditional branches may lie between a check and its failure.
const MOST_JUMPS: usize = 4;

const FAILURES: [&str; 9] = [
    "llvm.trap",
    "llvm.ubsantrap",
    "abort",
    "__assert",
    "__assert_fail",
    "__assert_func",
    "__assert_rtn",
    "_wassert",
    "__stack_chk_fail",
];

/// Parts of the symbols of Rust's and C++'s libraries, and of the sanitizers.
const PARTS_OF_FAILURES: [&str; 10] = [
    "4core9panicking",
    "3std9panicking",
    "4core5slice5index",
    "13unwrap_failed",
    "13expect_failed",
    "slice_error_fail",
    "__throw_",
    "__glibcxx_assert_fail",
    "__libcpp_verbose_abort",
    "__ubsan_handle_",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CheckVerdict {
    CannotFail,
    MayFail,
    /// Whenever it is reached.
    AlwaysFails,
}

impl fmt::Display for CheckVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            CheckVerdict::CannotFail => "cannot-fail",
            CheckVerdict::MayFail => "may-fail",
            CheckVerdict::AlwaysFails => "always-fails",
        })
    }
}

/// A conditional branch of which one side fails.
#[derive(Clone, Copy)]
pub struct Check {
    pub branch: InstId,
    /// The value of the condition for which it fails.
    pub fails_if: bool,
    pub failure: Name,
    failing: Edge,
    passing: Edge,
}

pub enum CheckEvidence {
    NotReached,
    /// The condition always has this value, by the ranges of its operands.
    Ranges(bool),
    /// The same, by their bits, by equal values or by earlier tests.
    Bits(bool),
    /// It cannot fail while these hold in its loop.
    Invariants(Vec<Invariant>),
    Open,
}

impl Check {
    pub fn ending(body: &Body, block: BlockId) -> Option<Check> {
        let branch = body.last(block).filter(|&id| body[id].opcode == Opcode::Br)?;
        let (yes, no) = body[branch].successors().collect_tuple()?;
        let (failure, fails_if) = match (failure_from(body, yes), failure_from(body, no)) {
            (Some(failure), None) => (failure, true),
            (None, Some(failure)) => (failure, false),
            _ => return None,
        };
        let edge = |holds| Edge { from: block, to: if holds { yes } else { no } };
        Some(Check { branch, fails_if, failure, failing: edge(fails_if), passing: edge(!fails_if) })
    }

    pub fn evidence(&self, context: &Context<'_>, values: &Values<'_>) -> CheckEvidence {
        let exploration = context.get::<Exploration>();
        match (exploration.is_edge_live(self.failing), exploration.is_edge_live(self.passing)) {
            (false, false) => return CheckEvidence::NotReached,
            (false, true) => return CheckEvidence::Ranges(!self.fails_if),
            (true, false) => return CheckEvidence::Ranges(self.fails_if),
            (true, true) => {}
        }
        if let Some(holds) = self.by_bits(context.function.body, values) {
            return CheckEvidence::Bits(holds);
        }
        match loops::rule_out(context.function, context, self.failing) {
            Some(invariants) => CheckEvidence::Invariants(invariants),
            None => CheckEvidence::Open,
        }
    }

    pub fn verdict(&self, evidence: &CheckEvidence) -> CheckVerdict {
        match *evidence {
            CheckEvidence::Open => CheckVerdict::MayFail,
            CheckEvidence::Ranges(holds) | CheckEvidence::Bits(holds) if holds == self.fails_if => {
                CheckVerdict::AlwaysFails
            }
            _ => CheckVerdict::CannotFail,
        }
    }

    /// The edge that it is proven not to take.
    pub fn ruled_out(&self, evidence: &CheckEvidence) -> Option<Edge> {
        match self.verdict(evidence) {
            CheckVerdict::CannotFail => Some(self.failing),
            CheckVerdict::AlwaysFails => Some(self.passing),
            CheckVerdict::MayFail => None,
        }
    }

    fn by_bits(&self, body: &Body, values: &Values<'_>) -> Option<bool> {
        let condition = body[self.branch].operand(0);
        let known = values.knowledge(condition, Point::end_of(self.failing.from))?;
        Some(!known.lanes.first()?.as_ref()?.range.as_constant()?.is_zero())
    }
}

/// The function that reports a failure, if a block leads straight to a call of one that does not return.
fn failure_from(body: &Body, mut block: BlockId) -> Option<Name> {
    for _ in 0..=MOST_JUMPS {
        let terminator = body.terminator(block)?;
        let ends = match terminator.opcode {
            Opcode::Br => {
                block = terminator.successors().exactly_one().ok()?;
                continue;
            }
            Opcode::Invoke => body.terminator(terminator.successors().next()?)?,
            _ => terminator,
        };
        let callee =
            body.instructions_of(block).filter_map(|(_, it)| body.callee(it)).next_back()?;
        let name = callee.as_str();
        let is_failure =
            FAILURES.contains(&name) || PARTS_OF_FAILURES.iter().any(|part| name.contains(part));
        return (is_failure && ends.opcode == Opcode::Unreachable).then_some(callee);
    }
    None
}
