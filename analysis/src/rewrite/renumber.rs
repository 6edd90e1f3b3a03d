//! `renumber`: gives a function's numbered values and blocks consecutive numbers, in text order.
//!
//! ```text
//!   %2 = add i32 %0, 1          %2 = add i32 %0, 1
//!   %2 = mul i32 %2, 3    ->    %3 = mul i32 %2, 3
//!   ret i32 %2                  ret i32 %3
//! ```
//!
//! Where a number is defined twice, as after pasting a line, a use means the nearest one above it.
//! A use of a number that nothing defines must not come to mean some value by chance.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::preds_list;
use super::edits::Edits;
use super::request::{Offer, Refusal, Request};
use crate::diagnostic::Code;
use crate::ir::{Body, Form, ItemId, Module};
use crate::source::{Edit, Name, Span, Token, TokenKind, Tokens};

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

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    renumber_all(request.module(), request.items().into_iter())
}

/// Renumbers the functions that another action has changed, if the release that the module is
/// written for allows no gap in the numbers.
pub fn close_gaps(
    module: &Module,
    changed: impl Iterator<Item = ItemId>,
) -> Result<Edits, Refusal> {
    if Form::SkippedNumber.releases().contains(module.output_version()) {
        return Ok(Edits::default());
    }
    renumber_all(module, changed)
}

fn renumber_all(module: &Module, items: impl Iterator<Item = ItemId>) -> Result<Edits, Refusal> {
    let mut edits = Edits::default();
    let mut renumbered = FxHashMap::default();
    for item in items {
        let Some(function) = module.entity(item).function() else { continue };
        let Some(body) = &function.body else { continue };
        let definitions = definitions(body);
        renumber(module, item, body, &definitions, &mut edits)?;
        renumbered.insert(function.global.name, definitions);
    }
    for item in module.items().filter(|&item| !module.lowered(item).block_owners.is_empty()) {
        let text = module.text(item);
        for (function, block) in block_addresses(&text) {
            let definitions = renumbered.get(&function).and_then(|all| all.get(&block.name()));
            if let Some([definition, ..]) = definitions.map(Vec::as_slice)
                && Name::Number(definition.number) != block.name()
            {
                edits.push(
                    module,
                    item,
                    Edit::replace(block.span, format!("%{}", definition.number)),
                );
            }
        }
    }
    Ok(edits)
}

/// The function and the block of each `blockaddress` and `uselistorder_bb`.
pub(super) fn block_addresses(text: &str) -> impl Iterator<Item = (Name, Token<'_>)> {
    let tokens = Tokens::new(text).code().filter(|token| !token.is(b'(') && !token.is(b','));
    tokens.tuple_windows().filter_map(|(word, function, block)| {
        let is_address = word.is_word("blockaddress") || word.is_word("uselistorder_bb");
        is_address.then(|| (function.name(), block))
    })
}

type Definitions = FxHashMap<Name, Vec<Definition>>;

struct Definition {
    name_span: Span,
    /// From where on a use can mean it.
    visible_from: u32,
    number: u32,
}

fn definitions(body: &Body) -> Definitions {
    let mut by_name = Definitions::default();
    let mut next = 0;
    let mut define = |name: Name, name_span: Span, visible_from: u32| {
        if let Name::Number(_) = name {
            by_name.entry(name).or_default().push(Definition {
                name_span,
                visible_from,
                number: next,
            });
            next += 1;
        }
    };
    for argument in body.arguments.values() {
        define(argument.name, argument.name_span, 0);
    }
    for (id, block) in body.blocks.iter().filter(|(_, block)| block.is_defined) {
        define(block.name, block.name_span, block.span.start);
        for (_, instruction) in body.instructions_of(id) {
            if let Some(name) = instruction.name {
                define(name, instruction.name_span, instruction.span.end);
            }
        }
    }
    by_name
}

fn renumber(
    module: &Module,
    item: ItemId,
    body: &Body,
    definitions: &Definitions,
    edits: &mut Edits,
) -> Result<(), Refusal> {
    let text = module.text(item);
    let type_names = module.lowered(item).references.iter().map(|reference| reference.span);
    let addresses = block_addresses(&text).map(|(_, block)| block.span);
    let not_local: FxHashSet<Span> = type_names.chain(addresses).collect();
    let is_written = |definition: &&Definition| !definition.name_span.is_empty();
    let written: FxHashMap<Name, Vec<&Definition>> = definitions
        .iter()
        .map(|(name, same)| (*name, same.iter().filter(is_written).collect()))
        .collect();
    let number_at = |name: Name, offset: u32| {
        let same = written.get(&name)?;
        let own = same.binary_search_by_key(&offset, |definition| definition.name_span.start);
        let visible = same.partition_point(|definition| definition.visible_from <= offset);
        let meant = same.get(own.unwrap_or(visible.saturating_sub(1))).copied();
        Some(meant.or(definitions[&name].first())?.number)
    };
    let unintended = unintended_numbers(definitions);
    for token in Tokens::new(&text).filter(|token| !not_local.contains(&token.span)) {
        let digits = match token.kind {
            TokenKind::Local => Span { start: token.span.start + 1, end: token.span.end },
            TokenKind::Label => Span { start: token.span.start, end: token.span.end - 1 },
            _ => continue,
        };
        let name = token.name();
        match number_at(name, token.span.start) {
            Some(number) if Name::Number(number) != name => {
                edits.push(module, item, Edit::replace(digits, number.to_string()));
            }
            None if unintended.contains(&name) => {
                return Err(Refusal::Because(format!(
                    "`%{name}` is used but not defined, and would come to mean another value; \
                     repair that first"
                )));
            }
            _ => {}
        }
    }
    for block in body.blocks.values() {
        let Some(list) = preds_list(&text, block) else { continue };
        for token in Tokens::starting_at(&text[..list.end as usize], list.start as usize) {
            if token.kind == TokenKind::Local
                && let Some(number) = number_at(token.name(), block.span.start)
                && Name::Number(number) != token.name()
            {
                edits.push(module, item, Edit::replace(token.span, format!("%{number}")));
            }
        }
    }
    Ok(())
}

/// The new numbers that no use can have meant already. That leaves out the second of two `%2`s if
/// it becomes `%3` while the first stays: there a use of `%3` shows which number was mistyped.
fn unintended_numbers(definitions: &Definitions) -> FxHashSet<Name> {
    let mut numbers = FxHashSet::default();
    for (name, same) in definitions {
        let is_mistyped = matches!(&**same, [first, second]
            if Name::Number(first.number) == *name && second.number == first.number + 1);
        if !is_mistyped {
            numbers.extend(same.iter().map(|definition| Name::Number(definition.number)));
        }
    }
    numbers
}
