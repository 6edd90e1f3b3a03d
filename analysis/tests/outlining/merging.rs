//! `merge-functions`: which functions share a body, and which keep an address.

use analysis::{Action, Cancel, Command, Extent, Snapshot};
use testkit::{Csmith, Level, Llvm, Tool};

use crate::assert_same_output;

/// The text after `apply merge-functions --no-cost`.
pub fn merge(text: &str) -> String {
    let snapshot = Snapshot::new(text);
    let mut command = Command::new(vec![Action::MergeFunctions], Extent::File);
    command.ignores_cost = true;
    snapshot.text_after(&snapshot.apply(&command, &Cancel::default()).unwrap())
}

const BODY: &str = "%a = mul i32 %x, 3\n%b = xor i32 %a, %x\n%c = add i32 %b, 11\nret i32 %c";

/// A program that prints what `@f` and `@g` return, and then `%extra`.
fn program(headers: [&str; 2], bodies: [&str; 2], extra: &str) -> String {
    format!(
        "@format = constant [10 x i8] c\"%d %d %d\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n\
         declare i32 @abs(i32)\ndeclare i32 @toupper(i32)\n\
         define {} {{\n{}\n}}\ndefine {} {{\n{}\n}}\n\
         define i32 @main() {{\n%f = call i32 @f(i32 33)\n%g = call i32 @g(i32 -37)\n{extra}\n\
         %n = call i32 (ptr, ...) @printf(ptr @format, i32 %f, i32 %g, i32 %extra)\nret i32 0\n}}\n",
        headers[0], bodies[0], headers[1], bodies[1]
    )
}

const INTERNAL: [&str; 2] = ["internal i32 @f(i32 %x)", "internal i32 @g(i32 %x)"];
const NOTHING: &str = "%extra = add i32 0, 0";
const COMPARES: &str = "%slot = alloca ptr\nstore volatile ptr @f, ptr %slot\n\
    %p = load volatile ptr, ptr %slot\n%same = icmp eq ptr %p, @g\n%extra = zext i1 %same to i32";

#[track_caller]
fn merged(text: &str) -> String {
    let result = merge(text);
    if let Some(llvm) = Llvm::find() {
        assert_same_output(&llvm, text, &result);
    }
    result
}

fn bodies(text: &str) -> usize {
    text.matches("xor i32").count()
}

#[test]
fn a_function_that_nothing_needs_goes() {
    let result = merged(&program(INTERNAL, [BODY, BODY], NOTHING));
    assert!(bodies(&result) == 1 && !result.contains("@g("), "{result}");
}

#[test]
fn a_new_body_takes_the_place_of_functions_in_comdats() {
    let headers = ["linkonce_odr i32 @f(i32 %x) comdat", "linkonce_odr i32 @g(i32 %x) comdat"];
    let result = merged(&format!(
        "$f = comdat any\n$g = comdat any\n{}",
        program(headers, [BODY, BODY], NOTHING)
    ));
    assert!(bodies(&result) == 1 && !result.contains("comdat"), "{result}");
}

#[test]
fn a_function_whose_address_matters_keeps_it() {
    let exported = ["i32 @f(i32 %x)", "i32 @g(i32 %x)"];
    for text in
        [program(INTERNAL, [BODY, BODY], COMPARES), program(exported, [BODY, BODY], NOTHING)]
    {
        let result = merged(&text);
        assert!(bodies(&result) == 1 && result.contains("i32 @g(i32 %x)"), "{result}");
    }
    let anonymous = INTERNAL.map(|header| format!("{header} unnamed_addr"));
    assert!(
        !merge(&program([&anonymous[0], &anonymous[1]], [BODY, BODY], COMPARES)).contains("@g")
    );
}

#[test]
fn a_function_that_the_linker_may_replace_holds_no_body_for_others() {
    let result =
        merged(&program(["weak i32 @f(i32 %x)", "weak i32 @g(i32 %x)"], [BODY, BODY], NOTHING));
    assert_eq!(result.matches("call i32 @merged(").count(), 2, "{result}");
    assert!(result.contains("call i32 @f(i32 33)") && result.contains("call i32 @g(i32 -37)"));
}

#[test]
fn constants_and_callees_become_parameters() {
    let with = |callee: &str, factor: &str| {
        BODY.replace("add i32 %b, 11", &format!("call i32 @{callee}(i32 %b)"))
            .replace(", 3", factor)
    };
    let result =
        merged(&program(INTERNAL, [&with("toupper", ", 2"), &with("abs", ", 5")], NOTHING));
    assert!(result.contains("@merged(i32 %x, i32 %constant, ptr %callee)"), "{result}");
}

#[test]
fn the_shared_body_promises_only_what_all_did() {
    let result = merged(&program(INTERNAL, [&BODY.replace("mul", "mul nuw"), BODY], NOTHING));
    assert!(bodies(&result) == 1 && !result.contains("nuw"), "{result}");
}

#[test]
fn functions_that_differ_or_see_their_frame_stay_apart() {
    let sees_frame = format!("%caller = call ptr @llvm.returnaddress(i32 0)\n{BODY}");
    for text in [
        program(INTERNAL, [BODY, &BODY.replace("mul", "sub")], NOTHING),
        program(INTERNAL, [BODY, &BODY.replace("%a, %x", "%a, %a")], NOTHING),
        program(INTERNAL, [&sees_frame, &sees_frame], NOTHING),
        program([INTERNAL[0], "internal i32 @g(i32 %x) section \"fast\""], [BODY, BODY], NOTHING),
        program([INTERNAL[0], "internal i32 @g(i32 noundef %x)"], [BODY, BODY], NOTHING),
    ] {
        assert_eq!(merge(&text), text);
    }
}

#[test]
fn compiler_output_stays_valid() {
    let Some(llvm) = Llvm::find() else { return };
    for name in ["cpp-Oz.ll", "cpp-O0g.ll"] {
        let Some(text) = testkit::input(name) else { return };
        let result = merge(&text);
        assert!(result.contains("@merged("), "{name}");
        assert_eq!(
            llvm.opt(&result, &[]).unwrap().contains("DICompileUnit"),
            text.contains("DICompileUnit")
        );
        if name == "cpp-Oz.ll" {
            assert_same_output(&llvm, &text, &result);
        }
    }
}

#[test]
fn the_corpus_stays_valid() {
    let (Some(corpus), Some(llvm)) = (testkit::Corpus::find(), Llvm::find()) else { return };
    let mut command = Command::new(vec![Action::MergeFunctions], Extent::File);
    command.ignores_cost = true;
    let failures = corpus.valid_files().filter_map(|file| {
        let snapshot = Snapshot::new(&file.text());
        let verdict = match snapshot.apply(&command, &Cancel::default()) {
            Ok(edits) if edits.is_empty() => Ok(()),
            Ok(edits) => llvm.llvm_as(&snapshot.text_after(&edits)),
            Err(refusal) if refusal.to_string().contains("typed pointers") => Ok(()),
            Err(refusal) => Err(refusal.to_string()),
        };
        verdict.err().map(|message| format!("{}: {message:.200}", file.name))
    });
    assert_eq!(failures.collect::<Vec<_>>(), [""; 0]);
}

/// Each program is linked with a copy of itself, so that every function has a twin on other globals.
#[test]
fn random_programs_keep_their_checksums() {
    let (Some(csmith), Some(llvm)) = (Csmith::find(), Llvm::find()) else { return };
    let Some(link) = Tool::find("llvm-link-22") else { return };
    let both = "declare i32 @first(i32, ptr)\ndeclare i32 @second(i32, ptr)\ndefine i32 @main() {\n\
        call i32 @first(i32 1, ptr null)\ncall i32 @second(i32 1, ptr null)\nret i32 0\n}\n";
    for program in csmith.programs(Level::Sroa).take(testkit::cases(5) as usize) {
        let copies = ["@first(", "@second("].map(|name| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, program.ir.replace("@main(", name)).unwrap();
            file
        });
        let [first, second] = copies.each_ref().map(|file| file.path().to_str().unwrap());
        let text = link.run(&["-S", first, second, "-"], both).unwrap().stdout;
        let result = merge(&text);
        assert!(result.contains("@merged"), "seed {}", program.seed);
        let output = llvm.lli(&result, std::time::Duration::from_secs(120)).unwrap();
        assert_eq!(output.stdout, program.checksum.repeat(2), "seed {}", program.seed);
    }
}
