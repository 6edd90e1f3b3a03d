//! How a node is written: its kind, the names of its fields, and the form of their values.
//!
//! LLVM checks this as it parses, so these are errors even where the node is never used.

use strum::IntoEnumIterator;

use super::is_definition;
use crate::diagnostic::Code;
use crate::ir::{ConstantFamily, DebugKind, Field, FieldKind, Metadata, Node, Presence};
use crate::source::{Releases, Span};
use crate::verify::Context;
use crate::verify::rule::{Check, ensure, fail, fault};

const RETIRED_FLAGS: [(&str, &str); 5] = [
    ("DIFlagArgumentNotModified", "drop it"),
    ("DIFlagBlockByrefStruct", "drop it"),
    ("DIFlagFixedEnum", "write `DIFlagEnumClass`"),
    ("DIFlagMainSubprogram", "write `DISPFlagMainSubprogram` in `spFlags`"),
    ("DIFlagTrivial", "drop it, and mark the other types `DIFlagNonTrivial`"),
];

/// The `!DIFoo` that starts a node.
pub(super) fn kind_span(node: &Node) -> Span {
    Span { start: node.span.start, end: node.span.start + 1 + node.kind_name().len() as u32 }
}

/// Checks one node, but not those that are written inside it.
pub(super) fn check(cx: &Context, node: &Node) -> Check<Option<DebugKind>> {
    if node.kind.is_none() {
        return node.fields.iter().try_for_each(operand).map(|()| None);
    }
    let Ok(kind) = node.kind_name().parse::<DebugKind>() else {
        let spelling = format!("!{}", node.kind_name());
        let mut finding = fault(
            Code::InvalidMetadata,
            kind_span(node),
            format!("`{spelling}` is not a kind of node"),
        );
        finding.suggest(&spelling, DebugKind::iter().map(|kind| format!("!{}", kind.name())));
        return Err(finding);
    };
    cx.require(kind.releases(), kind_span(node), format_args!("`!{}`", kind.name()))?;
    match kind {
        DebugKind::DIExpression => {
            node.fields.iter().try_for_each(|field| expression_element(cx, field))?
        }
        DebugKind::DIArgList => node.fields.iter().try_for_each(|field| {
            let is_value = matches!(field.value, Metadata::Constant(_) | Metadata::Local(_))
                && field.name.is_none();
            ensure!(
                is_value,
                InvalidMetadata,
                field.span,
                "`!DIArgList` holds typed values, such as `i32 %x`"
            );
            Ok(())
        })?,
        _ => named_fields(cx, node, kind).and_then(|()| combinations(cx, node, kind))?,
    }
    Ok(Some(kind))
}

/// An operand that holds metadata proper.
fn operand(field: &Field) -> Check {
    match &field.value {
        Metadata::Local(_) => fail!(
            InvalidMetadata,
            field.span,
            "a node belongs to the module, so it cannot hold a local value"
        ),
        Metadata::Node(node) if node.kind_name() == "DIArgList" => {
            fail!(
                InvalidMetadata,
                field.span,
                "`!DIArgList` stands only directly in a debug record"
            )
        }
        Metadata::Null
        | Metadata::Reference(_)
        | Metadata::Node(_)
        | Metadata::String(_)
        | Metadata::Constant(_) => Ok(()),
        _ => fail!(
            InvalidMetadata,
            field.span,
            "this must be metadata: a node such as `!0`, `!\"text\"`, a typed constant or `null`"
        ),
    }
}

fn expression_element(cx: &Context, field: &Field) -> Check {
    let is_encoding =
        matches!(&field.value, Metadata::Word(word) if word.as_str().starts_with("DW_ATE_"));
    ensure!(
        field.name.is_none(),
        InvalidMetadata,
        field.name_span(),
        "the operands of `!DIExpression` have no names"
    );
    constant(
        cx,
        field,
        if is_encoding { ConstantFamily::Encoding } else { ConstantFamily::Operation },
    )
}

fn named_fields(cx: &Context, node: &Node, kind: DebugKind) -> Check {
    let (schemas, mut seen) = (kind.fields(), 0u32);
    for field in &node.fields {
        let Some(name) = field.name.map(|name| name.as_str()) else {
            fail!(
                InvalidMetadata,
                field.span,
                "each field of `!{}` is written `name: value`",
                kind.name()
            );
        };
        let Some(index) = schemas.iter().position(|schema| schema.name == name) else {
            let mut finding = fault(
                Code::InvalidMetadata,
                field.name_span(),
                format!("`!{}` has no field `{name}`", kind.name()),
            );
            finding.suggest(name, schemas.iter().map(|schema| schema.name));
            return Err(finding);
        };
        cx.require(schemas[index].releases, field.name_span(), format_args!("the field `{name}`"))?;
        ensure!(
            seen & 1 << index == 0,
            InvalidMetadata,
            field.name_span(),
            "`{name}` is given twice"
        );
        seen |= 1 << index;
        let is_barred =
            schemas[index].presence == Presence::NonNull && matches!(field.value, Metadata::Null);
        ensure!(
            !is_barred,
            InvalidMetadata,
            field.span,
            "the `{name}` of a `!{}` cannot be `null`",
            kind.name()
        );
        value(cx, field, name, schemas[index].kind)?;
    }
    let is_missing =
        |index: &usize| schemas[*index].presence != Presence::Optional && seen & 1 << index == 0;
    match (0..schemas.len()).find(is_missing) {
        Some(index) => fail!(
            InvalidMetadata,
            kind_span(node),
            "`!{}` needs the field `{}`",
            kind.name(),
            schemas[index].name
        ),
        None => Ok(()),
    }
}

fn value(cx: &Context, field: &Field, name: &str, kind: FieldKind) -> Check {
    let is_number =
        matches!(field.value, Metadata::Unsigned(_) | Metadata::Signed(_) | Metadata::Huge);
    let (fits, expected) = match (kind, &field.value) {
        (FieldKind::Bool, value) => (
            matches!(value, Metadata::Word(word) if matches!(word.as_str(), "true" | "false")),
            "`true` or `false`",
        ),
        (FieldKind::String, value) => {
            (matches!(value, Metadata::Text(_)), "a string in quotes, with no `!`")
        }
        (FieldKind::Integer, _) => (is_number, "an integer"),
        (FieldKind::Unsigned(bits), _) => return within(field, name, 0, (1 << bits) - 1),
        (FieldKind::Signed(bits), _) => {
            return within(field, name, -(1 << (bits - 1)), (1 << (bits - 1)) - 1);
        }
        (FieldKind::UnsignedOrNode(_), _) if is_number => {
            return within(field, name, 0, u64::MAX.into());
        }
        (FieldKind::UnsignedOrNode(_), _) => {
            cx.require(Releases::since(21), field.span, format_args!("a node as `{name}`"))?;
            return operand(field);
        }
        (FieldKind::SignedOrNode(_), _) if is_number => {
            return within(field, name, i64::MIN.into(), i64::MAX.into());
        }
        (FieldKind::Flags(family), Metadata::Flags(flags)) => {
            return flags.iter().try_for_each(|flag| constant(cx, flag, family));
        }
        (FieldKind::Constant(family) | FieldKind::Flags(family), _) => {
            return constant(cx, field, family);
        }
        (FieldKind::Operands, Metadata::List(operands)) => {
            return operands.iter().try_for_each(operand);
        }
        (FieldKind::Operands, _) => (false, "a list in braces"),
        _ => return operand(field),
    };
    ensure!(fits, InvalidMetadata, field.span, "`{name}` takes {expected}");
    Ok(())
}

fn within(field: &Field, name: &str, least: i128, most: i128) -> Check {
    let number = match field.value {
        Metadata::Unsigned(number) => Some(i128::from(number)),
        Metadata::Signed(number) => Some(i128::from(number)),
        _ => None,
    };
    let fits = number.is_some_and(|number| (least..=most).contains(&number));
    ensure!(fits, InvalidMetadata, field.span, "`{name}` takes an integer from {least} to {most}");
    Ok(())
}

fn constant(cx: &Context, field: &Field, family: ConstantFamily) -> Check {
    let names = || family.constants().iter().map(|row| row.name);
    let word = match &field.value {
        Metadata::Unsigned(0) if family == ConstantFamily::Dialect => "",
        Metadata::Unsigned(number)
            if family.largest_number().is_some_and(|largest| *number <= largest) =>
        {
            return Ok(());
        }
        Metadata::Word(word) => word.as_str(),
        _ => "",
    };
    if let Some(known) = family.find(word) {
        return cx.require(known.releases, field.span, format_args!("`{word}`"));
    }
    if let Some((_, advice)) = RETIRED_FLAGS.iter().find(|(old, _)| *old == word) {
        fail!(RemovedSyntax, field.span, "LLVM no longer has `{word}`; {advice}");
    }
    let numbers = family
        .largest_number()
        .map(|largest| format!(", or a number up to {largest}"))
        .unwrap_or_default();
    let example = family.name_of(1).unwrap_or_default();
    let mut finding = fault(
        Code::InvalidMetadata,
        field.span,
        format!("this must be a name like `{example}`{numbers}"),
    );
    finding.suggest(word, names());
    Err(finding)
}

/// The fields that need or exclude each other.
fn combinations(cx: &Context, node: &Node, kind: DebugKind) -> Check {
    use DebugKind::*;
    let has = |name| node.field(name).is_some();
    let rule = match kind {
        DIAssignID | DICompileUnit if !node.distinct => "must be `distinct`",
        DISubprogram if !node.distinct && is_definition(node) => {
            "must be `distinct` when it is a definition"
        }
        DISubprogram if cx.since(23) && node.get("type").is_none() => "needs a `type`",
        DIGlobalVariable if cx.until(14) && !has("name") => "needs a `name`",
        DICompileUnit if has("language") == has("sourceLanguageName") => {
            "needs either `language` or `sourceLanguageName`"
        }
        DICompileUnit if has("sourceLanguageVersion") && has("language") => {
            "takes `sourceLanguageVersion` only with `sourceLanguageName`"
        }
        DIFile if has("checksumkind") != has("checksum") => {
            "takes `checksumkind` and `checksum` only together"
        }
        DIEnumerator
            if super::is_true(node, "isUnsigned")
                && matches!(node.get("value"), Some(Metadata::Signed(_))) =>
        {
            "cannot be negative when it is unsigned"
        }
        DIGlobalVariable if node.get("name").and_then(Metadata::as_str) == Some("") => {
            "cannot have an empty `name`"
        }
        DISubrange
            if matches!(
                node.field("count").map(|count| &count.value),
                Some(Metadata::Null | Metadata::Signed(..-1))
            ) =>
        {
            "has a `count` of at least -1, which means unknown"
        }
        _ => return Ok(()),
    };
    fail!(InvalidMetadata, kind_span(node), "`!{}` {rule}", kind.name())
}
