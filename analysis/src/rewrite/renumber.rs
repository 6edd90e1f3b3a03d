//! `renumber`: gives a function's numbered values and blocks consecutive numbers, in text order.
//!
//! ```text
//!   %2 = add i32 %0, 1          %2 = add i32 %0, 1
//!   %2 = mul i32 %2, 3    ->    %3 = mul i32 %2, 3
//!   ret i32 %2                  ret i32 %3
//! ```
//!
//! Where a number is defined twice, as after pasting a line, a use means the nearest one above it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edits, Offer, Request};
use crate::diagnostic::Code;
use crate::ir::{Body, ItemId, Module};
use crate::source::{Name, Span, TokenKind, Tokens};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((item, _)) = request.place() else { return Vec::new() };
    let is_number =
        |span| request.module().snippet(item, span).trim_start_matches('%').parse::<u32>().is_ok();
    let mut faults = request
        .verified
        .findings_of(item)
        .filter(|finding| matches!(finding.code, Code::Numbering | Code::DuplicateName));
    let fault = faults.find(|finding| is_number(finding.span));
    let offer = fault.map(|fault| Offer {
        fixes: Some(fault.code),
        is_preferred: true,
        ..Offer::new("Renumber this function", request.scope)
    });
    offer.into_iter().collect()
}

pub fn edits(request: &Request<'_>) -> Edits {
    let module = request.module();
    // A `blockaddress` elsewhere could name one of the blocks by its number.
    let owners = module.with_block_addresses();
    let mut edits = Edits::default();
    for item in request.items() {
        let function = module
            .entity(item)
            .function()
            .filter(|function| !owners.contains(&function.global.name));
        if let Some(body) = function.and_then(|function| function.body.as_ref()) {
            renumber(module, item, body, &mut edits);
        }
    }
    edits
}

struct Definition {
    name_span: Span,
    /// From where on a use can mean it.
    visible_from: u32,
    number: u32,
}

fn definitions(body: &Body) -> FxHashMap<Name, Vec<Definition>> {
    let mut all: Vec<(Name, Span, u32)> =
        body.arguments.values().map(|argument| (argument.name, argument.name_span, 0)).collect();
    for (id, block) in body.blocks.iter().filter(|(_, block)| block.is_defined) {
        all.push((block.name, block.name_span, block.span.start));
        all.extend(
            body.instructions_of(id)
                .filter_map(|(_, result)| Some((result.name?, result.name_span, result.span.end))),
        );
    }
    let mut by_name: FxHashMap<Name, Vec<Definition>> = FxHashMap::default();
    for (number, (name, name_span, visible_from)) in
        (0..).zip(all.into_iter().filter(|(name, ..)| matches!(name, Name::Number(_))))
    {
        by_name.entry(name).or_default().push(Definition { name_span, visible_from, number });
    }
    by_name
}

fn renumber(module: &Module, item: ItemId, body: &Body, edits: &mut Edits) {
    let definitions = definitions(body);
    let type_names: FxHashSet<Span> =
        module.lowered(item).references.iter().map(|reference| reference.span).collect();
    let number_at = |name: Name, offset: u32| {
        let same = definitions.get(&name)?;
        let own = same.iter().find(|definition| {
            !definition.name_span.is_empty() && definition.name_span.start == offset
        });
        let is_written = |definition: &&Definition| !definition.name_span.is_empty();
        let nearest =
            same.iter().filter(is_written).rfind(|definition| definition.visible_from <= offset);
        Some(own.or(nearest).or(same.iter().find(is_written)).or(same.first())?.number)
    };
    let text = module.text(item);
    let mut edits = edits.of(module, item);
    for token in Tokens::new(&text).filter(|token| !type_names.contains(&token.span)) {
        let digits = match token.kind {
            TokenKind::Local => Span { start: token.span.start + 1, end: token.span.end },
            TokenKind::Label => Span { start: token.span.start, end: token.span.end - 1 },
            _ => continue,
        };
        if let Some(number) = number_at(token.name(), token.span.start)
            .filter(|number| Name::Number(*number) != token.name())
        {
            edits.replace(digits, number.to_string());
        }
    }
    for (id, block) in body.blocks.iter() {
        edits.update_preds(body, id, |name| {
            Some(number_at(name, block.span.start).map_or(name, Name::Number))
        });
    }
}
