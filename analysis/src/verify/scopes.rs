//! Alias scopes and access groups.

use super::Context;
use super::rule::Check;
use super::tuples::{self, Reading, Tuple};
use crate::ir::Metadata;
use crate::source::Span;

/// The argument of `llvm.experimental.noalias.scope.decl`.
pub(super) fn declaration<'m>(cx: &Context<'m>, value: &'m Metadata, span: Span) -> Check {
    tuples::read(cx, "this declaration's scope list", value, span, |scopes| {
        scopes.require(scopes.len() == 1, "it declares exactly one scope")?;
        list(cx, scopes)
    })
}

pub(super) fn list<'m>(cx: &Context<'m>, scopes: Tuple<'m>) -> Reading {
    for index in 0..scopes.len() {
        let scope = scopes.child(cx, index, "a scope list holds nodes")?;
        let rule =
            "a scope is its own number or a name, then its domain, and perhaps a description";
        scope.require(is_identified(scope, 2), rule)?;
        let domain = scope.child(cx, 1, rule)?;
        domain.require(
            is_identified(domain, 1),
            "a domain is its own number or a name, and perhaps a description",
        )?;
    }
    Ok(())
}

/// Whether the node starts with an identity and has `length` operands, or one more that is a string.
fn is_identified(node: Tuple, length: usize) -> bool {
    let has_identity = node.string(0).is_some()
        || node.number.is_some_and(|own| *node.get(0) == Metadata::Reference(own));
    has_identity
        && (node.len() == length || (node.len() == length + 1 && node.string(length).is_some()))
}

pub(super) fn access_groups<'m>(cx: &Context<'m>, groups: Tuple<'m>) -> Reading {
    let rule = "an access group is `distinct !{}`, and a list holds only such groups";
    for index in 0..groups.len() {
        let group = groups.child(cx, index, rule)?;
        group.require(group.distinct && group.len() == 0, rule)?;
    }
    Ok(())
}
