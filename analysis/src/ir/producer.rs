//! Which release of LLVM wrote a module, and which one an action writes for.

use super::Module;
use crate::source::Version;

/// The first minor version of Rust 1 that came with each release of LLVM.
const RUSTC: [(u32, u32); 9] =
    [(60, 14), (65, 15), (70, 16), (73, 17), (78, 18), (82, 19), (87, 20), (91, 21), (95, 22)];

impl Module {
    /// The newest release that `!llvm.ident` names. Linking modules gives several.
    pub fn producer(&self) -> Option<Version> {
        let nodes = self.named_metadata("llvm.ident").filter_map(|entry| self.node(&entry.value));
        nodes.filter_map(|node| release_of(node.operands().next()?.as_str()?)).max()
    }

    /// The release that has to read what an action writes.
    pub fn output_version(&self) -> Version {
        self.chosen_version().or_else(|| self.producer()).unwrap_or(Version::DEFAULT)
    }
}

/// Reads `Debian clang version 19.1.7 (3)` and the like. A release that is not known here counts as
/// the nearest that is.
fn release_of(ident: &str) -> Option<Version> {
    let (program, rest) = ident.split_once(" version ")?;
    let mut numbers = rest.split(['.', ' ', '-']).map(str::parse::<u32>);
    let major = numbers.next()?.ok()?;
    let number = match program.rsplit(' ').next()? {
        "clang" | "flang" | "flang-new" | "LLVM" => major,
        "rustc" if major == 1 => {
            let minor = numbers.next()?.ok()?;
            RUSTC.iter().rfind(|(first, _)| *first <= minor).map_or(0, |(_, release)| *release)
        }
        _ => return None,
    };
    Version::new(number.clamp(Version::OLDEST.number(), Version::NEWEST.number()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compilers_ident_names_its_release() {
        let release = |ident| release_of(ident).map(Version::number);
        assert_eq!(release("Debian clang version 14.0.6"), Some(14));
        assert_eq!(release("clang version 23.0.0git (https://example.org abc)"), Some(23));
        assert_eq!(release("clang version 8.0.1"), Some(14));
        assert_eq!(release("rustc version 1.81.0 (eeb90cda1 2024-09-04)"), Some(18));
        assert_eq!(release("rustc version 1.95.0-nightly"), Some(22));
        assert_eq!(release("ldc version 1.40.0"), None);
        assert_eq!(release("clang"), None);
    }
}
