//! The commonest instructions, decoded so far that `quick` can run each in a few machine instructions.

use super::memory::plain_size;
use super::op::{Call, Callee, Edge, Op, Pure, Slot, Writes};
use super::world::BYTES_OF_A_STEP;
use crate::ir::{Body, DataLayout, Flags, InstId, Instruction, IntPredicate, ItemId, Module, Type};
use crate::semantics::{BinaryOp, Cast, GepStep, Operator, Sign, gep_steps};

/// A tag of its own is quicker to dispatch on than one that is hidden in a field.
#[repr(u8)]
pub enum Shortcut {
    None,
    Binary {
        operation: BinaryOp,
        flags: Flags,
        left: Slot,
        right: Slot,
    },
    Compare {
        predicate: IntPredicate,
        flags: Flags,
        left: Slot,
        right: Slot,
    },
    Truncate {
        width: u8,
        flags: Flags,
        value: Slot,
    },
    Extend {
        sign: Sign,
        width: u8,
        flags: Flags,
        value: Slot,
    },
    Select {
        condition: Slot,
        if_true: Slot,
        if_false: Slot,
    },
    /// A `getelementptr` on 64 bits, all but one of whose indices are zero.
    Index {
        flags: Flags,
        base: Slot,
        index: Slot,
        step: GepStep,
    },
    /// Any other, without the indices that are zero.
    Offset {
        flags: Flags,
        base: Slot,
        steps: Box<[(GepStep, Slot)]>,
    },
    Load {
        size: u8,
        is_pointer: bool,
        address: Slot,
        align: u64,
    },
    Store {
        size: u8,
        address: Slot,
        value: Slot,
        align: u64,
    },
    Jump(Edge),
    Branch(Slot, Box<[Edge; 2]>),
    /// One small object, with the width of the pointer to it.
    Alloca {
        size: u8,
        width: u8,
        ty: Type,
        align: u64,
    },
    /// A call of a definition that fits it, which promises nothing of plain values.
    Call {
        writes: Writes,
        callee: ItemId,
        arguments: Box<[Slot]>,
    },
    Return(Option<Slot>),
}

impl Shortcut {
    /// `returns_freely` says that a plain result needs no check.
    pub fn of(
        module: &Module,
        body: &Body,
        id: InstId,
        op: &Op<'_>,
        returns_freely: bool,
    ) -> Shortcut {
        let (layout, instruction) = (module.layout(), &body[id]);
        let found = match *op {
            Op::Pure(ref pure) if pure.is_on_scalars => of_pure(layout, body, instruction, pure),
            Op::Load { promises: Some(ref promises), .. } if !promises.hold_if_defined() => None,
            Op::Load { address, ty, align, .. } => plain_size(layout, ty)
                .map(|size| Shortcut::Load { size, is_pointer: ty.is_pointer(), address, align }),
            Op::Store { address, value, ty, align } => {
                plain_size(layout, ty).map(|size| Shortcut::Store { size, address, value, align })
            }
            Op::Jump(ref edge) if edge.is_simple => Some(Shortcut::Jump(edge.clone())),
            Op::Branch(condition, ref edges) if edges.iter().all(|edge| edge.is_simple) => {
                Some(Shortcut::Branch(condition, edges.clone()))
            }
            Op::Alloca { count, ty, size, align, is_dormant: false, width }
                if count.is_none() && size < BYTES_OF_A_STEP =>
            {
                Some(Shortcut::Alloca { size: size as u8, width, ty, align })
            }
            Op::Call(ref call) => of_call(module, call),
            Op::Return(value) if returns_freely => Some(Shortcut::Return(value)),
            _ => None,
        };
        found.unwrap_or(Shortcut::None)
    }
}

fn of_call(module: &Module, call: &Call<'_>) -> Option<Shortcut> {
    let Callee::Defined(callee) = call.callee else { return None };
    let function = module.entity(callee).function()?;
    let fits = call.ty == function.global.value_type
        && call.instruction.call()?.convention == function.convention;
    let is_plain = call.arguments.iter().all(|(_, parameter)| parameter.is_plain())
        && call.result.hold_if_defined()
        && call.edge.is_none()
        && !call.contract.never_returns
        && !call.instruction.flags.intersects(Flags::MUSTTAIL | Flags::FAST);
    if !fits || !is_plain {
        return None;
    }
    let arguments = call.arguments.iter().map(|(slot, _)| *slot).collect();
    Some(Shortcut::Call { writes: call.contract.writes, callee, arguments })
}

fn of_pure(
    layout: &DataLayout,
    body: &Body,
    instruction: &Instruction,
    pure: &Pure<'_>,
) -> Option<Shortcut> {
    let (flags, width) = (pure.operation.flags, layout.bits(pure.operation.result)? as u8);
    Some(match (pure.operation.operator, &*pure.operands) {
        (Operator::Integer(operation), &[left, right]) => {
            Shortcut::Binary { operation, flags, left, right }
        }
        (Operator::ICmp(predicate), &[left, right]) => {
            Shortcut::Compare { predicate, flags, left, right }
        }
        (Operator::Cast(Cast::Trunc), &[value]) => Shortcut::Truncate { width, flags, value },
        (Operator::Cast(Cast::Extend(sign)), &[value]) => {
            Shortcut::Extend { sign, width, flags, value }
        }
        (Operator::Select, &[condition, if_true, if_false]) if !flags.intersects(Flags::FAST) => {
            Shortcut::Select { condition, if_true, if_false }
        }
        (Operator::GetElementPtr(element), &[base, ref indices @ ..]) => {
            let literal = |at: usize| body.constant(instruction.operand(at + 1))?.as_u64();
            let steps = gep_steps(layout, element, indices.len(), |at| Some(literal(at)? as usize));
            let steps = steps.ok()?.into_iter().zip(indices.iter().copied()).enumerate();
            let steps = steps.filter(|(at, _)| literal(*at) != Some(0)).map(|(_, step)| step);
            let steps: Box<[_]> = steps.collect();
            match *steps {
                [(step, index)] if width == 64 => Shortcut::Index { flags, base, index, step },
                _ => Shortcut::Offset { flags, base, steps },
            }
        }
        _ => return None,
    })
}
