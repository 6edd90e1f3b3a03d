//! Which comments are directives, and so must outlive the code beside them.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::directive;
use super::file_check::named_prefixes;
use super::script::is_test;
use crate::source::Source;

/// These count in every file: `FileCheck`'s default, and `lit`'s own keywords.
const KEYWORDS: [&str; 8] =
    ["CHECK", "COM", "RUN", "DEFINE", "REDEFINE", "REQUIRES", "UNSUPPORTED", "XFAIL"];

pub struct Directives {
    prefixes: FxHashSet<String>,
}

impl Directives {
    pub fn of(source: &Source) -> Directives {
        let mut prefixes = FxHashSet::from_iter(KEYWORDS.map(str::to_owned));
        if is_test(source) {
            let text = Cow::from(source.text());
            prefixes.extend(named_prefixes(&text).map(|range| text[range].to_owned()));
        }
        Directives { prefixes }
    }

    /// A prefix that the file names counts anywhere in a comment, as it does for `FileCheck`.
    /// A command outside the file may name others, so a capitalised word at the start counts too.
    pub fn is_directive(&self, comment: &str) -> bool {
        let is_capitalised =
            |word: &str| word.starts_with(|first: char| first.is_ascii_uppercase());
        directive::split(comment).is_some_and(|(word, _)| is_capitalised(word))
            || directive::find(comment, &|word| self.prefixes.contains(word)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefixes_of_every_command_count() {
        let directives = Directives::of(&Source::new(
            "; RUN: opt %s | FileCheck %s --check-prefixes=x86,both -check-prefix \\\n\
             ; RUN:   arm-v7\n\
             ; DEFINE: %{check} = FileCheck --check-prefix='late'\n",
        ));
        for comment in [
            "; x86: add",
            ";both-NEXT: add",
            "; arm-v7-COUNT-2: add",
            "; late-DAG{LITERAL}: [[a]]",
            "; on one target, x86-NOT: add",
            "; OTHER: add",
        ] {
            assert!(directives.is_directive(comment), "{comment}");
        }
        for comment in ["; note: add", "; x86 has no add", "; not-x86: add", "; preds = %a"] {
            assert!(!directives.is_directive(comment), "{comment}");
        }
    }
}
