//! Parses a statement that holds a long aggregate, a few members at a time.
//!
//! tree-sitter takes 300 bytes of memory for each member of an array. So the statement is parsed with
//! its longest list empty, and the members in short lists of their own, which mostly share a skeleton.

use std::ops::Range;

use super::skeleton::Skeleton;
use super::{Kind, Node};
use crate::source::{Span, Tokens};

/// A statement up to this length is parsed whole.
const LONGEST_WHOLE: usize = 1 << 14;

/// How many bytes of members are parsed together. Their skeleton is short enough to be kept.
const BATCH: usize = 512;

/// Each level of lists reads its text again, so deeper ones are parsed whole.
const MOST_LEVELS: usize = 4;

const BEFORE_BATCH: &str = "@0 = global i1 [";

/// Like `Skeleton::parse`.
pub fn parse(skeleton: &mut Skeleton, statement: &str, base: usize, nodes: &mut Vec<Node>) -> bool {
    Lists { skeleton, longest_whole: LONGEST_WHOLE, batch: BATCH }.parse(statement, base, nodes, 0)
}

struct Lists<'s> {
    skeleton: &'s mut Skeleton,
    longest_whole: usize,
    batch: usize,
}

/// What stands between two brackets, and some of the commas between its members.
struct List {
    members: Range<usize>,
    cuts: Vec<usize>,
}

impl Lists<'_> {
    fn parse(&mut self, statement: &str, base: usize, nodes: &mut Vec<Node>, level: usize) -> bool {
        let before = nodes.len();
        if statement.len() > self.longest_whole
            && level < MOST_LEVELS
            && self.parse_in_batches(statement, base, nodes, level).is_some()
        {
            return true;
        }
        nodes.truncate(before);
        self.skeleton.parse(statement, base, nodes)
    }

    fn parse_in_batches(
        &mut self,
        statement: &str,
        base: usize,
        nodes: &mut Vec<Node>,
        level: usize,
    ) -> Option<()> {
        let List { members, cuts } = self.longest_list(statement)?;
        let mut frame = Vec::new();
        let emptied = [&statement[..members.start], &statement[members.end..]].concat();
        if !self.parse(&emptied, base, &mut frame, level + 1) {
            return None;
        }
        let gap = (base + members.start) as u32;
        let is_around = |node: &Node| node.span.start < gap && gap < node.span.end;
        let list = frame.iter().rposition(is_around)?;
        if frame[list].kind != Kind::Aggregate {
            return None;
        }

        let first = nodes.len();
        let moved = |offset: u32| if offset > gap { offset + members.len() as u32 } else { offset };
        let placed = |node: &Node| Node {
            span: Span { start: moved(node.span.start), end: moved(node.span.end) },
            ..*node
        };
        nodes.extend(frame[..=list].iter().map(placed));
        let mut start = members.start;
        for end in cuts.into_iter().chain([members.end]) {
            self.parse_batch(&statement[start..end], base + start, nodes, level)?;
            start = end + 1;
        }
        let added = (nodes.len() - first - list - 1) as u32;
        for (index, _) in frame.iter().enumerate().filter(|(_, node)| is_around(node)) {
            nodes[first + index].descendants += added;
        }
        nodes.extend(frame[list + 1..].iter().map(placed));
        Some(())
    }

    /// Appends the nodes of one or more members, which start at `base` in their item.
    fn parse_batch(
        &mut self,
        members: &str,
        base: usize,
        nodes: &mut Vec<Node>,
        level: usize,
    ) -> Option<()> {
        let mut parsed = Vec::new();
        if !self.parse(&[BEFORE_BATCH, members, "]"].concat(), 0, &mut parsed, level + 1) {
            return None;
        }
        let list = parsed.iter().position(|node| node.kind == Kind::Aggregate)?;
        let is_whole = parsed[list].span.end as usize > BEFORE_BATCH.len() + members.len();
        if !is_whole || parsed[list].descendants == 0 {
            return None;
        }
        let moved = |offset: u32| base + offset as usize - BEFORE_BATCH.len();
        nodes.extend(parsed[list + 1..].iter().map(|node| Node {
            span: Span::new(moved(node.span.start), moved(node.span.end)),
            ..*node
        }));
        Some(())
    }

    /// The longest list that can be cut into batches.
    fn longest_list(&self, statement: &str) -> Option<List> {
        let (mut open, mut longest) = (Vec::new(), None::<List>);
        for token in Tokens::new(statement) {
            let offset = token.span.start as usize;
            if token.nesting() > 0 {
                open.push(List { members: offset + 1..offset + 1, cuts: Vec::new() });
            } else if token.nesting() < 0 {
                let mut list = open.pop()?;
                list.members.end = offset;
                let is_longest =
                    longest.as_ref().is_none_or(|it| it.members.len() < list.members.len());
                if is_longest && !list.cuts.is_empty() && !token.is(b')') {
                    longest = Some(list);
                }
            } else if token.is(b',')
                && let Some(list) = open.last_mut()
                && offset - list.cuts.last().unwrap_or(&list.members.start) > self.batch
            {
                list.cuts.push(offset);
            }
        }
        longest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::parser;

    const STATEMENTS: &[&str] = &[
        r#"@a = global [4 x i32] [i32 1, i32 -2, i32 3, i32 4], align 4, !dbg !0"#,
        r#"@s = constant <{ i8, [2 x ptr], { i8, i8 } }> <{ i8 1, [2 x ptr] [ptr @a, ptr getelementptr (i8, ptr @a, i8 1)], { i8, i8 } { i8 1, i8 2 } }>"#,
        "%v = add <3 x i8> <i8 1, i8 2, i8 3>, <i8 1, i8 undef, ; a, b]\n i8 3>",
        r#"!0 = !{[3 x i8] [i8 1, i8 2, i8 3], !"a, b", i8 1}"#,
        "%p = phi i8 [ 100000, %a ], [ 2, %b ]",
    ];

    #[test]
    fn a_statement_parses_in_batches_exactly_as_it_does_whole() {
        let pieces = ["", ",", " ", "[", "]", "{", "}", "<", ">", "\"", ";", "i8 0", "] [", "/*"];
        let mut in_batches = 0;
        for seed in 0..testkit::cases(5000) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut text = rng.choice(STATEMENTS).unwrap().to_string();
            for _ in 0..rng.u8(..3) {
                let start = rng.usize(..text.len());
                text.replace_range(start..start + rng.usize(..2), rng.choice(pieces).unwrap());
            }
            let skeleton = &mut Skeleton::default();
            let mut lists = Lists { skeleton, longest_whole: 20, batch: rng.usize(..12) };
            let (mut whole, mut batched) = (Vec::new(), Vec::new());
            if lists.parse_in_batches(&text, 5, &mut batched, 0).is_some() {
                assert!(parser::parse(&text, 5, &mut whole), "{text}");
                assert_eq!(batched, whole, "{text}");
                in_batches += 1;
            }
        }
        assert!(in_batches * 10 > testkit::cases(5000));
    }
}
