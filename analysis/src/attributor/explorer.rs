//! Explores one body from its entry, following only the edges that can be taken.
//!
//! This is sparse conditional constant propagation over ranges. Blocks are visited from a worklist
//! in reverse postorder, and a phi that keeps growing round a cycle is widened. Two plain passes
//! then win back what widening gave away. Undefined behaviour never makes anything dead here, so
//! it cannot hide the code that should be warned about.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use dashu_int::IBig;
use rustc_hash::{FxHashMap, FxHashSet};

use super::boundary::{Arguments, Inputs, Outcome, join_arguments};
use crate::cancel::{Cancel, Cancelled};
use crate::domains::{Guards, KnownRanges, Range, Ranges, argument_range, range_width};
use crate::flow::{Edge, SsaFunction};
use crate::ir::{ArgumentId, Attr, BlockId, CallSite, InstId, Instruction, Opcode, Value};
use crate::semantics::Is;
use crate::source::Name;

/// A phi on a cycle may grow this often before it is widened.
const CHANGES_BEFORE_WIDENING: u8 = 2;

const NARROWING_PASSES: usize = 2;

/// The steps that each operand and label of the body adds to the budget.
const STEPS_PER_OPERAND: usize = 200;

#[derive(Default)]
pub struct Explored {
    pub inputs: Inputs,
    pub guards: Arc<Guards>,
    pub live_blocks: EntitySet<BlockId>,
    pub live_edges: FxHashSet<Edge>,
    /// The calls that do not return.
    pub stops: FxHashMap<BlockId, InstId>,
    /// A result or an argument that is absent here can have any value.
    pub ranges: FxHashMap<InstId, Range>,
    pub arguments: FxHashMap<ArgumentId, Range>,
    pub outcome: Outcome,
    /// A live instruction that returns, and one that may unwind out of the function.
    pub returns_at: Option<InstId>,
    pub unwinds_at: Option<InstId>,
    /// What is passed to each callee with local linkage.
    pub calls: FxHashMap<Name, Arguments>,
    /// Whether the budget ran out, so that no range was kept.
    pub gave_up: bool,
}

impl Explored {
    pub fn ranges<'a>(&'a self, function: SsaFunction<'a>) -> Ranges<'a> {
        Ranges { function, guards: &self.guards, known: self, bounds_read: None }
    }

    /// What a call may do, by its attributes and its callee's body.
    pub fn outcome_of(&self, site: &CallSite<'_>) -> (bool, bool) {
        let attributes = site.attributes();
        let body = site.callee.and_then(|callee| self.inputs.callees.get(&callee.global.name));
        let returns = !attributes.has(Attr::NoReturn) && body.is_none_or(|outcome| outcome.returns);
        (returns, !attributes.has(Attr::NoUnwind) && body.is_none_or(|outcome| outcome.unwinds))
    }
}

impl KnownRanges for Explored {
    fn of(&self, value: Value) -> Option<&Range> {
        match value {
            Value::Argument(id) => self.arguments.get(&id),
            Value::Instruction(id) => self.ranges.get(&id),
            _ => None,
        }
    }

    fn returned_by(&self, site: &CallSite<'_>) -> Option<&Range> {
        self.inputs.callees.get(&site.callee?.global.name)?.result.as_deref()
    }

    fn is_live(&self, edge: Edge) -> bool {
        self.live_edges.contains(&edge)
    }
}

pub fn explore(
    function: SsaFunction<'_>,
    guards: Arc<Guards>,
    inputs: Inputs,
    cancel: &Cancel,
) -> Result<Explored, Cancelled> {
    let size: usize = function
        .body
        .instructions
        .values()
        .map(|found| 1 + found.operands.len() + found.labels.len())
        .sum();
    let passed = |index: usize| inputs.arguments.as_ref()?.get(index)?.as_ref();
    let limited = |index: usize| {
        let range = argument_range(function, index, passed(index))?;
        (!range.is_full()).then_some((ArgumentId::new(index), range))
    };
    let arguments = (0..function.header.parameters.len()).filter_map(limited).collect();
    let mut explorer = Explorer {
        function,
        state: Explored { inputs, guards, arguments, ..Explored::default() },
        changes: SecondaryMap::new(),
        readers: FxHashMap::default(),
        pending: BTreeSet::from([0]),
        budget: size * STEPS_PER_OPERAND,
    };
    explorer.state.live_blocks.insert(BlockId::ENTRY);
    if !explorer.ascend(cancel)? {
        explorer.give_up();
    } else if explorer.changes.values().any(|changes| *changes > CHANGES_BEFORE_WIDENING) {
        (0..NARROWING_PASSES).try_for_each(|_| explorer.descend(cancel))?;
    }
    Ok(explorer.finish())
}

struct Explorer<'a> {
    function: SsaFunction<'a>,
    state: Explored,
    /// How often each result's range has changed.
    changes: SecondaryMap<InstId, u8>,
    /// The blocks that have leaned on a result's present range as the bound of a guard.
    readers: FxHashMap<InstId, Vec<BlockId>>,
    /// Blocks by their index in reverse postorder.
    pending: BTreeSet<u32>,
    budget: usize,
}

impl Explorer<'_> {
    /// Returns whether the budget was enough.
    fn ascend(&mut self, cancel: &Cancel) -> Result<bool, Cancelled> {
        let cfg = &self.function.flow.cfg;
        let mut last = 0;
        while let Some(index) = self.next_after(last) {
            cancel.check()?;
            self.pending.remove(&index);
            last = index;
            let block = cfg.reverse_postorder()[index as usize];
            for to in self.visit(block, Self::grow) {
                let is_new = self.state.live_edges.insert(Edge { from: block, to });
                if self.state.live_blocks.insert(to) || is_new {
                    self.pending.extend(cfg.rpo_index(to));
                }
            }
            if self.budget == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The earliest pending block, except that an iteration of a loop is finished before the next
    /// starts. Otherwise each of an interpreter's cases would have its `switch` evaluated again.
    fn next_after(&mut self, last: u32) -> Option<u32> {
        let flow = self.function.flow;
        let block = |index: u32| flow.cfg.reverse_postorder()[index as usize];
        let first = *self.pending.first()?;
        let Some(around) = (first <= last).then(|| flow.loops().innermost(block(first))).flatten()
        else {
            return Some(first);
        };
        let budget = &mut self.budget;
        let mut later =
            self.pending.range(last + 1..).inspect(|_| *budget = budget.saturating_sub(1));
        Some(*later.find(|&&index| flow.loops().contains(around, block(index))).unwrap_or(&first))
    }

    /// Recomputes everything once from a state that is already sound, which keeps it so.
    fn descend(&mut self, cancel: &Cancel) -> Result<(), Cancelled> {
        let flow = self.function.flow;
        for &block in flow.cfg.reverse_postorder() {
            cancel.check()?;
            let mut ways_in =
                flow.cfg.predecessors(block).iter().map(|&from| Edge { from, to: block });
            let is_live = block == BlockId::ENTRY
                || ways_in.any(|edge| {
                    self.state.live_edges.contains(&edge) && !flow.dominators.is_back_edge(edge)
                });
            let mut taken = if is_live { self.visit(block, Self::shrink) } else { Vec::new() };
            taken.sort_unstable();
            for edge in
                flow.cfg.edges_from(block).filter(|edge| taken.binary_search(&edge.to).is_err())
            {
                self.state.live_edges.remove(&edge);
            }
            if !is_live {
                self.state.live_blocks.remove(block);
            }
        }
        Ok(())
    }

    fn give_up(&mut self) {
        let cfg = &self.function.flow.cfg;
        self.state.ranges.clear();
        self.state.live_edges.extend(cfg.reachable_edges());
        self.state.live_blocks.extend(cfg.reverse_postorder().iter().copied());
        self.state.gave_up = true;
    }

    /// Evaluates a block, and returns the blocks that it can go on to.
    fn visit(&mut self, block: BlockId, store: fn(&mut Self, InstId, Range)) -> Vec<BlockId> {
        for (id, instruction) in self.function.body.instructions_of(block) {
            self.budget = self.budget.saturating_sub(1 + instruction.operands.len());
            let site = self.function.call_site(instruction);
            let (returns, unwinds) =
                site.as_ref().map_or((true, false), |site| self.state.outcome_of(site));
            if !returns && instruction.opcode == Opcode::Call {
                self.state.stops.insert(block, id);
                return Vec::new();
            }
            if let Some(Is(range)) = self.read(block, |ranges| ranges.evaluate(id, site.as_ref())) {
                let limit = self.state.inputs.limits.counters.get(&id);
                let limited =
                    limit.map(|limit| range.intersection(limit)).filter(|it| !it.is_empty());
                store(self, id, limited.unwrap_or(range));
            }
            if let (Opcode::Invoke, [normal, unwind]) = (instruction.opcode, &*instruction.labels) {
                let unwinds = unwinds || catches_hardware_faults(self.function);
                return [(returns, normal), (unwinds, unwind)]
                    .iter()
                    .filter(|(taken, _)| *taken)
                    .map(|(_, label)| label.block)
                    .collect();
            }
        }
        let mut targets = self.read(block, |ranges| ranges.targets(block));
        targets.retain(|&to| {
            self.state.inputs.limits.never_taken.binary_search(&Edge { from: block, to }).is_err()
        });
        targets
    }

    /// Reads ranges on behalf of a block, which must be visited again if a bound among them grows.
    fn read<T>(&mut self, block: BlockId, read: impl FnOnce(Ranges<'_>) -> T) -> T {
        let bounds = RefCell::default();
        let result =
            read(Ranges { bounds_read: Some(&bounds), ..self.state.ranges(self.function) });
        for bound in bounds.into_inner() {
            let readers = self.readers.entry(bound).or_default();
            if readers.last() != Some(&block) {
                readers.push(block);
            }
        }
        result
    }

    fn grow(&mut self, id: InstId, mut range: Range) {
        let instruction = &self.function.body[id];
        if let Some(old) = self.state.ranges.get(&id) {
            if old.contains_range(&range) {
                return;
            }
            range = old.union(&range);
            let flow = self.function.flow;
            let mut ways_in = instruction
                .labels
                .iter()
                .map(|label| Edge { from: label.block, to: instruction.block });
            if instruction.opcode == Opcode::Phi && ways_in.any(|edge| flow.cfg.is_retreating(edge))
            {
                self.changes[id] = self.changes[id].saturating_add(1);
                if self.changes[id] > CHANGES_BEFORE_WIDENING {
                    range = widened(old, &range);
                }
            }
            self.revisit_users(id);
        }
        self.state.ranges.insert(id, range);
    }

    fn shrink(&mut self, id: InstId, range: Range) {
        if let Some(old) = self.state.ranges.get_mut(&id) {
            *old = old.intersection(&range);
        }
    }

    fn revisit_users(&mut self, id: InstId) {
        let function = self.function;
        let (here, users) = (function.point_of(id), function.users(id.into()));
        self.budget = self.budget.saturating_sub(users.len());
        let comes_next = |user: InstId| {
            let point = function.point_of(user);
            point.block == here.block
                && point.position > here.position
                && function.body[user].opcode != Opcode::Phi
        };
        let users = users.iter().filter(|&&user| !comes_next(user));
        let readers = self.readers.remove(&id).into_iter().flatten();
        let blocks = users.map(|&user| function.body[user].block).chain(readers);
        let live = blocks.filter(|&block| self.state.live_blocks.contains(block));
        self.pending.extend(live.filter_map(|block| function.flow.cfg.rpo_index(block)));
    }

    /// Sums up what the live code does to callers and callees.
    fn finish(self) -> Explored {
        let (function, mut state) = (self.function, self.state);
        state.ranges.retain(|_, range| !range.is_full());
        state.ranges.shrink_to_fit();
        state.stops.retain(|block, _| state.live_blocks.contains(*block));
        let mut calls: FxHashMap<Name, Arguments> = FxHashMap::default();
        let (mut returns_at, mut unwinds_at, mut result) = (None, None, None::<Range>);
        for block in state.live_blocks.iter() {
            for (id, instruction) in function.body.instructions_of(block) {
                let range = |value: Value| state.ranges(function).at(value, function.point_of(id));
                let site = function.call_site(instruction);
                if let Some(callee) = site
                    .and_then(|site| site.callee)
                    .filter(|callee| callee.global.linkage.is_local())
                {
                    let fixed = &instruction.arguments()
                        [..callee.parameters.len().min(instruction.arguments().len())];
                    let passed: Arguments =
                        fixed.iter().map(|argument| range(argument.value)).collect();
                    calls
                        .entry(callee.global.name)
                        .and_modify(|all| join_arguments(all, &passed, Range::union))
                        .or_insert(passed);
                }
                if instruction.opcode == Opcode::Ret {
                    returns_at.get_or_insert(id);
                    let returned = range_width(function.header.result)
                        .map(|width| range(instruction.operand(0)).unwrap_or(Range::full(width)));
                    result = returned.map(|new| result.map_or(new.clone(), |old| old.union(&new)));
                }
                if unwinds_at.is_none() && unwinds_out(function, &state, instruction, site.as_ref())
                {
                    unwinds_at = Some(id);
                }
                if state.stops.get(&block) == Some(&id) {
                    break;
                }
            }
        }
        let outcome = Outcome {
            returns: returns_at.is_some(),
            unwinds: unwinds_at.is_some(),
            result: result.map(Arc::new),
        };
        Explored { outcome, returns_at, unwinds_at, calls, ..state }
    }
}

/// Widens in stages. A counter that is put at the very limit at once would seem to wrap on its next
/// step, and narrowing could not undo that.
fn widened(old: &Range, new: &Range) -> Range {
    let (width, widest) = (new.width(), old.widen(new));
    let limit = IBig::ONE << (width as usize - 1);
    let stages = [
        Range::between(width, -&limit / 2, &limit / 2 - 1),
        Range::between(width, 1 - &limit, &limit - 2),
    ];
    let mut stopped = stages.iter().map(|stage| widest.intersection(stage));
    stopped.find(|range| range.contains_range(new)).unwrap_or(widest.clone())
}

/// Whether an exception can leave the function at this instruction.
fn unwinds_out(
    function: SsaFunction<'_>,
    state: &Explored,
    instruction: &Instruction,
    site: Option<&CallSite<'_>>,
) -> bool {
    match site {
        Some(_) if instruction.opcode == Opcode::Invoke => false,
        Some(site) => state.outcome_of(site).1,
        None => function.effects(instruction).may_unwind(),
    }
}

/// Under Windows' structured exception handling, even a `nounwind` callee can reach a handler.
fn catches_hardware_faults(function: SsaFunction<'_>) -> bool {
    let personality =
        function.header.personality.as_ref().and_then(|found| found.value.as_global());
    let is_synchronous = |name: Name| {
        !matches!(name.as_str(), "__C_specific_handler" | "_except_handler3" | "_except_handler4")
    };
    !personality.is_some_and(is_synchronous)
        || function.module.flag("eh-asynch").is_some_and(|value| value != 0)
}
