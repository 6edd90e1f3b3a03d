//! Which comments are directives, and so must outlive the code beside them.

use rustc_hash::FxHashSet;

use super::run_lines::check_prefixes;
use crate::source::Source;

/// What `FileCheck` takes after a prefix. `-COUNT-` is followed by a number.
const SUFFIXES: [&str; 6] = ["-NEXT", "-SAME", "-EMPTY", "-NOT", "-DAG", "-LABEL"];

/// These count in every file: `FileCheck`'s default, and `lit`'s own keywords.
const KEYWORDS: [&str; 8] =
    ["CHECK", "COM", "RUN", "DEFINE", "REDEFINE", "REQUIRES", "UNSUPPORTED", "XFAIL"];

pub struct Directives {
    prefixes: FxHashSet<String>,
}

impl Directives {
    pub fn of(source: &Source) -> Directives {
        let mut prefixes = check_prefixes(source);
        prefixes.extend(KEYWORDS.map(str::to_owned));
        Directives { prefixes }
    }

    /// A prefix that the file names counts anywhere in a comment, as it does for `FileCheck`.
    /// A command outside the file may name others, so a capitalised word at the start counts too.
    pub fn is_directive(&self, comment: &str) -> bool {
        let is_capitalised =
            |word: &str| word.starts_with(|first: char| first.is_ascii_uppercase());
        if split(comment).is_some_and(|(word, _)| is_capitalised(word)) {
            return true;
        }
        comment.match_indices(':').any(|(colon, _)| {
            let before = without_modifier(&comment[..colon]);
            let word = before.rsplit(|it| !is_word_character(it)).next().unwrap_or_default();
            self.prefixes.contains(word) || self.prefixes.contains(without_suffix(word))
        })
    }
}

/// Splits `; CHECK-NEXT: pattern` into its word and its pattern, whatever the prefix is.
pub(super) fn split(comment: &str) -> Option<(&str, &str)> {
    let (word, pattern) = comment.trim_start_matches([';', ' ', '\t']).split_once(':')?;
    let word = without_modifier(word);
    let is_word = word.starts_with(|first: char| first.is_ascii_alphabetic())
        && word.chars().all(is_word_character);
    is_word.then_some((word, pattern))
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

fn without_modifier(word: &str) -> &str {
    word.strip_suffix("{LITERAL}").unwrap_or(word)
}

fn without_suffix(word: &str) -> &str {
    let counted = word.rsplit_once("-COUNT-").map(|(prefix, _)| prefix);
    counted.or_else(|| SUFFIXES.iter().find_map(|it| word.strip_suffix(it))).unwrap_or(word)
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
