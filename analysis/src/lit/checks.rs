//! A test's directives, and the `FileCheck` commands that read each.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::directive::{self, Kind};
use super::file_check::{DEFAULT_PREFIX, FileCheck, named_prefixes};
use super::pattern::Pattern;
use super::script::{Script, lines};
use super::shell::{Command, pipelines};
use super::substitution::{Paths, RunLine, run_lines};

#[derive(Debug)]
pub struct Directive {
    pub prefix: String,
    pub kind: Kind,
    /// The whole line, without its end.
    pub line: Range<usize>,
    /// The prefix and the suffix.
    pub word: Range<usize>,
    /// What follows the colon, without the spaces around it.
    pub text: Range<usize>,
    pub pattern: Pattern,
}

/// A `FileCheck` command that is expected to pass on directives of this file.
#[derive(Debug)]
pub struct Reader {
    pub options: FileCheck,
    /// What it reads: the file, or a part that `split-file` cuts out.
    pub scope: Range<usize>,
    pub run_line: Range<usize>,
}

impl Reader {
    pub fn reads(&self, directive: &Directive) -> bool {
        self.scope.contains(&directive.word.start)
            && self.options.prefixes.contains(&directive.prefix)
    }
}

#[derive(Debug, Default)]
pub struct Checks {
    pub text: String,
    pub script: Script,
    /// Every prefix that some command may pass.
    pub prefixes: FxHashSet<String>,
    /// Whether a command may pass others too, as one behind an unknown substitution may.
    pub has_hidden_prefixes: bool,
    pub readers: Vec<Reader>,
    /// In text order.
    pub directives: Vec<Directive>,
}

impl Checks {
    pub fn new(text: String) -> Checks {
        let prefixes = named_prefixes(&text).map(|range| text[range].to_owned()).collect();
        let mut checks =
            Checks { script: Script::parse(&text), text, prefixes, ..Checks::default() };
        // Either branch of a `%if` may run.
        for branch in [true, false] {
            match run_lines(&checks.script, &Paths::symbolic(), &|_, _| Ok(branch)) {
                Ok(run_lines) => run_lines.iter().for_each(|line| checks.read_commands(line)),
                Err(_) => checks.has_hidden_prefixes = true,
            }
        }
        if checks.has_hidden_prefixes {
            checks.prefixes.insert(DEFAULT_PREFIX.to_owned());
        }
        checks.directives = checks.find_directives();
        checks
    }

    fn read_commands(&mut self, line: &RunLine) {
        for command in pipelines(&line.command).iter().flatten() {
            let Some(options) = FileCheck::of(command) else {
                self.has_hidden_prefixes |= may_start_file_check(command);
                continue;
            };
            self.prefixes.extend(options.prefixes.iter().cloned());
            let is_hidden = |word: &String| {
                line.unknown.is_some() && word.contains('%') && *word != options.file
                    || word.starts_with(['$', '`'])
            };
            if command.call().iter().any(is_hidden) {
                self.has_hidden_prefixes = true;
            } else if let Some(scope) = self.scope_of(&options.file)
                && !command.is_negated()
                && !self.readers.iter().any(|known| known.options == options)
            {
                self.readers.push(Reader { options, scope, run_line: line.range.clone() });
            }
        }
    }

    fn scope_of(&self, path: &str) -> Option<Range<usize>> {
        if path == Paths::symbolic().test {
            return Some(0..self.text.len());
        }
        part(&self.text, path)
    }

    fn find_directives(&self) -> Vec<Directive> {
        let chosen = self.readers.iter().flat_map(|reader| &reader.options.comment_prefixes);
        let comments: Vec<&str> = chosen.map(String::as_str).chain(["COM", "RUN"]).collect();
        let is_prefix = |word: &str| self.prefixes.contains(word) || comments.contains(&word);
        let read = |(start, line): (usize, &str)| {
            let word = directive::find(line, &is_prefix)?;
            if comments.contains(&word.prefix) {
                return None;
            }
            let after = line[word.range.end + 1..].trim_start_matches([' ', '\t']);
            let first = start + line.len() - after.len();
            let text = first..first + after.trim_end_matches([' ', '\t']).len();
            let pattern = match word.is_literal {
                true => Pattern::default(),
                false => Pattern::parse(&self.text, text.clone()),
            };
            Some(Directive {
                prefix: word.prefix.to_owned(),
                kind: word.kind,
                line: start..start + line.len(),
                word: start + word.range.start..start + word.range.end,
                text,
                pattern,
            })
        };
        lines(&self.text).filter_map(read).collect()
    }

    /// The directives whose lines meet a range.
    pub fn directives_in(&self, range: Range<usize>) -> &[Directive] {
        let first = self.directives.partition_point(|it| it.line.end < range.start);
        let rest = &self.directives[first..];
        &rest[..rest.partition_point(|it| it.line.start <= range.end)]
    }
}

/// Whether it is an unknown substitution, a script, or a tool that is told to run `FileCheck`.
fn may_start_file_check(command: &Command) -> bool {
    let is_check = |word: &String| word.contains("FileCheck");
    let is_unknown = |word: &String| {
        let is_tool = word.starts_with("%ll") || word.starts_with("%clang") || word == "%opt";
        word.starts_with(['%', '$']) && !is_tool || matches!(word.as_str(), "sh" | "bash")
    };
    command.words.iter().any(is_check) || command.call().first().is_some_and(is_unknown)
}

/// The lines of the `split-file` part that was written to `path`.
pub fn part(text: &str, path: &str) -> Option<Range<usize>> {
    let markers = [";---", "#---", "//---"];
    let mut headers = lines(text).filter_map(|(start, line)| {
        let name = markers.iter().find_map(|marker| line.strip_prefix(marker))?;
        Some((start, name.strip_prefix(' ')?.trim()))
    });
    let is_named = |name: &str| {
        path.strip_suffix(name).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
    };
    let (header, _) = headers.find(|(_, name)| is_named(name))?;
    let start = text[header..].find('\n').map_or(text.len(), |end| header + end + 1);
    Some(start..headers.next().map_or(text.len(), |(next, _)| next))
}
