//! `take-branch` and `take-other-branch`: make a branch a jump to one of its targets.
//!
//! ```text
//!   br i1 %c, label %a, label %b    ->    br label %a
//! ```
//!
//! The target is the one at the place, or else the first. In a block that does not branch, it is the
//! way to that block at the nearest branch that leads there.

use itertools::Itertools;

use super::draft::Draft;
use super::site::{Site, offer};
use crate::flow::Flow;
use crate::ir::{BlockId, Body, InstId, Instruction, Opcode};
use crate::rewrite::edits::Edits;
use crate::rewrite::request::{Offer, Refusal, Request};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    This,
    Other,
}

struct Choice {
    branch: InstId,
    target: BlockId,
}

pub fn offers(request: &Request<'_>, side: Side) -> Vec<Offer> {
    let Ok(site) = Site::of(request) else { return Vec::new() };
    let (Ok(body), Some(id)) = (site.body(), site.instruction()) else { return Vec::new() };
    if !is_branch(body, id) {
        return Vec::new();
    }
    let Ok(Choice { target, .. }) = choose(site, side) else { return Vec::new() };
    offer(request, format!("Always take the branch to `%{}`", body[target].name))
}

pub fn edits(request: &Request<'_>, side: Side) -> Result<Edits, Refusal> {
    let site = Site::of(request)?;
    let Choice { branch, target } = choose(site, side)?;
    let mut draft = Draft::open(request.module(), site)?;
    draft.check_edges_are_free()?;
    if draft.body[branch].opcode == Opcode::Invoke {
        draft.drop_unwind_edge(branch);
    } else {
        draft.end_with(branch, Some(target))?;
    }
    draft.sweep(None)?;
    Ok(draft.finish())
}

fn is_branch(body: &Body, id: InstId) -> bool {
    match body[id].opcode {
        Opcode::Br => body[id].labels.len() > 1,
        Opcode::Switch | Opcode::IndirectBr | Opcode::Invoke => !body[id].labels.is_empty(),
        _ => false,
    }
}

fn choose(site: Site<'_>, side: Side) -> Result<Choice, Refusal> {
    let (body, block) = (site.body()?, site.block()?);
    let Choice { branch, mut target } = match body.last(block).filter(|&id| is_branch(body, id)) {
        Some(branch) => Choice { branch, target: target_at(&body[branch], site.span) },
        None => way_to(body, block)
            .ok_or_else(|| Refusal::because("no branch decides whether that runs"))?,
    };
    if side == Side::Other {
        let other = body[branch].successors().find(|&other| other != target);
        target = match other {
            Some(other) if body[branch].opcode != Opcode::Invoke => other,
            _ => return Err(Refusal::because("no other target can be jumped to")),
        };
    }
    Ok(Choice { branch, target })
}

/// The target whose label or case is at a place, or else the first. No jump may lead to the pad of
/// an `invoke`, so there it is always the first.
fn target_at(branch: &Instruction, place: Span) -> BlockId {
    let is_here = |&index: &usize| {
        let label = branch.labels[index].span;
        // Operand 0 is the condition. Each later one is the value of a case.
        match branch.operands.get(index) {
            Some(case) if index > 0 => case.type_span.cover(label).meets(place),
            _ => label.meets(place),
        }
    };
    let index = if branch.opcode == Opcode::Invoke {
        0
    } else {
        (0..branch.labels.len()).find(is_here).unwrap_or(0)
    };
    branch.labels[index].block
}

fn way_to(body: &Body, block: BlockId) -> Option<Choice> {
    let flow = Flow::new(body);
    if !flow.cfg.is_reachable(block) {
        return None;
    }
    let chain = std::iter::successors(Some(block), |&it| flow.dominators.idom(it));
    chain.tuple_windows().find_map(|(target, above)| {
        let branch = body.last(above).filter(|&id| is_branch(body, id))?;
        let count = if body[branch].opcode == Opcode::Invoke { 1 } else { usize::MAX };
        body.successors(above).take(count).contains(&target).then_some(Choice { branch, target })
    })
}
