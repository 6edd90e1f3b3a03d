//! Whether a loop can be rewritten, and what its induction variables are.

use dashu_int::IBig;
use itertools::Itertools;

use crate::attributor::{Context, LoopVerdicts};
use crate::evolution::{ExitTest, Recurrence, Recurrences, Sum};
use crate::flow::LoopId;
use crate::ir::{BlockId, Constant, Detail, InstId, IntPredicate, Opcode, Type, Value};
use crate::loops::{Termination, exit_test_by_flags};
use crate::rewrite::sizes;

pub struct Plan {
    pub id: LoopId,
    pub header: BlockId,
    pub entering: BlockId,
    pub test: ExitTest,
    pub variables: Vec<Variable>,
}

pub struct Variable {
    pub phi: InstId,
    /// Which entry of the phi it starts with.
    pub start: usize,
    pub step: Sum,
    /// What a pointer's step counts.
    pub element: Type,
}

impl Plan {
    pub fn new(context: &Context<'_>, id: LoopId) -> Result<Plan, &'static str> {
        let function = context.function;
        let (body, header) = (function.written, function.flow.loops().header(id));
        let test = exit_test(context, id)
            .ok_or("how often this loop runs cannot be computed before it")?;
        let entering =
            only_entry(context, id).ok_or("this loop is not entered by one plain branch")?;
        if body.instructions_of(header).any(|(_, first)| first.opcode.is_exception_pad()) {
            return Err("this loop's header is an exception pad");
        }
        if sizes::rest_on_default(
            function.module,
            function.body,
            [function.body[test.branch].operand(0)],
        ) {
            return Err(
                "how often this loop runs depends on sizes, and the file has no `target datalayout`",
            );
        }
        let mut plan = Plan { id, header, entering, test, variables: Vec::new() };
        plan.variables =
            body.phis(header).filter_map(|(phi, _)| plan.variable(context, phi)).collect();

        let is_canonical = |Variable { phi, start, step, .. }: &Variable| {
            body.constant(body[*phi].operand(*start)).and_then(Constant::as_u64) == Some(0)
                && step.as_number() == Some(IBig::ONE)
        };
        let test = &plan.test;
        // With `ne`, the start is the distance from the bound already.
        let bound = (test.predicate != IntPredicate::Ne).then_some(&test.bound);
        let mut inputs = test.start.terms.keys().chain(bound);
        match &*plan.variables {
            [] => Err("this loop keeps its counter in memory; run `mem2reg` first"),
            [only] if is_canonical(only) => Err("this loop is canonical already"),
            _ if !inputs.all(|&value| plan.is_at_hand(context, value)) => {
                Err("this loop's bounds are kept in memory; run `mem2reg` first")
            }
            _ => Ok(plan),
        }
    }

    /// A step or bound may be a variable that only the analyses see as a value, or sit in dead code.
    fn is_at_hand(&self, context: &Context<'_>, value: Value) -> bool {
        let (function, body) = (context.function, context.function.written);
        match value {
            Value::Instruction(id) => {
                function.variable_of(id).is_none()
                    && function.flow.dominators.dominates(body[id].block, self.entering)
            }
            Value::Constant(id) => body.constants.is_valid(id),
            other => other.is_local(),
        }
    }

    fn variable(&self, context: &Context<'_>, phi: InstId) -> Option<Variable> {
        let (function, body) = (context.function, context.function.written);
        let recurrences = Recurrences::new(function, context);
        let width = recurrences.width_of(body[phi].ty)?;
        let Recurrence { step, .. } = recurrences.of_sum(&Sum::of(width, phi.into()), self.id)?;
        let start = body[phi].incoming().position(|(_, from)| from == self.entering)?;
        let (step, element) =
            match sizes::rest_on_default(function.module, function.body, [phi.into()]) {
                true => self.step_in_elements(context, phi, width)?,
                false => (step, Type::I8),
            };
        // A pointer that is computed from an integer could lose its provenance.
        let is_offset = |&value: &Value| {
            self.is_at_hand(context, value) && function.body.type_of(value).is_integer()
        };
        step.terms.keys().all(is_offset).then_some(Variable { phi, start, step, element })
    }

    /// For a pointer that moves by a constant number of elements, that number and their type.
    fn step_in_elements(
        &self,
        context: &Context<'_>,
        phi: InstId,
        width: u32,
    ) -> Option<(Sum, Type)> {
        let body = context.function.written;
        let from_latches = body[phi].incoming().filter(|(_, from)| *from != self.entering);
        let next = body.definition(from_latches.map(|(value, _)| value).all_equal_value().ok()?)?;
        let (Detail::GetElementPtr { element }, [base, index]) = (&next.detail, &*next.operands)
        else {
            return None;
        };
        if base.value != phi.into() {
            return None;
        }
        Some((Sum::number(width, body.constant(index.value)?.as_signed()?), *element))
    }
}

fn only_entry(context: &Context<'_>, id: LoopId) -> Option<BlockId> {
    let (flow, body) = (context.function.flow, context.function.written);
    let sources = flow.cfg.predecessors(flow.loops().header(id)).iter();
    let entering =
        *sources.filter(|&&from| !flow.loops().contains(id, from)).dedup().exactly_one().ok()?;
    matches!(body.terminator(entering)?.opcode, Opcode::Br | Opcode::Switch).then_some(entering)
}

fn exit_test(context: &Context<'_>, id: LoopId) -> Option<ExitTest> {
    let verdict = context.get::<LoopVerdicts>().of(id);
    if verdict.termination != Termination::NeverEndless {
        return None;
    }
    verdict.exit_test.clone().or_else(|| exit_test_by_flags(context.function, context, id))
}
