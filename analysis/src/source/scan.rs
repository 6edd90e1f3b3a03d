//! Finds where the top-level items of a text begin, and what they define, without parsing.
//!
//! An item lasts until the next one begins: nothing has to be closed, so a missing brace cannot
//! swallow the next function. What is found from an item's start on does not depend on the text
//! before it, which is what lets an edit rescan only its neighbourhood, and threads share a large file.

use std::hash::BuildHasher;
use std::ops::Range;

use bitflags::bitflags;
use memchr::memchr_iter;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::section::{self, Sections};
use super::{MAX_NESTING, Opcode, Span, Symbol, Token, TokenKind, Tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// The comments before the first item.
    Preamble,
    /// The header of a dump in a pass log.
    Dump,
    /// The header of a `split-file` part.
    Part,
    /// A dump or part that is not LLVM IR, with its header, or a compiler's messages in a log.
    Foreign,
    Function,
    Declaration,
    /// A variable, alias or ifunc.
    Variable,
    Type,
    Comdat,
    AttributeGroup,
    /// A run of numbered nodes.
    Metadata,
    NamedMetadata,
    /// `target datalayout`, `target triple` or `source_filename`.
    Target,
    /// Blocks or instructions outside any function.
    LooseBlocks,
    /// Module assembly, a summary entry, a use-list order, or something unrecognised.
    Other,
}

impl ItemKind {
    /// Whether a new module starts here.
    pub fn opens_module(self) -> bool {
        matches!(self, ItemKind::Preamble | ItemKind::Dump | ItemKind::Part | ItemKind::Foreign)
    }

    fn has_blocks(self) -> bool {
        matches!(self, ItemKind::Function | ItemKind::LooseBlocks)
    }
}

impl From<section::Header> for ItemKind {
    fn from(header: section::Header) -> ItemKind {
        match header {
            section::Header::Dump => ItemKind::Dump,
            section::Header::Part => ItemKind::Part,
            section::Header::Foreign => ItemKind::Foreign,
        }
    }
}

bitflags! {
    /// Things in an item's text that bear on how the file is read.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u16 {
        const RUN_LINE = 1 << 0;
        const SPLIT_FILE = 1 << 1;
        const ALLOW_COMMENT = 1 << 2;
        /// A `/*` with no `*/`. An edit anywhere after it could give it one.
        const OPEN_COMMENT = 1 << 3;
        /// A line that starts with `+` or `-`.
        const DIFF_LINE = 1 << 4;
        /// A line that starts with `%%` or `%{`.
        const LEX_LINE = 1 << 5;
        const TOO_DEEP = 1 << 6;
        /// A terminal's escape sequence, outside strings and comments.
        const COLOUR_CODE = 1 << 7;
        /// A character beyond ASCII, outside strings and comments.
        const NOT_ASCII = 1 << 8;
        /// A line that starts a compiler's warning or remark.
        const COMPILER_MESSAGE = 1 << 9;
    }
}

/// The start of an item, or of one node in a run of metadata. Offsets count from the text's start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Head {
    pub kind: ItemKind,
    pub start: u32,
    pub definition: Option<(Symbol, Span)>,
    /// Where the last token that is not a comment ends.
    pub code_end: u32,
    /// A hash of the text that other items can depend on: all code but a function's body.
    pub interface: u64,
    pub marks: Marks,
}

/// A text of more than twice this many bytes is scanned in parallel, in parts of about this size.
const PART: usize = 1 << 20;

pub fn scan(text: &str, sections: Sections) -> Vec<Head> {
    scan_in_parts(text, sections, PART).unwrap_or_else(|| scan_part(text, 0..text.len(), sections))
}

/// Cuts the text at lines that look like the start of an item. Fails if one turns out not to be.
fn scan_in_parts(text: &str, sections: Sections, size: usize) -> Option<Vec<Head>> {
    let likely_start = |part: usize| {
        let (offset, bytes) = (part * size, text.as_bytes());
        let mut lines = memchr_iter(b'\n', &bytes[offset..offset + size]).map(|it| offset + it + 1);
        lines.find(|&line| {
            bytes[line..].starts_with(b"define ")
                || matches!(bytes[line..], [b'!', b'0'..=b'9', ..])
        })
    };
    let inner = (1..text.len() / size).filter_map(likely_start);
    let cuts: Vec<usize> = [0].into_iter().chain(inner).chain([text.len()]).collect();
    if cuts.len() == 2 {
        return None;
    }
    let parts: Vec<Vec<Head>> =
        cuts.par_windows(2).map(|cut| scan_part(text, cut[0]..cut[1], sections)).collect();
    let mut heads = Vec::with_capacity(parts.iter().map(Vec::len).sum());
    for part in parts {
        let Some(next): Option<Head> = heads.pop() else {
            heads.extend(part);
            continue;
        };
        // A part starts with an empty preamble.
        let first = part.get(1)?;
        if (first.start, first.kind) != (next.start, next.kind) || first.start != part[0].start {
            return None;
        }
        heads.extend(&part[1..]);
    }
    Some(heads)
}

/// The heads of the items that start in a part, which starts a line. If the text goes on, the last
/// head is that of the next item, and only its start and kind are known.
fn scan_part(text: &str, part: Range<usize>, sections: Sections) -> Vec<Head> {
    let mut scanner = Scanner {
        text,
        sections,
        tokens: Tokens::starting_at(text, part.start.saturating_sub(1)),
        heads: Vec::new(),
        head: Head::new(ItemKind::Preamble, part.start as u32),
        header_end: None,
        depth: 0,
        stars: 0,
        previous: TokenKind::Comment,
    };
    while (scanner.head.start as usize) < part.end
        && let Some(token) = scanner.tokens.next()
    {
        scanner.visit(token);
    }
    scanner.open(ItemKind::Other, text.len() as u32);
    scanner.heads
}

impl Head {
    fn new(kind: ItemKind, start: u32) -> Head {
        Head { kind, start, definition: None, code_end: start, interface: 0, marks: Marks::empty() }
    }
}

struct Scanner<'a> {
    text: &'a str,
    sections: Sections,
    tokens: Tokens<'a>,
    heads: Vec<Head>,
    head: Head,
    header_end: Option<u32>,
    depth: i32,
    /// How many `*` have come in a row.
    stars: i32,
    previous: TokenKind,
}

impl Scanner<'_> {
    fn open(&mut self, kind: ItemKind, start: u32) {
        let mut finished = std::mem::replace(&mut self.head, Head::new(kind, start));
        let interface_end = self.header_end.take().unwrap_or(finished.code_end);
        let interface = &self.text[finished.start as usize..interface_end as usize];
        finished.interface = FxBuildHasher.hash_one(interface);
        self.heads.push(finished);
        self.depth = 0;
    }

    #[inline]
    fn visit(&mut self, token: Token<'_>) {
        if token.starts_line && self.visit_line(token) {
            return;
        }
        if token.kind == TokenKind::Comment {
            return self.note_comment(token.text);
        }
        if let Some(kind) = self.item_opened_by(token) {
            self.open(kind, token.span.start);
        }
        if self.head.definition.is_none() && self.names_the_item(token) {
            self.head.definition = token.symbol().map(|symbol| (symbol, token.span));
        }
        if let TokenKind::Punctuation(byte) = token.kind {
            self.depth = (self.depth + token.nesting()).max(0);
            let continues_row = self.previous == token.kind && byte == b'*';
            self.stars = if continues_row { self.stars + 1 } else { 0 };
            // Two more levels are a function's braces and a call's parentheses.
            if self.depth.max(self.stars) > MAX_NESTING as i32 + 2 {
                self.head.marks |= Marks::TOO_DEEP;
            }
            match byte {
                b'/' if self.tokens.is_before(b'*') => self.head.marks |= Marks::OPEN_COMMENT,
                0x1B if self.tokens.is_before(b'[') => self.head.marks |= Marks::COLOUR_CODE,
                0x80.. => self.head.marks |= Marks::NOT_ASCII,
                _ => {}
            }
        }
        self.previous = token.kind;
        self.head.code_end = token.span.end;
    }

    /// Looks at the first token of a line. Returns whether it was a section's header.
    fn visit_line(&mut self, token: Token<'_>) -> bool {
        let line = &self.text[token.span.start as usize..];
        if self.header_end.is_none()
            && self.head.kind == ItemKind::Function
            && self.head.definition.is_some()
            && (self.previous, self.depth) == (TokenKind::Punctuation(b'{'), 1)
        {
            self.header_end = Some(self.head.code_end);
        }
        match line.as_bytes() {
            [b'+' | b'-', b' ' | b'd' | b';', ..] => self.head.marks |= Marks::DIFF_LINE,
            [b'%', b'%' | b'{', ..] => self.head.marks |= Marks::LEX_LINE,
            [b';' | b'*' | b'#' | b'/', ..] => {
                if let Some(header) = section::header(line, self.sections) {
                    self.open_section(header.into(), token.span.start);
                    return true;
                }
            }
            _ => {}
        }
        let is_indented = self.text[..token.span.start as usize].ends_with([' ', '\t']);
        if !is_indented && section::is_compiler_message(line) {
            if self.sections.messages {
                self.open_section(ItemKind::Foreign, token.span.start);
                return true;
            }
            self.head.marks |= Marks::COMPILER_MESSAGE;
        }
        false
    }

    fn open_section(&mut self, kind: ItemKind, start: u32) {
        self.open(kind, start);
        let mut lines = self.text[start as usize..].split_inclusive('\n').peekable();
        let first = lines.next().unwrap_or_default();
        let mut end = start as usize + first.len();
        // A run of them is one item, since each module has its cost.
        while let Some(line) =
            lines.next_if(|line| section::is_notice(first) && section::is_notice(line))
        {
            end += line.len();
        }
        end += lines.next_if(|line| section::continues_header(line)).map_or(0, str::len);
        self.head.code_end = start + self.text[start as usize..end].trim_end().len() as u32;
        if kind == ItemKind::Foreign {
            let foreign = lines.take_while(|line| section::header(line, self.sections).is_none());
            end += foreign.map(str::len).sum::<usize>();
        }
        // Back up over the line end, so that the next token knows that it starts a line.
        let ends_line = self.text[..end].ends_with('\n');
        self.tokens = Tokens::starting_at(self.text, end - usize::from(ends_line));
        self.previous = TokenKind::Comment;
    }

    fn note_comment(&mut self, comment: &str) {
        let words = comment.trim_start_matches([';', ' ', '\t']);
        if words.starts_with("RUN:") {
            self.head.marks |= Marks::RUN_LINE;
            if words.contains("split-file") {
                self.head.marks |= Marks::SPLIT_FILE;
            }
        } else if words.starts_with("ll-analyzer:") {
            self.head.marks |= Marks::ALLOW_COMMENT;
        }
    }

    #[inline]
    fn names_the_item(&self, token: Token<'_>) -> bool {
        match self.head.kind {
            ItemKind::Function | ItemKind::Declaration => {
                token.kind == TokenKind::Global
                    && self.header_end.is_none()
                    && !self.is_in_attachment()
            }
            ItemKind::AttributeGroup => token.kind == TokenKind::Hash && self.depth == 0,
            ItemKind::LooseBlocks => false,
            _ => token.span.start == self.head.start && self.tokens.is_before(b'='),
        }
    }

    /// The tokens of the current item up to here.
    fn item_so_far(&self) -> impl Iterator<Item = Token<'_>> {
        Tokens::new(&self.text[self.head.start as usize..self.head.code_end as usize]).code()
    }

    /// A declaration's attachments stand before its name, and may name other globals.
    fn is_in_attachment(&self) -> bool {
        self.depth > 0
            && self.item_so_far().nth(1).is_some_and(|second| second.kind == TokenKind::Metadata)
    }

    /// Whether the token follows a function's closing brace, and is not more of its code.
    fn is_after_function(&self, token: Token<'_>) -> bool {
        if (self.head.kind, self.depth) != (ItemKind::Function, 0)
            || self.previous != TokenKind::Punctuation(b'}')
        {
            return false;
        }
        let before_brace = &self.text[self.head.start as usize..self.head.code_end as usize - 1];
        if !token.starts_line && !before_brace.ends_with('\n') {
            return false;
        }
        let mut tokens = Tokens::starting_at(self.text, token.span.start as usize).code();
        let first = tokens.find(|token| token.kind != TokenKind::Label);
        let is_code = first.is_some_and(|first| {
            first.opens_instruction()
                || first.is(b'}')
                || first.kind == TokenKind::Local
                || first.text.starts_with("#dbg_")
        });
        // A header has braces too, in types and constants, but it has no terminator.
        let is_terminator = |word: Token<'_>| word.text.parse().is_ok_and(Opcode::is_terminator);
        !is_code && self.item_so_far().any(is_terminator)
    }

    /// Whether a label here would be a block's. A summary entry's kind is spelt like one.
    fn could_start_blocks(&self) -> bool {
        let is_in_summary = self.text[self.head.start as usize..].starts_with('^')
            && self.previous == TokenKind::Punctuation(b'=');
        self.depth == 0 && !self.head.kind.has_blocks() && !is_in_summary
    }

    fn ahead(&self, count: usize) -> Option<Token<'_>> {
        self.tokens.clone().code().nth(count)
    }

    /// Inside a body, a slip must not end the function, so more evidence is asked for.
    fn is_in_body(&self) -> bool {
        self.head.kind.has_blocks() && self.previous != TokenKind::Punctuation(b'}')
    }

    #[inline]
    fn item_opened_by(&self, token: Token<'_>) -> Option<ItemKind> {
        use TokenKind::*;
        let recognised = match token.kind {
            Word => self.item_opened_by_word(token),
            Local | Global | Comdat | Metadata | Summary if self.tokens.is_before(b'=') => {
                self.item_opened_by_name(token)
            }
            Label if token.starts_line && self.could_start_blocks() => Some(ItemKind::LooseBlocks),
            _ => None,
        };
        if recognised.is_none() && self.head.kind.opens_module() {
            let is_code = token.opens_instruction() || token.text.starts_with("#dbg_");
            return Some(if is_code { ItemKind::LooseBlocks } else { ItemKind::Other });
        }
        if recognised.is_none() && self.is_after_function(token) {
            return Some(if token.kind == Label { ItemKind::LooseBlocks } else { ItemKind::Other });
        }
        recognised
    }

    #[inline]
    fn item_opened_by_word(&self, word: Token<'_>) -> Option<ItemKind> {
        let next_is = |kind| self.ahead(0).is_some_and(|next| next.kind == kind);
        let next_is_one_of =
            |words: &[&str]| self.ahead(0).is_some_and(|next| words.contains(&next.text));
        match word.text {
            "define" => Some(ItemKind::Function),
            "declare" => Some(ItemKind::Declaration),
            "attributes" if next_is(TokenKind::Hash) => Some(ItemKind::AttributeGroup),
            "source_filename" => Some(ItemKind::Target),
            "target" if next_is_one_of(&["datalayout", "triple"]) => Some(ItemKind::Target),
            "module" if next_is_one_of(&["asm"]) => Some(ItemKind::Other),
            "uselistorder" | "uselistorder_bb" => {
                // The brace before it may close another directive's indices.
                let is_in_body = self.is_in_body() || self.head.kind.has_blocks() && self.depth > 0;
                (!is_in_body).then_some(ItemKind::Other)
            }
            slip if word.starts_line && !self.is_in_body() => {
                [("define", ItemKind::Function), ("declare", ItemKind::Declaration)]
                    .into_iter()
                    .find(|(keyword, _)| strsim::osa_distance(slip, keyword) == 1)
                    .map(|(_, kind)| kind)
            }
            _ => None,
        }
    }

    fn item_opened_by_name(&self, name: Token<'_>) -> Option<ItemKind> {
        let definiens = || self.ahead(1);
        let is_instruction = || definiens().is_some_and(|token| token.opens_instruction());
        match name.kind {
            TokenKind::Local if self.head.kind.has_blocks() => {
                definiens().is_some_and(|token| token.is_word("type")).then_some(ItemKind::Type)
            }
            TokenKind::Local if is_instruction() => Some(ItemKind::LooseBlocks),
            TokenKind::Local => Some(ItemKind::Type),
            _ if self.is_in_body() && (!name.starts_line || is_instruction()) => None,
            TokenKind::Global => Some(ItemKind::Variable),
            TokenKind::Comdat => Some(ItemKind::Comdat),
            TokenKind::Metadata => match name.text.as_bytes()[1] {
                b'0'..=b'9' | b' ' | b'\t' => Some(ItemKind::Metadata),
                _ => Some(ItemKind::NamedMetadata),
            },
            _ => Some(ItemKind::Other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_in_parts_finds_what_one_scan_does() {
        let lines = [
            "define void @f() {\n  ret void\n}\n",
            "define void @g() {\n",
            "!0 = !{}\n",
            "!1 = !{!\"a\n",
            "!2, x\n",
            "@s = global i8 0 ; c\n",
            "; *** IR Dump After X ***\n",
            "# *** IR Dump After Y ***:\n",
            "a.c:1:2: warning: w\n",
            "/* a\n",
            "*/\n",
        ];
        let mut joined = 0;
        for seed in 0..testkit::cases(2000) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let text: String = (0..10).map(|_| rng.choice(lines).unwrap()).collect();
            let sections = Sections { parts: false, messages: rng.bool() };
            if let Some(heads) = scan_in_parts(&text, sections, rng.usize(10..60)) {
                assert_eq!(heads, scan_part(&text, 0..text.len(), sections), "{text}");
                joined += 1;
            }
        }
        assert!(joined * 10 > testkit::cases(2000));
    }
}
