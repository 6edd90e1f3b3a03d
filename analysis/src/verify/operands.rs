//! Each use of a value states a type, which must be the one that the value was defined with.
//!
//! One wrong type shows at many uses. They become one error, and a use is not blamed for a
//! definition that has an error of its own. Where a `phi` and another instruction disagree, the
//! error goes to the one that disagrees more with its other neighbours.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::function::FunctionContext;
use super::types::difference;
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{InstId, Instruction, Opcode, Operand, Type, Value};
use crate::source::Edit;

/// The first operand of an instruction whose type is not its definition's.
pub(super) fn mismatch<'m>(
    fx: &FunctionContext,
    instruction: &'m Instruction,
) -> Option<&'m Operand> {
    instruction.operands.iter().find(|operand| is_mismatched(fx, operand))
}

pub(super) fn is_mismatched(fx: &FunctionContext, operand: &Operand) -> bool {
    (operand.value.is_local() || matches!(operand.value, Value::Block(_)))
        && fx.body.type_of(operand.value).differs_from(operand.ty)
}

/// Reports the mismatched uses. `is_faulty` says which instructions have another kind of error.
pub(super) fn report(
    fx: &FunctionContext,
    uses: &[(InstId, &Operand)],
    is_faulty: impl Fn(InstId) -> bool,
    findings: &mut Vec<Finding>,
) {
    let in_code = uses.iter().map(|(user, operand)| (Some(*user), *operand));
    let in_metadata = fx.body.metadata_uses().filter(|operand| is_mismatched(fx, operand));
    let mut reported: FxHashMap<(Value, Type), usize> = FxHashMap::default();
    for (user, operand) in in_code.chain(in_metadata.map(|operand| (None, operand))) {
        if operand
            .value
            .as_instruction()
            .is_some_and(|id| is_faulty(id) || follows_from(fx, id, user, operand))
        {
            continue;
        }
        if fx.is_doubtful(operand.value) {
            continue;
        }
        let index = *reported.entry((operand.value, operand.ty)).or_insert(findings.len());
        match findings.get_mut(index) {
            Some(first) => {
                _ = first.relate(
                    Place::Here(operand.span),
                    format!("also used as `{}` here", operand.ty),
                )
            }
            None => findings.push(
                blame_definition(fx, user, operand)
                    .unwrap_or_else(|| describe(fx, user.map(|user| &fx.body[user]), operand)),
            ),
        }
    }
}

/// Whether the definition has a mismatch of its own whose repair could mend this use too.
fn follows_from(
    fx: &FunctionContext,
    definition: InstId,
    user: Option<InstId>,
    operand: &Operand,
) -> bool {
    let Some(cause) = mismatch(fx, &fx.body[definition]) else { return false };
    if !could_mend(fx, cause, operand) {
        return false;
    }
    // The members of a cycle must not all excuse each other.
    let Some(source) = mismatched_definition(fx, definition) else { return true };
    if Some(source) == user {
        return is_likelier_wrong(fx, definition, source) || !could_mend(fx, operand, cause);
    }
    cause.span.start < operand.span.start
        || mismatch(fx, &fx.body[source]).is_none()
        || mismatched_definition(fx, source) == Some(definition)
}

/// Whether giving `cause` its value's type could give its instruction the type that `operand` states.
fn could_mend(fx: &FunctionContext, cause: &Operand, operand: &Operand) -> bool {
    let repaired = fx.body.type_of(cause.value);
    repaired.scalar() == operand.ty.scalar() || repaired.is_aggregate() || repaired.is_vector()
}

/// The instruction that gives `user` its first mismatched operand.
fn mismatched_definition(fx: &FunctionContext, user: InstId) -> Option<InstId> {
    mismatch(fx, &fx.body[user])?.value.as_instruction()
}

/// On a tie it is the later one: a `phi` at the top of a loop is edited less often than the body.
fn is_likelier_wrong(fx: &FunctionContext, one: InstId, other: InstId) -> bool {
    (disagreement(fx, one), one) > (disagreement(fx, other), other)
}

/// How many operands and uses dispute an instruction's type, less how many confirm it.
fn disagreement(fx: &FunctionContext, id: InstId) -> isize {
    let instruction = &fx.body[id];
    let inputs = instruction
        .operands
        .iter()
        .filter(|operand| operand.value.is_local() && operand.ty == instruction.ty);
    let users = fx.users(id.into()).iter().dedup();
    let uses = users.flat_map(|user| &fx.body[*user].operands);
    let uses = uses.filter(|operand| operand.value == id.into());
    inputs.chain(uses).map(|operand| if is_mismatched(fx, operand) { 1 } else { -1 }).sum()
}

/// The error at a definition such as a `load`, whose operands suit it, if a `phi` that uses it is
/// likelier to be right.
fn blame_definition(
    fx: &FunctionContext,
    user: Option<InstId>,
    operand: &Operand,
) -> Option<Finding> {
    let (phi, id) = (user?, operand.value.as_instruction()?);
    let definition = &fx.body[id];
    if fx.body[phi].opcode != Opcode::Phi
        || mismatch(fx, definition).is_some()
        || !is_likelier_wrong(fx, id, phi)
    {
        return None;
    }
    let (name, actual, stated) = (fx.body.spell(operand.value), definition.ty, operand.ty);
    let message = format!(
        "this `{}` makes `{name}` `{actual}`, but a `phi` uses it as `{stated}`{}",
        definition.opcode,
        difference(actual, stated)
    );
    let span = definition.name_span.cover(definition.opcode_span);
    let mut finding = Finding::new(Code::TypeMismatch, span, message);
    finding.relate(Place::Here(operand.span), format!("`{name}` is used as `{stated}` here"));
    if definition.opcode == Opcode::Load {
        let edit = Edit::replace(definition.type_span, stated.to_string());
        finding.fix(format!("Change the type to `{stated}`"), vec![edit]);
    }
    Some(finding)
}

fn describe(fx: &FunctionContext, user: Option<&Instruction>, operand: &Operand) -> Finding {
    let (name, actual, stated) =
        (fx.body.spell(operand.value), fx.body.type_of(operand.value), operand.ty);
    let detail = difference(actual, stated);
    let message = match user {
        _ if actual == Type::LABEL => {
            format!("`{name}` is a block, but a value of type `{stated}` is expected")
        }
        Some(user) if user.call().is_some() && user.operands.first() == Some(operand) => {
            format!("`{name}` is `{actual}`, but this callee must be `{stated}`")
        }
        Some(user) => {
            format!("`{name}` is `{actual}`, but `{}` uses it as `{stated}`{detail}", user.opcode)
        }
        None => format!("`{name}` is `{actual}`, but it is used as `{stated}`{detail}"),
    };
    let mut finding = Finding::new(Code::TypeMismatch, operand.span, message);
    if let Some((_, definition)) = fx.body.name_of(operand.value) {
        finding.relate(Place::Here(definition), format!("`{name}` is defined as `{actual}` here"));
    }
    // Operands may share one written type. Changing it helps only if it then suits them all.
    let mut sharers = user
        .iter()
        .flat_map(|user| &user.operands)
        .filter(|other| other.type_span == operand.type_span);
    let suits_all =
        sharers.all(|other| !other.value.is_local() || fx.body.type_of(other.value) == actual);
    if !operand.type_span.is_empty() && suits_all && actual != Type::LABEL {
        let edit = Edit::replace(operand.type_span, actual.to_string());
        finding.fix(format!("Change the type to `{actual}`"), vec![edit]);
    }
    finding
}
