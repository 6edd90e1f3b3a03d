//! A diagnostic at its place in the file.

use std::ops::Range;

use crate::diagnostic::{Code, Severity};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub range: Range<usize>,
    pub message: String,
    pub related: Vec<Related>,
}

/// Another place that bears on a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Related {
    pub range: Range<usize>,
    pub message: String,
}
