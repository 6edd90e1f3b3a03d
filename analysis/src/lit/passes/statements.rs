//! Cuts the tokens of a function into its header and its statements, without parsing them.

use rustc_hash::FxHashSet;

use crate::source::{Name, Opcode, Token, TokenKind};

/// Each token with the number of brackets that are open before it.
fn with_depths<'a, 't>(tokens: &'a [Token<'t>]) -> impl Iterator<Item = (i32, &'a Token<'t>)> {
    tokens.iter().scan(0, |depth, token| {
        let before = *depth;
        *depth = (before + token.nesting()).max(0);
        Some((before, token))
    })
}

/// The header with its brace, and the code inside the braces. Earlier braces are those of types.
pub fn split_at_body<'a, 't>(tokens: &'a [Token<'t>]) -> (&'a [Token<'t>], &'a [Token<'t>]) {
    let braces =
        with_depths(tokens).enumerate().filter(|(_, (depth, it))| *depth == 0 && it.is(b'{'));
    let (header, body) =
        tokens.split_at(braces.last().map_or(tokens.len(), |(index, _)| index + 1));
    match body {
        [code @ .., last] if last.is(b'}') => (header, code),
        _ => (header, body),
    }
}

pub fn parameter_names(header: &[Token<'_>]) -> Vec<Name> {
    let name = header.iter().position(|token| token.kind == TokenKind::Global);
    let list = &header[name.map_or(header.len(), |index| index + 1)..];
    let (mut names, mut numbered, mut start) = (Vec::new(), 0, 1);
    for (index, (depth, token)) in with_depths(list).enumerate() {
        if depth != 1 || !token.is(b',') && !token.is(b')') {
            continue;
        }
        let name = match &list[start..index] {
            [] => None,
            [only] if only.text == "..." => None,
            [_, .., last] if last.kind == TokenKind::Local => Some(last.name()),
            _ => Some(Name::Number(numbered)),
        };
        numbered += u32::from(matches!(name, Some(Name::Number(_))));
        names.extend(name);
        start = index + 1;
        if token.is(b')') {
            break;
        }
    }
    names
}

/// The labels and instructions of some code, but for those that are debug info.
pub fn statements<'a, 't>(code: &'a [Token<'t>]) -> Vec<&'a [Token<'t>]> {
    let starts_statement = |index: usize| {
        let (previous, token) = (&code[index - 1], &code[index]);
        let is_result = || code.get(index + 1).is_some_and(|next| next.is(b'='));
        let is_keyword = || token.opens_instruction() || is_annotation(token);
        token.kind == TokenKind::Label
            || previous.kind == TokenKind::Label
            || token.kind == TokenKind::Local && is_result()
            || token.starts_line && !previous.is(b'=') && is_keyword()
    };
    let (mut statements, mut start) = (Vec::new(), 0);
    for (index, (depth, _)) in with_depths(code).enumerate().skip(1) {
        if depth == 0 && starts_statement(index) {
            statements.push(&code[start..index]);
            start = index;
        }
    }
    statements.push(&code[start..]);
    let calls_debug_intrinsic =
        |it: &[Token<'_>]| it.iter().any(|it| it.text.starts_with("@llvm.dbg."));
    statements.retain(|it| !it.is_empty() && !is_annotation(&it[0]) && !calls_debug_intrinsic(it));
    statements
}

fn is_annotation(token: &Token<'_>) -> bool {
    token.text.starts_with("#dbg_") || token.text == "uselistorder"
}

/// The dump of a loop prints an exit block once for each edge to it.
pub fn without_repeated_blocks<'a, 't>(
    mut statements: Vec<&'a [Token<'t>]>,
    is_function: bool,
) -> Vec<&'a [Token<'t>]> {
    if is_function {
        return statements;
    }
    let (mut seen, mut is_new) = (FxHashSet::default(), true);
    statements.retain(|statement| {
        if statement[0].kind == TokenKind::Label {
            is_new = seen.insert(statement[0].text);
        }
        is_new
    });
    statements
}

/// The function that a call names.
pub fn callee(tokens: &[Token<'_>]) -> Option<Name> {
    let opcode = tokens.iter().take(2).find_map(|token| token.text.parse::<Opcode>().ok())?;
    if !matches!(opcode, Opcode::Call | Opcode::Invoke) {
        return None;
    }
    let outermost = with_depths(tokens).filter(|(depth, _)| *depth == 0);
    outermost.map(|(_, token)| token).find(|token| token.kind == TokenKind::Global).map(Token::name)
}
