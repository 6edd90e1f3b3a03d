//! Loops whose metadata declares every access free of dependences between iterations.

use itertools::Itertools;

use super::evidence::{Evidence, Verdict};
use super::races;
use crate::attributor::Context;
use crate::domains::Object;
use crate::flow::LoopId;
use crate::ir::{Instruction, Metadata};
use crate::semantics::Effects;

pub const PARALLEL_ACCESSES: &str = "llvm.loop.parallel_accesses";

pub fn judge(context: &Context<'_>, id: LoopId) -> Option<Verdict> {
    let function = context.function;
    let (module, body, forest) = (function.module, function.written, function.flow.loops());
    let of_latch = |&latch: &_| body.terminator(latch)?.attachment("llvm.loop");

    let mut identities =
        forest.latches(id).iter().map(|latch| of_latch(latch).map(|found| &found.value));
    let Ok(Some(identity)) = identities.all_equal_value() else { return None };
    let branch = body.last(*forest.latches(id).first()?)?;
    let groups: Vec<&Metadata> = (module.loop_properties(&body[branch]))
        .filter(|(name, _)| *name == PARALLEL_ACCESSES)
        .flat_map(|(_, node)| node.operands().skip(1))
        .collect();
    let lists = |access: &Instruction, kind, wanted: &[&Metadata]| {
        access.attachment(kind).is_some_and(|found| {
            let members = module.node(&found.value).into_iter().flat_map(|list| list.operands());
            members.chain([&found.value]).any(|member| wanted.contains(&member))
        })
    };
    let is_covered = |access: &Instruction| {
        lists(access, "llvm.access.group", &groups)
            || lists(access, "llvm.mem.parallel_loop_access", &[identity])
    };
    let instructions = forest.blocks(id).iter().flat_map(|&block| body.instructions_of(block));
    let mut accesses =
        instructions.map(|found| found.1).filter(|found| touches_memory(context, found)).peekable();
    if groups.is_empty() && accesses.peek().is_none() || !accesses.all(is_covered) {
        return None;
    }
    // Front ends annotate the accesses to an iteration's own variables too.
    let is_shared = |object| !matches!(object, Object::Alloca(_));
    let race = races::find(context, id, |access| access.objects.iter().copied().all(is_shared));
    Some(Verdict { race, ..Evidence::Annotated(branch).into() })
}

/// Whether LLVM wants an access group on a written instruction.
pub fn touches_memory(context: &Context<'_>, instruction: &Instruction) -> bool {
    Effects::of(context.function.module, context.function.written, instruction).touches_memory()
}
