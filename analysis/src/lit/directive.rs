//! The word of a directive: a prefix, a suffix, and a colon.

use std::ops::Range;

use strum::{EnumIter, IntoEnumIterator};

const LITERAL: &str = "{LITERAL}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter)]
pub enum Kind {
    Plain,
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
    Count,
}

impl Kind {
    /// That of `Count` is followed by a number.
    pub fn suffix(self) -> &'static str {
        match self {
            Kind::Plain => "",
            Kind::Next => "-NEXT",
            Kind::Same => "-SAME",
            Kind::Empty => "-EMPTY",
            Kind::Not => "-NOT",
            Kind::Dag => "-DAG",
            Kind::Label => "-LABEL",
            Kind::Count => "-COUNT-",
        }
    }

    /// Splits a word into what would be its prefix, and its kind.
    pub fn split(word: &str) -> (&str, Kind) {
        if let Some((prefix, count)) = word.rsplit_once(Kind::Count.suffix())
            && count.parse::<u32>().is_ok_and(|count| count > 0)
        {
            return (prefix, Kind::Count);
        }
        let suffixed = Kind::iter().filter(|kind| !matches!(kind, Kind::Plain | Kind::Count));
        let mut splits = suffixed.filter_map(|it| Some((word.strip_suffix(it.suffix())?, it)));
        splits.next().unwrap_or((word, Kind::Plain))
    }
}

/// A directive's word in its line.
pub struct Word<'a> {
    pub prefix: &'a str,
    pub kind: Kind,
    pub is_literal: bool,
    /// Up to its colon.
    pub range: Range<usize>,
}

/// The first directive of a line. As for `FileCheck`, it may stand anywhere.
pub fn find<'a>(line: &'a str, is_prefix: &dyn Fn(&str) -> bool) -> Option<Word<'a>> {
    line.match_indices(':').find_map(|(colon, _)| {
        let before = without_modifier(&line[..colon]);
        let start = before.trim_end_matches(is_word_character).len();
        let word = &before[start..];
        let (prefix, kind) = if is_prefix(word) { (word, Kind::Plain) } else { Kind::split(word) };
        let is_literal = before.len() < colon;
        is_prefix(prefix).then_some(Word { prefix, kind, is_literal, range: start..colon })
    })
}

/// Splits `; CHECK-NEXT: pattern` into its word and its pattern, whatever the prefix is.
pub fn split(comment: &str) -> Option<(&str, &str)> {
    let (word, pattern) = comment.trim_start_matches([';', ' ', '\t']).split_once(':')?;
    let word = without_modifier(word);
    let is_word = word.starts_with(|first: char| first.is_ascii_alphabetic())
        && word.chars().all(is_word_character);
    is_word.then_some((word, pattern))
}

pub fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

fn without_modifier(word: &str) -> &str {
    word.strip_suffix(LITERAL).unwrap_or(word)
}
