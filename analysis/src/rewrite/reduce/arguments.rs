//! `remove-argument` and `replace-with-argument`: change a function's parameters, and its calls.
//!
//! ```text
//! define i32 @f(i32 %x, i32 %y) {        define i32 @f(i32 %x) {
//!   %s = add i32 %x, %y            ->      %s = add i32 %x, 0
//! ```
//!
//! A call passes zero for a new parameter.

use std::sync::Arc;

use super::draft::{Draft, check_use_lists, zero};
use super::site::{Site, offer};
use crate::ir::print::WrittenType;
use crate::ir::{
    Attr, Attribute, AttributeKind, Attributes, Body, Detail, Flags, InstId, Intrinsic, Module,
    Opcode, Operand, Type, Value,
};
use crate::rewrite::editor::{Editor, FunctionEditor};
use crate::rewrite::edits::Edits;
use crate::rewrite::request::{Offer, Refusal, Request};
use crate::source::{Name, Span, Symbol};

#[derive(Clone, Copy)]
enum Change {
    Remove(usize),
    Append(WrittenType),
}

pub fn removal_offers(request: &Request<'_>) -> Vec<Offer> {
    let Some(site) = Site::of(request).ok().filter(Site::is_in_header) else { return Vec::new() };
    let Some(index) = parameter_at(site) else { return Vec::new() };
    let name = site.function.body.as_ref().and_then(|body| body.arguments.values().nth(index));
    offer(
        request,
        match name {
            Some(argument) => format!("Remove the argument `%{}`", argument.name),
            None => format!("Remove argument {}", index + 1),
        },
    )
}

pub fn removal_edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let (module, site) = (request.module(), Site::of(request)?);
    let index =
        parameter_at(site).ok_or_else(|| Refusal::because("the function has no argument"))?;
    check_signature_is_free(request, site)?;
    let Some(id) = site.function.body.as_ref().and_then(|it| it.arguments.keys().nth(index)) else {
        let mut editor = Editor::new(module);
        editor.remove_declared_parameter(site.item, index);
        update_other_items(&mut editor, site, Change::Remove(index))?;
        return Ok(editor.finish());
    };
    let mut draft = Draft::open(module, site)?;
    draft.replace_with_zero(id.into())?;
    draft.function.remove_parameter(id);
    finish(draft, site, Change::Remove(index))
}

pub fn replacement_offers(request: &Request<'_>) -> Vec<Offer> {
    let Ok(site) = Site::of(request) else { return Vec::new() };
    let (Ok(body), Ok(id)) = (site.body(), replaceable(site)) else { return Vec::new() };
    offer(request, format!("Replace `{}` by a new argument", body.spell(id.into())))
}

pub fn replacement_edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let site = Site::of(request)?;
    let id = replaceable(site)?;
    check_signature_is_free(request, site)?;
    let mut draft = Draft::open(request.module(), site)?;
    let ty = draft.function.type_of(id.into());
    let stem = match draft.body[id].name {
        Some(name @ Name::Text(text)) => {
            draft.function.names.release(name);
            text.as_str()
        }
        _ => "arg",
    };
    let argument = draft.function.add_parameter(stem, ty);
    draft.function.delete(id);
    draft.replace(id.into(), argument)?;
    finish(draft, site, Change::Append(ty))
}

fn replaceable(site: Site<'_>) -> Result<InstId, Refusal> {
    let body = site.body()?;
    let can_be_passed = |id: &InstId| {
        let (opcode, ty) = (body[*id].opcode, body[*id].ty);
        let is_plain = ty.is_sized() && !ty.to_string().contains("x86_amx");
        is_plain && !opcode.is_terminator() && !opcode.is_exception_pad()
    };
    let id = site.instruction().filter(can_be_passed);
    id.ok_or_else(|| Refusal::because("no value there could be an argument"))
}

/// The only one at the place, or one that the instruction there uses, or else the last.
fn parameter_at(site: Site<'_>) -> Option<usize> {
    let parameters = &site.function.parameters;
    let written = parameters.iter().rposition(|parameter| parameter.span.meets(site.span));
    let used = || {
        let (body, id) = (site.function.body.as_ref()?, site.instruction()?);
        let is_used =
            |argument| body[id].operands.iter().any(|it| it.value == Value::Argument(argument));
        body.arguments.keys().position(is_used)
    };
    written.or_else(used).or(parameters.len().checked_sub(1))
}

fn check_signature_is_free(request: &Request<'_>, site: Site<'_>) -> Result<(), Refusal> {
    let (module, header) = (request.module(), site.function);
    check_use_lists(module)?;
    let is_placed =
        |it: &Attribute| matches!(it.keyword(), Some(Attr::InAlloca | Attr::Preallocated));
    let convention = header.convention.to_string();
    if Intrinsic::is_reserved(site.name().as_str()) {
        return Err(Refusal::because("an intrinsic has a fixed type"));
    }
    if ["x86_intr", "amdgpu_cs_chain"].iter().any(|it| convention.starts_with(it))
        || header.global.attachment("callback").is_some()
        || header.parameters.iter().flat_map(|it| &it.attributes).any(is_placed)
        || module.attributes(&header.attributes).text("modular-format").is_some()
    {
        return Err(Refusal::because("its convention or its attributes depend on its parameters"));
    }
    let has_typed_pointers = Editor::new(module).dialect().has_typed_pointers;
    for item in module.items() {
        let references = module.lowered(item).references.iter();
        let uses = references.filter(|it| it.symbol == Symbol::Global(site.name())).count();
        if uses == 0 && item != site.item {
            continue;
        }
        let body = module.entity(item).body();
        let calls = body.map(|body| calls(body, site)).unwrap_or_default();
        if request.verified.is_broken(item) {
            return Err(Refusal::because(
                "some code that names it has an error; repair that first",
            ));
        }
        if has_typed_pointers && calls.len() < uses {
            return Err(Refusal::because("its address is taken, as a typed pointer"));
        }
        let must_match = |id: InstId, flags: Flags| {
            flags.contains(Flags::MUSTTAIL) && (item == site.item || calls.contains(&id))
        };
        if body.is_some_and(|it| it.instructions.iter().any(|(id, it)| must_match(id, it.flags))) {
            return Err(Refusal::because("a `musttail` call ties its type to another function's"));
        }
    }
    Ok(())
}

/// The calls of the function, with its own type.
fn calls(body: &Body, site: Site<'_>) -> Vec<InstId> {
    let is_call = |id: &InstId| {
        body.callee(&body[*id]) == Some(site.name())
            && body[*id].call().is_some_and(|call| call.ty == site.function.global.value_type)
    };
    body.instructions.keys().filter(is_call).collect()
}

fn finish(mut draft: Draft<'_>, site: Site<'_>, change: Change) -> Result<Edits, Refusal> {
    for id in calls(draft.body, site) {
        update_call(draft.editor.module(), &mut draft.function, id, site, change)?;
    }
    update_other_items(&mut draft.editor, site, change)?;
    Ok(draft.finish())
}

fn counts_parameters(attribute: &Attribute) -> bool {
    attribute.keyword() == Some(Attr::AllocSize)
}

fn update_other_items(
    editor: &mut Editor<'_>,
    site: Site<'_>,
    change: Change,
) -> Result<(), Refusal> {
    let module = editor.module();
    if matches!(change, Change::Remove(_)) {
        editor.remove_attributes(site.item, &site.function.attributes, &counts_parameters);
    }
    for item in module.items().filter(|&item| item != site.item) {
        let calls = module.entity(item).body().map(|body| calls(body, site)).unwrap_or_default();
        if !calls.is_empty()
            && let Some(mut caller) = editor.open(item)
        {
            for id in calls {
                update_call(module, &mut caller, id, site, change)?;
            }
            editor.commit(caller);
        }
    }
    Ok(())
}

fn update_call(
    module: &Module,
    caller: &mut FunctionEditor<'_>,
    id: InstId,
    callee: Site<'_>,
    change: Change,
) -> Result<(), Refusal> {
    let Some(mut call) = caller[id].call().cloned() else { return Ok(()) };
    if caller[id].opcode == Opcode::CallBr {
        return Err(Refusal::because("a `callbr` calls it"));
    }
    let mut types: Vec<Type> = callee.function.parameters.iter().map(|it| it.ty).collect();
    let (mut operands, mut attributes) =
        (caller[id].operands.to_vec(), call.argument_attributes.to_vec());
    match change {
        Change::Remove(index) => {
            types.remove(index);
            attributes.remove(index);
            operands.remove(index + 1);
        }
        Change::Append(ty) => {
            let (value, span) = (zero(caller, ty)?, Span::default());
            attributes.insert(types.len(), Attributes::default());
            operands.insert(types.len() + 1, Operand { value, ty: ty.ty, span, type_span: span });
            types.push(ty.ty);
        }
    }
    let growth = operands.len() as isize - caller[id].operands.len() as isize;
    for bundle in &mut call.bundles {
        let shift = |index: usize| index.saturating_add_signed(growth);
        bundle.operands = shift(bundle.operands.start)..shift(bundle.operands.end);
    }
    let old_attributes = call.attributes.clone();
    let written = module.attributes(&old_attributes);
    if written.has(Attr::AllocSize) {
        let is_kept =
            |it: &&Attribute| !counts_parameters(it) && !matches!(it.kind, AttributeKind::Group(_));
        call.attributes = written.iter().filter(is_kept).cloned().collect();
    }
    call.ty = Type::function(callee.function.result, types, callee.function.variadic);
    call.argument_attributes = attributes.into();
    caller.update(id, |instruction| {
        (instruction.operands, instruction.detail) =
            (operands.into(), Detail::Call(Arc::new(call)));
    });
    Ok(())
}
