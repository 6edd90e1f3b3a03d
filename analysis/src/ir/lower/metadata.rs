//! Metadata nodes and attachments.

use super::constants::integer_literal;
use super::{List, Lowerer};
use crate::diagnostic::Code;
use crate::ir::{Attachment, Entity, Field, Metadata, Node};
use crate::source::{Atom, Item, Span, Symbol, canonical};
use crate::syntax::{self, Kind};

impl<'a> Lowerer<'a> {
    pub(super) fn metadata_run(
        &mut self,
        item: &Item,
        statements: &[&'a [syntax::Node]],
    ) -> Entity {
        let mut nodes: Box<[Option<Node>]> = item.definitions.iter().map(|_| None).collect();
        let mut follows_definition = false;
        for statement in statements {
            let head = self.start(statement);
            if head.kind != Kind::MetadataDefinition {
                if std::mem::take(&mut follows_definition) {
                    self.report_strays(&[statement]);
                }
                continue;
            }
            follows_definition = true;
            let name = self.number().span;
            let distinct = self.eat_word("distinct").is_some();
            let node = self.metadata_node(distinct);
            if let Ok(index) =
                item.definitions.binary_search_by_key(&name.start, |found| found.span.start)
            {
                nodes[index] = Some(node);
            }
        }
        Entity::Metadata(nodes)
    }

    pub(super) fn named_metadata(&mut self) -> Entity {
        let name = self.name().value;
        Entity::NamedMetadata { name, operands: self.metadata_node(false).fields }
    }

    /// Reads the name in `!name`.
    fn metadata_name(&mut self) -> Atom {
        Atom::new(&canonical(self.bump_text().get(1..).unwrap_or_default()))
    }

    pub(super) fn attachments(&mut self) -> List<Attachment> {
        let mut attachments = List::new();
        while self.at(Kind::MetadataName) {
            let start = self.peek().span;
            let kind = self.metadata_name();
            let span = start.cover(self.peek().span);
            attachments.push(Attachment { kind, value: self.metadata(), span });
        }
        attachments
    }

    fn metadata_node(&mut self, distinct: bool) -> Node {
        let node = self.peek();
        self.inside(|this| {
            let kind = (node.kind == Kind::MetadataNode).then(|| this.metadata_name());
            Node { kind, distinct, fields: this.fields(), span: node.span }
        })
    }

    pub(super) fn fields(&mut self) -> Box<[Field]> {
        self.list(|this| {
            let start = this.peek().span.start;
            let name = this
                .eat(Kind::FieldName)
                .map(|name| Atom::new(this.text_of(name).trim_end_matches([':', ' ', '\t'])));
            let span = this.metadata_span();
            Field { name, start, value: this.metadata(), span }
        })
        .into_boxed_slice()
    }

    /// The span of the metadata that comes next, which is two nodes if it is a typed value.
    pub(super) fn metadata_span(&self) -> Span {
        let first = self.peek();
        if !self.at_type() {
            return first.span;
        }
        let value = self.nodes.get(first.descendants as usize + 1);
        value.map_or(first.span, |value| first.span.cover(value.span))
    }

    pub(super) fn metadata(&mut self) -> Metadata {
        let node = self.peek();
        match node.kind {
            Kind::MetadataId => {
                let number = self.number().value;
                self.refer(Symbol::Metadata(number), node.span);
                Metadata::Reference(number)
            }
            Kind::MetadataTuple | Kind::MetadataNode => {
                Metadata::Node(Box::new(self.metadata_node(false)))
            }
            Kind::MetadataString => Metadata::String(self.string().value),
            Kind::String => Metadata::Text(self.string().value),
            Kind::Flags => Metadata::Flags(self.inside(Self::fields)),
            Kind::OperandList => Metadata::List(self.inside(Self::fields)),
            Kind::Integer => {
                let value = integer_literal(self.bump_text());
                let unsigned = u64::try_from(&value).map(Metadata::Unsigned);
                unsigned
                    .or_else(|_| i64::try_from(&value).map(Metadata::Signed))
                    .unwrap_or(Metadata::Huge)
            }
            _ if self.at_type() => self.value_as_metadata(),
            _ => match self.bump_text() {
                "null" => Metadata::Null,
                word => Metadata::Word(Atom::new(word)),
            },
        }
    }

    fn value_as_metadata(&mut self) -> Metadata {
        let ty = self.located_type();
        if !self.at(Kind::LocalName) {
            return Metadata::Constant(Box::new(self.constant(ty.value)));
        }
        if self.scope.is_some() {
            return Metadata::Local(Box::new(self.operand(ty)));
        }
        let local = self.bump();
        let message = format!(
            "`{}` is local to a function, so this node cannot name it",
            self.text_of(local)
        );
        self.report(Code::InvalidConstant, local.span, message);
        Metadata::Null
    }
}
