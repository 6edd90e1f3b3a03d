//! A loop with those inside it: which values stay the same throughout, and where each loop ends.
//!
//! Unoptimised code computes and loads the same thing in every iteration. Such a value is
//! invariant too, and stands for the first equal one that dominates it.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::accesses::Accesses;
use super::evidence::Blocker;
use crate::alias::Location;
use crate::attributor::{Context, LoopVerdicts};
use crate::domains::{Object, ValueFacts};
use crate::evolution::{Evolution, Scope};
use crate::flow::{Edge, LoopId};
use crate::ir::{ConstantKind, InstId, Instruction, Opcode, Value};

pub struct Nest<'a> {
    pub context: &'a Context<'a>,
    pub id: LoopId,
    pub accesses: Accesses<'a>,
    leaders: FxHashMap<InstId, InstId>,
    is_declared_parallel: bool,
}

impl<'a> Nest<'a> {
    pub fn new(context: &'a Context<'a>, id: LoopId) -> Result<Nest<'a>, Blocker> {
        Nest::build(context, id, false)
    }

    /// For finding races. A shared variable that the iterations read, such as an array's address,
    /// is taken not to be written through other pointers: if it were, that would be a race too.
    pub fn declared_parallel(context: &'a Context<'a>, id: LoopId) -> Result<Nest<'a>, Blocker> {
        Nest::build(context, id, true)
    }

    fn build(
        context: &'a Context<'a>,
        id: LoopId,
        is_declared_parallel: bool,
    ) -> Result<Nest<'a>, Blocker> {
        let (accesses, leaders) = (Accesses::of(context, id)?, FxHashMap::default());
        let mut nest = Nest { context, id, accesses, leaders, is_declared_parallel };
        let (body, tree) = (context.function.body, &context.function.flow.dominators);
        let mut by_operands = FxHashMap::<Vec<Value>, Vec<InstId>>::default();
        for &inner in &nest.accesses.instructions {
            let instruction = &body[inner];
            let operands = || instruction.operands.iter().map(|operand| operand.value);
            if !operands().all(|value| nest.is_invariant(value))
                || !is_pure(instruction) && !nest.loads_unchanged_memory(inner)
            {
                continue;
            }
            let is_same = |&other: &InstId| {
                let shape = |of: &'a Instruction| (of.opcode, of.flags, of.ty, &of.detail);
                shape(&body[other]) == shape(&body[inner])
                    && tree.dominates(body[other].block, instruction.block)
            };
            let key = operands().map(|value| nest.leader(value)).collect();
            let candidates = by_operands.entry(key).or_default();
            let leader = candidates.iter().copied().find(is_same).unwrap_or(inner);
            if leader == inner {
                candidates.push(inner);
            }
            nest.leaders.insert(inner, leader);
        }
        Ok(nest)
    }

    pub fn loads_unchanged_memory(&self, id: InstId) -> bool {
        let all = &self.accesses.all;
        let is_unchanged = |load: &Location| {
            let is_trusted_against = |write: &Location| match *load.objects {
                [object @ (Object::Argument(_) | Object::Global(_))] => {
                    self.is_declared_parallel && !write.objects.contains(&object)
                }
                _ => false,
            };
            let mut writes = all.iter().filter(|other| other.writes);
            writes.all(|write| {
                is_trusted_against(write) || self.accesses.aliases.no_alias(load, write)
            })
        };
        self.context.function.body[id].opcode == Opcode::Load
            && all.iter().find(|access| access.id == id).is_some_and(is_unchanged)
    }

    /// A loop's only exit, if every iteration passes its test exactly once.
    pub fn exit_of(&self, id: LoopId) -> Option<Edge> {
        let flow = self.context.function.flow;
        let exits = flow.loops().exiting_edges(id).into_iter();
        let exit = exits.filter(|&edge| self.context.is_live(edge)).exactly_one().ok()?;
        let is_passed = |&latch: &_| flow.dominators.dominates(exit.from, latch);
        let is_regular = flow.loops().innermost(exit.from) == Some(id)
            && flow.loops().latches(id).iter().all(is_passed);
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
        let leader = value.as_instruction().and_then(|id| self.leaders.get(&id));
        leader.map_or(value, |&leader| leader.into())
    }

    fn is_fixed_in(&self, within: LoopId, value: Value) -> bool {
        let function = self.context.function;
        match value {
            Value::Instruction(id) => {
                self.leaders.contains_key(&id)
                    || !function.flow.loops().contains(within, function.body[id].block)
            }
            Value::Constant(id) => function.body.constants[id].kind != ConstantKind::Undef,
            _ => value.is_local(),
        }
    }

    fn max_trips(&self, id: LoopId) -> Option<i128> {
        self.context.get::<LoopVerdicts>().of(id).max_trips.as_ref()?.try_into().ok()
    }
}

/// Whether equal operands always give an equal result.
pub fn is_pure(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode;
    opcode.is_binary()
        || opcode.is_cast()
        || matches!(opcode, Opcode::GetElementPtr | Opcode::ICmp | Opcode::Select)
}
