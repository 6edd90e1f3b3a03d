//! The state that every instruction may use, and the two machines that the evaluator runs on.

use rustc_hash::FxHashMap;

use super::host::Host;
use super::memory::{Memory, plain_size};
use super::object::{Location, ObjectId, Pointer};
use super::origin::{Flaw, Origin, OriginId, Origins};
use super::stage::Stage;
use super::stop::{Fault, Intent, Missing, Result, Use};
use super::tracked::{Tracked, Truth};
use super::value::{Held, object_in, object_word};
use crate::ir::{Constant, ConstantKind, DataLayout, Flags, Module, Type};
use crate::semantics::{
    Approximation, BitVector, Choice, ChoiceKind, Datum, Evaluator, Machine, Operation, Operator,
    PoisonCause, Promises, Scalar, Setting, Sign, Undefined, Unsupported, Word,
};
use crate::source::Name;

/// Moving or scanning this many bytes counts as one step.
pub(super) const BYTES_OF_A_STEP: u64 = 16;

pub(super) struct World<'m> {
    pub module: &'m Module,
    pub layout: &'m DataLayout,
    pub memory: Memory,
    pub origins: Origins,
    pub host: Box<dyn Host + 'm>,
    pub globals: FxHashMap<Name, Pointer>,
    /// The number that stands for each `blockaddress`, by its function and block.
    pub block_addresses: FxHashMap<(Name, Name), u64>,
    /// The instruction that is running, and what operations mean in its function.
    pub at: Location,
    pub setting: Setting<'m>,
    pub steps: u64,
}

/// The machine for plain values. It only notes that there was poison or undefined behaviour.
pub(super) struct Quick<'w, 'm> {
    world: &'w mut World<'m>,
    is_unusual: bool,
}

/// The machine for any value.
struct Careful<'w, 'm> {
    world: &'w mut World<'m>,
    /// That of the `undef` and `poison` that are written out, or made without a cause.
    written: Origin,
    cause: Option<PoisonCause>,
    undefined: Option<(Undefined, Option<OriginId>)>,
    /// How many scalars have been frozen.
    frozen: u32,
}

impl<'m> World<'m> {
    /// Evaluates on plain values. `None` means that `carefully` has to say what happens.
    #[inline(always)]
    pub fn quickly<T>(
        &mut self,
        evaluate: impl FnOnce(&mut Evaluator<'_, Word>) -> Option<T>,
    ) -> Option<T> {
        let setting = self.setting;
        let mut machine = Quick { world: self, is_unusual: false };
        let result = evaluate(&mut Evaluator::new(setting, &mut machine));
        if machine.is_unusual { None } else { result }
    }

    /// Evaluates anything. Also gives the cause of the poison that was made, if any was.
    fn carefully<T>(
        &mut self,
        written: Origin,
        evaluate: impl FnOnce(&mut Evaluator<'_, Tracked>) -> std::result::Result<T, Unsupported>,
    ) -> Result<(T, Option<PoisonCause>)> {
        let setting = self.setting;
        let mut machine = Careful { world: self, written, cause: None, undefined: None, frozen: 0 };
        let result = evaluate(&mut Evaluator::new(setting, &mut machine))?;
        if let Some((undefined, origin)) = machine.undefined {
            let is_poison = undefined == Undefined::PoisonDivisor;
            let flaw = origin.map(|origin| Flaw { is_poison, origin });
            return Err(Fault::Arithmetic(undefined, flaw).into());
        }
        Ok((result, machine.cause))
    }

    /// Runs a part of the evaluator that makes no poison of its own.
    pub fn with_evaluator<T>(
        &mut self,
        evaluate: impl FnOnce(&mut Evaluator<'_, Tracked>) -> std::result::Result<T, Unsupported>,
    ) -> Result<T> {
        Ok(self.carefully(Origin::Written(self.at), evaluate)?.0)
    }

    /// The same, for a part that gives a value.
    pub fn computed(
        &mut self,
        evaluate: impl FnOnce(
            &mut Evaluator<'_, Tracked>,
        ) -> std::result::Result<Datum<Tracked>, Unsupported>,
    ) -> Result<Held> {
        let (datum, cause) = self.carefully(Origin::Written(self.at), evaluate)?;
        let origin = cause.map_or(Origin::Written(self.at), |it| Origin::Operation(self.at, it));
        Ok(settled(datum, || self.origins.intern(origin)))
    }

    /// What the fast-math flags of a phi or a call make of its value.
    #[inline]
    pub fn with_flags(&mut self, flags: Flags, ty: Type, value: Held) -> Result<Held> {
        if !flags.intersects(Flags::FAST) {
            return Ok(value);
        }
        self.computed(|evaluator| evaluator.with_flags(flags, ty, value.datum().into_owned()))
    }

    pub fn constant(&mut self, constant: &Constant, written: Origin) -> Result<Held> {
        if !constant.ty.is_sized() {
            return Ok(Held::Nothing);
        }
        let (datum, _) = self.carefully(written, |evaluator| evaluator.constant(constant))?;
        Ok(settled(datum, || self.origins.intern(written)))
    }

    pub fn evaluate(&mut self, operation: &Operation<'_>, operands: &[Held]) -> Result<Held> {
        let data: Vec<_> = operands.iter().map(Held::datum).collect();
        let data: Vec<&Datum<Tracked>> = data.iter().map(|datum| &**datum).collect();
        let at = self.at;
        let (datum, cause) =
            self.carefully(Origin::Written(at), |evaluator| evaluator.evaluate(operation, &data))?;
        let mut result = settled(datum, || match cause {
            Some(cause) => self.origins.with_operands(Origin::Operation(at, cause), || {
                let scalars = operation.operands.iter().zip(&data);
                let word =
                    |datum: &Datum<Tracked>| Some(datum.as_scalar()?.bits.as_constant()?.clone());
                let words = scalars.map(|(ty, datum)| Some((*ty, word(datum)?)));
                words.collect::<Option<_>>().unwrap_or_default()
            }),
            None => self.origins.intern(Origin::Written(at)),
        });
        // Bytes that have been in memory hold an address, whose object was exposed on the way.
        if let Held::Plain { bits, object: object @ ObjectId::NONE, .. } = &mut result
            && operation.operator == Operator::BitCast
            && operation.result.is_pointer()
            && operation.operands[0].scalar().is_byte()
        {
            *object = self.memory.exposed_at(*bits);
        }
        Ok(result)
    }

    pub fn load(&mut self, pointer: Pointer, ty: Type, align: u64) -> Result<Held> {
        if let Some(size) = plain_size(self.layout, ty)
            && let Some((bits, object)) =
                self.memory.load_plain(pointer, size, align, ty.is_pointer())
        {
            self.memory.touch(pointer, size.into(), Intent::Read);
            return Ok(Held::Plain { bits, width: 8 * size, object });
        }
        let size = self.with_evaluator(|evaluator| evaluator.store_size(ty))? as u64;
        let bytes = match size {
            0 => Vec::new(),
            _ => self.memory.read(pointer, size, align, &mut self.origins, self.at)?,
        };
        self.computed(|evaluator| evaluator.decode(ty, &bytes))
    }

    pub fn store(&mut self, pointer: Pointer, ty: Type, align: u64, value: &Held) -> Result<()> {
        if let Held::Plain { bits, object, .. } = *value
            && let Some(size) = plain_size(self.layout, ty)
            && self.memory.store_plain(pointer, size, align, bits, object).is_some()
        {
            self.memory.touch(pointer, size.into(), Intent::Write);
            return Ok(());
        }
        let bytes = self.with_evaluator(|evaluator| evaluator.encode(ty, &value.datum()))?;
        if bytes.is_empty() { Ok(()) } else { self.memory.write(pointer, align, &bytes) }
    }

    /// What is left of a value under some promises.
    #[inline(always)]
    pub fn promised(
        &mut self,
        value: Held,
        ty: Type,
        promises: &Promises,
        usage: Use,
    ) -> Result<Held> {
        if value.keeps(promises) {
            return Ok(value);
        }
        self.check_promises(value, ty, promises, usage)
    }

    /// The same, in place.
    #[inline(always)]
    pub fn impose(
        &mut self,
        value: &mut Held,
        ty: Type,
        promises: &Promises,
        usage: Use,
    ) -> Result<()> {
        if !value.keeps(promises) {
            *value = self.check_promises(std::mem::take(value), ty, promises, usage)?;
        }
        Ok(())
    }

    fn check_promises(
        &mut self,
        mut value: Held,
        ty: Type,
        promises: &Promises,
        usage: Use,
    ) -> Result<Held> {
        for promise in &promises.of_bits {
            if value.as_word().is_some_and(|word| !promise.is_broken_by(ty, &word)) {
                continue;
            }
            let datum = value.datum().map(&mut |scalar| {
                // What is `undef` may be chosen to keep the promise, and stays `undef`.
                let is_broken = promise.is_broken_by(ty, &scalar.bits);
                let is_broken = is_broken.value && is_broken.undefined.is_none();
                Scalar { poison: scalar.poison | is_broken.into(), ..scalar.clone() }
            });
            let (origin, word) = (Origin::Promise(self.at, promise.attribute()), value.as_word());
            let kept = || word.iter().map(|word| (ty, word.clone())).collect();
            value = settled(datum, || self.origins.with_operands(origin, kept));
        }
        if promises.is_noundef {
            defined(&value, usage)?;
        }
        if let Some(pointer) = value.as_pointer() {
            let if_not_null = if pointer.is_null() { 0 } else { promises.dereferenceable_or_null };
            if let size @ 1.. = promises.dereferenceable.max(if_not_null) {
                self.memory.check(pointer, size, 1, Intent::Promise)?;
            }
        }
        Ok(value)
    }

    #[inline]
    pub fn pointer(&self, pointer: Pointer, ty: Type) -> Held {
        let space = if ty == Type::PTR { 0 } else { ty.address_space().unwrap_or(0) };
        let width = self.layout.pointer(space).bits;
        Held::pointer(width.min(64) as u8, pointer)
    }

    pub fn with_stage<T>(&mut self, act: impl FnOnce(&mut dyn Host, &mut Stage<'_>) -> T) -> T {
        let World { memory, origins, globals, at, host, .. } = self;
        act(&mut **host, &mut Stage { memory, origins, globals, at: *at })
    }

    /// Counts work on many bytes as steps, so that a limit on steps is one on time.
    #[inline]
    pub fn work(&mut self, bytes: u64) {
        self.steps = self.steps.saturating_add(bytes / BYTES_OF_A_STEP);
    }
}

pub(super) fn defined(value: &Held, usage: Use) -> Result<()> {
    match value.flaw() {
        Some(flaw) => Err(Fault::Flawed(usage, flaw).into()),
        None => Ok(()),
    }
}

/// An address or a size, with the object that it is based on.
#[inline(always)]
pub(super) fn plain(value: &Held, usage: Use) -> Result<Pointer> {
    match value.as_pointer() {
        Some(pointer) => Ok(pointer),
        None => wide(value, usage),
    }
}

#[cold]
fn wide(value: &Held, usage: Use) -> Result<Pointer> {
    defined(value, usage)?;
    let datum = value.datum();
    let scalar = datum.as_scalar().ok_or(Missing::Value(Unsupported::Malformed))?;
    let address = scalar.bits.word.value(Sign::Unsigned).try_into().unwrap_or(u64::MAX);
    Ok(Pointer { address, object: object_in(&scalar.object().word) })
}

/// A result, in which every scalar is poison or is not, and new poison has an origin.
fn settled(datum: Datum<Tracked>, mut origin: impl FnMut() -> OriginId) -> Held {
    if matches!(&datum, Datum::Scalar(scalar) if scalar.poison == false.into()) {
        return datum.into();
    }
    let mut new = None;
    let mut settle = |scalar: &Scalar<Tracked>| {
        let Truth { value: true, blame, .. } = scalar.poison else {
            return Scalar { poison: false.into(), ..scalar.clone() };
        };
        let blame = blame.unwrap_or_else(|| *new.get_or_insert_with(&mut origin));
        Scalar { poison: Truth::poison(blame), ..Scalar::poison(scalar.bits.width()) }
    };
    datum.map(&mut settle).into()
}

impl Machine<Word> for Quick<'_, '_> {
    fn choose(&mut self, choice: Choice) -> Word {
        self.world.host.choose(self.world.at, choice)
    }

    fn undefined_if(&mut self, condition: bool, _: Undefined) {
        self.is_unusual |= condition;
    }

    fn approximated(&mut self, _: Approximation) {}

    fn poisoned_if(&mut self, condition: &bool, _: PoisonCause) {
        self.is_unusual |= condition;
    }

    fn is_in_bounds(&mut self, object: &Word, address: &Word) -> Option<bool> {
        Some(self.world.memory.is_in_bounds(object_in(object), address.as_narrow()?))
    }

    fn expose(&mut self, pointer: &Scalar<Word>) {
        self.world.memory.expose(object_in(&pointer.object()));
    }

    fn exposed_object(&mut self, address: &Word) -> Option<Word> {
        Some(object_word(self.world.memory.exposed_at(address.as_narrow()?)))
    }
}

impl Machine<Tracked> for Careful<'_, '_> {
    fn choose(&mut self, choice: Choice) -> Tracked {
        let word = self.world.host.choose(self.world.at, choice);
        let is_undef = choice.kind == ChoiceKind::Undef;
        Tracked::wholly(word, is_undef.then(|| self.world.origins.intern(self.written)))
    }

    fn undefined_if(&mut self, condition: Truth, cause: Undefined) {
        // A divisor whose defined bits are all zero may be chosen to be zero.
        if condition.value || cause == Undefined::ZeroDivisor {
            self.undefined.get_or_insert((cause, condition.blame.or(condition.undefined)));
        }
    }

    fn approximated(&mut self, _: Approximation) {}

    fn poisoned_if(&mut self, condition: &Truth, cause: PoisonCause) {
        if condition.value {
            self.cause.get_or_insert(cause);
        }
    }

    fn freeze(&mut self, bits: &Tracked) -> Tracked {
        let choice = Choice { kind: ChoiceKind::Freeze, number: self.frozen, width: bits.width() };
        self.frozen += 1;
        if bits.origin().is_none() {
            return bits.clone();
        }
        bits.with_choice(&self.world.host.choose(self.world.at, choice)).word.into()
    }

    fn address_of(&mut self, constant: &Constant) -> Option<Scalar<Tracked>> {
        let world = &mut *self.world;
        let pointer = match constant.kind {
            ConstantKind::Global(name)
            | ConstantKind::DsoLocalEquivalent(name)
            | ConstantKind::NoCfi(name) => *world.globals.get(&name)?,
            ConstantKind::BlockAddress { function, block } => {
                let next = world.block_addresses.len() as u64 + 1;
                let address = *world.block_addresses.entry((function, block)).or_insert(next);
                Pointer { address, object: ObjectId::ANY }
            }
            _ => return None,
        };
        let width = world.layout.pointer(constant.ty.address_space()?).bits;
        let provenance = Some(object_word(pointer.object).into());
        Some(Scalar { provenance, ..Scalar::new(Word::new(width, pointer.address).into()) })
    }

    fn is_in_bounds(&mut self, object: &Tracked, address: &Tracked) -> Option<Truth> {
        let is_inside =
            self.world.memory.is_in_bounds(object_in(&object.word), address.word.as_narrow()?);
        // An address that is `undef` stays so, which names the real culprit when it is used.
        Some((is_inside || address.origin().is_some()).into())
    }

    fn expose(&mut self, pointer: &Scalar<Tracked>) {
        self.world.memory.expose(object_in(&pointer.object().word));
    }

    fn exposed_object(&mut self, address: &Tracked) -> Option<Tracked> {
        Some(object_word(self.world.memory.exposed_at(address.word.as_narrow()?)).into())
    }

    /// All address spaces are one memory here.
    fn cast_address(&mut self, address: &Tracked, _: Type, to: Type) -> Option<Tracked> {
        Some(address.resize(Sign::Unsigned, self.world.layout.pointer(to.address_space()?).bits))
    }
}
