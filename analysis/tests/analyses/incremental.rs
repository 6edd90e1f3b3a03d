//! After any edits, a snapshot says exactly what a fresh analysis of its text says.

use std::ops::Range;

use analysis::{Cancel, SimilarGroup, Snapshot};

use crate::{cases, diagnostics, hover};

const SNIPPETS: [&str; 22] = [
    "\n",
    "}",
    "{",
    "\"",
    "; ",
    "/*",
    "*/",
    "%",
    "@",
    " ",
    "0",
    "internal ",
    "weak ",
    " nounwind",
    "nsw ",
    "\ndefine void @added() {\n",
    "\n  call void @unknown()\n",
    "\n  unreachable\n",
    "\n%T = type { i32 }\n",
    "\ntarget datalayout = \"p:32:32\"\n",
    "\n!0 = !{}\n",
    "\n; *** IR Dump After X ***\n",
];

/// What its functions do depends on types, attribute groups and metadata that they only reach.
const INDIRECT: &str = "%inner = type { i32, i32 }
%outer = type { i8, %inner }
declare void @callee(ptr) #0
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define i32 @ranged(ptr %p) #1 {
  %v = load i32, ptr %p, !range !0
  %c = icmp ult i32 %v, 5
  br i1 %c, label %small, label %large
small:
  ret i32 0
large:
  ret i32 1
}
define void @calling(ptr %p) {
  call void @callee(ptr %p)
  ret void
}
define i32 @typed() {
  %a = alloca %outer
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 12, i1 false)
  %f = getelementptr %outer, ptr %a, i32 0, i32 1, i32 1
  %v = load i32, ptr %f, !tbaa !1
  ret i32 %v
}
attributes #0 = { nounwind willreturn memory(argmem: read) }
attributes #1 = { mustprogress }
!0 = !{i32 0, i32 5}
!1 = !{!2, !2, i64 0}
!2 = !{!\"int\", !3, i64 0}
!3 = !{!\"root\"}
";

/// An edit of the kinds that people make, or a slip.
pub fn random_edit(rng: &mut fastrand::Rng, text: &str) -> (Range<usize>, String) {
    let at = rng.usize(..text.len());
    let line_at = |at: usize| {
        text[..at].rfind('\n').map_or(0, |end| end + 1)
            ..text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
    };
    let word_at = |at: usize, is_part: fn(char) -> bool| {
        let start = at + text[at..].find(is_part).unwrap_or(0);
        start..start + text[start..].find(|next| !is_part(next)).unwrap_or(0)
    };
    let global_at = |at: usize| {
        word_at(at + text[at..].find('@').unwrap_or(0), |c| c.is_alphanumeric() || c == '_')
    };
    let other = rng.usize(..text.len());
    match rng.u8(..8) {
        0 => (line_at(at), String::new()),
        1 => (line_at(at).start..line_at(at).start, text[line_at(other)].to_owned()),
        2 | 3 => (global_at(at), text[global_at(other)].to_owned()),
        4 => (
            word_at(at + text[at..].find(", ").unwrap_or(0), |c| c.is_ascii_digit()),
            rng.u8(..9).to_string(),
        ),
        5 => (at..(at + rng.usize(..40)).min(text.len()), String::new()),
        6 => {
            let after_define = text[at..].find("define ").map_or(at, |found| at + found + 7);
            (after_define..after_define, ["internal ", "weak "][rng.usize(..2)].to_owned())
        }
        _ => (at..at, SNIPPETS[rng.usize(..SNIPPETS.len())].to_owned()),
    }
}

/// The hovers of all function names and parameters, which between them show every AA.
fn hovers(snapshot: &Snapshot, text: &str) -> Vec<String> {
    let headers = text
        .match_indices("\ndefine ")
        .map(|(start, _)| (start + 1, text[start + 1..].lines().next().unwrap()));
    let names = headers.flat_map(|(start, line)| {
        line.match_indices(['@', '%']).map(move |(column, _)| start + column)
    });
    names.map(|offset| hover(snapshot, offset)).collect()
}

#[test]
fn edits_give_what_a_fresh_analysis_gives() {
    let cancel = Cancel::default();
    let others = [include_str!("../../../examples/tour.ll"), INDIRECT];
    let samples = [&cases::ALL[..], &others].concat();
    for seed in 0..testkit::cases(40) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut text = samples[seed as usize % samples.len()].to_owned();
        let mut snapshot = Snapshot::new(&text);
        let mut undo: Vec<(Range<usize>, String)> = Vec::new();
        for step in 0..16 {
            let (range, replacement) = undo.pop_if(|_| rng.u8(..3) == 0).unwrap_or_else(|| {
                let (range, replacement) = random_edit(&mut rng, &text);
                undo.push((
                    range.start..range.start + replacement.len(),
                    text[range.clone()].to_owned(),
                ));
                (range, replacement)
            });
            text.replace_range(range.clone(), &replacement);
            snapshot = snapshot.edit(range, &replacement);
            // Some versions are never looked at, as when the user types quickly.
            if rng.u8(..4) > 0 {
                let fresh = Snapshot::new(&text);
                assert_eq!(
                    diagnostics(&snapshot),
                    diagnostics(&fresh),
                    "seed {seed}, step {step}:\n{text}"
                );
                assert_eq!(
                    snapshot.facts(&cancel),
                    fresh.facts(&cancel),
                    "seed {seed}, step {step}:\n{text}"
                );
                assert_eq!(
                    hovers(&snapshot, &text),
                    hovers(&fresh, &text),
                    "seed {seed}, step {step}:\n{text}"
                );
            }
        }
    }
}

#[test]
fn each_change_to_what_functions_only_reach_gives_what_a_fresh_analysis_gives() {
    let changes = [
        ("{ i32, i32 }", "{ i32 }"),
        ("{ i32, i32 }", "{ i8, i8 }"),
        ("nounwind willreturn", "noreturn"),
        ("argmem: read", "none"),
        ("i32 0, i32 5", "i32 5, i32 9"),
        ("i32 0, i32 5", "i8 0, i8 5"),
        ("!3, i64 0", "!2, i64 0"),
    ];
    let before = Snapshot::new(INDIRECT);
    let said_before = (diagnostics(&before), hovers(&before, INDIRECT));
    for (old, new) in changes {
        let at = INDIRECT.find(old).unwrap();
        let text = INDIRECT.replacen(old, new, 1);
        let (edited, fresh) = (before.edit(at..at + old.len(), new), Snapshot::new(&text));
        let said = (diagnostics(&edited), hovers(&edited, &text));
        assert_eq!(said, (diagnostics(&fresh), hovers(&fresh, &text)), "{new}");
        assert_ne!(said, said_before, "{new}");
    }
}

#[test]
fn mended_similar_regions_save_about_what_a_new_search_does() {
    let Some(mut text) = testkit::input("c-O2.ll") else { return };
    let groups = |snapshot: &Snapshot| snapshot.similar_groups(false, &Cancel::default()).unwrap();
    let saving = |groups: &[SimilarGroup]| groups.iter().map(|group| group.saving).sum::<i64>();
    let snapshot = Snapshot::new(&text);
    let region = groups(&snapshot)[0].regions[0].clone();

    // A copy of a function repeats all its regions.
    let start = text[..region.range.start].rfind("\ndefine ").unwrap();
    let end = start + text[start..].find("\n}\n").unwrap() + 3;
    let copy = text[start..end].replacen(&format!("@{}(", region.function), "@copy(", 1);
    text.insert_str(end, &copy);
    let mended = groups(&snapshot.edit(end..end, &copy));

    let mut regions: Vec<_> = mended.iter().flat_map(|group| &group.regions).collect();
    assert!(regions.iter().any(|region| region.function == "copy"));
    regions.sort_by_key(|region| region.range.start);
    assert!(regions.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
    let (mended, fresh) = (saving(&mended), saving(&groups(&Snapshot::new(&text))));
    println!("mended groups save {mended} bytes, and those of a new search {fresh}");
    assert!(mended * 10 >= fresh * 9);
}
