//! Computes with instructions the constant expressions that a release no longer has.
//!
//! In an initializer there is nowhere to put an instruction, so there only an expression of numbers
//! goes, by being folded.

use rustc_hash::FxHashMap;

use crate::ir::print::Dialect;
use crate::ir::{
    BlockId, Body, Constant, ConstantKind, Detail, Entity, Expression, ExpressionDetail, Flags,
    InstId, ItemId, Opcode, Type, TypeKind, Value,
};
use crate::rewrite::editor::{Editor, FunctionEditor, New, Place};
use crate::semantics::{Folded, Is, Operation, Setting, Sign, fold};
use crate::source::{Edit, Version};

pub fn unfold(body: &Body, dialect: Dialect, function: &mut FunctionEditor<'_>) {
    let mut unfolder = Unfolder { dialect, function };
    // Entries of a phi for one block must be one value.
    let mut on_edges: FxHashMap<(Value, BlockId), Value> = FxHashMap::default();
    for (id, user) in &body.instructions {
        for (index, operand) in user.operands.iter().enumerate() {
            let Some(constant) = body.constant(operand.value).filter(|it| unfolder.is_removed(it))
            else {
                continue;
            };
            let value = match user.opcode {
                Opcode::Phi => {
                    let from = user.labels[index].block;
                    let Some(branch) = end_of_edge(body, from, constant) else { continue };
                    *on_edges
                        .entry((operand.value, from))
                        .or_insert_with(|| unfolder.before(branch, constant))
                }
                // These take only constants here, or must come first in their block.
                Opcode::Switch if index > 0 => continue,
                opcode if opcode.is_exception_pad() => continue,
                _ => unfolder.before(id, constant),
            };
            unfolder.function.set_operand(id, index, value);
        }
    }
    function.set_location(None);
}

/// The terminator before which a phi's constant can be computed. A division must not run on the
/// way to another block, where it could be undefined for nothing.
fn end_of_edge(body: &Body, from: BlockId, constant: &Constant) -> Option<InstId> {
    use Opcode::*;
    let branch = body.last(from)?;
    let divides = constant.descendants().any(|part| {
        matches!(&part.kind, ConstantKind::Expression(it) if matches!(it.opcode, UDiv | SDiv | URem | SRem))
    });
    let is_unsafe =
        body[branch].opcode.is_exception_pad() || divides && body[branch].labels.len() > 1;
    (!is_unsafe).then_some(branch)
}

fn is_removed(constant: &Constant, version: Version) -> bool {
    constant.descendants().any(|part| match &part.kind {
        ConstantKind::Expression(expression) => {
            let releases = expression.opcode.expression_releases();
            releases.is_some_and(|it| it.last() < version.number())
        }
        _ => false,
    })
}

pub fn fold_initializer(editor: &mut Editor<'_>, item: ItemId) {
    let (module, version) = (editor.module(), editor.dialect().version);
    let Entity::Variable(variable) = module.entity(item) else { return };
    let Some(old) = variable.initializer.as_ref().filter(|it| is_removed(&it.value, version))
    else {
        return;
    };
    let new = folded(&old.value);
    if !is_removed(&new, version) {
        editor.edit_text(item, Edit::replace(old.span, new.to_string()));
    }
}

/// A constant with a number in place of each expression that has one.
fn folded(constant: &Constant) -> Constant {
    let parts = || constant.parts().iter().map(folded).collect();
    let kind = match &constant.kind {
        ConstantKind::Aggregate(_) => ConstantKind::Aggregate(parts()),
        ConstantKind::Expression(expression) => {
            let expression = Expression { operands: parts(), ..(**expression).clone() };
            number(&expression, constant.ty)
                .unwrap_or(ConstantKind::Expression(Box::new(expression)))
        }
        other => other.clone(),
    };
    Constant::new(constant.ty, kind)
}

fn number(expression: &Expression, ty: Type) -> Option<ConstantKind> {
    let operands: Vec<&Constant> = expression.operands.iter().collect();
    let operation = Operation::of_expression(expression, ty)?;
    let Folded::Value(Is(result)) = fold(Setting::default(), &operation, &operands)? else {
        return None;
    };
    let result = result.as_scalar()?;
    match ty.kind() {
        _ if result.poison => Some(ConstantKind::Poison),
        TypeKind::Integer(_) => Some(ConstantKind::Integer(result.bits.value(Sign::Unsigned))),
        TypeKind::Float(_) => Some(ConstantKind::Float(result.bits.to_u128()?)),
        _ => None,
    }
}

struct Unfolder<'e, 'a> {
    dialect: Dialect,
    function: &'e mut FunctionEditor<'a>,
}

impl Unfolder<'_, '_> {
    fn is_removed(&self, constant: &Constant) -> bool {
        is_removed(constant, self.dialect.version)
    }

    fn before(&mut self, user: InstId, constant: &Constant) -> Value {
        let location = self.function[user].attachment("dbg").cloned();
        self.function.set_location(location.as_ref());
        self.value(self.function.before(user), constant)
    }

    fn value(&mut self, at: Place, constant: &Constant) -> Value {
        if !self.is_removed(constant) {
            return self.function.constant(constant.clone());
        }
        match &constant.kind {
            ConstantKind::Expression(expression) => {
                let detail = match (&expression.detail, expression.element) {
                    (_, Some(element)) => Detail::GetElementPtr { element },
                    (ExpressionDetail::None, _) => Detail::None,
                    (ExpressionDetail::ICmp(predicate), _) => Detail::ICmp(*predicate),
                    (ExpressionDetail::FCmp(predicate), _) => Detail::FCmp(*predicate),
                    (ExpressionDetail::Indices(indices), _) => Detail::Indices(indices.clone()),
                };
                let operands = expression.operands.iter().map(|it| self.value(at, it)).collect();
                let (opcode, flags, ty) =
                    (expression.opcode, expression.flags, self.dialect.written(constant.ty));
                self.function.insert(
                    at,
                    opcode.into(),
                    New::Other { opcode, flags, ty, operands, detail },
                )
            }
            ConstantKind::Aggregate(members) => self.aggregate(at, constant.ty, members),
            ConstantKind::Splat(lane) => match constant.ty.vector_shape() {
                Some((length, false)) => {
                    self.aggregate(at, constant.ty, &vec![(**lane).clone(); length as usize])
                }
                _ => self.function.constant(constant.clone()),
            },
            _ => self.function.constant(constant.clone()),
        }
    }

    /// Starts from the members that stay constant, and inserts the others.
    fn aggregate(&mut self, at: Place, ty: Type, members: &[Constant]) -> Value {
        let start = |member: &Constant| match self.is_removed(member) {
            true => Constant::new(member.ty, ConstantKind::Poison),
            false => member.clone(),
        };
        let kind = ConstantKind::Aggregate(members.iter().map(start).collect());
        let mut aggregate = self.function.constant(Constant::new(ty, kind));
        for (index, member) in (0..).zip(members) {
            if !self.is_removed(member) {
                continue;
            }
            let member = self.value(at, member);
            let operation = if ty.is_vector() {
                let operands = vec![aggregate, member, self.function.integer(Type::I32, index)];
                let (opcode, flags, detail) = (Opcode::InsertElement, Flags::empty(), Detail::None);
                New::Other { opcode, flags, ty: self.dialect.written(ty), operands, detail }
            } else {
                New::InsertValue { aggregate, index, member }
            };
            aggregate = self.function.insert(at, "members", operation);
        }
        aggregate
    }
}
