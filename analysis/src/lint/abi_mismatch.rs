//! `abi-mismatch`: a call and its callee disagree on an attribute that decides how a value is passed.
//!
//! ```llvm
//! declare void @f(ptr byval(i64))
//!   call void @f(ptr %p)
//! ```

use super::inspection::Inspection;
use crate::diagnostic::{Code, Finding, Place, Repair};
use crate::ir::{ABI_ATTRIBUTES, Attr, Attribute, AttributeKind, AttributeValue};
use crate::source::{Span, Symbol};

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let site = here.site.filter(|site| site.intrinsic.is_none())?;
    let callee = site.callee?;
    let name = callee.global.name;
    let disagreement =
        |passed, declared| disagreement(here, passed, declared, callee.body.is_some());
    let report = |span: Span, what: String, (passed, declared): Pair<'_>| {
        let say =
            |it: Option<&Attribute>| it.map_or("plain".to_owned(), |it| format!("`{}`", it.kind));
        let message = format!(
            "{what} is {} here, but {} in `@{name}`, so the two may look for it in different places",
            say(passed),
            say(declared)
        );
        let mut finding = Finding::new(Code::AbiMismatch, span, message);
        finding
            .relate(Place::Definition(Symbol::Global(name)), format!("`@{name}` is declared here"));
        finding.repair(Repair::PassAsDeclared { call: here.instruction.span });
        finding
    };
    let lists = site.call.argument_attributes.iter().zip(&callee.parameters);
    for (index, (passed, parameter)) in lists.enumerate() {
        if let Some(pair) = disagreement(passed, &parameter.attributes) {
            let span = here.instruction.arguments()[index].span;
            return Some(report(span, format!("argument {}", index + 1), pair));
        }
    }
    let pair = disagreement(&site.call.result_attributes, &callee.result_attributes)?;
    Some(report(here.instruction.operands[0].span, "the result".to_owned(), pair))
}

type Pair<'l> = (Option<&'l Attribute>, Option<&'l Attribute>);

/// The attributes of the call and of the callee that contradict each other.
fn disagreement<'l>(
    here: &Inspection<'_, '_>,
    passed: &'l [Attribute],
    declared: &'l [Attribute],
    is_defined: bool,
) -> Option<Pair<'l>> {
    let find =
        |list: &'l [Attribute], word: Attr| list.iter().find(|it| it.keyword() == Some(word));
    let words = passed.iter().chain(declared).filter_map(Attribute::keyword);
    words.filter(|word| ABI_ATTRIBUTES.contains(word)).find_map(|word| {
        let opposite = match word {
            Attr::ZeroExt => Some(Attr::SignExt),
            Attr::SignExt => Some(Attr::ZeroExt),
            _ => None,
        };
        let either = |list| find(list, word).or_else(|| find(list, opposite?));
        let pair = (either(passed), either(declared));
        let agrees = match pair {
            (Some(a), Some(b)) => a.kind == b.kind || have_one_size(here, a, b),
            // A direct call takes an extension from its callee, and optimisers rely on that.
            (None, Some(_)) => opposite.is_some(),
            // A bare declaration says nothing of the definition. Clang declares `__muldc3` so.
            (_, None) => !is_defined,
        };
        (!agrees).then_some(pair)
    })
}

/// Front ends have several names for one struct. Only the size of a copy matters.
fn have_one_size(here: &Inspection<'_, '_>, a: &Attribute, b: &Attribute) -> bool {
    let size = |attribute: &Attribute| match attribute.kind {
        AttributeKind::Keyword(Attr::Sret, _) => Some(None),
        AttributeKind::Keyword(_, AttributeValue::Type(ty)) => {
            Some(here.function.module.layout().size(ty))
        }
        _ => None,
    };
    size(a).is_some() && size(a) == size(b)
}
