//! The object behind a pointer, where a load gets its value, and whether a store is dead.

use itertools::Itertools;

use super::{Explanation, Position, Status};
use crate::alias::{Death, Definition, Fate, MemoryDependence, Source};
use crate::attributor::{Context, Exploration};
use crate::domains::Object;
use crate::ir::{Attr, InstId, Opcode, Value};

/// How many instructions or objects are named.
const MOST_NAMED: usize = 3;

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let function = context.function;
    let (value, user) = match position {
        Position::Value { value, user } => (value, user),
        Position::Instruction(id) => (id.into(), None),
        Position::Function | Position::Block(_) => return Vec::new(),
    };
    let can_run = |&id: &InstId| context.get::<Exploration>().can_run(function, id);
    let memory = context.memory_dependence();
    let mut rows = Vec::new();
    rows.extend(pointee(context, &memory, value, user));
    if let Some(id) = value.as_instruction().filter(can_run) {
        rows.extend(memory.source(id).and_then(|source| reads(context, source)));
        rows.extend(memory.fate(id).map(|fate| stores(context, fate)));
    }
    rows
}

fn object_name(context: &Context<'_>, object: Object) -> Option<String> {
    let function = context.function;
    let spell = |value: Value| function.written.spell(value);
    let name = match object {
        Object::Alloca(id) => format!("the stack slot `{}`", spell(id.into())),
        Object::Allocation(id) => format!("the allocation `{}`", spell(id.into())),
        Object::Global(name) => format!("`@{name}`"),
        Object::Argument(id)
            if function.parameter_attributes(id.as_u32() as usize).has(Attr::NoAlias) =>
        {
            format!("the `noalias` argument `{}`", spell(id.into()))
        }
        Object::Argument(id) => format!("the argument `{}`", spell(id.into())),
        Object::Unknown(value) if function.is_written(value) => {
            format!("what `{}` points to", spell(value))
        }
        Object::Null => "null".to_owned(),
        Object::Unknown(_) | Object::Undefined => return None,
    };
    Some(match function.object_size(object) {
        Some(size) => format!("{name}, of size {size}"),
        None => name,
    })
}

fn pointee(
    context: &Context<'_>,
    memory: &MemoryDependence<'_>,
    written: Value,
    user: Option<InstId>,
) -> Option<Explanation> {
    let function = context.function;
    let pointer = function.resolve(written);
    if !function.written.type_of(written).is_pointer() || !written.is_local() {
        return None;
    }
    let objects = function.objects(pointer);
    if objects.len() > MOST_NAMED || pointer.is_local() && *objects == [function.object(pointer)] {
        return None;
    }
    let names: Vec<String> =
        objects.iter().map(|&object| object_name(context, object)).collect::<Option<_>>()?;
    let address = user.or(written.as_instruction()).and_then(|user| memory.address(pointer, user));
    let from_start =
        address.filter(|it| it.global.is_some() || *objects == [function.object(it.base)]);
    let place = match from_start.map(|it| (it.offset.as_constant(), it.offset.bounds())) {
        Some((Some(offset), _)) => format!("to offset {offset} of"),
        Some((_, Some((low, high)))) if high.abs_diff(low) < 1 << 31 => {
            format!("to an offset from {low} to {high} of")
        }
        _ => "into".to_owned(),
    };
    Some(Explanation::new(
        "Points",
        Status::Known,
        format!("{place} {}", names.iter().join(", or into ")),
    ))
}

/// "the `store`" or "the call of `@f`".
fn describe(context: &Context<'_>, id: InstId) -> String {
    let body = context.function.written;
    match body.callee(&body[id]) {
        Some(callee) => format!("the call of `@{callee}`"),
        None => format!("the `{}`", body[id].opcode),
    }
}

/// One row of alternatives, each with the instruction that it points at.
fn listed(
    context: &Context<'_>,
    mut row: Explanation,
    parts: Vec<(String, Option<InstId>)>,
) -> Explanation {
    let rest = parts.len().saturating_sub(MOST_NAMED);
    for (index, (text, place)) in parts.into_iter().take(MOST_NAMED).enumerate() {
        row = row.then(if index == 0 { text } else { format!(", or {text}") });
        if let Some(id) = place {
            row = row.at(context, context.function.written[id].opcode_span);
        }
    }
    if rest > 0 { row.then(format!(", or {rest} more")) } else { row }
}

fn reads(context: &Context<'_>, source: Source) -> Option<Explanation> {
    let body = context.function.written;
    let definitions = match source {
        Source::Initializer(name) => {
            let is_constant = context.function.module.variable(name)?.is_constant;
            let why = if is_constant {
                "which is constant"
            } else {
                "which is internal and never written"
            };
            return Some(Explanation::new(
                "Reads",
                Status::Known,
                format!("the initializer of `@{name}`, {why}"),
            ));
        }
        Source::Definitions(definitions) if definitions.is_empty() => return None,
        Source::Definitions(definitions) => definitions,
    };
    let parts = definitions.into_iter().map(|definition| match definition {
        Definition::Write(id) if body[id].opcode == Opcode::Store => {
            (format!("the `store` of `{}`", body.spell(body[id].operand(0))), Some(id))
        }
        Definition::Write(id) => (format!("what {} writes", describe(context, id)), Some(id)),
        Definition::Load(id) => ("the same as the `load`".to_owned(), Some(id)),
        Definition::Fresh(id) => {
            (format!("memory that is uninitialised since {}", describe(context, id)), Some(id))
        }
        Definition::Clobber(id) => (
            format!("whatever is left by {}, which may write there", describe(context, id)),
            Some(id),
        ),
        Definition::Entry => ("what was there when the function was called".to_owned(), None),
    });
    Some(listed(context, Explanation::new("Reads", Status::Known, ""), parts.collect()))
}

fn stores(context: &Context<'_>, fate: Fate) -> Explanation {
    let body = context.function.written;
    let deaths = match fate {
        Fate::Seen(id) => {
            let text = match body[id].opcode {
                Opcode::Ret => "may be read by the caller after the `ret`".to_owned(),
                _ => format!("may be seen at {}", describe(context, id)),
            };
            return Explanation::new("Stored value", Status::Known, text)
                .at(context, body[id].opcode_span);
        }
        Fate::Dead(deaths) => deaths,
    };
    let parts = deaths.into_iter().map(|death| match death {
        Death::Overwritten(id) => (format!("{} overwrites it", describe(context, id)), Some(id)),
        Death::Released(id) => (format!("its object ends at {}", describe(context, id)), Some(id)),
    });
    listed(
        context,
        Explanation::new("Dead store", Status::Known, "nothing reads it before "),
        parts.collect(),
    )
}
