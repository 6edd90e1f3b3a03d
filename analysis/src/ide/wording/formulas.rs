//! Values, sums and trip counts as a person would write them.

use dashu_int::IBig;
use dashu_int::ops::Abs;

use crate::evolution::{Sum, TripCount};
use crate::ir::{Body, Value, signed};

/// A value's name, in backticks.
pub fn name(body: &Body, value: impl Into<Value>) -> String {
    format!("`{}`", body.spell(value.into()))
}

/// A formula such as `%n + 1 - 2 * %i`: what is added comes first.
pub fn sum(body: &Body, sum: &Sum) -> String {
    let terms = sum.terms.iter().map(|(value, factor)| (signed(factor, sum.width), Some(*value)));
    let mut terms: Vec<_> = terms.chain([(signed(&sum.constant, sum.width), None)]).collect();
    terms.retain(|(factor, _)| !factor.is_zero());
    terms.sort_by_key(|(factor, _)| *factor < IBig::ZERO);
    let mut text = String::new();
    for (factor, value) in terms {
        text += match (text.is_empty(), factor < IBig::ZERO) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        let size = factor.abs();
        text += &match value {
            Some(value) if size.is_one() => body.spell(value),
            Some(value) => format!("{size} * {}", body.spell(value)),
            None => size.to_string(),
        };
    }
    if text.is_empty() { "0".to_owned() } else { text }
}

pub fn trip_count(body: &Body, count: &TripCount) -> String {
    let grouped = |it: &Sum| match sum(body, it) {
        text if text.contains(' ') => format!("({text})"),
        text => text,
    };
    match count {
        TripCount::Constant(count) => count.to_string(),
        TripCount::ToEquality { distance, step } => {
            let whole = distance.clone().plus(step, &Sum::number(distance.width, 1));
            if step.is_one() {
                sum(body, &whole)
            } else if whole.constant.is_zero() {
                format!("{} / {step}", grouped(&whole))
            } else {
                format!("{} / {step} + 1", grouped(distance))
            }
        }
        TripCount::ToBound { low, high, is_inclusive, step } => {
            let mut distance = match grouped(low) {
                low if low == "0" => grouped(high),
                low => format!("{} - {low}", grouped(high)),
            };
            if *is_inclusive {
                distance += " + 1";
            }
            if step.is_one() {
                format!("max({distance}, 0) + 1")
            } else {
                format!("ceil(max({distance}, 0) / {step}) + 1")
            }
        }
    }
}
