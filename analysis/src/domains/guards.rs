//! What the branches, assumptions and accesses that dominate a point say about each value there.
//!
//! A guard holds in a subtree of the dominator tree. The guards on one value are sorted by preorder
//! and linked to the next one out, so a query is a binary search and a walk up that chain.

use std::sync::{Arc, LazyLock};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::range::Range;
use crate::flow::{Edge, Flow, Point, SsaFunction};
use crate::ir::{
    BlockId, Body, Constant, Flags, InstId, Instruction, IntPredicate, Opcode, Type, Value,
};
use crate::semantics::assumed_condition;

/// How many conditions one branch is taken apart into.
const MOST_CONDITIONS: usize = 16;

/// How many guards a query looks at, innermost first.
const MOST_GUARDS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    pub subject: Value,
    pub test: Test,
    /// The branch, `llvm.assume` or access that makes it hold.
    pub origin: InstId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// `subject predicate value` is true.
    Compare(IntPredicate, Value),
    Within(Box<Range>),
}

struct Scoped {
    guard: Guard,
    /// The preorder numbers of the subtree, and the position in its root from which it holds.
    start: (u32, u32),
    end: u32,
    outer: Option<u32>,
}

#[derive(Default)]
pub struct Guards {
    by_subject: FxHashMap<Value, Vec<Scoped>>,
    /// What holds on an edge into a block with phis.
    on_edges: FxHashMap<Edge, Vec<Guard>>,
}

impl Guards {
    /// `proven` is what is known by other means to hold on some edges.
    pub fn new(function: SsaFunction<'_>, proven: &[(Edge, Guard)]) -> Guards {
        let (body, flow) = (function.body, function.flow);
        let mut guards = Guards::default();
        let mut accessed: FxHashMap<Value, BlockId> = FxHashMap::default();
        for &block in flow.cfg.reverse_postorder() {
            for (position, (id, instruction)) in (1..).zip(body.instructions_of(block)) {
                if let Some(condition) = assumed_condition(body, instruction) {
                    guards.add(
                        flow,
                        Point { block, position },
                        implied(body, flow, condition.value, true, id),
                    );
                }
                if let Some(guard) = of_access(function, id) {
                    // Blocks come in reverse postorder, so an earlier access that dominates this one has been seen.
                    let earlier = accessed.get(&guard.subject);
                    if !earlier.is_some_and(|&earlier| flow.dominators.dominates(earlier, block)) {
                        accessed.insert(guard.subject, block);
                        guards.add(flow, Point { block, position }, vec![guard]);
                    }
                }
            }
            for (to, implied) in of_terminator(body, flow, block) {
                if flow.is_only_way_in(Edge { from: block, to }) {
                    guards.add(flow, Point::start_of(to), implied.clone());
                }
                if body.phis(to).next().is_some() {
                    guards.on_edges.insert(Edge { from: block, to }, implied);
                }
            }
        }
        for (edge, guard) in proven {
            if flow.is_only_way_in(*edge) {
                guards.add(flow, Point::start_of(edge.to), vec![guard.clone()]);
            }
            guards.on_edges.entry(*edge).or_default().push(guard.clone());
        }
        guards.by_subject.values_mut().for_each(|scoped| link(scoped));
        guards
    }

    /// Functions that have no guards all get the same allocation.
    pub fn shared(self) -> Arc<Guards> {
        static NONE: LazyLock<Arc<Guards>> = LazyLock::new(Arc::default);
        if self.by_subject.is_empty() && self.on_edges.is_empty() {
            return NONE.clone();
        }
        Arc::new(self)
    }

    fn add(&mut self, flow: &Flow, from: Point, guards: Vec<Guard>) {
        let subtree = flow.dominators.interval(from.block);
        for guard in guards {
            let scoped = Scoped {
                start: (subtree.start, from.position),
                end: subtree.end,
                outer: None,
                guard,
            };
            // Most values have only one guard.
            let on_subject = self.by_subject.entry(scoped.guard.subject);
            on_subject.or_insert_with(|| Vec::with_capacity(1)).push(scoped);
        }
    }

    /// The guards on a value that hold at a reachable point, innermost first.
    pub fn at(
        &self,
        flow: &Flow,
        subject: Value,
        point: Point,
    ) -> impl Iterator<Item = &Guard> + use<'_> {
        let scoped = self.by_subject.get(&subject).map_or(&[][..], |scoped| scoped);
        let here = (flow.dominators.interval(point.block).start, point.position);
        let nearest = scoped.partition_point(|other| other.start <= here).checked_sub(1);
        std::iter::successors(nearest.map(|index| &scoped[index]), |inner| {
            Some(&scoped[inner.outer? as usize])
        })
        .take(2 * MOST_GUARDS)
        .filter(move |found| here.0 < found.end)
        .take(MOST_GUARDS)
        .map(|found| &found.guard)
    }

    /// What taking an edge adds, for the phis that it leads to.
    pub fn on_edge(&self, edge: Edge) -> &[Guard] {
        self.on_edges.get(&edge).map_or(&[], |guards| guards)
    }
}

fn link(scoped: &mut [Scoped]) {
    scoped.sort_by_key(|entry| entry.start);
    let mut open: Vec<u32> = Vec::new();
    for index in 0..scoped.len() {
        while open.pop_if(|outer| scoped[*outer as usize].end <= scoped[index].start.0).is_some() {}
        scoped[index].outer = open.last().copied();
        open.push(index as u32);
    }
}

impl Guard {
    /// What taking an edge says.
    pub fn of_edge(body: &Body, flow: &Flow, edge: Edge) -> Vec<Guard> {
        let mut successors = of_terminator(body, flow, edge.from).into_iter();
        successors.find(|(to, _)| *to == edge.to).map(|(_, guards)| guards).unwrap_or_default()
    }

    /// What it says that a `select` makes one of its choices.
    pub fn of_choice(body: &Body, flow: &Flow, select: InstId, holds: bool) -> Vec<Guard> {
        implied(body, flow, body[select].operand(0), holds, select)
    }
}

/// Once memory has been accessed at a pointer, or within its object, the pointer is not null.
fn of_access(function: SsaFunction<'_>, access: InstId) -> Option<Guard> {
    let body = function.body;
    let (address, ty) = function.effects(&body[access]).dereferenced()?;
    let has_bytes = function.module.layout().store_size(ty).is_some_and(|size| size > 0);
    if !has_bytes || !function.is_null_invalid(address.ty) {
        return None;
    }
    let mut subject = address.value;
    for _ in 0..MOST_CONDITIONS {
        match body.definition(subject) {
            Some(gep) if gep.flags.contains(Flags::INBOUNDS) => subject = gep.operand(0),
            _ => break,
        }
    }
    let is_stack_slot = body.definition(subject).is_some_and(|it| it.opcode == Opcode::Alloca);
    if !subject.is_local() || is_stack_slot {
        return None;
    }
    let test = Test::Within(Box::new(Range::constant(1, 1)));
    Some(Guard { subject, test, origin: access })
}

/// Each successor of a block that its terminator says something about, with what it says.
fn of_terminator(body: &Body, flow: &Flow, block: BlockId) -> Vec<(BlockId, Vec<Guard>)> {
    let Some(origin) = body.last(block) else { return Vec::new() };
    let terminator = &body[origin];
    let subject = terminator.operand(0);
    match (terminator.opcode, &*terminator.labels) {
        (Opcode::Br, [yes, no]) if yes.block != no.block => [(yes, true), (no, false)]
            .map(|(label, holds)| (label.block, implied(body, flow, subject, holds, origin)))
            .into(),
        (Opcode::Switch, [default, cases @ ..]) if subject.is_local() => {
            let mut targets: Vec<(BlockId, Range)> = (terminator.operands[1..].iter().zip(cases))
                .filter(|(_, label)| label.block != default.block)
                .filter_map(|(case, label)| {
                    Some((label.block, Range::of_constant(body.constant(case.value)?)?))
                })
                .collect();
            targets.sort_by_key(|(target, _)| target.index());
            let merged = targets.chunk_by(|a, b| a.0 == b.0).map(|cases| {
                let range = cases.iter().fold(cases[0].1.clone(), |all, (_, case)| all.union(case));
                (cases[0].0, vec![Guard { subject, test: Test::Within(Box::new(range)), origin }])
            });
            let is_exclusive = cases.len() <= MOST_CONDITIONS
                && cases.iter().all(|case| case.block != default.block);
            let excluded = if is_exclusive { &terminator.operands[1..] } else { &[] };
            let differs = excluded.iter().map(|case| Guard {
                subject,
                test: Test::Compare(IntPredicate::Ne, case.value),
                origin,
            });
            merged.chain([(default.block, differs.collect())]).collect()
        }
        _ => Vec::new(),
    }
}

/// All that follows from the `i1` value `condition` being `holds`.
fn implied(body: &Body, flow: &Flow, condition: Value, holds: bool, origin: InstId) -> Vec<Guard> {
    let mut guards = Vec::new();
    let mut pending = vec![(condition, holds)];
    for _ in 0..MOST_CONDITIONS {
        let Some((subject, holds)) = pending.pop() else { break };
        guards.push(Guard {
            subject,
            test: Test::Within(Box::new(Range::of_bool(Some(holds)))),
            origin,
        });
        let Some(definition) = body.definition(subject) else { continue };
        if let Some(predicate) = definition.predicate() {
            let predicate = if holds { predicate } else { predicate.inverse() };
            let (left, right) = (definition.operand(0), definition.operand(1));
            guards.push(Guard { subject: left, test: Test::Compare(predicate, right), origin });
            guards.push(Guard {
                subject: right,
                test: Test::Compare(predicate.swapped(), left),
                origin,
            });
        }
        pending.extend(parts(body, flow, definition, holds));
    }
    guards.retain(|guard| guard.subject.is_local());
    guards
}

fn truth(body: &Body, value: Value) -> Option<bool> {
    body.constant(value).and_then(Constant::as_u64).filter(|bit| *bit <= 1).map(|bit| bit == 1)
}

/// The `i1` that a value was widened from, as front ends do to keep a `bool` in memory.
fn widened_bool(body: &Body, value: Value) -> Option<Value> {
    let cast = body.definition(value).filter(|cast| cast.opcode == Opcode::ZExt)?;
    (cast.operands[0].ty == Type::I1).then(|| cast.operand(0))
}

/// The `i1` values whose truth follows from that of `definition`.
fn parts(body: &Body, flow: &Flow, definition: &Instruction, holds: bool) -> Vec<(Value, bool)> {
    let operand = |index| definition.operand(index);
    let part = match (definition.opcode, holds) {
        (Opcode::And, true) | (Opcode::Or, false) => {
            return vec![(operand(0), holds), (operand(1), holds)];
        }
        (Opcode::Select, _) if truth(body, operand(2)) == Some(!holds) => {
            return vec![(operand(0), true), (operand(1), holds)];
        }
        (Opcode::Select, _) if truth(body, operand(1)) == Some(!holds) => {
            return vec![(operand(0), false), (operand(2), holds)];
        }
        (Opcode::Xor, _) => truth(body, operand(1)).map(|flips| (operand(0), holds != flips)),
        (Opcode::Trunc, _) => widened_bool(body, operand(0)).map(|inner| (inner, holds)),
        (Opcode::ICmp, _) => compared_bool(body, definition, holds),
        (Opcode::Phi, _) => return short_circuit(body, flow, definition, holds),
        _ => None,
    };
    part.into_iter().collect()
}

/// The truth of an `i1` that was widened, and then compared with 0 or 1.
fn compared_bool(body: &Body, compare: &Instruction, holds: bool) -> Option<(Value, bool)> {
    let is_equal = match compare.predicate()? {
        IntPredicate::Eq => holds,
        IntPredicate::Ne => !holds,
        _ => return None,
    };
    Some((widened_bool(body, compare.operand(0))?, truth(body, compare.operand(1))? == is_equal))
}

/// `a && b` without `select` is a phi of `false` and `b`. If it is true, control came from `b`'s
/// block, and took the branch that leads there.
fn short_circuit(body: &Body, flow: &Flow, phi: &Instruction, holds: bool) -> Vec<(Value, bool)> {
    let mut possible = phi.incoming().filter(|(value, _)| truth(body, *value) != Some(!holds));
    let (Some((value, mut block)), None) = (possible.next(), possible.next()) else {
        return Vec::new();
    };
    // Round a loop, the names would mean the values of an earlier iteration.
    if flow.dominators.dominates(phi.block, block) {
        return Vec::new();
    }
    let mut parts = vec![(value, holds)];
    while let [before] = *flow.cfg.predecessors(block)
        && Some(block) != flow.dominators.idom(phi.block)
        && parts.len() < MOST_CONDITIONS
    {
        let Some(branch) = body
            .terminator(before)
            .filter(|branch| branch.opcode == Opcode::Br && branch.labels.len() == 2)
        else {
            break;
        };
        parts.push((branch.operand(0), branch.labels[0].block == block));
        block = before;
    }
    parts
}
