//! A type's size and field offsets, and the member that a `getelementptr` selects.

use super::excerpt::shorten;
use crate::ide::target::Cursor;
use crate::ide::{Markup, Text};
use crate::ir::{Body, Detail, Entity, Instruction, Module, Type, TypeKind};
use crate::source::Span;

const MOST_FIELDS: usize = 32;

/// The type's name, with its size if the data layout is known.
pub(super) fn heading(module: &Module, ty: Type) -> Text {
    let name = Text::new().code(shorten(&ty.to_string()));
    let layout = module.layout();
    if !module.has_exact_layout() {
        return name;
    }
    match layout.size(ty).zip(layout.align(ty)) {
        Some((1, align)) => name.plain(format!(": 1 byte, aligned to {align}")),
        Some((size, align)) => name.plain(format!(": {size} bytes, aligned to {align}")),
        None => name,
    }
}

pub(super) fn describe(module: &Module, ty: Type) -> Markup {
    let mut markup = Markup::default();
    markup.paragraph(heading(module, ty));
    let TypeKind::Struct { fields, .. } = ty.kind() else { return markup };
    if !module.has_exact_layout() {
        markup.paragraph("Its size and offsets need a `target datalayout`.");
        return markup;
    }
    let Some(layout) = module.layout().of_struct(ty) else { return markup };
    for (index, (&field, &offset)) in
        fields.iter().zip(&layout.offsets).enumerate().take(MOST_FIELDS)
    {
        let end = offset.saturating_add(module.layout().size(field).unwrap_or(0));
        let mut member = Text::new().code(shorten(&field.to_string()));
        if let padding @ 1.. =
            layout.offsets.get(index + 1).unwrap_or(&layout.size).saturating_sub(end)
        {
            member = member.plain(format!(", then {padding} of padding"));
        }
        markup.row([format!("field {index}").into(), format!("offset {offset}").into(), member]);
    }
    if let more @ 1.. = fields.len().saturating_sub(MOST_FIELDS) {
        markup.row([format!("and {more} more").into()]);
    }
    markup
}

/// The array, vector or struct type whose text holds the cursor.
pub(super) fn describe_written(cursor: &Cursor) -> Option<Markup> {
    let ty = written(cursor).filter(|ty| ty.is_aggregate() || ty.is_vector())?;
    Some(describe(cursor.module(), ty))
}

/// The outermost type whose text holds the cursor. For the word `ptr`, only a pointer type.
pub(super) fn written(cursor: &Cursor) -> Option<Type> {
    let mut types: Vec<(Span, Type)> = Vec::new();
    match (cursor.instruction, cursor.module().entity(cursor.item)) {
        (Some(id), entity) => {
            let instruction = &entity.body()?[id];
            types
                .extend(instruction.operands.iter().map(|operand| (operand.type_span, operand.ty)));
            types.push(match instruction.detail {
                Detail::Alloca { allocated: ty, .. } | Detail::GetElementPtr { element: ty } => {
                    (instruction.type_span, ty)
                }
                _ => (instruction.type_span, instruction.ty),
            });
        }
        (None, Entity::Function(function)) => {
            types.extend(function.parameters.iter().map(|it| (it.type_span, it.ty)));
            types.push((function.global.type_span, function.result));
        }
        (None, entity) => types.extend(entity.global().map(|it| (it.type_span, it.value_type))),
    }
    let (_, ty) = types.into_iter().find(|(span, _)| span.contains(cursor.span))?;
    (ty.is_pointer() || cursor.text() != "ptr").then_some(ty)
}

/// What a `getelementptr` selects, and the offset in bytes as a sum over its indices.
pub(super) fn selection(module: &Module, body: &Body, gep: &Instruction) -> Option<Markup> {
    const MOST_INDICES: usize = 16;
    let Detail::GetElementPtr { element } = gep.detail else { return None };
    let indices =
        gep.operands.get(1..).filter(|indices| (1..=MOST_INDICES).contains(&indices.len()))?;
    let layout = module.layout();
    let mut text = Text::new().plain("Points to ");
    let mut steps = Vec::new();
    let mut bytes = module.has_exact_layout().then_some(0i128);
    let mut terms = Vec::new();
    let mut ty = element;
    for (position, index) in indices.iter().enumerate() {
        let literal = body.constant(index.value).and_then(|constant| constant.as_i64());
        let spelling = shorten(&body.spell(index.value));
        let step = if position > 0 && matches!(ty.kind(), TypeKind::Struct { .. }) {
            let field = u64::try_from(literal?).ok()?;
            let offset =
                layout.of_struct(ty).and_then(|it| it.offsets.get(field as usize).copied());
            ty = ty.member(field)?;
            steps.push(Text::from(format!("field {field} of ")));
            offset.map(i128::from)
        } else {
            if position > 0 {
                let (TypeKind::Array { element, .. } | TypeKind::Vector { element, .. }) =
                    ty.kind()
                else {
                    return None;
                };
                ty = *element;
            }
            if position > 0 || literal != Some(0) {
                steps.push(Text::from("element ").code(&spelling).plain(" of "));
            }
            layout.size(ty).and_then(|stride| {
                terms.extend(literal.is_none().then(|| format!("{stride} × {spelling}")));
                i128::from(stride).checked_mul(literal.unwrap_or(0).into())
            })
        };
        bytes = bytes.zip(step).and_then(|(bytes, step)| bytes.checked_add(step));
    }
    text = steps.into_iter().rev().fold(text, Text::then);
    text =
        text.code(shorten(&body.spell(gep.operand(0)))).plain(": ").code(shorten(&ty.to_string()));
    if let Some(bytes) = bytes {
        terms.extend((bytes != 0 || terms.is_empty()).then(|| bytes.to_string()));
        text = text.plain(" at byte offset ").code(terms.join(" + "));
    }
    let mut markup = Markup::default();
    markup.paragraph(text);
    Some(markup)
}
