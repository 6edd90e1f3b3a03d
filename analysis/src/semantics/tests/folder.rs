//! Whatever LLVM folds an operation to is one of the results that the evaluator allows.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::cases::SUITES;
use super::harness::{Case, Seeded, cases_of, lower, show, stores_of};
use crate::ir::{FloatKind, Opcode, TypeKind};
use crate::semantics::*;

/// How many ways to choose are tried before a result counts as not allowed.
const SEEDS: u64 = 3000;

/// What LLVM 22 does not fold. `rules` has results for these that were worked out by hand.
const NEVER_FOLDED: &str = "llvm.clmul llvm.expect llvm.llround llvm.lround llvm.stepvector \
    llvm.vector.insert llvm.vector.reduce.fadd llvm.vector.reduce.fmax llvm.vector.reduce.fmaximum \
    llvm.vector.reduce.fmin llvm.vector.reduce.fminimum llvm.vector.reduce.fmul";

/// The evaluator does not fix the arithmetic of `ppc_fp128`, so that is compared in `double`.
fn is_close(case: &Case<'_>, ours: &Word, theirs: &Word) -> bool {
    let TypeKind::Float(kind) = *case.instruction.ty.kind() else { return false };
    let [ours, theirs] =
        [ours, theirs].map(|bits| Number::from_bits(kind, bits).convert(FloatKind::Double));
    let both_are = |class| ours.has_class(class) && theirs.has_class(class);
    // LLVM gives such a product the sign of its infinite factor alone.
    let is_infinite_product =
        case.instruction.opcode == Opcode::FMul && both_are(FloatClass::Infinite);
    ours.is_equal(&theirs) || both_are(FloatClass::NaN) || is_infinite_product
}

fn allows(case: &Case<'_>, theirs: &Datum<Word>) -> bool {
    let operands = case.operands();
    let allows_scalar = |(index, theirs): (usize, &Scalar<Word>)| {
        for seed in 0..SEEDS {
            let mut machine = Seeded { seed, hint: Some(theirs.bits.clone()), ..Seeded::default() };
            let Some(result) = case.run_on(&operands, &mut machine) else { return true };
            let ours = result.scalars()[index];
            let is_same = ours.bits == theirs.bits
                || machine.has_double_double && is_close(case, &ours.bits, &theirs.bits);
            if ours.poison || !theirs.poison && is_same {
                return true;
            }
            if !machine.has_chosen {
                break;
            }
        }
        false
    };
    theirs.scalars().into_iter().enumerate().all(allows_scalar)
}

#[test]
fn llvms_folds_are_allowed() {
    let Some(llvm) = testkit::Llvm::find() else { return };
    let mut failures = BTreeMap::<String, Vec<String>>::new();
    let mut folds = BTreeMap::<String, usize>::new();
    let mut total = 0;
    for (text, module) in &*SUITES {
        let folded = lower(&llvm.opt(text, &["-passes=instsimplify"]).unwrap());
        for (case, store) in cases_of(module).iter().zip_eq(stores_of(&folded)) {
            let name = match case.body.callee(case.instruction) {
                Some(callee) => callee.as_str().to_owned(),
                None => case.instruction.opcode.to_string(),
            };
            total += 1;
            let count = folds.entry(name.clone()).or_default();
            let Some(theirs) = store.constant(store.instruction.operand(0)) else { continue };
            *count += 1;
            if !allows(case, &theirs) {
                let ours = show(case.run(&mut Seeded::default()).as_ref());
                let failure =
                    format!("{}: {ours}, but LLVM has {}", case.spell(), show(Some(&theirs)));
                failures
                    .entry(format!("{name} {}", case.instruction.ty))
                    .or_default()
                    .push(failure);
            }
        }
    }
    println!("LLVM folds {} of {total} instructions", folds.values().sum::<usize>());
    let shown = failures
        .values()
        .map(|all| format!("{} like {}", all.len(), all.iter().take(2).join("\n   ")));
    assert!(failures.is_empty(), "\n{}", shown.format("\n"));
    let never_folded = folds.iter().filter(|(_, count)| **count == 0).map(|(name, _)| name);
    assert_eq!(never_folded.format(" ").to_string(), NEVER_FOLDED);
}
