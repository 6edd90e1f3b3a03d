//! Starts a refinement check: two copies of a function follow it, as `@src` and `@tgt`.
//!
//! The copies are external, so that nothing is assumed of their callers. They have no debug info, which
//! can belong to only one function.

use super::edits::Edits;
use super::request::{Offer, Refusal, Request};
use crate::ir::{Function, ItemId, Module, Qualifier};
use crate::semantics::IntrinsicId;
use crate::source::{Name, Span, Symbol, Tokens};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let is_on_header = |(item, span): (ItemId, Span)| {
        let function = request.module().entity(item).function();
        function.is_some_and(|it| it.body.is_some() && it.header_span.meets(span))
            && !request.verified.is_broken(item)
    };
    if !request.place().is_some_and(is_on_header) || request.module().is_dump() {
        return Vec::new();
    }
    vec![Offer::new("Copy as @src and @tgt", request.scope)]
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let module = request.module();
    let function =
        request.place().and_then(|(item, _)| Some((item, module.entity(item).function()?)));
    let Some((item, function)) = function.filter(|(_, function)| function.body.is_some()) else {
        return Err(Refusal::because("`copy-as-pair` needs a place in a function's definition"));
    };
    let is_free = |ending: &String| {
        ["src", "tgt"].iter().all(|stem| {
            module.find(Symbol::Global(Name::new(&format!("{stem}{ending}")))).is_none()
        })
    };
    let mut endings =
        std::iter::once(String::new()).chain((2..).map(|number: u32| number.to_string()));
    let ending = endings.find(is_free).unwrap_or_default();
    let copies = ["src", "tgt"]
        .map(|stem| format!("\n\n{}", copy(module, item, function, &format!("@{stem}{ending}"))));
    let end = function.span.in_file(module.range_of(item).start).end;
    let mut edits = Edits::default();
    edits.replace(end..end, copies.concat());
    Ok(edits)
}

/// All of `comdat` or `comdat($name)`. The IR has only the span of the name, if one is written.
fn comdat_clause(text: &str, function: &Function) -> Option<Span> {
    let name = function.global.comdat?.span;
    let mut tokens = Tokens::starting_at(text, function.parameters_span.end as usize).code();
    let word = tokens.find(|token| token.is_word("comdat"))?;
    if word.span == name {
        return Some(name);
    }
    let end = tokens.find(|token| token.is(b')'))?;
    Some(word.span.cover(end.span))
}

fn copy(module: &Module, item: ItemId, function: &Function, name: &str) -> String {
    let (text, global) = (module.text(item), &function.global);
    let mut dropped: Vec<Span> =
        global.attachments.iter().map(|attachment| attachment.span).collect();
    dropped.extend(global.qualifier(Qualifier::Linkage));
    dropped.extend(comdat_clause(&text, function));
    if let Some(body) = &function.body {
        dropped.extend(body.records.iter().map(|record| record.span));
        for instruction in body.instructions.values() {
            if IntrinsicId::of(body, instruction) == Some(IntrinsicId::DebugInfo) {
                dropped.push(instruction.span);
                continue;
            }
            let debug_info =
                instruction.attachments.iter().filter(|it| super::weaken::is_debug_info(it));
            dropped.extend(debug_info.map(|attachment| attachment.span));
        }
    }
    let mut changes: Vec<(Span, &str)> = dropped.into_iter().map(|span| (span, "")).collect();
    changes.push((global.name_span, name));
    changes.sort_by_key(|(span, _)| span.start);
    let (mut copy, mut done) = (String::new(), function.span.start as usize);
    for (span, replacement) in changes {
        let before = &text[done..span.start as usize];
        // What is dropped takes the comma, the space or the line break before it along.
        copy +=
            if replacement.is_empty() { before.trim_end().trim_end_matches(',') } else { before };
        copy += replacement;
        done = span.end as usize;
    }
    copy += &text[done..function.span.end as usize];
    // A check line or a `RUN:` line must not stand twice.
    itertools::join(copy.lines().filter(|line| !line.trim_start().starts_with(';')), "\n")
}
