use crate::fixture;

fn offers(text: &str) -> Vec<String> {
    let (snapshot, offset) = fixture(text);
    let items = snapshot.completions(offset).map(|completions| completions.items);
    items.into_iter().flatten().map(|item| item.text).collect()
}

/// A function with `line` at the top of the block where two paths meet.
fn module(line: &str) -> String {
    format!(
        "%S = type {{ i8 }}\n@g = global i8 0\ndeclare void @use(ptr nonnull, i64)\n\
         define i32 @f(i32 %a, ptr %p, i1 %c) {{\nentry:\n  %wide = zext i32 %a to i64\n  \
         br i1 %c, label %then, label %join\nthen:\n  %t = add i32 %a, 1\n  br label %join\n\
         join:\n  {line}\n  %later = add i32 %a, 2\n  ret i32 %later\n}}\n"
    )
}

fn in_join(line: &str) -> String {
    offers(&module(line)).join(" | ")
}

#[test]
fn values_dominate_the_cursor_and_have_the_right_type() {
    assert_eq!(in_join("%x = add nsw i32 %$0"), "%a");
    assert_eq!(in_join("%x = add i64 1, $0"), "%wide | poison");
    assert_eq!(in_join("%x = add i64 1, %w$0"), "%wide");
    assert_eq!(in_join("store i8 0, ptr $0"), "%p | null | poison | @g | @f | @use");
    assert_eq!(in_join("call void @use(ptr align 4 %$0"), "%p");
    assert_eq!(in_join("call void @use(ptr %p, $0)"), "i64 %wide | i64");
    assert_eq!(in_join("ret $0"), "i32 %a | i32");
}

#[test]
fn a_phi_gets_its_missing_predecessors_and_their_values() {
    assert_eq!(in_join("%x = phi i32 [ %$0"), "%t | %a");
    assert_eq!(in_join("%x = phi i32 [ %t, %then ], [ 0, $0"), "%entry");
    assert_eq!(in_join("%x = phi i32 [ 0, %entry ], $0"), "[ poison, %then ]");
}

#[test]
fn words_suit_their_place() {
    assert_eq!(in_join("br label $0"), "%then | %join");
    assert_eq!(in_join("%x = getel$0"), "getelementptr");
    assert_eq!(in_join("%x = udiv ex$0"), "exact");
    assert_eq!(in_join("%x = add ex$0"), "");
    assert_eq!(in_join("%x = icmp sl$0"), "slt | sle");
    assert_eq!(in_join("%x = fcmp un$0"), "uno | une");
    assert_eq!(in_join("%x = alloca %$0"), "%S");
    assert_eq!(in_join("call void @use(ptr nonn$0"), "nonnull");
    assert_eq!(in_join("%x = load i8, ptr %p, !tbaa.$0"), "!tbaa.struct");
    assert!(in_join("call void @llvm.memc$0").starts_with("@llvm.memcpy | @llvm.memcpy.inline"));
    assert_eq!(in_join("; add $0"), "");
    assert_eq!(offers("declare void @f() nounw$0"), ["nounwind"]);
    assert_eq!(offers("define void @f() {\n  ret void\n}\ndecl$0"), ["declare"]);
    assert_eq!(offers("!0 = !DILocation(line: 1, lin$0"), ["inlinedAt:"]);
    assert_eq!(offers("!0 = !DIBasicType(encoding: DW_ATE_boo$0"), ["DW_ATE_boolean"]);
}

#[test]
fn the_signature_marks_the_argument_that_is_being_typed() {
    let active = |line| {
        let (snapshot, offset) = fixture(&module(line));
        let signature = snapshot.signature(offset)?;
        Some(signature.text[signature.parameters.get(signature.active)?.clone()].to_owned())
    };
    assert_eq!(
        active("call void @use(ptr getelementptr (i8, ptr @g, $0").as_deref(),
        Some("ptr nonnull")
    );
    assert_eq!(active("call void @use(ptr %p, $0").as_deref(), Some("i64"));
    assert_eq!(active("%x = call i8 @llvm.ctlz(i8 1, $0").as_deref(), Some("i1 immarg"));
    assert_eq!(active("call void @use(ptr %p, i64 0) $0"), None);
}

#[test]
fn what_is_typed_in_full_comes_first() {
    let text =
        "define void @f() {\n  br label %exit$0\nexit.early:\n  ret void\nexit:\n  ret void\n}";
    assert_eq!(offers(text), ["%exit", "%exit.early"]);
    let many: String = (0..400).map(|index| format!("declare void @g{index}()\n")).collect();
    let text = format!("{many}declare void @g()\ndefine void @f() {{\n  call void @g$0\n}}");
    assert_eq!(offers(&text)[0], "@g");
}
