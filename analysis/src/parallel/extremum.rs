//! A minimum or maximum of integers that is written with a comparison, as in `if (x > m) m = x`.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::nest::Nest;
use crate::evolution::{Scope, is_pure};
use crate::flow::Edge;
use crate::ir::{BlockId, InstId, Instruction, IntPredicate, Opcode, Value};
use crate::semantics::Reduction;

/// How deep two computations of the candidate are compared.
const DEEPEST: usize = 6;

/// The operation that a header phi is reduced by. `chain` is all that the loop computes from it.
pub fn operation(nest: &Nest<'_>, phi: InstId, chain: &FxHashSet<InstId>) -> Option<Reduction> {
    use IntPredicate::*;
    let body = nest.context.function.body;
    let others = chain.iter().filter(|&&link| link != phi).map(|&link| (link, &body[link]));
    let (tests, others): (Vec<_>, Vec<_>) = others.partition(|link| link.1.opcode == Opcode::ICmp);
    let [(test, compare)] = *tests else { return None };
    let (choice, [if_true, if_false]) = match *others {
        [(id, select)] if select.opcode == Opcode::Select && select.operand(0) == test.into() => {
            (id, [select.operand(1), select.operand(2)])
        }
        [(_, branch), (id, merge)] | [(id, merge), (_, branch)]
            if branch.opcode == Opcode::Br && merge.opcode == Opcode::Phi =>
        {
            (id, arms(nest, branch, merge)?)
        }
        _ => return None,
    };
    let forest = nest.context.function.flow.loops();
    let mut next = body[phi].incoming().filter(|&(_, from)| forest.contains(nest.id, from));
    let is_once = forest.innermost(body[choice].block) == Some(nest.id);
    if !is_once || !next.all(|(value, _)| value == choice.into()) {
        return None;
    }

    // The predicate of "candidate, best" under which the candidate wins.
    let (best, written) = (Value::from(phi), compare.predicate()?);
    let (candidate, predicate) = match [compare.operand(0), compare.operand(1)] {
        [candidate, right] if right == best => (candidate, written),
        [left, candidate] if left == best => (candidate, written.swapped()),
        _ => return None,
    };
    let (taken, predicate) = match [if_true, if_false] {
        [taken, kept] if kept == best => (taken, predicate),
        [kept, taken] if kept == best => (taken, predicate.inverse()),
        _ => return None,
    };
    if !is_same(nest, candidate, taken, DEEPEST) {
        return None;
    }
    match predicate {
        Sgt | Sge => Some(Reduction::SMax),
        Slt | Sle => Some(Reduction::SMin),
        Ugt | Uge => Some(Reduction::UMax),
        Ult | Ule => Some(Reduction::UMin),
        Eq | Ne => None,
    }
}

/// What a phi takes if a branch's test holds and if it fails, where the branch decides nothing else.
fn arms(nest: &Nest<'_>, branch: &Instruction, merge: &Instruction) -> Option<[Value; 2]> {
    let (body, cfg) = (nest.context.function.body, &nest.context.function.flow.cfg);
    let arm = |to: BlockId| {
        let is_idle = || {
            let mut inside = body[to].instructions.iter().rev().skip(1);
            cfg.edges_from(to).eq([Edge { from: to, to: merge.block }])
                && cfg.predecessors(to).len() == 1
                && inside.all(|&id| nest.context.is_effect_free(id))
        };
        let last = if to == merge.block {
            branch.block
        } else if is_idle() {
            to
        } else {
            return None;
        };
        merge.incoming().find(|&(_, from)| from == last).map(|(value, _)| value)
    };
    if body.phis(merge.block).count() != 1 || merge.operands.len() != 2 {
        return None;
    }
    let [if_true, if_false] = branch.successors().collect_array()?;
    Some([arm(if_true)?, arm(if_false)?])
}

/// Unoptimised code computes the candidate once to compare it, and once more to take it.
fn is_same(nest: &Nest<'_>, a: Value, b: Value, depth: usize) -> bool {
    let body = nest.context.function.body;
    if nest.leader(a) == nest.leader(b) {
        return true;
    }
    let Some((first, second)) = a.as_instruction().zip(b.as_instruction()) else { return false };
    let is_repeatable = |id| is_pure(&body[id]) || nest.loads_unchanged_memory(id);
    let shape =
        |id: InstId| (body[id].opcode, body[id].ty, &body[id].detail, body[id].operands.len());
    let mut operands = body[first].operands.iter().zip(&body[second].operands);
    depth > 0
        && shape(first) == shape(second)
        && is_repeatable(first)
        && is_repeatable(second)
        && operands.all(|(a, b)| is_same(nest, a.value, b.value, depth - 1))
}
