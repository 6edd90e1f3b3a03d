//! Gives every global its object and its first value.

use super::compile::preferred_align;
use super::library::Library;
use super::object::{ObjectKind, Pointer};
use super::origin::Origin;
use super::stop::{Result, Use};
use super::value::Held;
use super::world::{World, plain};
use crate::ir::{Constant, ConstantKind, Entity, Linkage, Type, TypeKind, Variable};
use crate::semantics::Unsupported;
use crate::source::{ItemKind, Name};

impl World<'_> {
    pub fn create_globals(&mut self, library: &mut Library) -> Result<()> {
        let module = self.module;
        let items = module.items().filter(|&item| module.item(item).kind != ItemKind::Metadata);
        let (mut variables, mut aliases) = (Vec::new(), Vec::new());
        for item in items {
            let entity = module.entity(item);
            let Some(global) = entity.global() else { continue };
            let name = global.name;
            let pointer = match entity {
                Entity::Alias(alias) if !alias.is_ifunc => {
                    aliases.push(alias);
                    continue;
                }
                _ if global.linkage == Linkage::ExternWeak && !Library::has(name) => Pointer::NULL,
                Entity::Variable(variable) if variable.initializer.is_some() => {
                    let ty = global.value_type;
                    let size = self.layout.size(ty).ok_or(Unsupported::Type(ty))?;
                    let align =
                        global.align.map_or(preferred_align(self.layout, ty), |it| it.value);
                    let pointer =
                        self.memory.allocate(ObjectKind::Global(name), size, align, Some(ty))?;
                    variables.push((variable, pointer));
                    pointer
                }
                Entity::Variable(variable) => self.declared_variable(variable, library)?,
                _ => {
                    let align = global.align.map_or(16, |it| it.value.max(16));
                    self.memory.allocate(ObjectKind::Function(name), 0, align, None)?
                }
            };
            self.globals.insert(name, pointer);
        }
        // An alias may name a later one. A valid module has no cycle of them.
        while !aliases.is_empty() {
            let count = aliases.len();
            aliases.retain(|alias| {
                let target = self.constant(&alias.target.value, Origin::Initializer).ok();
                let Some(pointer) = target.and_then(|target| target.as_pointer()) else {
                    return true;
                };
                self.globals.insert(alias.global.name, pointer);
                false
            });
            if aliases.len() == count {
                return Err(Unsupported::Address.into());
            }
        }
        for (variable, pointer) in variables {
            self.memory.fill(
                pointer,
                self.layout.size(variable.global.value_type).unwrap_or(0),
                0,
            )?;
            if let Some(initializer) = &variable.initializer {
                self.initialize(pointer, &initializer.value)?;
            }
            if variable.is_constant {
                self.memory.make_constant(pointer.object);
            }
        }
        Ok(())
    }

    fn declared_variable(&mut self, variable: &Variable, library: &mut Library) -> Result<Pointer> {
        let name = variable.global.name;
        if let Some(pointer) = library.variable(self, name)? {
            return Ok(pointer);
        }
        let align = variable.global.align.map_or(16, |it| it.value);
        let Some(bytes) = self.host.initial_memory(name) else {
            return self.memory.allocate(ObjectKind::External(name), 0, align, None);
        };
        let pointer =
            self.memory.allocate(ObjectKind::Global(name), bytes.len() as u64, align, None)?;
        self.memory.write_raw(pointer, &bytes)?;
        Ok(pointer)
    }

    /// Writes a constant over zeros, member by member, since it may be too large for one value.
    fn initialize(&mut self, pointer: Pointer, constant: &Constant) -> Result<()> {
        let ty = constant.ty;
        match (&constant.kind, ty.kind()) {
            (ConstantKind::Zero, _) => Ok(()),
            (ConstantKind::Bytes(bytes), _) => self.memory.write_raw(pointer, bytes),
            (ConstantKind::Undef | ConstantKind::Poison, _) => {
                let byte = self.constant(
                    &Constant::new(Type::I8, constant.kind.clone()),
                    Origin::Initializer,
                )?;
                let size = self.layout.store_size(ty).unwrap_or(0);
                byte.flaw().map_or(Ok(()), |flaw| self.memory.spoil(pointer, size, flaw))
            }
            (ConstantKind::Aggregate(members), TypeKind::Array { element, .. }) => {
                let stride = self.layout.size(*element).ok_or(Unsupported::Type(ty))?;
                (0..)
                    .zip(members)
                    .try_for_each(|(index, it)| self.initialize(pointer.plus(index * stride), it))
            }
            (ConstantKind::Aggregate(members), TypeKind::Struct { .. }) => {
                let layout = self.layout.of_struct(ty).ok_or(Unsupported::Type(ty))?;
                let mut placed = layout.offsets.iter().zip(members);
                placed.try_for_each(|(offset, it)| self.initialize(pointer.plus(*offset), it))
            }
            _ => {
                let value = self.constant(constant, Origin::Initializer)?;
                self.store(pointer, ty, 1, &value)
            }
        }
    }

    /// The functions of `@llvm.global_ctors` or `@llvm.global_dtors`, by rising priority.
    pub fn listed_functions(&mut self, list: &str) -> Result<Vec<Pointer>> {
        let initializer =
            self.module.variable(Name::new(list)).and_then(|it| it.initializer.as_ref());
        let mut entries = Vec::new();
        for entry in initializer.map_or(&[][..], |it| it.value.parts()) {
            let [priority, function, ..] = entry.parts() else { continue };
            let function = plain(&self.constant(function, Origin::Initializer)?, Use::Callee)?;
            if !function.is_null() {
                entries.push((priority.as_u64(), function));
            }
        }
        entries.sort_by_key(|(priority, _)| *priority);
        Ok(entries.into_iter().map(|(_, function)| function).collect())
    }

    /// An array of pointers to strings that ends in null, as `argv` is.
    pub fn string_array(&mut self, strings: &[String]) -> Result<Held> {
        let size = self.layout.size(Type::PTR).unwrap_or(8);
        let count = strings.len() as u64 + 1;
        let ty = Some(Type::array(count, Type::PTR));
        let array = self.memory.allocate(ObjectKind::Runtime, count * size, 16, ty)?;
        self.memory.fill(array, count * size, 0)?;
        for (index, string) in (0..).zip(strings) {
            let bytes = [string.as_bytes(), b"\0"].concat();
            let pointer = self.memory.allocate(ObjectKind::Runtime, bytes.len() as u64, 1, None)?;
            self.memory.write_raw(pointer, &bytes)?;
            self.store(array.plus(index * size), Type::PTR, 1, &self.pointer(pointer, Type::PTR))?;
        }
        Ok(self.pointer(array, Type::PTR))
    }
}
