//! Constants, each checked against the type that it is used with.

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};

use super::{Lowerer, Reference};
use crate::diagnostic::Code;
use crate::ir::{
    Constant, ConstantKind, Expression, Flags, FloatKind, InlineAsm, Located, Opcode, Type,
    TypeKind, gep_type, shuffle_type, signed,
};
use crate::source::{Edit, Name, Span, Symbol, unescape, unquote};
use crate::syntax::{Kind, Node};

/// The value of an `integer` token.
pub(super) fn integer_literal(text: &str) -> IBig {
    if let Ok(small) = text.parse::<i64>() {
        return small.into();
    }
    let Some((sign, digits)) = text.split_once("0x") else {
        return text.parse().unwrap_or_default();
    };
    let value = IBig::from(UBig::from_str_radix(digits, 16).unwrap_or_default());
    // LLVM takes the highest set bit of an `s0x` literal for its sign.
    match value.bit_len() {
        bits @ 1.. if sign == "s" => signed(&value, bits as u32),
        _ => value,
    }
}

impl Lowerer<'_> {
    pub(super) fn typed_constant(&mut self) -> Located<Constant> {
        let ty = self.ty();
        self.located_constant(ty)
    }

    pub(super) fn located_constant(&mut self, ty: Type) -> Located<Constant> {
        let span = self.peek().span;
        Located { value: self.constant(ty), span }
    }

    pub(super) fn constant(&mut self, ty: Type) -> Constant {
        let node = self.peek();
        let kind = match node.kind {
            Kind::Integer => self.integer_constant(ty),
            Kind::Float => self.float_constant(ty),
            Kind::Literal => self.literal(ty),
            Kind::GlobalName => self.global_constant(ty),
            Kind::ByteString => self.byte_string(ty),
            Kind::Aggregate => self.inside(|this| this.aggregate(node, ty)),
            Kind::ConstantExpression => {
                let expression = self.constant_expression();
                self.expect_type(node.span, expression.ty, ty).then_some(expression.kind)
            }
            Kind::SpecialConstant => self.inside(|this| this.special_constant(node.span, ty)),
            Kind::InlineAsm => {
                self.bump();
                let message = "inline assembly can only be the callee of a call";
                self.invalid(node.span, message)
            }
            _ => {
                let message =
                    format!("a constant cannot use the local value `{}`", self.bump_text());
                self.invalid(node.span, message)
            }
        };
        Constant::new(ty, kind.unwrap_or(ConstantKind::Unknown))
    }

    fn invalid(&mut self, span: Span, message: impl Into<String>) -> Option<ConstantKind> {
        self.report(Code::InvalidConstant, span, message);
        None
    }

    /// Reports that the literal at `span`, which is `what`, cannot be of type `ty`.
    fn misfit(&mut self, span: Span, what: &str, ty: Type) -> Option<ConstantKind> {
        if matches!(ty.kind(), TypeKind::Unknown | TypeKind::Missing(_)) {
            return None;
        }
        let written = &self.text[span.range()];
        let shown = if written.len() <= 24 { format!("`{written}`") } else { "this".to_owned() };
        let finding = self.report(
            Code::TypeMismatch,
            span,
            format!("{shown} is {what}, but `{ty}` is expected"),
        );
        let repaired = match (written, ty.kind()) {
            (_, TypeKind::Float(_)) if written.parse::<i64>().is_ok() => format!("{written}.0"),
            ("0", TypeKind::Pointer { .. }) => "null".to_owned(),
            ("null" | "false", TypeKind::Integer(_)) => "0".to_owned(),
            ("0" | "null", _) if ty.is_sized() => "zeroinitializer".to_owned(),
            _ => return None,
        };
        finding.fix(format!("Change to `{repaired}`"), vec![Edit::replace(span, repaired)]);
        None
    }

    fn expect_type(&mut self, span: Span, found: Type, expected: Type) -> bool {
        let differs = found.differs_from(expected);
        if differs {
            self.misfit(span, &format!("`{found}`"), expected);
        }
        !differs
    }

    fn integer_constant(&mut self, ty: Type) -> Option<ConstantKind> {
        let node = self.bump();
        match ty.is_integer() {
            true => Some(Constant::integer(ty, integer_literal(self.text_of(node))).kind),
            false => self.misfit(node.span, "an integer", ty),
        }
    }

    fn float_constant(&mut self, ty: Type) -> Option<ConstantKind> {
        let node = self.bump();
        let text = self.text_of(node);
        let TypeKind::Float(kind) = *ty.kind() else {
            return self.misfit(node.span, "a floating-point number", ty);
        };
        match check_float(text, kind) {
            Ok(()) => Some(ConstantKind::Float(text.into())),
            Err(message) => {
                let finding = self.report(Code::InvalidConstant, node.span, message);
                if let (FloatKind::Float, Ok(nearest)) = (kind, text.parse::<f32>()) {
                    let exact = format!("0x{:016X}", f64::from(nearest).to_bits());
                    finding
                        .fix(format!("Round to `{exact}`"), vec![Edit::replace(node.span, exact)]);
                }
                None
            }
        }
    }

    fn literal(&mut self, ty: Type) -> Option<ConstantKind> {
        let node = self.bump();
        let has_values = ty != Type::LABEL && ty != Type::VOID && ty.as_function().is_none();
        match self.text_of(node) {
            word @ ("true" | "false") if ty == Type::I1 => {
                Some(ConstantKind::Integer(u8::from(word == "true").into()))
            }
            "true" | "false" => self.misfit(node.span, "an `i1`", ty),
            "null" | "zeroinitializer" if ty.is_pointer() => Some(ConstantKind::Null),
            "null" => self.misfit(node.span, "a pointer", ty),
            "none" | "zeroinitializer" if ty == Type::TOKEN => Some(ConstantKind::None),
            "none" => self.misfit(node.span, "a token", ty),
            word if !has_values => {
                self.invalid(node.span, format!("there is no `{word}` of type `{ty}`"))
            }
            "undef" => Some(ConstantKind::Undef),
            "poison" => Some(ConstantKind::Poison),
            _ if ty.is_integer() => Some(ConstantKind::Integer(IBig::ZERO)),
            _ => Some(ConstantKind::Zero),
        }
    }

    /// Reads an `@name` that is used with the pointer type `ty`.
    fn global_name(&mut self, ty: Type) -> Name {
        let name = self.name();
        self.references.push(Reference { symbol: Symbol::Global(name.value), span: name.span, ty });
        name.value
    }

    fn global_constant(&mut self, ty: Type) -> Option<ConstantKind> {
        let span = self.peek().span;
        if ty.is_pointer() {
            return Some(ConstantKind::Global(self.global_name(ty)));
        }
        self.global_name(Type::UNKNOWN);
        self.misfit(span, "an address", ty)
    }

    fn byte_string(&mut self, ty: Type) -> Option<ConstantKind> {
        let node = self.bump();
        let bytes = unescape(unquote(self.text_of(node)));
        let fits = matches!(*ty.kind(), TypeKind::Array { length, element: Type::I8 } if length == bytes.len() as u64);
        if fits {
            return Some(ConstantKind::Bytes(bytes.into()));
        }
        self.misfit(node.span, &format!("`[{} x i8]`", bytes.len()), ty)
    }

    fn aggregate(&mut self, node: Node, ty: Type) -> Option<ConstantKind> {
        let members = self.list(|this| (this.peek().span, this.typed_constant().value));
        let text = self.text_of(node);
        let is_packed =
            text.strip_prefix('<').is_some_and(|rest| rest.trim_start().starts_with('{'));
        let (what, length) = match (text.as_bytes()[0], ty.kind()) {
            (b'[', TypeKind::Array { length, .. }) => ("an array", Some(*length)),
            (b'[', _) => ("an array", None),
            (b'{', TypeKind::Struct { packed: false, fields, .. }) => {
                ("a struct", Some(fields.len() as u64))
            }
            (b'{', TypeKind::Opaque(_)) if members.is_empty() => ("a struct", Some(0)),
            (b'{', _) => ("a struct", None),
            (_, TypeKind::Struct { packed: true, fields, .. }) if is_packed => {
                ("a packed struct", Some(fields.len() as u64))
            }
            _ if is_packed => ("a packed struct", None),
            (_, TypeKind::Vector { length, scalable: false, .. }) => {
                ("a vector", Some(u64::from(*length)))
            }
            _ => ("a fixed-length vector", None),
        };
        let Some(length) = length else { return self.misfit(node.span, what, ty) };
        if length != members.len() as u64 {
            let message = format!("`{ty}` has {length} members, but this lists {}", members.len());
            self.report(Code::TypeMismatch, node.span, message);
            return None;
        }
        for (index, (type_span, member)) in members.iter().enumerate() {
            let expected = ty.member(index as u64).unwrap_or(ty.scalar());
            if member.ty.differs_from(expected) && member.kind != ConstantKind::Unknown {
                let message =
                    format!("member {index} of `{ty}` is `{expected}`, not `{}`", member.ty);
                self.report(Code::TypeMismatch, *type_span, message).fix(
                    format!("Change to `{expected}`"),
                    vec![Edit::replace(*type_span, expected.to_string())],
                );
                return None;
            }
        }
        Some(ConstantKind::Aggregate(members.into_iter().map(|(_, member)| member).collect()))
    }

    /// Reads an expression, whose type follows from its operands.
    pub(super) fn constant_expression(&mut self) -> Constant {
        self.inside(|this| {
            let node = this.bump();
            let opcode = this.text_of(node).parse().unwrap_or(Opcode::Broken);
            if let Some(version) = removal_of_expression(opcode) {
                this.skip_removed_operands();
                let message = format!(
                    "LLVM {version} removed `{opcode}` constant expressions; compute the value with an instruction"
                );
                this.report(Code::RemovedSyntax, node.span, message);
                return Constant::new(Type::UNKNOWN, ConstantKind::Unknown);
            }
            this.expression(opcode, node.span)
        })
    }

    fn skip_removed_operands(&mut self) {
        while !self.at_end() {
            if !self.at_type() {
                self.bump();
            } else if let (ty, false) = (self.ty(), self.at_end()) {
                self.constant(ty);
            }
        }
    }

    fn expression(&mut self, opcode: Opcode, opcode_span: Span) -> Constant {
        let allowed = if opcode.is_cast() { Flags::empty() } else { opcode.flags() };
        let flags = self.flags(opcode, allowed);
        let in_range = self.eat_word("inrange").map(|_| {
            let start = integer_literal(self.bump_text());
            (start, integer_literal(self.bump_text()))
        });
        let element = (opcode == Opcode::GetElementPtr).then(|| self.ty());
        let mut operands = Vec::new();
        loop {
            if let Some(span) = self.eat_word("inrange") {
                let message = "LLVM 19 moved `inrange` before the operands, as `inrange(start, end)` in bytes";
                self.report(Code::RemovedSyntax, span, message);
            }
            if !self.at_type() {
                break;
            }
            operands.push(self.typed_constant().value);
        }
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
        let ty = match (opcode, &*types) {
            _ if self.eat_word("to").is_some() => Some(self.ty()),
            _ if !self.at_end() => None,
            (Opcode::GetElementPtr, _) => Some(gep_type(types.iter().copied())),
            (Opcode::Add | Opcode::Sub | Opcode::Xor, [ty, _]) => Some(*ty),
            (Opcode::ExtractElement, [vector, _]) => Some(vector.scalar()),
            (Opcode::InsertElement, [vector, _, _]) => Some(*vector),
            (Opcode::ShuffleVector, [vector, _, mask]) => Some(shuffle_type(*vector, *mask)),
            _ => None,
        };
        let Some(ty) = ty else {
            self.invalid(
                opcode_span,
                format!("there is no `{opcode}` constant expression with these operands"),
            );
            return Constant::new(Type::UNKNOWN, ConstantKind::Unknown);
        };
        let expression = Expression { opcode, flags, element, in_range, operands: operands.into() };
        Constant::new(ty, ConstantKind::Expression(Box::new(expression)))
    }

    fn special_constant(&mut self, span: Span, ty: Type) -> Option<ConstantKind> {
        let word = self.bump_text();
        let kind = match word {
            "blockaddress" => self.block_address(ty),
            "dso_local_equivalent" => ConstantKind::DsoLocalEquivalent(self.global_name(ty)),
            "no_cfi" => ConstantKind::NoCfi(self.global_name(ty)),
            _ => {
                let mut operands = self.list(|this| this.typed_constant().value);
                match (word, operands.len()) {
                    ("ptrauth", 2..=5) => ConstantKind::PtrAuth(operands.into_boxed_slice()),
                    ("splat", 1) if !ty.is_vector() => return self.misfit(span, "a vector", ty),
                    ("splat", 1) => {
                        let element = operands.remove(0);
                        let fits = self.expect_type(span, ty.with_scalar(element.ty), ty);
                        return fits.then(|| ConstantKind::Splat(Box::new(element)));
                    }
                    _ => {
                        return self
                            .invalid(span, format!("`{word}` has the wrong number of operands"));
                    }
                }
            }
        };
        if ty.is_pointer() { Some(kind) } else { self.misfit(span, "an address", ty) }
    }

    /// Reads `@function, %block`.
    pub(super) fn block_address(&mut self, ty: Type) -> ConstantKind {
        let function = self.global_name(if ty.is_pointer() { ty } else { Type::UNKNOWN });
        self.block_owners.push(function);
        ConstantKind::BlockAddress { function, block: self.name().value }
    }

    pub(super) fn inline_asm(&mut self, ty: Type) -> Constant {
        self.inside(|this| {
            const WORDS: [&str; 4] = ["sideeffect", "alignstack", "inteldialect", "unwind"];
            this.bump();
            let [side_effect, align_stack, intel_dialect, unwind] =
                WORDS.map(|word| this.eat_word(word).is_some());
            while let Some(word) = this.eat(Kind::Word) {
                let text = this.text_of(word);
                let message = format!("`asm` takes `{}`, in that order", WORDS.join("`, `"));
                this.report(Code::Syntax, word.span, message).suggest(text, WORDS);
            }
            let (text, constraints) = (this.string().value, this.string().value);
            let asm =
                InlineAsm { side_effect, align_stack, intel_dialect, unwind, text, constraints };
            Constant::new(ty, ConstantKind::InlineAsm(Box::new(asm)))
        })
    }
}

/// The first LLVM release without this kind of constant expression.
fn removal_of_expression(opcode: Opcode) -> Option<u32> {
    use Opcode::*;
    match opcode {
        ExtractValue | InsertValue | UDiv | SDiv | URem | SRem => Some(15),
        FAdd | FSub | FMul | FDiv | FRem => Some(15),
        FNeg => Some(16),
        Select => Some(17),
        And | Or | LShr | AShr | ZExt | SExt => Some(18),
        FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp => Some(18),
        ICmp | FCmp | Shl => Some(19),
        Mul => Some(21),
        _ => None,
    }
}

/// LLVM never rounds a literal: a plain one is a `double` that the type must hold exactly.
fn check_float(text: &str, kind: FloatKind) -> Result<(), String> {
    let name: &str = kind.into();
    let (prefix, exponent_bits, fraction_bits) = match kind {
        FloatKind::Half => ("0xH", 5, 10),
        FloatKind::Bfloat => ("0xR", 8, 7),
        FloatKind::Float => ("", 8, 23),
        FloatKind::Double => ("", 11, 52),
        FloatKind::X86Fp80 => ("0xK", 0, 0),
        FloatKind::Fp128 => ("0xL", 0, 0),
        FloatKind::PpcFp128 => ("0xM", 0, 0),
    };
    let written_prefix = text.get(..3).filter(|start| start.ends_with(['H', 'R', 'K', 'L', 'M']));
    match written_prefix {
        Some(written) if written == prefix => return Ok(()),
        Some(written) => return Err(format!("a `{written}` literal is not a `{name}`")),
        None if exponent_bits == 0 => {
            return Err(format!("a `{name}` literal is written as its bits, after `{prefix}`"));
        }
        None => {}
    }
    let value = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => text.parse().ok(),
    };
    match value {
        Some(value) if is_exact(value, exponent_bits, fraction_bits) => Ok(()),
        Some(_) => Err(format!("a `{name}` cannot hold `{text}` exactly, and LLVM does not round")),
        None => Err(format!("`{text}` has more than 64 bits")),
    }
}

fn is_exact(value: f64, exponent_bits: u32, fraction_bits: u32) -> bool {
    let fraction = value.to_bits() & ((1 << 52) - 1);
    let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
    let largest_exponent = (1 << (exponent_bits - 1)) - 1;
    let spare_bits = (fraction | 1 << 52).trailing_zeros() as i32;
    let lost_to_underflow = (1 - largest_exponent - exponent).max(0);
    fraction_bits == 52
        || value == 0.0
        || (exponent <= largest_exponent || !value.is_finite())
            && spare_bits >= 52 - fraction_bits as i32 + lost_to_underflow
}
