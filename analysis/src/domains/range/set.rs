//! A range as a set: how it is made, read, joined and cut.

use std::fmt;

use dashu_int::IBig;
use itertools::{Itertools, iproduct};
use smallvec::{SmallVec, smallvec};

use super::interval::{Interval, power_of_two};
use crate::ir::{Constant, Flags, signed, wrapped};
use crate::semantics::{Sign, integer_width};

/// The `count` values from `start` upwards, modulo 2^`width`. Operands must have equal widths.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub(super) width: u32,
    /// Unsigned. It is 0 in the empty and the full range, so that equal sets compare equal.
    start: IBig,
    count: IBig,
}

pub(super) type Intervals = SmallVec<[Interval; 4]>;

impl Range {
    pub fn empty(width: u32) -> Range {
        Range { width, start: IBig::ZERO, count: IBig::ZERO }
    }

    pub fn full(width: u32) -> Range {
        Range { width, start: IBig::ZERO, count: power_of_two(width) }
    }

    /// Here and below, a value may be given signed or unsigned: it is taken modulo 2^`width`.
    pub fn constant(width: u32, value: impl Into<IBig>) -> Range {
        Range::counted(width, value.into(), IBig::ONE)
    }

    /// An `i1` that has this value, if it is known.
    pub fn of_bool(value: Option<bool>) -> Range {
        value.map_or(Range::full(1), |value| Range::constant(1, u8::from(value)))
    }

    /// The one value of an integer constant.
    pub fn of_constant(constant: &Constant) -> Option<Range> {
        Some(Range::constant(integer_width(constant.ty)?, constant.as_unsigned()?.clone()))
    }

    /// `[low, high)`, wrapping if need be, as in `range` metadata. Equal ends give the empty range.
    pub fn half_open(width: u32, low: impl Into<IBig>, high: impl Into<IBig>) -> Range {
        let low = low.into();
        let count = wrapped(high.into() - &low, width);
        Range::counted(width, low, count)
    }

    /// The integers from `min` to `max`, both included, be they signed or unsigned bounds.
    /// Empty if `max` is below `min`.
    pub fn between(width: u32, min: impl Into<IBig>, max: impl Into<IBig>) -> Range {
        let min = min.into();
        let count = max.into() - &min + 1;
        Range::counted(width, min, count)
    }

    fn counted(width: u32, start: IBig, count: IBig) -> Range {
        if count <= IBig::ZERO {
            Range::empty(width)
        } else if count >= power_of_two(width) {
            Range::full(width)
        } else {
            Range { width, start: wrapped(start, width), count }
        }
    }

    pub(super) fn wrapping(width: u32, interval: Interval) -> Range {
        Range::between(width, interval.min, interval.max)
    }

    /// The smallest range that holds all the intervals: everything but their widest gap.
    pub(super) fn covering(width: u32, intervals: impl IntoIterator<Item = Interval>) -> Range {
        let ranges = intervals.into_iter().map(|interval| Range::wrapping(width, interval));
        let mut parts: Intervals = ranges.flat_map(|range| range.unsigned_parts()).collect();
        parts.sort_unstable();
        let Some(last) = parts.iter().map(|part| &part.max).max() else {
            return Range::empty(width);
        };
        // The gap round the end comes first, so that it wins a tie and the result does not wrap.
        let mut reach = last - power_of_two(width);
        let (mut start, mut widest) = (IBig::ZERO, IBig::ZERO);
        for part in parts {
            let gap = &part.min - &reach - 1;
            if gap > widest {
                (start, widest) = (part.min, gap);
            }
            reach = reach.max(part.max);
        }
        Range::counted(width, start, power_of_two(width) - widest)
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    /// How many values it holds.
    pub fn count(&self) -> &IBig {
        &self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count.is_zero()
    }

    pub fn is_full(&self) -> bool {
        self.count == power_of_two(self.width)
    }

    /// The only value, unsigned.
    pub fn as_constant(&self) -> Option<&IBig> {
        self.count.is_one().then_some(&self.start)
    }

    /// The unsigned ends of `[low, high)`. The empty and the full range have none.
    pub fn as_half_open(&self) -> Option<(IBig, IBig)> {
        let high = wrapped(&self.start + &self.count, self.width);
        (high != self.start).then(|| (self.start.clone(), high))
    }

    pub fn contains(&self, value: &IBig) -> bool {
        wrapped(value - &self.start, self.width) < self.count
    }

    pub fn contains_range(&self, other: &Range) -> bool {
        let offset = || wrapped(&other.start - &self.start, self.width);
        other.is_empty()
            || other.count <= self.count
                && (self.is_full() || offset() + &other.count <= self.count)
    }

    /// Like the other three bounds, `None` only for the empty range.
    pub fn unsigned_min(&self) -> Option<IBig> {
        self.unsigned_parts().into_iter().next().map(|part| part.min)
    }

    pub fn unsigned_max(&self) -> Option<IBig> {
        self.unsigned_parts().pop().map(|part| part.max)
    }

    pub fn signed_min(&self) -> Option<IBig> {
        self.signed_parts().into_iter().next().map(|part| part.min)
    }

    pub fn signed_max(&self) -> Option<IBig> {
        self.signed_parts().pop().map(|part| part.max)
    }

    /// The least and the greatest value in one reading, if they fit.
    pub fn bounds(&self, sign: Sign) -> Option<(i128, i128)> {
        let parts = self.parts_in(sign);
        Some(((&parts.first()?.min).try_into().ok()?, (&parts.last()?.max).try_into().ok()?))
    }

    pub(super) fn parts_in(&self, sign: Sign) -> Intervals {
        match sign {
            Sign::Signed => self.signed_parts(),
            Sign::Unsigned => self.unsigned_parts(),
        }
    }

    pub(super) fn unsigned_parts(&self) -> Intervals {
        self.parts(self.start.clone(), Interval::unsigned(self.width))
    }

    pub(super) fn signed_parts(&self) -> Intervals {
        self.parts(signed(&self.start, self.width), Interval::signed(self.width))
    }

    /// The values as at most two intervals within `limits`, in increasing order.
    fn parts(&self, min: IBig, limits: Interval) -> Intervals {
        let max = &min + &self.count - 1;
        if self.is_empty() {
            smallvec![]
        } else if max <= limits.max {
            smallvec![Interval { min, max }]
        } else if self.is_full() {
            smallvec![limits]
        } else {
            let low = Interval::new(limits.min, max - power_of_two(self.width));
            smallvec![low, Interval::new(min, limits.max)]
        }
    }

    /// The smallest range that holds both.
    pub fn union(&self, other: &Range) -> Range {
        if self.contains_range(other) {
            return self.clone();
        } else if other.contains_range(self) {
            return other.clone();
        }
        Range::covering(self.width, self.unsigned_parts().into_iter().chain(other.unsigned_parts()))
    }

    /// The smallest range that holds the common values. It is empty only if there are none.
    pub fn intersection(&self, other: &Range) -> Range {
        if other.is_full() {
            return self.clone();
        } else if self.is_full() {
            return other.clone();
        }
        // Counted from this range's start, the other may overlap it before wrapping, and after.
        let offset = wrapped(&other.start - &self.start, self.width);
        let end = &offset + &other.count;
        let after_wrapping = (&end - power_of_two(self.width)).min(self.count.clone());
        let before_wrapping = end.min(self.count.clone()) - offset;
        let early = Range::counted(self.width, other.start.clone(), before_wrapping);
        if after_wrapping <= IBig::ZERO {
            return early;
        }
        early.union(&Range::counted(self.width, self.start.clone(), after_wrapping))
    }

    pub(super) fn common_parts(&self, other: &Range) -> Intervals {
        let (ours, theirs) = (self.unsigned_parts(), other.unsigned_parts());
        let pairs = iproduct!(ours.iter(), theirs.iter());
        pairs.map(|(a, b)| a.within(b)).filter(|common| !common.is_empty()).collect()
    }

    pub fn complement(&self) -> Range {
        let count = power_of_two(self.width) - &self.count;
        Range::counted(self.width, &self.start + &self.count, count)
    }

    /// A range that holds both, where each bound that `next` moves jumps to its signed limit.
    /// However it is fed, a chain of widenings changes at most three times.
    pub fn widen(&self, next: &Range) -> Range {
        if self.contains_range(next) {
            return self.clone();
        }
        match (&*self.signed_parts(), &*next.signed_parts()) {
            ([], _) => next.clone(),
            ([old], [new]) => {
                let limits = Interval::signed(self.width);
                let min = if new.min < old.min { limits.min } else { old.min.clone() };
                let max = if new.max > old.max { limits.max } else { old.max.clone() };
                Range::between(self.width, min, max)
            }
            _ => Range::full(self.width),
        }
    }

    /// Honours `nuw` and `nsw`.
    pub fn trunc(&self, width: u32, flags: Flags) -> Range {
        let mut kept = Interval::signed(self.width);
        if flags.contains(Flags::NUW) {
            kept = kept.within(&Interval::unsigned(width));
        }
        if flags.contains(Flags::NSW) {
            kept = kept.within(&Interval::signed(width));
        }
        Range::covering(width, self.signed_parts().iter().map(|part| part.within(&kept)))
    }

    /// Honours `nneg`.
    pub fn zext(&self, width: u32, flags: Flags) -> Range {
        let is_nneg = flags.contains(Flags::NNEG);
        let kept = if is_nneg { Interval::signed } else { Interval::unsigned }(self.width);
        Range::covering(width, self.unsigned_parts().iter().map(|part| part.within(&kept)))
    }

    pub fn sext(&self, width: u32) -> Range {
        Range::covering(width, self.signed_parts())
    }
}

/// `5`, `[1, 65)`, `[-3, 4)`, `not 0`, `any`. Signed, unless only the unsigned reading is unbroken.
impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let complement = self.complement();
        match self.as_constant() {
            Some(value) if self.width == 1 => write!(f, "{}", value.is_one()),
            Some(value) => write!(f, "{}", signed(value, self.width)),
            None if self.is_empty() => f.write_str("empty"),
            None if self.is_full() => f.write_str("any"),
            None => {
                let readings = [self.signed_parts(), self.unsigned_parts()].into_iter();
                let mut unbroken = readings.filter_map(|p| p.into_iter().exactly_one().ok());
                let lacks_one_value = complement.as_constant().is_some();
                match unbroken.next() {
                    Some(Interval { min, max }) if !lacks_one_value => {
                        write!(f, "[{min}, {})", max + 1)
                    }
                    _ => write!(f, "not {complement}"),
                }
            }
        }
    }
}
