//! `AAIsDead`: what never runs, and what runs to no purpose.
//!
//! The exploration has found the dead functions, blocks and edges. This adds the instructions that
//! have no effect and that nothing with an effect needs, by marking back from those that have one.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::context::{Context, Direction};
use super::exploration::Exploration;
use super::function_property::Holds;
use super::memory::Memory;
use super::no_unwind::NoUnwind;
use super::solver::{AbstractAttribute, Kind};
use super::will_return::WillReturn;
use crate::flow::Edge;
use crate::ir::{Attr, BlockId, Flags, InstId, ModRef, Opcode, Type};
use crate::source::Span;

pub struct IsDead {
    /// The instructions that can run but are not needed, in text order.
    pub unused: Vec<InstId>,
}

/// A piece of text that is dead for one reason.
pub struct DeadCode {
    pub span: Span,
    pub reason: DeadReason,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DeadReason {
    NeverCalled,
    /// With the live instruction that keeps control away, unless no path leads here at all.
    NeverRuns(Option<InstId>),
    /// This many instructions from the first have no effect, and nothing needs them.
    Unused {
        first: InstId,
        count: usize,
    },
}

impl AbstractAttribute for IsDead {
    const PASSES: &'static [Direction] = &[Direction::Apart];
    const READS: &'static [Kind] =
        &[Kind::of::<Memory>(), Kind::of::<Holds<NoUnwind>>(), Kind::of::<Holds<WillReturn>>()];

    fn update(context: &Context<'_>) -> Self {
        IsDead { unused: context.unused_instructions(|_| false, |_| false) }
    }
}

impl Context<'_> {
    pub fn dead_code(&self) -> Vec<DeadCode> {
        if self.get::<Exploration>().is_dead {
            return vec![DeadCode {
                span: self.function.header.span,
                reason: DeadReason::NeverCalled,
            }];
        }
        let body = self.function.written;
        let is_next = |a: &InstId, b: &InstId| {
            a.as_u32() + 1 == b.as_u32() && body[*a].block == body[*b].block
        };
        let mut dead = self.never_run();
        for run in self.get::<IsDead>().unused.chunk_by(is_next) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let reason = DeadReason::Unused { first, count: run.len() };
            dead.push(DeadCode { span: body[first].span.cover(body[last].span), reason });
        }
        dead
    }

    /// For each dead block that the graph leads to, the live instruction that keeps control from it.
    pub fn causes_of_dead_blocks(&self) -> SecondaryMap<BlockId, Option<InstId>> {
        let (function, exploration) = (self.function, self.get::<Exploration>());
        let cfg = &function.flow.cfg;
        let mut causes = SecondaryMap::new();
        for &block in cfg.reverse_postorder() {
            if exploration.is_block_live(block) {
                continue;
            }
            let cause = |&from: &BlockId| match exploration.is_block_live(from) {
                true => exploration.stop_in(from).or(function.body.last(from)),
                false => causes[from],
            };
            causes[block] = cfg.predecessors(block).iter().find_map(cause);
        }
        causes
    }

    /// Each stretch of text that never runs. A lone `unreachable` is as it should be.
    fn never_run(&self) -> Vec<DeadCode> {
        struct Stretch {
            span: Span,
            cause: Option<InstId>,
            has_code: bool,
        }
        let (body, exploration) = (self.function.written, self.get::<Exploration>());
        let causes = self.causes_of_dead_blocks();
        let mut stretches: Vec<Stretch> = Vec::new();
        let mut follows_dead_code = false;
        for (id, block) in body.blocks.iter() {
            let all = &block.instructions[..];
            let (dead, cause) = match exploration.stop_in(id) {
                Some(stop) => (&all[all.partition_point(|&other| other <= stop)..], Some(stop)),
                None if exploration.is_block_live(id) => (&[][..], None),
                None => (all, causes[id]),
            };
            if let Some(&first) = dead.first() {
                let is_whole = dead.len() == all.len();
                let span = if is_whole {
                    block.span
                } else {
                    body[first].span.cover(Span::empty_at(block.span.end))
                };
                let has_code = dead.iter().any(|&id| body[id].opcode != Opcode::Unreachable);
                match stretches.last_mut() {
                    Some(last) if follows_dead_code && is_whole => {
                        last.span = last.span.cover(span);
                        last.has_code |= has_code;
                    }
                    _ => stretches.push(Stretch { span, cause, has_code }),
                }
            }
            follows_dead_code = !dead.is_empty();
        }
        let with_code = stretches.into_iter().filter(|stretch| stretch.has_code);
        with_code
            .map(|it| DeadCode { span: it.span, reason: DeadReason::NeverRuns(it.cause) })
            .collect()
    }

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
