//! What may come next in an instruction.
//!
//! The line does not parse yet, so the type that a value must have is read from the tokens, and
//! compared by its spelling.

use strum::IntoEnumIterator;

use super::offers::{Offers, Reach};
use super::{CompletionKind as Kind, item};
use crate::ide::docs::{Topic, integer_width, is_primitive_type};
use crate::ide::statement::Statement;
use crate::ir::{CallingConvention, Flags, Opcode, Ordering, Positions, RecordKind, Type};
use crate::source::{Symbol, Token, TokenKind};

pub(super) fn complete(statement: &Statement, offers: &mut Offers) {
    let last = statement.tokens.last().map_or("", |token| token.text);
    if last == "label" {
        return offers.blocks("");
    }
    let Some((opcode, start)) = statement.opcode() else { return opening(statement, offers) };
    let level = statement.level();
    let part = &statement.tokens[level.part.max(start).min(statement.tokens.len())..];
    let is_outermost = statement.levels.len() == 1;
    match opcode {
        _ if offers.typed.starts_with('!') && last == "," => offers.topic(Topic::Attachment),
        _ if offers.typed.starts_with('!') => item::node_kinds(offers),
        _ if matches!(last, "to" | "unwind") && opcode.is_terminator() => offers.blocks("label "),
        _ if last == "to" => offers.types(),
        Opcode::Phi if type_in(&statement.tokens[start..], offers).is_some() => {
            phi(statement, start, offers)
        }
        _ if opcode.is_call() && is_outermost => call(statement, opcode, part, offers),
        _ if opcode.is_call() => argument(statement, part, offers),
        _ => match type_in(part, offers) {
            Some((ty, [])) => value(&ty, Reach::Here, offers),
            Some(_) => after_operand(statement, opcode, offers),
            None if level.commas == 1 && is_outermost && has_one_type(opcode) => {
                if let Some((ty, _)) = type_in(&statement.tokens[start..], offers)
                    && part.is_empty()
                {
                    value(&ty, Reach::Here, offers);
                }
            }
            None => before_operand(statement, opcode, part, offers),
        },
    }
}

fn opening(statement: &Statement, offers: &mut Offers) {
    use Opcode::*;
    let has_no_result = |opcode: &Opcode| {
        matches!(opcode, Store | Fence)
            || opcode.is_terminator() && !matches!(opcode, Invoke | CallBr | CatchSwitch)
    };
    let opcodes = Opcode::iter().filter(|opcode| *opcode != Broken);
    match statement.tokens.last().map(|token| token.text) {
        Some("tail" | "musttail" | "notail") => return offers.words(Topic::Instruction, [Call]),
        Some("=") => offers.words(Topic::Instruction, opcodes.filter(|it| !has_no_result(it))),
        None if !offers.typed.starts_with('%') => {
            offers
                .words(Topic::Instruction, opcodes.filter(|it| has_no_result(it) || it.is_call()));
            offers.words(Topic::Keyword, RecordKind::iter());
        }
        _ => return,
    }
    offers.words(Topic::Flag, ["tail", "musttail", "notail"]);
}

/// Whether the second operand shares the type of the first.
fn has_one_type(opcode: Opcode) -> bool {
    opcode.is_binary() || matches!(opcode, Opcode::ICmp | Opcode::FCmp)
}

/// The first whole type among some tokens, without blanks, and the tokens after it.
fn type_in<'a, 'b>(tokens: &'a [Token<'b>], offers: &Offers) -> Option<(String, &'a [Token<'b>])> {
    let is_named_type = |token: &Token| offers.module().find(Symbol::Type(token.name())).is_some();
    let start = tokens.iter().position(|token| match token.kind {
        TokenKind::Word => is_primitive_type(token.text),
        TokenKind::Local => is_named_type(token),
        _ => token.nesting() > 0 && !token.is(b'('),
    })?;
    let mut depth = 0;
    let length = tokens[start..].iter().position(|token| {
        depth += token.nesting();
        depth == 0
    })?;
    let mut end = start + length + 1;
    let in_space = tokens.get(end).is_some_and(|token| token.is_word("addrspace"));
    end = if in_space { (end + 4).min(tokens.len()) } else { end };
    let mut spelling: String = tokens[start..end].iter().map(|token| token.text).collect();
    while tokens.get(end).is_some_and(|token| token.is(b'*')) {
        (spelling, end) = ("ptr".to_owned(), end + 1);
    }
    Some((spelling.replace(' ', ""), &tokens[end..]))
}

fn value(ty: &str, reach: Reach, offers: &mut Offers) {
    offers.values(reach, |found| found.to_string().replace(' ', "") == ty, false);
    let literals: &[&str] = match ty {
        "i1" => &["true", "false"],
        _ if ty.starts_with("ptr") => &["null"],
        _ if integer_width(ty).is_some() => &[],
        _ => &["zeroinitializer"],
    };
    offers.words(Topic::Keyword, literals.iter().chain(&["poison"]));
    if ty.starts_with("ptr") {
        offers.globals();
    }
}

/// Flags and predicates, and then an operand with its type, or a type alone.
fn before_operand(statement: &Statement, opcode: Opcode, part: &[Token], offers: &mut Offers) {
    use Opcode::*;
    let (position, is_outermost) = (statement.level().commas, statement.levels.len() == 1);
    if position == 0 && is_outermost {
        flags(opcode, part, offers);
        let operation = match opcode {
            ICmp => Some(Topic::ICmp),
            FCmp => Some(Topic::FCmp),
            AtomicRmw => Some(Topic::AtomicRmw),
            _ => None,
        };
        if let Some(topic) =
            operation.filter(|topic| part.iter().all(|it| topic.find(it.text).is_none()))
        {
            return offers.topic(topic);
        }
    }
    let result = offers.result_type();
    let fits = |ty: Type| match (opcode, position) {
        (Ret, _) => Some(ty) == result,
        (Br | Select, 0) => ty.scalar() == Type::I1,
        (Load | Store | GetElementPtr, 1) | (CmpXchg | AtomicRmw | PtrToInt, 0) => {
            ty.scalar().is_pointer()
        }
        (GetElementPtr | Switch | Alloca | Trunc | ZExt | SExt, _) => ty.scalar().is_integer(),
        (ICmp, _) => ty.scalar().is_integer() || ty.scalar().is_pointer(),
        _ if opcode.is_integer_binary() => ty.scalar().is_integer(),
        _ if opcode.is_float_binary() || matches!(opcode, FCmp | FNeg) => ty.scalar().is_float(),
        _ => true,
    };
    match (opcode, position) {
        (Fence, _) => offers.words(
            Topic::Flag,
            Ordering::iter().filter(|it| !matches!(it, Ordering::Unordered | Ordering::Monotonic)),
        ),
        (Unreachable, _) => {}
        (Ret, _) if result == Some(Type::VOID) => offers.words(Topic::Type, ["void"]),
        (Ret, _) => {
            offers.values(Reach::Here, fits, true);
            offers.words(Topic::Type, result);
        }
        (Br, 0) => {
            offers.blocks("label ");
            offers.values(Reach::Here, fits, true);
        }
        (Br | Switch | IndirectBr | Detach | Reattach | Sync, 1..) | (Fork | Halt | Join, _) => {
            offers.blocks("label ");
        }
        (Load | Store | AtomicRmw, 2..) | (CmpXchg, 3..) | (Alloca, 1..) => {
            offers.words(Topic::Attribute, ["align"]);
        }
        (Alloca | Load | GetElementPtr | Phi | LandingPad, 0) => offers.types(),
        _ if !is_outermost => offers.types(),
        _ => {
            offers.values(Reach::Here, fits, true);
            offers.types();
        }
    }
}

fn flags(opcode: Opcode, written: &[Token], offers: &mut Offers) {
    let allowed = Flags::WORDS.into_iter().filter(|(_, flag)| opcode.flags().contains(*flag));
    let words = allowed.map(|(word, _)| word);
    offers
        .words(Topic::Flag, words.filter(|word| !written.iter().any(|token| token.is_word(word))));
}

fn after_operand(statement: &Statement, opcode: Opcode, offers: &mut Offers) {
    let is_atomic = matches!(opcode, Opcode::CmpXchg | Opcode::AtomicRmw)
        || statement.tokens.iter().any(|token| token.is_word("atomic"));
    if opcode.is_cast() {
        offers.words(Topic::Keyword, ["to"]);
    } else if is_atomic {
        offers.words(Topic::Flag, Ordering::iter());
    } else if opcode == Opcode::LandingPad {
        offers.words(Topic::Flag, ["cleanup", "catch", "filter"]);
    }
}

/// An incoming value, or a predecessor that the phi does not list yet.
fn phi(statement: &Statement, start: usize, offers: &mut Offers) {
    let Some((ty, rest)) = type_in(&statement.tokens[start..], offers) else { return };
    let is_in_pair = statement.levels.len() > 1;
    if is_in_pair && statement.level().commas == 0 {
        return value(&ty, Reach::Predecessors, offers);
    }
    let Some(body) = offers.body() else { return };
    let pairs = rest.windows(2).filter(|pair| pair[0].kind == TokenKind::Local && pair[1].is(b']'));
    let listed: rustc_hash::FxHashSet<_> = pairs.map(|pair| pair[0].name()).collect();
    for name in offers.predecessors().into_iter().map(|block| body[block].name) {
        if !listed.contains(&name) {
            offers.add(
                Kind::Block,
                if is_in_pair { format!("%{name}") } else { format!("[ poison, %{name} ]") },
            );
        }
    }
}

fn call(statement: &Statement, opcode: Opcode, part: &[Token], offers: &mut Offers) {
    let has_arguments = part.windows(2).any(|pair| {
        matches!(pair[0].kind, TokenKind::Global | TokenKind::Local | TokenKind::String)
            && pair[1].is(b'(')
    });
    if has_arguments || statement.level().commas > 0 {
        if opcode != Opcode::Call {
            offers.words(Topic::Flag, ["to", "unwind"]);
        }
        offers.attributes(Positions::FUNCTION);
    } else if type_in(part, offers).is_some() {
        offers.values(Reach::Here, Type::is_pointer, false);
        offers.functions();
        offers.intrinsics();
    } else {
        offers.types();
        flags(opcode, part, offers);
        offers.attributes(Positions::RESULT);
        offers.words(Topic::Keyword, CallingConvention::WORDS.map(|(word, _)| word));
    }
}

fn argument(statement: &Statement, part: &[Token], offers: &mut Offers) {
    if let Some((ty, _)) = type_in(part, offers) {
        value(&ty, Reach::Here, offers);
        return offers.attributes(Positions::PARAMETER);
    }
    let level = statement.level();
    let callee = statement.head(level).filter(|head| head.kind == TokenKind::Global);
    let callee = callee.and_then(|callee| offers.module().function(callee.name()));
    let wanted = callee.and_then(|callee| callee.parameters.get(level.commas)).map(|it| it.ty);
    offers.values(Reach::Here, |ty| wanted.is_none_or(|wanted| wanted == ty), true);
    match wanted {
        Some(ty) => offers.words(Topic::Type, [ty]),
        None => offers.types(),
    }
}
