//! The values that a loop's header phis carry from one iteration to the next.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::extremum;
use super::nest::Nest;
use super::subscripts::Reader;
use crate::flow::Point;
use crate::ir::{BlockId, Flags, InstId, Instruction, Opcode, Value};
use crate::loops::Recurrences;
use crate::semantics::Sign;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carried {
    Induction,
    /// The loop only folds more into it, by one operation. `needs_reassoc` is a floating-point
    /// step whose result would change with the order.
    Reduction {
        operation: &'static str,
        needs_reassoc: Option<InstId>,
    },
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
        Carried::Reduction { operation, needs_reassoc: None }
    } else {
        Carried::Contested
    }
}

fn is_induction(nest: &Nest<'_>, phi: InstId) -> bool {
    let (context, body) = (nest.context, nest.context.function.body);
    let recurrences = Recurrences::new(context.function, context);
    // The lanes of a vector are beyond recurrences, so its additions are followed here.
    let adds_invariants = |next: Value| {
        let before = |&value: &Value| {
            let add = body.definition(value).filter(|add| add.opcode == Opcode::Add)?;
            nest.is_invariant(add.operand(1)).then(|| add.operand(0))
        };
        std::iter::successors(Some(next), before).take(16).contains(&Value::from(phi))
    };
    let width = recurrences.width_of(body[phi].ty);
    width.is_some_and(|width| recurrences.step_of(phi, nest.id, width).is_some())
        || next_values(nest, phi).all_equal_value().is_ok_and(adds_invariants)
        || Reader::new(nest, Point::start_of(body[phi].block)).step_of(phi, Sign::Signed).is_some()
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
                (link.ty.integer_bits()? >= body[phi].ty.integer_bits()?).then_some(())?;
                is_widened = true;
            }
            (_, &[position]) => steps.push((id, operation(nest, link, position)?)),
            _ => return None,
        }
    }
    let operation = steps.iter().map(|step| step.1).all_equal_value().ok()?;
    let is_ordered = |&id: &InstId| {
        matches!(operation, "fadd" | "fmul") && !body[id].flags.contains(Flags::REASSOC)
    };
    let needs_reassoc = steps.iter().map(|step| step.0).find(is_ordered);
    let is_modular = matches!(operation, "add" | "mul" | "and" | "or" | "xor");
    (is_modular || !is_widened).then_some(Carried::Reduction { operation, needs_reassoc })
}

/// The associative operation that an instruction applies to its operand at `position`.
fn operation(nest: &Nest<'_>, step: &Instruction, position: usize) -> Option<&'static str> {
    use Opcode::*;
    match (step.opcode, position) {
        (Add | Mul | And | Or | Xor | FAdd | FMul, _) => Some(step.opcode.into()),
        (Sub, 0) => Some("add"),
        (FSub, 0) => Some("fadd"),
        _ => match (nest.context.function.call_site(step)?.intrinsic_name(), position) {
            ("fmuladd" | "fma", 3) => Some("fadd"),
            (name @ ("smin" | "smax" | "umin" | "umax"), _) => Some(name),
            (name @ ("minimum" | "maximum" | "minnum" | "maxnum"), _) => Some(name),
            _ => None,
        },
    }
}
