//! Attributes, in the words that a release has for them.

use itertools::Itertools;

use crate::ir::{
    Attr, AttributeKind, AttributeValue, Captures, MemoryEffects, MemoryLocation, ModRef,
};
use crate::source::{Releases, Version};

/// LLVM 20 reads `captures`, but its passes still look for `nocapture`.
const USE_CAPTURES: Releases = Releases::since(21);

/// The most that a release can say of what an attribute promises, if it can say any of it.
pub fn weakened(keyword: Attr, value: &AttributeValue, version: Version) -> Option<AttributeValue> {
    match value {
        AttributeValue::Memory(effects) => {
            Some(AttributeValue::Memory(expressible(*effects, version)))
        }
        AttributeValue::Captures(captures) => {
            // `nocapture` says the same as `captures(none)`.
            let is_readable = *captures == Captures::NONE || USE_CAPTURES.contains(version);
            is_readable.then(|| value.clone())
        }
        _ => keyword.releases().contains(version).then(|| value.clone()),
    }
}

/// An attribute's spelling, which for an old release may be two words.
pub fn attribute(kind: &AttributeKind, version: Version) -> String {
    match kind {
        AttributeKind::Keyword(_, AttributeValue::Memory(effects))
            if !Attr::Memory.releases().contains(version) =>
        {
            let effects = expressible(*effects, version);
            [old_place(effects), old_access(effects)].into_iter().flatten().join(" ")
        }
        AttributeKind::Keyword(_, AttributeValue::Captures(Captures::NONE))
            if !USE_CAPTURES.contains(version) =>
        {
            Attr::NoCapture.to_string()
        }
        _ => kind.to_string(),
    }
}

/// The least effects that a release can spell and that include `effects`.
fn expressible(mut effects: MemoryEffects, version: Version) -> MemoryEffects {
    use MemoryLocation::*;
    // A location that a release lacks was a part of another there.
    let splits = [(ErrnoMem, Other), (TargetMem0, InaccessibleMem), (TargetMem1, InaccessibleMem)];
    let lacking = splits.into_iter().filter(|(part, _)| !part.releases().contains(version));
    for (part, whole) in lacking.clone() {
        effects = effects | MemoryEffects::only(whole, effects.at(part));
    }
    for (part, _) in lacking {
        effects = effects.with(part, effects.at(Other));
    }
    if Attr::Memory.releases().contains(version) {
        return effects;
    }
    // The old words give one kind of access to a few sets of locations.
    let access = effects.access();
    if !effects.at(Other).is_empty() {
        return MemoryEffects::everywhere(access);
    }
    let touched = [ArgMem, InaccessibleMem].into_iter().filter(|&at| !effects.at(at).is_empty());
    touched.fold(MemoryEffects::NONE, |all, location| all.with(location, access))
}

fn old_place(effects: MemoryEffects) -> Option<Attr> {
    let touches = |location| !effects.at(location).is_empty();
    if touches(MemoryLocation::Other) {
        return None;
    }
    match (touches(MemoryLocation::ArgMem), touches(MemoryLocation::InaccessibleMem)) {
        (true, true) => Some(Attr::InaccessibleMemOrArgMemOnly),
        (true, false) => Some(Attr::ArgMemOnly),
        (false, true) => Some(Attr::InaccessibleMemOnly),
        (false, false) => None,
    }
}

fn old_access(effects: MemoryEffects) -> Option<Attr> {
    match effects.access() {
        ModRef::READ => Some(Attr::ReadOnly),
        ModRef::WRITE => Some(Attr::WriteOnly),
        access if access.is_empty() => Some(Attr::ReadNone),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    fn spelling(effects: MemoryEffects, release: u32) -> String {
        let version = Version::new(release).unwrap();
        let value = weakened(Attr::Memory, &AttributeValue::Memory(effects), version).unwrap();
        attribute(&AttributeKind::Keyword(Attr::Memory, value), version)
    }

    #[test]
    fn an_older_release_is_promised_no_more_than_is_true() {
        let reads = |location| MemoryEffects::only(location, ModRef::READ);
        let writes = |location| MemoryEffects::only(location, ModRef::WRITE);
        let errno = reads(MemoryLocation::ArgMem) | writes(MemoryLocation::ErrnoMem);
        assert_eq!(spelling(errno, 21), "memory(argmem: read, errnomem: write)");
        assert_eq!(spelling(errno, 19), "memory(write, argmem: read, inaccessiblemem: none)");
        assert_eq!(spelling(errno, 15), "");
        assert_eq!(spelling(reads(MemoryLocation::ArgMem), 14), "argmemonly readonly");
        assert_eq!(spelling(MemoryEffects::NONE, 14), "readnone");
        assert_eq!(
            spelling(writes(MemoryLocation::TargetMem0), 19),
            "memory(inaccessiblemem: write)"
        );
        for (version, location) in
            Version::all().cartesian_product(MemoryLocation::iter().collect_vec())
        {
            if location.releases().contains(version) {
                assert_eq!(expressible(writes(location), version).at(location), ModRef::WRITE);
            }
        }
    }
}
