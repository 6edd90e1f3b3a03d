//! Every pass log that clang and `opt` write is read with no error.

use analysis::Snapshot;
use testkit::Release;

use crate::files::errors;

/// Its loop has two edges to one exit, and clang warns of its last function.
const SOURCE: &str = "
struct pair { int key, value; };
int g(int);
static int find(struct pair *all, int n, int key) {
  for (int i = 0; i < n; i++) {
    switch (all[i].key) { case 1: case 7: case 90: return -1; }
    if (g(all[i].key) == key) return all[i].value;
  }
  return 0;
}
int f(struct pair *all) { return find(all, 100, 3); }
int warned(int x) { x == 1; return x; }
";

const OPTIONS: [&[&str]; 5] = [
    &["-print-after-all"],
    &["-print-before-all"],
    &["-print-changed"],
    &["-print-changed=quiet"],
    &["-print-after-all", "-print-loop-func-scope"],
];

fn check(release: u32, options: &[&[&str]]) {
    let Some(release) = Release::find(release) else { return };
    let (Some(clang), Some(opt)) = (release.tool("clang"), release.tool("opt")) else { return };
    for debug in ["-g0", "-g"] {
        let compile = |more: &[&str]| {
            let common = ["-O2", debug, "-S", "-o", "-", "-x", "c", "-"];
            clang.run(&[&common, more].concat(), SOURCE).unwrap()
        };
        let module = compile(&["-emit-llvm", "-Xclang", "-disable-llvm-passes"]).stdout;
        for &options in options {
            let for_clang: Vec<&str> = options.iter().flat_map(|it| ["-mllvm", it]).collect();
            let of_opt = opt.run(&[&["-O2", "-disable-output"], options].concat(), &module);
            for log in [compile(&for_clang).stderr, of_opt.unwrap().stderr] {
                assert!(log.matches("*** IR Dump").count() > 10, "{options:?}");
                let found = errors(&log);
                let line = found.first().and_then(|error| log.lines().nth(error.0 - 1));
                assert_eq!(found.first(), None, "{debug} {options:?}: {line:?}");
            }
        }
    }
}

#[test]
fn llvm_23() {
    check(23, &OPTIONS);
}

#[test]
fn llvm_22() {
    check(22, &OPTIONS);
}

#[test]
fn llvm_19() {
    // `-print-loop-func-scope` came later.
    check(19, &OPTIONS[..4]);
}

const LOOP_DUMP: &str = "; *** IR Dump After LICMPass on loop %a in function f ***

; Preheader:
entry:
  br label %a

; Loop:
a:
  switch i8 %x, label %a [ i8 0, label %out i8 1, label %out ]

; Exit blocks
out:
  %r = phi i8 [ 0, %a ], [ 0, %a ]
  ret i8 %r
";

#[test]
fn an_exit_block_may_be_repeated_only_to_the_letter() {
    let exit = &LOOP_DUMP[LOOP_DUMP.find("\nout:").unwrap()..];
    assert_eq!(errors(&format!("{LOOP_DUMP}{exit}")), []);
    assert_ne!(errors(&format!("{LOOP_DUMP}{}", exit.replace("ret i8 %r", "ret i8 0"))), []);
}

#[test]
fn a_compilers_message_is_passed_over_only_in_a_log() {
    let message = "a.c:1:2: warning: unused\n    1 | x == 1;\n      | ~~^~~~\n";
    let function = "define void @f() {\n  ret void\n}\n";
    let log = format!("{message}; *** IR Dump After A on f ***\n{function}1 warning generated.\n");
    assert_eq!(errors(&log), []);
    assert_eq!(Snapshot::new(&log).facts(&Default::default()).unwrap().len(), 1);
    assert_ne!(errors(&format!("{message}{function}")), []);
}
