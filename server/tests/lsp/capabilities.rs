//! A client gets only what it says that it can take.

use serde_json::{Value, json};

use crate::client::{Client, DEAD, URI, at, range};

fn client_with(text_document: Value, text: &str) -> Client {
    let capabilities = json!({ "textDocument": text_document });
    let mut client = Client::initialized_with(json!({ "capabilities": capabilities }));
    client.open(URI, text);
    client
}

fn document() -> Value {
    json!({ "textDocument": { "uri": URI } })
}

/// One field of each object in a list.
fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|object| object[field].clone()).collect()
}

fn actions(client: &mut Client, line: usize, column: usize) -> Value {
    let mut params = document();
    params["range"] = range(line, column, column);
    params["context"] = json!({ "diagnostics": [] });
    client.request("textDocument/codeAction", params)
}

#[test]
fn without_literals_an_action_is_a_command_that_applies_its_edit() {
    let capabilities = json!({ "workspace": { "applyEdit": true } });
    let mut client = Client::initialized_with(json!({ "capabilities": capabilities }));
    assert_eq!(client.capabilities["codeActionProvider"], true);
    client.open(URI, DEAD);
    let command = actions(&mut client, 1, 3)[0].take();
    assert_eq!(command["command"], client.capabilities["executeCommandProvider"]["commands"][0]);
    client.request("workspace/executeCommand", command.clone());

    let mut with_literals = Client::start();
    with_literals.open(URI, DEAD);
    let literal = actions(&mut with_literals, 1, 3)[0].take();
    assert!(literal["edit"]["changes"][URI].is_array());
    assert_eq!(client.wait(|message| message["applied"].is_object())["applied"], literal["edit"]);

    client.change(2, range(3, 1, 1), " ");
    for (params, code) in [(command, -32803), (json!({ "command": "other" }), -32602)] {
        let id = client.ask("workspace/executeCommand", params);
        assert_eq!(client.response(id)["error"]["code"], code);
    }
}

#[test]
fn a_client_that_can_take_no_edit_is_offered_no_action() {
    let mut client = client_with(json!({}), DEAD);
    assert_eq!(client.capabilities["codeActionProvider"], Value::Null);
    assert_eq!(actions(&mut client, 1, 3), json!([]));
}

#[test]
fn an_action_is_preferred_or_resolved_late_only_if_the_client_can_tell() {
    let misspelt = "@first = global i8 0\n@p = global ptr @frist\n";
    for is_supported in [false, true] {
        let resolves = json!({ "properties": ["edit"] });
        let support = json!({ "isPreferredSupport": is_supported, "dataSupport": is_supported, "resolveSupport": resolves });
        let mut client = Client::with(json!({ "textDocument": { "codeAction": support } }));
        client.open(URI, &format!("{DEAD}{misspelt}"));
        assert_eq!(actions(&mut client, 1, 3)[0]["edit"].is_null(), is_supported);
        assert_eq!(actions(&mut client, 5, 18)[0]["isPreferred"] == true, is_supported);
    }
}

#[test]
fn a_parameter_is_labelled_by_offsets_or_by_its_text() {
    let text = "declare void @g(i8, ptr)\ndefine void @f() {\n  call void @g(i8 0, ptr null)\n  ret void\n}\n";
    let labels = |has_offsets: bool| {
        let parameters = json!({ "parameterInformation": { "labelOffsetSupport": has_offsets } });
        let mut client =
            client_with(json!({ "signatureHelp": { "signatureInformation": parameters } }), text);
        let signature =
            client.request("textDocument/signatureHelp", at(2, 15))["signatures"][0].take();
        (signature["label"].as_str().unwrap().to_owned(), each(&signature["parameters"], "label"))
    };
    assert_eq!(labels(false).1, json!(["i8", "ptr"]));
    let (whole, offsets) = labels(true);
    let start = whole.find("i8").unwrap();
    assert_eq!(offsets, json!([[start, start + 2], [start + 4, start + 7]]));
}

#[test]
fn hovers_and_completions_each_have_the_format_that_is_preferred_for_them() {
    let formats = |hover: Value, completion: Value| {
        let completion = json!({ "completionItem": { "documentationFormat": completion } });
        let support = json!({ "hover": { "contentFormat": hover }, "completion": completion });
        let mut client = client_with(support, DEAD);
        let hover = client.request("textDocument/hover", at(1, 8))["contents"]["kind"].take();
        (
            hover,
            client.request("textDocument/completion", at(1, 10))["items"][0]["documentation"]
                .take(),
        )
    };
    let (hover, documentation) = formats(json!(["markdown"]), Value::Null);
    assert!(hover == "markdown" && documentation.is_string(), "{hover} {documentation}");
    let (hover, documentation) = formats(json!(["plaintext", "markdown"]), json!(["markdown"]));
    assert_eq!([&hover, &documentation["kind"]], ["plaintext", "markdown"]);
}

#[test]
fn tags_and_related_places_go_only_to_a_client_that_shows_them() {
    let text = format!("{DEAD}@g = global i8 0\n@g = global i8 0\n");
    let shown = json!({ "relatedInformation": true, "tagSupport": { "valueSet": [1, 2] } });
    for (support, is_shown) in
        [(json!({ "tagSupport": { "valueSet": [2] } }), false), (shown, true)]
    {
        let diagnostics =
            client_with(json!({ "publishDiagnostics": support }), &text).diagnostics(1);
        assert_eq!(diagnostics.len(), 2);
        for field in ["tags", "relatedInformation"] {
            assert_eq!(diagnostics.iter().any(|it| it[field].is_array()), is_shown, "{field}");
        }
    }
}

#[test]
fn newer_kinds_go_only_to_a_client_that_lists_them() {
    let text = "%T = type { i8 }\n@g = global %T zeroinitializer\n";
    let all = json!({ "valueSet": Vec::from_iter(1..=26) });
    let kinds = |capabilities: Value| {
        let mut client = Client::with(capabilities);
        client.open(URI, text);
        [
            client.request("textDocument/documentSymbol", document())[0]["kind"].take(),
            client.request("workspace/symbol", json!({ "query": "T" }))[0]["kind"].take(),
            client.request("textDocument/completion", at(1, 14))["items"][0]["kind"].take(),
        ]
    };
    // A class stands in for a structure.
    let of_documents = json!({ "documentSymbol": { "symbolKind": all }, "completion": { "completionItemKind": all } });
    assert_eq!(kinds(json!({ "textDocument": of_documents })), [23, 5, 22]);
    assert_eq!(kinds(json!({ "workspace": { "symbol": { "symbolKind": all } } })), [5, 23, 7]);
}

#[test]
fn past_the_limit_on_folds_the_outer_ones_stay() {
    let function = "define void @f() {\na:\n  br label %b\nb:\n  ret void\n}\n";
    let text = format!("{function}{}", function.replace("@f", "@g"));
    let starts = |support: Value| {
        let mut client = client_with(json!({ "foldingRange": support }), &text);
        each(&client.request("textDocument/foldingRange", document()), "startLine")
    };
    assert_eq!(starts(json!({})).as_array().unwrap().len(), 6);
    assert_eq!(starts(json!({ "rangeLimit": 2 })), json!([0, 6]));
}

#[test]
fn a_rename_is_prepared_only_for_a_client_that_asks() {
    let offer = |support| client_with(support, "").capabilities["renameProvider"].take();
    assert_eq!(offer(json!({})), true);
    assert_eq!(
        offer(json!({ "rename": { "prepareSupport": true } })),
        json!({ "prepareProvider": true })
    );
}
