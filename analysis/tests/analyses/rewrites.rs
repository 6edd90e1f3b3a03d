//! The text that the actions give, its validity, and its behaviour.

use analysis::Action::{AddAttributes, CanonicalizeLoop, RemoveDead, Renumber};
use expect_test::expect;
use testkit::{Corpus, Csmith, Level, Llvm};

use crate::apply;

#[test]
fn dead_code_goes_and_comments_stay() {
    let text = "\
declare void @use(i32)

; Function Attrs: cold
define internal void @helper() cold {
  ret void
}

define void @f(i8 %x) {
entry:
  %wide = zext i8 %x to i32 ; the input
  %big = icmp ugt i32 %wide, 300
  br i1 %big, label %never, label %rest

never:                                            ; preds = %entry
; CHECK-NOT: helper
  call void @helper()
  br label %rest

rest:                                             ; preds = %never, %entry
  %r = phi i32 [ 1, %never ], [ %wide, %entry ]
  call void @use(i32 %r)
  ret void
}
";
    let after = apply(text, &[RemoveDead]).unwrap();
    expect![[r#"
        declare void @use(i32)

        define void @f(i8 %x) {
        entry:
          %wide = zext i8 %x to i32 ; the input
          br label %rest
        ; CHECK-NOT: helper

        rest:                                             ; preds = %entry
          %r = phi i32 [ %wide, %entry ]
          call void @use(i32 %r)
          ret void
        }
    "#]]
    .assert_eq(&after);
    assert_eq!(
        apply(&text.replace('\n', "\r\n"), &[RemoveDead]).unwrap(),
        after.replace('\n', "\r\n")
    );
}

#[test]
fn a_deoptimizing_call_keeps_its_return_and_other_functions_are_still_cleaned() {
    let kept = "declare void @llvm.experimental.deoptimize.isVoid(...)\ndefine void @f() {\n  \
        call void (...) @llvm.experimental.deoptimize.isVoid() noreturn [ \"deopt\"() ]\n  ret void\n}\n";
    let after =
        apply(&format!("{kept}define internal void @g() {{\n  ret void\n}}\n"), &[RemoveDead]);
    assert_eq!(after.unwrap(), kept);
}

#[test]
fn a_preds_comment_may_list_nothing() {
    let text = "define void @f() {\n  br label %7\n7: ; preds = \n  ret void\n}\n";
    assert_eq!(apply(text, &[Renumber]).unwrap(), text.replace('7', "1"));
}

#[test]
fn a_shared_group_stays_right_for_its_other_users() {
    let text = "\
declare void @reads() #0
define i32 @get(ptr %p) #0 {
  %v = load i32, ptr %p, align 4
  ret i32 %v
}
attributes #0 = { nounwind memory(read) }
";
    expect![[r#"
        declare void @reads() #0
        define i32 @get(ptr captures(none) readonly nonnull noundef align 4 dereferenceable(4) %p) memory(argmem: read) nosync nofree willreturn norecurse #1 {
          %v = load i32, ptr %p, align 4
          ret i32 %v
        }
        attributes #0 = { nounwind memory(read) }
        attributes #1 = { nounwind }
    "#]]
    .assert_eq(&apply(text, &[AddAttributes]).unwrap());
}

/// Checks that `@f` gets an attribute if `$` in the text is `sound`, and not if it is `unsound`.
#[track_caller]
fn assert_written_only(attribute: &str, text: &str, sound: &str, unsound: &[&str]) {
    let is_written = |filling: &str| {
        let after = apply(&text.replace('$', filling), &[AddAttributes]).unwrap();
        let header = after.lines().find(|line| line.starts_with("define") && line.contains("@f("));
        header.unwrap().contains(attribute)
    };
    assert!(is_written(sound), "{sound}");
    for filling in unsound {
        assert!(!is_written(filling), "{filling}");
    }
}

#[test]
fn an_attribute_that_forbids_poison_needs_a_defined_value() {
    let passes = "define internal void @f(ptr %p) {\n ret void\n}
define void @g(i1 %unknown, i1 noundef %defined) {
  %a = alloca [2 x [2 x i32]]
  $ %p)
  ret void
}";
    assert_written_only(
        "dereferenceable",
        passes,
        "%p = select i1 %defined, ptr %a, ptr %a\n call void @f(ptr",
        &[
            "%p = select i1 %unknown, ptr %a, ptr %a\n call void @f(ptr",
            "%p = getelementptr i8, ptr %a, i64 4\n call void @f(ptr align 64",
            "%p = getelementptr nuw [2 x i32], ptr %a, i64 1, i64 -1\n call void @f(ptr",
        ],
    );
    let reloads = "define i32 @f(i32 noundef %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %v = load i32, ptr %a$
  ret i32 %v
}";
    let bounded = ", !range !{i32 0, i32 10}";
    assert_written_only("noundef i32 @f", reloads, "", &[bounded]);
    let guarded = "define internal i32 @f(i32 %x) $ {\n ret i32 %x\n}
define void @g() {\n call i32 @f(i32 1)\n ret void\n}";
    assert_written_only("noundef", guarded, "", &["speculatable"]);
}

#[test]
fn accesses_that_no_instruction_shows_are_counted() {
    let forwards = "declare void @reads(...) memory(argmem: read)
define void @f(...) {\n $\n ret void\n}";
    let thunk = "musttail call void (...) @reads(...)";
    assert_written_only("memory(none)", forwards, "call void (...) @reads()", &[thunk]);
    let lends = "define void @g(ptr $ dereferenceable(4) %p) {\n ret void\n}
define void @f(ptr %p) {\n call void @g(ptr %p)\n ret void\n}";
    assert_written_only("readnone", lends, "", &["writable"]);
    assert_written_only("memory(none)", lends, "", &["writable"]);
}

#[test]
fn a_variable_may_have_changed_when_a_call_returns_again() {
    let text = "declare i32 @once(ptr)
declare i32 @setjmp(ptr) returns_twice
define i32 @f(ptr %buffer) {
  %a = alloca i32
  store i32 0, ptr %a
  call i32 $(ptr %buffer)
  %v = load i32, ptr %a
  store i32 1, ptr %a
  call i32 @once(ptr %buffer)
  ret i32 %v
}";
    assert_written_only("range(i32 0, 1)", text, "@once", &["@setjmp", "@llvm.eh.sjlj.setjmp"]);
}

#[test]
fn a_pasted_line_is_renumbered_into_the_chain() {
    let text = "define i32 @f(i32 %0) {\n  %2 = add i32 %0, 1\n  %2 = mul i32 %2, 3\n  br label %3\n3: ; preds = %1\n  ret i32 %2\n}\n";
    let repaired = "define i32 @f(i32 %0) {\n  %2 = add i32 %0, 1\n  %3 = mul i32 %2, 3\n  br label %4\n4: ; preds = %1\n  ret i32 %3\n}\n";
    assert_eq!(apply(text, &[Renumber]).unwrap(), repaired);
}

#[test]
fn renumbering_gives_no_meaning_to_an_undefined_number() {
    let function = |body: &str| format!("define i32 @f(i32 %0) {{\n{body}\n}}\n");
    for body in
        ["%3 = add i32 %0, 7\n%4 = sub i32 %2, %3\nret i32 %4", "br label %2\n3:\nret i32 %0"]
    {
        assert!(
            apply(&function(body), &[Renumber]).unwrap_err().contains("`%2` is used"),
            "{body}"
        );
    }
    // No value gets the number 9, so it stays undefined.
    let beyond = function("%3 = add i32 %0, %9\nret i32 %3");
    assert_eq!(apply(&beyond, &[Renumber]).unwrap(), beyond.replace("%3", "%2"));
}

#[test]
fn each_action_works_on_the_result_of_the_one_before() {
    let text =
        "define i32 @f(i32 %0) {\n  %2 = add i32 %0, 1\n  %3 = mul i32 %0, 3\n  ret i32 %3\n}\n";
    let both = "define i32 @f(i32 %0) {\n  %2 = mul i32 %0, 3\n  ret i32 %2\n}\n";
    assert_eq!(apply(text, &[RemoveDead, Renumber]).unwrap(), both);
}

#[test]
fn induction_variables_are_computed_from_a_canonical_one() {
    let text = "\
define void @f(ptr %start, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %less, %loop ]
  %p = phi ptr [ %start, %entry ], [ %further, %loop ]
  store i32 %i, ptr %p
  %further = getelementptr inbounds i32, ptr %p, i64 1
  %less = sub i32 %i, 1
  %more = icmp sgt i32 %i, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
";
    let after = apply(text, &[CanonicalizeLoop]).unwrap();
    expect![[r#"
        define void @f(ptr %start, i32 %n) {
        entry:
          %iv.any = icmp sgt i32 %n, 0
          %iv.rounds = select i1 %iv.any, i32 %n, i32 0
          br label %loop
        loop:
          %iv = phi i32 [ 0, %entry ], [ %iv.next, %loop ]
          %iv.next = add i32 %iv, 1
          %i = sub i32 %n, %iv
          %iv.cast = zext i32 %iv to i64
          %iv.scaled = mul i64 %iv.cast, 4
          %p = getelementptr i8, ptr %start, i64 %iv.scaled
          store i32 %i, ptr %p
          %iv.test = icmp ne i32 %iv, %iv.rounds
          br i1 %iv.test, label %loop, label %done
        done:
          ret void
        }
    "#]]
    .assert_eq(&after);
    assert_eq!(apply(&after, &[CanonicalizeLoop]).unwrap(), after);
}

#[test]
fn canonical_loops_keep_csmith_checksums() {
    let Some(csmith) = Csmith::find() else { return };
    let mut changed = 0;
    for level in [Level::Sroa, Level::O2] {
        for program in csmith.programs(level).take(testkit::cases(20) as usize) {
            let after = apply(&program.ir, &[CanonicalizeLoop])
                .unwrap_or_else(|why| panic!("seed {}: {why}", program.seed));
            if after != program.ir {
                csmith.assert_same_checksum(&program, &after);
                changed += 1;
            }
        }
    }
    println!("{changed} programs had a loop to rewrite");
    assert!(changed > 0);
}

#[test]
fn valid_files_stay_valid() {
    let (Some(llvm), Some(corpus)) = (Llvm::find(), Corpus::find()) else { return };
    let mut failures = Vec::new();
    for file in corpus.valid_files() {
        let text = file.text();
        let result = apply(&text, &[CanonicalizeLoop, AddAttributes, RemoveDead])
            .and_then(|after| if after == text { Ok(()) } else { llvm.llvm_as(&after) });
        failures.extend(
            result
                .err()
                .map(|why| format!("{}: {}", file.name, why.lines().next().unwrap_or_default())),
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn csmith_programs_keep_their_checksums() {
    let (Some(llvm), Some(csmith)) = (Llvm::find(), Csmith::find()) else { return };
    for level in [Level::O0, Level::Sroa, Level::O2] {
        for program in csmith.programs(level).take(testkit::cases(20) as usize) {
            let after = apply(&program.ir, &[AddAttributes, RemoveDead])
                .unwrap_or_else(|why| panic!("seed {}: {why}", program.seed));
            csmith.assert_same_checksum(&program, &llvm.opt(&after, &["-O2"]).unwrap());
        }
    }
}

#[test]
fn a_function_goes_with_its_last_needless_call() {
    let program = |result: &str| {
        format!(
            "define internal i8 @leaf(i8 %x) {{\nret i8 %x\n}}\n\
             define internal i8 @middle(i8 %x) {{\n%y = call i8 @leaf(i8 %x)\nret i8 %y\n}}\n\
             define i8 @f(i8 %x) {{\n%y = call i8 @middle(i8 %x)\nret i8 {result}\n}}\n"
        )
    };
    let functions =
        |result| apply(&program(result), &[RemoveDead]).unwrap().matches("define").count();
    assert_eq!((functions("%x"), functions("%y")), (1, 3));
}
