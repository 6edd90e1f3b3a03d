//! A loop with those inside it: which values stay the same throughout, and where each loop ends.

use itertools::Itertools;

use super::accesses::Accesses;
use super::evidence::Blocker;
use super::runtime::is_stride_of_single_iterations;
use crate::alias::Location;
use crate::attributor::{Context, LoopVerdicts};
use crate::domains::{Object, ValueFacts};
use crate::evolution::{Evolution, Leaders, Scope};
use crate::flow::{Edge, LoopId};
use crate::ir::{BlockId, InstId, Opcode, Value};

pub struct Nest<'a> {
    pub context: &'a Context<'a>,
    pub id: LoopId,
    pub accesses: Accesses<'a>,
    leaders: Leaders<'a>,
    is_declared_parallel: bool,
}

impl<'a> Nest<'a> {
    pub fn new(context: &'a Context<'a>, id: LoopId) -> Result<Nest<'a>, Blocker> {
        Ok(Nest::build(context, id, Accesses::of(context, id)?, false))
    }

    /// For finding a dependence in a loop that has other effects too.
    pub fn despite_hazards(context: &'a Context<'a>, id: LoopId) -> Result<Nest<'a>, Blocker> {
        Ok(Nest::build(context, id, Accesses::despite_hazards(context, id)?, false))
    }

    /// For finding races. A shared variable that the iterations read, such as an array's address,
    /// is taken not to be written through other pointers: if it were, that would be a race too.
    pub fn declared_parallel(context: &'a Context<'a>, id: LoopId) -> Result<Nest<'a>, Blocker> {
        Ok(Nest::build(context, id, Accesses::of(context, id)?, true))
    }

    fn build(
        context: &'a Context<'a>,
        id: LoopId,
        accesses: Accesses<'a>,
        is_declared_parallel: bool,
    ) -> Nest<'a> {
        let leaders = Leaders::new(context.function, id, &accesses.instructions, |inner, _| {
            loads_unchanged_memory(context, &accesses, inner, is_declared_parallel)
        });
        Nest { context, id, accesses, leaders, is_declared_parallel }
    }

    pub fn loads_unchanged_memory(&self, id: InstId) -> bool {
        loads_unchanged_memory(self.context, &self.accesses, id, self.is_declared_parallel)
    }

    pub fn runs_every_round(&self, block: BlockId) -> bool {
        let flow = self.context.function.flow;
        flow.loops().runs_every_round(self.id, block, &flow.dominators)
    }

    /// A loop's only exit, if every iteration passes its test exactly once.
    pub fn exit_of(&self, id: LoopId) -> Option<Edge> {
        let flow = self.context.function.flow;
        let exits = flow.loops().exiting_edges(id).into_iter();
        let exit = exits.filter(|&edge| self.context.is_live(edge)).exactly_one().ok()?;
        let is_regular = flow.loops().innermost(exit.from) == Some(id)
            && flow.loops().runs_every_round(id, exit.from, &flow.dominators);
        is_regular.then_some(exit)
    }
}

impl Scope for Nest<'_> {
    fn evolution(&self) -> Evolution<'_> {
        Evolution { function: self.context.function, facts: self.context }
    }

    fn outermost(&self) -> LoopId {
        self.id
    }

    fn leader(&self, value: Value) -> Value {
        self.leaders.of(value)
    }

    fn is_fixed_in(&self, within: LoopId, value: Value) -> bool {
        self.leaders.is_fixed_in(within, value)
    }

    /// Whoever runs them, it is neighbouring iterations that race. So one thread is given them all.
    fn assumed(&self, value: Value) -> Option<i128> {
        let function = self.context.function;
        (self.is_declared_parallel && is_stride_of_single_iterations(function, value)).then_some(1)
    }

    fn max_trips(&self, id: LoopId) -> Option<i128> {
        self.context.get::<LoopVerdicts>().of(id).max_trips.as_ref()?.try_into().ok()
    }
}

fn loads_unchanged_memory(
    context: &Context<'_>,
    accesses: &Accesses<'_>,
    id: InstId,
    is_declared_parallel: bool,
) -> bool {
    let is_unchanged = |load: &Location| {
        let is_trusted_against = |write: &Location| match *load.objects {
            [object @ (Object::Argument(_) | Object::Global(_))] => {
                is_declared_parallel && !write.objects.contains(&object)
            }
            _ => false,
        };
        let mut writes = accesses.all.iter().filter(|other| other.writes);
        writes.all(|write| is_trusted_against(write) || accesses.aliases.no_alias(load, write))
    };
    context.function.body[id].opcode == Opcode::Load
        && accesses.all.iter().find(|access| access.id == id).is_some_and(is_unchanged)
}
