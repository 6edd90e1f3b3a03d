//! Variadic arguments. A call lays all of them out in one object, and `llvm.va_start` says that the
//! registers are used up. So `va_arg`, and the code that clang emits in its place, find each one there.

use super::object::{ObjectKind, Pointer};
use super::stop::{Missing, Result, Use};
use super::value::Held;
use super::world::{World, plain};
use crate::ir::{Architecture, Type};
use crate::semantics::Unsupported;

/// The forms of `va_list`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum List {
    /// Only the address of the next argument.
    Pointer,
    /// x86-64's: two offsets into the saved registers, the next argument, and those registers.
    SystemV,
    /// AArch64's: the next argument, the ends of two sets of registers, and an offset into each.
    Aapcs,
}

/// A variadic argument. For a `byval` one, the value points to it.
pub(super) struct Extra {
    pub value: Held,
    pub ty: Type,
    pub is_by_value: bool,
}

impl World<'_> {
    fn list_form(&self, list: Pointer) -> Result<List> {
        let Some(triple) = self.module.environment().triple.as_deref() else {
            // With no target, the room that the program has made tells what it has in mind.
            let room = self.memory.info(list).map_or(0, |object| object.size);
            return Ok(if room >= 24 && self.slot_size() == 8 {
                List::SystemV
            } else {
                List::Pointer
            });
        };
        let names = |words: &[&str]| words.iter().any(|word| triple.contains(word));
        let is_windows = names(&["windows", "win32", "mingw", "cygwin", "uefi"]);
        Ok(match Architecture::of(triple) {
            Some(Architecture::X86_64) if !is_windows => List::SystemV,
            Some(Architecture::AArch64) if !is_windows && !names(&["apple", "darwin"]) => {
                List::Aapcs
            }
            Some(Architecture::SystemZ) | None => return Err(Missing::Variadic.into()),
            Some(_) => List::Pointer,
        })
    }

    fn slot_size(&self) -> u64 {
        self.layout.pointer(0).bits.div_ceil(8).into()
    }

    /// Where an argument starts if the one before it ends at `address`, and where it ends.
    fn place_of(&self, address: u64, ty: Type) -> Result<(u64, u64)> {
        let (size, align) =
            self.layout.size(ty).zip(self.layout.align(ty)).ok_or(Unsupported::Type(ty))?;
        let slot = self.slot_size();
        let start = address.checked_next_multiple_of(align.clamp(slot, 16.max(slot))).unwrap_or(0);
        let is_at_the_right = self.layout.big_endian && size < slot && !ty.is_aggregate();
        let end = start.saturating_add(size.div_ceil(slot).saturating_mul(slot));
        Ok((if is_at_the_right { end - size } else { start }, end))
    }

    pub fn lay_out_extras(&mut self, extras: &[Extra]) -> Result<Pointer> {
        let size =
            extras.iter().try_fold(0, |end, extra| self.place_of(end, extra.ty).map(|it| it.1))?;
        let area = self.memory.allocate(ObjectKind::Stack(self.at), size, 16, None)?;
        // clang's code aligns the next address by way of an integer.
        self.memory.expose(area.object);
        let mut offset = 0;
        for extra in extras {
            let (start, end) = self.place_of(offset, extra.ty)?;
            if extra.is_by_value {
                let size = self.layout.size(extra.ty).unwrap_or(0);
                self.memory.copy(area.plus(start), plain(&extra.value, Use::Address)?, size)?;
            } else {
                self.store(area.plus(start), extra.ty, 1, &extra.value)?;
            }
            offset = end;
        }
        Ok(area)
    }

    /// The field of a list that points to the next argument.
    fn cursor_of(&self, list: Pointer) -> Result<Pointer> {
        Ok(if self.list_form(list)? == List::SystemV { list.plus(8) } else { list })
    }

    fn list_size(&self, list: Pointer) -> Result<u64> {
        Ok(match self.list_form(list)? {
            List::Pointer => self.slot_size(),
            List::SystemV => 8 + 2 * self.slot_size(),
            List::Aapcs => 3 * self.slot_size() + 8,
        })
    }

    pub fn start_list(&mut self, list: Pointer, area: Pointer) -> Result<()> {
        self.memory.fill(list, self.list_size(list)?, 0)?;
        if self.list_form(list)? == List::SystemV {
            self.store(list, Type::I32, 1, &Held::integer(32, 48))?;
            self.store(list.plus(4), Type::I32, 1, &Held::integer(32, 176))?;
        }
        self.store(self.cursor_of(list)?, Type::PTR, 1, &self.pointer(area, Type::PTR))
    }

    pub fn copy_list(&mut self, to: Pointer, from: Pointer) -> Result<()> {
        self.memory.copy(to, from, self.list_size(from)?)
    }

    /// The next argument of a list that a C function has been passed, which may be the list itself.
    pub fn cursor_in_argument(&mut self, argument: Pointer) -> Result<Pointer> {
        if self.list_form(argument)? == List::Pointer {
            return Ok(argument);
        }
        plain(&self.load(self.cursor_of(argument)?, Type::PTR, 1)?, Use::Address)
    }

    /// Reads the argument at a cursor, and moves the cursor on.
    pub fn take_extra(&mut self, cursor: &mut Pointer, ty: Type) -> Result<Held> {
        let (start, end) = self.place_of(cursor.address, ty)?;
        cursor.address = end;
        self.load(Pointer { address: start, ..*cursor }, ty, 1)
    }

    pub fn va_arg(&mut self, list: Pointer, ty: Type) -> Result<Held> {
        let field = self.cursor_of(list)?;
        let mut cursor = plain(&self.load(field, Type::PTR, 1)?, Use::Address)?;
        let value = self.take_extra(&mut cursor, ty)?;
        self.store(field, Type::PTR, 1, &self.pointer(cursor, Type::PTR))?;
        Ok(value)
    }
}
