//! Names, and the one canonical form of quoted text.
//!
//! LLVM's strings are bytes. Their canonical form is a `str` in which printable characters stand
//! for themselves and every other byte, `"` and `\` included, is `\XX`. Two spellings mean the
//! same bytes exactly when their canonical forms are equal.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::{self, Write};
use std::num::NonZeroU32;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::intern::{Interner, keep_text};

/// An interned string. It is never zero, so that an `Option` of it takes no more room.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Atom(NonZeroU32);

static ATOMS: LazyLock<Interner<str>> = LazyLock::new(Interner::new);

/// A thread forgets the names that it has seen once there are this many.
const MOST_SEEN: usize = 3000;

thread_local! {
    /// Keeps the threads that lower items from contending for the same few hot names.
    static SEEN: RefCell<FxHashMap<&'static str, Atom>> = RefCell::default();
}

impl Atom {
    pub fn new(text: &str) -> Atom {
        SEEN.with_borrow_mut(|seen| {
            if let Some(&atom) = seen.get(text) {
                return atom;
            }
            let index = ATOMS.intern(text, || keep_text(text));
            let atom = Atom(NonZeroU32::MIN.saturating_add(index));
            if seen.len() == MOST_SEEN {
                seen.clear();
            }
            seen.insert(atom.as_str(), atom);
            atom
        })
    }

    pub fn as_str(self) -> &'static str {
        ATOMS.get(self.0.get() - 1)
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// A name without its sigil. `%42` and `%"42"` are different names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    Number(u32),
    Text(Atom),
}

impl Name {
    pub fn new(text: &str) -> Name {
        Name::Text(Atom::new(text))
    }

    /// Reads a name as it is spelt after its sigil, or before a label's colon.
    /// A number too large for LLVM becomes `u32::MAX`, which lowering reports.
    pub fn parse(spelling: &str) -> Name {
        if spelling.starts_with('"') {
            Name::new(&canonical(unquote(spelling)))
        } else if !spelling.is_empty() && spelling.bytes().all(|byte| byte.is_ascii_digit()) {
            Name::Number(spelling.parse().unwrap_or(u32::MAX))
        } else {
            Name::new(&canonical(spelling))
        }
    }

    /// The canonical text, or `""` for a number.
    pub fn as_str(self) -> &'static str {
        match self {
            Name::Number(_) => "",
            Name::Text(atom) => atom.as_str(),
        }
    }

    /// The name with no quotes and no escapes, unless another name would then read the same:
    /// `%"1"` keeps its quotes.
    pub fn plain(self) -> String {
        let is_ambiguous =
            |text: &str| text.starts_with('"') || text.bytes().all(|byte| byte.is_ascii_digit());
        match String::from_utf8(unescape(self.as_str())) {
            Ok(text) if !is_ambiguous(&text) => text,
            _ => self.to_string(),
        }
    }
}

/// The spelling that follows a sigil, quoted where LLVM needs it.
impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Number(number) => write!(f, "{number}"),
            Name::Text(atom) => {
                let text = atom.as_str();
                let starts_well = text.bytes().next().is_some_and(|byte| !byte.is_ascii_digit());
                if starts_well && text.bytes().all(is_name_byte) {
                    f.write_str(text)
                } else {
                    write!(f, "\"{text}\"")
                }
            }
        }
    }
}

/// Something that an item defines for the whole module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Global(Name),
    Type(Name),
    Comdat(Name),
    AttributeGroup(u32),
    Metadata(u32),
    NamedMetadata(Name),
    Summary(u32),
}

impl Symbol {
    pub fn as_global(self) -> Option<Name> {
        match self {
            Symbol::Global(name) => Some(name),
            _ => None,
        }
    }

    /// The comdat that a `$name` token names. Comdats have no numbers, so `$1` is `$"1"`.
    pub fn comdat(token: &str) -> Symbol {
        Symbol::Comdat(Name::new(&canonical(unquote(&token[1..]))))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Symbol::Global(name) => write!(f, "@{name}"),
            Symbol::Type(name) => write!(f, "%{name}"),
            Symbol::Comdat(name) => write!(f, "${name}"),
            Symbol::AttributeGroup(number) => write!(f, "#{number}"),
            Symbol::Metadata(number) => write!(f, "!{number}"),
            Symbol::NamedMetadata(name) => write!(f, "!{}", name.as_str()),
            Symbol::Summary(number) => write!(f, "^{number}"),
        }
    }
}

/// Whether the byte may stand in a name that has no quotes.
pub const fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_')
}

/// What stands between the quotes of a token such as `"a"`, `c"a"` or `!"a"`.
pub fn unquote(token: &str) -> &str {
    let inside = token.split_once('"').map_or(token, |(_, rest)| rest);
    inside.strip_suffix('"').unwrap_or(inside)
}

/// The bytes that the inside of a string means.
pub fn unescape(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, tail) = match rest {
            [] => return bytes,
            [b'\\', b'\\', tail @ ..] => (b'\\', tail),
            [b'\\', high, low, tail @ ..]
                if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() =>
            {
                (digit(*high) * 16 + digit(*low), tail)
            }
            [byte, tail @ ..] => (*byte, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
}

/// The canonical form of some bytes.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    let push_escaped = |text: &mut String, bytes: &[u8]| {
        for byte in bytes {
            _ = write!(text, "\\{byte:02X}");
        }
    };
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() || matches!(character, '"' | '\\') {
                push_escaped(&mut text, character.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                text.push(character);
            }
        }
        push_escaped(&mut text, chunk.invalid());
    }
    text
}

/// The canonical form of the inside of a string.
pub fn canonical(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'\\') {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(escape(&unescape(text)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_the_same_bytes_are_one_name() {
        assert_eq!(Name::parse("x"), Name::parse(r#""\78""#));
        assert_eq!(Name::parse(r#""é""#), Name::parse(r#""\C3\A9""#));
        assert_ne!(Name::parse("42"), Name::parse(r#""42""#));
        assert_ne!(Name::parse(r#""\FE""#), Name::parse(r#""\FF""#));
    }

    #[test]
    fn a_name_is_quoted_only_where_it_must_be() {
        for spelling in ["a.b-c", "7", r#""7""#, r#""a b""#, r#""\01_f\22""#] {
            assert_eq!(Name::parse(spelling).to_string(), spelling);
        }
    }
}
