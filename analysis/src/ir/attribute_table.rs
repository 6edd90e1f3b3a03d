//! The attribute keywords: where each may stand, what argument it takes, and who reads it.

use bitflags::bitflags;
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use crate::source::Releases;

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
    OptionalBytes,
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
    Denormal,
}

macro_rules! attributes {
    ($($variant:ident: $word:literal, $($position:ident)|+, $takes:ident $(, since $first:literal)?;)*) => {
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

            pub fn releases(self) -> Releases {
                match self {
                    $($(Attr::$variant => Releases::since($first),)?)*
                    _ => Releases::ALL,
                }
            }
        }
    };
}

attributes! {
    Align: "align", PARAMETER | RESULT, Alignment;
    AlignStack: "alignstack", FUNCTION | PARAMETER | RESULT, Alignment;
    AllocAlign: "allocalign", PARAMETER, None, since 15;
    AllocKind: "allockind", FUNCTION, AllocKind, since 15;
    AllocPtr: "allocptr", PARAMETER, None, since 15;
    AllocSize: "allocsize", FUNCTION, Pair;
    AlwaysInline: "alwaysinline", FUNCTION, None;
    ArgMemOnly: "argmemonly", FUNCTION, None;
    Builtin: "builtin", FUNCTION, None;
    ByRef: "byref", PARAMETER, Type;
    ByVal: "byval", PARAMETER, Type;
    Captures: "captures", PARAMETER, Captures, since 20;
    Cold: "cold", FUNCTION, None;
    Convergent: "convergent", FUNCTION, None;
    CoroElideSafe: "coro_elide_safe", FUNCTION, None, since 20;
    CoroOnlyDestroyWhenComplete: "coro_only_destroy_when_complete", FUNCTION, None, since 18;
    DeadOnReturn: "dead_on_return", PARAMETER, OptionalBytes, since 21;
    DeadOnUnwind: "dead_on_unwind", PARAMETER, None, since 18;
    DenormalFpEnv: "denormal_fpenv", FUNCTION, Denormal, since 23;
    Dereferenceable: "dereferenceable", PARAMETER | RESULT, Bytes;
    DereferenceableOrNull: "dereferenceable_or_null", PARAMETER | RESULT, Bytes;
    DisableSanitizerInstrumentation: "disable_sanitizer_instrumentation", FUNCTION, None;
    ElementType: "elementtype", PARAMETER, Type;
    Flatten: "flatten", FUNCTION, None, since 23;
    FnRetThunkExtern: "fn_ret_thunk_extern", FUNCTION, None, since 15;
    Hot: "hot", FUNCTION, None;
    HybridPatchable: "hybrid_patchable", FUNCTION, None, since 19;
    ImmArg: "immarg", PARAMETER, None;
    InaccessibleMemOnly: "inaccessiblememonly", FUNCTION, None;
    InaccessibleMemOrArgMemOnly: "inaccessiblemem_or_argmemonly", FUNCTION, None;
    InAlloca: "inalloca", PARAMETER, Type;
    Initializes: "initializes", PARAMETER, Ranges, since 19;
    InlineHint: "inlinehint", FUNCTION, None;
    InReg: "inreg", PARAMETER | RESULT, None;
    JumpTable: "jumptable", FUNCTION, None;
    Memory: "memory", FUNCTION, Memory, since 16;
    MinSize: "minsize", FUNCTION, None;
    MustProgress: "mustprogress", FUNCTION, None;
    Naked: "naked", FUNCTION, None;
    Nest: "nest", PARAMETER, None;
    NoAlias: "noalias", PARAMETER | RESULT, None;
    NoBuiltin: "nobuiltin", FUNCTION, None;
    NoCallback: "nocallback", FUNCTION, None;
    NoCapture: "nocapture", PARAMETER, None;
    NoCfCheck: "nocf_check", FUNCTION, None;
    NoCreateUndefOrPoison: "nocreateundeforpoison", FUNCTION, None, since 22;
    NoDivergenceSource: "nodivergencesource", FUNCTION, None, since 20;
    NoDuplicate: "noduplicate", FUNCTION, None;
    NoExt: "noext", PARAMETER | RESULT, None, since 20;
    NoFpClass: "nofpclass", PARAMETER | RESULT, FpClasses, since 17;
    NoFree: "nofree", FUNCTION | PARAMETER, None;
    NoImplicitFloat: "noimplicitfloat", FUNCTION, None;
    NoInline: "noinline", FUNCTION, None;
    NoIpa: "noipa", FUNCTION, None, since 23;
    NoMerge: "nomerge", FUNCTION, None;
    NonLazyBind: "nonlazybind", FUNCTION, None;
    NonNull: "nonnull", PARAMETER | RESULT, None;
    NoOutline: "nooutline", FUNCTION, None, since 23;
    NoProfile: "noprofile", FUNCTION, None;
    NoRecurse: "norecurse", FUNCTION, None;
    NoRedZone: "noredzone", FUNCTION, None;
    NoReturn: "noreturn", FUNCTION, None;
    NoSanitizeBounds: "nosanitize_bounds", FUNCTION, None, since 15;
    NoSanitizeCoverage: "nosanitize_coverage", FUNCTION, None;
    NoSync: "nosync", FUNCTION, None;
    NoUndef: "noundef", PARAMETER | RESULT, None;
    NoUnwind: "nounwind", FUNCTION, None;
    NullPointerIsValid: "null_pointer_is_valid", FUNCTION, None;
    OptDebug: "optdebug", FUNCTION, None, since 18;
    OptForFuzzing: "optforfuzzing", FUNCTION, None;
    OptNone: "optnone", FUNCTION, None;
    OptSize: "optsize", FUNCTION, None;
    Preallocated: "preallocated", FUNCTION | PARAMETER, Type;
    PresplitCoroutine: "presplitcoroutine", FUNCTION, None, since 15;
    Range: "range", PARAMETER | RESULT, Range, since 19;
    ReadNone: "readnone", FUNCTION | PARAMETER, None;
    ReadOnly: "readonly", FUNCTION | PARAMETER, None;
    Returned: "returned", PARAMETER, None;
    ReturnsTwice: "returns_twice", FUNCTION, None;
    SafeStack: "safestack", FUNCTION, None;
    SanitizeAddress: "sanitize_address", FUNCTION, None;
    SanitizeAllocToken: "sanitize_alloc_token", FUNCTION, None, since 22;
    SanitizeHwAddress: "sanitize_hwaddress", FUNCTION, None;
    SanitizeMemory: "sanitize_memory", FUNCTION, None;
    SanitizeMemTag: "sanitize_memtag", FUNCTION, None;
    SanitizeNumericalStability: "sanitize_numerical_stability", FUNCTION, None, since 19;
    SanitizeRealtime: "sanitize_realtime", FUNCTION, None, since 20;
    SanitizeRealtimeBlocking: "sanitize_realtime_blocking", FUNCTION, None, since 20;
    SanitizeThread: "sanitize_thread", FUNCTION, None;
    SanitizeType: "sanitize_type", FUNCTION, None, since 20;
    ShadowCallStack: "shadowcallstack", FUNCTION, None;
    SignExt: "signext", PARAMETER | RESULT, None;
    SkipProfile: "skipprofile", FUNCTION, None, since 16;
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
    Writable: "writable", PARAMETER, None, since 18;
    WriteOnly: "writeonly", FUNCTION | PARAMETER, None;
    ZeroExt: "zeroext", PARAMETER | RESULT, None;

    // Tapir's.
    HyperToken: "hyper_token", FUNCTION, None;
    HyperView: "hyper_view", FUNCTION, None;
    Injective: "injective", FUNCTION, None;
    ReducerRegister: "reducer_register", FUNCTION, None;
    ReducerUnregister: "reducer_unregister", FUNCTION, None;
    SanitizeCilk: "sanitize_cilk", FUNCTION, None;
    Stealable: "stealable", FUNCTION, None;
    StrandNoAlias: "strand_noalias", RESULT, None;
    StrandPure: "strand_pure", FUNCTION, None;
}

impl Attr {
    /// Whether only Tapir's LLVM reads it.
    pub fn is_tapir(self) -> bool {
        self >= Attr::HyperToken
    }
}
