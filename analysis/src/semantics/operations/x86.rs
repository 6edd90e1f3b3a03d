//! The integer intrinsics of x86. Those that move lanes stay within each block of 128 bits.

use super::evaluator::{Evaluator, Result, exactly};
use super::integer::{extremum, saturating};
use crate::ir::Type;
use crate::semantics::datum::{Datum, Scalar};
use crate::semantics::intrinsic::Extremum;
use crate::semantics::machine::Unsupported;
use crate::semantics::theory::{BinaryOp, BitVector, Checked, Sign, Word};
use crate::semantics::x86::X86Intrinsic;

const BLOCK_WIDTH: u32 = 128;

impl<B: BitVector> Evaluator<'_, B> {
    pub(super) fn x86_intrinsic(
        &mut self,
        intrinsic: X86Intrinsic,
        result: Type,
        operands: &[&Datum<B>],
    ) -> Result<Datum<B>> {
        let [a, b, ..] = operands else { return Err(Unsupported::Malformed) };
        let (a, b) = (a.scalars(), b.scalars());
        let width = self.width_of(result.scalar())?;
        let in_block = (BLOCK_WIDTH / width) as usize;
        let pairwise = |compute: &dyn Fn(&B, &B) -> B| {
            let lanes = a.iter().zip(&b);
            lanes.map(|(a, b)| made_of(&[a, b], compute(&a.bits, &b.bits))).collect()
        };
        let product = |a: &B, b: &B, sign| {
            a.extend(sign, 2 * width).binary(BinaryOp::Mul, &b.extend(sign, 2 * width))
        };
        let lanes: Vec<Scalar<B>> = match intrinsic {
            X86Intrinsic::Shift(operation) => {
                let parts = &b[..b.len().min((64 / width) as usize)];
                let count = parts.iter().map(|part| part.bits.clone());
                let count = count.reduce(|low, high| high.concat(&low));
                let count = made_of(parts, count.ok_or(Unsupported::Malformed)?);
                a.iter().map(|lane| shifted(operation, lane, &count)).collect()
            }
            X86Intrinsic::ShiftEach(operation) => pairwise(&|a, b| a.binary(operation, b)),
            X86Intrinsic::ShuffleBytes => {
                let picks = b.iter().enumerate();
                picks.map(|(at, pick)| picked(&a[at / 16 * 16..][..16], pick)).collect()
            }
            X86Intrinsic::ApplySign => pairwise(&|a, b| {
                let zero = B::literal(width, 0);
                let signed = B::select(&b.is_negative(), &zero.binary(BinaryOp::Sub, a), a);
                B::select(&b.is(0), &zero, &signed)
            }),
            X86Intrinsic::Horizontal { operation, saturates } => {
                let combine = |pair: &[&Scalar<B>]| {
                    let (a, b) = (&pair[0].bits, &pair[1].bits);
                    if saturates {
                        return made_of(pair, saturating(operation, Sign::Signed, a, b));
                    }
                    made_of(pair, a.binary(operation.into(), b))
                };
                interleaved(&a, &b, in_block).chunks(2).map(combine).collect()
            }
            X86Intrinsic::MultiplyAdd(sign) => {
                let combine = |(a, b): (&[&Scalar<B>], &[&Scalar<B>])| {
                    let [even, odd] = [0, 1].map(|at| {
                        let factor = b[at].bits.extend(Sign::Signed, width);
                        a[at].bits.extend(sign, width).binary(BinaryOp::Mul, &factor)
                    });
                    let sum = match sign {
                        Sign::Signed => even.binary(BinaryOp::Add, &odd),
                        Sign::Unsigned => saturating(Checked::Add, Sign::Signed, &even, &odd),
                    };
                    made_of(&[a, b].concat(), sum)
                };
                a.chunks(2).zip(b.chunks(2)).map(combine).collect()
            }
            X86Intrinsic::Average => pairwise(&|a, b| {
                let [a, b] = [a, b].map(|lane| lane.extend(Sign::Unsigned, width + 1));
                halved_upwards(&a.binary(BinaryOp::Add, &b))
            }),
            X86Intrinsic::MultiplyHigh(sign) => {
                pairwise(&|a, b| product(a, b, sign).extract(width, width))
            }
            X86Intrinsic::MultiplyRounding => pairwise(&|a, b| {
                halved_upwards(&product(a, b, Sign::Signed).extract(width - 2, width + 1))
            }),
            X86Intrinsic::Pack(sign) => {
                let lanes = interleaved(&a, &b, in_block / 2).into_iter();
                lanes.map(|lane| made_of(&[lane], clamped(&lane.bits, sign, width))).collect()
            }
            X86Intrinsic::SumOfDifferences => {
                a.chunks(8).zip(b.chunks(8)).map(|(a, b)| sum_of_differences(a, b)).collect()
            }
            X86Intrinsic::Blend => {
                let [_, _, mask] = exactly(operands)?;
                let blend = |(a, b, mask): (&&Scalar<B>, &&Scalar<B>, &Scalar<B>)| {
                    let chosen = Scalar::select(&mask.bits.is_negative(), b, a);
                    made_of(&[&chosen, mask], chosen.bits.clone())
                };
                itertools::izip!(&a, &b, mask.scalars()).map(blend).collect()
            }
        };
        Ok(Datum::Members(lanes.into_iter().map(Datum::Scalar).collect()))
    }
}

/// A lane that is poison if one of those is that it was computed from.
fn made_of<B: BitVector>(sources: &[&Scalar<B>], bits: B) -> Scalar<B> {
    let poison = sources.iter().fold(false.into(), |any: B::Bool, lane| any | lane.poison.clone());
    Scalar { bits, poison, provenance: None }
}

/// So many lanes of one vector, then as many of the other, and so on.
fn interleaved<T: Copy>(a: &[T], b: &[T], run: usize) -> Vec<T> {
    a.chunks(run).zip(b.chunks(run)).flat_map(|(a, b)| [a, b]).flatten().copied().collect()
}

/// A count of the lane's width or more shifts every bit out.
fn shifted<B: BitVector>(operation: BinaryOp, lane: &Scalar<B>, count: &Scalar<B>) -> Scalar<B> {
    let width = lane.bits.width();
    let limit = B::literal(count.bits.width(), width.into());
    let amount = extremum(Extremum::Min, Sign::Unsigned, &count.bits, &limit);
    made_of(&[lane, count], lane.bits.binary(operation, &amount.resize(Sign::Unsigned, width)))
}

fn picked<B: BitVector>(block: &[&Scalar<B>], pick: &Scalar<B>) -> Scalar<B> {
    let mut byte = Scalar::new(B::literal(8, 0));
    for (position, lane) in (0..).zip(block) {
        let is_picked = !pick.bits.is_negative() & pick.bits.extract(0, 4).is(position);
        byte = Scalar::select(&is_picked, lane, &byte);
    }
    made_of(&[&byte, pick], byte.bits.clone())
}

/// `(x + 1) >> 1`, in one bit less.
fn halved_upwards<B: BitVector>(x: &B) -> B {
    x.binary(BinaryOp::Add, &B::literal(x.width(), 1)).extract(1, x.width() - 1)
}

/// The nearest number of `width` bits to a signed one.
fn clamped<B: BitVector>(wide: &B, sign: Sign, width: u32) -> B {
    let limit = |word: Word| B::from(word).extend(sign, wide.width());
    let raised = extremum(Extremum::Max, Sign::Signed, wide, &limit(Word::least(width, sign)));
    let greatest = limit(Word::greatest(width, sign));
    extremum(Extremum::Min, Sign::Signed, &raised, &greatest).extract(0, width)
}

fn sum_of_differences<B: BitVector>(a: &[&Scalar<B>], b: &[&Scalar<B>]) -> Scalar<B> {
    let mut sum = B::literal(64, 0);
    for (a, b) in a.iter().zip(b) {
        let [larger, smaller] = [Extremum::Max, Extremum::Min]
            .map(|which| extremum(which, Sign::Unsigned, &a.bits, &b.bits));
        let difference = larger.binary(BinaryOp::Sub, &smaller).extend(Sign::Unsigned, 64);
        sum = sum.binary(BinaryOp::Add, &difference);
    }
    made_of(&[a, b].concat(), sum)
}
