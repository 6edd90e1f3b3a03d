//! Renaming a value, block, global, type, comdat, attribute group or metadata node.
//!
//! A name's occurrences change, and so do its literal uses in `CHECK` lines. Naming a numbered
//! value moves the later numbers down by one, as LLVM would print them.

use std::ops::Range;

use super::Snapshot;
use super::navigation::{Named, local_names, occurrences};
use super::target::{body_of, find_local};
use crate::ir::{Body, Intrinsic, ItemId, Module, Value};
use crate::lit::{self, Mention};
use crate::rewrite::TextEdit;
use crate::source::{Name, Symbol, escape, is_name_byte};

type Edits = Vec<(Range<usize>, String)>;

impl Snapshot {
    /// The part of the name at `offset` that a rename replaces: all but its sigil.
    pub fn renamable(&self, offset: usize) -> Result<Range<usize>, String> {
        if let Some(range) = self.capture_range(offset) {
            return Ok(range);
        }
        let cursor = self.cursor(offset).ok_or(NO_NAME)?;
        if let Named::Symbol(symbol) = cursor.named().ok_or(NO_NAME)? {
            check_old_symbol(cursor.module(), symbol)?;
        }
        let range = cursor.range();
        let is_label = self.text().get_byte(range.end) == Some(b':');
        Ok(range.start + usize::from(!is_label)..range.end)
    }

    /// The replacements, in text order, that give the name at `offset` a new one; or why not.
    /// `typed` may have a sigil, and quotes.
    pub fn rename(&self, offset: usize, typed: &str) -> Result<Vec<TextEdit>, String> {
        if let Some(outcome) = self.rename_capture(offset, typed) {
            return outcome;
        }
        let cursor = self.cursor(offset).ok_or(NO_NAME)?;
        let mut edits = match cursor.named().ok_or(NO_NAME)? {
            Named::Local(item, value) => rename_local(cursor.module(), item, value, typed)?,
            Named::Symbol(symbol) => rename_symbol(cursor.module(), symbol, typed)?,
        };
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        Ok(edits.into_iter().map(|(range, text)| TextEdit::new(range, text)).collect())
    }
}

const NO_NAME: &str = "There is no name here";

fn new_name(typed: &str, sigil: char) -> Result<Name, String> {
    let typed = typed.trim();
    let typed = typed.strip_prefix(sigil).unwrap_or(typed);
    let is_quoted = typed.len() > 1 && typed.starts_with('"') && typed.ends_with('"');
    let name = if is_quoted || typed.bytes().all(is_name_byte) {
        Name::parse(typed)
    } else {
        Name::new(&escape(typed.as_bytes()))
    };
    match name {
        Name::Text(text) if text.as_str().is_empty() => Err("The new name is empty".into()),
        _ if name.as_str().contains("\\00") => Err("A name cannot hold a NUL byte".into()),
        Name::Number(u32::MAX) => Err("This number is too large".into()),
        _ => Ok(name),
    }
}

fn new_text_name(typed: &str, sigil: char) -> Result<Name, String> {
    match new_name(typed, sigil)? {
        Name::Number(number) => {
            Err(format!("Numbers follow from the order in the file; write \"{number}\" for a name"))
        }
        name => Ok(name),
    }
}

fn rename_local(module: &Module, item: ItemId, value: Value, typed: &str) -> Result<Edits, String> {
    let body = body_of(module, item).ok_or(NO_NAME)?;
    let (old, _) = body.name_of(value).ok_or(NO_NAME)?;
    let new = new_text_name(typed, '%')?;
    if new == old {
        return Ok(Vec::new());
    } else if find_local(body, new).is_some() {
        return Err(format!("This function already has a `%{new}`"));
    }
    let renamed = |name: Name| match (name, old) {
        _ if name == old => Some(new),
        (Name::Number(number), Name::Number(freed)) if number > freed => {
            Some(Name::Number(number - 1))
        }
        _ => None,
    };

    let mut edits = unwritten_definitions(module, item, body, renamed, old);
    let users: Vec<ItemId> = match (value, old) {
        (Value::Block(_), _) | (_, Name::Number(_)) => module.items().collect(),
        _ => vec![item],
    };
    for user in users {
        let base = module.range_of(user).start;
        for (name, span) in local_names(module, user, item) {
            let Some(name) = renamed(name) else { continue };
            let sigil = if module.snippet(user, span).starts_with('%') { "%" } else { "" };
            edits.push((span.in_file(base), format!("{sigil}{name}")));
        }
    }
    for Mention { function, sigil, name, range } in lit::mentions(module) {
        let is_block = || matches!(find_local(body, name), Some(Value::Block(_)));
        if function == Some(item)
            && let Some(new) = renamed(name)
            && (sigil == Some('%') || sigil.is_none() && is_block())
        {
            edits.push((range, new.to_string()));
        }
    }
    Ok(edits)
}

/// Writes out the name of a definition that only had its number by position. A later one is
/// written too if it took its number from the renamed value across a gap in the numbering.
fn unwritten_definitions(
    module: &Module,
    item: ItemId,
    body: &Body,
    renamed: impl Fn(Name) -> Option<Name>,
    old: Name,
) -> Edits {
    let Name::Number(freed) = old else { return Vec::new() };
    let follows_gap = freed > 0 && find_local(body, Name::Number(freed - 1)).is_none();
    let next = if follows_gap { freed.checked_add(1) } else { None };
    let names = [Some(old), next.map(Name::Number)];
    let line_end = if module.text(item).contains("\r\n") { "\r\n" } else { "\n" };
    let write = |name: Name| {
        let new = renamed(name)?;
        let (offset, text) = match find_local(body, name)? {
            Value::Argument(id) if body.arguments[id].name_span.is_empty() => {
                let parameters = &module.entity(item).function()?.parameters;
                (parameters.get(id.as_u32() as usize)?.span.end as usize, format!(" %{new}"))
            }
            Value::Instruction(id) if body[id].name_span.is_empty() => {
                (body[id].span.start as usize, format!("%{new} = "))
            }
            Value::Block(id) if body[id].name_span.is_empty() => {
                let before = &module.text(item)[..body[id].name_span.start as usize];
                let start = before.trim_end_matches([' ', '\t']).len();
                let gap = if before[..start].ends_with('\n') { "" } else { " " };
                (start, format!("{gap}{new}:{line_end}"))
            }
            _ => return None,
        };
        let offset = module.range_of(item).start + offset;
        Some((offset..offset, text))
    };
    names.into_iter().flatten().filter_map(write).collect()
}

fn check_old_symbol(module: &Module, symbol: Symbol) -> Result<(), String> {
    match symbol {
        Symbol::Global(name) | Symbol::NamedMetadata(name)
            if Intrinsic::is_reserved(name.as_str()) =>
        {
            Err(format!("`{symbol}` has its meaning from its name"))
        }
        _ if module.find(symbol).is_none() => {
            Err(format!("`{symbol}` is not defined in this module"))
        }
        _ => Ok(()),
    }
}

fn new_symbol(old: Symbol, typed: &str) -> Result<Symbol, String> {
    let number = |sigil| match new_name(typed, sigil)? {
        Name::Number(number) => Ok(number),
        Name::Text(_) => Err(format!("`{old}` can only take another number")),
    };
    let new = match old {
        Symbol::Global(_) => Symbol::Global(new_text_name(typed, '@')?),
        Symbol::Type(_) => Symbol::Type(new_text_name(typed, '%')?),
        Symbol::Comdat(_) => Symbol::Comdat(new_text_name(typed, '$')?),
        Symbol::NamedMetadata(_) => Symbol::NamedMetadata(new_text_name(typed, '!')?),
        Symbol::AttributeGroup(_) => Symbol::AttributeGroup(number('#')?),
        Symbol::Metadata(_) => Symbol::Metadata(number('!')?),
        Symbol::Summary(_) => Symbol::Summary(number('^')?),
    };
    match new {
        Symbol::Global(name) | Symbol::NamedMetadata(name)
            if Intrinsic::is_reserved(name.as_str()) =>
        {
            Err("Names that start with `llvm.` are reserved".into())
        }
        Symbol::NamedMetadata(name) if name.to_string().starts_with('"') => {
            Err("A metadata name starts with a letter, and holds letters, digits and `-$._`".into())
        }
        _ => Ok(new),
    }
}

fn rename_symbol(module: &Module, old: Symbol, typed: &str) -> Result<Edits, String> {
    check_old_symbol(module, old)?;
    let new = new_symbol(old, typed)?;
    if new == old {
        return Ok(Vec::new());
    } else if module.find(new).is_some() {
        return Err(format!("This module already has a `{new}`"));
    }
    // A bare `comdat` means the one that has the global's name.
    let is_bare = |range: &Range<usize>| module.source().slice(range.clone()) == "comdat";
    let everywhere = 0..usize::MAX;
    let mut edits = Edits::new();
    for found in occurrences(module, Named::Symbol(old), &everywhere) {
        let text = if is_bare(&found.range) { format!("comdat({new})") } else { new.to_string() };
        edits.push((found.range, text));
    }
    if let (Symbol::Global(name), Some(site)) = (old, module.find(old))
        && let Some(comdat) = module.global(name).and_then(|global| global.comdat)
        && let range = comdat.span.in_file(module.range_of(site.item).start)
        && is_bare(&range)
    {
        edits.push((range, format!("comdat({})", Symbol::Comdat(comdat.value))));
    }

    // LLVM prints its own numbers for metadata and attribute groups, whatever the input had.
    let (sigils, old, new): (&[_], _, _) = match (old, new) {
        (Symbol::Global(old), Symbol::Global(new)) => (&[Some('@'), None], old, new),
        (Symbol::Type(old), Symbol::Type(new)) => (&[Some('%')], old, new),
        (Symbol::Comdat(old), Symbol::Comdat(new)) => (&[Some('$')], old, new),
        (Symbol::NamedMetadata(old), Symbol::NamedMetadata(new)) => (&[Some('!')], old, new),
        _ => return Ok(edits),
    };
    for mention in lit::mentions(module) {
        let body = || body_of(module, mention.function?);
        let is_local = || body().is_some_and(|body| find_local(body, old).is_some());
        let is_ours = mention.name == old && sigils.contains(&mention.sigil);
        if is_ours && (matches!(mention.sigil, Some('@' | '$' | '!')) || !is_local()) {
            edits.push((mention.range, new.to_string()));
        }
    }
    Ok(edits)
}
