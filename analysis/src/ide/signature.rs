//! Signature help: the callee's parameters, and which one is being typed.

use std::ops::Range;

use super::Snapshot;
use super::demangle::demangle;
use super::docs::Topic;
use super::statement::{Statement, text_before};
use crate::ir::{Intrinsic, Module};
use crate::source::{Name, Symbol, TokenKind, Tokens};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    pub text: String,
    /// Byte ranges of `text`.
    pub parameters: Vec<Range<usize>>,
    pub active: usize,
    pub summary: Option<String>,
}

impl Snapshot {
    pub fn signature(&self, offset: usize) -> Option<Signature> {
        let (unit, item, offset) = self.locate(offset)?;
        let module = unit.module();
        let before = text_before(module, item, offset)?;
        let statement = Statement::new(&before)?;
        let (opcode, _) = statement.opcode()?;
        if !opcode.is_call() {
            return None;
        }
        let (level, callee) = statement.levels.iter().find_map(|&level| {
            Some((
                level,
                statement.head(level).filter(|head| head.kind == TokenKind::Global)?.name(),
            ))
        })?;

        let intrinsic = Intrinsic::find(callee.as_str());
        let text = declared(module, callee).or(intrinsic.map(Intrinsic::describe))?;
        let parameters = parameters(&text);
        let is_variadic = parameters.last().is_some_and(|last| &text[last.clone()] == "...");
        let active =
            if is_variadic { level.commas.min(parameters.len() - 1) } else { level.commas };
        let doc = intrinsic.and_then(|intrinsic| Topic::Intrinsic.find(&full_name(intrinsic)));
        let summary = doc.map(|doc| doc.text.to_owned()).or_else(|| demangle(callee));
        Some(Signature { text, parameters, active, summary })
    }
}

/// The name with `llvm.`, and without type suffixes.
pub(super) fn full_name(intrinsic: Intrinsic) -> String {
    format!("llvm.{}", intrinsic.base_name())
}

fn declared(module: &Module, name: Name) -> Option<String> {
    let (item, function) = (module.find(Symbol::Global(name))?.item, module.function(name)?);
    Some(format!("{} @{name}{}", function.result, module.snippet(item, function.parameters_span)))
}

/// The parts between the parentheses that follow the name.
fn parameters(signature: &str) -> Vec<Range<usize>> {
    let mut parameters = Vec::new();
    let mut current: Option<Range<usize>> = None;
    let mut depth = 0;
    for token in Tokens::new(signature).code().skip_while(|it| it.kind != TokenKind::Global).skip(2)
    {
        depth += token.nesting();
        if depth < 0 {
            break;
        } else if depth == 0 && token.is(b',') {
            parameters.extend(current.take());
        } else {
            current.get_or_insert(token.span.range()).end = token.span.end as usize;
        }
    }
    parameters.extend(current);
    parameters
}
