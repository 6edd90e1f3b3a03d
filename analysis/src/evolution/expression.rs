//! One step of taking a value apart.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::domains::ValueFacts;
use crate::flow::{Edge, LoopId, SsaFunction};
use crate::ir::{BlockId, Flags, InstId, Instruction, Opcode, Type, Value};
use crate::semantics::{BinaryOp, Cast, MAX_WIDTH, Operator, Sign, integer_width};

/// What an instruction's result equals, modulo 2 to its width, unless it is poison.
pub enum Expression {
    Add(Value, Value),
    Sub(Value, Value),
    Mul(Value, Value),
    /// The value times 2 to the exponent, which is below the width.
    Scale(Value, u32),
    /// `-1 - value`.
    Not(Value),
    /// One reading of a narrower value.
    Extend(Value, Sign),
    Truncate(Value),
    /// A pointer's address, which may have another width.
    Address(Value),
    Same(Value),
    /// A pointer plus some bytes, plus each index times its stride.
    Offset {
        base: Value,
        bytes: i64,
        indices: SmallVec<[(Value, i64); 2]>,
    },
    Induction(Induction),
    /// One of these values, as they are in the same iteration.
    Merge(Vec<Value>),
}

/// A phi in a loop's header, on the edges that can be taken.
pub struct Induction {
    pub phi: InstId,
    pub within: LoopId,
    /// What it starts with, if that is the same for every way in.
    pub start: Option<Value>,
    /// Its next value from each latch.
    pub next: SmallVec<[(Value, BlockId); 2]>,
}

#[derive(Clone, Copy)]
pub struct Evolution<'a> {
    pub function: SsaFunction<'a>,
    pub facts: &'a dyn ValueFacts,
}

impl Evolution<'_> {
    /// The width in which a type's values are computed. A pointer has one only if it is no more than
    /// its address.
    pub fn width_of(&self, ty: Type) -> Option<u32> {
        let Some(address_space) = ty.address_space() else { return integer_width(ty) };
        let module = self.function.module;
        let pointer = module.layout().pointer(address_space);
        let is_plain = module.has_exact_layout()
            && !module.layout().non_integral_address_spaces.contains(&address_space)
            && pointer.bits == pointer.index_bits;
        (is_plain && pointer.bits <= MAX_WIDTH).then_some(pointer.bits)
    }

    /// Of a vector, only what holds lane by lane.
    pub fn expression(&self, id: InstId) -> Option<Expression> {
        let body = self.function.body;
        let instruction = &body[id];
        if instruction.opcode == Opcode::Phi {
            return self
                .induction(id)
                .map(Expression::Induction)
                .or_else(|| self.merge(instruction));
        }
        let (first, second) = (instruction.operand(0), instruction.operand(1));
        Some(match Operator::of(body, instruction)? {
            Operator::Integer(BinaryOp::Add) => Expression::Add(first, second),
            Operator::Integer(BinaryOp::Or) if instruction.flags.contains(Flags::DISJOINT) => {
                Expression::Add(first, second)
            }
            Operator::Integer(BinaryOp::Sub) => Expression::Sub(first, second),
            Operator::Integer(BinaryOp::Mul) => Expression::Mul(first, second),
            _ if instruction.ty.is_vector() => return None,
            Operator::Integer(BinaryOp::Shl) => {
                let amount = u32::try_from(body.constant(second)?.as_u64()?).ok()?;
                if amount >= integer_width(instruction.ty)? {
                    return None;
                }
                Expression::Scale(first, amount)
            }
            Operator::Integer(BinaryOp::Xor) if body.constant(second)?.as_i64()? == -1 => {
                Expression::Not(first)
            }
            Operator::Cast(Cast::Extend(sign)) => Expression::Extend(first, sign),
            Operator::Cast(Cast::Trunc) => Expression::Truncate(first),
            Operator::Cast(Cast::PtrToInt) => Expression::Address(first),
            Operator::BitCast if body.type_of(first) == instruction.ty => Expression::Same(first),
            Operator::GetElementPtr(_) => {
                let (bytes, indices) = self.function.gep_parts(id)?;
                Expression::Offset { base: first, bytes, indices }
            }
            _ => return None,
        })
    }

    /// The flag by which one reading of an instruction's expression does not wrap, if it has one.
    pub fn no_wrap_flag(&self, id: InstId, sign: Sign) -> Option<Flags> {
        let instruction = &self.function.body[id];
        let flag = match (instruction.opcode, sign) {
            (Opcode::GetElementPtr, Sign::Signed) => return None,
            (Opcode::GetElementPtr, Sign::Unsigned) => Flags::INBOUNDS,
            (Opcode::Or, _) => Flags::DISJOINT,
            (_, Sign::Signed) => Flags::NSW,
            (_, Sign::Unsigned) => Flags::NUW,
        };
        instruction.flags.contains(flag).then_some(flag)
    }

    fn live_incoming(&self, phi: &Instruction) -> impl Iterator<Item = (Value, Edge)> {
        let edges = phi.incoming().map(|(value, from)| (value, Edge { from, to: phi.block }));
        edges.filter(|(_, edge)| self.facts.is_live(*edge))
    }

    pub fn induction(&self, phi: InstId) -> Option<Induction> {
        let (instruction, flow) = (&self.function.body[phi], self.function.flow);
        if instruction.opcode != Opcode::Phi {
            return None;
        }
        let within = flow.loops().headed_by(instruction.block)?;
        let (mut starts, mut next) = (SmallVec::<[Value; 2]>::new(), SmallVec::new());
        for (value, edge) in self.live_incoming(instruction) {
            if flow.dominators.is_back_edge(edge) {
                next.push((value, edge.from));
            } else {
                starts.push(value);
            }
        }
        Some(Induction { phi, within, start: starts.into_iter().all_equal_value().ok(), next })
    }

    /// The value that a header phi starts with, if it is the same for every way in.
    pub fn start_of(&self, phi: InstId) -> Option<Value> {
        self.induction(phi)?.start
    }

    fn merge(&self, phi: &Instruction) -> Option<Expression> {
        // On a cycle, the incoming names would mean the values of an earlier visit.
        if !self.function.flow.loops().irreducible_cycles().is_empty() {
            return None;
        }
        Some(Expression::Merge(self.live_incoming(phi).map(|(value, _)| value).collect()))
    }
}
