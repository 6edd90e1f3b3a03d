//! What the header of a dump says.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Start,
    Before,
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header<'a> {
    pub when: When,
    pub pass: &'a str,
    /// What the pass ran on: `f`, `(f, g)`, `[module]` or a loop. The legacy pass manager does not say.
    pub subject: Option<&'a str>,
    /// Whether the pass deleted what it ran on, so that LLVM prints nothing of its result.
    pub is_invalidated: bool,
}

impl<'a> Header<'a> {
    pub fn parse(line: &'a str) -> Option<Header<'a>> {
        let (_, rest) = line.split_once("*** IR ")?;
        let title = rest.split_once(" ***").map_or(rest, |(title, _)| title).trim_end();
        if title == "Dump At Start" {
            return Some(Header {
                when: When::Start,
                pass: "",
                subject: None,
                is_invalidated: false,
            });
        }
        let (when, title) = match title.strip_prefix("Dump Before ") {
            Some(title) => (When::Before, title),
            None => {
                (When::After, strip_any_prefix(title, &["Dump After ", "Deleted After ", "Pass "]))
            }
        };
        let valid = strip_any_suffix(title, &[" invalidated", " (invalidated)"]);
        let is_invalidated = valid != title;
        let title =
            strip_any_suffix(valid, &[" omitted because no change", " ignored", " filtered out"]);
        let (pass, subject) = match title.split_once(" on ") {
            Some((pass, subject)) => (pass, Some(subject)),
            None => (title, None),
        };
        Some(Header { when, pass: without_number(pass), subject, is_invalidated })
    }

    /// The name of the function that the pass ran on or in, if the subject can be one.
    pub fn function(&self) -> Option<&'a str> {
        let subject = self.subject?;
        match subject.split_once(" in function ") {
            Some((_, function)) => Some(function),
            None => Some(subject.trim_start_matches('(').trim_end_matches(')')),
        }
    }

    /// Whether the pass only runs other passes.
    pub fn is_of_manager(&self) -> bool {
        self.pass.contains("PassManager") || self.pass.contains("PassAdaptor")
    }
}

fn strip_any_prefix<'a>(text: &'a str, prefixes: &[&str]) -> &'a str {
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text)
}

fn strip_any_suffix<'a>(text: &'a str, suffixes: &[&str]) -> &'a str {
    suffixes.iter().find_map(|suffix| text.strip_suffix(suffix)).unwrap_or(text)
}

/// `-print-after-pass-number` writes `3-SROAPass`.
fn without_number(pass: &str) -> &str {
    match pass.split_once('-') {
        Some((number, name)) if number.parse::<u32>().is_ok() => name,
        _ => pass,
    }
}
