//! `canonicalize-loop`: rewrites a countable loop on one induction variable that runs from 0 by 1.
//!
//! ```text
//! loop:                                    loop:
//!   %i = phi i32 [ 9, %entry ], [ …          %iv = phi i32 [ 0, %entry ], [ %iv.next, %loop ]
//!   %more = icmp sgt i32 %i, 0       ->      %iv.next = add i32 %iv, 1
//!   br i1 %more, …                           %i = sub i32 9, %iv
//!                                            %iv.more = icmp ne i32 %iv, 9
//!                                            br i1 %iv.more, …
//! ```
//!
//! The old variables are computed from the new one, without flags, so they are never more poisonous
//! than they were. The number of rounds is computed before the loop.

use dashu_int::IBig;
use dashu_int::ops::Abs;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::edits::ItemEdits;
use super::{Edits, Offer, Refusal, Request};
use crate::attributor::{Context, LoopVerdicts};
use crate::flow::LoopId;
use crate::ir::{BlockId, Constant, InstId, IntPredicate, Opcode, Type, Value, signed};
use crate::loops::{ExitTest, Recurrence, Recurrences, Sum};
use crate::source::{Name, Span};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some(((_, span), context)) = request.place().zip(request.functions().next()) else {
        return Vec::new();
    };
    let is_on_header = |&id: &LoopId| {
        context.function.written[context.function.flow.loops().header(id)].span.touches(span.start)
    };
    let found =
        loop_at(&context, span).filter(is_on_header).filter(|&id| Plan::new(&context, id).is_ok());
    found.map(|_| Offer::new("Canonicalize this loop", request.scope)).into_iter().collect()
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let mut edits = Edits::default();
    for context in request.functions() {
        request.cancel.check()?;
        let plans = match request.place() {
            Some((_, span)) => loop_at(&context, span)
                .map(|id| Plan::new(&context, id))
                .transpose()
                .map_err(|why| Refusal::Because(why.into()))?
                .into_iter()
                .collect(),
            None => context
                .function
                .flow
                .loops()
                .iter()
                .filter_map(|id| Plan::new(&context, id).ok())
                .collect_vec(),
        };
        if !plans.is_empty() {
            write(&context, &plans, &mut edits.of(request.module(), context.function.item));
        }
    }
    Ok(edits)
}

/// The innermost loop at a place.
pub fn loop_at(context: &Context<'_>, place: Span) -> Option<LoopId> {
    let (block, _) = context
        .function
        .written
        .blocks
        .iter()
        .find(|(_, block)| place.start <= block.span.end && block.span.start <= place.end)?;
    context.function.flow.loops().innermost(block)
}

struct Plan<'a> {
    id: LoopId,
    header: BlockId,
    entering: BlockId,
    test: &'a ExitTest,
    /// Each induction variable, with its start and its step.
    variables: Vec<(InstId, Value, Sum)>,
}

impl<'a> Plan<'a> {
    fn new(context: &Context<'a>, id: LoopId) -> Result<Plan<'a>, &'static str> {
        let function = context.function;
        let (body, forest) = (function.written, function.flow.loops());
        let header = forest.header(id);
        let test = context
            .get::<LoopVerdicts>()
            .of(id)
            .exit_test
            .as_ref()
            .ok_or("how often this loop runs cannot be computed before it")?;
        let from_outside = function
            .flow
            .cfg
            .predecessors(header)
            .iter()
            .filter(|&&from| !forest.contains(id, from));
        let is_plain = |&&from: &&BlockId| {
            body.terminator(from)
                .is_some_and(|last| matches!(last.opcode, Opcode::Br | Opcode::Switch))
        };
        let entering = *from_outside
            .dedup()
            .exactly_one()
            .ok()
            .filter(is_plain)
            .ok_or("this loop is not entered by one plain branch")?;
        if body.instructions_of(header).any(|(_, first)| first.opcode.is_exception_pad()) {
            return Err("this loop's header is an exception pad");
        }

        let recurrences = Recurrences::new(function, context);
        // A step or bound may be a variable that only the analyses see as a value, or sit in dead code.
        let is_at_hand = |value: &Value| match *value {
            Value::Instruction(id) => {
                function.variable_of(id).is_none()
                    && function.flow.dominators.dominates(body[id].block, entering)
            }
            Value::Constant(id) => body.constants.is_valid(id),
            other => other.is_local(),
        };
        let variable = |(phi, _): (InstId, _)| {
            let Recurrence { step, .. } = recurrences
                .of_sum(&Sum::of(recurrences.width_of(body[phi].ty)?, phi.into()), id)?;
            let (start, _) = body[phi].incoming().find(|(_, from)| *from == entering)?;
            // A pointer that is computed from an integer could lose its provenance.
            let is_offset = step
                .terms
                .keys()
                .all(|value| is_at_hand(value) && function.body.type_of(*value).is_integer());
            is_offset.then_some((phi, start, step))
        };
        let variables = body.phis(header).filter_map(variable).collect_vec();
        let starts_at_zero = |start| body.constant(start).and_then(Constant::as_u64) == Some(0);
        match &*variables {
            [] => Err("this loop keeps its counter in memory; run `mem2reg` first"),
            [(_, start, step)] if starts_at_zero(*start) && step.as_number() == Some(IBig::ONE) => {
                Err("this loop is canonical already")
            }
            _ if !test.start.terms.keys().chain([&test.bound]).all(|value| {
                is_at_hand(value) || test.predicate == IntPredicate::Ne && *value == test.bound
            }) =>
            {
                Err("this loop's bounds are kept in memory; run `mem2reg` first")
            }
            _ => Ok(Plan { id, header, entering, test, variables }),
        }
    }
}

/// Writes new instructions, with names that the function does not have.
struct Writer<'a> {
    context: &'a Context<'a>,
    taken: FxHashSet<Name>,
    /// Numbers must stay in order, so a numbered variable that moves gets a name.
    renamed: Vec<(InstId, String)>,
    lines: Vec<String>,
}

impl Writer<'_> {
    fn fresh(&mut self, stem: &str) -> String {
        let mut candidates = (0..).map(|count| {
            Name::new(&if count == 0 { stem.to_owned() } else { format!("{stem}{count}") })
        });
        format!("%{}", candidates.find(|name| self.taken.insert(*name)).unwrap_or(Name::new(stem)))
    }

    fn emit(&mut self, stem: &str, operation: String) -> String {
        let name = self.fresh(stem);
        self.lines.push(format!("{name} = {operation}"));
        name
    }

    fn spell(&self, value: Value) -> String {
        let renamed = self.renamed.iter().find(|(id, _)| value == (*id).into());
        renamed.map_or_else(|| self.context.function.written.spell(value), |(_, name)| name.clone())
    }

    /// A value as an integer of `width` bits.
    fn integer(&mut self, spelling: String, ty: Type, width: u32) -> String {
        let cast = match ty.integer_bits() {
            Some(bits) if bits == width => return spelling,
            Some(bits) if bits < width => "zext",
            Some(_) => "trunc",
            None => "ptrtoint",
        };
        self.emit("iv.cast", format!("{cast} {ty} {spelling} to i{width}"))
    }

    fn sum(&mut self, sum: &Sum) -> String {
        let width = sum.width;
        let mut total = Some(signed(&sum.constant, width))
            .filter(|constant| !constant.is_zero())
            .map(|constant| constant.to_string());
        for (&value, factor) in
            sum.terms.iter().sorted_by_key(|(_, factor)| signed(factor, width) < IBig::ZERO)
        {
            let term = self.integer(
                self.spell(value),
                self.context.function.written.type_of(value),
                width,
            );
            total = Some(self.add_multiple(total, &signed(factor, width), term, width));
        }
        total.unwrap_or("0".to_owned())
    }

    /// `total + factor * term`.
    fn add_multiple(
        &mut self,
        total: Option<String>,
        factor: &IBig,
        term: String,
        width: u32,
    ) -> String {
        let size = factor.clone().abs();
        let product = if size.is_one() {
            term
        } else {
            self.emit("iv.scaled", format!("mul i{width} {term}, {size}"))
        };
        match (total, *factor < IBig::ZERO) {
            (None, false) => product,
            (Some(total), false) => self.emit("iv.sum", format!("add i{width} {total}, {product}")),
            (total, true) => self.emit(
                "iv.sum",
                format!("sub i{width} {}, {product}", total.as_deref().unwrap_or("0")),
            ),
        }
    }

    /// How many times the exit test passes.
    fn rounds(&mut self, test: &ExitTest) -> String {
        use IntPredicate::*;
        let (width, size, rises) =
            (test.start.width, test.step.clone().abs(), test.step > IBig::ZERO);
        let divided = |this: &mut Self, distance: String| {
            if size.is_one() {
                distance
            } else {
                this.emit("iv.steps", format!("udiv i{width} {distance}, {size}"))
            }
        };
        if test.predicate == Ne {
            let distance = self.sum(&test.start.times(&IBig::from(if rises { -1 } else { 1 })));
            return divided(self, distance);
        }
        let start = self.sum(&test.start);
        let bound = self.integer(
            self.spell(test.bound),
            self.context.function.written.type_of(test.bound),
            width,
        );
        let (high, low) = if rises { (&bound, &start) } else { (&start, &bound) };
        let mut rounds = match &**low {
            "0" => high.clone(),
            _ => self.emit("iv.distance", format!("sub i{width} {high}, {low}")),
        };
        let is_strict = matches!(test.predicate, Ult | Slt | Ugt | Sgt);
        if !(is_strict && size.is_one()) {
            let last = if is_strict {
                self.emit("iv.last", format!("sub i{width} {rounds}, 1"))
            } else {
                rounds
            };
            let steps = divided(self, last);
            rounds = self.emit("iv.passes", format!("add i{width} {steps}, 1"));
        }
        let enters =
            self.emit("iv.any", format!("icmp {} i{width} {start}, {bound}", test.predicate));
        self.emit("iv.rounds", format!("select i1 {enters}, i{width} {rounds}, i{width} 0"))
    }

    /// Defines an old induction variable from the new one.
    fn derive(&mut self, phi: InstId, start: Value, step: &Sum, counter: &str, counter_type: Type) {
        let (ty, width, start) =
            (self.context.function.written[phi].ty, step.width, self.spell(start));
        let count = self.integer(counter.to_owned(), counter_type, width);
        let (opcode, offset) = match step.as_number() {
            Some(step) if step == IBig::NEG_ONE && ty.is_integer() => ("sub", count),
            Some(step) if step.is_one() => ("add", count),
            _ => {
                let step = self.sum(step);
                ("add", self.emit("iv.scaled", format!("mul i{width} {count}, {step}")))
            }
        };
        let operation = if ty.is_pointer() {
            format!("getelementptr i8, {ty} {start}, i{width} {offset}")
        } else {
            format!("{opcode} {ty} {start}, {offset}")
        };
        self.lines.push(format!("{} = {operation}", self.spell(phi.into())));
    }

    fn insert_before(&mut self, place: Span, edits: &mut ItemEdits<'_>) {
        let indent = edits.indent_at(place.start).unwrap_or("  ").to_owned();
        edits.insert(
            place.start,
            self.lines.drain(..).map(|line| format!("{line}\n{indent}")).join(""),
        );
    }
}

fn write(context: &Context<'_>, plans: &[Plan<'_>], edits: &mut ItemEdits<'_>) {
    let body = context.function.written;
    let values = body
        .arguments
        .values()
        .map(|argument| argument.name)
        .chain(body.instructions.values().filter_map(|result| result.name));
    let taken = values.chain(body.blocks.values().map(|block| block.name)).collect();
    let mut writer = Writer { context, taken, renamed: Vec::new(), lines: Vec::new() };
    let phis = || plans.iter().flat_map(|plan| &plan.variables).map(|(phi, ..)| *phi);
    for phi in phis().filter(|&phi| matches!(body[phi].name, Some(Name::Number(_)))) {
        let name = writer.fresh("iv.old");
        writer.renamed.push((phi, name));
    }
    plans.iter().for_each(|plan| write_loop(&mut writer, plan, edits));

    let deleted = unneeded(context, plans, &phis().collect());
    deleted.iter().sorted().for_each(|&id| edits.delete_lines(body[id].span));
    let conditions: FxHashSet<InstId> = plans.iter().map(|plan| plan.test.branch).collect();
    let kept = body.instructions.iter().filter(|(id, _)| !conditions.contains(id));
    for operand in kept.flat_map(|(_, user)| &user.operands).chain(body.metadata_uses()) {
        if writer.renamed.iter().any(|(phi, _)| operand.value == (*phi).into()) {
            edits.replace(operand.span, writer.spell(operand.value));
        }
    }
    edits.pin_numbers(body, |value| value.as_instruction().is_none_or(|id| !deleted.contains(&id)));
}

fn write_loop(writer: &mut Writer<'_>, plan: &Plan<'_>, edits: &mut ItemEdits<'_>) {
    let function = writer.context.function;
    let (body, forest) = (function.written, function.flow.loops());
    let ty = Type::integer(plan.test.start.width);
    let rounds = writer.rounds(plan.test);
    if let Some(entry) = body.terminator(plan.entering) {
        writer.insert_before(entry.span, edits);
    }

    let (counter, next) = (writer.fresh("iv"), writer.fresh("iv.next"));
    let edge = |&from: &BlockId| {
        format!("[ {}, %{} ]", if from == plan.entering { "0" } else { &next }, body[from].name)
    };
    writer.lines.push(format!(
        "{counter} = phi {ty} {}",
        function.flow.cfg.predecessors(plan.header).iter().map(edge).join(", ")
    ));
    writer.lines.push(format!("{next} = add {ty} {counter}, 1"));
    for (phi, start, step) in &plan.variables {
        writer.derive(*phi, *start, step, &counter, ty);
    }
    if let Some((_, last)) = body.phis(plan.header).last() {
        edits.insert_lines_after(last.span, writer.lines.drain(..));
    }

    let branch = &body[plan.test.branch];
    let predicate = if forest.contains(plan.id, branch.labels[0].block) { "ne" } else { "eq" };
    let condition = writer.emit("iv.test", format!("icmp {predicate} {ty} {counter}, {rounds}"));
    writer.insert_before(branch.span, edits);
    edits.replace(branch.operands[0].span, condition);
}

/// The old phis, and the increments and comparisons that only they and the old exit tests used.
fn unneeded(
    context: &Context<'_>,
    plans: &[Plan<'_>],
    phis: &FxHashSet<InstId>,
) -> FxHashSet<InstId> {
    let (body, forest) = (context.function.written, context.function.flow.loops());
    let mut uses = vec![0u32; body.instructions.len()];
    let index = |value: Value| value.as_instruction().map(|id| id.as_u32() as usize);
    let operands = body
        .instructions
        .values()
        .flat_map(|user| &user.operands)
        .chain(body.metadata_uses())
        .map(|operand| operand.value);
    let new_operands = plans.iter().flat_map(|plan| {
        let of_variables =
            plan.variables.iter().flat_map(|(_, start, step)| step.terms.keys().chain([start]));
        of_variables
            .chain(plan.test.start.terms.keys())
            .chain((plan.test.predicate != IntPredicate::Ne).then_some(&plan.test.bound))
            .copied()
    });
    operands
        .chain(new_operands)
        .filter_map(index)
        .filter(|used| *used < body.instructions.len())
        .for_each(|used| uses[used] += 1);

    let mut deleted = phis.clone();
    let mut released: Vec<InstId> =
        phis.iter().copied().chain(plans.iter().map(|plan| plan.test.branch)).collect();
    while let Some(user) = released.pop() {
        for id in body[user].operands.iter().filter_map(|operand| operand.value.as_instruction()) {
            uses[id.as_u32() as usize] -= 1;
            let is_arithmetic = body[id].opcode.is_binary()
                || matches!(body[id].opcode, Opcode::ICmp | Opcode::GetElementPtr);
            if uses[id.as_u32() as usize] == 0
                && is_arithmetic
                && forest.innermost(body[id].block).is_some()
                && deleted.insert(id)
            {
                released.push(id);
            }
        }
    }
    deleted
}
