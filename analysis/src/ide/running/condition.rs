//! The condition of a breakpoint, such as `%i >= 3 && %p != null`.

use std::cmp::Ordering;
use std::str::FromStr;

use dashu_int::IBig;

use super::run::Run;
use super::show;
use crate::ir::Type;
use crate::source::Name;

/// It holds if all the tests of some alternative do.
#[derive(Clone, Debug)]
pub struct Condition(Vec<Vec<Test>>);

#[derive(Clone, Debug)]
struct Test {
    left: Term,
    right: Term,
    holds: fn(Option<Ordering>) -> bool,
}

#[derive(Clone, Debug)]
enum Term {
    Local(Name),
    Literal(String),
}

type Relation = (&'static str, fn(Option<Ordering>) -> bool);

const RELATIONS: [Relation; 6] = [
    ("==", |order| order == Some(Ordering::Equal)),
    ("!=", |order| order != Some(Ordering::Equal)),
    ("<=", |order| order.is_some_and(Ordering::is_le)),
    (">=", |order| order.is_some_and(Ordering::is_ge)),
    ("<", |order| order.is_some_and(Ordering::is_lt)),
    (">", |order| order.is_some_and(Ordering::is_gt)),
];

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Condition, String> {
        let alternatives = text.split("||").map(|all| all.split("&&").map(test).collect());
        alternatives.collect::<Result<_, _>>().map(Condition)
    }
}

fn test(text: &str) -> Result<Test, String> {
    let found =
        RELATIONS.into_iter().find_map(|(sign, holds)| Some((text.split_once(sign)?, holds)));
    let ((left, right), holds) = found.unwrap_or(((text, "true"), RELATIONS[0].1));
    Ok(Test { left: term(left.trim())?, right: term(right.trim())?, holds })
}

fn term(text: &str) -> Result<Term, String> {
    let is_word = ["true", "false", "null", "poison", "undef"].contains(&text);
    match text.strip_prefix('%') {
        Some(name) if name.starts_with('"') || !name.contains(' ') => {
            Ok(Term::Local(Name::parse(name)))
        }
        _ if is_word || text.parse::<f64>().is_ok() => Ok(Term::Literal(text.into())),
        _ => Err(format!(
            "`{text}` is neither a local value nor a literal; write a test such as `%i == 3`"
        )),
    }
}

impl Run<'_> {
    /// Whether a condition holds in the innermost call. Integers are compared as signed.
    pub fn holds(&self, Condition(alternatives): &Condition) -> bool {
        let passes = |test: &Test| match (self.spell(&test.left), self.spell(&test.right)) {
            (Some(left), Some(right)) => (test.holds)(order(&left, &right)),
            _ => false,
        };
        alternatives.iter().any(|all| all.iter().all(passes))
    }

    fn spell(&self, term: &Term) -> Option<String> {
        let wanted = match term {
            Term::Literal(text) => return Some(if text == "null" { "0" } else { text }.into()),
            Term::Local(name) => *name,
        };
        let (_, value, ty) = self.locals(self.depth().checked_sub(1)?).find(|it| it.0 == wanted)?;
        let ty = if ty.is_pointer() { Type::I64 } else { ty };
        Some(show::value(self.program.module(), self.interpreter.memory(), value, ty))
    }
}

fn order(left: &str, right: &str) -> Option<Ordering> {
    if let (Ok(left), Ok(right)) = (left.parse::<IBig>(), right.parse::<IBig>()) {
        return Some(left.cmp(&right));
    }
    if let (Ok(left), Ok(right)) = (left.parse::<f64>(), right.parse::<f64>()) {
        return left.partial_cmp(&right);
    }
    (left == right).then_some(Ordering::Equal)
}
