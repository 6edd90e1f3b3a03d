//! Names that `c++filt` or Compiler Explorer has demangled in place, such as `@util::scale(int)`.
//!
//! Such a name has no quotes, so its end is found by its brackets. In `@f(int)(i32 %x)` the last
//! pair belongs to the IR.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;
use ropey::Rope;
use rustc_hash::FxHashSet;

use super::damage::{Damage, Repair};
use crate::diagnostic::Code;
use crate::ide::demangle::demangle;
use crate::rewrite::TextEdit;
use crate::source::{Token, TokenKind, Tokens, escape, is_name_byte};

/// How the names start that a compiler makes for a class, a variable or a method.
const SPECIAL_NAMES: [&str; 12] = [
    "vtable for ",
    "construction vtable for ",
    "VTT for ",
    "typeinfo for ",
    "typeinfo name for ",
    "guard variable for ",
    "reference temporary for ",
    "non-virtual thunk to ",
    "virtual thunk to ",
    "covariant return thunk to ",
    "thread-local wrapper routine for ",
    "thread-local initialization routine for ",
];

/// What may follow a function's parameters.
const QUALIFIERS: [&str; 5] = [" const", " volatile", " &&", " &", " [clone "];

/// The operators with a character that would otherwise count as a bracket or end the name.
const OPERATORS: [&str; 13] =
    ["<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">", ",", "()"];

/// No name is followed further, which bounds the work on a long line.
const LONGEST_NAME: usize = 1 << 14;

/// A name after `@` or `$` that would need quotes.
struct Mention {
    range: Range<usize>,
    name: String,
    /// `@f(int)` alone is not, because it may be a call that lacks its `call`.
    is_certain: bool,
    is_definition: bool,
}

/// `broken` are the lines with a syntax error, in order.
pub fn find(text: &Rope, broken: &[usize]) -> Option<Damage> {
    let in_line = |index| mentions(&Cow::from(text.line(index)), text.line_to_byte(index));
    let first = broken.iter().copied().flat_map(in_line).find(|mention| mention.is_certain)?;
    let all = (0..text.len_lines()).flat_map(in_line).collect_vec();
    let certain = all.iter().filter(|mention| mention.is_certain);
    let names: FxHashSet<&str> = certain.map(|mention| &*mention.name).collect();
    let demangled = all.iter().filter(|mention| names.contains(&*mention.name));

    let mut message = "this name is demangled, and LLVM reads it only in quotes".to_owned();
    if names.len() > 1 {
        message += &format!("; the file has {} such names", names.len());
    }
    // A class's constructors, for one, differ only in their mangled names.
    let definitions = demangled.clone().filter(|mention| mention.is_definition);
    let are_distinct = definitions.map(|mention| &mention.name).all_unique();
    if !are_distinct {
        message += "; demangling has given two functions one name, so copy the IR again without it";
    }
    let quoted = |mention: &Mention| {
        TextEdit::new(mention.range.clone(), format!("\"{}\"", escape(mention.name.as_bytes())))
    };
    let comdats = (0..text.len_lines()).flat_map(|index| mangled_comdats(text, index));
    let comdats = comdats.filter(|comdat| names.contains(&*comdat.name)).collect_vec();
    let mut edits = demangled.chain(&comdats).map(quoted).collect_vec();
    edits.sort_by_key(|edit| edit.range.start);
    Some(Damage {
        code: Code::Syntax,
        range: first.range.start - 1..first.range.end,
        message,
        repair: are_distinct.then_some(Repair { title: "Quote the demangled names", edits }),
    })
}

/// `base` is where the line starts in the file.
fn mentions(line: &str, base: usize) -> Vec<Mention> {
    let mut found = Vec::new();
    let mut tokens = Tokens::new(line);
    let (mut takes_list, mut is_header, mut depth) = (false, false, 0);
    while let Some(token) = tokens.next() {
        depth += token.nesting();
        is_header |= matches!(token.text, "define" | "declare");
        takes_list |= matches!(token.text, "define" | "declare" | "call" | "invoke" | "callbr");
        let start = token.span.start as usize + 1;
        if !token.text.starts_with(['@', '$']) {
            continue;
        }
        // The first global outside brackets is the one that is defined or called.
        let has_list = depth == 0 && std::mem::take(&mut takes_list);
        let Some(name) = name_at(&line[start..], has_list) else { continue };
        found.push(Mention {
            range: base + start..base + start + name.len(),
            name: name.to_owned(),
            is_certain: has_list || name.contains("::") || special_start(name).is_some(),
            is_definition: has_list && is_header,
        });
        tokens = Tokens::starting_at(line, start + name.len());
    }
    found
}

/// A demangler may take the `$` for a part of the name and leave it alone, though a function with
/// a bare `comdat` must be named as its comdat is.
fn mangled_comdats(text: &Rope, index: usize) -> Vec<Mention> {
    let (line, base) = (Cow::from(text.line(index)), text.line_to_byte(index));
    let comdats = Tokens::new(&line).filter(|token| token.kind == TokenKind::Comdat);
    let mention = |token: Token<'_>| {
        let whole = token.span.in_file(base);
        let name = demangle(token.name())?;
        Some(Mention {
            range: whole.start + 1..whole.end,
            name,
            is_certain: false,
            is_definition: false,
        })
    };
    comdats.filter_map(mention).collect()
}

fn special_start(text: &str) -> Option<&'static str> {
    SPECIAL_NAMES.into_iter().find(|start| text.starts_with(start))
}

/// The demangled name that `text` starts with. `has_list` says that arguments or parameters follow.
fn name_at(text: &str, has_list: bool) -> Option<&str> {
    // A template's name starts with its result type, as in `unsigned long sum<int>(int)`.
    let template = extent(text, true).filter(|extent| extent.has_template_parameters);
    let Extent { end, last_list, .. } = template.or_else(|| extent(text, false))?;
    let name = &text[..if has_list { last_list? } else { end }];
    let has_ir_type = name.split('(').skip(1).any(starts_with_ir_type);
    let has_cpp_syntax = name.contains(['(', '<', '[']) || name.contains("::");
    let is_demangled = (has_cpp_syntax || special_start(name).is_some())
        && !name.contains(['"', '@'])
        && !name.replace("operator%", "").contains('%')
        && (!has_ir_type || name.contains("::"));
    is_demangled.then_some(name)
}

fn starts_with_ir_type(text: &str) -> bool {
    let Some(word) = Tokens::new(text).next() else { return false };
    let is_integer = word.text.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
    is_integer || word.text == "ptr"
}

struct Extent {
    end: usize,
    /// Where the parentheses open that it ends with, if it ends with some.
    last_list: Option<usize>,
    /// Whether its first parentheses follow a template's arguments.
    has_template_parameters: bool,
}

/// How far a name could reach, with any parentheses after it. `None` if a bracket stays open.
fn extent(text: &str, mut takes_spaces: bool) -> Option<Extent> {
    let bytes = text.as_bytes();
    let special = special_start(text);
    takes_spaces |= special.is_some();
    let mut at = special.map_or(0, str::len);
    let (mut depth, mut first_list, mut last_list) = (0, None, None);
    while let Some(&byte) = bytes.get(at) {
        if at > LONGEST_NAME {
            return None;
        }
        let rest = &bytes[at..];
        let starts_word = at == 0 || !is_name_byte(bytes[at - 1]);
        if starts_word && let Some(sign) = rest.strip_prefix(b"operator") {
            let operator = OPERATORS.iter().find(|operator| sign.starts_with(operator.as_bytes()));
            at += "operator".len() + operator.map_or(0, |operator| operator.len());
            takes_spaces |= depth == 0 && sign.first().is_some_and(|&next| !is_name_byte(next));
            continue;
        }
        match byte {
            b'\n' | b'\r' | b'"' | b'@' if depth == 0 => break,
            b'"' => at += memchr::memchr(b'"', &rest[1..])? + 1,
            b'-' if rest.starts_with(b"->") => at += 1,
            b'(' if depth == 0 && !rest.starts_with(b"(anonymous namespace)") => {
                first_list.get_or_insert(at);
                (depth, last_list, takes_spaces) = (1, Some(at), false);
            }
            b'(' | b'<' | b'[' | b'{' => depth += 1,
            b')' | b'>' | b']' | b'}' | b',' | b';' if depth == 0 => break,
            b')' | b'>' | b']' | b'}' => depth -= 1,
            b' ' if depth == 0 => {
                let is_qualified = last_list.is_some() && starts_with_qualifier(rest);
                let goes_on = takes_spaces && !is_ir_after_name(&text[at..]);
                if !is_qualified && !goes_on {
                    break;
                }
            }
            _ => {}
        }
        at += 1;
    }
    if depth > 0 {
        return None;
    }
    let name = text[..at].trim_end();
    Some(Extent {
        end: name.len(),
        last_list: if name.ends_with(')') { last_list } else { None },
        has_template_parameters: first_list.is_some_and(|open| text[..open].ends_with('>')),
    })
}

fn starts_with_qualifier(text: &[u8]) -> bool {
    QUALIFIERS.iter().any(|qualifier| {
        let Some(rest) = text.strip_prefix(qualifier.as_bytes()) else { return false };
        !rest.first().is_some_and(u8::is_ascii_alphabetic)
    })
}

/// Whether a text that starts with a space goes on as IR does after a global's name.
fn is_ir_after_name(text: &str) -> bool {
    const STARTS: [&str; 9] = [
        " =",
        " to ",
        " syncscope(",
        " unordered",
        " monotonic",
        " acquire",
        " release",
        " acq_rel",
        " seq_cst",
    ];
    STARTS.iter().any(|start| text.starts_with(start))
}
