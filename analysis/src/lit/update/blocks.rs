//! Shares the outputs among the prefixes. Each command takes the first of its prefixes under which all
//! commands that read it agree.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::form::{Form, Globals};
use super::generalize::{Generalizer, Line, Numbered, report};
use super::output::{Output, Section};
use super::plan::UpdatePlan;
use crate::source::{Name, Tokens};

pub const GLOBAL_SEPARATOR: &str = ";.";

#[derive(Clone, Copy)]
pub enum GlobalKind {
    Variables,
    AttributeGroups,
    Nodes,
}

/// Writes blocks in the order in which `FileCheck` will read them, since a capture is defined once.
pub struct Writer<'a> {
    plan: &'a UpdatePlan,
    form: Form,
    outputs: &'a [Output<'a>],
    /// For each command.
    numbered: Vec<Numbered>,
    pub used_prefixes: Vec<&'a str>,
    /// The functions that some command gets no checks for.
    pub conflicts: Vec<Name>,
}

/// A prefix, and the commands that read it.
struct Share<'a> {
    prefix: &'a str,
    readers: Vec<usize>,
}

impl<'a> Writer<'a> {
    pub fn new(plan: &'a UpdatePlan, form: Form, outputs: &'a [Output<'a>]) -> Writer<'a> {
        let numbered = vec![Numbered::default(); outputs.len()];
        Writer { plan, form, outputs, numbered, used_prefixes: Vec::new(), conflicts: Vec::new() }
    }

    /// `contents` has what each command printed, if anything. Also says whether all are served.
    fn share<T: PartialEq>(&self, contents: &[Option<T>]) -> (Vec<Share<'a>>, bool) {
        let all = &self.plan.readers;
        let mut shares: Vec<Share<'a>> = Vec::new();
        let mut is_complete = true;
        for (index, reader) in
            all.iter().enumerate().filter(|(index, _)| contents[*index].is_some())
        {
            let is_served =
                |index: &usize| shares.iter().any(|share| share.readers.contains(index));
            if is_served(&index) {
                continue;
            }
            let mut candidates = reader.prefixes.iter().map(|prefix| Share {
                prefix,
                readers: all.iter().positions(|other| other.prefixes.contains(prefix)).collect(),
            });
            let agrees = |other: &usize| contents[*other] == contents[index] && !is_served(other);
            match candidates.find(|share| share.readers.iter().all(agrees)) {
                Some(share) => shares.push(share),
                None => is_complete = false,
            }
        }
        (shares, is_complete)
    }

    /// The check lines that `write` gives, with the captures that all readers of the prefix know.
    fn block(
        &mut self,
        share: &Share<'a>,
        write: impl FnOnce(&mut Numbered) -> Vec<Line>,
    ) -> Vec<String> {
        let mut known = self.numbered[share.readers[0]].clone();
        known.retain(|number, capture| {
            let knows = |&reader: &usize| {
                self.numbered[reader].get(number) == Some(capture)
                    && !self.plan.readers[reader].scopes_captures
            };
            share.readers.iter().all(knows)
        });
        let lines = write(&mut known);
        share.readers.iter().for_each(|&reader| self.numbered[reader].extend(known.clone()));
        self.used_prefixes.push(share.prefix);
        lines
            .iter()
            .map(|it| format!("; {}{}:{}", share.prefix, it.kind.suffix(), it.pattern))
            .collect()
    }

    pub fn function(&mut self, function: Option<Name>) -> Vec<String> {
        let (plan, form, outputs) = (self.plan, self.form, self.outputs);
        let patterns = |output: &Output<'_>, section: &Section<'_>, numbered: &mut Numbered| {
            match output.is_ir {
                true => Generalizer::new(form, numbered).function(section),
                false => report(section, &plan.paths),
            }
        };
        let content = |output: &Output<'_>| {
            Some(patterns(output, output.section(function)?, &mut Numbered::default()))
        };
        let (shares, is_complete) = self.share(&outputs.iter().map(content).collect_vec());
        if !is_complete {
            self.conflicts.extend(function);
        }
        let mut lines = Vec::new();
        for share in shares {
            let output = &outputs[share.readers[0]];
            let Some(section) = output.section(function) else { continue };
            lines.extend(self.block(&share, |numbered| patterns(output, section, numbered)));
            lines.push(";".into());
        }
        lines
    }

    /// Each block has a separator above it.
    pub fn globals(&mut self, kind: GlobalKind) -> Vec<String> {
        let contents = (0..self.outputs.len()).map(|reader| self.wanted_globals(reader, kind));
        let contents = contents.map(|lines| (!lines.is_empty()).then_some(lines)).collect_vec();
        let (form, mut lines) = (self.form, Vec::new());
        for share in self.share(&contents).0 {
            lines.push(GLOBAL_SEPARATOR.into());
            lines.extend(self.block(&share, |numbered| {
                let mut generalizer = Generalizer::new(form, numbered);
                contents[share.readers[0]]
                    .iter()
                    .flatten()
                    .map(|line| generalizer.global(line))
                    .collect()
            }));
        }
        lines
    }

    fn wanted_globals(&self, reader: usize, kind: GlobalKind) -> Vec<&'a str> {
        let output = &self.outputs[reader];
        match (self.form.globals, kind) {
            (Globals::All, GlobalKind::Variables) => output.variables.clone(),
            (Globals::All, GlobalKind::AttributeGroups) => output.attribute_groups.clone(),
            (Globals::All, GlobalKind::Nodes) => output.nodes.clone(),
            (Globals::Smart, GlobalKind::Nodes) => captured_nodes(output, &self.numbered[reader]),
            _ => Vec::new(),
        }
    }
}

/// The nodes that have a capture, and those that they name.
fn captured_nodes<'a>(output: &Output<'a>, numbered: &Numbered) -> Vec<&'a str> {
    let number = |line: &'a str| line.split(' ').next().unwrap_or_default();
    let mut others: FxHashMap<&str, &str> =
        output.nodes.iter().map(|&it| (number(it), it)).collect();
    let mut pending: Vec<&str> = numbered.keys().map(String::as_str).collect();
    while let Some(next) = pending.pop() {
        let named = others.remove(next).into_iter().flat_map(Tokens::new);
        pending.extend(named.map(|token| token.text));
    }
    output.nodes.iter().copied().filter(|&line| !others.contains_key(number(line))).collect()
}
