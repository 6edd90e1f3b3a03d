//! Function headers, variables, aliases, and the other one-statement items.

use strum::IntoEnumIterator;

use super::Lowerer;
use crate::diagnostic::Code;
use crate::ir::{
    Alias, Attr, AttributeKind, AttributeValue, ComdatSelection, Constant, Entity, Form, Function,
    Global, Linkage, Located, Parameter, Qualifier, Type, UseListOrder, Variable,
};
use crate::source::{Name, Span, Symbol};
use crate::syntax::{Kind, Node};

/// The clauses after a function's attributes, in their order.
const FUNCTION_CLAUSES: [&str; 7] =
    ["section", "partition", "prefalign", "gc", "prefix", "prologue", "personality"];

const SANITIZER_WORDS: [&str; 4] =
    ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag", "sanitize_address_dyninit"];

const SUMMARY_KINDS: [&str; 6] =
    ["gv", "module", "typeid", "typeidCompatibleVTable", "flags", "blockcount"];

const ASM_PROPERTIES: [&str; 2] = ["target_features", "target_cpu"];

const CODE_MODELS: [&str; 5] = ["tiny", "small", "kernel", "medium", "large"];

const THREAD_LOCAL_MODELS: [&str; 3] = ["localdynamic", "initialexec", "localexec"];

impl<'a> Lowerer<'a> {
    /// Reads the linkage and what follows it on every global. The name and type are filled in later.
    fn global(&mut self) -> Global {
        let mut global = Global::new(Name::Number(0), Type::UNKNOWN, 0);
        if let Some(Located { value, span }) = self.eat_keyword() {
            global.linkage = value;
            global.qualifiers.push(Located { value: Qualifier::Linkage, span });
        }
        self.qualifier(&mut global, &[Qualifier::DsoLocal, Qualifier::DsoPreemptable]);
        self.qualifier(&mut global, &[Qualifier::Default, Qualifier::Hidden, Qualifier::Protected]);
        self.qualifier(&mut global, &[Qualifier::Dllimport, Qualifier::Dllexport]);
        global
    }

    /// Reads one of some qualifiers that exclude each other.
    fn qualifier(&mut self, global: &mut Global, choices: &[Qualifier]) {
        let value = self.peek_word().and_then(|word| word.parse().ok());
        if let Some(value) = value.filter(|value| choices.contains(value)) {
            global.qualifiers.push(Located { value, span: self.bump().span });
        }
    }

    /// Reads a variable or alias up to the word that says which it is, and returns that word.
    fn named_global(&mut self) -> (Global, &'a str) {
        let name = self.name();
        let mut global = self.global();
        (global.name, global.name_span) = (name.value, name.span);
        if self.at(Kind::ThreadLocal) {
            global
                .qualifiers
                .push(Located { value: Qualifier::ThreadLocal, span: self.peek().span });
            self.inside(Self::thread_local_model);
        }
        self.qualifier(&mut global, &[Qualifier::UnnamedAddr, Qualifier::LocalUnnamedAddr]);
        global.address_space = self.eat_address_space().unwrap_or(0);
        self.qualifier(&mut global, &[Qualifier::ExternallyInitialized]);
        let kind = loop {
            let node = self.bump();
            match self.text_of(node) {
                kind @ ("global" | "constant" | "alias" | "ifunc" | "") => break kind,
                _ => self.misplaced(node),
            }
        };
        let ty = self.located_type();
        (global.value_type, global.type_span) = (ty.value, ty.span);
        (global, kind)
    }

    fn thread_local_model(&mut self) {
        self.bump();
        if let Some(model) = self.peek_word().filter(|word| !THREAD_LOCAL_MODELS.contains(word)) {
            let message = format!("`{model}` is not a thread-local model");
            self.report(Code::Syntax, self.peek().span, message)
                .suggest(model, THREAD_LOCAL_MODELS);
        }
    }

    pub(super) fn misplaced(&mut self, node: Node) {
        if node.kind == Kind::Word {
            return self.unknown_word(node);
        }
        let message = format!("`{}` cannot stand here, or not in this order", self.text_of(node));
        self.report(Code::Syntax, node.span, message);
    }

    pub(super) fn variable(&mut self) -> Variable {
        let (mut global, kind) = self.named_global();
        let is_constant = kind == "constant";
        let is_declaration = global.qualifier(Qualifier::Linkage).is_some()
            && matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
        let initializer = (!is_declaration).then(|| self.located_constant(global.value_type));
        let mut attributes = Vec::new();
        while !self.at_end() {
            let follows_comma =
                self.text[..self.peek().span.start as usize].trim_end().ends_with(',');
            if let Some(span) = self.eat_word("code_model") {
                self.require_form(Form::CodeModel, span);
                let model = self.atom();
                if !CODE_MODELS.contains(&model.value.as_str()) {
                    self.report(
                        Code::Syntax,
                        model.span,
                        format!("a code model is one of {}", CODE_MODELS.join(", ")),
                    );
                }
            } else if self.clause(&mut global) {
                continue;
            } else if !follows_comma && self.at_attribute(&SANITIZER_WORDS) {
                attributes.extend(self.attribute());
            } else {
                let node = self.bump();
                if SANITIZER_WORDS.contains(&self.text_of(node)) {
                    self.require_form(Form::SanitizerWord, node.span);
                } else {
                    self.misplaced(node);
                }
            }
        }
        Variable { global, is_constant, initializer, attributes: attributes.into() }
    }

    /// Reads one of the clauses that follow a variable or alias, if one comes next.
    fn clause(&mut self, global: &mut Global) -> bool {
        if self.eat_word("section").is_some() {
            global.section = Some(self.atom());
        } else if self.eat_word("partition").is_some() {
            global.partition = Some(self.atom().value);
        } else if self.eat_word("align").is_some() {
            let span = self.peek().span;
            global.align = self.alignment().map(|value| Located { value, span });
        } else if self.at(Kind::Comdat) {
            self.comdat(global);
        } else if self.at(Kind::MetadataName) {
            global.attachments.extend(self.attachments());
        } else {
            return false;
        }
        true
    }

    fn comdat(&mut self, global: &mut Global) {
        let (symbol, span) = self.inside(|this| {
            let word = this.bump();
            match this.eat(Kind::ComdatName) {
                Some(name) => (Symbol::comdat(this.text_of(name)), name.span),
                None => (Symbol::Comdat(global.name), word.span),
            }
        });
        match symbol {
            Symbol::Comdat(value @ Name::Text(_)) => {
                self.refer(symbol, span);
                global.comdat = Some(Located { value, span });
            }
            _ => {
                _ = self.report(
                    Code::Syntax,
                    span,
                    "a numbered global must name its comdat, as in `comdat($c)`",
                )
            }
        }
    }

    pub(super) fn alias(&mut self) -> Alias {
        let (mut global, kind) = self.named_global();
        let is_ifunc = kind == "ifunc";
        let target = match self.peek() {
            Node { kind: Kind::ConstantExpression, span, .. } => {
                Located { value: self.constant_expression(), span }
            }
            _ => self.typed_constant(),
        };
        global.address_space = target.value.ty.address_space().unwrap_or(0);
        while self.clause(&mut global) {}
        if is_ifunc && let Some(attachment) = global.attachments.first() {
            self.require_form(Form::IfuncAttachment, attachment.span);
        }
        Alias { global, is_ifunc, target }
    }

    pub(super) fn function_declaration(&mut self, head: Node) -> Entity {
        let (function, names) = self.function_header(head);
        // The names mean nothing here, but LLVM holds them to the same rules.
        if names.iter().any(Option::is_some) {
            names.into_iter().for_each(|name| _ = self.define(name, crate::ir::Value::Unknown));
            self.scope = None;
        }
        Entity::Function(Box::new(function))
    }

    /// Reads a `define` or `declare` line. Also returns the names written for the parameters.
    pub(super) fn function_header(&mut self, head: Node) -> (Function, Vec<Option<Located<Name>>>) {
        self.bump();
        let attachments = self.attachments().into_vec();
        let mut global = self.global();
        let convention = self.calling_convention();
        let result_attributes = self.attributes(&[]);
        let result = self.result_type();
        let name = self.name();
        let parameters_span = self.peek().span;
        let (parameters, names, variadic) = self.inside(Self::parameters);
        let types: Vec<Type> = parameters.iter().map(|parameter| parameter.ty).collect();
        (global.name, global.name_span) = (name.value, name.span);
        (global.value_type, global.type_span) =
            (Type::function(result.value, types, variadic), result.span);
        global.attachments = attachments;

        let header_end =
            self.nodes.iter().map(|node| node.span.end).max().unwrap_or(parameters_span.end);
        let mut function = Function {
            global,
            convention,
            result: result.value,
            result_attributes,
            parameters: parameters.into(),
            variadic,
            attributes: Box::default(),
            gc: None,
            prefix: None,
            prologue: None,
            personality: None,
            header_span: Span { start: head.span.start, end: header_end },
            parameters_span,
            attributes_end: parameters_span.end,
            span: head.span,
            body: None,
        };
        self.function_attributes(&mut function);
        self.function_clauses(&mut function);
        (function, names)
    }

    fn parameters(&mut self) -> (Vec<Parameter>, Vec<Option<Located<Name>>>, bool) {
        let (mut parameters, mut names) = (Vec::new(), Vec::new());
        while self.at(Kind::Parameter) {
            let span = self.peek().span;
            self.inside(|this| {
                let ty = this.parameter_type();
                let attributes = this.attributes(&[]);
                parameters.push(Parameter { ty: ty.value, type_span: ty.span, attributes, span });
                names.push(this.at(Kind::LocalName).then(|| this.name()));
                if this.at_type() {
                    this.report(Code::Syntax, this.peek().span, "expected `,` before this type");
                }
            });
        }
        (parameters, names, self.ellipsis())
    }

    fn function_attributes(&mut self, function: &mut Function) {
        let before = self.nodes;
        let global = &mut function.global;
        self.qualifier(global, &[Qualifier::UnnamedAddr, Qualifier::LocalUnnamedAddr]);
        global.address_space =
            self.eat_address_space().unwrap_or(self.environment.layout.program_address_space);
        let mut attributes = self.attributes(&FUNCTION_CLAUSES).into_vec();
        attributes.retain(|attribute| match attribute.kind {
            AttributeKind::Keyword(Attr::Align, AttributeValue::Integer(value)) => {
                global.align = Some(Located { value, span: attribute.span });
                false
            }
            _ => true,
        });
        function.attributes = attributes.into();
        let read = before[..before.len() - self.nodes.len()].iter().map(|node| node.span);
        let before_align =
            read.filter(|span| global.align.is_none_or(|align| span.end <= align.span.start));
        function.attributes_end =
            before_align.map(|span| span.end).max().unwrap_or(function.attributes_end);
    }

    fn function_clauses(&mut self, function: &mut Function) {
        let global = &mut function.global;
        global.section = self.eat_word("section").map(|_| self.atom());
        global.partition = self.eat_word("partition").map(|_| self.atom().value);
        if self.at(Kind::Comdat) {
            self.comdat(global);
        }
        if self.attribute_word() == Some("align") {
            self.inside(|this| this.clause(global));
        }
        if self.attribute_word() == Some("prefalign") {
            self.require_form(Form::PrefAlign, self.peek().span);
            self.inside(|this| {
                this.bump();
                this.alignment()
            });
        }
        function.gc = self.eat_word("gc").map(|_| self.atom());
        function.prefix = self.eat_word("prefix").map(|_| self.typed_constant().into());
        function.prologue = self.eat_word("prologue").map(|_| self.typed_constant().into());
        function.personality = self.eat_word("personality").map(|_| self.typed_constant().into());
        if !self.at_end() && !self.at(Kind::MetadataName) {
            let node = self.peek();
            match self.peek_word().filter(|word| FUNCTION_CLAUSES.contains(word)) {
                Some(word) => {
                    _ = self.report(Code::Syntax, node.span, format!("`{word}` is out of order"))
                }
                None => self.misplaced(node),
            }
            while !self.at_end() && !self.at(Kind::MetadataName) {
                self.bump();
            }
        }
        global.attachments.extend(self.attachments());
    }

    pub(super) fn comdat_definition(&mut self) -> Entity {
        self.bump();
        self.bump();
        if self.eat_keyword::<ComdatSelection>().is_some() {
            return Entity::Other;
        }
        let word = self.bump();
        let text = self.text_of(word);
        self.report(Code::Syntax, word.span, format!("`{text}` is not a way to select a comdat"))
            .suggest(text, ComdatSelection::iter().map(<&str>::from));
        Entity::Broken
    }

    pub(super) fn module_property(&mut self) -> Entity {
        match (self.bump_text(), self.bump_text()) {
            ("target", "datalayout") => return Entity::DataLayout(self.string()),
            ("module", _) => self.module_asm(),
            _ => {}
        }
        Entity::Other
    }

    fn module_asm(&mut self) {
        let first = self.peek();
        if first.kind == Kind::AsmProperties {
            self.inside(|this| this.list(Self::asm_property));
        } else {
            self.bump();
        }
        if !self.at_end() {
            self.require_form(Form::ModuleAsmBlock, first.span);
        }
    }

    fn asm_property(&mut self) {
        let span = self.peek().span;
        if let Some(name) = self.eat_field_name().filter(|name| !ASM_PROPERTIES.contains(name)) {
            let message =
                format!("`module asm` takes `{}`, not `{name}`", ASM_PROPERTIES.join("` and `"));
            self.report(Code::Syntax, span, message);
        }
        self.bump();
    }

    /// Of a ThinLTO summary, only the kind and what it names are read.
    pub(super) fn summary_entry(&mut self) -> Entity {
        self.bump();
        let head = self.bump();
        let kind = self.text_of(head).trim_end_matches([':', ' ', '\t']);
        if !SUMMARY_KINDS.contains(&kind) {
            let message = format!("a summary entry is one of {}", SUMMARY_KINDS.join(", "));
            self.report(Code::Syntax, head.span, message);
        }
        if let ("gv", [_, field, name, ..]) = (kind, self.nodes)
            && self.text_of(*field).starts_with("name")
        {
            self.refer(Symbol::Global(Name::parse(self.text_of(*name))), name.span);
        }
        for node in self.nodes {
            if let Some(number) =
                self.text_of(*node).strip_prefix('^').and_then(|digits| digits.parse().ok())
            {
                self.refer(Symbol::Summary(number), node.span);
            }
        }
        Entity::Other
    }

    pub(super) fn global_use_list_order(&mut self, span: Span) -> UseListOrder<Constant> {
        let value = match self.bump_text() {
            "uselistorder_bb" => {
                self.require_form(Form::BlockUseListOrder, span);
                Constant::new(Type::LABEL, self.block_address(Type::LABEL))
            }
            _ => self.typed_constant().value,
        };
        UseListOrder { value, indices: self.indices(), span }
    }

    pub(super) fn indices(&mut self) -> Box<[u32]> {
        let mut indices = Vec::new();
        while self.at(Kind::Integer) {
            indices.push(self.integer(Code::Syntax, "index").unwrap_or(0));
        }
        indices.into()
    }
}
