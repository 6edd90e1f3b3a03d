//! The kinds of node that each field of a debug-info node may refer to, as its schema gives them.

use super::kind_of;
use crate::ir::{DebugKind, Field, FieldKind, Metadata, Node, NodeClass};
use crate::verify::Context;
use crate::verify::rule::{Check, ensure};

/// Whether `value` is of the class, or is not known.
pub(super) fn is_of<'m>(cx: &Context<'m>, value: &'m Metadata, class: NodeClass) -> bool {
    match value {
        _ if class == NodeClass::Any => true,
        Metadata::Reference(_) | Metadata::Node(_) => cx.node(value).is_none_or(|node| {
            node.kind.is_some() && kind_of(node).is_none_or(|kind| class.admits(kind))
        }),
        _ => false,
    }
}

pub(super) fn check<'m>(cx: &Context<'m>, kind: DebugKind, field: &'m Field) -> Check {
    let value = &field.value;
    if !matches!(
        value,
        Metadata::Reference(_) | Metadata::Node(_) | Metadata::String(_) | Metadata::Constant(_)
    ) {
        return Ok(());
    }
    let Some(schema) = field.name.and_then(|name| kind.field(name.as_str())) else { return Ok(()) };
    let name = schema.name;
    match schema.kind {
        FieldKind::SignedOrNode(_) | FieldKind::UnsignedOrNode(_)
            if value.as_constant().is_some() && kind != DebugKind::DIGenericSubrange => {}
        FieldKind::Node(class)
        | FieldKind::SignedOrNode(class)
        | FieldKind::UnsignedOrNode(class) => {
            ensure!(
                is_of(cx, value, class),
                InvalidDebugInfo,
                field.span,
                "`{name}` must be {}",
                class.describe()
            );
        }
        FieldKind::List(class) => {
            let list = cx.node(value);
            let is_tuple =
                list.map_or(matches!(value, Metadata::Reference(_)), |list| list.kind.is_none());
            ensure!(is_tuple, InvalidDebugInfo, field.span, "`{name}` must be a tuple, `!{{…}}`");
            for (index, entry) in list.into_iter().flat_map(Node::operands).enumerate() {
                if *entry == Metadata::Null {
                    // In a function type, `null` stands for `void` or `...`.
                    ensure!(
                        name == "types" || !cx.since(20),
                        InvalidDebugInfo,
                        field.span,
                        "entry {index} of `{name}` is `null`"
                    );
                } else {
                    ensure!(
                        is_of(cx, entry, class)
                            || (class == NodeClass::RetainedLocal && is_retained_in_23(cx, entry)),
                        InvalidDebugInfo,
                        field.span,
                        "entry {index} of `{name}` must be {}",
                        class.describe()
                    );
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// Since LLVM 23 a subprogram retains its local types and static variables too.
fn is_retained_in_23<'m>(cx: &Context<'m>, entry: &'m Metadata) -> bool {
    let variable = NodeClass::Exactly(DebugKind::DIGlobalVariableExpression);
    !cx.until(22) && (is_of(cx, entry, NodeClass::Type) || is_of(cx, entry, variable))
}
