//! Turns lines of output into patterns, with a capture for each name that a pass may change.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::form::Form;
use super::output::Section;
use crate::lit::directive::Kind;
use crate::lit::script::regex;
use crate::lit::substitution::Paths;
use crate::source::{Name, Token, TokenKind, Tokens};

/// The attachments whose nodes are captured under a name of their own. Any other is `META`.
const NODE_NAMES: [(&str, &str); 9] = [
    ("!dbg", "DBG"),
    ("!DIAssignID", "DIASSIGNID"),
    ("!llvm.access.group", "ACC_GRP"),
    ("!llvm.loop", "LOOP"),
    ("!prof", "PROF"),
    ("!range", "RNG"),
    ("!tbaa", "TBAA"),
    ("!tbaa.struct", "TBAA_STRUCT"),
    ("metadata", "META"),
];

/// A check line without its prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub kind: Kind,
    /// With the spaces after the colon.
    pub pattern: String,
}

impl Line {
    fn new(kind: Kind, gap: usize, pattern: &str) -> Line {
        Line { kind, pattern: format!("{:gap$}{pattern}", "") }
    }
}

/// The capture of each `#0`, `@0` and `!0` that has been defined. They outlive a function.
pub type Numbered = FxHashMap<String, String>;

pub struct Generalizer<'a> {
    form: Form,
    numbered: &'a mut Numbered,
    /// The capture of each local name that has been defined.
    locals: FxHashMap<Name, String>,
    taken: FxHashSet<String>,
    /// Blocks, each with whether anything names it. From version 5 on, their captures leave out the `%`.
    blocks: FxHashMap<Name, bool>,
}

impl<'a> Generalizer<'a> {
    pub fn new(form: Form, numbered: &'a mut Numbered) -> Generalizer<'a> {
        let taken = numbered.values().cloned().collect();
        Generalizer {
            form,
            numbered,
            locals: FxHashMap::default(),
            taken,
            blocks: FxHashMap::default(),
        }
    }

    pub fn function(&mut self, section: &Section<'_>) -> Vec<Line> {
        let tokens = || section.lines.iter().flat_map(|line| Tokens::new(line).code());
        if self.form.version >= 5 {
            let used: FxHashSet<Name> =
                tokens().filter(|it| it.kind == TokenKind::Local).map(|it| it.name()).collect();
            let labels = tokens().filter(|it| it.kind == TokenKind::Label && it.span.start == 0);
            self.blocks =
                labels.map(|label| (label.name(), used.contains(&label.name()))).collect();
        }
        let mut lines = self.head(section);
        let mut follows_gap = false;
        for line in &section.lines {
            let pattern = self.pattern(self.without_attributes(line), true);
            if !pattern.trim().is_empty() {
                lines.push(line_after(follows_gap, &pattern));
            }
            follows_gap = pattern.trim().is_empty();
        }
        lines
    }

    fn without_attributes<'t>(&self, line: &'t str) -> &'t str {
        match line.rsplit_once(" #") {
            Some((code, group)) if self.form.scrubs_attributes && group.parse::<u32>().is_ok() => {
                code
            }
            _ => line,
        }
    }

    fn head(&mut self, section: &Section<'_>) -> Vec<Line> {
        let (form, head) = (self.form, section.head);
        let name = Tokens::new(head).find(|token| token.kind == TokenKind::Global);
        let (start, end) = name.map_or((0, 0), |it| (it.span.start as usize, it.span.end as usize));
        let mut lines = Vec::new();
        if form.checks_attributes
            && let Some(attributes) = section.attributes
        {
            lines.push(Line::new(Kind::Plain, 1, &literal(attributes)));
        }
        let (label, rest) = match form.version {
            _ if !form.checks_signature => {
                let start = if section.is_called_above { 0 } else { start };
                lines.push(Line::new(Kind::Label, 1, &format!("{}(", literal(&head[start..end]))));
                return lines;
            }
            1 => (format!("define {{{{[^@]+}}}}{}", literal(&head[start..end])), &head[end..]),
            2 => (literal(&head[..end]), &head[end..]),
            _ => {
                let end = end + usize::from(head[end..].starts_with('('));
                (literal(&head[..end]), &head[end..])
            }
        };
        let rest = self.pattern(rest, true);
        if rest.contains("[[") {
            lines.extend([Line::new(Kind::Label, 1, &label), Line::new(Kind::Same, 1, &rest)]);
        } else {
            lines.push(Line::new(Kind::Label, 1, &format!("{label}{rest}")));
        }
        lines
    }

    /// A variable, an attribute group or a metadata node.
    pub fn global(&mut self, line: &str) -> Line {
        Line::new(Kind::Plain, 1, &self.pattern(line, false))
    }

    fn pattern(&mut self, line: &str, captures_locals: bool) -> String {
        let (mut pattern, mut done, mut code_end) = (String::new(), 0, 0);
        let mut before = "";
        for token in Tokens::new(line).code() {
            if let Some(capture) = self.capture(token, before, captures_locals) {
                pattern += &literal(&line[done..token.span.start as usize]);
                pattern += &capture;
                done = token.span.end as usize;
            }
            (before, code_end) = (token.text, token.span.end as usize);
        }
        pattern + &literal(&line[done..code_end])
    }

    fn capture(&mut self, token: Token<'_>, before: &str, captures_locals: bool) -> Option<String> {
        use TokenKind::{Global, Hash, Label, Local, Metadata};
        if !matches!(token.kind, Global | Hash | Label | Local | Metadata)
            || token.text.contains('"')
        {
            return None;
        }
        let name = token.name();
        let is_used_block = self.blocks.get(&name).copied();
        match (token.kind, name) {
            (Local, _) if !captures_locals => None,
            (Local, _) if is_used_block.is_some() => {
                Some(format!("%{}", self.local(name, "BB", ".*")))
            }
            (Local, _) => Some(self.local(name, "TMP", "%.*")),
            (Label, _) if token.span.start == 0 => Some(match is_used_block? {
                true => format!("{}:", self.local(name, "BB", ".*")),
                false => self.local(name, "BB", ".*:"),
            }),
            (Hash, Name::Number(_)) => Some(format!("#{}", self.number(token, "ATTR", "[0-9]+"))),
            (Global, Name::Number(_)) => Some(format!("@{}", self.number(token, "GLOB", "[0-9]+"))),
            (Metadata, Name::Number(_)) => {
                let named = NODE_NAMES.iter().find(|(kind, _)| *kind == before);
                if named.is_none()
                    && before.starts_with('!')
                    && !self.form.captures_every_attachment
                {
                    return None;
                }
                let stem = named.map_or("META", |(_, stem)| stem);
                Some(self.number(token, stem, "![0-9]+"))
            }
            _ => None,
        }
    }

    /// `%a.b` is `A_B`, `%.a` is `DOTA`, and a number follows `stem`.
    fn local(&mut self, name: Name, stem: &str, expression: &str) -> String {
        if let Some(capture) = self.locals.get(&name) {
            return format!("[[{capture}]]");
        }
        let wanted = match (name, name.as_str().strip_prefix('.')) {
            (Name::Number(number), _) => format!("{stem}{number}"),
            (_, Some(rest)) => format!("dot{rest}"),
            (Name::Text(text), None) => text.to_string(),
        };
        let capture = self.fresh(wanted.replace(['.', '-', '$'], "_").to_ascii_uppercase());
        self.locals.insert(name, capture.clone());
        format!("[[{capture}:{expression}]]")
    }

    fn number(&mut self, token: Token<'_>, stem: &str, expression: &str) -> String {
        if let Some(capture) = self.numbered.get(token.text) {
            return format!("[[{capture}]]");
        }
        let capture = self.fresh(format!("{stem}{}", token.name()));
        self.numbered.insert(token.text.to_owned(), capture.clone());
        format!("[[{capture}:{expression}]]")
    }

    /// `%tmp1` and `%1` must not share a capture.
    fn fresh(&mut self, mut name: String) -> String {
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

/// An empty line is not matched, so the line after it cannot be a `-NEXT`.
fn line_after(follows_gap: bool, pattern: &str) -> Line {
    if follows_gap { Line::new(Kind::Plain, 7, pattern) } else { Line::new(Kind::Next, 2, pattern) }
}

/// The lines of an analysis's report, which has no names to capture.
pub fn report(section: &Section<'_>, paths: &Paths) -> Vec<Line> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| regex(r"\b0x[0-9a-f]{9,12}\b"));
    let pattern = |line: &str| {
        let line = literal(line.trim_end()).replace('\t', " ").replace(&paths.test, "{{.*}}");
        ADDRESS.replace_all(&line, "{{0x[0-9a-f]+}}").into_owned()
    };
    let kind = if section.function.is_some() { Kind::Label } else { Kind::Plain };
    let mut lines = vec![Line::new(kind, 1, pattern(section.head).trim_start())];
    let mut follows_gap = false;
    for line in &section.lines {
        if !line.trim().is_empty() {
            lines.push(line_after(follows_gap, &pattern(line)));
        }
        follows_gap = line.trim().is_empty();
    }
    lines
}

/// Text as a pattern that matches it, and in which `lit` finds no keyword.
fn literal(text: &str) -> String {
    static SPECIAL: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\[\[+|\{\{+|(RUN|DEFINE|REQUIRES|UNSUPPORTED|XFAIL):"));
    let escape = |found: &Captures<'_>| match found.get(1) {
        Some(keyword) => format!("{}{{{{:}}}}", keyword.as_str()),
        None if found[0].starts_with('[') => format!("{{{{{}}}}}", r"\[".repeat(found[0].len())),
        None => format!("{{{{{}}}}}", "[{]".repeat(found[0].len())),
    };
    SPECIAL.replace_all(text, escape).into_owned()
}
