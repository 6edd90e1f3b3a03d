//! The values that a loop's header phis carry from one iteration to the next.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::evidence::ReductionVariable;
use super::extremum;
use super::nest::Nest;
use crate::evolution::{Recurrences, Scope, Subscripts};
use crate::flow::Point;
use crate::ir::{BlockId, Flags, InstId, Instruction, Opcode, Value};
use crate::semantics::{BinaryOp, FloatBinary, FloatIntrinsic, Operator, Pure, Reduction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carried {
    Induction,
    /// The loop only folds more into it, by one operation.
    Reduction(ReductionVariable),
    /// The loop hands it on without computing anything from it.
    LastValue,
    /// The loop only compares it and perhaps replaces it.
    Contested,
    /// `used_in` is the first block that computes something from it.
    Other {
        used_in: BlockId,
    },
}

pub fn classify(nest: &Nest<'_>, phi: InstId) -> Carried {
    if is_induction(nest, phi) {
        return Carried::Induction;
    }
    let function = nest.context.function;
    let (body, forest) = (function.body, function.flow.loops());
    let mut chain = FxHashSet::from_iter([phi]);
    let mut pending = vec![phi];
    while let Some(link) = pending.pop() {
        let users = function.users(link.into()).iter();
        let inside = users.filter(|&&user| forest.contains(nest.id, body[user].block));
        pending.extend(inside.filter(|&&user| chain.insert(user)));
    }
    let links = || chain.iter().map(|&link| &body[link]);
    let uses = links().filter(|link| link.opcode != Opcode::Phi).map(|link| link.block);
    let Some(used_in) = uses.min_by_key(|&block| function.flow.cfg.rpo_index(block)) else {
        return Carried::LastValue;
    };
    let is_link = |value: Value| value.as_instruction().is_some_and(|id| chain.contains(&id));
    let only_chooses = |link: &Instruction| {
        use Opcode::*;
        matches!(link.opcode, Phi | Select | ICmp | FCmp | Br | SExt | ZExt | Trunc | FpExt)
    };
    if !next_values(nest, phi).all(is_link) {
        Carried::Other { used_in }
    } else if !links().all(only_chooses) {
        reduction(nest, phi, &chain).unwrap_or(Carried::Other { used_in })
    } else if let Some(operation) = extremum::operation(nest, phi, &chain) {
        Carried::Reduction(ReductionVariable { phi, operation, needs_reassoc: None })
    } else {
        Carried::Contested
    }
}

fn is_induction(nest: &Nest<'_>, phi: InstId) -> bool {
    let function = nest.context.function;
    let gain = Recurrences::new(function, nest.context).gain_of(phi);
    // A step may also be a product of invariants, which is no sum.
    gain.is_some_and(|gain| gain.terms.keys().all(|&term| nest.is_invariant(term)))
        || Subscripts::new(nest, Point::start_of(function.body[phi].block)).has_fixed_step(phi)
}

fn next_values(nest: &Nest<'_>, phi: InstId) -> impl Iterator<Item = Value> {
    let function = nest.context.function;
    let incoming = function.body[phi].incoming();
    incoming
        .filter(move |(_, from)| function.flow.loops().contains(nest.id, *from))
        .map(|next| next.0)
}

/// `chain` is all that the loop computes from the phi.
fn reduction(nest: &Nest<'_>, phi: InstId, chain: &FxHashSet<InstId>) -> Option<Carried> {
    let body = nest.context.function.body;
    let is_link = |value: Value| value.as_instruction().is_some_and(|id| chain.contains(&id));
    let (mut steps, mut is_widened) = (Vec::new(), false);
    for &id in chain.iter().filter(|&&id| id != phi).sorted() {
        let link = &body[id];
        let linked = link.operands.iter().positions(|operand| is_link(operand.value)).collect_vec();
        match (link.opcode, &*linked) {
            (Opcode::Phi, all)
                if all.len() == link.operands.len() && link.block != body[phi].block => {}
            (Opcode::Select, [1, 2]) => {}
            (Opcode::SExt | Opcode::ZExt | Opcode::Trunc, _) => {
                // C widens a `short` to compute with it. The bits that are kept do not notice.
                if link.ty.integer_bits()? < body[phi].ty.integer_bits()? {
                    return None;
                }
                is_widened = true;
            }
            (_, &[position]) => steps.push((id, operation(nest, link, position)?)),
            _ => return None,
        }
    }
    let operation = steps.iter().map(|step| step.1).all_equal_value().ok()?;
    let is_ordered = |&id: &InstId| {
        matches!(operation, Reduction::FAdd | Reduction::FMul)
            && !body[id].flags.contains(Flags::REASSOC)
    };
    let needs_reassoc = steps.iter().map(|step| step.0).find(is_ordered);
    let is_modular = matches!(
        operation,
        Reduction::Add | Reduction::Mul | Reduction::And | Reduction::Or | Reduction::Xor
    );
    if is_widened && !is_modular {
        return None;
    }
    Some(Carried::Reduction(ReductionVariable { phi, operation, needs_reassoc }))
}

/// The associative operation that an instruction applies to its operand at `position`.
fn operation(nest: &Nest<'_>, step: &Instruction, position: usize) -> Option<Reduction> {
    use FloatIntrinsic::{Fma, FmulAdd};
    match (Operator::of(nest.context.function.body, step)?, position) {
        (Operator::Integer(BinaryOp::Sub), 0) => Some(Reduction::Add),
        (Operator::Float(FloatBinary::Sub), 0) => Some(Reduction::FAdd),
        // A call's first operand is its callee, so this is the addend.
        (Operator::Intrinsic(Pure::Float(Fma | FmulAdd)), 3) => Some(Reduction::FAdd),
        (operator, _) => operator.as_reduction(),
    }
}
