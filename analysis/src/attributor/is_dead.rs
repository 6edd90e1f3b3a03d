//! `AAIsDead`: what never runs, and what runs to no purpose.
//!
//! The exploration has found the dead functions, blocks and edges. This adds the instructions that
//! have no effect and that nothing with an effect needs, by marking back from those that have one,
//! and it says why each piece is dead.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{
    AbstractAttribute, Context, Explanation, Exploration, Findings, NoUnwind, Position, Status,
    WillReturn,
};
use crate::diagnostic::{Code, Finding, Place};
use crate::flow::Edge;
use crate::ir::{Attr, BlockId, Flags, InstId, ModRef, Opcode, Type, Value};
use crate::source::Span;

const NAME: &str = "AAIsDead";

pub struct IsDead {
    /// The instructions that can run but are not needed, in text order.
    unused: Vec<InstId>,
}

impl AbstractAttribute for IsDead {
    fn update(context: &Context<'_>) -> Self {
        IsDead { unused: context.unused_instructions(|_| false, |_| false) }
    }

    fn explain(&self, context: &Context<'_>, position: Position, rows: &mut Vec<Explanation>) {
        let known = |text: &str| Explanation::new(NAME, Status::Known, text);
        let body = context.function.written;
        rows.extend(match position {
            Position::Function => self.explain_function(context),
            Position::Block(block) => explain_block(context, block, "never runs: "),
            Position::Instruction(id)
            | Position::Value { value: Value::Instruction(id), user: None } => {
                let stop =
                    context.get::<Exploration>().stop_in(body[id].block).filter(|stop| *stop < id);
                match stop {
                    Some(stop) => Some(because(context, known("never runs: "), Some(stop))),
                    None if self.unused.binary_search(&id).is_ok() => {
                        Some(known("it has no effect, and nothing needs its result"))
                    }
                    None => explain_block(context, body[id].block, "never runs: "),
                }
            }
            Position::Value { value: value @ Value::Argument(_), user: None } => {
                let is_needed = |user: &InstId| {
                    context.get::<Exploration>().can_run(context.function, *user)
                        && self.unused.binary_search(user).is_err()
                };
                (!context.function.users(value).iter().any(is_needed))
                    .then(|| known("no live code uses this argument"))
            }
            Position::Value { .. } => None,
        });
    }

    fn diagnose(&self, context: &Context<'_>, findings: &mut Findings) {
        let function = context.function;
        if context.get::<Exploration>().is_dead {
            let message = format!(
                "`@{}` is never called: it has local linkage, and no live code uses it",
                context.name()
            );
            return findings.always.push(Finding::new(
                Code::DeadCode,
                function.header.span,
                message,
            ));
        }
        findings.always.extend(never_run(context));
        let body = function.written;
        let is_next = |a: &InstId, b: &InstId| {
            a.as_u32() + 1 == b.as_u32() && body[*a].block == body[*b].block
        };
        for run in self.unused.chunk_by(is_next) {
            let message = match run {
                [only] if body[*only].name.is_some() => format!(
                    "`{}` is never needed, and computing it has no effect",
                    body.spell((*only).into())
                ),
                [_] => "this call has no effect".to_owned(),
                _ => format!(
                    "these {} instructions have no effect, and nothing needs their results",
                    run.len()
                ),
            };
            findings.outside_tests.push(Finding::new(
                Code::DeadCode,
                body[run[0]].span.cover(body[run[run.len() - 1]].span),
                message,
            ));
        }
    }
}

impl IsDead {
    fn explain_function(&self, context: &Context<'_>) -> Option<Explanation> {
        let (function, exploration) = (context.function, context.get::<Exploration>());
        if exploration.is_dead {
            return Some(Explanation::new(
                NAME,
                Status::Known,
                "never called: it has local linkage, and no live code uses it",
            ));
        }
        let dead: Vec<BlockId> = function
            .body
            .blocks
            .keys()
            .filter(|&block| !exploration.is_block_live(block))
            .collect();
        let mut row = match dead.first() {
            Some(&first) => explain_block(
                context,
                first,
                &format!("{} of {} blocks dead: ", dead.len(), function.body.blocks.len()),
            )?,
            None => Explanation::new(NAME, Status::NotProven, "every block can be reached"),
        };
        if !self.unused.is_empty() {
            let count = self.unused.len();
            row = row
                .then(format!("; {count} unused instruction{}", if count == 1 { "" } else { "s" }));
            row.status = Status::Known;
        }
        let is_ignored = |(caller, calls): (Context<'_>, Vec<InstId>)| {
            calls.iter().all(|&call| caller.function.users(call.into()).is_empty())
        };
        if function.header.result != Type::VOID
            && context.is_closed()
            && context.call_sites().all(is_ignored)
        {
            row = row.then("; no caller uses its result");
            row.status = Status::Known;
        }
        Some(row)
    }
}

fn explain_block(context: &Context<'_>, block: BlockId, lead: &str) -> Option<Explanation> {
    let is_dead = !context.get::<Exploration>().is_block_live(block);
    is_dead.then(|| {
        because(context, Explanation::new(NAME, Status::Known, lead), causes(context)[block])
    })
}

fn because(context: &Context<'_>, row: Explanation, cause: Option<InstId>) -> Explanation {
    let row = row.then(describe(context, cause));
    cause
        .into_iter()
        .fold(row, |row, cause| row.at(context, context.function.body[cause].opcode_span))
}

/// For each dead block that the graph leads to, the live instruction that keeps control from it.
fn causes(context: &Context<'_>) -> SecondaryMap<BlockId, Option<InstId>> {
    let (function, exploration) = (context.function, context.get::<Exploration>());
    let cfg = &function.flow.cfg;
    let mut causes = SecondaryMap::new();
    for &block in cfg.reverse_postorder().iter().filter(|&&block| !exploration.is_block_live(block))
    {
        let cause = |&from: &BlockId| match exploration.is_block_live(from) {
            true => exploration.stop_in(from).or(function.body.last(from)),
            false => causes[from],
        };
        causes[block] = cfg.predecessors(block).iter().find_map(cause);
    }
    causes
}

fn describe(context: &Context<'_>, cause: Option<InstId>) -> String {
    let function = context.function;
    let Some(cause) = cause else { return "no path leads here from the entry".to_owned() };
    let instruction = &function.body[cause];
    let Some(site) = function.call_site(instruction) else { return context.decision(cause) };
    let callee = function
        .body
        .callee(instruction)
        .map_or("the callee".to_owned(), |name| format!("`@{name}`"));
    match context.get::<Exploration>().explored.outcome_of(&site) {
        (false, false) if instruction.opcode == Opcode::Invoke => {
            format!("{callee} neither returns nor unwinds")
        }
        (false, _) => format!("{callee} does not return"),
        _ => format!("{callee} cannot unwind"),
    }
}

/// One finding for each stretch of text that never runs. A lone `unreachable` is as it should be.
fn never_run(context: &Context<'_>) -> Vec<Finding> {
    let (body, exploration) = (context.function.written, context.get::<Exploration>());
    let causes = causes(context);
    let mut stretches: Vec<(Span, Option<InstId>, bool)> = Vec::new();
    let mut follows_dead_code = false;
    for (id, block) in body.blocks.iter() {
        let (dead, cause) = match exploration.stop_in(id) {
            Some(stop) => (
                &block.instructions[block.instructions.partition_point(|&other| other <= stop)..],
                Some(stop),
            ),
            None if exploration.is_block_live(id) => (&[][..], None),
            None => (&block.instructions[..], causes[id]),
        };
        let is_whole = dead.len() == block.instructions.len();
        if let Some(&first) = dead.first() {
            let span = if is_whole {
                block.span
            } else {
                body[first].span.cover(Span::empty_at(block.span.end))
            };
            let has_code = dead.iter().any(|&id| body[id].opcode != Opcode::Unreachable);
            match stretches.last_mut().filter(|_| follows_dead_code && is_whole) {
                Some(last) => *last = (last.0.cover(span), last.1, last.2 || has_code),
                None => stretches.push((span, cause, has_code)),
            }
        }
        follows_dead_code = !dead.is_empty();
    }
    let finding = |(span, cause, _): (Span, Option<InstId>, bool)| {
        let mut finding = Finding::new(
            Code::DeadCode,
            span,
            format!("this never runs: {}", describe(context, cause)),
        );
        if let Some(cause) = cause {
            finding
                .relate(Place::Here(body[cause].opcode_span), "control cannot get there from here");
        }
        finding
    };
    stretches.into_iter().filter(|(.., has_code)| *has_code).map(finding).collect()
}

impl Context<'_> {
    /// Whether an instruction could be deleted if nothing used its result.
    pub fn is_effect_free(&self, id: InstId) -> bool {
        let instruction = &self.function.body[id];
        if instruction.opcode.is_terminator() || instruction.opcode.is_exception_pad() {
            return false;
        }
        let effects = self.function.effects(instruction);
        let Some(site) = effects.call_site() else { return !effects.may_write() };
        let is_marker = site.intrinsic.is_some() && instruction.ty == Type::VOID
            || instruction.ty == Type::TOKEN;
        let is_asm = self.function.body.constant(instruction.operand(0)).is_some()
            && site.callee.is_none()
            && site.intrinsic.is_none();
        !self.effects_of(site).access().contains(ModRef::WRITE)
            && self.call_has::<NoUnwind>(site)
            && self.call_has::<WillReturn>(site)
            && !is_marker
            && !is_asm
            && !instruction.flags.contains(Flags::MUSTTAIL)
            && !site.attributes().has(Attr::Convergent)
            && site.call.bundles.is_empty()
    }

    /// The written instructions that can run but that nothing needs, in text order.
    /// `is_folded` names the terminators that will no longer need their condition, and `is_kept`
    /// the instructions that stay whatever they do.
    pub fn unused_instructions(
        &self,
        is_folded: impl Fn(InstId) -> bool,
        is_kept: impl Fn(InstId) -> bool,
    ) -> Vec<InstId> {
        let (function, exploration) = (self.function, self.get::<Exploration>());
        let body = function.written;
        let runs = || body.instructions.keys().filter(|&id| exploration.can_run(function, id));
        // A value that only the debugger needs is kept: the user asked for that debug info.
        let for_debugger =
            body.metadata_uses().filter_map(|operand| operand.value.as_instruction());
        let mut pending: Vec<InstId> = runs()
            .filter(|&id| is_kept(id) || !self.is_effect_free(id))
            .chain(for_debugger)
            .collect();
        let mut needed = EntitySet::new();
        while let Some(id) = pending.pop() {
            if !needed.insert(id) || is_folded(id) {
                continue;
            }
            let user = &body[id];
            let counts = |index: usize| {
                user.opcode != Opcode::Phi
                    || exploration
                        .is_edge_live(Edge { from: user.labels[index].block, to: user.block })
            };
            let operands = user.operands.iter().enumerate().filter(|(index, _)| counts(*index));
            pending.extend(operands.filter_map(|(_, operand)| operand.value.as_instruction()));
        }
        runs().filter(|&id| !needed.contains(id)).collect()
    }
}
