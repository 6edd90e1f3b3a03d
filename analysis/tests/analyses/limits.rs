//! Input that is small in bytes and huge in meaning.

use analysis::{Cancel, Severity, Snapshot};

fn only_error(text: &str) -> String {
    let errors = Snapshot::new(text).diagnostics(Severity::Error, &Cancel::default()).unwrap();
    assert_eq!(errors.len(), 1);
    errors[0].message.clone()
}

#[test]
fn a_type_that_doubles_with_each_alias_is_shortened() {
    let aliases = (1..60).map(|n| format!("%t{n} = type [2 x {{%t{0}, %t{0}}}]\n", n - 1));
    let text = format!(
        "%t0 = type i8\n{}define i8 @f(%t59 %a) {{\n  ret i8 %a\n}}",
        aliases.collect::<String>()
    );
    let message = only_error(&text);
    assert!(message.len() < 500 && message.contains('…'), "{message}");
}

#[test]
fn a_long_name_is_shortened() {
    let name = "a".repeat(10_000);
    let message = only_error(&format!("@g = global ptr @{name}z"));
    assert!(message.len() < 500 && message.contains("aaz`"), "{message}");
}

#[test]
fn live_sets_that_are_not_known_are_not_empty() {
    let text = "define void @f(i8 %a) {\n  br label\nnext:\n  store i8 %a, ptr null\n  ret void\n}";
    let facts = Snapshot::new(text).facts(&Cancel::default()).unwrap();
    assert_eq!(facts[0].blocks[1].live_in, None);
}
