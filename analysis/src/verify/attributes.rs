//! The attributes of parameters, arguments and results: their types, and which may stand together.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Context;
use super::rule::{Check, ensure, fail, fault};
use super::types::{TargetUses, holds_floats, primitive_bits, target_type_without, why_unsized};
use crate::diagnostic::{Code, Place};
use crate::ir::{Attr, Attribute, AttributeKind, AttributeValue, FunctionType, Positions, Type};
use crate::source::{Edit, Span};

/// The attributes of one position with their groups opened. One from a group has the span of `#n`.
pub(super) struct Written<'m>(SmallVec<[(&'m AttributeKind, Span); 8]>);

impl<'m> Written<'m> {
    pub fn new(cx: &Context<'m>, list: &'m [Attribute]) -> Written<'m> {
        let mut all = SmallVec::new();
        for attribute in list {
            match attribute.kind {
                AttributeKind::Group(number) => {
                    all.extend(cx.group(number).map(|member| (&member.kind, attribute.span)));
                }
                _ => all.push((&attribute.kind, attribute.span)),
            }
        }
        Written(all)
    }

    pub fn keywords(&self) -> impl Iterator<Item = (Attr, &'m AttributeValue, Span)> {
        self.0.iter().filter_map(|(kind, span)| match kind {
            AttributeKind::Keyword(word, value) => Some((*word, value, *span)),
            _ => None,
        })
    }

    /// The string attributes: key, value and place.
    pub fn texts(&self) -> impl Iterator<Item = (&'static str, &'static str, Span)> {
        self.0.iter().filter_map(|(kind, span)| match kind {
            AttributeKind::Text { key, value } => {
                Some((key.as_str(), value.map_or("", |text| text.as_str()), *span))
            }
            _ => None,
        })
    }

    pub fn find(&self, wanted: Attr) -> Option<Span> {
        self.keywords().find(|(word, ..)| *word == wanted).map(|(.., span)| span)
    }

    /// Fails if two of `words` are there.
    pub fn exclusive(&self, words: &[Attr]) -> Check {
        let mut present = self.keywords().filter(|(word, ..)| words.contains(word));
        let Some((first, _, first_span)) = present.next() else { return Ok(()) };
        let Some((second, _, span)) = present.find(|(word, ..)| *word != first) else {
            return Ok(());
        };
        let mut finding = fault(
            Code::InvalidAttribute,
            span,
            format!("`{second}` cannot stand together with `{first}`"),
        );
        finding.relate(Place::Here(first_span), format!("`{first}` comes from here"));
        Err(finding)
    }
}

pub(super) fn find(list: &[Attribute], wanted: Attr) -> Option<&Attribute> {
    list.iter().find(|attribute| attribute.keyword() == Some(wanted))
}

const EXCLUSIVE: &[&[Attr]] = {
    use Attr::*;
    &[
        &[ByVal, InAlloca, Preallocated, Sret, Nest, ByRef],
        &[ByVal, InAlloca, Preallocated, InReg, Nest, ByRef],
        &[InAlloca, ReadOnly],
        &[Sret, Returned],
        &[ZeroExt, SignExt],
        &[ReadNone, ReadOnly, WriteOnly],
        &[Writable, ReadNone],
        &[Writable, ReadOnly],
    ]
};

/// Whether each attribute may stand at the position at all.
pub(super) fn placement(list: &[Attribute], position: Positions) -> Check {
    let places = [
        (Positions::FUNCTION, "a function"),
        (Positions::PARAMETER, "a parameter"),
        (Positions::RESULT, "a result"),
    ];
    let spell = |positions: Positions| {
        places.iter().filter(|place| positions.contains(place.0)).map(|place| place.1).join(" or ")
    };
    for attribute in list {
        let allowed = match attribute.kind {
            AttributeKind::Keyword(Attr::Align, _) | AttributeKind::Text { .. } => continue,
            AttributeKind::Keyword(word, _) => word.positions(),
            AttributeKind::Group(_) => Positions::FUNCTION,
        };
        ensure!(
            allowed.contains(position),
            InvalidAttribute,
            attribute.span,
            "`{}` belongs on {}, not on {}",
            attribute.kind,
            spell(allowed),
            spell(position)
        );
    }
    Ok(())
}

pub(super) fn in_group(list: &[Attribute]) -> Check {
    if let Some(nested) =
        list.iter().find(|attribute| matches!(attribute.kind, AttributeKind::Group(_)))
    {
        fail!(InvalidAttribute, nested.span, "an attribute group cannot hold another");
    }
    placement(list, Positions::FUNCTION)
}

/// Checks the attributes of one parameter, argument or result of type `ty`.
pub(super) fn on_value<'m>(cx: &Context<'m>, list: &'m [Attribute], ty: Type) -> Check {
    for attribute in list {
        let AttributeKind::Keyword(word, value) = &attribute.kind else { continue };
        if let Some(kind) = unmet_type(*word, value, ty)
            && ty.is_known()
        {
            let mut finding = fault(
                Code::InvalidAttribute,
                attribute.span,
                format!("`{word}` is for {kind}, not for `{ty}`"),
            );
            finding
                .fix(format!("Remove `{word}`"), vec![Edit::delete(cx.with_space(attribute.span))]);
            return Err(finding);
        }
        if let AttributeValue::Ranges(ranges) = value {
            let is_ordered =
                ranges.iter().flat_map(|(start, end)| [start, end]).is_sorted_by(|a, b| a < b);
            ensure!(
                is_ordered,
                InvalidAttribute,
                attribute.span,
                "the ranges of `{word}` must rise, and be neither empty nor touching"
            );
        }
        if let AttributeValue::Type(pointee) = value {
            in_memory(cx, *word, *pointee, attribute.span)?;
        }
    }
    if list.len() < 2 {
        return Ok(());
    }
    let written = Written::new(cx, list);
    EXCLUSIVE.iter().try_for_each(|words| written.exclusive(words))?;
    if written.find(Attr::ImmArg).is_some()
        && let Some(other) =
            list.iter().find(|other| !matches!(other.keyword(), Some(Attr::ImmArg | Attr::Range)))
    {
        fail!(InvalidAttribute, other.span, "only `range` can stand together with `immarg`");
    }
    Ok(())
}

/// The types that an attribute is for, if `ty` is not among them.
fn unmet_type(word: Attr, value: &AttributeValue, ty: Type) -> Option<String> {
    use Attr::*;
    if let AttributeValue::Range(range) = value {
        let bits = range.bits;
        return (ty.scalar().integer_bits() != Some(bits))
            .then(|| format!("values of its bounds' type, `i{bits}`"));
    }
    let (fits, kind) = match word {
        AllocAlign => (ty.is_integer(), "integers"),
        SignExt | ZeroExt => (ty.is_integer() || ty.is_byte(), "integers"),
        Align => (ty.scalar().is_pointer(), "pointers and vectors of pointers"),
        NoFpClass => (holds_floats(ty), "floating-point values"),
        NoUndef => (ty != Type::VOID, "values"),
        AllocPtr
        | ByRef
        | ByVal
        | Captures
        | DeadOnReturn
        | DeadOnUnwind
        | Dereferenceable
        | DereferenceableOrNull
        | ElementType
        | InAlloca
        | Initializes
        | Nest
        | NoAlias
        | NoCapture
        | NonNull
        | Preallocated
        | ReadNone
        | ReadOnly
        | Sret
        | SwiftError
        | Writable => (ty.is_pointer(), "pointers"),
        _ => return None,
    };
    (!fits).then(|| kind.to_owned())
}

/// The type of an attribute that passes an object in memory.
fn in_memory(cx: &Context, word: Attr, ty: Type, span: Span) -> Check {
    if !matches!(word, Attr::ByVal | Attr::ByRef | Attr::InAlloca | Attr::Preallocated) {
        return Ok(());
    }
    if let Some(reason) = why_unsized(ty) {
        fail!(InvalidAttribute, span, "`{word}` needs the size of its type: {reason}");
    }
    if word == Attr::ByVal
        && let Some(part) = target_type_without(ty, TargetUses::LOCAL)
    {
        fail!(
            InvalidAttribute,
            span,
            "`{part}` values cannot live on the stack, so they cannot be `byval`"
        );
    }
    let is_huge = cx.layout().size(ty).is_some_and(|bytes| bytes >> 32 != 0);
    ensure!(!is_huge, InvalidAttribute, span, "a `{word}` object must be smaller than 4 GiB");
    Ok(())
}

/// The rules that span all parameters of a function, or all arguments of a call.
pub(super) fn across_parameters<'m>(
    parameters: impl ExactSizeIterator<Item = (&'m [Attribute], Type)>,
    ty: &FunctionType,
) -> Check {
    use Attr::*;
    let (fixed, result) = (ty.parameters.len(), ty.result);
    let last = parameters.len().saturating_sub(1);
    let mut seen: SmallVec<[(Attr, usize); 4]> = SmallVec::new();
    for (index, (list, ty)) in parameters.enumerate() {
        for (word, span) in
            list.iter().filter_map(|attribute| Some((attribute.keyword()?, attribute.span)))
        {
            let is_swift = matches!(word, SwiftSelf | SwiftAsync | SwiftError) && index < fixed;
            if is_swift || matches!(word, Nest | Returned | Sret) {
                let is_repeated =
                    seen.iter().any(|earlier| earlier.0 == word && earlier.1 != index);
                ensure!(!is_repeated, InvalidAttribute, span, "only one parameter can be `{word}`");
                seen.push((word, index));
            }
            match word {
                Sret => ensure!(
                    index < 2,
                    InvalidAttribute,
                    span,
                    "`sret` belongs on the first or second parameter"
                ),
                InAlloca => ensure!(
                    index == last,
                    InvalidAttribute,
                    span,
                    "`inalloca` belongs on the last parameter"
                ),
                Returned => ensure!(
                    !ty.differs_from(result) || is_same_bits(ty, result),
                    InvalidAttribute,
                    span,
                    "`returned` says that this `{ty}` is the result, but the result is `{result}`"
                ),
                _ => {}
            }
        }
    }
    Ok(())
}

fn is_same_bits(a: Type, b: Type) -> bool {
    let is_vector_like = |ty: Type| ty.is_vector() || *ty.kind() == crate::ir::TypeKind::X86Amx;
    is_vector_like(a) && is_vector_like(b) && primitive_bits(a) == primitive_bits(b)
}
