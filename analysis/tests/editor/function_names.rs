use analysis::Snapshot;
use itertools::Itertools;

const SYMBOLS: [&str; 7] = [
    "main",
    "_ZN4util5Stack4pushEi",
    "_ZN4util5Stack4pushEd",
    "_ZN4util3maxIiEET_S1_S1_",
    "_ZN4util4mainEv",
    "_ZN4core3fmt5write17h0123456789abcdefE",
    "_ZN4util5StacklsEi",
];

/// The lines of the functions that fit, or of those that are suggested.
fn lines(wanted: &str) -> Result<Vec<usize>, Vec<usize>> {
    let text = SYMBOLS.map(|name| format!("define void @{name}() {{ ret void }}\n")).concat();
    let snapshot = Snapshot::new(&text);
    let lines = |entries: Vec<analysis::OutlineEntry>| {
        entries.iter().map(|entry| crate::line(&snapshot, entry.range.start)).collect_vec()
    };
    snapshot.functions_named(wanted).map(lines).map_err(lines)
}

#[test]
fn a_name_needs_no_signature_hash_or_path() {
    for (wanted, line) in [
        ("main", 1),
        ("@main", 1),
        ("util::Stack::push(double)", 3),
        ("util::max<int>", 4),
        ("util::max", 4),
        ("util::main", 5),
        ("core::fmt::write", 6),
        ("write", 6),
        ("Stack::operator<<", 7),
    ] {
        assert_eq!(lines(wanted), Ok(vec![line]), "{wanted}");
    }
}

#[test]
fn the_candidates_are_listed_when_several_or_none_fit() {
    assert_eq!(lines("util::Stack::push"), Ok(vec![2, 3]));
    assert_eq!(lines("ush"), Err(vec![2, 3]));
    assert_eq!(lines("wirte"), Err(vec![6]));
    assert_eq!(lines("nothing"), Err((1..=7).collect()));
}
