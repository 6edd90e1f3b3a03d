//! Where a load gets its value from, and whether anything reads what a store writes.

use super::address::{Address, DEEPEST_INDEX, Decomposer};
use super::analysis::{AliasAnalysis, Location};
use super::footprint::{Footprint, MemoryFacts};

use super::overlap::AliasResult;
use super::paths::{Direction, Ends, Paths, Step};

use crate::domains::{Copied, Object, Surroundings};
use crate::flow::SsaFunction;
use crate::ir::{Attr, BlockId, Constant, InstId, Instruction, ModRef, Opcode, Type, Value};
use crate::semantics::{
    IntrinsicId, LibraryCall, integer_width, lifetime_object, metadata_can_create_poison,
};
use crate::source::Name;

/// The last thing that happened to the bytes of a load, on one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definition {
    /// It writes them all.
    Write(InstId),
    /// It reads the same bytes as the same type, and dominates the load.
    Load(InstId),
    /// It allocates them or starts their lifetime, so they are uninitialised.
    Fresh(InstId),
    /// It may write some of them.
    Clobber(InstId),
    /// Nothing since the function was called.
    Entry,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A variable that is constant, or that nothing writes.
    Initializer(Name),
    /// One for each path, in text order and each once.
    Definitions(Vec<Definition>),
}

/// Why nothing reads what a store writes, on one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Death {
    Overwritten(InstId),
    /// The object is freed there, its lifetime ends, or its function does.
    Released(InstId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    Dead(Vec<Death>),
    /// This instruction may read it, or let the caller do so.
    Seen(InstId),
}

pub struct MemoryDependence<'a> {
    function: SsaFunction<'a>,
    facts: &'a dyn MemoryFacts,

    aliases: AliasAnalysis<'a>,
    is_sequential: bool,
}

impl<'a> MemoryDependence<'a> {
    pub fn new(function: SsaFunction<'a>, facts: &'a dyn MemoryFacts) -> Self {
        let instructions: Vec<InstId> = function.body.instructions.keys().collect();
        let aliases = AliasAnalysis::new(function, facts, &instructions);
        MemoryDependence { function, facts, aliases, is_sequential: function.is_sequential() }
    }

    /// The bytes of a `load`, `store`, `cmpxchg` or `atomicrmw`.
    pub fn location(&self, id: InstId) -> Option<Location> {
        let instruction = &self.function.body[id];
        let (pointer, ty) = instruction.address()?;
        let (writes, size) =
            (instruction.opcode != Opcode::Load, self.function.module.layout().store_size(ty));
        Some(Location::new(self.function, id, writes, Some(pointer.value), size))
    }

    pub fn alias(&self, a: &Location, b: &Location) -> AliasResult {
        self.aliases.alias(a, b, self.facts)
    }

    /// A pointer as it is used by an instruction.
    pub fn address(&self, pointer: Value, user: InstId) -> Option<Address> {
        let (function, point) = (self.function, self.function.point_of(user));
        Decomposer { function, facts: self.facts, point, depth: DEEPEST_INDEX }.address(pointer)
    }

    fn is_plain(&self, id: InstId, opcode: Opcode) -> bool {
        let instruction = &self.function.body[id];
        self.is_sequential
            && instruction.opcode == opcode
            && self.function.effects(instruction).is_simple()
            && self.function.module.has_exact_layout()
            && self.facts.is_reached(instruction.block)
    }

    fn relation(&self, own: &Location, other: &Location, is_another_trip: bool) -> AliasResult {
        if !is_another_trip {
            self.alias(own, other)
        } else if self.aliases.no_alias(own, other) {
            AliasResult::NoAlias
        } else {
            AliasResult::MayAlias
        }
    }

    /// Whether `other` certainly touches every byte of `own`.
    fn covers(relation: AliasResult, own: &Location, other: &Location) -> bool {
        match (relation, own.size, other.size) {
            (AliasResult::Offset(start), Some(own), Some(other)) => {
                start >= 0 && start + i128::from(own) <= other.into()
            }
            _ => false,
        }
    }

    fn paths(&self, location: &Location) -> Option<Paths<'a>> {
        let SsaFunction { body, flow, .. } = self.function;
        Some(Paths { body, flow, facts: self.facts, pointer: location.pointer? })
    }

    /// The paths of a variable that the SSA view has promoted, whose accesses only the text has.
    fn written_paths(&self, access: InstId) -> Option<Paths<'a>> {
        let SsaFunction { written, flow, .. } = self.function;
        let pointer = written[access].address()?.0.value;
        // Behind a cast, one variable has several names.
        let is_cast = |user: &Instruction| user.opcode.is_cast() && user.operand(0) == pointer;
        if written.definition(pointer)?.opcode != Opcode::Alloca
            || written.instructions.values().any(is_cast)
        {
            return None;
        }
        Some(Paths { body: written, flow, facts: self.facts, pointer })
    }

    /// What a plain `load` reads, unless that is too far to look for.
    pub fn source(&self, load: InstId) -> Option<Source> {
        self.find_source(load, false)
    }

    fn find_source(&self, load: InstId, stops_at_loads: bool) -> Option<Source> {
        if !self.is_plain(load, Opcode::Load) {
            return None;
        }
        let Ends { mut found, reaches_entry } = if self.function.contains(load) {
            let location = self.location(load)?;
            if let Some(Object::Global(name)) = location.only_object()
                && (self.function.module.variable(name)?.is_constant
                    || self.facts.is_never_written(name))
            {
                return Some(Source::Initializer(name));
            }
            self.paths(&location)?.follow(load, Direction::Backward, |id, is_another_trip| {
                if stops_at_loads && !is_another_trip && self.reads_the_same(id, &location) {
                    return Step::End(Definition::Load(id));
                }
                self.definition(id, &location, is_another_trip).map_or(Step::GoOn, Step::End)
            })?
        } else {
            let paths = self.written_paths(load)?;
            paths.follow(load, Direction::Backward, |id, _| {
                match access_of_variable(&paths, id) {
                    Some(Opcode::Store) => Step::End(Definition::Write(id)),
                    Some(Opcode::Alloca | Opcode::Call) => Step::End(Definition::Fresh(id)),
                    _ => Step::GoOn,
                }
            })?
        };
        found.extend(reaches_entry.then_some(Definition::Entry));
        found.sort();
        Some(Source::Definitions(found))
    }

    fn reads_the_same(&self, earlier: InstId, load: &Location) -> bool {
        let (first, second) = (&self.function.body[earlier], &self.function.body[load.id]);
        first.opcode == Opcode::Load
            && first.ty == second.ty
            && self.function.dominates(earlier, load.id)
            && self.is_plain(earlier, Opcode::Load)
            && (!metadata_can_create_poison(first) || first.attachment("noundef").is_some())
            && self
                .location(earlier)
                .is_some_and(|it| self.alias(load, &it) == AliasResult::Offset(0))
    }

    fn definition(&self, id: InstId, load: &Location, is_another_trip: bool) -> Option<Definition> {
        let instruction = &self.function.body[id];
        if load.objects.iter().any(|it| *it == Object::Alloca(id) || *it == Object::Allocation(id))
        {
            // With a phi on the way, the load may be from the object of an earlier trip.
            let is_this_one = !is_another_trip
                && self.address(load.pointer?, load.id).is_some_and(|it| it.base == id.into());
            let function = self.function.builtin(instruction).map(|it| it.function);
            return Some(match (is_this_one, instruction.opcode, function) {
                (true, Opcode::Alloca, _) | (true, _, Some(LibraryCall::Malloc)) => {
                    Definition::Fresh(id)
                }
                (true, _, Some(LibraryCall::Calloc)) => Definition::Write(id),
                _ => Definition::Clobber(id),
            });
        }
        if !self.function.effects(instruction).may_write() {
            return None;
        }
        let footprint = Footprint::of(self.function, self.facts, id);
        let mut found = None;
        for (written, _) in footprint.accesses.iter().filter(|(location, _)| location.writes) {
            let relation = self.relation(load, written, is_another_trip);
            if self.certainly_writes(id) && Self::covers(relation, load, written) {
                return Some(Definition::Write(id));
            }
            if relation != AliasResult::NoAlias {
                found = Some(Definition::Clobber(id));
            }
        }
        if IntrinsicId::of(self.function.body, instruction) == Some(IntrinsicId::LifetimeStart)
            && self.marks_all_of(id, load)
        {
            return Some(Definition::Fresh(id));
        }
        let reaches_it = footprint.beyond_operands(&self.aliases, load).contains(ModRef::WRITE);
        if reaches_it && !self.aliases.scopes.no_alias(id, load.id) {
            return Some(Definition::Clobber(id));
        }
        found
    }

    fn certainly_writes(&self, id: InstId) -> bool {
        let instruction = &self.function.body[id];
        let is_transfer = IntrinsicId::of(self.function.body, instruction)
            == Some(IntrinsicId::Transfer)
            || self.function.builtin(instruction).is_some_and(|it| {
                matches!(
                    it.function,
                    LibraryCall::MemCpy | LibraryCall::MemMove | LibraryCall::MemSet
                )
            });
        (instruction.opcode == Opcode::Store || is_transfer && instruction.opcode == Opcode::Call)
            && self.function.effects(instruction).is_simple()
    }

    /// Whether an instruction is a lifetime marker of the one `alloca` that a location lies in.
    fn marks_all_of(&self, marker: InstId, location: &Location) -> bool {
        let body = self.function.body;
        let Some(Object::Alloca(slot)) = location.only_object() else { return false };
        body[slot].block == BlockId::ENTRY
            && lifetime_object(body, &body[marker]).is_some_and(|it| it.value == slot.into())
    }

    /// The value of a plain `load`, if that is a constant, or a value that is at hand there.
    fn value_of(&self, load: InstId) -> Option<Copied> {
        let (module, body) = (self.function.module, self.function.body);
        let (pointer, ty) = (body[load].operand(0), body[load].ty);
        let only = match self.find_source(load, true)? {
            Source::Initializer(name) => {
                let address = self.address(pointer, load).filter(|it| it.global == Some(name))?;
                let offset = address.offset.as_constant()?.try_into().ok()?;
                return module.read_initializer(name, offset, ty).map(Copied::Constant);
            }
            Source::Definitions(definitions) => match *definitions {
                [only] => only,
                _ => return None,
            },
        };
        match only {
            Definition::Load(earlier) => Some(Copied::Value(earlier.into())),
            Definition::Write(write) if self.function.dominates(write, load) => {
                self.written_by(write, ty)
            }
            _ => None,
        }
    }

    /// What a load of `ty` gives from bytes that an instruction has all written.
    fn written_by(&self, write: InstId, ty: Type) -> Option<Copied> {
        let body = self.function.body;
        let instruction = &body[write];
        if instruction.opcode == Opcode::Store {
            let stored = instruction.operands.first().filter(|stored| stored.ty == ty)?;
            return Some(Copied::Value(stored.value));
        }
        let function = self.function.builtin(instruction).map(|it| it.function);
        let byte = match instruction.arguments() {
            _ if function == Some(LibraryCall::Calloc) => 0,
            [_, filler, ..] => body.constant(filler.value)?.as_u64()? as u8,
            _ => return None,
        };
        let width = integer_width(ty).filter(|width| width.is_multiple_of(8))?;
        let bytes = (0..width / 8).fold(dashu_int::IBig::ZERO, |all, _| (all << 8) + byte);
        Some(Copied::Constant(Constant::integer(ty, bytes)))
    }

    /// Whether anything may read what a plain `store` writes, unless that is too far to look for.
    pub fn fate(&self, store: InstId) -> Option<Fate> {
        if !self.is_plain(store, Opcode::Store) {
            return None;
        }
        let ends = if self.function.contains(store) {
            let location = self.location(store)?;
            self.paths(&location)?.follow(store, Direction::Forward, |id, is_another_trip| {
                self.after_store(id, &location, is_another_trip)
            })?
        } else {
            let paths = self.written_paths(store)?;
            paths.follow(store, Direction::Forward, |id, _| {
                match access_of_variable(&paths, id) {
                    Some(Opcode::Load) => Step::Abort(Err(id)),
                    Some(Opcode::Store) => Step::End(Ok(Death::Overwritten(id))),
                    Some(Opcode::Call) => Step::End(Ok(Death::Released(id))),
                    _ if self.ends_function(id) => Step::End(Ok(Death::Released(id))),
                    _ => Step::GoOn,
                }
            })?
        };
        match ends.found.into_iter().collect::<Result<Vec<Death>, InstId>>() {
            Err(reader) => Some(Fate::Seen(reader)),
            Ok(deaths) if deaths.is_empty() => None,
            Ok(deaths) => Some(Fate::Dead(itertools::sorted(deaths).collect())),
        }
    }

    fn ends_function(&self, id: InstId) -> bool {
        let instruction = &self.function.body[id];
        instruction.opcode.is_terminator() && instruction.labels.is_empty()
    }

    /// A path ends with the death of the stored value, or with an instruction that may see it.
    fn after_store(
        &self,
        id: InstId,
        store: &Location,
        is_another_trip: bool,
    ) -> Step<Result<Death, InstId>> {
        let instruction = &self.function.body[id];
        let effects = self.function.effects(instruction);
        let freed = self.function.builtin(instruction).and_then(|it| it.frees());
        let frees_it = freed.is_some_and(|(freed, _)| {
            let own = store.pointer.and_then(|pointer| self.address(pointer, store.id));
            !is_another_trip && own.is_some_and(|own| own.base == freed.value)
        });
        if frees_it || self.marks_all_of(id, store) {
            return Step::End(Ok(Death::Released(id)));
        }
        if effects.touches_memory() || effects.call_site().is_some() {
            let footprint = Footprint::of(self.function, self.facts, id);
            let mut is_read =
                footprint.beyond_operands(&self.aliases, store).contains(ModRef::READ);
            let mut is_overwritten = false;
            for (other, access) in &footprint.accesses {
                let relation = self.relation(store, other, is_another_trip);
                is_read |= access.contains(ModRef::READ) && relation != AliasResult::NoAlias;
                is_overwritten |= other.writes && Self::covers(relation, store, other);
            }
            if is_read {
                return Step::Abort(Err(id));
            } else if is_overwritten && self.certainly_writes(id) {
                return Step::End(Ok(Death::Overwritten(id)));
            }
        }
        let unwinds_to_caller = match effects.call_site() {
            Some(site) => instruction.opcode != Opcode::Invoke && self.facts.may_unwind(site),
            None => effects.may_unwind(),
        };
        let leaves = unwinds_to_caller || instruction.opcode == Opcode::Ret;
        if leaves && !store.objects.iter().all(|&object| self.dies_with_call(object)) {
            return Step::Abort(Err(id));
        }
        if self.ends_function(id) { Step::End(Ok(Death::Released(id))) } else { Step::GoOn }
    }

    fn dies_with_call(&self, object: Object) -> bool {
        match object {
            Object::Alloca(_) => true,
            Object::Argument(id) => {
                self.function.parameter_attributes(id.as_u32() as usize).has(Attr::ByVal)
            }
            _ => false,
        }
    }
}

impl Surroundings for MemoryDependence<'_> {
    fn loaded(&self, load: InstId) -> Option<Copied> {
        self.value_of(load)
    }
}

/// The opcode of an instruction if it allocates, accesses or marks the lifetime of a promoted variable.
fn access_of_variable(paths: &Paths<'_>, id: InstId) -> Option<Opcode> {
    let instruction = &paths.body[id];
    let address =
        instruction.address().map(|it| it.0).or_else(|| lifetime_object(paths.body, instruction));
    let concerns_it =
        paths.pointer == id.into() || address.is_some_and(|it| it.value == paths.pointer);
    concerns_it.then_some(instruction.opcode)
}
