use analysis::{Action, Cancel, Command, Extent, Snapshot};
use expect_test::expect;
use strum::IntoEnumIterator;
use testkit::{Corpus, Llvm};

const TEXT: &str = "\
; RUN: opt -S %s | FileCheck %s

%unused = type { i8 }
@count = global i32 0

; A note on @f.
define internal i32 @f(i32 %0, i1 %1) #0 {
; CHECK-LABEL: @f(
  %3 = add i32 %0, 1
  br i1 %1, label %4, label %6

4:                                                ; preds = %2
  %5 = call i32 @g(i32 %3)
  br label %6

6:                                                ; preds = %4, %2
  %7 = phi i32 [ %3, %2 ], [ %5, %4 ]
  ret i32 %7
}

; A note on @g.
define i32 @g(i32 %x) {
; CHECK-LABEL: @g(
  %r = call i32 @f(i32 %x, i1 true)
  store i32 %r, ptr @count
  ret i32 %r
}

declare void @never() #1

attributes #0 = { nounwind }
attributes #1 = { cold }
";

fn apply_at(snapshot: &Snapshot, action: Action, line: usize) -> Result<String, String> {
    let text = snapshot.text();
    let range = text.line_to_byte(line)..text.line_to_byte(line + 1) - 1;
    let edits = snapshot.apply(&Command::new(vec![action], Extent::At(range)), &Cancel::default());
    Ok(snapshot.text_after(&edits.map_err(|refusal| refusal.to_string())?))
}

/// The lines that only one of the two texts has.
fn changes(old: &str, new: &str) -> String {
    let only = |text: &str, other: &str, mark: &str| -> String {
        let lines = text.lines().filter(|line| !other.lines().any(|it| it == *line));
        lines
            .map(|line| {
                format!("{mark}{}\n", line.split_whitespace().collect::<Vec<_>>().join(" "))
            })
            .collect()
    };
    only(old, new, "- ") + &only(new, old, "+ ")
}

#[test]
fn each_action_makes_just_its_change() {
    let Some(llvm) = Llvm::find() else { return };
    let mut report = String::new();
    for (action, place) in [
        (Action::DeleteInstruction, "%3 = add"),
        (Action::DeleteBlock, "%5 = call"),
        (Action::TakeBranch, "br i1"),
        (Action::TakeOtherBranch, "br i1"),
        (Action::RemoveArgument, "define internal"),
        (Action::ReplaceWithArgument, "%3 = add"),
        (Action::DeleteBody, "define i32 @g"),
        (Action::DropUnused, "declare"),
        (Action::NameValues, "define internal"),
        (Action::ExtractFunction, "define internal"),
    ] {
        let line = TEXT.lines().position(|line| line.contains(place)).unwrap();
        let result = apply_at(&Snapshot::new(TEXT), action, line).unwrap();
        llvm.llvm_as(&result).unwrap();
        report += &format!("{action}\n{}", changes(TEXT, &result));
    }
    expect![[r#"
        delete-instruction
        - %3 = add i32 %0, 1
        - %5 = call i32 @g(i32 %3)
        - %7 = phi i32 [ %3, %2 ], [ %5, %4 ]
        + %5 = call i32 @g(i32 0)
        + %7 = phi i32 [ 0, %2 ], [ %5, %4 ]
        delete-block
        - br i1 %1, label %4, label %6
        - 4: ; preds = %2
        - %5 = call i32 @g(i32 %3)
        - br label %6
        - 6: ; preds = %4, %2
        - %7 = phi i32 [ %3, %2 ], [ %5, %4 ]
        + br i1 %1, label %6, label %6
        + 6: ; preds = %2, %2
        + %7 = phi i32 [ %3, %2 ], [ %3, %2 ]
        take-branch
        - br i1 %1, label %4, label %6
        - 6: ; preds = %4, %2
        - %7 = phi i32 [ %3, %2 ], [ %5, %4 ]
        + br label %4
        + 6: ; preds = %4
        + %7 = phi i32 [ %5, %4 ]
        take-other-branch
        - br i1 %1, label %4, label %6
        - 4: ; preds = %2
        - %5 = call i32 @g(i32 %3)
        - 6: ; preds = %4, %2
        - %7 = phi i32 [ %3, %2 ], [ %5, %4 ]
        + 6: ; preds = %2
        + %7 = phi i32 [ %3, %2 ]
        remove-argument
        - define internal i32 @f(i32 %0, i1 %1) #0 {
        - br i1 %1, label %4, label %6
        - %r = call i32 @f(i32 %x, i1 true)
        + define internal i32 @f(i32 %0) #0 {
        + 2:
        + br i1 false, label %4, label %6
        + %r = call i32 @f(i32 %x)
        replace-with-argument
        - define internal i32 @f(i32 %0, i1 %1) #0 {
        - %3 = add i32 %0, 1
        - %5 = call i32 @g(i32 %3)
        - %7 = phi i32 [ %3, %2 ], [ %5, %4 ]
        - %r = call i32 @f(i32 %x, i1 true)
        + define internal i32 @f(i32 %0, i1 %1, i32 %arg) #0 {
        + %5 = call i32 @g(i32 %arg)
        + %7 = phi i32 [ %arg, %2 ], [ %5, %4 ]
        + %r = call i32 @f(i32 %x, i1 true, i32 0)
        delete-body
        - define i32 @g(i32 %x) {
        - %r = call i32 @f(i32 %x, i1 true)
        - store i32 %r, ptr @count
        - ret i32 %r
        + declare i32 @g(i32)
        drop-unused
        - %unused = type { i8 }
        - declare void @never() #1
        - attributes #1 = { cold }
        name-values
        - define internal i32 @f(i32 %0, i1 %1) #0 {
        - %3 = add i32 %0, 1
        - br i1 %1, label %4, label %6
        - 4: ; preds = %2
        - %5 = call i32 @g(i32 %3)
        - br label %6
        - 6: ; preds = %4, %2
        - %7 = phi i32 [ %3, %2 ], [ %5, %4 ]
        - ret i32 %7
        + define internal i32 @f(i32 %arg, i1 %arg.1) #0 {
        + entry:
        + %add = add i32 %arg, 1
        + br i1 %arg.1, label %bb, label %bb.1
        + bb: ; preds = %entry
        + %call = call i32 @g(i32 %add)
        + br label %bb.1
        + bb.1: ; preds = %entry, %bb
        + %phi = phi i32 [ %add, %entry ], [ %call, %bb ]
        + ret i32 %phi
        extract-function
        - %unused = type { i8 }
        - @count = global i32 0
        - define internal i32 @f(i32 %0, i1 %1) #0 {
        - define i32 @g(i32 %x) {
        - ; CHECK-LABEL: @g(
        - %r = call i32 @f(i32 %x, i1 true)
        - store i32 %r, ptr @count
        - ret i32 %r
        - declare void @never() #1
        - attributes #1 = { cold }
        + define i32 @f(i32 %0, i1 %1) #0 {
        + declare i32 @g(i32)
    "#]]
    .assert_eq(&report);
}

/// Whether a user could ask for the action on a line of a function.
fn suits(action: Action, header: &str, line: &str) -> bool {
    let code = line.trim_start();
    let is_instruction = line.starts_with("  ") && !code.starts_with(';');
    match action {
        Action::DeleteInstruction => is_instruction,
        Action::ReplaceWithArgument => code.starts_with('%'),
        Action::TakeBranch | Action::TakeOtherBranch => {
            code.starts_with("br i1") || code.starts_with("switch")
        }
        Action::RemoveArgument => !header.contains("()"),
        _ => true,
    }
}

fn lines_for(action: Action, text: &str) -> Vec<usize> {
    let (mut header, mut lines) = (None, Vec::new());
    for (index, line) in text.lines().enumerate() {
        if line.starts_with("define ") {
            header = Some(line);
        } else if line == "}" {
            header = None;
        }
        lines.extend(header.filter(|header| suits(action, header, line)).map(|_| index));
    }
    lines
}

#[test]
fn reductions_apply_to_compiler_output_and_keep_it_valid() {
    let Some(llvm) = Llvm::find() else { return };
    let mut too_few = Vec::new();
    for name in ["c-O2g.ll", "cpp-O0g.ll"] {
        let Some(text) = testkit::input(name) else { return };
        let snapshot = Snapshot::new(&text);
        snapshot.diagnostics(analysis::Severity::Error, &Cancel::default()).unwrap();
        for action in [
            Action::DeleteInstruction,
            Action::DeleteBlock,
            Action::TakeBranch,
            Action::RemoveArgument,
        ] {
            let (lines, tries) = (lines_for(action, &text), testkit::cases(1));
            let mut applied = 0;
            for seed in 0..tries {
                let line = *fastrand::Rng::with_seed(seed).choice(&lines).unwrap();
                match apply_at(&snapshot, action, line) {
                    Ok(result) => {
                        assert_eq!(
                            llvm.llvm_as(&result),
                            Ok(()),
                            "{action} at {name}:{}",
                            line + 1
                        );
                        applied += 1;
                    }
                    Err(reason) => println!("  {action} at {name}:{}: {reason}", line + 1),
                }
            }
            println!("{name}, {action}: {applied} of {tries}");
            too_few.extend((applied * 100 < tries * 95).then_some((name, action)));
        }
    }
    assert_eq!(too_few, []);
}

#[test]
fn stripping_and_extracting_leave_no_debug_info_behind() {
    let (Some(llvm), Some(text)) = (Llvm::find(), testkit::input("c-O2g.ll")) else { return };
    let line = text.lines().position(|line| line.starts_with("define ")).unwrap();
    let extracted = apply_at(&Snapshot::new(&text), Action::ExtractFunction, line).unwrap();
    assert_eq!(extracted.matches("\ndefine ").count(), 1);
    assert!(llvm.opt(&extracted, &[]).unwrap().contains("!dbg"));
    let snapshot = Snapshot::new(&extracted);
    let command = Command::new(vec![Action::StripDebugInfo, Action::NameValues], Extent::File);
    let stripped = snapshot.text_after(&snapshot.apply(&command, &Cancel::default()).unwrap());
    llvm.llvm_as(&stripped).unwrap();
    assert!(!["!DI", "#dbg", "!dbg", " %1"].iter().any(|it| stripped.contains(it)), "{stripped}");
}

/// An action refuses by its own rules, so the last check of its result never has to.
#[test]
fn the_actions_keep_the_corpus_valid() {
    let (Some(llvm), Some(corpus)) = (Llvm::find(), Corpus::find()) else { return };
    let texts = corpus.valid_files().map(|file| (file.text(), file.name));
    let texts: Vec<_> = texts.filter(|(text, _)| text.len() < 30_000).collect();
    let actions: Vec<Action> = Action::iter().filter(|action| action.shrinks_tests()).collect();
    let (mut applied, mut faults) = (0, Vec::new());
    for seed in 0..testkit::cases(150) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let ((text, name), &action) = (rng.choice(&texts).unwrap(), rng.choice(&actions).unwrap());
        let Some(line) = rng.choice(lines_for(action, text)) else { continue };
        let fault = match apply_at(&Snapshot::new(text), action, line) {
            Ok(result) => {
                applied += 1;
                llvm.llvm_as(&result).err()
            }
            Err(reason) => reason.contains("would not be valid").then_some(reason),
        };
        faults.extend(fault.map(|fault| format!("{action} at {name}:{}: {fault:.150}", line + 1)));
    }
    println!("{applied} actions applied");
    assert!(applied > 0 && faults.is_empty(), "{}", faults.join("\n"));
}
