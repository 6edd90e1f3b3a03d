//! The values that a loop computes again and again with the same result, as unoptimised code does.
//! Each stands for its *leader*: the first equal one that dominates it.

use rustc_hash::FxHashMap;

use crate::flow::{LoopId, SsaFunction};
use crate::ir::{ConstantKind, InstId, Instruction, Opcode, Value};

pub struct Leaders<'a> {
    function: SsaFunction<'a>,
    id: LoopId,
    by_instruction: FxHashMap<InstId, InstId>,
}

impl<'a> Leaders<'a> {
    /// Each of the loop's `instructions` comes after those that dominate it. `is_repeatable` says
    /// whether one that is not pure gives the same result for the same operands in this loop.
    pub fn new(
        function: SsaFunction<'a>,
        id: LoopId,
        instructions: &[InstId],
        is_repeatable: impl Fn(InstId, &Leaders<'a>) -> bool,
    ) -> Leaders<'a> {
        let (body, tree) = (function.body, &function.flow.dominators);
        let mut leaders = Leaders { function, id, by_instruction: FxHashMap::default() };
        let mut by_operands = FxHashMap::<Vec<Value>, Vec<InstId>>::default();
        for &inner in instructions {
            let instruction = &body[inner];
            let operands = || instruction.operands.iter().map(|operand| operand.value);
            if !operands().all(|value| leaders.is_invariant(value))
                || !is_pure(instruction) && !is_repeatable(inner, &leaders)
            {
                continue;
            }
            let is_same = |&other: &InstId| {
                let shape = |of: &'a Instruction| (of.opcode, of.flags, of.ty, &of.detail);
                shape(&body[other]) == shape(instruction)
                    && tree.dominates(body[other].block, instruction.block)
            };
            let key = operands().map(|value| leaders.of(value)).collect();
            let candidates = by_operands.entry(key).or_default();
            let leader = candidates.iter().copied().find(is_same).unwrap_or(inner);
            if leader == inner {
                candidates.push(inner);
            }
            leaders.by_instruction.insert(inner, leader);
        }
        leaders
    }

    /// Any other value is its own leader.
    pub fn of(&self, value: Value) -> Value {
        let leader = value.as_instruction().and_then(|id| self.by_instruction.get(&id));
        leader.map_or(value, |&leader| leader.into())
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.is_fixed_in(self.id, value)
    }

    /// Whether a value stays the same while the loop runs, or while one inside it does.
    pub fn is_fixed_in(&self, within: LoopId, value: Value) -> bool {
        let function = self.function;
        match value {
            Value::Instruction(id) => {
                self.by_instruction.contains_key(&id)
                    || !function.flow.loops().contains(within, function.body[id].block)
            }
            Value::Constant(id) => function.body.constants[id].kind != ConstantKind::Undef,
            _ => value.is_local(),
        }
    }
}

/// Whether equal operands always give an equal result.
pub fn is_pure(instruction: &Instruction) -> bool {
    use Opcode::*;
    let opcode = instruction.opcode;
    opcode.is_binary()
        || opcode.is_cast()
        || matches!(opcode, GetElementPtr | ICmp | Select | ExtractValue)
}
