//! Cuts a shell command into pipelines and words, to see which programs it names. A real shell runs it.

use std::iter::Peekable;
use std::ops::Range;
use std::str::CharIndices;

/// One program with its arguments.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// Without quotes and redirections.
    pub words: Vec<String>,
    /// Its part of the line, from one operator to the next.
    pub range: Range<usize>,
}

impl Command {
    /// The program and its arguments, past `not`, `env` and assignments.
    pub fn call(&self) -> &[String] {
        let is_wrapper = |word: &&String| {
            matches!(word.as_str(), "not" | "--crash" | "env") || word.contains('=')
        };
        &self.words[self.words.iter().take_while(is_wrapper).count()..]
    }

    /// Whether it starts an LLVM tool, by its name, a path, or a name such as `opt-22`.
    pub fn starts(&self, tool: &str) -> bool {
        let name = self.call().first().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        name.trim_end_matches(|it: char| it.is_ascii_digit()).trim_end_matches('-') == tool
    }

    pub fn is_negated(&self) -> bool {
        self.words.first().is_some_and(|first| first == "not")
    }
}

type Characters<'a> = Peekable<CharIndices<'a>>;

pub fn pipelines(line: &str) -> Vec<Vec<Command>> {
    let (mut pipelines, mut pipeline, mut command) = (Vec::new(), Vec::new(), Command::default());
    let mut characters = line.char_indices().peekable();
    let mut is_redirection = false;
    while let Some(&(at, next)) = characters.peek() {
        let rest = &line[at..];
        if next == '#' {
            break;
        } else if next.is_whitespace() {
            characters.next();
        } else if starts_redirection(rest) {
            while characters.next_if(|(_, it)| it.is_ascii_digit()).is_some() {}
            while characters.next_if(|(_, it)| matches!(it, '<' | '>' | '&')).is_some() {}
            is_redirection = true;
        } else if is_operator(next) {
            let length =
                if ["||", "&&", "|&"].iter().any(|it| rest.starts_with(it)) { 2 } else { 1 };
            characters.nth(length - 1);
            command.range.end = at;
            let following = Command { words: Vec::new(), range: at + length..line.len() };
            pipeline.push(std::mem::replace(&mut command, following));
            if next != '|' || rest.starts_with("||") {
                pipelines.push(std::mem::take(&mut pipeline));
            }
        } else {
            let word = word(&mut characters);
            if !std::mem::take(&mut is_redirection) {
                command.words.push(word);
            }
        }
    }
    command.range.end = characters.peek().map_or(line.len(), |&(at, _)| at);
    pipeline.push(command);
    pipelines.push(pipeline);
    pipelines
}

fn is_operator(character: char) -> bool {
    matches!(character, '|' | '&' | ';' | '(' | ')')
}

fn starts_redirection(text: &str) -> bool {
    let after_number = text.trim_start_matches(|it: char| it.is_ascii_digit());
    after_number.starts_with(['<', '>']) || text.starts_with("&>")
}

fn word(characters: &mut Characters<'_>) -> String {
    let ends_word = |it: char| it.is_whitespace() || is_operator(it) || matches!(it, '<' | '>');
    let (mut word, mut quote) = (String::new(), None);
    while let Some((_, next)) = characters.next_if(|&(_, it)| quote.is_some() || !ends_word(it)) {
        match (quote, next) {
            (None, '\'' | '"') => quote = Some(next),
            (Some(open), _) if open == next => quote = None,
            (None | Some('"'), '\\') => word.extend(characters.next().map(|(_, it)| it)),
            _ => word.push(next),
        }
    }
    word
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_hide_operators_and_redirections_are_no_words() {
        let line = "cd d&& not opt -p='a(b)|c' <x 2>&1| FileCheck \"a b\" >y";
        let found = pipelines(line);
        let words = |command: &Command| command.call().join(",");
        let found: Vec<Vec<_>> = found.iter().map(|it| it.iter().map(words).collect()).collect();
        assert_eq!(found, [vec!["cd,d"], vec!["opt,-p=a(b)|c", "FileCheck,a b"]]);
    }
}
