//! A pointer as a base plus a linear sum of integers, and the distance between two such pointers.
//!
//! Arithmetic that may wrap is linear too: `zext(x + 1)` of `i32` is `x + 1 + carry * 2^32`.

use num_integer::gcd;
use smallvec::SmallVec;

use crate::domains::{ValueFacts, constant_address};
use crate::flow::{Edge, Point, SsaFunction};
use crate::ir::{BlockId, Flags, InstId, Instruction, Opcode, Value};
use crate::semantics::{Checked, Sign};
use crate::source::Name;

/// How many `getelementptr`s and copies are looked through.
const LONGEST_CHAIN: usize = 32;

/// How many levels of arithmetic in an index are taken apart.
pub const DEEPEST_INDEX: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Variable {
    Reading(Value, Sign),
    /// How many times an instruction wraps, in one reading.
    Carry(InstId, Sign),
    /// How many trips the loop with this header has made.
    Trips(BlockId),
}

#[derive(Clone, Copy, Debug)]
struct Term {
    variable: Variable,
    scale: i128,
    least: i128,
    greatest: i128,
}

/// A number of bytes, modulo 2 to the width of an index.
#[derive(Clone, Debug)]
pub struct Offset {
    constant: i128,
    terms: SmallVec<[Term; 2]>,
    width: u32,
    /// Whether it is the distance as a plain integer too, since nothing wraps.
    is_exact: bool,
}

#[derive(Clone, Debug)]
pub struct Address {
    pub base: Value,
    /// The global that a constant base lies in. The offset then counts from its start.
    pub global: Option<Name>,
    pub offset: Offset,
}

impl Offset {
    fn add_constant(&mut self, scale: i128, value: i128) -> Option<()> {
        self.constant = self.constant.checked_add(scale.checked_mul(value)?)?;
        Some(())
    }

    fn add_term(&mut self, term: Term) -> Option<()> {
        match self.terms.iter_mut().find(|old| old.variable == term.variable) {
            Some(old) => old.scale = old.scale.checked_add(term.scale)?,
            None => self.terms.push(term),
        }
        self.terms.retain(|term| term.scale != 0);
        // This leaves room to negate a scale, and to take remainders.
        if self.terms.iter().any(|term| term.scale.unsigned_abs() >= 1 << 100) {
            return None;
        }
        Some(())
    }

    /// `self + factor * other`.
    pub fn plus(&self, factor: i128, other: &Offset) -> Option<Offset> {
        let mut sum = Offset { is_exact: self.is_exact && other.is_exact, ..self.clone() };
        sum.add_constant(factor, other.constant)?;
        for term in &other.terms {
            sum.add_term(Term { scale: term.scale.checked_mul(factor)?, ..*term })?;
        }
        Some(sum)
    }

    pub fn as_constant(&self) -> Option<i128> {
        let spare = 128 - self.width;
        self.terms.is_empty().then_some(self.constant << spare >> spare)
    }

    /// The least and the greatest value of the sum, before it wraps.
    pub fn bounds(&self) -> Option<(i128, i128)> {
        self.terms.iter().try_fold((self.constant, self.constant), |(low, high), term| {
            let a = term.least.checked_mul(term.scale)?;
            let b = term.greatest.checked_mul(term.scale)?;
            Some((low.checked_add(a.min(b))?, high.checked_add(a.max(b))?))
        })
    }

    /// Whether `size` bytes from this offset on always miss the `other` bytes from offset zero on.
    pub fn is_disjoint(&self, size: u64, other: u64) -> bool {
        let (size, other, space) = (i128::from(size), i128::from(other), 1i128 << self.width);
        let common = self.terms.iter().fold(0, |all, term| gcd(all, term.scale));
        let period = if self.is_exact && common != 0 { common } else { gcd(common, space) };
        if (other..=period - size).contains(&self.constant.rem_euclid(period)) {
            return true;
        }
        let Some((low, high)) = self.bounds() else { return false };
        if self.is_exact && (low >= other || high <= -size) {
            return true;
        }
        let start = low.rem_euclid(space);
        start >= other && high.checked_sub(low).is_some_and(|span| span <= space - size - start)
    }
}

impl Address {
    pub fn has_base_of(&self, other: &Address) -> bool {
        let is_same =
            self.base == other.base || self.global.is_some() && self.global == other.global;
        is_same && self.offset.width == other.offset.width
    }
}

/// Takes apart the pointers that are used at one point.
#[derive(Clone, Copy)]
pub struct Decomposer<'a> {
    pub function: SsaFunction<'a>,
    pub facts: &'a dyn ValueFacts,
    pub point: Point,
    /// How many levels of arithmetic to take apart. At zero an index keeps its own range, which
    /// may be narrower than what its parts allow.
    pub depth: usize,
}

impl Decomposer<'_> {
    pub fn address(&self, pointer: Value) -> Option<Address> {
        let (module, body) = (self.function.module, self.function.body);
        let width = module.layout().pointer(body.type_of(pointer).address_space()?).index_bits;
        if !(1..=64).contains(&width) {
            return None;
        }
        let offset = Offset { constant: 0, terms: SmallVec::new(), width, is_exact: true };
        let mut address = Address { base: pointer, global: None, offset };
        for _ in 0..LONGEST_CHAIN {
            let Some(id) = address.base.as_instruction() else { break };
            if let Some(same) = self.function.copied_pointer(id) {
                address.base = same;
            } else if let Some(offset) = self.after_gep(&address.offset, id) {
                (address.base, address.offset) = (body[id].operand(0), offset);
            } else {
                break;
            }
        }
        if let Some(constant) = body.constant(address.base)
            && let Some((Some(name), start)) = constant_address(module, constant)
        {
            address.global = Some(name);
            address.offset.add_constant(1, start.into())?;
            address.offset.is_exact &= start == 0;
        }
        Some(address)
    }

    fn after_gep(&self, before: &Offset, gep: InstId) -> Option<Offset> {
        let (constant, strides) = self.function.gep_parts(gep)?;
        let mut offset = before.clone();
        offset.is_exact &= self.function.body[gep].flags.intersects(Flags::INBOUNDS | Flags::NUSW);
        offset.add_constant(1, constant.into())?;
        for (index, stride) in strides {
            self.add_reading(&mut offset, index, Sign::Signed, stride.into(), self.depth)?;
        }
        Some(offset)
    }

    fn literal(&self, value: Value, sign: Sign) -> Option<i128> {
        let constant = self.function.body.constant(value)?;
        match sign {
            Sign::Signed => constant.as_i64().map(i128::from),
            Sign::Unsigned => constant.as_u64().map(i128::from),
        }
    }

    /// Adds `scale` times the integer that `value` is in one reading.
    fn add_reading(
        &self,
        offset: &mut Offset,
        value: Value,
        sign: Sign,
        scale: i128,
        depth: usize,
    ) -> Option<()> {
        if let Some(literal) = self.literal(value, sign) {
            return offset.add_constant(scale, literal);
        }
        let range = self.facts.range(value, self.point).filter(|range| range.width() <= 64)?;
        let (least, greatest) = range.bounds(sign)?;
        if least == greatest {
            return offset.add_constant(scale, least);
        }
        if let Some(id) = value.as_instruction()
            && depth > 0
        {
            let mut expanded = offset.clone();
            if self.add_operands(&mut expanded, id, sign, scale, depth - 1).is_some() {
                *offset = expanded;
                return Some(());
            }
        }
        // Both readings of a value that is not negative are one variable.
        let sign = if range.bounds(Sign::Signed)?.0 >= 0 { Sign::Signed } else { sign };
        offset.add_term(Term { variable: Variable::Reading(value, sign), scale, least, greatest })
    }

    fn add_operands(
        &self,
        offset: &mut Offset,
        id: InstId,
        sign: Sign,
        scale: i128,
        depth: usize,
    ) -> Option<()> {
        let instruction = &self.function.body[id];
        let (left, right) = (instruction.operand(0), instruction.operand(1));
        let width = instruction.ty.integer_bits()?;
        let mut add = |value, sign, scale| self.add_reading(offset, value, sign, scale, depth);
        let (operation, most_carries) = match instruction.opcode {
            Opcode::ZExt if instruction.flags.contains(Flags::NNEG) => {
                return add(left, Sign::Signed, scale);
            }
            Opcode::ZExt => return add(left, Sign::Unsigned, scale),
            Opcode::SExt if sign == Sign::Signed => return add(left, sign, scale),
            Opcode::Or if instruction.flags.contains(Flags::DISJOINT) => {
                add(left, sign, scale)?;
                return add(right, sign, scale);
            }
            Opcode::Add => {
                add(left, sign, scale)?;
                add(right, sign, scale)?;
                (Some(Checked::Add), 1)
            }
            Opcode::Sub => {
                add(left, sign, scale)?;
                add(right, sign, scale.checked_neg()?)?;
                (Some(Checked::Sub), 1)
            }
            Opcode::Mul => {
                let factor = self.literal(right, sign)?;
                add(left, sign, scale.checked_mul(factor)?)?;
                (Some(Checked::Mul), factor.abs())
            }
            Opcode::Shl => {
                let amount = self.literal(right, Sign::Unsigned).filter(|it| *it < width.into())?;
                add(left, sign, scale.checked_mul(1 << amount)?)?;
                (None, 1 << amount)
            }
            _ => return None,
        };
        if self.cannot_wrap(id, operation, sign) {
            return Some(());
        }
        if width >= offset.width {
            offset.is_exact = false;
            return Some(());
        }
        offset.add_term(Term {
            variable: Variable::Carry(id, sign),
            scale: scale.checked_mul(1 << width)?,
            least: -most_carries,
            greatest: most_carries,
        })
    }

    fn cannot_wrap(&self, id: InstId, operation: Option<Checked>, sign: Sign) -> bool {
        let instruction = &self.function.body[id];
        if instruction.flags.contains(if sign == Sign::Signed { Flags::NSW } else { Flags::NUW }) {
            return true;
        }
        let range = |index| self.facts.range(instruction.operand(index), self.point);
        match (operation, range(0), range(1)) {
            (Some(operation), Some(a), Some(b)) => a.overflows(operation, sign, &b) == Some(false),
            _ => false,
        }
    }

    /// The address that `pointer` gives in place of the base of `outer`.
    pub fn rebased(&self, outer: &Address, pointer: Value) -> Option<Address> {
        let inner = self.address(pointer)?;
        Some(Address { offset: inner.offset.plus(1, &outer.offset)?, ..inner })
    }

    /// An address whose base is a phi that moves by a constant on each trip, from its start instead.
    pub fn since_start_of_loop(&self, outer: &Address, phi: &Instruction) -> Option<Address> {
        let dominators = &self.function.flow.dominators;
        let (mut start, mut step, mut is_exact) = (None, None, true);
        for (value, from) in phi.incoming() {
            if !dominators.is_back_edge(Edge { from, to: phi.block }) {
                if *start.get_or_insert(value) != value {
                    return None;
                }
                continue;
            }
            // The facts at this point are about this trip, and the step was made on earlier ones.
            let (base, bytes) = self.function.base_and_offset(value);
            if base != outer.base || *step.get_or_insert(bytes) != bytes {
                return None;
            }
            is_exact &= self.address(value)?.offset.is_exact;
        }
        let mut address = self.rebased(outer, start?)?;
        address.offset.is_exact &= is_exact;
        let (variable, greatest) = (Variable::Trips(phi.block), 1 << address.offset.width);
        address.offset.add_term(Term { variable, scale: step?.into(), least: 0, greatest })?;
        Some(address)
    }
}
