//! OpenMP's parallel regions, and which memory those who run one have in common.

use super::runtime::{FORKS, Fork, Level};
use crate::attributor::Context;
use crate::domains::Object;
use crate::ir::{ArgumentId, Global, InstId, Instruction, ItemId, Opcode, Qualifier, Value};
use crate::source::{Name, Symbol};

/// A body gets two thread numbers, and then what is shared.
const FIRST_SHARED: u32 = 2;

/// The address spaces of a GPU's global memory, and of the memory that each team has for itself.
const GLOBAL_MEMORY: u32 = 1;
const TEAM_MEMORY: u32 = 3;

/// The first call that starts a function as a region, and the function that it is in.
pub fn fork_of<'a>(context: &Context<'a>) -> Option<(ItemId, &'a Instruction, Level)> {
    let (module, own) = (context.function.module, context.name());
    if FORKS.iter().all(|fork| module.function(Name::new(fork.name)).is_none()) {
        return None;
    }
    let names_it = |&item: &ItemId| {
        module.lowered(item).references.iter().any(|found| found.symbol == Symbol::Global(own))
    };
    module.items().filter(names_it).find_map(|item| {
        let body = module.entity(item).body()?;
        body.instructions.values().find_map(|call| {
            let fork = Fork::of(body, call)?;
            (fork.body == own).then_some((item, call, fork.level))
        })
    })
}

/// Whether all who share work at this level see the same object.
pub fn is_shared(context: &Context<'_>, level: Level, object: Object) -> bool {
    let function = context.function;
    match object {
        Object::Global(name) => {
            function.module.global(name).is_some_and(|it| is_shared_global(it, level))
        }
        Object::Argument(id) => is_same_for_all(context, level, id),
        Object::Unknown(pointer) => {
            let Some(load) = function.body.definition(pointer) else { return false };
            load.opcode == Opcode::Load
                && matches!(*function.objects(load.operand(0)), [Object::Argument(id)] if is_same_for_all(context, level, id))
        }
        Object::Alloca(_) | Object::Allocation(_) | Object::Null | Object::Undefined => false,
    }
}

pub fn is_shared_global(global: &Global, level: Level) -> bool {
    let is_one_object = match global.address_space {
        0 | GLOBAL_MEMORY => true,
        TEAM_MEMORY => level == Level::Threads,
        _ => false,
    };
    is_one_object && global.qualifier(Qualifier::ThreadLocal).is_none()
}

/// Whether an argument has one value for all. With debug info, clang's body only hands its arguments
/// on to a second function. An address that a caller computes may be each thread's own.
fn is_same_for_all(context: &Context<'_>, level: Level, id: ArgumentId) -> bool {
    let hands_it_on = |caller: &Context<'_>, call: InstId| {
        let Some(passed) = caller.function.body[call].arguments().get(id.as_u32() as usize) else {
            return false;
        };
        let (base, _) = caller.function.base_and_offset(passed.value);
        matches!(base, Value::Argument(theirs) if is_shared_argument(caller, level, theirs))
    };
    is_shared_argument(context, level, id)
        || context
            .call_sites()
            .any(|(caller, calls)| calls.iter().any(|&call| hands_it_on(&caller, call)))
}

fn is_shared_argument(context: &Context<'_>, level: Level, id: ArgumentId) -> bool {
    id.as_u32() >= FIRST_SHARED && fork_of(context).is_some_and(|(.., forked)| forked == level)
}
