//! What a module's text has to look like: its release, and whether its pointers are typed.

use std::fmt;

use itertools::Itertools;

use crate::ir::{Form, Module, Type, TypeKind};
use crate::source::{Atom, Releases, Tokens, Version};

/// Later releases read `i8*` as `ptr`, so there the two may be mixed.
const KEEP_POINTEES: Releases = Releases::until(16);

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub version: Version,
    /// Whether `i8*` and `i32*` are different types, and `ptr` is none.
    pub has_typed_pointers: bool,
    pub program_address_space: u32,
}

/// A type with its spelling. With typed pointers the spelling says more than `Type` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WrittenType {
    pub ty: Type,
    pub text: Atom,
}

impl Dialect {
    pub fn of(module: &Module, version: Version) -> Dialect {
        let has_typed_pointers = KEEP_POINTEES.contains(version)
            && first_pointer_is_typed(module)
                .unwrap_or(!Form::OpaquePointer.releases().contains(version));
        let program_address_space = module.layout().program_address_space;
        Dialect { version, has_typed_pointers, program_address_space }
    }

    /// A type that is not taken from the text. A typed pointer in it points to `i8`.
    pub fn written(self, ty: Type) -> WrittenType {
        WrittenType::new(ty, &self.spell(ty))
    }

    pub fn pointer_to(self, pointee: WrittenType, address_space: u32) -> WrittenType {
        let ty = Type::pointer(address_space);
        match address_space {
            _ if !self.has_typed_pointers => self.written(ty),
            0 => WrittenType::new(ty, &format!("{pointee}*")),
            _ => WrittenType::new(ty, &format!("{pointee} addrspace({address_space})*")),
        }
    }

    pub(super) fn spell(self, ty: Type) -> String {
        let text = ty.to_string();
        if !self.has_typed_pointers || !text.contains("ptr") {
            return text;
        }
        let list = |types: &[Type]| types.iter().map(|&member| self.spell(member)).collect_vec();
        match ty.kind() {
            TypeKind::Pointer { address_space } => {
                self.pointer_to(self.written(Type::I8), *address_space).to_string()
            }
            TypeKind::Array { length, element } => format!("[{length} x {}]", self.spell(*element)),
            TypeKind::Vector { element, .. } => {
                text.replace(&element.to_string(), &self.spell(*element))
            }
            TypeKind::Struct { name: None, packed: false, fields } => {
                format!("{{ {} }}", list(fields).join(", "))
            }
            TypeKind::Struct { name: None, packed: true, fields } => {
                format!("<{{ {} }}>", list(fields).join(", "))
            }
            TypeKind::Function(function) => {
                let mut parameters = list(&function.parameters);
                parameters.extend(function.variadic.then(|| "...".to_owned()));
                format!("{} ({})", self.spell(function.result), parameters.join(", "))
            }
            _ => text,
        }
    }
}

/// This is how LLVM 15 and 16 decide.
fn first_pointer_is_typed(module: &Module) -> Option<bool> {
    let mut code = module.items().filter(|&item| !module.item(item).kind.opens_module());
    code.find_map(|item| {
        let text = module.text(item);
        let pointer = Tokens::new(&text).find(|token| token.is(b'*') || token.is_word("ptr"))?;
        Some(pointer.is(b'*'))
    })
}

impl WrittenType {
    pub fn new(ty: Type, text: &str) -> WrittenType {
        WrittenType { ty, text: Atom::new(text) }
    }

    /// An unnamed struct that is not packed.
    pub fn tuple(fields: &[WrittenType]) -> WrittenType {
        let ty = Type::tuple(fields.iter().map(|field| field.ty).collect_vec());
        WrittenType::new(ty, &format!("{{ {} }}", fields.iter().format(", ")))
    }
}

impl fmt::Display for WrittenType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}
