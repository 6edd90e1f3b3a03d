//! Finds a function by a name that a person typed.

use itertools::Itertools;

use super::Snapshot;
use super::demangle::{demangle, demangle_without_signature};
use super::outline::{OutlineEntry, entry};
use crate::ir::{ItemId, Module};
use crate::source::{ItemKind, Name};

/// How well a name fits. The best is the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// As the file spells it, with or without `@` and quotes.
    Symbol,
    Demangled,
    WithoutSignature,
    WithoutGenerics,
    /// `push` or `Stack::push` for `util::Stack::push`.
    EndOfPath,
    /// Only good enough to suggest.
    Resembles,
    None,
}

impl Snapshot {
    /// The name, as `facts` gives it, of the function at an offset.
    pub fn function_name_at(&self, offset: usize) -> Option<String> {
        let (unit, item, _) = self.locate(offset)?;
        Some(unit.module().item(item).symbol()?.as_global()?.plain())
    }

    /// The definitions that fit `wanted` best, in text order. If none fits, the error lists those
    /// that resemble it, or else all. Of a pass log, only the first dump of each function counts.
    pub fn functions_named(&self, wanted: &str) -> Result<Vec<OutlineEntry>, Vec<OutlineEntry>> {
        let definitions = self.modules().flat_map(|module| {
            module.items_of(ItemKind::Function).filter_map(move |item| {
                Some((module.item(item).symbol()?.as_global()?, (module, item)))
            })
        });
        let fits: Vec<(Fit, (&Module, ItemId))> = definitions
            .unique_by(|(name, _)| *name)
            .map(|(name, definition)| (fit(name, wanted), definition))
            .collect();
        let best = fits.iter().map(|(fit, _)| *fit).min().unwrap_or(Fit::None);
        let found = fits.into_iter().filter(|(fit, _)| *fit == best);
        let entries = found.filter_map(|(_, (module, item))| entry(module, item)).collect();
        if best < Fit::Resembles { Ok(entries) } else { Err(entries) }
    }
}

fn fit(name: Name, wanted: &str) -> Fit {
    let (plain, spelt) = (name.plain(), name.to_string());
    if [&*plain, &*spelt].contains(&wanted) || wanted.strip_prefix('@') == Some(&spelt) {
        return Fit::Symbol;
    }
    if demangle(name).as_deref() == Some(wanted) {
        return Fit::Demangled;
    }
    let path = demangle_without_signature(name).unwrap_or(plain);
    let bare = without_generics(&path);
    let ends_path = |path: &str| path.strip_suffix(wanted).is_some_and(|rest| rest.ends_with("::"));
    let last = bare.rsplit("::").next().unwrap_or_default();
    if path == wanted {
        Fit::WithoutSignature
    } else if bare == wanted {
        Fit::WithoutGenerics
    } else if ends_path(&path) || ends_path(&bare) {
        Fit::EndOfPath
    } else if path.to_lowercase().contains(&wanted.to_lowercase())
        || crate::diagnostic::nearest(wanted, [&*bare, last]).is_some()
    {
        Fit::Resembles
    } else {
        Fit::None
    }
}

/// `a::B::c` for `a::B<T>::c<U>`. Rust's `<T as Trait>::f` keeps its first part.
fn without_generics(path: &str) -> String {
    let (mut bare, mut depth) = (String::new(), 0);
    for character in path.chars() {
        let opens =
            depth > 0 || !bare.is_empty() && !bare.trim_end_matches('<').ends_with("operator");
        match character {
            '<' if opens => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => bare.push(character),
            _ => {}
        }
    }
    // Rust writes `f::<T>`.
    bare.replace("::::", "::").trim_end_matches("::").to_owned()
}
