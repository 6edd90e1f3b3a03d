//! The lines that cut a pass log or a `split-file` test into sections.

/// The kinds of section that only some files have.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sections {
    /// Whether `;--- name` lines separate the parts of a `split-file` test.
    pub parts: bool,
    /// Whether it is a log, where a compiler's messages stand between the dumps.
    pub messages: bool,
}

#[derive(Clone, Copy)]
pub enum Header {
    Dump,
    Part,
    /// Of a dump or part that is not LLVM IR.
    Foreign,
}

/// The header that the first line of `text` is.
pub fn header(text: &str, sections: Sections) -> Option<Header> {
    let uncommented = text.strip_prefix("; ").unwrap_or(text);
    if uncommented.starts_with("*** IR ") {
        // `-print-changed` gives machine code the same header as IR.
        let is_machine_code =
            text.lines().nth(1).is_some_and(|line| line.starts_with("# Machine code for "));
        return Some(if is_machine_code { Header::Foreign } else { Header::Dump });
    }
    if text.starts_with("# *** IR ") {
        return Some(Header::Foreign);
    }
    if !sections.parts {
        return None;
    }
    let marker = [";--- ", "#--- ", "//--- "].iter().find_map(|marker| text.strip_prefix(marker));
    let name = marker?.lines().next()?.trim();
    let is_ir = name.rsplit_once('.').is_none_or(|(_, extension)| extension == "ll");
    Some(if is_ir && name != "gen" { Header::Part } else { Header::Foreign })
}

/// Whether a line is a header with no dump under it. `-print-changed` writes mostly these.
pub fn is_notice(line: &str) -> bool {
    const ENDINGS: [&str; 5] = [
        " omitted because no change",
        " ignored",
        " filtered out",
        " invalidated",
        " (invalidated)",
    ];
    let title = line.strip_prefix("; ").unwrap_or(line).strip_prefix("*** IR ");
    let title = title.and_then(|title| title.trim_end().strip_suffix(" ***"));
    title.is_some_and(|title| ENDINGS.iter().any(|ending| title.ends_with(ending)))
}

/// Whether a line names the part that a pass ran on, above a dump of more than that part.
pub fn continues_header(line: &str) -> bool {
    line.starts_with(" (loop: ") || line.starts_with(" (function: ")
}

/// Whether the first line of `text` is like `a.c:1:2: warning: …` or `1 warning generated.`.
pub fn is_compiler_message(text: &str) -> bool {
    const SEVERITIES: [&str; 5] = ["warning", "remark", "note", "error", "fatal error"];
    if text.starts_with([';', '!', '@', '%']) || text.starts_with("define ") {
        return false;
    }
    let bytes = text.as_bytes();
    let line = text[..memchr::memchr3(b'\n', b';', b'"', bytes).unwrap_or(bytes.len())].trim_end();
    let mut before_colons = line.rsplit(": ").skip(1);
    before_colons.any(|field| SEVERITIES.contains(&field))
        || line.starts_with("In file included from ")
        || line.ends_with(" generated.")
}
