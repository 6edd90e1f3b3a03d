//! Weakens an instruction until it promises only what holds of all its copies: flags, alignment,
//! attributes and metadata. What must be equal instead is part of the instruction's shape.

use std::sync::Arc;

use itertools::Itertools;

use crate::ir::{
    Attachment, Attr, Attribute, AttributeKind, AttributeSet, AttributeValue, Attributes, Call,
    Detail, Instruction, Metadata, Module,
};
use crate::source::Span;

/// Attachments that speak of one place in one function, even where the copies share a node.
const TIED_TO_PLACE: &[&str] = &[
    "alias.scope",
    "callsite",
    "llvm.access.group",
    "llvm.mem.parallel_loop_access",
    "memprof",
    "noalias",
];

/// Attachments that name debug info, which belongs to the function that they stand in. `weaken` leaves them alone.
const DEBUG_INFO: &[&str] = &["DIAssignID", "dbg", "llvm.loop"];

pub(super) fn is_debug_info(attachment: &Attachment) -> bool {
    DEBUG_INFO.contains(&attachment.kind.as_str())
}

/// Whether the first copy promises no more than the others do.
pub(super) fn is_weakest(module: &Module, copies: &[&Instruction]) -> bool {
    let (first, mut weakened) = (copies[0], copies[0].clone());
    weaken(module, &mut weakened, copies);
    (first.flags, &first.detail, &first.attachments)
        == (weakened.flags, &weakened.detail, &weakened.attachments)
}

/// `instruction` is like the first copy.
pub(super) fn weaken(module: &Module, instruction: &mut Instruction, copies: &[&Instruction]) {
    instruction.flags = copies.iter().fold(instruction.flags, |common, copy| common & copy.flags);
    let kept =
        instruction.attachments.iter().filter(|it| is_debug_info(it) || is_shared(it, copies));
    instruction.attachments = kept.cloned().collect();
    match &mut instruction.detail {
        Detail::Access(access) if access.align_log2.is_some() => {
            access.align_log2 = copies.iter().filter_map(|copy| copy.access()?.align_log2).min();
        }
        Detail::Call(call) => {
            let calls: Vec<&Call> = copies.iter().filter_map(|copy| copy.call()).collect();
            let call = Arc::make_mut(call);
            call.result_attributes = shared(calls.iter().map(|call| &*call.result_attributes));
            for (index, attributes) in call.argument_attributes.iter_mut().enumerate() {
                *attributes = shared(calls.iter().map(|call| &*call.argument_attributes[index]));
            }
            call.attributes = shared_function_attributes(module, &calls);
        }
        _ => {}
    }
}

fn is_shared(attachment: &Attachment, copies: &[&Instruction]) -> bool {
    let kind = attachment.kind.as_str();
    let has_same = |copy: &&Instruction| {
        copy.attachment(kind).is_some_and(|other| is_same(&other.value, &attachment.value))
    };
    !TIED_TO_PLACE.contains(&kind) && copies[1..].iter().all(has_same)
}

/// Nodes that are written in place hold spans, so only empty ones are compared.
fn is_same(a: &Metadata, b: &Metadata) -> bool {
    match (a, b) {
        (Metadata::Reference(a), Metadata::Reference(b)) => a == b,
        (Metadata::Node(a), Metadata::Node(b)) => a.fields.is_empty() && b.fields.is_empty(),
        _ => false,
    }
}

/// The attributes of the first list that all have. An alignment is lowered instead where it can
/// be, since the atomic kin of `memcpy` must have one.
fn shared<'a>(lists: impl Iterator<Item = &'a [Attribute]> + Clone) -> Attributes {
    let weakened = |attribute: &Attribute| {
        if attribute.keyword() == Some(Attr::Align) {
            let alignments =
                lists.clone().map(|list| AttributeSet::from(list).integer(Attr::Align));
            let least = AttributeValue::Integer(alignments.min().flatten()?);
            return Some(Attribute {
                kind: AttributeKind::Keyword(Attr::Align, least),
                ..*attribute
            });
        }
        let is_everywhere =
            lists.clone().all(|list| list.iter().any(|it| it.kind == attribute.kind));
        is_everywhere.then(|| attribute.clone())
    };
    lists.clone().next().unwrap_or_default().iter().filter_map(weakened).collect()
}

/// Spells out what the calls' attribute groups have in common, unless that is all of the first's.
fn shared_function_attributes(module: &Module, calls: &[&Call]) -> Attributes {
    let sets = calls.iter().map(|call| module.attributes(&call.attributes)).collect_vec();
    let written = sets[0].iter().map(|attribute| &attribute.kind);
    let (common, dropped): (Vec<_>, Vec<_>) = written
        .filter(|kind| !matches!(kind, AttributeKind::Group(_)))
        .partition(|kind| sets.iter().all(|set| set.iter().any(|other| other.kind == **kind)));
    if dropped.is_empty() {
        return calls[0].attributes.clone();
    }
    common.into_iter().map(|kind| Attribute { kind: kind.clone(), span: Span::default() }).collect()
}
