//! Types, and the rules about what may stand inside which.

use super::Lowerer;
use crate::diagnostic::Code;
use crate::ir::{Form, Located, Type, TypeKind};
use crate::source::{Edit, MAX_NESTING, Name, Releases, Span, Symbol};
use crate::syntax::Kind;

const WIDEST_INTEGER: u32 = 1 << 23;

impl Lowerer<'_> {
    pub(super) fn at_type(&self) -> bool {
        use Kind::*;
        match self.peek().kind {
            PrimitiveType | TypeName | PointerType | ArrayType | VectorType | StructType
            | FunctionType | TargetType => true,
            _ => matches!(self.peek_word(), Some("ptr" | "void" | "label" | "metadata")),
        }
    }

    pub(super) fn located_type(&mut self) -> Located<Type> {
        let span = self.peek().span;
        Located { value: self.ty(), span }
    }

    pub(super) fn ty(&mut self) -> Type {
        let node = self.peek();
        let ty = match node.kind {
            Kind::TypeName => {
                let name = self.name();
                self.refer(Symbol::Type(name.value), name.span);
                return self.environment.named_type(name.value);
            }
            Kind::PointerType => return self.inside(|this| this.pointer_type(node.span)),
            Kind::ArrayType => self.inside(Self::array_type),
            Kind::VectorType => self.inside(Self::vector_type),
            Kind::StructType => self.struct_type(None),
            Kind::FunctionType => self.inside(Self::function_type),
            Kind::TargetType => {
                self.require_form(Form::TargetType, node.span);
                self.inside(Self::target_type)
            }
            _ => return self.word_type(),
        };
        self.within_nesting_limit(ty, node.span)
    }

    /// Named types can nest deeply although no one definition does.
    fn within_nesting_limit(&mut self, ty: Type, span: Span) -> Type {
        if ty.depth() <= MAX_NESTING {
            return ty;
        }
        self.report(Code::Limit, span, format!("this type nests more than {MAX_NESTING} deep"));
        Type::UNKNOWN
    }

    fn word_type(&mut self) -> Type {
        let node = self.bump();
        match self.text_of(node) {
            "ptr" => {
                self.require_form(Form::OpaquePointer, node.span);
                Type::PTR
            }
            "void" => Type::VOID,
            "label" => Type::LABEL,
            "metadata" => Type::METADATA,
            "token" => Type::TOKEN,
            "x86_amx" => Type::new(TypeKind::X86Amx),
            "x86_mmx" => {
                if let Some(finding) = self.require_form(Form::MmxType, node.span) {
                    finding.message += "; write `<1 x i64>`";
                    finding
                        .fix("Change to `<1 x i64>`", vec![Edit::replace(node.span, "<1 x i64>")]);
                }
                Type::new(TypeKind::X86Mmx)
            }
            word => {
                word.parse().map_or_else(|_| self.type_with_width(word, node.span), Type::float)
            }
        }
    }

    /// Reads `i32` or `b32`.
    fn type_with_width(&mut self, word: &str, span: Span) -> Type {
        let Some((letter @ ("i" | "b"), digits)) = word.split_at_checked(1) else {
            return Type::UNKNOWN;
        };
        let Ok(bits @ 1..=WIDEST_INTEGER) = digits.parse() else {
            let what = if letter == "i" { "an integer" } else { "a byte" };
            self.report(
                Code::InvalidType,
                span,
                format!("{what} type has 1 to {WIDEST_INTEGER} bits"),
            );
            return Type::UNKNOWN;
        };
        if letter == "i" {
            return Type::integer(bits);
        }
        self.require_form(Form::ByteType, span);
        Type::new(TypeKind::Byte(bits))
    }

    fn pointer_type(&mut self, span: Span) -> Type {
        let written = &self.text[span.range()];
        let pointee = self.peek();
        let pointee_text = self.text_of(pointee);
        self.ty();
        let address_space = self.eat_address_space().unwrap_or(0);
        let is_opaque = pointee_text.starts_with("ptr") && pointee.kind != Kind::FunctionType;
        if written.ends_with('*') && is_opaque && !pointee_text.ends_with('*') {
            self.report(Code::InvalidType, span, "`ptr` is already any pointer; drop the `*`")
                .fix("Drop the `*`", vec![Edit::replace(span, pointee_text)]);
        } else if pointee_text == "label" {
            self.report(Code::InvalidType, span, "there are no pointers to `label`; write `ptr`");
        }
        Type::pointer(address_space)
    }

    pub(super) fn eat_address_space(&mut self) -> Option<u32> {
        self.at(Kind::AddressSpace).then(|| self.inside(Self::address_space))
    }

    fn address_space(&mut self) -> u32 {
        self.bump();
        let span = self.peek().span;
        if self.at(Kind::String) {
            self.require_form(Form::SymbolicAddressSpace, span);
            let name = self.string().value;
            return self.environment.layout.named_address_space(&name).unwrap_or_else(|| {
                let message = format!("the data layout names no address space \"{name}\"");
                self.report(Code::InvalidType, span, message);
                0
            });
        }
        let number = self.integer(Code::InvalidType, "address space").unwrap_or(0);
        if number >= 1 << 24 {
            self.report(Code::InvalidType, span, "an address space is below 2^24");
        }
        number
    }

    /// Reads a type that stands inside another, where not every type may.
    fn element_type(&mut self, owner: &str, fits: impl Fn(Type) -> bool) -> Type {
        let Located { value: ty, span } = self.located_type();
        if fits(ty) || matches!(ty.kind(), TypeKind::Unknown | TypeKind::Missing(_)) {
            return ty;
        }
        self.report(Code::InvalidType, span, format!("{owner} cannot hold `{ty}`"));
        Type::UNKNOWN
    }

    fn array_type(&mut self) -> Type {
        let length = self.integer(Code::InvalidType, "array length");
        self.bump();
        let fits = |ty: Type| is_member_type(ty) && *ty.kind() != TypeKind::X86Amx;
        let span = self.peek().span;
        let element = self.element_type("an array", fits);
        if element.is_scalable() {
            self.require_form(Form::ScalableArray, span);
        }
        length.map_or(Type::UNKNOWN, |length| Type::array(length, element))
    }

    fn vector_type(&mut self) -> Type {
        let scalable = self.eat_word("vscale").and_then(|_| self.eat_word("x")).is_some();
        let span = self.peek().span;
        let length = self.integer(Code::InvalidType, "vector length");
        self.bump();
        let element = self.element_type("a vector", |ty| match ty.kind() {
            TypeKind::Target { name, .. } => name.as_str() == "llvm.test.vectorelement",
            _ => ty.is_integer() || ty.is_byte() || ty.is_float() || ty.is_pointer(),
        });
        match length {
            Some(0) => _ = self.report(Code::InvalidType, span, "a vector cannot be empty"),
            Some(length) => return Type::new(TypeKind::Vector { length, scalable, element }),
            None => {}
        }
        Type::UNKNOWN
    }

    fn struct_type(&mut self, name: Option<Name>) -> Type {
        let packed = self.text_of(self.peek()).starts_with('<');
        let fields =
            self.inside(|this| this.list(|this| this.element_type("a struct", is_member_type)));
        Type::new(TypeKind::Struct { name, packed, fields: fields.into_boxed_slice() })
    }

    fn function_type(&mut self) -> Type {
        let result = self.result_type().value;
        let mut parameters = Vec::new();
        while self.at_type() {
            parameters.push(self.parameter_type().value);
        }
        let variadic = self.ellipsis();
        Type::function(result, parameters, variadic)
    }

    /// Reads a `...` if there is one, which has to be the last thing in its list.
    pub(super) fn ellipsis(&mut self) -> bool {
        let Some(ellipsis) = self.eat(Kind::Ellipsis) else { return false };
        if !self.at_end() {
            self.report(Code::Syntax, ellipsis.span, "`...` has to come last");
        }
        true
    }

    pub(super) fn result_type(&mut self) -> Located<Type> {
        let span = self.peek().span;
        let fits =
            |ty: Type| ty != Type::LABEL && ty != Type::METADATA && ty.as_function().is_none();
        Located { value: self.element_type("a function's result", fits), span }
    }

    pub(super) fn parameter_type(&mut self) -> Located<Type> {
        let span = self.peek().span;
        let takes_labels = !Releases::since(21).enforce(self.environment.chosen);
        let fits = |ty: Type| {
            (ty != Type::LABEL || takes_labels) && ty != Type::VOID && ty.as_function().is_none()
        };
        Located { value: self.element_type("a parameter", fits), span }
    }

    fn target_type(&mut self) -> Type {
        self.bump();
        let Located { value: name, span } = self.atom();
        let (mut types, mut integers) = (Vec::new(), Vec::new());
        while !self.at_end() {
            if self.at(Kind::Integer) {
                integers.push(self.integer(Code::InvalidType, "type parameter").unwrap_or(0));
                continue;
            }
            let ty = self.located_type();
            if !integers.is_empty() {
                self.report(Code::InvalidType, ty.span, "type parameters come before integer ones");
            }
            types.push(ty.value);
        }
        let (expected, parameters) = match name.as_str() {
            "aarch64.svcount" => ((0, 0), "no parameters"),
            "riscv.vector.tuple" => ((1, 1), "one type and one integer"),
            "amdgcn.named.barrier" => ((0, 1), "one integer"),
            _ => ((types.len(), integers.len()), ""),
        };
        if expected != (types.len(), integers.len()) {
            self.report(Code::InvalidType, span, format!("`\"{name}\"` takes {parameters}"));
            return Type::UNKNOWN;
        }
        Type::new(TypeKind::Target { name, types: types.into(), integers: integers.into() })
    }

    pub(super) fn type_definition(&mut self) -> Type {
        let Located { value: name, span } = self.name();
        self.bump();
        if self.environment.is_recursive(name)
            && Releases::since(20).enforce(self.environment.chosen)
        {
            let message =
                format!("`%{name}` holds itself, so it has no size; hold a `ptr` instead");
            self.report(Code::InvalidType, span, message);
        }
        let ty = match self.peek().kind {
            Kind::StructType => self.struct_type(Some(name)),
            _ if self.eat_word("opaque").is_some() => Type::new(TypeKind::Opaque(name)),
            _ => self.element_type("a named type", |ty| ty != Type::VOID),
        };
        self.within_nesting_limit(ty, span)
    }
}

fn is_member_type(ty: Type) -> bool {
    !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN)
        && ty.as_function().is_none()
}
