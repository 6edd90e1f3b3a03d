//! Each use of a value states a type, which must be the one that the value was defined with.
//!
//! One wrong type shows at many uses. They become one error, and a use is not blamed for a
//! definition that has an error of its own.

use rustc_hash::FxHashMap;

use super::function::FunctionContext;
use super::types::difference;
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{InstId, Instruction, Operand, Type, Value};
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
    let in_code = uses.iter().map(|(user, operand)| (Some(&fx.body[*user]), *operand));
    let in_metadata = fx.body.metadata_uses().filter(|operand| is_mismatched(fx, operand));
    let mut reported: FxHashMap<(Value, Type), usize> = FxHashMap::default();
    for (user, operand) in in_code.chain(in_metadata.map(|operand| (None, operand))) {
        if operand
            .value
            .as_instruction()
            .is_some_and(|id| is_faulty(id) || follows_from(fx, id, operand))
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
            None => findings.push(describe(fx, user, operand)),
        }
    }
}

/// Whether the definition has a mismatch of its own whose repair could mend this use too.
fn follows_from(fx: &FunctionContext, definition: InstId, operand: &Operand) -> bool {
    // Only an earlier error can excuse this one, or the two halves of a cycle would hide each other.
    mismatch(fx, &fx.body[definition]).is_some_and(|cause| {
        let repaired = fx.body.type_of(cause.value);
        let could_mend = repaired.scalar() == operand.ty.scalar()
            || repaired.is_aggregate()
            || repaired.is_vector();
        could_mend && (cause.span.start < operand.span.start || !is_defined_by_mismatch(fx, cause))
    })
}

fn is_defined_by_mismatch(fx: &FunctionContext, operand: &Operand) -> bool {
    fx.body.definition(operand.value).is_some_and(|definition| mismatch(fx, definition).is_some())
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
