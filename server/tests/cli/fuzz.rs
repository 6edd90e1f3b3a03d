//! A mutated `ll-analyzer.toml` is either used, or refused in one line that says where it is wrong.

use fastrand::Rng;
use testkit::fuzz;

use super::{folder_with, run_in};

const SETTINGS: &str = r#"llvm = 21
exclude = ["build/**", "./*.gen.ll", "!sub/{a,b}[0-9].ll"]

[diagnostics.levels]
undefined-behavior = "error"
dead-code = "off"

[source-map]
"/ci/checkout" = "."
"#;

const PIECES: [&str; 16] = [
    "[", "]", "{", "}", "\"", "'''", "=", ".", ",", "#", "**", "/", "..", "\\\\", "\\u0000",
    "\\u001b",
];

#[test]
fn mutated_settings_break_nothing() {
    let module = "declare void @f()\n";
    let folder = folder_with(&[("a.ll", module), ("sub/b1.ll", module), ("build/c.ll", module)]);
    let generate = |rng: &mut Rng| fuzz::mutated(rng, SETTINGS, &PIECES);
    fuzz::run("settings", 100, generate, |_, text| {
        std::fs::write(folder.path().join("ll-analyzer.toml"), text).unwrap();
        let outcome = run_in(folder.path(), "check --level error .", b"");
        if outcome.status == 0 {
            return;
        }
        assert_eq!(outcome.status, 2, "{}", outcome.stderr);
        let message = outcome.stderr.trim_end();
        assert!(!message.contains(['\n', '\r', '\0', '\u{1b}']), "{message:?}");
        let line = message.split("ll-analyzer.toml:").nth(1).and_then(|it| it.split(':').next());
        let line: usize = line.and_then(|line| line.parse().ok()).expect(message);
        assert!(line <= text.split('\n').count(), "{message}");
    });
}
