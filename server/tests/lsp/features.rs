use serde_json::{Value, json};

use crate::client::{Client, DEAD, URI, at, codes, range};

#[test]
fn positions_are_right_in_both_encodings_with_crlf() {
    let text = "define i8 @f(i8 %\"é𝄞\") {\r\n  %x = add i8 %\"é𝄞\", %y\r\n  ret i8 %x\r\n}\r\n";
    for (encoding, name) in [("utf-8", 9), ("utf-16", 6)] {
        let mut client = Client::with(json!({ "general": { "positionEncodings": [encoding] } }));
        assert_eq!(client.capabilities["positionEncoding"], encoding);
        client.open(URI, text);
        let undefined = range(1, 16 + name, 18 + name);
        assert_eq!(client.diagnostics(1)[0]["range"], undefined);
        assert_eq!(
            client.request("textDocument/definition", at(1, 15))[0]["range"],
            range(0, 16, 16 + name)
        );
        let line = json!({ "textDocument": { "uri": URI }, "range": range(1, 14, 99) });
        let tokens = client.request("textDocument/semanticTokens/range", line)["data"].take();
        assert_eq!([&tokens[1], &tokens[2], &tokens[6]], [14, name, name + 2]);
        client.change(2, undefined, "1");
        assert_eq!(client.diagnostics(2), [] as [Value; 0]);
    }
}

#[test]
fn a_declaration_leads_to_its_definition_in_another_file() {
    let mut client = Client::start();
    client.open(URI, "declare void @f()\n");
    client.open("untitled:Untitled-1", "\ndefine void @f() {\n  ret void\n}\n");
    let definition = json!({ "uri": "untitled:Untitled-1", "range": range(1, 12, 14) });
    assert_eq!(client.request("textDocument/definition", at(0, 14)), json!([definition]));
    assert_eq!(client.request("textDocument/declaration", at(0, 14))["uri"], URI);
    assert_eq!(
        client.request("workspace/symbol", json!({ "query": "f" })).as_array().unwrap().len(),
        2
    );
}

#[test]
fn a_rename_names_its_version_or_says_why_not() {
    let mut client =
        Client::with(json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } }));
    client.open(URI, "@a = global ptr @b\n@b = global i8 0\n");
    let rename = |name: &str| json!({ "textDocument": { "uri": URI }, "position": at(1, 1)["position"], "newName": name });
    let change = client.request("textDocument/rename", rename("c"))["documentChanges"][0].take();
    assert_eq!(change["textDocument"]["version"], 1);
    assert_eq!(change["edits"][0], json!({ "range": range(0, 16, 18), "newText": "@c" }));
    let id = client.ask("textDocument/rename", rename("a"));
    assert_eq!(client.response(id)["error"]["message"], "This module already has a `@a`");
}

#[test]
fn a_name_that_holds_markdown_shows_as_text() {
    let mut client =
        Client::with(json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } }));
    client.open(URI, "define void @f(i8 %\"`<b>[x](y)\") {\n  ret void\n}\n");
    let hover = client.request("textDocument/hover", at(0, 19));
    let markdown = hover["contents"]["value"].as_str().unwrap();
    assert!(markdown.starts_with("`` %\"`<b>[x](y)\" `` is `i8`"), "{markdown}");
}

#[test]
fn levels_change_without_a_restart() {
    let mut client = Client::with(json!({ "workspace": { "configuration": true } }));
    client.open(URI, "@a = global ptr @b\n");
    assert_eq!(client.diagnostics(1)[0]["severity"], 1);
    for (level, severities) in [("info", json!([3])), ("off", json!([]))] {
        client.settings = json!({ "diagnostics": { "levels": { "undefined-name": level } } });
        client.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
        let diagnostics = client.diagnostics(1);
        assert_eq!(
            Value::from_iter(diagnostics.iter().map(|it| it["severity"].clone())),
            severities
        );
    }
}

#[test]
fn a_new_release_applies_to_open_files_and_their_later_edits() {
    let mut client = Client::start();
    client.open(URI, "declare void @f(ptr captures(none))\n");
    assert!(client.diagnostics(1).is_empty());
    let choose = |client: &mut Client, version: Value| {
        let settings = json!({ "llvm": { "version": version } });
        client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    };
    choose(&mut client, json!(19));
    assert_eq!(codes(&client.diagnostics(1)), ["newer-syntax"]);
    client.change(2, range(0, 0, 0), "; a comment\n");
    assert_eq!(codes(&client.diagnostics(2)), ["newer-syntax"]);
    choose(&mut client, Value::Null);
    assert!(client.diagnostics(2).is_empty());
}

#[test]
fn errors_come_first_and_earlier_warnings_move_with_the_text() {
    let mut client = Client::start();
    client
        .open(URI, "@g = global i8 0\n@a = global i64 mul (i64 ptrtoint (ptr @g to i64), i64 2)\n");
    let publications = client.publications(1);
    assert_eq!(
        publications.iter().map(|it| codes(it)).collect::<Vec<_>>(),
        [vec![], vec!["removed-syntax"]]
    );
    client.change(2, range(0, 0, 0), "@b = global ptr @none\n");
    let publications = client.publications(2);
    assert_eq!(codes(&publications[0]), ["undefined-name", "removed-syntax"]);
    assert_eq!(publications[0], publications[1]);
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": URI } }));
    client.wait(|message| message["params"]["diagnostics"] == json!([]));
}

fn removal(client: &mut Client) -> Value {
    let params = json!({ "textDocument": { "uri": URI }, "range": range(1, 3, 3), "context": { "diagnostics": [] } });
    let actions = client.request("textDocument/codeAction", params);
    actions
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["diagnostics"][0]["code"] == "dead-code")
        .unwrap()
        .clone()
}

#[test]
fn an_action_is_found_by_a_prefix_of_its_kind() {
    let mut client = Client::start();
    client.open(URI, DEAD);
    assert_eq!(removal(&mut client)["kind"], "quickfix.remove-dead");
    for (only, is_found) in [
        ("quickfix", true),
        ("quickfix.remove-dead", true),
        ("quickfix.remove", false),
        ("refactor", false),
    ] {
        let context = json!({ "diagnostics": [], "only": [only] });
        let params =
            json!({ "textDocument": { "uri": URI }, "range": range(1, 3, 3), "context": context });
        let actions = client.request("textDocument/codeAction", params);
        let found =
            actions.as_array().unwrap().iter().any(|it| it["kind"] == "quickfix.remove-dead");
        assert_eq!(found, is_found, "{only}");
    }
}

#[test]
fn an_action_is_resolved_late_and_only_for_its_version() {
    let resolves = json!({ "codeAction": { "dataSupport": true, "resolveSupport": { "properties": ["edit"] } } });
    let (mut lazy, mut eager) =
        (Client::with(json!({ "textDocument": resolves })), Client::start());
    lazy.open(URI, DEAD);
    eager.open(URI, DEAD);
    let (action, edit) = (removal(&mut lazy), removal(&mut eager)["edit"].take());
    assert!(action["edit"].is_null() && edit["changes"][URI].is_array());
    assert_eq!(lazy.request("codeAction/resolve", action.clone())["edit"], edit);
    lazy.change(2, range(3, 1, 1), " ");
    let id = lazy.ask("codeAction/resolve", action);
    assert_eq!(
        lazy.response(id)["error"]["message"],
        "The file has changed since this action was offered"
    );
}

#[test]
fn dead_code_is_tagged_and_hints_are_capped() {
    let tags = json!({ "publishDiagnostics": { "tagSupport": { "valueSet": [1] } } });
    let mut client = Client::with(json!({ "textDocument": tags }));
    let settings = json!({ "ll-analyzer": { "diagnostics": { "maxHints": 2 } } });
    client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    client.request("workspace/symbol", json!({ "query": "" }));
    client.open(URI, &["@f", "@g", "@h"].map(|name| DEAD.replace("@f", name)).concat());
    let diagnostics = client.diagnostics(1);
    assert_eq!((codes(&diagnostics), &diagnostics[0]["tags"]), (vec!["dead-code"; 2], &json!([1])));
    for (line, modifiers) in [(9, 1), (10, 0)] {
        let params = json!({ "textDocument": { "uri": URI }, "range": range(line, 0, 9) });
        assert_eq!(
            client.request("textDocument/semanticTokens/range", params)["data"][4],
            modifiers
        );
    }
}

#[test]
fn inlay_hints_and_lenses_are_quiet_until_they_are_asked_for() {
    let mut client = Client::start();
    client.open(
        URI,
        "define void @f(i8 %a, ptr %p) {\n  %b = and i8 %a, 3, !dbg !0\n  store i8 %b, ptr %p, !dbg !0\n  br label %spin\n\
         spin:\n  br label %spin\n}\n!0 = !DILocation(line: 7, scope: !1)\n\
         !1 = distinct !DISubprogram(file: !DIFile(filename: \"a.c\", directory: \"/\"))\n",
    );
    let params = json!({ "textDocument": { "uri": URI }, "range": { "start": at(0, 0)["position"], "end": at(9, 0)["position"] } });
    let labels = |client: &mut Client| -> Vec<String> {
        let hints = client.request("textDocument/inlayHint", params.clone());
        hints
            .as_array()
            .unwrap()
            .iter()
            .map(|hint| hint["label"].as_str().unwrap().into())
            .collect()
    };
    assert_eq!(labels(&mut client), ["always-endless"]);
    assert_eq!(client.request("textDocument/codeLens", params.clone()), json!([]));

    client.diagnostics(1);
    let hints = json!({ "loops": false, "attributes": true, "ranges": true, "sourceLines": true });
    let settings = json!({ "inlayHints": hints, "codeLens": { "cfg": true } });
    client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    client.diagnostics(1);
    let labels = labels(&mut client);
    assert!(labels[0].contains("noreturn"), "{labels:?}");
    assert_eq!(labels[1..], ["in [0, 4)", "a.c:7"]);
    assert_eq!(
        client.request("textDocument/codeLens", params)[0]["command"]["command"],
        "ll-analyzer.showCfg"
    );
}

#[test]
fn a_large_graph_is_cut_to_the_blocks_around_the_cursor() {
    let blocks: String =
        (0..1000).map(|index| format!("b{index}: br label %b{}\n", index + 1)).collect();
    let mut client = Client::start();
    client.open(URI, &format!("define void @f() {{\n{blocks}b1000: ret void\n}}"));
    let mut params = at(501, 0);
    params["maxBlocks"] = json!(3);
    let graph = client.request("ll-analyzer/cfg", params);
    let names: Vec<_> =
        graph["blocks"].as_array().unwrap().iter().map(|block| &block["name"]).collect();
    assert_eq!(names, ["%b499", "%b500", "%b501"]);
    assert_eq!(graph["blockCount"], 1001);
}

#[test]
fn a_mistyped_code_is_reported_and_the_other_levels_apply() {
    let mut client = Client::start();
    client.open(URI, DEAD);
    client.diagnostics(1);
    let settings =
        json!({ "diagnostics": { "levels": { "dead-cod": "off", "dead-code": "error" } } });
    client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    let shown = client.wait(|message| message["method"] == "window/showMessage");
    assert!(shown["params"]["message"].as_str().unwrap().ends_with("did you mean `dead-code`?"));
    assert_eq!(client.diagnostics(1)[0]["severity"], 1);
}

#[test]
fn control_and_direction_characters_reach_no_hover_or_message() {
    let mut client =
        Client::with(json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } }));
    client.open(URI, "@\"a\u{202e}\" = global [1 x i8] c\"\u{1b}\"\n@b = global ptr @\"a\u{202e}\"\n@c = global ptr @\"\u{202e}\"");
    let hover = client.request("textDocument/hover", at(1, 18))["contents"]["value"].take();
    for text in [&hover, &client.diagnostics(1)[0]["message"]].map(|it| it.as_str().unwrap()) {
        assert!(text.contains('\u{fffd}') && !text.contains(['\u{202e}', '\u{1b}']), "{text}");
    }
}

#[test]
fn a_menu_without_the_analyses_says_so() {
    let functions: String =
        (0..25_000).map(|index| DEAD.replace("@f", &format!("@f{index}"))).collect();
    let mut client = Client::start();
    client.open(URI, &functions);
    let params = json!({ "textDocument": { "uri": URI }, "range": range(1, 3, 3), "context": { "diagnostics": [] } });
    let first = client.request("textDocument/codeAction", params)[0]["title"].take();
    assert!(first.as_str().unwrap().contains("still running"), "{first}");
}
