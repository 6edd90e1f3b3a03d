//! `<string.h>` and `<ctype.h>`, in the C locale.

use super::shim::{Call, Shim};
use super::sort::Reply;
use super::state::Static;
use crate::execute::object::{Allocator, Pointer};
use crate::execute::stop::Result;

type Class = (&'static str, fn(&u8) -> bool);

/// The classes of characters, in the order of their bits in glibc's table.
const CLASSES: [Class; 12] = [
    ("isupper", u8::is_ascii_uppercase),
    ("islower", u8::is_ascii_lowercase),
    ("isalpha", u8::is_ascii_alphabetic),
    ("isdigit", u8::is_ascii_digit),
    ("isxdigit", u8::is_ascii_hexdigit),
    ("isspace", is_space),
    ("isprint", |byte| matches!(byte, b' '..=b'~')),
    ("isgraph", u8::is_ascii_graphic),
    ("isblank", |byte| matches!(byte, b' ' | b'\t')),
    ("iscntrl", u8::is_ascii_control),
    ("ispunct", u8::is_ascii_punctuation),
    ("isalnum", u8::is_ascii_alphanumeric),
];

pub(super) fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub(super) fn find(name: &str) -> Option<Shim> {
    Some(match name {
        "memcpy" | "memmove" | "memset" => |call| {
            let (to, size) = (call.pointer(0)?, call.unsigned(2)?);
            match call.name {
                "memcpy" => call.world.memory.copy_apart(to, call.pointer(1)?, size)?,
                "memmove" => call.world.memory.copy(to, call.pointer(1)?, size)?,
                _ => call.world.memory.fill(to, size, call.unsigned(1)? as u8)?,
            }
            call.world.work(size);
            call.give_pointer(to)
        },
        "memcmp" | "bcmp" => |call| compare(call, call.unsigned(2)?, false),
        "strcmp" | "strcoll" => |call| compare(call, u64::MAX, true),
        "strncmp" => |call| compare(call, call.unsigned(2)?, true),
        "memchr" => |call| {
            let (start, wanted) = (call.pointer(0)?, call.unsigned(1)? as u8);
            for offset in 0..call.unsigned(2)? {
                if call.byte(start.plus(offset))? == wanted {
                    return call.give_offset(Some(offset as usize));
                }
            }
            call.give_offset(None)
        },
        "strlen" | "strnlen" => |call| {
            let length = bounded(call, 0)?.len();
            call.give(length as i64)
        },
        "strcpy" | "stpcpy" | "strcat" | "strncat" => |call| {
            let start = if call.name.ends_with("cat") { call.string(0)?.len() } else { 0 };
            let source = bounded(call, 1)?;
            call.put_string(call.pointer(0)?.plus(start as u64), &source)?;
            call.give_offset(Some(if call.name == "stpcpy" { source.len() } else { 0 }))
        },
        "strncpy" => |call| {
            let (source, to, size) = (bounded(call, 1)?, call.pointer(0)?, call.unsigned(2)?);
            call.world.memory.fill(to, size, 0)?;
            call.world.memory.write_raw(to, &source)?;
            call.world.work(size);
            call.give_pointer(to)
        },
        "strdup" | "strndup" => |call| {
            let source = bounded(call, 0)?;
            let copy = call.allocate(Allocator::Malloc, source.len() as u64 + 1, 1)?;
            call.put_string(copy, &source)?;
            call.give_pointer(copy)
        },
        "strchr" | "strrchr" => |call| {
            let (text, wanted) = ([call.string(0)?, vec![0]].concat(), call.unsigned(1)? as u8);
            let search = if call.name == "strchr" { memchr::memchr } else { memchr::memrchr };
            call.give_offset(search(wanted, &text))
        },
        "strstr" => |call| {
            let (text, wanted) = (call.string(0)?, call.string(1)?);
            call.give_offset(memchr::memmem::find(&text, &wanted))
        },
        "strspn" | "strcspn" | "strpbrk" => |call| {
            let (text, set) = (call.string(0)?, call.string(1)?);
            let end = text.iter().position(|byte| set.contains(byte) != (call.name == "strspn"));
            if call.name == "strpbrk" {
                call.give_offset(end)
            } else {
                call.give(end.unwrap_or(text.len()) as i64)
            }
        },
        "strtok" => next_token,
        "toupper" | "tolower" => |call| {
            let change = if call.name == "toupper" {
                u8::to_ascii_uppercase
            } else {
                u8::to_ascii_lowercase
            };
            let character = call.signed(0)?;
            call.give(u8::try_from(character).map_or(character, |byte| change(&byte).into()))
        },
        "__ctype_b_loc" => class_table,
        _ if CLASSES.iter().any(|class| class.0 == name) => |call| {
            let byte = u8::try_from(call.signed(0)?);
            let is_in = CLASSES
                .iter()
                .any(|(name, has)| *name == call.name && byte.as_ref().is_ok_and(has));
            call.give(is_in.into())
        },
        _ => return None,
    })
}

/// A string argument. For a function such as `strncat`, the next argument limits its length.
fn bounded(call: &mut Call<'_, '_>, index: usize) -> Result<Vec<u8>> {
    let most = if call.name.starts_with("strn") { call.unsigned(index + 1)? } else { u64::MAX };
    call.string_at(call.pointer(index)?, most)
}

fn compare(call: &mut Call<'_, '_>, most: u64, stops_at_zero: bool) -> Result<Reply> {
    let (left, right) = (call.pointer(0)?, call.pointer(1)?);
    for offset in 0..most {
        let (a, b) = (call.byte(left.plus(offset))?, call.byte(right.plus(offset))?);
        if a != b || a == 0 && stops_at_zero {
            return call.give(i64::from(a) - i64::from(b));
        }
    }
    call.give(0)
}

fn next_token(call: &mut Call<'_, '_>) -> Result<Reply> {
    let (given, separators) = (call.pointer(0)?, call.string(1)?);
    let mut at = if given.is_null() { call.library.token.unwrap_or(given) } else { given };
    while separators.contains(&call.byte(at)?) {
        at = at.plus(1);
    }
    let start = if call.byte(at)? == 0 { Pointer::NULL } else { at };
    while let byte @ 1.. = call.byte(at)? {
        let place = at;
        at = at.plus(1);
        if separators.contains(&byte) {
            call.put_string(place, b"")?;
            break;
        }
    }
    call.library.token = Some(at);
    call.give_pointer(start)
}

/// glibc's macros index a table from -128 to 255, whose entries are big-endian on every target.
/// The pointer to it is kept in the 16 bytes before it.
fn class_table(call: &mut Call<'_, '_>) -> Result<Reply> {
    if let Some(&known) = call.library.statics.get(&Static::CharacterClasses) {
        return call.give_pointer(known);
    }
    let classes = |byte: u8| {
        (0..).zip(CLASSES).map(|(bit, (_, has))| u16::from(has(&byte)) << bit).sum::<u16>()
    };
    let mut bytes = vec![0; 16 + 2 * 128];
    bytes.extend((0..=255).flat_map(|byte| classes(byte).to_be_bytes()));
    let object = call.library.object(call.world, Static::CharacterClasses, &bytes)?;
    call.put_pointer(object, object.plus(16 + 2 * 128))?;
    call.give_pointer(object)
}
