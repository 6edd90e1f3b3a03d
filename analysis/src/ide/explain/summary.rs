//! Orders the facts at a position for a reader.
//!
//! What is proven and particular to the place gets a row each. What is routine, or already written,
//! shares one line, and what is not proven another, in which each blocker is named once.

use itertools::Itertools;

use crate::ide::demangle::demangle_without_signature;
use crate::ide::wording::{Explanation, Status, Step};
use crate::ide::{Markup, Part, Piece, Text};
use crate::ir::Module;
use crate::source::Name;

/// The plain words for an AA.
struct Words {
    attribute: &'static str,
    /// Heads its row.
    title: &'static str,
    /// Follows "proven" or "not proven".
    claim: &'static str,
    weight: Weight,
}

#[derive(Clone, Copy, PartialEq)]
enum Weight {
    /// Its proof reads the same everywhere, so it needs no row.
    Routine,
    /// It has a row where it is proven.
    Notable,
    /// It is rare, so that it is not proven goes without saying.
    Rare,
    /// It has a row even where it is unknown.
    Verdict,
}

const fn words(
    attribute: &'static str,
    title: &'static str,
    claim: &'static str,
    weight: Weight,
) -> Words {
    Words { attribute, title, claim, weight }
}

const WORDS: &[Words] = &[
    words("AAUndefinedBehavior", "Undefined behaviour", "undefined", Weight::Rare),
    words("AAIsDead", "Dead code", "dead", Weight::Rare),
    words("AANoReturn", "Never returns", "never returns", Weight::Rare),
    words("AAKernelInfo", "Kernel", "a kernel", Weight::Rare),
    words("AAReturnedValues", "Result", "returns an argument", Weight::Rare),
    words("AALoop", "Loop", "ends", Weight::Verdict),
    words("AAValueConstantRange", "Range", "a range", Weight::Notable),
    words("AAWillReturn", "Always comes back", "always comes back", Weight::Notable),
    words("AAMemoryBehavior", "Access", "only reads", Weight::Notable),
    words("AAMemoryLocation", "Memory", "touches only its arguments", Weight::Notable),
    words("AANoCapture", "Capture", "not captured", Weight::Notable),
    words("AANonNull", "Never null", "never null", Weight::Notable),
    words("AAAlign", "Alignment", "aligned", Weight::Notable),
    words("AADereferenceable", "Safe to read", "safe to read", Weight::Notable),
    words("AANoUndef", "Fully defined", "never undef or poison", Weight::Routine),
    words("AANoUnwind", "Never unwinds", "never unwinds", Weight::Routine),
    words("AANoSync", "Never synchronises", "never synchronises", Weight::Routine),
    words("AANoFree", "Frees nothing", "frees nothing", Weight::Routine),
    words("AANoRecurse", "Never recurses", "never recurses", Weight::Routine),
];

/// A fact that is no AA's, such as "Trip count", already has a plain name.
fn words_for(fact: &Explanation) -> Words {
    let name = fact.attribute;
    match WORDS.iter().find(|words| words.attribute == name) {
        Some(found) => Words { ..*found },
        None => words(name, name, name, Weight::Verdict),
    }
}

pub fn summarise(module: &Module, facts: Vec<Explanation>) -> Markup {
    let (mut rows, mut routine, mut written, mut unproven) = (vec![], vec![], vec![], vec![]);
    for fact in &facts {
        match (fact.status, words_for(fact).weight) {
            (Status::Written, _) => written.push(fact),
            (Status::Known, Weight::Routine) => routine.push(fact),
            (Status::Known | Status::Holds, _) | (Status::NotProven, Weight::Verdict) => {
                rows.push(fact)
            }
            (Status::NotProven, Weight::Rare) => {}
            (Status::NotProven, _) => unproven.push(fact),
        }
    }
    rows.sort_by_key(|fact| {
        (fact.status == Status::NotProven, words_for(fact).weight != Weight::Rare)
    });
    let mut markup = Markup::default();
    for fact in &rows {
        markup.row([row(module, fact)]);
    }
    let lines = [
        routine_line(module, &routine, &written, !rows.is_empty()),
        unproven_line(module, &unproven),
    ];
    markup.parts.extend(lines.into_iter().filter(|it| !it.pieces.is_empty()).map(Part::Paragraph));
    markup
}

fn row(module: &Module, fact: &Explanation) -> Text {
    let title = words_for(fact).title;
    let text = Text::new().strong(title).plain(": ").then(sentence(module, &fact.steps));
    if title == fact.attribute { text } else { text.plain(format_args!(" · {}", fact.attribute)) }
}

/// "never unwinds, frees nothing (AANoUnwind, AANoFree)".
fn claims(facts: &[&Explanation]) -> String {
    let names = facts.iter().map(|fact| fact.attribute).join(", ");
    format!("{} ({names})", facts.iter().map(|fact| words_for(fact).claim).join(", "))
}

fn routine_line(
    module: &Module,
    proven: &[&Explanation],
    written: &[&Explanation],
    follows_rows: bool,
) -> Text {
    let mut line = Text::new();
    if !proven.is_empty() {
        let lead = if follows_rows { "Also proven" } else { "Proven" };
        line = line.plain(format_args!("{lead}: {}.", claims(proven)));
    }
    for (index, fact) in written.iter().enumerate() {
        let lead = match (index, proven.is_empty()) {
            (0, true) => "Written: ",
            (0, false) => " Written: ",
            _ => ", ",
        };
        line = line.plain(lead).then(sentence(module, &fact.steps));
    }
    line
}

/// The facts in groups, each in the order in which it first comes.
fn grouped<'a, K: PartialEq>(
    facts: &[&'a Explanation],
    key: impl Fn(&'a Explanation) -> K,
) -> Vec<Vec<&'a Explanation>> {
    let mut groups: Vec<Vec<&Explanation>> = Vec::new();
    for &fact in facts {
        match groups.iter_mut().find(|group| key(group[0]) == key(fact)) {
            Some(group) => group.push(fact),
            None => groups.push(vec![fact]),
        }
    }
    groups
}

fn unproven_line(module: &Module, facts: &[&Explanation]) -> Text {
    let mut line = Text::new();
    let groups = grouped(facts, |fact| fact.steps.first().map(|step| &step.text));
    for (index, group) in groups.iter().enumerate() {
        // Each group says so again, or in a long line it could be read as a claim.
        line = if index == 0 { line.strong("Not proven") } else { line.plain(". ").strong("Nor") };
        line = line.plain(format_args!(": {}: ", claims(group))).then(blockers(module, group));
    }
    line
}

/// The calls that lead to the blockers of all these facts, and then where their ways part.
fn blockers(module: &Module, facts: &[&Explanation]) -> Text {
    let first = &facts[0].steps;
    let is_shared = |index: &usize| {
        facts
            .iter()
            .all(|fact| fact.steps.get(*index).is_some_and(|it| it.text == first[*index].text))
    };
    let shared = (0..first.len()).take_while(is_shared).count();
    let mut text = sentence(module, &first[..shared]);
    let ways = grouped(facts, |fact| fact.steps[shared..].iter().map(|it| &it.text).collect_vec());
    for (index, way) in ways.iter().filter(|way| way[0].steps.len() > shared).enumerate() {
        if index > 0 {
            text = text.plain(" and");
        }
        let mut steps = way[0].steps[shared..].to_vec();
        if index > 0 {
            steps[0].text = steps[0].text.trim_start_matches(',').to_owned();
        }
        let names = way.iter().map(|fact| fact.attribute).join(", ");
        text = text.then(sentence(module, &steps)).plain(format_args!(" [{names}]"));
    }
    text
}

fn sentence(module: &Module, steps: &[Step]) -> Text {
    let mut text = Text::new();
    for step in steps {
        text = text.prose(&step.text);
        if let Some((item, span)) = step.place {
            text =
                text.plain(" (").line(span.in_file(module.range_of(item).start).start).plain(")");
        }
    }
    for piece in &mut text.pieces {
        if let Piece::Code(code) = piece
            && let Some(name) = source_name(code)
        {
            *code = name;
        }
    }
    text
}

/// A mangled global as the source calls it, cut in the middle if it is long.
fn source_name(spelling: &str) -> Option<String> {
    const KEPT_AT_EACH_END: usize = 40;
    let name = demangle_without_signature(Name::parse(spelling.strip_prefix('@')?))?;
    let characters: Vec<char> = name.chars().collect();
    if characters.len() <= 2 * KEPT_AT_EACH_END + 1 {
        return Some(name);
    }
    let (start, end) =
        (&characters[..KEPT_AT_EACH_END], &characters[characters.len() - KEPT_AT_EACH_END..]);
    Some(start.iter().chain(&['…']).chain(end).collect())
}
