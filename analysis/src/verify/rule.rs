//! The shape of a check: a function that stops at the first rule broken.
//!
//! Each instruction, attribute list or node is checked by itself, so a file gets all its errors at
//! once, while one fault gets one error.

use crate::diagnostic::{Code, Finding};
use crate::ir::Type;
use crate::source::Span;

pub(super) type Check<T = ()> = Result<T, Box<Finding>>;

pub(super) fn fault(code: Code, span: Span, message: impl Into<String>) -> Box<Finding> {
    Box::new(Finding::new(code, span, message))
}

/// Ends the check with a finding: its code, span and formatted message.
macro_rules! fail {
    ($code:ident, $span:expr, $($message:tt)+) => {
        return Err($crate::verify::rule::fault(
            $crate::diagnostic::Code::$code,
            $span,
            format!($($message)+),
        ))
    };
}

/// `fail!` unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($finding:tt)+) => {
        match $condition {
            true => {}
            false => $crate::verify::rule::fail!($($finding)+),
        }
    };
}

pub(super) use {ensure, fail};

/// Fails if `ty` is known and is not of the kind that `subject` needs.
pub(super) fn expect_type(
    ty: Type,
    span: Span,
    fits: bool,
    subject: impl std::fmt::Display,
    kind: &str,
) -> Check {
    ensure!(
        fits || !ty.is_known(),
        TypeMismatch,
        span,
        "{subject} must be {kind}, but it is `{ty}`"
    );
    Ok(())
}

/// `1 operand`, `2 operands`.
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
