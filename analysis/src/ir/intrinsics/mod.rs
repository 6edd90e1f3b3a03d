//! The intrinsics of every release, target ones included: their names, signatures and attributes.
//!
//! `scripts/generate-intrinsics` writes the three tables. Names are found by binary search in the
//! text itself, and a row of signatures or attributes is parsed the first time that it is asked for.

mod attributes;
mod signature;
mod upgrades;

use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;

use self::attributes::IntrinsicAttributes;
use self::signature::Signature;
pub use self::signature::SignatureMismatch;
use super::{Attr, Attribute, FunctionType, Type};
use crate::source::{Releases, Version};

const PREFIX: &str = "llvm.";
const NAMES: &str = include_str!("names.txt");

static SIGNATURES: LazyLock<Rows<Signature>> =
    LazyLock::new(|| rows(include_str!("signatures.txt")));
static ATTRIBUTES: LazyLock<Rows<IntrinsicAttributes>> =
    LazyLock::new(|| rows(include_str!("attributes.txt")));

type Rows<T> = Vec<(&'static str, OnceLock<T>)>;

fn rows<T>(table: &'static str) -> Rows<T> {
    table.lines().map(|line| (line, OnceLock::new())).collect()
}

/// One form of an intrinsic: what it is like in a stretch of releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Intrinsic {
    name: &'static str,
    releases: Releases,
    signature: u16,
    attributes: u16,
}

/// The line of `names.txt` that starts with this name.
fn row_named(name: &str) -> Option<&'static str> {
    let mut candidates = NAMES;
    while !candidates.is_empty() {
        let (before, after) = candidates.as_bytes().split_at(candidates.len() / 2);
        let start = before.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let end = before.len() + after.iter().position(|byte| *byte == b'\n')?;
        let row = &candidates[start..end];
        candidates = match name.bytes().cmp(row.bytes().take_while(|byte| *byte != b' ')) {
            std::cmp::Ordering::Equal => return Some(row),
            std::cmp::Ordering::Less => &candidates[..start],
            std::cmp::Ordering::Greater => &candidates[end + 1..],
        };
    }
    None
}

/// The forms in a line of `names.txt`, oldest first.
fn forms(row: &'static str) -> impl Iterator<Item = Intrinsic> {
    let (name, cells) = row.split_once(' ').unwrap_or_default();
    cells.split(' ').filter_map(move |cell| {
        let (releases, signature, attributes) = cell.split(':').collect_tuple()?;
        Some(Intrinsic {
            name,
            releases: releases.parse().ok()?,
            signature: signature.parse().ok()?,
            attributes: attributes.parse().ok()?,
        })
    })
}

impl Intrinsic {
    /// Whether LLVM keeps the name for intrinsics, even if it has none of that name.
    pub fn is_reserved(name: &str) -> bool {
        name.starts_with(PREFIX)
    }

    /// The intrinsic that a name such as `llvm.memcpy.p0.p0.i64` stands for in LLVM 22, or else in
    /// 23. Like LLVM, this ignores the type suffixes.
    ///
    /// A file may use an old form with other parameters, such as `llvm.lifetime.start` with a size.
    /// What is said here of a parameter holds only where `accepts` does.
    pub fn find(name: &str) -> Option<Intrinsic> {
        Intrinsic::find_in(name, Version::DEFAULT)
            .or_else(|| Intrinsic::find_in(name, Version::NEWEST))
    }

    pub fn find_in(name: &str, version: Version) -> Option<Intrinsic> {
        let name = name.strip_prefix(PREFIX)?;
        let stems = name.rmatch_indices('.').map(|(dot, _)| &name[..dot]);
        let named = |stem| forms(row_named(stem)?).find(|form| form.releases.contains(version));
        let found = std::iter::once(name).chain(stems).find_map(named)?;
        (found.name == name || found.is_overloaded()).then_some(found)
    }

    /// The form that has this name and type in LLVM 22, or else in 23.
    pub fn of_type(name: &str, ty: &FunctionType) -> Option<Intrinsic> {
        Intrinsic::of_type_in(name, ty, Version::DEFAULT)
            .or_else(|| Intrinsic::of_type_in(name, ty, Version::NEWEST))
    }

    pub fn of_type_in(name: &str, ty: &FunctionType, version: Version) -> Option<Intrinsic> {
        Intrinsic::find_in(name, version).filter(|form| form.accepts(ty))
    }

    /// Every intrinsic of a release, sorted by name.
    pub fn all_in(version: Version) -> impl Iterator<Item = Intrinsic> {
        NAMES.lines().flat_map(forms).filter(move |form| form.releases.contains(version))
    }

    /// The name without `llvm.` and without type suffixes, such as `memcpy` or `sadd.with.overflow`.
    pub fn base_name(self) -> &'static str {
        self.name
    }

    fn signature(self) -> &'static Signature {
        let (row, parsed) = &SIGNATURES[usize::from(self.signature)];
        parsed.get_or_init(|| Signature::parse(row).expect("the generated table is well formed"))
    }

    fn attributes(self) -> &'static IntrinsicAttributes {
        let (row, parsed) = &ATTRIBUTES[usize::from(self.attributes)];
        parsed.get_or_init(|| {
            IntrinsicAttributes::parse(row).expect("the generated table is well formed")
        })
    }

    /// Whether it works on several types, and so has type suffixes.
    pub fn is_overloaded(self) -> bool {
        self.signature().is_overloaded()
    }

    pub fn function_attributes(self) -> &'static [Attribute] {
        &self.attributes().function
    }

    pub fn result_attributes(self) -> &'static [Attribute] {
        &self.attributes().result
    }

    pub fn parameter_attributes(self, index: usize) -> &'static [Attribute] {
        self.attributes().parameters.get(index).map_or(&[], Vec::as_slice)
    }

    /// Whether the argument must be a literal constant.
    pub fn is_immarg(self, index: usize) -> bool {
        self.parameter_attributes(index).iter().any(|found| found.keyword() == Some(Attr::ImmArg))
    }

    /// The signature for a reader: `T0 @llvm.abs(T0, i1 immarg) where T0 is an integer or …`.
    pub fn describe(self) -> String {
        self.signature().describe(self.name, |index| self.is_immarg(index))
    }

    /// Whether `ty` is one of its types.
    pub fn accepts(self, ty: &FunctionType) -> bool {
        self.match_type(ty).is_ok()
    }

    /// The types that `ty` gives its overloads, or why it cannot have that type.
    pub fn match_type(self, ty: &FunctionType) -> Result<Vec<Type>, SignatureMismatch> {
        self.signature().overloads(ty)
    }

    /// The full name that it has at type `ty`, or why it cannot have that type.
    pub fn mangled_name(self, ty: &FunctionType) -> Result<String, SignatureMismatch> {
        let overloads = self.match_type(ty)?;
        let suffixes = overloads.into_iter().map(|ty| format!(".{}", signature::mangle(ty)));
        Ok(format!("{PREFIX}{}{}", self.name, suffixes.collect::<String>()))
    }

    /// Whether a function of this name and type, which is not a current intrinsic, may be an old
    /// one that LLVM rewrites as it reads the file.
    pub fn is_upgraded(name: &str, ty: &FunctionType, version: Version) -> bool {
        let Some(stem) = name.strip_prefix(PREFIX) else { return false };
        let is_in_table = Intrinsic::find_in(name, version).is_some();
        let had_type = |old: Version| Intrinsic::of_type_in(name, ty, old).is_some();
        // No release can upgrade from a form that came after it.
        let (older, newer): (Vec<_>, Vec<_>) = Version::all().partition(|other| *other < version);
        if newer.into_iter().any(had_type) && !older.into_iter().any(had_type) {
            return false;
        }
        upgrades::covers(stem, ty, is_in_table, version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{AttributeSet, TypeKind};

    fn base_name(name: &str) -> Option<&'static str> {
        Intrinsic::find(name).map(Intrinsic::base_name)
    }

    #[test]
    fn every_row_is_found_and_parses() {
        let cells = NAMES.split_whitespace().count() - NAMES.lines().count();
        assert_eq!(NAMES.lines().flat_map(forms).count(), cells);
        for intrinsic in NAMES.lines().flat_map(forms) {
            let name = format!("llvm.{}", intrinsic.name);
            let version = Version::all().find(|it| intrinsic.releases.contains(*it)).unwrap();
            assert_eq!(Intrinsic::find_in(&name, version), Some(intrinsic));
            intrinsic.function_attributes();
            assert!(intrinsic.describe().contains(intrinsic.name));
        }
    }

    /// The analyses trust these attributes, so all that can be declared without choosing types are.
    #[test]
    fn function_attributes_are_those_that_llvm_gives() {
        let Some(llvm) = testkit::Llvm::find() else { return };
        let is_plain = |found: &Intrinsic| {
            !found.is_overloaded()
                && !found.name.starts_with("dbg.")
                && !found.describe().contains("exnref")
        };
        let declarations = Intrinsic::all_in(Version::DEFAULT)
            .filter(is_plain)
            .map(|found| format!("declare {}\n", found.describe()));
        let printed = llvm.opt(&declarations.collect::<String>(), &[]).unwrap();
        let mut compared = 0;
        for entry in printed.split("; Function Attrs: ").skip(1) {
            let (theirs, declaration) = entry.split_once('\n').unwrap();
            let name = declaration.split(['@', '(']).find(|part| part.starts_with(PREFIX)).unwrap();
            let ours: Vec<String> = Intrinsic::find(name)
                .unwrap()
                .function_attributes()
                .iter()
                .map(|own| own.kind.to_string())
                .collect();
            assert!(ours.iter().all(|word| theirs.contains(word)), "{name}: {ours:?}, {theirs}");
            assert_eq!(ours.join(" ").len(), theirs.len(), "{name}: {ours:?}, {theirs}");
            compared += 1;
        }
        assert!(compared > 10_000);
    }

    #[test]
    fn the_longest_stem_wins_and_only_overloads_take_suffixes() {
        assert_eq!(base_name("llvm.memcpy.p0.p0.i64"), Some("memcpy"));
        assert_eq!(base_name("llvm.memcpy.inline.p0.p0.i64"), Some("memcpy.inline"));
        assert_eq!(base_name("llvm.trap.i32"), None);
        assert_eq!(base_name("llvm.é"), None);
        assert_eq!(base_name("memcpy"), None);
    }

    #[test]
    fn attributes_and_names_follow_the_table() {
        let memcpy = Intrinsic::find("llvm.memcpy").unwrap();
        let effects = AttributeSet::from(memcpy.function_attributes()).memory();
        assert_eq!(effects.to_string(), "memory(argmem: readwrite)");
        assert!(memcpy.is_immarg(3) && !memcpy.is_immarg(2));

        let vector = Type::new(TypeKind::Vector { length: 4, scalable: true, element: Type::I32 });
        let parameters = [vector.with_scalar(Type::PTR), vector.with_scalar(Type::I1), vector];
        let ty = Type::function(vector, parameters, false).as_function().unwrap();
        let gather = Intrinsic::find("llvm.masked.gather").unwrap();
        assert_eq!(gather.mangled_name(ty).unwrap(), "llvm.masked.gather.nxv4i32.nxv4p0");
        assert!(!memcpy.accepts(ty));
    }
}
