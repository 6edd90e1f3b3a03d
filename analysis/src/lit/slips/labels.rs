//! A `-LABEL` for a function that the file does not have.
//!
//! Passes make functions too. So a label is reported only if its name is not derived from another,
//! and either a function with no label is plainly the one that was meant, or no command makes any.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::slip::Slip;
use crate::diagnostic::Code;
use crate::lit::checks::{Checks, Directive};
use crate::lit::directive::Kind;
use crate::lit::script::regex;
use crate::source::{ItemKind, Source};

/// Each takes a pass over the file's functions.
const MOST_UNKNOWN_LABELS: usize = 200;

/// What a `RUN:` line holds if its output may have functions that the file does not.
static MAKES_FUNCTIONS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x) outlin | coro | openmp | attributor | split | extract | speciali | partial | san\b | instr
        | pgo | gcov | lower | devirt | polly | link | lto | renam | mangl | sed\b | Inputs | %[Sp]\b
        | default< | -O[123sz] | \bllc\b | %ll",
    )
});

struct Label<'a> {
    directive: &'a Directive,
    name: &'a str,
    range: Range<usize>,
    /// Whether the pattern shows where the name starts, and where it ends.
    has_start: bool,
    has_end: bool,
    /// Whether the name is that of a function for sure, and not that of a block or a section.
    is_function: bool,
}

impl Label<'_> {
    fn of<'a>(text: &'a str, directive: &'a Directive) -> Option<Label<'a>> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r"^(?:define\b[^@]*(?:\{\{\[\^@\][+*]\}\})?|[^@=]*)@([-\w$.]+)|^(?:.*function:? )?'([-\w$.]+)'|^(?:Function: )?([\w$.]+):?$",
            )
        });
        let pattern = &text[directive.text.clone()];
        let found = NAME.captures(pattern)?;
        let name = found.iter().skip(1).flatten().next()?;
        let (before, after) = (&pattern[..name.start()], &pattern[name.end()..]);
        // LLVM renumbers `@7`, and a pattern may go on with the name.
        let is_number = name.as_str().bytes().all(|byte| byte.is_ascii_digit());
        if is_number || name.as_str().ends_with('.') || after.starts_with(['{', '[']) {
            return None;
        }
        let start = directive.text.start + name.start();
        Some(Label {
            directive,
            name: name.as_str(),
            range: start..start + name.len(),
            has_start: !before.is_empty(),
            has_end: after.starts_with(['(', '\'', ':']),
            is_function: before.starts_with("define") || after.starts_with('('),
        })
    }

    fn fits(&self, name: &str) -> bool {
        match (self.has_start, self.has_end) {
            (true, true) => name == self.name,
            (true, false) => name.starts_with(self.name),
            // Some targets write `_name:`.
            (false, true) => name.ends_with(self.name) || self.name.strip_prefix('_') == Some(name),
            (false, false) => name.contains(self.name) || self.name.contains(name),
        }
    }

    /// Whether it reads like `f.resume`, `f_wrapper` or `__wrap_f`, for some `f`.
    fn is_derived_from(&self, name: &str) -> bool {
        self.name
            .strip_prefix(name)
            .is_some_and(|rest| rest.len() > 1 && rest.starts_with(['.', '_', '$']))
            || self.name.strip_suffix(name).is_some_and(|rest| rest.ends_with(['.', '_', '$']))
    }
}

pub fn slips(checks: &Checks, source: &Source) -> Vec<Slip> {
    let (mut globals, mut functions) = (FxHashSet::default(), Vec::new());
    for (index, item) in source.items().iter().enumerate() {
        let Some(name) = item.symbol().and_then(|it| it.as_global()) else { continue };
        globals.insert(name.as_str());
        if item.kind == ItemKind::Function {
            let start = source.range(index).start;
            functions.push((name.as_str(), start..start + item.code_length as usize));
        }
    }
    let directives = checks.directives.iter().filter(|directive| directive.kind == Kind::Label);
    let directives = directives.filter(|it| checks.readers.iter().any(|reader| reader.reads(it)));
    let labels: Vec<Label<'_>> = directives.filter_map(|it| Label::of(&checks.text, it)).collect();
    let labelled: FxHashSet<(&str, &str)> =
        labels.iter().map(|label| (label.directive.prefix.as_str(), label.name)).collect();
    let may_make_functions =
        checks.script.statements.iter().any(|it| MAKES_FUNCTIONS.is_match(&it.text));

    let slip = |label: &Label<'_>| {
        let is_generated = label.name.starts_with(['.', '$']) || label.name.starts_with("llvm.");
        if is_generated || globals.iter().any(|name| label.fits(name)) {
            return None;
        }
        let prefix = label.directive.prefix.as_str();
        let unlabelled =
            || functions.iter().filter(|(name, _)| !labelled.contains(&(prefix, *name)));
        let distance = |name: &str| strsim::osa_distance(name, label.name);
        let around = unlabelled().find(|(_, range)| range.contains(&label.range.start));
        let nearest = unlabelled().map(|(name, _)| *name).min_by_key(|name| distance(name));
        let misspelt =
            around.map(|(name, _)| *name).into_iter().chain(nearest).find(|it| distance(it) == 1);
        let is_derived = || globals.iter().any(|name| label.is_derived_from(name));
        let is_slip = match misspelt {
            Some(name) => label.is_function || !names_block(checks, label.name) && name.len() > 2,
            None => label.is_function && !may_make_functions && !is_derived(),
        };
        let message = format!("the file has no function `@{}`", label.name);
        let slip = Slip::new(Code::CheckUnknownFunction, label.range.clone(), message);
        is_slip.then(|| slip.suggest(misspelt.or(around.map(|(name, _)| *name))))
    };
    let unknown = labels.iter().filter(|label| !globals.contains(label.name));
    unknown.take(MOST_UNKNOWN_LABELS).filter_map(slip).collect()
}

fn names_block(checks: &Checks, name: &str) -> bool {
    checks.text.contains(&format!("\n{name}:"))
}
