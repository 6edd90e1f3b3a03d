//! What the arguments of one `FileCheck` command say.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::script::regex;
use super::shell::Command;

pub const DEFAULT_PREFIX: &str = "CHECK";

/// The options whose value may be the next word.
const WITH_VALUE: [&str; 8] = [
    "check-prefix",
    "check-prefixes",
    "comment-prefixes",
    "dump-input",
    "dump-input-context",
    "dump-input-filter",
    "implicit-check-not",
    "input-file",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileCheck {
    /// The path of the file with the directives.
    pub file: String,
    pub prefixes: Vec<String>,
    /// The captures that `-D` defines.
    pub defined: Vec<String>,
    pub comment_prefixes: Vec<String>,
    /// Whether a prefix may have no directive.
    pub allows_unused_prefixes: bool,
    /// Whether a label forgets the captures that do not start with `$`.
    pub scopes_captures: bool,
    pub reads_input_file: bool,
}

impl FileCheck {
    pub fn of(command: &Command) -> Option<FileCheck> {
        if !command.starts("FileCheck") {
            return None;
        }
        let mut found = FileCheck::default();
        let mut has_implicit_check = false;
        let mut words = command.call()[1..].iter().map(String::as_str);
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                word.clone_into(&mut found.file);
                continue;
            }
            let option = word.trim_start_matches('-');
            let (name, value) = match option.split_once('=') {
                Some(pair) => pair,
                None if WITH_VALUE.contains(&option) => (option, words.next().unwrap_or_default()),
                None => (option, "true"),
            };
            let (list, is_on) =
                (value.split(',').map(str::to_owned), !matches!(value, "false" | "0"));
            match name {
                "check-prefix" | "check-prefixes" => found.prefixes.extend(list),
                "comment-prefixes" => found.comment_prefixes.extend(list),
                "allow-unused-prefixes" => found.allows_unused_prefixes = is_on,
                "enable-var-scope" => found.scopes_captures = is_on,
                "implicit-check-not" => has_implicit_check = true,
                "input-file" => found.reads_input_file = true,
                // `-DNAME=text`, `-D#NAME=1` or `-D#%x,NAME=1`.
                _ => {
                    let defined =
                        name.strip_prefix('D').and_then(|it| it.rsplit([',', '#']).next());
                    found.defined.extend(defined.map(str::to_owned));
                }
            }
        }
        if found.prefixes.is_empty() {
            found.prefixes.push(DEFAULT_PREFIX.to_owned());
            found.allows_unused_prefixes |= has_implicit_check;
        }
        Some(found)
    }
}

/// Each prefix that follows `--check-prefix` or `--check-prefixes` in some text, however the
/// command around it is built, and even if it is switched off.
pub fn named_prefixes(text: &str) -> impl Iterator<Item = Range<usize>> {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"-check-prefix(?:es)?(?:[= \t'\x22]|--test-arg|\\\s*\n.*?(?:RUN|DEFINE):)+([-\w,]+)")
    });
    let lists = LIST.captures_iter(text).filter_map(|found| found.get(1));
    lists.flat_map(|list| {
        let ranges = list.as_str().split(',').scan(list.start(), |next, prefix| {
            let start = std::mem::replace(next, *next + prefix.len() + 1);
            Some(start..start + prefix.len())
        });
        ranges.filter(|range| !range.is_empty())
    })
}
