//! What is known of the function that a call goes to, and the way that the call is therefore run.

use super::encoder::{Encoder, Result};
use crate::ir::{
    Attr, AttributeSet, CallSite, ConstantKind, Function, Instruction, MemoryLocation, ModRef,
    Module, Opcode, Type,
};
use crate::refine::behaviour::Violation;
use crate::refine::objects::{ObjectKind, object_of};
use crate::refine::pair::Subject;
use crate::refine::symbols::Effect;
use crate::refine::verdict::Blocker;
use crate::semantics::{BitVector, Datum, LibraryCall, Promises, Scalar, Term};
use crate::source::Name;

/// The attributes of a function, of its result and of each of its arguments.
#[derive(Clone, Default)]
pub struct Attributes<'m> {
    pub function: AttributeSet<'m>,
    pub result: AttributeSet<'m>,
    pub arguments: Vec<AttributeSet<'m>>,
}

pub struct Callee<'m> {
    pub site: CallSite<'m>,
    pub name: Option<Name>,
    /// Inline assembly and intrinsics have no address.
    pub pointer: Scalar<Term>,
    pub library: Option<LibraryCall>,
    pub definition: Option<Subject<'m>>,
    /// What holds of every call of it, on both sides.
    pub facts: Attributes<'m>,
    /// What this call says of it.
    pub promises: Attributes<'m>,
}

impl<'m> Attributes<'m> {
    fn none(count: usize) -> Attributes<'m> {
        Attributes { arguments: vec![AttributeSet::default(); count], ..Attributes::default() }
    }

    fn add(&mut self, module: &'m Module, declaration: &'m Function) {
        self.function.merge(module.attributes(&declaration.attributes));
        self.result.add(&declaration.result_attributes);
        for (set, parameter) in self.arguments.iter_mut().zip(&declaration.parameters) {
            set.add(&parameter.attributes);
        }
    }

    /// The attribute that rules an effect out.
    pub fn against(&self, effect: Effect) -> Option<Attr> {
        let memory = self.function.memory();
        let attribute = match effect {
            Effect::Access(location, kind) => {
                return (!memory.at(location).contains(kind)).then_some(Attr::Memory);
            }
            Effect::Through(index, kind)
                if !self.arguments[index].memory().access().contains(kind) =>
            {
                return Some(if kind == ModRef::READ { Attr::WriteOnly } else { Attr::ReadOnly });
            }
            Effect::Through(_, kind) => {
                return self.against(Effect::Access(MemoryLocation::ArgMem, kind));
            }
            Effect::Captures(index) if self.arguments[index].captures().other.is_empty() => {
                return Some(Attr::Captures);
            }
            Effect::Captures(_) | Effect::Frees if !memory.access().contains(ModRef::WRITE) => {
                return Some(Attr::Memory);
            }
            Effect::Synchronizes
                if memory.access().is_empty() && !self.function.has(Attr::Convergent) =>
            {
                return Some(Attr::Memory);
            }
            Effect::Recurses if self.function.has(Attr::NoCallback) => {
                return Some(Attr::NoCallback);
            }
            Effect::Captures(_) => return None,
            Effect::Frees => Attr::NoFree,
            Effect::Synchronizes => Attr::NoSync,
            Effect::Recurses => Attr::NoRecurse,
            Effect::Unwinds => Attr::NoUnwind,
            Effect::Stays => Attr::WillReturn,
            Effect::HasUndefinedBehaviour => Attr::Speculatable,
        };
        self.function.has(attribute).then_some(attribute)
    }
}

impl<'m> Encoder<'_, 'm> {
    pub fn call(&mut self, instruction: &'m Instruction) -> Result<Option<Datum<Term>>> {
        let callee = self.callee(instruction)?;
        let is_intrinsic = callee.name.is_some_and(|name| name.as_str().starts_with("llvm."));
        let may_unwind = callee.facts.against(Effect::Unwinds).is_none();
        if instruction.opcode == Opcode::Invoke && may_unwind {
            return Err(self.unsupported());
        }
        if callee.promises.function.has(Attr::ReturnsTwice) {
            return Err(self.unsupported());
        }
        let mut arguments = self.values(instruction.arguments())?;
        for (index, (value, operand)) in
            arguments.iter_mut().zip(instruction.arguments()).enumerate()
        {
            let mut promises = Promises::of_attributes(&callee.promises.arguments[index]);
            if callee.definition.is_none() {
                promises = promises.and(Promises::of_attributes(&callee.facts.arguments[index]));
            }
            // The alignment is that of the copy.
            if callee.promises.arguments[index].passes_by_value() {
                promises.of_bits.clear();
            }
            *value = self.promised(value, operand.ty, &promises);
        }
        let result = match (callee.library, callee.definition) {
            _ if is_intrinsic => self.intrinsic(&callee, &arguments)?,
            (Some(library), _) if !matches!(library, LibraryCall::Io | LibraryCall::Other) => {
                self.library_call(library, &callee, &arguments)?
            }
            (_, Some(definition)) if self.world.plan.inlines => {
                let arguments = self.copy_by_value(&callee, arguments)?;
                self.inline(definition, arguments)?
            }
            _ => self.unknown_call(&callee, &arguments)?,
        };
        if callee.promises.function.has(Attr::NoReturn) {
            self.fault_if(true.into(), Violation::Attribute(Attr::NoReturn));
            self.state.reached = false.into();
        }
        let Some(result) = result else { return Ok(None) };
        let result = self.with_flags(instruction, result)?;
        let promises = Promises::of_attributes(&callee.promises.result)
            .and(Promises::of_attributes(&callee.facts.result))
            .and(Promises::of_metadata(self.module(), instruction));
        Ok(Some(self.promised(&result, instruction.ty, &promises)))
    }

    fn callee(&mut self, instruction: &'m Instruction) -> Result<Callee<'m>> {
        let (module, body) = (self.module(), self.frame.subject.body);
        let mut site = module.call_site(body, instruction).ok_or_else(|| self.unsupported())?;
        let (name, pointer) = self.called_pointer(instruction)?;
        let declaration = name.and_then(|name| module.function(name));
        if site.intrinsic.is_none()
            && let Some(declaration) = declaration
        {
            let is_alike = declaration.global.value_type == site.call.ty
                && declaration.convention == site.call.convention;
            site.callee = is_alike.then_some(declaration);
            self.perhaps_fault_if((!is_alike).into(), Blocker::Callee(declaration.global.name));
        }
        let count = instruction.arguments().len();
        let promises = Attributes {
            function: site.attributes(),
            result: site.result_attributes(),
            arguments: (0..count).map(|index| site.argument_attributes(index)).collect(),
        };
        if !promises.function.is_complete() {
            self.excuse_if(true.into(), Blocker::PartialModule);
        }
        let exact = site.callee.filter(|it| !module.is_interposable(&it.global) && !it.variadic);
        let definition = exact.and_then(|it| Subject::named(module, it.global.name));
        let library = match (name, definition) {
            (Some(name), None) => LibraryCall::of(&site, name),
            _ => None,
        };
        let mut facts = Attributes::none(count);
        if site.intrinsic.is_some() {
            facts = promises.clone();
        } else if site.callee.is_some()
            && let Some(name) = name
        {
            // What the target's module says of a function with a body is checked when that is judged.
            let is_trusted = library.is_some() || site.callee.is_some_and(|it| it.body.is_some());
            let pair = self.world.pair;
            let modules = [pair.source.module, pair.target.module];
            let trusted = if is_trusted && !pair.is_in_one_module() { 2 } else { 1 };
            for module in &modules[..trusted] {
                if let Some(declaration) = module.function(name)
                    && declaration.global.value_type == site.call.ty
                {
                    facts.add(module, declaration);
                }
            }
        }
        if site.has_effectful_bundle() {
            facts.function = AttributeSet::default();
        }
        Ok(Callee { site, name, pointer, library, definition, facts, promises })
    }

    /// The callee, with its name if only one is possible.
    fn called_pointer(
        &mut self,
        instruction: &Instruction,
    ) -> Result<(Option<Name>, Scalar<Term>)> {
        let body = self.frame.subject.body;
        let nowhere = Scalar::new(self.world.address(0));
        match body.constant(instruction.operand(0)).map(|constant| &constant.kind) {
            Some(ConstantKind::InlineAsm(_)) => {
                self.excuse_if(true.into(), Blocker::InlineAssembly);
                return Ok((None, nowhere));
            }
            Some(&ConstantKind::Global(name))
                if name.as_str().starts_with("llvm.") || self.module().global(name).is_none() =>
            {
                let is_missing = !name.as_str().starts_with("llvm.");
                self.excuse_if(is_missing.into(), Blocker::PartialModule);
                return Ok((Some(name), nowhere));
            }
            _ => {}
        }
        let pointer = self.value(instruction.operand(0))?;
        let pointer = self.well_defined_scalar(&pointer, Violation::Callee);
        self.fault_if(pointer.bits.is(0) & (!self.world.is_null_valid).into(), Violation::Callee);
        let object = object_of(&pointer.object()).as_u64();
        let object = object.and_then(|number| self.behaviour.objects.get(number as u16));
        if let Some(object) = object.filter(|it| it.base == pointer.bits)
            && let ObjectKind::Function(name) = object.kind
        {
            return Ok((Some(name), pointer));
        }
        // The attributes and the body of a function are used only where a call certainly goes to it.
        for object in self.behaviour.objects.iter().cloned().collect::<Vec<_>>() {
            let ObjectKind::Function(name) = object.kind else { continue };
            let is_plain = self.module().function(name).is_some_and(|function| {
                let parameters = function.parameters.iter().map(|it| &it.attributes);
                let mut lists =
                    parameters.chain([&function.attributes, &function.result_attributes]);
                function.body.is_none()
                    && instruction.call().is_some_and(|call| call.ty == function.global.value_type)
                    && lists.all(|list| list.is_empty())
            });
            self.excuse_if(
                object.base.equals(&pointer.bits) & (!is_plain).into(),
                Blocker::Callee(name),
            );
        }
        Ok((None, pointer))
    }

    /// The arguments as a callee's body sees them.
    fn copy_by_value(
        &mut self,
        callee: &Callee<'m>,
        mut arguments: Vec<Datum<Term>>,
    ) -> Result<Vec<Datum<Term>>> {
        for (index, argument) in arguments.iter_mut().enumerate() {
            let attributes = &callee.promises.arguments[index];
            let Some(ty) = attributes.type_of(Attr::ByVal) else { continue };
            let size =
                self.world.address(self.world.layout.size(ty).ok_or_else(|| self.unsupported())?);
            let align =
                attributes.integer(Attr::Align).or(self.world.layout.align(ty)).unwrap_or(1);
            let number =
                self.allocate(ObjectKind::Stack(self.visit), size.clone(), align, false)?;
            let copy = self.pointer_to(number, Type::PTR)?.into();
            self.copy([(&copy, align), (argument, 1)], &size, false)?;
            *argument = copy;
        }
        Ok(arguments)
    }
}
