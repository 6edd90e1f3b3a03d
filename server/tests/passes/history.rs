//! The steps of logs of every scope, held against what `-print-changed` says has changed.

use analysis::{Cancel, Snapshot};
use itertools::Itertools;

use super::{Compilers, log, program};

fn steps(text: &str) -> Vec<String> {
    let rows = log("--format json", text).rows();
    rows.iter().map(|row| format!("{} on {}", row["pass"], row["function"])).collect()
}

#[test]
fn the_outline_of_a_large_log_leaves_out_repeated_dumps() {
    let dump = |pass: &str, result: u8| {
        format!("; *** IR Dump After {pass} on f ***\ndefine i8 @f() {{\n  ret i8 {result}\n}}\n")
    };
    let small = [dump("APass", 1), dump("BPass", 1), dump("CPass", 2)].concat();
    let names = |text: &str| Snapshot::new(text).outline().into_iter().map(|it| it.name).join(", ");
    assert_eq!(names(&small), "After APass on f, After BPass on f, After CPass on f");
    let large = small + &format!("; {}\n", "x".repeat(1000)).repeat(5000);
    assert_eq!(names(&large), "After APass on f, After CPass on f");
}

#[test]
fn every_scope_gives_the_same_steps() {
    let Some(compilers) = Compilers::find(22) else { return };
    for name in ["search", "visit", "gcd"] {
        let whole = steps(&compilers.log(program(name), "-print-changed -print-module-scope"));
        assert!(whole.iter().any(|it| it.contains("LoopRotatePass")));
        for flags in ["-print-after-all", "-print-before-all", "-print-before-all -print-after-all"]
        {
            let text = compilers.log(program(name), &format!("{flags} -print-module-scope"));
            assert_eq!(steps(&text), whole, "{name} {flags}");
        }
        // The dump of a function lacks metadata, and that of a loop what the pass did around it.
        let of_loop_passes = |steps: &[String]| {
            steps
                .iter()
                .filter(|it| it.contains("LoopRotate") || it.contains("IndVar"))
                .cloned()
                .collect_vec()
        };
        for flags in ["-print-after-all", "-print-changed"] {
            let partial = steps(&compilers.log(program(name), flags));
            assert_eq!(of_loop_passes(&partial), of_loop_passes(&whole), "{name} {flags}");
            let extra = partial.iter().filter(|it| !whole.contains(it)).count();
            assert!(
                extra <= of_loop_passes(&whole).len(),
                "{name} {flags}: {partial:#?} {whole:#?}"
            );
        }
    }
}

#[test]
fn an_old_release_names_no_function_for_a_loop() {
    let Some(compilers) = Compilers::find(14) else { return };
    let found = steps(&compilers.log(program("gcd"), "-print-after-all"));
    assert!(found.contains(&"\"LoopRotatePass\" on \"gcd\"".to_owned()), "{found:#?}");
}

#[test]
fn every_dump_of_a_function_or_a_module_is_extracted_as_one_that_opt_accepts() {
    let Some(compilers) = Compilers::find(22) else { return };
    let source = [program("stack"), program("counter"), program("visit")].concat();
    let module = compilers.compile(&source, "-O2 -g -Xclang -disable-llvm-passes");
    let text =
        compilers.opt.run(&["-O2", "-print-changed", "-disable-output"], &module).unwrap().stderr;
    let (snapshot, cancel) = (Snapshot::new(&text), Cancel::default());
    let steps = snapshot.steps(&cancel).unwrap();
    let offsets = steps.iter().unique_by(|step| &step.pass).map(|step| step.header.start);
    for offset in offsets.chain([0]) {
        match snapshot.extract_dump(offset, &cancel).unwrap() {
            Ok(module) => {
                _ = compilers.opt.run_cached(&["-passes=verify", "-S"], &module).expect(&module)
            }
            Err(reason) => assert!(reason.contains("only a loop"), "{reason}"),
        }
    }
    assert!(log("--extract 1", &text).stdout.contains("define dso_local void @push"));
}

#[test]
fn an_instruction_is_followed_through_dumps_of_loops_and_renumbering() {
    let Some(compilers) = Compilers::find(22) else { return };
    for flags in ["-print-after-all", "-print-changed -print-module-scope"] {
        let text = compilers.log(program("visit"), flags);
        let snapshot = Snapshot::new(&text);
        let of = |offset: Option<usize>| {
            snapshot.provenance(offset.unwrap(), &Cancel::default()).unwrap().unwrap()
        };
        assert_eq!(
            of(text.rfind("phi i64")).introduced.step.unwrap().pass,
            "IndVarSimplifyPass",
            "{flags}"
        );
        assert_eq!(of(text.find("alloca")).removed.unwrap().pass, "SROAPass");
        let call = of(text.rfind("call i32 @visit"));
        assert_eq!((call.introduced.step, call.removed), (None, None), "{flags}");
    }
}

#[test]
fn a_header_with_no_dump_is_not_outlined_and_no_section_reaches_the_next() {
    let Some(compilers) = Compilers::find(22) else { return };
    let outline = Snapshot::new(&compilers.log(program("gcd"), "-print-changed")).outline();
    assert!(
        outline.len() > 10
            && outline
                .iter()
                .all(|it| !it.name.contains("omitted") && !it.name.contains("ignored"))
    );
    assert!(outline.iter().tuple_windows().all(|(a, b)| a.range.end < b.range.start));
}

#[test]
fn a_log_gives_the_same_steps_as_people_save_it() {
    let Some(compilers) = Compilers::find(22) else { return };
    let text = compilers.log(program("gcd"), "-print-changed");
    let clean = log("--format json", &text).stdout;
    assert_eq!(
        log("--format json", &format!("\u{feff}{}", text.replace('\n', "\r\n"))).stdout,
        clean
    );
    let cut = log("--format json", &text[..text.rfind("  ret ").unwrap()]).stdout;
    assert!(clean.starts_with(&cut) && cut.len() < clean.len());
    let plain = log("", "define void @f() {\n  ret void\n}\n");
    assert!(plain.status == 2 && plain.stderr.contains("not a pass log"));
}
