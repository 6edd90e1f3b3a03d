//! Verdicts in the editor.

use serde_json::json;

use super::client::{Client, URI, position, range};

#[test]
fn a_wrong_pair_gets_a_warning_and_a_fix_and_then_a_hint() {
    let Some(_) = testkit::Tool::find("z3") else { return };
    let text = std::fs::read_to_string(testkit::root().join("examples/pair.ll")).unwrap();
    let mut client = Client::start();
    client.open(URI, &text);
    let diagnostics = client.diagnostics(1);
    assert_eq!((diagnostics.len(), &diagnostics[0]["code"]), (1, &json!("not-refined")));
    assert!(diagnostics[0]["message"].as_str().unwrap().contains("with `%x = i32 -1`"));

    let (document, context) =
        (json!({ "uri": URI }), json!({ "diagnostics": diagnostics, "only": ["quickfix"] }));
    let params =
        json!({ "textDocument": document, "range": diagnostics[0]["range"], "context": context });
    let actions = client.request("textDocument/codeAction", params);
    let titles: Vec<_> =
        actions.as_array().unwrap().iter().map(|it| it["title"].as_str().unwrap()).collect();
    assert_eq!(
        titles,
        [
            "Drop `nuw` from `%c`",
            "Debug @tgt on the counterexample",
            "Debug @src on the counterexample"
        ]
    );

    client.change(2, range(10, 11, 15), "");
    let whole = json!({ "start": position(0, 0), "end": position(13, 0) });
    let hints = client
        .request("textDocument/inlayHint", json!({ "textDocument": document, "range": whole }));
    assert_eq!((&hints[0]["label"], &hints[0]["position"]), (&json!("correct"), &position(9, 25)));
    assert_eq!(client.diagnostics(2), [json!(null); 0]);
}
