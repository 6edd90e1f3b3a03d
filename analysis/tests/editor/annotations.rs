use analysis::{AnnotationKind, Cancel, Snapshot};

use crate::hover::plain;

const MODULE: &str = "define i64 @f(i64 %x) {\nentry:\n  %half = lshr i64 %x, 2\n  br label %loop\nloop:\n  \
    %i = phi i8 [ 0, %entry ], [ %next, %loop ]\n  %next = add i8 %i, 1\n  %more = icmp ult i8 %next, 8\n  \
    br i1 %more, label %loop, label %exit\nexit:\n  ret i64 %half\n}";

#[test]
fn a_note_is_short_and_its_detail_is_whole() {
    let first = |kind| {
        let notes = Snapshot::new(MODULE).annotations(0..MODULE.len(), &[kind], &Cancel::default());
        let note = notes.unwrap().remove(0);
        assert!(note.text.chars().count() <= 28, "{}", note.text);
        (note.text, plain(&note.detail))
    };
    let (text, detail) = first(AnnotationKind::Range);
    assert!(
        text == "in [0, 2^62)" && detail.contains("[0, 4611686018427387904)"),
        "{text} {detail}"
    );
    let (text, detail) = first(AnnotationKind::Loop);
    assert!(text.starts_with("8 trips") && detail.contains("rises by 1"), "{text} {detail}");
    let (text, detail) = first(AnnotationKind::Attributes);
    assert!(
        text.contains(" +") && detail.contains("willreturn") && detail.contains("memory(none)")
    );
}
