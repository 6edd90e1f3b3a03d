//! What functions must agree on although none of them names the other.
//!
//! Each function leaves a few facts in its cached report, and only those are compared after an edit.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Verified};
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{CallingConvention, ItemId, Metadata};
use crate::source::{Name, Span, Symbol};

/// What one function claims for itself.
pub(super) struct Claims {
    name: Name,
    subprogram: Option<(u32, Span)>,
    first_record: Option<Span>,
    first_debug_call: Option<Span>,
    /// The convention of a declaration of `llvm.experimental.deoptimize`.
    deoptimizes: Option<(CallingConvention, Span)>,
}

/// Where a module first uses one of the two forms of debug info.
#[derive(Clone, Copy)]
struct Sighting {
    item: ItemId,
    span: Span,
    function: Name,
}

pub(super) fn collect(context: &mut Context<'_>) {
    let Some(function) = context.module.entity(context.item).function() else { return };
    let (name, body) = (function.global.name, function.body.as_ref());
    let mut subprogram = None;
    if let Some(attachment) = function.global.attachment("dbg")
        && body.is_some()
        && context.keeps_debug_info()
        && let Metadata::Reference(number) = attachment.value
    {
        subprogram = Some((number, attachment.span));
    }
    let first_debug_call = body.filter(|body| !body.metadata.is_empty()).and_then(|body| {
        let is_debug = |name: Name| {
            matches!(name.as_str(), "llvm.dbg.declare" | "llvm.dbg.value" | "llvm.dbg.assign")
        };
        body.instructions
            .values()
            .find(|call| body.callee(call).is_some_and(is_debug))
            .map(|call| call.operands[0].span)
    });
    let first_record = body.and_then(|body| body.records.first()).map(|record| record.span);
    let deoptimizes = name
        .as_str()
        .starts_with("llvm.experimental.deoptimize")
        .then_some((function.convention, function.global.name_span));
    if subprogram.is_some() || first_record.or(first_debug_call).is_some() || deoptimizes.is_some()
    {
        let claims = Claims { name, subprogram, first_record, first_debug_call, deoptimizes };
        context.report.claims = Some(Box::new(claims));
    }
}

/// A malformed node, attribute group or intrinsic declaration is found at each of its users, and reported at the first.
pub(super) fn drop_repeats(_: &Verified, findings: &mut Vec<(ItemId, Finding)>) {
    let mut said = FxHashSet::default();
    findings.retain(|(_, finding)| match finding.related.first() {
        Some((Place::Definition(shared), _))
            if matches!(
                finding.code,
                Code::InvalidMetadata | Code::InvalidAttribute | Code::InvalidIntrinsic
            ) =>
        {
            said.insert((*shared, finding.message.clone()))
        }
        _ => true,
    });
}

pub(super) fn check(verified: &Verified, findings: &mut Vec<(ItemId, Finding)>) {
    let mut owners = FxHashMap::default();
    let (mut record, mut debug_call, mut convention) = (None, None, None);
    for id in verified.module.items() {
        let Some(claims) = &verified.report(id).claims else { continue };
        let sighting = |span| Sighting { item: id, span, function: claims.name };
        record = record.or(claims.first_record.map(sighting));
        debug_call = debug_call.or(claims.first_debug_call.map(sighting));
        if let Some((number, span)) = claims.subprogram
            && let owner = *owners.entry(number).or_insert(claims.name)
            && owner != claims.name
        {
            let message = format!(
                "`!{number}` already describes `@{owner}`, and each function needs a subprogram of its own"
            );
            findings.push((id, Finding::new(Code::InvalidDebugInfo, span, message)));
        }
        if let Some((own, span)) = claims.deoptimizes
            && let first = *convention.get_or_insert(own)
            && first != own
        {
            let message = format!(
                "all declarations of `llvm.experimental.deoptimize` share one convention, here `{first}`"
            );
            findings.push((id, Finding::new(Code::InvalidIntrinsic, span, message)));
        }
    }
    if let (Some(record), Some(call)) = (record, debug_call) {
        let is_record_first = (record.item, record.span) < (call.item, call.span);
        let (first, second) = if is_record_first { (record, call) } else { (call, record) };
        let mut finding = Finding::new(
            Code::InvalidMetadata,
            second.span,
            "a module uses either `#dbg_` records or calls of `llvm.dbg` intrinsics, not both",
        );
        let place = if first.item == second.item {
            Place::Here(first.span)
        } else {
            Place::Within(Symbol::Global(first.function), first.span)
        };
        finding.relate(place, "the other form is used here");
        findings.push((second.item, finding));
    }
}
