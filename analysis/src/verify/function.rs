//! Runs the checks of one body, and answers the questions about it that they share.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::find;
use super::calls::{self, WrittenCall};
use super::rule::{Check, ensure};
use super::{
    Context, attachments, blocks, constants, convergence, debug, dominance, exceptions,
    instructions, operands, parallel, use_lists,
};
use crate::diagnostic::{Code, Finding, Place};
use crate::flow::{Cfg, DominatorTree, Flow, LoopForest};
use crate::ir::{
    Attr, BlockId, Body, Constant, ConstantId, ConstantKind, Flags, Function, InstId, Instruction,
    Intrinsic, Metadata, Opcode, Operand, Type, Value,
};
use crate::source::{Atom, Name};

pub(super) struct FunctionContext<'c, 'm> {
    pub cx: &'c Context<'m>,
    pub function: &'m Function,
    pub body: &'m Body,
    flow: &'m Flow,
    users: OnceCell<FxHashMap<Value, Vec<InstId>>>,
    pads: OnceCell<FxHashMap<BlockId, InstId>>,
}

/// What many instructions share, and so is checked only at the first of them.
#[derive(Default)]
struct Visited {
    constants: FxHashSet<ConstantId>,
    callees: FxHashSet<ConstantId>,
    attachments: FxHashSet<(Atom, u32)>,
}

pub(super) fn check<'m>(cx: &Context<'m>, function: &'m Function, findings: &mut Vec<Finding>) {
    let Some((body, flow)) = cx.verified.flow(cx.item) else { return };
    let (users, pads) = Default::default();
    let fx = FunctionContext { cx, function, body, flow, users, pads };
    fx.instructions(findings);
    blocks::check(&fx, findings);
    dominance::check(&fx, findings);
    exceptions::check(&fx, findings);
    findings.extend(parallel::check(body, flow));
    let records = body.records.iter().map(debug::code::record_shape);
    let orders = body.use_list_orders.iter().map(|order| use_lists::in_function(&fx, order));
    let rest = records.chain(orders).chain([fx.naked_parameters(), convergence::check(&fx)]);
    findings.extend(rest.filter_map(Result::err).map(|finding| *finding));

    if cx.keeps_debug_info() {
        debug::code::in_function(&fx, findings);
    }
}

impl<'m> FunctionContext<'_, 'm> {
    fn instructions(&self, findings: &mut Vec<Finding>) {
        let (mut visited, mut faulty, mut mismatches) =
            (Visited::default(), FxHashSet::default(), Vec::new());
        let has_swift_error = self
            .body
            .arguments
            .keys()
            .map(Value::from)
            .chain(self.body.instructions.keys().map(Value::from))
            .any(|value| self.is_swift_error(value));
        for (id, instruction) in self.body.instructions.iter() {
            if instruction.opcode == Opcode::Broken || self.cx.is_faulty(instruction.span) {
                faulty.insert(id);
            } else if let Some(operand) = operands::mismatch(self, instruction) {
                mismatches.push((id, operand));
            } else if let Err(finding) = self.instruction(id, &mut visited) {
                faulty.insert(id);
                findings.push(*finding);
            } else if has_swift_error && let Err(finding) = calls::swift_error_uses(self, id) {
                findings.push(*finding);
            } else if let Err(finding) = self.attachments(instruction, &mut visited) {
                findings.push(*finding);
            }
        }
        operands::report(self, &mismatches, |id| faulty.contains(&id), findings);
    }

    fn instruction(&self, id: InstId, visited: &mut Visited) -> Check {
        let (instruction, site) = (&self.body[id], WrittenCall::new(self, id));
        let attached_call = site.and_then(|site| site.bundle("clang.arc.attachedcall"));
        for (index, operand) in instruction.operands.iter().enumerate() {
            let Value::Constant(constant) = operand.value else { continue };
            let is_callee = (site.is_some() && index == 0)
                || attached_call.is_some_and(|bundle| bundle.operands.contains(&index));
            match is_callee {
                true if visited.callees.insert(constant) => {
                    constants::check(self.cx, &self.body.constants[constant], operand.span)?
                }
                false if visited.constants.insert(constant) => {
                    constants::value(self.cx, &self.body.constants[constant], operand.span)?
                }
                _ => {}
            }
        }
        instructions::check(self, instruction)?;
        site.map_or(Ok(()), |site| calls::check(self, &site))?;
        blocks::avoids_entry(self, instruction)
    }

    fn attachments(&self, instruction: &'m Instruction, visited: &mut Visited) -> Check {
        for attachment in
            instruction.attachments.iter().filter(|attachment| attachment.kind.as_str() != "dbg")
        {
            // A later attachment of the same kind replaces it.
            let last = instruction.attachments.iter().rfind(|other| other.kind == attachment.kind);
            if last.is_some_and(|last| last.span != attachment.span) {
                continue;
            }
            attachments::placement(self, instruction, attachment)?;
            let is_new = match attachment.value {
                Metadata::Reference(number) => {
                    visited.attachments.insert((attachment.kind, number))
                }
                _ => true,
            };
            if is_new || attachments::depends_on_instruction(attachment) {
                attachments::on_instruction(self.cx, instruction, attachment)?;
            }
        }
        Ok(())
    }

    fn naked_parameters(&self) -> Check {
        if !self.cx.attributes(&self.function.attributes).has(Attr::Naked) || !self.cx.since(20) {
            return Ok(());
        }
        for operand in self.body.instructions.values().flat_map(|instruction| &instruction.operands)
        {
            let is_parameter = matches!(operand.value, Value::Argument(_));
            ensure!(
                !is_parameter,
                InvalidInstruction,
                operand.span,
                "a `naked` function has no prologue, so it cannot use its parameters"
            );
        }
        Ok(())
    }

    pub fn cfg(&self) -> &'m Cfg {
        &self.flow.cfg
    }

    pub fn dominators(&self) -> &'m DominatorTree {
        &self.flow.dominators
    }

    pub fn loops(&self) -> &'m LoopForest {
        self.flow.loops()
    }

    pub fn has_whole_graph(&self) -> bool {
        !self.body.has_unknown_edges
    }

    /// Whether the block has no label, and starts only because the one before it ended.
    pub fn follows_terminator(&self, block: BlockId) -> bool {
        block != BlockId::ENTRY && self.body[block].name_span.is_empty()
    }

    /// Whether the numbers are out of order, so that a use of `%7` may have found the wrong value.
    fn is_misnumbered(&self) -> bool {
        let findings = &self.cx.module.lowered(self.cx.item).findings;
        findings.iter().any(|finding| finding.code == Code::Numbering)
    }

    /// Whether a use may have found another value than was meant, through a slip in the names.
    pub fn is_doubtful(&self, value: Value) -> bool {
        let Some((name, span)) = self.body.name_of(value) else { return false };
        let findings = &self.cx.module.lowered(self.cx.item).findings;
        let is_repeated = |finding: &Finding| {
            finding.code == Code::DuplicateName
                && finding.related.iter().any(|first| first.0 == Place::Here(span))
        };
        (matches!(name, Name::Number(_)) && self.is_misnumbered())
            || findings.iter().any(is_repeated)
    }

    /// The first exception pad of each block that has one.
    pub fn pads(&self) -> &FxHashMap<BlockId, InstId> {
        self.pads.get_or_init(|| {
            let pads = self
                .body
                .instructions
                .iter()
                .rev()
                .filter(|(_, pad)| pad.opcode.is_exception_pad());
            pads.map(|(id, pad)| (pad.block, id)).collect()
        })
    }

    /// The instruction of each use of an argument or result.
    pub fn users(&self, value: Value) -> &[InstId] {
        let users = self.users.get_or_init(|| {
            let mut users: FxHashMap<Value, Vec<InstId>> = FxHashMap::default();
            for (id, user) in self.body.instructions.iter() {
                user.operands
                    .iter()
                    .filter(|operand| operand.value.is_local())
                    .for_each(|operand| users.entry(operand.value).or_default().push(id));
            }
            users
        });
        users.get(&value).map_or(&[], Vec::as_slice)
    }

    /// The next instruction in the same block. A call that LLVM turns into a debug record is none.
    pub fn next(&self, id: InstId) -> Option<InstId> {
        let is_record = |next: &InstId| {
            let callee = self.body.callee(&self.body[*next]);
            self.cx.since(19) && callee.is_some_and(|name| name.as_str().starts_with("llvm.dbg."))
        };
        let end = self.body.last(self.body[id].block)?.as_u32();
        (id.as_u32() + 1..=end).map(InstId::from_u32).find(|next| !is_record(next))
    }

    pub fn constant(&self, operand: &Operand) -> Option<&'m Constant> {
        self.body.constant(operand.value)
    }

    pub fn integer(&self, operand: &Operand) -> Option<u64> {
        self.constant(operand)?.as_u64()
    }

    pub fn metadata(&self, operand: &Operand) -> Option<&'m Metadata> {
        match operand.value {
            Value::Metadata(index) => self.body.metadata.get(index as usize),
            _ => None,
        }
    }

    /// Whether an earlier error hides what the value is.
    pub fn is_unknown(&self, value: Value) -> bool {
        value == Value::Unknown
            || self
                .body
                .definition(value)
                .is_some_and(|definition| definition.opcode == Opcode::Broken)
            || self
                .body
                .constant(value)
                .is_some_and(|constant| constant.kind == ConstantKind::Unknown)
    }

    /// Whether LLVM may take two different handles for one value, as it does a splat and its lanes.
    pub fn may_be_equal(&self, a: Value, b: Value) -> bool {
        let is_literal = |constant: &Constant| {
            matches!(
                constant.kind,
                ConstantKind::Integer(_)
                    | ConstantKind::Float(_)
                    | ConstantKind::Global(_)
                    | ConstantKind::Null
                    | ConstantKind::Undef
                    | ConstantKind::Poison
            )
        };
        match (self.body.constant(a), self.body.constant(b)) {
            (Some(a), Some(b)) => {
                let lists_literals = !a.parts().is_empty()
                    && a.parts().len() == b.parts().len()
                    && a.parts().iter().chain(b.parts()).all(is_literal);
                if lists_literals {
                    a.parts() == b.parts()
                } else {
                    !is_literal(a) || !is_literal(b)
                }
            }
            _ => self.is_unknown(a) || self.is_unknown(b),
        }
    }

    /// Whether writing `ty` before the operand is all that it needs.
    pub fn can_retype(&self, operand: &Operand, ty: Type) -> bool {
        self.constant(operand).is_some_and(|constant| match constant.kind {
            ConstantKind::Integer(_) => ty.is_integer() && constant.ty != Type::I1,
            ConstantKind::Undef | ConstantKind::Poison | ConstantKind::Zero => ty.is_sized(),
            _ => false,
        })
    }

    /// The base name of the intrinsic whose call gives the value.
    pub fn intrinsic_of(&self, value: Value) -> Option<&'static str> {
        let name = self.body.callee(self.body.definition(value)?)?;
        Intrinsic::find(name.as_str()).map(Intrinsic::base_name)
    }

    /// The pointer that a value is a cast of, or an offset within.
    pub fn strip_offsets(&self, value: Value) -> Value {
        const LONGEST_CHAIN: usize = 64;
        let base = |value: &Value| {
            let step = self.body.definition(*value)?;
            let stays_inside = || {
                step.flags.contains(Flags::INBOUNDS)
                    || step.operands.iter().skip(1).all(|index| self.integer(index) == Some(0))
            };
            let is_cast = matches!(step.opcode, Opcode::BitCast | Opcode::AddrSpaceCast);
            (is_cast || (step.opcode == Opcode::GetElementPtr && stays_inside()))
                .then(|| step.operand(0))
        };
        std::iter::successors(Some(value), base).take(LONGEST_CHAIN).last().unwrap_or(value)
    }

    pub fn is_swift_error(&self, value: Value) -> bool {
        match value {
            Value::Argument(id) => self
                .function
                .parameters
                .get(id.as_u32() as usize)
                .is_some_and(|own| find(&own.attributes, Attr::SwiftError).is_some()),
            Value::Instruction(id) => self.body[id].flags.contains(Flags::SWIFTERROR),
            _ => false,
        }
    }
}
