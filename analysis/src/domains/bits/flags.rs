//! Whether the promise of a flag such as `nsw` is always kept.

use super::cone::Reach;
use super::diagram::Node;
use super::machine::Term;
use super::values::Values;
use super::window::Window;
use crate::ir::{Flags, InstId, Opcode};
use crate::semantics::{Checked, Operation, Scalar, Sign};

const PROVABLE: [Flags; 6] =
    [Flags::NUW, Flags::NSW, Flags::EXACT, Flags::DISJOINT, Flags::NNEG, Flags::SAMESIGN];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagState {
    /// It is written, and would hold without being.
    Proven,
    /// It holds, and is not written.
    Absent,
    /// It is written, and nothing shows that it holds.
    Promised,
}

impl Values<'_> {
    /// Each flag of an instruction that is written or that holds.
    pub fn flags(&self, id: InstId) -> Vec<(Flags, FlagState)> {
        let instruction = &self.function.body[id];
        let has_any = instruction.opcode != Opcode::GetElementPtr
            && instruction.operands.first().is_some_and(|it| it.ty.scalar().is_integer());
        let possible = PROVABLE
            .into_iter()
            .filter(|&flag| has_any && instruction.opcode.flags().contains(flag));
        let mut open: Flags =
            possible.clone().filter(|&flag| !self.holds_by_ranges(id, flag)).collect();
        for reach in [Reach::Deep, Reach::Operands] {
            if !open.is_empty() {
                open -= self.kept_flags(id, open, reach).unwrap_or_default();
            }
        }
        let state = |flag| match (instruction.flags.contains(flag), open.contains(flag)) {
            (true, true) => Some(FlagState::Promised),
            (true, false) => Some(FlagState::Proven),
            (false, false) => Some(FlagState::Absent),
            (false, true) => None,
        };
        possible.filter_map(|flag| Some((flag, state(flag)?))).collect()
    }

    fn holds_by_ranges(&self, id: InstId, flag: Flags) -> bool {
        let instruction = &self.function.body[id];
        let operation = match instruction.opcode {
            Opcode::Add => Checked::Add,
            Opcode::Sub => Checked::Sub,
            Opcode::Mul => Checked::Mul,
            _ => return false,
        };
        let sign = if flag == Flags::NSW { Sign::Signed } else { Sign::Unsigned };
        let range = |index| self.ranges.at(instruction.operand(index), self.function.point_of(id));
        range(0).zip(range(1)).is_some_and(|(a, b)| a.overflows(operation, sign, &b) == Some(false))
    }

    fn kept_flags(&self, id: InstId, asked: Flags, reach: Reach) -> Option<Flags> {
        let (operation, point) = (self.operation(id)?, self.function.point_of(id));
        let cone = self.cone(id.into(), point, reach);
        if !self.reads_undef_once(&cone, &self.inputs_of(id)?) {
            return None;
        }
        let mut window = Window::new(self, cone, point);
        let operands = window.operands(id, &operation)?;
        let written = operation.flags;
        let with_flags = |flags| Operation { flags, ..operation.clone() };
        let defined: Vec<Term> =
            operands.iter().map(|it| it.map(&mut |lane| Scalar::new(lane.bits.clone()))).collect();
        let mut kept = Flags::empty();
        for flag in asked.iter() {
            // A new flag may lean on the written ones. Those must not prove each other.
            let others = if written.contains(flag) { Flags::empty() } else { written };
            let (without, _) = window.evaluate(&with_flags(others), &operands)?;
            let (with, _) = window.evaluate(&with_flags(flag), &defined)?;
            window.finish();
            let is_broken =
                without.scalars().into_iter().zip(with.scalars()).any(|(without, with)| {
                    let given = window.with(window.facts, || !without.poison.clone());
                    given == Node::FALSE || window.may_be(given, true, || with.poison.clone())
                });
            kept.set(flag, !is_broken);
        }
        Some(kept)
    }
}
