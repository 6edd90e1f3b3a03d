//! The shortcuts that enter and leave a function. Like the others, they decline what is unusual.

use super::code::Code;
use super::frame::Frame;
use super::interpreter::{Interpreter, MOST_FRAMES, read};
use super::object::Location;
use super::op::{Slot, Writes};
use super::quick::run_shortcuts;
use super::shortcut::Shortcut;
use super::value::Held;
use crate::ir::{InstId, ItemId};

impl<'m> Interpreter<'m> {
    /// Takes shortcuts until one declines, or up to the step `pause`.
    pub(super) fn run_quickly(&mut self, pause: u64) {
        while self.world.steps < pause
            && let Some(frame) = self.frames.last_mut()
        {
            let (code, base) = (frame.code.clone(), frame.first_register);
            let (registers, most) = (&mut self.registers[base..], pause - self.world.steps);
            let next = run_shortcuts(
                &mut self.world,
                &code,
                registers,
                &mut self.stack_objects,
                frame.next,
                most,
            );
            frame.next = next;
            self.world.at = Location { function: code.item, instruction: next };
            let taken = match code.shortcuts[next.as_u32() as usize] {
                _ if self.world.steps >= pause => None,
                Shortcut::Call { writes, callee, ref arguments } => {
                    self.enter_quickly(&code, base, callee, arguments, writes)
                }
                Shortcut::Return(value) => self.leave_quickly(&code, base, value),
                _ => None,
            };
            if taken.is_none() {
                return;
            }
        }
    }

    #[inline(always)]
    fn enter_quickly(
        &mut self,
        caller: &Code<'m>,
        base: usize,
        callee: ItemId,
        arguments: &[Slot],
        writes: Writes,
    ) -> Option<()> {
        let code = self.codes[callee.as_u32() as usize].clone()?;
        let is_plain = |&slot: &Slot| read(&self.registers, caller, base, slot).as_bits().is_some();
        if !code.takes_plain_arguments
            || self.frames.len() == MOST_FRAMES
            || !arguments.iter().all(is_plain)
        {
            return None;
        }
        self.world.memory.charge(code.frame_cost, code.frame_cost).ok()?;
        let first = self.registers.len();
        self.registers.resize_with(first + arguments.len() + code.ops.len(), || Held::Nothing);
        let (earlier, places) = self.registers.split_at_mut(first);
        for (index, &slot) in arguments.iter().enumerate() {
            places[index].assign(read(earlier, caller, base, slot));
        }
        let is_restricted =
            self.restrict(writes.min(code.contract.writes), first..first + arguments.len());
        self.frames.push(Frame {
            code,
            next: InstId::from_u32(0),
            first_register: first,
            first_object: self.stack_objects.len(),
            extras: None,
            is_restricted,
            is_plain: true,
            resumption: None,
        });
        self.world.steps += 1;
        Some(())
    }

    #[inline(always)]
    fn leave_quickly(&mut self, code: &Code<'m>, base: usize, value: Option<Slot>) -> Option<()> {
        let [.., caller, Frame { is_plain: true, .. }] = &mut self.frames[..] else { return None };
        if let Some(slot) = value {
            let Held::Plain { bits, width, object } = *read(&self.registers, code, base, slot)
            else {
                return None;
            };
            let result = caller.first_register + caller.code.register_of(caller.next);
            self.registers[result].set(Held::Plain { bits, width, object });
        }
        caller.next = InstId::from_u32(caller.next.as_u32() + 1);
        self.pop_frame();
        // The `ret`, and the end of the call.
        self.world.steps += 2;
        Some(())
    }
}
