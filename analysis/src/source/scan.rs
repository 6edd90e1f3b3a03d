//! Finds where the top-level items of a text begin, and what they define, without parsing.
//!
//! An item lasts until the next one begins: nothing has to be closed, so a missing brace cannot
//! swallow the next function. What is found from an item's start on does not depend on the text
//! before it, which is what lets an edit rescan only its neighbourhood.

use std::hash::BuildHasher;

use bitflags::bitflags;
use rustc_hash::FxBuildHasher;

use super::{MAX_NESTING, Span, Symbol, Token, TokenKind, Tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// The comments before the first item.
    Preamble,
    /// The header of a dump in a pass log.
    Dump,
    /// The header of a `split-file` part.
    Part,
    /// A dump or part that is not LLVM IR, with its header.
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

bitflags! {
    /// Things in an item's text that bear on how the file is read.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        const RUN_LINE = 1 << 0;
        const SPLIT_FILE = 1 << 1;
        const ALLOW_COMMENT = 1 << 2;
        /// A `/*` or `*/` with no partner. An edit anywhere could give it one.
        const STRAY_COMMENT = 1 << 3;
        /// A line that starts with `+` or `-`.
        const DIFF_LINE = 1 << 4;
        /// A line that starts with `%%` or `%{`.
        const LEX_LINE = 1 << 5;
        const TOO_DEEP = 1 << 6;
        /// A terminal's escape sequence, outside strings and comments.
        const COLOUR_CODE = 1 << 7;
    }
}

/// The start of an item, or of one node in a run of metadata. Offsets count from the text's start.
#[derive(Clone, Copy, Debug)]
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

/// `split` says whether `;--- name` lines separate the parts of a `split-file` test.
pub fn scan(text: &str, split: bool) -> Vec<Head> {
    let mut scanner = Scanner {
        text,
        split,
        tokens: Tokens::new(text),
        heads: Vec::new(),
        head: Head::new(ItemKind::Preamble, 0),
        header_end: None,
        depth: 0,
        stars: 0,
        previous: TokenKind::Comment,
    };
    while let Some(token) = scanner.tokens.next() {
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
    split: bool,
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
                b'/' => self.head.marks |= Marks::STRAY_COMMENT,
                0x1B if self.tokens.is_before(b'[') => self.head.marks |= Marks::COLOUR_CODE,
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
                if let Some(kind) = section_kind(line, self.split) {
                    self.open_section(kind, token.span.start);
                    return true;
                }
            }
            _ => {}
        }
        false
    }

    fn open_section(&mut self, kind: ItemKind, start: u32) {
        self.open(kind, start);
        let mut lines = self.text[start as usize..].split_inclusive('\n');
        let mut end = start as usize + lines.next().map_or(0, str::len);
        self.head.code_end = start + self.text[start as usize..end].trim_end().len() as u32;
        if kind == ItemKind::Foreign {
            let foreign = lines.take_while(|line| section_kind(line, self.split).is_none());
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
                token.kind == TokenKind::Global && self.header_end.is_none()
            }
            ItemKind::AttributeGroup => token.kind == TokenKind::Hash && self.depth == 0,
            ItemKind::LooseBlocks => false,
            _ => token.span.start == self.head.start && self.tokens.is_before(b'='),
        }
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
            Label if token.starts_line && self.depth == 0 && !self.head.kind.has_blocks() => {
                Some(ItemKind::LooseBlocks)
            }
            _ => None,
        };
        if recognised.is_none() && self.head.kind.opens_module() {
            let is_code = token.opens_instruction() || token.text.starts_with("#dbg_");
            return Some(if is_code { ItemKind::LooseBlocks } else { ItemKind::Other });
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
            "uselistorder" | "uselistorder_bb" if !self.is_in_body() => Some(ItemKind::Other),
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

/// The kind of section that the first line of `text` is the header of.
fn section_kind(text: &str, split: bool) -> Option<ItemKind> {
    let uncommented = text.strip_prefix("; ").unwrap_or(text);
    if uncommented.starts_with("*** IR ") {
        return Some(ItemKind::Dump);
    }
    if text.starts_with("# *** IR ") {
        return Some(ItemKind::Foreign);
    }
    let marker = [";--- ", "#--- ", "//--- "].iter().find_map(|marker| text.strip_prefix(marker));
    let name = marker.filter(|_| split)?.lines().next()?.trim();
    let is_ir = name.rsplit_once('.').is_none_or(|(_, extension)| extension == "ll");
    Some(if is_ir && name != "gen" { ItemKind::Part } else { ItemKind::Foreign })
}
