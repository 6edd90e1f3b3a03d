//! A copy of a function in which the small callees of one loop are inlined, so that the analyses of
//! loops see what those do. It reads the callees' bodies, so nothing that is kept across edits may
//! rest on it.
//!
//! Every handle of the function means the same in the copy. No callee with a loop is inlined, so
//! the copy has the same loops too.

use std::collections::VecDeque;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::boundary::{Inputs, LoopLimits};
use super::context::{Context, Copied};
use super::exploration::Exploration;
use super::explorer::explore;
use crate::cancel::Cancel;
use crate::domains::Guards;
use crate::flow::{Flow, LoopId, Ssa, SsaFunction, substitute};
use crate::ir::{
    Attr, Block, BlockId, Body, Constant, ConstantId, Flags, InstId, Instruction, Label, Opcode,
    Operand, Value,
};
use crate::semantics::IntrinsicId;
use crate::source::Name;

/// In instructions: of one callee, and of all together.
const LARGEST_CALLEE: usize = 300;
const MOST_INLINED: usize = 2_000;

/// Each loop has the whole function copied, so this bounds instructions times loops.
const MOST_COPIED: usize = 200_000;

/// The metadata that means the same in any function. Alias scopes do not: each call has its own.
const KEPT_ATTACHMENTS: [&str; 4] = ["tbaa", "range", "nonnull", "noundef"];

pub struct Inlined {
    flow: Flow,
    ssa: Ssa,
    copied: Copied,
    /// For each instruction that was added, the function's own call that it is part of.
    calls: FxHashMap<InstId, InstId>,
}

impl Inlined {
    /// `None` if the loop has no call that can be inlined.
    pub fn new(context: &Context<'_>, id: LoopId) -> Option<Inlined> {
        let (function, forest) = (context.function, context.function.flow.loops());
        if function.body.instructions.len() * forest.iter().len() > MOST_COPIED
            || context.is_broken()
        {
            return None;
        }
        let inside = forest.blocks(id).iter().flat_map(|&block| &function.body[block].instructions);
        let can_inline = |&call: &InstId| inlinable(context, function.body, call).is_some();
        let mut pending: VecDeque<InstId> = inside.copied().filter(can_inline).collect();
        if pending.is_empty() {
            return None;
        }

        let own = context.get::<Exploration>();
        let known = &own.explored.inputs;
        let limits =
            LoopLimits { counters: known.limits.counters.clone(), ..LoopLimits::default() };
        let mut inputs = Inputs {
            arguments: known.arguments.clone(),
            callees: known.callees.clone(),
            limits: Arc::new(limits),
        };
        let mut inliner = Inliner::new(function.working_copy());
        while let Some(call) = pending.pop_front() {
            let Some(callee) = inlinable(context, &inliner.body, call) else { continue };
            if inliner.calls.len() > MOST_INLINED {
                break;
            }
            inputs.callees.extend(callee.get::<Exploration>().explored.inputs.callees.clone());
            pending.extend(inliner.inline(call, callee.function));
        }
        substitute(&mut inliner.body, &inliner.results);

        let (flow, ssa) = (Flow::new(&inliner.body), Ssa::of_copy(inliner.body));
        let headers =
            |flow: &Flow| flow.loops().iter().map(|it| flow.loops().header(it)).collect_vec();
        if headers(&flow) != headers(function.flow) {
            return None;
        }
        let copy = function.with_copy(&flow, &ssa);
        let guards = Arc::new(Guards::new(copy, &[]));
        let explored = Arc::new(explore(copy, guards, inputs, &Cancel::default()).ok()?);
        let exploration = Exploration { explored, ..own.clone() };
        let copied = Copied { exploration, locals: inliner.locals };
        Some(Inlined { flow, ssa, copied, calls: inliner.calls })
    }

    /// `original` is the context that it was made from.
    pub fn context<'a>(&'a self, original: &Context<'a>) -> Context<'a> {
        original.on_copy(original.function.with_copy(&self.flow, &self.ssa), &self.copied)
    }

    /// The function's own instruction that one of the copy is, or is part of.
    pub fn origin(&self, id: InstId) -> InstId {
        self.calls.get(&id).copied().unwrap_or(id)
    }
}

/// The callee of an instruction, if its body can take the call's place.
fn inlinable<'a>(context: &Context<'a>, body: &Body, call: InstId) -> Option<Context<'a>> {
    let (caller, call) = (context.function, &body[call]);
    let site = caller.module.call_site(body, call)?;
    let callee = context.of(site.callee?.global.name)?;
    let function = callee.function;
    let setting = |of: SsaFunction<'_>| {
        (of.attributes().may_have(Attr::NullPointerIsValid), of.attributes().denormal_environment())
    };
    let is_plain_call = call.opcode == Opcode::Call
        && site.call.bundles.is_empty()
        && !site.attributes().may_have(Attr::Convergent)
        && !(0..call.arguments().len())
            .any(|index| site.argument_attributes(index).passes_by_value());
    let is_simple_body = || {
        let forest = function.flow.loops();
        !function.header.variadic
            && function.body.instructions.len() <= LARGEST_CALLEE
            && forest.iter().len() == 0
            && forest.irreducible_cycles().is_empty()
            && function.is_sequential()
            && callee.live_instructions().any(|(_, it)| it.opcode == Opcode::Ret)
            && function.body.instructions.values().all(|it| can_be_copied(function.body, it))
    };
    let can_inline = is_plain_call
        && callee.is_exact()
        && !callee.is_recursive()
        && !callee.has_address_taken_blocks()
        && setting(function) == setting(caller)
        && is_simple_body();
    can_inline.then_some(callee)
}

fn can_be_copied(body: &Body, instruction: &Instruction) -> bool {
    let is_plain =
        |operand: &Operand| operand.value.is_local() || body.constant(operand.value).is_some();
    match instruction.opcode {
        Opcode::Alloca => instruction.block == BlockId::ENTRY && instruction.operands.is_empty(),
        Opcode::Invoke | Opcode::CallBr | Opcode::IndirectBr | Opcode::Resume => false,
        _ if instruction.flags.contains(Flags::MUSTTAIL) => false,
        _ => is_note(body, instruction) || instruction.operands.iter().all(is_plain),
    }
}

/// Whether an instruction only tells tools something, and is left out of the copy.
fn is_note(body: &Body, instruction: &Instruction) -> bool {
    let intrinsic = IntrinsicId::of(body, instruction);
    matches!(intrinsic, Some(IntrinsicId::DebugInfo | IntrinsicId::NoAliasScopeDecl))
}

struct Inliner {
    body: Body,
    constants: FxHashMap<Constant, ConstantId>,
    /// What each call stands for whose callee has one `ret`. Any other has become a phi.
    results: FxHashMap<InstId, Value>,
    calls: FxHashMap<InstId, InstId>,
    locals: Vec<InstId>,
}

impl Inliner {
    fn new(body: Body) -> Inliner {
        let constants = body.constants.iter().map(|(id, it)| (it.clone(), id)).collect();
        let (results, calls) = (FxHashMap::default(), FxHashMap::default());
        Inliner { body, constants, results, calls, locals: Vec::new() }
    }

    /// Returns the calls that came with the callee's body.
    fn inline(&mut self, call: InstId, callee: SsaFunction<'_>) -> Vec<InstId> {
        let site = self.body[call].clone();
        let origin = self.calls.get(&call).copied().unwrap_or(call);
        let after = self.split_at(call);
        let label = |block: BlockId| Label { block, span: site.opcode_span };
        let first_block = self.body.blocks.len();
        let moved = |block: BlockId| BlockId::new(first_block + block.index());
        let jump = Instruction {
            labels: [label(moved(BlockId::ENTRY))].into(),
            ..Instruction::new(Opcode::Br, site.block)
        };
        self.append(jump, &site, origin);
        for _ in callee.body.blocks.keys() {
            self.add_block(site.block);
        }

        let (mut copies, mut returns) = (FxHashMap::default(), Vec::new());
        let listed = callee.body.blocks.keys().flat_map(|block| callee.body.instructions_of(block));
        for (id, original) in listed.filter(|(_, it)| !is_note(callee.body, it)) {
            let mut attachments = original.attachments.to_vec();
            attachments.retain(|it| KEPT_ATTACHMENTS.contains(&it.kind.as_str()));
            let is_local = original.opcode == Opcode::Alloca;
            let copy = Instruction {
                name: original.name.map(inlined_name),
                block: if is_local { BlockId::ENTRY } else { moved(original.block) },
                labels: original.labels.iter().map(|it| label(moved(it.block))).collect(),
                attachments: attachments.into(),
                ..original.clone()
            };
            copies.insert(id, self.append(copy, &site, origin));
        }
        let added = copies.values().copied().sorted().collect_vec();
        for &id in &added {
            for index in 0..self.body[id].operands.len() {
                let value =
                    self.translate(self.body[id].operand(index), callee.body, &site, &copies);
                self.body.instructions[id].operands[index].value = value;
            }
            let copy = &mut self.body.instructions[id];
            if copy.opcode == Opcode::Ret {
                let returned = std::mem::take(&mut copy.operands);
                returns.extend(returned.first().map(|value| (*value, label(copy.block))));
                (copy.opcode, copy.labels) = (Opcode::Br, [label(after)].into());
            }
        }
        self.take_result(call, after, returns);
        added.into_iter().filter(|&id| self.body[id].opcode == Opcode::Call).collect()
    }

    /// A value of the callee as the copy has it.
    fn translate(
        &mut self,
        value: Value,
        callee: &Body,
        site: &Instruction,
        copies: &FxHashMap<InstId, InstId>,
    ) -> Value {
        match value {
            Value::Argument(id) => site.arguments()[id.index()].value,
            Value::Instruction(id) => copies.get(&id).map_or(Value::Unknown, |&copy| copy.into()),
            Value::Constant(id) => {
                let entry = self.constants.entry(callee.constants[id].clone());
                Value::Constant(
                    *entry.or_insert_with_key(|it| self.body.constants.push(it.clone())),
                )
            }
            Value::Block(_) | Value::Metadata(_) | Value::Unknown => Value::Unknown,
        }
    }

    fn take_result(&mut self, call: InstId, after: BlockId, returns: Vec<(Operand, Label)>) {
        if let [(only, _)] = *returns {
            self.results.insert(call, only.value);
        } else if !returns.is_empty() {
            let (operands, labels): (Vec<_>, Vec<_>) = returns.into_iter().unzip();
            let Instruction { ty, name, name_span, opcode_span, .. } = self.body[call];
            let (operands, labels) = (operands.into(), labels.into());
            let phi = Instruction::new(Opcode::Phi, after);
            self.body.instructions[call] =
                Instruction { ty, name, name_span, opcode_span, operands, labels, ..phi };
            self.body.blocks[after].instructions.insert(0, call);
        }
    }

    /// Takes a call out of its block, and moves what follows it to a new one.
    fn split_at(&mut self, call: InstId) -> BlockId {
        let block = self.body[call].block;
        let after = self.add_block(block);
        let all = std::mem::take(&mut self.body.blocks[block].instructions);
        let mut halves = all.split(|&id| id == call).map(<[InstId]>::to_vec);
        self.body.blocks[block].instructions = halves.next().unwrap_or_default();
        for id in halves.flatten() {
            self.body.instructions[id].block = after;
            self.body.blocks[after].instructions.push(id);
        }
        for successor in self.body.successors(after).collect_vec() {
            for phi in self.body.phis(successor).map(|(phi, _)| phi).collect_vec() {
                let labels = self.body.instructions[phi].labels.iter_mut();
                labels.filter(|it| it.block == block).for_each(|it| it.block = after);
            }
        }
        after
    }

    fn add_block(&mut self, namesake: BlockId) -> BlockId {
        let block = Block { instructions: Vec::new(), ..self.body[namesake] };
        self.body.blocks.push(block)
    }

    /// Adds an instruction to its block. Its place in the text is that of the call.
    fn append(&mut self, instruction: Instruction, site: &Instruction, origin: InstId) -> InstId {
        let Instruction { span, name_span, opcode_span, .. } = *site;
        let (block, is_local) = (instruction.block, instruction.opcode == Opcode::Alloca);
        let id = self.body.instructions.push(Instruction {
            span,
            name_span,
            opcode_span,
            ..instruction
        });
        self.calls.insert(id, origin);
        if is_local {
            self.locals.push(id);
            self.body.blocks[block].instructions.insert(0, id);
        } else {
            self.body.blocks[block].instructions.push(id);
        }
        id
    }
}

/// LLVM's inliner adds `.i` to a name.
fn inlined_name(name: Name) -> Name {
    match name {
        Name::Number(number) => Name::new(&format!(".{number}.i")),
        Name::Text(text) => Name::new(&format!("{text}.i")),
    }
}
