//! `upgrade`, judged by LLVM 22.

use analysis::{
    Action, Cancel, Change, Code, Command, Extent, Options, Severity, Snapshot, Version,
};
use expect_test::expect;
use testkit::{Clang, Corpus, Language, Level, Llvm, Tool};

use crate::{apply, output};

/// The text after `upgrade --llvm 22`, of which that release has nothing to say.
#[track_caller]
pub fn upgraded(text: &str) -> String {
    let (options, cancel) = (Options { llvm: Version::new(22) }, Cancel::default());
    let snapshot = Snapshot::with_options(text, options);
    let edits =
        snapshot.apply(&Command::new(vec![Action::Upgrade], Extent::File), &cancel).unwrap();
    let result = snapshot.text_after(&edits);
    assert_eq!(
        Snapshot::with_options(&result, options).diagnostics(Severity::Error, &cancel).unwrap(),
        []
    );
    result
}

const OLD: &str = "\
%list = type { %list*, i8 addrspace(1)* } ; a node

@a = global i32 1
@b = global i32 2
@wide = global [2 x i64] [i64 zext (i8 -1 to i64), i64 mul (i64 3, i64 4)]

; Compares.
define i64 @f(%list* nocapture byval %list, i1 %c, void (i8*)** %calls) argmemonly readonly {
entry:
  %same = select i1 icmp eq (i32* @a, i32* @b), i64 1, i64 2 ; never
  %bytes = bitcast %list* %list to i8*
  call void @llvm.memset.p0i8.i64(i8* %bytes, i8 0, i64 0, i1 false) #0
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  ; CHECK: phi
  %r = phi i64 [ %same, %entry ], [ add (i64 and (i64 ptrtoint (i32* @a to i64), i64 3), i64 1), %then ]
  ret i64 %r
}

declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
declare void @llvm.memset.p0i32.i64(i32*, i8, i64, i1)

attributes #0 = { argmemonly nounwind writeonly }
";

#[test]
fn comments_and_names_stay() {
    let result = upgraded(OLD);
    expect![[r#"
        %list = type { ptr, ptr addrspace(1) } ; a node

        @a = global i32 1
        @b = global i32 2
        @wide = global [2 x i64] [i64 255, i64 12]

        ; Compares.
        define i64 @f(ptr captures(none) byval(%list) %list, i1 %c, ptr %calls) memory(argmem: read) {
        entry:
          %icmp = icmp eq ptr @a, @b
          %same = select i1 %icmp, i64 1, i64 2 ; never
          %bytes = bitcast ptr %list to ptr
          call void @llvm.memset.p0.i64(ptr %bytes, i8 0, i64 0, i1 false) #0
          br i1 %c, label %then, label %join
        then:
          %and = and i64 ptrtoint (ptr @a to i64), 3
          %add = add i64 %and, 1
          br label %join
        join:
          ; CHECK: phi
          %r = phi i64 [ %same, %entry ], [ %add, %then ]
          ret i64 %r
        }

        declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

        attributes #0 = { memory(argmem: write) nounwind }
    "#]].assert_eq(&result);
    assert_eq!(upgraded(&result), result);
    let Some(llvm) = Llvm::find() else { return };
    llvm.llvm_as(&result).unwrap();
}

#[test]
fn it_is_the_quick_fix_of_a_removed_form() {
    let text = OLD.replace(" byval", "");
    let (snapshot, cancel) = (Snapshot::new(&text), Cancel::default());
    let cursor = text.find("icmp").unwrap();
    let offered = snapshot.code_actions(cursor..cursor, &cancel).unwrap();
    let fix = offered.iter().find(|it| it.title == "Upgrade this file to LLVM 22").unwrap();
    assert_eq!(fix.fixes.as_ref().map(|fixed| fixed.code), Some(Code::RemovedSyntax));
    let Change::Command(command) = &fix.change else { panic!("{fix:?}") };
    assert_eq!(snapshot.text_after(&snapshot.apply(command, &cancel).unwrap()), upgraded(&text));
}

#[test]
fn a_division_is_not_moved_to_where_it_would_not_have_run() {
    let text = "@a = global i8 0
define i64 @f(i1 %c) {
entry:
  br i1 %c, label %join, label %other
other:
  ret i64 0
join:
  %r = phi i64 [ udiv (i64 1, i64 ptrtoint (ptr @a to i64)), %entry ]
  ret i64 %r
}";
    assert_eq!(apply(text, &[Action::Upgrade]).unwrap(), text);
    assert!(
        upgraded(&text.replace("i1 %c, label %join, label %other", "label %join"))
            .contains("%udiv = udiv")
    );
}

const CPP: &str = r#"
extern "C" int printf(const char *, ...);
struct Shape { virtual int sides() const { return 0; } virtual ~Shape() { printf("gone\n"); } };
struct Square : Shape { int sides() const override { return 4; } };
[[gnu::weak]] extern int absent;
int first, second;
[[gnu::noinline]] int count(const Shape &shape) { if (!shape.sides()) throw 7; return shape.sides(); }
int main() {
  try { printf("%d\n", count(Square())); count(Shape()); } catch (int thrown) { printf("%d\n", thrown); }
  printf("%d %ld\n", &absent ? absent : -1, ((long)&first & 3) * 2 + ((long)&second % 4));
}"#;

#[test]
fn old_compiler_output_prints_what_it_printed() {
    let Some(llvm) = Llvm::find() else { return };
    for release in [14, 19] {
        let (Some(clang), Some(native)) = (Clang::find_version(release), Clang::find()) else {
            return;
        };
        for (language, source) in
            [(Language::C, include_str!("cases/pointers.c")), (Language::Cpp, CPP)]
        {
            // `lli` resolves no undefined weak symbol, so the program gets a weak definition.
            let source = source.replace("extern int absent", "int absent");
            let expected = output(&llvm, &native.compile(language, &source, Level::O0, &[]));
            for level in [Level::O0, Level::O2Debug] {
                let result = upgraded(&clang.compile(language, &source, level, &[]));
                assert!(!result.contains("i8*") && !result.contains("@llvm.dbg."), "{result}");
                assert_eq!(output(&llvm, &result), expected, "{release} {level:?}");
                if level == Level::O2Debug {
                    assert!(llvm.opt(&result, &[]).unwrap().contains("#dbg_value("));
                }
            }
        }
    }
}

#[test]
fn old_coroutines_are_accepted() {
    let Some(llvm) = Llvm::find() else { return };
    let source = include_str!("../validity/programs/features.cpp");
    for clang in [14, 19].into_iter().filter_map(Clang::find_version) {
        let flags = ["-std=c++20", "-Xclang", "-disable-llvm-passes"];
        let text = clang.compile(Language::Cpp, source, Level::O1, &flags);
        assert!(text.contains("call i1 @llvm.coro.end("));
        llvm.llvm_as(&upgraded(&text)).unwrap();
    }
}

#[test]
fn csmith_programs_of_clang_14_keep_their_checksums() {
    let (Some(csmith), Some(generator), Some(clang)) =
        (testkit::Csmith::find(), Tool::find("csmith"), Clang::find_version(14))
    else {
        return;
    };
    for program in csmith.programs(Level::O0).take(testkit::cases(6) as usize) {
        let source = generator.run(&["--seed", &program.seed.to_string()], "").unwrap().stdout;
        let level = [Level::O0, Level::O2, Level::O2Debug][program.seed as usize % 3];
        let text = clang.compile(Language::C, &source, level, &["-I", "/usr/include/csmith"]);
        csmith.assert_same_checksum(&program, &upgraded(&text));
    }
}

fn without_group_numbers(line: &str) -> String {
    let mut parts = line.split('#');
    let first = parts.next().into_iter();
    first.chain(parts.map(|part| part.trim_start_matches(|it: char| it.is_ascii_digit()))).collect()
}

#[test]
fn a_valid_file_stays_the_same_module() {
    let (Some(llvm), Some(corpus)) = (Llvm::find(), Corpus::find()) else { return };
    let (mut changed, mut failures) = (0, Vec::new());
    for file in corpus.valid_files() {
        let text = file.text();
        let verdict = apply(&text, &[Action::Upgrade]).and_then(|result| {
            if result == text {
                return Ok(());
            }
            changed += 1;
            // The order of declarations may differ, and with it the numbers of attribute groups.
            let [old, new] = [&text, &result].map(|it| {
                llvm.opt(it, &[]).map(|printed| {
                    let mut lines: Vec<String> =
                        printed.lines().map(without_group_numbers).collect();
                    lines.sort();
                    lines
                })
            });
            let (old, new) = (old?, new?);
            match old.iter().zip(&new).find(|(old, new)| old != new) {
                Some((old, new)) => Err(format!("`{old}` against `{new}`")),
                None => Ok(()),
            }
        });
        failures.extend(verdict.err().map(|why| format!("{}: {why}", file.name)));
    }
    println!("{changed} files were upgraded");
    assert!(failures.is_empty() && changed > 0, "{}", failures.join("\n"));
}
