//! The source-language names behind Rust's and C++'s mangled symbols.

mod cost;

use cpp_demangle::DemangleOptions;

use crate::source::Name;

/// Substitutions let a short symbol stand for an enormous name.
const LONGEST: usize = 2000;

/// The name without Rust's hash, if it is a mangled one.
pub(super) fn demangle(name: Name) -> Option<String> {
    demangle_with(name, DemangleOptions::new())
}

/// The same without C++'s parameters and result type.
pub(super) fn demangle_without_signature(name: Name) -> Option<String> {
    demangle_with(name, DemangleOptions::new().no_params().no_return_type())
}

fn demangle_with(name: Name, options: DemangleOptions) -> Option<String> {
    let symbol = name.as_str().trim_start_matches("\\01");
    if !symbol.trim_start_matches('_').starts_with(['Z', 'R']) || !symbol.starts_with('_') {
        return None;
    }
    let mut text = Bounded::default();
    // Rust's old scheme is a subset of C++'s, but C++ names do not end in a hash.
    let is_rust = symbol.starts_with("_R") || symbol.contains("17h");
    let written = match rustc_demangle::try_demangle(symbol) {
        Ok(rust) if is_rust => std::fmt::write(&mut text, format_args!("{rust:#}")),
        _ if !cost::is_affordable(symbol) => return None,
        _ => cpp_demangle::Symbol::new(symbol).ok()?.structured_demangle(&mut text, &options),
    };
    match written {
        Ok(()) => Some(text.0),
        Err(_) => (text.0.len() >= LONGEST).then(|| text.0 + "…"),
    }
}

#[derive(Default)]
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0 += text;
        if self.0.len() < LONGEST { Ok(()) } else { Err(std::fmt::Error) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_languages_are_demangled_and_other_names_are_not() {
        let of = |symbol| demangle(Name::new(symbol));
        assert_eq!(of("_ZN3foo3barEi").as_deref(), Some("foo::bar(int)"));
        assert_eq!(
            of("_ZN4core3fmt5write17h0123456789abcdefE").as_deref(),
            Some("core::fmt::write")
        );
        assert_eq!(of("_RNvC3foo3bar").as_deref(), Some("foo::bar"));
        assert_eq!([of("main"), of("i"), of("_Z9")], [None, None, None]);
    }

    /// Each of these would take `cpp_demangle` minutes or far longer.
    #[test]
    fn a_name_that_nests_too_deep_is_left_as_it_is() {
        let nested = |start: &str, open: &str, middle: &str, close: &str, depth| {
            Name::new(&format!("{start}{}{middle}{}Ev", open.repeat(depth), close.repeat(depth)))
        };
        assert!(demangle(nested("_Z1fI", "St1aI", "i", "E", 8)).is_some());
        for name in [
            nested("_ZN1a", "cvT_I", "i", "E", 30),
            nested("_Z1fI", "S_I", "S9_", "E", 29),
            nested("_Z1fI", "S_I", "i", "", 29),
            nested("_Z1fIX", "nw", "i", "", 40),
        ] {
            assert_eq!(demangle(name), None, "{name}");
        }
    }

    #[test]
    fn no_name_of_a_real_program_is_too_dear() {
        let Some(text) = testkit::input("cpp-O0g.ll") else { return };
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let symbols: std::collections::BTreeSet<&str> =
            words.filter(|word| word.starts_with("_Z")).collect();
        assert!(symbols.len() > 1000);
        for symbol in symbols {
            let is_lost = !cost::is_affordable(symbol) && cpp_demangle::Symbol::new(symbol).is_ok();
            assert!(!is_lost, "{symbol}");
        }
    }
}
