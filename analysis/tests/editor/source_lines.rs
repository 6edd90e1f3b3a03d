use analysis::{Cancel, Snapshot, SourceFrame};

use crate::hover::hover;

/// `%x` is inlined through `depth` frames of the standard library into line 5 of `main.rs`.
fn module(depth: usize) -> String {
    let mut text =
        "define i8 @f(i8 %a) !dbg !2 {\n  %x = add i8 %a, 1, !dbg !10\n  ret i8 %x, !dbg !4\n}\n\
        !0 = !DIFile(filename: \"main.rs\", directory: \"/src\")\n\
        !1 = !DIFile(filename: \"library/core/src/ops.rs\", directory: \"/rustc/abc\")\n\
        !2 = distinct !DISubprogram(name: \"f\", file: !0, line: 3)\n\
        !3 = distinct !DISubprogram(name: \"add\", file: !1)\n\
        !4 = !DILocation(line: 6, scope: !2)\n"
            .to_owned();
    for index in 10..10 + depth {
        text += &format!(
            "!{index} = !DILocation(line: {index}, scope: !3, inlinedAt: !{})\n",
            index + 1
        );
    }
    text + &format!("!{} = !DILocation(line: 5, column: 9, scope: !2)\n", 10 + depth)
}

#[test]
fn the_users_frame_leads_and_the_chain_is_whole() {
    let text = module(100);
    let frames = Snapshot::new(&text).source_frames(text.find("  %x =").unwrap());
    assert_eq!((frames.len(), SourceFrame::preferred(&frames)), (101, 100));
    let shown = hover(&text, "%x");
    assert!(shown.contains("Source: /src/main.rs:5:9 in f\nwhich inlines /rustc"), "{shown}");
    assert_eq!(shown.matches("which inlines").count(), 100);
}

#[test]
fn a_header_leads_to_its_function_and_only_dbg_or_an_opcode_stands_for_the_source() {
    let text = module(1);
    let snapshot = Snapshot::new(&text);
    assert_eq!(snapshot.source_frames(0)[0].line, 3);
    let stands = |word| snapshot.stands_for_source(text.find(word).unwrap() + 1);
    assert_eq!(["!dbg !10", "add i8", "!10", "%x"].map(stands), [true, true, false, false]);
}

#[test]
fn a_line_leads_to_its_instructions_and_to_what_was_inlined_there() {
    let snapshot = Snapshot::new(&module(2));
    let lines = |file: &str, line| {
        let ranges =
            snapshot.instructions_from(line, &mut |it| it.ends_with(file), &Cancel::default());
        Vec::from_iter(ranges.unwrap().iter().map(|range| crate::line(&snapshot, range.start)))
    };
    assert_eq!([lines("main.rs", 5), lines("main.rs", 6), lines("ops.rs", 11)], [[2], [3], [2]]);
    assert!(lines("ops.rs", 5).is_empty());
}
