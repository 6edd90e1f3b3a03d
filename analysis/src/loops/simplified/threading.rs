//! Sends each edge that is bound to leave a loop out of it at once, as jump threading would.
//!
//! A front end merges `break` and the way on in one block, where a phi of constants tells them apart
//! again. So does an inlined callee that returns `false`. With the edges gone that lead out, the
//! other phis there have one value, and the test that decided the matter dominates the latch.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::domains::{Range, ValueFacts, transfer};
use crate::flow::{Edge, Flow, LoopId, SsaFunction, substitute};
use crate::ir::{Block, BlockId, Body, Detail, InstId, Instruction, Opcode, Value};
use crate::semantics::Operation;

const MOST_ROUNDS: usize = 8;

/// Through how many blocks an edge is followed.
const MOST_BLOCKS: usize = 32;

/// `body` is a copy of the function's, with the same edges. Returns its new graph.
pub fn apply(
    body: &mut Body,
    function: SsaFunction<'_>,
    facts: &dyn ValueFacts,
    id: LoopId,
) -> Flow {
    forget_outer_phis(body, function, id);
    let header = function.flow.loops().header(id);
    let outside = add_dead_end(body, header);
    let mut flow = Flow::new(body);
    for _ in 0..MOST_ROUNDS {
        let Some(id) = flow.loops().headed_by(header) else { break };
        let blocks = flow.loops().blocks(id);
        fold_copies(body, &flow, blocks);
        let merges = blocks.iter().filter(|&&block| body.phis(block).next().is_some());
        let ways_in = merges.flat_map(|&to| {
            let inside =
                flow.cfg.predecessors(to).iter().filter(|&&it| flow.loops().contains(id, it));
            inside.map(move |&from| Edge { from, to })
        });
        let leaving = ways_in
            .filter(|&edge| !facts.is_live(edge) || leads_out(body, &flow, id, edge))
            .collect_vec();
        if leaving.is_empty() {
            break;
        }
        leaving.into_iter().for_each(|edge| redirect(body, edge, outside));
        flow = Flow::new(body);
        drop_missing_entries(body, &flow);
    }
    flow
}

/// The loops around this one lose some of their paths, so their phis must stand for any value.
fn forget_outer_phis(body: &mut Body, function: SsaFunction<'_>, id: LoopId) {
    let forest = function.flow.loops();
    for outer in std::iter::successors(forest.parent(id), |&inner| forest.parent(inner)) {
        for phi in body.phis(forest.header(outer)).map(|(phi, _)| phi).collect_vec() {
            let phi = &mut body.instructions[phi];
            (phi.opcode, phi.operands, phi.labels) =
                (Opcode::Broken, Box::default(), Box::default());
        }
    }
}

fn add_dead_end(body: &mut Body, namesake: BlockId) -> BlockId {
    let end = body.instructions.push(Instruction::new(Opcode::Unreachable, body.blocks.next_key()));
    body.blocks.push(Block { instructions: vec![end], ..body[namesake].clone() })
}

fn redirect(body: &mut Body, edge: Edge, to: BlockId) {
    let Some(terminator) = body.last(edge.from) else { return };
    for label in body.instructions[terminator].labels.iter_mut().filter(|it| it.block == edge.to) {
        label.block = to;
    }
}

fn drop_missing_entries(body: &mut Body, flow: &Flow) {
    for phi in body.instructions.values_mut().filter(|it| it.opcode == Opcode::Phi) {
        let entries = phi.operands.iter().copied().zip(phi.labels.iter().copied());
        let kept = entries.filter(|(_, from)| {
            flow.cfg.is_reachable(from.block)
                && flow.cfg.successors(from.block).contains(&phi.block)
        });
        let (operands, labels): (Vec<_>, Vec<_>) = kept.unzip();
        (phi.operands, phi.labels) = (operands.into(), labels.into());
    }
}

/// Replaces each phi that has one value, and each member that is taken from an aggregate just made.
fn fold_copies(body: &mut Body, flow: &Flow, blocks: &[BlockId]) {
    let mut replacements = FxHashMap::<InstId, Value>::default();
    for &block in blocks.iter().sorted_by_key(|&&block| flow.cfg.rpo_index(block)) {
        for (id, instruction) in body.instructions_of(block) {
            let resolve = |mut value: Value| {
                while let Some(next) = value.as_instruction().and_then(|it| replacements.get(&it)) {
                    value = *next;
                }
                value
            };
            let copied = match instruction.opcode {
                Opcode::Phi => {
                    let values = instruction.operands.iter().map(|it| resolve(it.value));
                    values.filter(|&value| value != id.into()).all_equal_value().ok()
                }
                Opcode::ExtractValue => {
                    inserted(body, resolve(instruction.operand(0)), &instruction.detail)
                }
                _ => None,
            };
            replacements.extend(copied.map(|value| (id, value)));
        }
    }
    substitute(body, &replacements);
}

/// What a row of `insertvalue`s has put at some indices.
fn inserted(body: &Body, mut aggregate: Value, wanted: &Detail) -> Option<Value> {
    for _ in 0..MOST_BLOCKS {
        let insert = body.definition(aggregate).filter(|it| it.opcode == Opcode::InsertValue)?;
        match (&insert.detail, wanted) {
            _ if insert.detail == *wanted => return Some(insert.operand(1)),
            (Detail::Indices(a), Detail::Indices(b)) if a.first() != b.first() => {
                aggregate = insert.operand(0);
            }
            _ => return None,
        }
    }
    None
}

/// Whether the constants that phis get from an edge decide every branch up to an exit.
fn leads_out(body: &Body, flow: &Flow, id: LoopId, mut edge: Edge) -> bool {
    let mut known = Constants { body, values: FxHashMap::default() };
    for _ in 0..MOST_BLOCKS {
        if !flow.loops().contains(id, edge.to) {
            return true;
        } else if flow.loops().headed_by(edge.to).is_some() {
            return false;
        }
        known.run(edge);
        let Some(to) = known.successor(edge.to) else { return false };
        edge = Edge { from: edge.to, to };
    }
    false
}

/// The integers that are known along one path.
struct Constants<'a> {
    body: &'a Body,
    values: FxHashMap<Value, Range>,
}

impl Constants<'_> {
    fn get(&self, value: Value) -> Option<Range> {
        let literal = self.body.constant(value).and_then(Range::of_constant);
        literal.or_else(|| self.values.get(&value).cloned()).filter(|it| it.as_constant().is_some())
    }

    fn run(&mut self, edge: Edge) {
        for (id, instruction) in self.body.instructions_of(edge.to) {
            let result = self.result(instruction, edge.from);
            self.values.extend(result.map(|range| (id.into(), range)));
        }
    }

    fn result(&self, instruction: &Instruction, from: BlockId) -> Option<Range> {
        match instruction.opcode {
            Opcode::Phi => self.get(instruction.incoming().find(|entry| entry.1 == from)?.0),
            // What is known may be poison instead, which `freeze` turns into any number.
            Opcode::Freeze => None,
            _ => {
                let operation = Operation::of(self.body, instruction)?;
                let operands = operation.operator.operands(instruction);
                transfer(&operation, &|index| self.get(operands.get(index)?.value))
            }
        }
    }

    fn successor(&self, block: BlockId) -> Option<BlockId> {
        let last = self.body.terminator(block)?;
        let index = match last.opcode {
            Opcode::Br if last.operands.is_empty() => 0,
            Opcode::Br => usize::from(self.get(last.operand(0))?.as_constant()?.is_zero()),
            Opcode::Switch => {
                let selector = Some(self.get(last.operand(0))?);
                let mut cases = last.operands[1..].iter();
                cases.position(|case| self.get(case.value) == selector).map_or(0, |case| case + 1)
            }
            _ => return None,
        };
        last.successors().nth(index)
    }
}
