//! The names that FileCheck directives spell out, and the function that each directive is about.
//!
//! That is the function which the last `-LABEL` or `define` pattern names. Failing that, it is the
//! function around the comment, or the next one, or the last. The block of a `blockaddress` belongs
//! to the function beside it.

use std::ops::Range;

use super::directive::split;
use crate::ir::{ItemId, Module};
use crate::source::{ItemKind, Name, Symbol, TokenKind, Tokens, is_name_byte};

pub struct Mention {
    pub function: Option<ItemId>,
    /// None for a name that stands as `name:` or `'name'`, or alone in a `-LABEL` pattern.
    pub sigil: Option<char>,
    pub name: Name,
    /// Without the sigil.
    pub range: Range<usize>,
}

pub fn mentions(module: &Module) -> Vec<Mention> {
    let functions: Vec<ItemId> = module.items_of(ItemKind::Function).collect();
    let defined = |name| {
        let item = module.find(Symbol::Global(name))?.item;
        (module.item(item).kind == ItemKind::Function).then_some(item)
    };
    let mut mentions = Vec::new();
    let mut labelled = None;
    for item in module.items() {
        let is_function = module.item(item).kind == ItemKind::Function;
        let next = functions.get(functions.partition_point(|&function| function <= item));
        let (base, text) = (module.range_of(item).start, module.text(item));
        for token in Tokens::new(&text) {
            if token.kind != TokenKind::Comment {
                if is_function {
                    labelled = None;
                }
                continue;
            }
            let Some((directive, pattern)) = split(token.text) else { continue };
            if directive == "RUN" {
                continue;
            }
            let is_label = directive.ends_with("-LABEL");
            let names = names(pattern, is_label);
            if is_label || pattern.trim_start().starts_with("define") {
                let mut globals = names.iter().filter(|it| matches!(it.sigil, Some('@') | None));
                labelled = globals.find_map(|it| defined(it.name)).or(labelled);
            }
            let is_inside = is_function && token.span.start < module.item(item).code_length;
            let nearby = if is_inside { Some(item) } else { next.or(functions.last()).copied() };
            let start = base + token.span.end as usize - pattern.len();
            for PatternName { sigil, name, range } in names {
                let function = match block_owner(&pattern[..range.start]) {
                    Some(owner) if !owner.contains("[[") && !owner.contains("{{") => {
                        defined(Name::parse(owner))
                    }
                    _ => labelled.or(nearby),
                };
                let range = start + range.start..start + range.end;
                mentions.push(Mention { function, sigil, name, range });
            }
        }
    }
    mentions
}

/// The `f` of some text that ends in `blockaddress(@f, %`.
fn block_owner(before: &str) -> Option<&str> {
    let (_, arguments) = before.strip_suffix('%')?.rsplit_once("blockaddress(")?;
    let owner = arguments.trim().strip_suffix(',')?.trim_end().strip_prefix('@')?;
    (!owner.contains(')')).then_some(owner)
}

/// A `Mention` whose function is not known yet. Its range counts from the start of the pattern.
struct PatternName {
    sigil: Option<char>,
    name: Name,
    range: Range<usize>,
}

fn names(pattern: &str, is_label: bool) -> Vec<PatternName> {
    let bytes = pattern.as_bytes();
    let mut names = Vec::new();
    let mut offset = 0;
    while let Some(&first) = bytes.get(offset) {
        let sigil = matches!(first, b'%' | b'@' | b'$' | b'!').then_some(char::from(first));
        let start = offset + usize::from(sigil.is_some());
        let length = match &bytes[start..] {
            [b'"', rest @ ..] => rest.iter().position(|&byte| byte == b'"').map_or(0, |at| at + 2),
            rest => rest.iter().take_while(|&&byte| is_name_byte(byte)).count(),
        };
        let end = start + length;
        offset = end.max(offset + 1);
        if length == 0 {
            continue;
        }
        let (before, after) = (&pattern[..start], &pattern[end..]);
        let stands_for_name = before.trim().is_empty() && after.starts_with(':')
            || before.ends_with('\'') && after.starts_with('\'')
            || is_label && !pattern.contains('@') && matches!(after.trim(), "" | ":");
        if sigil.is_some() || stands_for_name {
            names.push(PatternName {
                sigil,
                name: Name::parse(&pattern[start..end]),
                range: start..end,
            });
        }
    }
    names
}
