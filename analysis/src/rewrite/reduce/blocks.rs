//! `delete-block`: deletes a block, and leads its incoming edges on to one of its successors.
//!
//! ```text
//!   br i1 %c, label %a, label %b        br i1 %c, label %b, label %b
//! a:                              ->  b:
//!   br label %b
//! b:
//! ```
//!
//! If it has none, the edges go. A block that has to stay, as the target of a `blockaddress` does,
//! is emptied.

use itertools::Itertools;

use super::draft::Draft;
use super::site::{Site, offer};
use crate::flow::Flow;
use crate::ir::{BlockId, Body, InstId, Opcode, Value};
use crate::rewrite::edits::Edits;
use crate::rewrite::request::{Offer, Refusal, Request};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some(site) = Site::of(request).ok().filter(|it| !it.is_in_header()) else {
        return Vec::new();
    };
    match (site.body(), site.block()) {
        (Ok(body), Ok(block)) if body.blocks.len() > 1 => {
            offer(request, format!("Delete the block `%{}`", body[block].name))
        }
        _ => Vec::new(),
    }
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let site = Site::of(request)?;
    let mut draft = Draft::open(request.module(), site)?;
    delete(&mut draft, site.block()?)?;
    Ok(draft.finish())
}

pub(super) fn delete(draft: &mut Draft<'_>, block: BlockId) -> Result<(), Refusal> {
    draft.check_edges_are_free()?;
    let (body, flow) = (draft.body, Flow::new(draft.body));
    let next = onward(body, &flow, block);
    let others = flow.cfg.predecessors(block).iter().copied().filter(|&from| from != block);
    let predecessors = others.unique().collect_vec();
    if block == BlockId::ENTRY {
        let second = body.blocks.keys().nth(1).filter(|&it| Some(it) == next);
        let can_be_entry = |it: &BlockId| {
            flow.cfg.predecessors(*it).iter().all(|&from| from == block)
                && body.phis(*it).next().is_none()
                && !draft.address_taken_blocks().contains(it)
        };
        let Some(second) = second.filter(can_be_entry) else { return empty(draft, block, next) };
        if let Some(terminator) = body.last(block) {
            draft.end_with(terminator, Some(second))?;
        }
    } else if draft.address_taken_blocks().contains(&block) {
        return empty(draft, block, next);
    }
    let is_pad = body.instructions_of(block).any(|(_, it)| it.opcode.is_exception_pad());
    for from in predecessors {
        match next {
            Some(next) if !is_pad => bypass(draft, from, block, next),
            _ => drop_edges(draft, from, block)?,
        }
    }
    draft.sweep(Some(block))
}

/// The successor that keeps most code alive: the one that leaves the fewest blocks behind.
fn onward(body: &Body, flow: &Flow, block: BlockId) -> Option<BlockId> {
    let count = if body.terminator(block)?.opcode == Opcode::Invoke { 1 } else { usize::MAX };
    let successors = body.successors(block).take(count).filter(|&next| next != block);
    let dominated = |next: BlockId| match flow.cfg.is_reachable(next)
        && flow.dominators.idom(next) == Some(block)
    {
        true => flow.dominators.interval(next).len(),
        false => 0,
    };
    successors.min_by_key(|&next| std::cmp::Reverse(dominated(next)))
}

fn empty(draft: &mut Draft<'_>, block: BlockId, next: Option<BlockId>) -> Result<(), Refusal> {
    let Some((&last, others)) = draft.body[block].instructions.split_last() else { return Ok(()) };
    others.iter().for_each(|&id| draft.function.delete(id));
    for (index, record) in draft.body.records.iter().enumerate() {
        if draft.body[record.before].block == block {
            draft.function.delete_record(index);
        }
    }
    draft.end_with(last, next)?;
    draft.sweep(None)?;
    others.iter().try_for_each(|&id| draft.replace_with_zero(id.into()))
}

/// Leads the edges from `from` to `block` on to `next`, with the values that they would have brought.
fn bypass(draft: &mut Draft<'_>, from: BlockId, block: BlockId, next: BlockId) {
    let body = draft.body;
    let incoming = |phi: InstId, source: BlockId| {
        body[phi]
            .incoming()
            .position(|(_, it)| it == source)
            .map(|index| draft.function[phi].operand(index))
    };
    let brought = |phi: InstId| {
        let value = incoming(phi, from).or_else(|| incoming(phi, block))?;
        Some(match value {
            Value::Instruction(id)
                if body[id].block == block
                    && body[id].opcode == Opcode::Phi
                    && incoming(phi, from).is_none() =>
            {
                incoming(id, from)?
            }
            value => value,
        })
    };
    let entries = body.phis(next).filter_map(|(phi, _)| Some((phi, brought(phi)?))).collect_vec();
    for _ in body.successors(from).filter(|&to| to == block) {
        entries.iter().for_each(|&(phi, value)| draft.function.add_incoming(phi, value, from));
    }
    draft.function.redirect(from, block, next);
}

fn drop_edges(draft: &mut Draft<'_>, from: BlockId, block: BlockId) -> Result<(), Refusal> {
    let Some(id) = draft.body.last(from) else { return Ok(()) };
    let targets = draft.body.successors(from).collect_vec();
    let other = targets.iter().copied().find(|&to| to != block);
    match (draft.body[id].opcode, other) {
        (Opcode::Invoke, _) if targets[0] != block => draft.drop_unwind_edge(id),
        (Opcode::Invoke, _) => {
            draft.drop_unwind_edge(id);
            if let Some(jump) = draft.function.terminator(from) {
                draft.end_with(jump, None)?;
            }
        }
        (Opcode::Switch, Some(other)) => {
            // The first case that stays takes the place of a default that goes.
            let promoted = targets.iter().position(|&to| to == other);
            draft.function.detach(id, |attachment| attachment.kind.as_str() == "prof");
            draft.function.set_label(id, 0, other);
            let is_kept =
                |case: usize| case == 0 || targets[case] != block && Some(case) != promoted;
            draft.function.retain_entries(id, is_kept);
        }
        _ => draft.end_with(id, other)?,
    }
    Ok(())
}
