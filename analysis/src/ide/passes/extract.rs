//! One dump of a log as a module that `opt` accepts.
//!
//! The dump of a function lacks all that it names. Types and variables keep their names from pass to pass,
//! so they are taken from the nearest dump of the module. Metadata and attribute groups are renumbered, so
//! they are left out.

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Severity;
use crate::ide::Snapshot;
use crate::ide::outline::code_range;
use crate::ir::{CallingConvention, ItemId, Module};
use crate::lit::passes::attributes_comment;
use crate::source::{ItemKind, Name, Symbol, TokenKind, Tokens};

const NOTICE: &str = "; The dump lacks its metadata, string attributes and the attributes of its calls. \
    -print-module-scope prints them.\n";

/// With one of these, `opt` would delete a function that nothing calls.
const DISCARDABLE: [&str; 5] =
    ["private", "internal", "linkonce", "linkonce_odr", "available_externally"];

impl Snapshot {
    /// The dump at an offset, or why it cannot be made a module.
    pub fn extract_dump(
        &self,
        offset: usize,
        cancel: &Cancel,
    ) -> Result<Result<String, String>, Cancelled> {
        let (index, dump) = self.module_at(offset);
        if !dump.is_dump() || dump.items().len() == 1 {
            return Ok(Err("there is no dump of IR here".into()));
        }
        if is_whole(dump) {
            // It is given as it is even with an error, since that is what its pass made.
            let code = dump.items().skip(1).filter(|&item| is_code(dump, item));
            return Ok(Ok(code.map(|item| with_comments(dump, item)).collect()));
        }
        if dump.items_of(ItemKind::Function).next().is_none() {
            return Ok(Err(
                "this dump holds only a loop; `-print-module-scope` prints the module".into()
            ));
        }
        let (earlier, later) = self.units.split_at(index);
        let whole =
            earlier.iter().rev().chain(later).map(|unit| unit.module()).find(|it| is_whole(it));
        let text = complete(dump, whole);
        let errors =
            Snapshot::with_options(&text, self.options()).diagnostics(Severity::Error, cancel)?;
        Ok(match errors.first() {
            Some(error) => Err(format!(
                "this dump does not make a valid module: {}; `-print-module-scope` prints whole modules",
                error.message
            )),
            None => Ok(text),
        })
    }
}

fn is_whole(dump: &Module) -> bool {
    dump.is_dump() && dump.items_of(ItemKind::Target).next().is_some()
}

/// What a crash or another flag prints after a dump is no part of it.
fn is_code(dump: &Module, item: ItemId) -> bool {
    match dump.item(item).kind {
        ItemKind::Other => {
            ["module asm", "^", "uselistorder"].iter().any(|it| dump.text(item).starts_with(it))
        }
        kind => kind != ItemKind::LooseBlocks,
    }
}

/// An item of a dump, without any other text that follows its last line.
fn with_comments(dump: &Module, item: ItemId) -> String {
    let text = dump.text(item);
    if dump.item(item).kind == ItemKind::Function {
        return text.into_owned();
    }
    let starts_like_code = |line: &&str| line.trim().is_empty() || line.starts_with([';', '!']);
    let mut lines = text.split_inclusive('\n');
    lines.next().into_iter().chain(lines.take_while(starts_like_code)).collect()
}

/// The functions of a dump, with a definition or a declaration of all that they name.
fn complete(dump: &Module, whole: Option<&Module>) -> String {
    let functions = dump.items_of(ItemKind::Function).map(|item| bare(dump, item)).join("\n\n");
    let mut text = NOTICE.to_owned();
    if let Some(whole) = whole {
        for item in whole.items_of(ItemKind::Target).chain(needed(dump, whole, &functions)) {
            _ = writeln!(text, "{}", bare(whole, item));
        }
    }
    _ = writeln!(text, "\n{functions}\n");
    let snapshot = Snapshot::new(&text);
    let module = snapshot.units[0].module();
    let references = module.items().flat_map(|item| &module.lowered(item).references);
    let names = references.filter_map(|it| it.symbol.as_global()).unique();
    for name in names.filter(|&name| module.find(Symbol::Global(name)).is_none()) {
        _ = writeln!(text, "{}", declaration(module, whole, name));
    }
    text
}

/// The types and variables of a whole module that some code names, directly or through others.
fn needed(dump: &Module, whole: &Module, code: &str) -> Vec<ItemId> {
    let symbols = |text: &str| Tokens::new(text).filter_map(|token| token.symbol()).collect_vec();
    let (mut pending, mut items) = (symbols(code), FxHashSet::default());
    while let Some(symbol) = pending.pop() {
        if dump.find(symbol).is_some() {
            continue;
        }
        let Some(site) = whole.find(symbol) else { continue };
        let is_copied = matches!(whole.item(site.item).kind, ItemKind::Type | ItemKind::Variable);
        if is_copied && !is_alias(whole, site.item) && items.insert(site.item) {
            pending.extend(symbols(&whole.text(site.item)));
        }
    }
    items.into_iter().sorted().collect()
}

/// An alias needs the body of what it stands for, so it is declared in place of being copied.
fn is_alias(module: &Module, item: ItemId) -> bool {
    Tokens::new(&module.text(item)).any(|token| token.is_word("alias") || token.is_word("ifunc"))
}

/// An item without its metadata, its attribute groups and its comdat.
fn bare(module: &Module, item: ItemId) -> String {
    let text = module.source().slice(code_range(module, item));
    let is_function = module.item(item).kind == ItemKind::Function;
    let own_attributes = attributes_comment(module, item).unwrap_or_default();
    let is_about_metadata = |line: &&str| {
        ["#dbg_", "@llvm.dbg.", "@llvm.experimental.noalias.scope.decl"]
            .iter()
            .any(|it| line.contains(it))
    };
    let lines = text.lines().filter(|line| !is_function || !is_about_metadata(line));
    let mut lines = lines.enumerate().map(|(index, line)| {
        bare_line(line, (is_function && index == 0).then_some(&own_attributes))
    });
    lines.join("\n")
}

/// `header` holds the attributes of the function whose header the line is.
fn bare_line(line: &str, header: Option<&str>) -> String {
    let tokens = Tokens::new(line).collect_vec();
    let (mut bare, mut index, mut done) = (String::new(), 0, 0);
    while let Some(token) = tokens.get(index) {
        let next_is = |kind| tokens.get(index + 1).is_some_and(|next| next.kind == kind);
        let (count, replacement) = match token.kind {
            TokenKind::Metadata if next_is(TokenKind::Metadata) => (2, ""),
            TokenKind::Hash => (1, header.unwrap_or_default()),
            TokenKind::Word if token.text == "comdat" => {
                (if next_is(TokenKind::Punctuation(b'(')) { 4 } else { 1 }, "")
            }
            TokenKind::Word if header.is_some() && DISCARDABLE.contains(&token.text) => (1, ""),
            _ => {
                index += 1;
                continue;
            }
        };
        bare += line[done..token.span.start as usize].trim_end().trim_end_matches(',');
        if !replacement.is_empty() {
            _ = write!(bare, " {replacement}");
        }
        index = tokens.len().min(index + count);
        done = tokens[index - 1].span.end as usize;
    }
    bare + &line[done..]
}

/// A function with the type of its call, or else a function or a variable of no particular type.
fn declaration(module: &Module, whole: Option<&Module>, name: Name) -> String {
    let known = whole.and_then(|whole| Some((whole, whole.find(Symbol::Global(name))?.item)));
    let attributes =
        known.and_then(|(whole, item)| attributes_comment(whole, item)).unwrap_or_default();
    let mut bodies = module.items().filter_map(|item| module.entity(item).body());
    let call = bodies.find_map(|body| {
        body.instructions.values().find(|it| body.callee(it) == Some(name))?.call()
    });
    if let Some((call, ty)) = call.and_then(|call| Some((call, call.ty.as_function()?))) {
        let convention = match call.convention == CallingConvention::default() {
            true => String::new(),
            false => format!("{} ", call.convention),
        };
        let parameters = ty.parameters.iter().map(ToString::to_string);
        let parameters = parameters.chain(ty.variadic.then(|| "...".to_owned())).join(", ");
        return format!("declare {convention}{} @{name}({parameters}) {attributes}", ty.result)
            .trim_end()
            .to_owned();
    }
    let functions = module.items().filter_map(|item| module.entity(item).function());
    let mut personalities = functions.filter_map(|it| it.personality.as_ref()?.value.as_global());
    if known.is_some_and(|(whole, item)| whole.item(item).kind != ItemKind::Variable)
        || personalities.contains(&name)
    {
        return format!("declare void @{name}(...)");
    }
    format!("@{name} = external global [0 x i8]")
}
