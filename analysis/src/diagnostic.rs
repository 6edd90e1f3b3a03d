//! Every kind of diagnostic, declared once, and the form in which the layers report one.

use strum::{EnumIter, EnumMessage, EnumString, IntoEnumIterator, IntoStaticStr};

use crate::source::{Edit, Name, Opcode, Span, Symbol};

/// How sure a finding is to be a mistake. The gravest is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// LLVM rejects the file.
    Error,
    /// Valid, but almost surely a mistake.
    Warning,
    /// Something that an optimiser could use.
    Hint,
}

/// The kind of a diagnostic. Each variant's comment is its entry in `docs/diagnostics.md`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    EnumIter,
    EnumMessage,
    EnumString,
    IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Code {
    /// The text does not follow LLVM's grammar. One broken line gives one error, and the rest of
    /// the function is still read. A bad paste gives one error that names its cause.
    Syntax,
    /// The file is something else: bitcode that cannot be read, a Lex scanner, a log of diffs or,
    /// in an editor, output with a terminal's colour codes.
    NotIr,
    /// The file is larger than 1 GiB, something in it nests more than 1,000 deep, or one function
    /// or other item has more than 100 syntax errors.
    Limit,
    /// A value, label, global, type, comdat, attribute group or metadata node is used but never
    /// defined. Past ten missing module-level names, one error sums them up.
    UndefinedName,
    /// A name is defined twice.
    DuplicateName,
    /// Numbered values, blocks or globals are not in increasing order. `renumber` repairs it.
    Numbering,
    /// A value does not have the type that its use asks for.
    TypeMismatch,
    /// A type cannot be built, or cannot stand where it does.
    InvalidType,
    /// A constant is malformed or does not fit its type.
    InvalidConstant,
    /// An attribute is unknown or malformed, or does not suit its position, type or neighbours.
    InvalidAttribute,
    /// The `target datalayout` string is malformed.
    InvalidDataLayout,
    /// An instruction's operands break a rule other than that of their types: a struct index out of
    /// range, a repeated `switch` case, a branch to the entry block.
    InvalidInstruction,
    /// A block does not end with a terminator. Blocks never fall through.
    MissingTerminator,
    /// A `phi` is not at the top of its block, or does not have one entry for each incoming edge.
    InvalidPhi,
    /// An atomic instruction has an ordering, size or alignment that it cannot have.
    InvalidAtomic,
    /// A call has the wrong number of arguments, or breaks a rule of `musttail`, of its calling
    /// convention or of an operand bundle.
    InvalidCall,
    /// An intrinsic is called with the wrong signature or arguments, or is defined or has its
    /// address taken. Old forms that LLVM upgrades are accepted.
    InvalidIntrinsic,
    /// The constraints of inline assembly are malformed or do not match the call.
    InvalidInlineAsm,
    /// An exception pad is misplaced, wrongly nested, or entered by the wrong kind of edge.
    InvalidExceptionHandling,
    /// A convergence token is made or used where it cannot be.
    InvalidConvergence,
    /// A function, variable, alias or ifunc has a linkage, visibility, comdat, convention or target
    /// that does not suit it.
    InvalidGlobal,
    /// A metadata node, attachment or module flag is malformed. So is debug info that LLVM cannot
    /// drop, because other metadata refers to it.
    InvalidMetadata,
    /// A `uselistorder` line is not a permutation of its value's uses.
    InvalidUseListOrder,
    /// A use can be reached without passing its definition. The message gives such a path.
    NotDominated,
    /// A `fork` or `detach` opens a malformed parallel region.
    ParallelRegion,
    /// An older LLVM accepted this form and LLVM 22 does not. The message names the replacement.
    /// With a chosen version, it is an error if that release has removed the form.
    RemovedSyntax,
    /// Only LLVM 23 reads this form. A file gets one such hint, and none if its `!llvm.ident` says
    /// that LLVM 23 wrote it. With a chosen version, a form newer than that is an error.
    NewerSyntax,
    /// The debug info is malformed. LLVM drops it and keeps the code.
    InvalidDebugInfo,
    /// A call's type is not its callee's. LLVM accepts that, but the arguments may be passed
    /// wrongly, and optimisation may delete the call.
    CallMismatch,
    /// From `check --link`: two files disagree on a global's type, calling convention or ABI
    /// attributes, or on the data layout. An error if both define one name, which no linker accepts.
    LinkMismatch,
    /// A call and its callee disagree on `byval`, `sret`, `zeroext` or another attribute that decides
    /// how a value is passed. A direct call may leave out its callee's extension, and a declaration any attribute of the call.
    AbiMismatch,
    /// The arguments of `printf` or its kin do not fit its constant format, in number or in type.
    FormatMismatch,
    /// A load, store, `memcpy` or `memset` reaches outside the `alloca`, global or allocation that
    /// its address lies in.
    OutOfBounds,
    /// An access states an `align` that its `alloca` or global does not have at that offset.
    MisalignedAccess,
    /// The two ranges of a `memcpy` overlap, and are not the same.
    MemcpyOverlap,
    /// A call passes one pointer twice, once as `noalias`, and the callee may write through it.
    NoaliasOverlap,
    /// A `load` reads bytes of an `alloca` that nothing has written, on any path or whenever one edge
    /// of a branch is taken.
    UninitializedLoad,
    /// Memory is accessed after it has been freed.
    UseAfterFree,
    /// An `alloca` is accessed after its `llvm.lifetime.end`.
    UseAfterLifetime,
    /// A pointer is freed twice.
    DoubleFree,
    /// What is freed is on the stack, a global, the middle of an allocation, or from another allocator.
    InvalidFree,
    /// A function returns a pointer into its own stack frame.
    ReturnedAlloca,
    /// A `tail` or `musttail` call is passed a pointer to an `alloca`, which it promises not to use.
    TailCallAlloca,
    /// A shift by the width or more, or a lane that the vector does not have, always gives poison.
    /// `xor` or `sub` of `undef` and `undef` is not zero.
    PoisonResult,
    /// Every path through a function calls it again.
    InfiniteRecursion,
    /// An `alloca` in a loop takes more stack on every trip. It belongs in the entry block.
    AllocaInLoop,
    /// Instructions follow a terminator with no label, so they form a block that never runs.
    AfterTerminator,
    /// The instruction's behaviour is undefined whenever it is reached.
    UndefinedBehavior,
    /// Once entered, the loop is never left. A warning if it computes an exit condition that can
    /// never hold, otherwise a hint.
    EndlessLoop,
    /// On some input, `@tgt` does what `@src` does not allow. It is shown in the editor, and `refine` reports
    /// the same on the command line.
    NotRefined,
    /// A loop is declared parallel, by a fork, by OpenMP or by metadata, yet one iteration certainly
    /// writes memory that another touches, and nothing in the loop synchronises.
    DataRace,
    /// In GPU code, a test of the thread's number decides whether it reaches a barrier that all threads
    /// of its block must reach.
    DivergentBarrier,
    /// A comment in a [test](tests.md) is one slip away from a directive, as `CHECK-NXET:` is, and
    /// so checks nothing.
    CheckMisspelling,
    /// A directive has no colon, and so checks nothing.
    CheckMissingColon,
    /// No `RUN:` line passes the prefix of some check lines to `FileCheck`.
    CheckUnusedPrefix,
    /// A `RUN:` line passes a prefix that no directive has.
    CheckMissingDirective,
    /// A pattern uses a `[[capture]]` that no earlier directive of the same command defines.
    CheckUndefinedCapture,
    /// A pattern is empty, or has unclosed brackets, a malformed capture or a malformed regular
    /// expression.
    CheckInvalidPattern,
    /// A `-NEXT`, `-SAME` or `-EMPTY` has no match before it.
    CheckNothingBefore,
    /// A `-LABEL` names a function that the file does not have.
    CheckUnknownFunction,
    /// The code can never run, or its result is never needed.
    DeadCode,
    /// The loop's iterations can run in parallel, or it forks but breaks a rule of parallel loops.
    ParallelLoop,
    /// The same instructions stand elsewhere, and outlining them would save space.
    SimilarRegion,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Reads a code that a person typed, or says what is wrong with it.
    pub fn named(word: &str) -> Result<Code, String> {
        word.parse().map_err(|_| match nearest(word, Code::iter().map(Code::as_str)) {
            Some(code) => format!("`{word}` is not a diagnostic code; did you mean `{code}`?"),
            None => format!("`{word}` is not a diagnostic code"),
        })
    }

    /// Its entry in the reference.
    pub fn meaning(self) -> String {
        self.get_documentation().unwrap_or_default().trim().replace('\n', " ")
    }

    /// The severity that a diagnostic has unless it says otherwise.
    pub fn severity(self) -> Severity {
        match self {
            Code::RemovedSyntax
            | Code::InvalidDebugInfo
            | Code::CallMismatch
            | Code::LinkMismatch
            | Code::AbiMismatch
            | Code::FormatMismatch
            | Code::OutOfBounds
            | Code::MisalignedAccess
            | Code::MemcpyOverlap
            | Code::NoaliasOverlap
            | Code::UseAfterFree
            | Code::UseAfterLifetime
            | Code::DoubleFree
            | Code::InvalidFree
            | Code::ReturnedAlloca
            | Code::TailCallAlloca
            | Code::PoisonResult
            | Code::InfiniteRecursion
            | Code::UninitializedLoad
            | Code::AllocaInLoop
            | Code::AfterTerminator
            | Code::UndefinedBehavior
            | Code::DataRace
            | Code::DivergentBarrier
            | Code::CheckMisspelling
            | Code::CheckMissingColon
            | Code::CheckUnusedPrefix
            | Code::CheckMissingDirective
            | Code::CheckUndefinedCapture
            | Code::CheckInvalidPattern
            | Code::CheckNothingBefore
            | Code::CheckUnknownFunction
            | Code::NotRefined
            | Code::EndlessLoop => Severity::Warning,
            Code::NewerSyntax | Code::DeadCode | Code::ParallelLoop | Code::SimilarRegion => {
                Severity::Hint
            }
            _ => Severity::Error,
        }
    }
}

/// A diagnostic about one item. Its spans count from that item's start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub related: Vec<(Place, String)>,
    pub fixes: Vec<Fix>,
}

/// A place that stays true while other items move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the finding's own item.
    Here(Span),
    /// The name in a symbol's first definition.
    Definition(Symbol),
    /// In the item that defines a symbol.
    Within(Symbol, Span),
}

/// A quick fix that edits the finding's own item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fix {
    /// A slip in the text, such as a misspelt word or type.
    Text {
        title: String,
        edits: Vec<Edit>,
    },
    Repair(Repair),
}

/// A change to a function's IR, which `rewrite` builds. An instruction is named by its span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repair {
    /// A branch to the target, or else `unreachable`.
    AddTerminator {
        after: Span,
        target: Option<Name>,
    },
    Phis {
        phis: Vec<Span>,
        change: PhiRepair,
    },
    /// Declares the function that a call names, with that call's type.
    DeclareCallee {
        call: Span,
        name: Name,
    },
    /// Gives a call its callee's function type.
    CallAsDeclared {
        call: Span,
    },
    /// Gives a call its callee's convention, and the attributes that decide how values are passed.
    PassAsDeclared {
        call: Span,
    },
    DropTail {
        call: Span,
    },
    UseMemmove {
        call: Span,
    },
    /// Casts an argument to an integer of this width or, with `fpext`, to `double`.
    ExtendArgument {
        call: Span,
        argument: Span,
        cast: Opcode,
        bits: u32,
    },
    /// Of an access or an `alloca`.
    SetAlign {
        at: Span,
        opcode: Opcode,
        align: u64,
    },
    MoveToEntry {
        alloca: Span,
    },
    /// Stores zero to an `alloca` wherever its lifetime starts.
    ZeroSlot {
        alloca: Span,
    },
    /// Deletes a call that has no result.
    DeleteCall {
        call: Span,
        callee: Name,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhiRepair {
    /// Adds the entry for this block, and any other that is missing.
    AddEntry {
        from: Name,
    },
    DropEntry {
        from: Name,
    },
    Relabel {
        from: Name,
        to: Name,
    },
}

impl Finding {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Finding {
        Finding {
            code,
            severity: code.severity(),
            span,
            message: message.into(),
            related: Vec::new(),
            fixes: Vec::new(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn relate(&mut self, place: Place, message: impl Into<String>) -> &mut Finding {
        self.related.push((place, message.into()));
        self
    }

    pub fn fix(&mut self, title: impl Into<String>, edits: Vec<Edit>) -> &mut Finding {
        self.fixes.push(Fix::Text { title: title.into(), edits });
        self
    }

    pub fn repair(&mut self, repair: Repair) -> &mut Finding {
        self.fixes.push(Fix::Repair(repair));
        self
    }

    /// Offers the candidate nearest to the misspelt `word`, which the finding's span covers.
    pub fn suggest<S: AsRef<str>>(
        &mut self,
        word: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> &mut Finding {
        if let Some(nearest) = nearest(word, candidates) {
            let nearest = nearest.as_ref();
            self.message += &format!("; did you mean `{nearest}`?");
            self.fix(format!("Change to `{nearest}`"), vec![Edit::replace(self.span, nearest)]);
        }
        self
    }
}

/// The candidate that `word` is most likely a slip for. Ties go to the first in the alphabet.
pub fn nearest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST_COMPARED: usize = 200;
    if !(3..=LONGEST_COMPARED).contains(&word.len()) {
        return None;
    }
    let allowed = (word.len() / 3).min(3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(word, candidate.as_ref()), candidate))
        .filter(|(distance, _)| (1..=allowed).contains(distance))
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PREFACE: &str = "# Diagnostics

An error is what LLVM [rejects](validity.md). A warning is almost surely a mistake. A hint is something
that an optimiser could use. `; ll-analyzer: allow(code)` silences a code for the next line or, before the
first item, for the file.

This page is generated from `analysis/src/diagnostic.rs`; `UPDATE_EXPECT=1 cargo test reference_page`
rewrites it.

| Code | Severity | Meaning |
|---|---|---|
";

    #[test]
    fn the_reference_page_is_current() {
        let mut page = PREFACE.to_owned();
        for code in Code::iter() {
            let meaning = code.meaning();
            let severity: &str = code.severity().into();
            page += &format!("| `{}` | {severity} | {meaning} |\n", code.as_str());
        }
        expect_test::expect_file!["../../docs/diagnostics.md"].assert_eq(&page);
    }
}
