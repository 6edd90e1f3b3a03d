//! Cuts what a command printed into a section for each function, and the lines about globals.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::lit::script::regex;
use crate::source::{Name, TokenKind, Tokens};

#[derive(Default)]
pub struct Output<'a> {
    /// Whether it is a module, and not the report of an analysis.
    pub is_ir: bool,
    pub sections: Vec<Section<'a>>,
    pub variables: Vec<&'a str>,
    pub attribute_groups: Vec<&'a str>,
    pub nodes: Vec<&'a str>,
}

pub struct Section<'a> {
    /// `None` for a report that names no function.
    pub function: Option<Name>,
    /// The comment above a function, from `Function Attrs:` on.
    pub attributes: Option<&'a str>,
    /// The `define` line, or the line of a report that names the function.
    pub head: &'a str,
    pub lines: Vec<&'a str>,
    /// Whether the function above calls it, so that a label of its name alone would match there.
    pub is_called_above: bool,
}

impl<'a> Output<'a> {
    /// `functions` are those of the test.
    pub fn parse(text: &'a str, functions: &FxHashSet<Name>) -> Output<'a> {
        // Without `-S` or `-disable-output`, bitcode follows a report.
        let text = text.split("BC\u{fffd}").next().unwrap_or_default();
        match text.find("; ModuleID = ") {
            Some(start) => Output::of_module(&text[start..]),
            None if text.contains("\ndefine ") || text.starts_with("define ") => {
                Output::of_module(text)
            }
            None => Output::of_report(text, functions),
        }
    }

    fn of_module(text: &'a str) -> Output<'a> {
        let mut output = Output { is_ir: true, ..Output::default() };
        let (mut lines, mut above) = (text.lines(), "");
        let mut seen = FxHashSet::default();
        while let Some(line) = lines.next() {
            if line.starts_with("define ") {
                let name = Tokens::new(line).find(|token| token.kind == TokenKind::Global);
                let call = format!("{}(", name.map_or("", |token| token.text));
                let mut previous = output.sections.last().into_iter().flat_map(|it| &it.lines);
                let section = Section {
                    is_called_above: previous.any(|line| line.contains(&call)),
                    function: name.map(|token| token.name()),
                    attributes: above
                        .strip_prefix("; ")
                        .filter(|it| it.starts_with("Function Attrs:")),
                    head: line,
                    lines: lines.by_ref().take_while(|line| *line != "}").collect(),
                };
                if seen.insert(section.function) {
                    output.sections.push(section);
                }
            } else if line.starts_with('@') {
                output.variables.push(line);
            } else if line.starts_with("attributes #") {
                output.attribute_groups.push(line);
            } else if line.strip_prefix('!').is_some_and(|it| it.starts_with(char::is_numeric)) {
                output.nodes.push(line);
            }
            above = line;
        }
        output
    }

    fn of_report(text: &'a str, functions: &FxHashSet<Name>) -> Output<'a> {
        static HEAD: LazyLock<Regex> =
            LazyLock::new(|| regex(r"[Ff]unction:? '([^']+)'|[Ff]unction: @?([-\w$.]+)"));
        let mut sections: Vec<Section<'a>> = Vec::new();
        let mut seen = FxHashSet::default();
        // `aa-eval` ends with totals, which every new function would change.
        for line in text.lines().take_while(|line| !line.starts_with("===== Alias Analysis")) {
            let name = HEAD.captures(line).and_then(|found| found.get(1).or(found.get(2)));
            let name = name.map(|name| Name::new(name.as_str()));
            let function = name.filter(|name| functions.contains(name) && seen.insert(*name));
            match sections.last_mut() {
                Some(section) if function.is_none() => section.lines.push(line),
                _ if line.trim().is_empty() => {}
                _ => sections.push(Section {
                    function,
                    attributes: None,
                    head: line,
                    lines: Vec::new(),
                    is_called_above: false,
                }),
            }
        }
        if sections.len() > 1 {
            sections.retain(|section| section.function.is_some());
        }
        Output { sections, ..Output::default() }
    }

    pub fn section(&self, function: Option<Name>) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.function == function)
    }
}
