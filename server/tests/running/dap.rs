//! The debug adapter, through the real binary.

use serde_json::json;

use crate::adapter::Adapter;

#[test]
fn it_breaks_steps_shows_values_and_stops_at_undefined_behaviour() {
    let mut adapter = Adapter::launch(include_str!("../../../examples/bug.ll"));
    let breakpoints = json!([{ "line": 29 }, { "line": 21, "condition": "%i == 2" }]);
    adapter.ask(
        "setBreakpoints",
        json!({ "source": { "path": "unsaved.ll" }, "breakpoints": breakpoints }),
    );
    let stops =
        ["configurationDone", "stepIn", "next", "continue"].map(|command| adapter.go(command));
    assert_eq!(stops, ["breakpoint 29", "step 11", "step 16", "breakpoint 21"]);
    assert_eq!(adapter.ask("evaluate", json!({ "expression": "%number" }))["result"], "3");
    let array = adapter.ask("evaluate", json!({ "expression": "%array" }));
    assert_eq!(adapter.ask("variables", array)["variables"][0]["value"], "[1, 2, 3, 4]");
    assert_eq!(adapter.go("stepOut"), "exception 20");
    assert!(
        adapter.ask("exceptionInfo", json!({}))["description"]
            .as_str()
            .unwrap()
            .contains("out of bounds")
    );
    adapter.ask("continue", json!({}));
    assert_eq!(adapter.wait("event", "exited")["exitCode"], 125);
}

#[test]
fn an_endless_loop_can_be_paused() {
    let mut adapter =
        Adapter::launch("define void @main() {\n  br label %a\na:\n  br label %a\n}\n");
    adapter.ask("configurationDone", json!({}));
    assert!(adapter.go("pause").starts_with("pause"));
}

#[test]
fn the_release_comes_from_the_project_unless_the_launch_names_one() {
    let folder = tempfile::tempdir().unwrap();
    let (program, text) = (
        folder.path().join("a.ll"),
        "define i1 @main() {\n  %c = icmp samesign ult i8 1, 0\n  ret i1 %c\n}\n",
    );
    std::fs::write(&program, text).unwrap();
    std::fs::write(folder.path().join("ll-analyzer.toml"), "llvm = 19\n").unwrap();
    for buffer in [None, Some(text)] {
        let mut adapter = Adapter::start();
        adapter.send("launch", json!({ "program": program, "text": buffer }));
        let refusal = adapter.receive().to_string();
        assert!(refusal.contains("has errors") && refusal.contains("samesign"), "{refusal}");
        adapter.ask("launch", json!({ "program": program, "text": buffer, "llvm": 22 }));
    }
}

#[test]
fn bitcode_is_debugged_in_its_disassembly() {
    let Some(assembler) = testkit::Tool::find("llvm-as-22") else { return };
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("bug.bc");
    assembler
        .run(&["-o", program.to_str().unwrap()], include_str!("../../../examples/bug.ll"))
        .unwrap();
    let mut adapter = Adapter::start();
    adapter.ask("launch", json!({ "program": program, "stopOnEntry": true }));
    assert!(adapter.go("configurationDone").starts_with("entry"));
    let source = adapter.ask("stackTrace", json!({}))["stackFrames"][0]["source"].clone();
    let text = adapter.ask("source", source.clone())["content"].as_str().unwrap().to_owned();
    let line = text.lines().position(|line| line.contains("= load")).unwrap() + 1;
    adapter.ask("setBreakpoints", json!({ "source": source, "breakpoints": [{ "line": line }] }));
    assert_eq!(adapter.go("continue"), format!("breakpoint {line}"));
}

#[test]
fn a_counterexample_is_stepped_through_with_its_memory_and_its_callees() {
    let text = "declare i8 @get()\n\
        define i8 @src(ptr %p) {\n  %v = call i8 @get()\n  ret i8 0\n}\n\
        define i8 @tgt(ptr %p) {\n  %v = call noundef i8 @get()\n  %q = udiv i8 0, %v\n  ret i8 %q\n}\n"
        .replace("call i8", "call noundef i8");
    let mut adapter = Adapter::start();
    let launch = json!({ "program": "a.ll", "text": text, "function": "tgt", "counterexample": true, "stopOnEntry": true });
    adapter.ask("launch", launch);
    assert_eq!(adapter.go("configurationDone"), "entry 7");
    assert_eq!(adapter.go("continue"), "exception 8");
}
