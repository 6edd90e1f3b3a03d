//! `bitcast`: the same bits cut into other lanes, as if they were stored and loaded again.
//!
//! A lane is poison if any of its bits was. A byte type keeps poison and provenance bit by bit.

use super::evaluator::{Evaluator, Result};
use crate::ir::Type;
use crate::semantics::datum::{Datum, PROVENANCE_WIDTH, Scalar};
use crate::semantics::machine::Unsupported;
use crate::semantics::theory::{BitVector, Sign};

/// The provenance of one bit of a pointer is its position, above the pointer's address, above the
/// pointer's object.
const POSITION_WIDTH: u32 = 32;
const POINTER_WIDTH: u32 = 64 + PROVENANCE_WIDTH;

impl<B: BitVector> Evaluator<'_, B> {
    pub(super) fn bitcast(&mut self, operand: &Datum<B>, from: Type, to: Type) -> Result<Datum<B>> {
        if from == to {
            return Ok(operand.clone());
        }
        let count = if to.is_vector() { self.lanes_of(to)? } else { 1 };
        let mut lanes: Vec<&Datum<B>> =
            if from.is_vector() { operand.members().iter().collect() } else { vec![operand] };
        // On a big-endian target, the first lane has the highest bits.
        let is_reversed = lanes.len() != count && self.layout()?.big_endian;
        if is_reversed {
            lanes.reverse();
        }
        let mut pieces: Vec<Scalar<B>> =
            lanes.into_iter().flat_map(Datum::scalars).cloned().collect();
        if to.scalar().is_byte() && from.scalar().is_pointer() {
            pieces = pieces.iter().flat_map(bits_of_pointer).collect();
        }
        let mut stream = Stream { pieces: &pieces, used: 0 };
        let lanes = (0..count).map(|_| self.read_lane(&mut stream, from.scalar(), to.scalar()));
        let mut lanes = lanes.collect::<Result<Vec<_>>>()?;
        if is_reversed {
            lanes.reverse();
        }
        if to.is_vector() {
            Ok(Datum::Members(lanes))
        } else {
            lanes.pop().ok_or(Unsupported::Malformed)
        }
    }

    fn read_lane(&self, stream: &mut Stream<'_, B>, from: Type, to: Type) -> Result<Datum<B>> {
        let width = self.width_of(to)?;
        if to.is_byte() {
            let bits = (0..width).map(|_| Ok(stream.take(1)?.remove(0).into()));
            return bits.collect::<Result<_>>().map(Datum::Members);
        }
        let pieces = stream.take(width)?;
        let mut lane = Scalar { provenance: None, ..pieces[0].clone() };
        for piece in &pieces[1..] {
            lane.bits = piece.bits.concat(&lane.bits);
            lane.poison = lane.poison | piece.poison.clone();
        }
        if to.is_pointer() {
            lane.provenance =
                if from.is_byte() { object_of_bits(&pieces) } else { pieces[0].provenance.clone() };
        }
        Ok(lane.into())
    }
}

/// The bits of some scalars, from the lowest up.
struct Stream<'a, B: BitVector> {
    pieces: &'a [Scalar<B>],
    /// How many bits of the first piece have been taken.
    used: u32,
}

impl<B: BitVector> Stream<'_, B> {
    /// The next bits, in at least one piece.
    fn take(&mut self, mut width: u32) -> Result<Vec<Scalar<B>>> {
        let mut taken = Vec::new();
        while width > 0 {
            let (piece, rest) = self.pieces.split_first().ok_or(Unsupported::Malformed)?;
            let count = width.min(piece.bits.width() - self.used);
            taken.push(Scalar { bits: piece.bits.extract(self.used, count), ..piece.clone() });
            width -= count;
            self.used += count;
            if self.used == piece.bits.width() {
                (self.pieces, self.used) = (rest, 0);
            }
        }
        Ok(taken)
    }
}

fn bits_of_pointer<B: BitVector>(pointer: &Scalar<B>) -> impl Iterator<Item = Scalar<B>> {
    let identity = pointer.bits.resize(Sign::Unsigned, 64).concat(&pointer.object());
    (0..pointer.bits.width()).map(move |position| Scalar {
        bits: pointer.bits.extract(position, 1),
        poison: pointer.poison.clone(),
        provenance: Some(B::literal(POSITION_WIDTH, position.into()).concat(&identity)),
    })
}

/// Bits point to an object only if they are all the bits of one pointer, in their order.
fn object_of_bits<B: BitVector>(bits: &[Scalar<B>]) -> Option<B> {
    let identity = bits.first()?.provenance.as_ref()?.extract(0, POINTER_WIDTH);
    let mut is_whole = B::Bool::from(true);
    for (position, bit) in (0..).zip(bits) {
        let expected = B::literal(POSITION_WIDTH, position).concat(&identity);
        is_whole = is_whole & bit.provenance.as_ref()?.equals(&expected);
    }
    let object = identity.extract(0, PROVENANCE_WIDTH);
    Some(B::select(&is_whole, &object, &B::literal(PROVENANCE_WIDTH, 0)))
}
