//! `AALoop`: whether each loop ends. The proofs are in `loops`; this lends them the exploration's
//! ranges, which were found without any trip count, so no verdict can support itself.

use super::{AbstractAttribute, Context, Exploration};
use crate::domains::{Range, ValueFacts};
use crate::flow::{Edge, LoopId, Point, SsaFunction};
use crate::ir::{BlockId, Value};
use crate::loops::{self, Verdict, Verdicts};

pub struct LoopVerdicts(Verdicts);

impl ValueFacts for Context<'_> {
    fn range(&self, value: Value, point: Point) -> Option<Range> {
        self.get::<Exploration>().range(self.function, value, point)
    }

    fn is_live(&self, edge: Edge) -> bool {
        self.get::<Exploration>().is_edge_live(edge)
    }

    fn is_reached(&self, block: BlockId) -> bool {
        self.get::<Exploration>().is_block_live(block)
    }
}

impl AbstractAttribute for LoopVerdicts {
    fn update(context: &Context<'_>) -> Self {
        LoopVerdicts(loops::judge(context.function, context))
    }
}

impl LoopVerdicts {
    pub fn of(&self, id: LoopId) -> &Verdict {
        &self.0.loops[id.as_u32() as usize]
    }

    /// Each loop and irreducible cycle, with its header or first entry.
    pub fn all<'a>(
        &'a self,
        function: SsaFunction<'a>,
    ) -> impl Iterator<Item = (BlockId, &'a Verdict)> {
        let forest = function.flow.loops();
        let headers = forest.iter().map(|id| forest.header(id)).zip(&self.0.loops);
        headers.chain(
            forest.irreducible_cycles().iter().map(|cycle| cycle.entries[0]).zip(&self.0.cycles),
        )
    }

    /// The exits that only a verdict, and no range, shows to be dead. They are sorted.
    pub(super) fn never_taken(&self) -> Vec<Edge> {
        let mut edges: Vec<Edge> =
            self.0.loops.iter().flat_map(|verdict| verdict.never_taken.iter().copied()).collect();
        edges.sort_unstable();
        edges
    }
}
