//! What each word of the language means, for hover and completion.
//!
//! The tables beside this file have a `[topic]` line before each group of rows. A row is its words,
//! an anchor in the language reference or `-`, and the text.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use strum::EnumString;

use super::{Markup, Text};

const REFERENCE: &str = "https://llvm.org/docs/LangRef.html";

const TABLES: [&str; 4] = [
    include_str!("instructions.txt"),
    include_str!("attributes.txt"),
    include_str!("keywords.txt"),
    include_str!("intrinsics.txt"),
];

/// One word may mean several things: `ult` after `icmp` or `fcmp`, `weak` as a flag or a linkage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Topic {
    Instruction,
    Flag,
    ICmp,
    FCmp,
    AtomicRmw,
    Attribute,
    Keyword,
    Type,
    Attachment,
    Intrinsic,
}

#[derive(Clone, Copy)]
pub(super) struct Doc {
    pub text: &'static str,
    pub anchor: Option<&'static str>,
}

static DOCS: LazyLock<FxHashMap<Topic, Vec<(&str, Doc)>>> = LazyLock::new(|| {
    let mut docs: FxHashMap<Topic, Vec<_>> = FxHashMap::default();
    let mut topic = Topic::Keyword;
    for line in TABLES.iter().flat_map(|table| table.lines()) {
        if let [words, anchor, text] = line.splitn(3, " | ").collect::<Vec<_>>()[..] {
            let doc = Doc { text, anchor: (anchor != "-").then_some(anchor) };
            docs.entry(topic).or_default().extend(words.split(' ').map(|word| (word, doc)));
        } else if !line.is_empty() {
            topic = line.trim_matches(['[', ']']).parse().expect("a line is a row or a topic");
        }
    }
    docs
});

impl Topic {
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        DOCS[&self].iter().map(|(word, _)| *word)
    }

    pub fn find(self, word: &str) -> Option<Doc> {
        DOCS[&self].iter().find(|(known, _)| *known == word).map(|(_, doc)| *doc)
    }
}

impl Doc {
    pub fn markup(self) -> Markup {
        let mut markup = Markup::default();
        markup.paragraph(self.text);
        if let Some(anchor) = self.anchor {
            markup
                .paragraph(Text::new().link("Language reference", format!("{REFERENCE}#{anchor}")));
        }
        markup
    }
}

/// The width of `i32` and the like.
pub(super) fn integer_width(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok().filter(|bits| (1..=1 << 23).contains(bits))
}

/// The width of `b64` and the like.
pub(super) fn byte_width(word: &str) -> Option<u32> {
    word.strip_prefix('b')?.parse().ok().filter(|bits| (1..=1 << 23).contains(bits))
}

pub(super) fn is_primitive_type(word: &str) -> bool {
    integer_width(word).or(byte_width(word)).is_some() || Topic::Type.find(word).is_some()
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;
    use crate::ide::signature::full_name;
    use crate::ir::*;

    fn assert_covered<T: ToString>(topic: Topic, words: impl IntoIterator<Item = T>) {
        let words = words.into_iter().map(|word| word.to_string());
        let missing: Vec<_> =
            words.filter(|word| !word.starts_with('<') && topic.find(word).is_none()).collect();
        assert!(missing.is_empty(), "{topic:?} lacks {missing:?}");
    }

    #[test]
    fn every_word_of_the_tables_is_explained() {
        assert_covered(Topic::Instruction, Opcode::iter());
        assert_covered(Topic::Flag, Flags::WORDS.map(|(word, _)| word));
        assert_covered(Topic::Flag, Ordering::iter());
        assert_covered(Topic::ICmp, IntPredicate::iter());
        assert_covered(Topic::FCmp, FloatPredicate::iter());
        assert_covered(Topic::AtomicRmw, RmwOperation::iter());
        assert_covered(Topic::Attribute, Attr::iter());
        assert_covered(Topic::Keyword, Linkage::iter());
        assert_covered(Topic::Keyword, Qualifier::iter());
        assert_covered(Topic::Keyword, RecordKind::iter());
        assert_covered(Topic::Type, FloatKind::iter().map(<&str>::from));
    }

    #[test]
    fn every_explained_intrinsic_exists() {
        for name in Topic::Intrinsic.words() {
            assert_eq!(Intrinsic::find(name).map(full_name).as_deref(), Some(name));
        }
    }

    #[test]
    fn every_link_has_its_anchor_in_the_reference() {
        let Some(reference) = testkit::language_reference() else { return };
        for anchor in DOCS.values().flatten().filter_map(|(_, doc)| doc.anchor) {
            assert!(reference.contains(&format!("id=\"{anchor}\"")), "{anchor}");
        }
    }
}
