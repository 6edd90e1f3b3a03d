//! OpenMP's parallel regions: the functions that the runtime is asked to run in a team of threads.

use crate::attributor::Context;
use crate::domains::Object;
use crate::ide::wording::{Explanation, Status};
use crate::ir::{Body, Constant, InstId, Instruction, ItemId, Opcode, Qualifier};
use crate::source::{Name, Symbol};

const NAME: &str = "Parallel region";

/// The calls that start a region, and which argument is its body.
const FORKS: [(&str, usize); 5] = [
    ("__kmpc_fork_call", 2),
    ("__kmpc_fork_call_if", 2),
    ("__kmpc_fork_teams", 2),
    ("__kmpc_parallel_51", 5),
    ("__kmpc_parallel_60", 5),
];

/// A body gets two thread numbers, and then what the threads share.
const FIRST_SHARED: u32 = 2;

/// The body of the region that a call starts.
fn forked_by(body: &Body, call: &Instruction) -> Option<Name> {
    let callee = body.callee(call)?;
    let (_, index) = FORKS.iter().find(|(name, _)| *name == callee.as_str())?;
    let argument = body.constant(call.arguments().get(*index)?.value)?;
    argument.descendants().find_map(Constant::as_global)
}

/// The first call that starts a function as a region, and the function that it is in.
fn fork_of<'a>(context: &Context<'a>) -> Option<(ItemId, &'a Instruction)> {
    let (module, own) = (context.function.module, context.name());
    FORKS.iter().find_map(|(name, _)| module.function(Name::new(name)))?;
    let names_it = |&item: &ItemId| {
        module.lowered(item).references.iter().any(|found| found.symbol == Symbol::Global(own))
    };
    module.items().filter(names_it).find_map(|item| {
        let body = module.entity(item).body()?;
        Some((item, body.instructions.values().find(|call| forked_by(body, call) == Some(own))?))
    })
}

/// Whether all threads of a team see the same object.
pub fn is_shared(context: &Context<'_>, object: Object) -> bool {
    let function = context.function;
    match object {
        Object::Global(name) => function.module.global(name).is_some_and(|global| {
            !global.qualifiers.iter().any(|word| matches!(word.value, Qualifier::ThreadLocal))
        }),
        Object::Unknown(pointer) => function.body.definition(pointer).is_some_and(|load| {
            load.opcode == Opcode::Load
                && matches!(*function.objects(load.operand(0)), [only] if is_passed_to_all(context, only))
        }),
        _ => is_passed_to_all(context, object),
    }
}

/// With debug info, clang's body only hands its arguments on to a second function.
fn is_passed_to_all(context: &Context<'_>, object: Object) -> bool {
    let Object::Argument(id) = object else { return false };
    let is_handed_on = |(caller, calls): (Context<'_>, Vec<InstId>)| {
        let passed =
            |&call: &InstId| caller.function.body[call].arguments().get(id.as_u32() as usize);
        calls.iter().filter_map(passed).any(|argument| {
            matches!(*caller.function.objects(argument.value), [only] if is_shared_argument(&caller, only))
        })
    };
    is_shared_argument(context, object) || context.call_sites().any(is_handed_on)
}

fn is_shared_argument(context: &Context<'_>, object: Object) -> bool {
    matches!(object, Object::Argument(id) if id.as_u32() >= FIRST_SHARED)
        && fork_of(context).is_some()
}

pub fn explain_body(context: &Context<'_>) -> Option<Explanation> {
    let (item, call) = fork_of(context)?;
    let caller = context.of(context.function.module.entity(item).function()?.global.name)?;
    let text = format!(
        "it is the body of an OpenMP region: each thread of a team runs it, started by `@{}` in `@{}`",
        caller.function.written.callee(call)?,
        caller.name()
    );
    Some(Explanation::new(NAME, Status::Known, text).at(&caller, call.opcode_span))
}

pub fn explain_fork(context: &Context<'_>, id: InstId) -> Option<Explanation> {
    let body = context.function.written;
    let forked = forked_by(body, body.instructions.get(id)?)?;
    let text = format!("each thread of a team runs `@{forked}`, and the call waits for them all");
    Some(Explanation::new(NAME, Status::Known, text))
}
