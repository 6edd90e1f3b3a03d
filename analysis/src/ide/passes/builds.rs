//! The functions that differ between two builds of a file.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::diff::Diff;
use crate::cancel::{Cancel, Cancelled};
use crate::ide::demangle::demangle;
use crate::ide::refinement::Member;
use crate::ide::{FunctionPair, Snapshot};
use crate::ir::{ItemId, Module};
use crate::lit::passes::{ChangeKind, Listing, Naming, Transition, stable_name};
use crate::source::{ItemKind, Name, Tokens};

/// Parts of the names of the functions that a run-time check calls when it fails.
const FAILURES: [&str; 18] = [
    "core::panicking::",
    "core::slice::index::",
    "core::str::slice_error_fail",
    "::unwrap_failed",
    "::expect_failed",
    "::panic_already_",
    "::len_mismatch_fail",
    "llvm.trap",
    "llvm.ubsantrap",
    "__ubsan_handle_",
    "__asan_report_",
    "__msan_warning",
    "__assert_fail",
    "__assert_rtn",
    "__stack_chk_fail",
    "::__throw_",
    "__glibcxx_assert_fail",
    "__libcpp_verbose_abort",
];

#[derive(Clone)]
#[non_exhaustive]
pub struct FunctionDiff {
    /// As `facts` names it, in the new file unless it is only in the old.
    pub function: String,
    pub demangled: Option<String>,
    /// Its name in the old file, if it is there.
    pub old_function: Option<String>,
    pub kind: ChangeKind,
    /// In instructions.
    pub added: usize,
    pub removed: usize,
    /// The callees that are called from more or fewer places.
    pub calls: Vec<CountChange>,
    /// The same for the functions that report a failed check.
    pub checks: Vec<CountChange>,
    /// The lane counts of its vectors before and after, such as `4` or `vscale x 2`.
    pub vector_widths: [Vec<String>; 2],
    pub diff: Diff,
    /// For `refine`, if the function is in both files.
    pub pair: Option<FunctionPair>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CountChange {
    /// Demangled.
    pub name: String,
    pub old: usize,
    pub new: usize,
}

#[derive(Clone, Copy)]
struct Defined {
    name: Name,
    item: ItemId,
}

/// A function of the old file, of the new one, or of both.
type Match = [Option<Defined>; 2];

impl Snapshot {
    /// Whether it is one module, and not a pass log or a `split-file` test.
    pub fn is_one_module(&self) -> bool {
        self.units.len() == 1
    }

    /// The functions that differ in structure from those of an older build, in this file's order and then
    /// those that are gone. Of each file, only the first module counts.
    pub fn differences_from(
        &self,
        old: &Snapshot,
        cancel: &Cancel,
    ) -> Result<Vec<FunctionDiff>, Cancelled> {
        let matches = match_functions([old, self].map(|it| it.units[0].module()));
        let diffs =
            matches.into_par_iter().map(|it| cancel.check().map(|()| compare([old, self], it)));
        diffs.filter_map(Result::transpose).collect()
    }
}

fn listing(module: &Module, function: Option<Defined>) -> Listing {
    function.map(|it| Listing::new(module, it.item, Naming::TwoBuilds)).unwrap_or_default()
}

/// By name, and then by name without Rust's hash. The instances of a generic function share that, so among
/// them those with the same code go first, and the rest in order.
fn match_functions(modules: [&Module; 2]) -> Vec<Match> {
    let [mut old, new] = modules.map(|module| {
        let defined = |item| Some(Defined { name: module.item(item).symbol()?.as_global()?, item });
        module.items_of(ItemKind::Function).filter_map(defined).collect_vec()
    });
    let mut matches: Vec<Match> = new.into_iter().map(|it| [None, Some(it)]).collect();
    let code = |module: &Module, it: Defined| {
        let lines = listing(module, Some(it)).lines;
        (stable_name(it.name), lines.iter().map(|line| (line.shape, line.referents)).collect_vec())
    };
    match_by(modules, &mut old, &mut matches, |_, it| it.name);
    match_by(modules, &mut old, &mut matches, code);
    match_by(modules, &mut old, &mut matches, |_, it| stable_name(it.name));
    matches.extend(old.into_iter().map(|it| [Some(it), None]));
    matches
}

/// Moves functions from `old` to the matches that lack one and have its key.
fn match_by<K: Eq + std::hash::Hash>(
    [old_module, new_module]: [&Module; 2],
    old: &mut Vec<Defined>,
    matches: &mut [Match],
    key: impl Fn(&Module, Defined) -> K,
) {
    let mut by_key: FxHashMap<K, Vec<Defined>> = FxHashMap::default();
    for function in old.drain(..).rev() {
        by_key.entry(key(old_module, function)).or_default().push(function);
    }
    for [partner, function] in matches {
        if let (None, Some(function)) = (&partner, function) {
            *partner = by_key.get_mut(&key(new_module, *function)).and_then(Vec::pop);
        }
    }
    old.extend(by_key.into_values().flatten().sorted_by_key(|it| it.item));
}

fn compare([old_file, new_file]: [&Snapshot; 2], [old, new]: Match) -> Option<FunctionDiff> {
    let (old_module, new_module) = (old_file.units[0].module(), new_file.units[0].module());
    let transition = Transition::new(listing(old_module, old), listing(new_module, new));
    if !transition.alignment.has_changes() {
        return None;
    }
    let name = new.or(old)?.name;
    let is_check = |change: &CountChange| FAILURES.iter().any(|part| change.name.contains(part));
    let (checks, calls) = changed_calls(&transition).partition(is_check);
    let member =
        |file: &Snapshot, it: Defined| Member { snapshot: file.clone(), unit: 0, item: it.item };
    Some(FunctionDiff {
        function: name.plain(),
        demangled: demangle(name),
        old_function: old.map(|it| it.name.plain()),
        kind: match (old, new) {
            (None, _) => ChangeKind::Created,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Edited,
        },
        added: transition.alignment.added(&transition.after),
        removed: transition.alignment.removed(&transition.before),
        calls,
        checks,
        vector_widths: [vector_widths(old_module, old), vector_widths(new_module, new)],
        diff: Diff::new(&transition, &|_| old_module, &|_| new_module),
        pair: old
            .zip(new)
            .map(|(old, new)| FunctionPair::new(member(old_file, old), member(new_file, new))),
    })
}

fn changed_calls(transition: &Transition) -> impl Iterator<Item = CountChange> {
    let mut counts: BTreeMap<String, [usize; 2]> = BTreeMap::new();
    for (side, listing) in [&transition.before, &transition.after].into_iter().enumerate() {
        for (callee, count) in listing.lines.iter().filter_map(|line| line.callee).counts() {
            counts.entry(demangle(callee).unwrap_or_else(|| callee.plain())).or_default()[side] +=
                count;
        }
    }
    // These leave no code.
    counts.retain(|name, [old, new]| {
        let markers = ["llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias."];
        old != new && !markers.iter().any(|marker| name.starts_with(marker))
    });
    counts.into_iter().map(|(name, [old, new])| CountChange { name, old, new })
}

fn vector_widths(module: &Module, function: Option<Defined>) -> Vec<String> {
    let Some(function) = function else { return Vec::new() };
    let text = module.text(function.item);
    let mut widths = BTreeSet::new();
    for (open, a, b, c) in Tokens::new(&text).code().tuple_windows() {
        if open.is(b'<') && b.is_word("x") {
            let is_scalable = a.is_word("vscale");
            let lanes = if is_scalable { c } else { a };
            widths.extend(lanes.text.parse::<u64>().ok().map(|lanes| (is_scalable, lanes)));
        }
    }
    let spell = |(is_scalable, lanes)| {
        if is_scalable { format!("vscale x {lanes}") } else { format!("{lanes}") }
    };
    widths.into_iter().map(spell).collect()
}
