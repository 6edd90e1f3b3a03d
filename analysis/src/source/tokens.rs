//! A coarse lexer, for the jobs that must work on any text at all: finding where items and
//! statements begin, and which token is under the cursor. It decides nothing about validity.

use memchr::{memchr, memchr2, memchr3, memmem};

use super::{Name, Opcode, Span, Symbol, is_name_byte};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// `%x`: a value, a label's use, or a type.
    Local,
    Global,
    Comdat,
    /// `!7` or `!name`.
    Metadata,
    /// `#0` or `#dbg_value`.
    Hash,
    Summary,
    /// `name:`, which is also how a metadata field is spelt.
    Label,
    /// A keyword or a number.
    Word,
    /// A string, with any `c` or `!` before it.
    String,
    /// From a quote that nothing closes to the end of its line.
    OpenString,
    Comment,
    /// Any other character, by its first byte.
    Punctuation(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
    /// Whether only white space precedes it on its line.
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn is(&self, punctuation: u8) -> bool {
        self.kind == TokenKind::Punctuation(punctuation)
    }

    pub fn is_word(&self, word: &str) -> bool {
        self.kind == TokenKind::Word && self.text == word
    }

    /// Whether it is an opcode, or a word that stands before `call`.
    pub fn opens_instruction(&self) -> bool {
        self.kind == TokenKind::Word
            && (self.text.parse::<Opcode>().is_ok()
                || matches!(self.text, "tail" | "musttail" | "notail"))
    }

    /// The name in a label or after a sigil.
    pub fn name(&self) -> Name {
        match self.kind {
            TokenKind::Label => Name::parse(&self.text[..self.text.len() - 1]),
            _ => Name::parse(self.text.get(1..).unwrap_or_default().trim_start()),
        }
    }

    /// The module-level symbol that it would name. A `%name` is taken for a type.
    pub fn symbol(&self) -> Option<Symbol> {
        use TokenKind::*;
        if !matches!(self.kind, Local | Global | Comdat | Metadata | Hash | Summary) {
            return None;
        }
        match (self.kind, self.name()) {
            (Local, name) => Some(Symbol::Type(name)),
            (Global, name) => Some(Symbol::Global(name)),
            (Comdat, _) => Some(Symbol::comdat(self.text)),
            (Metadata, Name::Number(number)) => Some(Symbol::Metadata(number)),
            (Metadata, name) => Some(Symbol::NamedMetadata(name)),
            (Hash, Name::Number(number)) => Some(Symbol::AttributeGroup(number)),
            (Summary, Name::Number(number)) => Some(Symbol::Summary(number)),
            _ => None,
        }
    }

    /// 1 for an opening bracket of any kind, -1 for a closing one.
    pub fn nesting(&self) -> i32 {
        match self.kind {
            TokenKind::Punctuation(b'(' | b'[' | b'{' | b'<') => 1,
            TokenKind::Punctuation(b')' | b']' | b'}' | b'>') => -1,
            _ => 0,
        }
    }
}

const NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = is_name_byte(byte as u8);
        byte += 1;
    }
    table
};

#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a str,
    offset: usize,
    /// Set once a search for `*/` has failed, so that it is not repeated.
    no_comment_end: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Tokens<'a> {
        Tokens::starting_at(text, 0)
    }

    /// `offset` must be where a token or white space starts.
    pub fn starting_at(text: &'a str, offset: usize) -> Tokens<'a> {
        Tokens { text, offset, no_comment_end: false }
    }

    /// The tokens that are not comments.
    pub fn code(self) -> impl Iterator<Item = Token<'a>> + Clone {
        self.filter(|token| token.kind != TokenKind::Comment)
    }

    /// Whether the next character that is not white space is `byte`.
    pub fn is_before(&self, byte: u8) -> bool {
        self.text.as_bytes()[self.offset..].trim_ascii_start().first() == Some(&byte)
    }

    fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    fn name_end(&self, mut offset: usize) -> usize {
        while NAME_BYTES[usize::from(self.byte(offset))] {
            offset += 1;
        }
        offset
    }

    fn line_end(&self, offset: usize) -> usize {
        let rest = &self.text.as_bytes()[offset..];
        offset + memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
    }

    /// A token of `kind` that ends with the string opened at `quote`.
    ///
    /// A string may span lines, but never a line that starts a definition: it is far likelier that
    /// a quote is missing, and the rest of the file must not turn into a string.
    fn quoted(&self, kind: TokenKind, quote: usize) -> (TokenKind, usize) {
        let bytes = self.text.as_bytes();
        let mut offset = quote + 1;
        let mut spans_lines = false;
        while let Some(found) = memchr3(b'"', b'\n', b'\r', &bytes[offset..]) {
            offset += found + 1;
            if bytes[offset - 1] == b'"' {
                if spans_lines && is_name_byte(self.byte(offset)) {
                    break;
                }
                return (kind, offset);
            }
            spans_lines = true;
            if starts_definition(&bytes[offset..self.line_end(offset)]) {
                break;
            }
        }
        (TokenKind::OpenString, self.line_end(quote))
    }

    fn after_sigil(&self, kind: TokenKind, start: usize) -> (TokenKind, usize) {
        match self.byte(start + 1) {
            b'"' => self.quoted(kind, start + 1),
            _ => (kind, self.name_end(start + 1)),
        }
    }

    fn after_bang(&self, start: usize) -> (TokenKind, usize) {
        let mut end = start + 1;
        while matches!(self.byte(end), b' ' | b'\t') {
            end += 1;
        }
        match self.byte(end) {
            b'"' => return self.quoted(TokenKind::String, end),
            b'0'..=b'9' => return (TokenKind::Metadata, self.name_end(end)),
            _ => end = self.name_end(start + 1),
        }
        while self.byte(end) == b'\\' {
            end = self.name_end(end + 1);
        }
        (if end == start + 1 { TokenKind::Punctuation(b'!') } else { TokenKind::Metadata }, end)
    }

    fn word(&self, start: usize) -> (TokenKind, usize) {
        let mut end = self.name_end(start + 1);
        let is_number = matches!(self.byte(start), b'0'..=b'9' | b'-' | b'+');
        let has_exponent = matches!(self.byte(end - 1), b'e' | b'E' | b'p' | b'P');
        if is_number && has_exponent && self.byte(end) == b'+' {
            end = self.name_end(end + 1);
        }
        match (self.byte(start), self.byte(end)) {
            (_, b':') => (TokenKind::Label, end + 1),
            (b'c', b'"') if end == start + 1 => self.quoted(TokenKind::String, end),
            (b'$', _) => self.after_sigil(TokenKind::Comdat, start),
            _ => (TokenKind::Word, end),
        }
    }

    fn block_comment(&mut self, start: usize) -> (TokenKind, usize) {
        if !self.no_comment_end {
            if let Some(length) = memmem::find(&self.text.as_bytes()[start + 2..], b"*/") {
                return (TokenKind::Comment, start + length + 4);
            }
            self.no_comment_end = true;
        }
        (TokenKind::Punctuation(b'/'), start + 1)
    }
}

/// Whether a line reads like `%x = …`, `define …` or the end of a function.
fn starts_definition(line: &[u8]) -> bool {
    let code = line.trim_ascii();
    let is_assignment = matches!(code.first(), Some(b'%' | b'@' | b'!' | b'$' | b'^'))
        && memchr(b'=', code).is_some();
    let keywords: [&[u8]; 5] = [b"define ", b"declare ", b"attributes ", b"target ", b"module "];
    is_assignment || line == b"}" || keywords.iter().any(|keyword| code.starts_with(keyword))
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    #[inline]
    fn next(&mut self) -> Option<Token<'a>> {
        let bytes = self.text.as_bytes();
        let mut starts_line = self.offset == 0;
        if starts_line && self.text.starts_with('\u{feff}') {
            self.offset = '\u{feff}'.len_utf8();
        }
        let first = loop {
            match *bytes.get(self.offset)? {
                b' ' | b'\t' => {}
                b'\n' | b'\r' => starts_line = true,
                byte => break byte,
            }
            self.offset += 1;
        };
        let start = self.offset;
        let (kind, end) = match first {
            b'%' => self.after_sigil(TokenKind::Local, start),
            b'@' => self.after_sigil(TokenKind::Global, start),
            b'#' => (TokenKind::Hash, self.name_end(start + 1)),
            b'^' => (TokenKind::Summary, self.name_end(start + 1)),
            b'!' => self.after_bang(start),
            b';' => (TokenKind::Comment, self.line_end(start)),
            b'/' if self.byte(start + 1) == b'*' => self.block_comment(start),
            b'"' => match self.quoted(TokenKind::String, start) {
                (TokenKind::String, end) if self.byte(end) == b':' => (TokenKind::Label, end + 1),
                string => string,
            },
            _ if NAME_BYTES[usize::from(first)] => self.word(start),
            // The sign of `+inf` or `+1.5`. At the start of a line it is the mark of a diff.
            b'+' if !starts_line && self.byte(start + 1).is_ascii_alphanumeric() => {
                self.word(start)
            }
            _ => {
                let length = first.leading_ones().max(1) as usize;
                (TokenKind::Punctuation(first), start + length)
            }
        };
        self.offset = end;
        Some(Token { kind, text: &self.text[start..end], span: Span::new(start, end), starts_line })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str) -> Vec<&str> {
        Tokens::new(text).map(|token| token.text).collect()
    }

    #[test]
    fn sigils_quotes_and_colons_belong_to_their_token() {
        assert_eq!(
            texts(r#"a-b: %"x y" = f c"z" 1.0e+3 ! 7 !{ é ; no"#),
            ["a-b:", r#"%"x y""#, "=", "f", r#"c"z""#, "1.0e+3", "! 7", "!", "{", "é", "; no"]
        );
    }

    #[test]
    fn a_float_with_signs_is_one_word() {
        assert_eq!(texts("f +inf, -0x1.8p+1, +1.5"), ["f", "+inf", ",", "-0x1.8p+1", ",", "+1.5"]);
    }

    #[test]
    fn a_string_may_span_lines_but_not_a_definition() {
        assert_eq!(texts("\"a\n  nop\", x"), ["\"a\n  nop\"", ",", "x"]);
        assert_eq!(texts("\"a\n@g = \"\""), ["\"a", "@g", "=", "\"\""]);
    }
}
