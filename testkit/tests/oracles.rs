//! The oracles must be able to say no.

use std::time::Duration;

use testkit::{Corpus, Csmith, Level, Llvm, Verdict};

#[test]
fn llvm_rejects_a_bad_module_and_gives_up_on_an_endless_one() {
    let Some(llvm) = Llvm::find() else { return };
    let endless = "define i32 @main() {\n  br label %spin\nspin:\n  br label %spin\n}";
    assert_eq!(llvm.llvm_as(endless), Ok(()));
    assert!(llvm.llvm_as("define i32 @f() { ret i32 %x }").unwrap_err().contains("%x"));
    assert_eq!(llvm.lli(endless, Duration::from_millis(200)), None);
}

#[test]
fn a_csmith_program_keeps_its_checksum_after_sroa() {
    let Some(csmith) = Csmith::find() else { return };
    let program = csmith.programs(Level::Sroa).next().unwrap();
    assert!(program.checksum.starts_with("checksum = "));
    csmith.assert_same_checksum(&program, &program.ir);
}

#[test]
fn every_verdict_names_a_file() {
    let Some(corpus) = Corpus::find() else { return };
    let verdicts = corpus.verdicts();
    assert!(verdicts.iter().all(|(file, _)| file.path.is_file()));
    assert!(verdicts.iter().any(|(_, verdict)| matches!(verdict, Verdict::Parser { .. })));
}
