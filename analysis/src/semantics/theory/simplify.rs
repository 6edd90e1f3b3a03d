//! Every term is simplified as it is built, by rules that look only a few nodes deep.
//!
//! The rules bring together what two functions say in different words, so that many proofs need no
//! solver, and they keep a constant offset from an address a constant.

use smallvec::SmallVec;

use super::node::{Bounds, Function, Literal, Sort, Term};
use super::operator::{BinaryOp, Checked, Relation, Sign};
use super::traits::{BitVector, FloatOp};

/// How far the rules look into a sum, or into a tree of selections.
const DEPTH: u32 = 4;

impl Term {
    pub fn new(sort: Sort, function: Function, operands: &[&Term]) -> Term {
        if let [a, b] = *operands
            && commutes(&function)
            && belongs_before(b, a)
        {
            return Term::new(sort, function, &[b, a]);
        }
        if let Some(simpler) = folded(sort, &function, operands) {
            return simpler;
        }
        if let Some(simpler) = rewritten(sort, &function, operands) {
            return simpler;
        }
        let bounds = Bounds::of(sort, &function, operands);
        match (sort, bounds) {
            (Sort::Bits(width), Some(Bounds { least, greatest, .. }))
                if least == greatest && !operands.is_empty() =>
            {
                Term::literal(width, least as i64)
            }
            _ => Term::verbatim(sort, function, operands, bounds),
        }
    }
}

fn commutes(function: &Function) -> bool {
    use BinaryOp::{Add, And, Mul, Or, Xor};
    matches!(
        function,
        Function::And
            | Function::Or
            | Function::Binary(Add | Mul | And | Or | Xor)
            | Function::Test(Relation::Equal | Relation::Overflows(Checked::Add | Checked::Mul, _))
            | Function::Float(FloatOp::Add | FloatOp::Mul)
            | Function::FloatEqual
    )
}

/// A constant comes second.
fn belongs_before(a: &Term, b: &Term) -> bool {
    match (a.as_literal(), b.as_literal()) {
        (None, None) => a.precedes(b),
        (a, _) => a.is_none(),
    }
}

fn folded(sort: Sort, function: &Function, operands: &[&Term]) -> Option<Term> {
    if operands.is_empty() {
        return None;
    }
    let literals = operands.iter().map(|operand| operand.as_literal());
    let literals: SmallVec<[&Literal; 3]> = literals.collect::<Option<_>>()?;
    function.apply(sort, &literals).map(Term::from)
}

fn rewritten(sort: Sort, function: &Function, operands: &[&Term]) -> Option<Term> {
    match (function, sort, operands) {
        (Function::Not, _, [a]) => match a.parts() {
            (Function::Not, [inner]) => Some(inner.clone()),
            _ => None,
        },
        (Function::And, _, [a, b]) => connective(a, b, false),
        (Function::Or, _, [a, b]) => connective(a, b, true).or_else(|| either_way(a, b)),
        (Function::Select, _, [condition, a, b]) => select(condition, a, b),
        (&Function::Binary(operation), _, [a, b]) => binary(operation, a, b),
        (&Function::Test(relation), _, [a, b]) => test(relation, a, b),
        (&Function::Extract { low }, Sort::Bits(width), [a]) => extract(a, low, width),
        (Function::Concat, _, [high, low]) => concat(high, low),
        (&Function::Extend(sign), Sort::Bits(width), [a]) => extend(a, sign, width),
        (Function::FloatFromBits, _, [bits]) => match bits.parts() {
            (Function::FloatToBits, [number, ..]) if number.sort() == sort => Some(number.clone()),
            _ => None,
        },
        _ => None,
    }
}

fn are_opposite(a: &Term, b: &Term) -> bool {
    let negates = |a: &Term, b| matches!(a.parts(), (Function::Not, [inner]) if inner == b);
    negates(a, b) || negates(b, a)
}

/// `and`, in which `false` decides, or `or`, in which `true` does.
fn connective(a: &Term, b: &Term, decisive: bool) -> Option<Term> {
    if b.as_bool() == Some(decisive) || are_opposite(a, b) {
        return Some(decisive.into());
    }
    if b.as_bool().is_some() || a == b {
        return Some(a.clone());
    }
    let own = if decisive { Function::Or } else { Function::And };
    for (whole, part) in [(a, b), (b, a)] {
        let (function @ (Function::And | Function::Or), operands) = whole.parts() else { continue };
        if operands.contains(part) {
            return Some(if *function == own { whole } else { part }.clone());
        }
        if *function == own && operands.iter().any(|operand| are_opposite(operand, part)) {
            return Some(decisive.into());
        }
    }
    None
}

/// `r and c or r and not c` is `r`: the two arms of a branch have met again.
fn either_way(a: &Term, b: &Term) -> Option<Term> {
    let ((Function::And, [a, b]), (Function::And, [c, d])) = (a.parts(), b.parts()) else {
        return None;
    };
    let arrangements = [[a, b, c, d], [a, b, d, c], [b, a, c, d], [b, a, d, c]];
    let [shared, ..] =
        arrangements.into_iter().find(|[a, b, c, d]| a == c && are_opposite(b, d))?;
    Some(shared.clone())
}

fn select(condition: &Term, a: &Term, b: &Term) -> Option<Term> {
    if let Some(holds) = condition.as_bool() {
        return Some(if holds { a } else { b }.clone());
    }
    if a == b {
        return Some(a.clone());
    }
    if a.sort() == Sort::Bool {
        return Some(condition.clone() & a.clone() | !condition.clone() & b.clone());
    }
    match (condition.parts(), a.parts(), b.parts()) {
        ((Function::Not, [opposite]), ..) => Some(Term::select(opposite, b, a)),
        (_, (Function::Select, [inner, a, _]), _) if inner == condition => {
            Some(Term::select(condition, a, b))
        }
        (.., (Function::Select, [inner, _, b])) if inner == condition => {
            Some(Term::select(condition, a, b))
        }
        ((Function::Test(Relation::Equal), [bit, one]), ..)
            if a == one && a.width() == 1 && b.as_literal().is_some() && a.as_u64() == Some(1) =>
        {
            Some(bit.clone())
        }
        _ => None,
    }
}

/// A term as the sum of another and a constant.
fn without_constant(term: &Term) -> (&Term, Option<&Term>) {
    match term.parts() {
        (Function::Binary(BinaryOp::Add), [rest, constant]) if constant.as_literal().is_some() => {
            (rest, Some(constant))
        }
        _ => (term, None),
    }
}

fn binary(operation: BinaryOp, a: &Term, b: &Term) -> Option<Term> {
    use BinaryOp::*;
    let width = a.width();
    let zero = || Term::literal(width, 0);
    let is = |value| b.as_constant().is_some_and(|word| word.is(value));
    if b.as_literal().is_some() && is_table(a, DEPTH) {
        return Some(a.map_alternatives(|entry| entry.binary(operation, b)));
    }
    match operation {
        Add | Sub | Or | Xor | Shl | LShr | AShr if is(0) => Some(a.clone()),
        Mul | And if is(0) => Some(b.clone()),
        Mul | UDiv if is(1) => Some(a.clone()),
        And if is(-1) || a == b => Some(a.clone()),
        Or if is(-1) || a == b => Some(b.clone()),
        Xor | Sub if a == b => Some(zero()),
        And => {
            let (bounds, mask) = (a.node().bounds?, b.node().bounds?);
            (mask.greatest < bounds.align).then(zero)
        }
        // A shift to the left and a product have one form.
        Shl => {
            b.as_literal()?;
            Some(a.binary(Mul, &Term::literal(width, 1).binary(Shl, b)))
        }
        Mul => match (a.parts(), b.as_literal()) {
            ((Function::Binary(Mul), [rest, factor]), Some(_)) if factor.as_literal().is_some() => {
                Some(rest.binary(Mul, &factor.binary(Mul, b)))
            }
            _ => None,
        },
        Sub if b.as_literal().is_some() => Some(a.binary(Add, &zero().binary(Sub, b))),
        Sub if as_remainder(a, b).is_some() => as_remainder(a, b),
        Add | Sub => match (without_constant(a), without_constant(b)) {
            ((rest, Some(constant)), _) if b.as_literal().is_some() => {
                Some(rest.binary(Add, &constant.binary(Add, b)))
            }
            ((rest, Some(constant)), _) => Some(rest.binary(operation, b).binary(Add, constant)),
            (_, (rest, Some(constant))) => {
                Some(a.binary(operation, rest).binary(operation, constant))
            }
            _ if operation == Sub => without_addend(a, b, DEPTH),
            _ => None,
        },
        _ => None,
    }
}

/// `a - a / b * b`.
fn as_remainder(dividend: &Term, product: &Term) -> Option<Term> {
    let (Function::Binary(BinaryOp::Mul), [x, y]) = product.parts() else { return None };
    [(x, y), (y, x)].into_iter().find_map(|(quotient, factor)| {
        let (Function::Binary(division), [a, b]) = quotient.parts() else { return None };
        let remainder = match division {
            BinaryOp::UDiv => BinaryOp::URem,
            BinaryOp::SDiv => BinaryOp::SRem,
            _ => return None,
        };
        (a == dividend && b == factor).then(|| a.binary(remainder, b))
    })
}

/// `sum - addend`, if the addend stands in the sum.
fn without_addend(sum: &Term, addend: &Term, depth: u32) -> Option<Term> {
    if sum == addend {
        return Some(Term::literal(sum.width(), 0));
    }
    let inside = |term| without_addend(term, addend, depth.checked_sub(1)?);
    match sum.parts() {
        (Function::Binary(BinaryOp::Add), [a, b]) => match inside(a) {
            Some(rest) => Some(rest.binary(BinaryOp::Add, b)),
            None => Some(a.binary(BinaryOp::Add, &inside(b)?)),
        },
        (Function::Select, [condition, a, b]) => {
            Some(Term::select(condition, &inside(a)?, &inside(b)?))
        }
        _ => None,
    }
}

/// Whether a term only selects among a few constants.
fn is_table(term: &Term, depth: u32) -> bool {
    match term.parts() {
        (Function::Select, [_, a, b]) => {
            depth > 0 && is_table(a, depth - 1) && is_table(b, depth - 1)
        }
        (function, _) => matches!(function, Function::Constant(_)),
    }
}

fn test(relation: Relation, a: &Term, b: &Term) -> Option<Term> {
    if a == b && !matches!(relation, Relation::Overflows(..)) {
        return Some((relation == Relation::Equal).into());
    }
    if let (Some(left), Some(right)) = (a.node().bounds, b.node().bounds)
        && let Some(outcome) = Bounds::decide(a.width(), relation, left, right)
    {
        return Some(outcome.into());
    }
    if b.as_literal().is_some() && is_table(a, DEPTH) {
        return Some(a.map_alternatives(|entry| entry.test(relation, b)));
    }
    let is = |value| b.as_constant().is_some_and(|word| word.is(value));
    match relation {
        Relation::Overflows(..) if is(0) => Some(false.into()),
        Relation::Overflows(Checked::Mul, _) if is(1) && a.width() > 1 => Some(false.into()),
        Relation::Equal if a.width() == 1 && is(0) => Some(!a.is(1)),
        Relation::Equal => match (without_constant(a), without_constant(b)) {
            ((rest, Some(constant)), _) if b.as_literal().is_some() => {
                Some(rest.equals(&b.binary(BinaryOp::Sub, constant)))
            }
            ((left, first), (right, second)) if left == right => Some((first == second).into()),
            _ => None,
        },
        _ => None,
    }
}

fn extract(whole: &Term, low: u32, width: u32) -> Option<Term> {
    if width == whole.width() {
        return Some(whole.clone());
    }
    match whole.parts() {
        (&Function::Extract { low: inner }, [source]) => Some(source.extract(inner + low, width)),
        (Function::Concat | Function::Extend(_), [.., lower]) if low + width <= lower.width() => {
            Some(lower.extract(low, width))
        }
        (Function::Concat, [upper, lower]) if low >= lower.width() => {
            Some(upper.extract(low - lower.width(), width))
        }
        (Function::Extend(Sign::Unsigned), [source]) if low >= source.width() => {
            Some(Term::literal(width, 0))
        }
        (&Function::Extend(sign), [source]) if low == 0 => Some(source.extend(sign, width)),
        _ if is_table(whole, DEPTH) => {
            Some(whole.map_alternatives(|entry| entry.extract(low, width)))
        }
        _ => None,
    }
}

fn concat(upper: &Term, lower: &Term) -> Option<Term> {
    let width = upper.width() + lower.width();
    if upper.as_constant().is_some_and(|word| word.is(0)) {
        return Some(lower.extend(Sign::Unsigned, width));
    }
    let (&Function::Extract { low }, [source]) = upper.parts() else { return None };
    let start = low.checked_sub(lower.width())?;
    (source.extract(start, lower.width()) == *lower).then(|| source.extract(start, width))
}

fn extend(narrow: &Term, sign: Sign, width: u32) -> Option<Term> {
    if is_table(narrow, DEPTH) {
        return Some(narrow.map_alternatives(|entry| entry.extend(sign, width)));
    }
    match narrow.parts() {
        (&Function::Extend(inner), [source]) if inner == sign || inner == Sign::Unsigned => {
            Some(source.extend(inner, width))
        }
        _ if sign == Sign::Signed
            && narrow.node().bounds?.greatest >> (narrow.width() - 1) == 0 =>
        {
            Some(narrow.extend(Sign::Unsigned, width))
        }
        _ => None,
    }
}
