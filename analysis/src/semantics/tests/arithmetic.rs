//! LLVM's folder may drop poison, so where poison and undefined behaviour arise is checked against
//! arithmetic that does not wrap.

use dashu_int::IBig;
use itertools::Itertools;

use super::cases::SUITES;
use super::harness::{Case, OBJECT, Seeded, cases_of};
use crate::ir::{Flags, Opcode, Type};
use crate::semantics::*;

#[derive(Debug, PartialEq)]
enum Fate {
    Value,
    Poison,
    Undefined,
}

fn power(exponent: u32) -> IBig {
    IBig::ONE << exponent as usize
}

fn fits(value: &IBig, sign: Sign, width: u32) -> bool {
    match sign {
        Sign::Signed => -power(width - 1) <= *value && *value < power(width - 1),
        Sign::Unsigned => IBig::ZERO <= *value && *value < power(width),
    }
}

/// Whether a flag that forbids a wrap is broken by the exact result in its reading.
fn wraps(flags: Flags, width: u32, exact: impl Fn(Sign) -> IBig) -> bool {
    let promises = [(Flags::NUW, Sign::Unsigned), (Flags::NSW, Sign::Signed)];
    promises
        .into_iter()
        .any(|(flag, sign)| flags.contains(flag) && !fits(&exact(sign), sign, width))
}

fn of_integers(case: &Case<'_>, operands: &[Word]) -> Option<Fate> {
    use Opcode::*;
    use Sign::{Signed, Unsigned};
    let (opcode, flags) = (case.instruction.opcode, case.instruction.flags);
    let width = operands[0].width();
    let (a, b) = (|sign| operands[0].value(sign), |sign| operands[1].value(sign));
    let is_oversized = || b(Unsigned) >= width.into();
    let factor = || power(b(Unsigned).try_into().unwrap());
    let has = |flag| flags.contains(flag);
    let is_poison = match opcode {
        UDiv | URem | SDiv | SRem if b(Unsigned).is_zero() => return Some(Fate::Undefined),
        SDiv | SRem if !fits(&(a(Signed) / b(Signed)), Signed, width) => {
            return Some(Fate::Undefined);
        }
        UDiv => has(Flags::EXACT) && !(a(Unsigned) % b(Unsigned)).is_zero(),
        SDiv => has(Flags::EXACT) && !(a(Signed) % b(Signed)).is_zero(),
        Add => wraps(flags, width, |sign| a(sign) + b(sign)),
        Sub => wraps(flags, width, |sign| a(sign) - b(sign)),
        Mul => wraps(flags, width, |sign| a(sign) * b(sign)),
        Shl => is_oversized() || wraps(flags, width, |sign| a(sign) * factor()),
        LShr | AShr => is_oversized() || has(Flags::EXACT) && !(a(Unsigned) % factor()).is_zero(),
        Or => has(Flags::DISJOINT) && a(Unsigned) + b(Unsigned) != a(Unsigned) | b(Unsigned),
        ICmp => has(Flags::SAMESIGN) && (a(Signed) < IBig::ZERO) != (b(Signed) < IBig::ZERO),
        Trunc => wraps(flags, case.instruction.ty.integer_bits()?, a),
        ZExt | UiToFp => has(Flags::NNEG) && a(Signed) < IBig::ZERO,
        URem | SRem | And | Xor | SExt | SiToFp => false,
        Call => match case.body.callee(case.instruction)?.as_str() {
            "llvm.abs" => b(Unsigned).is_one() && !fits(&-a(Signed), Signed, width),
            "llvm.ctlz" | "llvm.cttz" => b(Unsigned).is_one() && a(Unsigned).is_zero(),
            "llvm.sshl.sat" | "llvm.ushl.sat" => is_oversized(),
            _ => false,
        },
        _ => return None,
    };
    Some(if is_poison { Fate::Poison } else { Fate::Value })
}

fn of_floats(case: &Case<'_>, operands: &[Word]) -> Option<Fate> {
    let numbers = operands.iter().map(|bits| f32::from_bits(bits.to_u128().unwrap() as u32));
    let mut numbers = numbers.collect_vec();
    let (a, b) = (numbers[0], numbers[numbers.len() - 1]);
    let in_range = |sign| {
        let whole = IBig::try_from(a.trunc()).ok();
        whole.is_some_and(|whole| fits(&whole, sign, case.instruction.ty.integer_bits().unwrap()))
    };
    match case.instruction.opcode {
        Opcode::FAdd => numbers.push(a + b),
        Opcode::FSub => numbers.push(a - b),
        Opcode::FMul => numbers.push(a * b),
        Opcode::FDiv => numbers.push(a / b),
        Opcode::FRem => numbers.push(a % b),
        Opcode::FCmp | Opcode::FNeg | Opcode::FpExt => {}
        Opcode::FpToSi if !in_range(Sign::Signed) => return Some(Fate::Poison),
        Opcode::FpToUi if !in_range(Sign::Unsigned) => return Some(Fate::Poison),
        Opcode::FpToSi | Opcode::FpToUi => {}
        _ => return None,
    }
    let flags = case.instruction.flags;
    let is_poison = flags.contains(Flags::NNAN) && numbers.iter().any(|number| number.is_nan())
        || flags.contains(Flags::NINF) && numbers.iter().any(|number| number.is_infinite());
    Some(if is_poison { Fate::Poison } else { Fate::Value })
}

/// The cases index an `i16`, or the array of them at byte 22, in an address space of 8 bits.
fn of_gep(flags: Flags, operands: &[Word]) -> Fate {
    let (base, index) =
        (operands[0].value(Sign::Unsigned) % IBig::from(256), &operands[operands.len() - 1]);
    let before: &[i32] = if operands.len() > 2 { &[0, 20, 22] } else { &[0] };
    let last = before[before.len() - 1];
    let breaks = |sign| {
        let index = if index.width() < 8 { index.extend(Sign::Signed, 8) } else { index.clone() };
        let offset = index.value(sign) * IBig::from(2);
        let totals =
            before.iter().map(|&total| IBig::from(total)).chain([&offset + last]).collect_vec();
        let addresses = totals.iter().map(|total| &base + total).collect_vec();
        let wraps = !fits(&offset, sign, 8)
            || totals.iter().any(|total| !fits(total, sign, 8))
            || addresses.iter().any(|address| !fits(address, Sign::Unsigned, 8));
        let object = IBig::from(OBJECT.0)..=IBig::from(OBJECT.1);
        let moves = last != 0 || !offset.is_zero();
        (wraps, moves && addresses.iter().any(|address| !object.contains(address)))
    };
    let is_poison = flags.contains(Flags::NUW) && breaks(Sign::Unsigned).0
        || flags.intersects(Flags::NUSW | Flags::INBOUNDS) && breaks(Sign::Signed).0
        || flags.contains(Flags::INBOUNDS) && breaks(Sign::Signed).1;
    if is_poison { Fate::Poison } else { Fate::Value }
}

fn expected(case: &Case<'_>) -> Option<Fate> {
    let operands = case.operands();
    let bits =
        |operand: &Datum<Word>| Some(operand.as_scalar().filter(|it| !it.poison)?.bits.clone());
    let operands: Vec<Word> = operands.iter().map(bits).collect::<Option<_>>()?;
    match case.operation().operands.first()? {
        _ if case.instruction.opcode == Opcode::GetElementPtr => {
            Some(of_gep(case.instruction.flags, &operands))
        }
        ty if ty.is_integer() => of_integers(case, &operands),
        ty if *ty == Type::float(crate::ir::FloatKind::Float) => of_floats(case, &operands),
        _ => None,
    }
}

#[test]
fn poison_and_undefined_behaviour_are_where_arithmetic_puts_them() {
    let mut compared = 0;
    for case in SUITES[..3].iter().flat_map(|(_, module)| cases_of(module)) {
        let Some(expected) = expected(&case) else { continue };
        let ours = match case.run(&mut Seeded::default()) {
            None => Fate::Undefined,
            Some(result) if result.scalars().iter().any(|scalar| scalar.poison) => Fate::Poison,
            Some(_) => Fate::Value,
        };
        assert_eq!(ours, expected, "{}", case.spell());
        compared += 1;
    }
    println!("{compared} instructions were compared with plain arithmetic");
    assert!(compared > 50_000);
}
