//! `log --validate` on the logs of `opt -O2`. `LL_ANALYZER_CASES=20` gives the figures of `docs/passes.md`.

use std::fmt::Write;
use std::time::Duration;

use itertools::Itertools;
use testkit::{Release, Tool};

use super::{Compilers, log, program, programs};

const SCOPE: &str = "-print-changed -print-module-scope";
const VALIDATE: &str = "--validate --timeout 1 --format json";

/// Each replaces its first word by its second.
const SLIPS: [(&str, &str); 12] = [
    ("= add nsw", "= sub"),
    ("= add i", "= sub i"),
    ("= sub nsw", "= add"),
    ("= xor", "= or"),
    ("= and", "= or"),
    ("icmp slt", "icmp sle"),
    ("icmp sgt", "icmp sge"),
    ("icmp eq", "icmp ne"),
    ("icmp ne", "icmp eq"),
    ("[ 0, ", "[ 1, "),
    (", 1\n", ", 2\n"),
    ("  store ", "  ; store "),
];

fn chosen() -> Vec<(&'static str, &'static str)> {
    programs()
        .into_iter()
        .skip(1)
        .chain(programs())
        .take(testkit::cases(2).min(20) as usize)
        .collect()
}

#[test]
fn no_step_of_llvm_is_wrong_and_most_are_proven() {
    let (Some(compilers), Some(_)) = (Compilers::find(22), Tool::find("z3")) else { return };
    let (mut correct, mut all) = (0, 0);
    for (name, source) in chosen() {
        let rows = log(VALIDATE, &compilers.log(source, SCOPE)).rows();
        for row in rows.iter().filter(|row| row["verdict"] != "correct") {
            println!("{name}: {} on {}: {}", row["pass"], row["function"], row["reason"]);
            assert_eq!(row["verdict"], "unknown", "{name}: {row}");
        }
        correct += rows.iter().filter(|row| row["verdict"] == "correct").count();
        all += rows.len();
    }
    println!("{correct} of {all} steps are correct");
    assert!(all > 0 && correct * 10 >= all * 7);
}

/// A `main` that runs a function on 32 inputs.
fn main_for(header: &str) -> String {
    let (before, after) = header.split_once(" @").unwrap();
    let (name, parameters) = after.split_once('(').unwrap();
    let result = before.rsplit(' ').next().unwrap();
    let types = parameters
        .split(", ")
        .filter_map(|it| it.split(' ').next())
        .filter(|it| ["ptr", "i32"].contains(it));
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = "@first = external global i32\n@second = external global i32\n\
        declare void @prepare(i32)\ndeclare void @show(i64)\ndefine i32 @main() {\n"
        .to_owned();
    for seed in 0..32 {
        let mut buffers = ["ptr @first", "ptr @second"].into_iter();
        let argument = |ty| {
            if ty == "ptr" {
                buffers.next().unwrap().to_owned()
            } else {
                format!("i32 {}", random.u8(..8))
            }
        };
        let call = format!("call {result} @{name}({})", types.clone().map(argument).join(", "));
        _ = writeln!(text, "call void @prepare(i32 {seed})");
        _ = match result {
            "void" => writeln!(text, "{call}\n%w{seed} = add i64 0, 0"),
            "ptr" => writeln!(
                text,
                "%r{seed} = {call}\n%c{seed} = icmp eq ptr %r{seed}, null\n%w{seed} = zext i1 %c{seed} to i64"
            ),
            _ => writeln!(text, "%r{seed} = {call}\n%w{seed} = sext {result} %r{seed} to i64"),
        };
        _ = writeln!(text, "call void @show(i64 %w{seed})");
    }
    text + "ret i32 0\n}\n"
}

/// Whether a slip changes behaviour is decided by `lli`, and so owes nothing to `refine`.
#[test]
fn a_planted_miscompile_is_found_at_its_step() {
    const TRIES_FOR_EACH_PROGRAM: usize = 5;
    let (Some(compilers), Some(_)) = (Compilers::find(22), Tool::find("z3")) else { return };
    let Some(lli) = Release::find(22).and_then(|it| it.tool("lli")) else { return };
    let driver = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&driver, compilers.compile(include_str!("driver.c"), "-O0")).unwrap();
    let extra = format!("-extra-module={}", driver.path().display());
    let behaviour = |module: &str, main: &str| {
        let output =
            lli.run_within(&["-O0", &extra], &format!("{module}{main}"), Duration::from_secs(2))?;
        (output.status == Some(0)).then_some(output.stdout)
    };
    let (mut random, mut found, mut tries) = (fastrand::Rng::with_seed(7), 0, 0);
    for (name, source) in chosen() {
        let text = compilers.log(source, SCOPE);
        let lines = text.split_inclusive('\n').collect_vec();
        let steps = log("--format json", &text).rows();
        for _ in 0..TRIES_FOR_EACH_PROGRAM {
            let step = random.choice(&steps).unwrap();
            let (header, function) =
                (step["line"].as_u64().unwrap() as usize - 1, step["function"].as_str().unwrap());
            let end = (header + 1..lines.len())
                .find(|&it| lines[it].starts_with("*** "))
                .unwrap_or(lines.len());
            let is_start = |it: &usize| {
                lines[*it].starts_with("define dso_local")
                    && lines[*it].contains(&format!("@{function}("))
            };
            let Some(start) = (header..end).find(is_start) else { continue };
            let body = (start + 1..end).take_while(|&it| lines[it] != "}\n");
            let slips = body
                .cartesian_product(SLIPS)
                .filter(|(line, (old, _))| lines[*line].contains(old))
                .collect_vec();
            let Some(&(line, (old, new))) = random.choice(&slips) else { continue };
            let (mut planted, slip) = (lines.clone(), lines[line].replacen(old, new, 1));
            planted[line] = &slip;

            let main = main_for(lines[start]);
            let [right, slipped] =
                [&lines, &planted].map(|it| behaviour(&it[header + 1..end].concat(), &main));
            if right.is_none() || slipped.is_none() || right == slipped {
                continue;
            }
            // Earlier steps are the other test's, and later ones cannot be the first that is wrong.
            let previous =
                (0..header).rfind(|&it| lines[it + 1].starts_with("; ModuleID")).unwrap();
            let rows = log("--validate --format json", &planted[previous..end].concat()).rows();
            let first = rows.iter().find(|row| row["verdict"] == "wrong");
            tries += 1;
            match first
                .filter(|row| row["function"] == function && row["line"] == header - previous + 1)
            {
                Some(row) => found += usize::from(row["invalid"].is_null()),
                None => println!("{name}: missed {slip:?}: {rows:?}"),
            }
        }
    }
    println!("{found} of {tries} miscompiles are found");
    assert!(tries > 0 && found * 10 >= tries * 9);
}

#[test]
fn the_first_wrong_step_is_named_with_its_counterexample() {
    let dump = |pass: &str, code: &str| {
        format!(
            "; *** IR Dump After {pass} on f ***\ndefine i8 @f(i8 %x) {{\n  %y = {code}\n  ret i8 %y\n}}\n"
        )
    };
    let text = [
        ("A", "mul i8 %x, 2"),
        ("B", "shl i8 %x, 1"),
        ("C", "shl i8 %x, 2"),
        ("D", "mul i8 %x, 4"),
    ];
    let outcome = log("--validate", &text.map(|(pass, code)| dump(pass, code)).concat());
    assert_eq!(outcome.status, 1);
    assert!(outcome.stdout.contains("inputs  %x = i8 "), "{}", outcome.stdout);
    assert!(outcome.stdout.ends_with("The first wrong step is on line 11: C on @f: +1 -1\n"));

    let invalid =
        dump("A", "add i8 %x, 1") + &dump("B", "add i8 %z, 1") + &dump("C", "add i8 %z, 2");
    let (plain, judged) =
        (log("--format json", &invalid), log("--format json --validate", &invalid));
    assert_eq!((plain.status, judged.status), (0, 1));
    assert_eq!(plain.rows()[0]["invalid"]["line"], 8);
    assert_eq!(
        judged.rows().iter().map(|row| row["verdict"].clone()).collect_vec(),
        ["wrong", "unknown"]
    );

    let narrowed = dump("A", "add i8 %x, 1") + &dump("B", "add i8 0, 1").replace("i8 %x", "");
    assert_eq!(log("--format json --validate", &narrowed).rows()[0]["verdict"], "unknown");
}

#[test]
fn what_a_dump_of_one_function_lacks_makes_no_step_wrong() {
    let Some(compilers) = Compilers::find(22) else { return };
    let outcome = log(VALIDATE, &compilers.log(program("clamp"), "-print-changed"));
    assert!(outcome.rows().len() > 5 && outcome.status == 0, "{}", outcome.stdout);
}
