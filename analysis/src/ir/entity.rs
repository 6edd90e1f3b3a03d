//! What a top-level item is, once lowered.

use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use super::{
    Attachment, Attributes, Body, CallingConvention, Constant, Field, Node, Type, UseListOrder,
};
use crate::source::{Atom, Name, Span};

#[derive(Debug)]
pub enum Entity {
    Function(Box<Function>),
    Variable(Box<Variable>),
    /// An alias or an ifunc.
    Alias(Box<Alias>),
    AttributeGroup {
        attributes: Attributes,
    },
    /// A run of numbered nodes, parallel to the item's definitions. A broken one is `None`.
    Metadata(Box<[Option<Node>]>),
    NamedMetadata {
        name: Name,
        operands: Box<[Field]>,
    },
    DataLayout(Located<Box<str>>),
    /// For `uselistorder_bb`, the value is the block's address.
    UseListOrder(UseListOrder<Constant>),
    /// The blocks of a loop dump, with no function around them. They can only be navigated.
    LooseBlocks(Box<Body>),
    /// An item of which only the name matters, or what `Environment` holds: a type, a comdat, a
    /// triple, module assembly, a summary line, comments, or text that is not IR.
    Other,
    /// An item whose first statement has an error. Its name is defined, and nothing else is known.
    Broken,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

/// What functions, variables, aliases and ifuncs have in common.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: Name,
    pub name_span: Span,
    /// The function type, or the type of the value in memory.
    pub value_type: Type,
    /// Where the value type, or a function's result type, is written.
    pub type_span: Span,
    pub address_space: u32,
    pub linkage: Linkage,
    /// The words before the type or after a function's parameters, other than attributes.
    pub qualifiers: Vec<Located<Qualifier>>,
    pub section: Option<Located<Atom>>,
    pub partition: Option<Atom>,
    pub comdat: Option<Located<Name>>,
    pub align: Option<Located<u64>>,
    pub attachments: Vec<Attachment>,
}

impl Global {
    /// An external one that has no place in the text yet.
    pub fn new(name: Name, value_type: Type, address_space: u32) -> Global {
        Global {
            name,
            name_span: Span::default(),
            value_type,
            type_span: Span::default(),
            address_space,
            linkage: Linkage::External,
            qualifiers: Vec::new(),
            section: None,
            partition: None,
            comdat: None,
            align: None,
            attachments: Vec::new(),
        }
    }

    /// Where a qualifier is written, if it is.
    pub fn qualifier(&self, wanted: Qualifier) -> Option<Span> {
        self.qualifiers.iter().find(|found| found.value == wanted).map(|found| found.span)
    }

    pub fn attachment(&self, kind: &str) -> Option<&Attachment> {
        self.attachments.iter().find(|attachment| attachment.kind.as_str() == kind)
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumIter, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Linkage {
    #[default]
    External,
    Private,
    Internal,
    AvailableExternally,
    Linkonce,
    LinkonceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    ExternWeak,
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }

    /// Whether the linker may put an unrelated definition in its place.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::Weak | Linkage::Linkonce | Linkage::Common | Linkage::ExternWeak)
    }

    /// Whether the linker may put another definition in its place, even an equivalent one that
    /// was optimised differently.
    pub fn is_replaceable(self) -> bool {
        self.is_interposable()
            || matches!(
                self,
                Linkage::LinkonceOdr | Linkage::WeakOdr | Linkage::AvailableExternally
            )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Qualifier {
    /// Marks where the linkage is written. `Global::linkage` says which it is.
    #[strum(serialize = "<linkage>")]
    Linkage,
    DsoLocal,
    DsoPreemptable,
    Default,
    Hidden,
    Protected,
    Dllimport,
    Dllexport,
    ThreadLocal,
    UnnamedAddr,
    LocalUnnamedAddr,
    ExternallyInitialized,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub global: Global,
    pub convention: CallingConvention,
    pub result: Type,
    pub result_attributes: Attributes,
    pub parameters: Box<[Parameter]>,
    pub variadic: bool,
    pub attributes: Attributes,
    pub gc: Option<Located<Atom>>,
    pub prefix: Option<Box<Located<Constant>>>,
    pub prologue: Option<Box<Located<Constant>>>,
    pub personality: Option<Box<Located<Constant>>>,
    /// From `define` or `declare` to the last token before the `{`.
    pub header_span: Span,
    /// The parameters with their parentheses.
    pub parameters_span: Span,
    /// Where another function attribute could be written.
    pub attributes_end: u32,
    /// From `define` or `declare` to the last token.
    pub span: Span,
    pub body: Option<Body>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub ty: Type,
    pub type_span: Span,
    pub attributes: Attributes,
    /// The type, attributes and name.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub global: Global,
    pub is_constant: bool,
    pub initializer: Option<Located<Constant>>,
    pub attributes: Attributes,
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub global: Global,
    pub is_ifunc: bool,
    /// The aliasee, or the resolver.
    pub target: Located<Constant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum ComdatSelection {
    Any,
    ExactMatch,
    Largest,
    NoDeduplicate,
    SameSize,
}

impl Entity {
    pub fn global(&self) -> Option<&Global> {
        match self {
            Entity::Function(function) => Some(&function.global),
            Entity::Variable(variable) => Some(&variable.global),
            Entity::Alias(alias) => Some(&alias.global),
            _ => None,
        }
    }

    pub fn function(&self) -> Option<&Function> {
        match self {
            Entity::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn body(&self) -> Option<&Body> {
        match self {
            Entity::Function(function) => function.body.as_ref(),
            Entity::LooseBlocks(body) => Some(body),
            _ => None,
        }
    }
}
