//! Weakens an instruction until it promises only what holds of all its copies: flags, alignment,
//! attributes and metadata. What must be equal instead is part of the instruction's shape.

use itertools::Itertools;

use crate::ir::{
    Attachment, Attr, Attribute, AttributeKind, AttributeSet, Call, Flags, Instruction, Metadata,
    Module,
};
use crate::similarity::{Group, Host};
use crate::source::{Edit, Span, Tokens};

/// Attachments that speak of one place in one function, even where the copies share a node.
const TIED_TO_PLACE: &[&str] = &[
    "alias.scope",
    "callsite",
    "llvm.access.group",
    "llvm.mem.parallel_loop_access",
    "memprof",
    "noalias",
];

/// Attachments that name debug info, which a new function has none of. `weaken` leaves them alone.
const DEBUG_INFO: &[&str] = &["DIAssignID", "dbg", "llvm.loop"];

/// The instruction at an offset in each region.
pub(super) fn copies<'a>(group: &Group, hosts: &[Host<'a>], offset: u32) -> Vec<&'a Instruction> {
    let members = group.members.iter().zip(hosts);
    members.map(|(member, host)| member.boundary.instruction(*host, offset)).collect()
}

pub(super) fn strip_debug_info(
    text: &str,
    instruction: &Instruction,
) -> impl Iterator<Item = Edit> {
    instruction.attachments.iter().filter(|it| is_debug_info(it)).map(|it| detach(text, it))
}

fn is_debug_info(attachment: &Attachment) -> bool {
    DEBUG_INFO.contains(&attachment.kind.as_str())
}

fn detach(text: &str, attachment: &Attachment) -> Edit {
    let before = text[..attachment.span.start as usize].trim_end().trim_end_matches(',');
    Edit::delete(Span::new(before.len(), attachment.span.end as usize))
}

/// The edits to the first copy, whose item has this text.
pub(super) fn weaken(module: &Module, text: &str, copies: &[&Instruction]) -> Vec<Edit> {
    let first = copies[0];
    let mut edits = Vec::new();
    edits.extend(flags(text, copies));
    edits.extend(alignment(text, copies));
    let promises = first.attachments.iter().filter(|it| !is_debug_info(it));
    edits.extend(promises.filter(|it| !is_shared(it, copies)).map(|it| detach(text, it)));
    let calls: Vec<&Call> = copies.iter().filter_map(|copy| copy.call()).collect();
    if let Some(call) = calls.first() {
        edits.extend(unshared(text, calls.iter().map(|call| &*call.result_attributes)));
        for index in 0..call.argument_attributes.len() {
            edits.extend(unshared(text, calls.iter().map(|it| &*it.argument_attributes[index])));
        }
        edits.extend(function_attributes(module, &calls));
    }
    edits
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

fn flags(text: &str, copies: &[&Instruction]) -> Option<Edit> {
    let first = copies[0];
    let common = copies.iter().fold(first.flags, |common, copy| common & copy.flags);
    if common == first.flags {
        return None;
    }
    let is_prefix = |word: &str| matches!(word, "tail" | "notail");
    let tokens = Tokens::starting_at(text, first.span.start as usize).code();
    let words = tokens
        .skip_while(|token| token.span != first.opcode_span && !is_prefix(token.text))
        .take_while(|it| it.span == first.opcode_span || Flags::from_word(it.text).is_some());
    let span = words.fold(first.opcode_span, |span, word| span.cover(word.span));
    let before = common & (Flags::TAIL | Flags::NOTAIL);
    let opcode: &str = first.opcode.into();
    Some(Edit::replace(
        span,
        before.words().chain([opcode]).chain((common - before).words()).join(" "),
    ))
}

fn alignment(text: &str, copies: &[&Instruction]) -> Option<Edit> {
    let first = copies[0];
    let least = copies.iter().filter_map(|copy| copy.access()?.align()).min()?;
    if first.access()?.align() == Some(least) {
        return None;
    }
    let tokens = Tokens::starting_at(text, first.operands.last()?.span.end as usize).code();
    let number = tokens.skip_while(|token| !token.is_word("align")).nth(1)?;
    Some(Edit::replace(number.span, least.to_string()))
}

/// Deletes the attributes of the first list that another lacks. An alignment is lowered instead
/// where it can be, since the atomic kin of `memcpy` must have one.
fn unshared<'a>(text: &str, lists: impl Iterator<Item = &'a [Attribute]> + Clone) -> Vec<Edit> {
    let first = lists.clone().next().unwrap_or_default();
    let is_everywhere = |attribute: &Attribute| {
        lists.clone().all(|list| list.iter().any(|other| other.kind == attribute.kind))
    };
    let with_space = |span: Span| {
        Span::new(text[..span.start as usize].trim_end_matches(' ').len(), span.end as usize)
    };
    let alignments = lists.clone().map(|list| AttributeSet::from(list).integer(Attr::Align));
    let weakened = |attribute: &Attribute| match alignments.clone().min().flatten() {
        Some(least) if attribute.keyword() == Some(Attr::Align) => {
            let is_least = AttributeSet::from(first).integer(Attr::Align) == Some(least);
            (!is_least).then(|| Edit::replace(attribute.span, format!("align {least}")))
        }
        _ => Some(Edit::delete(with_space(attribute.span))),
    };
    first.iter().filter(|it| !is_everywhere(it)).filter_map(weakened).collect()
}

/// Spells out what the calls' attribute groups have in common, unless that is all of the first's.
fn function_attributes(module: &Module, calls: &[&Call]) -> Option<Edit> {
    let sets = calls.iter().map(|call| module.attributes(&call.attributes)).collect_vec();
    let written = sets[0].iter().map(|attribute| &attribute.kind);
    let (common, dropped): (Vec<_>, Vec<_>) = written
        .filter(|kind| !matches!(kind, AttributeKind::Group(_)))
        .partition(|kind| sets.iter().all(|set| set.iter().any(|other| other.kind == **kind)));
    let end = calls[0].attributes.last().filter(|_| !dropped.is_empty())?.span.end;
    let text: String = common.iter().map(|kind| format!(" {kind}")).collect();
    Some(Edit::replace(Span { start: calls[0].arguments_span.end, end }, text))
}
