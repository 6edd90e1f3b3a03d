//! One call of a function of the library: its arguments, its result, and the memory that they name.

use super::sort::Reply;
use super::state::{Library, Static};
use crate::execute::object::{ObjectId, ObjectKind, Pointer};
use crate::execute::stop::{Fault, Result, Use, Wanted};
use crate::execute::value::Held;
use crate::execute::world::{World, defined, plain};
use crate::ir::{FloatKind, Type, TypeKind};
use crate::semantics::{BitVector, Datum, FloatingPoint, Number, Scalar, Sign, Unsupported, Word};
use crate::source::Name;

pub(super) type Shim = fn(&mut Call<'_, '_>) -> Result<Reply>;

pub(super) struct Call<'a, 'm> {
    pub world: &'a mut World<'m>,
    pub library: &'a mut Library,
    pub callee: Name,
    /// The name that the C standard has for it.
    pub name: &'static str,
    pub arguments: &'a [Held],
    pub types: &'a [Type],
    pub result: Type,
}

impl Library {
    /// One of the library's own objects, which starts with these bytes.
    pub(super) fn object(
        &mut self,
        world: &mut World<'_>,
        which: Static,
        bytes: &[u8],
    ) -> Result<Pointer> {
        if let Some(pointer) = self.statics.get(&which) {
            return Ok(*pointer);
        }
        let pointer = world.memory.allocate(ObjectKind::Runtime, bytes.len() as u64, 16, None)?;
        world.memory.write_raw(pointer, bytes)?;
        self.statics.insert(which, pointer);
        Ok(pointer)
    }
}

pub(super) fn double() -> Type {
    Type::float(FloatKind::Double)
}

/// A float of any format, rounded to a `double`.
pub(super) fn to_f64(value: &Held, ty: Type) -> Option<f64> {
    let TypeKind::Float(kind) = *ty.kind() else { return None };
    let number = Number::from_bits(kind, &value.datum().as_scalar()?.bits.word);
    Some(f64::from_bits(number.convert(FloatKind::Double).bits as u64))
}

pub(super) fn from_f64(value: f64, ty: Type) -> Result<Held> {
    let TypeKind::Float(kind) = *ty.kind() else { return Err(Unsupported::Type(ty).into()) };
    let number = Number { kind: FloatKind::Double, bits: value.to_bits().into() }.convert(kind);
    Ok(Datum::from(Scalar::new(number.to_bits().into())).into())
}

impl Call<'_, '_> {
    /// An argument that has neither poison nor `undef`, and is of the kind that the function reads.
    pub fn argument(&self, index: usize, wanted: Wanted) -> Result<&Held> {
        let value = self.arguments.get(index).ok_or(Fault::MissingArgument(index))?;
        let found = self.types[index];
        let fits = match wanted {
            Wanted::Integer => found.is_integer() || found.is_pointer(),
            Wanted::Integer64 => self.world.layout.bits(found) >= Some(64) && !found.is_float(),
            Wanted::Double => found == double(),
            Wanted::LongDouble => found.is_float() && self.world.layout.bits(found) >= Some(64),
            Wanted::Pointer | Wanted::Stream => found.is_pointer(),
        };
        if !fits {
            return Err(Fault::ArgumentType { index, found, wanted }.into());
        }
        defined(value, Use::Argument(index))?;
        Ok(value)
    }

    pub fn pointer(&self, index: usize) -> Result<Pointer> {
        plain(self.argument(index, Wanted::Pointer)?, Use::Address)
    }

    pub fn unsigned(&self, index: usize) -> Result<u64> {
        Ok(plain(self.argument(index, Wanted::Integer)?, Use::Size)?.address)
    }

    pub fn signed(&self, index: usize) -> Result<i64> {
        let word =
            self.argument(index, Wanted::Integer)?.as_word().map(|it| it.resize(Sign::Signed, 64));
        Ok(word.as_ref().and_then(Word::as_narrow).ok_or(Unsupported::Type(self.types[index]))?
            as i64)
    }

    pub fn float(&self, index: usize) -> Result<f64> {
        let value = self.arguments.get(index).ok_or(Fault::MissingArgument(index))?;
        defined(value, Use::Argument(index))?;
        let found = self.types[index];
        Ok(to_f64(value, found).ok_or(Fault::ArgumentType {
            index,
            found,
            wanted: Wanted::Double,
        })?)
    }

    /// A byte on which the function's behaviour depends.
    pub fn byte(&mut self, pointer: Pointer) -> Result<u8> {
        let world = &mut *self.world;
        world.steps += 1;
        match world.memory.read_byte(pointer, &mut world.origins, world.at)? {
            (byte, None) => Ok(byte),
            (_, Some(flaw)) => Err(Fault::Flawed(Use::Contents, flaw).into()),
        }
    }

    /// The bytes before a zero, but no more than `most`.
    pub fn string_at(&mut self, pointer: Pointer, most: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for offset in 0..most {
            match self.byte(pointer.plus(offset))? {
                0 => break,
                byte => bytes.push(byte),
            }
        }
        Ok(bytes)
    }

    pub fn string(&mut self, index: usize) -> Result<Vec<u8>> {
        self.string_at(self.pointer(index)?, u64::MAX)
    }

    pub fn put_string(&mut self, pointer: Pointer, bytes: &[u8]) -> Result<()> {
        self.world.memory.write_raw(pointer, &[bytes, b"\0"].concat())
    }

    pub fn put_pointer(&mut self, place: Pointer, pointer: Pointer) -> Result<()> {
        self.world.store(place, Type::PTR, 1, &self.world.pointer(pointer, Type::PTR))
    }

    /// The width of `long`.
    pub fn long_width(&self) -> u32 {
        let is_windows = self
            .world
            .module
            .environment()
            .triple
            .as_deref()
            .is_some_and(|it| it.contains("windows"));
        if is_windows { 32 } else { self.world.layout.pointer(0).bits.min(64) }
    }

    /// An integer in whatever type the call expects, since hand-written declarations vary.
    pub fn give(&self, value: i64) -> Result<Reply> {
        self.give_pointer(Pointer { address: value as u64, object: ObjectId::NONE })
    }

    pub fn give_pointer(&self, pointer: Pointer) -> Result<Reply> {
        Ok(Reply::Return(match self.result.integer_bits() {
            Some(width) => Held::integer(width, pointer.address as i64),
            None if self.result.is_pointer() => self.world.pointer(pointer, self.result),
            None if self.result == Type::VOID => Held::Nothing,
            None => return Err(Unsupported::Type(self.result).into()),
        }))
    }

    /// The pointer so many bytes into the first argument, or null.
    pub fn give_offset(&self, offset: Option<usize>) -> Result<Reply> {
        let start = self.pointer(0)?;
        self.give_pointer(offset.map_or(Pointer::NULL, |offset| start.plus(offset as u64)))
    }

    pub fn give_float(&self, value: f64) -> Result<Reply> {
        from_f64(value, self.result).map(Reply::Return)
    }
}
