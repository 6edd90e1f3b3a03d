//! The values that a loop's header phis carry from one iteration to the next.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::evidence::{RecurKind, ReductionVariable};
use super::extremum;
use super::nest::Nest;
use crate::evolution::{Recurrences, Scope, Subscripts, is_pure};
use crate::flow::Point;
use crate::ir::{BlockId, Body, Constant, Flags, InstId, Instruction, Opcode, Type, Value};
use crate::semantics::{BinaryOp, FloatBinary, FloatIntrinsic, Operator, Pure, Reduction};

/// How deep a value is searched for anything but counters and invariants.
const DEEPEST: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carried {
    Induction,
    /// It takes what the iteration before computed from induction variables alone.
    Lagging,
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
    if next_values(nest, phi)
        .all_equal_value()
        .is_ok_and(|next| follows_counters(nest, next, DEEPEST))
    {
        return Carried::Lagging;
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
    if let Some(kind) = selection(nest, phi, &chain) {
        return Carried::Reduction(ReductionVariable { phi, kind, needs_reassoc: None });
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
    } else if !links().all(only_chooses) || links().any(|link| logical(body, link).is_some()) {
        reduction(nest, phi, &chain).unwrap_or(Carried::Other { used_in })
    } else if let Some(operation) = extremum::operation(nest, phi, &chain) {
        Carried::Reduction(ReductionVariable {
            phi,
            kind: RecurKind::By(operation),
            needs_reassoc: None,
        })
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

/// Whether a value is computed from nothing but invariants and the loop's induction variables.
fn follows_counters(nest: &Nest<'_>, value: Value, depth: usize) -> bool {
    let function = nest.context.function;
    if nest.is_invariant(value) {
        return true;
    }
    let (Some(id), Some(depth)) = (value.as_instruction(), depth.checked_sub(1)) else {
        return false;
    };
    let definition = &function.body[id];
    if definition.opcode == Opcode::Phi {
        return definition.block == function.flow.loops().header(nest.id) && is_induction(nest, id);
    }
    is_pure(definition)
        && definition.operands.iter().all(|it| follows_counters(nest, it.value, depth))
}

/// A phi that each iteration keeps or replaces, with no regard to its value. `chain` is all that the
/// loop computes from it.
fn selection(nest: &Nest<'_>, phi: InstId, chain: &FxHashSet<InstId>) -> Option<RecurKind> {
    let body = nest.context.function.body;
    let is_link = |value: Value| value.as_instruction().is_some_and(|id| chain.contains(&id));
    if !next_values(nest, phi).any(is_link) {
        return None;
    }
    let mut choices = next_values(nest, phi).collect_vec();
    for link in chain.iter().filter(|&&id| id != phi).map(|&id| &body[id]) {
        let operands = match link.opcode {
            Opcode::Phi if link.block != body[phi].block => &link.operands[..],
            Opcode::Select if !is_link(link.operand(0)) => &link.operands[1..],
            _ => return None,
        };
        choices.extend(operands.iter().map(|operand| operand.value));
    }
    let mut others = choices.into_iter().filter(|&value| !is_link(value)).map(|it| nest.leader(it));
    let is_one_value = others.all_equal_value().is_ok_and(|only| nest.is_invariant(only));
    Some(if is_one_value { RecurKind::AnyOf } else { RecurKind::FindLast })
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
            (Opcode::Select, [_]) => steps.push((id, logical(body, link)?)),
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
    Some(Carried::Reduction(ReductionVariable {
        phi,
        kind: RecurKind::By(operation),
        needs_reassoc,
    }))
}

/// `a || b` and `a && b`, as a `select` spells them.
fn logical(body: &Body, select: &Instruction) -> Option<Reduction> {
    if select.opcode != Opcode::Select || select.ty != Type::I1 {
        return None;
    }
    match [1, 2].map(|index| body.constant(select.operand(index)).and_then(Constant::as_u64)) {
        [Some(1), _] => Some(Reduction::Or),
        [_, Some(0)] => Some(Reduction::And),
        _ => None,
    }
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
