//! The base protocol and the life of a connection, against the specification.

use serde_json::{Value, json};

use crate::client::{Client, DEAD, URI, at, position, range};

#[test]
fn the_configuration_lies_over_the_initialization_options() {
    for is_pulled in [false, true] {
        let level = |level: &str| json!({ "diagnostics": { "levels": { "dead-code": level } } });
        let mut client = Client::initialized_with(json!({
            "capabilities": { "workspace": { "configuration": is_pulled } },
            "initializationOptions": level("error"),
        }));
        client.open(URI, DEAD);
        assert_eq!(client.diagnostics(1)[0]["severity"], 1);
        let mut severity_after = |settings: Value| {
            client.settings = settings.clone();
            let sent = if is_pulled { Value::Null } else { settings };
            client.notify("workspace/didChangeConfiguration", json!({ "settings": sent }));
            client.diagnostics(1)[0]["severity"].take()
        };
        let empty = [json!({}), json!({ "ll-analyzer": null }), json!({ "ll-analyzer": [] })];
        let unrelated = [json!({ "python": {} }), json!({ "diagnostics": { "maxHints": 9 } })];
        for settings in empty.into_iter().chain(unrelated) {
            assert_eq!(severity_after(level("warning")), 2);
            assert_eq!(severity_after(settings.clone()), 1, "{settings}");
        }
    }
}

#[test]
fn an_unknown_dollar_request_is_not_found_and_a_notification_is_ignored() {
    let mut client = Client::start();
    client.notify("$/unknown", json!({}));
    let id = client.ask("$/unknown", json!({}));
    assert_eq!(client.response(id)["error"]["code"], -32601);
    assert_eq!(client.backlog, [] as [Value; 0]);
}

#[test]
fn a_change_with_an_invalid_range_leaves_the_document() {
    let mut client = Client::start();
    client.open(URI, "@g = global i8 0\n");
    let start = position(0, 0);
    for invalid in [
        json!({ "start": { "line": -1, "character": 0 }, "end": start }),
        json!({ "start": start, "end": { "line": 0, "character": 1_u64 << 53 } }),
        json!({ "start": start }),
        json!("all"),
    ] {
        client.change(2, invalid, "x");
        let shown = client.wait(|message| message["method"] == "window/showMessage");
        assert!(shown["params"]["message"].as_str().unwrap().contains("invalid range"), "{shown}");
        assert_eq!(client.request("textDocument/definition", at(0, 1))[0]["range"], range(0, 0, 2));
    }
}

#[test]
fn a_uri_goes_back_as_it_was_spelt() {
    let mut client = Client::start();
    for uri in ["file:///a b/é.ll", "FILE://localhost/x/../c%3a.ll", "file:/d.ll", "no scheme"] {
        client.open(uri, "@g = internal global i8 0");
        for method in ["textDocument/publishDiagnostics", "ll-analyzer/status"] {
            client.wait(|message| message["method"] == method && message["params"]["uri"] == uri);
        }
        let params =
            json!({ "textDocument": { "uri": uri }, "position": position(0, 1), "newName": "h" });
        assert_eq!(client.request("textDocument/definition", params.clone())[0]["uri"], uri);
        assert!(client.request("textDocument/rename", params)["changes"][uri].is_array());
    }
}

#[test]
fn an_empty_root_is_no_root() {
    let folders = json!([{ "uri": "", "name": "" }]);
    let mut client =
        Client::initialized_with(json!({ "rootUri": "", "workspaceFolders": folders }));
    assert_eq!(client.request("workspace/symbol", json!({ "query": "" })), json!([]));
}

#[test]
fn a_header_may_have_a_content_type_and_a_broken_one_ends_the_server() {
    let mut client = Client::start();
    let body = r#"{"jsonrpc":"2.0","id":7,"method":"workspace/symbol","params":{"query":""}}"#;
    let kind = "Content-Type: application/vscode-jsonrpc; charset=utf-8";
    client.write(format!("{kind}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    assert_eq!(client.response(7)["result"], json!([]));
    client.write(b"Content-Length: many\r\n\r\n");
    assert_eq!(client.status(false), Some(1));
}

#[cfg(unix)]
#[test]
fn the_server_ends_with_the_editors_process() {
    let mut editor = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    let mut client = Client::initialized_with(json!({ "processId": editor.id() }));
    assert_eq!(client.request("textDocument/hover", at(0, 0)), Value::Null);
    editor.kill().unwrap();
    editor.wait().unwrap();
    assert_eq!(client.status(false), Some(1));
}
