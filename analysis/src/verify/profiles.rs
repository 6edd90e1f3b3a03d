//! Profile metadata: branch weights, value profiles, entry counts and allocation contexts.

use super::Context;
use super::tuples::{Reading, Tuple};
use crate::ir::{Instruction, Opcode};

fn are_integers(node: Tuple, from: usize) -> bool {
    (from..node.len()).all(|index| node.integer(index).is_some())
}

fn unknown(node: Tuple) -> Reading {
    node.require(
        node.len() == 2 && node.string(1).is_some_and(|pass| !pass.is_empty()),
        "`\"unknown\"` is followed by the name of a pass",
    )
}

pub(super) fn of_instruction(instruction: &Instruction, node: Tuple) -> Reading {
    use Opcode::*;
    let opcode = instruction.opcode;
    let weights = match opcode {
        Br | Switch | IndirectBr | CallBr => {
            Some(instruction.labels.len()..=instruction.labels.len())
        }
        Call => Some(1..=1),
        Invoke => Some(1..=2),
        Select => Some(2..=2),
        _ if opcode.is_parallel() => return Ok(()),
        _ => None,
    };
    match (node.string(0), weights) {
        (Some("branch_weights" | "unknown"), None) => {
            Err(node.broken(format!("`{opcode}` makes no choice, so it has no weights")))
        }
        (Some("unknown"), _) => unknown(node),
        (Some("branch_weights"), Some(expected)) => {
            let first = 1 + usize::from(node.string(1).is_some());
            let found = node.len() - first;
            if !expected.contains(&found) {
                return Err(node.broken(format!(
                    "this `{opcode}` takes {}, not {found}",
                    super::rule::count(*expected.end(), "weight")
                )));
            }
            node.require(are_integers(node, first), "each weight is an integer constant")
        }
        (Some("VP"), _) => {
            let kind = node.integer(1).and_then(|kind| kind.as_u64()).filter(|kind| *kind <= 2);
            node.require(
                kind.is_some() && node.len() >= 5 && node.len() % 2 == 1,
                "a value profile is a kind from 0 to 2, a total, and pairs of value and count",
            )?;
            node.require(
                kind == Some(2) || opcode.is_call(),
                "this kind of value profile belongs on a call",
            )
        }
        _ => Err(node.broken("it starts with `!\"branch_weights\"`, `!\"VP\"` or `!\"unknown\"`")),
    }
}

pub(super) fn of_function(node: Tuple) -> Reading {
    match node.string(0) {
        Some("unknown") => unknown(node),
        name => node.require(
            matches!(name, Some("function_entry_count" | "synthetic_function_entry_count"))
                && node.get(1).as_constant().is_some(),
            "on a function it is `!{!\"function_entry_count\", i64 count}`",
        ),
    }
}

pub(super) fn call_stack(node: Tuple) -> Reading {
    node.require(
        node.len() > 0 && are_integers(node, 0),
        "a call stack holds one or more integer constants",
    )
}

pub(super) fn allocations<'m>(cx: &Context<'m>, node: Tuple<'m>) -> Reading {
    let rule = "each context is a call stack, a string, and then pairs of integers";
    node.require(node.len() > 0, "it lists at least one context")?;
    for index in 0..node.len() {
        let context = node.child(cx, index, rule)?;
        call_stack(context.child(cx, 0, rule)?)?;
        context.require(context.string(1).is_some(), rule)?;
        if !cx.since(22) {
            continue;
        }
        for index in 2..context.len() {
            let sizes = context.child(cx, index, rule)?;
            sizes.require(sizes.len() == 2 && are_integers(sizes, 0), rule)?;
        }
    }
    Ok(())
}

pub(super) fn loop_properties<'m>(cx: &Context<'m>, node: Tuple<'m>) -> Reading {
    for index in 0..node.len() {
        let property = Tuple::of(cx, node.get(index))?;
        if let Some(estimate) =
            property.filter(|property| property.string(0) == Some("llvm.loop.estimated_trip_count"))
        {
            let is_small =
                estimate.integer(1).is_some_and(|trips| trips.ty.integer_bits() <= Some(32));
            estimate.require(
                estimate.len() == 2 && is_small,
                "an estimated trip count is one integer of at most 32 bits",
            )?;
        }
    }
    Ok(())
}
