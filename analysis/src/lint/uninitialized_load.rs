//! `uninitialized-load`: a `load` from bytes of an `alloca` that nothing has written, either on any
//! path, or on the paths through one edge of a branch.
//!
//! That some path has no write is not enough: `if (c) x = 1; if (c) use(x);` is correct. The edge
//! must lead to the load whatever happens next, so that either it is never taken or the code is wrong.

use std::cell::LazyCell;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use super::subject::Subject;
use crate::attributor::Context;
use crate::diagnostic::{Code, Finding, Place, Repair};
use crate::domains::ValueFacts;
use crate::flow::Edge;
use crate::ir::{BlockId, Body, Detail, Flags, InstId, Instruction, Module, Opcode, Type, Value};
use crate::semantics::{Effects, well_defined_operands};

/// A slot with more writes than this is taken to be initialised.
const MOST_WRITES: usize = 64;

/// How many loads of one function are followed through its graph.
const MOST_SEARCHES: usize = 200;

pub fn check(subject: &Subject<'_>, facts: Option<&Context<'_>>, findings: &mut Vec<Finding>) {
    let (module, body, slots) = (subject.module, subject.body, &subject.slots);
    let needed = LazyCell::new(|| needed_values(module, body));
    let handed_on = LazyCell::new(|| handed_on(body));
    let mut searches = 0;
    for (id, load) in body.instructions.iter().filter(|(_, it)| it.opcode == Opcode::Load) {
        let Some(slot) = slots.owner(load.operand(0)) else { continue };
        let Detail::Alloca { allocated, .. } = body[slot].detail else { continue };
        let is_live = subject.flow.cfg.is_reachable(load.block)
            && facts.is_none_or(|it| it.is_reached(load.block));
        let all_writes = slots.writes(slot);
        if !is_live
            || all_writes.len() > MOST_WRITES
            || body[slot].flags.contains(Flags::SWIFTERROR)
        {
            continue;
        }
        let own = slots.bytes(module, body, id);
        let overlapping = all_writes.iter().copied().filter(|&write| {
            match (&own, slots.bytes(module, body, write)) {
                (Some(own), Some(other)) => own.start < other.end && other.start < own.end,
                _ => true,
            }
        });
        let is_before = |write: InstId| match body[write].block == load.block {
            true => write <= id,
            false => subject.flow.dominators.dominates(body[write].block, load.block),
        };
        if overlapping.clone().any(is_before) {
            continue;
        }
        // Copying uninitialised bytes or an empty struct is harmless; computing with them is not.
        let is_variable = !load.ty.is_aggregate() && allocated.scalar() == load.ty.scalar();
        let is_plainly_unset =
            is_variable && (all_writes.is_empty() || load.block == BlockId::ENTRY);
        let is_bytes =
            allocated.member(0) == Some(Type::I8) && allocated.member(1) == Some(Type::I8);
        let is_needed = || needed.contains(&id.into()) || is_variable && handed_on.contains(&id);
        if !is_plainly_unset && (is_bytes || !is_needed()) || searches == MOST_SEARCHES {
            continue;
        }
        searches += 1;
        let search = Search { subject, facts, load, writes: overlapping.collect() };
        let Some(path) = search.run() else { continue };
        let name = subject.name(slot.into());
        let what = match own {
            Some(own) if !is_variable && !all_writes.is_empty() => {
                format!("bytes {} to {} of {name}", own.start, own.end - 1)
            }
            _ => name,
        };
        let when = if search.writes.is_empty() { "" } else { "yet " };
        let message = match path {
            Unwritten::Always => {
                format!("nothing has {when}written {what}, so this `load` gives an undefined value")
            }
            Unwritten::After(Edge { from, to }) => format!(
                "when `%{}` branches to `%{}`, nothing has written {what}, so this `load` gives an undefined value",
                body[from].name, body[to].name
            ),
        };
        let mut finding = Finding::new(Code::UninitializedLoad, load.operands[0].span, message);
        finding.relate(Place::Here(body[slot].anchor()), "an `alloca` starts uninitialised");
        if let Unwritten::After(edge) = path
            && let Some(branch) = body.terminator(edge.from)
        {
            finding.relate(Place::Here(branch.opcode_span), "this branch passes by every write");
        }
        if body[slot].operands.is_empty() {
            finding.repair(Repair::ZeroSlot { alloca: body[slot].span });
        }
        findings.push(finding);
    }
}

#[derive(Clone, Copy)]
enum Unwritten {
    Always,
    After(Edge),
}

struct Search<'s, 'a> {
    subject: &'s Subject<'a>,
    facts: Option<&'s Context<'a>>,
    load: &'s Instruction,
    /// None of them comes before the load in its block.
    writes: Vec<InstId>,
}

impl Search<'_, '_> {
    fn run(&self) -> Option<Unwritten> {
        let (body, flow) = (self.subject.body, self.subject.flow);
        // After a second return of `setjmp`, or in a parallel task, the graph does not show all orders.
        let has_hidden_edges = |it: &Instruction| {
            it.opcode.is_parallel() || Effects::of(self.subject.module, body, it).may_return_twice()
        };
        if !self.writes.is_empty() && body.instructions.values().any(has_hidden_edges) {
            return None;
        }
        let mut writing = EntitySet::new();
        let mut pending: Vec<BlockId> =
            self.writes.iter().map(|&write| body[write].block).collect();
        pending.iter().for_each(|&block| _ = writing.insert(block));
        let mut after_write = EntitySet::new();
        while let Some(block) = pending.pop() {
            pending.extend(
                flow.cfg.successors(block).iter().filter(|&&next| after_write.insert(next)),
            );
        }
        if !after_write.contains(self.load.block) {
            return Some(Unwritten::Always);
        }
        // The blocks from whose start control is sure to come to the load, with no write on the way.
        let mut leading = FxHashSet::from_iter([self.load.block]);
        let mut pending = vec![self.load.block];
        while let Some(to) = pending.pop() {
            for from in flow.cfg.reachable_predecessors(to) {
                let edge = Edge { from, to };
                if writing.contains(from) || !self.is_live(edge) || !self.comes_through(from) {
                    continue;
                }
                if flow.cfg.successors(from).iter().all(|next| leading.contains(next)) {
                    pending.extend(leading.insert(from).then_some(from));
                } else if !after_write.contains(from) && self.is_a_choice(edge) {
                    return Some(Unwritten::After(edge));
                }
            }
        }
        None
    }

    fn is_live(&self, edge: Edge) -> bool {
        self.facts.is_none_or(|facts| facts.is_live(edge))
    }

    /// A call on only this path may be one that reports an error and never returns.
    fn comes_through(&self, block: BlockId) -> bool {
        let calls = |(_, it): (InstId, &Instruction)| {
            it.call().is_some_and(|call| call.intrinsic.is_none())
        };
        self.subject.flow.cfg.successors(block).len() > 1
            || self.subject.flow.dominators.dominates(block, self.load.block)
            || !self.subject.body.instructions_of(block).any(calls)
    }

    /// A `switch` over all of an enum has a default too, and a loop that always runs has a guard.
    fn is_a_choice(&self, edge: Edge) -> bool {
        let (body, loops) = (self.subject.body, self.subject.flow.loops());
        let Some(branch) = body.terminator(edge.from) else { return false };
        let in_loop = |&write: &InstId| {
            loops.innermost(body[write].block).is_some_and(|it| !loops.contains(it, edge.from))
        };
        let is_case = branch.opcode == Opcode::Switch && branch.labels[0].block != edge.to;
        (branch.opcode == Opcode::Br || is_case) && !self.writes.iter().any(in_loop)
    }
}

/// The values that are computed with, or that must be defined.
fn needed_values(module: &Module, body: &Body) -> FxHashSet<Value> {
    let mut needed = FxHashSet::default();
    for user in body.instructions.values() {
        // A bit-field is set by masking what was there before.
        let is_mask = user.opcode == Opcode::And && body.constant(user.operand(1)).is_some();
        let computes = user.opcode.is_binary() && !is_mask
            || matches!(
                user.opcode,
                Opcode::ICmp | Opcode::FCmp | Opcode::SExt | Opcode::GetElementPtr
            );
        if computes {
            needed.extend(user.operands.iter().map(|operand| operand.value));
        }
        needed
            .extend(well_defined_operands(module, body, user).iter().map(|operand| operand.value));
    }
    needed
}

/// The results that are returned or passed to a call later in their own block.
fn handed_on(body: &Body) -> FxHashSet<InstId> {
    let mut found = FxHashSet::default();
    for (id, user) in body.instructions.iter() {
        let operands = if user.opcode == Opcode::Ret { &user.operands } else { user.arguments() };
        let results = operands.iter().filter_map(|operand| operand.value.as_instruction());
        found.extend(results.filter(|&result| result < id && body[result].block == user.block));
    }
    found
}
