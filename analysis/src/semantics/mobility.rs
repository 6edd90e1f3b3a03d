//! Whether an intrinsic means the same when its call moves into another function.
//!
//! These rows name whole families, most of whose members have no row in `intrinsic`.

use crate::ir::{Attr, Body, CallSite, Instruction, MemoryEffects};

/// Where a call of an intrinsic keeps its meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mobility {
    /// In any function, even if it touches memory.
    Anywhere,
    /// In any function, provided that it touches no memory. It need not be `speculatable`.
    AnywhereIfPure,
    /// Only where it stands, even if it is `speculatable`: its result comes from the code around
    /// it, or it belongs to a kernel.
    SurroundingCode,
    /// Only in its own frame, called from the same caller: it reads or changes one of those frames.
    Frame,
}

/// Each family by the start of its names, without `llvm.`. A family may have several rows.
const FAMILIES: &[(&str, Mobility)] = &[
    ("assume", Mobility::Anywhere),
    ("debugtrap", Mobility::Anywhere),
    ("experimental.constrained.", Mobility::Anywhere),
    ("masked.", Mobility::Anywhere),
    ("memcpy", Mobility::Anywhere),
    ("memmove", Mobility::Anywhere),
    ("memset", Mobility::Anywhere),
    ("prefetch", Mobility::Anywhere),
    ("trap", Mobility::Anywhere),
    ("ubsantrap", Mobility::Anywhere),
    ("aarch64.neon.", Mobility::AnywhereIfPure),
    ("arm.neon.", Mobility::AnywhereIfPure),
    ("expect", Mobility::AnywhereIfPure),
    ("matrix.", Mobility::AnywhereIfPure),
    ("vector.", Mobility::AnywhereIfPure),
    ("x86.avx", Mobility::AnywhereIfPure),
    ("x86.sse", Mobility::AnywhereIfPure),
    ("amdgcn.", Mobility::SurroundingCode),
    ("coro.", Mobility::SurroundingCode),
    ("dbg.", Mobility::SurroundingCode),
    ("is.constant", Mobility::SurroundingCode),
    ("nvvm.", Mobility::SurroundingCode),
    ("objectsize", Mobility::SurroundingCode),
    ("public.type.", Mobility::SurroundingCode),
    ("r600.", Mobility::SurroundingCode),
    ("type.", Mobility::SurroundingCode),
    ("addressofreturnaddress", Mobility::Frame),
    ("coro.", Mobility::Frame),
    ("eh.sjlj.", Mobility::Frame),
    ("frameaddress", Mobility::Frame),
    ("local", Mobility::Frame),
    ("returnaddress", Mobility::Frame),
    ("sponentry", Mobility::Frame),
];

fn has_row(name: &str, wanted: Mobility) -> bool {
    FAMILIES.iter().any(|&(prefix, mobility)| mobility == wanted && name.starts_with(prefix))
}

/// Whether a call is of an intrinsic that is known to mean the same in any function.
pub fn is_movable_intrinsic(site: &CallSite<'_>) -> bool {
    let Some(intrinsic) = site.intrinsic else { return false };
    let (name, attributes) = (intrinsic.base_name(), site.attributes());
    if has_row(name, Mobility::Anywhere) {
        return true;
    }
    attributes.memory() == MemoryEffects::NONE
        && (attributes.has(Attr::Speculatable) || has_row(name, Mobility::AnywhereIfPure))
        && !has_row(name, Mobility::SurroundingCode)
}

/// Whether an instruction calls an intrinsic that works on the frame of its function or of the
/// caller. Only the name counts, so the forms of other releases are included.
pub fn calls_frame_intrinsic(body: &Body, instruction: &Instruction) -> bool {
    let name = body.callee(instruction).and_then(|name| name.as_str().strip_prefix("llvm."));
    name.is_some_and(|name| has_row(name, Mobility::Frame))
}
