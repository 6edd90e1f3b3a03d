//! The local names of one function: definitions, numbering, and uses.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{
    Block, BlockId, Body, Constant, ConstantId, Form, Label, Located, Operand, Type, Value,
};
use crate::source::{Name, Span};
use crate::syntax::Kind;

/// Finding the nearest name costs a pass over all names, so only the first few slips get one.
const MOST_SUGGESTIONS: usize = 20;

const NOT_A_BLOCK: &str = "is a value, but a block is expected";

#[derive(Default)]
pub(super) struct Scope {
    pub body: Body,
    /// Values and blocks share one set of names. The span is empty for a number not written out.
    names: FxHashMap<Name, (Value, Span)>,
    constants: FxHashMap<Constant, ConstantId>,
    next_number: u32,
    /// The undefined names that were met. Each is reported at its first use alone.
    undefined: FxHashSet<Name>,
    stand_ins: FxHashMap<Name, BlockId>,
    /// Whether this is only part of a function, so that a name may be defined elsewhere.
    pub is_partial: bool,
}

impl Scope {
    pub fn find(&self, name: Name) -> Option<Value> {
        self.names.get(&name).map(|(value, _)| *value)
    }

    /// The number that an unnamed value would get, without taking it.
    pub fn upcoming_number(&self) -> Name {
        Name::Number(self.next_number)
    }
}

impl Lowerer<'_> {
    pub(super) fn scope(&mut self) -> &mut Scope {
        self.scope.get_or_insert_default()
    }

    /// Gives `value` the name that is written for it, or else the next number.
    pub(super) fn define(&mut self, written: Option<Located<Name>>, value: Value) -> Name {
        let scope = self.scope();
        let expected = scope.next_number;
        let written = written.filter(|name| name.value != Name::new(""));
        let Located { value: name, span } =
            written.unwrap_or(Located { value: Name::Number(expected), span: Span::default() });
        let earlier = scope.names.get(&name).map(|(_, span)| *span).filter(|span| !span.is_empty());
        if let Name::Number(number) = name
            && (earlier.is_none() || written.is_none())
        {
            scope.next_number = number.saturating_add(1);
        }
        if let Some(earlier) = earlier {
            // Should the number that was due turn out to be missing, this is where it was meant to be.
            scope.undefined.insert(Name::Number(expected));
            if written.is_some() {
                self.report(
                    Code::DuplicateName,
                    span,
                    format!("`%{name}` is defined twice in this function"),
                )
                .relate(Place::Here(earlier), "the first definition");
            }
            return name;
        }
        scope.names.insert(name, (value, span));
        if matches!(name, Name::Number(number) if number < expected) && !scope.is_partial {
            let message = format!(
                "numbers must increase, and the next free one here is `%{expected}`: unnamed \
                 parameters, blocks and results each take a number"
            );
            self.report(Code::Numbering, span, message);
        } else if matches!(name, Name::Number(number) if number > expected) && !scope.is_partial {
            self.require_form(Form::SkippedNumber, span);
        }
        name
    }

    /// One slip in a function's numbers upsets others, so what follows from it is folded into it.
    pub(super) fn blame_numbering(&mut self, body: &Body) {
        // A lost label or terminator has its own error, and leaves a block that takes a number.
        let mut later_blocks = body.blocks.values().skip(1);
        if body.has_unknown_edges && later_blocks.any(|block| block.name_span.is_empty()) {
            self.findings.retain(|finding| finding.code != Code::Numbering);
        }
        let text = self.text;
        let is_numbered = |finding: &Finding| {
            let name = text[finding.span.range()].trim_start_matches('%');
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
        };
        let is_cause = |finding: &Finding| {
            matches!(finding.code, Code::Numbering | Code::DuplicateName) && is_numbered(finding)
        };
        let Some(cause) = self.findings.iter().position(is_cause) else { return };
        let mut cause = self.findings.remove(cause);
        let is_effect = |finding: &mut Finding| match finding.code {
            Code::UndefinedName | Code::DuplicateName => is_numbered(finding),
            Code::TypeMismatch => is_numbered(finding) && finding.message.ends_with(NOT_A_BLOCK),
            _ => false,
        };
        let effects = self.findings.extract_if(.., is_effect);
        cause.related.extend(effects.map(|effect| (Place::Here(effect.span), effect.message)));
        self.findings.push(cause);
    }

    fn report_undefined(&mut self, name: Located<Name>, wants_block: bool) {
        let Some(scope) = &mut self.scope else { return };
        if scope.is_partial || !scope.undefined.insert(name.value) {
            return;
        }
        let is_candidate = |(known, (value, _)): &(&Name, &(Value, Span))| {
            matches!(known, Name::Text(_)) && matches!(value, Value::Block(_)) == wants_block
        };
        let candidates: Vec<String> = match scope.undefined.len() {
            ..=MOST_SUGGESTIONS => scope
                .names
                .iter()
                .filter(is_candidate)
                .map(|(known, _)| format!("%{known}"))
                .collect(),
            _ => Vec::new(),
        };
        let spelling = format!("%{}", name.value);
        let what = if wants_block { "block" } else { "value" };
        self.report(
            Code::UndefinedName,
            name.span,
            format!("this function has no {what} `{spelling}`"),
        )
        .suggest(&spelling, candidates);
    }

    pub(super) fn typed_operand(&mut self) -> Operand {
        let ty = self.located_type();
        self.operand(ty)
    }

    /// Reads a value whose type is not written.
    pub(super) fn implied_operand(&mut self, ty: Type) -> Operand {
        self.operand(Located { value: ty, span: Span::default() })
    }

    pub(super) fn operand(&mut self, ty: Located<Type>) -> Operand {
        let span = self.peek().span;
        let value = if self.at(Kind::LocalName) {
            let name = self.name();
            self.scope().find(name.value).unwrap_or_else(|| {
                self.report_undefined(name, ty.value == Type::LABEL);
                Value::Unknown
            })
        } else {
            let constant = self.constant(ty.value);
            self.pool(constant)
        };
        Operand { value, ty: ty.value, span, type_span: ty.span }
    }

    pub(super) fn pool(&mut self, constant: Constant) -> Value {
        let Scope { body, constants, .. } = self.scope();
        let entry = constants.entry(constant);
        Value::Constant(*entry.or_insert_with_key(|constant| body.constants.push(constant.clone())))
    }

    /// Reads a block's name, with the word `label` if that comes first.
    pub(super) fn label(&mut self) -> Label {
        self.eat_word("label");
        let name = self.name();
        let block = match self.scope().find(name.value) {
            Some(Value::Block(block)) => return Label { block, span: name.span },
            Some(_) => {
                let message = format!("`%{}` {NOT_A_BLOCK}", name.value);
                self.report(Code::TypeMismatch, name.span, message);
                self.stand_in(name)
            }
            None => {
                self.report_undefined(name, true);
                self.stand_in(name)
            }
        };
        Label { block, span: name.span }
    }

    fn stand_in(&mut self, name: Located<Name>) -> BlockId {
        let Scope { body, stand_ins, .. } = self.scope();
        body.has_unknown_edges = true;
        *stand_ins.entry(name.value).or_insert_with(|| {
            let id = BlockId::new(body.blocks.len());
            let span = name.span;
            body.blocks.push(Block {
                name: name.value,
                name_span: span,
                span,
                instructions: Vec::new(),
                is_defined: false,
            });
            id
        })
    }
}
