//! The parts of a directive's pattern: `{{expressions}}` and `[[captures]]`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::posix;
use super::script::regex;

/// One occurrence of a capture's name.
#[derive(Clone, Debug)]
pub struct Capture {
    pub name: String,
    pub range: Range<usize>,
    pub is_definition: bool,
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// The two brackets or braces at an offset are never closed.
    Unclosed(usize),
    /// What is in the brackets or braces is no regular expression.
    Expression(Range<usize>, &'static str),
    /// What is in the brackets does not start with a name.
    Name(Range<usize>),
}

#[derive(Clone, Debug, Default)]
pub struct Pattern {
    pub captures: Vec<Capture>,
    pub expressions: Vec<Range<usize>>,
    /// The first one, after which the pattern is not read.
    pub fault: Option<Fault>,
}

pub fn is_capture_name(word: &str) -> bool {
    let word = word.strip_prefix('$').unwrap_or(word);
    word.starts_with(|first: char| !first.is_ascii_digit())
        && word.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

impl Pattern {
    /// `range` is the pattern's part of the file's `text`.
    pub fn parse(text: &str, range: Range<usize>) -> Pattern {
        let mut pattern = Pattern::default();
        pattern.fault = pattern.read(&text[..range.end], range.start).err();
        pattern
    }

    fn read(&mut self, text: &str, mut at: usize) -> Result<(), Fault> {
        while let Some(distance) = text[at..].find(['{', '[']) {
            at += distance;
            let (rest, inside) = (&text[at..], at + 2);
            if rest.starts_with("{{") {
                let end = inside + text[inside..].find("}}").ok_or(Fault::Unclosed(at))?;
                self.expression(text, inside..end)?;
                at = end + 2;
            } else if rest.starts_with("[[") && !rest.starts_with("[[[") {
                let end = inside + end_of_capture(&text[inside..]).ok_or(Fault::Unclosed(at))?;
                self.capture(text, inside..end)?;
                at = end + 2;
            } else {
                at += 1;
            }
        }
        Ok(())
    }

    fn expression(&mut self, text: &str, range: Range<usize>) -> Result<(), Fault> {
        posix::check(&text[range.clone()]).map_err(|why| Fault::Expression(range.clone(), why))?;
        self.expressions.push(range);
        Ok(())
    }

    fn capture(&mut self, text: &str, range: Range<usize>) -> Result<(), Fault> {
        let inside = &text[range.clone()];
        if inside.starts_with('#') {
            self.numeric(text, range.start + 1..range.end);
            return Ok(());
        }
        if inside.starts_with("@LINE") {
            return Ok(());
        }
        let (name, expression) = inside.split_once(':').unwrap_or((inside, ""));
        if !is_capture_name(name) {
            return Err(Fault::Name(range));
        }
        let end = range.start + name.len();
        let is_definition = end < range.end;
        self.captures.push(Capture { name: name.into(), range: range.start..end, is_definition });
        if expression.is_empty() { Ok(()) } else { self.expression(text, end + 1..range.end) }
    }

    /// Reads `%x,NAME:min(A,B)+1`, in which each part is optional. The uses come first, since they
    /// do not see the definition.
    fn numeric(&mut self, text: &str, range: Range<usize>) {
        static WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"%[^,]*,|[$@]?\w+(\s*[:(])?"));
        let mut definition = None;
        for found in WORD.find_iter(&text[range.clone()]) {
            let name = found.as_str().trim_end_matches(':').trim_end();
            if !is_capture_name(name) {
                continue;
            }
            let start = range.start + found.start();
            let is_definition = found.as_str().ends_with(':');
            let capture =
                Capture { name: name.into(), range: start..start + name.len(), is_definition };
            if is_definition {
                definition = Some(capture);
            } else {
                self.captures.push(capture);
            }
        }
        self.captures.extend(definition);
    }
}

/// Where the `]]` is that closes a capture. Its expression may hold brackets.
fn end_of_capture(text: &str) -> Option<usize> {
    let (bytes, mut depth, mut at) = (text.as_bytes(), 0u32, 0);
    loop {
        match bytes.get(at..)? {
            [] => return None,
            [b']', b']', ..] if depth == 0 => return Some(at),
            [b'\\', ..] => at += 1,
            [b'[', ..] => depth += 1,
            [b']', ..] => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
}
