//! What could have come next where a syntax error is.
//!
//! The parser's state lists too much, because statements share states. So whatever a message names
//! is first confirmed, by parsing the good text with a sample of it added.

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::parser::{self, FirstError};
use crate::source::Opcode;

/// After more text than this, the parser's own list has to do.
const LONGEST_PROBED: usize = 4096;

/// A symbol of the grammar, a sample of it, and its description. The first that fits stands for all
/// that could start it.
const PHRASES: [(&str, &str, &str); 5] = [
    ("global", "global", "`global`, `constant`, `alias` or `ifunc`"),
    ("metadata_string", "!\"a\"", "metadata"),
    ("primitive_type", "i32", "a type"),
    ("literal", "1.0", "a value"),
    ("opcode", "unreachable", "an instruction"),
];

/// Otherwise, every one of these that fits is named.
const TOKENS: [(&str, &str, &str); 8] = [
    ("local_name", "%a", "a `%` name"),
    ("global_name", "@a", "an `@` name"),
    ("comdat_name", "$a", "a `$` name"),
    ("integer", "1", "an integer"),
    ("string", "\"a\"", "a string"),
    ("ordering", "seq_cst", "an ordering such as `seq_cst`"),
    ("metadata_id", "!1", "a metadata node"),
    ("metadata_name", "!a", "an attachment such as `!dbg`"),
];

const MARKS: [&str; 9] = ["=", ",", "(", "[", "{", ")", "]", "}", ">"];

/// The grammar's keywords that are worth naming in a message or offering for a slip.
const KEYWORDS: &str = "define declare attributes global constant external alias type opaque comdat \
    section personality datalayout triple distinct align void ptr label metadata x to unwind within \
    from caller cleanup catch filter tail syncscope blockaddress";

/// The words that a symbol of the grammar stands for.
const WORD_CLASSES: [(&str, &str); 3] = [
    ("primitive_type", "i16 i32 i64 half bfloat float double x86_fp80 fp128 ppc_fp128 token"),
    ("literal", "true false null none undef poison zeroinitializer"),
    ("ordering", "unordered monotonic acquire release acq_rel seq_cst"),
];

pub struct Expected<'a> {
    good: &'a str,
    symbols: &'a [&'static str],
    description: std::cell::OnceCell<String>,
}

impl<'a> Expected<'a> {
    /// `good` is the statement up to the error.
    pub fn new(good: &'a str, error: &'a FirstError) -> Self {
        Expected { good, symbols: &error.expected, description: std::cell::OnceCell::new() }
    }

    pub fn has(&self, symbol: &str) -> bool {
        self.symbols.contains(&symbol)
    }

    fn fits(&self, symbol: &str, sample: &str) -> bool {
        let goes_on = || {
            let longer = format!("{} {sample}", self.good);
            parser::first_error(&longer).is_none_or(|error| error.offset >= longer.len())
        };
        self.has(symbol) && (self.good.len() > LONGEST_PROBED || goes_on())
    }

    /// The words that might stand here.
    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        let classes = WORD_CLASSES.iter().filter(|(symbol, _)| self.has(symbol));
        let opcodes = if self.has("opcode") {
            Opcode::iter().map(<&str>::from).collect()
        } else {
            Vec::new()
        };
        let keywords = KEYWORDS.split(' ').filter(|word| self.has(word));
        classes.flat_map(|(_, words)| words.split(' ')).chain(opcodes).chain(keywords)
    }

    pub fn wants_only_comma(&self) -> bool {
        self.describe() == "`,`"
    }

    /// A short phrase. Whatever is merely optional here, such as flags, is left out.
    pub fn describe(&self) -> &str {
        self.description.get_or_init(|| match self.alternatives().split_last() {
            None => "something else".to_owned(),
            Some((only, [])) => only.clone(),
            Some((last, others)) => format!("{} or {last}", others.iter().format(", ")),
        })
    }

    fn alternatives(&self) -> Vec<String> {
        if !self.good.is_empty() && parser::parse(self.good, 0, &mut Vec::new()) {
            let comma = self.fits(",", ",").then_some("`,`");
            return comma.into_iter().chain(["the end of the line"]).map(str::to_owned).collect();
        }
        if let Some((.., phrase)) =
            PHRASES.iter().find(|(symbol, sample, _)| self.fits(symbol, sample))
        {
            return vec![phrase.to_string()];
        }
        // Where any word may stand, as an attribute, so may a string. After a type, so may `(`.
        let (takes_word, follows_type) = (self.fits("word", "w"), self.fits("*", "*"));
        let is_optional =
            |symbol: &str| symbol == "string" && takes_word || symbol == "(" && follows_type;
        let tokens = TOKENS
            .iter()
            .filter(|(symbol, sample, _)| !is_optional(symbol) && self.fits(symbol, sample));
        let keywords = if takes_word { "" } else { KEYWORDS };
        let literals = keywords.split_whitespace().chain(MARKS);
        let literals =
            literals.filter(|literal| !is_optional(literal) && self.fits(literal, literal));
        tokens
            .map(|(.., phrase)| phrase.to_string())
            .chain(literals.map(|literal| format!("`{literal}`")))
            .collect()
    }
}
