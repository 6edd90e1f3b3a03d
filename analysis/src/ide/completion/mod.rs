//! Completion. The tokens before the cursor say what may come next (`instruction`, `item`), and
//! `offers` lists what fits there.

mod instruction;
mod item;
mod list;
mod offers;

pub use self::list::{Completion, CompletionKind, Completions};
use self::offers::Offers;
use super::Snapshot;
use super::statement::{Statement, text_before};
use super::target::body_of;
use crate::source::{TokenKind, Tokens};

impl Snapshot {
    pub fn completions(&self, offset: usize) -> Option<Completions> {
        if let Some((range, captures)) = self.visible_captures(offset) {
            let items = captures.into_iter().map(|capture| Completion {
                text: capture.name,
                filter: None,
                kind: CompletionKind::Value,
                detail: Some(capture.line),
                documentation: None,
            });
            return Some(Completions { range, items: items.collect(), is_partial: false });
        }
        let (unit, item, inner) = self.locate(offset)?;
        let module = unit.module();
        let before = text_before(module, item, inner)?;
        Statement::new(&before)?;
        let last =
            Tokens::new(&before).last().filter(|last| last.span.end as usize == before.len());
        let typed = last.filter(|last| match last.kind {
            TokenKind::Punctuation(byte) => byte == b'!',
            kind => !matches!(kind, TokenKind::Label | TokenKind::String),
        });
        let typed = typed.map_or("", |token| token.text);
        let statement = Statement::new(&before[..before.len() - typed.len()])?;

        let mut offers = Offers::new(unit, item, inner, typed);
        let code_end = module.range_of(item).start + module.item(item).code_length as usize;
        let last_byte = code_end.checked_sub(1).and_then(|last| self.text().get_byte(last));
        let is_closed = offset >= code_end && last_byte == Some(b'}')
            || self.source.slice(module.range_of(item).start..offset).contains("\n}");
        let is_header = statement.tokens.first().is_some_and(|first| first.is_word("define"));
        if item::inside_parentheses(&statement, &mut offers).is_none() {
            if !is_closed && !is_header && body_of(module, item).is_some() {
                instruction::complete(&statement, &mut offers);
            } else {
                item::complete(&statement, &mut offers);
            }
        }
        let (items, is_partial) = offers.finish();
        Some(Completions { range: offset - typed.len()..offset, items, is_partial })
    }
}
