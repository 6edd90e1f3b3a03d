//! `add-attributes`: writes what is proven of a function into its header.
//!
//! ```text
//! define i32 @get(ptr %p) {       define i32 @get(ptr captures(none) readonly nonnull %p)
//!   %v = load i32, ptr %p    ->       nounwind memory(argmem: read) willreturn {
//! ```
//!
//! Attributes go in the header itself, so that a shared group stays right for its other users.
//! Nothing is written on a body that the linker may replace.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::edits::ItemEdits;
use super::manifest::Manifest;
use super::{Offer, Refusal, Request, Scope};
use crate::attributor::{Context, Deduction, Exploration, Slot};
use crate::ir::{Attr, Attribute, AttributeKind, AttributeValue, Entity, Module, print};
use crate::source::{ItemKind, Span, Symbol, Version};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let version = request.module().output_version();
    let is_on_header = |context: &Context<'_>| {
        request
            .place()
            .is_some_and(|(_, span)| span.start <= context.function.header.header_span.end)
    };
    let Some(context) = request
        .functions()
        .find(|context| is_on_header(context) && !missing(context, version).is_empty())
    else {
        return Vec::new();
    };
    vec![
        Offer::new(format!("Add the proven attributes to @{}", context.name()), request.scope),
        Offer::new("Add the proven attributes to every function", Scope::Module),
    ]
}

pub fn manifest(request: &Request<'_>, manifest: &mut Manifest) -> Result<(), Refusal> {
    let module = request.module();
    let version = module.output_version();
    let mut groups = NewGroups::new(module);
    for context in request.functions() {
        request.cancel.check()?;
        if request.place().is_some() && !context.is_exact() {
            return Err(Refusal::Because(format!(
                "the linker may replace `@{}` with a body of which less is true",
                context.name()
            )));
        }
        let mut edits = manifest.edits.of(module, context.function.item);
        for (slot, deductions) in
            &missing(&context, version).into_iter().chunk_by(|deduction| deduction.slot)
        {
            write(&context, slot, &deductions.collect_vec(), version, &mut edits, &mut groups);
        }
    }
    if let Some(last) =
        module.items_of(ItemKind::AttributeGroup).last().filter(|_| !groups.numbers.is_empty())
    {
        let definitions = groups.numbers.iter().sorted_by_key(|(_, number)| **number);
        let text: String = definitions
            .map(|(words, number)| format!("\nattributes #{number} = {{ {words} }}"))
            .collect();
        manifest.edits.of(module, last).insert(module.item(last).code_length, text);
    }
    Ok(())
}

fn written<'a>(context: &Context<'a>, slot: Slot) -> &'a [Attribute] {
    let header = context.function.header;
    match slot {
        Slot::Function => &header.attributes,
        Slot::Result => &header.result_attributes,
        Slot::Argument(index) => &header.parameters[index].attributes,
    }
}

/// The deductions that may be written, and say more than the file does, sorted by slot.
fn missing(context: &Context<'_>, version: Version) -> Vec<Deduction> {
    if !context.is_exact() || context.get::<Exploration>().is_dead {
        return Vec::new();
    }
    let readable = |deduction: Deduction| {
        let value = print::weakened(deduction.attribute, &deduction.value, version)?;
        Some(Deduction { value, ..deduction })
    };
    let mut deductions = context.deductions().into_iter().filter_map(readable).collect_vec();
    deductions.retain(|Deduction { slot, attribute, value }| {
        let set = context.function.module.attributes(written(context, *slot));
        match (attribute, value) {
            (_, AttributeValue::Memory(effects)) => {
                set.memory() != *effects
                    && set.memory() | *effects == set.memory()
                    && set.is_complete()
            }
            (_, AttributeValue::Captures(captures)) => set.captures() != *captures,
            // With `byref`, the alignment is part of the calling convention.
            (_, AttributeValue::Integer(strength)) => {
                set.integer(*attribute) < Some(*strength) && !set.has(Attr::ByRef)
            }
            _ => !set.has(*attribute),
        }
    });
    deductions.sort_by_key(|deduction| deduction.slot);
    deductions
}

/// Whether writing `new` makes `old` redundant or contradictory.
fn supersedes(new: &Deduction, old: &Attribute) -> bool {
    old.keyword() == Some(new.attribute)
        || match new.attribute {
            Attr::Memory | Attr::ReadNone | Attr::ReadOnly | Attr::WriteOnly => old.limits_memory(),
            Attr::Captures => old.keyword() == Some(Attr::NoCapture),
            _ => false,
        }
}

fn write(
    context: &Context<'_>,
    slot: Slot,
    deductions: &[Deduction],
    version: Version,
    edits: &mut ItemEdits<'_>,
    groups: &mut NewGroups<'_>,
) {
    let header = context.function.header;
    let is_superseded = |old: &Attribute| deductions.iter().any(|new| supersedes(new, old));
    let list = written(context, slot);
    for old in list {
        let replacement = match old.kind {
            AttributeKind::Group(number) => groups.without(number, is_superseded),
            _ => is_superseded(old).then(String::new),
        };
        if let Some(replacement) = replacement {
            let space = u32::from(
                replacement.is_empty() && edits.text[..old.span.start as usize].ends_with(' '),
            );
            edits.replace(Span { start: old.span.start - space, end: old.span.end }, replacement);
        }
    }
    let kinds =
        deductions.iter().map(|new| AttributeKind::Keyword(new.attribute, new.value.clone()));
    let words = kinds.map(|kind| print::attribute(&kind, version)).join(" ");
    match slot {
        Slot::Result => edits.insert(header.global.type_span.start, format!("{words} ")),
        Slot::Argument(index) => edits.insert(
            list.last().map_or(header.parameters[index].type_span, |last| last.span).end,
            format!(" {words}"),
        ),
        Slot::Function => {
            let before_groups = list.iter().find(|old| matches!(old.kind, AttributeKind::Group(_)));
            let at = before_groups.map_or(header.attributes_end, |group| {
                edits.text[..group.span.start as usize].trim_end_matches(' ').len() as u32
            });
            edits.insert(at, format!(" {words}"));
        }
    }
}

/// Copies of attribute groups. A group's `memory` would override the header's, so a function with
/// a better one moves to a copy that lacks it.
struct NewGroups<'a> {
    module: &'a Module,
    numbers: FxHashMap<String, u32>,
    first_free: u32,
}

impl<'a> NewGroups<'a> {
    fn new(module: &'a Module) -> Self {
        let number =
            |symbol| if let Symbol::AttributeGroup(number) = symbol { Some(number) } else { None };
        let defined = module
            .items_of(ItemKind::AttributeGroup)
            .filter_map(|id| number(module.item(id).symbol()?));
        let used = module
            .items()
            .flat_map(|id| &module.lowered(id).references)
            .filter_map(|reference| number(reference.symbol));
        let first_free = defined.chain(used).max().map_or(0, |last| last.saturating_add(1));
        NewGroups { module, numbers: FxHashMap::default(), first_free }
    }

    /// What to write instead of a group that holds superseded attributes, if it does.
    fn without(
        &mut self,
        number: u32,
        is_superseded: impl Fn(&Attribute) -> bool,
    ) -> Option<String> {
        let item = self.module.find(Symbol::AttributeGroup(number))?.item;
        let Entity::AttributeGroup { attributes, .. } = self.module.entity(item) else {
            return None;
        };
        attributes.iter().any(&is_superseded).then_some(())?;
        let kept = attributes.iter().filter(|old| !is_superseded(old));
        let words = kept.map(|old| self.module.snippet(item, old.span)).join(" ");
        if words.is_empty() {
            return Some(words);
        }
        let next = self.first_free.saturating_add(self.numbers.len() as u32);
        Some(format!("#{}", self.numbers.entry(words).or_insert(next)))
    }
}
