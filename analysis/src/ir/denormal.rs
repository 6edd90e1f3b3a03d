//! What a function's floating-point instructions do with denormal numbers.

use std::fmt;

use strum::{Display, EnumString};

use super::FloatKind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum DenormalKind {
    #[default]
    Ieee,
    /// A denormal may become the zero of its sign.
    PreserveSign,
    PositiveZero,
    /// Any of the others, chosen at run time.
    Dynamic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DenormalMode {
    pub output: DenormalKind,
    pub input: DenormalKind,
}

/// The argument of `denormal_fpenv`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DenormalEnvironment {
    pub default: DenormalMode,
    /// The mode of the type `float`.
    pub float: DenormalMode,
}

impl DenormalMode {
    /// Reads the value of `"denormal-fp-math"`. One that makes no sense may mean anything.
    pub fn from_text(text: &str) -> DenormalMode {
        let kind = |word: &str| match word {
            "" => DenormalKind::Ieee,
            _ => word.replace('-', "").parse().unwrap_or(DenormalKind::Dynamic),
        };
        match text.split_once(',') {
            Some((output, input)) if !input.is_empty() => {
                DenormalMode { output: kind(output), input: kind(input) }
            }
            _ => {
                let both = kind(text.trim_end_matches(','));
                DenormalMode { output: both, input: both }
            }
        }
    }
}

impl DenormalEnvironment {
    pub fn mode_of(self, kind: FloatKind) -> DenormalMode {
        if kind == FloatKind::Float { self.float } else { self.default }
    }
}

impl fmt::Display for DenormalMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.output == self.input {
            return self.output.fmt(f);
        }
        write!(f, "{}|{}", self.output, self.input)
    }
}

/// The whole attribute.
impl fmt::Display for DenormalEnvironment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "denormal_fpenv({}", self.default)?;
        if self.float != self.default {
            write!(f, ", float: {}", self.float)?;
        }
        f.write_str(")")
    }
}
