//! `!alias.scope` and `!noalias`.

use itertools::Itertools;

use crate::flow::SsaFunction;
use crate::ir::{Body, InstId, Instruction, Metadata, Node, Value};
use crate::semantics::IntrinsicId;

pub struct Scopes<'a> {
    function: SsaFunction<'a>,
    /// The scopes that may start afresh between two accesses, and so say nothing of the pair.
    restarted: Vec<&'a Metadata>,
    /// The calls that declare them.
    declarations: Vec<InstId>,
}

impl<'a> Scopes<'a> {
    pub fn new(function: SsaFunction<'a>, between: &[InstId]) -> Scopes<'a> {
        let declares = |&id: &InstId| declared_scopes(function.body, &function.body[id]).is_some();
        let declarations: Vec<InstId> = between.iter().copied().filter(declares).collect();
        Scopes { function, restarted: scopes_of(function, declarations.iter()), declarations }
    }

    pub fn no_alias(&self, a: InstId, b: InstId) -> bool {
        self.is_excluded_by(a, b, &self.restarted) || self.is_excluded_by(b, a, &self.restarted)
    }

    /// With no back edge between two accesses, a scope that both come after cannot start afresh.
    pub fn no_alias_on_one_trip(&self, a: InstId, b: InstId) -> bool {
        if self.function.body[a].attachments.is_empty() {
            return false;
        }
        let function = self.function;
        let may_come_between =
            |&&id: &&InstId| !function.dominates(id, a) || !function.dominates(id, b);
        let restarted = scopes_of(function, self.declarations.iter().filter(may_come_between));
        self.is_excluded_by(a, b, &restarted) || self.is_excluded_by(b, a, &restarted)
    }

    /// Whether, in some domain, `other` is `!noalias` with every scope that `access` is in.
    fn is_excluded_by(&self, access: InstId, other: InstId, restarted: &[&Metadata]) -> bool {
        let (module, body) = (self.function.module, self.function.body);
        let list = |id: InstId, kind| module.node(&body[id].attachment(kind)?.value);
        let (Some(own), Some(excluded)) = (list(access, "alias.scope"), list(other, "noalias"))
        else {
            return false;
        };
        let domain_of = |scope| module.node(scope)?.operands().nth(1);
        let is_excluded =
            |scope| excluded.operands().contains(scope) && !restarted.contains(&scope);
        own.operands().filter_map(domain_of).any(|domain| {
            own.operands().filter(|&scope| domain_of(scope) == Some(domain)).all(is_excluded)
        })
    }
}

fn scopes_of<'a, 'i>(
    function: SsaFunction<'a>,
    declarations: impl Iterator<Item = &'i InstId>,
) -> Vec<&'a Metadata> {
    let lists = declarations.filter_map(|&id| declared_scopes(function.body, &function.body[id]));
    lists.filter_map(|list| function.module.node(list)).flat_map(Node::operands).collect()
}

/// The list of alias scopes that a call declares.
pub fn declared_scopes<'a>(body: &'a Body, call: &Instruction) -> Option<&'a Metadata> {
    let Value::Metadata(index) = call.operand(1) else { return None };
    if IntrinsicId::of(body, call)? != IntrinsicId::NoAliasScopeDecl {
        return None;
    }
    body.metadata.get(index as usize)
}
