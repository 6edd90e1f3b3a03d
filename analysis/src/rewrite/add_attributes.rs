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

use super::editor::Editor;
use super::request::{Offer, Refusal, Request, Scope};
use super::sizes::Doubtful;
use crate::attributor::{Context, Deduction, Exploration, Slot};
use crate::ir::{Attr, Attribute, AttributeKind, AttributeValue, print};
use crate::source::Version;

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((context, span)) = request.cursor() else { return Vec::new() };
    let module = request.module();
    if span.start > context.function.header.header_span.end
        || missing(&context, module.output_version(), &Doubtful::new(module)).is_empty()
    {
        return Vec::new();
    }
    vec![
        Offer::new(format!("Add the proven attributes to @{}", context.name()), request.scope),
        Offer::new("Add the proven attributes to every function", Scope::Module),
    ]
}

pub fn manifest(request: &Request<'_>, editor: &mut Editor<'_>) -> Result<(), Refusal> {
    let doubtful = Doubtful::new(request.module());
    for context in request.functions() {
        request.cancel.check()?;
        if request.place().is_some() && !context.is_exact() {
            return Err(Refusal::Because(format!(
                "the linker may replace `@{}` with a body of which less is true",
                context.name()
            )));
        }
        let item = context.function.item;
        for of_slot in
            missing(&context, editor.dialect().version, &doubtful).chunk_by(|a, b| a.slot == b.slot)
        {
            let slot = of_slot[0].slot;
            // A group's `memory` would override the header's, so it has to go as well.
            let is_superseded = |old: &Attribute| of_slot.iter().any(|new| supersedes(new, old));
            editor.remove_attributes(item, written(&context, slot), &is_superseded);
            let added =
                of_slot.iter().map(|new| AttributeKind::Keyword(new.attribute, new.value.clone()));
            editor.add_attributes(item, slot, &added.collect_vec());
        }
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
fn missing(context: &Context<'_>, version: Version, doubtful: &Doubtful) -> Vec<Deduction> {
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
        let item = &context.function.item;
        match (attribute, value) {
            (Attr::Align | Attr::Dereferenceable, _) if doubtful.offsets.contains(item) => false,
            (Attr::Dereferenceable, _) if doubtful.sizes.contains(item) => false,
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
