//! What LLVM knows of each specialised metadata node, such as `!DILocation(…)`: its fields, what each may
//! hold, and the named constants (`DW_TAG_member`, `DIFlagPrototyped`) that they take.
//!
//! The grammar reads fields generically. Verification, hover and completion all read these rows.

mod schemas;

use strum::{EnumIter, EnumString, IntoStaticStr};

/// The word after `!` in a specialised node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumString, IntoStaticStr)]
#[allow(clippy::enum_variant_names, reason = "the variants are spelt as in IR")]
pub enum DebugKind {
    DIArgList,
    DIAssignID,
    DIBasicType,
    DICommonBlock,
    DICompileUnit,
    DICompositeType,
    DIDerivedType,
    DIEnumerator,
    DIExpression,
    DIFile,
    DIFixedPointType,
    DIGenericSubrange,
    DIGlobalVariable,
    DIGlobalVariableExpression,
    DIImportedEntity,
    DILabel,
    DILexicalBlock,
    DILexicalBlockFile,
    DILocalVariable,
    DILocation,
    DIMacro,
    DIMacroFile,
    DIModule,
    DINamespace,
    DIObjCProperty,
    DIStringType,
    DISubprogram,
    DISubrange,
    DISubrangeType,
    DISubroutineType,
    DITemplateTypeParameter,
    DITemplateValueParameter,
    GenericDINode,
}

impl DebugKind {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// One sentence on what the node describes.
    pub fn summary(self) -> &'static str {
        schemas::schema(self).0
    }

    /// Empty for `DIExpression` and `DIArgList`, whose operands have no names.
    pub fn fields(self) -> &'static [FieldSchema] {
        schemas::schema(self).1
    }

    pub fn field(self, name: &str) -> Option<&'static FieldSchema> {
        self.fields().iter().find(|field| field.name == name)
    }

    pub fn is_type(self) -> bool {
        use DebugKind::*;
        matches!(
            self,
            DIBasicType
                | DICompositeType
                | DIDerivedType
                | DIFixedPointType
                | DIStringType
                | DISubrangeType
                | DISubroutineType
        )
    }

    pub fn is_local_scope(self) -> bool {
        matches!(self, Self::DISubprogram | Self::DILexicalBlock | Self::DILexicalBlockFile)
    }

    pub fn is_scope(self) -> bool {
        use DebugKind::*;
        let holds_names =
            matches!(self, DIFile | DICompileUnit | DINamespace | DIModule | DICommonBlock);
        holds_names || self.is_type() || self.is_local_scope()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct FieldSchema {
    pub name: &'static str,
    pub kind: FieldKind,
    pub presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Optional,
    /// Must be written, though it may be `null`.
    Required,
    NonNull,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Bool,
    String,
    /// An unsigned integer of this many bits.
    Unsigned(u32),
    /// A signed integer of this many bits.
    Signed(u32),
    /// An integer of any size and sign.
    Integer,
    /// A constant of the family, or its number.
    Constant(ConstantFamily),
    /// Constants of the family and numbers, joined by `|`.
    Flags(ConstantFamily),
    Node(NodeClass),
    /// A reference to a tuple of such nodes.
    List(NodeClass),
    /// A signed 64-bit integer, or a node that gives the value at run time.
    SignedOrNode(NodeClass),
    /// An unsigned 64-bit integer, or a node that gives the value at run time.
    UnsignedOrNode(NodeClass),
    /// Operands in braces, with no `!` before them.
    Operands,
}

/// What a field may refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeClass {
    Any,
    Exactly(DebugKind),
    Type,
    Scope,
    LocalScope,
    /// Any node that becomes a DWARF entry.
    Entry,
    TemplateParameter,
    Macro,
    /// A variable or an expression.
    Dynamic,
    /// A variable, an expression or a member.
    DynamicOrMember,
    RetainedType,
    RetainedLocal,
}

impl NodeClass {
    pub fn admits(self, kind: DebugKind) -> bool {
        use DebugKind::*;
        match self {
            Self::Any => true,
            Self::Exactly(expected) => kind == expected,
            Self::Type => kind.is_type(),
            Self::Scope => kind.is_scope(),
            Self::LocalScope => kind.is_local_scope(),
            Self::Entry => !matches!(
                kind,
                DIArgList
                    | DIAssignID
                    | DIExpression
                    | DIGlobalVariableExpression
                    | DILocation
                    | DIMacro
                    | DIMacroFile
            ),
            Self::TemplateParameter => {
                matches!(kind, DITemplateTypeParameter | DITemplateValueParameter)
            }
            Self::Macro => matches!(kind, DIMacro | DIMacroFile),
            Self::Dynamic => matches!(kind, DILocalVariable | DIGlobalVariable | DIExpression),
            Self::DynamicOrMember => kind == DIDerivedType || Self::Dynamic.admits(kind),
            Self::RetainedType => kind.is_type() || kind == DISubprogram,
            Self::RetainedLocal => matches!(kind, DILocalVariable | DILabel | DIImportedEntity),
        }
    }

    pub fn describe(self) -> String {
        let text = match self {
            Self::Exactly(kind) => return format!("a `!{}`", kind.name()),
            Self::Any => "metadata",
            Self::Type => "a type node, such as a `!DIBasicType`",
            Self::Scope => "a scope, such as a `!DIFile` or a `!DISubprogram`",
            Self::LocalScope => "a `!DISubprogram` or a lexical block",
            Self::Entry => "a debug-info entry",
            Self::TemplateParameter => {
                "a `!DITemplateTypeParameter` or a `!DITemplateValueParameter`"
            }
            Self::Macro => "a `!DIMacro` or a `!DIMacroFile`",
            Self::Dynamic => "an integer, a variable or a `!DIExpression`",
            Self::DynamicOrMember => "an integer, a variable, a member or a `!DIExpression`",
            Self::RetainedType => "a type node or the declaration of a subprogram",
            Self::RetainedLocal => "a `!DILocalVariable`, a `!DILabel` or a `!DIImportedEntity`",
        };
        text.to_owned()
    }
}

/// A set of named constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantFamily {
    Tag,
    Operation,
    Encoding,
    Language,
    LanguageName,
    Virtuality,
    CallingConvention,
    EnumKind,
    MacroKind,
    Flag,
    SubprogramFlag,
    Checksum,
    Emission,
    NameTable,
    FixedPoint,
}

type Constants = Vec<(&'static str, u64)>;

/// Written by `scripts/generate-debug-constants`, sorted by name.
static CONSTANTS: std::sync::LazyLock<Constants> = std::sync::LazyLock::new(|| {
    let row = |line: &'static str| {
        line.split_once(' ').and_then(|(name, value)| Some((name, value.parse().ok()?)))
    };
    include_str!("constants.txt").lines().filter_map(row).collect()
});

impl ConstantFamily {
    /// Every name with its value, sorted by name.
    pub fn constants(self) -> &'static [(&'static str, u64)] {
        let prefix = match self {
            Self::Checksum => return &[("CSK_MD5", 1), ("CSK_SHA1", 2), ("CSK_SHA256", 3)],
            Self::Emission => {
                return &[
                    ("DebugDirectivesOnly", 3),
                    ("FullDebug", 1),
                    ("LineTablesOnly", 2),
                    ("NoDebug", 0),
                ];
            }
            Self::NameTable => return &[("Apple", 3), ("Default", 0), ("GNU", 1), ("None", 2)],
            Self::FixedPoint => return &[("Binary", 0), ("Decimal", 1), ("Rational", 2)],
            Self::Tag => "DW_TAG_",
            Self::Operation => "DW_OP_",
            Self::Encoding => "DW_ATE_",
            Self::Language => "DW_LANG_",
            Self::LanguageName => "DW_LNAME_",
            Self::Virtuality => "DW_VIRTUALITY_",
            Self::CallingConvention => "DW_CC_",
            Self::EnumKind => "DW_APPLE_ENUM_KIND_",
            Self::MacroKind => "DW_MACINFO_",
            Self::Flag => "DIFlag",
            Self::SubprogramFlag => "DISPFlag",
        };
        let rest = &CONSTANTS[CONSTANTS.partition_point(|(name, _)| *name < prefix)..];
        &rest[..rest.partition_point(|(name, _)| name.starts_with(prefix))]
    }

    pub fn value(self, name: &str) -> Option<u64> {
        let constants = self.constants();
        constants.binary_search_by_key(&name, |row| row.0).ok().map(|index| constants[index].1)
    }

    pub fn name_of(self, value: u64) -> Option<&'static str> {
        self.constants().iter().find(|row| row.1 == value).map(|row| row.0)
    }

    /// The largest number that may stand in place of a name, if a number may.
    pub fn largest_number(self) -> Option<u64> {
        match self {
            Self::Checksum => None,
            Self::Virtuality | Self::FixedPoint => Some(2),
            Self::Emission | Self::NameTable => Some(3),
            Self::EnumKind => Some(1),
            Self::Encoding | Self::CallingConvention | Self::MacroKind => Some(0xff),
            Self::Tag | Self::Language => Some(0xffff),
            Self::LanguageName | Self::Flag | Self::SubprogramFlag => Some(u32::MAX.into()),
            Self::Operation => Some(u64::MAX),
        }
    }
}
