//! The commands of a test, and the check prefixes that they name.

use rustc_hash::FxHashSet;

use crate::source::{Marks, Source};

/// The keywords whose lines make up commands.
const COMMANDS: [&str; 2] = ["RUN:", "DEFINE:"];

/// Whether the file has a `RUN:` line.
pub fn is_test(source: &Source) -> bool {
    source.marks().contains(Marks::RUN_LINE)
}

/// The prefixes that some command passes to `FileCheck`.
pub(super) fn check_prefixes(source: &Source) -> FxHashSet<String> {
    let mut prefixes = FxHashSet::default();
    if !is_test(source) {
        return prefixes;
    }
    let commands = commands(source);
    let mut words = commands.split([' ', '\t', '\n', '=', '"', '\'']).filter(|it| !it.is_empty());
    while let Some(word) = words.next() {
        if word.starts_with('-')
            && matches!(word.trim_start_matches('-'), "check-prefix" | "check-prefixes")
        {
            let listed = words.next().unwrap_or_default().split(',');
            prefixes.extend(listed.filter(|it| !it.is_empty()).map(str::to_owned));
        }
    }
    prefixes
}

/// One command on each line. As `lit` does, this takes a keyword anywhere in a line, and joins a
/// line that ends in a backslash with the next.
fn commands(source: &Source) -> String {
    let mut commands = String::new();
    for line in source.text().lines().map(std::borrow::Cow::from) {
        let Some((_, command)) = COMMANDS.iter().find_map(|keyword| line.split_once(keyword))
        else {
            continue;
        };
        match command.trim().strip_suffix('\\') {
            Some(start) => commands.extend([start, " "]),
            None => commands.extend([command.trim(), "\n"]),
        }
    }
    commands
}
