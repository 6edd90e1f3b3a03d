use serde_json::{Value, json};

use crate::client::{Client, URI, at, position, range};

const BROKEN: &str = "; RUN: é\r\n%T = type { i8, [2 x\n@g = global ptr blockaddress(@f, %b), comdat\n\
    define i8 @f(i8, ptr %\"𝄞\") #0 {\n  %2 = getelementptr %T, ptr %\"𝄞\", i32 0, i32 9, !dbg !0\n\
    br label %b\nb:\n  %x = phi i8 [ %0, %1 ], [\n  call void @f(i8 , <\n  br i1 %\n\
    define void @\"g(\n; *** IR Dump After X ***\nl:\n  br label %l\n!0 = !DILocation(scope: !0, ";

const METHODS: [&str; 24] = [
    "textDocument/codeAction",
    "textDocument/inlayHint",
    "textDocument/codeLens",
    "ll-analyzer/cfg",
    "textDocument/hover",
    "textDocument/definition",
    "textDocument/declaration",
    "textDocument/references",
    "textDocument/documentHighlight",
    "textDocument/prepareRename",
    "textDocument/rename",
    "textDocument/completion",
    "textDocument/signatureHelp",
    "textDocument/selectionRange",
    "textDocument/prepareCallHierarchy",
    "callHierarchy/incomingCalls",
    "callHierarchy/outgoingCalls",
    "textDocument/semanticTokens/range",
    "textDocument/semanticTokens/full",
    "textDocument/rangeFormatting",
    "textDocument/formatting",
    "textDocument/documentSymbol",
    "textDocument/foldingRange",
    "workspace/symbol",
];

/// Parameters that suit every method.
fn params(line: usize, character: usize) -> Value {
    let (position, range) = (position(line, character), range(line, character, character + 3));
    json!({
        "textDocument": { "uri": URI }, "position": position, "positions": [position], "range": range,
        "context": { "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false, "diagnostics": [] },
        "item": { "name": "f", "kind": 12, "uri": URI, "range": range, "selectionRange": range },
        "options": { "tabSize": 2, "insertSpaces": true }, "newName": "n", "query": "f",
    })
}

/// A refusal, a cancellation or an outdated request is an answer. A panic is not.
fn assert_answered(response: &Value, what: &str) {
    let code = response["error"]["code"].as_i64();
    assert!(matches!(code, None | Some(-32803 | -32800 | -32801)), "{what}: {response}");
}

#[test]
fn every_request_is_answered_at_every_position_of_a_broken_file() {
    let mut client = Client::with(json!({ "general": { "positionEncodings": ["utf-8"] } }));
    client.open(URI, BROKEN);
    for (line, text) in BROKEN.lines().chain([""; 2]).enumerate() {
        for character in 0..text.len() + 2 {
            let asked = METHODS.map(|method| (method, client.ask(method, params(line, character))));
            for (method, id) in asked {
                assert_answered(&client.response(id), &format!("{method} at {line}:{character}"));
            }
        }
    }
}

#[test]
fn a_burst_of_edits_and_cancellations_gets_one_answer_each_and_stays_in_sync() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut client = Client::start();
    let original = std::fs::read_to_string(testkit::root().join("examples/tour.ll")).unwrap();
    let mut lines: Vec<String> = original
        .replace(|it: char| !it.is_ascii() || it == '\r', "?")
        .split('\n')
        .map(Into::into)
        .collect();
    client.open(URI, &lines.join("\n"));
    let last = testkit::cases(400) as usize + 1;
    let mut asked = Vec::new();
    for version in 2..=last {
        let line = random.usize(..lines.len());
        let start = random.usize(..=lines[line].len());
        let end = start + random.usize(..4);
        let typed = ["", "%", " ", "}", "(", "\"", "i32 ", ":", ";", "@f"][random.usize(..10)];
        let length = lines[line].len();
        lines[line].replace_range(start..end.min(length), typed);
        match random.u8(..10) {
            0 => client.change(version, Value::Null, &lines.join("\n")),
            _ => client.change(version, range(line, start, end), typed),
        }
        let method = METHODS[random.usize(..METHODS.len())];
        let id = client.ask(method, params(line, start));
        asked.push((method, id));
        if random.bool() {
            client.notify("$/cancelRequest", json!({ "id": id }));
        }
    }
    for (method, id) in asked {
        assert_answered(&client.response(id), method);
    }
    let edited = client.diagnostics(last);
    assert!(client.backlog.iter().all(|message| message.get("id").is_none()), "a second answer");

    let mut fresh = Client::start();
    fresh.open(URI, &lines.join("\n"));
    assert_eq!(edited, fresh.diagnostics(1));
}

#[test]
fn a_malformed_message_costs_one_error() {
    let mut client = Client::start();
    for (body, code) in
        [(&b"{\"jsonrpc\": \xff"[..], -32700), (b"[1]", -32600), (b"{\"id\":\"x\"}", -32600)]
    {
        client.send_bytes(body);
        assert_eq!(client.wait(|message| message.get("error").is_some())["error"]["code"], code);
    }
    for (method, code) in [("textDocument/hover", -32602), ("no/such", -32601)] {
        let id = client.ask(method, json!({}));
        assert_eq!(client.response(id)["error"]["code"], code);
    }
    client.send_bytes(br#"{"jsonrpc":"2.0","id":999,"result":null}"#);
    client.open(URI, "@a = global ptr @b");
    assert_eq!(client.diagnostics(1)[0]["range"], range(0, 16, 18));

    // Half a surrogate pair is no text. The user hears that a change may be lost.
    client.send_bytes(br#"{"jsonrpc":"2.0","method":"textDocument/didChange","params":"\ud800"}"#);
    assert_eq!(client.wait(|message| message.get("error").is_some())["error"]["code"], -32700);
    let shown = client.wait(|message| message["method"] == "window/showMessage");
    assert!(shown["params"]["message"].as_str().unwrap().contains("not JSON"), "{shown}");
}

#[test]
fn odd_uris_and_unknown_documents_are_no_trouble() {
    let mut client = Client::start();
    assert_eq!(client.request("textDocument/hover", at(0, 0)), Value::Null);
    client.change(2, range(0, 0, 0), "never opened");
    client.open("file:///a b/%5Bx%5D+é.ll", "@g = global i8 0");
    let mut params = at(0, 1);
    params["textDocument"]["uri"] = json!("file:///a%20b/[x]%2B%C3%A9.ll");
    assert_eq!(client.request("textDocument/definition", params)[0]["range"], range(0, 0, 2));
}

#[test]
fn deep_nesting_fits_the_stacks() {
    let mut client = Client::start();
    client
        .open(URI, &format!("@g = external global {}i8{}", "[1 x ".repeat(1000), "]".repeat(1000)));
    assert_eq!(client.diagnostics(1), [] as [Value; 0]);
    for method in METHODS {
        let id = client.ask(method, params(0, 5021));
        assert_answered(&client.response(id), method);
    }
}

#[test]
fn the_exit_status_says_whether_shutdown_came_first() {
    let mut client = Client::start();
    client.request("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    assert_eq!(client.status(false), Some(0));

    let mut client = Client::start();
    client.notify("exit", Value::Null);
    assert_eq!(client.status(false), Some(1));

    // The client goes while the server waits for its settings.
    let mut client = Client::with(json!({ "workspace": { "configuration": true } }));
    client.open(URI, BROKEN);
    assert_eq!(client.status(true), Some(1));
}
