//! Which instructions and which branches a window holds.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::values::{Copied, Values};
use crate::domains::undef::is_never_undef;
use crate::flow::{Edge, Point};
use crate::ir::{BlockId, InstId, Opcode, Value};

/// How many instructions behind the value, and behind each condition, are looked into.
const BEHIND_VALUE: usize = 14;
const BEHIND_CONDITION: usize = 8;

/// How many dominating conditions are looked at, and how many of them are used.
const MOST_CANDIDATES: usize = 24;
const MOST_CONDITIONS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Deep,
    /// The operands of the value are inputs.
    Operands,
    /// The value is an input itself.
    Nothing,
}

/// An `assume`, or an edge of a branch or `switch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub origin: InstId,
    pub subject: Value,
    pub target: Option<BlockId>,
}

#[derive(Clone, Default)]
pub struct Cone {
    /// The instructions that are computed from their operands. All other values are inputs.
    pub inner: FxHashSet<InstId>,
    /// The local values that lead to the root, nearest first.
    pub values: Vec<Value>,
    pub conditions: Vec<Condition>,
}

impl Values<'_> {
    /// What a window computes an instruction from, if it can.
    pub(super) fn inputs_of(&self, id: InstId) -> Option<SmallVec<[Value; 3]>> {
        match self.copied(id) {
            Some(Copied::Value(value)) => Some([value].into_iter().collect()),
            Some(Copied::Constant(_)) => Some(SmallVec::new()),
            None => {
                let operands = self.operation(id)?.operator.operands(&self.function.body[id]);
                Some(operands.iter().map(|operand| operand.value).collect())
            }
        }
    }

    /// Goes back from a value, breadth first.
    fn behind(&self, root: Value, most: usize, inputs: &[Value]) -> Cone {
        let mut cone = Cone { values: vec![root], ..Cone::default() };
        let mut next = 0;
        while cone.inner.len() < most
            && let Some(&value) = cone.values.get(next)
        {
            next += 1;
            if inputs.contains(&value) {
                continue;
            }
            let Some(id) = value.as_instruction() else { continue };
            let Some(operands) = self.inputs_of(id) else { continue };
            cone.inner.insert(id);
            for operand in operands {
                if operand.is_local() && !cone.values.contains(&operand) {
                    cone.values.push(operand);
                }
            }
        }
        cone
    }

    pub(super) fn cone(&self, root: Value, point: Point, reach: Reach) -> Cone {
        let most = match reach {
            Reach::Deep => BEHIND_VALUE,
            Reach::Operands => 1,
            Reach::Nothing => 0,
        };
        let mut cone = self.behind(root, most, &[]);
        let inputs = if reach == Reach::Deep { Vec::new() } else { cone.values.clone() };
        let candidates = self.conditions(point).take(MOST_CANDIDATES);
        let mut candidates: Vec<(Condition, Cone)> =
            candidates.map(|it| (it, self.behind(it.subject, BEHIND_CONDITION, &inputs))).collect();
        // A second round brings in `b < c` where the first has brought `a < b`.
        let mut related: FxHashSet<Value> = cone.values.iter().copied().collect();
        for _ in 0..2 {
            let is_related =
                |(_, own): &mut (Condition, Cone)| own.values.iter().any(|it| related.contains(it));
            let found: Vec<_> = candidates.extract_if(.., is_related).collect();
            for (condition, own) in found.into_iter().take(MOST_CONDITIONS - cone.conditions.len())
            {
                cone.conditions.push(condition);
                cone.inner.extend(own.inner);
                related.extend(own.values);
            }
        }
        cone
    }

    /// The conditions that hold at a point, nearest first.
    fn conditions(&self, point: Point) -> impl Iterator<Item = Condition> {
        let (function, flow) = (self.function, self.function.flow);
        flow.dominators.ancestors(point.block).take(4 * MOST_CANDIDATES).flat_map(move |block| {
            let assumptions = self.assumptions.get(&block).into_iter().flatten().rev();
            let earlier = assumptions.filter(move |&&id| {
                block != point.block || function.point_of(id).position < point.position
            });
            let assumed = earlier.map(move |&origin| Condition {
                origin,
                subject: function.body[origin].operand(1),
                target: None,
            });
            assumed.chain(self.condition_of_entry(block))
        })
    }

    fn condition_of_entry(&self, block: BlockId) -> Option<Condition> {
        let (body, flow) = (self.function.body, self.function.flow);
        let from = flow.dominators.idom(block)?;
        let origin = body.last(from)?;
        let subject = body[origin].operand(0);
        let is_decided = matches!(body[origin].opcode, Opcode::Br | Opcode::Switch)
            && subject.is_local()
            && flow.cfg.successors(from).contains(&block)
            && flow.is_only_way_in(Edge { from, to: block });
        is_decided.then_some(Condition { origin, subject, target: Some(block) })
    }

    /// Whether some values are computed with at most one use of each input that may be `undef`. A
    /// window lets all uses of an input see the same, so only then does it cover all of their results.
    pub(super) fn reads_undef_once(&self, cone: &Cone, roots: &[Value]) -> bool {
        let (mut pending, mut seen) = (roots.to_vec(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            if !value.is_local() || is_never_undef(self.function, value) {
                continue;
            }
            if !seen.insert(value) {
                return false;
            }
            let inner = value.as_instruction().filter(|id| cone.inner.contains(id));
            pending.extend(inner.and_then(|id| self.inputs_of(id)).unwrap_or_default());
        }
        true
    }
}
