//! Assumptions, blockers and kinds of undefined behaviour, in words.

use super::pairs::FunctionPair;
use crate::ide::running::show::{instruction_at, line_of};
use crate::refine::{Assumption, Blocker, Cause, Side, Violation};
use crate::semantics::Undefined;

pub fn assumption(assumption: Assumption) -> String {
    match assumption {
        Assumption::Trips(trips) => format!("no loop goes round more than {trips} times"),
        Assumption::DefinedArguments => "no argument is `undef`".into(),
        Assumption::DefinedMemory => {
            "the caller's memory and the results of calls hold no `undef`".into()
        }
        Assumption::VScale(vscale) => format!("`vscale` is {vscale}"),
        Assumption::Metadata(kind) => format!("the target's `!{kind}` is true"),
        Assumption::FloatEnvironment => {
            "floats round to the nearest and their exceptions are ignored".into()
        }
        Assumption::MathsLibrary => "the maths library gives what this machine's does".into(),
    }
}

pub fn cause(pair: &FunctionPair, cause: &Cause) -> String {
    match cause {
        Cause::Signature => "the two functions have different types, or take an argument in different ways".into(),
        Cause::Layout => "the data layouts differ, or the target's is not known".into(),
        Cause::Instruction(side, at) => {
            let module = if *side == Side::Source { pair.source.module() } else { pair.target.module() };
            let what = instruction_at(module, *at).map_or(String::new(), |(body, it)| match body.callee(it) {
                Some(callee) => format!("{} @{callee}", it.opcode),
                None => it.opcode.to_string(),
            });
            format!("the `{what}` on line {} is not modelled", line_of(module, *at))
        }
        Cause::Type(ty) => format!("values of type `{ty}` are not modelled"),
        Cause::TooLarge => "the functions are too large once their loops are unrolled".into(),
        Cause::NoRunEnds(trips) => format!("no run of the source ends within {trips} trips of its loops; `--unroll` raises that"),
        Cause::NoSolver => "no counterexample was found, and a proof needs a solver; put `z3` on the PATH (`apt install z3`, `brew install z3`)".into(),
        Cause::TimeOut => "time ran out".into(),
        Cause::Solver(complaint) => format!("the solver failed: {complaint}"),
        Cause::Inconclusive => "the solver found neither a proof nor a counterexample that holds up".into(),
        Cause::Blocked(it) => format!("it depends on {}, which is not modelled exactly", blocker(*it)),
        Cause::NotReplayed => "a counterexample was found, but the interpreter could not confirm it".into(),
        Cause::Unwritten(name) => format!("there is a counterexample, but it may need `@{name}` to change, and nothing writes that"),
Cause::HasCallers => "there is a counterexample, but the function is local and its callers may never pass it".into(),
    }
}

fn blocker(blocker: Blocker) -> String {
    match blocker {
        Blocker::Attribute(attribute) => format!("the attribute `{attribute}`"),
        Blocker::Metadata(kind) => format!("`!{kind}`"),
        Blocker::Bundle(tag) => format!("the operand bundle `\"{tag}\"`"),
        Blocker::Callee(name) => format!("what `@{name}` does"),
        Blocker::Global(name) => format!("what the rest of the module does with `@{name}`"),
        Blocker::CallOrder => "the order of calls or accesses that have few effects".into(),
        Blocker::TailCall => "what a `tail` call does with the stack".into(),
        Blocker::InlineAssembly => "what inline assembly does".into(),
        Blocker::FastMath => "the rewriting that fast-math flags allow".into(),
        Blocker::MathsLibrary => "what the maths library computes".into(),
        Blocker::Addresses => "where objects are placed or who can reach them".into(),
        Blocker::AddressSpace => "the meaning of an address space".into(),
        Blocker::Uninitialized => {
            "whether memory that was never written is `undef` or poison".into()
        }
        Blocker::PoisonInMemory => "poison in memory that is copied".into(),
        Blocker::Allocation => "an allocation that fails or is never freed".into(),
        Blocker::LargeObject => "a very large object".into(),
        Blocker::PartialModule => "a part of the module that the dump lacks".into(),
    }
}

/// What the instruction does, to follow "it".
pub fn violation(violation: Violation) -> String {
    match violation {
        Violation::Arithmetic(Undefined::ZeroDivisor) => "divides by zero".into(),
        Violation::Arithmetic(Undefined::PoisonDivisor) => "divides by poison".into(),
        Violation::Arithmetic(Undefined::DivisionOverflow) => {
            "divides the lowest value, or poison, by -1".into()
        }
        Violation::Condition => "branches on poison or `undef`".into(),
        Violation::Address => "uses poison or `undef` as an address".into(),
        Violation::Size => "uses poison or `undef` as a size".into(),
        Violation::NoUndef => "has poison or `undef` where `noundef` is promised".into(),
        Violation::OutOfBounds => "accesses memory outside the object".into(),
        Violation::Misaligned => "accesses memory that is less aligned than it says".into(),
        Violation::Dead => "accesses an object that is not live".into(),
        Violation::Constant => "writes to constant memory".into(),
        Violation::Overlap => "copies between ranges that overlap".into(),
        Violation::Free => "frees what is not a live allocation".into(),
        Violation::Callee => "calls what is not a function".into(),
        Violation::Unreachable => "reaches `unreachable`".into(),
        Violation::Assumption | Violation::Bundle => "assumes something false".into(),
        Violation::Attribute(attribute) => format!("breaks the promise of `{attribute}`"),
        Violation::TypeBasedAliasing => {
            "accesses the same bytes with unrelated `!tbaa` types".into()
        }
    }
}
