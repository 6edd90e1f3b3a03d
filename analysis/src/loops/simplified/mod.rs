//! A second try at a loop, in a copy of its function where it is simplified as an optimiser would.
//!
//! What the loop does not change is hoisted, memory that it uses as a variable becomes a phi
//! (`promotion`), and paths that are bound to leave do so at once (`threading`). The copy runs the
//! loop's header as often as the function does, but says nothing of what follows the loop.

mod promotion;
mod threading;

use rustc_hash::FxHashSet;

use self::promotion::Promoted;
use super::evidence::{Evidence, Verdict};
use super::judge::prove_thoroughly;
use crate::alias::{LoopMemory, MemoryFacts};
use crate::domains::{Range, ValueFacts};
use crate::flow::{Edge, LoopId, Point, Ssa, SsaFunction};
use crate::ir::{BlockId, Body, CallSite, InstId, Opcode, Value};
use crate::semantics::integer_width;

/// Each loop has the whole function copied, so this bounds instructions times loops.
const MOST_COPIED: usize = 500_000;

/// How many values are searched, back from those of a proof, for what they stand for.
const MOST_TRACED: usize = 32;

/// A proof that a loop ends.
pub struct Simplified {
    /// Its handles are those of `body`. Each that the function has means the same there.
    pub verdict: Verdict,
    pub body: Body,
    /// The loads and calls that the proof takes not to change.
    pub hoisted: Vec<InstId>,
    /// The phis that it argues about in place of memory. Each has the name of a load of that memory.
    pub promoted: Vec<InstId>,
}

/// `is_deterministic` says whether a callee's result follows from its arguments and from memory.
pub fn prove_simplified(
    function: SsaFunction<'_>,
    facts: &dyn MemoryFacts,
    id: LoopId,
    is_deterministic: &dyn Fn(&CallSite<'_>) -> bool,
) -> Option<Simplified> {
    let forest = function.flow.loops();
    if function.body.instructions.len() * forest.iter().len() > MOST_COPIED
        || !forest.irreducible_cycles().is_empty()
        || !function.is_sequential()
    {
        return None;
    }
    let memory = LoopMemory::new(function, facts, id, is_deterministic)?;
    let mut body = function.working_copy();
    let promoted = promotion::apply(&mut body, function, facts, id, &memory)?;
    let flow = threading::apply(&mut body, function, facts, id);
    let ssa = Ssa::of_copy(body);
    let copy = function.with_copy(&flow, &ssa);
    let mut verdict = match flow.loops().headed_by(forest.header(id)) {
        Some(id) => prove_thoroughly(copy, &Inherited { function, facts, copy: copy.body }, id)?,
        None => Verdict::runs_once(),
    };
    verdict.exit_test = None;
    // A formula would have to name what the memory held before the loop.
    if !promoted.phis.is_empty() && !verdict.has_constant_trips() {
        verdict.trips = None;
    }
    Some(Simplified::new(verdict, ssa.into_copy()?, &promoted))
}

impl Simplified {
    fn new(verdict: Verdict, body: Body, all: &Promoted) -> Simplified {
        let mut values = match &verdict.evidence {
            Evidence::Ends(proof) => proof.subjects(),
            Evidence::Endless(_) | Evidence::Unknown(_) => Vec::new(),
        };
        let (mut hoisted, mut promoted, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for index in 0..MOST_TRACED {
            let Some(value) = values.get(index) else { break };
            let Some(id) = value.as_instruction().filter(|&id| seen.insert(id)) else { continue };
            if all.phis.contains(&id) {
                promoted.push(id);
            } else if all.hoisted.contains(&id)
                && matches!(body[id].opcode, Opcode::Load | Opcode::Call)
            {
                hoisted.push(id);
            } else {
                values.extend(body[id].operands.iter().map(|operand| operand.value));
            }
        }
        Simplified { verdict, body, hoisted, promoted }
    }
}

/// What is known of the function holds of its copy, wherever the two have the same value or edge.
struct Inherited<'a> {
    function: SsaFunction<'a>,
    facts: &'a dyn ValueFacts,
    copy: &'a Body,
}

impl Inherited<'_> {
    fn has_block(&self, block: BlockId) -> bool {
        self.function.body.blocks.is_valid(block)
    }
}

impl ValueFacts for Inherited<'_> {
    fn range(&self, value: Value, point: Point) -> Option<Range> {
        let (body, tree) = (self.function.body, &self.function.flow.dominators);
        let is_computed = match value {
            Value::Instruction(id) => {
                body.instructions.get(id).is_some_and(|it| tree.dominates(it.block, point.block))
            }
            Value::Constant(id) => body.constants.is_valid(id),
            _ => true,
        };
        if is_computed {
            // Positions within a block have changed.
            return self.facts.range(value, Point::start_of(point.block));
        }
        integer_width(self.copy.type_of(value)).map(Range::full)
    }

    fn is_live(&self, edge: Edge) -> bool {
        !self.has_block(edge.to) || self.facts.is_live(edge)
    }

    fn is_reached(&self, block: BlockId) -> bool {
        !self.has_block(block) || self.facts.is_reached(block)
    }
}
