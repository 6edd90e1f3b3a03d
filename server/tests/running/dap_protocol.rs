//! The debug adapter against the protocol's specification, and under random requests.

use fastrand::Rng;
use serde_json::{Value, json};
use testkit::fuzz::{self, pick};

use crate::adapter::Adapter;

const BUG: &str = include_str!("../../../examples/bug.ll");
const ENDLESS: &str = "define void @main() {\n  br label %a\na:\n  br label %a\n}\n";

#[test]
fn lines_paths_and_types_are_as_the_editor_asks() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("a b.ll");
    std::fs::write(&program, BUG).unwrap();
    let uri = url::Url::from_file_path(&program).unwrap().to_string();
    let from_zero = json!({
        "linesStartAt1": false, "columnsStartAt1": false, "pathFormat": "uri", "supportsVariableType": true,
    });
    for (conventions, path, first, ty) in
        [(json!({}), json!(program), 1, Value::Null), (from_zero, json!(uri), 0, json!("ptr"))]
    {
        let mut adapter = Adapter::initialized_with(conventions);
        adapter.ask("launch", json!({ "program": program }));
        let wanted = json!({ "source": { "path": path }, "breakpoints": [{ "line": 10 + first }] });
        assert_eq!(adapter.ask("setBreakpoints", wanted)["breakpoints"][0]["verified"], true);
        assert_eq!(adapter.go("configurationDone"), format!("breakpoint {}", 10 + first));
        let frame = adapter.ask("stackTrace", json!({}))["stackFrames"][0].take();
        assert_eq!((&frame["source"]["path"], &frame["column"]), (&path, &json!(2 + first)));
        assert_eq!(adapter.ask("evaluate", json!({ "expression": "%array" }))["type"], ty);
    }
}

#[test]
fn a_relative_program_is_shown_by_its_whole_path() {
    let mut adapter = Adapter::start();
    adapter.ask("launch", json!({ "program": "../examples/bug.ll", "stopOnEntry": true }));
    adapter.go("configurationDone");
    let source = adapter.ask("stackTrace", json!({}))["stackFrames"][0]["source"].take();
    assert!(std::path::Path::new(source["path"].as_str().unwrap()).is_absolute(), "{source}");
}

#[test]
fn frames_and_variables_come_in_pages() {
    let mut adapter = Adapter::launch(BUG);
    assert_eq!(adapter.go("configurationDone"), "exception 20");
    let stack = adapter.ask("stackTrace", json!({ "threadId": 1, "startFrame": 1, "levels": 5 }));
    assert_eq!(
        (&stack["totalFrames"], &stack["stackFrames"][0]["name"]),
        (&json!(2), &json!("@main"))
    );
    let mut values = adapter.ask("scopes", json!({ "frameId": 2 }))["scopes"][0].take();
    (values["start"], values["count"]) = (json!(1), json!(1));
    let page = adapter.ask("variables", values)["variables"].take();
    assert_eq!(page, json!([{ "name": "%count", "value": "4", "variablesReference": 0 }]));
}

#[test]
fn what_does_not_exist_is_refused() {
    let mut adapter = Adapter::start();
    assert!(adapter.refusal("initialize", json!({})).contains("only once"));
    assert_eq!(adapter.refusal("attach", json!({})), "`attach` is not supported");
    adapter.ask("launch", json!({ "program": "a.ll", "text": BUG, "stopOnEntry": true }));
    adapter.go("configurationDone");
    for (command, arguments, reason) in [
        ("scopes", json!({ "frameId": 0 }), "there is no frame 0"),
        ("evaluate", json!({ "frameId": 9, "expression": "@format" }), "there is no frame 9"),
        ("next", json!({ "threadId": 2 }), "there is no thread 2"),
        ("source", json!({ "sourceReference": 1 }), "there is no source 1"),
        ("exceptionInfo", json!({ "threadId": 1 }), "not stopped at a fault"),
        ("variables", json!({}), "missing field `variablesReference`"),
        ("launch", json!({}), "launched already"),
    ] {
        let refusal = adapter.refusal(command, arguments);
        assert!(refusal.contains(reason), "{refusal}");
    }
    // Neither a refused step, nor a second `configurationDone`, nor a response moves the program.
    adapter.send_text(r#"{"seq":50,"type":"response","request_seq":1,"command":"next"}"#);
    adapter.ask("configurationDone", json!({}));
    assert_eq!(adapter.go("stepIn"), "step 11");
}

#[test]
fn a_running_program_is_not_inspected_and_a_disconnect_ends_it() {
    let mut adapter = Adapter::launch(ENDLESS);
    adapter.ask("configurationDone", json!({}));
    for command in ["stackTrace", "next"] {
        assert_eq!(adapter.refusal(command, json!({ "threadId": 1 })), "notStopped");
    }
    assert_eq!(adapter.ask("threads", Value::Null)["threads"][0]["id"], 1);
    adapter.send("disconnect", json!({}));
    assert_eq!(adapter.receive()["event"], "terminated");
    assert_eq!(adapter.receive()["success"], true);
    assert_eq!(adapter.status(), Some(0));
}

#[test]
fn output_that_starts_like_a_byte_order_mark_is_still_utf_8() {
    let mut adapter = Adapter::launch(
        "@s = constant [5 x i8] c\"\\FF\\FEab\\00\"\ndeclare i32 @printf(ptr, ...)\n\
         define void @main() {\n  call i32 (ptr, ...) @printf(ptr @s)\n  ret void\n}\n",
    );
    adapter.ask("configurationDone", json!({}));
    assert_eq!(adapter.wait("event", "output")["output"], "\u{fffd}\u{fffd}ab");
}

fn random_request(rng: &mut Rng) -> Value {
    let mut number = || *pick(rng, &[0, 1, 1, 2, 3, 11, 21, 29, 33, u64::from(u32::MAX), u64::MAX]);
    let (first, second, third) = (number(), number(), number());
    let test = fuzz::mutated(rng, "%i >= 2 && %slot != null", &["%", "@", "\"", "||", "==", "\\"]);
    let expression = *pick(rng, &["%array", "@numbers", "%i", "@", "", &test]);
    let breakpoints = json!([{ "line": first }, { "line": second, "condition": test }]);
    let requests = [
        json!(["setBreakpoints", { "source": { "path": "a.ll" }, "breakpoints": breakpoints }]),
        json!(["stackTrace", { "threadId": 1, "startFrame": first, "levels": second }]),
        json!(["scopes", { "frameId": first }]),
        json!(["variables", { "variablesReference": first }]),
        json!(["variables", { "variablesReference": first, "start": second, "count": third }]),
        json!(["evaluate", { "expression": expression }]),
        json!(["evaluate", { "expression": expression, "frameId": first }]),
        json!(["source", { "sourceReference": first }]),
        json!([pick(rng, &["next", "stepIn", "stepIn", "stepOut"]), { "threadId": 1 }]),
        json!([pick(rng, &["continue", "pause", "configurationDone", "exceptionInfo"]), {}]),
        json!([pick(rng, &["threads", "initialize", "launch", "restart"]), null]),
    ];
    pick(rng, &requests).clone()
}

/// A command and its arguments on each line. Some lines are damaged, and so are no JSON.
fn random_session(rng: &mut Rng) -> String {
    let text = if rng.bool() { BUG.to_owned() } else { fuzz::mutated(rng, BUG, &["\n", " ; é"]) };
    let mut launch =
        json!({ "program": "a.ll", "text": BUG, "stopOnEntry": rng.bool(), "maxSteps": 5000 });
    if rng.bool() {
        launch["function"] = json!("sum");
        launch["args"] =
            json!([fuzz::mutated(rng, "[2 x i32] [i32 1, i32 2], 1", &[",", "\"", "["])]);
    }
    let mut damaged = launch.clone();
    damaged["text"] = json!(text);
    let plain = json!({ "program": "a.ll", "text": BUG, "stopOnEntry": true });
    let mut requests = [damaged, launch, plain].map(|it| json!(["launch", it])).to_vec();
    requests.extend((0..60).map(|_| random_request(rng)));
    let line = |request: Value| match rng.u8(..10) {
        0 => fuzz::mutated(rng, &request.to_string(), &["null", "[]", "-1", "1.5", "true"]) + "\n",
        _ => format!("{request}\n"),
    };
    requests.into_iter().map(line).collect()
}

#[test]
fn random_requests_get_one_response_each() {
    fuzz::run("debugger", 40, random_session, |_, session| {
        let mut adapter = Adapter::start();
        for line in session.lines() {
            match serde_json::from_str::<(String, Value)>(line) {
                Ok((command, arguments)) => _ = adapter.response(&command, arguments),
                Err(_) => adapter.send_text(line),
            }
        }
        assert_eq!(adapter.response("disconnect", json!({}))["success"], true);
        assert_eq!(adapter.status(), Some(0));
    });
}
