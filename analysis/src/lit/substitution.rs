//! Turns `RUN:` lines into shell commands: `DEFINE:`, `%if`, and the standard substitutions.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::script::{Keyword, Obstacle, Script, Statement, regex};

/// Definitions can double a line each.
const LONGEST_COMMAND: usize = 1 << 18;
const DEEPEST_CONDITION: usize = 50;
/// Stands for `%%` until the end, so that no substitution sees it.
const PERCENT: &str = "\u{e000}";

/// What the standard substitutions stand for.
#[derive(Clone, Debug)]
pub struct Paths {
    /// `%s`.
    pub test: String,
    /// `%S` and `%p`.
    pub folder: String,
    /// `%T`, the folder of `%t`.
    pub scratch: String,
}

impl Paths {
    /// For reading commands without running them.
    pub(super) fn symbolic() -> Paths {
        Paths { test: "%s".into(), folder: "%S".into(), scratch: "%T".into() }
    }

    fn name(&self) -> &str {
        self.test.rsplit('/').next().unwrap_or_default()
    }

    /// `%t`.
    fn temporary(&self) -> String {
        format!("{}/{}.tmp", self.scratch, self.name())
    }

    /// What a substitution such as `%s`, `%/t` or `%{S:real}` stands for, and its length.
    fn substitute(&self, text: &str) -> Option<(String, usize)> {
        static PATH: LazyLock<Regex> =
            LazyLock::new(|| regex(r"^%(?:[/:]?([sSptT])|\{/?([sSptT]):real\})"));
        let fixed = [
            ("%{pathsep}", ":"),
            ("%{fs-sep}", "/"),
            ("%{fs-src-root}", "/"),
            ("%{fs-tmp-root}", "/"),
            ("%{s:basename}", self.name()),
            ("%{t:stem}", self.name()),
            ("%basename_t", self.name()),
            ("%shlibext", std::env::consts::DLL_SUFFIX),
            ("%exeext", std::env::consts::EXE_SUFFIX),
        ];
        if let Some((name, value)) = fixed.iter().find(|(name, _)| text.starts_with(name)) {
            return Some((value.to_string(), name.len()));
        }
        let found = PATH.captures(text)?;
        let (length, letter) = (found[0].len(), found.get(1).or(found.get(2))?.as_str());
        // Tests write `%tfirst.bc`, but `%python` and `%target_triple` belong to a configuration.
        let is_longer_name = match letter {
            "t" => text.starts_with("%target") || text.starts_with("%test_"),
            _ => text[length..].starts_with(|next: char| next.is_ascii_alphabetic()),
        };
        if is_longer_name {
            return None;
        }
        let path = match letter {
            "s" => self.test.clone(),
            "t" => self.temporary(),
            "T" => self.scratch.clone(),
            _ => self.folder.clone(),
        };
        let is_relative = text.starts_with("%:");
        Some((if is_relative { path.trim_start_matches('/').into() } else { path }, length))
    }
}

/// A `RUN:` line as a shell reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunLine {
    pub command: String,
    pub range: Range<usize>,
    /// The first substitution that is not known. It stays in the command.
    pub unknown: Option<String>,
}

/// Decides the condition of a `%if` on the line at an offset.
pub type Decide<'a> = &'a dyn Fn(&str, usize) -> Result<bool, Obstacle>;

pub fn run_lines(
    script: &Script,
    paths: &Paths,
    decide: Decide<'_>,
) -> Result<Vec<RunLine>, Obstacle> {
    let mut definitions = Definitions::default();
    let mut run_lines = Vec::new();
    for statement in &script.statements {
        match statement.keyword {
            Keyword::Define | Keyword::Redefine => definitions.define(statement)?,
            Keyword::Run => {
                let text = definitions.expand(statement)?;
                let mut conditions = Conditions { rest: &text, statement, decide };
                let (command, unknown) = with_paths(&conditions.resolve(0)?, paths);
                run_lines.push(RunLine { command, range: statement.range.clone(), unknown });
            }
            Keyword::Requires | Keyword::Unsupported | Keyword::XFail => {}
        }
    }
    Ok(run_lines)
}

fn malformed(statement: &Statement, reason: impl Into<String>) -> Obstacle {
    Obstacle::Malformed { offset: statement.range.start, reason: reason.into() }
}

/// Names and values, oldest first.
#[derive(Default)]
struct Definitions(Vec<(String, String)>);

impl Definitions {
    fn define(&mut self, statement: &Statement) -> Result<(), Obstacle> {
        static DEFINITION: LazyLock<Regex> =
            LazyLock::new(|| regex(r"^(%\{[_a-zA-Z][-_:0-9a-zA-Z]*\})\s*=(.*)$"));
        let Some(found) = DEFINITION.captures(&statement.text) else {
            return Err(malformed(statement, "a definition has the form `%{name} = value`"));
        };
        let (name, value) = (&found[1], found[2].trim().replace("%%", PERCENT));
        match (self.0.iter_mut().find(|(old, _)| old == name), statement.keyword) {
            (Some((_, old)), Keyword::Redefine) => *old = value,
            (Some(_), _) => {
                return Err(malformed(statement, format!("`{name}` is defined already")));
            }
            (None, Keyword::Redefine) => {
                return Err(Obstacle::Unknown(format!("the substitution `{name}` is not known")));
            }
            (None, _) => self.0.push((name.to_owned(), value)),
        }
        Ok(())
    }

    /// One pass from the newest, so a value may use the names that were defined before it.
    fn expand(&self, statement: &Statement) -> Result<String, Obstacle> {
        let mut text = statement.text.replace("%%", PERCENT);
        for (name, value) in self.0.iter().rev() {
            if text.len() + text.matches(name).count() * value.len() > LONGEST_COMMAND {
                return Err(malformed(statement, "this expands to more than 256 KiB"));
            }
            text = text.replace(name, value);
        }
        Ok(text)
    }
}

/// Resolves `%if condition %{ … %} %else %{ … %}`.
struct Conditions<'a> {
    rest: &'a str,
    statement: &'a Statement,
    decide: Decide<'a>,
}

impl Conditions<'_> {
    /// Reads to the end of the line or, inside a branch, through its `%}`.
    fn resolve(&mut self, depth: usize) -> Result<String, Obstacle> {
        let mut text = String::new();
        loop {
            let end = if depth > 0 { self.rest.find("%}") } else { None };
            match self.rest[..end.unwrap_or(self.rest.len())].find("%if ") {
                Some(start) => {
                    text += &self.rest[..start];
                    self.rest = &self.rest[start + "%if ".len()..];
                    text += &self.chosen_branch(depth + 1)?;
                }
                None if depth == 0 => return Ok(text + self.rest),
                None => {
                    let end = end.ok_or_else(|| malformed(self.statement, "a `%}` is missing"))?;
                    text += &self.rest[..end];
                    self.rest = &self.rest[end + "%}".len()..];
                    return Ok(text);
                }
            }
        }
    }

    fn chosen_branch(&mut self, depth: usize) -> Result<String, Obstacle> {
        if depth > DEEPEST_CONDITION {
            return Err(malformed(self.statement, "`%if` nests more than 50 deep"));
        }
        let Some((condition, rest)) = self.rest.split_once("%{") else {
            return Err(malformed(self.statement, "`%if` has no `%{`"));
        };
        let holds = (self.decide)(condition, self.statement.range.start)?;
        self.rest = rest;
        let (yes, mut no) = (self.resolve(depth)?, String::new());
        let otherwise = self.rest.trim_start().strip_prefix("%else");
        if let Some(rest) = otherwise.and_then(|rest| rest.trim_start().strip_prefix("%{")) {
            self.rest = rest;
            no = self.resolve(depth)?;
        }
        Ok(if holds { yes } else { no })
    }
}

/// The command, and the first substitution that is not known.
fn with_paths(text: &str, paths: &Paths) -> (String, Option<String>) {
    static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"^%(?:[a-zA-Z][-\w]*|\{[^}\s]+\})"));
    let (mut command, mut unknown) = (String::new(), None);
    let (mut quote, mut is_escaped) = (None, false);
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        if next == '%' {
            if let Some((path, length)) = paths.substitute(rest) {
                command += &quoted(&path, quote);
                (rest, is_escaped) = (&rest[length..], false);
                continue;
            }
            unknown = unknown.or_else(|| NAME.find(rest).map(|name| name.as_str().to_owned()));
        }
        if !is_escaped && matches!(next, '\'' | '"') && quote.is_none_or(|open| open == next) {
            quote = quote.xor(Some(next));
        }
        is_escaped = !is_escaped && next == '\\' && quote != Some('\'');
        command.push(next);
        rest = &rest[next.len_utf8()..];
    }
    (command.replace(PERCENT, "%"), unknown)
}

/// Some text as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    if text.is_empty() { "''".to_owned() } else { quoted(text, None) }
}

/// `text` as a shell has to see it, inside an open quote or outside any, to take it as it is.
fn quoted(text: &str, open: Option<char>) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "/._-+%".contains(it);
    if text.chars().all(is_plain) {
        return text.to_owned();
    }
    let open = open.map(String::from).unwrap_or_default();
    format!("{open}'{}'{open}", text.replace('\'', "'\\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(text: &str, test: &str) -> Result<Vec<RunLine>, Obstacle> {
        let paths = Paths { test: test.into(), folder: "/d".into(), scratch: "/o".into() };
        run_lines(&Script::parse(text), &paths, &|condition, _| Ok(condition.trim() == "yes"))
    }

    #[test]
    fn definitions_conditions_and_paths_expand() {
        let text = "; DEFINE: %{a} = 1\n; DEFINE: %{b} = x %{a} \\\n; DEFINE: %%s\n; RUN: %{b} %(line+1)\n\
            ; REDEFINE: %{a} = 2\n; RUN: %{b} %if no %{n%} %else %{%if yes %{%t1%}%} %S\n\
            ; END.\n; RUN: never";
        let lines = expand(text, "/d/a.ll").unwrap();
        let commands: Vec<_> = lines.iter().map(|it| it.command.as_str()).collect();
        assert_eq!(commands, ["x 1  %s 5", "x 2  %s /o/a.ll.tmp1 /d"]);
        assert!(lines.iter().all(|it| it.unknown.is_none()));
    }

    #[test]
    fn a_longer_name_is_not_a_path() {
        for name in ["%python", "%target_triple", "%llc_dwarf", "%{flags}"] {
            let lines = expand(&format!("; RUN: {name} %s"), "a").unwrap();
            assert_eq!(lines[0].unknown.as_deref(), Some(name));
        }
    }

    #[test]
    fn definitions_that_double_are_refused() {
        let double = |it: u32| format!("; DEFINE: %{{a{}}} = %{{a{it}}}%{{a{it}}}\n", it + 1);
        let text = (0..60).map(double).collect::<String>() + "; RUN: %{a60}";
        assert!(matches!(expand(&text, "a"), Err(Obstacle::Malformed { .. })));
    }
}
