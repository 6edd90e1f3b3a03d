//! What the two sides share: the globals, the arguments, and the objects and memory of the caller.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bytes::{Address, Byte, granule};
use super::objects::{
    Basis, FIRST_ANONYMOUS, FIRST_CONSTANT, FIRST_VARIABLE, OBJECT_WIDTH, Object, ObjectKind,
    Objects, numbered,
};
use super::pair::{Pair, Side, Subject};
use super::symbols::{Meaning, Part, Symbols};
use super::verdict::{Blocker, Cause};
use crate::ir::{
    Attr, Constant, DataLayout, Entity, Global, Instruction, Linkage, Module, Type, Variable,
};
use crate::semantics::{
    BinaryOp, BitVector, Bounds, Checked, IntrinsicId, LibraryCall, Sign, Term,
};
use crate::source::{Name, Symbol};

/// The width of a call's key, and of a generation of memory.
pub const KEY_WIDTH: u32 = 16;

/// How much of the two functions is run.
#[derive(Clone, Copy)]
pub struct Plan {
    pub trips: u32,
    /// Whether calls of the module's own functions run their bodies.
    pub inlines: bool,
    pub has_undef_arguments: bool,
}

pub struct World<'m> {
    pub pair: Pair<'m>,
    pub plan: Plan,
    pub symbols: Symbols,
    pub layout: &'m DataLayout,
    /// The width of an address.
    pub width: u32,
    pub is_null_valid: bool,
    pub lenient: Term,
    pub globals: Objects,
    numbers: FxHashMap<(Side, Name), u16>,
    /// The variables that only this module can name.
    pub internal: Vec<(u16, Name)>,
    /// Whether the source copies memory without looking at it.
    pub copies_bytes: bool,
    /// What is not modelled on any path, so that no difference between the sides counts as wrong.
    pub blockers: Vec<Blocker>,
}

impl<'m> World<'m> {
    pub fn new(pair: Pair<'m>, plan: Plan) -> Result<World<'m>, Cause> {
        let layout = pair.source.module.layout();
        let width = layout.pointer(0).bits;
        if !layout.agrees_with(pair.target.module.layout()) || !matches!(width, 8 | 16 | 32 | 64) {
            return Err(Cause::Layout);
        }
        let mut symbols = Symbols::default();
        let mut world = World {
            pair,
            plan,
            lenient: symbols.flag(Meaning::Lenient, &[]),
            symbols,
            layout,
            width,
            is_null_valid: false,
            globals: Objects::default(),
            numbers: FxHashMap::default(),
            internal: Vec::new(),
            copies_bytes: false,
            blockers: Vec::new(),
        };
        for side in [Side::Source, Side::Target] {
            world.survey(side)?;
        }
        let is_null_valid = |it: Subject<'_>| it.attributes().has(Attr::NullPointerIsValid);
        if is_null_valid(pair.source) != is_null_valid(pair.target) {
            world.blockers.push(Blocker::Attribute(Attr::NullPointerIsValid));
        }
        world.is_null_valid |= is_null_valid(pair.source) || is_null_valid(pair.target);
        Ok(world)
    }

    /// Finds the globals that one side can name, through the bodies and initializers that it uses.
    fn survey(&mut self, side: Side) -> Result<(), Cause> {
        let subject = self.pair.side(side);
        let module = subject.module;
        let mut pending = self.survey_body(side, subject);
        let mut seen = FxHashSet::default();
        while let Some(name) = pending.pop() {
            if !seen.insert(name) {
                continue;
            }
            match module.definition(Symbol::Global(name)) {
                Some(Entity::Alias(alias)) => pending.extend(names_in(&alias.target.value)),
                Some(Entity::Variable(variable)) => {
                    self.add_global(side, &variable.global)?;
                    if variable.is_constant
                        && let Some(initializer) = &variable.initializer
                    {
                        pending.extend(names_in(&initializer.value));
                    }
                }
                Some(Entity::Function(function)) => {
                    self.add_global(side, &function.global)?;
                    if let Some(callee) = Subject::named(module, name)
                        && self.plan.inlines
                    {
                        pending.extend(self.survey_body(side, callee));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn survey_body(&mut self, side: Side, subject: Subject<'m>) -> Vec<Name> {
        let body = subject.body;
        let operands = body.instructions.values().flat_map(|it| &it.operands).map(|it| it.ty);
        let mut spaces = operands.filter_map(|ty| ty.scalar().address_space());
        // Null is an address like any other there, and all address spaces are one memory here.
        if spaces.any(|space| space != 0) {
            self.is_null_valid = true;
            self.blockers.push(Blocker::AddressSpace);
        }
        if side == Side::Source {
            self.copies_bytes |= body.instructions.values().any(|call| copies_bytes(subject, call));
        }
        body.constants.values().flat_map(names_in).collect()
    }

    fn add_global(&mut self, side: Side, global: &Global) -> Result<(), Cause> {
        let (name, module) = (global.name, self.pair.side(side).module);
        if global.linkage == Linkage::ExternWeak {
            return Ok(());
        }
        let is_shared = are_alike(self.pair.source.module, self.pair.target.module, name);
        if !is_shared && module.variable(name).is_some() {
            self.blockers.push(Blocker::Global(name));
        }
        if is_shared && let Some(&number) = self.numbers.get(&(Side::Source, name)) {
            self.numbers.insert((side, name), number);
            return Ok(());
        }
        let kind = match module.variable(name) {
            Some(variable) if variable.is_constant => ObjectKind::Constant(name),
            Some(_) => ObjectKind::Variable(name),
            None => ObjectKind::Function(name),
        };
        let family = match kind {
            ObjectKind::Variable(_) => FIRST_VARIABLE..FIRST_ANONYMOUS,
            _ => FIRST_CONSTANT..2 * FIRST_CONSTANT,
        };
        let number = family.into_iter().find(|number| self.globals.get(*number).is_none());
        let number = number.ok_or(Cause::TooLarge)?;
        let object = self.global_object(number, kind, module, global)?;
        self.globals.insert(object);
        self.numbers.insert((side, name), number);
        if kind == ObjectKind::Variable(name) && global.linkage.is_local() {
            self.internal.push((number, name));
        }
        Ok(())
    }

    fn global_object(
        &mut self,
        number: u16,
        kind: ObjectKind,
        module: &Module,
        global: &Global,
    ) -> Result<Object, Cause> {
        let (name, ty) = (global.name, global.value_type);
        let is_definitive = module.definitive_variable(name).is_some();
        let implied = match is_definitive {
            true => self.layout.preferred_align(ty),
            false => self.layout.align(ty),
        };
        // An optimiser may raise the alignment of what the module defines.
        let raised =
            self.pair.target.module.definitive_variable(name).and_then(|it| it.global.align);
        let stated = global.align.map(|it| it.value).or(implied).unwrap_or(1);
        let align = stated.max(raised.map_or(1, |it| it.value));
        let least = self.layout.size(ty).unwrap_or(0);
        let size = match kind {
            ObjectKind::Function(_) => self.address(1),
            _ if least > self.greatest_size() => return Err(Cause::Type(ty)),
            _ if is_definitive => self.address(least),
            _ => {
                let bounds = Bounds { least, greatest: self.greatest_size(), align: 1 };
                self.symbols.bits(Meaning::SizeOf(number), self.width, &[]).within(bounds)
            }
        };
        let base = self.place(number, &size, align)?;
        Ok(Object { number, kind, base, size, align, is_transient: false })
    }

    pub fn number_of(&self, side: Side, name: Name) -> Option<u16> {
        self.numbers.get(&(side, name)).copied()
    }

    pub fn address(&self, value: u64) -> Term {
        Term::literal(self.width, value as i64)
    }

    /// No object is larger than half of the address space.
    pub fn greatest_size(&self) -> u64 {
        u64::MAX >> (65 - self.width)
    }

    /// Any address that is aligned and not null, and from which `size` bytes do not wrap.
    pub fn place(&mut self, number: u16, size: &Term, align: u64) -> Result<Term, Cause> {
        let size = size.as_u64().unwrap_or(u64::MAX).min(self.greatest_size());
        let greatest = (2 * self.greatest_size() + 1 - size) & !(align - 1);
        if greatest < align {
            return Err(Cause::TooLarge);
        }
        let variable = self.symbols.bits(Meaning::AddressOf(number), self.width, &[]);
        Ok(variable.within(Bounds { least: align, greatest, align }))
    }

    /// Of an object of the caller's. Number 0 is what null is based on.
    pub fn base_of(&mut self, object: &Term) -> Term {
        let base = self.symbols.bits(Meaning::Base, self.width, &[object]);
        Term::select(&self.is_nothing(object), &self.address(0), &base)
    }

    pub fn size_of(&mut self, object: &Term) -> Term {
        let base = self.symbols.bits(Meaning::Base, self.width, &[object]);
        let size = self.symbols.bits(Meaning::Size, self.width - 1, &[object]);
        let size = size.extend(Sign::Unsigned, self.width);
        let is_impossible = self.is_nothing(object)
            | self.is_nothing(&base)
            | base.overflows(Checked::Add, Sign::Unsigned, &size);
        Term::select(&is_impossible, &self.address(0), &size)
    }

    fn is_nothing(&self, term: &Term) -> Term {
        term.is(0) & (!self.is_null_valid).into()
    }

    /// The object that comes from the outside: a public one, or one of those that have escaped.
    pub fn incoming_object(&self, number: &Term, escaped: &[(Term, u16)]) -> Term {
        let public = number.extract(0, 8).extend(Sign::Unsigned, OBJECT_WIDTH);
        escaped.iter().fold(public, |otherwise, (has_escaped, local)| {
            let is_picked = has_escaped.clone() & number.is((*local).into());
            Term::select(&is_picked, &numbered(*local), &otherwise)
        })
    }

    /// Some bytes of one generation of memory, which is made of words of a pointer's size.
    pub fn contents(
        &mut self,
        generation: &Term,
        escaped: &[(Term, u16)],
        from: &Address,
        size: usize,
    ) -> Vec<Byte> {
        let word_size = self.width / 8;
        let step = granule(&[from.align, size as u64, word_size.into()]) as u32;
        let basis = if generation.as_u64() == Some(0) { Basis::None } else { Basis::Unknown };
        let mut bytes = Vec::new();
        for start in (0..size as u64).step_by(step as usize) {
            let address = from.plus(start).bits;
            let within = address.binary(BinaryOp::And, &self.address((word_size - step).into()));
            let word = match step == word_size {
                true => address,
                false => {
                    address.binary(BinaryOp::And, &Term::literal(self.width, -i64::from(word_size)))
                }
            };
            let operands = [generation, &from.object, &word];
            let mut part =
                |part, width| self.symbols.bits(Meaning::Contents(part), width, &operands);
            // The piece of a word that has so many bits for each byte.
            let piece = |whole: Term, bits: u32| {
                let places = (0..word_size).step_by(step as usize).skip(1);
                places.fold(whole.extract(0, step * bits), |otherwise, place| {
                    let there = whole.extract(place * bits, step * bits);
                    Term::select(&within.is(place.into()), &there, &otherwise)
                })
            };
            let bits = piece(part(Part::Bits, 8 * word_size), 8);
            let poison = piece(part(Part::Poison, word_size), 1);
            let number = part(Part::Object, OBJECT_WIDTH);
            let provenance = basis.provenance(&self.incoming_object(&number, escaped));
            bytes.extend((0..step).map(|index| Byte {
                bits: bits.extract(8 * index, 8),
                poison: poison.bit(index),
                provenance: provenance.clone(),
            }));
        }
        bytes
    }

    /// The generation of memory that a call writes.
    pub fn generation_after(key: &Term) -> Term {
        key.binary(BinaryOp::Add, &Term::literal(KEY_WIDTH, 1))
    }

    pub fn witness(&mut self, part: Part, instance: u32) -> Term {
        let width = if part == Part::Object { OBJECT_WIDTH } else { self.width };
        self.symbols.bits(Meaning::Witness { part, instance }, width, &[])
    }
}

/// Whether an instruction calls `memcpy` or one of its kin.
fn copies_bytes<'m>(Subject { module, body, .. }: Subject<'m>, call: &'m Instruction) -> bool {
    let (Some(site), Some(name)) = (module.call_site(body, call), body.callee(call)) else {
        return false;
    };
    IntrinsicId::of(body, call) == Some(IntrinsicId::Transfer)
        || matches!(LibraryCall::of(&site, name), Some(LibraryCall::MemCpy | LibraryCall::MemMove))
}

fn names_in(constant: &Constant) -> impl Iterator<Item = Name> {
    constant.descendants().filter_map(Constant::as_global)
}

/// Whether a name means the same object in two modules.
fn are_alike(a: &Module, b: &Module, name: Name) -> bool {
    let size = |module: &Module, ty: Type| module.layout().size(ty);
    match (a.variable(name), b.variable(name)) {
        (Some(x), Some(y)) => {
            let contents = |it: &Variable| {
                it.is_constant.then(|| it.initializer.as_ref().map(|it| it.value.clone()))
            };
            size(a, x.global.value_type) == size(b, y.global.value_type)
                && contents(x) == contents(y)
        }
        (x, y) => x.is_none() && y.is_none(),
    }
}
