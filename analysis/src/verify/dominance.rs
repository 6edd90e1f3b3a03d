//! Every path from the entry to a use must pass the value's definition.
//!
//! A phi uses its value at the end of the incoming block, and an `invoke` defines its result on
//! its normal edge. Uses in unreachable blocks are exempt.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::function::FunctionContext;
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{BlockId, InstId, Instruction, Opcode, Operand};

/// Finding a path walks the graph, so only this many errors in a function get one.
const PATHS_SHOWN: usize = 50;
const LONGEST_CAST_CHAIN: usize = 64;

struct Use<'m> {
    user: InstId,
    operand: &'m Operand,
    /// The block in which the value is needed.
    block: BlockId,
    definition: InstId,
}

pub(super) fn check(fx: &FunctionContext, findings: &mut Vec<Finding>) {
    let mut reported = FxHashSet::default();
    for (user, instruction) in
        fx.body.instructions.iter().filter(|(_, user)| user.opcode != Opcode::Broken)
    {
        for (index, operand) in instruction.operands.iter().enumerate() {
            let Some(definition) = needed_definition(fx, instruction, operand) else { continue };
            let block = match instruction.labels.get(index) {
                Some(incoming) if instruction.opcode == Opcode::Phi => incoming.block,
                _ => instruction.block,
            };
            let used = Use { user, operand, block, definition };
            if !is_dominated(fx, &used)
                && !super::operands::is_mismatched(fx, operand)
                && !fx.is_doubtful(operand.value)
                && reported.insert((definition, block))
            {
                findings.push(describe(fx, &used, reported.len() <= PATHS_SHOWN));
            }
        }
    }
}

/// The instruction that has to dominate an operand. LLVM rewrites a lifetime marker that has a size
/// so that it names only the `alloca` behind its casts, and drops it if there is none.
fn needed_definition(
    fx: &FunctionContext,
    user: &Instruction,
    operand: &Operand,
) -> Option<InstId> {
    let definition = operand.value.as_instruction()?;
    let is_rewritten = user.arguments().len() == 2
        && fx.body.callee(user).is_some_and(|name| name.as_str().starts_with("llvm.lifetime."))
        && fx.cx.since(22);
    if !is_rewritten {
        return Some(definition);
    }
    let behind_cast = |&cast: &InstId| match fx.body[cast].opcode {
        Opcode::BitCast | Opcode::AddrSpaceCast => fx.body[cast].operand(0).as_instruction(),
        _ => None,
    };
    // Casts in unreachable code can form a cycle.
    let chain = std::iter::successors(Some(definition), behind_cast).take(LONGEST_CAST_CHAIN);
    chain.last().filter(|&slot| fx.body[slot].opcode == Opcode::Alloca)
}

fn is_dominated(fx: &FunctionContext, used: &Use) -> bool {
    let (user, definition) = (&fx.body[used.user], &fx.body[used.definition]);
    let is_phi = user.opcode == Opcode::Phi;
    // A phi that stands too late has its own error.
    let is_at_top = definition.opcode == Opcode::Phi;
    let is_earlier =
        definition.block == used.block && (is_phi || is_at_top || used.definition < used.user);
    if definition.opcode == Opcode::Broken || (is_earlier && definition.opcode != Opcode::Invoke) {
        return true;
    }
    if !fx.cfg().is_reachable(used.block) {
        return true;
    }
    // An edge that an error hides can only add paths, so a use that can be reached without its
    // definition stays so. But it may be the only way to the definition.
    if !fx.cfg().is_reachable(definition.block) && !fx.has_whole_graph() {
        return true;
    }
    let dominates = match (definition.opcode, &*definition.labels) {
        (Opcode::Invoke, [normal, unwind]) => {
            let is_on_edge = is_phi && used.block == definition.block && user.block == normal.block;
            let is_beyond = || {
                fx.dominators().edge_dominates(fx.cfg(), definition.block, normal.block, used.block)
            };
            normal.block == unwind.block || is_on_edge || is_beyond()
        }
        _ => fx.dominators().properly_dominates(definition.block, used.block),
    };
    // A phi's entry for a block that does not lead to it has its own error.
    dominates || (is_phi && !fx.cfg().successors(used.block).contains(&user.block))
}

fn describe(fx: &FunctionContext, used: &Use, shows_path: bool) -> Finding {
    let (name, definition) = (fx.body.spell(used.operand.value), &fx.body[used.definition]);
    let home = fx.body[definition.block].name;
    let path = if shows_path { fx.cfg().path_avoiding(used.block, definition.block) } else { None };
    let message = match path {
        _ if used.user == used.definition && definition.opcode != Opcode::Phi => {
            format!("`{name}` is used in its own definition; only a `phi` may do that")
        }
        _ if definition.block == used.block && definition.opcode != Opcode::Invoke => {
            format!("`{name}` is used before its definition, later in `%{home}`")
        }
        _ if !fx.cfg().is_reachable(definition.block) => {
            format!(
                "`{name}` is defined in `%{home}`, which is never reached, so it does not dominate this use"
            )
        }
        Some(path) => format!(
            "`{name}` does not dominate this use: the path {} avoids its definition in `%{home}`",
            spell_path(fx, &path)
        ),
        None if definition.opcode == Opcode::Invoke => {
            format!(
                "`{name}` does not dominate this use, which can be reached when its `invoke` has not returned normally"
            )
        }
        None => format!(
            "`{name}` does not dominate this use: a path avoids its definition in `%{home}`"
        ),
    };
    let mut finding = Finding::new(Code::NotDominated, used.operand.span, message);
    finding.relate(Place::Here(definition.anchor()), format!("`{name}` is defined here"));
    finding
}

fn spell_path(fx: &FunctionContext, path: &[BlockId]) -> String {
    const ENDS: usize = 4;
    let spell = |blocks: &[BlockId]| {
        blocks.iter().map(|block| format!("`%{}`", fx.body[*block].name)).join(" → ")
    };
    match path.len() > 2 * ENDS + 1 {
        true => format!("{} → … → {}", spell(&path[..ENDS]), spell(&path[path.len() - ENDS..])),
        false => spell(path),
    }
}
