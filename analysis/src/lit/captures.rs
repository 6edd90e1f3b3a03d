//! Which definition each use of a capture sees. That depends on the command, since each reads other
//! directives, so a use has one binding for each.

use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::{Checks, Directive, Reader};
use super::directive::Kind;
use super::pattern::Capture;

pub enum Binding<'a> {
    To(&'a Capture),
    /// `-D` defines it.
    Argument,
    Undefined,
}

/// The definitions that one command has met so far.
struct Scope<'a> {
    reader: &'a Reader,
    latest: FxHashMap<&'a str, &'a Capture>,
}

impl<'a> Scope<'a> {
    fn binding(&self, used: &Capture) -> Binding<'a> {
        match self.latest.get(used.name.as_str()) {
            Some(definition) => Binding::To(definition),
            None if self.reader.options.defined.contains(&used.name) => Binding::Argument,
            None => Binding::Undefined,
        }
    }

    fn read(&mut self, directive: &'a Directive, bindings: &mut Vec<(&'a Capture, Binding<'a>)>) {
        for capture in &directive.pattern.captures {
            if capture.is_definition {
                self.latest.insert(&capture.name, capture);
            } else {
                bindings.push((capture, self.binding(capture)));
            }
        }
    }
}

impl Checks {
    /// Each use that a command reads, with what it means there.
    pub fn bindings<'a>(&'a self, reader: &'a Reader) -> Vec<(&'a Capture, Binding<'a>)> {
        let mut scope = Scope { reader, latest: FxHashMap::default() };
        let mut bindings = Vec::new();
        // A `-NOT` is tried after the match that follows it, and sees that one's definitions.
        let mut waiting = Vec::new();
        for directive in self.directives.iter().filter(|directive| reader.reads(directive)) {
            if directive.kind == Kind::Not {
                waiting.push(directive);
                continue;
            }
            scope.read(directive, &mut bindings);
            if directive.kind != Kind::Dag {
                waiting.drain(..).for_each(|negative| scope.read(negative, &mut bindings));
            }
            if directive.kind == Kind::Label && reader.options.scopes_captures {
                scope.latest.retain(|name, _| name.starts_with('$'));
            }
        }
        waiting.into_iter().for_each(|negative| scope.read(negative, &mut bindings));
        bindings
    }

    pub fn capture_at(&self, offset: usize) -> Option<&Capture> {
        let mut captures = self.directives_in(offset..offset).first()?.pattern.captures.iter();
        captures.find(|capture| capture.range.start <= offset && offset <= capture.range.end)
    }

    /// Each use of a name, with a definition that some command gives it.
    pub fn links(&self, name: &str) -> Vec<(&Capture, &Capture)> {
        let bindings = self.readers.iter().flat_map(|reader| self.bindings(reader));
        let links = bindings.filter_map(|(used, binding)| match binding {
            Binding::To(definition) if used.name == name => Some((used, definition)),
            _ => None,
        });
        links.collect()
    }

    /// The occurrences that have to keep one name with this one, in text order.
    pub fn occurrences<'a>(&'a self, capture: &'a Capture) -> Vec<&'a Capture> {
        let mut neighbours: FxHashMap<usize, Vec<&Capture>> = FxHashMap::default();
        for (used, definition) in self.links(&capture.name) {
            neighbours.entry(used.range.start).or_default().push(definition);
            neighbours.entry(definition.range.start).or_default().push(used);
        }
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![capture], FxHashSet::default());
        while let Some(next) = pending.pop() {
            if seen.insert(next.range.start) {
                found.push(next);
                pending.extend(neighbours.remove(&next.range.start).unwrap_or_default());
            }
        }
        found.sort_by_key(|capture| capture.range.start);
        found
    }

    /// The definitions above an offset that its directive can use, nearest first.
    pub fn visible_at(&self, offset: usize) -> Vec<&Capture> {
        let Some(here) = self.directives_in(offset..offset).first() else { return Vec::new() };
        let readers: Vec<&Reader> = self.readers.iter().filter(|it| it.reads(here)).collect();
        let is_scoped = readers.iter().any(|reader| reader.options.scopes_captures);
        let (mut visible, mut seen, mut is_past_label) = (Vec::new(), FxHashSet::default(), false);
        for directive in self.directives_in(0..offset).iter().rev() {
            if directive.prefix != here.prefix && !readers.iter().any(|it| it.reads(directive)) {
                continue;
            }
            for capture in directive.pattern.captures.iter().rev() {
                let is_forgotten = is_scoped && is_past_label && !capture.name.starts_with('$');
                let is_above = capture.is_definition && capture.range.end < offset;
                if is_above && !is_forgotten && seen.insert(&capture.name) {
                    visible.push(capture);
                }
            }
            is_past_label |= directive.kind == Kind::Label;
        }
        visible
    }
}
