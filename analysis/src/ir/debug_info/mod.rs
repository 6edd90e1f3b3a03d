//! What LLVM knows of each specialised metadata node, such as `!DILocation(…)`: its fields, what each may
//! hold, and the named constants (`DW_TAG_member`, `DIFlagPrototyped`) that they take.
//!
//! The grammar reads fields generically. Verification, hover and completion all read these rows.

mod schemas;

use std::sync::LazyLock;

use itertools::Itertools;
use strum::{EnumIter, EnumString, IntoStaticStr};

use crate::source::Releases;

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

    pub fn releases(self) -> Releases {
        match self {
            Self::DIAssignID => Releases::since(16),
            Self::DIFixedPointType | Self::DISubrangeType => Releases::since(21),
            _ => Releases::ALL,
        }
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
    pub releases: Releases,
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
    Dialect,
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

#[derive(Clone, Copy, Debug)]
pub struct NamedConstant {
    pub name: &'static str,
    pub value: u64,
    pub releases: Releases,
}

const fn named(name: &'static str, value: u64) -> NamedConstant {
    NamedConstant { name, value, releases: Releases::ALL }
}

const CHECKSUMS: &[NamedConstant] =
    &[named("CSK_MD5", 1), named("CSK_SHA1", 2), named("CSK_SHA256", 3)];
const EMISSIONS: &[NamedConstant] = &[
    named("DebugDirectivesOnly", 3),
    named("FullDebug", 1),
    named("LineTablesOnly", 2),
    named("NoDebug", 0),
];
const NAME_TABLES: &[NamedConstant] = &[
    NamedConstant { releases: Releases::since(17), ..named("Apple", 3) },
    named("Default", 0),
    named("GNU", 1),
    named("None", 2),
];
const FIXED_POINTS: &[NamedConstant] =
    &[named("Binary", 0), named("Decimal", 1), named("Rational", 2)];

/// Written by `scripts/generate-debug-constants`, sorted by name.
static CONSTANTS: LazyLock<Vec<NamedConstant>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let (name, value, releases) = line.split(' ').collect_tuple()?;
        Some(NamedConstant { name, value: value.parse().ok()?, releases: releases.parse().ok()? })
    };
    include_str!("constants.txt").lines().filter_map(row).collect()
});

impl ConstantFamily {
    /// Sorted by name.
    pub fn constants(self) -> &'static [NamedConstant] {
        let prefix = match self {
            Self::Checksum => return CHECKSUMS,
            Self::Emission => return EMISSIONS,
            Self::NameTable => return NAME_TABLES,
            Self::FixedPoint => return FIXED_POINTS,
            Self::Dialect => "DW_LLVM_LANG_DIALECT_",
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
        let rest = &CONSTANTS[CONSTANTS.partition_point(|row| row.name < prefix)..];
        &rest[..rest.partition_point(|row| row.name.starts_with(prefix))]
    }

    pub fn find(self, name: &str) -> Option<&'static NamedConstant> {
        let constants = self.constants();
        constants.binary_search_by_key(&name, |row| row.name).ok().map(|index| &constants[index])
    }

    pub fn name_of(self, value: u64) -> Option<&'static str> {
        self.constants().iter().find(|row| row.value == value).map(|row| row.name)
    }

    /// The largest number that may stand in place of a name, if a number may.
    pub fn largest_number(self) -> Option<u64> {
        match self {
            Self::Checksum => None,
            Self::Virtuality | Self::FixedPoint | Self::Dialect => Some(2),
            Self::Emission | Self::NameTable => Some(3),
            Self::EnumKind => Some(1),
            Self::Encoding | Self::CallingConvention | Self::MacroKind => Some(0xff),
            Self::Tag | Self::Language => Some(0xffff),
            Self::LanguageName | Self::Flag | Self::SubprogramFlag => Some(u32::MAX.into()),
            Self::Operation => Some(u64::MAX),
        }
    }
}
