//! Turns an item's syntax into IR.
//!
//! The grammar has already accepted each statement, so this is a recursive descent that cannot
//! get lost. It reports what needs the tokens and no other item: unknown or misplaced words,
//! local names, and literals that do not fit their type. After an error it goes on with an unknown
//! type or value, which nothing complains about again.

mod attributes;
mod body;
mod constants;
mod environment;
mod globals;
mod instructions;
mod metadata;
mod scope;
mod types;

use std::fmt::Display;
use std::str::FromStr;

use smallvec::SmallVec;

use super::{Entity, Environment, Form, Located, Type, release_mismatch};
use crate::diagnostic::{Code, Finding, Severity};
use crate::source::{
    Atom, Item, ItemKind, MAX_NESTING, Marks, Name, Releases, Span, Symbol, TokenKind, Tokens,
    canonical, unquote,
};
use crate::syntax::{self, Kind, Node, Syntax};
use scope::Scope;

#[derive(Debug)]
pub struct Lowered {
    pub entity: Entity,
    /// Every use of a module-level name, in text order.
    pub references: Box<[Reference]>,
    /// The globals whose blocks it names, and so whose bodies it depends on.
    pub block_owners: Box<[Name]>,
    pub findings: Vec<Finding>,
    /// The first form that only LLVM 23 reads. It is no fault, so it is not among the findings.
    pub newer_syntax: Option<Box<Finding>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub symbol: Symbol,
    pub span: Span,
    /// The pointer type that a global is used with. Unknown for other symbols.
    pub ty: Type,
}

pub fn lower(item: &Item, text: &str, environment: &Environment) -> Lowered {
    let text = &text[..item.code_length as usize];
    let mut lowerer = Lowerer::new(text, environment);
    let entity = if item.kind.opens_module() {
        Entity::Other
    } else if item.marks.contains(Marks::TOO_DEEP) {
        let span = item.definitions.first().map_or(Span::default(), |definition| definition.span);
        lowerer.report(Code::Limit, span, format!("this nests more than {MAX_NESTING} deep"));
        Entity::Broken
    } else {
        let mut syntax = syntax::parse(text);
        lowerer.findings = std::mem::take(&mut syntax.errors);
        lowerer.block_comment();
        let entity = lowerer.item(item, &syntax);
        return lowerer.finish(entity);
    };
    lowerer.finish(entity)
}

/// The type that a type definition's statement defines.
pub(super) fn lower_type_definition(
    text: &str,
    statement: &[Node],
    environment: &Environment,
) -> Type {
    let mut lowerer = Lowerer::new(text, environment);
    lowerer.nodes = &statement[1..];
    lowerer.type_definition()
}

/// A list that is being read. A short one stays off the heap until its length is known, because
/// shrinking an allocation gives back less than half of it.
type List<T> = SmallVec<[T; 16]>;

struct Lowerer<'a> {
    text: &'a str,
    /// What is left of the node that is being read.
    nodes: &'a [Node],
    environment: &'a Environment,
    references: Vec<Reference>,
    block_owners: Vec<Name>,
    findings: Vec<Finding>,
    newer_syntax: Option<Box<Finding>>,
    /// The forms that the chosen version is too old for. An item gets one error for each.
    lacking: Vec<String>,
    /// The enclosing function's names, while a body is being lowered.
    scope: Option<Scope>,
}

impl<'a> Lowerer<'a> {
    fn new(text: &'a str, environment: &'a Environment) -> Lowerer<'a> {
        Lowerer {
            text,
            nodes: &[],
            environment,
            references: Vec::new(),
            block_owners: Vec::new(),
            findings: Vec::new(),
            newer_syntax: None,
            lacking: Vec::new(),
            scope: None,
        }
    }

    fn finish(mut self, entity: Entity) -> Lowered {
        self.findings.sort_by_key(|finding| finding.span);
        Lowered {
            entity,
            references: self.references.as_slice().into(),
            block_owners: self.block_owners.into(),
            findings: self.findings,
            newer_syntax: self.newer_syntax,
        }
    }

    fn item(&mut self, item: &Item, syntax: &'a Syntax) -> Entity {
        let statements: Vec<&[Node]> = syntax.statements().collect();
        match item.kind {
            ItemKind::Function => self.function_definition(&statements),
            ItemKind::LooseBlocks => Entity::LooseBlocks(Box::new(self.loose_body(&statements))),
            ItemKind::Metadata => self.metadata_run(item, &statements),
            _ => {
                let Some((first, strays)) = statements.split_first() else { return Entity::Other };
                let entity = self.single_statement(first);
                self.report_strays(strays);
                entity
            }
        }
    }

    fn single_statement(&mut self, statement: &'a [Node]) -> Entity {
        let head = self.start(statement);
        match head.kind {
            Kind::FunctionDeclaration => self.function_declaration(head),
            Kind::GlobalVariable => Entity::Variable(Box::new(self.variable())),
            Kind::Alias => Entity::Alias(Box::new(self.alias())),
            Kind::TypeDefinition => {
                self.type_definition();
                Entity::Other
            }
            Kind::ComdatDefinition => self.comdat_definition(),
            Kind::AttributeGroup => self.attribute_group(),
            Kind::NamedMetadata => self.named_metadata(),
            Kind::ModuleProperty => self.module_property(),
            Kind::UseListOrder => Entity::UseListOrder(self.global_use_list_order(head.span)),
            Kind::SummaryEntry => self.summary_entry(),
            Kind::Broken => Entity::Broken,
            _ => {
                self.report_strays(&[statement]);
                Entity::Other
            }
        }
    }

    /// Reports the first of some statements that parse but belong in a function.
    fn report_strays(&mut self, statements: &[&[Node]]) {
        let Some(stray) = statements.first().map(|statement| statement[0]) else { return };
        let message = match stray.kind {
            Kind::Broken => return,
            Kind::FunctionEnd => "this `}` closes nothing",
            _ => "this stands outside any function",
        };
        self.report(Code::Syntax, stray.span, message);
    }

    fn report(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Finding {
        let index = self.findings.len();
        self.findings.push(Finding::new(code, span, message));
        &mut self.findings[index]
    }

    /// Reports `what` unless the release in force reads it. Returns the finding if it is a fault.
    fn require(
        &mut self,
        readers: Releases,
        span: Span,
        what: impl Display,
    ) -> Option<&mut Finding> {
        let finding = release_mismatch(readers, self.environment.chosen, span, what)?;
        if finding.severity == Severity::Hint {
            self.newer_syntax.get_or_insert_with(|| Box::new(finding));
            return None;
        }
        if finding.code == Code::NewerSyntax {
            if self.lacking.contains(&finding.message) {
                return None;
            }
            self.lacking.push(finding.message.clone());
        }
        self.findings.push(finding);
        self.findings.last_mut()
    }

    fn require_word(&mut self, readers: Releases, span: Span) {
        let word = &self.text[span.range()];
        self.require(readers, span, format_args!("`{word}`"));
    }

    fn require_form(&mut self, form: Form, span: Span) -> Option<&mut Finding> {
        self.require(form.releases(), span, form.description())
    }

    fn block_comment(&mut self) {
        if Form::BlockComment.releases().allow(self.environment.chosen) {
            return;
        }
        let mut comments = Tokens::new(self.text).filter(|token| token.kind == TokenKind::Comment);
        if let Some(comment) = comments.find(|comment| comment.text.starts_with("/*")) {
            self.require_form(Form::BlockComment, comment.span);
        }
    }

    fn refer(&mut self, symbol: Symbol, span: Span) {
        self.references.push(Reference { symbol, span, ty: Type::UNKNOWN });
    }

    /// Begins to read a statement, and returns its own node.
    fn start(&mut self, statement: &'a [Node]) -> Node {
        self.nodes = &statement[1..];
        statement[0]
    }

    fn text_of(&self, node: Node) -> &'a str {
        &self.text[node.span.range()]
    }

    /// The next node, or a `Broken` one past the end.
    fn peek(&self) -> Node {
        const END: Node =
            Node { kind: Kind::Broken, span: Span { start: 0, end: 0 }, descendants: 0 };
        self.nodes.first().copied().unwrap_or(END)
    }

    fn at(&self, kind: Kind) -> bool {
        self.peek().kind == kind
    }

    fn at_end(&self) -> bool {
        self.nodes.is_empty()
    }

    /// The next node's text if it is a word.
    fn peek_word(&self) -> Option<&'a str> {
        self.at(Kind::Word).then(|| self.text_of(self.peek()))
    }

    /// Passes over the next node and all that is inside it.
    fn bump(&mut self) -> Node {
        let node = self.peek();
        self.nodes = self.nodes.get(node.descendants as usize + 1..).unwrap_or_default();
        node
    }

    fn bump_text(&mut self) -> &'a str {
        let node = self.bump();
        self.text_of(node)
    }

    fn eat(&mut self, kind: Kind) -> Option<Node> {
        self.at(kind).then(|| self.bump())
    }

    fn eat_word(&mut self, word: &str) -> Option<Span> {
        (self.peek_word() == Some(word)).then(|| self.bump().span)
    }

    /// Takes the next node if it is a word of the table `T`.
    fn eat_keyword<T: FromStr>(&mut self) -> Option<Located<T>> {
        let value = self.peek_word()?.parse().ok()?;
        Some(Located { value, span: self.bump().span })
    }

    /// Reads the children of the next node.
    fn inside<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let children = self.nodes.get(1..=self.peek().descendants as usize).unwrap_or_default();
        self.bump();
        let after = std::mem::replace(&mut self.nodes, children);
        let result = read(self);
        self.nodes = after;
        result
    }

    /// Reads what is left, one element at a time. `read` takes at least one node.
    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> T) -> List<T> {
        let mut elements = List::new();
        while !self.at_end() {
            elements.push(read(self));
        }
        elements
    }

    /// Reads a token that is a sigil and a name.
    fn name(&mut self) -> Located<Name> {
        let node = self.bump();
        let spelling = self.text_of(node).get(1..).unwrap_or_default();
        Located { value: self.checked_name(spelling.trim_start(), node.span), span: node.span }
    }

    fn checked_name(&mut self, spelling: &str, span: Span) -> Name {
        let name = Name::parse(spelling);
        if name == Name::Number(u32::MAX) {
            self.report(Code::Syntax, span, "this number is too large for a name");
        } else if spelling.contains(['\\', '\0']) && name.as_str().contains("\\00") {
            self.report(Code::Syntax, span, "a name cannot hold a NUL byte");
        }
        name
    }

    /// Reads `!7`, `#7` and the like.
    fn number(&mut self) -> Located<u32> {
        let Located { value, span } = self.name();
        let value = if let Name::Number(number) = value { number } else { u32::MAX };
        Located { value, span }
    }

    fn string(&mut self) -> Located<Box<str>> {
        let node = self.bump();
        Located { value: canonical(unquote(self.text_of(node))).into(), span: node.span }
    }

    fn atom(&mut self) -> Located<Atom> {
        let node = self.bump();
        Located { value: Atom::new(&canonical(unquote(self.text_of(node)))), span: node.span }
    }

    /// Reads an integer that must fit `T`. If it does not, that is reported.
    fn integer<T: TryFrom<dashu_int::IBig>>(&mut self, code: Code, what: &str) -> Option<T> {
        let node = self.bump();
        let value =
            (node.kind == Kind::Integer).then(|| constants::integer_literal(self.text_of(node)));
        let fitting = value.and_then(|value| T::try_from(value).ok());
        if fitting.is_none() {
            let message = format!("`{}` is not a possible {what}", self.text_of(node));
            self.report(code, node.span, message);
        }
        fitting
    }

    /// Reads the number after `align`.
    fn alignment(&mut self) -> Option<u64> {
        let span = self.peek().span;
        let bytes: u64 = self.integer(Code::Syntax, "alignment")?;
        let message = match bytes {
            _ if !bytes.is_power_of_two() => {
                format!("an alignment is a power of two, and {bytes} is not")
            }
            0..=0x1_0000_0000 => return Some(bytes),
            _ => "the largest alignment is 2^32".to_owned(),
        };
        self.report(Code::Syntax, span, message);
        None
    }
}
