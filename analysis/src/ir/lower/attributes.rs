//! Attributes and calling conventions: the words are looked up, and their arguments read.

use strum::IntoEnumIterator;

use super::constants::integer_literal;
use super::{List, Lowerer};
use crate::diagnostic::Code;
use crate::ir::{
    Attr, Attribute, AttributeKind, AttributeValue, Attributes, CallingConvention, Captured,
    Captures, DenormalEnvironment, DenormalKind, DenormalMode, Entity, Flags, Form, Linkage,
    MemoryEffects, MemoryLocation, ModRef, Opcode, Qualifier, RangeAttribute, Takes, wrapped,
};
use crate::source::{Atom, Span, Symbol};
use crate::syntax::{Kind, Node};

/// The classes of `nofpclass`, with their bits.
const FLOAT_CLASSES: [(&str, u64); 16] = [
    ("all", 0x3ff),
    ("nan", 0x003),
    ("snan", 0x001),
    ("qnan", 0x002),
    ("inf", 0x204),
    ("ninf", 0x004),
    ("pinf", 0x200),
    ("norm", 0x108),
    ("nnorm", 0x008),
    ("pnorm", 0x100),
    ("sub", 0x090),
    ("nsub", 0x010),
    ("psub", 0x080),
    ("zero", 0x060),
    ("nzero", 0x020),
    ("pzero", 0x040),
];

const ALLOC_KINDS: [&str; 6] = ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"];

impl<'a> Lowerer<'a> {
    pub(super) fn attribute_group(&mut self) -> Entity {
        self.bump();
        let number = self.number();
        if self.at_end() {
            self.report(Code::InvalidAttribute, number.span, "an attribute group cannot be empty");
        }
        Entity::AttributeGroup { attributes: self.attributes(&[]) }
    }

    /// Reads attributes up to a type, a value, or one of the words in `stops`.
    pub(super) fn attributes(&mut self, stops: &[&str]) -> Attributes {
        let mut attributes = List::new();
        while self.at_attribute(stops) {
            attributes.extend(self.attribute());
        }
        attributes.into_boxed_slice()
    }

    pub(super) fn at_attribute(&self, stops: &[&str]) -> bool {
        match self.peek().kind {
            Kind::StringAttribute | Kind::GroupId => true,
            Kind::Attribute => self.attribute_word().is_none_or(|word| !stops.contains(&word)),
            Kind::Word => !self.at_type() && !stops.contains(&self.text_of(self.peek())),
            _ => false,
        }
    }

    /// The first word of the next node, if that is a word with arguments.
    pub(super) fn attribute_word(&self) -> Option<&'a str> {
        match self.nodes {
            [node, word, ..] if node.kind == Kind::Attribute => Some(self.text_of(*word)),
            _ => None,
        }
    }

    pub(super) fn attribute(&mut self) -> Option<Attribute> {
        let node = self.peek();
        let kind = match node.kind {
            Kind::GroupId => {
                let number = self.number();
                self.refer(Symbol::AttributeGroup(number.value), number.span);
                AttributeKind::Group(number.value)
            }
            Kind::StringAttribute => self.inside(|this| {
                let key = this.atom().value;
                AttributeKind::Text { key, value: (!this.at_end()).then(|| this.atom().value) }
            }),
            Kind::Attribute => self.inside(|this| {
                let word = this.bump();
                this.keyword_attribute(word, node.span)
            })?,
            _ => {
                // With no parentheses, nothing that follows belongs to it.
                self.bump();
                let after = std::mem::take(&mut self.nodes);
                let kind = self.keyword_attribute(node, node.span);
                self.nodes = after;
                kind?
            }
        };
        Some(Attribute { kind, span: node.span })
    }

    fn keyword_attribute(&mut self, word: Node, span: Span) -> Option<AttributeKind> {
        let Ok(keyword) = self.text_of(word).parse::<Attr>() else {
            self.unknown_word(word);
            return None;
        };
        self.require_word(keyword.releases(), word.span);
        let has_equals = self.text[span.range()].contains('=');
        let is_in_group = self.text.trim_start().starts_with("attributes");
        if has_equals != is_in_group && keyword.takes() == Takes::Alignment {
            let message =
                format!("`{keyword}=8` is the spelling in an attribute group, and only there");
            self.report(Code::InvalidAttribute, span, message);
        }
        let reported = self.findings.len();
        let is_bare = word.span == span;
        let value = match keyword.takes() {
            Takes::None => is_bare.then_some(AttributeValue::None),
            Takes::UnwindTable | Takes::OptionalBytes if is_bare => Some(AttributeValue::None),
            Takes::Type if is_bare => {
                let message = format!("`{keyword}` needs its type, as in `{keyword}(i32)`");
                self.report(Code::InvalidAttribute, span, message);
                None
            }
            _ if self.at_end() => None,
            takes => {
                let value = self.attribute_value(takes);
                if self.at_end() { value } else { None }
            }
        };
        if value.is_none() && self.findings.len() == reported {
            let message = format!("`{keyword}` takes {}", describe(keyword.takes()));
            self.report(Code::InvalidAttribute, span, message);
        }
        Some(AttributeKind::Keyword(keyword, value?))
    }

    fn attribute_value(&mut self, takes: Takes) -> Option<AttributeValue> {
        let code = Code::InvalidAttribute;
        Some(match takes {
            Takes::None => AttributeValue::None,
            Takes::Alignment => AttributeValue::Integer(self.alignment()?),
            Takes::OptionalBytes => {
                self.require_form(Form::DeadBytes, self.peek().span);
                self.attribute_value(Takes::Bytes)?
            }
            Takes::Denormal => AttributeValue::Denormal(self.denormal_environment()?),
            Takes::Bytes => {
                AttributeValue::Integer(self.integer(code, "size").filter(|bytes| *bytes > 0)?)
            }
            Takes::Type if self.at_type() => AttributeValue::Type(self.ty()),
            Takes::Type => return None,
            Takes::Pair => {
                let first = self.integer(code, "number here")?;
                let second =
                    if self.at_end() { None } else { Some(self.integer(code, "number here")?) };
                AttributeValue::Pair(first, second)
            }
            Takes::Range => AttributeValue::Range(Box::new(self.range_attribute()?)),
            Takes::Ranges => {
                let bounds = self.list(|this| this.integer::<i64>(code, "offset"));
                let pairs = bounds.chunks(2).map(|pair| Some((pair[0]?, (*pair.get(1)?)?)));
                AttributeValue::Ranges(pairs.collect::<Option<_>>()?)
            }
            Takes::Memory => AttributeValue::Memory(self.memory_effects()?),
            Takes::Captures => AttributeValue::Captures(self.captures()?),
            Takes::FpClasses if self.at(Kind::Integer) => AttributeValue::Integer(
                self.integer(code, "mask").filter(|mask| (1..=0x3ff).contains(mask))?,
            ),
            Takes::FpClasses => {
                let classes = self.list(|this| this.table_word(&FLOAT_CLASSES));
                AttributeValue::Integer(
                    classes.into_iter().try_fold(0, |mask, class| Some(mask | class?))?,
                )
            }
            Takes::AllocKind => {
                if !self.at(Kind::String) {
                    return None;
                }
                let kinds = self.atom().value;
                if !kinds.as_str().split(',').all(|kind| ALLOC_KINDS.contains(&kind)) {
                    return None;
                }
                AttributeValue::Word(kinds)
            }
            Takes::UnwindTable => {
                self.require_form(Form::UnwindTableKind, self.peek().span);
                let word @ ("sync" | "async") = self.bump_text() else { return None };
                AttributeValue::Word(Atom::new(word))
            }
        })
    }

    fn table_word<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        let word = self.bump_text();
        table.iter().find(|(known, _)| *known == word).map(|(_, value)| *value)
    }

    fn range_attribute(&mut self) -> Option<RangeAttribute> {
        if !self.at_type() {
            return None;
        }
        let bits = self.ty().integer_bits()?;
        let mut bound = || {
            let node = self.eat(Kind::Integer)?;
            let value = integer_literal(self.text_of(node));
            let unsigned = wrapped(value.clone(), bits);
            (value == unsigned || value == crate::ir::signed(&unsigned, bits)).then_some(unsigned)
        };
        let (start, end) = (bound()?, bound()?);
        (start != end || start.is_zero()).then_some(RangeAttribute { bits, start, end })
    }

    pub(super) fn eat_field_name(&mut self) -> Option<&'a str> {
        let node = self.eat(Kind::FieldName)?;
        Some(self.text_of(node).trim_end_matches([':', ' ', '\t']))
    }

    /// Reads the default, then `target_mem`, then single locations: each overrides those before it.
    fn memory_effects(&mut self) -> Option<MemoryEffects> {
        use MemoryLocation::{TargetMem0, TargetMem1};
        let mut effects = MemoryEffects::NONE;
        let (mut has_location, mut has_target_location) = (false, false);
        while !self.at_end() {
            let span = self.peek().span;
            let name = self.eat_field_name();
            let access = ModRef::from_word(self.bump_text())?;
            match name {
                None if has_location => return None,
                None => effects = MemoryEffects::everywhere(access),
                Some("target_mem") if has_target_location => return None,
                Some("target_mem") => {
                    self.require_form(Form::TargetMemoryDefault, span);
                    effects = effects.with(TargetMem0, access).with(TargetMem1, access);
                }
                Some(name) => {
                    let location: MemoryLocation = name.parse().ok()?;
                    self.require(location.releases(), span, format_args!("`{name}`"));
                    has_target_location |= matches!(location, TargetMem0 | TargetMem1);
                    effects = effects.with(location, access);
                }
            }
            has_location |= name.is_some();
        }
        Some(effects)
    }

    fn denormal_environment(&mut self) -> Option<DenormalEnvironment> {
        let default = match self.peek().kind {
            Kind::FieldName => DenormalMode::default(),
            _ => self.denormal_mode()?,
        };
        let float = match self.eat_field_name() {
            None => default,
            Some("float") => self.denormal_mode()?,
            Some(_) => return None,
        };
        Some(DenormalEnvironment { default, float })
    }

    /// Reads `output|input`, or one word for both.
    fn denormal_mode(&mut self) -> Option<DenormalMode> {
        let kind = |this: &mut Self| this.bump_text().parse::<DenormalKind>().ok();
        if !self.at(Kind::Flags) {
            let both = kind(self)?;
            return Some(DenormalMode { output: both, input: both });
        }
        match self.inside(|this| this.list(kind))[..] {
            [Some(output), Some(input)] => Some(DenormalMode { output, input }),
            _ => None,
        }
    }

    fn captures(&mut self) -> Option<Captures> {
        let other = self.captured()?;
        let result = match self.eat_field_name() {
            Some("ret") if self.at(Kind::Word) => self.captured()?,
            Some(_) => return None,
            None => other,
        };
        Some(Captures { other, result })
    }

    fn captured(&mut self) -> Option<Captured> {
        let mut parts = Vec::new();
        while self.at(Kind::Word) {
            parts.push(self.table_word(&Captured::WORDS)?);
        }
        let mixes_none = parts.len() > 1 && parts.contains(&Captured::empty());
        (!mixes_none).then(|| parts.into_iter().collect())
    }

    pub(super) fn calling_convention(&mut self) -> CallingConvention {
        if let Some(convention) = self.peek_word().and_then(CallingConvention::from_word) {
            let word = self.bump();
            if !self.text_of(word).starts_with("cc") {
                self.require_word(convention.releases(), word.span);
            }
            return convention;
        }
        if let Some(span) = self.eat_word("riscv_vls_cc") {
            self.require_word(CallingConvention::RISCV_VLS_32.releases(), span);
            return CallingConvention(CallingConvention::RISCV_VLS_32.0 + 2);
        }
        let word = self.attribute_word();
        if !matches!(word, Some("cc" | "riscv_vls_cc")) {
            return CallingConvention::C;
        }
        self.inside(|this| {
            let word_span = this.bump().span;
            let span = this.peek().span;
            let number: u32 = this.integer(Code::Syntax, "calling convention").unwrap_or(32);
            if word == Some("cc") {
                return CallingConvention(number);
            }
            this.require_word(CallingConvention::RISCV_VLS_32.releases(), word_span);
            if !number.is_power_of_two() || !(32..=65536).contains(&number) {
                this.report(
                    Code::Syntax,
                    span,
                    "`riscv_vls_cc` takes a power of two from 32 to 65536",
                );
            }
            CallingConvention(CallingConvention::RISCV_VLS_32.0 + number.max(32).ilog2() - 5)
        })
    }

    /// Reports a word that no table has at this place.
    pub(super) fn unknown_word(&mut self, node: Node) {
        let word = self.text_of(node);
        let others = || {
            let conventions = CallingConvention::WORDS.into_iter().map(|(word, _)| word);
            let flags = Flags::WORDS.into_iter().map(|(word, _)| word);
            let linkages = Linkage::iter().map(<&str>::from);
            conventions.chain(flags).chain(linkages).chain(Qualifier::iter().map(<&str>::from))
        };
        let attributes = || Attr::iter().map(<&str>::from);
        let before = self.text[..node.span.start as usize].trim_end_matches([' ', '\t']);
        if others().chain(attributes()).any(|known| known == word) || word == "cc" {
            self.report(
                Code::Syntax,
                node.span,
                format!("`{word}` cannot stand here, or not in this order"),
            );
        } else if before.ends_with(['\n', '\r']) {
            self.report(
                Code::Syntax,
                node.span,
                format!("`{word}` is not an instruction, and starts no definition"),
            )
            .suggest(word, Opcode::iter().map(<&str>::from));
        } else {
            self.report(
                Code::InvalidAttribute,
                node.span,
                format!("`{word}` is not an attribute or keyword"),
            )
            .suggest(word, attributes().chain(others()));
        }
    }
}

fn describe(takes: Takes) -> &'static str {
    match takes {
        Takes::None => "no argument",
        Takes::Alignment => "a power of two",
        Takes::Bytes => "a number of bytes above zero",
        Takes::OptionalBytes => "a number of bytes above zero, or nothing",
        Takes::Denormal => {
            "`ieee`, `preservesign`, `positivezero` or `dynamic`, or two of them as `output|input`, \
             then the same after `float:`"
        }
        Takes::Type => "a type",
        Takes::Pair => "one integer or two",
        Takes::Range => {
            "an integer type and two different bounds that fit it, as in `range(i8 0, 10)`"
        }
        Takes::Ranges => "pairs of offsets, as in `initializes((0, 4), (8, 12))`",
        Takes::Memory => {
            "a default of `none`, `read`, `write` or `readwrite`, then exceptions such as `argmem: read`"
        }
        Takes::Captures => {
            "`none` or some of `address`, `address_is_null`, `provenance` and `read_provenance`, \
             then the same after `ret:`"
        }
        Takes::FpClasses => "classes such as `nan`, `inf` and `nzero`, or their mask",
        Takes::AllocKind => "a string of kinds, as in `allockind(\"alloc,zeroed\")`",
        Takes::UnwindTable => "`sync`, `async` or nothing",
    }
}
