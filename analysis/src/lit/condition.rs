//! The boolean expressions of `REQUIRES:`, `UNSUPPORTED:`, `XFAIL:` and `%if`.
//!
//! A `lit` configuration may define any feature, so the logic has three values: a feature that
//! cannot be decided here makes the result unknown, unless the rest settles it.

use std::iter::Peekable;
use std::sync::LazyLock;

use regex::Regex;

use super::script::regex;

const MOST_TOKENS: usize = 500;

/// What is known of the user's LLVM.
#[derive(Clone, Debug, Default)]
pub struct Features {
    /// Its default target.
    pub triple: Option<String>,
    pub has_assertions: Option<bool>,
    /// The back ends that it was built with, such as `X86`.
    pub targets: Option<Vec<String>>,
    /// `linux`, `darwin` and the like.
    pub system: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Truth {
    Known(bool),
    /// It depends on this feature.
    Unknown(String),
}

impl Truth {
    fn not(self) -> Truth {
        match self {
            Truth::Known(value) => Truth::Known(!value),
            unknown => unknown,
        }
    }

    pub fn or(self, other: Truth) -> Truth {
        match (self, other) {
            (Truth::Known(true), _) | (_, Truth::Known(true)) => Truth::Known(true),
            (Truth::Known(false), other) => other,
            (unknown, _) => unknown,
        }
    }

    fn and(self, other: Truth) -> Truth {
        self.not().or(other.not()).not()
    }
}

impl Features {
    /// `None` if the expression is malformed.
    pub(super) fn evaluate(&self, expression: &str) -> Option<Truth> {
        static TOKEN: LazyLock<Regex> =
            LazyLock::new(|| regex(r"(?:[-+=._a-zA-Z0-9]|\{\{.+?\}\})+|&&|\|\||\S"));
        let tokens: Vec<&str> = TOKEN.find_iter(expression).map(|it| it.as_str()).collect();
        if tokens.len() > MOST_TOKENS {
            return None;
        }
        let mut parser = Parser { features: self, tokens: tokens.into_iter().peekable() };
        let truth = parser.disjunction()?;
        parser.tokens.next().is_none().then_some(truth)
    }

    fn has(&self, feature: &str) -> Option<bool> {
        if let Some(wanted) = feature.strip_prefix("target=") {
            return matches(wanted, self.triple.as_ref()?);
        }
        if let Some(wanted) = feature.strip_prefix("system-") {
            return matches(wanted, &self.system);
        }
        if let Some(wanted) = feature.strip_suffix("-registered-target") {
            let mut targets = self.targets.as_ref()?.iter();
            let has = |found, it: &String| Some(found || matches(wanted, &it.to_lowercase())?);
            return targets.try_fold(false, has);
        }
        match feature {
            "true" | "shell" => Some(true),
            "false" => Some(false),
            "asserts" => self.has_assertions,
            "default_triple" => Some(!self.triple.as_ref()?.is_empty()),
            "x86_64-linux" => matches("x86_64{{.*}}-linux{{.*}}", self.triple.as_ref()?),
            _ => None,
        }
    }
}

/// Whether all of `text` fits a name that may hold `{{expressions}}`.
fn matches(name: &str, text: &str) -> Option<bool> {
    let mut expression = String::from("^");
    let mut rest = name;
    while let Some((literal, after)) = rest.split_once("{{") {
        let (inner, after) = after.split_once("}}")?;
        expression += &format!("{}(?:{inner})", regex::escape(literal));
        rest = after;
    }
    Some(Regex::new(&format!("{expression}{}$", regex::escape(rest))).ok()?.is_match(text))
}

struct Parser<'a> {
    features: &'a Features,
    tokens: Peekable<std::vec::IntoIter<&'a str>>,
}

impl Parser<'_> {
    fn disjunction(&mut self) -> Option<Truth> {
        let mut truth = self.conjunction()?;
        while self.tokens.next_if_eq(&"||").is_some() {
            truth = truth.or(self.conjunction()?);
        }
        Some(truth)
    }

    fn conjunction(&mut self) -> Option<Truth> {
        let mut truth = self.operand()?;
        while self.tokens.next_if_eq(&"&&").is_some() {
            truth = truth.and(self.operand()?);
        }
        Some(truth)
    }

    fn operand(&mut self) -> Option<Truth> {
        match self.tokens.next()? {
            "!" => Some(self.operand()?.not()),
            "(" => {
                let truth = self.disjunction()?;
                self.tokens.next_if_eq(&")")?;
                Some(truth)
            }
            word if word.contains(char::is_alphanumeric) || word.starts_with("{{") => {
                let known = self.features.has(word);
                Some(known.map_or_else(|| Truth::Unknown(word.to_owned()), Truth::Known))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_feature_counts_only_where_it_decides() {
        let features = Features {
            triple: Some("x86_64-pc-linux-gnu".into()),
            has_assertions: Some(false),
            targets: Some(vec!["X86".into()]),
            system: "linux".into(),
        };
        let unknown = Some(Truth::Unknown("plugins".into()));
        for (expression, truth) in [
            ("asserts && plugins", Some(Truth::Known(false))),
            ("plugins || x86-registered-target", Some(Truth::Known(true))),
            ("!(asserts || plugins)", unknown),
            ("target={{.*}}-aix{{.*}} || system-windows", Some(Truth::Known(false))),
            ("target={{x86_64|i386}}-pc-linux-gnu", Some(Truth::Known(true))),
            ("target=x86_64", Some(Truth::Known(false))),
            ("asserts plugins", None),
            ("(asserts", None),
        ] {
            assert_eq!(features.evaluate(expression), truth, "{expression}");
        }
    }
}
