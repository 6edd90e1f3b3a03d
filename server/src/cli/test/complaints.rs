//! Reads `FileCheck`'s messages: which directive failed, and the output that came nearest to it.

/// A message such as `a.ll:3:10: error: CHECK: expected string not found in input`.
struct Message<'a> {
    path: &'a str,
    line: usize,
    column: usize,
    is_error: bool,
    text: &'a str,
    /// The line that it quotes.
    excerpt: &'a str,
}

pub struct Complaint<'a> {
    /// The file with the directive.
    pub path: &'a str,
    pub line: usize,
    pub column: usize,
    pub message: &'a str,
    pub actual: Option<&'a str>,
}

impl<'a> Message<'a> {
    fn parse(line: &'a str, excerpt: &'a str) -> Option<Message<'a>> {
        let error = line.split_once(": error: ");
        let (place, text) = error.or_else(|| line.split_once(": note: "))?;
        let mut parts = place.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Message {
            path: parts.next()?,
            line,
            column,
            is_error: error.is_some(),
            text,
            excerpt,
        })
    }
}

pub fn complaints(output: &str) -> Vec<Complaint<'_>> {
    let (messages, dump) = output.split_once("\nInput was:\n").unwrap_or((output, ""));
    let excerpts = messages.lines().skip(1).chain([""]);
    let messages: Vec<Message<'_>> = messages
        .lines()
        .zip(excerpts)
        .filter_map(|(line, excerpt)| Message::parse(line, excerpt))
        .collect();
    let groups = messages.chunk_by(|_, next| !next.is_error).filter(|group| group[0].is_error);
    let complaints = groups.map(|group| {
        let Message { path, line, column, text, .. } = group[0];
        Complaint { path, line, column, message: text, actual: nearest(group, dump).map(str::trim) }
    });
    complaints.collect()
}

fn nearest<'a>(group: &[Message<'a>], dump: &'a str) -> Option<&'a str> {
    let note = |words: &str| group[1..].iter().find(|note| note.text.contains(words));
    let scanned = note("scanning from here");
    // The scan starts where the last match ended, which is on the line before.
    let following =
        scanned.filter(|it| it.column > 1).and_then(|it| dumped_line(dump, it.line + 1));
    let quoted = |words: &str| note(words).map(|note| note.excerpt);
    if group[0].text.contains("-SAME:") {
        return quoted("previous match ended here").or(quoted("scanning from here"));
    }
    if group[0].text.contains("-NEXT:") || group[0].text.contains("-EMPTY:") {
        let line = quoted("non-matching line after previous match").or(following);
        return line.or(quoted("possible intended match")).or(quoted("here"));
    }
    quoted("found here").or(quoted("possible intended match")).or(following).or(quoted("here"))
}

fn dumped_line(dump: &str, number: usize) -> Option<&str> {
    let label = format!("{number}:");
    dump.lines().find_map(|line| line.trim_start().strip_prefix(&label))
}
