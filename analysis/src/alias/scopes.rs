//! `!alias.scope` and `!noalias`.

use itertools::Itertools;

use crate::flow::SsaFunction;
use crate::ir::{Body, InstId, Instruction, Metadata, Node, Value};
use crate::semantics::IntrinsicId;

pub struct Scopes<'a> {
    function: SsaFunction<'a>,
    /// The scopes that may start afresh between two accesses, and so say nothing of the pair.
    restarted: Vec<&'a Metadata>,
}

impl<'a> Scopes<'a> {
    pub fn new(function: SsaFunction<'a>, between: &[InstId]) -> Scopes<'a> {
        let lists =
            between.iter().filter_map(|&id| declared_scopes(function.body, &function.body[id]));
        let lists = lists.filter_map(|list| function.module.node(list));
        Scopes { function, restarted: lists.flat_map(Node::operands).collect() }
    }

    pub fn keep_apart(&self, a: InstId, b: InstId) -> bool {
        self.is_excluded_by(a, b) || self.is_excluded_by(b, a)
    }

    /// Whether, in some domain, `other` is `!noalias` with every scope that `access` is in.
    fn is_excluded_by(&self, access: InstId, other: InstId) -> bool {
        let (module, body) = (self.function.module, self.function.body);
        let list = |id: InstId, kind| module.node(&body[id].attachment(kind)?.value);
        let (Some(own), Some(excluded)) = (list(access, "alias.scope"), list(other, "noalias"))
        else {
            return false;
        };
        let domain_of = |scope| module.node(scope)?.operands().nth(1);
        let is_excluded =
            |scope| excluded.operands().contains(scope) && !self.restarted.contains(&scope);
        own.operands().filter_map(domain_of).any(|domain| {
            own.operands().filter(|&scope| domain_of(scope) == Some(domain)).all(is_excluded)
        })
    }
}

/// The list of alias scopes that a call declares.
pub fn declared_scopes<'a>(body: &'a Body, call: &Instruction) -> Option<&'a Metadata> {
    let Value::Metadata(index) = call.operand(1) else { return None };
    if IntrinsicId::of(body, call)? != IntrinsicId::NoAliasScopeDecl {
        return None;
    }
    body.metadata.get(index as usize)
}
