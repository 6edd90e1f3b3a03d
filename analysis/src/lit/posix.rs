//! Whether `FileCheck` takes a POSIX extended regular expression.

const CLASSES: [&str; 12] = [
    "alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space",
    "upper", "xdigit",
];
const MOST_REPETITIONS: u32 = 255;

/// What stands before a place in the expression.
#[derive(Clone, Copy, PartialEq)]
enum Before {
    /// The start of the expression, or a `|`.
    Nothing,
    Parenthesis,
    /// A `^` or a repetition, which cannot be repeated.
    Fixed,
    Atom,
}

/// What is wrong with the expression, if anything is.
pub fn check(expression: &str) -> Result<(), &'static str> {
    const EMPTY: &str = "it, or one side of a `|`, is empty";
    let (mut rest, mut before, mut depth) = (expression.as_bytes(), Before::Nothing, 0u32);
    while let [first, after @ ..] = rest {
        rest = after;
        let is_count = *first == b'{' && rest.first().is_some_and(u8::is_ascii_digit);
        before = match first {
            b'|' if matches!(before, Before::Nothing | Before::Parenthesis) => return Err(EMPTY),
            b'|' => Before::Nothing,
            b'(' => {
                depth += 1;
                Before::Parenthesis
            }
            b')' => {
                depth = depth.checked_sub(1).ok_or("a `)` has no `(`")?;
                if before == Before::Nothing {
                    return Err(EMPTY);
                }
                Before::Atom
            }
            _ if is_count || matches!(first, b'*' | b'+' | b'?') => {
                if before != Before::Atom {
                    return Err("a `*`, `+`, `?` or count has nothing to repeat");
                }
                if is_count {
                    rest = after_count(rest)?;
                }
                Before::Fixed
            }
            b'^' => Before::Fixed,
            b'[' => {
                rest = after_set(rest)?;
                Before::Atom
            }
            b'\\' => {
                rest = rest.get(1..).ok_or("it ends in a backslash")?;
                Before::Atom
            }
            _ => Before::Atom,
        };
    }
    if depth > 0 {
        return Err("a `(` is not closed");
    }
    if before == Before::Nothing { Err(EMPTY) } else { Ok(()) }
}

/// Skips the `2,3}` of a count.
fn after_count(text: &[u8]) -> Result<&[u8], &'static str> {
    const MALFORMED: &str = "a count is not `{n}`, `{n,}` or `{n,m}` with n ≤ m ≤ 255";
    let end = text.iter().position(|&byte| byte == b'}');
    let end = end.ok_or("a count has no `}`; before `}}`, put it in parentheses")?;
    let count = std::str::from_utf8(&text[..end]).map_err(|_| MALFORMED)?;
    let (least, most) = match count.split_once(',') {
        Some((least, "")) => (least, least),
        Some(bounds) => bounds,
        None => (count, count),
    };
    match (least.parse::<u32>(), most.parse::<u32>()) {
        (Ok(least), Ok(most)) if least <= most && most <= MOST_REPETITIONS => Ok(&text[end + 1..]),
        _ => Err(MALFORMED),
    }
}

/// Skips the `a-z]` of a set.
fn after_set(text: &[u8]) -> Result<&[u8], &'static str> {
    const UNCLOSED: &str = "a `[` is not closed";
    const RANGE: &str = "a range in `[…]` runs backwards, or a `-` is neither first nor last";
    // The start and the end of a word.
    if let Some(rest) = text.strip_prefix(b"[:<:]]").or(text.strip_prefix(b"[:>:]]")) {
        return Ok(rest);
    }
    let mut rest = text.strip_prefix(b"^").unwrap_or(text);
    if let [b']' | b'-', after @ ..] = rest {
        rest = after;
    }
    loop {
        rest = match rest {
            [] => return Err(UNCLOSED),
            [b']', after @ ..] | [b'-', b']', after @ ..] => return Ok(after),
            [b'-', ..] => return Err(RANGE),
            [b'[', kind @ (b':' | b'.' | b'='), after @ ..] => {
                let end = after.windows(2).position(|it| it == [*kind, b']']).ok_or(UNCLOSED)?;
                if *kind == b':' && !CLASSES.iter().any(|it| it.as_bytes() == &after[..end]) {
                    return Err("there is no character class of that name");
                }
                &after[end + 2..]
            }
            [low, b'-', high, after @ ..] if *high != b']' => {
                if low > high {
                    return Err(RANGE);
                }
                after
            }
            [_, after @ ..] => after,
        };
    }
}
