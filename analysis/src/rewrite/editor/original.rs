//! A function as the file has it.

use std::borrow::Cow;
use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::print::{Dialect, WrittenType};
use crate::ir::{Body, Function, Instruction, ItemId, Module, Opcode, Operand, Type, Value};
use crate::source::{Name, Span, Symbol};

pub struct Original<'a> {
    pub item: ItemId,
    pub function: &'a Function,
    pub body: &'a Body,
    pub(super) text: Cow<'a, str>,
    module: &'a Module,
    dialect: Dialect,
    typed_pointers: OnceCell<TypedPointers>,
}

/// The types that hold a typed pointer. The IR reads each as `ptr`, so they come from the text.
#[derive(Default)]
struct TypedPointers {
    /// By the span of the operand.
    of_uses: FxHashMap<Span, WrittenType>,
    of_values: FxHashMap<Value, WrittenType>,
}

impl<'a> Original<'a> {
    pub(super) fn new(module: &'a Module, item: ItemId, dialect: Dialect) -> Option<Original<'a>> {
        let function = module.entity(item).function()?;
        let (body, text) = (function.body.as_ref()?, module.text(item));
        Some(Original {
            item,
            function,
            body,
            text,
            module,
            dialect,
            typed_pointers: OnceCell::new(),
        })
    }

    /// `None` for a typed pointer whose pointee the text does not show, as no instruction uses it.
    pub fn type_of(&self, value: Value) -> Option<WrittenType> {
        let plain = self.dialect.written(self.body.type_of(value));
        if !has_typed_pointer(plain) {
            return Some(plain);
        }
        self.typed_pointers().of_values.get(&value).copied()
    }

    pub fn type_of_use(&self, operand: &Operand) -> WrittenType {
        let written = self.typed_pointers().of_uses.get(&operand.span).copied();
        written.unwrap_or_else(|| self.dialect.written(operand.ty))
    }

    /// The type of a variable's address, where that is a typed pointer.
    pub(super) fn type_of_global(&self, name: Name) -> Option<WrittenType> {
        if !self.dialect.has_typed_pointers {
            return None;
        }
        let item = self.module.find(Symbol::Global(name))?.item;
        let entity = self.module.entity(item);
        if entity.function().is_some() {
            return None;
        }
        let global = entity.global()?;
        let pointee =
            WrittenType::new(global.value_type, &self.module.snippet(item, global.type_span));
        Some(self.dialect.pointer_to(pointee, global.address_space))
    }

    /// The values whose types say more than the IR keeps.
    pub(super) fn typed_values(&self) -> impl Iterator<Item = (Value, WrittenType)> {
        self.typed_pointers().of_values.iter().map(|(value, ty)| (*value, *ty))
    }

    fn typed_pointers(&self) -> &TypedPointers {
        self.typed_pointers.get_or_init(|| match self.dialect.has_typed_pointers {
            true => self.find_typed_pointers(),
            false => TypedPointers::default(),
        })
    }

    fn written(&self, ty: Type, span: Span) -> WrittenType {
        WrittenType::new(ty, &self.text[span.range()])
    }

    fn find_typed_pointers(&self) -> TypedPointers {
        let mut found = TypedPointers::default();
        for (id, parameter) in self.body.arguments.keys().zip(&self.function.parameters) {
            found.of_values.insert(id.into(), self.written(parameter.ty, parameter.type_span));
        }
        for (id, instruction) in &self.body.instructions {
            let opcode = instruction.opcode;
            if opcode.is_cast() || matches!(opcode, Opcode::Phi | Opcode::Load | Opcode::LandingPad)
            {
                found
                    .of_values
                    .insert(id.into(), self.written(instruction.ty, instruction.type_span));
            }
            for (index, operand) in instruction.operands.iter().enumerate() {
                let ty = match index {
                    0 if opcode.is_call() => self.callee_type(instruction),
                    _ => self.written(operand.ty, operand.type_span),
                };
                if has_typed_pointer(ty) {
                    found.of_uses.insert(operand.span, ty);
                    found.of_values.entry(operand.value).or_insert(ty);
                }
            }
        }
        found.of_values.retain(|_, ty| has_typed_pointer(*ty));
        found
    }

    /// A call writes its function type, or else the parts of it.
    fn callee_type(&self, call: &Instruction) -> WrittenType {
        let mut text = self.text[call.type_span.range()].to_owned();
        if !text.ends_with(')') {
            let types = call.arguments().iter().map(|it| &self.text[it.type_span.range()]);
            text += &format!(" ({})", types.format(", "));
        }
        let space = call.operands[0].ty.address_space().unwrap_or(0);
        self.dialect.pointer_to(WrittenType::new(Type::UNKNOWN, &text), space)
    }
}

fn has_typed_pointer(ty: WrittenType) -> bool {
    ty.text.as_str().contains('*')
}
