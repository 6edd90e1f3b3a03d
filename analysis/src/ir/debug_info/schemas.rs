//! One row per node kind and one per field, in the order that LLVM prints them.

use super::ConstantFamily as Family;
use super::DebugKind::{self, *};
use super::FieldKind::{self, *};
use super::NodeClass::{self, Any, Dynamic, DynamicOrMember, Exactly, LocalScope, Scope, Type};
use super::{FieldSchema, Presence};
use crate::source::Releases;

const fn optional(name: &'static str, kind: FieldKind) -> FieldSchema {
    FieldSchema { name, kind, presence: Presence::Optional, releases: Releases::ALL }
}

const fn required(name: &'static str, kind: FieldKind) -> FieldSchema {
    FieldSchema { name, kind, presence: Presence::Required, releases: Releases::ALL }
}

const fn non_null(name: &'static str, kind: FieldKind) -> FieldSchema {
    FieldSchema { name, kind, presence: Presence::NonNull, releases: Releases::ALL }
}

const fn since(first: u8, field: FieldSchema) -> FieldSchema {
    FieldSchema { releases: Releases::since(first), ..field }
}

const TAG: FieldSchema = optional("tag", Constant(Family::Tag));
const REQUIRED_TAG: FieldSchema = required("tag", Constant(Family::Tag));
const NAME: FieldSchema = optional("name", String);
const LINKAGE_NAME: FieldSchema = optional("linkageName", String);
const FILE: FieldSchema = optional("file", Node(Exactly(DIFile)));
const LINE: FieldSchema = optional("line", Unsigned(32));
const COLUMN: FieldSchema = optional("column", Unsigned(16));
const SCOPE: FieldSchema = optional("scope", Node(Scope));
const LOCAL_SCOPE: FieldSchema = non_null("scope", Node(LocalScope));
const TYPE: FieldSchema = optional("type", Node(Type));
const SIZE: FieldSchema = optional("size", UnsignedOrNode(Dynamic));
const OFFSET: FieldSchema = optional("offset", UnsignedOrNode(Any));
const ALIGN: FieldSchema = optional("align", Unsigned(32));
const FLAGS: FieldSchema = optional("flags", Flags(Family::Flag));
const ENCODING: FieldSchema = optional("encoding", Constant(Family::Encoding));
const ANNOTATIONS: FieldSchema = optional("annotations", Node(Any));
const TEMPLATE_PARAMS: FieldSchema = optional("templateParams", List(NodeClass::TemplateParameter));
const EXTRA_INHABITANTS: FieldSchema = since(20, optional("num_extra_inhabitants", Unsigned(32)));

pub(super) fn schema(kind: DebugKind) -> (&'static str, &'static [FieldSchema]) {
    match kind {
        DIArgList => ("The values from which a debug record computes a variable.", &[]),
        DIAssignID => {
            ("Links a store to the `#dbg_assign` record of the same source assignment.", &[])
        }
        DIBasicType => ("A primitive type, such as `int` or `float`.", BASIC_TYPE),
        DICommonBlock => ("A Fortran common block.", COMMON_BLOCK),
        DICompileUnit => ("One translation unit: the root of its debug info.", COMPILE_UNIT),
        DICompositeType => {
            ("A type made of others: a struct, class, union, enumeration or array.", COMPOSITE_TYPE)
        }
        DIDerivedType => (
            "A type built on one other, such as a pointer or typedef; also a member.",
            DERIVED_TYPE,
        ),
        DIEnumerator => ("One named value of an enumeration.", ENUMERATOR),
        DIExpression => ("A DWARF stack program that computes a variable from its location.", &[]),
        DIFile => ("A source file.", SOURCE_FILE),
        DIFixedPointType => ("A number type with a fixed scale factor.", FIXED_POINT_TYPE),
        DIGenericSubrange => {
            ("The bounds of every dimension of an array of unknown rank.", SUBRANGE)
        }
        DIGlobalVariable => ("A source variable with static storage.", GLOBAL_VARIABLE),
        DIGlobalVariableExpression => {
            ("Pairs a global source variable with how to find it.", VARIABLE_EXPRESSION)
        }
        DIImportedEntity => ("A name brought into a scope, as by `using`.", IMPORTED_ENTITY),
        DILabel => ("A source label.", LABEL),
        DILexicalBlock => ("A nested scope in a function.", LEXICAL_BLOCK),
        DILexicalBlockFile => {
            ("Gives part of a scope another file or a discriminator.", LEXICAL_BLOCK_FILE)
        }
        DILocalVariable => {
            ("A local source variable, or a parameter if it has `arg`.", LOCAL_VARIABLE)
        }
        DILocation => {
            ("A line and column in a scope, and the call that it was inlined at.", LOCATION)
        }
        DIMacro => ("A `#define` or `#undef`.", MACRO),
        DIMacroFile => ("An included file and the macros in it.", MACRO_FILE),
        DIModule => ("A source-language module.", MODULE),
        DINamespace => ("A namespace.", NAMESPACE),
        DIObjCProperty => ("An Objective-C property.", OBJC_PROPERTY),
        DIStringType => {
            ("A Fortran string type, whose length may be known only at run time.", STRING_TYPE)
        }
        DISubprogram => {
            ("A source function: a definition if `distinct`, otherwise a declaration.", SUBPROGRAM)
        }
        DISubrange => ("The bounds of one dimension of an array.", SUBRANGE),
        DISubrangeType => {
            ("A scalar type restricted to a range, as in Ada or Pascal.", SUBRANGE_TYPE)
        }
        DISubroutineType => ("A function type: the result, then the parameters.", SUBROUTINE_TYPE),
        DITemplateTypeParameter => ("A type argument of a template.", TEMPLATE_TYPE_PARAMETER),
        DITemplateValueParameter => {
            ("A value, template or pack argument of a template.", TEMPLATE_VALUE_PARAMETER)
        }
        GenericDINode => ("A DWARF entry that has no node kind of its own.", GENERIC),
    }
}

const BASIC_TYPE: &[FieldSchema] = &[
    TAG,
    NAME,
    since(23, SCOPE),
    since(23, FILE),
    since(23, LINE),
    SIZE,
    ALIGN,
    since(22, optional("dataSize", Unsigned(32))),
    ENCODING,
    EXTRA_INHABITANTS,
    FLAGS,
];

const COMMON_BLOCK: &[FieldSchema] = &[
    required("scope", Node(Scope)),
    optional("declaration", Node(Exactly(DIGlobalVariable))),
    NAME,
    optional("file", Node(Any)),
    LINE,
];

const COMPILE_UNIT: &[FieldSchema] = &[
    optional("language", Constant(Family::Language)),
    since(22, optional("sourceLanguageName", Constant(Family::LanguageName))),
    since(22, optional("sourceLanguageVersion", Unsigned(32))),
    non_null("file", Node(Exactly(DIFile))),
    optional("producer", String),
    optional("isOptimized", Bool),
    optional("flags", String),
    optional("runtimeVersion", Unsigned(32)),
    optional("splitDebugFilename", String),
    optional("emissionKind", Constant(Family::Emission)),
    optional("enums", List(Exactly(DICompositeType))),
    optional("retainedTypes", List(NodeClass::RetainedType)),
    optional("globals", List(Exactly(DIGlobalVariableExpression))),
    optional("imports", List(Exactly(DIImportedEntity))),
    optional("macros", List(NodeClass::Macro)),
    optional("dwoId", Unsigned(64)),
    optional("splitDebugInlining", Bool),
    optional("debugInfoForProfiling", Bool),
    optional("nameTableKind", Constant(Family::NameTable)),
    optional("rangesBaseAddress", Bool),
    optional("sysroot", String),
    optional("sdk", String),
    since(23, optional("dialect", Constant(Family::Dialect))),
];

const COMPOSITE_TYPE: &[FieldSchema] = &[
    REQUIRED_TAG,
    NAME,
    SCOPE,
    FILE,
    LINE,
    optional("baseType", Node(Type)),
    SIZE,
    ALIGN,
    OFFSET,
    EXTRA_INHABITANTS,
    FLAGS,
    optional("elements", List(Any)),
    optional("runtimeLang", Constant(Family::Language)),
    optional("vtableHolder", Node(Type)),
    TEMPLATE_PARAMS,
    optional("identifier", String),
    optional("discriminator", Node(Exactly(DIDerivedType))),
    optional("dataLocation", Node(Any)),
    optional("associated", Node(Any)),
    optional("allocated", Node(Any)),
    optional("rank", SignedOrNode(Any)),
    ANNOTATIONS,
    since(20, optional("specification", Node(Any))),
    since(21, optional("enumKind", Constant(Family::EnumKind))),
    since(21, optional("bitStride", Node(Any))),
];

const DERIVED_TYPE: &[FieldSchema] = &[
    REQUIRED_TAG,
    NAME,
    SCOPE,
    FILE,
    LINE,
    required("baseType", Node(Type)),
    SIZE,
    ALIGN,
    OFFSET,
    FLAGS,
    optional("extraData", Node(Any)),
    optional("dwarfAddressSpace", Unsigned(32)),
    ANNOTATIONS,
    since(19, optional("ptrAuthKey", Unsigned(3))),
    since(19, optional("ptrAuthIsAddressDiscriminated", Bool)),
    since(19, optional("ptrAuthExtraDiscriminator", Unsigned(16))),
    since(19, optional("ptrAuthIsaPointer", Bool)),
    since(19, optional("ptrAuthAuthenticatesNullValues", Bool)),
];

const ENUMERATOR: &[FieldSchema] =
    &[required("name", String), required("value", Integer), optional("isUnsigned", Bool)];

const SOURCE_FILE: &[FieldSchema] = &[
    required("filename", String),
    required("directory", String),
    optional("checksumkind", Constant(Family::Checksum)),
    optional("checksum", String),
    optional("source", String),
];

const FIXED_POINT_TYPE: &[FieldSchema] = &[
    TAG,
    NAME,
    since(23, SCOPE),
    since(23, FILE),
    since(23, LINE),
    SIZE,
    ALIGN,
    ENCODING,
    FLAGS,
    optional("kind", Constant(Family::FixedPoint)),
    optional("factor", Signed(64)),
    optional("numerator", Integer),
    optional("denominator", Integer),
];

const GLOBAL_VARIABLE: &[FieldSchema] = &[
    NAME,
    LINKAGE_NAME,
    SCOPE,
    FILE,
    LINE,
    TYPE,
    optional("isLocal", Bool),
    optional("isDefinition", Bool),
    optional("declaration", Node(Exactly(DIDerivedType))),
    optional("templateParams", Node(Any)),
    ALIGN,
    ANNOTATIONS,
];

const VARIABLE_EXPRESSION: &[FieldSchema] = &[
    required("var", Node(Exactly(DIGlobalVariable))),
    required("expr", Node(Exactly(DIExpression))),
];

const IMPORTED_ENTITY: &[FieldSchema] = &[
    REQUIRED_TAG,
    NAME,
    required("scope", Node(Scope)),
    optional("entity", Node(NodeClass::Entry)),
    optional("file", Node(Any)),
    LINE,
    optional("elements", Node(Any)),
];

const LABEL: &[FieldSchema] = &[
    LOCAL_SCOPE,
    required("name", String),
    required("file", Node(Exactly(DIFile))),
    required("line", Unsigned(32)),
    since(21, COLUMN),
    since(21, optional("isArtificial", Bool)),
    since(21, optional("coroSuspendIdx", Unsigned(64))),
];

const LEXICAL_BLOCK: &[FieldSchema] = &[LOCAL_SCOPE, optional("file", Node(Any)), LINE, COLUMN];

const LEXICAL_BLOCK_FILE: &[FieldSchema] =
    &[LOCAL_SCOPE, optional("file", Node(Any)), required("discriminator", Unsigned(32))];

const LOCAL_VARIABLE: &[FieldSchema] = &[
    NAME,
    optional("arg", Unsigned(16)),
    LOCAL_SCOPE,
    FILE,
    LINE,
    TYPE,
    FLAGS,
    ALIGN,
    ANNOTATIONS,
];

const LOCATION: &[FieldSchema] = &[
    LINE,
    COLUMN,
    LOCAL_SCOPE,
    optional("inlinedAt", Node(Exactly(DILocation))),
    optional("isImplicitCode", Bool),
    since(21, optional("atomGroup", Unsigned(64))),
    since(21, optional("atomRank", Unsigned(8))),
];

const MACRO: &[FieldSchema] = &[
    required("type", Constant(Family::MacroKind)),
    LINE,
    required("name", String),
    optional("value", String),
];

const MACRO_FILE: &[FieldSchema] = &[
    optional("type", Constant(Family::MacroKind)),
    LINE,
    required("file", Node(Exactly(DIFile))),
    optional("nodes", List(NodeClass::Macro)),
];

const MODULE: &[FieldSchema] = &[
    required("scope", Node(Any)),
    required("name", String),
    optional("configMacros", String),
    optional("includePath", String),
    optional("apinotes", String),
    optional("file", Node(Any)),
    LINE,
    optional("isDecl", Bool),
];

const NAMESPACE: &[FieldSchema] =
    &[NAME, required("scope", Node(Scope)), optional("exportSymbols", Bool)];

const OBJC_PROPERTY: &[FieldSchema] = &[
    NAME,
    FILE,
    LINE,
    optional("setter", String),
    optional("getter", String),
    optional("attributes", Unsigned(32)),
    TYPE,
];

const STRING_TYPE: &[FieldSchema] = &[
    TAG,
    NAME,
    optional("stringLength", Node(Any)),
    optional("stringLengthExpression", Node(Any)),
    optional("stringLocationExpression", Node(Any)),
    optional("size", UnsignedOrNode(Any)),
    ALIGN,
    ENCODING,
];

const SUBPROGRAM: &[FieldSchema] = &[
    NAME,
    LINKAGE_NAME,
    SCOPE,
    FILE,
    LINE,
    optional("type", Node(Exactly(DISubroutineType))),
    optional("isLocal", Bool),
    optional("isDefinition", Bool),
    optional("scopeLine", Unsigned(32)),
    optional("containingType", Node(Type)),
    optional("virtuality", Constant(Family::Virtuality)),
    optional("virtualIndex", Unsigned(32)),
    optional("thisAdjustment", Signed(32)),
    FLAGS,
    optional("spFlags", Flags(Family::SubprogramFlag)),
    optional("isOptimized", Bool),
    optional("unit", Node(Exactly(DICompileUnit))),
    TEMPLATE_PARAMS,
    optional("declaration", Node(Exactly(DISubprogram))),
    optional("retainedNodes", List(NodeClass::RetainedLocal)),
    optional("thrownTypes", List(Type)),
    ANNOTATIONS,
    since(15, optional("targetFuncName", String)),
    since(21, optional("keyInstructions", Bool)),
];

const SUBRANGE: &[FieldSchema] = &[
    optional("count", SignedOrNode(Dynamic)),
    optional("lowerBound", SignedOrNode(Dynamic)),
    optional("upperBound", SignedOrNode(Dynamic)),
    optional("stride", SignedOrNode(Dynamic)),
];

const SUBRANGE_TYPE: &[FieldSchema] = &[
    NAME,
    optional("file", Node(Any)),
    LINE,
    optional("scope", Node(Any)),
    SIZE,
    ALIGN,
    FLAGS,
    optional("baseType", Node(Type)),
    optional("lowerBound", SignedOrNode(DynamicOrMember)),
    optional("upperBound", SignedOrNode(DynamicOrMember)),
    optional("stride", SignedOrNode(Dynamic)),
    optional("bias", SignedOrNode(Dynamic)),
];

const SUBROUTINE_TYPE: &[FieldSchema] =
    &[FLAGS, optional("cc", Constant(Family::CallingConvention)), required("types", List(Type))];

const TEMPLATE_TYPE_PARAMETER: &[FieldSchema] =
    &[NAME, required("type", Node(Type)), optional("defaulted", Bool)];

const TEMPLATE_VALUE_PARAMETER: &[FieldSchema] =
    &[TAG, NAME, TYPE, optional("defaulted", Bool), required("value", Node(Any))];

const GENERIC: &[FieldSchema] =
    &[REQUIRED_TAG, optional("header", String), optional("operands", Operands)];
