//! What a well-written debug-info node must mean: its tag, and the rules of each kind.

use super::fields::kind_span;
use super::references::{self, is_of};
use super::{expressions, has_flag, is_definition, kind_of, subprogram_of};
use crate::ir::{ConstantFamily, DebugKind, Field, Metadata, Node, NodeClass};
use crate::verify::Context;
use crate::verify::rule::{Check, ensure, fail};

pub(super) fn check<'m>(cx: &Context<'m>, node: &'m Node, kind: DebugKind) -> Check {
    use DebugKind::*;
    if kind == DIExpression {
        return expressions::check(node);
    }
    node.fields.iter().try_for_each(|field| references::check(cx, kind, field))?;
    let subject = Subject { cx, node, kind };
    subject.known_tag()?;
    match kind {
        DILocation | DILexicalBlock | DILexicalBlockFile => subject.location(),
        DISubrange | DIGenericSubrange => subject.subrange(),
        DIBasicType | DIFixedPointType | DIStringType => subject.basic_type(),
        DIDerivedType => subject.derived_type(),
        DICompositeType => subject.composite_type(),
        DISubroutineType => subject.one_reference_flag(),
        DIFile => subject.file(),
        DICompileUnit => subject.compile_unit(),
        DISubprogram => subject.subprogram(),
        DIModule | DIMacro | DIMacroFile => subject.named(),
        DIGlobalVariable | DILocalVariable | DIGlobalVariableExpression => subject.variable(),
        _ => Ok(()),
    }
}

/// The name of the constant in a field, even if it is written as a number.
fn constant(node: &Node, field: &str, family: ConstantFamily) -> Option<&'static str> {
    match node.get(field)? {
        Metadata::Word(word) => Some(word.as_str()),
        number => Some(family.name_of(number.as_u64()?).unwrap_or_default()),
    }
}

/// The tag without `DW_TAG_`.
fn tag(node: &Node) -> Option<&'static str> {
    constant(node, "tag", ConstantFamily::Tag).map(|tag| tag.trim_start_matches("DW_TAG_"))
}

struct Subject<'c, 'm> {
    cx: &'c Context<'m>,
    node: &'m Node,
    kind: DebugKind,
}

impl<'m> Subject<'_, 'm> {
    fn has(&self, field: &str) -> bool {
        self.node.get(field).is_some()
    }

    fn is_nonzero(&self, field: &str) -> bool {
        self.node.get(field).is_some_and(|value| *value != Metadata::Unsigned(0))
    }

    fn target(&self, field: &str) -> Option<&'m Node> {
        self.cx.node(self.node.get(field)?)
    }

    fn entries(&self, field: &str) -> impl Iterator<Item = &'m Node> {
        self.target(field)
            .into_iter()
            .flat_map(Node::operands)
            .filter_map(|entry| self.cx.node(entry))
    }

    /// A rule that is reported at `field`, or at the node's kind if that field is not written.
    fn require(&self, field: &str, holds: bool, rule: &str) -> Check {
        let span = || self.node.field(field).map_or(kind_span(self.node), |field| field.span);
        ensure!(holds, InvalidDebugInfo, span(), "in a `!{}`, {rule}", self.kind.name());
        Ok(())
    }

    fn known_tag(&self) -> Check {
        use DebugKind::*;
        let tags = match self.kind {
            DIBasicType => "base_type unspecified_type string_type",
            DIFixedPointType => "base_type",
            DIStringType => "string_type",
            DIDerivedType => {
                "member pointer_type typedef const_type reference_type rvalue_reference_type inheritance variable \
                 ptr_to_member_type volatile_type restrict_type atomic_type immutable_type friend set_type \
                 template_alias LLVM_ptrauth_type"
            }
            DICompositeType => {
                "structure_type class_type union_type enumeration_type array_type variant_part variant namelist"
            }
            DITemplateValueParameter => {
                "template_value_parameter GNU_template_template_param GNU_template_parameter_pack"
            }
            DIImportedEntity => "imported_module imported_declaration",
            GenericDINode => {
                return self.require("tag", tag(self.node) != Some("null"), "the tag cannot be 0");
            }
            _ => return Ok(()),
        };
        match (tag(self.node), self.node.field("tag")) {
            (Some(tag), Some(field))
                if !tags.split_ascii_whitespace().any(|known| known == tag) =>
            {
                fail!(
                    InvalidDebugInfo,
                    field.span,
                    "the tag of a `!{}` is `DW_TAG_` and one of: {}",
                    self.kind.name(),
                    tags.replace(' ', ", ")
                )
            }
            _ => Ok(()),
        }
    }

    fn location(&self) -> Check {
        let is_declared = self.target("scope").is_some_and(|scope| {
            kind_of(scope) == Some(DebugKind::DISubprogram) && !is_definition(scope)
        });
        self.require(
            "scope",
            !is_declared,
            "the scope must be a subprogram's definition, not its declaration",
        )?;
        let is_lineless = self.kind == DebugKind::DILexicalBlock
            && self.is_nonzero("column")
            && !self.is_nonzero("line");
        self.require("column", !is_lineless, "a column needs a line")
    }

    fn subrange(&self) -> Check {
        self.require(
            "upperBound",
            !(self.has("count") && self.has("upperBound")),
            "`count` and `upperBound` exclude each other",
        )?;
        let count = self.node.get("count").and_then(|count| count.as_constant()?.as_i64());
        self.require("count", count.is_none_or(|count| count >= -1), "`count` is at least -1")?;
        let is_complete =
            self.kind == DebugKind::DISubrange || (self.has("lowerBound") && self.has("stride"));
        self.require("", is_complete, "`lowerBound` and `stride` are needed")
    }

    fn basic_type(&self) -> Check {
        let is_dynamic = self.kind != DebugKind::DIStringType
            && matches!(self.node.get("size"), Some(Metadata::Reference(_) | Metadata::Node(_)));
        self.require("size", !is_dynamic, "the size is a constant")?;
        if self.kind != DebugKind::DIFixedPointType {
            return Ok(());
        }
        let encoding = constant(self.node, "encoding", ConstantFamily::Encoding);
        let is_fixed = matches!(encoding, Some("DW_ATE_signed_fixed" | "DW_ATE_unsigned_fixed"));
        self.require(
            "encoding",
            is_fixed,
            "the encoding is `DW_ATE_signed_fixed` or `DW_ATE_unsigned_fixed`",
        )?;
        match constant(self.node, "kind", ConstantFamily::FixedPoint) {
            Some("Rational") => {
                self.require("factor", !self.is_nonzero("factor"), "a `Rational` has no `factor`")
            }
            _ => self.require(
                "kind",
                !self.is_nonzero("numerator") && !self.is_nonzero("denominator"),
                "only a `Rational` has a fraction",
            ),
        }
    }

    fn derived_type(&self) -> Check {
        let own_tag = tag(self.node).unwrap_or_default();
        let is_pointer =
            matches!(own_tag, "pointer_type" | "reference_type" | "rvalue_reference_type");
        let has_space = self
            .node
            .get("dwarfAddressSpace")
            .is_some_and(|space| space.as_u64() != Some(u32::MAX.into()));
        self.require(
            "dwarfAddressSpace",
            is_pointer || !has_space,
            "only a pointer or reference has an address space",
        )?;
        self.require(
            "tag",
            own_tag != "variable" || has_flag(self.node, "DIFlagStaticMember"),
            "a variable needs `DIFlagStaticMember`",
        )?;
        if own_tag == "set_type"
            && let Some(base) = self.target("baseType")
        {
            let encoding = constant(base, "encoding", ConstantFamily::Encoding).unwrap_or_default();
            let is_ordinal = tag(base) == Some("enumeration_type")
                || kind_of(base) == Some(DebugKind::DISubrangeType)
                || matches!(
                    encoding.trim_start_matches("DW_ATE_"),
                    "unsigned" | "signed" | "unsigned_char" | "signed_char" | "boolean"
                );
            self.require(
                "baseType",
                is_ordinal,
                "a set is over an enumeration, a subrange or an integer type",
            )?;
        }
        let Some(extra) = self.node.get("extraData") else { return Ok(()) };
        let node = self.cx.node(extra);
        let (fits, rule) = match own_tag {
            "ptr_to_member_type" => (
                is_of(self.cx, extra, NodeClass::Type),
                "the `extraData` of a member pointer is its class",
            ),
            "template_alias" => (
                node.map_or(matches!(extra, Metadata::Reference(_)), |node| node.kind.is_none()),
                "the `extraData` of an alias is the tuple of its template parameters",
            ),
            "inheritance" | "member" | "variable" => (
                node.is_none_or(|node| match (kind_of(node), &*node.fields) {
                    (None, [only]) => only.value.as_constant().is_some(),
                    (kind, _) => kind == Some(DebugKind::DIObjCProperty),
                }),
                "the `extraData` of a member is a constant, a tuple of one, a string or a `!DIObjCProperty`",
            ),
            _ => return Ok(()),
        };
        self.require("extraData", fits, rule)
    }

    fn one_reference_flag(&self) -> Check {
        for [first, second] in [
            ["DIFlagLValueReference", "DIFlagRValueReference"],
            ["DIFlagTypePassByValue", "DIFlagTypePassByReference"],
        ] {
            if has_flag(self.node, first) && has_flag(self.node, second) {
                return self.require(
                    "flags",
                    false,
                    &format!("`{first}` and `{second}` exclude each other"),
                );
            }
        }
        Ok(())
    }

    fn composite_type(&self) -> Check {
        self.one_reference_flag()?;
        self.require(
            "flags",
            !has_flag(self.node, "DIFlagReservedBit4"),
            "flag bit 4 no longer has a meaning",
        )?;
        if has_flag(self.node, "DIFlagVector")
            && (self.target("elements").is_some() || !self.has("elements"))
        {
            let is_subrange = |entry: &'m Metadata| {
                is_of(self.cx, entry, NodeClass::Exactly(DebugKind::DISubrange))
            };
            let fits = self
                .target("elements")
                .is_some_and(|list| list.fields.len() == 1 && list.operands().all(is_subrange));
            self.require("elements", fits, "the elements of a vector are one `!DISubrange`")?;
        }
        let own_tag = tag(self.node).unwrap_or_default();
        self.require(
            "discriminator",
            own_tag == "variant_part" || !self.has("discriminator"),
            "only a variant part has a discriminator",
        )?;
        if own_tag == "array_type" {
            return self.require("baseType", self.has("baseType"), "an array needs a `baseType`");
        }
        ["dataLocation", "associated", "allocated", "rank"].into_iter().try_for_each(|field| {
            self.require(field, !self.has(field), "this field is only for `DW_TAG_array_type`")
        })
    }

    fn file(&self) -> Check {
        let digits = match constant(self.node, "checksumkind", ConstantFamily::Checksum) {
            Some("CSK_MD5") => 32,
            Some("CSK_SHA1") => 40,
            Some(_) => 64,
            None => return Ok(()),
        };
        let checksum = self.node.get("checksum").and_then(Metadata::as_str).unwrap_or_default();
        let fits =
            checksum.len() == digits && checksum.bytes().all(|digit| digit.is_ascii_hexdigit());
        self.require(
            "checksum",
            fits,
            &format!("this kind of checksum has {digits} hexadecimal digits"),
        )
    }

    fn compile_unit(&self) -> Check {
        let filename = self.target("file").and_then(|file| file.get("filename")?.as_str());
        self.require("file", filename != Some(""), "the file needs a name")?;
        self.require(
            "enums",
            self.entries("enums").all(|entry| tag(entry) == Some("enumeration_type")),
            "`enums` lists enumerations",
        )?;
        let is_defined =
            |entry: &Node| kind_of(entry) == Some(DebugKind::DISubprogram) && is_definition(entry);
        self.require(
            "retainedTypes",
            !self.entries("retainedTypes").any(is_defined),
            "a retained subprogram is a declaration",
        )?;
        let is_own = |listed: &'m Field| {
            self.cx.node(&listed.value).is_some_and(|unit| std::ptr::eq(unit, self.node))
        };
        let is_listed = self.cx.named_metadata("llvm.dbg.cu").any(is_own);
        ensure!(
            is_listed && self.cx.keeps_debug_info(),
            InvalidDebugInfo,
            kind_span(self.node),
            "a compile unit must be listed in `!llvm.dbg.cu`, in a module with the flag `\"Debug Info Version\"`"
        );
        Ok(())
    }

    fn subprogram(&self) -> Check {
        self.one_reference_flag()?;
        self.require(
            "line",
            self.has("file") || !self.is_nonzero("line"),
            "a line needs a `file`",
        )?;
        self.require(
            "declaration",
            !self.target("declaration").is_some_and(is_definition),
            "`declaration` must not be a definition",
        )?;
        for retained in self.entries("retainedNodes") {
            let scope = retained.get("scope");
            let is_local = scope.is_some_and(|scope| is_of(self.cx, scope, NodeClass::LocalScope));
            let is_own = scope
                .and_then(|scope| subprogram_of(self.cx, scope))
                .is_none_or(|owner| std::ptr::eq(owner, self.node));
            // A variable or label with a wrong scope has its own finding.
            let is_excused = !is_local && kind_of(retained) != Some(DebugKind::DIImportedEntity);
            self.require(
                "retainedNodes",
                is_excused || (is_local && is_own),
                "each retained node has its scope in this subprogram",
            )?;
        }
        if is_definition(self.node) {
            return self.require("unit", self.has("unit"), "a definition needs its `unit`");
        }
        self.require(
            "unit",
            !self.has("unit"),
            "only a definition has a `unit`; is `DISPFlagDefinition` missing?",
        )?;
        self.require(
            "declaration",
            !self.has("declaration"),
            "only a definition has a `declaration`",
        )?;
        self.require(
            "flags",
            !has_flag(self.node, "DIFlagAllCallsDescribed"),
            "only a definition has `DIFlagAllCallsDescribed`",
        )
    }

    fn named(&self) -> Check {
        self.require(
            "name",
            self.node.get("name").and_then(Metadata::as_str) != Some(""),
            "the name cannot be empty",
        )?;
        match (self.kind, constant(self.node, "type", ConstantFamily::MacroKind)) {
            (DebugKind::DIMacro, Some(action)) => self.require(
                "type",
                matches!(action, "DW_MACINFO_define" | "DW_MACINFO_undef"),
                "the type is `DW_MACINFO_define` or `DW_MACINFO_undef`",
            ),
            (_, Some(action)) => self.require(
                "type",
                action == "DW_MACINFO_start_file",
                "the type is `DW_MACINFO_start_file`",
            ),
            _ => Ok(()),
        }
    }

    fn variable(&self) -> Check {
        match self.kind {
            DebugKind::DIGlobalVariable => self.require(
                "type",
                self.has("type") || !is_definition(self.node),
                "a definition needs a `type`",
            ),
            DebugKind::DILocalVariable => {
                let is_function =
                    self.target("type").and_then(kind_of) == Some(DebugKind::DISubroutineType);
                self.require(
                    "type",
                    !is_function,
                    "the type may be a pointer to a function, but not a function",
                )
            }
            _ => {
                self.require("var", self.has("var"), "`var` cannot be `null`")?;
                match (self.target("var"), self.target("expr")) {
                    (Some(variable), Some(expression)) => {
                        expressions::fragment(self.cx, variable, expression, kind_span(self.node))
                    }
                    _ => Ok(()),
                }
            }
        }
    }
}
