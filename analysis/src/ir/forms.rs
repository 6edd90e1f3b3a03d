//! The forms of the language that only some releases read, and the diagnostic for using one.
//!
//! A word with a table of its own, such as an attribute or an intrinsic, has its releases there.

use std::fmt::Display;

use crate::diagnostic::{Code, Finding, Severity};
use crate::source::{Releases, Span, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    OpaquePointer,
    MmxType,
    TargetType,
    ByteType,
    SymbolicAddressSpace,
    FloatSpelling,
    RoundedFloat,
    FloatOutOfRange,
    FloatBitsOfOtherFormat,
    Splat,
    PtrAuth,
    DeactivationSymbol,
    InRangeBytes,
    InRangeIndex,
    SkippedNumber,
    CodeModel,
    SanitizerWord,
    PrefAlign,
    IfuncAttachment,
    ModuleAsmBlock,
    BlockUseListOrder,
    UnwindTableKind,
    DeadBytes,
    TargetMemoryDefault,
    SkippedGlobalNumber,
    UndeclaredIntrinsic,
    NamedAddressSpace,
    PointerProperties,
    NullValue,
    ElementAlignedVectors,
    BlockComment,
    FastMathStruct,
    ScalableArray,
    MetadataInBundle,
}

impl Form {
    /// The releases that read it, and what a message calls it.
    fn row(self) -> (Releases, &'static str) {
        let (since, until) = (Releases::since, Releases::until);
        match self {
            Form::OpaquePointer => (since(15), "`ptr`"),
            Form::MmxType => (until(19), "`x86_mmx`"),
            Form::TargetType => (since(16), "a `target(…)` type"),
            Form::ByteType => (since(23), "a byte type"),
            Form::SymbolicAddressSpace => (since(16), "an address space that is a string"),
            Form::FloatSpelling => (since(23), "this spelling of a floating-point number"),
            Form::RoundedFloat => (since(23), "a decimal that is rounded to its type"),
            Form::FloatOutOfRange => (until(22), "decimals that overflow or underflow `double`"),
            Form::FloatBitsOfOtherFormat => (since(23), "a literal with another format's letter"),
            Form::Splat => (since(18), "`splat`"),
            Form::PtrAuth => (since(19), "a `ptrauth` constant"),
            Form::DeactivationSymbol => (since(22), "the fifth operand of `ptrauth`"),
            Form::InRangeBytes => (since(19), "`inrange(start, end)`"),
            Form::InRangeIndex => (until(18), "`inrange` on an index"),
            Form::SkippedNumber => (since(18), "skipping a number"),
            Form::CodeModel => (since(18), "`code_model`"),
            Form::SanitizerWord => (since(15), "a sanitizer's word on a variable"),
            Form::PrefAlign => (since(23), "`prefalign`"),
            Form::IfuncAttachment => (since(22), "metadata on an ifunc"),
            Form::ModuleAsmBlock => (since(23), "`module asm` with properties or several strings"),
            Form::BlockUseListOrder => (until(22), "`uselistorder_bb`"),
            Form::UnwindTableKind => (since(15), "an argument of `uwtable`"),
            Form::DeadBytes => (since(23), "an argument of `dead_on_return`"),
            Form::TargetMemoryDefault => (since(23), "`target_mem`"),
            Form::SkippedGlobalNumber => (since(19), "skipping a global's number"),
            Form::UndeclaredIntrinsic => (since(18), "calling an intrinsic that is not declared"),
            Form::NamedAddressSpace => (since(22), "naming an address space"),
            Form::PointerProperties => (since(22), "`u` or `e` on a pointer's layout"),
            Form::NullValue => (since(23), "`z` or `o` on a pointer's layout"),
            Form::ElementAlignedVectors => (since(23), "`ve` in a data layout"),
            Form::BlockComment => (since(20), "a `/* … */` comment"),
            Form::FastMathStruct => (since(20), "a fast-math flag on a struct"),
            Form::ScalableArray => (since(18), "an array of scalable vectors"),
            Form::MetadataInBundle => (since(20), "metadata in an operand bundle"),
        }
    }

    pub fn releases(self) -> Releases {
        self.row().0
    }

    pub fn description(self) -> &'static str {
        self.row().1
    }
}

/// The diagnostic for writing `what`, if the release in force is not among those that read it.
///
/// With no release chosen, a form that only LLVM 23 reads gets a hint and a removed one a warning.
pub fn release_mismatch(
    readers: Releases,
    chosen: Option<Version>,
    span: Span,
    what: impl Display,
) -> Option<Finding> {
    let version = chosen.unwrap_or(Version::DEFAULT);
    if readers.contains(version) {
        return None;
    }
    let mut finding = if readers.start_after(version) {
        let mut message = format!("{what} needs LLVM {}", readers.first());
        message += &match chosen {
            Some(_) => format!(", and this file is checked as LLVM {version}"),
            None => ", so older releases cannot read this file".to_owned(),
        };
        Finding::new(Code::NewerSyntax, span, message)
    } else {
        let message = format!("LLVM {} removed {what}", readers.last() + 1);
        Finding::new(Code::RemovedSyntax, span, message)
    };
    if chosen.is_some() {
        finding.severity = Severity::Error;
    }
    Some(finding)
}
