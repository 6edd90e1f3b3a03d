//! The constraint string of inline assembly, and its agreement with the call.

use super::calls::WrittenCall;
use super::rule::{Check, count, ensure, fail};
use crate::ir::{Attr, AttributeSet, InlineAsm, Opcode, Type, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Output,
    Input,
    Label,
    Clobber,
}

struct Constraint<'a> {
    text: &'a str,
    role: Role,
    /// With `*`, the operand is the address of the value.
    is_indirect: bool,
    /// The input that is tied to this output.
    tied: Option<usize>,
}

impl Constraint<'_> {
    fn takes_argument(&self) -> bool {
        self.role == Role::Input || (self.role == Role::Output && self.is_indirect)
    }
}

pub(super) fn check(site: &WrittenCall, asm: &InlineAsm) -> Check {
    let (instruction, span) = (site.instruction, site.callee_span());
    ensure!(!site.ty.variadic, InvalidInlineAsm, span, "inline assembly cannot take `...`");
    let mut constraints = Vec::new();
    for text in split(&asm.constraints) {
        match parse(text, &mut constraints) {
            Ok(constraint) => constraints.push(constraint),
            Err(reason) => {
                fail!(InvalidInlineAsm, span, "the constraint `{text}` is malformed: {reason}")
            }
        }
    }
    let (mut past_outputs, mut past_operands) = (false, false);
    for Constraint { text, role, .. } in &constraints {
        let is_late = if *role == Role::Output {
            past_outputs
        } else {
            past_operands && *role != Role::Clobber
        };
        ensure!(
            !is_late,
            InvalidInlineAsm,
            span,
            "`{text}` is out of order: outputs come first, and clobbers last"
        );
        past_outputs |= *role != Role::Output;
        past_operands |= *role == Role::Clobber;
    }
    let outputs =
        constraints.iter().filter(|found| found.role == Role::Output && !found.is_indirect).count();
    result(site, outputs)?;

    let inputs: Vec<&Constraint> =
        constraints.iter().filter(|found| found.takes_argument()).collect();
    ensure!(
        inputs.len() == site.arguments().len(),
        InvalidInlineAsm,
        span,
        "the constraints ask for {}, but the call has {}",
        count(inputs.len(), "argument"),
        site.arguments().len()
    );
    for ((input, argument), attributes) in
        inputs.iter().zip(site.arguments()).zip(&site.call.argument_attributes)
    {
        let (text, has_type) =
            (input.text, AttributeSet::from(&**attributes).has(Attr::ElementType));
        let rule = match input.is_indirect {
            true if !argument.ty.is_pointer() && argument.ty.is_known() => {
                "is indirect, so its argument is a pointer"
            }
            true if !has_type => "is indirect, so its argument needs `elementtype(…)`",
            false if has_type => "is not indirect, so its argument takes no `elementtype`",
            _ => continue,
        };
        fail!(InvalidInlineAsm, argument.span, "the constraint `{text}` {rule}");
    }

    let labels = constraints.iter().filter(|found| found.role == Role::Label).count();
    if instruction.opcode != Opcode::CallBr {
        ensure!(labels == 0, InvalidInlineAsm, span, "a label constraint, `!i`, needs `callbr`");
        return Ok(());
    }
    let targets = instruction.labels.len().saturating_sub(1);
    ensure!(
        labels == targets,
        InvalidInlineAsm,
        span,
        "this `callbr` has {}, but {}",
        count(targets, "indirect target"),
        count(labels, "`!i` constraint")
    );
    ensure!(!asm.unwind, InvalidInlineAsm, span, "the assembly of a `callbr` cannot unwind");
    Ok(())
}

fn result(site: &WrittenCall, outputs: usize) -> Check {
    let ty = site.ty.result;
    let (fits, expected) = match (outputs, ty.kind()) {
        (0, _) => (ty == Type::VOID, "`void`"),
        (1, kind) => (!matches!(kind, TypeKind::Struct { .. }), "that one value, not a struct"),
        (_, kind) => (
            matches!(kind, TypeKind::Struct { fields, .. } if fields.len() == outputs),
            "a struct of as many fields",
        ),
    };
    ensure!(
        fits || !ty.is_known(),
        InvalidInlineAsm,
        site.instruction.type_span,
        "the constraints name {}, so the result must be {expected}",
        count(outputs, "output")
    );
    Ok(())
}

fn split(constraints: &str) -> impl Iterator<Item = &str> {
    constraints.split(',').filter(move |_| !constraints.is_empty())
}

fn parse<'a>(text: &'a str, earlier: &mut [Constraint]) -> Result<Constraint<'a>, &'static str> {
    let (role, rest) = match text.as_bytes() {
        [b'~', rest @ ..] if rest.first().is_some_and(|next| *next != b'{') => {
            return Err("a clobber is `~{name}`");
        }
        [b'~', rest @ ..] => (Role::Clobber, rest),
        [b'=', rest @ ..] => (Role::Output, rest),
        [b'!', rest @ ..] => (Role::Label, rest),
        rest => (Role::Input, rest),
    };
    let is_indirect = rest.starts_with(b"*");
    let rest = &rest[usize::from(is_indirect)..];
    let (modifiers, mut codes) =
        rest.split_at(rest.iter().take_while(|byte| b"&%#*".contains(byte)).count());
    match modifiers {
        [] | b"%" => {}
        b"&" | b"&%" | b"%&" if role == Role::Output => {}
        _ => return Err("`&` is for outputs, and no modifier may repeat"),
    }
    if codes.is_empty() {
        return Err("it names no register or class");
    }
    let has_alternatives = codes.contains(&b'|');
    while let Some(first) = codes.first() {
        let length = match first {
            b'{' => {
                codes.iter().position(|byte| *byte == b'}').ok_or("its `{` is never closed")? + 1
            }
            b'^' => 3,
            b'@' => 2 + codes.get(1).map_or(0, |digit| usize::from(digit.saturating_sub(b'0'))),
            b'0'..=b'9' => {
                let digits = codes.iter().take_while(|byte| byte.is_ascii_digit()).count();
                let number =
                    String::from_utf8_lossy(&codes[..digits]).parse().unwrap_or(usize::MAX);
                let own = earlier.len();
                let output = earlier
                    .get_mut(number)
                    .filter(|output| output.role == Role::Output && role == Role::Input);
                let output = output.ok_or("a number ties an input to the output of that index")?;
                if !has_alternatives && *output.tied.get_or_insert(own) != own {
                    return Err("another input is already tied to that output");
                }
                digits
            }
            _ => 1,
        };
        codes = codes.get(length..).unwrap_or_default();
    }
    Ok(Constraint { text, role, is_indirect, tied: None })
}
