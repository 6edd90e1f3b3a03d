//! The attributes that a new function takes from its hosts: all that say how to compile code.

use crate::ir::{Attr, AttributeKind};

/// A string attribute is inherited unless it speaks of the function as a symbol or as an entry point.
/// These are the starts of such keys.
const OWN_KEYS: &[&str] = &[
    "alloc-",
    "cmse_nonsecure_entry",
    "dontcall-",
    "guid",
    "hlsl.",
    "instrument-function-",
    "kernel",
    "loader-replaceable",
    "modular-format",
    "nvvm.",
    "omp_target_",
    "thunk",
    "vector-function-abi-variant",
    "wasm-export-name",
    "wasm-import-",
    "_ZGV",
];

/// Whether all hosts of a group must agree on a function attribute, and the new function gets it.
pub fn is_inherited(attribute: &AttributeKind) -> bool {
    use Attr::*;
    match attribute {
        AttributeKind::Text { key, .. } => {
            !OWN_KEYS.iter().any(|own| key.as_str().starts_with(own))
        }
        AttributeKind::Keyword(keyword, _) => matches!(
            keyword,
            NullPointerIsValid
                | DenormalFpEnv
                | StrictFp
                | VScaleRange
                | NoImplicitFloat
                | NoRedZone
                | NoProfile
                | FnRetThunkExtern
                | ShadowCallStack
                | SpeculativeLoadHardening
                | DisableSanitizerInstrumentation
                | NoSanitizeBounds
                | NoSanitizeCoverage
                | SanitizeAddress
                | SanitizeHwAddress
                | SanitizeMemory
                | SanitizeMemTag
                | SanitizeNumericalStability
                | SanitizeThread
                | SanitizeType
                | SanitizeAllocToken
                | SanitizeCilk
                | SkipProfile
                | OptForFuzzing
                | SspReq
        ),
        AttributeKind::Group(_) => false,
    }
}
