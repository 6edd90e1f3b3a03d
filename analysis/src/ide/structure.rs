//! The nesting of the text, for folding and for growing a selection. It needs no parsing.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Snapshot;
use super::outline::{code_range, labels, section};
use super::target::{body_of, instruction_at, window};
use crate::ir::{ItemId, Module};
use crate::source::{ItemKind, Span, Token, TokenKind, Tokens};

/// In a larger file only whole items fold, since editors cap the number of folds.
const LARGEST_WITH_INNER_FOLDS: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fold {
    /// It may lie on one line, and then there is nothing to fold.
    pub range: Range<usize>,
    pub is_comment: bool,
}

impl Snapshot {
    /// Dumps, functions, blocks, runs of like definitions, comments and check lines, by their start.
    pub fn folds(&self) -> Vec<Fold> {
        let code = |range| Fold { range, is_comment: false };
        let with_inner = self.text().len_bytes() <= LARGEST_WITH_INNER_FOLDS;
        let is_large_log = self.is_large_log();
        let mut folds = Vec::new();
        for module in self.modules() {
            folds.extend(section(module).map(|it| code(it.range)));
            if is_large_log {
                continue;
            }
            let items: Vec<ItemId> = module.items().skip(1).collect();
            let kind = |item: &ItemId| module.item(*item).kind;
            for run in items.chunk_by(|a, b| kind(a) == kind(b) && kind(a) != ItemKind::Function) {
                let (first, last) = (run[0], run[run.len() - 1]);
                if kind(&first) != ItemKind::LooseBlocks {
                    folds.push(code(module.range_of(first).start..code_range(module, last).end));
                }
            }
            if with_inner {
                for item in module.items() {
                    folds.extend(labels(module, item).into_iter().map(|(_, block)| code(block)));
                    folds.extend(comment_runs(module, item));
                }
            }
        }
        if with_inner {
            let taken: FxHashSet<usize> =
                folds.iter().map(|fold| self.text().byte_to_line(fold.range.start)).collect();
            for range in self.check_runs() {
                // Editors keep one fold for a line.
                if !taken.contains(&self.text().byte_to_line(range.start)) {
                    folds.push(Fold { range, is_comment: true });
                }
            }
        }
        folds.sort_by_key(|fold| fold.range.start);
        folds
    }

    /// The ranges around `offset`, each inside the next: token, brackets, instruction, block, item.
    pub fn selections(&self, offset: usize) -> Vec<Range<usize>> {
        let Some((unit, item, inner)) = self.locate(offset) else { return Vec::new() };
        let module = unit.module();
        let base = module.range_of(item).start;
        let mut ranges: Vec<_> = self.cursor(offset).iter().map(|cursor| cursor.range()).collect();
        let window = window(module, item, inner);
        let text = module.snippet(item, window);
        let brackets = enclosing_brackets(&text, inner - window.start);
        ranges.extend(brackets.map(|span| span.in_file(base + window.start as usize)));
        if let Some(body) = body_of(module, item) {
            ranges.extend(instruction_at(body, inner).map(|id| body[id].span.in_file(base)));
        }
        ranges.extend(labels(module, item).into_iter().map(|(_, block)| block));
        ranges.push(code_range(module, item));
        ranges.extend(section(module).map(|section| section.range));

        ranges.retain(|range| range.start <= offset && offset <= range.end);
        ranges.sort_by_key(|range| range.len());
        ranges.dedup_by(|outer, inner| {
            outer == inner || outer.start > inner.start || outer.end < inner.end
        });
        ranges
    }
}

fn enclosing_brackets(text: &str, offset: u32) -> impl Iterator<Item = Span> {
    let mut open = Vec::new();
    Tokens::new(text).filter_map(move |token| {
        if token.nesting() > 0 {
            open.push(token.span);
        }
        if token.nesting() >= 0 {
            return None;
        }
        let pair = open.pop()?.cover(token.span);
        pair.touches(offset).then_some(pair)
    })
}

fn comment_runs(module: &Module, item: ItemId) -> Vec<Fold> {
    let (base, text) = (module.range_of(item).start, module.text(item));
    let is_line_comment = |token: &Token| token.kind == TokenKind::Comment && token.starts_line;
    let header_end =
        if module.item(item).kind.opens_module() { module.item(item).code_length } else { 0 };
    let comments = Tokens::new(&text).filter(is_line_comment).map(|token| token.span);
    let runs = comments.filter(|span| span.start >= header_end).coalesce(|run, next| {
        let gap = &text[run.end as usize..next.start as usize];
        let is_next_line = gap.trim_start().is_empty() && gap.matches('\n').count() == 1;
        if is_next_line { Ok(run.cover(next)) } else { Err((run, next)) }
    });
    runs.map(|run| Fold { range: run.in_file(base), is_comment: true }).collect()
}
