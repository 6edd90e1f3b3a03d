//! One instruction: its operands, and the type of its result.

use std::str::FromStr;
use std::sync::Arc;

use strum::IntoEnumIterator;

use super::{List, Lowerer};
use crate::diagnostic::Code;
use crate::ir::{
    Access, Attributes, BlockId, Bundle, Call, Detail, Flags, Form, Instruction, Intrinsic, Label,
    Located, Opcode, Operand, Type, Value, gep_type, shuffle_type,
};
use crate::source::Span;
use crate::syntax::Kind;

/// An instruction while its lists are growing.
struct Draft {
    instruction: Instruction,
    operands: List<Operand>,
    labels: List<Label>,
}

impl Draft {
    fn operand_type(&self, index: usize) -> Type {
        self.operands.get(index).map_or(Type::UNKNOWN, |operand| operand.ty)
    }
}

impl Lowerer<'_> {
    pub(super) fn instruction(&mut self, block: BlockId) -> Instruction {
        self.eat(Kind::LocalName);
        let tail = self.eat(Kind::Word).and_then(|word| Flags::from_word(self.text_of(word)));
        let node = self.bump();
        let opcode = self.text_of(node).parse().unwrap_or(Opcode::Broken);
        let mut draft = Draft {
            instruction: Instruction::new(opcode, block),
            operands: List::new(),
            labels: List::new(),
        };
        self.require_word(opcode.releases(), node.span);
        draft.instruction.opcode_span = node.span;
        draft.instruction.flags = tail.unwrap_or_default();
        draft.instruction.ty = match opcode {
            _ if opcode.is_call() => self.call(&mut draft),
            Opcode::Alloca => self.alloca(&mut draft),
            Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => {
                self.access(&mut draft)
            }
            Opcode::LandingPad => self.landing_pad(&mut draft),
            Opcode::CatchPad | Opcode::CleanupPad => self.funclet_pad(&mut draft),
            _ if opcode.is_terminator() && opcode != Opcode::Resume => self.terminator(&mut draft),
            _ => self.computation(&mut draft),
        };
        let Draft { mut instruction, operands, labels } = draft;
        (instruction.operands, instruction.labels) = (operands[..].into(), labels[..].into());
        instruction.attachments = self.attachments().into_boxed_slice();
        instruction
    }

    fn eat_flags(&mut self, opcode: Opcode, allowed: Flags) -> Flags {
        let mut flags = Flags::empty();
        while let Some(flag) =
            self.peek_word().and_then(Flags::from_word).filter(|flag| allowed.contains(*flag))
        {
            let word = self.bump();
            self.require(
                opcode.flag_releases(flag),
                word.span,
                format_args!("`{opcode} {}`", self.text_of(word)),
            );
            let may_repeat = Flags::FAST.contains(flag) || opcode == Opcode::GetElementPtr;
            if flags.contains(flag) && !may_repeat {
                self.report(
                    Code::Syntax,
                    word.span,
                    format!("`{}` is written twice", self.text_of(word)),
                );
            } else if must_precede(opcode, flag, flags) {
                let message = format!("`{}` has to come first", self.text_of(word));
                self.report(Code::Syntax, word.span, message);
            }
            flags |= flag;
        }
        flags
    }

    /// Reads all words up to a type, as flags.
    pub(super) fn flags(&mut self, opcode: Opcode, allowed: Flags) -> Flags {
        let mut flags = self.eat_flags(opcode, allowed);
        while let Some(word) = self.peek_word().filter(|word| !self.at_type() && *word != "inrange")
        {
            let span = self.bump().span;
            let candidates = Flags::WORDS.into_iter().filter(|(_, flag)| allowed.contains(*flag));
            self.report(Code::Syntax, span, format!("`{word}` is not a flag of `{opcode}`"))
                .suggest(word, candidates.map(|(word, _)| word));
            flags |= self.eat_flags(opcode, allowed);
        }
        flags
    }

    /// Reads the flags, and the word of the table `T` that must follow them.
    fn flags_and_word<T>(&mut self, draft: &mut Draft, what: &str) -> Option<T>
    where
        T: FromStr + IntoEnumIterator + Into<&'static str>,
    {
        let opcode = draft.instruction.opcode;
        draft.instruction.flags |= self.eat_flags(opcode, opcode.flags());
        let found = self.eat_keyword::<T>().map(|word| word.value);
        if found.is_some() {
            self.flags(opcode, Flags::empty());
        } else if let Some(word) = self.peek_word()
            && !self.at_type()
        {
            let span = self.peek().span;
            let words: Vec<&str> = T::iter().map(Into::into).collect();
            let message =
                format!("`{word}` is not {what} of `{opcode}`, which has {}", words.join(", "));
            self.report(Code::Syntax, span, message).suggest(word, words);
            while self.at(Kind::Word) && !self.at_type() {
                self.bump();
            }
        } else {
            self.report(
                Code::Syntax,
                draft.instruction.opcode_span,
                format!("`{opcode}` needs {what}"),
            );
        }
        found
    }

    fn own_flags(&mut self, draft: &mut Draft) {
        let opcode = draft.instruction.opcode;
        draft.instruction.flags |= self.flags(opcode, opcode.flags());
    }

    /// Reads the type that stands alone.
    fn own_type(&mut self, draft: &mut Draft) -> Type {
        draft.instruction.type_span = self.peek().span;
        self.ty()
    }

    fn typed_operands(&mut self, draft: &mut Draft) {
        while self.at_type() {
            draft.operands.push(self.typed_operand());
        }
    }

    fn computation(&mut self, draft: &mut Draft) -> Type {
        let opcode = draft.instruction.opcode;
        let compared = match opcode {
            Opcode::ICmp => Some(self.flags_and_word(draft, "a predicate").map(Detail::ICmp)),
            Opcode::FCmp => Some(self.flags_and_word(draft, "a predicate").map(Detail::FCmp)),
            _ => None,
        };
        self.own_flags(draft);
        if compared.is_some() || opcode.is_binary() {
            let ty = self.located_type();
            draft.operands.extend([self.operand(ty), self.operand(ty)]);
            let Some(detail) = compared else { return ty.value };
            match detail {
                Some(detail) => draft.instruction.detail = detail,
                None => draft.instruction.opcode = Opcode::Broken,
            }
            return ty.value.with_scalar(Type::I1);
        }
        match opcode {
            Opcode::Phi => return self.phi(draft),
            Opcode::GetElementPtr => {
                draft.instruction.detail = Detail::GetElementPtr { element: self.own_type(draft) };
            }
            _ if opcode.is_cast() || opcode == Opcode::VaArg => {
                draft.operands.push(self.typed_operand());
                self.eat_word("to");
                return self.own_type(draft);
            }
            _ => {}
        }
        self.typed_operands(draft);
        let first = draft.operand_type(0);
        match opcode {
            Opcode::Resume => Type::VOID,
            Opcode::Select => draft.operand_type(1),
            Opcode::GetElementPtr => gep_type(draft.operands.iter().map(|operand| operand.ty)),
            Opcode::ExtractElement if first.is_vector() => first.scalar(),
            Opcode::ExtractElement => Type::UNKNOWN,
            Opcode::ShuffleVector => shuffle_type(first, draft.operand_type(2)),
            Opcode::ExtractValue | Opcode::InsertValue => {
                let indices = self.indices();
                let member = indices.iter().try_fold(first, |ty, index| ty.member((*index).into()));
                draft.instruction.detail = Detail::Indices(indices);
                if opcode == Opcode::InsertValue { first } else { member.unwrap_or(Type::UNKNOWN) }
            }
            _ => first,
        }
    }

    fn phi(&mut self, draft: &mut Draft) -> Type {
        let ty = Located { span: self.peek().span, value: self.own_type(draft) };
        while !self.at_end() && !self.at(Kind::MetadataName) {
            draft.operands.push(self.operand(ty));
            draft.labels.push(self.label());
        }
        ty.value
    }

    /// Of several alignments, the last counts.
    fn eat_alignment(&mut self) -> Option<u64> {
        let mut bytes = None;
        while self.eat_word("align").is_some() {
            bytes = self.alignment();
        }
        bytes
    }

    fn alloca(&mut self, draft: &mut Draft) -> Type {
        self.own_flags(draft);
        let allocated = self.own_type(draft);
        self.typed_operands(draft);
        draft.instruction.detail = Detail::Alloca { allocated, align: self.eat_alignment() };
        Type::pointer(self.eat_address_space().unwrap_or(0))
    }

    fn access(&mut self, draft: &mut Draft) -> Type {
        let opcode = draft.instruction.opcode;
        let mut access = Access::default();
        if opcode == Opcode::AtomicRmw {
            access.operation = self.flags_and_word(draft, "an operation");
            if let Some(operation) = access.operation {
                let span = draft.instruction.opcode_span;
                self.require(operation.releases(), span, format_args!("`atomicrmw {operation}`"));
            }
        }
        self.own_flags(draft);
        let loaded = (opcode == Opcode::Load).then(|| self.own_type(draft));
        self.typed_operands(draft);
        if self.at(Kind::SyncScope) {
            access.scope = Some(self.inside(|this| {
                this.bump();
                this.atom().value
            }));
        }
        let ordering_span = self.peek().span;
        let mut ordering =
            || self.eat(Kind::Ordering).and_then(|word| self.text_of(word).parse().ok());
        (access.ordering, access.failure) = (ordering(), ordering());
        if matches!(opcode, Opcode::Load | Opcode::Store) {
            match (draft.instruction.flags.contains(Flags::ATOMIC), access.ordering) {
                (true, None) => {
                    let message = format!(
                        "an atomic `{opcode}` needs an ordering, such as `seq_cst`, after its address"
                    );
                    self.report(Code::Syntax, draft.instruction.opcode_span, message);
                }
                (false, Some(_)) => {
                    self.report(
                        Code::Syntax,
                        ordering_span,
                        format!("only `{opcode} atomic` has an ordering"),
                    );
                }
                _ => {}
            }
        }
        access.align_log2 = self.eat_alignment().map(|bytes| bytes.ilog2() as u8);
        draft.instruction.detail = Detail::Access(access);
        match opcode {
            Opcode::CmpXchg => Type::tuple([draft.operand_type(1), Type::I1]),
            Opcode::AtomicRmw => draft.operand_type(1),
            _ => loaded.unwrap_or(Type::VOID),
        }
    }

    fn landing_pad(&mut self, draft: &mut Draft) -> Type {
        let ty = self.own_type(draft);
        let cleanup = self.eat_word("cleanup").is_some();
        let mut filters = Vec::new();
        while self.at(Kind::Word) {
            filters.push(self.bump_text() == "filter");
            draft.operands.push(self.typed_operand());
        }
        draft.instruction.detail = Detail::LandingPad { cleanup, filters: filters.into() };
        ty
    }

    fn funclet_pad(&mut self, draft: &mut Draft) -> Type {
        self.bump();
        draft.operands.push(self.implied_operand(Type::TOKEN));
        self.plain_arguments(draft);
        Type::TOKEN
    }

    /// Reads the operands of a bundle or pad, which can have no attributes.
    fn plain_arguments(&mut self, draft: &mut Draft) {
        while self.at_type() {
            let (operand, attributes) = self.argument();
            if let Some(attribute) = attributes.first() {
                self.report(
                    Code::InvalidAttribute,
                    attribute.span,
                    "only a call's own arguments can have attributes",
                );
            }
            draft.operands.push(operand);
        }
    }

    /// Every terminator but `resume` and the calls is a mix of words, values and labels.
    fn terminator(&mut self, draft: &mut Draft) -> Type {
        let mut unwinds_to_caller = false;
        while !self.at_end() && !self.at(Kind::MetadataName) {
            let is_label =
                self.peek_word() == Some("label") && draft.instruction.opcode != Opcode::Ret;
            if is_label && self.nodes.get(1).is_some_and(|next| next.kind == Kind::LocalName)
                || self.at(Kind::LocalName)
            {
                draft.labels.push(self.label());
            } else if let Some(span) = self.eat_word("void") {
                draft.instruction.type_span = span;
            } else if self.at_type() {
                draft.operands.push(self.typed_operand());
            } else {
                match self.bump_text() {
                    "within" | "from" => draft.operands.push(self.implied_operand(Type::TOKEN)),
                    word => unwinds_to_caller |= word == "caller",
                }
            }
        }
        if draft.instruction.opcode != Opcode::CatchSwitch {
            return Type::VOID;
        }
        draft.instruction.detail = Detail::CatchSwitch { unwinds_to_caller };
        Type::TOKEN
    }

    fn argument(&mut self) -> (Operand, Attributes) {
        let ty = self.located_type();
        if ty.value != Type::METADATA {
            let attributes = self.attributes(&[]);
            return (self.operand(ty), attributes);
        }
        let (span, metadata) = (self.metadata_span(), self.metadata());
        let pool = &mut self.scope().body.metadata;
        pool.push(metadata);
        let value = Value::Metadata(pool.len() as u32 - 1);
        (Operand { value, ty: ty.value, span, type_span: ty.span }, Box::default())
    }

    fn call(&mut self, draft: &mut Draft) -> Type {
        let opcode = draft.instruction.opcode;
        draft.instruction.flags |= self.eat_flags(opcode, opcode.flags());
        let convention = self.calling_convention();
        let result_attributes = self.attributes(&[]);
        let address_space =
            self.eat_address_space().unwrap_or(self.environment.layout.program_address_space);
        while !self.at_type() && !self.at_end() {
            let node = self.bump();
            self.misplaced(node);
        }
        let written = self.own_type(draft);
        draft.operands.push(self.callee(Type::pointer(address_space)));

        let arguments_span = self.peek().span;
        let mut argument_attributes = List::new();
        let forwards_varargs = self.inside(|this| {
            while this.at_type() {
                let (operand, attributes) = this.argument();
                draft.operands.push(operand);
                argument_attributes.push(attributes);
            }
            this.ellipsis()
        });
        let ty = match written.as_function() {
            Some(_) => written,
            None => Type::function(
                written,
                draft.operands[1..].iter().map(|operand| operand.ty).collect::<Vec<_>>(),
                false,
            ),
        };
        let attributes = self.attributes(&["to"]);
        let bundles = self.bundles(draft);
        while self.at(Kind::Word) {
            match self.peek_word() {
                Some("label") => draft.labels.push(self.label()),
                _ => _ = self.bump(),
            }
        }
        let callee = self.scope().body.constant(draft.operands[0].value);
        let intrinsic = callee
            .and_then(|callee| Intrinsic::of_type(callee.as_global()?.as_str(), ty.as_function()?));
        draft.instruction.detail = Detail::Call(Arc::new(Call {
            ty,
            intrinsic,
            convention,
            result_attributes,
            argument_attributes: argument_attributes.into_boxed_slice(),
            attributes,
            bundles,
            forwards_varargs,
            arguments_span,
        }));
        ty.as_function().map_or(written, |function| function.result)
    }

    fn callee(&mut self, ty: Type) -> Operand {
        if !self.at(Kind::InlineAsm) {
            return self.implied_operand(ty);
        }
        let span = self.peek().span;
        let asm = self.inline_asm(ty);
        Operand { value: self.pool(asm), ty, span, type_span: Span::default() }
    }

    fn bundles(&mut self, draft: &mut Draft) -> Box<[Bundle]> {
        let mut bundles = Vec::new();
        while self.at(Kind::Bundle) {
            let (span, first) = (self.peek().span, draft.operands.len());
            let tag = self.inside(|this| {
                let tag = this.atom().value;
                this.plain_arguments(draft);
                tag
            });
            if let Some(operand) = draft.operands[first..].iter().find(|it| it.ty == Type::METADATA)
            {
                self.require_form(Form::MetadataInBundle, operand.span);
            }
            bundles.push(Bundle { tag, operands: first..draft.operands.len(), span });
        }
        bundles.into()
    }
}

/// Whether LLVM reads `flag` only before one of those that are already `written`.
fn must_precede(opcode: Opcode, flag: Flags, written: Flags) -> bool {
    let later = match opcode {
        Opcode::AtomicRmw => Flags::ELEMENTWISE,
        Opcode::UiToFp => Flags::NNEG,
        _ => Flags::VOLATILE | Flags::SWIFTERROR,
    };
    flag != later && written.intersects(later)
}
