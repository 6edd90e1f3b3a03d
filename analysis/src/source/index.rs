//! A file's text, cut into items that tile it, and kept so under edits.
//!
//! An item is immutable and knows nothing of its position. An edit makes new items only where the
//! text changed, so the layers above key their work by an item's `Revision`.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ropey::Rope;

use super::scan::{Head, scan};
use super::section::Sections;
use super::{ItemKind, Marks, Span, Symbol};

/// Metadata nodes are too many to be an item each. A run of this many parses in half a millisecond.
const NODES_PER_RUN: usize = 128;

/// A number that no other item or result in the process has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Revision(u64);

impl Revision {
    pub fn fresh() -> Revision {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Revision(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub revision: Revision,
    /// One at most, except in a run of metadata.
    pub definitions: Box<[Definition]>,
    /// The length without the comments and white space that trail it.
    pub code_length: u32,
    /// Equal for two items if they differ at most in a function's body or in trailing comments.
    pub interface: u64,
    pub marks: Marks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Source {
    text: Rope,
    /// The first is always the preamble, however empty.
    items: Vec<Arc<Item>>,
    /// Where each item starts, and then the text's length.
    starts: Vec<u32>,
    marks: Marks,
}

impl Source {
    pub fn new(text: &str) -> Source {
        let (rope, heads) = rayon::join(|| Rope::from_str(text), || scan_file(text));
        let (mut starts, items): (Vec<_>, _) = group(&heads, |_| false).unzip();
        starts.push(text.len() as u32);
        Source::assemble(rope, items, starts)
    }

    fn assemble(text: Rope, items: Vec<Arc<Item>>, starts: Vec<u32>) -> Source {
        let marks = items.iter().map(|item| item.marks).collect();
        Source { text, items, starts, marks }
    }

    pub fn text(&self) -> &Rope {
        &self.text
    }

    pub fn items(&self) -> &[Arc<Item>] {
        &self.items
    }

    /// The marks of all items together.
    pub fn marks(&self) -> Marks {
        self.marks
    }

    pub fn range(&self, item: usize) -> Range<usize> {
        self.starts[item] as usize..self.starts[item + 1] as usize
    }

    pub fn slice(&self, range: Range<usize>) -> Cow<'_, str> {
        self.text.byte_slice(range).into()
    }

    /// The item that holds the byte at `offset`, or the last item.
    pub fn item_at(&self, offset: usize) -> usize {
        self.starts[..self.items.len()].partition_point(|&start| start as usize <= offset) - 1
    }

    /// The source with `range`, which lies on character boundaries, replaced.
    pub fn edit(&self, range: Range<usize>, replacement: &str) -> Source {
        let mut text = self.text.clone();
        let start = text.byte_to_char(range.start);
        text.remove(start..text.byte_to_char(range.end));
        text.insert(start, replacement);
        let change = Change { new_end: range.start + replacement.len(), old: range };
        let (replaced, heads) = self
            .scan_around(&text, &change)
            .unwrap_or_else(|| (0..self.items.len(), scan_file(&Cow::from(&text))));
        self.splice(text, replaced, &heads, &change)
    }

    /// Scans only the items near a change, if that is enough. Returns them, and the heads of those
    /// that take their place in `text`.
    fn scan_around(&self, text: &Rope, change: &Change) -> Option<(Range<usize>, Vec<Head>)> {
        if self.marks.intersects(Source::GLOBAL_MARKS) {
            return None;
        }
        // Whether a token opens an item depends on the tokens after it and on the item before it.
        let last_item = self.items.len() - 1;
        let first = self.item_at(change.old.start).saturating_sub(2);
        let mut margin = 2;
        loop {
            let last = (self.item_at(change.old.end) + margin).min(last_item);
            let window = self.range(first).start..change.moved(self.range(last).end);
            let mut heads = scan(&Cow::from(text.byte_slice(window.clone())), Sections::default());
            if heads.iter().any(|head| head.marks.intersects(Source::GLOBAL_MARKS)) {
                return None;
            }
            heads.iter_mut().for_each(|head| head.shift(window.start as u32));
            if first > 0 {
                heads.remove(0);
            }
            if heads.first()?.kind != self.items[first].kind {
                return None;
            }
            if last == last_item {
                return Some((first..last + 1, heads));
            }
            let resumes = |head: &Head| {
                head.start as usize == change.moved(self.range(last).start)
                    && head.kind == self.items[last].kind
            };
            if let Some(count) = heads.iter().position(resumes) {
                heads.truncate(count);
                return Some((first..last, heads));
            }
            margin *= 4;
        }
    }

    /// With one of these anywhere, a window of the text cannot be scanned alone.
    const GLOBAL_MARKS: Marks =
        Marks::SPLIT_FILE.union(Marks::OPEN_COMMENT).union(Marks::COMPILER_MESSAGE);

    /// Replaces some items by those that `heads` start, keeping the ones that are unchanged.
    fn splice(
        &self,
        text: Rope,
        replaced: Range<usize>,
        heads: &[Head],
        change: &Change,
    ) -> Source {
        let old_index = |start: u32| {
            let old = change.origin(start as usize)?;
            let index = self.item_at(old);
            (self.range(index).start == old).then_some(index)
        };
        let (new_starts, new_items): (Vec<u32>, Vec<_>) =
            group(heads, |start| old_index(start).is_some()).unzip();

        let mut starts = self.starts[..replaced.start].to_vec();
        starts.extend(new_starts);
        let after = &self.starts[replaced.end..self.items.len()];
        starts.extend(after.iter().map(|&start| change.moved(start as usize) as u32));
        starts.push(text.len_bytes() as u32);

        let mut items = self.items[..replaced.start].to_vec();
        for item in new_items {
            let (start, end) = (starts[items.len()], starts[items.len() + 1]);
            // An empty preamble starts where the next item does.
            let old = if items.is_empty() { Some(0) } else { old_index(start) };
            let unchanged = old.filter(|&old| {
                let range = self.range(old);
                (end as usize <= change.old.start || start as usize >= change.new_end)
                    && range.len() == (end - start) as usize
                    && self.items[old].reads_like(&item)
            });
            items.push(unchanged.map_or(item, |old| self.items[old].clone()));
        }
        items.extend_from_slice(&self.items[replaced.end..]);
        Source::assemble(text, items, starts)
    }
}

struct Change {
    old: Range<usize>,
    new_end: usize,
}

impl Change {
    /// Where an offset at or after the change now is.
    fn moved(&self, offset: usize) -> usize {
        offset + self.new_end - self.old.end
    }

    /// Where an offset in the new text was, unless it is in the replacement.
    fn origin(&self, offset: usize) -> Option<usize> {
        if offset >= self.new_end {
            Some(offset - self.new_end + self.old.end)
        } else {
            (offset < self.old.start).then_some(offset)
        }
    }
}

fn scan_file(text: &str) -> Vec<Head> {
    let heads = scan(text, Sections::default());
    let marks: Marks = heads.iter().map(|head| head.marks).collect();
    let is_log = heads.iter().any(|head| matches!(head.kind, ItemKind::Dump | ItemKind::Foreign));
    let sections = Sections {
        parts: marks.contains(Marks::SPLIT_FILE),
        messages: is_log && marks.contains(Marks::COMPILER_MESSAGE),
    };
    if sections == Sections::default() {
        return heads;
    }
    let mut heads = scan(text, sections);
    // The marks may stand in a section that is not scanned the second time.
    heads[0].marks |= marks & (Marks::SPLIT_FILE | Marks::RUN_LINE | Marks::COMPILER_MESSAGE);
    heads
}

/// Makes items of heads, each with its start. No run of metadata continues across a boundary.
fn group(
    heads: &[Head],
    is_boundary: impl Fn(u32) -> bool,
) -> impl Iterator<Item = (u32, Arc<Item>)> {
    let is_node = |head: &Head| head.kind == ItemKind::Metadata && head.definition.is_some();
    let stands_alone = move |head: &Head| !is_node(head) || head.marks.contains(Marks::TOO_DEEP);
    heads
        .chunk_by(move |a, b| !stands_alone(a) && !stands_alone(b) && !is_boundary(b.start))
        .flat_map(|run| run.chunks(NODES_PER_RUN))
        .map(|run| (run[0].start, Arc::new(Item::new(run))))
}

impl Head {
    fn shift(&mut self, by: u32) {
        self.start += by;
        self.code_end += by;
        if let Some((_, span)) = &mut self.definition {
            *span = Span { start: span.start + by, end: span.end + by };
        }
    }
}

impl Item {
    fn new(heads: &[Head]) -> Item {
        let base = heads[0].start;
        let definitions = heads.iter().filter_map(|head| head.definition).map(|(symbol, span)| {
            Definition { symbol, span: Span { start: span.start - base, end: span.end - base } }
        });
        let interface = heads.iter().fold(0u64, |hash, head| {
            hash.rotate_left(5).wrapping_add(u64::from(head.start - base)) ^ head.interface
        });
        Item {
            kind: heads[0].kind,
            revision: Revision::fresh(),
            definitions: definitions.collect(),
            code_length: heads[heads.len() - 1].code_end - base,
            interface,
            marks: heads.iter().map(|head| head.marks).collect(),
        }
    }

    fn reads_like(&self, other: &Item) -> bool {
        (self.kind, self.code_length, self.marks) == (other.kind, other.code_length, other.marks)
            && self.definitions == other.definitions
    }

    /// The first symbol that it defines.
    pub fn symbol(&self) -> Option<Symbol> {
        self.definitions.first().map(|definition| definition.symbol)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symbols(source: &Source) -> Vec<String> {
        let definitions = source.items().iter().flat_map(|item| &item.definitions);
        definitions.map(|definition| definition.symbol.to_string()).collect()
    }

    #[test]
    fn a_missing_brace_or_quote_does_not_swallow_the_next_item() {
        let source = Source::new(
            "@s = constant [1 x i8] c\"a\ndefine void @f() {\n  call void @g({\n\
             define void @g() { ret void } declare void @h()\n!0 = !{}\n!1 = !{}",
        );
        assert_eq!(symbols(&source), ["@s", "@f", "@g", "@h", "!0", "!1"]);
    }

    #[test]
    fn an_edit_keeps_every_item_that_it_does_not_touch() {
        let text = "define void @f() {\n}\ndefine void @g() {\n}\ndefine void @h() {\n}\n";
        let before = Source::new(text);
        let at = text.find("@g() {\n").unwrap() + 7;
        let after = before.edit(at..at, "  ret void\n");
        let pairs = || before.items().iter().zip(after.items());
        let kept: Vec<bool> = pairs().map(|(old, new)| old.revision == new.revision).collect();
        assert_eq!(kept, [true, true, false, true]);
        assert!(pairs().all(|(old, new)| old.interface == new.interface));
    }

    /// How many items are scanned again when `typed` is put into the first of 50 functions.
    fn scanned_again(last_line: &str, typed: &str) -> usize {
        let mut text = "define void @f() {\n  ret void\n}\n".repeat(50) + last_line;
        let (source, at) = (Source::new(&text), text.find("ret").unwrap());
        text.insert_str(at, typed);
        let change = Change { old: at..at, new_end: at + typed.len() };
        source.scan_around(&Rope::from(text), &change).map_or(50, |(items, _)| items.len())
    }

    #[test]
    fn only_a_comment_that_is_left_open_has_the_whole_file_scanned_again() {
        assert_eq!(scanned_again("", "x"), 3);
        assert_eq!(scanned_again("", "/"), 3);
        assert_eq!(scanned_again("a / b */", "x"), 3);
        assert_eq!(scanned_again("a */", "/*"), 50);
    }
}
