//! What each target can call, pass and return.

use std::time::Duration;

use analysis::{Cancel, Extent, Snapshot};
use testkit::{Clang, Language, Level, Llvm, Tool};

use crate::{apply, assert_same_output, callee, outline, outline_selection};

fn case(name: &str) -> String {
    let folder = testkit::root().join("analysis/tests/outlining/cases");
    std::fs::read_to_string(folder.join(name)).unwrap()
}

fn status(llvm: &Llvm, text: &str) -> Option<i32> {
    llvm.lli(text, Duration::from_secs(60)).unwrap().status
}

#[test]
fn what_a_back_end_compiled_it_still_compiles() {
    let Some(llc) = Tool::find("llc-22") else { return };
    for name in
        "bpf-helper bpf-signature externref mma-value neon-immediate reflect wasm-global".split(' ')
    {
        let result = outline(&case(&format!("{name}.ll")));
        let assembly =
            llc.run(&[], &result).unwrap_or_else(|why| panic!("{name}: {why}\n{result}"));
        assert!(!assembly.stdout.contains("callx"), "{result}");
    }
}

#[test]
fn a_kernel_is_never_called() {
    let text = case("annotated-kernel.ll");
    let calls_a_host = |text: &str| text.contains("call void @blend_");
    assert!(!calls_a_host(&outline(&text)));
    assert!(calls_a_host(&outline(&text.replace("nvvm.annotations", "other"))));
}

#[test]
fn an_unknown_string_attribute_is_kept_and_divides_hosts() {
    assert!(callee(&outline(&case("drops-attribute.ll"))).contains("zero-call-used-regs"));
    let function = |name: &str, value: &str| {
        format!(
            "define i32 @{name}(i32 %x) \"how\"=\"{value}\" {{\n%s = alloca i8\n%a = mul i32 %x, %x\n\
             %b = xor i32 %a, %x\nret i32 %b\n}}\n"
        )
    };
    assert!(
        callee(&outline(&(function("f", "a") + &function("g", "a")))).contains("\"how\"=\"a\"")
    );
    let differing = function("f", "a") + &function("g", "b");
    assert_eq!(outline(&differing), differing);
}

#[test]
fn programs_that_lean_on_their_frame_or_on_inlining_still_work() {
    let Some(llvm) = Llvm::find() else { return };
    let inlined = llvm.opt(&outline(&case("inline-only.ll")), &["-passes=default<O0>"]).unwrap();
    assert_eq!(status(&llvm, &inlined), Some(14));
    let text = case("invoke-setjmp.ll");
    let at = text.find("%m = mul").unwrap();
    let result = apply(&text, Extent::At(at..at)).unwrap();
    assert_eq!(status(&llvm, &result), Some(42), "{result}");
    if cfg!(target_arch = "x86_64") {
        assert_eq!(status(&llvm, &outline(&case("va-copy.ll"))), Some(14));
    }
}

#[test]
fn bpf_passes_five_arguments() {
    let sum_of = |count: usize| {
        let loads: String =
            (0..count).map(|at| format!("%v{at} = load volatile i64, ptr %p\n")).collect();
        let sums: String =
            (1..count).map(|at| format!("%s{at} = add i64 %s{}, %v{at}\n", at - 1)).collect();
        let text = format!(
            "target triple = \"bpfel\"\ndefine i64 @f(ptr %p) {{\n{loads}$0%s0 = mul i64 %v0, %v0\n\
             {sums}$1ret i64 %s{}\n}}\n",
            count - 1
        );
        outline_selection(&text)
    };
    assert!(sum_of(5).is_ok());
    assert!(sum_of(6).unwrap_err().to_string().contains("on BPF"));
}

#[test]
fn no_parameter_turns_an_instruction_into_a_library_call() {
    let takes_constant = |opcode: &str, ty: &str| {
        let function = |name: &str, constant: u32| {
            format!(
                "define {ty} @{name}({ty} %x) #0 {{\n%s = alloca i8\n%a = {opcode} {ty} %x, {constant}\n\
                 %b = xor {ty} %a, %x\nret {ty} %b\n}}\n"
            )
        };
        let target =
            "target triple = \"riscv32\"\nattributes #0 = { \"target-features\"=\"+m\" }\n";
        outline(&format!("{target}{}{}", function("f", 2), function("g", 8))).contains("%constant")
    };
    for opcode in ["shl", "ashr", "mul", "udiv", "srem"] {
        assert!(takes_constant(opcode, "i32") && !takes_constant(opcode, "i64"), "{opcode}");
    }
}

const STORES: &str = "store volatile i32 1001, ptr %p\nstore volatile i32 1002, ptr %p\n";

fn two_hosts(header: &str, attributes: &str) -> Snapshot {
    let code = STORES.repeat(30);
    let function = |name| {
        format!("define void @{name}(ptr %p) {attributes} {{\n%s = alloca i8\n{code}ret void\n}}\n")
    };
    Snapshot::new(&format!("{header}\n{}{}", function("f"), function("g")))
}

#[test]
fn the_estimate_is_for_the_target() {
    let group = |triple: &str| {
        let snapshot = two_hosts(&format!("target triple = \"{triple}\""), "nounwind");
        snapshot.similar_groups(false, &Cancel::default()).unwrap().remove(0)
    };
    let (thumb, bpf) = (group("thumbv7em-none-eabi"), group("bpfel"));
    assert_eq!((&*thumb.target, &*bpf.target), ("Thumb-2", "BPF"));
    assert!(thumb.saving < bpf.saving);
}

#[test]
fn a_hot_function_is_left_alone() {
    let count = |attributes| {
        two_hosts("", attributes).similar_groups(false, &Cancel::default()).unwrap().len()
    };
    assert_eq!((count("hot"), count("cold")), (0, 1));
}

#[test]
fn fields_are_offsets_from_one_base() {
    let Some(llvm) = Llvm::find() else { return };
    let program = |offset: u32, base: &str| {
        let function = |name: &str, offset: u32| {
            format!(
                "define i32 @{name}(ptr %q) {{\n%r = load ptr, ptr %q\n\
                 %a = getelementptr i8, ptr {base}, i64 8\n%b = getelementptr i8, ptr {base}, i64 {offset}\n\
                 %s = alloca i8\n%x = load i32, ptr %a\n%y = load i32, ptr %b\n%z = mul i32 %x, %y\nret i32 %z\n}}\n"
            )
        };
        format!(
            "target datalayout = \"e\"\n@data = global {{ ptr, i32, i32 }} {{ ptr @data, i32 5, i32 7 }}\n\
             @format = constant [4 x i8] c\"%d\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n{}{}\
             define i32 @main() {{\n%f = call i32 @f(ptr @data)\n%g = call i32 @g(ptr @data)\n%sum = add i32 %f, %g\n\
             %n = call i32 (ptr, ...) @printf(ptr @format, i32 %sum)\nret i32 0\n}}\n",
            function("f", 12),
            function("g", offset)
        )
    };
    let parameters = |text: String| {
        let at = text.find("%z = mul").unwrap();
        let result = apply(&text, Extent::At(at..at)).unwrap();
        assert_same_output(&llvm, &text, &result);
        callee(&result).lines().next().unwrap().matches("ptr ").count()
    };
    assert_eq!(parameters(program(12, "%q")), 1);
    assert_eq!(parameters(program(8, "%q")), 2, "the offsets differ");
    assert_eq!(parameters(program(12, "%r")), 2, "another group may take the base away");
}

#[test]
fn the_new_function_has_the_first_regions_lines() {
    let (Some(clang), Some(llvm), Some(llc)) = (Clang::find(), Llvm::find(), Tool::find("llc-22"))
    else {
        return;
    };
    let source = "void use(int), before(void), after(void);\n\
        void f(int x) { before();\nuse(x * 3); use(x ^ 5); before(); }\n\
        void g(int x) { use(0); use(0);\nuse(x * 3); use(x ^ 5); after(); use(1); }\n";
    let result = outline(&clang.compile(Language::C, source, Level::O2Debug, &[]));
    assert!(
        llvm.opt(&result, &[]).unwrap().contains("DISubprogram(name: \"outlined\""),
        "{result}"
    );
    let assembly = llc.run(&[], &result).unwrap().stdout;
    let code = assembly.split("\noutlined:").nth(1).unwrap().split(".Lfunc_end").next().unwrap();
    let line_of =
        |row: &str| row.trim().strip_prefix(".loc")?.split_whitespace().nth(1)?.parse().ok();
    assert!(code.lines().filter_map(line_of).any(|line: u32| line == 3), "{code}");
}
