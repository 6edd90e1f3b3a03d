use analysis::{Cancel, Markup, Part, Piece, Snapshot, Text};
use itertools::Itertools;

const MODULE: &str = r#"target datalayout = "e-i64:64-p1:32:32"
%S = type { i8, i32, [4 x i64] }
@w = weak global [3 x i16] zeroinitializer
define i1 @_Z1fv(ptr %p, ptr addrspace(1) %far, i64 %i, double %d) #0 {
  %q = getelementptr %S, ptr %p, i64 1, i32 2, i64 %i, !dbg !3
    #dbg_value(ptr %q, !5, !DIExpression(), !3)
  %r = cmpxchg weak ptr %q, i8 -2, i8 1 acquire acquire
  %a = icmp ult i64 %i, 1
  %b = fcmp ult double %d, 0x3FF8000000000000
  %n = call i64 @llvm.ctpop.i64(i64 %i)
  ret i1 %b
}
@floats = global { float, half, float } { float f0x3DCCCCCD, half 0xH3E00, float 0.25 }
@raw = global b64 0
attributes #0 = { cold "a"="b" }
!1 = !DIFile(filename: "a.c", directory: "/src")
!2 = distinct !DISubprogram(name: "inner", file: !1)
!3 = !DILocation(line: 7, column: 2, scope: !2, inlinedAt: !4)
!4 = !DILocation(line: 9, scope: !2, inlinedAt: !4)
!5 = !DILocalVariable(name: "slot", scope: !2, line: 6)
"#;

/// Checks the hover of the token that ends `before`.
#[track_caller]
fn shows(before: &str, wanted: &str) {
    let shown = hover(MODULE, before);
    assert!(shown.contains(wanted), "{shown}");
}

pub fn hover(text: &str, before: &str) -> String {
    let offset = text.find(before).unwrap() + before.len() - 1;
    plain(&Snapshot::new(text).hover(offset, &Cancel::default()).unwrap().unwrap().markup)
}

pub fn plain(markup: &Markup) -> String {
    let line = |text: &Text| -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Plain(words) | Piece::Code(words) | Piece::Strong(words) => words.clone(),
            Piece::Line(_) => "line".into(),
            Piece::Link { url, .. } => url.clone(),
            Piece::Source { path, line, column } => format!("{}:{line}:{column}", path.display()),
            _ => String::new(),
        };
        text.pieces.iter().map(piece).collect()
    };
    let part = |part: &Part| match part {
        Part::Paragraph(text) => line(text),
        Part::Rows(rows) => rows.iter().map(|row| row.iter().map(line).join(" | ")).join("\n"),
        Part::Listing(code) => code.clone(),
        _ => String::new(),
    };
    markup.parts.iter().map(part).join("\n")
}

#[test]
fn a_word_is_explained_in_its_context() {
    shows("= weak", "Linkage");
    shows("cmpxchg weak", "may fail");
    shows("icmp ult", "unsigned");
    shows("fcmp ult", "NaN");
    shows("= cmpxchg", "LangRef.html#cmpxchg-instruction");
    shows("@llvm.ctpop.i64", "set bits");
    shows("i8 -2", "0xfe: -2 signed, 254 unsigned");
    shows("0x3FF8", "1.5");
    shows("f0x3DCC", "0.1");
    shows("0xH3E", "1.5");
    shows("float 0.2", "0x3E800000");
    shows("global b6", "provenance");
}

#[test]
fn sizes_and_offsets_follow_the_data_layout() {
    shows(
        "%S",
        "40 bytes, aligned to 8\nfield 0 | offset 0 | i8, then 3 of padding\nfield 1 | offset 4",
    );
    shows("global [", "[3 x i16]: 6 bytes, aligned to 2");
    shows("%p, ptr", "ptr addrspace(1): 4 bytes");
    shows("%q", "element %i of field 2 of element 1 of %p: i64 at byte offset 8 × %i + 48");
    shows("\"e-", "pointers in address space 1 have 32 bits");
}

#[test]
fn names_are_demangled_and_expanded() {
    shows("@_Z1fv", "f()\nAttributes: cold");
    shows(") #0", "cold | Rarely called");
    shows("!dbg !3", "!2 = distinct !DISubprogram");
    shows("!dbg !3", "Source: /src/a.c:7:2 in inner\ninlined at /src/a.c:9:0");
    shows("weak ptr %q", "Source variable slot at /src/a.c:6:0");
}

#[test]
fn proven_facts_lead_and_a_blocker_is_named_once() {
    let text = "declare void @_ZN2io5flushEi(i32)\n\
        define i32 @f(i32 %x) nounwind {\n  call void @_ZN2io5flushEi(i32 0)\n  %y = and i32 %x, 3\n  ret i32 %y\n}";
    let shown = hover(text, "i32 @f");
    let lines: Vec<&str> = shown.lines().filter(|line| !line.is_empty()).collect();
    assert_eq!(lines[1], "Range: the result is in [0, 4) · AAValueConstantRange");
    assert_eq!(lines[2], "Written: nounwind");
    assert!(lines.len() == 4 && lines[3].starts_with("Not proven: "), "{shown}");
    assert_eq!(
        shown.matches("calls io::flush (line), which is only declared").count(),
        1,
        "{shown}"
    );
    assert!(!shown.contains("_ZN") && !shown.contains("AAIsDead"), "{shown}");
}

#[test]
fn a_bound_that_only_comes_from_the_width_is_left_out() {
    let text = "define void @f(i64 %n) {\nentry:\n  br label %loop\nloop:\n  \
        %i = phi i64 [ 0, %entry ], [ %next, %loop ]\n  %next = add i64 %i, 1\n  \
        %done = icmp eq i64 %i, %n\n  br i1 %done, label %exit, label %loop\nexit:\n  ret void\n}";
    let shown = hover(text, "\nloop");
    assert!(shown.contains("never-endless") && !shown.contains("at most"), "{shown}");
    assert!(hover(&text.replace("i64", "i8"), "\nloop").contains("at most 256"));
}

#[test]
fn a_hover_that_cannot_wait_says_what_it_leaves_out() {
    let text = format!("define i8 @f(i8 %a) {{\n  ret i8 %a\n}}\n;{}", " ".repeat(1 << 20));
    let (snapshot, cancel) = (Snapshot::new(&text), Cancel::default());
    let offset = text.find("ret").unwrap();
    let shown = || plain(&snapshot.hover(offset, &cancel).unwrap().unwrap().markup);
    assert!(shown().contains("The analyses are still running") && !snapshot.is_warm_at(offset));
    snapshot.analyse(&cancel).unwrap();
    assert!(shown().contains("similar regions has not finished") && snapshot.is_warm_at(offset));
    snapshot.diagnostics(analysis::Severity::Hint, &cancel).unwrap();
    assert!(!shown().contains("finished") && !shown().contains("running"));
}
