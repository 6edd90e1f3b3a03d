//! `simplify`: replaces each value that is proven to be a constant, poison or another value.
//!
//! ```text
//!   %a = add i8 %x, %y           %a = add i8 %x, %y
//!   %r = sub i8 %a, %y     ->    ret i8 %x
//!   ret i8 %r
//! ```
//!
//! A replaced instruction goes if it has no effect. What only it needed is left to `remove-dead`.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::editor::{Editor, FunctionEditor};
use super::edits::Edits;
use super::reduce::check_use_lists;
use super::request::{Offer, Refusal, Request, Scope};
use super::sizes::Doubtful;
use crate::attributor::{Context, Exploration};
use crate::cancel::Cancelled;
use crate::domains::Replacement;
use crate::ir::print::Dialect;
use crate::ir::{Flags, InstId, ItemId, Opcode, Type, Value};

#[derive(Default)]
struct Plan {
    /// Each after those that dominate it.
    results: Vec<(InstId, Replacement)>,
    deleted: Vec<InstId>,
    operands: Vec<KnownOperand>,
}

/// An operand that is a constant where it is used.
struct KnownOperand {
    user: InstId,
    index: usize,
    replacement: Replacement,
}

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((context, id)) = instruction_at_cursor(request) else { return Vec::new() };
    let memory = context.memory_dependence();
    if !may_be_replaced(&context, id) || context.values(&memory).replacement(id).is_none() {
        return Vec::new();
    }
    vec![
        Offer::new(format!("Simplify the values of @{}", context.name()), request.scope),
        Offer::new("Simplify the values of every function", Scope::Module),
    ]
}

pub(super) fn instruction_at_cursor<'a>(request: &Request<'a>) -> Option<(Context<'a>, InstId)> {
    let (context, span) = request.cursor()?;
    let (id, _) =
        context.function.written.instructions.iter().find(|(_, it)| it.span.meets(span))?;
    context.get::<Exploration>().can_run(context.function, id).then_some((context, id))
}

/// Plans each function in scope whose values an edit may rely on, in parallel.
pub(super) fn plans<T: Send>(
    request: &Request<'_>,
    plan: impl Fn(&Context<'_>) -> Result<T, Cancelled> + Sync,
) -> Result<Vec<(ItemId, T)>, Refusal> {
    let Request { verified, attributor, .. } = *request;
    check_use_lists(request.module())?;
    let doubtful = Doubtful::new(request.module()).offsets;
    if request.place().is_some_and(|(item, _)| doubtful.contains(&item)) {
        return Err(Refusal::because(
            "its offsets depend on the target; add a `target datalayout` first",
        ));
    }
    let items: Vec<ItemId> = request.functions().map(|context| context.function.item).collect();
    let planned =
        items.into_par_iter().filter(|item| !doubtful.contains(item)).filter_map(|item| {
            let context = attributor?.of(verified, item)?;
            Some(plan(&context).map(|plan| (item, plan)))
        });
    Ok(planned.collect::<Result<_, _>>()?)
}

/// The written instructions that can run, each after those that dominate it.
pub(super) fn live_in_order<'c>(context: &'c Context<'_>) -> impl Iterator<Item = InstId> + 'c {
    let (function, exploration) = (context.function, context.get::<Exploration>());
    let blocks = function.flow.cfg.reverse_postorder().iter();
    let all = blocks.flat_map(move |&block| &function.written[block].instructions).copied();
    all.filter(move |&id| exploration.can_run(function, id))
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let cancel = request.cancel;
    let mut editor = Editor::new(request.module());
    let plan_of = |context: &Context<'_>| {
        let (function, memory) = (context.function, context.memory_dependence());
        let (values, mut plan) = (context.values(&memory), Plan::default());
        for id in live_in_order(context) {
            cancel.check()?;
            if may_be_replaced(context, id)
                && let Some((replacement, _)) = values.replacement(id)
            {
                plan.results.push((id, replacement));
                if context.is_effect_free(id) {
                    plan.deleted.push(id);
                }
            }
            let user = &function.written[id];
            if user.opcode == Opcode::Phi
                || user.flags.contains(Flags::MUSTTAIL)
                || !function.contains(id)
            {
                continue;
            }
            for (index, operand) in user.operands.iter().enumerate() {
                let is_free =
                    operand.value.as_instruction().is_none_or(|it| may_be_replaced(context, it));
                if operand.value.is_local()
                    && is_free
                    && let Some(replacement) = values.by_range(function.resolve(operand.value), id)
                {
                    plan.operands.push(KnownOperand { user: id, index, replacement });
                }
            }
        }
        Ok(plan)
    };
    for (item, plan) in plans(request, plan_of)? {
        if (!plan.results.is_empty() || !plan.operands.is_empty())
            && let Some(mut function) = editor.open(item)
        {
            plan.write(&mut function);
            editor.commit(function);
        }
    }
    Ok(editor.finish())
}

/// The `ret` after a `musttail` call or a deoptimisation must name it, and a bundle may use a result.
fn may_be_replaced(context: &Context<'_>, id: InstId) -> bool {
    let (module, instruction) = (context.function.module, &context.function.written[id]);
    // Two equal addresses may then differ in type.
    let is_typed_pointer = instruction.ty.scalar().is_pointer()
        && Dialect::of(module, module.output_version()).has_typed_pointers;
    !matches!(instruction.ty, Type::VOID | Type::TOKEN)
        && !instruction.flags.contains(Flags::MUSTTAIL)
        && instruction.call().is_none_or(|call| call.bundles.is_empty())
        && !is_typed_pointer
}

impl Plan {
    fn write(self, function: &mut FunctionEditor<'_>) {
        let mut replaced: FxHashMap<Value, Value> = FxHashMap::default();
        for KnownOperand { user, index, replacement } in self.operands {
            if let Replacement::Constant(constant) = replacement {
                let value = function.constant(constant);
                function.set_operand(user, index, value);
            }
        }
        for (id, replacement) in self.results {
            let value = match replacement {
                Replacement::Constant(constant) => function.constant(constant),
                Replacement::Value(value) => replaced.get(&value).copied().unwrap_or(value),
            };
            replaced.insert(id.into(), value);
            function.replace_uses(id.into(), value);
        }
        self.deleted.into_iter().for_each(|id| function.delete(id));
    }
}
