//! Constants, each checked against the type that it is used with.

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};

use super::{List, Lowerer, Reference};
use crate::diagnostic::Code;
use crate::ir::{
    Constant, ConstantKind, Expression, ExpressionDetail, Flags, FloatKind, FloatLiteral,
    FloatLiteralError, Form, InlineAsm, Located, Opcode, Type, TypeKind, gep_type, shuffle_type,
    signed, wrapped,
};
use crate::source::{Edit, Name, Releases, Span, Symbol, unescape, unquote};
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
        let (TypeKind::Integer(bits) | TypeKind::Byte(bits)) = *ty.kind() else {
            return self.misfit(node.span, "an integer", ty);
        };
        Some(ConstantKind::Integer(wrapped(integer_literal(self.text_of(node)), bits)))
    }

    fn float_constant(&mut self, ty: Type) -> Option<ConstantKind> {
        let node = self.bump();
        let text = self.text_of(node);
        let TypeKind::Float(kind) = *ty.kind() else {
            return self.misfit(node.span, "a floating-point number", ty);
        };
        let FloatLiteral { bits, form } = match FloatLiteral::parse(text, kind) {
            Ok(literal) => literal,
            Err(error) => return self.invalid(node.span, describe_float_error(error, kind)),
        };
        if let Some(finding) = form.and_then(|form| self.require_form(form, node.span)) {
            let portable = FloatLiteral::portable(bits, kind);
            finding
                .fix(format!("Change to `{portable}`"), vec![Edit::replace(node.span, portable)]);
        }
        Some(ConstantKind::Float(bits))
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
            _ if ty.is_integer() || ty.is_byte() => Some(ConstantKind::Integer(IBig::ZERO)),
            _ if ty.is_float() => Some(ConstantKind::Float(0)),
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
        if let TypeKind::Array { length, element } = *ty.kind()
            && matches!(element.kind(), TypeKind::Integer(8) | TypeKind::Byte(8))
            && length == bytes.len() as u64
        {
            return Some(ConstantKind::Bytes(bytes.into()));
        }
        self.misfit(node.span, &format!("`[{} x i8]`", bytes.len()), ty)
    }

    fn aggregate(&mut self, node: Node, ty: Type) -> Option<ConstantKind> {
        let mut type_spans = List::new();
        let members = self.list(|this| {
            type_spans.push(this.peek().span);
            this.typed_constant().value
        });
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
        for (index, (type_span, member)) in type_spans.iter().zip(&members).enumerate() {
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
        Some(ConstantKind::Aggregate(members.into_boxed_slice()))
    }

    /// Reads an expression, whose type follows from its operands.
    pub(super) fn constant_expression(&mut self) -> Constant {
        self.inside(|this| {
            let node = this.bump();
            let opcode = this.text_of(node).parse().unwrap_or(Opcode::Broken);
            let what = format_args!("the constant expression `{opcode}`");
            let readers = opcode.expression_releases().unwrap_or(Releases::ALL);
            if let Some(finding) = this.require(readers, node.span, what)
                && finding.code == Code::RemovedSyntax
            {
                finding.message += "; compute the value with an instruction";
            }
            this.expression(opcode, node.span)
        })
    }

    fn expression(&mut self, opcode: Opcode, opcode_span: Span) -> Constant {
        let mut detail = self.expression_predicate(opcode);
        let flags = self.flags(opcode, expression_flags(opcode));
        let in_range = self.eat_word("inrange").map(|span| {
            self.require_form(Form::InRangeBytes, span);
            let start = integer_literal(self.bump_text());
            (start, integer_literal(self.bump_text()))
        });
        let element = (opcode == Opcode::GetElementPtr).then(|| self.ty());
        let operands = self.expression_operands();
        if matches!(opcode, Opcode::ExtractValue | Opcode::InsertValue) {
            detail = ExpressionDetail::Indices(self.indices());
        }
        let ty = match self.eat_word("to") {
            Some(_) => Some(self.ty()),
            None if self.at_end() => expression_type(opcode, &operands, &detail),
            None => None,
        };
        let Some(ty) = ty else {
            self.invalid(
                opcode_span,
                format!("there is no `{opcode}` constant expression with these operands"),
            );
            return Constant::new(Type::UNKNOWN, ConstantKind::Unknown);
        };
        let expression = Expression { opcode, flags, element, in_range, operands, detail };
        Constant::new(ty, ConstantKind::Expression(Box::new(expression)))
    }

    fn expression_predicate(&mut self, opcode: Opcode) -> ExpressionDetail {
        let detail = match opcode {
            Opcode::ICmp => self.eat_keyword().map(|word| ExpressionDetail::ICmp(word.value)),
            Opcode::FCmp => self.eat_keyword().map(|word| ExpressionDetail::FCmp(word.value)),
            _ => None,
        };
        detail.unwrap_or(ExpressionDetail::None)
    }

    fn expression_operands(&mut self) -> Box<[Constant]> {
        let mut operands = Vec::new();
        loop {
            if let Some(span) = self.eat_word("inrange")
                && let Some(finding) = self.require_form(Form::InRangeIndex, span)
            {
                finding.message +=
                    "; it now stands before the operands, as `inrange(start, end)` in bytes";
            }
            if !self.at_type() {
                return operands.into();
            }
            operands.push(self.typed_constant().value);
        }
    }

    fn special_constant(&mut self, span: Span, ty: Type) -> Option<ConstantKind> {
        let word = self.bump_text();
        let kind = match word {
            "blockaddress" => self.block_address(ty),
            "dso_local_equivalent" => ConstantKind::DsoLocalEquivalent(self.global_name(ty)),
            "no_cfi" => ConstantKind::NoCfi(self.global_name(ty)),
            _ => {
                let mut operands = self.list(|this| this.typed_constant().value);
                self.require_form(if word == "splat" { Form::Splat } else { Form::PtrAuth }, span);
                if operands.len() == 5 {
                    self.require_form(Form::DeactivationSymbol, span);
                }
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

/// An expression takes fewer flags than the instruction does.
fn expression_flags(opcode: Opcode) -> Flags {
    if opcode.is_cast() || matches!(opcode, Opcode::Or | Opcode::ICmp) {
        return Flags::empty();
    }
    opcode.flags() - Flags::FAST
}

/// The type of an expression that is not a cast, if it has the right number of operands.
fn expression_type(
    opcode: Opcode,
    operands: &[Constant],
    detail: &ExpressionDetail,
) -> Option<Type> {
    use Opcode::*;
    let types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
    Some(match (opcode, &*types, detail) {
        (GetElementPtr, ..) => gep_type(types.iter().copied()),
        (_, [ty, _], _) if opcode.is_binary() => *ty,
        (_, [ty, _], ExpressionDetail::ICmp(_) | ExpressionDetail::FCmp(_)) => {
            ty.with_scalar(Type::I1)
        }
        (FNeg, [ty], _) | (Select, [_, ty, _], _) => *ty,
        (InsertElement, [ty, _, _], _) | (InsertValue, [ty, _], _) => *ty,
        (ExtractElement, [vector, _], _) => vector.scalar(),
        (ShuffleVector, [vector, _, mask], _) => shuffle_type(*vector, *mask),
        (ExtractValue, [aggregate], ExpressionDetail::Indices(indices)) => {
            let member =
                indices.iter().try_fold(*aggregate, |ty, index| ty.member((*index).into()));
            member.unwrap_or(Type::UNKNOWN)
        }
        _ => return None,
    })
}

fn describe_float_error(error: FloatLiteralError, kind: FloatKind) -> String {
    let name: &str = kind.into();
    match error {
        FloatLiteralError::Width(bits) => {
            format!("this literal has {bits} bits, but a `{name}` has {}", kind.bits())
        }
        FloatLiteralError::Inexact => {
            format!("these are the bits of a `double` that a `{name}` cannot hold exactly")
        }
        FloatLiteralError::Overflow => format!("this number is too large for a `{name}`"),
        FloatLiteralError::Underflow => format!("this number is too close to zero for a `{name}`"),
        FloatLiteralError::TooLong => "this literal has too many digits".to_owned(),
    }
}
