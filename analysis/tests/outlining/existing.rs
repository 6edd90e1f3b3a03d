//! A region that is a whole function's body: when its partners may call that function.

use testkit::Llvm;

use crate::outline;

const BODY: &str = "%a = load i8, ptr %p\n  %b = udiv i8 %a, %n";

fn whole(header: &str, body: &str) -> String {
    format!("define {header} {{\n  {body}\n  ret i8 %b\n}}\n")
}

/// A function that holds `body` among other code.
fn part(attributes: &str, body: &str) -> String {
    format!(
        "define void @g(i8 %n, ptr %p) {attributes} {{\n  fence acquire\n  {body}\n  store i8 %b, ptr %p\n  ret void\n}}\n"
    )
}

/// The line of `@g` that calls `@f` after outlining, if there is one.
#[track_caller]
fn call_of_existing(f: &str, g: &str) -> Option<String> {
    let result = outline(&format!("{f}{g}declare void @h()\n$f = comdat any\n!0 = !{{}}\n"));
    if let Some(llvm) = Llvm::find() {
        llvm.llvm_as(&result).unwrap();
    }
    let call = result.lines().find(|line| line.contains("call") && line.contains("@f("));
    assert_eq!(call.is_none(), result.contains("@outlined("), "{result}");
    assert_eq!(call.is_some(), result.starts_with(f), "{result}");
    call.map(|line| line.trim().to_owned())
}

#[test]
fn the_call_has_the_order_and_convention_of_the_function() {
    let f = whole("internal fastcc zeroext i8 @f(i8 signext %n, ptr %p) norecurse", BODY);
    assert_eq!(
        call_of_existing(&f, &part("", BODY)).unwrap(),
        "%b = call fastcc zeroext i8 @f(i8 signext %n, ptr %p)"
    );
}

#[test]
fn the_header_must_hold_of_every_region() {
    for header in [
        "weak i8 @f(ptr %p, i8 %n)",
        "linkonce_odr i8 @f(ptr %p, i8 %n)",
        "internal i8 @f(ptr %p, i8 %n) comdat",
        "i8 @f(ptr %p, i8 %n, ...)",
        "i8 @f(ptr %p, i8 %n) prologue i8 144",
        "i8 @f(ptr byval(i8) %p, i8 %n)",
        "i8 @f(ptr %p, i8 noundef %n)",
        "noundef i8 @f(ptr %p, i8 %n)",
        "i8 @f(ptr %p, i8 %n) memory(argmem: read)",
        "i8 @f(ptr %p, i8 %n) willreturn",
        "i8 @f(ptr %p, i8 %n) \"instrument-function-entry\"=\"mcount\"",
    ] {
        assert_eq!(call_of_existing(&whole(header, BODY), &part("", BODY)), None, "{header}");
    }
    let f = |attribute| whole(&format!("i8 @f(ptr %p, i8 %n) {attribute}"), BODY);
    assert!(call_of_existing(&f("willreturn"), &part("willreturn", BODY)).is_some());
    assert!(call_of_existing(&f("nofree"), &part("nofree", BODY)).is_none());

    let calling = format!("call void @h()\n  {BODY}");
    let f = |attribute| whole(&format!("i8 @f(ptr %p, i8 %n) {attribute}"), &calling);
    assert!(call_of_existing(&f(""), &part("", &calling)).is_some());
    assert!(call_of_existing(&f("norecurse"), &part("norecurse", &calling)).is_none());
}

#[test]
fn a_twin_may_make_the_same_promises() {
    let f = whole("noundef i8 @f(ptr nonnull %p, i8 %n) memory(argmem: read)", BODY);
    let g =
        |parameters| whole(&format!("weak noundef i8 @g({parameters}) memory(argmem: read)"), BODY);
    assert_eq!(
        call_of_existing(&f, &g("i8 noundef %n, ptr nonnull %p")).unwrap(),
        "%b = tail call i8 @f(ptr %p, i8 %n)"
    );
    assert_eq!(call_of_existing(&f, &g("i8 %n, ptr %p")), None);
}

#[test]
fn the_body_must_do_and_promise_no_more_than_the_others() {
    let f = |body: &str| whole("i8 @f(ptr %p, i8 %n)", body);
    for stronger in [BODY.replace("udiv", "udiv exact"), BODY.replace("%p", "%p, !noundef !0")] {
        assert!(call_of_existing(&f(&stronger), &part("", BODY)).is_none());
        assert!(call_of_existing(&f(BODY), &part("", &stronger)).is_some());
    }
    for other in [
        f(&BODY.replace("%n", "3")),
        f(BODY).replace("ret i8 %b", "ret i8 %a"),
        f(BODY).replace("ret i8 %b", "ret i8 %n"),
        f(&format!("fence release\n  {BODY}")),
        f(&format!("{BODY}\n  fence release")),
    ] {
        assert_eq!(call_of_existing(&other, &part("", BODY)), None);
    }
}

#[test]
fn a_loop_must_promise_no_more_than_the_others() {
    let function = |header: &str, node: u32| {
        let body = format!(
            "br label %loop\nloop:\n  {BODY}\n  %c = icmp eq i8 %b, 0
  br i1 %c, label %loop, label %done, !llvm.loop !{node}\ndone:"
        );
        whole(&format!("{header}(ptr %p, i8 %n)"), &body)
    };
    let nodes = "!1 = !{!\"llvm.loop.mustprogress\"}
!2 = distinct !{!2, !1}
!3 = distinct !{!3, !1}
!4 = distinct !{!4}\n";
    let is_called = |own, other| {
        call_of_existing(&function("i8 @f", own), &(function("weak i8 @g", other) + nodes))
            .is_some()
    };
    assert!(is_called(2, 3) && is_called(4, 3));
    assert!(!is_called(2, 4));
}
