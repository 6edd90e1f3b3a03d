//! `infinite-recursion`: every path through a function leads to a call of itself.

use rustc_hash::FxHashSet;

use crate::attributor::{Context, WillReturn};
use crate::diagnostic::{Code, Finding};
use crate::ir::{BlockId, Flags, Instruction};
use crate::semantics::LibraryCall;

pub fn check(context: &Context<'_>) -> Option<Finding> {
    let (function, name) = (context.function, context.name());
    if !context.is_recursive() || function.module.is_interposable(&function.header.global) {
        return None;
    }
    // The graph as it is written: what the fixpoint finds dead may rest on this very recursion.
    let (mut pending, mut seen, mut first) = (vec![BlockId::ENTRY], FxHashSet::default(), None);
    'paths: while let Some(block) = pending.pop() {
        for (_, instruction) in function.body.instructions_of(block) {
            if function.body.callee(instruction) == Some(name) {
                // That is how some languages write a loop.
                if instruction.flags.contains(Flags::MUSTTAIL) {
                    return None;
                }
                first.get_or_insert(instruction);
                continue 'paths;
            } else if may_leave(context, instruction) {
                return None;
            }
        }
        pending
            .extend(function.flow.cfg.successors(block).iter().filter(|&&next| seen.insert(next)));
    }
    let message = format!("every path through `@{name}` calls it again, so it never returns");
    Some(Finding::new(Code::InfiniteRecursion, first?.operands[0].span, message))
}

fn may_leave<'a>(context: &Context<'a>, instruction: &'a Instruction) -> bool {
    let function = context.function;
    let Some(site) = function.call_site(instruction) else {
        return instruction.opcode.is_terminator() && instruction.labels.is_empty();
    };
    let comes_back = function.builtin(instruction).is_some_and(|it| match it.function {
        LibraryCall::Io | LibraryCall::Other => {
            it.format_position().is_some() || matches!(it.name.as_str(), "puts" | "putchar")
        }
        _ => true,
    });
    !comes_back && !context.call_has::<WillReturn>(&site)
}
