//! Patterns that `FileCheck` rejects.

use super::slip::Slip;
use crate::diagnostic::Code;
use crate::lit::checks::{Checks, Directive};
use crate::lit::directive::Kind;
use crate::lit::pattern::Fault;

pub fn slips(checks: &Checks) -> Vec<Slip> {
    let is_read = |directive: &&Directive| checks.readers.iter().any(|it| it.reads(directive));
    checks.directives.iter().filter(is_read).filter_map(|it| slip(&checks.text, it)).collect()
}

fn slip(text: &str, directive: &Directive) -> Option<Slip> {
    let Directive { prefix, kind, word, pattern, .. } = directive;
    let invalid = |range, message: String| Slip::new(Code::CheckInvalidPattern, range, message);
    let respell = |slip: Slip, kind: Kind| {
        let new = format!("{prefix}{}", kind.suffix());
        slip.fix(format!("Change to `{new}`"), word.clone(), &new)
    };
    let name = &text[word.clone()];
    if let Some(fault) = &pattern.fault {
        return Some(of_fault(text, directive, fault));
    }
    if *kind == Kind::Empty && !directive.text.is_empty() {
        let message = format!("`{name}:` matches an empty line, and takes no pattern");
        return Some(respell(invalid(directive.text.clone(), message), Kind::Next));
    }
    if *kind != Kind::Empty && directive.text.is_empty() {
        let slip = invalid(word.clone(), format!("`{name}:` has no pattern"));
        return Some(respell(slip, Kind::Empty));
    }
    if *kind == Kind::Label {
        let capture = pattern.captures.first()?;
        let message = format!("`{name}:` can neither define nor use a capture");
        return Some(respell(invalid(capture.range.clone(), message), Kind::Plain));
    }
    None
}

fn of_fault(text: &str, directive: &Directive, fault: &Fault) -> Slip {
    let invalid = |range, message: String| Slip::new(Code::CheckInvalidPattern, range, message);
    let (slip, opening) = match fault {
        Fault::Unclosed(at) => {
            let open = &text[*at..at + 2];
            let close = if open == "{{" { "}" } else { "]" };
            let slip = invalid(*at..at + 2, format!("this `{open}` has no `{close}{close}`"));
            let slip = match text[*at..directive.text.end].rfind(close) {
                Some(lone) if text[*at..directive.text.end].matches(close).count() == 1 => {
                    slip.fix(format!("Add the second `{close}`"), at + lone..at + lone, close)
                }
                _ => slip,
            };
            (slip, *at)
        }
        Fault::Name(range) => {
            let message = "a capture is `[[NAME]]` or `[[NAME:expression]]`, and its name holds \
                           letters, digits and `_`";
            (invalid(range.start - 2..range.end + 2, message.into()), range.start - 2)
        }
        Fault::Expression(range, why) => {
            let slip = invalid(range.clone(), format!("this is no regular expression: {why}"));
            let expression = &text[range.clone()];
            if expression.starts_with(['*', '+']) {
                return slip.fix(
                    format!("Change to `.{expression}`"),
                    range.start..range.start,
                    ".",
                );
            }
            if !text[..range.start].ends_with("{{") {
                return slip;
            }
            (slip, range.start - 2)
        }
    };
    let open = &text[opening..opening + 2];
    let literal = if open == "{{" { "{{[{][{]}}" } else { r"{{\[\[}}" };
    slip.fix(format!("Match `{open}` literally"), opening..opening + 2, literal)
}
