//! Volatile and atomic accesses. Others can watch them, so they keep their order as calls do.

use super::encoder::{Encoder, Result};
use crate::ir::{Attr, Flags, Instruction, ModRef, Opcode, Ordering};
use crate::refine::behaviour::Call;
use crate::refine::history::Reach;
use crate::refine::objects::object_of;
use crate::refine::symbols::hash_of;
use crate::refine::verdict::Blocker;
use crate::semantics::{Datum, Scalar, Term};

impl<'m> Encoder<'_, 'm> {
    /// A volatile or ordered access. Gives what a volatile load sees, which need not be in memory.
    pub fn watched_access(
        &mut self,
        instruction: &Instruction,
        operands: &[Datum<Term>],
    ) -> Result<Option<Datum<Term>>> {
        let key = self.state.calls.clone();
        let access = instruction.access().copied().unwrap_or_default();
        let escaped = self.with_held_objects(self.escapes.known.clone());
        let mut shared = Reach::nothing();
        if access.ordering > Some(Ordering::Monotonic) {
            shared = self.reach(&[], &escaped, |_, _| true.into(), ModRef::WRITE);
        } else if access.ordering.is_some()
            && let Some(pointer) =
                operands.iter().flat_map(Datum::scalars).rfind(|it| it.provenance.is_some())
        {
            shared.objects.push((true.into(), object_of(&pointer.object())));
        }
        self.perhaps_fault_if(
            self.is_newly_promised(Attr::NoSync).into(),
            Blocker::Attribute(Attr::NoSync),
        );
        let is_device = instruction.opcode == Opcode::Load && access.ordering.is_none();
        let result = if is_device { self.result_of(&key, instruction.ty, &[])? } else { None };
        let mut arguments = Vec::new();
        for (operand, value) in instruction.operands.iter().zip(operands) {
            for scalar in value.scalars() {
                for (_, number) in self.private_objects(&object_of(&scalar.object())) {
                    self.show(number);
                }
            }
            arguments.push((operand.ty, self.observe(value.clone())));
        }
        let is_volatile = instruction.flags.contains(Flags::VOLATILE);
        let access = crate::ir::Access { align_log2: None, ..access };
        self.record(Call {
            visit: self.visit,
            reached: self.state.reached.clone(),
            number: Some(key.clone()),
            key,
            form: hash_of((instruction.opcode as u8, instruction.ty, is_volatile, access)),
            callee: Scalar::new(self.world.address(0)),
            name: None,
            arguments,
            freedom: Some(Blocker::CallOrder),
            is_io: false,
            before: self.state.memory,
            visible: shared.clone(),
            memory: None,
            writes: shared,
            frees: Reach::nothing(),
            escaped,
            returns: true.into(),
            result: None,
        });
        self.excuse_if(access.ordering.is_some().into(), Blocker::CallOrder);
        Ok(result)
    }
}
