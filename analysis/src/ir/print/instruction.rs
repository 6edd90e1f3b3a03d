//! Instructions. One that takes several lines indents them for a first line that has two spaces.

use itertools::Itertools;

use super::printer::Printer;
use crate::ir::{
    Access, Call, CallingConvention, Detail, Flags, InstId, Instruction, Label, Opcode,
};

impl Printer<'_> {
    /// With its name and its attachments.
    pub fn instruction(&self, id: InstId) -> String {
        let instruction = &self.body[id];
        let mut text = instruction.name.map(|name| format!("%{name} = ")).unwrap_or_default();
        text += &Printer::opcode_and_flags(instruction);
        let rest = self.after_flags(id);
        if !rest.is_empty() {
            text += " ";
            text += &rest;
        }
        for attachment in &instruction.attachments {
            text += ", ";
            text += &self.attachment(attachment);
        }
        text
    }

    pub fn opcode_and_flags(instruction: &Instruction) -> String {
        let before = instruction.flags & (Flags::TAIL | Flags::MUSTTAIL | Flags::NOTAIL);
        let opcode: &str = instruction.opcode.into();
        before.words().chain([opcode]).chain((instruction.flags - before).words()).join(" ")
    }

    fn after_flags(&self, id: InstId) -> String {
        let instruction = &self.body[id];
        let result = || self.type_of(id.into(), instruction.ty);
        let operands = || self.operands(&instruction.operands);
        let pair = || {
            format!(
                "{}, {}",
                self.operands(&instruction.operands[..1]),
                self.value(instruction.operand(1))
            )
        };
        match &instruction.detail {
            Detail::ICmp(predicate) => format!("{predicate} {}", pair()),
            Detail::FCmp(predicate) => format!("{predicate} {}", pair()),
            Detail::Alloca { allocated, align } => {
                let space = instruction.ty.address_space().filter(|space| *space != 0);
                let mut parts = vec![self.dialect.spell(*allocated)];
                parts.extend(instruction.operands.iter().map(|count| self.operand(count)));
                parts.extend(align.map(|bytes| format!("align {bytes}")));
                parts.extend(space.map(|space| format!("addrspace({space})")));
                parts.join(", ")
            }
            Detail::Access(access) if instruction.opcode == Opcode::Load => {
                memory_access(access, format!("{}, {}", result(), operands()))
            }
            Detail::Access(access) => memory_access(access, operands()),
            Detail::GetElementPtr { element } => {
                format!("{}, {}", self.dialect.spell(*element), operands())
            }
            Detail::Indices(indices) => format!("{}, {}", operands(), indices.iter().format(", ")),
            Detail::Call(call) => self.call(id, call),
            Detail::LandingPad { cleanup, filters } => {
                let mut lines = vec![result()];
                lines.extend(cleanup.then(|| "cleanup".to_owned()));
                for (operand, &is_filter) in instruction.operands.iter().zip(filters) {
                    let word = if is_filter { "filter" } else { "catch" };
                    lines.push(format!("{word} {}", self.operand(operand)));
                }
                lines.join("\n          ")
            }
            Detail::CatchSwitch { unwinds_to_caller } => {
                let count = instruction.labels.len() - usize::from(!unwinds_to_caller);
                let (handlers, unwind) = instruction.labels.split_at(count);
                let parent = self.value(instruction.operand(0));
                format!("within {parent} [{}] {}", self.labels(handlers), self.unwind(unwind))
            }
            Detail::None => match instruction.opcode {
                opcode if opcode.is_terminator() => self.terminator(instruction),
                opcode if opcode.is_binary() => pair(),
                opcode if opcode.is_cast() => format!("{} to {}", operands(), result()),
                Opcode::VaArg => format!("{}, {}", operands(), result()),
                Opcode::Phi => {
                    let entries = instruction.incoming();
                    let mut entries = entries.map(|(value, from)| self.phi_entry(value, from));
                    format!("{} {}", result(), entries.join(", "))
                }
                Opcode::CatchPad | Opcode::CleanupPad => {
                    let parent = self.value(instruction.operand(0));
                    format!("within {parent} [{}]", self.operands(&instruction.operands[1..]))
                }
                _ => operands(),
            },
        }
    }

    fn labels(&self, labels: &[Label]) -> String {
        labels.iter().map(|label| self.label(label.block)).join(", ")
    }

    fn unwind(&self, target: &[Label]) -> String {
        match target {
            [] => "unwind to caller".to_owned(),
            _ => format!("unwind {}", self.labels(target)),
        }
    }

    fn terminator(&self, instruction: &Instruction) -> String {
        let Instruction { operands, labels, .. } = instruction;
        let token = || self.value(instruction.operand(0));
        match instruction.opcode {
            Opcode::Ret if operands.is_empty() => "void".to_owned(),
            Opcode::Switch => {
                let mut cases = operands.iter().zip(labels).map(|(value, target)| {
                    format!("{}, {}", self.operand(value), self.label(target.block))
                });
                let head = cases.next().unwrap_or_default();
                let cases: String = cases.map(|case| format!("\n    {case}")).collect();
                format!("{head} [{cases}\n  ]")
            }
            Opcode::IndirectBr => format!("{}, [{}]", self.operands(operands), self.labels(labels)),
            Opcode::CatchRet => format!("from {} to {}", token(), self.labels(labels)),
            Opcode::CleanupRet => format!("from {} {}", token(), self.unwind(labels)),
            Opcode::Detach if labels.len() > 2 => {
                let (tasks, unwind) = labels.split_at(2);
                format!("within {}, {} {}", token(), self.labels(tasks), self.unwind(unwind))
            }
            Opcode::Detach | Opcode::Reattach | Opcode::Sync => {
                format!("within {}, {}", token(), self.labels(labels))
            }
            _ => {
                let values = operands.iter().map(|operand| self.operand(operand));
                values.chain(labels.iter().map(|label| self.label(label.block))).join(", ")
            }
        }
    }

    /// What stands before the callee: the result type, or the function type if it is variadic.
    pub fn call_type(&self, id: InstId, call: &Call) -> String {
        match call.ty.as_function() {
            Some(function) if function.variadic => self.dialect.spell(call.ty),
            _ => self.type_of(id.into(), self.body[id].ty),
        }
    }

    fn call(&self, id: InstId, call: &Call) -> String {
        let instruction = &self.body[id];
        let mut text = String::new();
        if call.convention != CallingConvention::C {
            text += &call.convention.to_string();
        }
        text += &self.attributes(&call.result_attributes);
        let space = instruction.operands[0].ty.address_space().unwrap_or(0);
        if space != self.dialect.program_address_space {
            text += &format!(" addrspace({space})");
        }

        let mut arguments = Vec::new();
        for (argument, attributes) in instruction.arguments().iter().zip(&call.argument_attributes)
        {
            let (ty, value) =
                (self.type_of(argument.value, argument.ty), self.value(argument.value));
            arguments.push(format!("{ty}{} {value}", self.attributes(attributes)));
        }
        arguments.extend(call.forwards_varargs.then(|| "...".to_owned()));
        let (ty, callee) = (self.call_type(id, call), self.value(instruction.operand(0)));
        text += &format!(" {ty} {callee}({})", arguments.join(", "));
        text += &self.attributes(&call.attributes);

        if !call.bundles.is_empty() {
            let bundles = call.bundles.iter().map(|bundle| {
                let operands = self.operands(&instruction.operands[bundle.operands.clone()]);
                format!("\"{}\"({operands})", bundle.tag)
            });
            text += &format!(" [ {} ]", bundles.format(", "));
        }
        if let Some((normal, others)) = instruction.labels.split_first() {
            let others = match instruction.opcode {
                Opcode::Invoke => self.unwind(others),
                _ => format!("[{}]", self.labels(others)),
            };
            text += &format!("\n          to {} {others}", self.label(normal.block));
        }
        text.trim_start().to_owned()
    }
}

fn memory_access(access: &Access, operands: String) -> String {
    let mut words = Vec::new();
    words.extend(access.operation.map(|operation| operation.to_string()));
    if !operands.is_empty() {
        words.push(operands);
    }
    words.extend(access.scope.map(|scope| format!("syncscope(\"{scope}\")")));
    words.extend([access.ordering, access.failure].iter().flatten().map(ToString::to_string));
    let align = access.align().map(|bytes| format!(", align {bytes}"));
    words.join(" ") + &align.unwrap_or_default()
}
