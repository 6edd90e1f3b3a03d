//! The shape of a block: phis first, a terminator last, and one phi entry for each incoming edge.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::function::FunctionContext;
use super::rule::{Check, count, ensure, fault};
use crate::diagnostic::{Code, Finding, Fix, PhiRepair, Place, Repair};
use crate::ir::{BlockId, Instruction, Opcode, Value};

pub(super) fn check(fx: &FunctionContext, findings: &mut Vec<Finding>) {
    for (id, _) in fx.body.blocks.iter().filter(|(_, block)| block.is_defined) {
        let checks = [ends_in_terminator(fx, id), phis_come_first(fx, id)];
        findings.extend(checks.into_iter().filter_map(Result::err).map(|finding| *finding));
    }
    if fx.has_whole_graph() {
        entries(fx, findings);
    }
}

fn ends_in_terminator(fx: &FunctionContext, id: BlockId) -> Check {
    let block = &fx.body[id];
    let name = block.name;
    let next =
        fx.body.blocks.get(BlockId::from_u32(id.as_u32() + 1)).filter(|next| next.is_defined);
    let is_cut_off = next.is_none() && !fx.cx.text()[fx.function.span.range()].ends_with('}');
    let is_excused = |span| is_cut_off || fx.cx.is_faulty(span);
    let advice = "a block ends with a terminator such as `br`, `ret` or `unreachable`, and never falls through";
    let Some(last) = fx.body.last(id).map(|last| &fx.body[last]) else {
        let labels = next.map_or(block.name_span, |next| next.name_span.cover(block.name_span));
        ensure!(
            is_excused(labels),
            MissingTerminator,
            block.name_span,
            "`%{name}` is empty: {advice}"
        );
        return Ok(());
    };
    if last.opcode.is_terminator() || last.opcode == Opcode::Broken || is_excused(last.span) {
        return Ok(());
    }
    let message = match fx.follows_terminator(id) {
        true => "this stands after a terminator, so it starts a new block, which has no terminator"
            .to_owned(),
        false => format!("`%{name}` ends here with `{}`: {advice}", last.opcode),
    };
    let mut finding = fault(Code::MissingTerminator, last.opcode_span, message);
    finding.repair(Repair::AddTerminator { after: last.span, target: next.map(|next| next.name) });
    Err(finding)
}

fn phis_come_first(fx: &FunctionContext, id: BlockId) -> Check {
    let instructions = fx.body.instructions_of(id).map(|(_, instruction)| instruction);
    let mut rest =
        instructions.skip_while(|first| matches!(first.opcode, Opcode::Phi | Opcode::Broken));
    let Some(other) = rest.next() else { return Ok(()) };
    let Some(late) = rest.find(|instruction| instruction.opcode == Opcode::Phi) else {
        return Ok(());
    };
    let message = format!(
        "a `phi` must stand at the top of its block, but this one follows `{}`",
        other.opcode
    );
    let mut finding = fault(Code::InvalidPhi, late.opcode_span, message);
    finding.relate(Place::Here(other.opcode_span), "the first instruction that is not a `phi`");
    Err(finding)
}

/// The entry block runs first and only once.
pub(super) fn avoids_entry(fx: &FunctionContext, instruction: &Instruction) -> Check {
    let labels = if instruction.opcode == Opcode::Phi { &[] } else { &*instruction.labels };
    for label in labels {
        ensure!(
            label.block != BlockId::ENTRY,
            InvalidInstruction,
            label.span,
            "nothing may branch to the entry block `%{}`; put a new entry block before it",
            fx.body[BlockId::ENTRY].name
        );
    }
    Ok(())
}

/// When several phis are wrong about one block, its branch has changed. They share one error, and
/// a fix that they have in common mends them all.
fn entries(fx: &FunctionContext, findings: &mut Vec<Finding>) {
    let mut by_source: FxHashMap<BlockId, usize> = FxHashMap::default();
    for block in fx.body.blocks.keys().filter(|block| fx.body.phis(*block).next().is_some()) {
        let edges = fx.cfg().predecessors(block).iter().copied().counts();
        for (_, phi) in fx.body.phis(block) {
            let Err((source, finding)) = entries_match(fx, phi, &edges) else { continue };
            let index = *by_source.entry(source).or_insert(findings.len());
            let Some(first) = findings.get_mut(index) else {
                findings.push(*finding);
                continue;
            };
            first.relate(Place::Here(finding.span), finding.message);
            if let [Fix::Repair(Repair::Phis { phis, change })] = &mut *first.fixes
                && let [Fix::Repair(Repair::Phis { change: same, .. })] = &*finding.fixes
                && change == same
            {
                phis.push(phi.span);
            }
        }
    }
}

type EdgeCounts = std::collections::HashMap<BlockId, usize>;

/// A fault comes with the incoming block that it concerns.
fn entries_match(
    fx: &FunctionContext,
    phi: &Instruction,
    edges: &EdgeCounts,
) -> Result<(), (BlockId, Box<Finding>)> {
    let name = |block: BlockId| fx.body[block].name;
    let mut seen: FxHashMap<BlockId, (usize, Value)> = FxHashMap::default();
    let mut surplus = None;
    for (index, (value, from)) in phi.incoming().enumerate() {
        let (times, first) = seen.entry(from).or_insert((0, value));
        *times += 1;
        if *times > edges.get(&from).copied().unwrap_or(0) {
            surplus = surplus.or(Some((index, from)));
        } else if *first != value && !fx.may_be_equal(*first, value) {
            let message = format!("all entries for `%{}` must give the same value", name(from));
            return Err((from, fault(Code::InvalidPhi, phi.operands[index].span, message)));
        }
    }
    let listed = |from: &BlockId| seen.get(from).map_or(0, |(times, _)| *times);
    let missing: Vec<BlockId> = edges
        .iter()
        .flat_map(|(from, times)| (listed(from)..*times).map(|_| *from))
        .sorted()
        .collect();
    if let Some((index, from)) = surplus {
        return Err((
            from,
            surplus_entry(fx, phi, index, edges.get(&from).copied(), missing.first().copied()),
        ));
    }
    let Some(&from) = missing.first() else { return Ok(()) };
    let message = match edges[&from] {
        1 => format!(
            "this `phi` has no entry for `%{}`, which branches to `%{}`",
            name(from),
            name(phi.block)
        ),
        times => format!(
            "`%{}` has {times} edges to `%{}`, and a `phi` needs an entry for each",
            name(from),
            name(phi.block)
        ),
    };
    let mut finding = fault(Code::InvalidPhi, phi.opcode_span, message);
    if let Some(branch) = fx.body.terminator(from) {
        finding.relate(Place::Here(branch.opcode_span), "the branch");
    }
    finding.repair(Repair::Phis {
        phis: vec![phi.span],
        change: PhiRepair::AddEntry { from: name(from) },
    });
    Err((from, finding))
}

fn surplus_entry(
    fx: &FunctionContext,
    phi: &Instruction,
    index: usize,
    edges: Option<usize>,
    missing: Option<BlockId>,
) -> Box<Finding> {
    let label = phi.labels[index];
    let (from, here) = (fx.body[label.block].name, fx.body[phi.block].name);
    let message = match edges {
        None => format!(
            "`%{from}` does not branch to `%{here}`, so a `phi` there can have no entry for it"
        ),
        Some(edges) => format!(
            "`%{from}` has only {} to `%{here}`, so this entry is one too many",
            count(edges, "edge")
        ),
    };
    let mut finding = fault(Code::InvalidPhi, label.span, message);
    let change = match missing.map(|block| fx.body[block].name) {
        Some(to) => {
            finding.message += &format!("; `%{to}` lacks one");
            PhiRepair::Relabel { from, to }
        }
        None => PhiRepair::DropEntry { from },
    };
    finding.repair(Repair::Phis { phis: vec![phi.span], change });
    finding
}
