//! Unsigned bounds and an alignment for each narrow term, and the tests that they decide. With these,
//! most checks of an access at a constant offset never reach a solver.

use super::node::{Bounds, Function, Literal, Sort, Term};
use super::operator::{BinaryOp, Checked, Relation, Sign};

const GREATEST_ALIGN: u64 = 1 << 63;

fn all_ones(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

impl Bounds {
    fn any(width: u32) -> Bounds {
        Bounds { least: 0, greatest: all_ones(width), align: 1 }
    }

    fn exactly(value: u64) -> Bounds {
        Bounds { least: value, greatest: value, align: 1 << value.trailing_zeros().min(63) }
    }

    /// Those of a new node. There are none unless it is a bit-vector of up to 64 bits.
    pub(super) fn of(sort: Sort, function: &Function, operands: &[&Term]) -> Option<Bounds> {
        let Sort::Bits(width @ ..=64) = sort else { return None };
        Some(Bounds::derived(width, function, operands).unwrap_or(Bounds::any(width)))
    }

    fn derived(width: u32, function: &Function, operands: &[&Term]) -> Option<Bounds> {
        let of = |index: usize| operands[index].node().bounds;
        Some(match *function {
            Function::Constant(Literal::Bits(ref word)) => Bounds::exactly(word.as_narrow()?),
            Function::Within(bounds) => bounds,
            Function::Select => {
                let (a, b) = (of(1)?, of(2)?);
                Bounds {
                    least: a.least.min(b.least),
                    greatest: a.greatest.max(b.greatest),
                    align: a.align.min(b.align),
                }
            }
            Function::Extend(Sign::Unsigned) => of(0)?,
            Function::Extract { low } => {
                let whole = of(0)?;
                let align = (whole.align >> low).max(1);
                match whole.greatest >> low {
                    greatest if greatest <= all_ones(width) => {
                        Bounds { least: whole.least >> low, greatest, align }
                    }
                    _ => Bounds { align, ..Bounds::any(width) },
                }
            }
            Function::Binary(operation) => Bounds::of_binary(width, operation, of(0)?, of(1)?),
            _ => return None,
        })
    }

    fn of_binary(width: u32, operation: BinaryOp, a: Bounds, b: Bounds) -> Bounds {
        let unless_it_wraps = |least: u128, greatest: u128, align| {
            // If both ends wrap equally often, all between them do.
            if least >> width != greatest >> width {
                return Bounds { align, ..Bounds::any(width) };
            }
            let wrapped = |value: u128| value as u64 & all_ones(width);
            Bounds { least: wrapped(least), greatest: wrapped(greatest), align }
        };
        let [a_least, a_greatest, b_least, b_greatest] =
            [a.least, a.greatest, b.least, b.greatest].map(u128::from);
        match operation {
            BinaryOp::Add => {
                unless_it_wraps(a_least + b_least, a_greatest + b_greatest, a.align.min(b.align))
            }
            BinaryOp::Mul => {
                let align = a.align.checked_mul(b.align).unwrap_or(GREATEST_ALIGN);
                unless_it_wraps(a_least * b_least, a_greatest * b_greatest, align)
            }
            BinaryOp::And => Bounds {
                least: 0,
                greatest: a.greatest.min(b.greatest),
                align: a.align.max(b.align),
            },
            _ => Bounds::any(width),
        }
    }

    /// The outcome of a test of two terms of this width, if their bounds leave only one.
    pub(super) fn decide(width: u32, relation: Relation, a: Bounds, b: Bounds) -> Option<bool> {
        let limit = match relation {
            Relation::Less(Sign::Signed) | Relation::Overflows(_, Sign::Signed) => {
                all_ones(width) >> 1
            }
            _ => all_ones(width),
        };
        if a.greatest > limit || b.greatest > limit {
            return None;
        }
        let fits = |result: Option<u64>| result.is_some_and(|result| result <= limit);
        let never = match relation {
            Relation::Equal => a.greatest < b.least || b.greatest < a.least,
            Relation::Less(_) if a.greatest < b.least => return Some(true),
            Relation::Less(_) => a.least >= b.greatest,
            Relation::Overflows(Checked::Add, _) => fits(a.greatest.checked_add(b.greatest)),
            Relation::Overflows(Checked::Mul, _) => fits(a.greatest.checked_mul(b.greatest)),
            Relation::Overflows(Checked::Sub, _) => a.least >= b.greatest,
        };
        if never { Some(false) } else { None }
    }
}
