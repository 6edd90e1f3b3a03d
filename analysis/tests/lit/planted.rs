//! Slips of each kind, planted at random directives of the corpus's tests.

use analysis::{Code, Snapshot};
use fastrand::Rng;
use testkit::Corpus;

const SUFFIXES: [&str; 6] = ["-NEXT", "-SAME", "-LABEL", "-DAG", "-NOT", "-EMPTY"];

/// A line such as `; CHECK-NEXT: pattern`.
struct Line<'a> {
    start: usize,
    prefix: &'a str,
    suffix: &'a str,
    pattern: &'a str,
}

impl Line<'_> {
    fn colon(&self) -> usize {
        self.start + self.prefix.len() + self.suffix.len()
    }
}

fn directives(text: &str) -> Vec<Line<'_>> {
    let commands: String = text.lines().filter(|line| line.contains("RUN:")).collect();
    let is_used = |prefix: &str| {
        prefix == "CHECK"
            || commands.split([' ', '=', ',']).any(|word| word == prefix && prefix != "RUN")
    };
    let lines = text.lines().filter_map(|line| {
        let (word, pattern) = line.trim_start().strip_prefix(';')?.trim_start().split_once(':')?;
        let suffix = SUFFIXES.into_iter().find(|suffix| word.ends_with(suffix)).unwrap_or("");
        let prefix = &word[..word.len() - suffix.len()];
        let start = word.as_ptr() as usize - text.as_ptr() as usize;
        (!prefix.is_empty() && is_used(prefix)).then_some(Line { start, prefix, suffix, pattern })
    });
    lines.collect()
}

/// Drops, doubles or replaces a letter, or swaps two.
fn mistyped(rng: &mut Rng, word: &str) -> String {
    let mut letters: Vec<char> = word.chars().collect();
    let at = rng.usize(..letters.len());
    match rng.u8(..4) {
        0 => _ = letters.remove(at),
        1 => letters.insert(at, letters[at]),
        2 if at > 0 => letters.swap(at - 1, at),
        _ => letters[at] = rng.uppercase(),
    }
    letters.into_iter().collect()
}

/// The text with a slip, or `None` if this try would not make one.
fn plant(kind: &str, text: &str, rng: &mut Rng) -> Option<String> {
    let lines = directives(text);
    let line = rng.choice(&lines)?;
    let with = |start: usize, length: usize, new: &str| {
        Some(format!("{}{new}{}", &text[..start], &text[start + length..]))
    };
    let (colon, pattern) = (line.colon(), line.pattern);
    match kind {
        "prefix" => {
            let new = mistyped(rng, line.prefix);
            if new.is_empty() || lines.iter().any(|other| other.prefix == new) {
                return None;
            }
            with(line.start, line.prefix.len(), &new)
        }
        "suffix" if !line.suffix.is_empty() => {
            let new = mistyped(rng, line.suffix);
            if SUFFIXES.contains(&&*new) {
                return None;
            }
            with(colon - line.suffix.len(), line.suffix.len(), &new)
        }
        "colon" if pattern.starts_with([' ', '\t']) => with(colon, 1, ""),
        "unused prefix" => Some(
            text.replace(&format!("; {}-", line.prefix), "; OTHER-")
                .replace(&format!("; {}:", line.prefix), "; OTHER:"),
        )
        .filter(|new| new.contains("OTHER")),
        "no directive" if !text.contains("allow-unused") => with(
            text.find("| FileCheck %s")? + "| FileCheck %s".len(),
            0,
            " --check-prefixes=CHECK,OTHER",
        ),
        "capture" => {
            let (start, _) = rng.choice(pattern.match_indices("[[").collect::<Vec<_>>())?;
            let (name, _) = pattern[start + 2..].split_once("]]")?;
            let is_use = name.starts_with(char::is_alphabetic) && !name.contains(':');
            with(colon + 1 + start + 2, 0, "NO_").filter(|_| is_use)
        }
        "pattern" => {
            let broken =
                rng.choice([" {{.*", " [[A:%.*", " {{(a}}", " {{*}}", " [[A:[a]]", " [[a.b]]"])?;
            with(colon + 1 + pattern.len(), 0, broken)
        }
        "nothing before" => {
            let first = lines.first().filter(|it| matches!(it.suffix, "" | "-LABEL"))?;
            with(
                first.colon() - first.suffix.len(),
                first.suffix.len(),
                rng.choice(["-NEXT", "-SAME"])?,
            )
        }
        "label" if line.suffix == "-LABEL" => {
            let start = pattern.rfind('@')? + 1;
            let (name, _) = pattern[start..].split_once('(')?;
            if name.len() < 2
                || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
                || !text.contains(&format!(" @{name}("))
            {
                return None;
            }
            let new = mistyped(rng, name);
            with(colon + 1 + start, name.len(), &new)
                .filter(|_| !text.contains(&format!("@{new}(")))
        }
        _ => None,
    }
}

#[test]
fn planted_slips_are_caught() {
    use Code::*;
    let Some(corpus) = Corpus::find() else { return };
    let files = ["llvm", "values"].map(|folder| corpus.files(folder)).concat();
    let texts = files.iter().map(|file| (&file.name, file.text()));
    let texts: Vec<_> =
        texts.filter(|(_, text)| text.len() < 40_000 && text.contains("FileCheck %s")).collect();
    let is_word = |code| matches!(code, CheckMisspelling | CheckUnusedPrefix);
    let kinds: [(&str, &dyn Fn(Code) -> bool); 9] = [
        ("prefix", &is_word),
        ("suffix", &is_word),
        ("colon", &|code| code == CheckMissingColon),
        ("unused prefix", &is_word),
        ("no directive", &|code| code == CheckMissingDirective),
        ("capture", &|code| code == CheckUndefinedCapture),
        ("pattern", &|code| code == CheckInvalidPattern),
        ("nothing before", &|code| code == CheckNothingBefore),
        ("label", &|code| code == CheckUnknownFunction),
    ];
    let (wanted, mut too_few) = (testkit::cases(150), Vec::new());
    for (kind, is_right) in kinds {
        let (mut rng, mut planted, mut caught) = (Rng::with_seed(1), 0, 0);
        while planted < wanted {
            let (name, text) = rng.choice(&texts).unwrap();
            let Some(new) = plant(kind, text, &mut rng) else { continue };
            if !Snapshot::new(text).check_line_diagnostics().is_empty() {
                continue;
            }
            planted += 1;
            if Snapshot::new(&new).check_line_diagnostics().iter().any(|found| is_right(found.code))
            {
                caught += 1;
            } else {
                let changed = new.lines().zip(text.lines()).find(|(new, old)| new != old);
                println!("  missed in {name}: {:.100}", changed.unwrap().0);
            }
        }
        println!("{kind}: {caught} of {planted}");
        too_few.extend((caught * 100 < planted * 98).then_some(kind));
    }
    assert!(too_few.is_empty(), "{too_few:?}");
}
