//! Each rule of what may be outlined, beside the nearest case that it must allow.

use testkit::Llvm;

use crate::{callee, outline, outline_selection};

const DECLARATIONS: &str = "
@g = thread_local global i32 0
@h = thread_local global i32 0
$c = comdat any
@discardable = internal global i32 0, comdat($c)
declare void @plain()
declare void @other()
declare void @takes(ptr)
declare void @narrow(i8)
declare void @declared_narrow(i8 signext)
declare void @streaming() \"aarch64_pstate_sm_enabled\"
declare void @untracked() nocf_check
declare void @twice() returns_twice
declare void @together() convergent
declare i32 @personality(...)
!0 = !{i32 0, i32 10}
!1 = !{i32 0, i32 20}
!2 = !{}
";

fn host(attributes: &str, code: &str) -> String {
    format!(
        "define void @f(ptr %p, i32 %n) {attributes} {{\nentry:\n{code}\n  ret void\n}}{DECLARATIONS}"
    )
}

#[track_caller]
fn assert_refused(marked: &str, reason: &str) {
    let refusal = outline_selection(marked).expect_err(marked).to_string();
    assert!(refusal.contains(reason), "{refusal}\n{marked}");
}

#[test]
fn some_instructions_stay_in_their_function() {
    let cases = [
        ("$0%a = alloca i32$1", "`alloca`"),
        ("$0%a = va_arg ptr %p, i32$1", "`va_arg`"),
        ("$0%a = load <2147483648 x i32>, ptr %p, align 4$1", "too large"),
        ("$0call void asm \"nop\", \"\"()$1", "inline assembly"),
        ("$0call void @twice()$1", "return twice"),
        ("$0call void @together()$1", "`convergent`"),
        ("$0call void @plain() nomerge$1", "`nomerge`"),
        ("$0call void @plain() [\"tag\"()]$1", "bundle"),
        ("$0musttail call void @f(ptr %p, i32 %n)$1", "`musttail`"),
        ("musttail call void @f(ptr %p, i32 %n)\n$0ret void$1\nrest:", "`ret`"),
        ("$0tail call tailcc void %p()$1", "tail call"),
        ("tail call ghccc void %p()\n$0ret void$1\nrest:", "`ret`"),
        ("$0%t = call token @llvm.call.preallocated.setup(i32 0)$1", "preallocated.setup"),
        ("$0%t = freeze token none$1", "a token"),
        ("$0%t = freeze target(\"spirv.Event\") poison$1", "cannot be passed"),
        ("%a = alloca inalloca i8\n$0call void @takes(ptr inalloca(i8) %a)$1", "caller's frame"),
        ("%e = alloca swifterror ptr\n$0store ptr null, ptr %e$1", "`swifterror`"),
        ("%a = alloca i8\n$0call void @llvm.lifetime.start.p0(ptr %a)$1", "llvm.lifetime"),
        ("$0%s = call ptr @llvm.stacksave.p0()$1", "llvm.stacksave"),
        ("$0%s = call ptr @llvm.frameaddress.p0(i32 0)$1", "llvm.frameaddress"),
        ("$0%s = call ptr @llvm.returnaddress(i32 0)$1", "llvm.returnaddress"),
        ("$0%s = call i32 @llvm.eh.typeid.for.p0(ptr null)$1", "llvm.eh.typeid.for"),
        ("$0%s = call i32 @llvm.coro.size.i32()$1", "llvm.coro.size"),
        ("$0call i64 @llvm.objectsize.i64.p0(ptr %p, i1 0, i1 0, i1 0)$1", "llvm.objectsize"),
        ("$0store i32 0, ptr @discardable$1", "comdat"),
        ("$0indirectbr ptr %p, [label %next]$1\nnext:", "`indirectbr`"),
        ("$0callbr void asm \"\", \"\"() to label %next []$1\nnext:", "`callbr`"),
        ("store ptr blockaddress(@f, %next), ptr %p\n$0br label %next$1\nnext:", "address taken"),
        ("$0store ptr blockaddress(@f, %next), ptr %p$1\nbr label %next\nnext:", "address of"),
        ("$0fork label %a, %b$1\na:\nhalt label %b\nb:\njoin label %c\nc:", "`fork`"),
    ];
    for (code, reason) in cases {
        assert_refused(&host("", code), reason);
    }
    let variadic = host("", "$0call void @llvm.va_start.p0(ptr %p)$1").replace("%n)", "%n, ...)");
    assert_refused(&variadic, "llvm.va_start");
    for code in [
        "$0call void @plain()$1",
        "$0%s = call i32 @llvm.ctpop.i32(i32 %n)$1",
        "$0call tailcc void %p()$1",
        "$0tail call fastcc void %p()$1",
    ] {
        outline_selection(&host("", code)).unwrap();
    }
}

#[test]
fn exception_handling_stays_in_its_function() {
    let code = "invoke void @plain() to label %next unwind label %pad
pad:
  %caught = landingpad i32 cleanup
  call void @other()
  resume i32 %caught
next:";
    let select = |statement: &str| {
        host("personality ptr @personality", &code.replace(statement, &format!("$0{statement}$1")))
    };
    for opcode in ["invoke", "landingpad", "resume"] {
        assert_refused(&select(opcode), opcode);
    }
    outline_selection(&select("call void @other()")).unwrap();
    let funclet = "invoke void @plain() to label %next unwind label %pad
pad:
  %token = cleanuppad within none []
  $0store i32 0, ptr %p$1
  cleanupret from %token unwind to caller
next:";
    assert_refused(&host("personality ptr @personality", funclet), "funclets");
}

#[test]
fn some_functions_are_left_alone() {
    let code = "$0call void @plain()$1";
    for (attributes, reason) in [
        ("\"nooutline\"", "nooutline"),
        ("naked", "naked"),
        ("flatten", "flatten"),
        ("presplitcoroutine", "coroutine"),
        ("gc \"shadow-stack\"", "garbage"),
        ("\"aarch64_pstate_sm_enabled\"", "SME"),
        ("\"aarch64_inout_za\"", "SME"),
        ("\"interrupt\"=\"machine\"", "interrupt"),
        ("\"signal\"", "interrupt"),
    ] {
        assert_refused(&host(attributes, code), reason);
    }
    let defined = |words: &str| host("", code).replace("define", &format!("define {words}"));
    assert_refused(&defined("available_externally"), "available_externally");
    assert_refused(&defined("avr_intrcc"), "interrupt");
    assert_refused(&host("", &format!("{code}\n%broken = add i8 %n, 1")), "error");
    outline_selection(&defined("linkonce_odr fastcc")).unwrap();
    outline_selection(&host("noinline optnone", code)).unwrap();
}

#[test]
fn a_module_that_orders_uses_is_left_alone() {
    let text = pair(["", ""], ["call void @plain()"; 2]);
    callee(&outline(&text));
    for ordered in [
        format!("{text}uselistorder ptr @plain, {{ 1, 0 }}\n"),
        format!(
            "{text}define i8 @u(i8 %x) {{\n%y = add i8 %x, %x\nret i8 %y\nuselistorder i8 %x, {{ 1, 0 }}\n}}\n"
        ),
    ] {
        assert_eq!(outline(&ordered), ordered);
        assert_refused(&ordered.replacen("call void", "$0call void$1", 1), "uselistorder");
    }
}

#[test]
fn a_scalable_vector_is_returned_alone() {
    let code = "$0%v = load <vscale x 4 x i32>, ptr %p
  %m = add i32 %n, 1$1
  store <vscale x 4 x i32> %v, ptr %p";
    assert_refused(&host("", &format!("{code}\nstore i32 %m, ptr %p")), "not known to return");
    let result = outline_selection(&host("", code)).unwrap();
    assert!(callee(&result).contains("ret <vscale x 4 x i32> %v"), "{result}");
}

#[test]
fn a_frame_that_is_still_needed_is_not_left_by_a_tail_call() {
    let is_tail = |before: &str| {
        let code = format!("{before}\n$0call void @plain()\ncall void @other()$1");
        outline_selection(&host("", &code)).unwrap().contains("tail call void @outlined")
    };
    assert!(is_tail("call void @takes(ptr %p)"));
    assert!(!is_tail("%a = alloca i8\ncall void @takes(ptr %a)"));
    assert!(!is_tail("call void @twice()"));
    assert!(!is_tail("%a = call ptr @llvm.frameaddress.p0(i32 0)\nstore ptr %a, ptr %p"));
}

#[test]
fn a_region_has_one_entry() {
    let code = "%c = icmp eq i32 %n, 0
  br i1 %c, label %a, label %b
a:
  $0call void @plain()
  br label %b
b:
  call void @other()$1";
    assert_refused(&host("", code), "into the middle");
    outline_selection(&host("", &format!("$0{}", code.replace("$0", "")))).unwrap();
    let phis = "br label %a\na:\n%x = phi i32 [0, %entry]\n$0%y = phi i32 [1, %entry]$1";
    assert_refused(&host("", phis), "some of a block's phis");
}

#[test]
fn unreachable_code_is_not_made_invalid() {
    assert_refused(&host("", "ret void\ndead:\n$0%x = add i32 %x, 1$1"), "unreachable");
    outline_selection(&host("", "ret void\ndead:\n$0%x = add i32 %n, 1$1")).unwrap();
}

/// Two functions that differ only in their attributes and in one line. They are `weak`, so that
/// neither can call the other.
fn pair(attributes: [&str; 2], lines: [&str; 2]) -> String {
    let function = |index: usize| {
        format!(
            "define weak void @f{index}(ptr %p, i32 %n) {} {{\n  store i32 %n, ptr %p\n  {}\n  ret void\n}}\n",
            attributes[index], lines[index]
        )
    };
    function(0) + &function(1) + DECLARATIONS
}

#[test]
fn what_must_be_equal_keeps_regions_apart() {
    let calls = ["call void @plain()"; 2];
    for attribute in [
        "null_pointer_is_valid",
        "strictfp",
        "sanitize_address",
        "section \".init\"",
        "\"target-features\"=\"+avx\"",
        "\"denormal-fp-math\"=\"preserve-sign\"",
    ] {
        let text = pair([attribute, ""], calls);
        assert_eq!(outline(&text), text);
        assert!(callee(&outline(&pair([attribute; 2], calls))).contains(attribute));
    }
    for lines in [
        ["store volatile i8 0, ptr %p", "store i8 0, ptr %p"],
        ["fence acquire", "fence seq_cst"],
        ["fence syncscope(\"singlethread\") acquire", "fence acquire"],
        ["call fastcc void %p()", "call void %p()"],
        ["call void @narrow(i8 signext 1)", "call void @narrow(i8 zeroext 1)"],
        ["call void @narrow(i8 1)", "call void @declared_narrow(i8 1)"],
        ["call void @takes(ptr byval(i64) %p)", "call void @takes(ptr %p)"],
        ["call void @plain()", "call void @streaming()"],
        ["call void @plain()", "call void @untracked()"],
        ["call void @takes(ptr sret(i64) %p)", "call void @takes(ptr %p)"],
        [
            "store atomic i32 0, ptr %p release, align 4",
            "store atomic i32 0, ptr %p release, align 2",
        ],
        ["atomicrmw add ptr %p, i32 1 monotonic", "atomicrmw sub ptr %p, i32 1 monotonic"],
        [
            "shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> poison, <1 x i32> <i32 0>",
            "shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> poison, <1 x i32> <i32 1>",
        ],
        ["call void @plain() nobuiltin", "call void @plain()"],
        ["call i32 @llvm.abs.i32(i32 %n, i1 true)", "call i32 @llvm.abs.i32(i32 %n, i1 false)"],
        ["call i32 @llvm.ctpop.i32(i32 %n)", "call i32 @llvm.bswap.i32(i32 %n)"],
        [
            "call ptr @llvm.threadlocal.address.p0(ptr @g)",
            "call ptr @llvm.threadlocal.address.p0(ptr @h)",
        ],
        [
            "getelementptr {i8, i8}, ptr %p, i32 0, i32 0",
            "getelementptr {i8, i8}, ptr %p, i32 0, i32 1",
        ],
    ] {
        let text = pair(["", ""], lines);
        assert_eq!(outline(&text), text);
        callee(&outline(&pair(["", ""], [lines[0]; 2])));
    }
    let switch =
        |case| format!("switch i32 %n, label %a [i32 {case}, label %a]\na:\nfence acquire");
    let text = pair(["", ""], [&switch(1), &switch(2)]);
    assert_eq!(outline(&text), text);
}

#[test]
fn a_norecurse_function_is_put_on_no_cycle() {
    let calling = |attributes, callee| {
        pair(attributes, [callee, "call void @other()"])
            + "define void @between() {\ncall void @f1(ptr null, i32 0)\nret void\n}\n"
    };
    let text = calling(["", "norecurse"], "call void @between()");
    assert_eq!(outline(&text), text);
    callee(&outline(&calling(["", ""], "call void @between()")));
    callee(&outline(&calling(["norecurse"; 2], "call void @plain()")));
}

#[test]
fn the_copy_promises_only_what_holds_of_all() {
    let Some(llvm) = Llvm::find() else { return };
    for (first, second, expected) in [
        ("add nuw nsw i32 %n, 1", "add nsw i32 1, %n", "add nsw i32 %n, 1\n"),
        ("icmp samesign slt i32 %n, 1", "icmp sgt i32 1, %n", "icmp slt i32 %n, 1\n"),
        ("fneg fast float 1.0", "fneg nnan float 1.0", "fneg nnan float 1.0\n"),
        ("load i32, ptr %p, align 8", "load i32, ptr %p, align 2", "ptr %p, align 2\n"),
        (
            "load i32, ptr %p, !range !0, !noundef !2",
            "load i32, ptr %p, !range !1, !noundef !2",
            "ptr %p, !noundef !2\n",
        ),
        (
            "tail call void @takes(ptr nonnull noundef %p) cold nounwind",
            "call void @takes(ptr noundef %p) nounwind",
            "  call void @takes(ptr noundef %p) nounwind\n",
        ),
        (
            "call void @llvm.memset.element.unordered.atomic.p0.i32(ptr align 8 %p, i8 0, i32 8, i32 4)",
            "call void @llvm.memset.element.unordered.atomic.p0.i32(ptr align 4 %p, i8 0, i32 8, i32 4)",
            "(ptr align 4 %p,",
        ),
        ("call void @plain()", "call void @other()", "call void %callee()\n"),
    ] {
        let result = outline(&pair(["noreturn memory(readwrite)"; 2], [first, second]));
        llvm.llvm_as(&result).unwrap();
        let callee = callee(&result);
        assert!(callee.contains(expected), "{callee}");
        assert!(!callee.contains("noreturn") && !callee.contains("memory"), "{callee}");
    }
}
