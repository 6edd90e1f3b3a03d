//! Terms as SMT-LIB, and a solver's answer as values. No name from the file is in a script.
//!
//! A function of which nothing is known is removed by Ackermann's reduction: each use becomes a variable,
//! and two uses with equal arguments must be equal. What is left can be turned into plain bits.

use std::fmt::Write;

use dashu_int::IBig;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::{FloatKind, Type};
use crate::refine::verdict::Cause;
use crate::semantics::{
    BinaryOp, BitVector, Bounds, Checked, FloatClass, FloatOp, FloatingPoint, Function, Literal,
    Relation, Rounding, Sign, Sort, Symbol, Term, Word,
};

/// With more pairs of uses than this, the script would be too long to help.
const MOST_PAIRS: usize = 60_000;

pub struct Script {
    pub text: String,
    /// What each variable of the script stands for, by its number.
    variables: Vec<Term>,
}

pub enum Answer {
    Unsatisfiable,
    /// With the value of each use of a symbol.
    Satisfiable(FxHashMap<Term, Literal>),
}

/// Whether a solver takes long over a function, so that it is worth trying to do without its meaning.
pub fn is_hard(term: &Term) -> bool {
    use BinaryOp::{Mul, SDiv, SRem, UDiv, URem};
    let (function, operands) = term.parts();
    match function {
        Function::Binary(Mul) | Function::Test(Relation::Overflows(Checked::Mul, _)) => {
            operands[0].width() > 8 && operands[1].as_literal().is_none()
        }
        Function::Binary(UDiv | SDiv | URem | SRem) => term.width() > 8,
        Function::Float(operation) => !matches!(operation, FloatOp::Round(_)),
        _ => false,
    }
}

fn is_never_computed(term: &Term) -> bool {
    matches!(term.parts().0, Function::Float(FloatOp::Library(_) | FloatOp::Remainder))
}

impl Script {
    /// Asks for values that make `formula` true for all values of the `universal` variables.
    pub fn new(formula: &Term, universal: &[Term], skips_hard: bool) -> Result<Script, Cause> {
        let is_opaque = |it: &Term| {
            it.as_symbol().is_some() || is_never_computed(it) || skips_hard && is_hard(it)
        };
        let nodes = formula.postorder();
        let variables: Vec<Term> =
            nodes.iter().copied().filter(|it| is_opaque(it)).cloned().collect();
        let mut formula = formula.clone();
        let mut pairs = 0;
        let groups =
            variables.iter().filter(|it| !it.parts().1.is_empty()).into_group_map_by(|it| {
                (it.parts().0, it.sort(), it.parts().1.iter().map(Term::sort).collect_vec())
            });
        for uses in
            groups.into_values().sorted_by_key(|uses| variables.iter().position(|it| it == uses[0]))
        {
            pairs += uses.len() * uses.len() / 2;
            if pairs > MOST_PAIRS {
                return Err(Cause::TooLarge);
            }
            for [a, b] in uses.into_iter().array_combinations() {
                let is_constant =
                    |it: &Term| it.parts().1.iter().all(|it| it.as_literal().is_some());
                if is_constant(a) && is_constant(b) {
                    continue;
                }
                let arguments =
                    a.parts().1.iter().zip(b.parts().1).map(|(a, b)| are_identical(a, b));
                formula = formula & (!Term::all(arguments) | are_identical(a, b));
            }
        }
        let text = Script::print(&formula, &variables, universal)?;
        Ok(Script { text, variables })
    }

    fn print(formula: &Term, variables: &[Term], universal: &[Term]) -> Result<String, Cause> {
        let (mut text, mut bound, mut asked) = (String::new(), String::new(), String::new());
        let mut names: FxHashMap<&Term, String> = FxHashMap::default();
        for (number, variable) in variables.iter().enumerate() {
            let sort = sort_text(variable.sort())?;
            if universal.contains(variable) {
                _ = write!(bound, "(v{number} {sort})");
            } else {
                _ = writeln!(text, "(declare-const v{number} {sort})");
                if variable.as_symbol().is_some() {
                    _ = write!(asked, " v{number}");
                }
            }
            names.insert(variable, format!("v{number}"));
        }
        text += "(assert ";
        let mut depth = 1;
        if !bound.is_empty() {
            _ = writeln!(text, "(forall ({bound})");
            depth += 1;
        }
        let mut has_floats = variables.iter().any(|it| matches!(it.sort(), Sort::Float(_)));
        for term in
            formula.postorder_through(|it| if names.contains_key(it) { &[] } else { it.parts().1 })
        {
            if names.contains_key(term) {
                continue;
            }
            has_floats |= matches!(term.sort(), Sort::Float(_));
            let operands = term.parts().1.iter().map(|it| names[it].as_str()).collect_vec();
            let mut name = expression(term, &operands)?;
            if !operands.is_empty() {
                _ = writeln!(text, "(let ((t{depth} {name}))");
                name = format!("t{depth}");
                depth += 1;
            }
            names.insert(term, name);
        }
        _ = writeln!(text, "{}{}\n(check-sat)", names[formula], ")".repeat(depth));
        if !asked.is_empty() {
            _ = writeln!(text, "(get-value ({asked}))");
        }
        let logic = match (bound.is_empty(), has_floats) {
            (true, false) => "(set-logic QF_BV)\n",
            (true, true) => "(set-logic QF_BVFP)\n",
            (false, false) => "(set-logic BV)\n",
            (false, true) => "",
        };
        Ok(format!("{logic}{text}"))
    }

    pub fn read(&self, output: &str) -> Result<Answer, Cause> {
        let nonsense = || {
            Cause::Solver(output.lines().next().unwrap_or("no answer").chars().take(200).collect())
        };
        let mut words = output
            .split(|it: char| it.is_whitespace() || it == '(' || it == ')')
            .filter(|it| !it.is_empty());
        match words.next() {
            Some("unsat") => return Ok(Answer::Unsatisfiable),
            Some("sat") => {}
            Some("timeout") => return Err(Cause::TimeOut),
            Some("unknown") => return Err(Cause::Inconclusive),
            _ => return Err(nonsense()),
        }
        let entry = |(name, value): (&str, &str)| {
            let variable = self.variables.get(name.strip_prefix('v')?.parse::<usize>().ok()?)?;
            let value = match (variable.sort(), value.split_at_checked(2)?) {
                (Sort::Bool, _) => Literal::Bool(value.parse().ok()?),
                (Sort::Bits(width), (radix @ ("#b" | "#x"), digits)) => {
                    let number = IBig::from_str_radix(digits, if radix == "#b" { 2 } else { 16 });
                    Literal::Bits(Word::new(width, number.ok()?))
                }
                _ => return None,
            };
            Some((variable.clone(), value))
        };
        words
            .tuples()
            .map(entry)
            .collect::<Option<_>>()
            .map(Answer::Satisfiable)
            .ok_or_else(nonsense)
    }
}

/// For floats, NaN is identical to itself and the two zeros differ.
fn are_identical(a: &Term, b: &Term) -> Term {
    match a.sort() {
        Sort::Bool => !a.differs_from(b),
        Sort::Bits(_) => a.equals(b),
        Sort::Float(_) if a == b => true.into(),
        Sort::Float(_) => {
            let is_nan = |it: &Term| it.has_class(FloatClass::NaN);
            is_nan(a) & is_nan(b) | !is_nan(a) & !is_nan(b) & a.to_bits().equals(&b.to_bits())
        }
    }
}

/// The bits of the exponent and of the significand. SMT-LIB has no format like the other two.
fn format_text(kind: FloatKind) -> Result<&'static str, Cause> {
    Ok(match kind {
        FloatKind::Half => "5 11",
        FloatKind::Bfloat => "8 8",
        FloatKind::Float => "8 24",
        FloatKind::Double => "11 53",
        FloatKind::Fp128 => "15 113",
        FloatKind::X86Fp80 | FloatKind::PpcFp128 => return Err(Cause::Type(Type::float(kind))),
    })
}

fn sort_text(sort: Sort) -> Result<String, Cause> {
    Ok(match sort {
        Sort::Bool => "Bool".to_owned(),
        Sort::Bits(width) => format!("(_ BitVec {width})"),
        Sort::Float(kind) => format!("(_ FloatingPoint {})", format_text(kind)?),
    })
}

fn word_text(word: &Word) -> String {
    format!("(_ bv{} {})", word.value(Sign::Unsigned), word.width())
}

fn operation_text(operation: BinaryOp) -> String {
    format!("bv{operation:?}").to_lowercase()
}

fn extended(sign: Sign, bits: u32, operand: &str) -> String {
    let kind = if sign == Sign::Signed { "sign" } else { "zero" };
    format!("((_ {kind}_extend {bits}) {operand})")
}

fn expression(term: &Term, operands: &[&str]) -> Result<String, Cause> {
    let (function, parts) = term.parts();
    let width = term.width();
    let format = || match term.sort() {
        Sort::Float(kind) => format_text(kind),
        _ => Err(Cause::Inconclusive),
    };
    let head = match (function, operands) {
        (Function::Symbol(Symbol { .. }), _) => return Err(Cause::Inconclusive),
        (Function::Constant(Literal::Bool(holds)), _) => return Ok(holds.to_string()),
        (Function::Constant(Literal::Bits(word)), _) => return Ok(word_text(word)),
        (Function::Constant(Literal::Float(number)), _) => {
            return Ok(format!("((_ to_fp {}) {})", format()?, word_text(&number.to_bits())));
        }
        (&Function::Test(Relation::Overflows(operation, sign)), [a, b]) => {
            // The result in more bits must be the same as the result, extended.
            let more = if operation == Checked::Mul { parts[0].width() } else { 1 };
            let name = operation_text(operation.into());
            let exact = format!("({name} {} {})", extended(sign, more, a), extended(sign, more, b));
            return Ok(format!(
                "(distinct {exact} {})",
                extended(sign, more, &format!("({name} {a} {b})"))
            ));
        }
        (&Function::Within(Bounds { least, greatest, align }), [a]) => {
            let [least, greatest, mask] =
                [least, greatest, !(align - 1)].map(|it| word_text(&Word::new(width, it)));
            let aligned = format!("(bvand {a} {mask})");
            return Ok(format!(
                "(ite (and (bvule {least} {aligned}) (bvule {aligned} {greatest})) {aligned} {least})"
            ));
        }
        (&Function::Extend(sign), [a]) => return Ok(extended(sign, width - parts[0].width(), a)),
        (Function::FloatToBits, [a, nan]) => {
            return Ok(format!("(ite (fp.isNaN {a}) {nan} (fp.to_ieee_bv {a}))"));
        }
        (Function::Not, _) => "not".into(),
        (Function::And, _) => "and".into(),
        (Function::Or, _) => "or".into(),
        (Function::Select, _) => "ite".into(),
        (&Function::Binary(operation), _) => operation_text(operation),
        (Function::Test(Relation::Equal), _) => "=".into(),
        (Function::Test(Relation::Less(Sign::Signed)), _) => "bvslt".into(),
        (Function::Test(Relation::Less(Sign::Unsigned)), _) => "bvult".into(),
        (Function::Extract { low }, _) => format!("(_ extract {} {low})", low + width - 1),
        (Function::Concat, _) => "concat".into(),
        (Function::FloatFromBits, _) => format!("(_ to_fp {})", format()?),
        (Function::FloatToBits, _) => "fp.to_ieee_bv".into(),
        (Function::FloatFromInteger(Sign::Signed) | Function::FloatConvert, _) => {
            format!("(_ to_fp {}) RNE", format()?)
        }
        (Function::FloatFromInteger(Sign::Unsigned), _) => {
            format!("(_ to_fp_unsigned {}) RNE", format()?)
        }
        (Function::FloatToInteger(Sign::Signed), _) => format!("(_ fp.to_sbv {width}) RTZ"),
        (Function::FloatToInteger(Sign::Unsigned), _) => format!("(_ fp.to_ubv {width}) RTZ"),
        (&Function::Float(operation), _) => {
            float_operation_text(operation).ok_or(Cause::Inconclusive)?.into()
        }
        (Function::FloatEqual, _) => "fp.eq".into(),
        (Function::FloatBelow, _) => "fp.lt".into(),
        (Function::FloatClass(class), _) => format!("fp.is{class:?}"),
        (
            Function::Test(Relation::Overflows(..)) | Function::Within(_) | Function::Extend(_),
            _,
        ) => {
            return Err(Cause::Inconclusive);
        }
    };
    Ok(format!("({head} {})", operands.join(" ")))
}

fn float_operation_text(operation: FloatOp) -> Option<&'static str> {
    Some(match operation {
        FloatOp::Add => "fp.add RNE",
        FloatOp::Sub => "fp.sub RNE",
        FloatOp::Mul => "fp.mul RNE",
        FloatOp::Div => "fp.div RNE",
        FloatOp::Fma => "fp.fma RNE",
        FloatOp::Sqrt => "fp.sqrt RNE",
        FloatOp::Round(Rounding::TiesToEven) => "fp.roundToIntegral RNE",
        FloatOp::Round(Rounding::TiesToAway) => "fp.roundToIntegral RNA",
        FloatOp::Round(Rounding::Up) => "fp.roundToIntegral RTP",
        FloatOp::Round(Rounding::Down) => "fp.roundToIntegral RTN",
        FloatOp::Round(Rounding::TowardZero) => "fp.roundToIntegral RTZ",
        FloatOp::Remainder | FloatOp::Library(_) => return None,
    })
}
