//! Reading a metadata tuple that some rule gives a shape to.
//!
//! A node that the file lacks, or that is broken, ends the reading with no finding.

use super::Context;
use super::constants::may_fold;
use super::rule::{Check, fault};
use crate::diagnostic::{Code, Place};
use crate::ir::{Constant, ConstantKind, Field, Metadata};
use crate::source::{Span, Symbol};

/// Why a reading ended early.
pub(super) enum Stop {
    Unknown,
    /// The rule that is broken, and the numbered node that breaks it.
    Broken(String, Option<u32>),
}

pub(super) type Reading<T = ()> = Result<T, Stop>;

#[derive(Clone, Copy)]
pub(super) struct Tuple<'m> {
    pub number: Option<u32>,
    pub fields: &'m [Field],
    pub distinct: bool,
}

impl<'m> Tuple<'m> {
    /// `None` for what is not a node. A specialised node counts as a tuple of its fields.
    pub fn of(cx: &Context<'m>, value: &'m Metadata) -> Reading<Option<Tuple<'m>>> {
        let number = match value {
            Metadata::Reference(number) => Some(*number),
            Metadata::Node(_) => None,
            _ => return Ok(None),
        };
        let node = cx.node(value).ok_or(Stop::Unknown)?;
        if node
            .operands()
            .filter_map(Metadata::as_constant)
            .any(|constant| constant.kind == ConstantKind::Unknown)
        {
            return Err(Stop::Unknown);
        }
        Ok(Some(Tuple { number, fields: &node.fields, distinct: node.distinct }))
    }

    pub fn len(self) -> usize {
        self.fields.len()
    }

    pub fn get(self, index: usize) -> &'m Metadata {
        self.fields.get(index).map_or(&Metadata::Null, |field| &field.value)
    }

    pub fn string(self, index: usize) -> Option<&'m str> {
        self.get(index).as_str()
    }

    /// An operand that is an integer constant, or may be folded to one.
    pub fn integer(self, index: usize) -> Option<&'m Constant> {
        let is_integer = |constant: &&Constant| {
            constant.ty.is_integer() && (constant.as_unsigned().is_some() || may_fold(constant))
        };
        self.get(index).as_constant().filter(is_integer)
    }

    pub fn broken(self, rule: impl Into<String>) -> Stop {
        Stop::Broken(rule.into(), self.number)
    }

    pub fn require(self, holds: bool, rule: &str) -> Reading {
        if holds { Ok(()) } else { Err(self.broken(rule)) }
    }

    /// An operand that must be a node, as `rule` says.
    pub fn child(self, cx: &Context<'m>, index: usize, rule: &str) -> Reading<Tuple<'m>> {
        Tuple::of(cx, self.get(index))?.ok_or_else(|| self.broken(rule))
    }
}

/// Reads the node `value`, which `subject` uses at `span`.
pub(super) fn read<'m>(
    cx: &Context<'m>,
    subject: impl std::fmt::Display,
    value: &'m Metadata,
    span: Span,
    reader: impl FnOnce(Tuple<'m>) -> Reading,
) -> Check {
    let root = Tuple::of(cx, value)
        .and_then(|root| root.ok_or(Stop::Broken("it must be a node".to_owned(), None)));
    let Err(Stop::Broken(rule, number)) = root.and_then(reader) else { return Ok(()) };
    let place = number.map(|number| format!(" at `!{number}`")).unwrap_or_default();
    let mut finding =
        fault(Code::InvalidMetadata, span, format!("{subject} is malformed{place}: {rule}"));
    if let Some(number) = number {
        finding.relate(Place::Definition(Symbol::Metadata(number)), "the malformed node");
    }
    Err(finding)
}
