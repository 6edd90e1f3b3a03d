//! Outlining everything in real compiler output and in LLVM's own tests.

use analysis::Extent;
use testkit::{Clang, Corpus, Csmith, Language, Level, Llvm, Tool};

use crate::{apply, assert_same_output, callee, outline};

#[test]
fn random_programs_keep_their_checksums() {
    let (Some(csmith), Some(llvm)) = (Csmith::find(), Llvm::find()) else { return };
    let mut changed = 0;
    for level in [Level::O0, Level::Sroa, Level::O2, Level::O2Debug] {
        for program in csmith.programs(level).take(testkit::cases(20) as usize) {
            let result = apply(&program.ir, Extent::File);
            let result = result.unwrap_or_else(|why| panic!("seed {}: {why}", program.seed));
            changed += usize::from(result != program.ir);
            csmith.assert_same_checksum(&program, &result);
            if level == Level::O2Debug {
                let kept = llvm.opt(&result, &[]).unwrap();
                assert!(kept.contains("DICompileUnit"), "seed {}: stripped", program.seed);
            }
        }
    }
    assert!(changed > 0);
}

#[test]
fn random_programs_keep_their_checksums_on_risc_v() {
    let (Some(csmith), Some(machine)) = (Csmith::find(), testkit::RiscV::find()) else { return };
    let mut changed = 0;
    for program in csmith.programs(Level::O0).take(testkit::cases(3) as usize) {
        let text = machine.compile_csmith(&csmith.source(program.seed));
        let result = outline(&crate::merging::merge(&text));
        changed += usize::from(result != text);
        let checksum = machine.run(&text);
        assert!(checksum.starts_with("checksum"), "seed {}", program.seed);
        assert_eq!(machine.run(&result), checksum, "seed {}", program.seed);
    }
    assert!(changed > 0);
}

#[test]
fn an_exception_passes_through_an_outlined_call() {
    let (Some(clang), Some(llvm)) = (Clang::find(), Llvm::find()) else { return };
    let source = r#"
        extern "C" int printf(const char *, ...);
        struct Loud { ~Loud() { printf("unwound\n"); } };
        [[gnu::noinline]] int risky(int x) { if (x > 20) throw x; return x + 1; }
        [[gnu::noinline]] int f(int x) { return risky(risky(x * 3) ^ 5) / 3; }
        [[gnu::noinline]] int g(int x) { return risky(risky(x * 7) ^ 9) % 5; }
        int main() {
            for (int i = 0; i < 9; i++) {
                try { Loud loud; printf("%d\n", f(i)); printf("%d\n", g(i)); }
                catch (int thrown) { printf("caught %d\n", thrown); }
            }
        }"#;
    let text = clang.compile(Language::Cpp, source, Level::O1, &[]);
    let result = outline(&text);
    assert!(callee(&result).contains("risky"), "{result}");
    assert_same_output(&llvm, &text, &result);
}

#[test]
fn compiler_output_stays_valid() {
    let Some(llvm) = Llvm::find() else { return };
    for name in ["c-Oz.ll", "c-O2g.ll", "cpp-Oz.ll"] {
        let Some(text) = testkit::input(name) else { return };
        let result = outline(&text);
        callee(&result);
        llvm.llvm_as(&result).unwrap_or_else(|message| panic!("{name}: {message}"));
        if name == "cpp-Oz.ll" {
            assert_same_output(&llvm, &text, &result);
        }
    }
}

#[test]
fn the_corpus_stays_valid() {
    let (Some(corpus), Some(llvm)) = (Corpus::find(), Llvm::find()) else { return };
    let failures = corpus.valid_files().filter_map(|file| {
        let text = file.text();
        let verdict = match apply(&text, Extent::File) {
            Ok(result) if result == text => Ok(()),
            Ok(result) => llvm.llvm_as(&result),
            Err(refusal) => Err(refusal.to_string()),
        };
        verdict.err().map(|message| format!("{}: {message}", file.name))
    });
    assert_eq!(failures.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn what_llc_compiles_of_the_corpus_it_still_compiles() {
    let (Some(corpus), Some(llc)) = (Corpus::find(), Tool::find("llc-22")) else { return };
    let (mut changed, mut failures) = (0, Vec::new());
    for file in corpus.valid_files() {
        let text = file.text();
        let result = outline(&text);
        let compile = |text: &str| llc.run_cached(&["-filetype=null"], text);
        if result != text && compile(&text).is_ok() {
            changed += 1;
            failures.extend(compile(&result).err().map(|why| format!("{}: {why:.200}", file.name)));
        }
    }
    println!("{changed} files changed");
    assert!(changed > 0 && failures.is_empty(), "{failures:#?}");
}

#[test]
fn outlines_nearly_wherever_llvm_does() {
    let (Some(corpus), Some(llvm)) = (Corpus::find(), Llvm::find()) else { return };
    let (mut theirs, mut missed) = (0, Vec::new());
    for file in corpus.files("llvm/Transforms/IROutliner") {
        let text = file.text();
        let result = llvm.opt(&text, &["-passes=iroutliner", "-ir-outlining-no-cost"]);
        if result.is_ok_and(|result| result.contains("@outlined_ir_func")) {
            theirs += 1;
            missed.extend((outline(&text) == text).then_some(file.name));
        }
    }
    println!("LLVM outlines in {theirs} files; missed: {missed:?}");
    assert!(theirs > 0 && missed.len() * 10 <= theirs, "{missed:?} of {theirs}");
}
