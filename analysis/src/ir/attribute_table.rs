//! The attribute keywords: where each may stand, and what argument it takes.

use bitflags::bitflags;
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Positions: u8 {
        const FUNCTION = 1;
        const PARAMETER = 2;
        const RESULT = 4;
    }
}

/// The shape of what follows an attribute's word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    None,
    Alignment,
    Bytes,
    Type,
    /// One integer or two.
    Pair,
    Range,
    Ranges,
    Memory,
    Captures,
    FpClasses,
    AllocKind,
    UnwindTable,
}

macro_rules! attributes {
    ($($variant:ident: $word:literal, $($position:ident)|+, $takes:ident;)*) => {
        /// An attribute's keyword. The old spellings that LLVM still reads, such as `nocapture` or
        /// `readonly` on a function, are kept as written; `AttributeSet` gives their meaning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(Display, EnumIter, EnumString, IntoStaticStr)]
        pub enum Attr {
            $(#[strum(serialize = $word)] $variant,)*
        }

        impl Attr {
            pub fn positions(self) -> Positions {
                match self {
                    $(Attr::$variant => $(Positions::$position)|+,)*
                }
            }

            pub fn takes(self) -> Takes {
                match self {
                    $(Attr::$variant => Takes::$takes,)*
                }
            }
        }
    };
}

attributes! {
    Align: "align", PARAMETER | RESULT, Alignment;
    AlignStack: "alignstack", FUNCTION | PARAMETER | RESULT, Alignment;
    AllocAlign: "allocalign", PARAMETER, None;
    AllocKind: "allockind", FUNCTION, AllocKind;
    AllocPtr: "allocptr", PARAMETER, None;
    AllocSize: "allocsize", FUNCTION, Pair;
    AlwaysInline: "alwaysinline", FUNCTION, None;
    ArgMemOnly: "argmemonly", FUNCTION, None;
    Builtin: "builtin", FUNCTION, None;
    ByRef: "byref", PARAMETER, Type;
    ByVal: "byval", PARAMETER, Type;
    Captures: "captures", PARAMETER, Captures;
    Cold: "cold", FUNCTION, None;
    Convergent: "convergent", FUNCTION, None;
    CoroElideSafe: "coro_elide_safe", FUNCTION, None;
    CoroOnlyDestroyWhenComplete: "coro_only_destroy_when_complete", FUNCTION, None;
    DeadOnReturn: "dead_on_return", PARAMETER, None;
    DeadOnUnwind: "dead_on_unwind", PARAMETER, None;
    Dereferenceable: "dereferenceable", PARAMETER | RESULT, Bytes;
    DereferenceableOrNull: "dereferenceable_or_null", PARAMETER | RESULT, Bytes;
    DisableSanitizerInstrumentation: "disable_sanitizer_instrumentation", FUNCTION, None;
    ElementType: "elementtype", PARAMETER, Type;
    FnRetThunkExtern: "fn_ret_thunk_extern", FUNCTION, None;
    Hot: "hot", FUNCTION, None;
    HybridPatchable: "hybrid_patchable", FUNCTION, None;
    ImmArg: "immarg", PARAMETER, None;
    InaccessibleMemOnly: "inaccessiblememonly", FUNCTION, None;
    InaccessibleMemOrArgMemOnly: "inaccessiblemem_or_argmemonly", FUNCTION, None;
    InAlloca: "inalloca", PARAMETER, Type;
    Initializes: "initializes", PARAMETER, Ranges;
    InlineHint: "inlinehint", FUNCTION, None;
    InReg: "inreg", PARAMETER | RESULT, None;
    JumpTable: "jumptable", FUNCTION, None;
    Memory: "memory", FUNCTION, Memory;
    MinSize: "minsize", FUNCTION, None;
    MustProgress: "mustprogress", FUNCTION, None;
    Naked: "naked", FUNCTION, None;
    Nest: "nest", PARAMETER, None;
    NoAlias: "noalias", PARAMETER | RESULT, None;
    NoBuiltin: "nobuiltin", FUNCTION, None;
    NoCallback: "nocallback", FUNCTION, None;
    NoCapture: "nocapture", PARAMETER, None;
    NoCfCheck: "nocf_check", FUNCTION, None;
    NoCreateUndefOrPoison: "nocreateundeforpoison", FUNCTION, None;
    NoDivergenceSource: "nodivergencesource", FUNCTION, None;
    NoDuplicate: "noduplicate", FUNCTION, None;
    NoExt: "noext", PARAMETER | RESULT, None;
    NoFpClass: "nofpclass", PARAMETER | RESULT, FpClasses;
    NoFree: "nofree", FUNCTION | PARAMETER, None;
    NoImplicitFloat: "noimplicitfloat", FUNCTION, None;
    NoInline: "noinline", FUNCTION, None;
    NoMerge: "nomerge", FUNCTION, None;
    NonLazyBind: "nonlazybind", FUNCTION, None;
    NonNull: "nonnull", PARAMETER | RESULT, None;
    NoProfile: "noprofile", FUNCTION, None;
    NoRecurse: "norecurse", FUNCTION, None;
    NoRedZone: "noredzone", FUNCTION, None;
    NoReturn: "noreturn", FUNCTION, None;
    NoSanitizeBounds: "nosanitize_bounds", FUNCTION, None;
    NoSanitizeCoverage: "nosanitize_coverage", FUNCTION, None;
    NoSync: "nosync", FUNCTION, None;
    NoUndef: "noundef", PARAMETER | RESULT, None;
    NoUnwind: "nounwind", FUNCTION, None;
    NullPointerIsValid: "null_pointer_is_valid", FUNCTION, None;
    OptDebug: "optdebug", FUNCTION, None;
    OptForFuzzing: "optforfuzzing", FUNCTION, None;
    OptNone: "optnone", FUNCTION, None;
    OptSize: "optsize", FUNCTION, None;
    Preallocated: "preallocated", FUNCTION | PARAMETER, Type;
    PresplitCoroutine: "presplitcoroutine", FUNCTION, None;
    Range: "range", PARAMETER | RESULT, Range;
    ReadNone: "readnone", FUNCTION | PARAMETER, None;
    ReadOnly: "readonly", FUNCTION | PARAMETER, None;
    Returned: "returned", PARAMETER, None;
    ReturnsTwice: "returns_twice", FUNCTION, None;
    SafeStack: "safestack", FUNCTION, None;
    SanitizeAddress: "sanitize_address", FUNCTION, None;
    SanitizeAllocToken: "sanitize_alloc_token", FUNCTION, None;
    SanitizeHwAddress: "sanitize_hwaddress", FUNCTION, None;
    SanitizeMemory: "sanitize_memory", FUNCTION, None;
    SanitizeMemTag: "sanitize_memtag", FUNCTION, None;
    SanitizeNumericalStability: "sanitize_numerical_stability", FUNCTION, None;
    SanitizeRealtime: "sanitize_realtime", FUNCTION, None;
    SanitizeRealtimeBlocking: "sanitize_realtime_blocking", FUNCTION, None;
    SanitizeThread: "sanitize_thread", FUNCTION, None;
    SanitizeType: "sanitize_type", FUNCTION, None;
    ShadowCallStack: "shadowcallstack", FUNCTION, None;
    SignExt: "signext", PARAMETER | RESULT, None;
    SkipProfile: "skipprofile", FUNCTION, None;
    Speculatable: "speculatable", FUNCTION, None;
    SpeculativeLoadHardening: "speculative_load_hardening", FUNCTION, None;
    Sret: "sret", PARAMETER, Type;
    Ssp: "ssp", FUNCTION, None;
    SspReq: "sspreq", FUNCTION, None;
    SspStrong: "sspstrong", FUNCTION, None;
    StrictFp: "strictfp", FUNCTION, None;
    SwiftAsync: "swiftasync", PARAMETER, None;
    SwiftError: "swifterror", PARAMETER, None;
    SwiftSelf: "swiftself", PARAMETER, None;
    UwTable: "uwtable", FUNCTION, UnwindTable;
    VScaleRange: "vscale_range", FUNCTION, Pair;
    WillReturn: "willreturn", FUNCTION, None;
    Writable: "writable", PARAMETER, None;
    WriteOnly: "writeonly", FUNCTION | PARAMETER, None;
    ZeroExt: "zeroext", PARAMETER | RESULT, None;
}
