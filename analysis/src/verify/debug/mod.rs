//! Metadata nodes, and debug info in particular.
//!
//! How a node is written is checked wherever it stands. What it means is checked only if something
//! reaches it. LLVM answers malformed debug info by dropping all of it, so such a fault is a
//! warning, unless the node is also reached in a way that survives the dropping.

pub(super) mod code;
mod expressions;
mod fields;
mod nodes;
pub(super) mod reach;
mod references;

use self::reach::Reach;
use super::rule::{Check, ensure};
use super::{Context, constants};
use crate::diagnostic::{Code, Finding, Severity};
use crate::ir::{ConstantFamily, DebugKind, Field, Metadata, Node, NodeClass};
use crate::source::{Name, Span};

/// Checks a node and those written inside it. `reach` is asked only if one has a fault.
pub(super) fn node<'m>(
    cx: &Context<'m>,
    root: &'m Node,
    reach: &dyn Fn() -> Option<Reach>,
    findings: &mut Vec<Finding>,
) {
    let mut pending: smallvec::SmallVec<[&Node; 4]> = smallvec::smallvec![root];
    while let Some(node) = pending.pop() {
        if let Err(finding) = check_one(cx, node) {
            findings.extend(weigh(cx, *finding, reach));
        }
        for field in &node.fields {
            match &field.value {
                Metadata::Node(inner) => pending.push(inner),
                Metadata::Constant(constant) => findings.extend(
                    constants::check(cx, constant, field.span).err().map(|finding| *finding),
                ),
                _ => {}
            }
        }
    }
}

/// Checks how a node is written, and then what it means.
fn check_one<'m>(cx: &Context<'m>, node: &'m Node) -> Check {
    match fields::check(cx, node)? {
        Some(kind) => nodes::check(cx, node, kind),
        None => Ok(()),
    }
}

/// Gives a fault of meaning the severity that LLVM's handling of it has.
fn weigh(cx: &Context, mut finding: Finding, reach: &dyn Fn() -> Option<Reach>) -> Option<Finding> {
    if finding.code != Code::InvalidDebugInfo {
        return Some(finding);
    }
    match reach()? {
        Reach::Droppable => cx.keeps_debug_info().then_some(finding),
        Reach::Kept => {
            (finding.code, finding.severity) = (Code::InvalidMetadata, Severity::Error);
            Some(finding)
        }
    }
}

/// A numbered node cannot be the one kind that belongs to a function.
pub(super) fn is_module_level(node: &Node) -> Check {
    ensure!(
        node.kind_name() != "DIArgList",
        InvalidMetadata,
        fields::kind_span(node),
        "`!DIArgList` stands only directly in a debug record"
    );
    Ok(())
}

/// The named metadata under `llvm.dbg.`.
pub(super) fn named<'m>(
    cx: &Context<'m>,
    name: Name,
    name_span: Span,
    operands: &'m [Field],
) -> Check {
    if !name.as_str().starts_with("llvm.dbg.")
        || cx.named_metadata("llvm.module.flags").any(|flag| cx.node(&flag.value).is_none())
    {
        return Ok(());
    }
    ensure!(
        cx.keeps_debug_info() || operands.is_empty(),
        InvalidDebugInfo,
        name_span,
        "LLVM drops all debug info, because `!llvm.module.flags` lacks `!{{i32 2, !\"Debug Info Version\", i32 3}}`"
    );
    ensure!(
        name.as_str() == "llvm.dbg.cu",
        InvalidDebugInfo,
        name_span,
        "of the names under `llvm.dbg`, LLVM knows only `!llvm.dbg.cu`"
    );
    for operand in operands {
        let is_unit =
            references::is_of(cx, &operand.value, NodeClass::Exactly(DebugKind::DICompileUnit));
        ensure!(
            is_unit,
            InvalidDebugInfo,
            operand.span,
            "`!llvm.dbg.cu` lists `!DICompileUnit` nodes"
        );
    }
    Ok(())
}

fn kind_of(node: &Node) -> Option<DebugKind> {
    node.kind?.as_str().parse().ok()
}

fn is_true(node: &Node, field: &str) -> bool {
    matches!(node.get(field), Some(Metadata::Word(word)) if word.as_str() == "true")
}

fn is_set(flags: &Metadata, family: ConstantFamily, flag: &str) -> bool {
    match flags {
        Metadata::Word(word) => word.as_str() == flag,
        Metadata::Unsigned(bits) => family.find(flag).is_some_and(|bit| bits & bit.value != 0),
        Metadata::Flags(parts) => parts.iter().any(|part| is_set(&part.value, family, flag)),
        _ => false,
    }
}

fn has_flag(node: &Node, flag: &str) -> bool {
    node.get("flags").is_some_and(|flags| is_set(flags, ConstantFamily::Flag, flag))
}

/// Whether a subprogram or global variable is a definition, which it is unless it says otherwise.
fn is_definition(node: &Node) -> bool {
    match node.get("spFlags") {
        Some(flags) => is_set(flags, ConstantFamily::SubprogramFlag, "DISPFlagDefinition"),
        None => node.get("isDefinition").is_none() || is_true(node, "isDefinition"),
    }
}

/// The subprogram that a local scope lies in.
fn subprogram_of<'m>(cx: &Context<'m>, scope: &'m Metadata) -> Option<&'m Node> {
    let outwards = std::iter::successors(cx.node(scope), |inner| cx.node(inner.get("scope")?));
    let mut outside_blocks = outwards
        .take(code::DEEPEST_SCOPE)
        .filter(|node| !node.kind_name().starts_with("DILexicalBlock"));
    outside_blocks.next().filter(|node| node.kind_name() == "DISubprogram")
}
