//! The debug info that code carries: `!dbg` on functions, variables and instructions, and debug
//! records. A call of an `llvm.dbg` intrinsic is read as the record that LLVM turns it into.

use rustc_hash::{FxHashMap, FxHashSet};

use super::references::is_of;
use super::{expressions, is_true, kind_of, subprogram_of};
use crate::diagnostic::Finding;
use crate::ir::{
    Attr, DebugKind, DebugRecord, Entity, Global, Instruction, Linkage, Metadata, Node, NodeClass,
    Opcode, RecordKind, Value,
};
use crate::source::Span;
use crate::verify::Context;
use crate::verify::attributes::find;
use crate::verify::function::FunctionContext;
use crate::verify::rule::{Check, ensure};

/// Scopes and inlined calls are followed this far, which also ends a cycle.
pub(super) const DEEPEST_SCOPE: usize = 1024;

/// What each operand of a record is. `None` is a value.
fn operand_kinds(kind: RecordKind) -> &'static [Option<DebugKind>] {
    use DebugKind::*;
    match kind {
        RecordKind::Label => &[Some(DILabel), Some(DILocation)],
        RecordKind::Assign => &[
            None,
            Some(DILocalVariable),
            Some(DIExpression),
            Some(DIAssignID),
            None,
            Some(DIExpression),
            Some(DILocation),
        ],
        _ => &[None, Some(DILocalVariable), Some(DIExpression), Some(DILocation)],
    }
}

/// What LLVM's parser asks of a record.
pub(in crate::verify) fn record_shape(record: &DebugRecord) -> Check {
    let (kind, kinds) = (record.kind, operand_kinds(record.kind));
    ensure!(
        record.operands.len() == kinds.len(),
        Syntax,
        record.span,
        "`{kind}` takes {} operands",
        kinds.len()
    );
    for (operand, expected) in record.operands.iter().zip(kinds) {
        if let Some(expected) = expected {
            let is_node = matches!(operand.value, Metadata::Reference(_) | Metadata::Node(_));
            ensure!(
                is_node,
                Syntax,
                operand.span,
                "this operand of `{kind}` is a `!{}`",
                expected.name()
            );
        }
    }
    Ok(())
}

pub(in crate::verify) fn on_global<'m>(
    cx: &Context<'m>,
    entity: &Entity,
    global: &'m Global,
) -> Check {
    let attachments =
        global.attachments.iter().filter(|attachment| attachment.kind.as_str() == "dbg");
    for (index, attachment) in attachments.enumerate() {
        if !cx.keeps_debug_info() {
            break;
        }
        let (value, span) = (&attachment.value, attachment.span);
        let expected = if entity.function().is_some() {
            DebugKind::DISubprogram
        } else {
            DebugKind::DIGlobalVariableExpression
        };
        ensure!(
            is_of(cx, value, NodeClass::Exactly(expected)),
            InvalidDebugInfo,
            span,
            "this `!dbg` must be a `!{}`",
            expected.name()
        );
        if entity.function().is_none() {
            continue;
        }
        let Some(subprogram) = cx.node(value) else { continue };
        match entity.body() {
            Some(_) => {
                ensure!(index == 0, InvalidDebugInfo, span, "a function has only one `!dbg`");
                ensure!(
                    subprogram.distinct,
                    InvalidDebugInfo,
                    span,
                    "the subprogram of a definition must be `distinct`"
                );
            }
            None => ensure!(
                !subprogram.distinct,
                InvalidDebugInfo,
                span,
                "the subprogram of a declaration cannot be `distinct`"
            ),
        }
    }
    Ok(())
}

/// A record, or the call that stands for one.
struct Record<'m> {
    kind: RecordKind,
    operands: smallvec::SmallVec<[(&'m Metadata, Span); 7]>,
    span: Span,
}

struct Checker<'a, 'c, 'm> {
    fx: &'a FunctionContext<'c, 'm>,
    subprogram: Option<&'m Node>,
    /// The numbered locations and scopes that are known to lie in this function.
    placed: FxHashSet<u32>,
    /// The variable of each source parameter.
    parameters: FxHashMap<u64, &'m Node>,
}

pub(in crate::verify) fn in_function(fx: &FunctionContext, findings: &mut Vec<Finding>) {
    let attachment = fx.function.global.attachment("dbg");
    let subprogram = attachment
        .and_then(|own| fx.cx.node(&own.value))
        .filter(|own| kind_of(own) == Some(DebugKind::DISubprogram));
    let mut checker =
        Checker { fx, subprogram, placed: FxHashSet::default(), parameters: FxHashMap::default() };
    // One wrong node shows wherever it is used, so each thing is said once in a function.
    let mut said = FxHashSet::default();
    let mut report = |check: Check| {
        if let Err(finding) = check
            && said.insert(finding.message.clone())
        {
            findings.push(*finding);
        }
    };
    for record in fx.body.records.iter().filter(|record| record_shape(record).is_ok()) {
        let operands =
            record.operands.iter().map(|operand| (&operand.value, operand.span)).collect();
        report(checker.record(&Record { kind: record.kind, operands, span: record.span }));
    }
    for instruction in fx.body.instructions.values() {
        report(checker.instruction(instruction));
    }
}

impl<'m> Checker<'_, '_, 'm> {
    fn instruction(&mut self, instruction: &'m Instruction) -> Check {
        let (fx, cx) = (self.fx, self.fx.cx);
        let location = instruction.attachment("dbg");
        let callee = fx.body.callee(instruction);
        if let Some(kind) = callee.and_then(|name| {
            format!("#dbg_{}", name.as_str().strip_prefix("llvm.dbg.")?).parse().ok()
        }) {
            let arguments = instruction
                .arguments()
                .iter()
                .filter_map(|argument| Some((fx.metadata(argument)?, argument.span)));
            let location = location.map_or((&Metadata::Null, instruction.opcode_span), |found| {
                (&found.value, found.span)
            });
            let record = Record {
                kind,
                operands: arguments.chain([location]).collect(),
                span: instruction.span,
            };
            return if record.operands.len() == operand_kinds(kind).len() {
                self.record(&record)
            } else {
                Ok(())
            };
        }
        if let Some(id) = instruction.attachment("DIAssignID") {
            let stores = matches!(instruction.opcode, Opcode::Alloca | Opcode::Store)
                || callee.is_some_and(|name| name.as_str().starts_with("llvm."));
            ensure!(
                stores,
                InvalidDebugInfo,
                id.span,
                "`!DIAssignID` belongs on `alloca`, `store` or an intrinsic that writes memory"
            );
        }
        if let Some(location) = location {
            let is_location = is_of(cx, &location.value, NodeClass::Exactly(DebugKind::DILocation));
            ensure!(
                is_location,
                InvalidDebugInfo,
                location.span,
                "the `!dbg` of an instruction must be a `!DILocation`"
            );
            return self.lies_here(&location.value, location.span);
        }
        if self.subprogram.is_some()
            && let Some(callee) = callee.and_then(|name| cx.global(name)?.function())
            && instruction.call().is_some_and(|call| call.ty == callee.global.value_type)
        {
            let may_inline =
                callee.body.is_some() && !Linkage::is_interposable(callee.global.linkage);
            ensure!(
                !may_inline || callee.global.attachment("dbg").is_none(),
                InvalidDebugInfo,
                instruction.opcode_span,
                "a call between two functions with debug info needs a `!dbg` location, for inlining"
            );
        }
        Ok(())
    }

    /// A location belongs to this function, or was inlined into it.
    fn lies_here(&mut self, location: &'m Metadata, span: Span) -> Check {
        let (cx, mut current) = (self.fx.cx, location);
        let Some(own) = self.subprogram else { return Ok(()) };
        if let Some(node) = cx
            .node(location)
            .filter(|node| node.get("atomGroup").is_some_and(|group| group.as_u64() != Some(0)))
        {
            let owner = node.get("scope").and_then(|scope| subprogram_of(cx, scope));
            let is_enabled = owner.is_none_or(|owner| is_true(owner, "keyInstructions"));
            ensure!(
                is_enabled,
                InvalidDebugInfo,
                span,
                "a location with an `atomGroup` needs `keyInstructions: true` in its subprogram"
            );
        }
        for _ in 0..DEEPEST_SCOPE {
            if matches!(current, Metadata::Reference(number) if !self.placed.insert(*number)) {
                break;
            }
            let Some(node) = cx.node(current) else { break };
            if kind_of(node) == Some(DebugKind::DISubprogram) {
                ensure!(
                    std::ptr::eq(node, own),
                    InvalidDebugInfo,
                    span,
                    "this location lies in another subprogram than that of `@{}`, and has no `inlinedAt` that leads there",
                    self.fx.function.global.name
                );
                break;
            }
            let Some(outer) = node.get("inlinedAt").or_else(|| node.get("scope")) else { break };
            current = outer;
        }
        Ok(())
    }

    fn record(&mut self, record: &Record<'m>) -> Check {
        let (cx, kind) = (self.fx.cx, record.kind);
        for (&(value, span), expected) in record.operands.iter().zip(operand_kinds(kind)) {
            match expected {
                Some(expected) => {
                    ensure!(
                        is_of(cx, value, NodeClass::Exactly(*expected)),
                        InvalidDebugInfo,
                        span,
                        "`{kind}` needs a `!{}` here",
                        expected.name()
                    );
                }
                None => self.value(kind, value, span)?,
            }
        }
        let node = |index: usize| cx.node(record.operands[index].0);
        let (last, is_label) = (record.operands.len() - 1, kind == RecordKind::Label);
        let (Some(subject), Some(location)) = (node(usize::from(!is_label)), node(last)) else {
            return Ok(());
        };
        let owner = |node: &'m Node| subprogram_of(cx, node.get("scope")?);
        if let (Some(declared), Some(placed)) = (owner(subject), owner(location)) {
            ensure!(
                std::ptr::eq(declared, placed),
                InvalidDebugInfo,
                record.span,
                "what this `{kind}` describes and its location lie in different subprograms"
            );
        }
        self.lies_here(record.operands[last].0, record.operands[last].1)?;
        if is_label {
            return Ok(());
        }
        if let Some(position) =
            subject.get("arg").and_then(Metadata::as_u64).filter(|position| *position > 0)
            && self.subprogram.is_some()
            && location.get("inlinedAt").is_none()
        {
            let first = *self.parameters.entry(position).or_insert(subject);
            let is_same = ["name", "scope", "line"]
                .iter()
                .all(|field| first.get(field) == subject.get(field));
            ensure!(
                is_same,
                InvalidDebugInfo,
                record.operands[1].1,
                "another variable already describes parameter {position}"
            );
        }
        let Some(expression) = node(2) else { return Ok(()) };
        ensure!(
            !expressions::is_entry_value(expression) || self.is_async_context(record.operands[0].0),
            InvalidDebugInfo,
            record.operands[2].1,
            "before code generation, an entry value can only describe a `swiftasync` parameter"
        );
        match super::has_flag(subject, "DIFlagArtificial") {
            true => Ok(()),
            false => expressions::fragment(cx, subject, expression, record.operands[2].1),
        }
    }

    fn value(&self, kind: RecordKind, value: &'m Metadata, span: Span) -> Check {
        let ty = match value {
            Metadata::Local(operand) => operand.ty,
            Metadata::Constant(constant) => constant.ty,
            _ => {
                let is_list = |node: &Node| {
                    node.fields.is_empty() || kind_of(node) == Some(DebugKind::DIArgList)
                };
                let fits =
                    self.fx.cx.node(value).map_or(matches!(value, Metadata::Reference(_)), is_list);
                ensure!(
                    fits,
                    InvalidDebugInfo,
                    span,
                    "`{kind}` needs a typed value, a `!DIArgList` or `!{{}}` here"
                );
                return Ok(());
            }
        };
        let is_address = ty.is_pointer() || ty.is_integer() || !ty.is_known();
        ensure!(
            kind != RecordKind::Declare || is_address,
            InvalidDebugInfo,
            span,
            "`{kind}` takes the variable's address, not a `{ty}`"
        );
        Ok(())
    }

    fn is_async_context(&self, location: &Metadata) -> bool {
        let is_marked = |value| match value {
            Value::Argument(id) => self
                .fx
                .function
                .parameters
                .get(id.as_u32() as usize)
                .is_some_and(|own| find(&own.attributes, Attr::SwiftAsync).is_some()),
            _ => false,
        };
        location.locals().next().is_none_or(|operand| is_marked(operand.value))
    }
}
