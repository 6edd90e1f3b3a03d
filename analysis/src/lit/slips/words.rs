//! Comments that were meant as directives, and that `FileCheck` passes over without a word.
//!
//! Nothing marks such a comment, so this goes by its first word, and leaves alone what reads like
//! prose or was switched off on purpose.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use strum::IntoEnumIterator;

use super::slip::Slip;
use crate::diagnostic::Code;
use crate::lit::checks::Checks;
use crate::lit::directive::{Kind, is_word_character};
use crate::lit::file_check::{DEFAULT_PREFIX, named_prefixes};
use crate::lit::script::{has_keyword, lines, regex};

const LONGEST_WORD: usize = 80;
/// A word that stands this often is a prefix of its own, not a slip of the finger.
const FEWEST_LINES_OF_A_PREFIX: usize = 3;

/// What authors put into a word to switch a directive off, or to start a note.
static DELIBERATE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)FIXME|TODO|DISABLE|SHOULD|BROKEN|XXX|FUTURE|IDEAL|^XCHECK|(^|-)(DONT|TBD|NOTE|COM|RUN|OFF|SKIP|WANT)(-|$)",
    )
});
/// How a sentence goes on after a word such as `CHECK` or `ARM`.
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^:?\s*(that|the|this|these|whether|if|for|we|it|is|are|was|has|have|does|doesn't|can|can't|cannot|should|will|would|when|because|here|below|above|lines?|directives?|prefix|only|with|uses|needs|requires|supports|and [a-zA-Z-]{4,}|but|in|on|to [a-z]+ [a-z]+)[,.]?(\s|$)",
    )
});
/// The words that start a remark, as in `PR1234: a crash`.
static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^((PR|GH|BUG|TEST|CASE|STEP|ISSUE)[-_]?[0-9]*|NB|IR|URL|SEE|INFO|WARNING|CAUTION|IMPORTANT|HACK|EXAMPLE|SUMMARY|BEFORE|AFTER)$",
    )
});

/// A comment that holds no directive, cut after its first word.
struct Comment<'a> {
    word: &'a str,
    start: usize,
    rest: &'a str,
    /// Whether the line above or below it is a directive.
    is_beside_directive: bool,
}

impl Comment<'_> {
    fn range(&self) -> Range<usize> {
        self.start..self.start + self.word.len()
    }

    fn has_colon(&self) -> bool {
        self.rest.starts_with(':') || self.rest.starts_with("{LITERAL}:")
    }

    fn has_pattern_syntax(&self) -> bool {
        self.rest.contains("[[") || self.rest.contains("{{")
    }

    fn reads_like_prose(&self) -> bool {
        !self.has_pattern_syntax() && SENTENCE.is_match(self.rest)
    }
}

pub fn slips(checks: &Checks) -> Vec<Slip> {
    let comments = comments(checks);
    let (with_colon, without): (Vec<_>, Vec<_>) = comments.iter().partition(|it| it.has_colon());
    let mut slips: Vec<Slip> =
        without.into_iter().filter_map(|it| missing_colon(checks, it)).collect();
    let prefixes = checks.prefixes.iter().map(String::as_str).sorted().collect_vec();
    let candidates = with_colon.into_iter().filter(|it| !is_deliberate(checks, it.word, &prefixes));
    for (prefix, group) in candidates.into_group_map_by(|it| Kind::split(it.word).0) {
        let is_own_prefix = group.len() >= FEWEST_LINES_OF_A_PREFIX
            && !has_bad_suffix(prefix, &prefixes)
            || prefix == DEFAULT_PREFIX;
        let mut others = Vec::new();
        for comment in group {
            if !is_own_prefix && let Some(word) = intended(comment, &prefixes) {
                slips.push(misspelling(comment, &word));
            } else {
                others.push(comment);
            }
        }
        slips.extend(unused_prefix(checks, prefix, &others, &prefixes));
    }
    slips.extend(split_suffixes(checks));
    slips
}

fn comments(checks: &Checks) -> Vec<Comment<'_>> {
    let mut comments = Vec::new();
    for (start, line) in lines(&checks.text) {
        let Some((code, comment)) = line.split_once(';') else { continue };
        let comment = comment.trim_start_matches([';', ' ', '\t']);
        let rest = comment.trim_start_matches(is_word_character);
        let word = &comment[..comment.len() - rest.len()];
        let is_in_string = code.matches('"').count() % 2 == 1;
        if !(1..=LONGEST_WORD).contains(&word.len()) || is_in_string || has_keyword(line) {
            continue;
        }
        if checks.directives_in(start..start).is_empty() {
            let around = start.saturating_sub(2)..start + line.len() + 2;
            let is_beside_directive = !checks.directives_in(around).is_empty();
            let start = start + line.len() - comment.len();
            comments.push(Comment { word, start, rest, is_beside_directive });
        }
    }
    comments
}

fn missing_colon(checks: &Checks, comment: &Comment<'_>) -> Option<Slip> {
    let Comment { word, rest, .. } = *comment;
    let (prefix, kind) =
        if checks.prefixes.contains(word) { (word, Kind::Plain) } else { Kind::split(word) };
    if !checks.prefixes.contains(prefix) {
        return None;
    }
    let end = comment.range().end;
    let spaced = rest.trim_start();
    let gap = rest.len() - spaced.len();
    // `CHECK NEXT:`.
    if let Some((suffix, _)) = spaced.split_once(':')
        && Kind::iter().any(|kind| kind.suffix().strip_prefix('-') == Some(suffix))
    {
        let range = comment.start..end + gap + suffix.len();
        let message = format!("`{}:` is no directive", &checks.text[range.clone()]);
        let slip = Slip::new(Code::CheckMisspelling, range, message);
        return Some(slip.suggest(Some(&format!("{word}-{suffix}"))));
    }
    let is_stray = spaced.starts_with(':') || rest.starts_with(';');
    let is_directive = match kind {
        _ if is_stray => true,
        _ if gap == 0 && !rest.is_empty() && kind == Kind::Plain => false,
        Kind::Plain if spaced.is_empty() || is_legend(spaced) => false,
        Kind::Plain if !prefix.starts_with(DEFAULT_PREFIX) => {
            let has_code = rest.contains(['%', '@', '$', '!', '=', ':', '#', '[', '('])
                || comment.has_pattern_syntax();
            (has_code || comment.is_beside_directive) && !comment.reads_like_prose()
        }
        _ => !comment.reads_like_prose(),
    };
    if !is_directive {
        return None;
    }
    let message = format!("`{word}` has no colon right after it, so this line checks nothing");
    let slip = Slip::new(Code::CheckMissingColon, comment.range(), message);
    Some(slip.fix("Add the colon", end..end + if is_stray { gap + 1 } else { 0 }, ":"))
}

/// Whether some text explains the prefix before it, as in `; SOFT -mfloat-abi=soft`.
fn is_legend(text: &str) -> bool {
    text.starts_with("= ")
        || text.strip_prefix('-').is_some_and(|it| it.trim_start().starts_with(char::is_alphabetic))
}

/// Whether a word is switched off, or a command such as `sed s/T1://` looks for it.
fn is_deliberate(checks: &Checks, word: &str, prefixes: &[&str]) -> bool {
    let marker = format!("{word}:");
    if checks.script.statements.iter().any(|statement| statement.text.contains(&marker)) {
        return true;
    }
    let is_in_prefix = |mark: &str| prefixes.iter().any(|prefix| prefix.contains(mark));
    DELIBERATE.find_iter(word).any(|mark| !is_in_prefix(mark.as_str().trim_matches('-')))
}

/// Whether a word is a prefix in use, and then something close to a suffix.
fn has_bad_suffix(word: &str, prefixes: &[&str]) -> bool {
    let mut rests = prefixes.iter().filter_map(|prefix| word.strip_prefix(prefix));
    rests.any(|rest| Kind::iter().skip(1).any(|kind| distance(rest, kind.suffix()) <= 1))
}

/// Case, and `_` for `-`, count for nothing.
fn distance(written: &str, meant: &str) -> usize {
    let plain = |word: &str| word.to_ascii_uppercase().replace('_', "-");
    strsim::osa_distance(&plain(written), &plain(meant))
}

/// The directive that a word is a slip for.
fn intended(comment: &Comment<'_>, prefixes: &[&str]) -> Option<String> {
    let word = comment.word;
    let count = &word[word.trim_end_matches(|it: char| it.is_ascii_digit()).len()..];
    let spell = |(prefix, kind): (&&str, Kind)| match kind {
        Kind::Count => {
            format!("{prefix}{}{}", kind.suffix(), if count.is_empty() { "2" } else { count })
        }
        _ => format!("{prefix}{}", kind.suffix()),
    };
    let words = prefixes.iter().cartesian_product(Kind::iter()).map(spell);
    let near = words.filter(|it| it.len().abs_diff(word.len()) <= 2 && it != word);
    let meant = near.min_by_key(|it| (distance(word, it), strsim::osa_distance(word, it)))?;
    let has_suffix = Kind::split(&meant).1 != Kind::Plain;
    let allowed = if has_suffix && meant.len() >= 9 { 2 } else { 1 };
    let lower_case = word.chars().filter(char::is_ascii_lowercase).count();
    let is_shouted = lower_case <= 1 || meant.contains(|it: char| it.is_ascii_lowercase());
    let looks_like_check = comment.has_pattern_syntax() || comment.is_beside_directive;
    let is_plausible = if is_shouted {
        has_suffix || meant.len() > 3 || looks_like_check && !comment.reads_like_prose()
    } else {
        // `Check: …` may well start a sentence.
        has_suffix || looks_like_check && !comment.reads_like_prose() && distance(word, &meant) == 0
    };
    (distance(word, &meant) <= allowed && is_plausible).then_some(meant)
}

fn misspelling(comment: &Comment<'_>, meant: &str) -> Slip {
    let message = format!("`{}:` is no directive, so this line checks nothing", comment.word);
    Slip::new(Code::CheckMisspelling, comment.range(), message).suggest(Some(meant))
}

/// One warning for all the lines of a prefix.
fn unused_prefix(
    checks: &Checks,
    prefix: &str,
    group: &[&Comment<'_>],
    in_use: &[&str],
) -> Option<Slip> {
    let is_upper_case = prefix.len() > 1 && !prefix.contains(|it: char| it.is_ascii_lowercase());
    let extends =
        |used: &&str| prefix.strip_prefix(used).is_some_and(|it| it.starts_with(['-', '_']));
    // Then the lines that were meant for that prefix are likely to be here, under another.
    let lacks_directives = checks.readers.iter().any(|reader| {
        let is_missing = |wanted: &String| checks.directives.iter().all(|it| it.prefix != *wanted);
        !reader.options.allows_unused_prefixes && reader.options.prefixes.iter().any(is_missing)
    });
    let is_check = |comment: &&Comment<'_>| {
        let starts_like_code = comment.rest[1..].trim_start().starts_with(['%', '@', '!', '#']);
        let has_signs = comment.has_pattern_syntax()
            || in_use.iter().any(extends)
            || lacks_directives
            || starts_like_code && comment.is_beside_directive;
        comment.word != prefix
            || prefix.starts_with(DEFAULT_PREFIX)
            || is_upper_case && has_signs && !REMARK.is_match(prefix)
    };
    if checks.has_hidden_prefixes || !group.iter().any(is_check) {
        return None;
    }
    let (inner, kind) = Kind::split(prefix);
    let first = group.first()?;
    if kind != Kind::Plain && in_use.contains(&inner) {
        let message = format!("`{}:` has two suffixes, so this line checks nothing", first.word);
        let likely = format!("{inner}{}", &first.word[prefix.len()..]);
        return Some(
            Slip::new(Code::CheckMisspelling, first.range(), message).suggest(Some(&likely)),
        );
    }
    let of_prefix = |comment: &&Comment<'_>| comment.start..comment.start + prefix.len();
    let lines = match group.len() {
        1 => "this line checks".to_owned(),
        count => format!("its {count} lines check"),
    };
    let message = format!("no `RUN:` line uses the prefix `{prefix}`, so {lines} nothing");
    let mut slip = Slip::new(Code::CheckUnusedPrefix, of_prefix(first), message);
    if let Some(likely) = in_use.iter().min_by_key(|used| distance(prefix, used)) {
        slip = slip.fix_all(format!("Change to `{likely}`"), group.iter().map(of_prefix), likely);
    }
    if let [reader] = &*checks.readers {
        let line = &checks.text[reader.run_line.clone()];
        let title = format!("Add `{prefix}` to the `RUN:` line");
        let at = |offset: usize| reader.run_line.start + offset..reader.run_line.start + offset;
        if let Some(tool) = line.rfind("FileCheck ") {
            let added = match named_prefixes(line).next() {
                Some(_) => format!(" --check-prefix={prefix}"),
                None => format!(" --check-prefixes={DEFAULT_PREFIX},{prefix}"),
            };
            slip = slip.fix(title, at(tool + "FileCheck".len()), &added);
        }
    }
    Some(slip)
}

/// `CHECK: NEXT:` and `CHECK:-NOT:`, where the suffix has become a part of the pattern.
fn split_suffixes(checks: &Checks) -> impl Iterator<Item = Slip> {
    let plain = checks.directives.iter().filter(|directive| directive.kind == Kind::Plain);
    plain.filter_map(|directive| {
        let (first, _) = checks.text[directive.text.clone()].split_once(':')?;
        let suffix = format!("-{}", first.strip_prefix('-').unwrap_or(first));
        Kind::iter().find(|kind| kind.suffix() == suffix)?;
        let range = directive.word.start..directive.text.start + first.len();
        let slip = Slip::new(
            Code::CheckMisspelling,
            range,
            format!("`{first}:` is read as a part of the pattern"),
        );
        Some(slip.suggest(Some(&format!("{}{suffix}", directive.prefix))))
    })
}
