//! Live values: the arguments and results that some path may still use.
//!
//! A phi's operand is live-out of its predecessor and not live-in of the phi's block, and a phi's
//! result is not live-in. An argument is live-in of the entry. Debug info keeps nothing alive.
//! Each value is traced backwards from its uses, so the cost follows the size of the answer.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::{Cfg, Groups};
use crate::ir::{BlockId, Body, Opcode, Value};

/// The most entries that the sets of one function may hold, which can be quadratic in its size.
const MOST_ENTRIES: usize = 20_000_000;

/// The blocks at whose ends one value is live, in text order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LiveRange {
    pub live_in: Vec<BlockId>,
    pub live_out: Vec<BlockId>,
}

/// The live values of every block: arguments first, then results in text order.
#[derive(Clone, Debug)]
pub struct LiveSets {
    live_in: Groups<Value>,
    live_out: Groups<Value>,
}

impl LiveRange {
    pub fn new(body: &Body, cfg: &Cfg, value: Value) -> LiveRange {
        let own_uses = uses(body).filter(|&(used, _)| used == value).map(|(_, end)| end);
        let mut range = LiveRange::default();
        Tracer::new(body, cfg).trace(value, own_uses, |end| match end {
            End::In(block) => range.live_in.push(block),
            End::Out(block) => range.live_out.push(block),
        });
        range.live_in.sort_unstable();
        range.live_out.sort_unstable();
        range
    }
}

impl LiveSets {
    /// `None` if the sets are too large to list.
    pub fn new(body: &Body, cfg: &Cfg) -> Option<LiveSets> {
        let uses = uses(body).sorted_unstable_by_key(|&(value, _)| value);
        let mut tracer = Tracer::new(body, cfg);
        let (mut live_in, mut live_out) = (Vec::new(), Vec::new());
        for (value, own_uses) in &uses.chunk_by(|&(value, _)| value) {
            tracer.trace(value, own_uses.map(|(_, end)| end), |end| match end {
                End::In(block) => live_in.push((block, value)),
                End::Out(block) => live_out.push((block, value)),
            });
            if live_in.len() + live_out.len() > MOST_ENTRIES {
                return None;
            }
        }
        let by_block = |entries: Vec<(BlockId, Value)>| {
            Groups::new(cfg.block_count(), entries.iter().map(|&(b, value)| (b.index(), value)))
        };
        Some(LiveSets { live_in: by_block(live_in), live_out: by_block(live_out) })
    }

    pub fn live_in(&self, block: BlockId) -> &[Value] {
        self.live_in.get(block.index())
    }

    pub fn live_out(&self, block: BlockId) -> &[Value] {
        self.live_out.get(block.index())
    }
}

/// One end of a block.
#[derive(Clone, Copy)]
enum End {
    In(BlockId),
    Out(BlockId),
}

/// Each use of a local value, with the nearest end of a block before it.
fn uses(body: &Body) -> impl Iterator<Item = (Value, End)> {
    let all = body.instructions.values().flat_map(|user| {
        user.operands.iter().enumerate().map(move |(index, operand)| {
            let end = match user.labels.get(index) {
                Some(incoming) if user.opcode == Opcode::Phi => End::Out(incoming.block),
                _ => End::In(user.block),
            };
            (operand.value, end)
        })
    });
    all.filter(|(value, _)| value.is_local())
}

struct Tracer<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    /// For both ends of each block, the last value that was found live there.
    marks: Vec<[Value; 2]>,
    pending: Vec<End>,
}

impl<'a> Tracer<'a> {
    fn new(body: &'a Body, cfg: &'a Cfg) -> Self {
        let marks = vec![[Value::Unknown; 2]; cfg.block_count()];
        Tracer { body, cfg, marks, pending: Vec::new() }
    }

    fn trace(&mut self, value: Value, uses: impl Iterator<Item = End>, mut found: impl FnMut(End)) {
        let home = self.body.definition(value).map(|definition| definition.block);
        self.pending.extend(uses);
        while let Some(end) = self.pending.pop() {
            let mark = match end {
                End::In(block) if Some(block) == home => continue,
                End::In(block) => &mut self.marks[block.index()][0],
                End::Out(block) => &mut self.marks[block.index()][1],
            };
            if std::mem::replace(mark, value) == value {
                continue;
            }
            found(end);
            match end {
                End::In(block) => {
                    self.pending.extend(self.cfg.predecessors(block).iter().copied().map(End::Out));
                }
                End::Out(block) => self.pending.push(End::In(block)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::flow::test_graphs::random_graphs;
    use crate::ir::{ArgumentId, InstId, Instruction, Label, Operand, Type};
    use crate::source::Span;

    /// A phi and an `add` in each block, which use values at random.
    fn random_body(cfg: &Cfg, random: &mut fastrand::Rng) -> Body {
        let span = Span::default();
        let mut operand = || {
            let value = match random.usize(..=2 * cfg.block_count()).checked_sub(1) {
                Some(index) => InstId::new(index).into(),
                None => ArgumentId::new(0).into(),
            };
            Operand { value, ty: Type::UNKNOWN, span, type_span: span }
        };
        let mut body = Body::default();
        for block in cfg.blocks() {
            let mut phi = Instruction::new(Opcode::Phi, block);
            phi.labels =
                cfg.predecessors(block).iter().map(|&block| Label { block, span }).collect();
            phi.operands = phi.labels.iter().map(|_| operand()).collect();
            let mut add = Instruction::new(Opcode::Add, block);
            add.operands = [operand(), operand()].into();
            body.instructions.push(phi);
            body.instructions.push(add);
        }
        body
    }

    #[test]
    fn the_sets_are_the_least_solution_of_the_equations() {
        let mut random = fastrand::Rng::with_seed(1);
        for cfg in random_graphs() {
            let body = random_body(&cfg, &mut random);
            let mut live_in = vec![BTreeSet::new(); cfg.block_count()];
            let mut live_out = live_in.clone();
            for block in cfg.blocks().flat_map(|_| cfg.blocks()) {
                let (index, own) =
                    (block.index(), [0, 1].map(|n| InstId::new(2 * block.index() + n)));
                for next in cfg.successors(block) {
                    let incoming = body[InstId::new(2 * next.index())].incoming();
                    live_out[index].extend(incoming.filter(|i| i.1 == block).map(|i| i.0));
                    live_out[index].extend(&live_in[next.index()]);
                }
                live_in[index] = live_out[index].clone();
                live_in[index].extend(body[own[1]].operands.iter().map(|operand| operand.value));
                live_in[index].retain(|&value| !own.map(Value::from).contains(&value));
            }

            let sets = LiveSets::new(&body, &cfg).unwrap();
            let first = InstId::new(1).into();
            let range = LiveRange::new(&body, &cfg, first);
            for block in cfg.blocks() {
                let (expected_in, expected_out) =
                    (&live_in[block.index()], &live_out[block.index()]);
                assert!(sets.live_in(block).iter().eq(expected_in), "{cfg:?}");
                assert!(sets.live_out(block).iter().eq(expected_out), "{cfg:?}");
                assert_eq!(range.live_in.contains(&block), expected_in.contains(&first));
                assert_eq!(range.live_out.contains(&block), expected_out.contains(&first));
            }
        }
    }
}
